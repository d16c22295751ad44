//! The storage of indexed properties. Nothing here checks whether a change is allowed.

use super::{Dictionary, Obj};
use crate::shape::ShapeFlags;
use crate::store::{BackingStore, get_grown_capacity};
use crate::{Attributes, CellKind, Context, Property, PropertyKey, Value};

/// The maximum distance past the capacity at which a store keeps the elements dense.
pub const MAX_GAP: usize = 1024;
pub const MAX_DENSE_LENGTH: usize = 1 << 28;

/// The representation of an object's elements. It is one byte of the header, so one comparison guards an access.
///
/// Dense elements are boxed values, with the empty value for a hole, so widening from `Int32` to `Number` to `Any`
/// rewrites nothing. Compiled code depends on the order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Hash)]
#[repr(u8)]
pub enum ElementsKind {
    None,
    /// `Int32`, `Number` and `Any` are for extensible arrays whose length is writable and within the capacity.
    Int32,
    Number,
    Any,
    /// The dense elements of a frozen array.
    Frozen,
    /// The dense elements of a lazy array, in which an empty value is not yet materialized; see [`super::lazy`].
    Lazy,
    /// The dense elements of an extensible object that is not an array. Any index below the capacity may be present.
    Dense,
    /// The elements are in a dictionary. A prototype has this kind or `None`.
    Sparse,
    /// A typed array that compiled code leaves to the runtime.
    TypedGeneral,
    TypedInt8,
    TypedUint8,
    TypedUint8Clamped,
    TypedInt16,
    TypedUint16,
    TypedInt32,
    TypedUint32,
    TypedFloat32,
    TypedFloat64,
}

impl ElementsKind {
    pub const FAST_TYPED: [ElementsKind; 9] = {
        use ElementsKind::*;
        [
            TypedInt8,
            TypedUint8,
            TypedUint8Clamped,
            TypedInt16,
            TypedUint16,
            TypedInt32,
            TypedUint32,
            TypedFloat32,
            TypedFloat64,
        ]
    };

    /// Returns the narrowest array mode that can hold `value`.
    #[inline(always)]
    pub fn for_value(value: Value) -> ElementsKind {
        if value.is_int() || value.is_empty() {
            ElementsKind::Int32
        } else if value.is_number() {
            ElementsKind::Number
        } else {
            ElementsKind::Any
        }
    }

    #[inline(always)]
    pub fn is_writable_array(self) -> bool {
        (ElementsKind::Int32..=ElementsKind::Any).contains(&self)
    }

    #[inline(always)]
    pub fn is_dense(self) -> bool {
        (ElementsKind::Int32..=ElementsKind::Dense).contains(&self)
    }

    /// Returns the base-2 logarithm of the element size of a typed kind.
    pub fn get_size_log2(self) -> u8 {
        [0, 0, 0, 1, 1, 2, 2, 2, 3][self as usize - ElementsKind::TypedInt8 as usize]
    }
}

/// Returns whichever of `a` and `b` needs the wider elements kind. Int32s have the highest bits, doubles the next, and
/// a hole fits any kind.
#[inline(always)]
pub(super) fn select_wider_value(a: Value, b: Value) -> Value {
    if a.to_bits().wrapping_sub(1) < b.to_bits().wrapping_sub(1) { a } else { b }
}

#[inline]
pub(super) fn infer_elements_kind(values: impl IntoIterator<Item = Value>) -> ElementsKind {
    ElementsKind::for_value(values.into_iter().fold(Value::EMPTY, select_wider_value))
}

impl Obj {
    #[inline(always)]
    pub fn get_elements_kind(self) -> ElementsKind {
        // SAFETY: only `set_elements_kind` and `Object::new` write an object's mode, and compiled code as they would.
        unsafe { std::mem::transmute(self.0.header.mode.get()) }
    }

    #[inline(always)]
    pub(crate) fn set_elements_kind(self, elements_kind: ElementsKind) {
        self.0.header.mode.set(elements_kind as u8);
    }

