//! Address space for machine code.
//!
//! Invariant: no thread can both write and execute a page at one time.

use std::ops::Range;

/// Apple's ARM64 systems map code once, and each thread says whether it writes or executes.
const HAS_PER_THREAD_WRITE_PROTECTION: bool = cfg!(all(target_os = "macos", target_arch = "aarch64"));

pub struct CodeSpace {
    range: Range<usize>,
}

impl CodeSpace {
    /// Whether this is written for the operating system.
    pub const IS_SUPPORTED: bool = cfg!(any(target_os = "linux", target_os = "macos"));

    pub fn new(size: usize) -> std::io::Result<Self> {
        let access =
            libc::PROT_READ | libc::PROT_EXEC | if HAS_PER_THREAD_WRITE_PROTECTION { libc::PROT_WRITE } else { 0 };
        let flags = cfg_select! {
            target_os = "linux" => libc::MAP_NORESERVE,
            target_os = "macos" => libc::MAP_JIT,
            _ => 0,
        };
        // SAFETY: a new anonymous mapping overlaps nothing.
        match unsafe {
            libc::mmap(std::ptr::null_mut(), size, access, libc::MAP_PRIVATE | libc::MAP_ANON | flags, -1, 0)
        } {
            libc::MAP_FAILED => Err(std::io::Error::last_os_error()),
            start => Ok(CodeSpace { range: start as usize..start as usize + size }),
        }
    }

    pub fn get_range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Copies `code` to `address`, unless the system rejects that. The caller flushes the instruction cache.
    ///
    /// # Safety
    /// The destination is an unused part of this space, and no other thread runs code from the space.
    pub unsafe fn write(&self, address: usize, code: &[u8]) -> Option<()> {
        let pages = address & !(crate::get_page_size() - 1)..address + code.len();
        // SAFETY: the caller vouches for the destination, and this thread is not running code from it now.
        unsafe {
            set_writable(&pages, true)
                .then(|| (address as *mut u8).copy_from_nonoverlapping(code.as_ptr(), code.len()))?;
            assert!(set_writable(&pages, false), "code that is running must become executable again");
        }
        Some(())
    }
}

unsafe fn set_writable(pages: &Range<usize>, writable: bool) -> bool {
    #[cfg(target_os = "macos")]
    if HAS_PER_THREAD_WRITE_PROTECTION {
        // SAFETY: this only changes the calling thread's view of its code.
        unsafe { libc::pthread_jit_write_protect_np((!writable).into()) };
        return true;
    }
    let access = libc::PROT_READ | if writable { libc::PROT_WRITE } else { libc::PROT_EXEC };
    // SAFETY: the pages are ours.
    unsafe { libc::mprotect(pages.start as *mut _, pages.len(), access) == 0 }
}

impl Drop for CodeSpace {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever runs code from it keeps this alive.
        unsafe { libc::munmap(self.range.start as *mut _, self.range.len()) };
    }
}
