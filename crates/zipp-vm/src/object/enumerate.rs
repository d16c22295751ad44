//! Enumeration of an object's own enumerable properties.

use super::{Dictionary, ForInEnumerator, Obj, dictionary};
use crate::shape::ShapeFlags;
use crate::store::{BackingStore, FrozenValues};
use crate::*;

/// The enumerable string keys of an ordinary object without elements, cached on its shape or its dictionary.
#[derive(Clone, Copy)]
pub struct EnumCache {
    pub(super) keys: BackingStore,
    pub count: usize,
    /// The location of the values, if the keys cover all properties and all have default attributes.
    pub(super) layout: Option<Layout>,
}

/// The first `inline` values are in inline slots. The value at a later position is at index `first + stride * position`
/// of the backing store.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Layout {
    pub inline: i32,
    pub first: i32,
    pub stride: i32,
}

impl EnumCache {
    #[inline]
    pub fn get_keys(&self) -> FrozenValues {
        // SAFETY: the keys are written only before the cache is created.
        unsafe { self.keys.assume_frozen(self.count) }
    }

    /// Iterates over the values for the keys, if reading them runs no user code. `object` must be unchanged since the
    /// cache was obtained.
    #[inline]
    pub fn iter_values(&self, object: Obj) -> Option<impl Iterator<Item = Value> + Clone + use<>> {
        let layout = self.layout?;
        let store = object.0.store.get();
        Some((0..self.count).map(move |position| layout.read_value(object, store, position)))
    }
}

impl Layout {
    #[inline(always)]
    fn read_value(self, object: Obj, store: Option<BackingStore>, position: usize) -> Value {
        match store {
            Some(store) if position as i32 >= self.inline => {
                store.get((self.first + self.stride * position as i32) as usize)
            }
            _ => object.get_inline_slots()[position].get(),
        }
    }
}

impl Obj {
    #[inline(always)]
    pub fn get_enum_cache(self, cx: &mut Context) -> Option<EnumCache> {
        let shape = self.get_shape();
        if shape.exotic.is_some() || self.has_elements() {
            return None;
        }
        let Some(table) = self.get_dictionary() else {
            let shared = shape.cache.get().downcast::<cell::Foreign<ForInEnumerator>>();
            return Some(shared.map_or_else(|| self.build_shape_enum_cache(cx), |shared| shared.get_enum_cache()));
        };
        let (keys, is_plain) = table.get_cached_keys().or_else(|| self.build_dictionary_enum_cache(cx, table))?;
        let has_all =
            table.get_count().checked_sub(1).is_none_or(|last| keys.try_get(last).is_some_and(|key| !key.is_empty()));
        let count = if has_all { table.get_count() } else { keys.count_leading_values() };
        let layout = Layout {
            inline: 0,
            first: (dictionary::ENTRIES + super::Dictionary::VALUE_OFFSET) as i32,
            stride: dictionary::ENTRY_SIZE as i32,
        };
        Some(EnumCache { keys, count, layout: (is_plain && has_all).then_some(layout) })
    }

    #[inline(never)]
    fn build_shape_enum_cache(self, cx: &mut Context) -> EnumCache {
        let names = self.get_enumerable_names(cx);
        let shape = self.get_shape();
        let count = names.len();
        let inline = shape.get_inline_count().into();
        let layout = (shape.is_record && count == shape.property_count.into()).then_some(Layout {
            inline,
            first: 1 - inline,
            stride: 1,
        });
        let enum_cache = EnumCache { keys: names.into_store(cx), count, layout };
        ForInEnumerator::cache_on_shape(cx, shape, enum_cache);
        enum_cache
    }

    #[inline(never)]
    fn build_dictionary_enum_cache(self, cx: &mut Context, table: Dictionary) -> Option<(BackingStore, bool)> {
        let names = self.get_enumerable_names(cx);
        let count = names.len();
        table.set_cached_keys(names.into_store(cx), count);
        table.get_cached_keys()
    }

    /// Returns the own enumerable string keys, in order.
    pub fn get_enumerable_keys(self, cx: &mut Context) -> JsResult<ValueList> {
        if self.get_exotic().is_none() && !self.has_elements() {
            return Ok(self.get_enumerable_names(cx));
        }
        if self.get_exotic().is_none() && self.get_elements_kind().is_dense() {
            let names = self.get_enumerable_names(cx);
            let indexes = self.get_element_indexes();
            let mut keys = ValueList::with_capacity(cx, indexes.len() + names.len())?;
            for key in indexes.into_iter().map(Value::from).chain(names.iter().copied()) {
                keys.push(cx, key);
            }
            return Ok(keys);
        }
        let mut keys = ValueList::new();
        for &name in self.get_own_keys(cx)?.iter().filter(|name| name.as_symbol().is_none()) {
            let key = name.to_property_key(cx)?;
            if self.get_own_property(cx, key)?.is_some_and(|property| property.is_enumerable()) {
                keys.push(cx, name);
            }
        }
        Ok(keys)
    }

