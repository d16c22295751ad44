//! Objects, functions, booleans, symbols, errors and reflection.

mod boolean;
mod descriptor;
mod error;
mod function;
mod module_source;
mod object;
mod object_prototype;
mod proxy;
mod reflect;
mod shadow_realm;
mod symbol;

pub(crate) use function::create_dynamic_function;
pub(crate) use object_prototype::to_string as object_to_string;

use zipp_vm::*;

pub(crate) const GLOBALS: &[Prop] = &[
    Prop::lazy("globalThis", |cx| cx.realm.get_global().into()),
    Prop::lazy("undefined", |_| Value::UNDEFINED).with_attributes(Attributes::empty()),
    Prop::constant("NaN", f64::NAN),
    Prop::constant("Infinity", f64::INFINITY),
    Prop::intrinsic("eval", Intrinsic::Eval),
    Prop::intrinsic("Object", Intrinsic::Object),
    Prop::intrinsic("Function", Intrinsic::Function),
    Prop::intrinsic("Boolean", Intrinsic::Boolean),
    Prop::intrinsic("Symbol", Intrinsic::Symbol),
    Prop::intrinsic("Reflect", Intrinsic::Reflect),
    Prop::intrinsic("Proxy", Intrinsic::Proxy),
    Prop::intrinsic("ShadowRealm", Intrinsic::ShadowRealm),
    Prop::intrinsic("Error", Intrinsic::Error),
    Prop::intrinsic("AggregateError", Intrinsic::AggregateError),
    Prop::intrinsic("EvalError", Intrinsic::EvalError),
    Prop::intrinsic("RangeError", Intrinsic::RangeError),
    Prop::intrinsic("ReferenceError", Intrinsic::ReferenceError),
    Prop::intrinsic("SuppressedError", Intrinsic::SuppressedError),
    Prop::intrinsic("SyntaxError", Intrinsic::SyntaxError),
    Prop::intrinsic("TypeError", Intrinsic::TypeError),
    Prop::intrinsic("URIError", Intrinsic::UriError),
];

pub(crate) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    Some(match intrinsic {
        Intrinsic::Object => &object::CONSTRUCTOR,
        Intrinsic::ObjectPrototype => &object_prototype::PROTOTYPE,
        Intrinsic::Function => &function::CONSTRUCTOR,
        Intrinsic::FunctionPrototype => &function::PROTOTYPE,
        Intrinsic::ThrowTypeError => &function::THROW_TYPE_ERROR,
        Intrinsic::Eval => &function::EVAL,
        Intrinsic::Boolean => &boolean::CONSTRUCTOR,
        Intrinsic::BooleanPrototype => &boolean::PROTOTYPE,
        Intrinsic::Symbol => &symbol::CONSTRUCTOR,
        Intrinsic::SymbolPrototype => &symbol::PROTOTYPE,
        Intrinsic::Reflect => &reflect::REFLECT,
        Intrinsic::Proxy => &proxy::CONSTRUCTOR,
        Intrinsic::ProxyGet => proxy::cache_helpers::GET,
        Intrinsic::ProxyHas => proxy::cache_helpers::HAS,
        Intrinsic::ProxySet => proxy::cache_helpers::SET,
        Intrinsic::ProxyStrictSet => proxy::cache_helpers::STRICT_SET,
        Intrinsic::ShadowRealm => &shadow_realm::CONSTRUCTOR,
        Intrinsic::ShadowRealmPrototype => &shadow_realm::PROTOTYPE,
        Intrinsic::AbstractModuleSource => &module_source::CONSTRUCTOR,
        Intrinsic::AbstractModuleSourcePrototype => &module_source::PROTOTYPE,
        _ => return error::get_spec(intrinsic),
    })
}

fn require_object(cx: &mut Context, value: Value, caller: &str) -> JsResult<Obj> {
    value.as_object().ok_or_else(|| cx.throw_type_error(&format!("{caller} called on non-object")))
}

fn to_prototype(cx: &mut Context, value: Value) -> JsResult<Option<Obj>> {
    if value.is_object() || value.is_null() {
        return Ok(value.as_object());
    }
    let message = format!("Object prototype may only be an Object or null: {}", value.to_display_string(cx));
    Err(cx.throw_type_error(&message))
}

fn from_prototype(prototype: Option<Obj>) -> Value {
    prototype.map_or(Value::NULL, Value::from)
}

/// An array of the own keys that `predicate` accepts, as strings and symbols.
fn get_own_key_array(cx: &mut Context, object: Obj, predicate: fn(Value) -> bool) -> JsResult<Value> {
    let mut list = ValueList::new();
    for &key in object.get_own_keys(cx)?.iter().filter(|&&key| predicate(key)) {
        let key = key.to_property_key(cx)?.to_value(cx);
        list.push(cx, key);
    }
    Ok(zipp_vm::object::Array::from_list(cx, list).into())
}

/// <https://tc39.es/ecma262/#sec-SetterThatIgnoresPrototypeProperties>
pub(crate) fn set_on_heir(
    cx: &mut Context,
    this: Value,
    home: Intrinsic,
    key: impl IntoKey,
    value: Value,
) -> JsResult<Value> {
    let object = require_object(cx, this, "A setter was")?;
    let key = key.into_key(cx);
    if object == cx.get_intrinsic(home) {
        let message = format!("Cannot assign to read only property '{}' of a prototype", key.to_display_string(cx));
        return Err(cx.throw_type_error(&message));
    }
    let is_own = object.has_own_property(cx, key)?;
    if is_own { object.set(cx, key, value) } else { object.create_data_property(cx, key, value) }
        .map(|()| Value::UNDEFINED)
}
