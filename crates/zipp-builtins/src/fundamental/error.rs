//! <https://tc39.es/ecma262/#sec-error-objects>, with V8's stack traces.

use super::{require_object, set_on_heir};
use zipp_vm::error::ErrorData;
use zipp_vm::function::Closure;
use zipp_vm::object::Array;
use zipp_vm::*;

static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Error", 1, |cx, _, args| construct_plain_error(cx, args, Intrinsic::ErrorPrototype)),
    &[&[
        Prop::prototype(Intrinsic::ErrorPrototype),
        Prop::method("captureStackTrace", 2, capture_stack_trace),
        Prop::method("isError", 1, |_, _, args| Ok(args.get(0).as_instance::<ErrorData>().is_some().into())),
        Prop::constant("stackTraceLimit", 10.0).with_attributes(Attributes::DEFAULT),
    ]],
);

static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::Error),
    Prop::text("name", "Error"),
    Prop::text("message", ""),
    Prop::method("toString", 0, to_string),
    Prop::accessor("stack", get_stack, set_stack),
]]);

macro_rules! native_errors {
    ($($name:literal $constructor:ident $prototype:ident $length:literal $create:ident,)*) => {
        pub(super) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
            Some(match intrinsic {
                Intrinsic::Error => &CONSTRUCTOR,
                Intrinsic::ErrorPrototype => &PROTOTYPE,
                $(Intrinsic::$constructor => {
                    static SPEC: IntrinsicSpec = IntrinsicSpec::function(
                        NativeFn::new_constructor($name, $length, |cx, _, args| $create(cx, args, Intrinsic::$prototype)),
                        &[&[Prop::prototype(Intrinsic::$prototype)]],
                    )
                    .with_parent(Intrinsic::Error);
                    &SPEC
                }
                Intrinsic::$prototype => {
                    static SPEC: IntrinsicSpec = IntrinsicSpec::object(&[&[
                        Prop::constructor(Intrinsic::$constructor),
                        Prop::text("name", $name),
                        Prop::text("message", ""),
                    ]])
                    .with_parent(Intrinsic::ErrorPrototype);
                    &SPEC
                })*
                _ => return None,
            })
        }
    };
}

native_errors! {
    "AggregateError" AggregateError AggregateErrorPrototype 2 construct_aggregate_error,
    "EvalError" EvalError EvalErrorPrototype 1 construct_plain_error,
    "RangeError" RangeError RangeErrorPrototype 1 construct_plain_error,
    "ReferenceError" ReferenceError ReferenceErrorPrototype 1 construct_plain_error,
    "SuppressedError" SuppressedError SuppressedErrorPrototype 3 construct_suppressed_error,
    "SyntaxError" SyntaxError SyntaxErrorPrototype 1 construct_plain_error,
    "TypeError" TypeError TypeErrorPrototype 1 construct_plain_error,
    "URIError" UriError UriErrorPrototype 1 construct_plain_error,
}

fn create(cx: &mut Context, args: Args, default: Intrinsic, message: Value, options: Value) -> JsResult<Obj> {
    let target = args.get_new_target().unwrap_or(args.get_callee());
    let prototype = target.get_prototype_from_constructor(cx, default)?;
    let error = ErrorData::create(cx, prototype);
    let object = Obj::from(error);
    if !message.is_undefined() {
        let message = message.to_string(cx)?;
        object.init(cx, cx.keys.message, message, Attributes::HIDDEN);
    }
    if let Some(options) = options.as_object()
        && options.has_property(cx, cx.keys.cause)?
    {
        let cause = options.get(cx, cx.keys.cause)?;
        object.init(cx, cx.keys.cause, cause, Attributes::HIDDEN);
    }
    // The trace leaves out the constructors of subclasses.
    ErrorData::capture_stack_trace(cx, error, Value::from(target).downcast::<Closure>().map(|closure| closure.code));
    Ok(object)
}

