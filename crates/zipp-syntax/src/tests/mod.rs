//! Unit tests of the lexer, scope analysis, early errors and the type eraser.

mod early_errors;
mod lexer;
mod scope;
mod type_eraser;

use crate::{Arena, Goal, ParseOptions, Parsed, Source, get_stack_pointer, parse};

/// Returns a stack limit that allows 256 KB of stack below the caller.
fn get_stack_limit() -> usize {
    get_stack_pointer() - (256 << 10)
}

fn get_options() -> ParseOptions {
    ParseOptions { stack_limit: get_stack_limit(), check_regexp: |_, _| Ok(()) }
}

/// Parses `text` with `goal`, and returns its first early error, if any.
fn check_syntax(text: &str, goal: Goal) -> Parsed<()> {
    parse(&Arena::new(), &Source::new("test.js", text.into()), goal, get_options()).map(drop)
}
