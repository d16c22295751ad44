//! <https://tc39.es/ecma262/#sec-properties-of-the-%typedarrayprototype%-object>

use super::buffer::{require_mutable, resolve_slice_range};
use super::typed::{
    Typed, allocate, copy_converted, get_kind_info, has_original_species, require_same_content, species_create,
    validate, write_list,
};
use crate::collections::array::callbacks::{Variant, callback_method};
use crate::collections::array::{copy, iterator, join, mutate, search, sort};
use std::cell::Cell;
use zipp_vm::iterator::IterationKind;
use zipp_vm::object::typed::{ElementType, TypedArray, copy_bytes};
use zipp_vm::*;

/// A method that works on a typed array as it does on an array.
macro_rules! shared {
    ($name:literal, $length:literal, $code:expr) => {
        Prop::method($name, $length, |cx, this, args| {
            validate(cx, this).and_then(|(array, length)| $code(cx, array.into(), length as u64, args))
        })
    };
}

static TYPED: Variant = Variant {
    prologue: "const list = this, length = validate(list);",
    is_present: "true",
    map: "const result = create(list, length);
        UPWARD { const value = list[index]; result[index] = CALL; }
        return result;",
    filter: "let kept, count = 0;
        UPWARD { const value = list[index]; if (CALL) { kept = append(kept, value); count++; } }
        const result = create(list, count);
        while (count-- > 0) result[count] = kept[count];
        return result;",
    natives: &[
        NativeFn::new("validate", 1, |cx, _, args| Ok(validate(cx, args.get(0))?.1.into())),
        NativeFn::new("create", 2, |cx, _, args| {
            args.get(0)
                .require_instance(cx)
                .and_then(|array| species_create(cx, array, args.get_rest(1)))
                .map(Value::from)
        }),
    ],
};

pub(super) static VALUES: IntrinsicSpec =
    IntrinsicSpec::function(NativeFn::new("values", 0, |cx, this, _| iterate(cx, this, IterationKind::Values)), &[]);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::TypedArray),
    Prop::getter("buffer", |cx, this, _| Ok(this.require_instance::<TypedArray>(cx)?.buffer.into())),
    Prop::getter("byteLength", |cx, this, _| Ok(this.require_instance::<TypedArray>(cx)?.get_contents().len().into())),
    Prop::getter("byteOffset", |cx, this, _| {
        this.require_instance::<TypedArray>(cx).map(|array| array.get_length().map_or(0, |_| array.byte_offset).into())
    }),
    Prop::getter("length", |cx, this, _| Ok(this.require_instance::<TypedArray>(cx)?.get_length().unwrap_or(0).into()))
        .with_builtin_id(BuiltinId::TypedArrayLength),
    Prop::getter("[Symbol.toStringTag]", |cx, this, _| {
        Ok(this
            .as_instance::<TypedArray>()
            .map_or(Value::UNDEFINED, |array| cx.intern_wtf8(get_kind_info(array.element).0.as_bytes()).into()))
    }),
    Prop::method("entries", 0, |cx, this, _| iterate(cx, this, IterationKind::Entries)),
    Prop::method("keys", 0, |cx, this, _| iterate(cx, this, IterationKind::Keys)),
    Prop::intrinsic("values", Intrinsic::TypedArrayValues),
    Prop::intrinsic("[Symbol.iterator]", Intrinsic::TypedArrayValues),
    Prop::intrinsic("toString", Intrinsic::ArrayToString),
    shared!("at", 1, search::at),
    shared!("includes", 1, search::includes),
    shared!("indexOf", 1, search::index_of),
    shared!("lastIndexOf", 1, search::last_index_of),
    shared!("join", 1, join::join),
    shared!("toLocaleString", 0, join::to_locale_string),
    callback_method!(TYPED, "every"),
    callback_method!(TYPED, "filter"),
    callback_method!(TYPED, "find"),
    callback_method!(TYPED, "findIndex"),
    callback_method!(TYPED, "findLast"),
    callback_method!(TYPED, "findLastIndex"),
    callback_method!(TYPED, "forEach"),
    callback_method!(TYPED, "map"),
    callback_method!(TYPED, "reduce"),
    callback_method!(TYPED, "reduceRight"),
    callback_method!(TYPED, "some"),
    Prop::method("copyWithin", 2, copy_within),
    Prop::method("fill", 1, fill),
    Prop::method("reverse", 0, |cx, this, _| reverse(cx, this)),
    Prop::method("toReversed", 0, |cx, this, _| copy_typed_array(cx, this).and_then(|copy| reverse(cx, copy))),
    Prop::method("sort", 1, |cx, this, args| sort::get_comparator(cx, args.get(0)).and_then(|by| sort(cx, this, by))),
    Prop::method("toSorted", 1, |cx, this, args| {
        let by = sort::get_comparator(cx, args.get(0))?;
        let copy = copy_typed_array(cx, this)?;
        sort(cx, copy, by)
    }),
    Prop::method("set", 1, set),
    Prop::method("slice", 2, slice),
    Prop::method("subarray", 2, subarray),
    Prop::method("with", 2, with),
]]);

