//! Fast paths for creating objects whose keys are known in advance.

use super::Obj;
use crate::shape::{Location, Shape};
use crate::store::BackingStore;
use crate::*;
use std::cell::Cell;

/// The maximum number of initial properties before an object is created as a dictionary.
pub const MAX_RECORD_PROPERTIES: usize = 128;

/// The capacity of the backing store of an object that has open fields.
pub const OPEN_SLOTS: usize = 5;

pub(super) fn count_slots_for_entries(count: usize) -> u8 {
    if count > MAX_RECORD_PROPERTIES { 0 } else { count as u8 }
}

/// A description for creating plain objects with a known shape, without a transition for each property. The store holds
/// the shape, the out-of-line capacity, and the watchpoint of each field.
#[derive(Clone, Copy, Trace)]
pub struct Boilerplate(BackingStore);

impl Boilerplate {
    /// Creates the boilerplate for `sample`, which [`Obj::from_entries`] has just created from `count` entries.
    pub fn from_sample(cx: &mut Context, sample: Obj, count: usize) -> Option<Boilerplate> {
        let shape = Some(sample.get_shape()).filter(|shape| usize::from(shape.property_count) == count)?;
        let store = BackingStore::with_values(
            cx,
            2 + count,
            &[shape.into(), sample.0.store.get().map_or(0, BackingStore::get_capacity).into()],
        );
        for (field, at) in Shape::get_properties(shape).iter().filter_map(|property| property.field).zip(2..) {
            store.set(at, field.into());
        }
        Some(Boilerplate(store))
    }

    /// Returns whether the representations of the fields from index `first` on accept `values`.
    #[inline(always)]
    fn accepts_values(self, first: usize, values: impl Iterator<Item = Value>) -> bool {
        let mut accepts_values = true;
        for (field, value) in self.0.iter(2 + first..self.0.get_capacity()).zip(values) {
            // SAFETY: `from_sample` stored a watchpoint for each value.
            let field = unsafe { Gc::<crate::watchpoint::Watchpoint>::from_address(field.to_bits() as usize) };
            accepts_values &= field.get_representation().accepts_value(value);
        }
        accepts_values
    }

    #[inline(always)]
    fn get_shape(self) -> Gc<Shape> {
        // SAFETY: `from_sample` stored the shape at index zero.
        unsafe { Gc::from_address(self.0.get(0).to_bits() as usize) }
    }

    /// Gives `object`, which has no properties and is of the sample's family, the shape and `values`. The fields must
    /// accept them.
    #[inline(always)]
    fn initialize_object(self, cx: &mut Context, object: Obj, mut values: impl Iterator<Item = Value>) {
        let out_of_line = self.0.get(1).to_bits() as u32 as usize;
        let store = (out_of_line > 0).then(|| BackingStore::new(cx, out_of_line));
        for (slot, value) in
            object.get_inline_slots()[..self.get_shape().get_inline_count().into()].iter().zip(&mut values)
        {
            // SAFETY: the assignment of `store` below runs the write barrier, and nothing allocates before it.
            unsafe { slot.initialize(value) };
        }
        if let Some(store) = store {
            store.fill_from(1, values);
        }
        object.0.store.set(object.0, store);
        object.0.header.shape_id_or_length.set(self.get_shape().get_id());
    }

    /// Allocates an object from `entries`, which have the sample's keys. Returns `None` if a field's representation
    /// rejects its value.
    #[inline(always)]
    pub fn instantiate(self, cx: &mut Context, entries: &[[Value; 2]]) -> Option<Obj> {
        let values = || entries.iter().map(|entry| entry[1]);
        self.accepts_values(0, values()).then_some(())?;
        let object = Obj::with_shape(cx, self.get_shape());
        self.initialize_object(cx, object, values());
        Some(object)
    }
}

/// A cache of the results of `Object.assign` and of freezing or sealing. The key is the target's shape id, with the
/// source's shape id or the removed attributes. A major collection clears it.
#[derive(Default)]
struct BoilerplateCache([Cell<Option<CacheEntry>>; 31]);

#[derive(Clone, Copy, Trace)]
struct CacheEntry {
    key: (u32, u32),
    boilerplate: Boilerplate,
}

// SAFETY: each entry is traced or cleared.
unsafe impl Trace for BoilerplateCache {
    fn trace(&self, tracer: &mut Tracer) {
        for entry in &self.0 {
            if tracer.is_major() { entry.set(None) } else { entry.trace(tracer) }
        }
    }
}

impl Shape {
    /// Returns the child of `shape` with an open field for `key`: one that accepts any value and is never constant.
    pub fn with_open_field(cx: &mut Context, shape: Gc<Shape>, key: PropertyKey, attributes: Attributes) -> Gc<Shape> {
        let child = Shape::get_or_add_transition(cx, shape, key, attributes, Value::UNDEFINED);
        if let Some(field) = child.field {
            cx.record_field_store(field, Value::UNDEFINED, true);
        }
        child
    }
}

impl Obj {
    /// Fills a new array, function or instance whose slots all come from [`Shape::with_open_field`].
    #[inline]
    pub fn init_open_fields<const N: usize>(self, cx: &mut Context, values: [Value; N]) {
        const { assert!(N < OPEN_SLOTS) };
        let mut slots = [Value::EMPTY; OPEN_SLOTS];
        slots[1..=N].copy_from_slice(&values);
        self.0.store.set(self.0, Some(BackingStore::from_array(cx, slots)));
    }

    /// Returns the open field at `index`. The shape must not have changed since [`Obj::init_open_fields`].
    #[inline]
    pub fn get_open_field(self, index: u16) -> Value {
        self.get_slot(Location::OutOfLine(index + 1))
    }

