//! <https://tc39.es/ecma262/#sec-object-constructor>

use super::descriptor::{create_descriptor_object, to_descriptor};
use super::{from_prototype, get_own_key_array, require_object, to_prototype};
use zipp_vm::function::{Effects, State};
use zipp_vm::object::Array;
use zipp_vm::*;

const SEALED: Attributes = Attributes::CONFIGURABLE;
const FROZEN: Attributes = Attributes::CONFIGURABLE.union(Attributes::WRITABLE);

/// An extensible object is neither sealed nor frozen. This bails out for any other.
const IS_RESTRICTED: &[TypedFunction] = &[TypedFunction::new(
    "is_restricted",
    Effects::NONE.with_reads(State::INTERNAL_SLOTS),
    |_: &mut Context, object: Obj| {
        (object.get_exotic().is_none() && !object.get_shape().has_flags(shape::ShapeFlags::NOT_EXTENSIBLE))
            .then_some(false)
    },
)];

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Object", 1, construct).with_builtin_id(BuiltinId::ObjectConstructor),
    &[&[
        Prop::prototype(Intrinsic::ObjectPrototype),
        Prop::method("assign", 2, assign),
        Prop::method("getOwnPropertyDescriptor", 2, |cx, _, args| {
            let object = args.get(0).to_object(cx)?;
            create_descriptor_object(cx, object, args.get(1))
        }),
        Prop::method("getOwnPropertyDescriptors", 1, get_own_property_descriptors),
        Prop::method("getOwnPropertyNames", 1, |cx, _, args| {
            let object = args.get(0).to_object(cx)?;
            get_own_key_array(cx, object, |key| key.as_symbol().is_none())
        }),
        Prop::method("getOwnPropertySymbols", 1, |cx, _, args| {
            let object = args.get(0).to_object(cx)?;
            get_own_key_array(cx, object, |key| key.as_symbol().is_some())
        }),
        Prop::method("hasOwn", 2, |cx, _, args| {
            let object = args.get(0).to_object(cx)?;
            let key = args.get(1).to_property_key(cx)?;
            object.has_own_property(cx, key).map(Value::from)
        })
        .with_builtin_id(BuiltinId::HasOwn),
        Prop::method("is", 2, |cx, _, args| Ok(args.get(0).same_value(cx, args.get(1)).into()))
            .with_builtin_id(BuiltinId::ObjectIs),
        Prop::method("preventExtensions", 1, |cx, _, args| set_integrity_level(cx, args.get(0), Attributes::empty())),
        Prop::method("seal", 1, |cx, _, args| set_integrity_level(cx, args.get(0), SEALED)),
        Prop::method("create", 2, create)
            .with_builtin_id(BuiltinId::ObjectCreate)
            .with_variants(&[TypedFunction::new("create_object", Effects::CREATES_OBJECT, create_from_prototype)]),
        Prop::method("defineProperties", 2, |cx, _, args| {
            let object = require_object(cx, args.get(0), "Object.defineProperties")?;
            define_properties(cx, object, args.get(1))
        }),
        Prop::method("defineProperty", 3, define_property).with_builtin_id(BuiltinId::ObjectDefineProperty),
        Prop::method("freeze", 1, |cx, _, args| set_integrity_level(cx, args.get(0), FROZEN)),
        Prop::method("getPrototypeOf", 1, |cx, _, args| {
            args.get(0).to_object(cx)?.get_prototype_of(cx).map(from_prototype)
        })
        .with_builtin_id(BuiltinId::GetPrototypeOf),
        Prop::method("setPrototypeOf", 2, |cx, _, args| set_prototype(cx, args.get(0), args.get(1))),
        Prop::method("isExtensible", 1, |cx, _, args| {
            args.get(0).as_object().map_or(Ok(false), |object| object.is_extensible(cx)).map(Value::from)
        })
        .with_variants(&[TypedFunction::new(
            "is_extensible",
            function::Effects::NONE.with_reads(function::State::ALL),
            |cx: &mut Context, object: Obj| object.get_exotic().is_none().then(|| object.is_extensible(cx).ok())?,
        )]),
        Prop::method("isFrozen", 1, |cx, _, args| is_restricted(cx, args.get(0), FROZEN).map(Value::from))
            .with_variants(IS_RESTRICTED),
        Prop::method("isSealed", 1, |cx, _, args| is_restricted(cx, args.get(0), SEALED).map(Value::from))
            .with_variants(IS_RESTRICTED),
        Prop::method("keys", 1, keys).with_variants(&[TypedFunction::new(
            "copy_cached_keys",
            function::Effects::CREATES_OBJECT.with_reads(function::State::ALL),
            copy_cached_keys,
        )]),
        Prop::method("entries", 1, entries),
        Prop::method("fromEntries", 1, from_entries),
        Prop::method("values", 1, values),
        Prop::method("groupBy", 2, group_by),
    ]],
);

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    match args.get_new_target().filter(|&target| target != args.get_callee()) {
        Some(target) => {
            let prototype = target.get_prototype_from_constructor(cx, Intrinsic::ObjectPrototype)?;
            Ok(Obj::create(cx, Some(prototype)).into())
        }
        None if args.get(0).is_nullish() => Ok(Obj::new_plain(cx, 0).into()),
        None => args.get(0).to_object(cx).map(Value::from),
    }
}