    /// Calls `visit` with each own enumerable property whose key satisfies `predicate`, symbols last.
    #[inline]
    pub fn for_each_enumerable(
        self,
        cx: &mut Context,
        predicate: impl Fn(PropertyKey) -> bool,
        mut visit: impl FnMut(&mut Context, PropertyKey, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let shape = self.get_shape();
        let read = |cx: &mut Context, key: PropertyKey| self.read_if_enumerable(cx, key);
        if shape.is_record
            && let Some(enum_cache @ EnumCache { layout: Some(layout), .. }) = self.get_enum_cache(cx)
        {
            for position in 0..enum_cache.count {
                let key = PropertyKey(enum_cache.keys.get(position));
                if predicate(key) {
                    let stored =
                        (self.get_shape() == shape).then(|| layout.read_value(self, self.0.store.get(), position));
                    if let Some(value) = if stored.is_some() { stored } else { read(cx, key)? } {
                        visit(cx, key, value)?;
                    }
                }
            }
            zipp_heap::keep_alive(shape);
            return Ok(());
        }
        if let Some(table) = self.get_plain_dictionary() {
            // User code may add entries, or move them to another table.
            let keys = table.0.copy_with_capacity(cx, table.0.get_capacity(), 0);
            for entry in Dictionary(keys).iter_entries() {
                let key = Dictionary(keys).get_key(entry);
                let is_unchanged = self.get_dictionary().is_some_and(|now| now.0 == table.0)
                    && table.get_key(entry) == key
                    && table.get(entry).attributes == Attributes::DEFAULT;
                if predicate(key) {
                    let value = if is_unchanged { Some(table.get(entry).value) } else { read(cx, key)? };
                    value.map_or(Ok(()), |value| visit(cx, key, value))?;
                }
            }
            return Ok(());
        }
        for key in self.get_own_keys(cx)?.iter() {
            let key = if key.is_number() { key.to_property_key(cx)? } else { PropertyKey(*key) };
            if predicate(key)
                && let Some(value) = read(cx, key)?
            {
                visit(cx, key, value)?;
            }
        }
        Ok(())
    }

    /// Returns the value of the own property `key`, if it exists and is enumerable.
    #[inline]
    fn read_if_enumerable(self, cx: &mut Context, key: PropertyKey) -> JsResult<Option<Value>> {
        match self.get_own_property(cx, key)?.filter(|own| own.is_enumerable()) {
            Some(_) if self.get_exotic().is_some() => self.get(cx, key).map(Some),
            own => own.map(|own| own.read(cx, self.into())).transpose(),
        }
    }

    /// Defines the own enumerable properties of `source` on this object, except those with the `excluded` compact keys,
    /// if its elements can be copied in bulk. Returns whether it did.
    pub(super) fn try_copy_with_elements(self, cx: &mut Context, source: Obj, excluded: &[Value]) -> JsResult<bool> {
        if !source.has_elements() || !self.try_copy_elements(cx, source) {
            return Ok(false);
        }
        for index in excluded.iter().filter_map(|key| key.as_number()) {
            if self.get_own_element(index as u32).is_some() {
                self.remove_element(index as u32);
            }
        }
        // The keys are listed before any getter runs, symbols last.
        let mut keys = ValueList::new();
        for is_symbol in [false, true] {
            source.for_each_named(|key, _| {
                if key.as_symbol().is_some() == is_symbol && !key.is_private() && !excluded.contains(&key.0) {
                    keys.push(cx, key.0);
                }
            });
        }
        for &key in keys.iter() {
            if let Some(value) = source.read_if_enumerable(cx, PropertyKey(key))? {
                self.create_data_property(cx, PropertyKey(key), value)?;
            }
        }
        Ok(true)
    }

    /// Returns the dictionary of an ordinary object whose properties all have string keys and default attributes.
    pub(super) fn get_plain_dictionary(self) -> Option<Dictionary> {
        let table = self
            .get_dictionary()
            .filter(|_| self.get_kind() == CellKind::Object && self.get_exotic().is_none() && !self.has_elements())?;
        let is_plain =
            |entry| table.get(entry).attributes == Attributes::DEFAULT && table.get_key(entry).as_atom().is_some();
        (table.get_cached_keys().is_some_and(|listed| listed.1) || table.iter_entries().all(is_plain)).then_some(table)
    }

    fn get_enumerable_names(self, cx: &mut Context) -> ValueList {
        let mut keys = ValueList::with_trusted_capacity(cx, self.count_named());
        self.for_each_named(|key, attributes| {
            if attributes.contains(Attributes::ENUMERABLE) && key.as_atom().is_some() {
                keys.push(cx, key.0)
            }
        });
        keys
    }

    #[inline]
    pub(super) fn has_no_enumerable_keys(self) -> bool {
        let is_plain = self.get_exotic().is_none_or(|exotic| !exotic.may_have_elements(self)) && !self.has_elements();
        let known = &self.get_shape().has_no_enumerable_keys;
        if !known.get() && self.get_shape().has_flags(ShapeFlags::WATCHED) {
            known.set(
                self.get_dictionary()
                    .is_some_and(|table| table.iter_entries().all(|entry| !table.get(entry).is_enumerable())),
            );
        }
        is_plain && known.get()
    }
}
