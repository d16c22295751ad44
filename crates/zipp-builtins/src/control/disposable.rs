//! <https://tc39.es/ecma262/#sec-disposablestack-objects>, and its async counterpart.

use super::promise::run_with_promise;
use std::cell::Cell;
use zipp_vm::cell::Foreign;
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::promise::{Promise, from_stored_value};
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = Stack::<false>::CONSTRUCTOR;
pub(super) static ASYNC_CONSTRUCTOR: IntrinsicSpec = Stack::<true>::CONSTRUCTOR;
pub(super) static DISPOSE: IntrinsicSpec = IntrinsicSpec::function(NativeFn::new("dispose", 0, dispose), &[]);
pub(super) static DISPOSE_ASYNC: IntrinsicSpec =
    IntrinsicSpec::function(NativeFn::new("disposeAsync", 0, dispose_async), &[]);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[
    Stack::<false>::METHODS,
    &[
        Prop::constructor(Intrinsic::DisposableStack),
        Prop::intrinsic("dispose", Intrinsic::DisposableStackDispose),
        Prop::intrinsic("[Symbol.dispose]", Intrinsic::DisposableStackDispose),
    ],
]);

pub(super) static ASYNC_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[
    Stack::<true>::METHODS,
    &[
        Prop::constructor(Intrinsic::AsyncDisposableStack),
        Prop::intrinsic("disposeAsync", Intrinsic::AsyncDisposableStackDispose),
        Prop::intrinsic("[Symbol.asyncDispose]", Intrinsic::AsyncDisposableStackDispose),
    ],
]);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    /// `method.call(value)`
    Method,
    /// `method(value)`
    WithArgument,
    /// `null` or `undefined` on an async stack, which only makes it await.
    Nothing,
}

#[derive(Trace)]
struct Resource {
    value: Value,
    method: Value,
    call: Call,
    previous: Resources,
}

type Resources = Option<Gc<Foreign<Resource>>>;

impl Resource {
    fn dispose(&self, cx: &mut Context) -> JsResult<Value> {
        match self.call {
            Call::Method => self.method.call(cx, self.value, &[]),
            Call::WithArgument => self.method.call(cx, Value::UNDEFINED, &[self.value]),
            Call::Nothing => Ok(Value::UNDEFINED),
        }
    }
}

#[derive(Trace)]
struct Stack<const ASYNC: bool> {
    latest: Slot<Resources>,
    is_disposed: Cell<bool>,
}

impl<const ASYNC: bool> Data for Stack<ASYNC> {
    const NAME: &'static str = if ASYNC { "AsyncDisposableStack" } else { "DisposableStack" };
}

