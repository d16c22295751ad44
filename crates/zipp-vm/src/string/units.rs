//! A borrowed run of code units.

use std::cmp::Ordering;
use zipp_syntax::text;

#[derive(Clone, Copy)]
pub enum Units<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl<'a> Units<'a> {
    pub fn with_wtf8<T>(text: &[u8], consume: impl FnOnce(Units) -> T) -> T {
        if text.is_ascii() { consume(Units::Latin1(text)) } else { consume(Units::Utf16(&text::to_utf16(text))) }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Units::Latin1(units) => units.len(),
            Units::Utf16(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Units::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Units::Utf16(units) => units.get(index).copied(),
        }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> u16 {
        self.get(index).expect("the index is in range")
    }

    #[inline(always)]
    pub fn slice(self, range: std::ops::Range<usize>) -> Units<'a> {
        match self {
            Units::Latin1(units) => Units::Latin1(&units[range]),
            Units::Utf16(units) => Units::Utf16(&units[range]),
        }
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'a {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// Returns the index of the first code unit from `start` on that satisfies `predicate`.
    #[inline(always)]
    pub fn find(self, start: usize, predicate: impl Fn(u16) -> bool) -> Option<usize> {
        let offset = match self {
            Units::Latin1(units) => units.get(start..)?.iter().position(|&unit| predicate(unit.into())),
            Units::Utf16(units) => units.get(start..)?.iter().position(|&unit| predicate(unit)),
        };
        offset.map(|offset| start + offset)
    }

    /// Iterates over the code points. A lone surrogate is returned unchanged.
    pub fn iter_code_points(self) -> impl Iterator<Item = u32> + 'a {
        char::decode_utf16(self.iter()).map(|c| c.map_or_else(|error| error.unpaired_surrogate().into(), u32::from))
    }

    #[inline]
    pub fn fits_latin1(self) -> bool {
        match self {
            Units::Latin1(_) => true,
            Units::Utf16(units) => match units.last_chunk::<8>() {
                // Whole vectors, of which the last overlaps, leave no tail to loop over.
                Some(last) => {
                    let fits = |chunk: &[u16; 8]| chunk.iter().fold(0, |all, unit| all | unit) < 256;
                    fits(last) && units.as_chunks().0.iter().all(fits)
                }
                None => units.iter().all(|&unit| unit < 256),
            },
        }
    }

    /// Returns the range that remains after trimming white space and line terminators at the `start`, the `end` or
    /// both.
    pub fn get_trimmed_range(self, start: bool, end: bool) -> std::ops::Range<usize> {
        let is_space = |&unit: &u16| text::is_white_space(unit.into()) || text::is_line_terminator(unit.into());
        let first = if start { self.iter().take_while(is_space).count() } else { 0 };
        let trailing = if end && first < self.len() { self.iter().rev().take_while(is_space).count() } else { 0 };
        first..self.len() - trailing
    }

    pub fn compare(self, other: Units) -> Ordering {
        match (self, other) {
            (Units::Latin1([left, ..]), Units::Latin1([right, ..])) if left != right => left.cmp(right),
            (Units::Latin1(left), Units::Latin1(right)) => left.cmp(right),
            _ => self.iter().cmp(other.iter()),
        }
    }

    pub fn to_wtf8(self) -> Vec<u8> {
        match self {
            Units::Latin1(units) if units.is_ascii() => units.to_vec(),
            _ => {
                let mut bytes = Vec::with_capacity(self.len() + 8);
                let mut start = 0;
                while start < self.len() {
                    let end = self.find(start, |unit| unit >= 0x80).unwrap_or(self.len());
                    match self.slice(start..end) {
                        Units::Latin1(ascii) => bytes.extend_from_slice(ascii),
                        Units::Utf16(ascii) => bytes.extend(ascii.iter().map(|&unit| unit as u8)),
                    }
                    if let Some(unit) = self.get(end) {
                        text::push_code_point(&mut bytes, unit.into());
                    }
                    start = end + 1;
                }
                bytes
            }
        }
    }

