//! <https://tc39.es/ecma262/#sec-math-object>

use std::f64::consts;
use zipp_vm::bigint::IBig;
use zipp_vm::bigint::WORD_BITS;
use zipp_vm::function::{Callee, Effects, State};
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::object::typed::{from_half, to_half};
use zipp_vm::*;

/// A pure function of one number. Compiled code calls the same function, or knows it by `$known`.
macro_rules! unary {
    ($name:literal, $known:ident, $code:expr) => {
        Prop::method($name, 1, |cx, _, args| args.get(0).to_number(cx).map($code).map(Value::from_number))
            .with_builtin_id(BuiltinId::$known)
    };
    ($name:literal, $code:expr) => {{
        extern "C" fn apply_unary(number: f64) -> f64 {
            $code(number)
        }
        Prop::method($name, 1, |cx, _, args| Ok(Value::from_number(apply_unary(args.get(0).to_number(cx)?))))
            .with_builtin_id(BuiltinId::MathUnary(Callee(apply_unary)))
    }};
}

pub(super) static OBJECT: IntrinsicSpec = IntrinsicSpec::object(&[&[
    unary!("abs", MathAbs, f64::abs),
    unary!("acos", f64::acos),
    unary!("acosh", libm::acosh),
    unary!("asin", f64::asin),
    unary!("asinh", libm::asinh),
    unary!("atan", f64::atan),
    unary!("atanh", libm::atanh),
    Prop::method("atan2", 2, |cx, _, args| apply_binary(cx, args).map(|(y, x)| Value::from_number(y.atan2(x))))
        .with_variants(&[TypedFunction::new("atan2", Effects::NONE, |_: &mut Context, y: f64, x: f64| y.atan2(x))]),
    unary!("ceil", MathCeil, f64::ceil),
    unary!("cbrt", f64::cbrt),
    unary!("expm1", f64::exp_m1),
    Prop::method("clz32", 1, |cx, _, args| Ok(args.get(0).to_uint32(cx)?.leading_zeros().into()))
        .with_builtin_id(BuiltinId::MathClz32),
    unary!("cos", f64::cos),
    unary!("cosh", f64::cosh),
    unary!("exp", f64::exp),
    unary!("floor", MathFloor, f64::floor),
    unary!("fround", MathFround, |number| f64::from(number as f32)),
    Prop::method("hypot", 2, hypot).with_variants(&[TypedFunction::new(
        "hypot",
        Effects::NONE,
        |_: &mut Context, x: f64, y: f64| compute_hypot(&[x.abs(), y.abs()]),
    )]),
    Prop::method("imul", 2, |cx, _, args| Ok(args.get(0).to_int32(cx)?.wrapping_mul(args.get(1).to_int32(cx)?).into()))
        .with_builtin_id(BuiltinId::MathImul),
    unary!("log", f64::ln),
    unary!("log1p", f64::ln_1p),
    unary!("log2", f64::log2),
    unary!("log10", f64::log10),
    Prop::method("max", 2, |cx, _, args| find_extremum(cx, args, std::cmp::Ordering::Greater))
        .with_builtin_id(BuiltinId::MathMax),
    Prop::method("min", 2, |cx, _, args| find_extremum(cx, args, std::cmp::Ordering::Less))
        .with_builtin_id(BuiltinId::MathMin),
    Prop::method("pow", 2, |cx, _, args| apply_binary(cx, args).map(|(x, y)| Value::from_number(arith::pow(x, y))))
        .with_builtin_id(BuiltinId::MathPow),
    Prop::method("random", 0, |cx, _, _| Ok(Value::from_double(generate_random(cx))))
        .with_variants(&[TypedFunction::new("random", Effects::NONE.with_writes(State::ITERATORS), generate_random)]),
    unary!("round", MathRound, round),
    unary!("sign", |number: f64| if number == 0.0 { number } else { number.signum() }),
    unary!("sin", f64::sin),
    unary!("sinh", f64::sinh),
    unary!("sqrt", MathSqrt, f64::sqrt),
    unary!("tan", f64::tan),
    unary!("tanh", f64::tanh),
    unary!("trunc", MathTrunc, f64::trunc),
    Prop::constant("E", consts::E),
    Prop::constant("LN10", consts::LN_10),
    Prop::constant("LN2", consts::LN_2),
    Prop::constant("LOG10E", consts::LOG10_E),
    Prop::constant("LOG2E", consts::LOG2_E),
    Prop::constant("PI", consts::PI),
    Prop::constant("SQRT1_2", consts::FRAC_1_SQRT_2),
    Prop::constant("SQRT2", consts::SQRT_2),
    unary!("f16round", |number| from_half(to_half(number))),
    Prop::method("sumPrecise", 1, sum_precise),
    Prop::tag("Math"),
]]);

