//! Builds values from JSON text. Members wait on one stack until their container closes, so each
//! container is allocated once, at its final size.

use crate::error;
use crate::keys::{Keys, Path, Predictions};
use crate::text::{Unit, either_width, get_byte_at, get_bytes_at, skip_plain, skip_space};
use smallvec::SmallVec;
use std::ops::Range;
use zipp_vm::object::Array;
use zipp_vm::string::StringBuilder;
use zipp_vm::{Context, IntoKey, JsResult, Obj, PropertyKey, Str, Units, Value, ValueList};

/// Hears where values came from.
pub(crate) trait Observer {
    /// A value has been read. The span is meaningful only for a primitive.
    fn parse_value(&mut self, _span: Range<usize>) {}

    /// The latest values have become the members of a container. An object's have keys between them.
    fn parse_container(&mut self, _cx: &mut Context, _container: Obj, _members: &[Value]) {}
}

impl Observer for () {}

/// <https://tc39.es/ecma262/#sec-ParseJSON>
pub(crate) fn parse_eagerly(cx: &mut Context, text: Str, observer: &mut impl Observer) -> JsResult<Value> {
    let flat = text.to_flat(cx);
    either_width!(flat.as_units(), |text| {
        let mut parser = Parser::new(cx, text);
        let (value, end) = parser.parse_value::<true>(cx, 0, observer)?;
        if end == text.len() {
            Ok(value)
        } else {
            parser.raise_error(cx, end, "Unexpected non-whitespace character after JSON")
        }
    })
}

/// Something that was read, and the position after it.
type Read<T> = JsResult<(T, usize)>;

pub(crate) struct Parser<'a, U> {
    text: &'a [U],
    predictions: Predictions,
    string_cache: std::rc::Rc<crate::string_cache::StringCache>,
    /// The members of the open containers. Each container starts with its parent's `base` and `keys`.
    stack: ValueList,
}

impl<'a, U: Unit> Parser<'a, U> {
    pub fn new(cx: &mut Context, text: &'a [U]) -> Self {
        Parser {
            text,
            predictions: Predictions::for_realm(cx),
            string_cache: cx.get_extension(),
            stack: ValueList::with_trusted_capacity(cx, 31),
        }
    }

    /// The value at a position in a text that is known to be valid.
    pub fn parse_valid_value(&mut self, cx: &mut Context, position: usize) -> Value {
        self.parse_value::<false>(cx, position, &mut ()).expect("the text is valid").0
    }

    /// The key at a position in a text that is known to be valid, and the position after its colon.
    pub fn parse_valid_key(&mut self, cx: &mut Context, position: usize) -> (PropertyKey, usize) {
        let key = self.parse_string_key(cx, skip_space(self.text, position));
        key.ok().map(|(key, end)| (key, skip_space(self.text, end) + 1)).expect("the text is valid")
    }

    #[cold]
    fn raise_error<T>(&self, cx: &mut Context, position: usize, problem: &str) -> JsResult<T> {
        Err(error::throw_at_position(cx, U::as_units(self.text), position, problem))
    }

    #[cold]
    fn raise_unexpected_token<T>(&self, cx: &mut Context, position: usize) -> JsResult<T> {
        Err(error::throw_unexpected_token(cx, U::as_units(self.text), position))
    }

    /// The first character from `position` on that is not white space. It is zero at the end.
    #[inline(always)]
    fn peek_token(&self, position: usize) -> (u8, usize) {
        match get_byte_at(self.text, position) {
            ..=b' ' => {
                let position = skip_space(self.text, position);
                (get_byte_at(self.text, position), position)
            }
            byte => (byte, position),
        }
    }

