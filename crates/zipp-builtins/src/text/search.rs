//! Finds one string in another, whatever their widths.

use memchr::memmem;
use std::borrow::Cow;
use zipp_vm::Units;

/// In a text of no more than this many bytes, it is quickest to try each index.
const SHORT: usize = 128;

/// The needle's bytes at the haystack's width. `None` if it cannot occur there.
fn get_needle_bytes<'a>(haystack: Units, needle: Units<'a>) -> Option<Cow<'a, [u8]>> {
    Some(match (haystack, needle) {
        (Units::Latin1(_), Units::Latin1(_)) | (Units::Utf16(_), Units::Utf16(_)) => get_bytes(needle).into(),
        (Units::Utf16(_), _) => needle.iter().flat_map(u16::to_ne_bytes).collect(),
        (Units::Latin1(_), _) => needle.iter().map(|unit| u8::try_from(unit).ok()).collect::<Option<_>>()?,
    })
}

fn get_bytes(text: Units<'_>) -> &[u8] {
    match text {
        Units::Latin1(bytes) => bytes,
        Units::Utf16(units) => bytemuck::cast_slice(units),
    }
}

fn get_unit_size(text: Units) -> usize {
    if matches!(text, Units::Latin1(_)) { 1 } else { 2 }
}

/// <https://tc39.es/ecma262/#sec-stringindexof>
#[inline]
pub(super) fn index_of(haystack: Units, needle: Units, from: usize) -> Option<usize> {
    if from + needle.len() > haystack.len() {
        return None;
    }
    match (haystack, needle) {
        (Units::Latin1(text), Units::Latin1(&[byte])) if text.len() - from < 16 => {
            text[from..].iter().position(|&other| other == byte).map(|at| from + at)
        }
        (Units::Latin1(text), Units::Latin1(&[byte])) => memchr::memchr(byte, &text[from..]).map(|at| from + at),
        (Units::Latin1(text), Units::Utf16(&[unit])) => {
            memchr::memchr(u8::try_from(unit).ok()?, &text[from..]).map(|at| from + at)
        }
        (Units::Utf16(text), _) if needle.len() == 1 => find_unit(&text[from..], needle.at(0)).map(|at| from + at),
        _ => search(haystack, needle, from),
    }
}

fn find_unit(text: &[u16], expected: u16) -> Option<usize> {
    // The larger of its bytes is usually the rarer, and memchr has wider vectors than the loop below.
    let [low, high] = expected.to_le_bytes();
    let at = memchr::memchr(low.max(high), bytemuck::cast_slice(text))? / 2;
    if text[at] == expected { Some(at) } else { scan_for_unit(&text[at..], expected).map(|found| at + found) }
}

fn scan_for_unit(text: &[u16], expected: u16) -> Option<usize> {
    // Testing a whole block without stopping early lets the compiler use vector instructions.
    let lacks = |block: &&[u16; 32]| block.iter().fold(0, |found, &unit| found | u16::from(unit == expected)) == 0;
    let start = 32 * text.as_chunks().0.iter().take_while(lacks).count();
    text[start..].iter().position(|&unit| unit == expected).map(|at| start + at)
}

/// Looks for the first and last characters of a needle, at as many places at once as a word holds. `SIZE` is a character's.
#[inline(always)]
fn scan<const SIZE: usize>(text: &[u8], needle: Units, is_at: impl Fn(usize) -> bool) -> Option<usize> {
    let ones = u64::MAX / ((1 << (8 * SIZE)) - 1);
    let gap = (needle.len() - 1) * SIZE;
    let Some(last) = text.len().checked_sub(gap + 8) else {
        return (0..(text.len() - gap) / SIZE).find(|&at| is_at(at));
    };
    let word = |at: usize| u64::from_le_bytes(*text[at..].first_chunk().expect("it is no later than the last"));
    let [first, end] = [0, needle.len() - 1].map(|at| {
        let unit = if SIZE == 1 { needle.at(at) & 0xff } else { needle.at(at).to_le() };
        u64::from(unit) * ones
    });
    for at in (0..last + 8).step_by(8).map(|at| at.min(last)) {
        let differences = (word(at) ^ first) | (word(at + gap) ^ end);
        let mut candidates = differences.wrapping_sub(ones) & !differences & ones << (8 * SIZE - 1);
        while candidates != 0 {
            let match_index = (at + candidates.trailing_zeros() as usize / 8) / SIZE;
            if is_at(match_index) {
                return Some(match_index);
            }
            candidates &= candidates - 1;
        }
    }
    None
}

fn search(haystack: Units, needle: Units, mut from: usize) -> Option<usize> {
    if needle.is_empty() {
        return Some(from);
    }
    let rest = haystack.slice(from..haystack.len());
    if get_bytes(rest).len() <= SHORT {
        let text = get_bytes(rest);
        let is_at = |at: usize| rest.slice(at..at + needle.len()) == needle;
        let found =
            if get_unit_size(rest) == 1 { scan::<1>(text, needle, is_at) } else { scan::<2>(text, needle, is_at) };
        return found.map(|at| from + at);
    }
    // Setting up a real search costs more than trying the first few places where the first character is.
    let end = haystack.len() + 1 - needle.len();
    for _ in 0..4 {
        from = index_of(haystack.slice(0..end), needle.slice(0..1), from)?;
        if haystack.slice(from..from + needle.len()) == needle {
            return Some(from);
        }
        from += 1;
    }
    let text = get_bytes(haystack);
    let size = get_unit_size(haystack);
    let needle = get_needle_bytes(haystack, needle)?;
    let mut at = from * size;
    loop {
        at += memmem::find(&text[at..], &needle)?;
        if at.is_multiple_of(size) {
            return Some(at / size);
        }
        at += 1;
    }
}

/// The last occurrence that starts at or before `from`.
pub(super) fn last_index_of(haystack: Units, needle: Units, from: usize) -> Option<usize> {
    let text = get_bytes(haystack);
    let size = get_unit_size(haystack);
    let needle = get_needle_bytes(haystack, needle)?;
    let mut end = text.len().min(from * size + needle.len());
    loop {
        let at = match *needle {
            [byte] => memchr::memrchr(byte, &text[..end])?,
            _ => memmem::rfind(&text[..end], &needle)?,
        };
        if at.is_multiple_of(size) {
            return Some(at / size);
        }
        end = at + needle.len() - 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_texts_of_either_width_match_naive_search() {
        let mut state = 1u64;
        let mut random = |limit: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % limit
        };
        for _ in 0..50_000 {
            let [text, needle] = [150, 5].map(|limit| {
                let length = random(limit);
                let letters = 2 + random(4);
                (0..length).map(|_| [0, 1, 0x80, 0x100, 0x8001][random(letters)]).collect::<Vec<u16>>()
            });
            let from = random(text.len() + 1);
            let expected = (from..=text.len()).find(|&at| text[at..].starts_with(&needle));
            let [narrow_text, narrow_needle] = [&text, &needle]
                .map(|units| units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<Vec<_>>>());
            for haystack in narrow_text.as_deref().map(Units::Latin1).into_iter().chain([Units::Utf16(&text)]) {
                for pattern in narrow_needle.as_deref().map(Units::Latin1).into_iter().chain([Units::Utf16(&needle)]) {
                    assert_eq!(index_of(haystack, pattern, from), expected, "{text:?} {needle:?} {from}");
                }
            }
        }
    }
}
