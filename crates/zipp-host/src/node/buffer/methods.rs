//! The methods of `Buffer` that treat it as text or as a run of bytes.

use crate::native::*;
use crate::node::encoding::{Encoding, with_data};
use memchr::memmem;
use std::ops::Range;
use zipp_console::InspectOptions;
use zipp_vm::object::typed::{TypedArray, copy_bytes};

/// `buffer.INSPECT_MAX_BYTES`, if the program has set it.
#[derive(Default, Trace)]
struct MaxInspectedCount(std::cell::Cell<Option<f64>>);

pub(super) fn get_max_inspected_count(cx: &mut Context) -> f64 {
    cx.get_extension::<MaxInspectedCount>().0.get().unwrap_or(50.0)
}

pub(super) fn set_max_inspected_count(cx: &mut Context, count: Value) -> JsResult<()> {
    match count.as_number() {
        Some(count @ 0.0..) => cx.get_extension::<MaxInspectedCount>().0.set(Some(count)),
        Some(_) => return Err(throw_out_of_range(cx, "INSPECT_MAX_BYTES", ">= 0", count)),
        None => return Err(throw_invalid_type(cx, "INSPECT_MAX_BYTES", "of type number", count)),
    }
    Ok(())
}

macro_rules! codecs {
    ($($name:literal $encoding:ident)*) => {
        pub(super) const CODECS: &[Prop] = &[$(
            function!(concat!($name, "Slice"), 2, |cx, this, args| decode(cx, this, Encoding::$encoding, args.get(0), args.get(1))?),
            function!(concat!($name, "Write"), 3, |cx, this, args| {
                let size = get_bytes(cx, this)?.len() as f64;
                let is_clamped = !matches!($name, "ascii" | "latin1" | "utf8");
                let max_length = if is_clamped { f64::INFINITY } else { size - args.get(1).as_number().unwrap_or(0.0) };
                for (index, name, max) in [(1, "offset", size), (2, "length", max_length)] {
                    if args.get(index).as_number().is_some_and(|number| number < 0.0 || number > max) {
                        return Err(super::throw_out_of_bounds(cx, Some(name)));
                    }
                }
                let length = args.get(2).as_number().map_or(args.get(2), |length| length.min(size).into());
                write(cx, this, args.get(0), [args.get(1), length], Encoding::$encoding)?
            }),
        )*];
    };
}
codecs!("utf8" Utf8 "latin1" Latin1 "ascii" Ascii "hex" Hex "base64" Base64 "base64url" Base64Url "ucs2" Utf16);