    /// Reads one value and the white space around it. Unless `POLLS`, only a syntax error can stop it.
    fn parse_value<const POLLS: bool>(
        &mut self,
        cx: &mut Context,
        mut at: usize,
        observer: &mut impl Observer,
    ) -> Read<Value> {
        // Of the innermost container: where its members start on the stack, and its keys so far. An array
        // has the keys of the object around it.
        let mut base = 0;
        let mut keys = self.predictions.empty;
        let mut is_object = false;
        let mut depth = 0;
        loop {
            let (first, start) = self.peek_token(at);
            let mut value;
            (value, at) = match first {
                b'"' => self.parse_string_value(cx, start)?,
                b'-' | b'0'..=b'9' => self.parse_number(cx, start)?,
                b't' => (Value::TRUE, self.word(cx, start, b"true")?),
                b'f' => (Value::FALSE, self.word(cx, start, b"false")?),
                b'n' => (Value::NULL, self.word(cx, start, b"null")?),
                b'[' | b'{' => match self.peek_token(start + 1) {
                    (b']', end) if first == b'[' => (Array::from_values(cx, &[]).into(), end + 1),
                    (b'}', end) if first == b'{' => (Obj::new_plain(cx, 0).into(), end + 1),
                    (_, next) => {
                        if POLLS {
                            crate::check_depth(cx, depth)?;
                        }
                        self.stack.push(cx, Value::from_int32((base << 1 | usize::from(is_object)) as i32));
                        self.stack.push(cx, keys);
                        (base, is_object, depth, at) = (self.stack.len(), first == b'{', depth + 1, next);
                        if is_object {
                            (keys, at) = self.parse_key(cx, next, keys, true)?;
                        }
                        continue;
                    }
                },
                _ => return self.raise_unexpected_token(cx, start),
            };
            loop {
                observer.parse_value(start..at);
                let (next, position) = self.peek_token(at);
                if depth == 0 {
                    return Ok((value, position));
                }
                self.stack.push(cx, value);
                at = position + 1;
                if next == b',' {
                    if is_object {
                        (keys, at) = self.parse_key(cx, at, keys, false)?;
                    }
                    break;
                }
                let (outer, members) = self.stack[base - 2..].split_first_chunk::<2>().expect("a container is open");
                let container = match (is_object, next) {
                    (true, b'}') => Keys::object(cx, keys, members.as_chunks().0)?,
                    (true, _) => {
                        return self.raise_error(cx, position, "Expected ',' or '}' after property value in JSON");
                    }
                    (false, b']') => Array::from_values(cx, members),
                    (false, _) => {
                        return self.raise_error(cx, position, "Expected ',' or ']' after array element in JSON");
                    }
                };
                observer.parse_container(cx, container, members);
                let parent = outer[0].to_bits() as u32 as usize;
                let length = base - 2;
                // SAFETY: opening the container pushed a path there.
                keys = unsafe { Path::from_address(outer[1].to_bits() as usize) };
                (base, is_object, depth, value) = (parent >> 1, parent & 1 != 0, depth - 1, container.into());
                self.stack.truncate_without_clearing(length);
            }
        }
    }

    #[inline(always)]
    fn word<const N: usize>(&self, cx: &mut Context, start: usize, word: &[u8; N]) -> JsResult<usize> {
        let found = get_bytes_at(self.text, start);
        if found == *word {
            return Ok(start + N);
        }
        self.raise_unexpected_token(
            cx,
            start + found.iter().zip(word).take_while(|(found, expected)| found == expected).count(),
        )
    }

    /// Reads a key and its colon, and pushes it. `before` is the keys of its object or, if it is the
    /// first, of the object around that.
    #[inline(always)]
    fn parse_key(&mut self, cx: &mut Context, at: usize, before: Path, is_first: bool) -> Read<Path> {
        let (b'"', quote) = self.peek_token(at) else {
            let problem = if is_first {
                "Expected property name or '}' in JSON"
            } else {
                "Expected double-quoted property name in JSON"
            };
            return self.raise_error(cx, skip_space(self.text, at), problem);
        };
        let predicted = if is_first { &before.inner } else { &before.next }.get();
        let (key, keys, end) = match predicted.and_then(|keys| Some((keys, keys.match_key(self.text, quote)?))) {
            Some((keys, end)) => (keys.last, keys, end),
            None => self.parse_unpredicted_key(cx, quote, before, is_first)?,
        };
        self.stack.push(cx, key.to_compact_value());
        match self.peek_token(end) {
            (b':', colon) => Ok((keys, colon + 1)),
            (_, other) => self.raise_error(cx, other, "Expected ':' after property name in JSON"),
        }
    }

