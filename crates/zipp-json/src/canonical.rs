//! Finds the parts of a valid document that `JSON.stringify` would not write as they stand.
//!
//! It runs only when a document is first written out, since duplicate keys and long fractions cost more
//! to check than all the rest of the grammar. It may report a block that is in fact canonical.

use crate::simd::{self, Block, Pass};
use crate::text::{Unit, get_byte_at, get_bytes_at};
use crate::tokens::{BLOCK, Tokenizer, Tokens, iter_set_bits, start_of};
use std::hash::BuildHasher;
use zipp_vm::number;

/// An object with more keys than this is checked for duplicates by hashing.
const MAX_COMPARED_KEYS: usize = 48;

/// The numbers of the blocks that have anything that would change, in order.
pub(crate) fn find_irregular_blocks<U: Unit>(text: &[U]) -> Vec<u32> {
    simd::run(Checker(text))
}

/// The keys so far of one container.
#[derive(Clone, Copy, Default)]
struct OpenContainer {
    /// Where they start among the digests of the keys of all the open objects.
    base: usize,
    /// One bit for each, by a hash.
    filter: u64,
    /// The bits that were set twice.
    has_duplicates: u64,
}

struct Checker<'t, U>(&'t [U]);

impl<U: Unit> Pass for Checker<'_, U> {
    type Output = Vec<u32>;

    #[inline(always)]
    fn run<B: Block>(self) -> Vec<u32> {
        let text = self.0;
        let mut tokenizer = Tokenizer::default();
        let mut blocks = Vec::new();
        let mut keys = Vec::new();
        let mut open = Vec::new();
        let mut current = OpenContainer::default();
        let mut last_quote = 0;
        for base in (0..text.len()).step_by(BLOCK) {
            let (block, t) = tokenizer.next::<B, U>(text, base);
            let padding = u64::MAX.checked_shl((text.len() - base).min(BLOCK) as u32).unwrap_or(0);
            let mut irregular = t.spaces & !padding != 0 || has_lone_surrogate(text, base);
            for position in iter_set_bits(t.escaped) {
                irregular |= matches!(get_byte_at(text, base + position), b'/' | b'u');
            }
            for position in iter_set_bits(if irregular { 0 } else { find_noncanonical_number_candidates(block, &t) }) {
                irregular |= !is_canonical_number(text, base + start_of(t.scalar_starts, position));
            }
            // Without white space, a key is the string that ends just before a colon.
            for position in iter_set_bits(t.opens | t.closes | t.colons) {
                if t.colons >> position & 1 != 0 {
                    let has_quote = t.opening_quotes << (63 - position) != 0;
                    let quote = if has_quote { base + start_of(t.opening_quotes, position) } else { last_quote };
                    let key = hash_key(text, quote + 1..base + position - 1);
                    // Indexes are written first.
                    irregular |= get_byte_at(text, quote + 1).is_ascii_digit();
                    let bit = 1 << (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58);
                    (current.has_duplicates, current.filter) =
                        (current.has_duplicates | (current.filter & bit), current.filter | bit);
                    keys.push(key);
                } else if t.opens >> position & 1 != 0 {
                    open.push(std::mem::replace(
                        &mut current,
                        OpenContainer { base: keys.len(), ..OpenContainer::default() },
                    ));
                } else {
                    irregular |= current.has_duplicates != 0 && has_duplicate(&keys[current.base..]);
                    keys.truncate(current.base);
                    current = open.pop().unwrap_or_default();
                }
            }
            if t.opening_quotes != 0 {
                last_quote = base + start_of(t.opening_quotes, 63);
            }
            if irregular {
                blocks.push((base / BLOCK) as u32);
            }
        }
        blocks
    }
}

/// The same for equal keys, and rarely for others.
#[inline(always)]
fn hash_key<U: Unit>(text: &[U], key: std::ops::Range<usize>) -> u64 {
    if size_of::<U>() == 1 && key.len() < 8 {
        // This takes in the closing quote.
        return u64::from_le_bytes(crate::text::get_bytes_at(text, key.start)) << (56 - 8 * key.len());
    }
    foldhash::fast::FixedState::default().hash_one(&text[key])
}

fn has_duplicate(keys: &[u64]) -> bool {
    if keys.len() <= MAX_COMPARED_KEYS {
        return keys
            .iter()
            .enumerate()
            .any(|(index, key)| keys[..index].iter().fold(false, |any, other| any | (other == key)));
    }
    keys.iter().collect::<hashbrown::HashSet<_>>().len() < keys.len()
}

#[inline(always)]
fn has_lone_surrogate<U: Unit>(text: &[U], base: usize) -> bool {
    let half = |at: usize| text.get(at).map_or(0, |&unit| unit.into() & 0xfc00);
    let block = base..text.len().min(base + BLOCK);
    size_of::<U>() > 1
        && text[block.clone()].iter().fold(false, |any, &unit| any | (unit.into() & 0xf800 == 0xd800))
        && block.into_iter().any(|at| {
            (half(at) == 0xd800 && half(at + 1) != 0xdc00) || (half(at) == 0xdc00 && half(at.wrapping_sub(1)) != 0xd800)
        })
}

/// A position in each number that may not be canonical. One that has at most fifteen characters is,
/// unless it has an exponent, ends its fraction with a zero, is very small or is negative zero.
#[inline(always)]
fn find_noncanonical_number_candidates<B: Block>(block: B, t: &Tokens) -> u64 {
    let runs = |bits: u64, shifts: &[u32]| shifts.iter().fold(bits, |bits, shift| bits & bits >> shift);
    let digits = t.digits & t.scalars;
    let zeros = block.mask_equal(b'0', 0) & t.scalars;
    let points = block.mask_equal(b'.', 0) & t.scalars;
    let after_fractions = (points << 1).wrapping_add(digits) & !digits;
    let long = runs(t.scalars, &[1, 2, 4, 8]);
    let tiny = points << 1 & runs(zeros, &[1, 2, 2]);
    let exponents = block.mask_equal(b'e', 0x20) & digits << 1;
    let negative_zeros = (block.mask_equal(b'-', 0) & t.scalars) << 1 & zeros & !(points >> 1);
    (long & t.scalar_starts)
        | tiny
        | exponents
        | negative_zeros
        | (after_fractions >> 1 & zeros)
        | (t.scalars & 1 << 63)
}

fn is_canonical_number<U: Unit>(text: &[U], start: usize) -> bool {
    // It may be a word that crosses into the next block.
    let Some(end) = crate::tape::find_number_end(text, start) else { return true };
    let bytes = get_bytes_at::<U, 32>(text, start);
    let length = end - start;
    let written = &bytes[..length.min(32)];
    // Most are in doubt only because they cross into the next block.
    let has_point = written.contains(&b'.');
    let is_plain = !written.iter().any(|byte| byte | 0x20 == b'e');
    if length <= 15 && is_plain && !written.starts_with(b"-0") && !written.starts_with(b"0.0") {
        return !(has_point && written.ends_with(b"0"));
    }
    let is_same = |value: f64| value.is_finite() && number::with_text(value, |canonical| canonical == written);
    fast_float2::parse(written).is_ok_and(is_same)
}
