//! The text that a serialization has written so far.

use crate::text::{Unit, either_width, skip_plain};
use std::cell::RefCell;
use zipp_vm::Trace;
use zipp_vm::{Context, JsResult, Str, Units, Value, number, string::MAX_LENGTH};

/// A buffer of up to this many bytes is kept for the next call.
const MAX_POOLED_CAPACITY: usize = 4 << 20;

const RESERVATION_SIZE: usize = 160;
pub(crate) const MAX_INDENTATION: usize = 63;
const MIN_SHARED: usize = 1024;
/// A result keeps alive no source that is more than this many times as long as the span that it shares.
const MAX_SHARED_OVERHEAD: usize = 2;

#[derive(Default, Trace)]
struct BufferPool(RefCell<Vec<u8>>);

/// The text is `done`, `wide` and then `narrow`, so writing Latin-1 never has to ask how wide the text is.
pub(crate) struct Output {
    chunks: Option<Str>,
    /// How many more characters fit after `done`.
    capacity_left: usize,
    wide: Vec<u16>,
    pub narrow: Vec<u8>,
}

impl Default for Output {
    fn default() -> Output {
        Output { chunks: None, capacity_left: MAX_LENGTH, wide: Vec::new(), narrow: Vec::new() }
    }
}

impl Output {
    pub fn new(cx: &mut Context) -> Output {
        Output { narrow: cx.get_extension::<BufferPool>().0.take(), ..Output::default() }
    }

    /// Fails if the text is too long for a string.
    #[inline(always)]
    pub fn check_length(&self, cx: &mut Context) -> JsResult<()> {
        if self.is_too_long() { Err(cx.throw_string_too_long()) } else { Ok(()) }
    }

    pub fn is_too_long(&self) -> bool {
        self.wide.len() + self.narrow.len() > self.capacity_left
    }

    /// Takes all the text out of the buffers.
    fn flush(&mut self, cx: &mut Context) -> JsResult<Str> {
        self.check_length(cx)?;
        cx.reserve((self.wide.len() + self.narrow.len()) << usize::from(!self.wide.is_empty()))?;
        let narrow = Units::Latin1(&self.narrow);
        let text = if self.wide.is_empty() {
            Str::new(cx, narrow)
        } else {
            Str::from_parts(cx, &[Units::Utf16(&self.wide), narrow], true)
        };
        self.wide.clear();
        self.narrow.clear();
        self.chunks.map_or(Ok(text), |done| done.concat(cx, text))
    }

    pub fn finish(mut self, cx: &mut Context) -> JsResult<Str> {
        let text = self.flush(cx)?;
        if self.narrow.capacity() <= MAX_POOLED_CAPACITY {
            cx.get_extension::<BufferPool>().0.replace(self.narrow);
        }
        Ok(text)
    }

    /// Writes a span of a string. Where that is much of it, the result shares its characters.
    pub fn write_substring(&mut self, cx: &mut Context, source: Str, span: std::ops::Range<usize>) -> JsResult<()> {
        if span.len() < MIN_SHARED.max(source.len() / MAX_SHARED_OVERHEAD) {
            self.write_units(source.to_flat(cx).as_units().slice(span));
            return Ok(());
        }
        let before = self.flush(cx)?;
        let shared = source.substring(cx, span);
        let done = before.concat(cx, shared)?;
        (self.chunks, self.capacity_left) = (Some(done), MAX_LENGTH - done.len());
        Ok(())
    }

    #[inline(always)]
    pub fn write_byte(&mut self, byte: u8) {
        self.narrow.push(byte);
    }

    #[inline(always)]
    pub fn write_ascii(&mut self, text: &[u8]) {
        self.narrow.extend_from_slice(text);
    }

