//! <https://tc39.es/ecma262/#sec-array-objects>
//!
//! Invariant: a fast path is chosen after the last conversion that could run user code.

pub(crate) mod callbacks;
pub(crate) mod copy;
pub(crate) mod iterator;
pub(crate) mod join;
pub(crate) mod mutate;
pub(crate) mod search;
pub(crate) mod sort;
mod subtraction;
mod variants;

use super::SPECIES;
use callbacks::callback_method;
use zipp_vm::iterator::{IterationKind, IteratorRecord};
use zipp_vm::object::{Array, ElementsKind};
use zipp_vm::store::BackingStore;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Array", 1, construct).with_builtin_id(BuiltinId::ArrayConstructor),
    &[&[
        Prop::prototype(Intrinsic::ArrayPrototype),
        Prop::method("isArray", 1, |cx, _, args| args.get(0).is_array(cx).map(Value::from))
            .with_builtin_id(BuiltinId::ArrayIsArray)
            .with_variants(variants::IS_ARRAY),
        Prop::method("from", 1, from),
        Prop::method("fromAsync", 1, crate::control::from_async),
        Prop::method("of", 0, of),
        SPECIES,
    ]],
);

/// Passes a method the object and its length, which every generic method starts by reading.
macro_rules! generic {
    ($name:literal, $length:literal, $code:expr) => {
        Prop::method($name, $length, |cx, this, args| {
            let (list, length) = get_object_and_length(cx, this, $name)?;
            $code(cx, list, length, args)
        })
    };
}

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec {
    base: Base::Custom(|cx, parent| {
        let shape = Array::get_shape(cx, parent);
        let store = BackingStore::new(cx, 0);
        Array::from_store(cx, shape, ElementsKind::Int32, store, 0)
    }),
    ..IntrinsicSpec::object(&[&[
        Prop::constructor(Intrinsic::Array),
        generic!("at", 1, search::at).with_builtin_id(BuiltinId::ArrayAt),
        Prop::method("concat", 1, copy::concat),
        generic!("copyWithin", 2, mutate::copy_within),
        generic!("fill", 1, mutate::fill),
        callback_method!(callbacks::ARRAY, "find"),
        callback_method!(callbacks::ARRAY, "findIndex"),
        callback_method!(callbacks::ARRAY, "findLast"),
        callback_method!(callbacks::ARRAY, "findLastIndex"),
        generic!("lastIndexOf", 1, search::last_index_of),
        generic!("pop", 0, mutate::pop).with_builtin_id(BuiltinId::ArrayPop),
        generic!("push", 1, mutate::push).with_builtin_id(BuiltinId::ArrayPush),
        generic!("reverse", 0, mutate::reverse),
        generic!("shift", 0, mutate::shift).with_variants(variants::SHIFT),
        generic!("unshift", 1, mutate::unshift),
        generic!("slice", 2, copy::slice).with_variants(variants::SLICE),
        Prop::method("sort", 1, sort::sort),
        generic!("splice", 2, mutate::splice),
        generic!("includes", 1, search::includes)
            .with_builtin_id(BuiltinId::ArrayIncludes)
            .with_variants(variants::INCLUDES),
        generic!("indexOf", 1, search::index_of)
            .with_builtin_id(BuiltinId::ArrayIndexOf)
            .with_variants(variants::INDEX_OF),
        generic!("join", 1, join::join),
        Prop::method("keys", 0, |cx, this, _| iterator::create(cx, this, IterationKind::Keys))
            .with_builtin_id(BuiltinId::ArrayIterator(IterationKind::Keys)),
        Prop::method("entries", 0, |cx, this, _| iterator::create(cx, this, IterationKind::Entries))
            .with_builtin_id(BuiltinId::ArrayIterator(IterationKind::Entries)),
        Prop::intrinsic("values", Intrinsic::ArrayValues),
        callback_method!(callbacks::ARRAY, "forEach"),
        callback_method!(callbacks::ARRAY, "filter"),
        generic!("flat", 0, copy::flat),
        generic!("flatMap", 1, copy::flat_map),
        callback_method!(callbacks::ARRAY, "map"),
        callback_method!(callbacks::ARRAY, "every"),
        callback_method!(callbacks::ARRAY, "some"),
        callback_method!(callbacks::ARRAY, "reduce"),
        callback_method!(callbacks::ARRAY, "reduceRight"),
        generic!("toReversed", 0, copy::to_reversed),
        Prop::method("toSorted", 1, sort::to_sorted),
        generic!("toSpliced", 2, copy::to_spliced),
        generic!("with", 2, copy::with),
        generic!("toLocaleString", 0, join::to_locale_string),
        Prop::intrinsic("toString", Intrinsic::ArrayToString),
        Prop::intrinsic("[Symbol.iterator]", Intrinsic::ArrayValues),
        Prop::lazy("[Symbol.unscopables]", create_unscopables).with_attributes(Attributes::CONFIGURABLE),
    ]])
};

