//! Applying decorators, and auto-accessors: <https://github.com/tc39/proposal-decorators>
//!
//! Once it is decorated, an element's state holds two arrays: the functions that make its initial value,
//! and those passed to `addInitializer`.

use crate::object::Array;
use crate::*;
use zipp_bytecode::STATIC;
use zipp_syntax::ast::{ElementKind, MethodKind};

fn get_private_member(cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Property> {
    object.get_own_named(cx, key).ok_or_else(|| {
        cx.throw_type_error("Cannot access a private member of an object whose class did not declare it")
    })
}

fn get_receiver_and_key(cx: &mut Context, target: Value, args: Args) -> JsResult<(Obj, PropertyKey)> {
    Ok((
        target.as_object().ok_or_else(|| cx.throw_type_mismatch("valid object", target, None))?,
        args.get_captured(0).to_property_key(cx)?,
    ))
}

/// These two use the key that their function captured.
fn read_member(cx: &mut Context, target: Value, args: Args) -> JsResult<Value> {
    let (object, key) = get_receiver_and_key(cx, target, args)?;
    if !key.is_private() {
        return object.get(cx, key);
    }
    let member = get_private_member(cx, object, key)?;
    member.read(cx, target)
}

fn write_member(cx: &mut Context, target: Value, value: Value, args: Args) -> JsResult<Value> {
    let (object, key) = get_receiver_and_key(cx, target, args)?;
    if key.is_private() {
        get_private_member(cx, object, key)?;
    }
    object.set(cx, key, value).map(|()| Value::UNDEFINED)
}

static GETTER: NativeFn = NativeFn::new("", 0, read_member);
static SETTER: NativeFn = NativeFn::new("", 1, |cx, this, args| write_member(cx, this, args.get(0), args));
static GET: NativeFn = NativeFn::new("get", 1, |cx, _, args| read_member(cx, args.get(0), args));
static SET: NativeFn = NativeFn::new("set", 2, |cx, _, args| write_member(cx, args.get(0), args.get(1), args));
static HAS: NativeFn = NativeFn::new("has", 1, |cx, _, args| {
    let (object, key) = get_receiver_and_key(cx, args.get(0), args)?;
    if key.is_private() { object.has_own_property(cx, key) } else { object.has_property(cx, key) }.map(Value::from)
});
/// Captures the list, for as long as its decorator runs.
static ADD_INITIALIZER: NativeFn = NativeFn::new("addInitializer", 1, |cx, _, args| {
    let list = args
        .get_captured(0)
        .as_object()
        .ok_or_else(|| cx.throw_type_error("Cannot add an initializer after decoration has finished"))?;
    args.get(0).require_callable(cx).and_then(|function| list.push(cx, function)).map(|()| Value::UNDEFINED)
});

pub(crate) fn create_auto_accessor(cx: &mut Context, storage: Value, half: MethodKind) -> Value {
    if half == MethodKind::Getter { &GETTER } else { &SETTER }.instantiate(cx, [storage, Value::UNDEFINED]).into()
}

fn create_object(cx: &mut Context, fields: &[(&str, Option<Value>)]) -> Value {
    let object = Obj::new_plain(cx, fields.len());
    for &(name, value) in fields {
        if let Some(value) = value {
            object.init(cx, name, value, Attributes::DEFAULT);
        }
    }
    object.into()
}

/// A decorator's second argument. A class's `key` is its name.
fn create_context(
    cx: &mut Context,
    kind: ElementKind,
    key: Value,
    is_static: bool,
    add_initializer: Obj,
    metadata: Value,
) -> JsResult<Value> {
    use ElementKind::*;
    let text = cx.new_string(["method", "getter", "setter", "accessor", "field", "class"][kind as usize]).into();
    let add = ("addInitializer", Some(add_initializer.into()));
    let metadata = ("metadata", Some(metadata));
    if kind == Class {
        return Ok(create_object(cx, &[("kind", Some(text)), ("name", Some(key)), add, metadata]));
    }
    let [get, set, has] = [(&GET, kind != Setter), (&SET, !matches!(kind, Method | Getter)), (&HAS, true)]
        .map(|(function, requested)| requested.then(|| function.instantiate(cx, [key, Value::UNDEFINED]).into()));
    let access = create_object(cx, &[("get", get), ("set", set), ("has", has)]);
    let private_name = key.as_symbol().filter(|symbol| symbol.is_private).and_then(|symbol| symbol.description);
    let name = private_name.map_or(key.to_property_key(cx)?.to_value(cx), Value::from);
    let fields = [
        ("kind", text),
        ("access", access),
        ("static", is_static.into()),
        ("private", private_name.is_some().into()),
        ("name", name),
    ];
    let [a, b, c, d, e] = fields.map(|(name, value)| (name, Some(value)));
    Ok(create_object(cx, &[a, b, c, d, e, add, metadata]))
}

fn require_optional_function(cx: &mut Context, value: Value) -> JsResult<Option<Value>> {
    (!value.is_undefined()).then(|| value.require_callable(cx)).transpose()
}

/// Calls the decorators from the last to the first, and returns the element's new function, or its two.
fn apply_decorators(
    cx: &mut Context,
    state: Obj,
    key: Value,
    flags: u32,
    mut functions: [Value; 2],
) -> JsResult<[Value; 2]> {
    let kind = ElementKind::ALL[(flags & !STATIC) as usize];
    let mut decorators = Value::from(state).to_list(cx)?;
    let metadata = decorators.pop().unwrap_or_default();
    let [values, extras] = [(); 2].map(|()| Array::from_values(cx, &[]));
    for pair in decorators.rchunks(2) {
        let add_initializer = ADD_INITIALIZER.instantiate(cx, [extras.into(), Value::UNDEFINED]);
        let context = create_context(cx, kind, key, flags & STATIC != 0, add_initializer, metadata)?;
        let target = match kind {
            ElementKind::Accessor => create_object(cx, &[("get", Some(functions[0])), ("set", Some(functions[1]))]),
            _ => functions[0],
        };
        let result = pair[1].call(cx, pair[0], &[target, context]);
        if let Some(add) = Value::from(add_initializer).downcast::<function::NativeFunction>() {
            add.captured[0].set(add, Value::UNDEFINED);
        }
        let result = result?;
        let mut replacements = [None; 3];
        match kind {
            ElementKind::Accessor if result.is_object() => {
                for (slot, name) in replacements.iter_mut().zip(["get", "set", "init"]) {
                    *slot = result.get(cx, name).and_then(|value| require_optional_function(cx, value))?;
                }
            }
            ElementKind::Accessor if !result.is_undefined() => {
                return Err(cx.throw_type_error("An accessor decorator must return an object or undefined"));
            }
            ElementKind::Field => replacements[2] = require_optional_function(cx, result)?,
            _ => replacements[0] = require_optional_function(cx, result)?,
        }
        functions = [0, 1].map(|index| replacements[index].unwrap_or(functions[index]));
        replacements[2].map_or(Ok(()), |initializer| values.push(cx, initializer))?;
    }
    state.set(cx, 0u64, values).and_then(|()| state.set(cx, 1u64, extras)).map(|()| functions)
}

/// `target` is the class, a public element's home, or an array of a private one's functions. Returns the new class.
pub(crate) fn decorate(cx: &mut Context, state: Obj, key: Value, target: Obj, flags: u32) -> JsResult<Value> {
    let kind = ElementKind::ALL[(flags & !STATIC) as usize];
    if matches!(kind, ElementKind::Class | ElementKind::Field) {
        let class = if kind == ElementKind::Class { target.into() } else { Value::UNDEFINED };
        return Ok(apply_decorators(cx, state, key, flags, [class, Value::UNDEFINED])?[0]);
    }
    let property_key = key.to_property_key(cx)?;
    if property_key.is_private() {
        let list = Value::from(target).to_list(cx)?;
        let functions = apply_decorators(cx, state, key, flags, [list[0], list[list.len() - 1]])?;
        for (index, &function) in functions[..list.len()].iter().enumerate() {
            target.set(cx, index as u64, function)?;
        }
        return Ok(Value::UNDEFINED);
    }
    let old = target.get_own_property(cx, property_key)?.map(Descriptor::from).unwrap_or_default();
    let first = match kind {
        ElementKind::Method => old.value,
        ElementKind::Setter => old.set,
        _ => old.get,
    };
    let [first, second] =
        apply_decorators(cx, state, key, flags, [first, old.set].map(Option::unwrap_or_default))?.map(Some);
    let new = match kind {
        ElementKind::Method => Descriptor { value: first, ..Descriptor::default() },
        ElementKind::Getter => Descriptor { get: first, ..Descriptor::default() },
        ElementKind::Setter => Descriptor { set: first, ..Descriptor::default() },
        _ => Descriptor { get: first, set: second, ..Descriptor::default() },
    };
    target.define_or_throw(cx, property_key, new).map(|()| Value::UNDEFINED)
}

/// <https://github.com/tc39/proposal-decorator-metadata>
pub(crate) fn get_metadata(cx: &mut Context, class: Obj, finished: Value) -> JsResult<Value> {
    if finished.is_object() {
        return class.create_data_property(cx, WellKnownSymbol::Metadata, finished).map(|()| finished);
    }
    let inherited = class.get_prototype_of(cx)?.map(|parent| parent.get(cx, WellKnownSymbol::Metadata)).transpose()?;
    Ok(Obj::create(cx, inherited.and_then(Value::as_object)).into())
}

/// Passes a field's value through its initializers, from the outermost decorator's inwards.
pub(crate) fn run_initializers(cx: &mut Context, state: Obj, this: Value, value: Value) -> JsResult<Value> {
    state
        .get(cx, 0u64)?
        .to_list(cx)?
        .iter()
        .rev()
        .try_fold(value, |value, initializer| initializer.call(cx, this, &[value]))
}

pub(crate) fn run_added_initializers(cx: &mut Context, state: Obj, this: Value) -> JsResult<()> {
    for initializer in state.get(cx, 1u64)?.to_list(cx)?.iter() {
        initializer.call(cx, this, &[]).map(drop)?;
    }
    Ok(())
}