    /// Returns the text, with lone surrogates replaced.
    pub fn to_utf8(self) -> String {
        match self {
            Units::Latin1(_) => String::from_utf8(self.to_wtf8()).expect("Latin-1 has no surrogates"),
            Units::Utf16(units) => String::from_utf16_lossy(units),
        }
    }

    /// Writes the units at the given width, and returns the address after them.
    ///
    /// # Safety
    /// `address` must be aligned for the width, and valid for writing all the code units.
    #[inline(always)]
    pub(super) unsafe fn write_to(self, address: usize, wide: bool) -> usize {
        let narrow_out = address as *mut u8;
        let wide_out = address as *mut u16;
        // SAFETY: the caller provides the space.
        unsafe {
            match (self, wide) {
                (Units::Latin1(units), false) => copy_bytes(units, narrow_out),
                (Units::Utf16(units), true) => wide_out.copy_from_nonoverlapping(units.as_ptr(), units.len()),
                (Units::Latin1(units), true) => {
                    for (i, &u) in units.iter().enumerate() {
                        wide_out.add(i).write(u.into());
                    }
                }
                (Units::Utf16(units), false) => narrow_units(units, narrow_out),
            }
        }
        address + (self.len() << usize::from(wide))
    }
}

/// Copies `text` to `out`. Most strings are short, and two overlapping moves are faster than a call to `memcpy`.
///
/// # Safety
/// `out` must be valid for writing `text.len()` bytes.
#[inline(always)]
unsafe fn copy_bytes(text: &[u8], out: *mut u8) {
    let from = text.as_ptr();
    let length = text.len();
    // SAFETY: each move is within the first `length` bytes.
    let ends = |width: usize| unsafe {
        out.copy_from_nonoverlapping(from, width);
        out.add(length - width).copy_from_nonoverlapping(from.add(length - width), width);
    };
    match length {
        8..=16 => ends(8),
        4..8 => ends(4),
        2..4 => ends(2),
        1 => ends(1),
        0 => {}
        17..=32 => ends(16),
        // SAFETY: the caller provides the space.
        _ => unsafe { out.copy_from_nonoverlapping(from, length) },
    }
}

/// Writes the low byte of each unit.
///
/// # Safety
/// `out` must be valid for writing `units.len()` bytes.
#[inline(always)]
unsafe fn narrow_units(units: &[u16], out: *mut u8) {
    // SAFETY: each write is within the first `units.len()` bytes.
    unsafe {
        let Some(last) = units.last_chunk::<8>() else {
            return units.iter().enumerate().for_each(|(at, &unit)| out.add(at).write(unit as u8));
        };
        let write = |at: usize, chunk: &[u16; 8]| out.add(at).cast::<[u8; 8]>().write(chunk.map(|unit| unit as u8));
        for (index, chunk) in units.as_chunks().0.iter().enumerate() {
            write(8 * index, chunk);
        }
        write(units.len() - 8, last);
    }
}

/// Most strings are short, and two overlapping comparisons are faster than a call to `memcmp`.
#[inline(always)]
fn are_bytes_equal(left: &[u8], right: &[u8]) -> bool {
    fn are_ends_equal<const WIDTH: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<WIDTH>() == right.first_chunk() && left.last_chunk::<WIDTH>() == right.last_chunk()
    }
    left.len() == right.len()
        && match left.len() {
            8..=16 => are_ends_equal::<8>(left, right),
            4..8 => are_ends_equal::<4>(left, right),
            2..4 => are_ends_equal::<2>(left, right),
            _ => left == right,
        }
}

#[inline(never)]
fn are_mixed_units_equal(left: Units, right: Units) -> bool {
    left.len() == right.len() && left.iter().eq(right.iter())
}

impl PartialEq for Units<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Units::Latin1(left), Units::Latin1(right)) => are_bytes_equal(left, right),
            (Units::Utf16(left), Units::Utf16(right)) => left == right,
            (left, right) => are_mixed_units_equal(left, right),
        }
    }
}
