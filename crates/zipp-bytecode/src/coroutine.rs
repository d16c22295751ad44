//! The protocol between generators or async functions and the code that resumes them.
//!
//! A suspended call lives in a scope cell with the slots below. To resume it, set `SENT` and `MODE`,
//! and call the function with that cell as `new.target`. An async one has finished if `STATE` is then
//! `RUNNING`. A plain generator sets `FINISHED` itself and returns iterator results, so resuming it is only a call.

/// The slot that holds the index of the suspension point to resume.
pub const STATE: u32 = 0;
/// The value that the `yield` or `await` receives.
pub const SENT: u32 = 1;
/// The slot that holds a [`ResumeMode`] on resumption and a [`Suspension`] on suspension.
pub const MODE: u32 = 2;
/// The generator object, or an async function's promise.
pub const OWNER: u32 = 3;
/// The first slot of the saved registers. It holds the callee.
pub const REGISTERS: u32 = 4;

pub const RUNNING: i32 = -1;
pub const FINISHED: i32 = -2;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ResumeMode {
    Next,
    Throw,
    Return,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Suspension {
    Await,
    Yield,
}
