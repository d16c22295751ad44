//! Numbers to and from text, and the conversions that wrap.

use crate::{Context, Str, Units};

/// 2⁵³ − 1.
pub const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// <https://tc39.es/ecma262/#sec-toint32>
#[inline]
pub extern "C" fn to_int32(number: f64) -> i32 {
    if number.abs() < 9.2e18 {
        // SAFETY: it is in range, so the checks that `as` makes can go.
        return unsafe { number.to_int_unchecked::<i64>() } as i32;
    }
    // The number is an integer or not finite, and only the lowest bits of its mantissa can matter.
    let shift = (number.to_bits() >> 52 & 0x7ff) as u32 - 1075;
    let low = (number.to_bits() as u32).checked_shl(shift).unwrap_or(0) as i32;
    if number < 0.0 { low.wrapping_neg() } else { low }
}

/// The eight digits of a number below a hundred million, as values, the first in the lowest byte.
#[inline(always)]
fn encode_eight_digits(number: u32) -> u64 {
    let four = |number: u32| u64::from(encode_two_digits(number / 100) | encode_two_digits(number % 100) << 16);
    four(number / 10_000) | four(number % 10_000) << 32
}

/// The two digits of a number below a hundred, in the same form.
#[inline(always)]
fn encode_two_digits(number: u32) -> u32 {
    const PAIRS: &[u16; 128] = &{
        let mut pairs = [0; 128];
        let mut number = 0;
        while number < 100 {
            pairs[number as usize] = (number / 10) | (number % 10) << 8;
            number += 1;
        }
        pairs
    };
    PAIRS[number as usize % 128].into()
}

/// An integer's text, first character lowest, and its length. Any bytes after it are unspecified.
#[inline(always)]
pub fn format_int32(int: i32) -> (u128, usize) {
    const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
    let magnitude = int.unsigned_abs();
    let (text, length) = if magnitude < 10_000 {
        let length = 1 + u32::from(magnitude >= 10) + u32::from(magnitude >= 100) + u32::from(magnitude >= 1000);
        (
            u128::from(
                (encode_two_digits(magnitude / 100) | encode_two_digits(magnitude % 100) << 16) >> (32 - 8 * length)
                    | ZEROS as u32,
            ),
            length,
        )
    } else if magnitude < 100_000_000 {
        let digits = encode_eight_digits(magnitude);
        let leading = (digits | 1 << 56).trailing_zeros() / 8;
        (u128::from(digits >> (8 * leading) | ZEROS), 8 - leading)
    } else {
        let high = encode_eight_digits(magnitude / 100_000_000);
        let low = u128::from(encode_eight_digits(magnitude % 100_000_000) | ZEROS);
        if magnitude < 1_000_000_000 {
            (u128::from(high >> 56 | 0x30) | low << 8, 9)
        } else {
            (u128::from(high >> 48 | 0x3030) | low << 16, 10)
        }
    };
    if int < 0 { (text << 8 | u128::from(b'-'), length as usize + 1) } else { (text, length as usize) }
}

/// The same for a number that is an int32, or that has at most eight digits before its point and six after.
#[inline(always)]
pub fn format_short_number(number: f64) -> Option<(u128, usize)> {
    let int = number as i32;
    if f64::from(int) == number {
        return Some(format_int32(int));
    }
    // If a decimal of at most fifteen digits gives the number back, no other that short does.
    let millionths = (number.abs() * 1e6 + 0.5) as i64;
    if millionths >= 100_000_000_000_000 || millionths as f64 / 1e6 != number.abs() {
        return None;
    }
    let (whole, length) = format_int32(int.abs());
    let fraction = encode_eight_digits((millionths - i64::from(int.abs()) * 1_000_000) as u32) >> 16;
    let tail = (fraction | u64::from_le_bytes([b'0'; 8])) << 8 | u64::from(b'.');
    let text = whole & u128::from(u64::MAX >> (64 - 8 * length)) | u128::from(tail) << (8 * length);
    let length = length + 9 - fraction.leading_zeros() as usize / 8;
    Some(if number < 0.0 { (text << 8 | u128::from(b'-'), length + 1) } else { (text, length) })
}

/// Gives `consume` the number's shortest decimal text.
#[inline]
pub fn with_text<T>(number: f64, consume: impl FnOnce(&[u8]) -> T) -> T {
    match format_short_number(number) {
        Some((text, length)) => consume(&text.to_le_bytes()[..length]),
        // zmij is faster. In this range, its only difference from ECMAScript is the `.0` after an integer.
        None if (1e-4..1e15).contains(&number.abs()) => {
            let mut buffer = zmij::Buffer::new();
            let text = buffer.format_finite(number).as_bytes();
            consume(text.strip_suffix(b".0").unwrap_or(text))
        }
        None => consume(ryu_js::Buffer::new().format(number).as_bytes()),
    }
}

/// A direct-mapped cache of the strings of recently converted numbers. It references them weakly.
#[derive(Default)]
pub(crate) struct NumberStringCache(Option<Box<[NumberString; NumberStringCache::SIZE]>>);

