//! Base64 and hex in `Uint8Array`: <https://tc39.es/ecma262/#sec-uint8array-base64>
//!
//! Well-formed runs of text go through the SIMD decoders; white space, padding and errors are handled here.

use super::buffer::require_mutable;
use super::typed::{Typed, allocate, validate};
use base64_simd::{AsOut, Base64, STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};
use zipp_vm::object::typed::{ElementType, TypedArray, copy_bytes, read_bytes};
use zipp_vm::*;

pub(super) const STATICS: &[Prop] = &[
    Prop::method("fromBase64", 1, |cx, _, args| decode_new(cx, args, true)),
    Prop::method("fromHex", 1, |cx, _, args| decode_new(cx, args, false)),
];

pub(super) const METHODS: &[Prop] = &[
    Prop::method("toBase64", 0, to_base64),
    Prop::method("setFromBase64", 1, |cx, this, args| decode_into(cx, this, args, true)),
    Prop::method("toHex", 0, |cx, this, _| {
        let array = require_bytes(cx, this)?;
        encode(cx, array, |length| 2 * length, |bytes| hex_simd::encode_type(bytes, hex_simd::AsciiCase::Lower))
    }),
    Prop::method("setFromHex", 1, |cx, this, args| decode_into(cx, this, args, false)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum LastChunk {
    Loose,
    Strict,
    StopBeforePartial,
}

#[derive(Clone, Copy)]
enum Encoding {
    Hex,
    Base64 { is_url: bool, last: LastChunk },
}

fn require_bytes(cx: &mut Context, this: Value) -> JsResult<Typed> {
    let array = this.as_instance::<TypedArray>().filter(|array| array.element == ElementType::Uint8);
    array.ok_or_else(|| cx.throw_type_mismatch("Uint8Array", this, None))
}

fn get_option(cx: &mut Context, options: Value, name: &str) -> JsResult<Value> {
    match options.as_object() {
        Some(options) => options.get(cx, name),
        None if options.is_undefined() => Ok(options),
        None => Err(cx.throw_type_error("The options must be an object")),
    }
}

/// The position of an option among its choices, the first of which is the default.
fn get_enum_option(cx: &mut Context, options: Value, name: &str, choices: &[&str]) -> JsResult<usize> {
    let value = get_option(cx, options, name)?;
    let text = value.as_string().map(|text| text.to_utf8(cx));
    let found = choices.iter().position(|&choice| value.is_undefined() || Some(choice) == text.as_deref());
    found.ok_or_else(|| cx.throw_type_error(&format!("The option {name} must be one of {}", choices.join(", "))))
}

fn is_url(cx: &mut Context, options: Value) -> JsResult<bool> {
    Ok(get_enum_option(cx, options, "alphabet", &["base64", "base64url"])? == 1)
}

fn encode(
    cx: &mut Context,
    array: Typed,
    size: fn(usize) -> usize,
    run: impl Fn(&[u8]) -> Vec<u8> + Send,
) -> JsResult<Value> {
    if size(validate(cx, array.into())?.1) > string::MAX_LENGTH {
        return Err(cx.throw_string_too_long());
    }
    let text = read_bytes(array.get_contents(), run);
    Ok(Str::new(cx, Units::Latin1(&text)).into())
}

fn to_base64(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let array = require_bytes(cx, this)?;
    let is_url = is_url(cx, args.get(0))?;
    let omits_padding = get_option(cx, args.get(0), "omitPadding")?.to_boolean();
    let codec = &[[STANDARD, STANDARD_NO_PAD], [URL_SAFE, URL_SAFE_NO_PAD]][usize::from(is_url)];
    encode(cx, array, |length| length.div_ceil(3) * 4, |bytes| codec[usize::from(omits_padding)].encode_type(bytes))
}

/// The bytes so far, and how much of the text they stand for.
#[derive(Default)]
struct Decoded {
    bytes: Vec<u8>,
    read: usize,
}

impl Decoded {
    fn decode_hex(&mut self, text: &[u8], limit: usize) -> Option<()> {
        let text = text.len().is_multiple_of(2).then(|| &text[..text.len().min(limit.saturating_mul(2))])?;
        self.read = text.len();
        hex_simd::decode_append(text, &mut self.bytes).ok().or_else(|| {
            let valid = text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            hex_simd::decode_append(&text[..valid & !1], &mut self.bytes).ok().and(None)
        })
    }

    /// Takes a whole chunk, or the first two or three digits of one. Says whether its padding bits are zero.
    fn decode_chunk(&mut self, codec: &Base64, digits: &[u8]) -> Option<bool> {
        let mut whole = *b"AAAA";
        let mut bytes = [0; 3];
        whole[..digits.len()].copy_from_slice(digits);
        let (used, padding) = codec.decode(&whole, bytes[..].as_out()).ok()?.split_at(digits.len() - 1);
        self.bytes.extend(used);
        Some(padding.iter().all(|&byte| byte == 0))
    }

    /// <https://tc39.es/ecma262/#sec-frombase64>
    fn decode_base64(&mut self, text: &[u8], is_url: bool, last: LastChunk, limit: usize) -> Option<()> {
        let (codec, signs) = if is_url { (&URL_SAFE_NO_PAD, b"-_") } else { (&STANDARD_NO_PAD, b"+/") };
        let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || signs.contains(byte);
        let skip_space = |at: usize| text.len() - text[at..].trim_ascii_start().len();
        let mut is_first = true;
        while self.bytes.len() < limit {
            // Most texts are one run of digits; the rest are taken a line at a time.
            let start = skip_space(self.read);
            let capacity = ((limit - self.bytes.len()) / 3).saturating_mul(4);
            let rest = &text[start..][..capacity.min(text.len() - start)];
            let run =
                if is_first { rest.len().saturating_sub(4) } else { rest.iter().take_while(|c| is_digit(c)).count() };
            if run >= 4 && codec.decode_append(&rest[..run & !3], &mut self.bytes).is_ok() {
                (self.read, is_first) = (start + (run & !3), false);
                continue;
            }
            is_first = false;
            let mut digits = smallvec::SmallVec::<u8, 4>::new();
            let mut at = start;
            while let Some(&digit) = text.get(at).filter(|&&byte| byte != b'=' && digits.len() < 4) {
                is_digit(&digit).then_some(())?;
                if digits.len() > limit - self.bytes.len() {
                    return Some(());
                }
                digits.push(digit);
                at = if digits.len() < 4 { skip_space(at + 1) } else { at + 1 };
            }
            if digits.len() == 4 {
                self.decode_chunk(codec, &digits)?;
                self.read = at;
                continue;
            }
            let mut padding = 0;
            while text.get(at) == Some(&b'=') {
                (padding, at) = (padding + 1, skip_space(at + 1));
            }
            let is_padded = digits.len() + padding == 4;
            let kept = self.bytes.len();
            match (digits.len(), padding) {
                _ if at < text.len() || digits.len() + padding > 4 => return None,
                (0, 0) => {}
                (0 | 1, 1..) => return None,
                _ if !is_padded && last == LastChunk::StopBeforePartial => return Some(()),
                (2 | 3, _) if is_padded || (padding == 0 && last == LastChunk::Loose) => {
                    if !self.decode_chunk(codec, &digits)? && last == LastChunk::Strict {
                        self.bytes.truncate(kept);
                        return None;
                    }
                }
                _ => return None,
            }
            self.read = text.len();
            break;
        }
        Some(())
    }
}

fn get_decoding_arguments(cx: &mut Context, args: Args, is_base64: bool) -> JsResult<(Str, Encoding)> {
    let text = args.get(0).as_string().ok_or_else(|| cx.throw_type_mismatch("string", args.get(0), None))?;
    if !is_base64 {
        return Ok((text, Encoding::Hex));
    }
    let is_url = is_url(cx, args.get(1))?;
    let last = get_enum_option(cx, args.get(1), "lastChunkHandling", &["loose", "strict", "stop-before-partial"])?;
    let last = [LastChunk::Loose, LastChunk::Strict, LastChunk::StopBeforePartial][last];
    Ok((text, Encoding::Base64 { is_url, last }))
}

/// Decodes at most `limit` bytes. Those before an error are kept.
fn decode(cx: &mut Context, text: Str, encoding: Encoding, limit: usize) -> (Decoded, JsResult<()>) {
    let flat = text.to_flat(cx);
    let mut decoded = Decoded::default();
    let text: std::borrow::Cow<[u8]> = match flat.as_units() {
        Units::Latin1(bytes) => bytes.into(),
        wide => wide.iter().map(|unit| unit.min(0xff) as u8).collect(),
    };
    let result = match encoding {
        Encoding::Hex => decoded.decode_hex(&text, limit).ok_or("The text is not valid hex"),
        Encoding::Base64 { is_url, last } => {
            decoded.decode_base64(&text, is_url, last, limit).ok_or("The text is not valid base64")
        }
    };
    (decoded, result.map_err(|message| cx.throw_syntax_error(message)))
}

fn fill(array: Typed, bytes: &mut [u8]) {
    copy_bytes(array.get_contents(), std::cell::Cell::from_mut(bytes).as_slice_of_cells());
}

fn decode_new(cx: &mut Context, args: Args, is_base64: bool) -> JsResult<Value> {
    let (text, encoding) = get_decoding_arguments(cx, args, is_base64)?;
    let (mut decoded, result) = decode(cx, text, encoding, usize::MAX);
    let array = result.and_then(|()| allocate(cx, None, ElementType::Uint8, decoded.bytes.len() as u64))?;
    fill(array, &mut decoded.bytes);
    Ok(array.into())
}

fn decode_into(cx: &mut Context, this: Value, args: Args, is_base64: bool) -> JsResult<Value> {
    let array = require_bytes(cx, this)?;
    require_mutable(cx, array.buffer)?;
    let (text, encoding) = get_decoding_arguments(cx, args, is_base64)?;
    let (_, length) = validate(cx, this)?;
    let (mut decoded, result) = decode(cx, text, encoding, length);
    fill(array, &mut decoded.bytes);
    let counts = result.map(|()| Obj::new_plain(cx, 2))?;
    counts.init(cx, "read", decoded.read, Attributes::DEFAULT);
    counts.init(cx, "written", decoded.bytes.len(), Attributes::DEFAULT);
    Ok(counts.into())
}
