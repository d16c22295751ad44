//! What the engine needs from the operating system: address space, code memory, the machine stack and clocks.
//!
//! Invariant: no other crate of the engine maps memory or asks where a stack is.

#[cfg(unix)]
mod code;
#[cfg(unix)]
mod reservation;
#[cfg(unix)]
mod stack;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(target_family = "wasm")]
pub use wasm::*;
#[cfg(unix)]
pub use {
    code::CodeSpace,
    reservation::Reservation,
    stack::{get_stack_bounds, scan_machine_stack},
    std::time::Instant,
};

#[cfg(unix)]
pub fn get_system_time() -> std::time::SystemTime {
    std::time::SystemTime::now()
}

#[cfg(unix)]
pub fn generate_random_seed() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)
}

#[cfg(unix)]
fn get_page_size() -> usize {
    // SAFETY: this only reads a constant.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn has_second_core() -> bool {
    static ANSWER: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));
    *ANSWER
}
