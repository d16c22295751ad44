//! Case-insensitive character equivalence.
//!
//! Both relations are derived from std's case mappings. ASCII needs no table; the rest is built on
//! first use.

use crate::CharSet;
use std::{collections::BTreeMap, sync::LazyLock};

const LAST_CASED: char = '\u{1FFFF}';

/// <https://tc39.es/ecma262/#sec-runtime-semantics-canonicalize-ch>, up to the choice of representative.
pub(crate) fn canonicalize(c: u32, unicode: bool) -> u32 {
    let Some(c) = char::from_u32(c) else { return c };
    let upper = get_single_char(c.to_uppercase()).unwrap_or(c);
    u32::from(match c {
        _ if !unicode && (c > '\u{FFFF}' || upper.is_ascii() != c.is_ascii()) => c,
        _ if !unicode => upper,
        // Where simple case folding differs from a round trip through upper case.
        '\u{131}' => c,
        '\u{1FD3}' => '\u{390}',
        '\u{1FE3}' => '\u{3B0}',
        '\u{FB05}' => '\u{FB06}',
        _ => get_single_char(upper.to_lowercase()).unwrap_or(upper),
    })
}

fn get_single_char(mut mapping: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if mapping.len() == 1 { mapping.next() } else { None }
}

/// Returns `set` extended with every character that is case-equivalent to a member.
pub(crate) fn compute_case_closure(set: &CharSet, unicode: bool) -> CharSet {
    let mut ranges = set.get_ranges().to_vec();
    if set.has_above(0x7F) {
        static LEGACY: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| get_equivalent_pairs(false));
        static FOLDED: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| get_equivalent_pairs(true));
        let pairs = if unicode { &*FOLDED } else { &*LEGACY };
        for &(first, last) in set.get_ranges() {
            let inside = pairs[pairs.partition_point(|pair| pair.0 < first)..].iter().take_while(|pair| pair.0 <= last);
            ranges.extend(inside.filter(|pair| !(first..=last).contains(&pair.1)).map(|pair| (pair.1, pair.1)));
        }
    } else {
        for &(first, last) in set.get_ranges() {
            for (a, z) in [(0x41, 0x5A), (0x61, 0x7A)] {
                if first <= z && last >= a {
                    ranges.push((first.max(a) ^ 0x20, last.min(z) ^ 0x20));
                }
            }
        }
        for (letter, other) in [(0x4B, 0x212A), (0x53, 0x17F)] {
            if unicode && (set.contains(letter) || set.contains(letter ^ 0x20)) {
                ranges.push((other, other));
            }
        }
    }
    CharSet::from_ranges(ranges)
}

/// Returns every ordered pair of case-equivalent characters, sorted.
fn get_equivalent_pairs(unicode: bool) -> Vec<(u32, u32)> {
    let mut classes = BTreeMap::<u32, Vec<u32>>::new();
    // Title-case letters are neither upper nor lower case, and all lie below U+2000.
    for c in ('\0'..=LAST_CASED).filter(|c| *c < '\u{2000}' || c.is_lowercase() || c.is_uppercase()).map(u32::from) {
        let canonical = canonicalize(c, unicode);
        if canonical != c {
            classes.entry(canonical).or_insert_with(|| vec![canonical]).push(c);
        }
    }
    let mut pairs = Vec::new();
    for class in classes.values() {
        for &a in class {
            pairs.extend(class.iter().filter(|&&b| a != b).map(|&b| (a, b)));
        }
    }
    pairs.sort_unstable();
    pairs
}
