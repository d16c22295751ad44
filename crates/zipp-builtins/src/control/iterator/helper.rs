//! <https://tc39.es/ecma262/#sec-iterator-helper-objects>: what all the lazy iterators share.

use std::cell::Cell;
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::*;

pub(in crate::control) static HELPER_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("next", 0, next),
    Prop::method("return", 0, return_),
    Prop::tag(Helper::NAME),
]])
.with_parent(Intrinsic::IteratorPrototype);

pub(super) type HelperRef = Gc<Instance<Helper>>;
/// Returns the next value. It is not called again once it has failed or returned `None`.
pub(super) type Step = fn(&mut Context, HelperRef) -> JsResult<Option<Value>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unstarted,
    Suspended,
    Running,
    Done,
}

#[derive(Trace)]
pub(super) struct Helper {
    step: Step,
    state: Cell<State>,
    /// The iterators that are open: `return` closes `inner` and then `source`.
    pub source: Slot<Option<IteratorRecord>>,
    pub inner: Slot<Option<IteratorRecord>>,
    /// Whatever else `step` needs.
    pub operand: Slot<Value>,
    pub count: Cell<u64>,
}

impl Data for Helper {
    const NAME: &'static str = "Iterator Helper";
}

impl Helper {
    pub fn create(cx: &mut Context, source: Option<IteratorRecord>, operand: Value, count: u64, step: Step) -> Value {
        let source = Slot::new(source);
        let inner = Slot::new(None);
        let operand = Slot::new(operand);
        let prototype = cx.get_intrinsic(Intrinsic::IteratorHelperPrototype);
        Instance::new(
            cx,
            prototype,
            Helper { step, state: Cell::new(State::Unstarted), source, inner, operand, count: count.into() },
        )
        .into()
    }

    /// The source's next value. The source is forgotten at its end, so that it is not closed.
    #[inline]
    pub fn pull_value(cx: &mut Context, helper: HelperRef) -> JsResult<Option<Value>> {
        let value = helper.source.get().map_or(Ok(None), |source| source.step_value(cx))?;
        if value.is_none() {
            helper.source.set(helper, None);
        }
        Ok(value)
    }

    pub fn close_source<T>(&self, cx: &mut Context, completion: JsResult<T>) -> JsResult<T> {
        match self.source.get() {
            Some(source) => source.object.close_iterator(cx, completion),
            None => completion,
        }
    }
}

#[inline]
fn require_suspended(cx: &mut Context, this: Value) -> JsResult<HelperRef> {
    let helper = this.require_instance::<Helper>(cx)?;
    if helper.state.get() == State::Running {
        Err(cx.throw_type_error("Generator is already running"))
    } else {
        Ok(helper)
    }
}

fn next(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let helper = require_suspended(cx, this)?;
    let value = if helper.state.replace(State::Running) == State::Done { Ok(None) } else { (helper.step)(cx, helper) };
    helper.state.set(if matches!(value, Ok(Some(_))) { State::Suspended } else { State::Done });
    value.map(|value| cx.create_iterator_result(value.unwrap_or_default(), value.is_none()))
}

fn return_(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let helper = require_suspended(cx, this)?;
    let state = helper.state.get();
    if state != State::Done {
        helper.state.set(if state == State::Suspended { State::Running } else { State::Done });
        let closed = match helper.inner.get() {
            Some(inner) => inner.object.close_iterator(cx, Ok(())),
            None => super::zip::close_any(cx, helper.operand.get()),
        };
        let closed = helper.close_source(cx, closed);
        helper.state.set(State::Done);
        closed?;
    }
    Ok(cx.create_iterator_result(Value::UNDEFINED, true))
}
