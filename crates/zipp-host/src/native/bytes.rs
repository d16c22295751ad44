//! The bytes of buffers and views, and their passage to and from UTF-8.

use super::*;
use std::borrow::Cow;
use zipp_vm::object::typed::{Buffer, ElementType, TypedArray};
use zipp_vm::store::Bytes;

pub const MAX_BYTES: usize = 1 << 32;
/// A longer text is decoded a piece at a time, so that it is not held twice.
const CHUNK_SIZE: usize = 64 << 10;

/// Bytes that stay where they are for as long as this exists, even if their buffer is detached.
/// A holder must not write through one view while it borrows from another that may overlap.
pub struct View {
    owner: Value,
    start: *mut u8,
    length: usize,
}

impl View {
    fn from_buffer(buffer: &Buffer, cells: &[std::cell::Cell<u8>]) -> View {
        let owner = buffer.get_owner();
        View { owner, start: cells.as_ptr().cast_mut().cast(), length: cells.len() }
    }

    /// Of a typed array, a `DataView` or an array buffer.
    pub fn from_value(value: Value) -> Option<View> {
        if let Some(array) = value.as_instance::<TypedArray>() {
            return Some(View::from_buffer(&array.buffer, array.get_contents()));
        }
        match value.as_instance::<zipp_vm::object::DataView>() {
            Some(view) => Some(View::from_buffer(&view.buffer, view.get_bytes().unwrap_or_default())),
            None => value.as_instance::<Buffer>().map(|buffer| View::from_buffer(&buffer, buffer.get_contents())),
        }
    }

    pub fn require(cx: &mut Context, value: Value, name: &str) -> JsResult<View> {
        View::from_value(value)
            .ok_or_else(|| throw_invalid_type(cx, name, "an instance of Buffer, TypedArray, or DataView", value))
    }
}

impl std::ops::Deref for View {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: `owner` keeps the bytes alive, and they never move.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

impl std::ops::DerefMut for View {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and they came from cells, which may be written.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.owner.as_cell().into_iter().for_each(zipp_heap::keep_alive);
    }
}

/// Of zeros.
/// Unless `is_zeroed`, the caller must overwrite every byte before a script can see the buffer.
fn new_array_buffer(cx: &mut Context, length: usize, is_zeroed: bool) -> JsResult<Gc<Instance<Buffer>>> {
    if length > MAX_BYTES {
        return Err(cx.throw_range_error("Array buffer allocation failed"));
    }
    cx.reserve(length)?;
    let prototype = cx.get_intrinsic(Intrinsic::ArrayBufferPrototype);
    let buffer = Buffer::from_bytes(Bytes::new(cx, length, is_zeroed), length, None);
    Ok(Instance::new(cx, prototype, buffer))
}

/// A `Uint8Array` of zeros with this prototype, and its bytes.
pub fn new_bytes(cx: &mut Context, prototype: Obj, length: usize) -> JsResult<(Value, View)> {
    allocate_array(cx, prototype, length, true)
}

/// Returns a `Uint8Array` with `prototype` that holds a copy of `bytes`.
pub fn copy_to_array(cx: &mut Context, prototype: Obj, bytes: &[u8]) -> JsResult<Value> {
    let (array, mut view) = allocate_array(cx, prototype, bytes.len(), false)?;
    view.copy_from_slice(bytes);
    Ok(array)
}

fn allocate_array(cx: &mut Context, prototype: Obj, length: usize, is_zeroed: bool) -> JsResult<(Value, View)> {
    let buffer = new_array_buffer(cx, length, is_zeroed)?;
    let array = TypedArray::create(cx, prototype, ElementType::Uint8, buffer, 0, Some(length));
    Ok((array.into(), View::from_buffer(&buffer, buffer.get_contents())))
}

/// Decodes long, valid UTF-8 straight into a string.
fn decode_long(cx: &mut Context, bytes: &[u8]) -> JsResult<Option<Str>> {
    if bytes.len() <= CHUNK_SIZE || encoding_rs::Encoding::utf8_valid_up_to(bytes) < bytes.len() {
        return Ok(None);
    }
    // Counted in bytes, a few at a time, so that it vectorizes.
    let units_in = |chunk: &[u8]| {
        chunk.iter().fold(0u8, |sum, &byte| {
            sum.wrapping_add(u8::from(byte & 0xc0 != 0x80)).wrapping_add(u8::from(byte >= 0xf0))
        })
    };
    let (length, wide) =
        (bytes.chunks(96).map(|chunk| usize::from(units_in(chunk))).sum(), !encoding_rs::mem::is_utf8_latin1(bytes));
    if length > string::MAX_LENGTH {
        return Ok(None);
    }
    cx.reserve(length << usize::from(wide))?;
    let (mut decoder, mut rest, mut piece) =
        (encoding_rs::UTF_8.new_decoder_without_bom_handling(), bytes, vec![0; CHUNK_SIZE]);
    Ok(Str::from_writer(cx, length, wide, |push| {
        while !rest.is_empty() {
            let (_, read, written, _) = decoder.decode_to_utf16(rest, &mut piece, false);
            push(Units::Utf16(&piece[..written]));
            rest = &rest[read..];
        }
    }))
}

/// Decodes UTF-8, with U+FFFD for what is not.
pub fn decode_utf8(cx: &mut Context, bytes: &[u8]) -> JsResult<Str> {
    #[cfg(target_arch = "x86_64")]
    if bytes.len() <= CHUNK_SIZE
        && !encoding_rs::mem::is_ascii(bytes)
        && let Some(text) = super::latin1::from_utf8(bytes)
    {
        return errors::create_checked_string(cx, Units::Latin1(&text));
    }
    let mut wide;
    let units = if encoding_rs::mem::is_ascii(bytes) {
        Units::Latin1(bytes)
    } else if let Some(text) = decode_long(cx, bytes)? {
        return Ok(text);
    } else {
        wide = vec![0; bytes.len() + 1];
        let length = encoding_rs::mem::convert_utf8_to_utf16(bytes, &mut wide);
        Units::Utf16(&wide[..length])
    };
    errors::create_checked_string(cx, units)
}

/// Encodes as UTF-8, with U+FFFD for lone surrogates.
pub fn encode_utf8(units: Units<'_>) -> Cow<'_, [u8]> {
    match units {
        #[cfg(target_arch = "x86_64")]
        Units::Latin1(units)
            if !encoding_rs::mem::is_ascii(units)
                && let Some(bytes) = super::latin1::to_utf8(units) =>
        {
            bytes.into()
        }
        Units::Latin1(units) => match encoding_rs::mem::decode_latin1(units) {
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        },
        Units::Utf16(units) => {
            let mut bytes = vec![0; 3 * units.len()];
            let length = encoding_rs::mem::convert_utf16_to_utf8(units, &mut bytes);
            bytes.truncate(length);
            bytes.into()
        }
    }
}
