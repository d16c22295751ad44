//! The arithmetic operators. Every tier's slow path ends here.

use crate::bigint::{self, BigInt, IBig};
use crate::number::to_int32;
use crate::{Context, Hint, JsResult, Value};
use zipp_bytecode::{ArithOp, UnaryOp};

/// The result, if it is an int32 that is quick to find.
#[inline(always)]
pub fn try_int32_binary(op: ArithOp, left: i32, right: i32) -> Option<i32> {
    match op {
        ArithOp::Add => left.checked_add(right),
        ArithOp::Sub => left.checked_sub(right),
        ArithOp::Mul => left.checked_mul(right).filter(|&product| product != 0 || (left | right) >= 0),
        ArithOp::Mod => (left >= 0 && right > 0).then(|| left % right),
        ArithOp::Div | ArithOp::Pow => None,
        ArithOp::BitAnd => Some(left & right),
        ArithOp::BitOr => Some(left | right),
        ArithOp::BitXor => Some(left ^ right),
        ArithOp::Shl => Some(left.wrapping_shl(right as u32)),
        ArithOp::Sar => Some(left.wrapping_shr(right as u32)),
        ArithOp::Shr => i32::try_from((left as u32).wrapping_shr(right as u32)).ok(),
    }
}

pub extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    match exponent {
        2.0 => base * base,
        // An integer power below 2^53 is exact however it is found.
        0.0..=53.0
            if base == f64::from(base as i32)
                && exponent == f64::from(exponent as i32)
                && let power = base.powi(exponent as i32)
                && power.abs() <= crate::number::MAX_SAFE_INTEGER =>
        {
            power
        }
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}

pub extern "C" fn compute_remainder(left: f64, right: f64) -> f64 {
    let dividend = left as i64;
    let divisor = right as i64;
    // The C library works bit by bit, which is slow for the integers that programs really use.
    let is_whole = dividend as f64 == left && divisor as f64 == right && dividend < i64::MAX && divisor < i64::MAX;
    if is_whole && dividend > 0 && divisor > 0 { (dividend % divisor) as f64 } else { left % right }
}

pub fn evaluate_number_binary(op: ArithOp, left: f64, right: f64) -> f64 {
    match op {
        ArithOp::Add => left + right,
        ArithOp::Sub => left - right,
        ArithOp::Mul => left * right,
        ArithOp::Div => left / right,
        ArithOp::Mod => compute_remainder(left, right),
        ArithOp::Pow => pow(left, right),
        ArithOp::Shr => (to_int32(left) as u32).wrapping_shr(to_int32(right) as u32).into(),
        ArithOp::BitAnd | ArithOp::BitOr | ArithOp::BitXor | ArithOp::Shl | ArithOp::Sar => {
            try_int32_binary(op, to_int32(left), to_int32(right)).expect("these always give an int32").into()
        }
    }
}

pub fn evaluate_binary(cx: &mut Context, op: ArithOp, mut left: Value, mut right: Value) -> JsResult<Value> {
    if let (Some(left), Some(right)) = (left.as_number(), right.as_number()) {
        return Ok(evaluate_number_binary(op, left, right).into());
    }
    if op == ArithOp::Add {
        left = left.to_primitive(cx, Hint::Default)?;
        right = right.to_primitive(cx, Hint::Default)?;
        if left.is_string() || right.is_string() {
            let left = left.to_string(cx)?;
            let right = right.to_string(cx)?;
            return left.concat(cx, right).map(Value::from);
        }
    }
    let left = left.to_numeric(cx)?;
    let right = right.to_numeric(cx)?;
    match (left.as_bigint(), right.as_bigint()) {
        (None, None) => evaluate_binary(cx, op, left, right),
        (Some(left), Some(right)) => bigint::evaluate_binary(cx, op, &left.value, &right.value),
        _ => Err(cx.throw_type_error("Cannot mix BigInt and other types, use explicit conversions")),
    }
}

pub fn evaluate_unary(cx: &mut Context, op: UnaryOp, operand: Value) -> JsResult<Value> {
    match op {
        UnaryOp::ToTemplatePart | UnaryOp::ToAdditionPart if operand.is_number() => Ok(operand),
        UnaryOp::ToTemplatePart => operand.to_string(cx).map(Value::from),
        UnaryOp::ToAdditionPart => operand.to_primitive(cx, Hint::Default)?.to_string(cx).map(Value::from),
        _ => evaluate_numeric_unary(cx, op, operand),
    }
}

fn evaluate_numeric_unary(cx: &mut Context, op: UnaryOp, operand: Value) -> JsResult<Value> {
    let operand = if op == UnaryOp::ToNumber { operand } else { operand.to_numeric(cx)? };
    if let Some(big) = operand.as_bigint().filter(|_| op != UnaryOp::ToNumber) {
        let result = match op {
            UnaryOp::ToNumber | UnaryOp::ToNumeric | UnaryOp::ToTemplatePart | UnaryOp::ToAdditionPart => {
                return Ok(operand);
            }
            UnaryOp::Negate => -&big.value,
            UnaryOp::BitNot => !&big.value,
            UnaryOp::Increment => &big.value + IBig::ONE,
            UnaryOp::Decrement => &big.value - IBig::ONE,
        };
        return Ok(BigInt::create(cx, result));
    }
    let number = operand.to_number(cx)?;
    Ok(Value::from_number(match op {
        UnaryOp::ToNumber | UnaryOp::ToNumeric | UnaryOp::ToTemplatePart | UnaryOp::ToAdditionPart => number,
        UnaryOp::Negate => -number,
        UnaryOp::BitNot => (!to_int32(number)).into(),
        UnaryOp::Increment => number + 1.0,
        UnaryOp::Decrement => number - 1.0,
    }))
}