fn assign(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let target = args.get(0).to_object(cx)?;
    for source in args.get_rest(1).iter().filter(|source| !source.is_nullish()) {
        let source = source.to_object(cx)?;
        target.assign_from(cx, source)?;
    }
    Ok(target.into())
}

fn values(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    let Some((count, values)) =
        object.get_enum_cache(cx).and_then(|listing| Some((listing.count, listing.iter_values(object)?)))
    else {
        return collect_enumerable(cx, object, |_, _, value| value);
    };
    let array = Array::from_values(cx, &[]);
    array.push_exact(cx, count, values).map(|()| array.into())
}

fn entries(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    let Some((listing, values)) =
        object.get_enum_cache(cx).and_then(|listing| Some((listing, listing.iter_values(object)?)))
    else {
        return collect_enumerable(cx, object, |cx, key, value| {
            let key = key.to_value(cx);
            Array::from_pair(cx, key, value).into()
        });
    };
    let shape = cx.get_array_shape();
    let pairs = store::BackingStore::new(cx, listing.count);
    for (position, value) in values.enumerate() {
        pairs.set(position, Array::from_pair(cx, listing.get_keys()[position], value).into());
    }
    Ok(Array::from_store(cx, shape, object::ElementsKind::Any, pairs, listing.count).into())
}

fn collect_enumerable(
    cx: &mut Context,
    object: Obj,
    item: impl Fn(&mut Context, PropertyKey, Value) -> Value,
) -> JsResult<Value> {
    let named_count = object.materialize(cx).count_named();
    let mut list = ValueList::with_trusted_capacity(cx, named_count);
    object.for_each_enumerable(
        cx,
        |key| key.as_symbol().is_none(),
        |cx, key, value| {
            let item = item(cx, key, value);
            list.push(cx, item);
            cx.poll()
        },
    )?;
    Ok(Array::from_list(cx, list).into())
}

#[inline(always)]
fn copy_cached_keys(cx: &mut Context, object: Obj) -> Option<Obj> {
    let enum_cache = (!object.is_lazy()).then(|| object.get_enum_cache(cx))??;
    Some(Array::from_cells(cx, &enum_cache.get_keys()))
}

fn keys(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    if let Some(list) = object.get_lazy_keys(cx) {
        return Ok(Array::from_list(cx, list).into());
    }
    if let Some(array) = copy_cached_keys(cx, object) {
        return Ok(array.into());
    }
    let mut list = object.get_enumerable_keys(cx)?;
    for index in 0..list.len() {
        list[index].to_string(cx).map(|name| list.set(index, name.into()))?;
    }
    Ok(Array::from_list(cx, list).into())
}

fn get_own_property_descriptors(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    let result = Obj::new_plain(cx, 0);
    for &key in object.get_own_keys(cx)?.iter() {
        let descriptor = create_descriptor_object(cx, object, key)?;
        if !descriptor.is_undefined() {
            let key = key.to_property_key(cx)?;
            result.create_data_property(cx, key, descriptor)?;
        }
    }
    Ok(result.into())
}

fn create(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let prototype = to_prototype(cx, args.get(0))?;
    let object = Obj::create(cx, prototype);
    if args.get(1).is_undefined() { Ok(object.into()) } else { define_properties(cx, object, args.get(1)) }
}

/// Bails out unless `prototype` has been one before, since becoming one can fire watchpoints.
fn create_from_prototype(cx: &mut Context, prototype: Obj) -> Option<Obj> {
    prototype.get_shape().has_flags(shape::ShapeFlags::PROTOTYPE).then(|| Obj::create(cx, Some(prototype)))
}

fn define_property(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let object = require_object(cx, args.get(0), "Object.defineProperty")?;
    let key = args.get(1).to_property_key(cx)?;
    let descriptor = to_descriptor(cx, args.get(2))?;
    object.define_or_throw(cx, key, descriptor).map(|()| object.into())
}

