//! The register bytecode: its instruction table, the compiler from the AST, and liveness.
//!
//! Invariant: knows nothing of the heap. Constants are described here and created by the VM.
//! Invariant: control flow is reducible. The only backward jump is `Loop`, one for each loop, and a
//! loop is entered only at its head, even when a generator resumes inside it.
//! Invariant: every register is written before it is read, so frames need no clearing.

mod compiler;
pub mod coroutine;
mod environment;
mod instruction;
mod liveness;
mod operators;
mod runtime_op;
mod source_excerpt;
mod unit;

pub use compiler::module::{ParsedModule, has_tdz};
pub use compiler::{CompileOptions, compile_function, compile_source};
pub use environment::Environment;
pub use instruction::{Instr, Reg, RegRange};
pub use liveness::{Liveness, RegSet};
pub use operators::*;
pub use runtime_op::*;
pub use source_excerpt::{VALUE_PLACEHOLDER, abbreviate_source};
pub use unit::*;