pub(super) const METHODS: &[Prop] = &[
    value!("toString", |cx| get_shared_function(cx, &TO_STRING)),
    value!("toLocaleString", |cx| get_shared_function(cx, &TO_STRING)),
    value!("inspect", |cx| {
        let key = zipp_console::get_custom_symbol(cx);
        super::CLASS.get_prototype(cx).peek_property(cx, key).map(|property| property.value)
    }),
    function!("write", 4, |cx, this, args| {
        let (bounds, encoding) = split_encoding_argument(args);
        Encoding::from_value(cx, encoding).and_then(|encoding| write(cx, this, args.get(0), bounds, encoding))?
    }),
    function!("toJSON", 0, |cx, this, _| {
        let view = get_bytes(cx, this)?;
        cx.reserve(8 * view.len())?;
        object!(cx, "type" => "Buffer", "data" => create_array(cx, view.iter().copied().map(u32::from)))
    }),
    function!("equals", 1, |cx, this, args| get_bytes(cx, this)?[..]
        == require_byte_array(cx, args.get(0), "otherBuffer")?[..]),
    function!("compare", 5, |cx, this, args| {
        let (own, other) = (get_bytes(cx, this)?, require_byte_array(cx, args.get(0), "target")?);
        own[parse_compare_range(cx, args.get(3), args.get(4), "source", own.len())?]
            .cmp(&other[parse_compare_range(cx, args.get(1), args.get(2), "target", other.len())?]) as i32
    }),
    function!("copy", 4, |cx, this, args| copy(cx, this, args)?),
    function!("slice", 2, |cx, this, args| match this.as_object().and_then(|array| array.get_stored_prototype()) {
        prototype if prototype == Some(super::CLASS.get_prototype(cx)) => subarray(cx, this, args)?,
        _ => this.invoke(cx, "subarray", &[args.get(0), args.get(1)])?,
    }),
    function!("subarray", 2, |cx, this, args| subarray(cx, this, args)?),
    function!("fill", 4, |cx, this, args| {
        let ([start, end], encoding) = split_encoding_argument(args);
        let mut view = get_bytes(cx, this)?;
        for (bound, name, max) in [(start, "offset", MAX_SAFE_INTEGER), (end, "end", view.len() as i64)] {
            if !bound.is_undefined() {
                bound.require_integer(cx, name, 0..=max)?;
            }
        }
        let range = clamp_range(cx, start, end, view.len())?;
        fill_with(cx, &mut view[range], args.get(0), encoding).map(|()| this)?
    }),
    function!("indexOf", 3, |cx, this, args| search(cx, this, args, false)?),
    function!("lastIndexOf", 3, |cx, this, args| search(cx, this, args, true)?),
    function!("includes", 3, |cx, this, args| search(cx, this, args, false)? >= 0),
    function!("swap16", 0, |cx, this, _| swap(cx, this, 2)?),
    function!("swap32", 0, |cx, this, _| swap(cx, this, 4)?),
    function!("swap64", 0, |cx, this, _| swap(cx, this, 8)?),
    getter!("parent", |cx, this| this.as_instance::<TypedArray>().map(|array| array.buffer)),
    getter!("offset", |cx, this| this.as_instance::<TypedArray>().map(|array| array.byte_offset)),
];

static TO_STRING: NativeFn = NativeFn::new(
    "toString",
    3,
    code!(|cx, this, args| {
        let name = args.get(0);
        let name = if name.is_undefined() || name.is_string() { name } else { name.to_string(cx)?.into() };
        Encoding::from_value(cx, name).and_then(|encoding| decode(cx, this, encoding, args.get(1), args.get(2)))?
    }),
);

pub(super) fn get_bytes(cx: &mut Context, this: Value) -> JsResult<View> {
    View::require(cx, this, "this")
}

fn clamp_range(cx: &mut Context, start: Value, end: Value, length: usize) -> JsResult<Range<usize>> {
    let start = (start.to_integer_or_infinity(cx)? as usize).min(length);
    Ok(start..if end.is_undefined() { length } else { (end.to_integer_or_infinity(cx)? as usize).clamp(start, length) })
}

/// The two numbers after the first argument, and the encoding that may stand in for either.
fn split_encoding_argument(args: Args) -> ([Value; 2], Value) {
    let at = (1..3).find(|&at| args.get(at).is_string()).unwrap_or(3);
    ([1, 2].map(|index| if index < at { args.get(index) } else { Value::UNDEFINED }), args.get(at))
}

fn decode(cx: &mut Context, this: Value, encoding: Encoding, start: Value, end: Value) -> JsResult<Str> {
    let view = get_bytes(cx, this)?;
    clamp_range(cx, start, end, view.len()).and_then(|range| encoding.decode(cx, &view[range]))
}

fn write(
    cx: &mut Context,
    this: Value,
    text: Value,
    [offset, length]: [Value; 2],
    encoding: Encoding,
) -> JsResult<usize> {
    let mut view = get_bytes(cx, this)?;
    let text = text.require_string(cx, "string")?.to_flat(cx);
    let size = view.len();
    let mut within = |value: Value, name, default| {
        value
            .get_optional()
            .map_or(Ok(default), |value| value.require_integer(cx, name, 0..=size as i64).map(|number| number as usize))
    };
    let (offset, length) = (within(offset, "offset", 0)?, within(length, "length", size)?);
    let (target, encoded) = (&mut view[offset..size.min(offset + length)], encoding.encode(text.as_units()));
    let count = match encoding {
        _ if encoded.len() <= target.len() => encoded.len(),
        Encoding::Utf8 => encoding.get_complete_prefix_length(&encoded[..target.len()]),
        Encoding::Utf16 => target.len() & !1,
        _ => target.len(),
    };
    target[..count].copy_from_slice(&encoded[..count]);
    Ok(count)
}

