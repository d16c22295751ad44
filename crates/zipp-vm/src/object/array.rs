//! Arrays, and direct access to the dense ones.

use super::elements::{MAX_DENSE_LENGTH, infer_elements_kind, select_wider_value};
use super::{ElementsKind, Obj, Object};
use crate::cell::cell_layout;
use crate::shape::{Shape, ShapeFamily};
use crate::store::{BackingStore, get_grown_capacity};
use crate::*;
use std::cell::Cell;

/// A backing store of up to this many elements is kept when its array shrinks.
pub(crate) const MAX_UNTRIMMED_CAPACITY: usize = 64;
/// The maximum length for which an array of holes is allocated densely.
const MAX_PREALLOCATED_LENGTH: u32 = 1 << 25;

#[repr(C)]
pub struct Array {
    object: Object,
    pub(crate) elements: Slot<BackingStore>,
    pub length: Cell<u32>,
    /// Whether the backing store may be left-trimmed.
    has_shifted: Cell<bool>,
}
cell_layout!(Array, Array);

// SAFETY: `elements` is the only reference beyond those that `Obj::trace_properties` visits.
unsafe impl Trace for Array {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        // Testing the store's own header would be a cache miss.
        if self.has_shifted.get() { self.elements.trace(tracer) } else { self.elements.get().0.trace(tracer) }
    }
}

/// An array that is dense, extensible, writable and not lazy, and whose prototypes have no elements. Its backing store
/// may be accessed directly until user code runs.
#[derive(Clone, Copy)]
pub struct SimpleArray(Gc<Array>);

impl SimpleArray {
    #[inline(always)]
    pub fn get_elements(self) -> BackingStore {
        self.0.elements.get()
    }

    #[inline(always)]
    pub fn set_elements(self, store: BackingStore) {
        self.0.elements.set(self.0, store);
    }
}

impl std::ops::Deref for SimpleArray {
    type Target = Array;

    #[inline(always)]
    fn deref(&self) -> &Array {
        &self.0
    }
}

impl Array {
    pub const ELEMENTS_OFFSET: usize = std::mem::offset_of!(Array, elements);

    /// Grows the backing store of a dense `array` so that it can hold an element at `index`.
    #[inline]
    pub fn grow_elements(cx: &mut Context, array: Gc<Array>, index: usize) {
        let store = array.elements.get().copy_with_capacity(cx, array.len() as usize, get_grown_capacity(index));
        array.elements.set(array, store);
    }

    pub fn get_shape(cx: &mut Context, prototype: Obj) -> Gc<Shape> {
        let root = Shape::get_shared_root(cx, ShapeFamily::new(CellKind::Array, Some(prototype)));
        Shape::get_or_add_transition(
            cx,
            root,
            cx.keys.length,
            Attributes::WRITABLE | Attributes::VIRTUAL,
            Value::UNDEFINED,
        )
    }

    /// Allocates an array that takes ownership of `store`, which must be empty past `length` and match `elements_kind`.
    #[inline(always)]
    pub fn from_store(
        cx: &mut Context,
        shape: Gc<Shape>,
        elements_kind: ElementsKind,
        store: BackingStore,
        length: usize,
    ) -> Obj {
        assert!(length <= store.get_capacity() && shape.kind == CellKind::Array);
        let array = cx.new_cell(Array {
            object: Object::new(shape, elements_kind),
            elements: Slot::new(store),
            length: Cell::new(length as u32),
            has_shifted: Cell::new(false),
        });
        zipp_heap::keep_alive(shape);
        // SAFETY: an array starts with an object.
        Obj(unsafe { array.cast() })
    }

    /// Allocates an array of `values`. An empty value is a hole.
    #[inline]
    pub fn from_values(cx: &mut Context, values: &[Value]) -> Obj {
        let shape = cx.get_array_shape();
        let store = BackingStore::with_values(cx, if values.is_empty() { 3 } else { 0 }, values);
        Array::from_store(cx, shape, infer_elements_kind(values.iter().copied()), store, values.len())
    }

    #[inline(always)]
    pub fn from_pair(cx: &mut Context, first: Value, second: Value) -> Obj {
        let shape = cx.get_array_shape();
        let store = BackingStore::with_values(cx, 0, &[first, second]);
        Array::from_store(cx, shape, infer_elements_kind([first, second]), store, 2)
    }

    /// Creates an array of the values of `source` in `range`.
    #[inline]
    pub fn from_range(cx: &mut Context, source: BackingStore, range: std::ops::Range<usize>) -> Obj {
        let shape = cx.get_array_shape();
        let length = range.len();
        let store = source.copy_range(cx, range, if length == 0 { 3 } else { 0 });
        Array::from_store(cx, shape, infer_elements_kind(store.iter(0..length)), store, length)
    }

