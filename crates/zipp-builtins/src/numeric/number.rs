//! <https://tc39.es/ecma262/#sec-number-objects>

use super::{digits, get_radix};
use zipp_vm::bigint::IBig;
use zipp_vm::function::Effects;
use zipp_vm::number::{MAX_SAFE_INTEGER, parse_decimal_prefix, to_string as shortest};
use zipp_vm::object::Wrapper;
use zipp_vm::*;

macro_rules! predicate {
    ($name:literal, $test:expr) => {
        Prop::method($name, 1, |_, _, args| Ok(args.get(0).as_number().is_some_and($test).into())).with_variants(&[
            TypedFunction::new($name, Effects::NONE, |_: &mut Context, value: Value| {
                value.as_number().is_some_and($test)
            }),
        ])
    };
}

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Number", 1, construct).with_builtin_id(BuiltinId::Int32Identity).with_variants(&[
        TypedFunction::new("to_number", Effects::ALLOCATES, |cx: &mut Context, value: Value| {
            // A missing argument would be zero.
            convert_primitive(cx, value).filter(|_| !value.is_undefined()).map(Value::from_number)
        }),
    ]),
    &[&[
        Prop::prototype(Intrinsic::NumberPrototype),
        predicate!("isFinite", f64::is_finite).with_builtin_id(BuiltinId::NumberTest(function::NumberTest::Finite)),
        predicate!("isInteger", |number| number.fract() == 0.0)
            .with_builtin_id(BuiltinId::NumberTest(function::NumberTest::Integer)),
        predicate!("isNaN", f64::is_nan).with_builtin_id(BuiltinId::NumberTest(function::NumberTest::NaN)),
        predicate!("isSafeInteger", |number| number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER),
        Prop::intrinsic("parseFloat", Intrinsic::ParseFloat),
        Prop::intrinsic("parseInt", Intrinsic::ParseInt),
        Prop::constant("MAX_VALUE", f64::MAX),
        Prop::constant("MIN_VALUE", 5e-324),
        Prop::constant("NaN", f64::NAN),
        Prop::constant("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        Prop::constant("POSITIVE_INFINITY", f64::INFINITY),
        Prop::constant("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER),
        Prop::constant("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER),
        Prop::constant("EPSILON", f64::EPSILON),
    ]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec {
    base: Base::Custom(|cx, parent| Wrapper::wrap(cx, parent, Value::from_int32(0))),
    ..IntrinsicSpec::object(&[&[
        Prop::constructor(Intrinsic::Number),
        Prop::method("toExponential", 1, to_exponential),
        Prop::method("toFixed", 1, to_fixed),
        Prop::method("toPrecision", 1, to_precision),
        Prop::method("toString", 1, to_string).with_variants(&[TypedFunction::new_method(
            "number_to_string",
            Effects::ALLOCATES,
            shortest,
        )]),
        Prop::method("valueOf", 0, |cx, this, _| this_number(cx, this).map(Value::from_number)),
        Prop::method("toLocaleString", 0, to_locale_string),
    ]])
};

pub(super) static PARSE_INT: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new("parseInt", 2, parse_int).with_builtin_id(BuiltinId::Int32Identity).with_variants(&[
        TypedFunction::new("parse_int", Effects::ALLOCATES, |cx: &mut Context, text: Str| parse_int_text(cx, text, 0)),
        TypedFunction::new("parse_int", Effects::ALLOCATES, parse_int_text),
    ]),
    &[],
);
pub(super) static PARSE_FLOAT: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new("parseFloat", 1, parse_float).with_variants(&[TypedFunction::new(
        "parse_float",
        Effects::ALLOCATES,
        parse_float_text,
    )]),
    &[],
);

/// Converts `value` to a number, unless that could throw or run user code.
pub(super) fn convert_primitive(cx: &mut Context, value: Value) -> Option<f64> {
    (value.as_cell().is_none() || value.is_string()).then(|| value.to_number(cx).ok())?
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    match args.get(0).try_parse_short_integer() {
        Some(int) if args.get_new_target().is_none() => Ok(Value::from_int32(int)),
        _ => convert_or_wrap(cx, args),
    }
}

#[inline(never)]
fn convert_or_wrap(cx: &mut Context, args: Args) -> JsResult<Value> {
    let numeric = if args.is_empty() { Value::from_int32(0) } else { args.get(0).to_numeric(cx)? };
    let value = numeric.as_bigint().map_or(numeric, |big| Value::from_number(big.to_f64()));
    let Some(new_target) = args.get_new_target() else { return Ok(value) };
    let prototype = new_target.get_prototype_from_constructor(cx, Intrinsic::NumberPrototype)?;
    Ok(Wrapper::wrap(cx, prototype, value).into())
}

fn this_number(cx: &mut Context, this: Value) -> JsResult<f64> {
    let value = this.as_instance::<Wrapper>().map_or(this, |wrapper| wrapper.value);
    value.as_number().ok_or_else(|| cx.throw_type_error("Number.prototype.valueOf requires that 'this' be a Number"))
}

/// Puts the sign before what `format` makes of a finite number's magnitude.
fn format_signed(cx: &mut Context, number: f64, format: impl FnOnce(f64) -> String) -> Value {
    if !number.is_finite() {
        return shortest(cx, number).into();
    }
    let text = format(number.abs());
    cx.new_string(&if number < 0.0 { format!("-{text}") } else { text }).into()
}

/// <https://tc39.es/ecma262/#sec-number.prototype.tostring>
fn to_string(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    Ok(match (this_number(cx, this)?, get_radix(cx, args.get(0))?) {
        (number, 10) => shortest(cx, number).into(),
        (number, radix) => format_signed(cx, number, |magnitude| digits::format_in_radix(magnitude, radix)),
    })
}

/// Formats as the `en-US` locale does by default.
fn to_locale_string(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let number = this_number(cx, this)?;
    let text = match digits::get_significant_digits(if number.is_finite() { number.abs() } else { 0.0 }, None) {
        _ if number.is_nan() => return Ok(shortest(cx, number).into()),
        _ if number.is_infinite() => "∞".into(),
        (shortest, exponent) => digits::format_grouped(&digits::format_max_fraction_digits(shortest, exponent + 1, 3)),
    };
    Ok(cx.new_string(&if number.is_sign_negative() { format!("-{text}") } else { text }).into())
}

fn check_count(cx: &mut Context, count: f64, minimum: u8, description: &str) -> JsResult<usize> {
    let is_valid = (f64::from(minimum)..=100.0).contains(&count);
    is_valid
        .then_some(count as usize)
        .ok_or_else(|| cx.throw_range_error(&format!("{description} argument must be between {minimum} and 100")))
}

/// <https://tc39.es/ecma262/#sec-number.prototype.tofixed>
fn to_fixed(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let number = this_number(cx, this)?;
    let fraction_digits = args.get(0).to_integer_or_infinity(cx)?;
    let fraction_digits = check_count(cx, fraction_digits, 0, "toFixed() digits")?;
    if number.abs() >= 1e21 {
        return Ok(shortest(cx, number).into());
    }
    Ok(format_signed(cx, number, |magnitude| digits::format_fixed(magnitude, fraction_digits)))
}

fn format_exponential((digits, exponent): (String, i32)) -> String {
    let (first, rest) = digits.split_at(1);
    let point = if rest.is_empty() { "" } else { "." };
    let sign = if exponent < 0 { "e-" } else { "e+" };
    [first, point, rest, sign, &exponent.unsigned_abs().to_string()].concat()
}

/// <https://tc39.es/ecma262/#sec-number.prototype.toexponential>
fn to_exponential(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let number = this_number(cx, this)?;
    let fraction_digits = args.get(0).to_integer_or_infinity(cx)?;
    let is_given = number.is_finite() && !args.get(0).is_undefined();
    let count = if is_given { Some(check_count(cx, fraction_digits, 0, "toExponential()")? + 1) } else { None };
    Ok(format_signed(cx, number, |magnitude| format_exponential(digits::get_significant_digits(magnitude, count))))
}

/// <https://tc39.es/ecma262/#sec-number.prototype.toprecision>
fn to_precision(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let number = this_number(cx, this)?;
    let count = args.get(0).to_integer_or_infinity(cx)?;
    if args.get(0).is_undefined() || !number.is_finite() {
        return Ok(shortest(cx, number).into());
    }
    let count = check_count(cx, count, 1, "toPrecision()")?;
    let in_full = |magnitude| match digits::get_significant_digits(magnitude, Some(count)) {
        (digits, exponent) if (-6..count as i32).contains(&exponent) => digits::with_point(&digits, exponent + 1),
        parts => format_exponential(parts),
    };
    Ok(format_signed(cx, number, |magnitude| {
        digits::format_plain_significant(magnitude, count).unwrap_or_else(|| in_full(magnitude))
    }))
}

/// Gives `parse` the text after any white space, as bytes in which ASCII stands for itself.
fn parse_trimmed(cx: &mut Context, text: Str, parse: impl FnOnce(&[u8]) -> Option<f64>) -> Value {
    let flat = text.to_flat(cx);
    let number = match flat.as_units().slice(flat.as_units().get_trimmed_range(true, false)) {
        Units::Latin1(bytes) => parse(bytes),
        wide => parse(&wide.iter().map_while(|unit| u8::try_from(unit).ok()).collect::<Vec<_>>()),
    };
    number.map_or(Value::NAN, Value::from_number)
}

/// <https://tc39.es/ecma262/#sec-parsefloat-string>
fn parse_float(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let text = args.get(0).to_string(cx)?;
    Ok(parse_float_text(cx, text))
}

fn parse_float_text(cx: &mut Context, text: Str) -> Value {
    parse_trimmed(cx, text, |text| parse_decimal_prefix(text).map(|parsed| parsed.0))
}

/// <https://tc39.es/ecma262/#sec-parseint-string-radix>
fn parse_int(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    if (args.get(1).is_undefined() || args.get(1) == Value::from_int32(10))
        && let Some(number) = args.get(0).as_number()
        && ((1.0..1e21).contains(&number.abs()) || number.to_bits() == 0)
    {
        return Ok(Value::from_number(number.trunc()));
    }
    let text = args.get(0).to_string(cx)?;
    let radix = args.get(1).to_int32(cx)?;
    Ok(parse_int_text(cx, text, radix))
}

fn parse_int_text(cx: &mut Context, text: Str, radix: i32) -> Value {
    // The empty string parses as zero there, but is NaN here.
    if let (0 | 10, Some(int @ 1..)) = (radix, Value::from(text).try_parse_short_integer()) {
        return Value::from_int32(int);
    }
    let radix = radix.cast_unsigned();
    parse_trimmed(cx, text, |text| {
        let (radix, rest) = match (radix, &text[usize::from(matches!(text, [b'+' | b'-', ..]))..]) {
            (0 | 16, [b'0', b'x' | b'X', rest @ ..]) => (16, rest),
            (0, rest) => (10, rest),
            (2..=36, rest) => (radix, rest),
            _ => return None,
        };
        let count = rest.iter().take_while(|&&digit| char::from(digit).is_digit(radix)).count();
        let digits = std::str::from_utf8(&rest[..count]).ok().filter(|_| count > 0)?;
        let magnitude = match u64::from_str_radix(digits, radix) {
            Ok(small) => small as f64,
            Err(_) if digits.trim_start_matches('0').len() > 1024 => f64::INFINITY,
            Err(_) => IBig::from_str_radix(digits, radix).ok()?.to_f64().value(),
        };
        Some(if text[0] == b'-' { -magnitude } else { magnitude })
    })
}
