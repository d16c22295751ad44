//! Typed arrays: their layout and their exotic behaviour.

mod buffer;
mod element;
mod general;
mod memory;

pub use buffer::{Buffer, SharedHandle, copy_bytes, load_bits, read_bytes, store_bits};
pub use element::{ElementType, from_half, to_half};
pub use general::{GET_ACCESSIBLE_LENGTH, GET_LENGTH, LOAD_ELEMENT, STORE_ELEMENT};
pub use memory::SharedMemory;

use super::ElementsKind;
use crate::*;
use std::cell::Cell;

#[derive(Trace)]
#[repr(C)]
pub struct TypedArray {
    /// For a fast elements kind, these two hold for as long as the buffer is attached.
    // It points into the bytes of `buffer`, and is not used after that is detached.
    #[trace(unsafe_skip)]
    data: *mut u8,
    fixed_length: usize,
    pub buffer: Gc<Instance<Buffer>>,
    pub byte_offset: usize,
    pub element: ElementType,
    /// It reaches to the end of a resizable buffer.
    pub tracks_length: bool,
}

impl Data for TypedArray {
    const NAME: &'static str = "TypedArray";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&IntegerIndexed);
}

impl TypedArray {
    pub const DATA_OFFSET: usize = std::mem::offset_of!(Instance<TypedArray>, slots);
    pub const LENGTH_OFFSET: usize = TypedArray::DATA_OFFSET + std::mem::offset_of!(TypedArray, fixed_length);
    pub const BUFFER_OFFSET: usize = TypedArray::DATA_OFFSET + std::mem::offset_of!(TypedArray, buffer);

    /// With no `length`, the array tracks the buffer's.
    pub fn create(
        cx: &mut Context,
        prototype: Obj,
        element: ElementType,
        buffer: Gc<Instance<Buffer>>,
        byte_offset: usize,
        length: Option<usize>,
    ) -> Gc<Instance<TypedArray>> {
        let (data, fixed_length) = (buffer.data.get().wrapping_add(byte_offset), length.unwrap_or(0));
        let array = Instance::new(
            cx,
            prototype,
            TypedArray { data, fixed_length, buffer, byte_offset, element, tracks_length: length.is_none() },
        );
        let is_fixed = buffer.max_length.is_none()
            && !buffer.is_immutable
            && array.get_length().is_some_and(|length| length == fixed_length && length < 1 << 31);
        Obj::from(array).set_elements_kind(
            ElementsKind::FAST_TYPED
                .get(element as usize)
                .copied()
                .filter(|_| is_fixed)
                .unwrap_or(ElementsKind::TypedGeneral),
        );
        array
    }

    /// The number of elements, or `None` if the buffer is detached or has shrunk past the array.
    #[inline]
    pub fn get_length(&self) -> Option<usize> {
        if self.buffer.max_length.is_none()
            && !self.tracks_length
            && self.buffer.length.get() >= self.byte_offset + self.fixed_length * self.element.get_size()
            && !self.buffer.is_detached()
        {
            Some(self.fixed_length)
        } else {
            self.get_current_length()
        }
    }

    pub fn require_length(&self, cx: &mut Context) -> JsResult<usize> {
        self.get_length().ok_or_else(|| cx.throw_type_error("The typed array is detached or out of bounds"))
    }

    fn get_current_length(&self) -> Option<usize> {
        let capacity_left =
            self.buffer.get_byte_length().checked_sub(self.byte_offset).filter(|_| !self.buffer.is_detached())?;
        if self.tracks_length {
            Some(capacity_left / self.element.get_size())
        } else {
            (self.fixed_length * self.element.get_size() <= capacity_left).then_some(self.fixed_length)
        }
    }

    /// The bytes of all the elements that are there now.
    #[inline]
    pub fn get_contents(&self) -> &[Cell<u8>] {
        // SAFETY: the bytes never move, and `length` has checked that the buffer has them.
        self.get_length().map_or(&[], |length| unsafe {
            std::slice::from_raw_parts(self.data.cast(), length * self.element.get_size())
        })
    }

    #[inline]
    pub fn get_element_bytes(&self, index: usize) -> Option<&[Cell<u8>]> {
        self.get_contents().get(index.checked_mul(self.element.get_size())?..)?.get(..self.element.get_size())
    }

    #[inline(always)]
    pub fn get(&self, cx: &mut Context, index: usize) -> Option<Value> {
        self.get_length().filter(|&length| index < length)?;
        Some(self.element.specialize(
            #[inline(always)]
            |element| {
                // SAFETY: as in `contents`.
                let bytes = unsafe {
                    std::slice::from_raw_parts(self.data.add(index * element.get_size()).cast(), element.get_size())
                };
                element.decode(cx, load_bits(bytes))
            },
        ))
    }

    /// The elements of an array of numbers.
    #[inline]
    pub fn iter_numbers(&self) -> impl Iterator<Item = f64> {
        self.get_contents().chunks_exact(self.element.get_size()).map(|bytes| self.element.to_number(load_bits(bytes)))
    }