/// The bits of a number, and its string.
type NumberString = (u64, Option<Str>);

impl NumberStringCache {
    const SIZE: usize = 1024;

    /// Consecutive integers get consecutive indexes.
    #[inline(always)]
    fn get_index(number: f64) -> usize {
        let int = number as i32;
        let hash = || (number.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize;
        (if f64::from(int) == number { int as usize } else { hash() }) % Self::SIZE
    }

    pub fn remove_dead(&mut self) {
        for (_, string) in self.0.iter_mut().flat_map(|entries| entries.iter_mut()) {
            *string = string.filter(|string| string.0.is_marked());
        }
    }
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-tostring>, in radix 10.
#[inline(always)]
pub fn to_string(cx: &mut Context, number: f64) -> Str {
    let index = NumberStringCache::get_index(number);
    match cx.number_strings.0.as_ref().map(|entries| entries[index]) {
        Some((bits, Some(string))) if bits == number.to_bits() => string,
        _ => create_cached_string(cx, number, index),
    }
}

#[inline(never)]
fn create_cached_string(cx: &mut Context, number: f64, index: usize) -> Str {
    let small = Some(number as u8).filter(|&small| f64::from(small) == number).map(usize::from);
    if let Some(small) = small
        && cx.atoms.small_numbers[small].is_none()
    {
        // A program that converts only a few small integers does not allocate the cache.
        let string = with_text(number, |text| cx.intern_atom(Units::Latin1(text)));
        return *cx.atoms.small_numbers[small].insert(string);
    }
    let string = match small.and_then(|small| cx.atoms.small_numbers[small]) {
        Some(string) => string,
        None => with_text(number, |text| Str::new(cx, Units::Latin1(text))),
    };
    let entries = cx.number_strings.0.get_or_insert_with(allocate_number_strings);
    entries[index] = (number.to_bits(), Some(string));
    string
}

#[cold]
fn allocate_number_strings() -> Box<[NumberString; NumberStringCache::SIZE]> {
    Box::new([(0, None); _])
}

/// The radix that a prefix such as `0x` selects, and the digits after it.
pub fn split_radix(text: &[u8]) -> (u32, &[u8]) {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        _ => (10, text),
    }
}

/// The longest decimal literal or `Infinity`, with any sign, at the start of `text`, and its length.
pub fn parse_decimal_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let sign = usize::from(matches!(text, [b'+' | b'-', ..]));
    match &text[sign..] {
        [b'0'..=b'9' | b'.', ..] => fast_float2::parse_partial(text).ok(),
        rest => rest
            .starts_with(b"Infinity")
            .then(|| (if text[0] == b'-' { -f64::INFINITY } else { f64::INFINITY }, sign + 8)),
    }
}

/// Parses `units` if they are at most nine Latin-1 decimal digits. No digits are zero.
#[inline(always)]
pub fn parse_short_integer(units: Units) -> Option<i32> {
    let Units::Latin1(digits) = units else { return None };
    if digits.len() > 9 {
        return None;
    }
    let mut value = 0;
    for digit in digits {
        let digit @ ..10 = digit.wrapping_sub(b'0') else { return None };
        value = 10 * value + i32::from(digit);
    }
    Some(value)
}

/// <https://tc39.es/ecma262/#sec-stringtonumber>
#[inline]
pub fn parse(units: Units) -> f64 {
    parse_short_integer(units).map_or_else(|| parse_numeric_literal(units), f64::from)
}

#[inline(never)]
fn parse_numeric_literal(units: Units) -> f64 {
    let converted;
    let text = match units.slice(units.get_trimmed_range(true, true)) {
        Units::Latin1(text) => text,
        wide => {
            converted = wide.to_wtf8();
            &converted
        }
    };
    match split_radix(text) {
        (10, []) => 0.0,
        (10, _) => {
            parse_decimal_prefix(text).filter(|parsed| parsed.1 == text.len()).map_or(f64::NAN, |parsed| parsed.0)
        }
        (radix, digits) if !digits.is_empty() && digits.iter().all(|&digit| char::from(digit).is_digit(radix)) => {
            zipp_syntax::text::binary_digits_to_f64(
                digits.iter().filter_map(|&digit| char::from(digit).to_digit(radix)),
                radix,
            )
        }
        _ => f64::NAN,
    }
}

/// An index or a length that a script chose. Where it does not fit, it stays larger than anything in memory.
#[inline(always)]
pub fn saturate_to_usize(index: u64) -> usize {
    if usize::BITS < 64 { index.min(1 << 31) as usize } else { index as usize }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_formatter_agrees_with_ryu() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let digit_count = random.u32(1..18);
            let number = random.i64(..) % 10i64.pow(digit_count);
            let number: f64 = format!("{number}e{}", random.i32(-24..8)).parse().unwrap();
            let expected = ryu_js::Buffer::new().format(number).to_owned();
            super::with_text(number, |text| assert_eq!(text, expected.as_bytes(), "{expected}"));
        }
    }
}