    pub fn from_list(cx: &mut Context, list: ValueList) -> Obj {
        let shape = cx.get_array_shape();
        let elements_kind = infer_elements_kind(list.iter().copied());
        let length = list.len();
        let store = list.into_store(cx);
        Array::from_store(cx, shape, elements_kind, store, length)
    }

    /// <https://tc39.es/ecma262/#sec-arraycreate>. `prototype` defaults to the realm's.
    pub fn with_length(cx: &mut Context, length: u64, prototype: Option<Obj>) -> JsResult<Obj> {
        let plain = cx.get_array_shape();
        let shape = prototype
            .filter(|_| prototype != plain.prototype)
            .map_or(plain, |prototype| Array::get_shape(cx, prototype));
        Array::with_shape_and_length(cx, shape, length)
    }

    /// Allocates an array of `length` holes. `shape` is from [`Array::get_shape`].
    #[inline]
    pub fn with_shape_and_length(cx: &mut Context, shape: Gc<Shape>, length: u64) -> JsResult<Obj> {
        let Ok(length) = u32::try_from(length) else { return Err(cx.throw_range_error("Invalid array length")) };
        let dense = if length <= MAX_PREALLOCATED_LENGTH { length as usize } else { 0 };
        cx.reserve(8 * dense)?;
        let store = BackingStore::new(cx, if dense == 0 { 3 } else { dense });
        let array = Array::from_store(cx, shape, ElementsKind::Int32, store, dense);
        if dense != length as usize {
            array.resize(cx, length);
        }
        Ok(array)
    }

