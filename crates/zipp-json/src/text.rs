//! Reads text of either width as bytes. Nothing wide means anything to JSON, so all of it reads as 255.

use zipp_vm::Units;

pub(crate) trait Unit: Copy + Into<u16> + PartialEq + Eq + std::hash::Hash {
    fn as_units(text: &[Self]) -> Units<'_>;

    fn to_byte(self) -> u8;
}

impl Unit for u8 {
    fn as_units(text: &[u8]) -> Units<'_> {
        Units::Latin1(text)
    }

    fn to_byte(self) -> u8 {
        self
    }
}

impl Unit for u16 {
    fn as_units(text: &[u16]) -> Units<'_> {
        Units::Utf16(text)
    }

    fn to_byte(self) -> u8 {
        self.min(255) as u8
    }
}

/// Evaluates an expression with `$text` as a slice of whichever width the units have.
macro_rules! either_width {
    ($units:expr, |$text:ident| $body:expr) => {
        match $units {
            zipp_vm::Units::Latin1($text) => $body,
            zipp_vm::Units::Utf16($text) => $body,
        }
    };
}
pub(crate) use either_width;

/// Zero past the end.
#[inline(always)]
pub(crate) fn get_byte_at<U: Unit>(text: &[U], position: usize) -> u8 {
    text.get(position).map_or(0, |unit| unit.to_byte())
}

/// The characters from a position on, with spaces past the end.
#[inline(always)]
pub(crate) fn get_bytes_at<U: Unit, const N: usize>(text: &[U], position: usize) -> [u8; N] {
    #[inline(never)]
    fn get_padded_block<U: Unit, const N: usize>(rest: &[U]) -> [u8; N] {
        let mut bytes = [b' '; N];
        for (byte, unit) in bytes.iter_mut().zip(rest) {
            *byte = unit.to_byte();
        }
        bytes
    }
    let rest = &text[position..];
    let Some(units) = rest.first_chunk::<N>() else { return get_padded_block(rest) };
    let mut bytes = [0; N];
    for index in 0..N {
        bytes[index] = units[index].to_byte();
    }
    bytes
}

pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// The first position from `position` on that has no white space.
#[inline(always)]
pub(crate) fn skip_space<U: Unit>(text: &[U], mut position: usize) -> usize {
    while is_space(get_byte_at(text, position)) {
        position += 1;
        // Indentation comes in runs.
        if text.len() - position >= 16 {
            position += crate::simd::count_leading_spaces(get_bytes_at(text, position));
        }
    }
    position
}

/// The range without white space at either end.
pub(crate) fn trim_whitespace<U: Unit>(text: &[U], range: std::ops::Range<usize>) -> std::ops::Range<usize> {
    let start = skip_space(text, range.start).min(range.end);
    start..range.end - text[start..range.end].iter().rev().take_while(|unit| is_space(unit.to_byte())).count()
}

/// Whether a character stands for itself inside a string.
pub(crate) fn is_plain(unit: u16) -> bool {
    unit >= 0x20 && unit != 0x22 && unit != 0x5c
}

/// Where the run of plain characters that starts at `position` ends.
#[inline(always)]
pub(crate) fn skip_plain<U: Unit>(text: &[U], mut position: usize) -> usize {
    while text.len() - position >= 16 {
        let count = crate::simd::plain_prefix(get_bytes_at(text, position));
        position += count;
        if count < 16 {
            return position;
        }
    }
    position + text[position..].iter().take_while(|&&unit| is_plain(unit.into())).count()
}