impl<const ASYNC: bool> Stack<ASYNC> {
    const PARENT: Intrinsic =
        if ASYNC { Intrinsic::AsyncDisposableStackPrototype } else { Intrinsic::DisposableStackPrototype };
    const CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
        NativeFn::new_constructor(Self::NAME, 0, Self::construct),
        &[&[Prop::prototype(Self::PARENT)]],
    );
    const METHODS: &[Prop] = &[
        Prop::method("use", 1, Self::use_),
        Prop::method("adopt", 2, |cx, this, args| Self::defer(cx, this, args.get(0), args.get(1), Call::WithArgument)),
        Prop::method("defer", 1, |cx, this, args| Self::defer(cx, this, Value::UNDEFINED, args.get(0), Call::Method)),
        Prop::method("move", 0, Self::move_),
        Prop::getter("disposed", |cx, this, _| Ok(this.require_instance::<Self>(cx)?.is_disposed.get().into())),
        Prop::tag(Self::NAME),
    ];

    fn create(cx: &mut Context, prototype: Obj, resources: Resources) -> Value {
        Instance::new(cx, prototype, Self { latest: Slot::new(resources), is_disposed: Cell::new(false) }).into()
    }

    fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
        let prototype = args.require_new(cx, Self::NAME)?.get_prototype_from_constructor(cx, Self::PARENT)?;
        Ok(Self::create(cx, prototype, None))
    }

    fn require_pending(cx: &mut Context, this: Value) -> JsResult<Gc<Instance<Self>>> {
        let stack = this.require_instance::<Self>(cx)?;
        if stack.is_disposed.get() {
            Err(cx.throw_reference_error(&format!("The {} is already disposed", Self::NAME)))
        } else {
            Ok(stack)
        }
    }

    fn push_resource(cx: &mut Context, stack: Gc<Instance<Self>>, value: Value, method: Value, call: Call) -> Value {
        let resource = Foreign::new(cx, Resource { value, method, call, previous: stack.latest.get() });
        stack.latest.set(stack, Some(resource));
        value
    }

    /// Marks the stack as disposed, and returns its resources.
    fn take_resources(stack: Gc<Instance<Self>>) -> Resources {
        let resources = stack.latest.get().filter(|_| !stack.is_disposed.get());
        stack.is_disposed.set(true);
        stack.latest.set(stack, None);
        resources
    }

    fn use_(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
        let stack = Self::require_pending(cx, this)?;
        let value = args.get(0);
        if value.is_nullish() {
            return Ok(if ASYNC { Self::push_resource(cx, stack, value, value, Call::Nothing) } else { value });
        }
        let method = value.get_dispose_method(cx, ASYNC)?;
        Ok(Self::push_resource(cx, stack, value, method, Call::Method))
    }

    fn defer(cx: &mut Context, this: Value, value: Value, callback: Value, call: Call) -> JsResult<Value> {
        let stack = Self::require_pending(cx, this)?;
        let callback = callback.require_callable(cx)?;
        Ok(Self::push_resource(cx, stack, value, callback, call))
    }

    fn move_(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
        let resources = Self::take_resources(Self::require_pending(cx, this)?);
        let prototype = cx.get_intrinsic(Self::PARENT);
        Ok(Self::create(cx, prototype, resources))
    }
}

/// The failure so far, which is empty if there is none, after one more outcome.
fn create_suppressed_error<T>(cx: &mut Context, earlier: Value, outcome: Result<T, Value>) -> Value {
    match outcome {
        Ok(_) => earlier,
        Err(thrown) if earlier.is_empty() => thrown,
        Err(thrown) => cx.create_suppressed_error(thrown, earlier),
    }
}

fn dispose(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let resources = Stack::<false>::take_resources(this.require_instance(cx)?);
    let mut failure = Value::EMPTY;
    for resource in std::iter::successors(resources, |resource| resource.previous) {
        let result = resource.dispose(cx);
        failure = cx.catch_completion(result).map(|outcome| create_suppressed_error(cx, failure, outcome))?;
    }
    failure.to_option().map_or(Ok(Value::UNDEFINED), |failure| Err(cx.throw(failure)))
}

fn dispose_async(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    run_with_promise(cx, |cx, promise| {
        let resources = Stack::<true>::take_resources(this.require_instance(cx)?);
        dispose_rest(cx, promise.into(), resources, Value::EMPTY, false)
    })
}

/// <https://tc39.es/ecma262/#sec-disposeresources>
fn dispose_rest(
    cx: &mut Context,
    promise: Value,
    resources: Resources,
    mut failure: Value,
    has_awaited: bool,
) -> JsResult<()> {
    fn resume(cx: &mut Context, [promise, rest, failure]: [Value; 3], outcome: Outcome) -> JsResult<()> {
        let failure = create_suppressed_error(cx, failure, outcome);
        dispose_rest(cx, promise, rest.downcast(), failure, true)
    }
    let mut needs_await = false;
    for resource in std::iter::successors(resources, |resource| resource.previous) {
        if resource.call == Call::Nothing {
            needs_await = !has_awaited;
            continue;
        }
        let rest =
            Continuation::new(resume, &[promise, resource.previous.map_or(Value::UNDEFINED, Value::from), failure]);
        let awaiting = resource.dispose(cx).and_then(|result| cx.await_value(result, rest));
        match cx.catch_completion(awaiting)? {
            Ok(()) => return Ok(()),
            thrown => failure = create_suppressed_error(cx, failure, thrown),
        }
    }
    match needs_await {
        true => cx.await_value(Value::UNDEFINED, Continuation::new(resume, &[promise, Value::UNDEFINED, failure])),
        false => {
            Promise::resolve(cx, from_stored_value(promise), failure.to_option().map_or(Ok(Value::UNDEFINED), Err))
        }
    }
}
