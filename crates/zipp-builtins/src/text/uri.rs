//! <https://tc39.es/ecma262/#sec-uri-handling-functions>, and Annex B's `escape` and `unescape`.

use zipp_vm::*;

pub(super) const RESERVED: &[u8] = b";/?:@&=+$,#";
/// One bit for each ASCII character that is never escaped.
const UNRESERVED: u128 = {
    let mut set = 0;
    let mut byte = 0u8;
    while byte < 128 {
        let is_mark = matches!(byte, b'-' | b'_' | b'.' | b'!' | b'~' | b'*' | b'\'' | b'(' | b')');
        set |= ((byte.is_ascii_alphanumeric() || is_mark) as u128) << byte;
        byte += 1;
    }
    set
};
const PERCENT: u16 = b'%' as u16;

fn throw_malformed(cx: &mut Context) -> Abrupt {
    cx.throw_new(Intrinsic::UriErrorPrototype, "URI malformed")
}

#[inline(always)]
fn percent_encode(byte: u8) -> [u8; 3] {
    let [high, low] = [byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)]);
    [b'%', high, low]
}

/// The number that `count` hexadecimal digits at `start` spell.
#[inline(always)]
fn read_hex_at(text: Units, start: usize, count: usize) -> Option<u16> {
    let mut value = 0;
    for at in start..start + count {
        value = value << 4 | char::from(u8::try_from(text.get(at)?).ok()?).to_digit(16)? as u16;
    }
    Some(value)
}

pub(super) fn encode(cx: &mut Context, text: Value, kept: &[u8]) -> JsResult<Value> {
    let text = text.to_string(cx)?;
    let flat = text.to_flat(cx);
    let kept = kept.iter().fold(UNRESERVED, |set, &byte| set | 1 << byte);
    let words = [kept as u64, (kept >> 64) as u64];
    let is_kept = |unit: u16| words.get(usize::from(unit >> 6)).is_some_and(|word| word >> (unit & 63) & 1 != 0);
    let units = flat.as_units();
    if units.find(0, |unit| !is_kept(unit)).is_none() {
        return Ok(text.into());
    }
    let mut out = Vec::with_capacity(units.len() + units.len() / 2 + 32);
    let mut at = 0;
    while let Some(unit) = units.get(at).filter(|_| out.len() <= string::MAX_LENGTH) {
        at += 1;
        if is_kept(unit) {
            out.push(unit as u8);
        } else if unit < 0x80 {
            out.extend(percent_encode(unit as u8));
        } else {
            let (c, length) = super::code_point_at(units, at - 1);
            for byte in char::from_u32(c).ok_or_else(|| throw_malformed(cx))?.encode_utf8(&mut [0; 4]).bytes() {
                out.extend(percent_encode(byte));
            }
            at += length - 1;
        }
    }
    if out.len() > string::MAX_LENGTH {
        Err(cx.throw_string_too_long())
    } else {
        Ok(Str::new(cx, Units::Latin1(&out)).into())
    }
}

#[inline(always)]
fn read_escaped_byte(text: Units, at: usize) -> Option<u8> {
    read_hex_at(text, at + 1, 2).filter(|_| text.at(at) == PERCENT).map(|byte| byte as u8)
}

/// The character whose UTF-8 bytes are escaped at `start`.
#[inline(always)]
fn read_escaped_character(text: Units, start: usize) -> Option<char> {
    let first = read_escaped_byte(text, start)?;
    let length = first.leading_ones() as usize;
    let mut code = u32::from(first);
    if length == 0 {
        return Some(first.into());
    }
    code &= 0x7f_u32 >> length;
    for index in 1..length {
        code = code << 6
            | u32::from(read_escaped_byte(text, start + 3 * index).filter(|byte| byte & 0xc0 == 0x80)? & 0x3f);
    }
    char::from_u32(code).filter(|c| length > 1 && c.len_utf8() == length)
}

pub(super) fn decode(cx: &mut Context, text: Value, kept: &[u8]) -> JsResult<Value> {
    let text = text.to_string(cx)?;
    let flat = text.to_flat(cx);
    let units = flat.as_units();
    if units.find(0, |unit| unit == PERCENT).is_none() {
        return Ok(text.into());
    }
    let mut out = Vec::with_capacity(units.len());
    let mut at = 0;
    while let Some(unit) = units.get(at) {
        let escape = (unit == PERCENT)
            .then(|| read_escaped_character(units, at).ok_or_else(|| throw_malformed(cx)))
            .transpose()?;
        match escape.filter(|&c| !u8::try_from(c).is_ok_and(|byte| kept.contains(&byte))) {
            Some(c) => {
                for &mut unit in c.encode_utf16(&mut [0; 2]) {
                    out.push(unit);
                }
                at += 3 * c.len_utf8();
            }
            None => {
                out.push(unit);
                at += 1;
            }
        }
    }
    Ok(Str::new(cx, Units::Utf16(&out)).into())
}

/// <https://tc39.es/ecma262/#sec-escape-string>
pub(super) fn escape(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let flat = args.get(0).to_string(cx)?.to_flat(cx);
    let mut out = StringBuilder::new();
    for unit in flat.as_units().iter() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() || b"@*_+-./".contains(&byte) => out.push_unit(unit),
            Ok(byte) => out.push(Units::Latin1(&percent_encode(byte))),
            Err(_) => out.push_text(&format!("%u{unit:04X}")),
        }
    }
    out.finish(cx).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-unescape-string>
pub(super) fn unescape(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let flat = args.get(0).to_string(cx)?.to_flat(cx);
    let text = flat.as_units();
    let mut out = StringBuilder::new();
    let mut at = 0;
    while let Some(unit) = text.get(at) {
        let escaped = match (unit, text.get(at + 1)) {
            (PERCENT, Some(0x75)) => read_hex_at(text, at + 2, 4).zip(Some(6)),
            (PERCENT, _) => read_hex_at(text, at + 1, 2).zip(Some(3)),
            _ => None,
        };
        let (unit, length) = escaped.unwrap_or((unit, 1));
        out.push_unit(unit);
        at += length;
    }
    out.finish(cx).map(Value::from)
}
