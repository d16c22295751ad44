//! `TextEncoder`, `TextDecoder`, `StringDecoder`, `atob` and `btoa`.

use super::encoding::Encoding;
use crate::native::errors::{create_checked_string, throw_dom_exception, throw_type_error};
use crate::native::*;
use encoding_rs::DecoderResult;
use std::cell::RefCell;
use zipp_vm::Trace;

pub static TEXT_ENCODER: Class = Class::new(
    "TextEncoder",
    0,
    code!(|cx, this, args| Class::require_receiver(cx, this, args)?),
    &[&[
        getter!("encoding", |cx, _| "utf-8"),
        function!("encode", 0, |cx, args| {
            let text = if args.get(0).is_undefined() { cx.atoms.empty } else { args.get(0).to_string(cx)? }.to_flat(cx);
            let (bytes, prototype) = (encode_utf8(text.as_units()), cx.get_intrinsic(Intrinsic::Uint8ArrayPrototype));
            copy_to_array(cx, prototype, &bytes)?
        }),
        function!("encodeInto", 2, |cx, args| {
            let (text, mut view) =
                (args.get(0).require_string(cx, "src")?.to_flat(cx), View::require(cx, args.get(1), "dest")?);
            let (read, written) = encode_into(text.as_units(), &mut view);
            object!(cx, "read" => read, "written" => written)
        }),
        Prop::tag("TextEncoder"),
    ]],
);

/// Writes as many whole characters as fit, and returns the counts of units and of bytes.
pub fn encode_into(units: Units, target: &mut [u8]) -> (usize, usize) {
    match units {
        Units::Latin1(units) => encoding_rs::mem::convert_latin1_to_utf8_partial(units, target),
        Units::Utf16(units) => {
            // The library may write past what it reports, and these bytes are the program's.
            let mut scratch = vec![0; target.len().min(3 * units.len())];
            let (read, written) = encoding_rs::mem::convert_utf16_to_utf8_partial(units, &mut scratch);
            target[..written].copy_from_slice(&scratch[..written]);
            (read, written)
        }
    }
}

#[derive(Trace)]
struct TextDecoder {
    encoding: &'static encoding_rs::Encoding,
    is_fatal: bool,
    ignore_bom: bool,
    /// The state between the chunks of a stream.
    decoder: RefCell<Option<encoding_rs::Decoder>>,
}

impl Data for TextDecoder {
    const NAME: &'static str = "TextDecoder";
}

pub static TEXT_DECODER: Class = Class::new(
    "TextDecoder",
    0,
    new_text_decoder,
    &[&[
        getter!("encoding", |cx, this| this.require_instance::<TextDecoder>(cx)?.encoding.name().to_lowercase()),
        getter!("fatal", |cx, this| this.require_instance::<TextDecoder>(cx)?.is_fatal),
        getter!("ignoreBOM", |cx, this| this.require_instance::<TextDecoder>(cx)?.ignore_bom),
        function!("decode", 0, |cx, this, args| this.require_instance::<TextDecoder>(cx)?.decode(cx, args)?),
        Prop::tag("TextDecoder"),
    ]],
)
.with_inspect(code!(|cx, this, args| Class::format_instance(cx, this, args, &["encoding", "fatal", "ignoreBOM"])?));

fn new_text_decoder(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let label = if args.get(0).is_undefined() { "utf-8".into() } else { args.get(0).coerce_to_string(cx)? };
    let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    let encoding = encoding.ok_or_else(|| {
        throw_coded(
            cx,
            Intrinsic::RangeErrorPrototype,
            "ERR_ENCODING_NOT_SUPPORTED",
            &format!("The \"{label}\" encoding is not supported"),
        )
    })?;
    if !args.get(1).is_nullish() && !args.get(1).is_object() {
        return Err(throw_invalid_type(cx, "options", "of type object", args.get(1)));
    }
    let (is_fatal, ignores_mark) =
        (args.get(1).get_boolean_option(cx, "fatal")?, args.get(1).get_boolean_option(cx, "ignoreBOM")?);
    Class::construct(
        cx,
        args,
        TextDecoder { encoding, is_fatal, ignore_bom: ignores_mark, decoder: RefCell::default() },
    )
    .map(Value::from)
}

impl TextDecoder {
    fn decode(&self, cx: &mut Context, args: Args) -> JsResult<Str> {
        let is_last = !args.get(1).get_boolean_option(cx, "stream")?;
        let view = (!args.get(0).is_undefined()).then(|| View::require(cx, args.get(0), "input")).transpose()?;
        let (bytes, earlier) = (view.as_deref().unwrap_or_default(), self.decoder.take());
        if is_last && earlier.is_none() && self.encoding == encoding_rs::UTF_8 && !self.is_fatal {
            return decode_utf8(
                cx,
                bytes.strip_prefix("\u{feff}".as_bytes()).filter(|_| !self.ignore_bom).unwrap_or(bytes),
            );
        }
        let fresh = || {
            if self.ignore_bom {
                self.encoding.new_decoder_without_bom_handling()
            } else {
                self.encoding.new_decoder_with_bom_removal()
            }
        };
        let mut decoder = earlier.unwrap_or_else(fresh);
        let mut units = vec![0; decoder.max_utf16_buffer_length(bytes.len()).unwrap_or(0)];
        let length = match self.is_fatal {
            false => decoder.decode_to_utf16(bytes, &mut units, is_last).2,
            true if let (DecoderResult::InputEmpty, _, length) =
                decoder.decode_to_utf16_without_replacement(bytes, &mut units, is_last) =>
            {
                length
            }
            true => {
                let message =
                    format!("The encoded data was not valid for encoding {}", self.encoding.name().to_lowercase());
                return Err(throw_type_error(cx, "ERR_ENCODING_INVALID_ENCODED_DATA", &message));
            }
        };
        self.decoder.replace((!is_last).then_some(decoder));
        create_checked_string(cx, Units::Utf16(&units[..length]))
    }
}

