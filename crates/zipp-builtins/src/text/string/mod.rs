//! <https://tc39.es/ecma262/#sec-string-objects>

mod html;
mod iterator;
mod pattern;
mod positional;
mod unicode;

pub(super) use iterator::ITERATOR_PROTOTYPE;
pub use unicode::{convert_case, convert_runs};

use super::{code_point_at, regexp};
use positional::END;
use zipp_vm::function::Effects;
use zipp_vm::object::Wrapper;
use zipp_vm::string::MAX_LENGTH;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("String", 1, construct).with_variants(&[TypedFunction::new(
        "to_string",
        Effects::ALLOCATES,
        convert_primitive,
    )]),
    &[&[
        Prop::prototype(Intrinsic::StringPrototype),
        Prop::method("fromCharCode", 1, from_char_code).with_builtin_id(BuiltinId::StringFromCharCode),
        Prop::method("fromCodePoint", 1, from_code_point).with_variants(&[TypedFunction::new(
            "from_code_point",
            function::Effects::ALLOCATES,
            |cx: &mut Context, code: i32| u16::try_from(code).ok().map(|unit| Str::from_unit(cx, unit)),
        )]),
        Prop::method("raw", 1, raw),
    ]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec {
    base: Base::Custom(|cx, parent| Wrapper::wrap(cx, parent, cx.atoms.empty.into())),
    ..IntrinsicSpec::object(&[METHODS, pattern::METHODS, unicode::METHODS, html::METHODS, iterator::METHODS])
};

pub(super) static TRIM_START: IntrinsicSpec =
    IntrinsicSpec::function(create_trim_function::<true, false>("trimStart"), &[]);
pub(super) static TRIM_END: IntrinsicSpec =
    IntrinsicSpec::function(create_trim_function::<false, true>("trimEnd"), &[]);

const IDENTITY: &[TypedFunction] =
    &[TypedFunction::new_method("string_value", Effects::NONE, |_: &mut Context, text: Str| text)];

const METHODS: &[Prop] = &[
    Prop::constructor(Intrinsic::String),
    Prop::method("at", 1, at).with_builtin_id(BuiltinId::StringAt),
    Prop::method("charAt", 1, char_at).with_builtin_id(BuiltinId::StringCharAt),
    Prop::method("charCodeAt", 1, char_code_at).with_builtin_id(BuiltinId::StringCharCodeAt),
    Prop::method("codePointAt", 1, code_point).with_builtin_id(BuiltinId::StringCodePointAt).with_variants(&[
        TypedFunction::new_method("find_code_point", function::Effects::ALLOCATES, positional::find_code_point),
    ]),
    Prop::method("concat", 1, concat),
    Prop::method("endsWith", 1, |cx, this, args| test_at(cx, this, args, ("endsWith", END), positional::ends_with))
        .with_builtin_id(BuiltinId::StringEndsWith)
        .with_variants(positional::ENDS_WITH),
    Prop::method("includes", 1, |cx, this, args| test_at(cx, this, args, ("includes", 0), positional::includes))
        .with_variants(positional::INCLUDES),
    Prop::method("indexOf", 1, find_first_index).with_variants(positional::INDEX_OF),
    Prop::method("lastIndexOf", 1, find_last_index).with_variants(positional::LAST_INDEX_OF),
    Prop::method("padEnd", 1, pad::<false>),
    Prop::method("padStart", 1, pad::<true>),
    Prop::method("repeat", 1, repeat),
    Prop::method("slice", 2, |cx, this, args| extract_range(cx, this, args, positional::slice))
        .with_variants(positional::SLICE),
    Prop::method("startsWith", 1, |cx, this, args| test_at(cx, this, args, ("startsWith", 0), positional::starts_with))
        .with_builtin_id(BuiltinId::StringStartsWith)
        .with_variants(positional::STARTS_WITH),
    Prop::method("substr", 2, |cx, this, args| extract_range(cx, this, args, positional::substr))
        .with_variants(positional::SUBSTR),
    Prop::method("substring", 2, |cx, this, args| extract_range(cx, this, args, positional::substring))
        .with_variants(positional::SUBSTRING),
    Prop::method("toString", 0, value_of).with_variants(IDENTITY),
    Prop::method("trim", 0, trim::<true, true>).with_variants(get_trim_variants::<true, true>()),
    Prop::intrinsic("trimStart", Intrinsic::StringTrimStart),
    Prop::intrinsic("trimLeft", Intrinsic::StringTrimStart),
    Prop::intrinsic("trimEnd", Intrinsic::StringTrimEnd),
    Prop::intrinsic("trimRight", Intrinsic::StringTrimEnd),
    Prop::method("valueOf", 0, value_of).with_variants(IDENTITY),
];

#[inline]
fn require_receiver(cx: &mut Context, this: Value, args: Args) -> JsResult<()> {
    #[cold]
    fn throw_nullish_receiver(cx: &mut Context, callee: Obj) -> Abrupt {
        let name = callee.peek_property(cx, cx.keys.name).map(|name| name.value).filter(|name| name.is_string());
        let name = name.unwrap_or_default().to_display_string(cx);
        cx.throw_type_error(&format!("String.prototype.{name} called on null or undefined"))
    }
    if this.is_nullish() { Err(throw_nullish_receiver(cx, args.get_callee())) } else { Ok(()) }
}

/// The string that a method works on.
#[inline]
fn coerce_receiver(cx: &mut Context, this: Value, args: Args) -> JsResult<Str> {
    this.as_string().map_or_else(|| require_receiver(cx, this, args).and_then(|()| this.to_string(cx)), Ok)
}

/// Converts a position argument, saturating at the limits of an int32.
#[inline]
fn to_position(cx: &mut Context, position: Value, if_undefined: i32) -> JsResult<i32> {
    match position.as_int() {
        Some(position) => Ok(position),
        None if position.is_undefined() => Ok(if_undefined),
        None => position.to_number(cx).map(|position| position as i32),
    }
}

/// Converts a primitive other than a symbol, which runs no user code.
fn convert_primitive(cx: &mut Context, value: Value) -> Option<Str> {
    (!value.is_object() && value.as_symbol().is_none()).then(|| value.to_string(cx).ok())?
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let text = match args.first().map(|&value| (value, value.as_symbol())) {
        None => cx.atoms.empty,
        Some((_, Some(symbol))) if args.get_new_target().is_none() => {
            let open = cx.new_string("Symbol(");
            let close = cx.new_string(")");
            open.concat(cx, symbol.description.unwrap_or(cx.atoms.empty))?.concat(cx, close)?
        }
        Some((value, _)) => value.to_string(cx)?,
    };
    let Some(new_target) = args.get_new_target() else { return Ok(text.into()) };
    let prototype = new_target.get_prototype_from_constructor(cx, Intrinsic::StringPrototype)?;
    Ok(Wrapper::wrap(cx, prototype, text.into()).into())
}

/// <https://tc39.es/ecma262/#sec-string.fromcharcode>
fn from_char_code(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    if let [code] = *args {
        return code.to_int32(cx).map(|code| Str::from_unit(cx, code as u16).into());
    }
    let mut units = smallvec::SmallVec::<u16, 32>::with_capacity(args.len());
    for code in args.iter() {
        code.to_int32(cx).map(|code| units.push(code as u16))?;
    }
    Ok(Str::new(cx, Units::Utf16(&units)).into())
}

/// <https://tc39.es/ecma262/#sec-string.fromcodepoint>
fn from_code_point(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let mut units = smallvec::SmallVec::<u16, 32>::new();
    for value in args.iter() {
        let code = value.to_number(cx)?;
        if f64::from((code as u32).min(char::MAX.into())) != code {
            let message = format!("Invalid code point {}", value.to_display_string(cx));
            return Err(cx.throw_range_error(&message));
        }
        match char::from_u32(code as u32) {
            Some(c) => {
                for &unit in c.encode_utf16(&mut [0; 2]).iter() {
                    units.push(unit);
                }
            }
            None => units.push(code as u16),
        }
    }
    Ok(Str::new(cx, Units::Utf16(&units)).into())
}

/// <https://tc39.es/ecma262/#sec-string.raw>
fn raw(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let literals = args.get(0).to_object(cx)?.get(cx, cx.keys.raw)?.to_object(cx)?;
    let mut out = StringBuilder::new();
    for index in 0..literals.get_array_like_length(cx)? {
        if index > 0 && index < args.len() as u64 {
            args[index as usize].to_string(cx).map(|text| out.push_string(cx, text))?;
        }
        literals.get(cx, index)?.to_string(cx).map(|text| out.push_string(cx, text))?;
        cx.poll().and_then(|()| out.check_length(cx))?;
    }
    out.finish(cx).map(Value::from)
}

fn value_of(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let value = this.as_instance::<Wrapper>().map_or(this, |wrapper| wrapper.value);
    if value.is_string() {
        Ok(value)
    } else {
        Err(cx.throw_type_error("String.prototype.valueOf requires that 'this' be a String"))
    }
}

/// Reads the receiver at the position in the first argument, if that is in range.
#[inline]
fn read_at<T>(cx: &mut Context, this: Value, args: Args, read: impl FnOnce(Units, usize) -> T) -> JsResult<Option<T>> {
    let text = coerce_receiver(cx, this, args)?;
    let position = args.get(0).to_integer_or_infinity(cx)?;
    Ok((0.0..text.len() as f64).contains(&position).then(|| read(text.to_flat(cx).as_units(), position as usize)))
}

/// <https://tc39.es/ecma262/#sec-string.prototype.at>
fn at(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let offset = args.get(0).to_integer_or_infinity(cx)?;
    let index = if offset < 0.0 { text.len() as f64 + offset } else { offset };
    let unit = text.to_flat(cx).as_units().get(index as usize).filter(|_| index >= 0.0);
    Ok(unit.map_or(Value::UNDEFINED, |unit| Str::from_unit(cx, unit).into()))
}

fn char_at(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let unit = read_at(cx, this, args, |text, index| text.at(index))?;
    Ok(unit.map_or(cx.atoms.empty, |unit| Str::from_unit(cx, unit)).into())
}

fn char_code_at(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    Ok(read_at(cx, this, args, |text, index| Value::from_int32(text.at(index).into()))?.unwrap_or(Value::NAN))
}

fn code_point(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    Ok(read_at(cx, this, args, |text, index| Value::from(code_point_at(text, index).0))?.unwrap_or_default())
}

fn concat(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    args.iter().try_fold(text, |text, next| next.to_string(cx).and_then(|next| text.concat(cx, next))).map(Value::from)
}

/// Tests the receiver against a search string that must not be a RegExp, at a position.
#[inline]
fn test_at(
    cx: &mut Context,
    this: Value,
    args: Args,
    (name, default_position): (&str, i32),
    test: impl FnOnce(&mut Context, Str, Str, i32) -> bool,
) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    if regexp::is_regexp(cx, args.get(0))? {
        return Err(
            cx.throw_type_error(&format!("First argument to String.prototype.{name} must not be a regular expression"))
        );
    }
    let needle = args.get(0).to_string(cx)?;
    let position = to_position(cx, args.get(1), default_position)?;
    Ok(test(cx, text, needle, position).into())
}

