//! Inline caches. A fast path is described once, as a [`CacheStub`]: a shape guard, then a few [`CacheOp`]s.
//!
//! ```text
//! generator ──▶ stub ──┬─▶ interpreter                      (this crate)
//!                      ├─▶ stub compiler, to machine code   (zipp-jit, stubs/handler.rs)
//!                      └─▶ transpiler, to the optimizer's IR (zipp-jit, opt/build/transpiler.rs)
//! ```
//! A new fast path is therefore a change to the generator. Where no op fits, it calls one of [`functions`].

mod access;
mod elements;
mod feedback;
pub mod functions;
mod generator;
mod interpreter;
mod megamorphic;
mod ops;
mod stub;

pub use access::access;
pub use feedback::{FeedbackSlot, flag};
pub use generator::{find_definition_stub, find_stub_for_object, find_stub_for_shape};
pub use megamorphic::MegamorphicCache;
pub use ops::{CacheOp, CacheOpLayout, Opcode, Program};
pub use stub::CacheStub;
pub use zipp_bytecode::FeedbackSlotKind;