fn create_unscopables(cx: &mut Context) -> Value {
    let names = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes keys \
        toReversed toSorted toSpliced values";
    let object = Obj::create(cx, None);
    for name in names.split(' ') {
        object.init(cx, name, true, Attributes::DEFAULT);
    }
    object.into()
}

#[inline(always)]
fn get_object_and_length(cx: &mut Context, this: Value, method: &str) -> JsResult<(Obj, u64)> {
    let list = this.as_object().map_or_else(|| box_receiver(cx, this, method), Ok)?;
    let length = list.as_array().map_or_else(|| list.get_array_like_length(cx), |array| Ok(array.len().into()))?;
    Ok((list, length))
}

#[cold]
fn box_receiver(cx: &mut Context, this: Value, method: &str) -> JsResult<Obj> {
    if this.is_nullish() {
        return Err(cx.throw_type_error(&format!("Array.prototype.{method} called on null or undefined")));
    }
    this.to_object(cx)
}

/// A simple array that still has the length that a method read at its start.
#[inline(always)]
fn as_fast_array(cx: &Context, list: Obj, length: u64) -> Option<object::SimpleArray> {
    list.as_simple_array(cx).filter(|array| u64::from(array.len()) == length)
}

/// An element, or `None` for a hole.
#[inline]
fn get_element(cx: &mut Context, list: Obj, index: u64) -> JsResult<Option<Value>> {
    if let Some(value) = usize::try_from(index).ok().and_then(|index| list.get_dense_element(index)) {
        return Ok(Some(value));
    }
    cx.poll()?;
    if list.has_property(cx, index)? { list.get(cx, index).map(Some) } else { Ok(None) }
}

fn check_length(cx: &mut Context, length: u64) -> JsResult<u64> {
    if length < 1 << 53 { Ok(length) } else { Err(cx.throw_type_error("Invalid array length")) }
}

/// The constructor that <https://tc39.es/ecma262/#sec-arrayspeciescreate> calls, unless a plain array will do.
#[inline]
fn get_species(cx: &mut Context, original: Obj) -> JsResult<Option<Value>> {
    if (original.get_shape() == cx.get_array_shape() && cx.is_protector_intact(&realm::ARRAY_SPECIES))
        || !Value::from(original).is_array(cx)?
    {
        return Ok(None);
    }
    let mut constructor = original.get(cx, cx.keys.constructor)?;
    if let Some(object) = constructor.as_object() {
        if constructor.get_builtin_id() == Some(BuiltinId::ArrayConstructor)
            && object != cx.get_intrinsic(Intrinsic::Array)
        {
            return Ok(None);
        }
        constructor =
            Some(object.get(cx, WellKnownSymbol::Species)?).filter(|value| !value.is_null()).unwrap_or_default();
    }
    if !constructor.is_undefined() && !constructor.is_constructor() {
        return Err(cx.throw_type_error("object.constructor[Symbol.species] is not a constructor"));
    }
    Ok(Some(constructor).and_then(|constructor| get_custom_species(cx, constructor)))
}

/// `constructor`, if it is one and could make anything but a plain array.
fn get_custom_species(cx: &mut Context, constructor: Value) -> Option<Value> {
    (constructor.is_constructor() && constructor != cx.get_intrinsic(Intrinsic::Array).into()).then_some(constructor)
}

fn create(cx: &mut Context, constructor: Option<Value>, length: u64) -> JsResult<Obj> {
    match constructor {
        Some(constructor) => constructor.construct(cx, &[length.into()], None),
        None => Array::with_length(cx, length, None),
    }
}

