//! Abrupt completions: exceptions and terminations.

/// A pending exception or termination, whose details are in the [`crate::Context`].
#[derive(Debug)]
pub struct Abrupt(pub(crate) ());

pub type JsResult<T> = Result<T, Abrupt>;

/// The reason that execution terminates without running `catch` or `finally`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Termination {
    Exit(i32),
    HeapLimit,
    InstructionLimit,
    EvalLimit,
    /// Another thread used an [`Interrupter`](crate::Interrupter).
    Interrupted,
}
