//! Finds the tokens in sixty-four characters at a time, as one bit for each character.

use crate::simd::Block;
use crate::text::{Unit, get_bytes_at};

pub(crate) const BLOCK: usize = 64;

/// Only `in_string`, `escaped` and `digits` have bits inside strings.
pub(crate) struct Tokens {
    pub opens: u64,
    pub closes: u64,
    pub commas: u64,
    pub colons: u64,
    pub spaces: u64,
    /// From an opening quote up to its closing one.
    pub in_string: u64,
    pub opening_quotes: u64,

    /// What follows a backslash.
    pub escaped: u64,
    pub controls_in_strings: u64,
    pub digits: u64,
    /// The numbers, words and strays that start in this block.
    pub scalars: u64,
    pub scalar_starts: u64,
}

/// What one block hands to the next.
#[derive(Default)]
pub(crate) struct Tokenizer {
    escapes_next: u64,
    /// All ones or all zeros.
    in_string: u64,
    in_scalar: u64,
}

impl Tokenizer {
    #[inline(always)]
    pub fn next<B: Block, U: Unit>(&mut self, text: &[U], base: usize) -> (B, Tokens) {
        let block = match U::as_units(&text[base..]) {
            // This saves a copy on the stack.
            zipp_vm::Units::Latin1(rest) if let Some(bytes) = rest.first_chunk() => B::load(bytes),
            _ => B::load(&get_bytes_at(text, base)),
        };
        let mut escaped = std::mem::take(&mut self.escapes_next);
        let mut backslashes = block.mask_equal(b'\\', 0) & !escaped;
        while backslashes != 0 {
            let first = backslashes.isolate_lowest_one();
            (escaped, self.escapes_next) = (escaped | first << 1, first >> 63);
            backslashes &= !(first | first << 1);
        }
        let quotes = block.mask_equal(b'"', 0) & !escaped;
        let in_string = B::running_parity(quotes) ^ self.in_string;
        self.in_string = ((in_string as i64) >> 63) as u64;

        let outside = !(in_string | quotes);
        let controls = block.mask_in_range(0, 0x20);
        let mut spaces = block.mask_equal(b' ', 0);
        if controls != 0 {
            spaces |= block.mask_in_range(b'\t', 2) | block.mask_equal(b'\r', 0);
        }
        // A square bracket and its curly counterpart differ in one bit.
        let opens = block.mask_equal(b'[', 0x20);
        let closes = block.mask_equal(b']', 0x20);
        let commas = block.mask_equal(b',', 0);
        let colons = block.mask_equal(b':', 0);
        let others = outside & !(opens | closes | commas | colons | spaces);
        let scalars = others & others.wrapping_add(self.in_scalar & others);
        self.in_scalar = others >> 63;
        let tokens = Tokens {
            opens: opens & outside,
            closes: closes & outside,
            commas: commas & outside,
            colons: colons & outside,
            spaces: spaces & outside,
            in_string,
            opening_quotes: quotes & in_string,
            escaped,
            controls_in_strings: controls & in_string,
            digits: block.mask_in_range(b'0', 10),
            scalars,
            scalar_starts: scalars & !(scalars << 1),
        };
        (block, tokens)
    }
}

/// Moves marks forward, from block to block if need be.
#[derive(Default)]
pub(crate) struct Cursor(pub bool);

impl Cursor {
    /// For each mark, the first position after it that is not `skipped`. No mark is in the middle of a skipped run.
    #[inline(always)]
    pub fn mask_following(&mut self, marks: u64, skipped: u64) -> u64 {
        let (sum, carry) = (marks << 1 | u64::from(self.0)).overflowing_add(skipped);
        self.0 = carry | (marks >> 63 != 0);
        sum & !skipped
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn iter_set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// Where the token that covers a position starts, given the starts of the tokens of its kind.
#[inline(always)]
pub(crate) fn start_of(starts: u64, position: usize) -> usize {
    position - (starts << (63 - position)).leading_zeros() as usize
}