fn find_first_index(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let needle = args.get(0).to_string(cx)?;
    let start = to_position(cx, args.get(1), 0)?;
    Ok(positional::find_first_index(cx, text, needle, start).into())
}

fn find_last_index(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let needle = args.get(0).to_string(cx)?;
    let start = args.get(1).to_number(cx)?.min(END.into()) as i32; // `min` passes over NaN
    Ok(positional::find_last_index(cx, text, needle, start).into())
}

/// `text` repeated by doubling, which makes a rope of few nodes.
fn repeat_string(cx: &mut Context, text: Str, count: usize) -> JsResult<Str> {
    (0..usize::BITS - count.leading_zeros()).rev().try_fold(cx.atoms.empty, |result, bit| {
        let doubled = result.concat(cx, result)?;
        if count >> bit & 1 == 1 { doubled.concat(cx, text) } else { Ok(doubled) }
    })
}

/// <https://tc39.es/ecma262/#sec-stringpaddingbuiltinsimpl>
fn pad<const START: bool>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let length = args.get(0).to_length(cx)?;
    if length <= text.len() as u64 {
        return Ok(text.into());
    }
    let filler = if args.get(1).is_undefined() { Str::from_unit(cx, 0x20) } else { args.get(1).to_string(cx)? };
    if filler.is_empty() {
        return Ok(text.into());
    }
    if length > MAX_LENGTH as u64 {
        return Err(cx.throw_string_too_long());
    }
    let missing = length as usize - text.len();
    if let Units::Latin1(&[byte]) = filler.to_flat(cx).as_units()
        && length <= 32
    {
        let flat = text.to_flat(cx);
        let padding = [byte; 32];
        let padding = Units::Latin1(&padding[..missing]);
        let parts = if START { [padding, flat.as_units()] } else { [flat.as_units(), padding] };
        return Ok(if length == 1 { filler } else { Str::from_parts(cx, &parts, text.is_wide()) }.into());
    }
    let partial = filler.substring(cx, 0..missing % filler.len());
    let padding = repeat_string(cx, filler, missing / filler.len())?.concat(cx, partial)?;
    if START { padding.concat(cx, text) } else { text.concat(cx, padding) }.map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-string.prototype.repeat>
