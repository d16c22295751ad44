//! The types of element that a buffer can be read as, and their conversions to and from bits.

use crate::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ElementType {
    Int8,
    Uint8,
    Uint8Clamped,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float32,
    Float64,
    Float16,
    BigInt64,
    BigUint64,
}

impl ElementType {
    #[inline(always)]
    pub fn get_size(self) -> usize {
        const SIZES: &[u8; 12] = &[1, 1, 1, 2, 2, 4, 4, 4, 8, 2, 8, 8];
        SIZES[self as usize].into()
    }

    /// Runs a copy of `work` that is compiled for this type.
    #[inline(always)]
    pub fn specialize<T>(self, work: impl FnOnce(ElementType) -> T) -> T {
        use ElementType::*;
        match self {
            Uint8 => work(Uint8),
            Int32 => work(Int32),
            Uint32 => work(Uint32),
            Float32 => work(Float32),
            Float64 => work(Float64),
            other => work(other),
        }
    }

    pub fn is_bigint(self) -> bool {
        matches!(self, ElementType::BigInt64 | ElementType::BigUint64)
    }

    /// The value that the low bytes of `bits` stand for.
    #[inline(always)]
    pub fn decode(self, cx: &mut Context, bits: u64) -> Value {
        match self {
            ElementType::BigInt64 => BigInt::create(cx, bits as i64),
            ElementType::BigUint64 => BigInt::create(cx, bits),
            ElementType::Uint8 => Value::from_int32((bits as u8).into()),
            ElementType::Int32 => Value::from_int32(bits as i32),
            _ => self.to_number(bits).into(),
        }
    }

    /// The same, for a type that holds numbers.
    #[inline(always)]
    pub fn to_number(self, bits: u64) -> f64 {
        match self {
            ElementType::Int8 => (bits as i8).into(),
            ElementType::Uint8 | ElementType::Uint8Clamped => (bits as u8).into(),
            ElementType::Int16 => (bits as i16).into(),
            ElementType::Uint16 => (bits as u16).into(),
            ElementType::Int32 => (bits as i32).into(),
            ElementType::Uint32 => (bits as u32).into(),
            ElementType::Float16 => from_half(bits as u16),
            ElementType::Float32 => f32::from_bits(bits as u32).into(),
            ElementType::Float64 | ElementType::BigInt64 | ElementType::BigUint64 => f64::from_bits(bits),
        }
    }

    /// The bits for a number, in a type that holds numbers.
    #[inline(always)]
    pub fn encode_number(self, number: f64) -> u64 {
        match self {
            ElementType::Uint8Clamped => (number.round_ties_even() as u8).into(),
            ElementType::Float16 => to_half(number).into(),
            ElementType::Float32 => (number as f32).to_bits().into(),
            ElementType::Float64 => number.to_bits(),
            _ => (number::to_int32(number) as u32).into(),
        }
    }

    /// Converts a value, which may run user code.
    #[inline]
    pub fn encode(self, cx: &mut Context, value: Value) -> JsResult<u64> {
        if self.is_bigint() {
            value.to_bigint(cx).map(|big| big.get_low_bits())
        } else {
            value.to_number(cx).map(|number| self.encode_number(number))
        }
    }
}

pub fn from_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 => {
            if fraction == 0.0 {
                f64::INFINITY
            } else {
                f64::NAN
            }
        }
        _ => (fraction + 1024.0) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

pub fn to_half(number: f64) -> u16 {
    let exponent = ((number.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(-14, 16);
    // A mantissa that rounds up to the next power of two carries into the exponent.
    let magnitude = f64::from((exponent + 14) << 10) + (number.abs() * 2f64.powi(10 - exponent)).round_ties_even();
    if number.is_nan() { 0x7e00 } else { (magnitude as u16).min(0x7c00) | u16::from(number.is_sign_negative()) << 15 }
}