fn apply_binary(cx: &mut Context, args: Args) -> JsResult<(f64, f64)> {
    Ok((args.get(0).to_number(cx)?, args.get(1).to_number(cx)?))
}

fn round(number: f64) -> f64 {
    let above = number.ceil();
    if above - 0.5 > number { above - 1.0 } else { above }
}

#[inline(always)]
fn find_extremum(cx: &mut Context, args: Args, expected: std::cmp::Ordering) -> JsResult<Value> {
    let mut best = if expected.is_lt() { f64::INFINITY } else { f64::NEG_INFINITY };
    for value in args.iter() {
        let number = value.to_number(cx)?;
        let is_better = match number.partial_cmp(&best) {
            // The zeros are equal, but ordered here.
            Some(std::cmp::Ordering::Equal) => number.is_sign_negative() == expected.is_lt(),
            Some(order) => order == expected,
            None => number.is_nan(),
        };
        if is_better {
            best = number;
        }
    }
    Ok(Value::from_number(best))
}

fn hypot(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let mut numbers = smallvec::SmallVec::<f64, 4>::new();
    for value in args.iter() {
        value.to_number(cx).map(|number| numbers.push(number.abs()))?;
    }
    Ok(Value::from_number(compute_hypot(&numbers)))
}

/// Scales the non-negative `numbers` by the largest, so that no square overflows, and sums with compensation.
#[inline(always)]
fn compute_hypot(numbers: &[f64]) -> f64 {
    let largest = numbers.iter().copied().fold(0.0, f64::max);
    if largest.is_infinite() || numbers.iter().all(|&number| number == 0.0) {
        return largest;
    }
    let (sum, _) = numbers.iter().fold((0.0f64, 0.0), |(sum, excess), number| {
        let term = (number / largest).powi(2) - excess;
        (sum + term, (sum + term - sum) - term)
    });
    sum.sqrt() * largest
}

/// Steps a SplitMix64 generator.
#[inline(always)]
fn generate_random(cx: &mut Context) -> f64 {
    if cx.random_state == 0 {
        std::hint::cold_path();
        cx.random_state = zipp_os::generate_random_seed();
    }
    cx.random_state = cx.random_state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mix = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
    let bits = mix(mix(mix(cx.random_state, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb), 31, 1);
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// <https://tc39.es/ecma262/#sec-math.sumprecise>. Sums integer multiples of the smallest number.
fn sum_precise(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let mut units = IBig::ZERO;
    let mut special = -0.0;
    let iterator = IteratorRecord::from_iterable(cx, args.get(0))?;
    while let Some(value) = iterator.step_value(cx)? {
        let Some(number) = value.as_number() else {
            let error = cx.throw_type_mismatch("number", value, None);
            return iterator.object.close_iterator(cx, Err(error));
        };
        special += if number.is_finite() && number != 0.0 { 0.0 } else { number };
        if number.is_finite() {
            let exponent = (number.to_bits() >> 52 & 0x7ff) as usize;
            let fraction = number.to_bits() & ((1 << 52) - 1);
            let mantissa = (fraction | u64::from(exponent > 0) << 52) as i64;
            units += IBig::from(if number < 0.0 { -mantissa } else { mantissa }) << exponent.saturating_sub(1);
        }
    }
    if !special.is_finite() || units.is_zero() {
        return Ok(Value::from_number(special));
    }
    // Round once: keep the top 128 bits, and let their lowest bit stand for any that are dropped.
    let (low, top) = units.as_sign_words().1.split_at(units.as_sign_words().1.len().saturating_sub(128 / WORD_BITS));
    let top = top.iter().rev().fold(0, |bits, &word| bits << WORD_BITS | u128::from(word));
    let rounded = (top | u128::from(low.iter().any(|&word| word != 0))) as f64;
    let magnitude = libm::scalbn(rounded, (WORD_BITS * low.len()) as i32 - 1074);
    Ok(Value::from_number(if units < IBig::ZERO { -magnitude } else { magnitude }))
}
