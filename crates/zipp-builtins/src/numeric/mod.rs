//! Numbers, Math, BigInt and Date.

mod bigint;
mod date;
mod digits;
mod math;
mod number;

pub use date::{get_time_value, split_time};

use zipp_vm::*;

pub(crate) const GLOBALS: &[Prop] = &[
    Prop::intrinsic("Number", Intrinsic::Number),
    Prop::intrinsic("parseFloat", Intrinsic::ParseFloat),
    Prop::intrinsic("parseInt", Intrinsic::ParseInt),
    Prop::intrinsic("Date", Intrinsic::Date),
    Prop::intrinsic("Math", Intrinsic::Math),
    Prop::intrinsic("BigInt", Intrinsic::BigInt),
    Prop::method("isFinite", 1, |cx, _, args| Ok(args.get(0).to_number(cx)?.is_finite().into()))
        .with_builtin_id(BuiltinId::NumberTest(function::NumberTest::Finite))
        .with_variants(&[TypedFunction::new(
            "is_finite",
            function::Effects::ALLOCATES,
            |cx: &mut Context, value: Value| number::convert_primitive(cx, value).map(f64::is_finite),
        )]),
    Prop::method("isNaN", 1, |cx, _, args| Ok(args.get(0).to_number(cx)?.is_nan().into()))
        .with_builtin_id(BuiltinId::NumberTest(function::NumberTest::NaN))
        .with_variants(&[TypedFunction::new(
            "is_nan",
            function::Effects::ALLOCATES,
            |cx: &mut Context, value: Value| number::convert_primitive(cx, value).map(f64::is_nan),
        )]),
];

pub(crate) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    Some(match intrinsic {
        Intrinsic::Number => &number::CONSTRUCTOR,
        Intrinsic::NumberPrototype => &number::PROTOTYPE,
        Intrinsic::ParseInt => &number::PARSE_INT,
        Intrinsic::ParseFloat => &number::PARSE_FLOAT,
        Intrinsic::BigInt => &bigint::CONSTRUCTOR,
        Intrinsic::BigIntPrototype => &bigint::PROTOTYPE,
        Intrinsic::Math => &math::OBJECT,
        Intrinsic::Date => &date::CONSTRUCTOR,
        Intrinsic::DateToUtcString => &date::TO_UTC_STRING,
        Intrinsic::DatePrototype => &date::PROTOTYPE,
        _ => return None,
    })
}

/// The argument of a `toString` method.
fn get_radix(cx: &mut Context, value: Value) -> JsResult<u32> {
    match if value.is_undefined() { 10.0 } else { value.to_integer_or_infinity(cx)? } {
        radix @ 2.0..=36.0 => Ok(radix as u32),
        _ => Err(cx.throw_range_error("toString() radix must be between 2 and 36")),
    }
}
