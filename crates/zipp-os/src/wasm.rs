//! WebAssembly, which has one memory and no system. The host supplies the time and randomness.

use std::alloc::{Layout, alloc, dealloc};
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;

pub struct Host {
    /// Milliseconds since 1970.
    pub date: fn() -> f64,
    /// Milliseconds since any moment, never going back.
    pub uptime: fn() -> f64,
    /// From zero up to one.
    pub random: fn() -> f64,
    /// An IANA name.
    pub time_zone: fn() -> Option<String>,
}

static HOST: OnceLock<Host> = OnceLock::new();

/// Only the first call counts, and it comes before the first engine.
pub fn set_host(host: Host) {
    let _ = HOST.set(host);
}

pub fn get_host() -> &'static Host {
    HOST.get().expect("the host has been set")
}

pub fn get_system_time() -> std::time::SystemTime {
    std::time::UNIX_EPOCH + Duration::from_millis((get_host().date)() as u64)
}

pub fn generate_random_seed() -> u64 {
    ((get_host().random)() * (1_u64 << 53) as f64) as u64
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(Duration);

impl Instant {
    pub fn now() -> Instant {
        Instant(Duration::from_micros((1e3 * (get_host().uptime)()) as u64))
    }

    pub fn elapsed(&self) -> Duration {
        Instant::now().0.saturating_sub(self.0)
    }

    pub fn checked_add(&self, duration: Duration) -> Option<Instant> {
        self.0.checked_add(duration).map(Instant)
    }
}

/// A piece of the memory, which may have been used before. The host commits pages as they are touched.
pub struct Reservation {
    start: *mut u8,
    layout: Layout,
}

impl Reservation {
    pub const IS_ZEROED: bool = false;

    pub fn new(size: usize, align: usize) -> std::io::Result<Self> {
        let layout = Layout::from_size_align(size.max(1), align).map_err(std::io::Error::other)?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc(layout) };
        if start.is_null() { Err(std::io::ErrorKind::OutOfMemory.into()) } else { Ok(Reservation { start, layout }) }
    }

    pub fn get_start(&self) -> usize {
        self.start as usize
    }

    /// # Safety
    /// There is no condition here, since the memory cannot shrink.
    pub unsafe fn release(&self, _: Range<usize>) -> bool {
        false
    }

    pub fn prefault_async(&self, _: Range<usize>) {}

    pub fn prefer_huge_pages(&self, _: Range<usize>) {}
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.start, self.layout) }
    }
}

/// The part of the stack that is in memory: the locals whose addresses are taken.
pub fn get_stack_bounds() -> Range<usize> {
    unsafe extern "C" {
        static __stack_low: u8;
        static __stack_high: u8;
    }
    (&raw const __stack_low).addr()..(&raw const __stack_high).addr()
}

#[inline(never)]
pub fn scan_machine_stack(stack_end: usize, mut visit: impl FnMut(usize)) {
    let innermost = 0_usize;
    for address in (std::hint::black_box(&raw const innermost) as usize..stack_end).step_by(size_of::<usize>()) {
        // SAFETY: all of the memory can be read.
        visit(unsafe { (address as *const usize).read_volatile() });
    }
}