    /// Allocates an array of `values`, none of which is a number or a hole.
    #[inline]
    pub fn from_cells(cx: &mut Context, values: &[Value]) -> Obj {
        let shape = cx.get_array_shape();
        let store = BackingStore::with_values(cx, 3, values);
        Array::from_store(cx, shape, ElementsKind::Any, store, values.len())
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.length.get()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Obj {
    /// Returns the object as an array. A proxy for an array gives `None`.
    #[inline(always)]
    pub fn as_array(self) -> Option<Gc<Array>> {
        Value::from(self).downcast()
    }

    /// Returns the object as a [`SimpleArray`], if it is one.
    #[inline(always)]
    pub fn as_simple_array(self, cx: &Context) -> Option<SimpleArray> {
        self.as_array()
            .filter(|_| self.get_elements_kind().is_writable_array() && cx.no_elements.arrays.is_valid())
            .map(SimpleArray)
    }

    /// Sets the elements kind of a new array to the narrowest that fits its elements.
    pub fn narrow_elements_kind(self) {
        if let Some(array) = self.as_array() {
            self.set_elements_kind(infer_elements_kind(array.elements.get().iter_all()));
        }
    }

    /// Widens the elements kind of a simple array to include `elements_kind`. It must precede a direct write to the
    /// store.
    #[inline(always)]
    pub fn widen_elements_kind(self, elements_kind: ElementsKind) {
        self.set_elements_kind(self.get_elements_kind().max(elements_kind.min(ElementsKind::Any)));
    }

    /// Appends `value` to a new or simple array.
    #[inline(always)]
    pub fn push(self, cx: &mut Context, value: Value) -> JsResult<()> {
        let array = self.as_array().expect("only arrays are pushed to");
        let length = array.len() as usize;
        if !self.get_elements_kind().is_writable_array() || length >= MAX_DENSE_LENGTH {
            return Err(cx.throw_range_error("Invalid array length"));
        }
        if length == array.elements.get().get_capacity() {
            cx.reserve(8 * length)?;
            Array::grow_elements(cx, array, length);
        }
        self.widen_elements_kind(ElementsKind::for_value(value));
        array.elements.get().set(length, value);
        array.length.set(length as u32 + 1);
        Ok(())
    }

    /// Appends the values of `iterable` to a new array.
    pub fn push_all(self, cx: &mut Context, iterable: Value) -> JsResult<()> {
        let array = self.as_array().expect("only arrays are pushed to");
        let source = iterable.as_object();
        let start = array.len() as usize;
        let count = cx.as_iterable_array(iterable).map(|source| source.len() as usize);
        let packed = source
            .zip(count.filter(|count| start + count < MAX_DENSE_LENGTH))
            .and_then(|(source, count)| Some((source.get_elements_kind(), source.get_packed_elements(count)?, count)));
        let Some((elements_kind, values, count)) = packed else {
            return match count {
                Some(_) => cx.iterate(iterable, |cx, value| self.push(cx, value)),
                None => iterator::IteratorRecord::from_iterable(cx, iterable)?.drain_into(cx, self),
            };
        };
        if start == 0 && count > array.elements.get().get_capacity() {
            cx.reserve(8 * count)?;
            array.elements.set(array, values.copy_with_capacity(cx, count, count + 1));
        } else {
            self.reserve_elements(cx, count)?;
            array.elements.get().copy_from(start, values, 0..count);
        }
        self.widen_elements_kind(if count == 0 { ElementsKind::Int32 } else { elements_kind });
        array.length.set((start + count) as u32);
        Ok(())
    }

    /// Reserves capacity for `count` more elements in a new array.
    #[inline]
    pub fn reserve_elements(self, cx: &mut Context, count: usize) -> JsResult<()> {
        let array = self.as_array().expect("only arrays are pushed to");
        let length = array.len() as usize;
        if !self.get_elements_kind().is_writable_array() || length + count >= MAX_DENSE_LENGTH {
            return Err(cx.throw_range_error("Invalid array length"));
        }
        if length + count > array.elements.get().get_capacity() {
            cx.reserve(8 * (length + count))?;
            array
                .elements
                .set(array, array.elements.get().copy_with_capacity(cx, length, length + count + length.max(1)));
        }
        Ok(())
    }

    /// Appends `values` to a new array. The iterator must yield exactly `count` values, and must not allocate.
    #[inline(always)]
    pub fn push_exact(self, cx: &mut Context, count: usize, values: impl Iterator<Item = Value>) -> JsResult<()> {
        let array = self.as_array().expect("only arrays are pushed to");
        let mut widest = Value::EMPTY;
        self.reserve_elements(cx, count)?;
        let values = values.inspect(|&value| widest = select_wider_value(widest, value));
        array.elements.get().fill_from(array.len() as usize, values);
        array.length.update(|length| length + count as u32);
        self.widen_elements_kind(ElementsKind::for_value(widest));
        Ok(())
    }

    /// Removes and returns the first element of a simple array in constant time. A hole is the empty value.
    pub fn shift(self) -> Option<Value> {
        let array =
            self.as_array().filter(|array| !array.is_empty() && self.get_elements_kind().is_writable_array())?;
        let store = array.elements.get();
        let length = array.len() as usize;
        let first = store.get(0);
        if length <= 16 {
            store.copy_from(0, store, 1..length);
            store.set(length - 1, Value::EMPTY);
        } else {
            array.has_shifted.set(true);
            array.elements.set(array, store.trim_first());
        }
        array.length.set(length as u32 - 1);
        Some(first)
    }

    pub(crate) fn has_writable_length(self, cx: &Context) -> bool {
        self.get_elements_kind().is_writable_array()
            || self.get_named_attributes(cx.keys.length).is_some_and(|a| a.contains(Attributes::WRITABLE))
    }

    /// Sets an array's writable length to `length`, and returns whether all elements beyond it could be deleted.
    pub fn resize(self, cx: &mut Context, length: u32) -> bool {
        if self.as_array().is_some_and(|array| array.len() != length) {
            self.materialize(cx);
        }
        let array = self.as_array().expect("only arrays have a length of their own");
        let store = array.elements.get();
        let old = array.len() as usize;
        let new = length as usize;
        if new > store.get_capacity() && length > MAX_PREALLOCATED_LENGTH && new > old.saturating_mul(2) {
            self.convert_to_sparse(cx);
        }
        if self.get_elements_kind().is_dense() {
            if new > store.get_capacity()
                || (store.get_capacity() > MAX_UNTRIMMED_CAPACITY && new < store.get_capacity() / 8)
            {
                let capacity = if new < get_grown_capacity(old) { get_grown_capacity(new.min(old)) } else { new };
                array.elements.set(array, store.copy_with_capacity(cx, new.min(old), capacity));
            } else if new < old {
                store.fill(new..old, Value::EMPTY);
            }
        } else if new < old {
            let count = self.get_sparse_elements().map_or(0, |table| table.get_count());
            let deleted_indexes =
                if old - new < count { (length..array.len()).collect() } else { self.get_element_indexes() };
            for index in deleted_indexes.into_iter().rev().take_while(|&index| index >= length) {
                if self.get_own_element(index).is_some_and(|property| !property.is_configurable()) {
                    array.length.set(index + 1);
                    return false;
                }
                self.remove_element(index);
            }
        }
        array.length.set(length);
        true
    }

    /// <https://tc39.es/ecma262/#sec-arraysetlength>
    pub(super) fn define_length(self, cx: &mut Context, mut descriptor: Descriptor) -> JsResult<bool> {
        let mut length = None;
        if let Some(value) = descriptor.value {
            let converted = *length.insert(value.to_uint32(cx)?);
            if value.to_number(cx)? != f64::from(converted) {
                return Err(cx.throw_range_error("Invalid array length"));
            }
            descriptor.value = Some(converted.into());
        }
        let key = cx.keys.length;
        let current = self.get_own_named(cx, cx.keys.length);
        if !descriptor.is_compatible(cx, true, current) {
            return Ok(false);
        }
        let done = length.is_none_or(|length| self.resize(cx, length));
        if descriptor.writable == Some(false) && self.has_writable_length(cx) {
            self.convert_to_sparse(cx);
            self.replace_named(cx, key, Property::data(Value::UNDEFINED, Attributes::empty()));
        }
        Ok(done)
    }
}
