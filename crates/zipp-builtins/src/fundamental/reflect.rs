//! <https://tc39.es/ecma262/#sec-reflect-object>

use super::descriptor::{create_descriptor_object, to_descriptor};
use super::{from_prototype, get_own_key_array, require_object, to_prototype};
use zipp_vm::cache::functions::{LOOKUP_EFFECTS, load_property, test_property};
use zipp_vm::function::Effects;
use zipp_vm::*;

pub(super) static REFLECT: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("defineProperty", 3, |cx, _, args| {
        let (target, key) = require_target_and_key(cx, args)?;
        let descriptor = to_descriptor(cx, args.get(2))?;
        target.define_own_property(cx, key, descriptor).map(Value::from)
    }),
    Prop::method("deleteProperty", 2, |cx, _, args| {
        let (target, key) = require_target_and_key(cx, args)?;
        target.delete(cx, key).map(Value::from)
    }),
    Prop::method("apply", 3, |cx, _, args| args.get(0).require_callable(cx)?.apply(cx, args.get(1), args.get(2)))
        .with_builtin_id(BuiltinId::ReflectApply),
    Prop::lazy("construct", |cx| cx.compile_self_hosted(CONSTRUCT, CONSTRUCT_NATIVES.iter())),
    Prop::method("get", 2, |cx, _, args| {
        let (target, key) = require_target_and_key(cx, args)?;
        target.get_with_receiver(cx, key, get_argument_or_target(args, 2))
    })
    .with_variants(LOAD_VARIANTS),
    Prop::method("getOwnPropertyDescriptor", 2, |cx, _, args| {
        require_target(cx, args).and_then(|target| create_descriptor_object(cx, target, args.get(1)))
    }),
    Prop::method("getPrototypeOf", 1, |cx, _, args| require_target(cx, args)?.get_prototype_of(cx).map(from_prototype))
        .with_builtin_id(BuiltinId::GetPrototypeOf),
    Prop::method("has", 2, |cx, _, args| {
        let (target, key) = require_target_and_key(cx, args)?;
        target.has_property(cx, key).map(Value::from)
    })
    .with_variants(&[TypedFunction::new("test_property", LOOKUP_EFFECTS, test_property)]),
    Prop::method("isExtensible", 1, |cx, _, args| require_target(cx, args)?.is_extensible(cx).map(Value::from)),
    Prop::method("ownKeys", 1, |cx, _, args| {
        require_target(cx, args).and_then(|target| get_own_key_array(cx, target, |_| true))
    }),
    Prop::method("preventExtensions", 1, |cx, _, args| {
        require_target(cx, args)?.prevent_extensions(cx).map(Value::from)
    }),
    Prop::method("set", 3, |cx, _, args| {
        let (target, key) = require_target_and_key(cx, args)?;
        target.set_with_receiver(cx, key, args.get(2), get_argument_or_target(args, 3)).map(Value::from)
    }),
    Prop::method("setPrototypeOf", 2, |cx, _, args| {
        let target = require_target(cx, args)?;
        let prototype = to_prototype(cx, args.get(1))?;
        target.set_prototype_of(cx, prototype).map(Value::from)
    }),
    Prop::tag("Reflect"),
]]);

/// The receiver matters only to an accessor, at which the lookup bails out.
pub(super) const LOAD_VARIANTS: &[TypedFunction] =
    &[TypedFunction::new("load_property", LOOKUP_EFFECTS, |cx: &mut Context, target: Obj, key: Value, _: Value| {
        load_property(cx, target, key)
    })];

#[inline(always)]
fn require_target(cx: &mut Context, args: Args) -> JsResult<Obj> {
    require_object(cx, args.get(0), "Reflect method")
}

#[inline(always)]
fn require_target_and_key(cx: &mut Context, args: Args) -> JsResult<(Obj, PropertyKey)> {
    Ok((require_target(cx, args)?, args.get(1).to_property_key(cx)?))
}

fn get_argument_or_target(args: Args, index: usize) -> Value {
    args.get(if args.len() > index { index } else { 0 })
}

/// It is JavaScript so that the optimizer can inline it, and then the constructor, as it does for `new`.
const CONSTRUCT: &str = "return { construct(target, list, newTarget = void 0) {
    if (arguments.length < 3) newTarget = target;
    requireConstructors(target, newTarget);
    const values = createArgumentList(list), receiver = createReceiver(target, newTarget);
    const result = constructWithList(target, receiver, newTarget, values);
    if (result === void 0 && receiver !== void 0) return receiver;
    return typeof result === 'object' && result !== null ? result : selectResult(result, receiver);
} }.construct;";

static CONSTRUCT_NATIVES: [NativeFn; 5] = [
    NativeFn::new("requireConstructors", 2, |cx, _, args| match args.iter().find(|value| !value.is_constructor()) {
        Some(&other) => Err(cx.throw_type_mismatch("constructor", other, None)),
        None => Ok(Value::UNDEFINED),
    })
    .with_variants(&[TypedFunction::new(
        "require_constructors",
        Effects::NONE,
        |_: &mut Context, target: Value, new_target: Value| {
            (target.is_constructor() && new_target.is_constructor()).then_some(Value::UNDEFINED)
        },
    )]),
    NativeFn::new("createArgumentList", 1, |cx, _, args| {
        args.get(0).to_list(cx).map(|list| object::Array::from_list(cx, list).into())
    })
    .with_builtin_id(BuiltinId::CreateArgumentList),
    NativeFn::new("createReceiver", 2, |cx, _, args| cx.create_this(args.get(0), args.get(1), None))
        .with_builtin_id(BuiltinId::CreateReceiver),
    NativeFn::new("constructWithList", 4, |cx, _, args| {
        let values = args.get(3).to_list(cx)?;
        cx.call_with(args.get(0), args.get(1), &values, args.get(2))
    })
    .with_builtin_id(BuiltinId::ConstructWithList),
    NativeFn::new("selectResult", 2, |cx, _, args| {
        cx.select_constructed_object(args.get(0), args.get(1)).map(Value::from)
    }),
];
