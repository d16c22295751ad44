//! Validates a whole document in one pass, and writes a tape that says where the members of its large
//! containers are. Everything smaller is found again by the parser when it is read.
//!
//! ```text
//! container | count | opening bracket, each comma, closing bracket
//! tape      | container ... | closing bracket, offset of its container | ... | number of containers
//! ```
//! The grammar is checked with bit masks: which token follows which, and the common forms of number.
//! Only brackets, escapes, words and unusual numbers are visited one by one.

use crate::simd::{self, Block, Pass};
use crate::text::{Unit, get_byte_at, get_bytes_at, is_space, skip_space};
use crate::tokens::{BLOCK, Cursor, Tokenizer, Tokens, iter_set_bits, start_of};
use std::cell::Cell;

pub(crate) struct Recording {
    pub words: Vec<u32>,
    pub has_escaped_keys: bool,
    /// Most blocks have white space between their tokens.
    pub is_spaced: bool,
}

/// `None` if the text is not one valid container, with nothing around it, or is nested too deeply.
/// Containers of at least `large` characters go on the tape, unless they are empty.
pub(crate) fn record<U: Unit>(text: &[U], large: usize) -> Option<Recording> {
    simd::run(Recorder { text, large, open: Vec::new(), separators: Vec::new(), words: Vec::new(), index: Vec::new() })
}

/// The positions of the brackets and commas of the container that closes at `last`, if it is on the tape.
pub(crate) fn get_separators(tape: &[Cell<u32>], last: usize) -> Option<std::ops::Range<usize>> {
    let (count, rest) = tape.split_last()?;
    let index = rest[rest.len() - 2 * count.get() as usize..].as_chunks::<2>().0;
    let offset = index[index.binary_search_by_key(&(last as u32), |entry| entry[0].get()).ok()?][1].get() as usize;
    Some(offset + 1..offset + 2 + tape[offset].get() as usize)
}

#[derive(Clone, Copy)]
struct OpenContainer {
    start: u32,
    /// Where its commas start in [`Recorder::separators`].
    base: u32,
    /// All ones in an object, and zero in an array.
    is_object: u64,
}

struct Recorder<'t, U> {
    text: &'t [U],
    large: usize,
    /// The containers around the innermost one.
    open: Vec<OpenContainer>,
    separators: Vec<u32>,
    words: Vec<u32>,
    index: Vec<u32>,
}

impl<U: Unit> Pass for Recorder<'_, U> {
    type Output = Option<Recording>;

    #[inline(always)]
    fn run<B: Block>(mut self) -> Option<Recording> {
        let text = self.text;
        let mut tokenizer = Tokenizer::default();
        let mut after_separator = Cursor(true);
        let [mut after_open, mut after_colon, mut over_key, mut after_key] = <[Cursor; 4]>::default();
        let mut current = OpenContainer { start: 0, base: 0, is_object: 0 };
        let mut escaped_keys = 0;
        let mut spaced_blocks = 0;
        if get_byte_at(text, 0) | 0x20 != b'{' {
            return None;
        }
        for base in (0..text.len()).step_by(BLOCK) {
            let (block, t) = tokenizer.next::<B, U>(text, base);
            let in_object = self.match_brackets(&mut current, &t, block.mask_in_range(b'{', 3), base)?;

            let starts = t.opening_quotes | t.scalar_starts | t.opens;
            let empties = after_open.mask_following(t.opens, t.spaces) & t.closes;
            let mut wrong =
                (after_separator.mask_following(t.opens | t.commas | t.colons, t.spaces) & !empties) ^ starts;
            let keys = starts & in_object & !after_colon.mask_following(t.colons, t.spaces);
            let in_key = over_key.0;
            let key_ends = over_key.mask_following(keys, t.in_string & !t.opening_quotes);
            wrong |= (keys & !t.opening_quotes)
                | (after_key.mask_following(key_ends, t.spaces) ^ t.colons)
                | t.controls_in_strings;
            if wrong != 0 {
                return None;
            }
            for position in iter_set_bits(find_irregular_scalars(block, &t)) {
                is_scalar(text, base + start_of(t.scalar_starts, position)).then_some(())?;
            }
            for position in iter_set_bits(t.escaped) {
                is_escape(text, base + position).then_some(())?;
            }
            escaped_keys |= t.escaped & key_ends.wrapping_sub(keys).wrapping_sub(in_key.into());
            spaced_blocks += usize::from(t.spaces != 0);
        }
        if !self.open.is_empty() {
            return None;
        }
        let mut words = self.words;
        words.extend(self.index.iter().chain([&(self.index.len() as u32 / 2)]));
        Some(Recording {
            words,
            has_escaped_keys: escaped_keys != 0,
            is_spaced: spaced_blocks > text.len() / BLOCK / 2 + 1,
        })
    }
}

