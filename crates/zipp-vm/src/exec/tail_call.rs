//! Proper tail calls. The first frame to make one stays, and becomes a trampoline: a function that it
//! has called hands its own tail call back, and returns.

use crate::function::Closure;
use crate::*;
use std::cell::Cell;
use zipp_bytecode::{Instr, RuntimeOp};

#[derive(Default, Trace)]
struct Trampoline {
    /// The innermost trampoline has called a closure, so no native code lies between their frames.
    calls_closure: Cell<bool>,
    /// The callee, `this` and the array of arguments that were handed back.
    pending: Cell<Option<[Value; 3]>>,
}

fn is_called_by_trampoline(cx: &mut Context) -> bool {
    let mut depth = 0;
    let mut found = false;
    cx.walk_frames(&mut |code, pc| {
        depth += 1;
        let bytecode = &code.get_linked().bytecode;
        found = depth == 2
            && match bytecode.instructions[pc as usize] {
                Instr::Runtime { op: RuntimeOp::CallEval, n, .. } => bytecode.eval_sites[n as usize].is_tail,
                other => matches!(other, Instr::Runtime { op: RuntimeOp::TailCall, .. }),
            };
        depth < 2
    });
    found
}

pub(super) fn tail_call(cx: &mut Context, mut call: [Value; 3]) -> JsResult<Value> {
    let state = cx.get_extension::<Trampoline>();
    let outer = state.calls_closure.get();
    call[0].require_callable(cx)?;
    if outer && is_called_by_trampoline(cx) {
        state.pending.set(Some(call));
        return Ok(Value::UNDEFINED);
    }
    loop {
        let [callee, this, array] = call;
        let args = super::runtime::collect_elements(cx, array);
        state.calls_closure.set(callee.downcast::<Closure>().is_some());
        let result = callee.call(cx, this, &args);
        state.calls_closure.set(outer);
        match state.pending.take() {
            Some(next) if result.is_ok() => call = next,
            _ => return result,
        }
    }
}