    /// Capacity for a few short pieces, which count once it is dropped.
    #[inline(always)]
    pub fn reserve(&mut self) -> Reservation<'_> {
        self.narrow.reserve(RESERVATION_SIZE);
        Reservation { start: self.narrow.as_mut_ptr_range().end, used: 0, text: &mut self.narrow }
    }

    #[inline(always)]
    pub fn write_units(&mut self, units: Units) {
        match units {
            Units::Latin1(text) => self.write_ascii(text),
            Units::Utf16(text) => self.write_utf16(text),
        }
    }

    fn write_utf16(&mut self, text: &[u16]) {
        if Units::Utf16(text).fits_latin1() {
            return self.narrow.extend(text.iter().map(|&unit| unit as u8));
        }
        self.wide.extend(self.narrow.drain(..).map(u16::from));
        self.wide.extend_from_slice(text);
    }

    /// Writes a string, a number, a boolean or `null`, and returns whether the value was one.
    pub fn write_primitive(&mut self, cx: &mut Context, value: Value) -> bool {
        if self.reserve().write_short_primitive(value) {
            return true;
        }
        match (value.as_string(), value.as_number()) {
            (Some(text), _) => self.write_quoted(text.to_flat(cx).as_units()),
            (_, Some(number)) if number.is_finite() => number::with_text(number, |text| self.write_ascii(text)),
            (_, Some(_)) => self.write_ascii(b"null"),
            (None, None) => return false,
        }
        true
    }

    pub fn write_quoted(&mut self, units: Units) {
        self.write_byte(b'"');
        either_width!(units, |text| self.write_escaped(text));
        self.write_byte(b'"');
    }

    fn write_escaped<U: Unit>(&mut self, text: &[U]) {
        let mut start = 0;
        loop {
            let end = skip_plain(text, start);
            match U::as_units(&text[start..end]) {
                Units::Utf16(run) if run.iter().fold(false, |any, unit| any | (unit & 0xf800 == 0xd800)) => {
                    self.with_surrogates(run)
                }
                run => self.write_units(run),
            }
            match text.get(end).map(|&unit| unit.into()) {
                None => return,
                Some(0x08) => self.write_ascii(b"\\b"),
                Some(0x09) => self.write_ascii(b"\\t"),
                Some(0x0a) => self.write_ascii(b"\\n"),
                Some(0x0c) => self.write_ascii(b"\\f"),
                Some(0x0d) => self.write_ascii(b"\\r"),
                Some(unit @ (0x22 | 0x5c)) => self.write_ascii(&[b'\\', unit as u8]),
                Some(unit) => self.write_hex_escape(unit),
            }
            start = end + 1;
        }
    }

    fn with_surrogates(&mut self, mut run: &[u16]) {
        loop {
            let paired = char::decode_utf16(run.iter().copied()).map_while(|c| c.ok().map(char::len_utf16)).sum();
            self.write_utf16(&run[..paired]);
            let Some((&lone, rest)) = run[paired..].split_first() else { return };
            self.write_hex_escape(lone);
            run = rest;
        }
    }

    fn write_hex_escape(&mut self, unit: u16) {
        self.write_ascii(b"\\u");
        self.write_ascii(&[12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(unit >> shift & 15)]));
    }
}

/// Writes whole words, and then counts only as much of them as it wants.
pub(crate) struct Reservation<'o> {
    text: &'o mut Vec<u8>,
    start: *mut u8,
    used: usize,
}

impl Drop for Reservation<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `prefix` has written every byte that it counted.
        unsafe { self.text.set_len(self.text.len() + self.used) };
    }
}

impl Reservation<'_> {
    /// The start of `padded`. Copying all of it is quicker than copying a length that varies.
    #[inline(always)]
    pub fn prefix<const N: usize>(&mut self, padded: [u8; N], length: usize) {
        assert!(self.used <= RESERVATION_SIZE - N);
        // SAFETY: that much was reserved.
        unsafe { self.start.add(self.used).cast::<[u8; N]>().write(padded) };
        self.used += length.min(N);
    }

    #[inline(always)]
    pub fn new_line(&mut self, indentation: usize) {
        self.prefix(*b"\n               ", 1 + indentation);
        if indentation > 15 {
            self.prefix([b' '; MAX_INDENTATION - 15], indentation - 15);
        }
    }

    /// Writes a primitive that needs no escapes and few characters, and returns whether the value was one.
    #[inline(always)]
    pub fn write_short_primitive(&mut self, value: Value) -> bool {
        if let Some(text) = value.as_string() {
            let flat = text.try_get_flat();
            let Some(Units::Latin1(text)) = flat.as_ref().map(|flat| flat.as_units()).filter(|units| units.len() <= 16)
            else {
                return false;
            };
            let padded = load_padded(text);
            let first = count_unescaped_bytes(padded as u64);
            if (if first < 8 { first } else { 8 + count_unescaped_bytes((padded >> 64) as u64) }) < text.len() {
                return false;
            }
            self.prefix(*b"\"", 1);
            self.prefix(padded.to_le_bytes(), text.len());
            self.prefix(*b"\"", 1);
        } else if let Some(int) = value.as_int() {
            let (text, length) = number::format_int32(int);
            self.prefix(text.to_le_bytes(), length);
        } else if let Some(number) = value.as_number() {
            let Some((text, length)) = number::format_short_number(number) else { return false };
            self.prefix(text.to_le_bytes(), length);
        } else if let Some(boolean) = value.as_bool() {
            self.prefix(if boolean { *b"true    " } else { *b"false   " }, 5 - usize::from(boolean));
        } else {
            self.prefix(*b"null", if value.is_null() { 4 } else { 0 });
            return value.is_null();
        }
        true
    }
}

/// How many of a word's bytes come before the first that needs an escape.
#[inline(always)]
fn count_unescaped_bytes(word: u64) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Sets the top bit of the lowest byte that is below `limit`; higher bytes may be wrong.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
    ((below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1)) & ONES << 7).trailing_zeros()
        as usize
        / 8
}

/// At most sixteen bytes, followed by zeros, from loads that overlap.
#[inline(always)]
fn load_padded(text: &[u8]) -> u128 {
    let length = text.len();
    if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        u128::from(u64::from_le_bytes(*first))
            | u128::from(u64::from_le_bytes(*last).unbounded_shr(8 * (16 - length as u32))) << 64
    } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        (u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4))).into()
    } else {
        text.iter().rev().fold(0u32, |word, &byte| word << 8 | u32::from(byte)).into()
    }
}