/// <https://tc39.es/ecma262/#sec-objectdefineproperties>
fn define_properties(cx: &mut Context, object: Obj, properties: Value) -> JsResult<Value> {
    // The list keeps alive what the vector holds.
    let properties = properties.to_object(cx)?;
    let mut pending = Vec::new();
    let mut alive = ValueList::new();
    properties.for_each_enumerable(
        cx,
        |_| true,
        |cx, key, value| {
            let descriptor = to_descriptor(cx, value)?;
            for retained in
                [Some(key.to_compact_value()), descriptor.value, descriptor.get, descriptor.set].into_iter().flatten()
            {
                alive.push(cx, retained);
            }
            pending.push((key, descriptor));
            Ok(())
        },
    )?;
    for (key, descriptor) in pending {
        object.define_or_throw(cx, key, descriptor)?;
    }
    Ok(object.into())
}

pub(super) fn set_prototype(cx: &mut Context, subject: Value, prototype: Value) -> JsResult<Value> {
    if subject.is_nullish() {
        return Err(cx.throw_type_error("Object.setPrototypeOf called on null or undefined"));
    }
    let prototype = to_prototype(cx, prototype)?;
    let Some(object) = subject.as_object() else { return Ok(subject) };
    if object.set_prototype_of(cx, prototype)? {
        return Ok(subject);
    }
    let message = match object.get_exotic() {
        Some(_) => format!("Cannot set the prototype of {}", subject.to_display_string(cx)),
        None if object.is_extensible(cx)? => "Cyclic __proto__ value".into(),
        None => format!("{} is not extensible", subject.to_display_string(cx)),
    };
    Err(cx.throw_type_error(&message))
}

/// <https://tc39.es/ecma262/#sec-setintegritylevel>, where the level is the attributes to remove.
fn set_integrity_level(cx: &mut Context, subject: Value, removed: Attributes) -> JsResult<Value> {
    let Some(object) = subject.as_object() else { return Ok(subject) };
    if object.get_exotic().is_none() && !removed.is_empty() {
        object.restrict_attributes(cx, removed);
        return Ok(subject);
    }
    if !object.prevent_extensions(cx)? {
        return Err(cx.throw_type_error("Cannot prevent extensions"));
    }
    if removed.is_empty() {
        return Ok(subject);
    }
    for key in object.get_own_keys(cx)?.iter() {
        let key = key.to_property_key(cx)?;
        let mut descriptor = Descriptor { configurable: Some(false), ..Descriptor::default() };
        if removed == FROZEN {
            let Some(own) = object.get_own_property(cx, key)? else { continue };
            descriptor.writable = own.as_accessor().is_none().then_some(false);
        }
        object.define_or_throw(cx, key, descriptor)?;
    }
    Ok(subject)
}

/// <https://tc39.es/ecma262/#sec-testintegritylevel>
fn is_restricted(cx: &mut Context, subject: Value, removed: Attributes) -> JsResult<bool> {
    let Some(object) = subject.as_object() else { return Ok(true) };
    if object.is_extensible(cx)? {
        return Ok(false);
    }
    for key in object.get_own_keys(cx)?.iter() {
        let key = key.to_property_key(cx)?;
        if object.get_own_property(cx, key)?.is_some_and(|own| own.attributes.intersects(removed)) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn from_entries(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let result = Obj::new_plain(cx, 0);
    cx.iterate(args.get(0), |cx, entry| {
        let Some(entry) = entry.as_object() else {
            let message = format!("Iterator value {} is not an entry object", entry.to_display_string(cx));
            return Err(cx.throw_type_error(&message));
        };
        let key = entry.get(cx, 0u64)?;
        let value = entry.get(cx, 1u64)?;
        let key = key.to_property_key(cx)?;
        result.create_data_property(cx, key, value)
    })?;
    Ok(result.into())
}

fn group_by(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let callback = args.get(1).require_callable(cx)?;
    let groups = Obj::create(cx, None);
    let mut index = 0.0;
    cx.iterate(args.get(0), |cx, item| {
        let key = callback.call(cx, Value::UNDEFINED, &[item, Value::from_number(index)])?.to_property_key(cx)?;
        index += 1.0;
        if let Some(group) = groups.get(cx, key)?.as_object() {
            return group.push(cx, item);
        }
        let group = Array::from_values(cx, &[item]);
        groups.create_data_property(cx, key, group)
    })?;
    Ok(groups.into())
}
