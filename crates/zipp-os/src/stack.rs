//! The machine stack.

use std::ops::Range;

/// The addresses of the calling thread's stack, which grows down from `end`.
#[cfg(not(target_os = "macos"))]
pub fn get_stack_bounds() -> Range<usize> {
    // SAFETY: these calls only fill in the values that they are passed.
    unsafe {
        // For the main thread, glibc answers `pthread_getattr_np` by parsing /proc, which start-up would feel.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        if libc::gettid() == libc::getpid() {
            unsafe extern "C" {
                static __libc_stack_end: usize;
            }
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
            // Arguments and the environment sit above the end, and may take a quarter of the limit.
            let usable = limit.rlim_cur.min(1 << 30) as usize / 4 * 3;
            return __libc_stack_end - usable..__libc_stack_end;
        }
        let mut attributes = std::mem::zeroed();
        let (mut start, mut size) = (std::ptr::null_mut(), 0);
        let status = cfg_select! {
            any(target_os = "freebsd", target_os = "dragonfly") => {
                libc::pthread_attr_init(&mut attributes) | libc::pthread_attr_get_np(libc::pthread_self(), &mut attributes)
            }
            _ => libc::pthread_getattr_np(libc::pthread_self(), &mut attributes),
        };
        assert_eq!(status, 0);
        libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
        start as usize..start as usize + size
    }
}

/// The addresses of the calling thread's stack, which grows down from `end`.
#[cfg(target_os = "macos")]
pub fn get_stack_bounds() -> Range<usize> {
    // SAFETY: these calls only read the calling thread's own attributes.
    unsafe {
        let end = libc::pthread_get_stackaddr_np(libc::pthread_self()) as usize;
        end - libc::pthread_get_stacksize_np(libc::pthread_self())..end
    }
}

/// Calls `visit` on every callee-saved register and every word of the stack below `stack_end`.
#[inline(never)]
pub fn scan_machine_stack(stack_end: usize, mut visit: impl FnMut(usize)) {
    let mut registers = Registers([0; _]);
    save_registers(&mut registers);
    for address in (registers.0.as_ptr() as usize..stack_end).step_by(size_of::<usize>()) {
        // SAFETY: everything between a local and the end of the stack is mapped.
        visit(unsafe { (address as *const usize).read_volatile() });
    }
    std::hint::black_box(&registers);
}

/// Space for the callee-saved registers, or for any C library's `jmp_buf`.
#[repr(align(16))]
struct Registers([usize; if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) { 20 } else { 128 }]);

#[inline(always)]
fn save_registers(Registers(words): &mut Registers) {
    // SAFETY: each of these writes only to `words`, and nothing ever jumps back to the `_setjmp`.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => std::arch::asm!(
                "mov [rdi], rbx", "mov [rdi + 8], rbp", "mov [rdi + 16], r12",
                "mov [rdi + 24], r13", "mov [rdi + 32], r14", "mov [rdi + 40], r15",
                in("rdi") words.as_mut_ptr(), options(nostack, preserves_flags),
            ),
            // The compiler may keep a pointer in a floating-point register rather than spill it.
            target_arch = "aarch64" => std::arch::asm!(
                "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]",
                "stp x25, x26, [x0, 48]", "stp x27, x28, [x0, 64]", "stp x29, x30, [x0, 80]",
                "stp d8, d9, [x0, 96]", "stp d10, d11, [x0, 112]", "stp d12, d13, [x0, 128]", "stp d14, d15, [x0, 144]",
                in("x0") words.as_mut_ptr(), options(nostack, preserves_flags),
            ),
            _ => {
                unsafe extern "C" {
                    fn _setjmp(buffer: *mut usize) -> libc::c_int;
                }
                _setjmp(words.as_mut_ptr());
            }
        }
    }
}
