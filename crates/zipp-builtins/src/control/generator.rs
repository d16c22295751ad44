//! Generators, async functions and async generators, and their constructors.

use crate::fundamental::create_dynamic_function;
use zipp_vm::asynchronous::AsyncGenerator;
use zipp_vm::coroutine::{Generator, ResumeMode};
use zipp_vm::promise::Promise;
use zipp_vm::*;

/// A constructor like `Function`, and the prototype of the functions that it makes.
macro_rules! function_kind {
    ($constructor:ident $prototype:ident, $name:ident $parent:ident, $keywords:literal $(, $instances:ident)?) => {
        pub(super) static $constructor: IntrinsicSpec = IntrinsicSpec::function(
            NativeFn::new_constructor(stringify!($name), 1, |cx, _, args| create_dynamic_function(cx, args, $keywords, Intrinsic::$parent)),
            &[&[Prop::prototype(Intrinsic::$parent)]],
        )
        .with_parent(Intrinsic::Function);

        pub(super) static $prototype: IntrinsicSpec = IntrinsicSpec::object(&[&[
            $(Prop::prototype(Intrinsic::$instances).with_attributes(Attributes::CONFIGURABLE),)?
            Prop::constructor(Intrinsic::$name).with_attributes(Attributes::CONFIGURABLE),
            Prop::tag(stringify!($name)),
        ]])
        .with_parent(Intrinsic::FunctionPrototype);
    };
}

function_kind!(FUNCTION FUNCTION_PROTOTYPE, GeneratorFunction GeneratorFunctionPrototype, "function*", GeneratorPrototype);
function_kind!(ASYNC_FUNCTION ASYNC_FUNCTION_PROTOTYPE, AsyncFunction AsyncFunctionPrototype, "async function");
function_kind!(
    ASYNC_GENERATOR_FUNCTION ASYNC_GENERATOR_FUNCTION_PROTOTYPE,
    AsyncGeneratorFunction AsyncGeneratorFunctionPrototype,
    "async function*",
    AsyncGeneratorPrototype
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::GeneratorFunctionPrototype).with_attributes(Attributes::CONFIGURABLE),
    Prop::method("next", 1, |cx, this, args| resume(cx, this, ResumeMode::Next, args.get(0)))
        .with_builtin_id(function::BuiltinId::GeneratorNext),
    Prop::method("return", 1, |cx, this, args| resume(cx, this, ResumeMode::Return, args.get(0)))
        .with_builtin_id(function::BuiltinId::GeneratorReturn),
    Prop::method("throw", 1, |cx, this, args| resume(cx, this, ResumeMode::Throw, args.get(0))),
    Prop::tag("Generator"),
]])
.with_parent(Intrinsic::IteratorPrototype);

pub(super) static ASYNC_GENERATOR_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::AsyncGeneratorFunctionPrototype).with_attributes(Attributes::CONFIGURABLE),
    Prop::method("next", 1, |cx, this, args| enqueue_request(cx, this, ResumeMode::Next, args.get(0))),
    Prop::method("return", 1, |cx, this, args| enqueue_request(cx, this, ResumeMode::Return, args.get(0))),
    Prop::method("throw", 1, |cx, this, args| enqueue_request(cx, this, ResumeMode::Throw, args.get(0))),
    Prop::tag("AsyncGenerator"),
]])
.with_parent(Intrinsic::AsyncIteratorPrototype);

#[inline]
fn resume(cx: &mut Context, this: Value, mode: ResumeMode, value: Value) -> JsResult<Value> {
    this.require_instance(cx)
        .and_then(|generator| cx.with_roots(&(), |cx| Generator::resume(cx, generator, mode, value)))
}

fn enqueue_request(cx: &mut Context, this: Value, mode: ResumeMode, value: Value) -> JsResult<Value> {
    match this.require_instance(cx) {
        Ok(generator) => AsyncGenerator::enqueue_request(cx, generator, mode, value),
        Err(abrupt) => Promise::from_result(cx, Err(abrupt)),
    }
    .map(Value::from)
}
