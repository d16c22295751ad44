//! <https://tc39.es/proposal-shadowrealm/>

use zipp_syntax::{Goal, Source};
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::promise::{Promise, from_stored_value};
use zipp_vm::realm::RealmRef;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("ShadowRealm", 0, construct),
    &[&[Prop::prototype(Intrinsic::ShadowRealmPrototype)]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::ShadowRealm),
    Prop::method("evaluate", 1, evaluate),
    Prop::method("importValue", 2, import_value),
    Prop::tag("ShadowRealm"),
]]);

#[derive(Trace)]
struct ShadowRealm {
    realm: RealmRef,
}

impl Data for ShadowRealm {
    const NAME: &'static str = "ShadowRealm";
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let prototype =
        args.require_new(cx, "ShadowRealm")?.get_prototype_from_constructor(cx, Intrinsic::ShadowRealmPrototype)?;
    let realm = cx.new_realm();
    Ok(Instance::new(cx, prototype, ShadowRealm { realm }).into())
}

/// The message of what another realm threw, read without running its code.
fn get_message(cx: &mut Context, thrown: Value) -> String {
    let message =
        thrown.as_object().and_then(|error| error.peek_property(cx, cx.keys.message)).map(|found| found.value);
    message.filter(|message| message.is_string()).unwrap_or(thrown).to_display_string(cx)
}

fn create_cross_realm_error(cx: &mut Context, thrown: Value) -> Abrupt {
    let message = format!("Another realm threw: {}", get_message(cx, thrown));
    cx.throw_type_error(&message)
}

/// Keeps another realm's exceptions out of this one.
fn wrap_errors<T>(cx: &mut Context, result: JsResult<T>) -> JsResult<T> {
    cx.catch_completion(result)?.map_err(|thrown| create_cross_realm_error(cx, thrown))
}

/// <https://tc39.es/proposal-shadowrealm/#sec-getwrappedvalue>
fn wrap_value(cx: &mut Context, realm: RealmRef, value: Value) -> JsResult<Value> {
    static WRAPPED: NativeFn = NativeFn::new("", 0, call_wrapped);
    let Some(target) = value.as_object() else { return Ok(value) };
    if !value.is_callable() {
        return Err(cx.throw_type_error("Only primitives and functions can pass between realms"));
    }
    let wrapped = cx.with_realm(realm, |cx| WRAPPED.instantiate(cx, [value, Value::UNDEFINED]));
    let value_only = |value| Descriptor { value: Some(value), ..Descriptor::default() };
    let copied =
        bound::BoundFunction::compute_length_and_name(cx, target, cx.atoms.empty, 0).and_then(|[length, name]| {
            wrapped.define_or_throw(cx, cx.keys.length, value_only(length))?;
            wrapped.define_or_throw(cx, cx.keys.name, value_only(name))
        });
    wrap_errors(cx, copied).map(|()| wrapped.into())
}

fn call_wrapped(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let target = args.get_captured(0);
    let realm = target.to_object(cx)?.get_function_realm(cx)?;
    let mut list = ValueList::new();
    for &value in args.iter() {
        wrap_value(cx, realm, value).map(|value| list.push(cx, value))?;
    }
    let this = wrap_value(cx, realm, this)?;
    let result = target.call(cx, this, &list);
    wrap_errors(cx, result).and_then(|value| wrap_value(cx, cx.realm, value))
}

fn require_string(cx: &mut Context, value: Value) -> JsResult<Str> {
    value.as_string().ok_or_else(|| cx.throw_type_mismatch("string", value, None))
}

fn evaluate(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let realm = this.require_instance::<ShadowRealm>(cx)?.realm;
    let text = require_string(cx, args.get(0))?;
    let source = Source::from_wtf8("<eval>", text.to_wtf8(cx), Default::default());
    let compiled = cx.with_realm(realm, |cx| cx.compile_function(&source, Goal::Eval(Default::default())));
    let function = cx.catch_completion(compiled)?.map_err(|thrown| {
        let message = get_message(cx, thrown);
        cx.throw_syntax_error(&message)
    })?;
    let result = function.call(cx, Value::UNDEFINED, &[]);
    wrap_errors(cx, result).and_then(|value| wrap_value(cx, cx.realm, value))
}

fn import_value(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let realm = this.require_instance::<ShadowRealm>(cx)?.realm;
    let specifier = args.get(0).to_string(cx)?;
    let name = require_string(cx, args.get(1))?;
    let promise = Promise::create(cx, None);
    let imported = cx.with_realm(realm, |cx| module::import(cx, specifier))?;
    Promise::subscribe(
        cx,
        imported,
        Continuation::new(take_export, &[promise.into(), name.into(), args.get_callee().into()]),
    );
    Ok(promise.into())
}

fn take_export(cx: &mut Context, [promise, name, method]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let realm = method.to_object(cx)?.get_function_realm(cx)?;
    let result = cx.with_realm(realm, |cx| {
        let namespace = outcome.map_err(|thrown| create_cross_realm_error(cx, thrown))?.to_object(cx)?;
        let key = name.to_property_key(cx)?;
        match namespace.get_own_property(cx, key)? {
            Some(export) => wrap_value(cx, realm, export.value),
            None => Err(cx.throw_type_mismatch("name that the module exports", name, None)),
        }
    });
    cx.catch_completion(result).and_then(|outcome| Promise::resolve(cx, from_stored_value(promise), outcome))
}