    #[inline(always)]
    fn get_elements_store(self) -> Option<BackingStore> {
        match self.as_array() {
            Some(array) => Some(array.elements.get()),
            None => self.0.store.get()?.get(0).as_backing_store(),
        }
    }

    pub(crate) fn set_elements_store(self, cx: &mut Context, elements_kind: ElementsKind, backing: BackingStore) {
        if let Some(array) = self.as_array() {
            array.elements.set(array, backing);
        } else {
            if self.0.store.get().is_none() {
                self.grow_store(cx, 1);
            }
            if let Some(store) = self.0.store.get() {
                store.set(0, backing.into());
            }
        }
        self.set_elements_kind(elements_kind);
    }

    #[inline(always)]
    fn get_dense_elements(self) -> Option<BackingStore> {
        if self.get_elements_kind().is_dense() { self.get_elements_store() } else { None }
    }

    pub(crate) fn get_sparse_elements(self) -> Option<Dictionary> {
        self.get_elements_store().filter(|_| self.get_elements_kind() == ElementsKind::Sparse).map(Dictionary)
    }

    /// Returns the own element at `index` if it is dense and materialized. `None` does not prove that the property is
    /// absent.
    #[inline(always)]
    pub fn get_dense_element(self, index: usize) -> Option<Value> {
        self.get_dense_elements()?.try_get(index)?.to_option()
    }

    /// Returns the backing store if its first `length` values are all present.
    #[inline]
    pub fn get_packed_elements(self, length: usize) -> Option<BackingStore> {
        const MAX_SCALAR_LENGTH: usize = 16;
        const CHUNK_LENGTH: usize = 512;
        let store = self.get_dense_elements().filter(|store| length <= store.get_capacity())?;
        if length <= MAX_SCALAR_LENGTH {
            return store.iter(0..length).all(|value| !value.is_empty()).then_some(store);
        }
        for start in (0..length).step_by(CHUNK_LENGTH) {
            // The top bit is set only for zero. This needs no 64-bit comparison, which SSE2 lacks.
            let values = store.iter(start..length.min(start + CHUNK_LENGTH));
            let hole_bits = values.fold(0, |any, value| any | value.to_bits().wrapping_sub(1) & !value.to_bits());
            if hole_bits >> 63 != 0 {
                return None;
            }
        }
        Some(store)
    }

    #[inline]
    pub(crate) fn has_elements(self) -> bool {
        self.get_elements_kind() != ElementsKind::None
            && self.get_sparse_elements().is_none_or(|table| table.get_count() > 0)
    }

    pub(crate) fn get_own_element(self, index: u32) -> Option<Property> {
        let attributes =
            if self.get_elements_kind() == ElementsKind::Frozen { Attributes::ENUMERABLE } else { Attributes::DEFAULT };
        match self.get_sparse_elements() {
            Some(table) => table.find(PropertyKey::from_index(index)).map(|entry| table.get(entry)),
            None => self.get_dense_element(index as usize).map(|value| Property::data(value, attributes)),
        }
    }

    /// Returns the indexes of the stored elements, in order.
    pub(crate) fn get_element_indexes(self) -> Vec<u32> {
        if let Some(table) = self.get_sparse_elements() {
            let mut indexes: Vec<u32> =
                table.iter_entries().filter_map(|entry| table.get_key(entry).as_index()).collect();
            indexes.sort_unstable();
            return indexes;
        }
        let end = self.as_array().map_or_else(
            || self.get_dense_elements().map_or(0, BackingStore::get_capacity) as u32,
            |array| array.len(),
        );
        let store = self.get_dense_elements();
        let is_lazy = self.get_elements_kind() == ElementsKind::Lazy;

        let is_present = |index: &u32| {
            is_lazy || store.and_then(|store| store.try_get(*index as usize)).is_some_and(|value| !value.is_empty())
        };
        let mut indexes = Vec::with_capacity(end.min(64) as usize);
        indexes.extend((0..end).filter(is_present));
        indexes
    }

