//! The part of a stack trace that lists the async functions which await the running one.

use crate::code::Code;
use crate::function::Closure;
use crate::promise::Promise;
use crate::scope::Scope;
use crate::*;
use zipp_bytecode::Instr;
use zipp_bytecode::coroutine::{OWNER, REGISTERS, STATE};

/// Bounds the walk, since promises that are resolved with each other can form a cycle.
const MAX_PROMISE_COUNT: usize = 1000;

pub enum AsyncFrame {
    /// A function that is suspended at this pc.
    Await(Gc<Code>, u32),
    /// The name of a combinator such as `Promise.all`, and the index of the element.
    Combinator(Str, u32),
}

impl AsyncFrame {
    /// Decodes a pair of values from [`append_frames`].
    pub(crate) fn from_values(subject: Value, position: Value) -> Option<AsyncFrame> {
        let position = position.as_int()? as u32;
        let combinator = subject.as_string().map(|name| AsyncFrame::Combinator(name, position));
        combinator.or_else(|| Some(AsyncFrame::Await(subject.downcast()?, position)))
    }
}

fn get_suspension_point(call: Gc<Scope>) -> Option<(Gc<Code>, u32)> {
    let code = call.get(REGISTERS).downcast::<Closure>()?.code;
    let point = usize::try_from(call.get(STATE).as_int()?).ok()?;
    let instructions = &code.get_linked().bytecode.instructions;
    let mut suspensions = (0..).zip(instructions).filter(|(_, instr)| matches!(instr, Instr::SaveRegisters { .. }));
    Some((code, suspensions.nth(point)?.0))
}

/// Appends two values to `trace` for each of at most `max_count` frames.
pub(crate) fn append_frames(cx: &mut Context, trace: &mut ValueList, max_count: usize) {
    let end = trace.len().saturating_add(max_count.saturating_mul(2));
    let mut next = cx.jobs.resumed_promise;
    for _ in 0..MAX_PROMISE_COUNT {
        let continuation = next.as_instance::<Promise>().and_then(|promise| promise.get_only_continuation());
        let Some([first, second, third]) = continuation.map(|continuation| continuation.data) else { return };
        if trace.len() >= end {
            return;
        }
        if let Some(call) = first.downcast::<Scope>() {
            if let Some((code, pc)) = get_suspension_point(call).filter(|(code, _)| !code.is_self_hosted()) {
                trace.push(cx, code);
                trace.push(cx, pc);
            }
            next = call.get(OWNER);
        } else if let Some((name, result)) = (cx.library.describe_combinator)(first) {
            let name = cx.new_string(name);
            trace.push(cx, name);
            trace.push(cx, second);
            next = result;
        } else {
            // The continuation settles a promise from `then`, or one that was resolved with this one.
            next = if third.is_undefined() { first } else { third };
        }
    }
}
