//! Resuming suspended calls, and generators. [`zipp_bytecode::coroutine`] describes the protocol.

use crate::scope::Scope;
use crate::*;
use zipp_bytecode::coroutine::{FINISHED, MODE, REGISTERS, RUNNING, SENT, STATE};
pub use zipp_bytecode::coroutine::{ResumeMode, Suspension};

/// The state of a call that has not begun its body: its first suspension point.
const AT_START: i32 = 0;

/// A generator that has not begun its body is closed, not resumed, by `throw` and `return`.
pub(crate) fn can_resume(call: Gc<Scope>, mode: ResumeMode) -> bool {
    mode == ResumeMode::Next || call.get(STATE) != Value::from_int32(AT_START)
}

#[inline]
fn enter(cx: &mut Context, call: Gc<Scope>, mode: ResumeMode, value: Value) -> JsResult<Value> {
    Scope::set(call, SENT, value);
    Scope::set(call, MODE, Value::from_int32(mode as i32));
    cx.call_with(call.get(REGISTERS), Value::UNDEFINED, &[], call.into())
}

/// Runs a suspended async call. Returns what it returned or passed out, and why it stopped if it did not finish.
pub fn resume(
    cx: &mut Context,
    call: Gc<Scope>,
    mode: ResumeMode,
    value: Value,
) -> JsResult<(Value, Option<Suspension>)> {
    let result = enter(cx, call, mode, value)?;
    let why = if call.get(MODE) == Value::from_int32(Suspension::Await as i32) {
        Suspension::Await
    } else {
        Suspension::Yield
    };
    Ok((result, (call.get(STATE) != Value::from_int32(RUNNING)).then_some(why)))
}

#[derive(Trace)]
#[repr(C)]
pub struct Generator {
    call: Gc<Scope>,
}

impl Data for Generator {
    const NAME: &'static str = "Generator";
}

impl Generator {
    pub const CALL_OFFSET: usize = Instance::<Generator>::DATA_OFFSET;

    #[inline(never)]
    pub fn get_class() -> &'static object::Class {
        Instance::<Generator>::get_static_class()
    }

    pub fn get_shape(cx: &mut Context, prototype: Obj) -> Gc<shape::Shape> {
        Instance::<Generator>::get_shape(cx, CellKind::Instance, Some(prototype))
    }

    pub fn is_finished(&self) -> bool {
        self.call.get(STATE) == Value::from_int32(FINISHED)
    }

    pub(crate) fn create(cx: &mut Context, function: Obj, call: Gc<Scope>) -> JsResult<Value> {
        let prototype = function.get_prototype_from_constructor(cx, Intrinsic::GeneratorPrototype)?;
        Ok(Instance::new(cx, prototype, Generator { call }).into())
    }

    /// `next`, `throw` or `return`.
    pub fn resume(
        cx: &mut Context,
        generator: Gc<Instance<Generator>>,
        mode: ResumeMode,
        value: Value,
    ) -> JsResult<Value> {
        let call = generator.call;
        if call.get(STATE) == Value::from_int32(RUNNING) {
            return Err(cx.throw_type_error("Generator is already running"));
        }
        if !generator.is_finished() && can_resume(call, mode) {
            return enter(cx, call, mode, value);
        }
        Scope::set(call, STATE, Value::from_int32(FINISHED));
        match mode {
            ResumeMode::Throw => Err(cx.throw(value)),
            ResumeMode::Return => Ok(cx.create_iterator_result(value, true)),
            ResumeMode::Next => Ok(cx.create_iterator_result(Value::UNDEFINED, true)),
        }
    }
}