    /// The first element of `range` that equals the number, in an array of numbers.
    pub fn find_number(&self, range: std::ops::Range<usize>, number: f64) -> Option<usize> {
        fn scan<const SIZE: usize>(bytes: &[u8], bits: u64, mask: u64) -> Option<usize> {
            let is_match = |item: &[u8; SIZE]| {
                let mut word = [0; 8];
                word[..SIZE].copy_from_slice(item);
                (u64::from_le_bytes(word) ^ bits) & mask == 0
            };
            // Without an early exit, a run is tested many elements at a time.
            let items = bytes.as_chunks::<SIZE>().0;
            let start =
                32 * items.chunks(32).position(|run| run.iter().fold(false, |any, item| any | is_match(item)))?;
            items[start..].iter().position(is_match).map(|offset| start + offset)
        }
        let (size, bits) = (self.element.get_size(), self.element.encode_number(number));
        // A float's two zeros differ in one bit.
        let sign = if number == 0.0 { self.element.encode_number(-0.0) } else { 0 };
        let mask = u64::MAX >> (64 - 8 * size) & !sign;
        let scan = [scan::<1>, scan::<2>, scan::<4>, scan::<8>][size.ilog2() as usize];
        let rest = self.get_contents().get(range.start * size..).filter(|_| self.element.to_number(bits) == number)?;
        read_bytes(&rest[..rest.len().min(range.len() * size)], |bytes| scan(bytes, bits, mask))
            .map(|at| range.start + at)
    }

    /// Stores into an array of numbers from an index on, for as long as there are both numbers and elements.
    #[inline(always)]
    pub fn write_numbers(&self, at: usize, numbers: impl Iterator<Item = f64>) {
        self.element.specialize(
            #[inline(always)]
            |element| {
                let places = self
                    .get_contents()
                    .get(at * element.get_size()..)
                    .unwrap_or_default()
                    .chunks_exact(element.get_size());
                for (bytes, number) in places.zip(numbers) {
                    store_bits(bytes, element.encode_number(number));
                }
            },
        );
    }

    /// The same, from an array of numbers that does not overlap it.
    pub fn convert_from(&self, at: usize, source: &TypedArray) {
        source.element.specialize(
            #[inline(always)]
            |element| {
                let numbers = source
                    .get_contents()
                    .chunks_exact(element.get_size())
                    .map(|bytes| element.to_number(load_bits(bytes)));
                self.write_numbers(at, numbers);
            },
        );
    }

    /// Converts the value, and stores it if the index is then in range.
    #[inline]
    pub fn set(&self, cx: &mut Context, index: usize, value: Value) -> JsResult<()> {
        let bits = self.element.encode(cx, value)?;
        self.get_element_bytes(index).inspect(|bytes| store_bits(bytes, bits));
        Ok(())
    }
}

/// The index that a canonical numeric key stands for, which is out of any range if it is not an integer.
fn parse_numeric_index(key: PropertyKey) -> Option<usize> {
    if let Some(index) = key.as_index() {
        return Some(index as usize);
    }
    let flat = key.as_atom()?.try_get_flat()?;
    let Units::Latin1(text @ [b'0'..=b'9' | b'-' | b'I' | b'N', ..]) = flat.as_units() else { return None };
    let number = number::parse(flat.as_units());
    (text == b"-0" || number::with_text(number, |canonical| canonical == text))
        .then(|| if number > 0.0 && number.fract() == 0.0 { number as usize } else { usize::MAX })
}

struct IntegerIndexed;

fn get_array_and_index(object: Obj, key: PropertyKey) -> (Gc<Instance<TypedArray>>, usize) {
    (object.as_instance().expect("the class is a typed array's"), parse_numeric_index(key).unwrap_or(usize::MAX))
}

impl Exotic for IntegerIndexed {
    fn is_ordinary_key(&self, key: PropertyKey) -> bool {
        parse_numeric_index(key).is_none()
    }

    fn prevent_extensions(&self, cx: &mut Context, object: Obj) -> JsResult<bool> {
        let array = get_array_and_index(object, PropertyKey::NONE).0;
        let may_change =
            array.tracks_length || (array.buffer.max_length.is_some() && array.buffer.get_shared_memory().is_none());
        Ok(!may_change && object.ordinary_prevent_extensions(cx))
    }

    fn get_own_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        let (array, index) = get_array_and_index(object, key);
        let attributes = if array.buffer.is_immutable { Attributes::ENUMERABLE } else { Attributes::DEFAULT };
        Ok(array.get(cx, index).map(|value| Property::data(value, attributes)))
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        object: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        let ((array, index), current) = (get_array_and_index(object, key), self.get_own_property(cx, object, key)?);
        if array.buffer.is_immutable || current.is_none() {
            return Ok(descriptor.is_compatible(cx, false, current));
        }
        if descriptor.is_accessor()
            || [descriptor.configurable, descriptor.enumerable, descriptor.writable].contains(&Some(false))
        {
            return Ok(false);
        }
        descriptor.value.map_or(Ok(()), |value| array.set(cx, index, value)).map(|()| true)
    }

    fn has_property(&self, _: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        let (array, index) = get_array_and_index(object, key);
        Ok(array.get_element_bytes(index).is_some())
    }

    fn get(&self, cx: &mut Context, object: Obj, key: PropertyKey, _: Value) -> JsResult<Value> {
        let (array, index) = get_array_and_index(object, key);
        Ok(array.get(cx, index).unwrap_or_default())
    }

    fn set(&self, cx: &mut Context, object: Obj, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let (array, index) = get_array_and_index(object, key);
        match () {
            () if array.buffer.is_immutable => Ok(false),
            () if receiver == object.into() => array.set(cx, index, value).map(|()| true),
            () if array.get_element_bytes(index).is_none() => Ok(true),
            () => object.ordinary_set(cx, key, value, receiver),
        }
    }

    fn delete(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        self.has_property(cx, object, key).map(|has| !has)
    }

    fn get_own_keys(&self, cx: &mut Context, object: Obj) -> JsResult<ValueList> {
        let length = get_array_and_index(object, PropertyKey::NONE).0.get_length().unwrap_or(0);
        cx.reserve(16 * length).map(|()| object.ordinary_own_keys(cx, length as u32))
    }
}
