//! Running code: frames, calls, the interpreter, and the slow paths that all tiers share.

pub mod call;
pub mod frame;
pub mod interpreter;
mod runtime;
pub mod slow;
mod tail_call;
pub mod tiers;