fn copy(cx: &mut Context, this: Value, args: Args) -> JsResult<usize> {
    View::require(cx, args.get(0), "target")?;
    for (index, name) in [(1, "targetStart"), (2, "sourceStart"), (3, "sourceEnd")] {
        if args.get(index).as_number().is_some_and(|number| number < 0.0) {
            return Err(throw_out_of_range(cx, name, ">= 0", args.get(index)));
        }
    }
    let (source, target) = (this.require_instance::<TypedArray>(cx)?, args.get(0).require_instance::<TypedArray>(cx)?);
    if args.get(2).as_number().is_some_and(|start| start.trunc() > source.get_contents().len() as f64) {
        return Err(throw_out_of_range(
            cx,
            "sourceStart",
            &format!(">= 0 && <= {}", source.get_contents().len()),
            args.get(2),
        ));
    }
    let (at, range) =
        (args.get(1).to_length(cx)? as usize, clamp_range(cx, args.get(2), args.get(3), source.get_contents().len())?);
    let (to, from) =
        (target.get_contents().get(at..).unwrap_or_default(), source.get_contents().get(range).unwrap_or_default());
    copy_bytes(to, from);
    Ok(to.len().min(from.len()))
}

fn subarray(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let array = this.require_instance::<TypedArray>(cx)?;
    let length = array.get_contents().len() as u64;
    let (start, end) =
        (args.get(0).to_relative_index(cx, length, 0)?, args.get(1).to_relative_index(cx, length, length)?);
    Ok(super::create_over_buffer(
        cx,
        array.buffer,
        array.byte_offset + start as usize,
        end.saturating_sub(start) as usize,
    ))
}

/// The bytes that a value to fill with or to search for stands for.
fn get_fill_pattern(cx: &mut Context, value: Value, encoding: Value) -> JsResult<Vec<u8>> {
    match value.is_string() || value.is_object() {
        true => with_data(cx, value, encoding, "value", |_, bytes| Ok(bytes.to_vec())),
        false => Ok(vec![value.to_int32(cx)? as u8]),
    }
}

pub(super) fn fill_with(cx: &mut Context, target: &mut [u8], value: Value, encoding: Value) -> JsResult<()> {
    match &get_fill_pattern(cx, value, encoding)?[..] {
        [] if value.as_string().is_some_and(Str::is_empty) => target.fill(0),
        [] => return Err(throw_invalid_value(cx, "value", "is invalid", value)),
        &[byte] => target.fill(byte),
        pattern => target.chunks_mut(pattern.len()).for_each(|chunk| chunk.copy_from_slice(&pattern[..chunk.len()])),
    }
    Ok(())
}

/// The arguments are `value[, start[, end]][, encoding]`.
fn search(cx: &mut Context, this: Value, args: Args, is_backward: bool) -> JsResult<i64> {
    let ([start, end], encoding) = split_encoding_argument(args);
    let value = args.get(0);
    if !value.is_string() && !value.is_number() && value.as_instance::<TypedArray>().is_none() {
        return Err(throw_invalid_type(
            cx,
            "value",
            "one of type number or string or an instance of Buffer or Uint8Array",
            value,
        ));
    }
    let needle = get_fill_pattern(cx, value, encoding)?;
    let is_utf16 = !value.is_number() && Encoding::from_name(cx, encoding) == Some(Encoding::Utf16);
    let start = start.to_number(cx)?.trunc();
    let view = get_bytes(cx, this)?;
    let start = match start {
        ..0.0 => start + view.len() as f64,
        _ if start.is_nan() && is_backward => f64::INFINITY,
        _ => start,
    };
    let haystack =
        &view[..end.as_number().filter(|end| !end.is_nan()).map_or(view.len(), |end| view.len().min(end as usize))];
    let offset = (start as usize).min(haystack.len());
    let found = match (is_backward, &needle[..]) {
        (_, []) => Some(offset),
        (true, _) if start < 0.0 => None,
        (_, [_]) if is_utf16 => None,
        _ if is_utf16 => {
            let is_match = |&index: &usize| haystack[index..].starts_with(&needle[..needle.len() & !1]);
            if is_backward {
                (0..=offset & !1).rev().step_by(2).find(is_match)
            } else {
                (offset & !1..haystack.len()).step_by(2).find(is_match)
            }
        }
        (true, _) => memmem::rfind(&haystack[..haystack.len().min(offset + needle.len())], &needle),
        (false, &[byte]) => memchr::memchr(byte, &haystack[offset..]).map(|index| offset + index),
        (false, _) => memmem::find(&haystack[offset..], &needle).map(|index| offset + index),
    };
    Ok(found.map_or(-1, |index| index as i64))
}

