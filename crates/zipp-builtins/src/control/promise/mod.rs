//! <https://tc39.es/ecma262/#sec-promise-objects>

mod capability;
mod combinator;

use capability::Capability;
pub(crate) use combinator::describe_combinator;
use combinator::{Kind, combine, combine_keyed};
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::promise::{Promise, PromiseRef};
use zipp_vm::*;

use super::require_object;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Promise", 1, construct),
    &[&[
        Prop::prototype(Intrinsic::PromisePrototype),
        Prop::method("all", 1, |cx, this, args| combine(cx, this, args.get(0), Kind::All)),
        Prop::method("allSettled", 1, |cx, this, args| combine(cx, this, args.get(0), Kind::AllSettled)),
        Prop::method("allKeyed", 1, |cx, this, args| combine_keyed(cx, this, args.get(0), Kind::All)),
        Prop::method("allSettledKeyed", 1, |cx, this, args| combine_keyed(cx, this, args.get(0), Kind::AllSettled)),
        Prop::method("any", 1, |cx, this, args| combine(cx, this, args.get(0), Kind::Any)),
        Prop::method("resolve", 1, |cx, this, args| resolve(cx, this, args.get(0))),
        Prop::method("withResolvers", 0, with_resolvers),
        Prop::method("race", 1, |cx, this, args| combine(cx, this, args.get(0), Kind::Race)),
        Prop::method("reject", 1, |cx, this, args| create_settled(cx, this, Err(args.get(0)))),
        Prop::method("try", 1, try_),
        Prop::getter("[Symbol.species]", |_, this, _| Ok(this)),
    ]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::Promise),
    Prop::method("then", 2, then),
    Prop::method("catch", 1, |cx, this, args| this.invoke(cx, cx.keys.then, &[Value::UNDEFINED, args.get(0)])),
    Prop::method("finally", 1, finally),
    Prop::tag("Promise"),
]]);

/// A new promise, which `start` arranges to resolve. It is rejected if `start` throws instead.
pub(super) fn run_with_promise(
    cx: &mut Context,
    start: impl FnOnce(&mut Context, PromiseRef) -> JsResult<()>,
) -> JsResult<Value> {
    let promise = Promise::create(cx, None);
    let started = start(cx, promise);
    reject_on_failure(cx, promise, started).map(|()| promise.into())
}

pub(super) fn reject_on_failure(cx: &mut Context, promise: PromiseRef, result: JsResult<()>) -> JsResult<()> {
    result.or_else(|abrupt| cx.catch(abrupt).map(|thrown| Promise::settle(cx, promise, Err(thrown))))
}

/// <https://tc39.es/ecma262/#sec-promise-executor>
fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let new_target = args.require_new(cx, "Promise")?;
    let executor = args.get(0);
    if !executor.is_callable() {
        let message = format!("Promise resolver {} is not a function", executor.to_display_string(cx));
        return Err(cx.throw_type_error(&message));
    }
    let prototype = (new_target != args.get_callee())
        .then(|| new_target.get_prototype_from_constructor(cx, Intrinsic::PromisePrototype));
    let promise = Promise::create(cx, prototype.transpose()?);
    cx.with_roots(&promise, |cx| Promise::execute(cx, promise, executor, Value::UNDEFINED)).map(|()| promise.into())
}

fn create_settled(cx: &mut Context, constructor: Value, outcome: Outcome) -> JsResult<Value> {
    let capability = Capability::new(cx, constructor)?;
    capability.settle(cx, outcome).map(|_| capability.get_promise())
}

/// <https://tc39.es/ecma262/#sec-promise-resolve>
fn resolve(cx: &mut Context, constructor: Value, value: Value) -> JsResult<Value> {
    if require_object(cx, constructor)? == cx.get_intrinsic(Intrinsic::Promise) {
        return Promise::coerce(cx, value).map(Value::from);
    }
    let is_same_kind = value.as_instance::<Promise>().is_some() && value.get(cx, cx.keys.constructor)? == constructor;
    if is_same_kind { Ok(value) } else { create_settled(cx, constructor, Ok(value)) }
}

/// <https://tc39.es/ecma262/#sec-promise.try>
fn try_(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let capability = Capability::new(cx, this)?;
    let result = args.get(0).call(cx, Value::UNDEFINED, args.get_rest(1));
    cx.catch_completion(result).and_then(|outcome| capability.settle(cx, outcome)).map(|_| capability.get_promise())
}

/// <https://tc39.es/ecma262/#sec-promise.withResolvers>
fn with_resolvers(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let capability = Capability::with_functions(cx, this)?;
    let result = Obj::new_plain(cx, 3);
    let [resolve, reject] = capability.get_resolving_functions();
    for (name, value) in [("promise", capability.get_promise()), ("resolve", resolve), ("reject", reject)] {
        result.init(cx, name, value, Attributes::DEFAULT);
    }
    Ok(result.into())
}

fn get_species(cx: &mut Context, promise: Obj) -> JsResult<Value> {
    match Promise::as_unmodified(cx, promise.into()) {
        Some(_) => Ok(cx.get_intrinsic(Intrinsic::Promise).into()),
        None => promise.get_species_constructor(cx, Intrinsic::Promise).map(Value::from),
    }
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.then>
fn then(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let promise = this.require_instance::<Promise>(cx)?;
    let constructor = get_species(cx, promise.into())?;
    cx.set_parent_promise(this);
    let capability = Capability::new(cx, constructor)?;
    Promise::subscribe(cx, promise, Continuation::new(react, &[args.get(0), args.get(1), capability.0]));
    Ok(capability.get_promise())
}

/// <https://tc39.es/ecma262/#sec-newpromisereactionjob>
fn react(cx: &mut Context, [on_fulfilled, on_rejected, capability]: [Value; 3], mut outcome: Outcome) -> JsResult<()> {
    let handler = if outcome.is_ok() { on_fulfilled } else { on_rejected };
    let (Ok(value) | Err(value)) = outcome;
    cx.with_job_realm(handler, |cx| {
        cx.run_reaction(capability, |cx| {
            if handler.is_callable() {
                let result = cx.with_roots(&capability, |cx| handler.call(cx, Value::UNDEFINED, &[value]));
                outcome = cx.catch_completion(result)?;
            }
            Capability(capability).settle(cx, outcome).map(drop)
        })
    })
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.finally>
fn finally(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    fn run_then(cx: &mut Context, args: Args, restore: &'static NativeFn) -> JsResult<Value> {
        let result = args.get_captured(0).call(cx, Value::UNDEFINED, &[])?;
        let promise = resolve(cx, args.get_captured(1), result)?;
        let restore = restore.instantiate(cx, [args.get(0); 2]);
        promise.invoke(cx, cx.keys.then, &[restore.into()])
    }
    static RETURN: NativeFn = NativeFn::new("", 0, |_, _, args| Ok(args.get_captured(0)));
    static THROW: NativeFn = NativeFn::new("", 0, |cx, _, args| Err(cx.throw(args.get_captured(0))));
    static HANDLERS: [NativeFn; 2] = [
        NativeFn::new("", 1, |cx, _, args| run_then(cx, args, &RETURN)),
        NativeFn::new("", 1, |cx, _, args| run_then(cx, args, &THROW)),
    ];
    let constructor = require_object(cx, this).and_then(|promise| get_species(cx, promise))?;
    let callback = args.get(0);
    let handlers = match callback.is_callable() {
        true => HANDLERS.each_ref().map(|handler| handler.instantiate(cx, [callback, constructor]).into()),
        false => [callback; 2],
    };
    this.invoke(cx, cx.keys.then, &handlers)
}
