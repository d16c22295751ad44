//! The errors of compilation and matching.

use std::fmt;

/// A compilation error. Scripts see every variant as a `SyntaxError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidFlags,
    /// The pattern violates the grammar or an early-error rule.
    Syntax(&'static str),
    /// The pattern is over the limit on length or groups.
    TooLarge,
    /// The pattern is over [`MAX_NESTING`](crate::MAX_NESTING).
    TooDeep,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Error::InvalidFlags => "Invalid regular expression flags",
            Error::Syntax(reason) => reason,
            Error::TooLarge => "Regular expression too large",
            Error::TooDeep => "Regular expression too deeply nested",
        })
    }
}

impl std::error::Error for Error {}

/// A search needed more than [`MAX_BACKTRACK_ENTRIES`](crate::MAX_BACKTRACK_ENTRIES): a `RangeError` to a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackOverflow;

impl fmt::Display for StackOverflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Regular expression backtracks too deeply")
    }
}

impl std::error::Error for StackOverflow {}
