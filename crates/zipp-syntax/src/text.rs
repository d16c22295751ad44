//! Character classes, and WTF-8: UTF-8 that may also hold lone surrogates, as JavaScript strings do.

pub fn is_line_terminator(c: u32) -> bool {
    matches!(c, 0x0a | 0x0d | 0x2028 | 0x2029)
}

pub fn is_white_space(c: u32) -> bool {
    matches!(c, 0x09 | 0x0b | 0x0c | 0x20 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x202f | 0x205f | 0x3000 | 0xfeff)
}

pub fn is_identifier_start(c: u32) -> bool {
    char::from_u32(c).is_some_and(|c| matches!(c, '$' | '_') || unicode_id_start::is_id_start(c))
}

pub fn is_identifier_part(c: u32) -> bool {
    char::from_u32(c).is_some_and(|c| matches!(c, '$' | '\u{200c}' | '\u{200d}') || unicode_id_start::is_id_continue(c))
}

/// The first code point of `bytes`, and its length.
pub fn decode_code_point(bytes: &[u8]) -> (u32, usize) {
    let lead = bytes[0];
    if lead < 0x80 {
        return (lead.into(), 1);
    }
    let length = lead.leading_ones() as usize;
    let start = u32::from(lead & (0x7f >> length));
    (bytes[1..length].iter().fold(start, |c, &byte| c << 6 | u32::from(byte & 0x3f)), length)
}

/// Appends a code point, joining a trail surrogate to a lead surrogate before it.
pub fn push_code_point(text: &mut Vec<u8>, mut c: u32) {
    if let (0xdc00..=0xdfff, &[.., 0xed, 0xa0..=0xaf, _]) = (c, text.as_slice()) {
        let lead = decode_code_point(&text[text.len() - 3..]).0;
        text.truncate(text.len() - 3);
        c = 0x10000 + ((lead - 0xd800) << 10) + (c - 0xdc00);
    }
    match char::from_u32(c) {
        Some(c) if c.is_ascii() => text.push(c as u8),
        Some(c) => text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        None => text.extend_from_slice(&[0xed, 0x80 | (c >> 6 & 0x3f) as u8, 0x80 | (c & 0x3f) as u8]),
    }
}

pub fn to_utf16(mut text: &[u8]) -> Vec<u16> {
    let mut units = Vec::with_capacity(text.len());
    while !text.is_empty() {
        let (c, length) = decode_code_point(text);
        match char::from_u32(c) {
            Some(c) if c > '\u{ffff}' => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            _ => units.push(c as u16),
        }
        text = &text[length..];
    }
    units
}

/// The value of digits in a radix that is a power of two, correctly rounded.
pub fn binary_digits_to_f64(digits: impl Iterator<Item = u32>, radix: u32) -> f64 {
    let bits = radix.trailing_zeros();
    let mut mantissa = 0u64;
    let mut exponent = 0i32;
    for digit in digits {
        if mantissa.leading_zeros() >= bits {
            mantissa = mantissa << bits | u64::from(digit);
        } else {
            // Digits that do not fit matter only to break a tie.
            mantissa |= u64::from(digit != 0);
            exponent = exponent.saturating_add(bits as i32);
        }
    }
    mantissa as f64 * 2f64.powi(exponent)
}
