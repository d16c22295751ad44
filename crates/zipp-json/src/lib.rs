//! JSON text to JavaScript values, and back.
//!
//! Invariant: parsing and serializing keep their own stacks, so nesting uses little machine stack. Only
//! a reviver's walk recurses without a bound, and it polls.

mod canonical;
mod error;
mod fast_stringify;
mod fields;
mod keys;
mod lazy;
mod output;
mod parse;
mod revive;
mod simd;
mod string_cache;
mod stringify;
mod tape;
mod text;
mod tokens;

pub use lazy::parse;
pub use revive::parse_and_revive;
pub use stringify::{RawJson, stringify};

/// The deepest nesting that is read or written.
pub const MAX_DEPTH: usize = 1 << 21;

/// Call before opening a container inside `depth` others.
#[inline]
fn check_depth(cx: &mut zipp_vm::Context, depth: usize) -> zipp_vm::JsResult<()> {
    if depth < MAX_DEPTH { cx.poll() } else { Err(cx.throw_range_error("JSON is nested too deeply")) }
}