/// Validates the bounds that `compare` takes. `prefix` is `source` or `target`.
fn parse_compare_range(
    cx: &mut Context,
    start: Value,
    end: Value,
    prefix: &str,
    length: usize,
) -> JsResult<Range<usize>> {
    let mut parse = |value: Value, suffix: &str, default: usize, max: i64| match value {
        Value::UNDEFINED => Ok(default),
        _ => value.require_integer(cx, &format!("{prefix}{suffix}"), 0..=max).map(|offset| offset as usize),
    };
    let start = parse(start, "Start", 0, MAX_SAFE_INTEGER)?;
    let end = parse(end, "End", length, length as i64)?;
    Ok(start.min(end)..end)
}

pub(super) fn require_byte_array(cx: &mut Context, value: Value, name: &str) -> JsResult<View> {
    let view = View::from_value(value).filter(|_| value.as_instance::<TypedArray>().is_some());
    view.ok_or_else(|| throw_invalid_type(cx, name, "an instance of Buffer or Uint8Array", value))
}

fn swap(cx: &mut Context, this: Value, size: usize) -> JsResult<Value> {
    let mut view = get_bytes(cx, this)?;
    if view.len() % size != 0 {
        let message = format!("Buffer size must be a multiple of {}-bits", 8 * size);
        return Err(throw_coded(cx, Intrinsic::RangeErrorPrototype, "ERR_INVALID_BUFFER_SIZE", &message));
    }
    view.chunks_mut(size).for_each(<[u8]>::reverse);
    Ok(this)
}

pub(super) fn inspect(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let view = get_bytes(cx, this)?;
    let max_count = get_max_inspected_count(cx) as usize;
    let formatted: Vec<_> = view.iter().take(max_count).map(|byte| format!("{byte:02x}")).collect();
    let rest = match view.len().saturating_sub(max_count) {
        0 => String::new(),
        count => format!(" ... {count} more byte{}", if count == 1 { "" } else { "s" }),
    };
    let mut text = formatted.join(" ") + &rest;
    let (object, properties) = (this.to_object(cx)?, Obj::new_plain(cx, 0));
    let keys = object.ordinary_own_keys(cx, 0);
    for key in keys.iter() {
        let key = key.to_property_key(cx)?;
        if let Some(property) = object.ordinary_get_own_property(cx, key).filter(|property| property.is_enumerable()) {
            properties.define_or_throw(cx, key, property.into())?;
        }
    }
    if !keys.is_empty() && args.get(1).is_object() {
        let options = InspectOptions::get_current(cx)?.with_overrides(cx, args.get(1))?;
        let depth = options.depth.max(0.0);
        let options = InspectOptions { break_length: f64::INFINITY, compact: Value::TRUE, depth, ..options };
        let listed = zipp_console::inspect(cx, properties.into(), options)?;
        if let Some(items) = listed.strip_prefix("{ ").and_then(|rest| rest.strip_suffix(" }")) {
            text += if text.is_empty() { "" } else { ", " };
            text += items;
        }
    }
    let class_name = object.get_constructor_name(cx).unwrap_or("Buffer".into());
    Ok(format!("<{class_name} {text}>").into_value(cx))
}