impl<U: Unit> Recorder<'_, U> {
    /// Matches the brackets, and returns the positions at which the innermost container is an object.
    #[inline(always)]
    fn match_brackets(&mut self, current: &mut OpenContainer, t: &Tokens, curly: u64, base: usize) -> Option<u64> {
        let mut commas = t.commas;
        let mut in_object = current.is_object;
        for position in iter_set_bits(t.opens | t.closes) {
            let at = base + position;
            let later = !1 << position;
            let was_object = current.is_object;
            let is_object = (curly >> position & 1).wrapping_neg();
            if t.opens >> position & 1 != 0 {
                self.add_commas(commas & !later, base);
                self.open.push(*current);
                *current = OpenContainer { start: at as u32, base: self.separators.len() as u32, is_object };
            } else {
                if at + 1 - current.start as usize >= self.large {
                    self.add_commas(commas & !later, base);
                    self.add_container(*current, at);
                }
                self.separators.truncate(current.base as usize);
                *current = self.open.pop().filter(|_| is_object == was_object)?;
                if self.open.is_empty() && at + 1 != self.text.len() {
                    return None;
                }
            }
            commas &= later;
            in_object ^= (was_object ^ current.is_object) & later;
        }
        self.add_commas(commas, base);
        (self.open.len() < crate::MAX_DEPTH - BLOCK).then_some(in_object)
    }

    #[inline(always)]
    fn add_commas(&mut self, commas: u64, base: usize) {
        for position in iter_set_bits(commas) {
            self.separators.push((base + position) as u32);
        }
    }

    #[inline(never)]
    fn add_container(&mut self, open: OpenContainer, last: usize) {
        if skip_space(self.text, open.start as usize + 1) < last {
            let commas = &self.separators[open.base as usize..];
            self.index.extend([last as u32, self.words.len() as u32]);
            self.words.extend([commas.len() as u32 + 1, open.start]);
            self.words.extend_from_slice(commas);
            self.words.push(last as u32);
        }
    }
}

/// A position in or just after each scalar that is not a whole, valid number without an exponent.
#[inline(always)]
fn find_irregular_scalars<B: Block>(block: B, t: &Tokens) -> u64 {
    if t.scalars == 0 {
        return 0;
    }
    let digits = t.digits & t.scalars;
    let signs = block.mask_equal(b'-', 0) & t.scalar_starts;
    let past_digits = |marks: u64| (marks & digits).wrapping_add(digits) & !digits;
    let firsts = (t.scalar_starts & !signs) | signs << 1;
    let after_whole = past_digits(firsts);
    let points = block.mask_equal(b'.', 0);
    let fractions = (after_whole & points) << 1;
    let ends = (after_whole & !points) | past_digits(fractions);
    ((firsts | fractions) & !digits)
        | (firsts & block.mask_equal(b'0', 0) & digits >> 1)
        | ((ends | 1 << 63) & t.scalars)
}

#[inline(always)]
fn is_scalar<U: Unit>(text: &[U], start: usize) -> bool {
    let end = match &get_bytes_at(text, start) {
        b"true" | b"null" => Some(start + 4),
        b"fals" if get_byte_at(text, start + 4) == b'e' => Some(start + 5),
        _ => find_number_end(text, start),
    };
    end.map(|end| get_byte_at(text, end)).is_some_and(|next| matches!(next, b',' | b']' | b'}') || is_space(next))
}

/// Where the number at `start` ends, if there is one.
pub(crate) fn find_number_end<U: Unit>(text: &[U], start: usize) -> Option<usize> {
    let skip = |at: usize, bytes: &[u8]| bytes.contains(&get_byte_at(text, at)).then_some(at + 1);
    let digits = |at: usize| (at..).find(|&end| !get_byte_at(text, end).is_ascii_digit()).filter(|&end| end > at);
    let mut at = skip(start, b"-").unwrap_or(start);
    at = skip(at, b"0").or_else(|| digits(at))?;
    at = skip(at, b".").map_or(Some(at), digits)?;
    skip(at, b"eE").map_or(Some(at), |at| digits(skip(at, b"+-").unwrap_or(at)))
}

fn is_escape<U: Unit>(text: &[U], position: usize) -> bool {
    match get_byte_at(text, position) {
        b'u' => (1..=4).all(|offset| get_byte_at(text, position + offset).is_ascii_hexdigit()),
        other => matches!(other, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't'),
    }
}