    #[inline]
    pub fn set_open_field(self, index: u16, value: Value) {
        self.set_slot(Location::OutOfLine(index + 1), value);
    }

    /// Allocates a plain object of `shape`, with `values` in its first inline slots.
    #[inline(always)]
    pub(crate) fn with_inline_values<const N: usize>(cx: &mut Context, shape: Gc<Shape>, values: [Value; N]) -> Obj {
        let object = Obj::with_shape(cx, shape);
        for (slot, value) in object.get_inline_slots().iter().zip(values) {
            // SAFETY: nothing has been allocated since the object.
            unsafe { slot.initialize(value) };
        }
        object
    }

    /// Allocates a copy of this object, which must be a record.
    pub(super) fn copy_record(self, cx: &mut Context) -> Obj {
        let copy = Obj::with_shape(cx, self.get_shape());
        for (target, source) in copy.get_inline_slots().iter().zip(self.get_inline_slots()) {
            // SAFETY: nothing has been allocated since the copy.
            unsafe { target.initialize(source.get()) };
        }
        if let Some(store) = self.0.store.get() {
            let store = store.copy_with_capacity(cx, store.get_capacity(), 0);
            store.set(0, Value::EMPTY);
            copy.0.store.set(copy.0, Some(store));
        }
        copy
    }

    /// Copies the properties of the record `source` to this empty record, and returns whether it did. No prototype may
    /// intercept the stores.
    #[inline]
    pub(super) fn try_copy_fields(self, cx: &mut Context, source: Obj) -> bool {
        let Some(enum_cache) =
            source.get_enum_cache(cx).filter(|enum_cache| source.get_shape().is_record && enum_cache.layout.is_some())
        else {
            return false;
        };
        let inline = usize::from(source.get_shape().get_inline_count());
        let store = source.0.store.get();
        let inside = source.get_inline_slots()[..inline].iter().map(Slot::get);
        let out_of_line =
            (1..enum_cache.count - inline + 1).map(|index| store.map_or(Value::EMPTY, |store| store.get(index)));
        let cache = cx.get_extension::<BoilerplateCache>();
        let ids = (self.get_shape_id(), source.get_shape_id());
        let entry = &cache.0[(ids.0 ^ ids.1) as usize % cache.0.len()];
        let accepts_values = |boilerplate: Boilerplate| {
            boilerplate.accepts_values(0, inside.clone()) & boilerplate.accepts_values(inline, out_of_line.clone())
        };
        match entry.get().filter(|known| known.key == ids && accepts_values(known.boilerplate)) {
            Some(CacheEntry { boilerplate, .. }) if out_of_line.len() == 0 => {
                boilerplate.initialize_object(cx, self, inside)
            }
            Some(CacheEntry { boilerplate, .. }) => boilerplate.initialize_object(cx, self, inside.chain(out_of_line)),
            None => {
                for (position, value) in inside.chain(out_of_line).enumerate() {
                    self.add_named(
                        cx,
                        PropertyKey(enum_cache.get_keys()[position]),
                        Property::data(value, Attributes::DEFAULT),
                    );
                }
                entry.set(
                    Boilerplate::from_sample(cx, self, enum_cache.count)
                        .map(|boilerplate| CacheEntry { key: ids, boilerplate }),
                );
            }
        }
        keep_alive(source.0);
        true
    }

    /// Removes the attributes `removed` from a record's properties, with a cached shape if there is one and otherwise
    /// by calling `reshape`.
    pub(super) fn restrict_record(self, cx: &mut Context, removed: Attributes, reshape: impl FnOnce(&mut Context)) {
        // The attribute bits are lower than any shape id, so the two kinds of cache key cannot collide.
        let before = self.get_shape();
        let cache = cx.get_extension::<BoilerplateCache>();
        let ids = (self.get_shape_id(), removed.bits().into());
        let entry = &cache.0[(ids.0 ^ ids.1) as usize % cache.0.len()];
        let values = self.get_enum_cache(cx).and_then(|enum_cache| enum_cache.iter_values(self));
        match entry
            .get()
            .zip(values)
            .filter(|(known, values)| known.key == ids && known.boilerplate.accepts_values(0, values.clone()))
        {
            Some((CacheEntry { boilerplate, .. }, _)) => self.set_shape(cx, boilerplate.get_shape()),
            None => {
                reshape(cx);
                let has_same_layout = self.get_shape().get_inline_count() == before.get_inline_count();
                let boilerplate =
                    has_same_layout.then(|| Boilerplate::from_sample(cx, self, before.property_count.into())).flatten();
                entry.set(boilerplate.map(|boilerplate| CacheEntry { key: ids, boilerplate }));
            }
        }
        keep_alive(before);
    }

    /// Allocates a plain object from `entries`. Keys are encoded by [`PropertyKey::to_compact_value`], and the last
    /// duplicate wins.
    pub fn from_entries(cx: &mut Context, entries: &[[Value; 2]]) -> JsResult<Obj> {
        let object = Obj::new_plain(cx, count_slots_for_entries(entries.len()).into());
        object.add_entries(cx, entries).map(|()| object)
    }

    pub(super) fn add_entries(self, cx: &mut Context, entries: &[[Value; 2]]) -> JsResult<()> {
        if entries.len() > MAX_RECORD_PROPERTIES {
            self.convert_to_dictionary(cx, entries.iter().filter(|[key, _]| !key.is_number()).count());
        }
        for &[key, value] in entries {
            match Shape::find_transition(cx, self.get_shape(), PropertyKey(key), Attributes::DEFAULT) {
                Some(child) => self.transition_to(cx, child, value),
                None => key.to_property_key(cx).and_then(|key| self.create_data_property(cx, key, value))?,
            }
        }
        Ok(())
    }
}