    #[inline(never)]
    fn parse_unpredicted_key(
        &self,
        cx: &mut Context,
        quote: usize,
        before: Path,
        is_first: bool,
    ) -> JsResult<(PropertyKey, Path, usize)> {
        let start = if is_first { self.predictions.empty } else { before };
        if start == self.predictions.unpredicted {
            return self.parse_string_key(cx, quote).map(|(key, end)| (key, start, end));
        }
        let slot = Predictions::get_slot_index(start, self.text, quote + 1..skip_plain(self.text, quote + 1));
        let (key, keys, end) = match self
            .predictions
            .find_path(start, slot)
            .and_then(|keys| Some((keys, keys.match_key(self.text, quote)?)))
        {
            Some((keys, end)) => (keys.last, keys, end),
            None => {
                let (key, end) = self.parse_string_key(cx, quote)?;
                (key, self.predictions.extend_path(cx, start, slot, key), end)
            }
        };
        if is_first { &before.inner } else { &before.next }.set(before, Some(keys));
        Ok((key, keys, end))
    }

    #[inline(always)]
    fn parse_string_key(&self, cx: &mut Context, quote: usize) -> Read<PropertyKey> {
        let end = skip_plain(self.text, quote + 1);
        if get_byte_at(self.text, end) == b'"' {
            return Ok((U::as_units(&self.text[quote + 1..end]).into_key(cx), end + 1));
        }
        self.parse_escaped_string(cx, quote + 1..end).map(|(text, end)| (text.as_units().into_key(cx), end))
    }

    #[inline(always)]
    fn parse_string_value(&self, cx: &mut Context, quote: usize) -> Read<Value> {
        let end = skip_plain(self.text, quote + 1);
        if get_byte_at(self.text, end) == b'"' {
            return Ok((self.string_cache.get_or_create(cx, self.text, quote + 1..end), end + 1));
        }
        self.parse_escaped_string(cx, quote + 1..end).map(|(text, end)| (Str::new(cx, text.as_units()).into(), end))
    }

    #[inline(never)]
    fn parse_escaped_string(&self, cx: &mut Context, mut run: Range<usize>) -> Read<StringBuilder> {
        let mut text = StringBuilder::with_capacity(run.len() + 128);
        loop {
            text.push(U::as_units(&self.text[run.clone()]));
            let (unit, next) = match get_byte_at(self.text, run.end) {
                b'"' => return Ok((text, run.end + 1)),
                b'\\' => self.parse_escape(cx, run.end + 1)?,
                _ if run.end == self.text.len() => return self.raise_error(cx, run.end, "Unterminated string in JSON"),
                _ => return self.raise_error(cx, run.end, "Bad control character in string literal in JSON"),
            };
            text.push_unit(unit);
            run = next..skip_plain(self.text, next);
        }
    }

    fn parse_escape(&self, cx: &mut Context, at: usize) -> Read<u16> {
        let unit = match get_byte_at(self.text, at) {
            same @ (b'"' | b'\\' | b'/') => same.into(),
            b'b' => 0x08,
            b't' => 0x09,
            b'n' => 0x0a,
            b'f' => 0x0c,
            b'r' => 0x0d,
            b'u' => {
                let append = |unit: u16, at: usize| match char::from(get_byte_at(self.text, at)).to_digit(16) {
                    Some(digit) => Ok(unit << 4 | digit as u16),
                    None => self.raise_error(cx, at, "Bad Unicode escape in JSON"),
                };
                return (at + 1..at + 5).try_fold(0, append).map(|unit| (unit, at + 5));
            }
            _ if at == self.text.len() => return self.raise_unexpected_token(cx, at),
            _ => return self.raise_error(cx, at, "Bad escaped character in JSON"),
        };
        Ok((unit, at + 1))
    }