pub const STRING_DECODER_EXPORTS: &[Prop] = &[value!("StringDecoder", |cx| STRING_DECODER.get_constructor(cx))];

/// Its state is in ordinary properties, since old subclasses call it on objects of their own.
static STRING_DECODER: Class = Class::new(
    "StringDecoder",
    1,
    new_string_decoder,
    &[&[
        function!("write", 1, |cx, this, args| decode_chunk(cx, this, args.get(0), false)?),
        function!("text", 2, |cx, this, args| {
            this.to_object(cx)?.set(cx, PENDING_BYTES, cx.atoms.empty)?;
            let rest = args.get(0).invoke(cx, "slice", &[args.get(1)])?;
            decode_chunk(cx, this, rest, false)?
        }),
        getter!("lastChar", |cx, this| {
            let mut bytes = get_pending_character(cx, this)?.0;
            bytes.resize(4, 0);
            super::buffer::from_bytes(cx, &bytes)?
        }),
        getter!("lastNeed", |cx, this| get_pending_character(cx, this).map(|(bytes, size)| size - bytes.len())?),
        getter!("lastTotal", |cx, this| get_pending_character(cx, this)?.1),
        function!("end", 1, |cx, this, args| decode_chunk(cx, this, args.get(0), true)?),
    ]],
);

/// The bytes of an unfinished character, as a Latin-1 string.
const PENDING_BYTES: &str = "_unfinished";

fn new_string_decoder(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (decoder, name) =
        (Class::require_receiver(cx, this, args)?, Encoding::from_value(cx, args.get(0))?.get_name().into_value(cx));
    let (key, nothing) = (PENDING_BYTES.into_key(cx), Property::data(cx.atoms.empty, Attributes::HIDDEN));
    decoder.set(cx, "encoding", name)?;
    decoder.define_or_throw(cx, key, nothing.into()).map(|()| decoder.into())
}

/// Returns the bytes of the unfinished character, and its full size.
fn get_pending_character(cx: &mut Context, this: Value) -> JsResult<(Vec<u8>, usize)> {
    let pending = this.get(cx, PENDING_BYTES)?.as_string().unwrap_or(cx.atoms.empty).to_flat(cx);
    let bytes = Encoding::Latin1.encode(pending.as_units()).into_owned();
    let size = match (this.get(cx, "encoding").and_then(|name| Encoding::from_value(cx, name))?, &bytes[..]) {
        (_, []) => 0,
        (Encoding::Utf8, [lead, ..]) => lead.leading_ones() as usize,
        (Encoding::Utf16, [_]) => 2,
        (Encoding::Utf16, _) => 4,
        _ => 3,
    };
    let size = size.max(bytes.len());
    Ok((bytes, size))
}

fn decode_chunk(cx: &mut Context, this: Value, chunk: Value, is_last: bool) -> JsResult<Str> {
    if let Some(text) = chunk.as_string() {
        return Ok(text);
    }
    let encoding = this.get(cx, "encoding").and_then(|name| Encoding::from_value(cx, name))?;
    let earlier = this.get(cx, PENDING_BYTES)?.as_string();
    let earlier = earlier
        .ok_or_else(|| throw_type_error(cx, "ERR_INVALID_THIS", "Value of \"this\" must be of type StringDecoder"))?
        .to_flat(cx);
    let view = (!is_last || !chunk.is_undefined()).then(|| View::require(cx, chunk, "buf")).transpose()?;
    let mut bytes = std::borrow::Cow::Borrowed(view.as_deref().unwrap_or_default());
    let is_fresh = earlier.as_units().is_empty();
    if !is_fresh {
        bytes = [Encoding::Latin1.encode(earlier.as_units()), bytes].concat().into();
    }
    let (whole, rest) = bytes.split_at(match encoding {
        _ if is_last => bytes.len(),
        // As in Node, a lead surrogate is not held back when an odd byte follows it in the same chunk.
        Encoding::Utf16 if is_fresh && bytes.len() % 2 == 1 => bytes.len() - 1,
        _ => encoding.get_complete_prefix_length(&bytes),
    });
    let (text, rest) = (encoding.decode(cx, whole)?, Encoding::Latin1.decode(cx, rest)?);
    this.to_object(cx)?.set(cx, PENDING_BYTES, rest).map(|()| text)
}

pub const BASE64: &[Prop] = &[
    function!("atob", 1, |cx, args| {
        let bytes = base64_simd::forgiving_decode_to_vec(args.get(0).coerce_to_string(cx)?.as_bytes());
        let bytes = bytes.map_err(|_| throw_dom_exception(cx, "InvalidCharacterError", "Invalid character"))?;
        Encoding::Latin1.decode(cx, &bytes)?
    }),
    function!("btoa", 1, |cx, args| {
        let text = args.get(0).to_string(cx)?.to_flat(cx);
        if !text.as_units().fits_latin1() {
            return Err(throw_dom_exception(cx, "InvalidCharacterError", "Invalid character"));
        }
        Encoding::Base64.decode(cx, &Encoding::Latin1.encode(text.as_units()))?
    }),
];
