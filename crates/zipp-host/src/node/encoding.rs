//! The encodings by which Node turns strings into bytes and back.

use crate::native::errors::{create_checked_string, throw_type_error};
use crate::native::*;
use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Latin1,
    Ascii,
    Base64,
    Base64Url,
    Hex,
}

/// Each encoding's own name comes before its others.
const NAMES: [(&str, Encoding); 12] = [
    ("utf8", Encoding::Utf8),
    ("utf-8", Encoding::Utf8),
    ("hex", Encoding::Hex),
    ("base64", Encoding::Base64),
    ("base64url", Encoding::Base64Url),
    ("latin1", Encoding::Latin1),
    ("binary", Encoding::Latin1),
    ("ascii", Encoding::Ascii),
    ("utf16le", Encoding::Utf16),
    ("utf-16le", Encoding::Utf16),
    ("ucs2", Encoding::Utf16),
    ("ucs-2", Encoding::Utf16),
];

fn get_low_bytes(units: Units<'_>) -> Cow<'_, [u8]> {
    match units {
        Units::Latin1(bytes) => bytes.into(),
        Units::Utf16(units) => units.iter().map(|&unit| unit as u8).collect(),
    }
}

/// Takes either alphabet, skips anything else, and stops at the padding.
pub fn from_base64(text: &[u8]) -> Vec<u8> {
    // Each attempt stops at the first block that is not in its alphabet.
    let digits = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let decode = |engine: base64_simd::Base64| engine.decode_to_vec(digits);
    decode(base64_simd::STANDARD_NO_PAD).or_else(|_| decode(base64_simd::URL_SAFE_NO_PAD)).unwrap_or_else(|_| {
        let digits = text.iter().take_while(|&&byte| byte != b'=').filter_map(|&byte| match byte {
            b'-' | b'+' => Some(b'+'),
            b'_' | b'/' => Some(b'/'),
            _ => byte.is_ascii_alphanumeric().then_some(byte),
        });
        let mut digits: Vec<u8> = digits.collect();
        digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
        base64_simd::forgiving_decode_to_vec(&digits).unwrap_or_default()
    })
}

impl Encoding {
    pub fn from_name(cx: &mut Context, name: Value) -> Option<Encoding> {
        let flat = name.as_string()?.to_flat(cx);
        let text = get_low_bytes(flat.as_units());
        NAMES.iter().find(|known| known.0.as_bytes().eq_ignore_ascii_case(&text)).map(|known| known.1)
    }

    /// Returns UTF-8 if `name` is absent.
    pub fn from_value(cx: &mut Context, name: Value) -> JsResult<Encoding> {
        let name = if name.is_object() { name.to_string(cx)?.into() } else { name };
        let known = if name.to_boolean() { Encoding::from_name(cx, name) } else { Some(Encoding::Utf8) };
        known.ok_or_else(|| {
            let message = format!("Unknown encoding: {}", name.to_display_string(cx));
            throw_type_error(cx, "ERR_UNKNOWN_ENCODING", &message)
        })
    }

    pub fn get_name(self) -> &'static str {
        NAMES.iter().find(|known| known.1 == self).map_or("", |known| known.0)
    }

    pub fn encode(self, units: Units<'_>) -> Cow<'_, [u8]> {
        match self {
            Encoding::Utf8 => encode_utf8(units),
            Encoding::Latin1 | Encoding::Ascii => get_low_bytes(units),
            Encoding::Utf16 => units.iter().flat_map(u16::to_le_bytes).collect(),
            Encoding::Base64 | Encoding::Base64Url => from_base64(&get_low_bytes(units)).into(),
            Encoding::Hex => {
                let text = get_low_bytes(units);
                let valid = text.iter().take_while(|digit| digit.is_ascii_hexdigit()).count();
                hex_simd::decode_to_vec(&text[..valid & !1]).unwrap_or_default().into()
            }
        }
    }

    pub fn decode(self, cx: &mut Context, bytes: &[u8]) -> JsResult<Str> {
        let text: Cow<[u8]> = match self {
            Encoding::Utf8 => return decode_utf8(cx, bytes),
            Encoding::Utf16 => {
                return create_checked_string(
                    cx,
                    Units::Utf16(&bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect::<Vec<_>>()),
                );
            }
            Encoding::Latin1 => bytes.into(),
            Encoding::Ascii => bytes.iter().map(|byte| byte & 0x7f).collect(),
            Encoding::Base64 => base64_simd::STANDARD.encode_type::<Vec<u8>>(bytes).into(),
            Encoding::Base64Url => base64_simd::URL_SAFE_NO_PAD.encode_type::<Vec<u8>>(bytes).into(),
            Encoding::Hex => hex_simd::encode_type::<Vec<u8>>(bytes, hex_simd::AsciiCase::Lower).into(),
        };
        create_checked_string(cx, Units::Latin1(&text))
    }

    /// How many of the bytes make whole characters, whatever comes next.
    pub fn get_complete_prefix_length(self, bytes: &[u8]) -> usize {
        let length = bytes.len();
        match self {
            Encoding::Utf8 => {
                let lead =
                    bytes.iter().rev().take(3).position(|byte| byte & 0xc0 != 0x80).map(|back| length - 1 - back);
                lead.filter(|&at| (length - at + 1..=4).contains(&(bytes[at].leading_ones() as usize)))
                    .unwrap_or(length)
            }
            Encoding::Utf16 => {
                (length & !1) - if length >= 2 && bytes[(length & !1) - 1] & 0xfc == 0xd8 { 2 } else { 0 }
            }
            Encoding::Base64 | Encoding::Base64Url => length - length % 3,
            Encoding::Latin1 | Encoding::Ascii | Encoding::Hex => length,
        }
    }
}

/// Lends the bytes of an argument that is a view, or a string in `encoding`.
pub fn with_data<T>(
    cx: &mut Context,
    data: Value,
    encoding: Value,
    name: &str,
    consume: impl FnOnce(&mut Context, &[u8]) -> JsResult<T>,
) -> JsResult<T> {
    if let Some(text) = data.as_string() {
        let encoding = if encoding.is_string() { Encoding::from_value(cx, encoding)? } else { Encoding::Utf8 };
        let flat = text.to_flat(cx);
        return consume(cx, &encoding.encode(flat.as_units()));
    }
    let view = View::from_value(data).ok_or_else(|| {
        throw_invalid_type(cx, name, "of type string or an instance of Buffer, TypedArray, or DataView", data)
    })?;
    consume(cx, &view)
}

/// A string if `encoding` names one, and otherwise a `Buffer`.
pub fn to_data(cx: &mut Context, bytes: &[u8], encoding: Value) -> JsResult<Value> {
    match Encoding::from_name(cx, encoding) {
        Some(encoding) => encoding.decode(cx, bytes).map(Value::from),
        None => super::buffer::from_bytes(cx, bytes),
    }
}