fn repeat(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let count = args.get(0).to_integer_or_infinity(cx)?;
    if count < 0.0 || count.is_infinite() {
        let message = format!("Invalid count value: {}", args.get(0).to_display_string(cx));
        return Err(cx.throw_range_error(&message));
    }
    repeat_string(cx, text, count as usize).map(Value::from)
}

/// Converts the receiver and two positions, and passes them to `extract`.
#[inline(always)]
fn extract_range(
    cx: &mut Context,
    this: Value,
    args: Args,
    extract: impl FnOnce(&mut Context, Str, i32, i32) -> Str,
) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let start = to_position(cx, args.get(0), 0)?;
    let end = to_position(cx, args.get(1), END)?;
    Ok(extract(cx, text, start, end).into())
}

const fn create_trim_function<const TRIMS_START: bool, const TRIMS_END: bool>(name: &'static str) -> NativeFn {
    NativeFn::new(name, 0, trim::<TRIMS_START, TRIMS_END>).with_variants(get_trim_variants::<TRIMS_START, TRIMS_END>())
}

const fn get_trim_variants<const TRIMS_START: bool, const TRIMS_END: bool>() -> &'static [TypedFunction] {
    &const { [TypedFunction::new_method("trim", Effects::ALLOCATES, trim_string::<TRIMS_START, TRIMS_END>)] }
}

fn trim<const TRIMS_START: bool, const TRIMS_END: bool>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    Ok(trim_string::<TRIMS_START, TRIMS_END>(cx, text).into())
}

fn trim_string<const TRIMS_START: bool, const TRIMS_END: bool>(cx: &mut Context, text: Str) -> Str {
    let range = text.to_flat(cx).as_units().get_trimmed_range(TRIMS_START, TRIMS_END);
    text.substring(cx, range)
}