/// <https://tc39.es/ecma262/#sec-array>
fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let subclass = args.get_new_target().filter(|&target| target != args.get_callee());
    let prototype =
        subclass.map(|target| target.get_prototype_from_constructor(cx, Intrinsic::ArrayPrototype)).transpose()?;
    if let Some(length) = args.get(0).as_number().filter(|_| args.len() == 1) {
        let length = if length >= 0.0 && length.fract() == 0.0 { length as u64 } else { u64::MAX };
        return Array::with_length(cx, length, prototype).map(Value::from);
    }
    let array = Array::with_length(cx, 0, prototype)?;
    args.iter().try_for_each(|&value| array.push(cx, value)).map(|()| array.into())
}

/// <https://tc39.es/ecma262/#sec-array.of>
fn of(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let constructor = get_custom_species(cx, this);
    if constructor.is_none() {
        return Ok(Array::from_values(cx, &args).into());
    }
    let result = create(cx, constructor, args.len() as u64)?;
    for (index, &value) in (0u64..).zip(args.iter()) {
        result.create_data_property(cx, index, value)?;
    }
    result.set(cx, cx.keys.length, args.len()).map(|()| result.into())
}

/// <https://tc39.es/ecma262/#sec-array.from>
fn from(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let items = args.get(0);
    let constructor = get_custom_species(cx, this);
    let mapper = if args.get(1).is_undefined() { None } else { Some(args.get(1).require_callable(cx)?) };
    let mut count = 0u64;
    let mut append = |cx: &mut Context, result: Obj, value: Value| {
        let value = mapper.map_or(Ok(value), |mapper| mapper.call(cx, args.get(2), &[value, count.into()]))?;
        count += 1;
        result.create_data_property(cx, count - 1, value)
    };
    if constructor.is_none() && (items.is_nullish() || cx.as_iterable_array(items).is_some()) {
        let result = Array::from_values(cx, &[]);
        if mapper.is_none() {
            return result.push_all(cx, items).map(|()| result.into());
        }
        return cx.iterate(items, |cx, value| append(cx, result, value)).map(|()| result.into());
    }
    let result;
    if let Some(method) = items.get_method(cx, WellKnownSymbol::Iterator)? {
        result = match constructor {
            Some(constructor) => constructor.construct(cx, &[], None)?,
            None => Array::from_values(cx, &[]),
        };
        let iterator = IteratorRecord::from_method(cx, items, method)?;
        if constructor.is_none() && mapper.is_none() {
            return iterator.drain_into(cx, result).map(|()| result.into());
        }
        while let Some(value) = iterator.step_value(cx)? {
            append(cx, result, value).or_else(|abrupt| iterator.object.close_iterator(cx, Err(abrupt)))?;
        }
    } else {
        let list = box_receiver(cx, items, "from")?;
        let length = Value::from(list).get_cached(cx, cx.keys.length)?.to_length(cx)?;
        if constructor.is_none() && (1..=object::MAX_DENSE_LENGTH as u64).contains(&length) {
            return map_array_like(cx, list, length as usize, mapper, args.get(2)).map(Value::from);
        }
        result = create(cx, constructor, length)?;
        for index in 0..length {
            cx.poll().and_then(|()| list.get(cx, index)).and_then(|value| append(cx, result, value))?;
        }
    }
    result.set(cx, cx.keys.length, count).map(|()| result.into())
}

/// Creates a plain array of the first `length` elements of `list`, each passed through any `mapper`.
fn map_array_like(cx: &mut Context, list: Obj, length: usize, mapper: Option<Value>, this: Value) -> JsResult<Obj> {
    // A mapper may throw long before a huge length is reached.
    const MAX_INITIAL_CAPACITY: usize = 1 << 20;
    let mut values = ValueList::with_capacity(cx, length.min(MAX_INITIAL_CAPACITY))?;
    for index in 0..length {
        cx.poll()?;
        let mut value = if list.has_no_elements_in_chain(cx) { Value::UNDEFINED } else { list.get(cx, index as u64)? };
        if let Some(mapper) = mapper {
            value = mapper.call(cx, this, &[value, Value::from_int32(index as i32)])?;
        }
        if index == MAX_INITIAL_CAPACITY {
            cx.reserve(8 * length)?;
        }
        values.push(cx, value);
    }
    Ok(Array::from_list(cx, values))
}