    /// Returns whether a missing element of this ordinary object is missing from its whole prototype chain too.
    #[inline]
    pub fn inherits_no_elements(self, cx: &Context) -> bool {
        if self.as_array().is_some() { cx.no_elements.arrays } else { cx.no_elements.objects }.is_valid()
    }

    /// Returns whether neither the object nor its prototypes have any elements.
    #[inline]
    pub fn has_no_elements_in_chain(self, cx: &Context) -> bool {
        self.get_elements_kind() == ElementsKind::None
            && self.get_shape().exotic.is_none()
            && cx.no_elements.objects.is_valid()
    }

    pub(crate) fn record_prototype_elements(self, cx: &mut Context) {
        let of_arrays = self.get_shape().has_flags(ShapeFlags::ARRAY_ANCESTOR).then_some(cx.no_elements.arrays);
        for chain in of_arrays.into_iter().chain([cx.no_elements.objects]) {
            if chain.is_valid() {
                cx.fire_watchpoint(chain)
            };
        }
    }

    /// Adds or replaces an element, and extends an array's length to cover it.
    pub(crate) fn put_element(self, cx: &mut Context, index: u32, property: Property) {
        // A lazy array can replace a materialized element or append one, and stay lazy.
        if self.is_lazy()
            && !self
                .as_array()
                .is_some_and(|array| index == array.len() || self.get_dense_element(index as usize).is_some())
        {
            self.materialize(cx);
        }
        let is_prototype = self.get_shape().has_flags(ShapeFlags::PROTOTYPE);
        let may_be_dense = property.attributes == Attributes::DEFAULT && !is_prototype && self.can_grow();
        let mut is_rehashed = false;
        if !(may_be_dense && self.put_dense(cx, index as usize, property.value)) {
            let key = PropertyKey::from_index(index);
            self.convert_to_sparse(cx);
            let table = self.get_sparse_elements().unwrap_or_else(|| Dictionary::new(cx, 2));
            match table.find(key) {
                Some(entry) => table.set(entry, property),
                None => {
                    let new_table = table.insert(cx, key, property);
                    is_rehashed = new_table.0 != table.0;
                    self.set_elements_store(cx, ElementsKind::Sparse, new_table.0);
                }
            }
            if is_prototype {
                self.record_prototype_elements(cx);
            }
        }
        if let Some(array) = self.as_array() {
            array.length.update(|length| length.max(index + 1));
        }
        // The attempt visits every entry, as the rehash did, so a store still takes amortized constant time.
        if may_be_dense && is_rehashed {
            self.try_convert_to_dense(cx);
        }
    }

    /// Copies all elements of `source` to this object, and returns whether it did. It does so if this is a plain,
    /// extensible object without elements, and those of `source` are stored, enumerable data properties.
    pub(super) fn try_copy_elements(self, cx: &mut Context, source: Obj) -> bool {
        let is_empty_target = self.get_kind() == CellKind::Object
            && self.get_elements_kind() == ElementsKind::None
            && self.can_grow()
            && !self.get_shape().has_flags(ShapeFlags::PROTOTYPE);
        if !is_empty_target || source.get_exotic().is_some() || source.is_lazy() {
            return false;
        }
        if let Some(store) = source.get_dense_elements() {
            let end = source.as_array().map_or(store.get_capacity(), |array| array.len() as usize);
            if let Some(last) = store.iter(0..end).rposition(|value| !value.is_empty()) {
                // A copy is often followed by a store of the next index.
                let copy = store.copy_with_capacity(cx, last + 1, (last + 2).min(MAX_DENSE_LENGTH));
                self.set_elements_store(cx, ElementsKind::Dense, copy);
            }
            return true;
        }
        let Some(table) = source.get_sparse_elements() else { return false };
        if !table.iter_entries().all(|entry| table.get(entry).attributes == Attributes::DEFAULT) {
            return false;
        }
        let copy = table.copy(cx);
        self.set_elements_store(cx, ElementsKind::Sparse, copy.0);
        true
    }

