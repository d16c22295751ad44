//! Finite numbers that are not negative, as digits of a chosen count or radix.

use zipp_vm::bigint::IBig;

/// More digits than any number's exact decimal expansion has.
const EXACT: usize = 1100;

/// Keeps `count` digits, rounding a half up, and returns whether that carried into a new leading digit.
fn round_half_up(digits: &mut String, count: usize) -> bool {
    let rounds_up = digits.as_bytes()[count] >= b'5';
    digits.truncate(count);
    if !rounds_up {
        return false;
    }
    digits.truncate(digits.trim_end_matches('9').len());
    let last = digits.pop();
    let zeros = count - digits.len();
    digits.push(last.map_or('1', |digit| char::from(digit as u8 + 1)));
    digits.extend(std::iter::repeat_n('0', zeros - usize::from(last.is_some())));
    last.is_none()
}

/// The number times ten to the `fraction_digits`, with a half rounded up. Everyday numbers scale exactly within 128 bits.
fn scale_to_integer(number: f64, fraction_digits: usize) -> Option<u64> {
    let mantissa = number.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let shift = 1075 - (number.to_bits() >> 52) as i32;
    let factor = 10u64.checked_pow(fraction_digits as u32).filter(|_| (1..128).contains(&shift))?;
    u64::try_from(((u128::from(mantissa) * u128::from(factor)) >> (shift - 1)).div_ceil(2)).ok()
}

/// An integer, with a point before its last `fraction_digits` digits, which are fewer than twenty.
#[inline(always)]
fn format_integer(mut rest: u64, radix: u64, fraction_digits: usize) -> String {
    let mut text = [b'.'; 64];
    let mut start = 64;
    while rest > 0 || text.len() - start <= fraction_digits {
        start -= 1 + usize::from(fraction_digits > 0 && text.len() - start == fraction_digits);
        text[start] = b"0123456789abcdefghijklmnopqrstuvwxyz"[(rest % radix) as usize];
        rest /= radix;
    }
    String::from_utf8(text[start..].to_vec()).expect("digits are ASCII")
}

