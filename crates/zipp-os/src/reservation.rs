//! Address space for data.

use std::ops::Range;

/// Zeroed address space that costs memory only where it is touched.
pub struct Reservation {
    mapping: Range<usize>,
    start: usize,
}

/// Maps `size` bytes, at `address_hint` if that is free.
fn map_anonymous(address_hint: usize, size: usize) -> std::io::Result<Reservation> {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    // SAFETY: without MAP_FIXED, a new mapping overlaps nothing.
    match unsafe { libc::mmap(address_hint as *mut _, size, protection, flags, -1, 0) } {
        libc::MAP_FAILED => Err(std::io::Error::last_os_error()),
        start => Ok(Reservation { mapping: start as usize..start as usize + size, start: start as usize }),
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        unsafe { libc::munmap(self.mapping.start as *mut _, self.mapping.len()) };
    }
}

impl Reservation {
    pub const IS_ZEROED: bool = true;

    /// Reserves `size` bytes at a multiple of `align`.
    pub fn new(size: usize, align: usize) -> std::io::Result<Self> {
        const MAX_HINT_COUNT: usize = 256;
        let error = match map_anonymous(0, size + align) {
            Ok(mut reservation) => {
                reservation.start = reservation.start.next_multiple_of(align);
                return Ok(reservation);
            }
            Err(error) => error,
        };
        // The padding may exceed a resource limit, so this asks for aligned addresses instead.
        for address_hint in (1..=MAX_HINT_COUNT).filter_map(|multiple| align.checked_mul(multiple)) {
            let reservation = map_anonymous(address_hint, size)?;
            if reservation.start.is_multiple_of(align) {
                return Ok(reservation);
            }
        }
        Err(error)
    }

    pub fn get_start(&self) -> usize {
        self.start
    }

    /// Applies `advice` to the part of `range` that is in the mapping, and returns whether that succeeded.
    ///
    /// # Safety
    /// The advice does not discard contents that are in use.
    unsafe fn advise(&self, range: Range<usize>, advice: libc::c_int) -> bool {
        let range = range.start.max(self.mapping.start)..range.end.min(self.mapping.end);
        // SAFETY: the range is in the mapping, and the caller vouches for the advice.
        unsafe { libc::madvise(range.start as *mut _, range.len(), advice) == 0 }
    }

    /// Gives pages back to the system, and tells whether they now read as zeros.
    ///
    /// # Safety
    /// Nothing in the range is in use.
    pub unsafe fn release(&self, range: Range<usize>) -> bool {
        // Pages may be as large as 64 KB, and one that the range only partly covers holds other data too.
        let page = crate::get_page_size();
        let pages = range.start.next_multiple_of(page)..range.end & !(page - 1);
        // SAFETY: the caller no longer needs the contents.
        let advise = || unsafe { self.advise(pages.clone(), libc::MADV_DONTNEED) };
        !pages.is_empty() && advise() && pages == range && cfg!(target_os = "linux")
    }

    /// Has another core bring in the pages, unless a later request overtakes this one. It changes no contents,
    /// so it does no harm even if the reservation has gone by then.
    pub fn prefault_async(&self, range: Range<usize>) {
        #[cfg(target_os = "linux")]
        {
            use std::sync::{LazyLock, mpsc};
            const PIECE: usize = 2 << 20;
            static REQUESTS: LazyLock<mpsc::Sender<Range<usize>>> = LazyLock::new(|| {
                let (sender, requests) = mpsc::channel::<Range<usize>>();
                let serve = move || {
                    for range in requests.iter().map(|first| requests.try_iter().last().unwrap_or(first)) {
                        // Other threads cannot map memory during a call, so each is short.
                        for start in range.clone().step_by(PIECE) {
                            // SAFETY: the kernel checks the range, and writes nothing to it.
                            unsafe {
                                libc::madvise(start as *mut _, PIECE.min(range.end - start), libc::MADV_POPULATE_WRITE)
                            };
                        }
                    }
                };
                if crate::has_second_core() {
                    let _ = std::thread::Builder::new().name("zipp pages".into()).stack_size(128 << 10).spawn(serve);
                }
                sender
            });
            let _ = REQUESTS.send(range.clone());
        }
        let _ = range;
    }

    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        // Only a hint: the kernel may have been built without them.
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes no contents.
        let _ = unsafe { self.advise(range.clone(), libc::MADV_HUGEPAGE) };
        let _ = range;
    }
}
