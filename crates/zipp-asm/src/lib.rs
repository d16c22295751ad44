//! A three-address macro-assembler, and memory to run its output from. It knows nothing of JavaScript.
//!
//! Invariant: only a back end names machine registers or condition flags. An operation that tests
//! something also branches, and any operands may be the same register.
//! Invariant: a 32-bit operation clears the upper half of its result.
//! Invariant: no page is ever writable and executable at once.
//!
//! Both back ends have the same methods, which the x86-64 one documents, and both compile on every host.
//! A new operation goes in both, with a model in `tests/execute`; `.ci/arm64 test -p zipp-asm` runs that
//! under qemu. Generated code and C differ in where a result is, so calls to and from C use `call_c` and `ret_to_c`.

#[doc(hidden)]
pub mod arm64;
mod memory;
mod operand;
#[doc(hidden)]
pub mod x64;

#[cfg(target_arch = "aarch64")]
use arm64 as native;
#[cfg(not(target_arch = "aarch64"))]
use x64 as native;

pub use memory::{CodeBlock, CodeMemory};
pub use native::{Masm, abi};
pub use operand::*;

/// Returns whether assembled code can run on this processor and operating system.
pub fn is_supported() -> bool {
    zipp_os::CodeSpace::IS_SUPPORTED && native::is_this_processor()
}