fn construct_plain_error(cx: &mut Context, args: Args, prototype: Intrinsic) -> JsResult<Value> {
    create(cx, args, prototype, args.get(0), args.get(1)).map(Value::from)
}

fn construct_aggregate_error(cx: &mut Context, args: Args, prototype: Intrinsic) -> JsResult<Value> {
    let error = create(cx, args, prototype, args.get(1), args.get(2))?;
    let errors = Array::from_values(cx, &[]);
    cx.iterate(args.get(0), |cx, item| errors.push(cx, item))?;
    error.init(cx, "errors", errors, Attributes::HIDDEN);
    Ok(error.into())
}

fn construct_suppressed_error(cx: &mut Context, args: Args, prototype: Intrinsic) -> JsResult<Value> {
    let error = create(cx, args, prototype, args.get(2), Value::UNDEFINED)?;
    error.init(cx, "error", args.get(0), Attributes::HIDDEN);
    error.init(cx, "suppressed", args.get(1), Attributes::HIDDEN);
    Ok(error.into())
}

/// <https://tc39.es/proposal-error-stack-accessor/>, behind the own `stack` that each error has, as in Node.
/// An error whose `stack` was deleted has none.
fn get_stack(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let object = require_object(cx, this, "Error.prototype.stack")?;
    let error = object.as_instance().filter(|_| object.materialize(cx).get_named_attributes(cx.keys.stack).is_some());
    error.map_or(Ok(Value::UNDEFINED), |error| ErrorData::read_stack(cx, error, object))
}

/// It takes more than strings, since subclasses written for Node assign whatever stack they find.
fn set_stack(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let value = args.first().ok_or_else(|| cx.throw_type_error("The setter of 'stack' needs a value"))?;
    set_on_heir(cx, this, Intrinsic::ErrorPrototype, cx.keys.stack, *value)
}

fn capture_stack_trace(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let subject = require_object(cx, args.get(0), "Error.captureStackTrace")?;
    let skip_to = args.get(1).downcast::<Closure>().map(|closure| closure.code);
    let is_lazy =
        subject.materialize(cx).get_named_attributes(cx.keys.stack) == Some(Attributes::HIDDEN | Attributes::VIRTUAL);
    if let Some(error) = subject.as_instance().filter(|_| is_lazy) {
        ErrorData::capture_stack_trace(cx, error, skip_to);
        return Ok(Value::UNDEFINED);
    }
    let prototype = cx.get_intrinsic(Intrinsic::ErrorPrototype);
    let holder = ErrorData::create(cx, prototype);
    ErrorData::capture_stack_trace(cx, holder, skip_to);
    static GET: NativeFn = NativeFn::new("", 0, |cx, _, args| {
        let holder = args.get_captured(0).require_instance(cx)?;
        let subject = args.get_captured(1).to_object(cx)?;
        ErrorData::read_stack(cx, holder, subject)
    });
    static SET: NativeFn = NativeFn::new("", 1, |cx, _, args| {
        ErrorData::set_stack(args.get_captured(0).require_instance(cx)?, args.get(0));
        Ok(Value::UNDEFINED)
    });
    let [get, set] =
        [&GET, &SET].map(|accessor_part| accessor_part.instantiate(cx, [holder.into(), subject.into()]).into());
    let stack = Property::accessor(cx, get, set, Attributes::CONFIGURABLE);
    subject.define_or_throw(cx, cx.keys.stack, stack.into()).map(|()| Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-error.prototype.tostring>
fn to_string(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let error = require_object(cx, this, "Error.prototype.toString")?;
    let text = |cx: &mut Context, key: PropertyKey, default| match error.get(cx, key)? {
        Value::UNDEFINED => Ok(cx.new_string(default)),
        value => value.to_string(cx),
    };
    let name = text(cx, cx.keys.name, "Error")?;
    let message = text(cx, cx.keys.message, "")?;
    let separator = cx.new_string(if name.is_empty() || message.is_empty() { "" } else { ": " });
    name.concat(cx, separator)?.concat(cx, message).map(Value::from)
}
