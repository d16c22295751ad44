//! BigInt values and their operators.

use crate::cell::{CellKind, PrimitiveShape, cell_layout};
use crate::{Context, JsResult, Units, Value};
pub use dashu_int::IBig;
use dashu_int::Word;
use dashu_int::ops::{BitTest, UnsignedAbs};
use std::cmp::Ordering;
use std::sync::mpsc;
use std::time::Duration;
use zipp_bytecode::ArithOp;
use zipp_heap::Header;

pub const MAX_BITS: usize = 1 << 30;
/// The width of a digit, which depends on the processor.
pub const WORD_BITS: usize = Word::BITS as usize;

pub fn widen(word: impl Into<u64>) -> u64 {
    word.into()
}

#[repr(C)]
pub struct BigInt {
    header: Header,
    pub value: IBig,
}
cell_layout!(BigInt, BigInt);

impl BigInt {
    #[inline(always)]
    pub fn create(cx: &mut Context, value: impl Into<IBig>) -> Value {
        let header = CellKind::BigInt.create_header(PrimitiveShape::BigInt as u32);
        let cell = cx.new_cell_with(0, BigInt { header, value: value.into() });
        if cell.get_external_size() > 0 {
            cx.heap.add_external_bytes(cell.get_external_size());
            cx.register_finalizer(cell.erase_type());
        }
        cell.into()
    }

    /// Up to two words are stored inline.
    pub(crate) fn get_external_size(&self) -> usize {
        let words = self.value.as_sign_words().1;
        if words.len() > 2 { size_of_val(words) } else { 0 }
    }

    pub fn to_f64(&self) -> f64 {
        self.value.to_f64().value()
    }

    /// The value modulo 2^64.
    pub fn get_low_bits(&self) -> u64 {
        let (sign, words) = self.value.as_sign_words();
        let low = words
            .iter()
            .take(64 / WORD_BITS)
            .rev()
            .fold(0, |low: u64, &word| low.unbounded_shl(Word::BITS) | widen(word));
        if sign == dashu_int::Sign::Negative { low.wrapping_neg() } else { low }
    }

    pub fn compare_number(&self, number: f64) -> Option<Ordering> {
        match IBig::try_from(number.floor()) {
            Ok(floor) => Some(self.value.cmp(&floor).then(number.floor().partial_cmp(&number)?)),
            Err(_) => 0.0.partial_cmp(&number),
        }
    }
}

/// <https://tc39.es/ecma262/#sec-stringtobigint>
pub fn parse(units: Units) -> Option<IBig> {
    let text = units.slice(units.get_trimmed_range(true, true)).to_wtf8();
    let (radix, signed) = crate::number::split_radix(&text);
    let digits = &signed[usize::from(radix == 10 && matches!(signed, [b'+' | b'-', ..]))..];
    if text.is_empty() || !digits.iter().all(|&digit| char::from(digit).is_digit(radix)) {
        return text.is_empty().then_some(IBig::ZERO);
    }
    IBig::from_str_radix(std::str::from_utf8(signed).ok()?, radix).ok()
}

fn count_bits(value: &IBig) -> usize {
    value.unsigned_abs().bit_len()
}

fn check_size(cx: &mut Context, bits: Option<usize>) -> JsResult<()> {
    if bits.is_some_and(|bits| bits <= MAX_BITS) {
        Ok(())
    } else {
        Err(cx.throw_range_error("Maximum BigInt size exceeded"))
    }
}

/// Its value, if that is within 127 bits.
#[inline(always)]
fn to_i128(value: &IBig) -> Option<i128> {
    let (sign, magnitude) = match value.as_sign_words() {
        (sign, &[]) => (sign, 0),
        (sign, &[low]) => (sign, u128::from(low)),
        (sign, &[low, high]) => (sign, u128::from(low) | u128::from(high) << WORD_BITS),
        _ => return None,
    };
    i128::try_from(magnitude)
        .ok()
        .map(|magnitude| if sign == dashu_int::Sign::Negative { -magnitude } else { magnitude })
}

/// Hashes, generators of random numbers and modular arithmetic stay within this.
#[inline(always)]
fn evaluate_i128_binary(op: ArithOp, left: i128, right: i128) -> Option<i128> {
    let count = || u32::try_from(right).ok().filter(|&count| count < i128::BITS);
    match op {
        ArithOp::Add => left.checked_add(right),
        ArithOp::Sub => left.checked_sub(right),
        ArithOp::Mul => left.checked_mul(right),
        ArithOp::Div => left.checked_div(right),
        ArithOp::Mod => left.checked_rem(right),
        ArithOp::BitAnd => Some(left & right),
        ArithOp::BitOr => Some(left | right),
        ArithOp::BitXor => Some(left ^ right),
        ArithOp::Shl => count().and_then(|count| Some(left << count).filter(|shifted| shifted >> count == left)),
        ArithOp::Sar => count().map(|count| left >> count),
        ArithOp::Pow | ArithOp::Shr => None,
    }
}