    /// Appends a run of digits to `value`, which may wrap.
    #[inline(always)]
    fn parse_digits(&self, mut value: u64, mut at: usize) -> (u64, usize) {
        while let digit @ ..10 = get_byte_at(self.text, at).wrapping_sub(b'0') {
            (value, at) = (value.wrapping_mul(10).wrapping_add(digit.into()), at + 1);
        }
        (value, at)
    }

    /// Does the same as [`Parser::parse_digits`], faster if there are eight digits or more.
    #[inline(always)]
    fn parse_fraction_digits(&self, mut value: u64, mut at: usize) -> (u64, usize) {
        while let Some(eight) = parse_eight_digits(get_bytes_at(self.text, at)) {
            (value, at) = (value.wrapping_mul(100_000_000).wrapping_add(eight), at + 8);
        }
        self.parse_digits(value, at)
    }

    #[inline(always)]
    fn parse_number(&self, cx: &mut Context, start: usize) -> Read<Value> {
        /// This many digits make an exact double, so one division rounds correctly.
        const EXACT_DIGITS: usize = 15;
        const POWERS: [f64; EXACT_DIGITS] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        let first = if get_byte_at(self.text, start) == b'-' { start + 1 } else { start };
        let (mut mantissa, mut at) = self.parse_digits(0, first);
        let whole = at - first;
        let mut fraction = 0;
        match get_byte_at(self.text, at) {
            _ if whole == 0 => return self.raise_error(cx, at, "No number after minus sign in JSON"),
            _ if whole > 1 && get_byte_at(self.text, first) == b'0' => {
                return self.raise_unexpected_token(cx, first + 1);
            }
            b'.' => {
                (mantissa, at) = self.parse_fraction_digits(mantissa, at + 1);
                fraction = at - first - whole - 1;
                if fraction == 0 {
                    return self.raise_error(cx, at, "Unterminated fractional number in JSON");
                }
            }
            next if next | 0x20 != b'e' && whole < 10 && first == start => {
                return Ok((Value::from_int32(mantissa as i32), at));
            }
            _ => {}
        }
        if get_byte_at(self.text, at) | 0x20 == b'e' {
            let digits = at + if matches!(get_byte_at(self.text, at + 1), b'+' | b'-') { 2 } else { 1 };
            at = self.parse_digits(0, digits).1;
            if at == digits {
                return self.raise_error(cx, at, "Exponent part is missing a number in JSON");
            }
        } else if whole + fraction <= EXACT_DIGITS {
            let magnitude = mantissa as i64 as f64 / POWERS[fraction];
            return Ok((Value::from_number(if first > start { -magnitude } else { magnitude }), at));
        }
        Ok((Value::from_number(parse_number(&self.text[start..at])), at))
    }
}

/// Returns the value of `bytes` if all are decimal digits.
#[inline(always)]
fn parse_eight_digits(bytes: [u8; 8]) -> Option<u64> {
    const ONES: u64 = u64::MAX / 255;
    let digits = u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'));
    if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    // Each step joins adjacent groups of digits, of which the first is the more significant.
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff) * 10_000 + (fours >> 32))
}

#[inline(never)]
fn parse_number<U: Unit>(text: &[U]) -> f64 {
    let number = match U::as_units(text) {
        Units::Latin1(text) => fast_float2::parse(text),
        Units::Utf16(_) => fast_float2::parse(text.iter().map(|unit| unit.to_byte()).collect::<SmallVec<u8, 32>>()),
    };
    number.expect("the grammar was checked")
}
