//! <https://tc39.es/ecma262/#sec-boolean-objects>

use zipp_vm::object::Wrapper;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Boolean", 1, construct).with_builtin_id(BuiltinId::Boolean),
    &[&[Prop::prototype(Intrinsic::BooleanPrototype)]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec {
    base: Base::Custom(|cx, parent| Wrapper::wrap(cx, parent, Value::FALSE)),
    ..IntrinsicSpec::object(&[&[
        Prop::constructor(Intrinsic::Boolean),
        Prop::method("toString", 0, |cx, this, args| value_of(cx, this, args)?.to_string(cx).map(Value::from)),
        Prop::method("valueOf", 0, value_of),
    ]])
};

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let value = args.get(0).to_boolean().into();
    let Some(new_target) = args.get_new_target() else { return Ok(value) };
    let prototype = new_target.get_prototype_from_constructor(cx, Intrinsic::BooleanPrototype)?;
    Ok(Wrapper::wrap(cx, prototype, value).into())
}

/// <https://tc39.es/ecma262/#sec-boolean.prototype.valueof>
fn value_of(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let value = this.as_instance::<Wrapper>().map_or(this, |wrapper| wrapper.value);
    value
        .as_bool()
        .map(Value::from)
        .ok_or_else(|| cx.throw_type_error("Boolean.prototype.valueOf requires that 'this' be a Boolean"))
}
