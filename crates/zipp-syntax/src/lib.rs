//! Turns source text into an arena AST with resolved scopes, and reports the first early error.
//!
//! Only the outermost function keeps its AST. Inner functions are checked in full and leave a
//! [`ast::FunctionInfo`], from which [`reparse`] parses one again while skipping its own inner functions.
//!
//! Invariant: knows nothing of the heap.
//! Invariant: every recursive production checks the stack budget before descending.

pub mod ast;
mod lexer;
pub mod module;
mod name;
mod parser;
pub mod scope;
mod source;
pub mod text;
mod token;
pub mod typescript;

#[cfg(test)]
mod tests;

pub use bumpalo::Bump as Arena;
pub use name::{Name, Names};
pub use parser::{ContextFlags, Goal, ParseOptions, Program, RegExpChecker, parse, reparse};
pub use source::{Location, Source, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    /// The source is valid up to the error position, but exceeds a size or nesting limit.
    Limit,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub message: String,
    pub position: u32,
}

pub type Parsed<T> = Result<T, Box<SyntaxError>>;

#[cold]
pub fn raise_syntax_error<T>(position: u32, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(SyntaxError { kind: ErrorKind::Syntax, message: message.into(), position }))
}

#[cold]
pub fn raise_limit_error<T>(position: u32, message: &str) -> Parsed<T> {
    Err(Box::new(SyntaxError { kind: ErrorKind::Limit, message: message.into(), position }))
}

/// Returns the approximate machine stack pointer, for comparison with a stack limit.
#[inline(always)]
pub fn get_stack_pointer() -> usize {
    get_padded_stack_pointer::<64>()
}

/// WebAssembly has a second stack, which cannot be measured and whose overflow cannot be caught. So there the caller's
/// frame takes `PADDING` bytes more of the first, to account for its use of the second.
#[inline(always)]
pub fn get_padded_stack_pointer<const PADDING: usize>() -> usize {
    let marker = cfg_select! {
        target_family = "wasm" => std::mem::MaybeUninit::<[u8; PADDING]>::uninit(),
        _ => std::mem::MaybeUninit::<u8>::uninit(),
    };
    marker.as_ptr() as usize
}

/// Fails if the machine stack has grown down past `limit`.
#[inline]
pub fn check_stack(limit: usize, position: u32) -> Parsed<()> {
    if get_stack_pointer() < limit { raise_limit_error(position, "Maximum call stack size exceeded") } else { Ok(()) }
}
