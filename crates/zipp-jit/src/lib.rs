//! The baseline and optimizing compilers, and tier-up and deoptimization.
//!
//! Invariant: nothing here is specific to one processor; `zipp-asm` is.
//! Invariant: both compilers support every instruction, with the VM's slow path as the fallback.
//! Invariant: installed code is never patched. Invalidation redirects entries and return addresses.
//!
//! # Calling convention
//!
//! [`layout`] names the registers. A call passes the callee, `this`, the address and count of the
//! arguments, and `new.target`; preserves no registers; and returns the empty value for a throw.

mod analysis;
mod baseline;
mod compiled;
mod deopt;
mod deopt_history;
mod emit;
mod exit;
mod explain;
mod layout;
mod opt;
mod runtime;
mod stubs;
mod tiering;
mod walk;

pub use tiering::attach;