#[inline]
pub(crate) fn evaluate_binary(cx: &mut Context, op: ArithOp, left: &IBig, right: &IBig) -> JsResult<Value> {
    match to_i128(left).zip(to_i128(right)).and_then(|(left, right)| evaluate_i128_binary(op, left, right)) {
        Some(result) => Ok(BigInt::create(cx, result)),
        None => evaluate_large_binary(cx, op, left, right),
    }
}

/// Returns `operation(left, right)`, whose cost is that of multiplying two numbers of `word_count` words.
///
/// The library's algorithms cannot poll, so a long one runs on its own thread while this one polls. After a termination
/// that thread finishes in the background, and its result is dropped.
fn run_interruptibly<T: Send + 'static>(
    cx: &mut Context,
    word_count: usize,
    left: &IBig,
    right: &IBig,
    operation: impl Fn(&IBig, &IBig) -> T + Copy + Send + 'static,
) -> JsResult<T> {
    const MIN_WORD_COUNT: usize = 1 << 15;
    const POLL_INTERVAL: Duration = Duration::from_millis(2);
    if word_count < MIN_WORD_COUNT || !cx.options.gc_threads || cfg!(target_family = "wasm") {
        return Ok(operation(left, right));
    }
    let (sender, receiver) = mpsc::channel();
    let operands = (left.clone(), right.clone());
    if std::thread::Builder::new().spawn(move || sender.send(operation(&operands.0, &operands.1))).is_err() {
        return Ok(operation(left, right));
    }
    loop {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(result) => return Ok(result),
            Err(mpsc::RecvTimeoutError::Timeout) => cx.poll()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(cx.throw_range_error("Maximum BigInt size exceeded"));
            }
        }
    }
}

/// Returns the digits of `value` in `radix`, with its sign.
pub fn format_in_radix(cx: &mut Context, value: &IBig, radix: u32) -> JsResult<String> {
    let word_count = if radix.is_power_of_two() { 0 } else { value.as_sign_words().1.len() };
    run_interruptibly(cx, word_count, value, &IBig::ZERO, move |value, _| value.in_radix(radix as _).to_string())
}

#[inline(never)]
fn evaluate_large_binary(cx: &mut Context, op: ArithOp, left: &IBig, right: &IBig) -> JsResult<Value> {
    let words = |value: &IBig| value.as_sign_words().1.len();
    let magnitude = || usize::try_from(right.unsigned_abs()).ok();
    let result = match op {
        ArithOp::Add => left + right,
        ArithOp::Sub => left - right,
        ArithOp::Mul => {
            check_size(cx, Some(WORD_BITS * (words(left) + words(right)).saturating_sub(1)))?;
            run_interruptibly(cx, words(left).min(words(right)), left, right, |left, right| left * right)?
        }
        ArithOp::Div | ArithOp::Mod if right.is_zero() => return Err(cx.throw_range_error("Division by zero")),
        ArithOp::Div | ArithOp::Mod => {
            let word_count = words(right).min(words(left).saturating_sub(words(right)));
            let divide = move |left: &IBig, right: &IBig| if op == ArithOp::Div { left / right } else { left % right };
            run_interruptibly(cx, word_count, left, right, divide)?
        }
        ArithOp::Pow if *right < IBig::ZERO => return Err(cx.throw_range_error("Exponent must be non-negative")),
        ArithOp::Pow if count_bits(left) <= 1 && !right.is_zero() => left.pow(if right.bit(0) { 1 } else { 2 }),
        ArithOp::Pow => {
            check_size(cx, magnitude().and_then(|exponent| exponent.checked_mul(count_bits(left).saturating_sub(1))))?;
            let exponent = magnitude().unwrap_or_default();
            let word_count = exponent.saturating_mul(count_bits(left)) / WORD_BITS / 2;
            run_interruptibly(cx, word_count, left, right, move |base, _| base.pow(exponent))?
        }
        ArithOp::BitAnd => left & right,
        ArithOp::BitOr => left | right,
        ArithOp::BitXor => left ^ right,
        ArithOp::Shl | ArithOp::Sar if left.is_zero() || (op == ArithOp::Sar) != (*right < IBig::ZERO) => {
            left >> magnitude().unwrap_or(usize::MAX).min(WORD_BITS * words(left))
        }
        ArithOp::Shl | ArithOp::Sar => {
            check_size(cx, magnitude().and_then(|shift| shift.checked_add(count_bits(left))))?;
            left << magnitude().unwrap_or_default()
        }
        ArithOp::Shr => return Err(cx.throw_type_error("BigInts have no unsigned right shift, use >> instead")),
    };
    Ok(BigInt::create(cx, result))
}
