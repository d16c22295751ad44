//! ECMAScript regular expressions over Latin-1 and UTF-16 subjects.
//!
//! ```text
//! pattern ── parser ──> AST ──┬──> prefilter: where can a match start?
//!                             └──> program ──> machine, or native code: does one start here?
//! ```
//!
//! regress supplies only the Unicode property tables. This crate has its own matcher, so that hot
//! patterns compile to machine code and the backtrack stack is bounded.
//!
//! Invariant: knows nothing of the heap or the VM.
//! Invariant: the parser raises every syntax error and bounds the depth of every recursion.
//! Another thread can interrupt a search: see [`Captures::set_interrupt_word`].

mod alternation;
pub mod ast;
mod captures;
mod case;
mod char_set;
mod emoji;
mod error;
mod first_set;
mod flags;
mod machine;
#[cfg(feature = "native")]
mod native;
mod parser;
mod prefilter;
mod program;
mod property;
mod regex;
mod subject;

pub use captures::Captures;
pub use char_set::CharSet;
pub use error::{Error, StackOverflow};
pub use flags::Flags;
pub use regex::Regex;
pub use subject::Subject;

/// The maximum number of alternatives, terms and class members in a pattern.
pub const MAX_TERMS: usize = 1 << 21;
/// The maximum number of capturing groups in a pattern.
pub const MAX_GROUPS: u32 = 32_767;
/// The maximum nesting depth of groups, lookarounds and `v`-mode classes.
pub const MAX_NESTING: u32 = 256;
/// The maximum number of choice points and register writes that a search keeps for backtracking, at 16 bytes each.
pub const MAX_BACKTRACK_ENTRIES: usize = 30_000_000;

/// Checks `pattern`, and returns the error that [`Regex::new`] would return.
pub fn check_syntax(pattern: &[u16], flags: Flags) -> Result<(), Error> {
    parser::parse(pattern, flags).map(drop)
}