/// The first `count` significant digits and the number of them that follow the point, where that is quick to find.
/// That number is negative if integer digits are left out.
fn get_leading_digits(number: f64, count: usize) -> Option<(u64, i32)> {
    // The power of two gives the power of ten, or one less. Digits that are neither too few nor all but too many confirm it.
    let estimate = (((number.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    [estimate, estimate + 1].into_iter().find_map(|exponent| {
        let fraction_digits = count as i32 - 1 - exponent;
        let digits = match usize::try_from(fraction_digits) {
            Ok(fraction_digits) => scale_to_integer(number, fraction_digits)?,
            // Half a unit is an integer here, so the fraction cannot change the rounding.
            Err(_) => 10u64
                .checked_pow(fraction_digits.unsigned_abs())
                .filter(|_| number < 1e18)
                .map(|unit| (number as u64 + unit / 2) / unit)?,
        };

        let has_count = |digits: u64| digits.checked_ilog10() == Some(count as u32 - 1);
        (has_count(digits) && has_count(digits - 1)).then_some((digits, fraction_digits))
    })
}

/// `count` significant digits without an exponent, for an everyday number that is written so.
pub(super) fn format_plain_significant(number: f64, count: usize) -> Option<String> {
    get_leading_digits(number, count)
        .filter(|found| (0..count as i32 + 6).contains(&found.1))
        .map(|(digits, fraction_digits)| format_integer(digits, 10, fraction_digits as usize))
}

/// The number with exactly `fraction_digits` digits after the point.
pub(super) fn format_fixed(number: f64, fraction_digits: usize) -> String {
    if let Some(digits) = scale_to_integer(number, fraction_digits) {
        return format_integer(digits, 10, fraction_digits);
    }
    // Only a tie needs care, since the standard library sends it to the even digit.
    if number * 2f64.powi(fraction_digits as i32 + 1) % 2.0 != 1.0 {
        return format!("{number:.fraction_digits$}");
    }
    let mut digits = format!("{number:.*}", fraction_digits + 1).replace('.', "");
    let count = digits.len() - 1;
    round_half_up(&mut digits, count);
    with_point(&digits, (digits.len() - fraction_digits) as i32)
}

/// The first `count` significant digits, or as few as identify the number, and the first one's exponent.
pub(super) fn get_significant_digits(number: f64, count: Option<usize>) -> (String, i32) {
    let split = |text: String| {
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
    };
    let Some(count) = count else { return zipp_vm::number::with_text(number, get_digits) };
    if let Some((digits, fraction_digits)) = get_leading_digits(number, count) {
        return (digits.to_string(), count as i32 - 1 - fraction_digits);
    }
    let (mut digits, mut exponent) = split(format!("{number:.count$e}"));
    if digits.ends_with('5') {
        (digits, exponent) = split(format!("{number:.EXACT$e}"));
    }
    exponent += i32::from(round_half_up(&mut digits, count));
    digits.truncate(count);
    (digits, exponent)
}

/// The significant digits in a number's usual text, and the first one's exponent.
fn get_digits(text: &[u8]) -> (String, i32) {
    let text = std::str::from_utf8(text).expect("digits are ASCII");
    let (mantissa, exponent) =
        text.split_once('e').map_or((text, 0), |(left, right)| (left, right.parse().unwrap_or(0)));
    let integer_digits = mantissa.find('.').unwrap_or(mantissa.len());
    let digits = mantissa.replace('.', "");
    match digits.find(|digit| digit != '0') {
        Some(first) => {
            (digits[first..].trim_end_matches('0').into(), exponent + integer_digits as i32 - first as i32 - 1)
        }
        None => (digits, 0),
    }
}

/// Puts the point after `integer_digits` digits, adding zeros if that is outside them.
pub(super) fn with_point(digits: &str, integer_digits: i32) -> String {
    match integer_digits.unsigned_abs() as usize {
        zeros if integer_digits <= 0 => format!("0.{}{digits}", "0".repeat(zeros)),
        integer_digits if integer_digits >= digits.len() => format!("{digits:0<integer_digits$}"),
        integer_digits => [&digits[..integer_digits], ".", &digits[integer_digits..]].concat(),
    }
}

/// The number in a radix other than ten, with as few fraction digits as identify it.
pub(super) fn format_in_radix(number: f64, radix: u32) -> String {
    if number < 1e18 && number as i64 as f64 == number {
        // A constant radix needs no division.
        return if radix == 16 {
            format_integer(number as u64, 16, 0)
        } else {
            format_integer(number as u64, radix.into(), 0)
        };
    }
    let mut integer_digits = number.trunc();
    let mut rest = number.fract();
    let mut fraction = smallvec::SmallVec::<u32, 24>::new();
    let mut slack = ((number.next_up() - number) / 2.0).max(0f64.next_up());
    while rest >= slack {
        (rest, slack) = (rest * f64::from(radix), slack * f64::from(radix));
        let digit = rest as u32;
        fraction.push(digit);
        rest -= f64::from(digit);
        if (rest > 0.5 || (rest == 0.5 && digit % 2 == 1)) && rest + slack > 1.0 {
            while fraction.pop_if(|digit| *digit + 1 == radix).is_some() {}
            match fraction.last_mut() {
                Some(digit) => *digit += 1,
                None => integer_digits += 1.0,
            }
            break;
        }
    }
    let mut text = if integer_digits < 1e18 {
        format_integer(integer_digits as u64, radix.into(), 0)
    } else {
        IBig::try_from(integer_digits).unwrap_or_default().in_radix(radix as _).to_string()
    };
    text.reserve(1 + fraction.len());
    text.extend((!fraction.is_empty()).then_some('.'));
    text.extend(fraction.iter().filter_map(|&digit| char::from_digit(digit, radix)));
    text
}

/// Decimal text, with any sign and fraction, with commas between its thousands.
pub(super) fn format_grouped(text: &str) -> String {
    let start = usize::from(text.starts_with('-'));
    let end = text.find('.').unwrap_or(text.len());
    let comma = |index: usize| (index > start && index < end && (end - index).is_multiple_of(3)).then_some(',');
    text.char_indices().flat_map(|(index, digit)| comma(index).into_iter().chain([digit])).collect()
}

/// `digits`, with the point after `integer_digits` of them, rounded to no more than `fraction_digits` places.
pub(super) fn format_max_fraction_digits(digits: String, integer_digits: i32, fraction_digits: usize) -> String {
    let text = with_point(&digits, integer_digits);
    let Some(point) = text.find('.').filter(|point| text.len() > point + 1 + fraction_digits) else { return text };
    let mut digits = text.replace('.', "");
    let integer_digits = point + usize::from(round_half_up(&mut digits, point + fraction_digits));
    with_point(&digits, integer_digits as i32).trim_end_matches('0').trim_end_matches('.').into()
}