fn iterate(cx: &mut Context, this: Value, yields: IterationKind) -> JsResult<Value> {
    validate(cx, this).and_then(|_| iterator::create(cx, this, yields))
}

fn validate_writable(cx: &mut Context, this: Value) -> JsResult<(Typed, usize)> {
    validate(cx, this).and_then(|found| require_mutable(cx, found.0.buffer).map(|()| found))
}

fn copy_typed_array(cx: &mut Context, this: Value) -> JsResult<Value> {
    validate(cx, this).and_then(|(array, _)| copy_converted(cx, this, None, array.element)).map(Value::from)
}

/// The bytes of as many of `count` elements from `start` on as are there now.
fn get_byte_range(array: &TypedArray, start: usize, count: usize) -> &[Cell<u8>] {
    let rest = array.get_contents().get(start * array.element.get_size()..).unwrap_or_default();
    &rest[..rest.len().min(count * array.element.get_size())]
}

fn copy_within(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (array, length) = validate_writable(cx, this)?;
    let (range, to) = mutate::resolve_copied_range(cx, length as u64, args)?;
    if let count @ 1.. = (range.end - range.start) as usize {
        validate(cx, this)?;
        copy_bytes(get_byte_range(&array, to as usize, count), get_byte_range(&array, range.start as usize, count));
    }
    Ok(this)
}

fn fill(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (array, length) = validate_writable(cx, this)?;
    let pattern = array.element.encode(cx, args.get(0))?.to_le_bytes().map(Cell::new);
    let (start, count) = resolve_slice_range(cx, length, args.get_rest(1))?;
    validate(cx, this)?;
    let bytes = get_byte_range(&array, start, count);
    let mut done = array.element.get_size();
    copy_bytes(bytes, &pattern[..done]);
    while done < bytes.len() {
        copy_bytes(&bytes[done..], &bytes[..done]);
        done *= 2;
    }
    Ok(this)
}

fn reverse(cx: &mut Context, this: Value) -> JsResult<Value> {
    let (array, length) = validate_writable(cx, this)?;
    let elements = array.get_contents().chunks_exact(array.element.get_size());
    for (low, high) in elements.clone().zip(elements.rev()).take(length / 2) {
        for (a, b) in low.iter().zip(high) {
            a.swap(b);
        }
    }
    Ok(this)
}

fn sort(cx: &mut Context, this: Value, comparator: Option<Value>) -> JsResult<Value> {
    let (array, length) = validate_writable(cx, this)?;
    if comparator.is_some() {
        let mut values = copy::collect_elements(cx, length as u64, |cx, index| {
            Ok(array.get(cx, index as usize).unwrap_or_default())
        })?;
        sort::sort_values(cx, &mut values, comparator)?;
        return (0..length).try_for_each(|index| array.set(cx, index, values[index])).map(|()| this);
    }
    // Each element becomes a key whose order as an unsigned number is the sort order, with NaN last.
    let size = array.element.get_size();
    let element = array.element;
    let sign = 1u64 << (8 * size - 1);
    let infinity = match element {
        ElementType::Float16 | ElementType::Float32 | ElementType::Float64 => {
            Some(element.encode(cx, f64::INFINITY.into())?)
        }
        _ => None,
    };
    let is_signed =
        matches!(element, ElementType::Int8 | ElementType::Int16 | ElementType::Int32 | ElementType::BigInt64);
    let flip = |is_negative| {
        if infinity.is_some() && is_negative {
            sign | (sign - 1)
        } else if is_signed || infinity.is_some() {
            sign
        } else {
            0
        }
    };
    cx.reserve(8 * length)?;
    let mut keys: Vec<u64> = (array.get_contents().chunks_exact(size))
        .map(|bytes| bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(byte.get())))
        .map(|bits| if infinity.is_some_and(|infinity| bits & !sign > infinity) { bits & !sign } else { bits })
        .map(|bits| bits ^ flip(bits & sign != 0))
        .collect();
    keys.sort_unstable();
    for (bytes, key) in array.get_contents().chunks_exact(size).zip(keys) {
        for (byte, new) in bytes.iter().zip((key ^ flip(key & sign == 0)).to_le_bytes()) {
            byte.set(new);
        }
    }
    Ok(this)
}