    /// Whether some indices exist without being stored, as a String object's characters do. Such an object never has
    /// dense elements, since compiled code takes a hole in those for a missing property.
    fn has_exotic_elements(self) -> bool {
        self.as_array().is_none() && self.get_exotic().is_some_and(|exotic| exotic.may_have_elements(self))
    }

    fn put_dense(self, cx: &mut Context, index: usize, value: Value) -> bool {
        let elements_kind = self.get_elements_kind();
        let store = self.get_dense_elements();
        let capacity = store.map_or(0, BackingStore::get_capacity);
        if matches!(elements_kind, ElementsKind::Frozen | ElementsKind::Sparse)
            || self.has_exotic_elements()
            || index >= (capacity + MAX_GAP).min(MAX_DENSE_LENGTH)
        {
            return false;
        }
        // Distant stores, or a sliding window of an object's keys, must not keep growing a store that is nearly all holes.
        let may_be_sparse = index > capacity + 16 || index >= capacity && self.as_array().is_none();
        if may_be_sparse && capacity > MAX_GAP && self.get_element_indexes().len() < capacity / 16 {
            return false;
        }
        let store = match store {
            Some(store) if index < capacity => store,
            Some(store) => store.copy_with_capacity(cx, capacity, get_grown_capacity(index)),
            None => BackingStore::new(cx, get_grown_capacity(index)),
        };
        let value = if elements_kind == ElementsKind::Int32 { value.normalize() } else { value };
        store.set(index, value);
        self.set_elements_store(
            cx,
            if self.as_array().is_some() {
                elements_kind.max(ElementsKind::for_value(value))
            } else {
                ElementsKind::Dense
            },
            store,
        );
        true
    }

    fn try_convert_to_dense(self, cx: &mut Context) {
        let Some(table) = self.get_sparse_elements().filter(|_| !self.has_exotic_elements()) else { return };
        let index_of = |entry| table.get_key(entry).as_index().unwrap_or_default() as usize;
        let end = self
            .as_array()
            .map_or_else(|| table.iter_entries().map(index_of).max().unwrap_or(0) + 1, |array| array.len() as usize);
        let is_plain = |entry| table.get(entry).attributes == Attributes::DEFAULT;
        let is_locked = self.as_array().is_some() && !self.has_writable_length(cx);
        if end > (table.get_count() * 12).min(MAX_DENSE_LENGTH) || is_locked || !table.iter_entries().all(is_plain) {
            return;
        }
        let store = BackingStore::new(cx, end);
        for entry in table.iter_entries() {
            store.set(index_of(entry), table.get(entry).value);
        }
        self.set_elements_store(
            cx,
            if self.as_array().is_some() { infer_elements_kind(store.iter_all()) } else { ElementsKind::Dense },
            store,
        );
    }

    pub(crate) fn convert_to_sparse(self, cx: &mut Context) {
        self.materialize(cx);
        if self.get_elements_kind().is_dense() {
            let indexes = self.get_element_indexes();
            let table = indexes.iter().fold(Dictionary::new(cx, indexes.len()), |table, &index| {
                table.insert(
                    cx,
                    PropertyKey::from_index(index),
                    self.get_own_element(index).expect("it was just listed"),
                )
            });
            self.set_elements_store(cx, ElementsKind::Sparse, table.0);
        }
    }

    pub(crate) fn remove_element(self, index: u32) {
        match self.get_sparse_elements() {
            Some(table) => {
                if let Some(entry) = table.find(PropertyKey::from_index(index)) {
                    table.remove(entry);
                }
            }
            None => {
                if let Some(store) = self.get_dense_elements() {
                    store.set(index as usize, Value::EMPTY);
                }
            }
        }
    }
}