fn set(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    const OUT_OF_BOUNDS: &str = "offset is out of bounds";
    this.require_instance::<TypedArray>(cx).and_then(|array| require_mutable(cx, array.buffer))?;
    let offset = args.get(1).to_integer_or_infinity(cx)?;
    if offset < 0.0 {
        return Err(cx.throw_range_error(OUT_OF_BOUNDS));
    }
    let (array, length) = validate(cx, this)?;
    let list = args.get(0).to_object(cx)?;
    let typed = list.as_instance::<TypedArray>();
    let count = if typed.is_some() { validate(cx, list.into())?.1 as u64 } else { list.get_array_like_length(cx)? };
    typed.map_or(Ok(()), |source| require_same_content(cx, array, source))?;
    if offset + count as f64 > length as f64 {
        return Err(cx.throw_range_error(OUT_OF_BOUNDS));
    }
    match typed {
        Some(source) => {
            let source = if source.element == array.element {
                source
            } else {
                copy_converted(cx, list.into(), None, array.element)?
            };
            copy_bytes(get_byte_range(&array, offset as usize, length), source.get_contents());
        }
        None => write_list(cx, array, offset as usize, list, count)?,
    }
    Ok(Value::UNDEFINED)
}

fn slice(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this)?;
    let (start, count) = resolve_slice_range(cx, length, &args)?;
    let result = species_create(cx, array, &[count.into()])?;
    let count = if count == 0 { 0 } else { count.min(validate(cx, this)?.1.saturating_sub(start)) };
    if result.element != array.element {
        for index in 0..count {
            array.get(cx, start + index).map_or(Ok(()), |value| result.set(cx, index, value))?;
        }
    } else if result.buffer == array.buffer {
        for (to, from) in result.get_contents().iter().zip(get_byte_range(&array, start, count)) {
            to.set(from.get());
        }
    } else {
        copy_bytes(result.get_contents(), get_byte_range(&array, start, count));
    }
    Ok(result.into())
}

fn subarray(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let array = this.require_instance::<TypedArray>(cx)?;
    let (start, count) = resolve_slice_range(cx, array.get_length().unwrap_or(0), &args)?;
    let offset = array.byte_offset + start * array.element.get_size();
    if array.buffer.max_length.is_none() && array.get_length().is_some() && has_original_species(cx, array) {
        let prototype = cx.get_intrinsic(get_kind_info(array.element).2);
        return Ok(TypedArray::create(cx, prototype, array.element, array.buffer, offset, Some(count)).into());
    }
    let placement = [array.buffer.into(), offset.into(), count.into()];
    let tracks_length = array.tracks_length && args.get(1).is_undefined();
    species_create(cx, array, &placement[..if tracks_length { 2 } else { 3 }]).map(Value::from)
}

fn with(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this)?;
    let offset = args.get(0).to_integer_or_infinity(cx)?;
    let value = array.element.encode(cx, args.get(1)).map(|bits| array.element.decode(cx, bits))?;
    let at = if offset < 0.0 { length as f64 + offset } else { offset };
    if !(0.0..array.get_length().unwrap_or(0) as f64).contains(&at) {
        return Err(cx.throw_range_error("Invalid typed array index"));
    }
    let result = allocate(cx, None, array.element, length as u64)?;
    copy_bytes(result.get_contents(), array.get_contents());
    for index in array.get_length().unwrap_or(0)..length {
        result.set(cx, index, Value::UNDEFINED)?;
    }
    result.set(cx, at as usize, value).map(|()| result.into())
}
