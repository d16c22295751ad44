//! The storage of named properties. Every change goes through this module, which fires the affected watchpoints. It
//! does not check whether the change is allowed.

use super::{Dictionary, Obj};
use crate::error::ErrorData;
use crate::function::{Closure, NativeFunction};
use crate::shape::{Location, Shape, ShapeFamily, ShapeFlags};
use crate::store::BackingStore;
use crate::watchpoint::Watchpoint;
use crate::{Attributes, Context, Prop, Property, PropertyKey, Value, ValueList};
use zipp_heap::Gc;

/// The number of absence watchpoints of a watched object, which its absent keys share by hash.
const ABSENCE_BUCKETS: usize = 31;
/// The number of properties above which adding a computed key converts the object to a dictionary.
const MAX_COMPUTED_KEYS: u16 = 24;

impl Obj {
    #[inline]
    pub(crate) fn get_dictionary(self) -> Option<Dictionary> {
        self.0.store.get().filter(|_| self.get_shape().has_flags(ShapeFlags::DICTIONARY)).map(Dictionary)
    }

    pub(crate) fn count_named(self) -> usize {
        self.get_dictionary().map_or(self.get_shape().property_count.into(), |table| table.get_count())
    }

    #[inline(always)]
    pub fn get_slot(self, location: Location) -> Value {
        match location {
            Location::Inline(index) => self.get_inline_slots()[usize::from(index)].get(),
            Location::OutOfLine(index) => self.0.store.get().map_or(Value::EMPTY, |store| store.get(index.into())),
            Location::Virtual => Value::EMPTY,
        }
    }

    #[inline(always)]
    pub(crate) fn set_slot(self, location: Location, value: Value) {
        match (location, self.0.store.get()) {
            (Location::Inline(index), _) => self.get_inline_slots()[usize::from(index)].set(self.0, value),
            (Location::OutOfLine(index), Some(store)) => store.set(index.into(), value),
            _ => debug_assert_eq!(location, Location::Virtual),
        }
    }

    fn read_virtual(self, cx: &mut Context, key: PropertyKey) -> Value {
        match (self.as_array(), Value::from(self).downcast::<Closure>()) {
            (Some(array), _) => array.len().into(),
            (_, Some(closure)) => Closure::get_virtual_property(cx, closure, key),
            _ if let Some(native) = Value::from(self).downcast::<NativeFunction>() => {
                native.definition.get_virtual_property(cx, key)
            }
            _ => self.as_instance().map_or(Value::UNDEFINED, |error| ErrorData::get_stack(cx, error)),
        }
    }

    /// Writes a virtual property other than an array's length. Returns false if the object has no internal slot for
    /// `value`.
    fn write_virtual(self, cx: &mut Context, key: PropertyKey, value: Value) -> bool {
        if let Some(closure) = Value::from(self).downcast::<Closure>() {
            return (key == cx.keys.prototype).then(|| Closure::set_prototype(cx, closure, value)).is_some();
        }
        if let Some(error) = self.as_instance::<ErrorData>() {
            error.stack.set(error, value);
        }
        self.get_kind() != crate::CellKind::NativeFunction
    }

    /// Returns the attributes of an own property, without creating its value.
    #[inline]
    pub(crate) fn get_named_attributes(self, key: PropertyKey) -> Option<Attributes> {
        match self.get_dictionary() {
            Some(table) => table.find(key).map(|entry| table.get(entry).attributes),
            None => Shape::find(self.get_shape(), key).map(|property| property.attributes),
        }
    }

    /// Returns the value of the named property `key`, or `None` if the lookup meets an exotic object or an indirect
    /// property. The result is the empty value if the whole prototype chain lacks `key`.
    #[inline]
    pub fn try_get_plain(mut self, key: PropertyKey) -> Option<Value> {
        const INDIRECT: Attributes = Attributes::ACCESSOR.union(Attributes::VIRTUAL).union(Attributes::LAZY);
        loop {
            let shape = self.get_shape();
            if self.get_exotic_for_key(key).is_some() {
                return None;
            }
            let found = match self.get_dictionary() {
                Some(table) => table.find(key).map(|entry| table.get(entry)),
                None => {
                    Shape::find(shape, key).map(|found| Property::data(self.get_slot(found.location), found.attributes))
                }
            };
            match (found, shape.prototype) {
                (Some(Property { attributes, .. }), _) if attributes.intersects(INDIRECT) => return None,
                (Some(Property { value, attributes }), _) if attributes.contains(Attributes::PROPERTY_CELL) => {
                    return Some(value.downcast::<Watchpoint>()?.value.get());
                }
                (Some(Property { value, .. }), _) => return Some(value),
                (None, Some(prototype)) => self = prototype,
                (None, None) => return Some(Value::EMPTY),
            }
        }
    }

    /// Overwrites the own property `key` if it is a data property with default attributes, and returns whether it did.
    #[inline]
    pub(crate) fn try_overwrite_plain(self, cx: &mut Context, key: PropertyKey, value: Value) -> bool {
        let shape = self.get_shape();
        if shape.exotic.is_some() {
            return false;
        }
        if let Some(table) = self.get_dictionary() {
            if let Some(entry) = table.find(key)
                && table.get(entry).attributes == Attributes::DEFAULT
            {
                table.set_value(entry, value);
                return true;
            }
        } else if let Some(found) = Shape::find(shape, key)
            && found.attributes == Attributes::DEFAULT
            && let Some(field) = found.field
        {
            self.set_slot(found.location, cx.record_field_store(field, value, true));
            return true;
        }
        false
    }

    pub(crate) fn get_own_named(self, cx: &mut Context, key: PropertyKey) -> Option<Property> {
        let Property { mut value, attributes } = match self.get_dictionary() {
            Some(table) => table.get(table.find(key)?),
            None => Shape::find(self.get_shape(), key)
                .map(|found| Property::data(self.get_slot(found.location), found.attributes))?,
        };
        if attributes.contains(Attributes::PROPERTY_CELL) {
            value = value.downcast::<Watchpoint>()?.value.get();
        } else if attributes.contains(Attributes::VIRTUAL) {
            value = self.read_virtual(cx, key);
        } else if attributes.contains(Attributes::LAZY) {
            // SAFETY: only `define_each` creates entries with this attribute.
            value = unsafe { Prop::create(cx, self.get_dictionary()?.get_realm()?, value) };
            let table = self.get_dictionary()?;
            table.set(table.find(key)?, Property::data(value, attributes - Attributes::LAZY));
        }
        Some(Property::data(value, attributes.to_spec_attributes()))
    }

    /// Adds the absent property `key`.
    pub fn add_named(self, cx: &mut Context, key: PropertyKey, property: Property) {
        self.materialize(cx);
        let shape = self.get_shape();
        if shape.kind == crate::CellKind::Array || shape.has_flags(ShapeFlags::PROTOTYPE) {
            cx.record_inheritable_key(key);
        }
        if !shape.has_flags(ShapeFlags::DICTIONARY) {
            let existing = Shape::find_transition(cx, shape, key, property.attributes);
            if let Some(child) = existing.or_else(|| {
                (!shape.is_full())
                    .then(|| Shape::get_or_add_transition(cx, shape, key, property.attributes, property.value))
            }) {
                return self.transition_to(cx, child, property.value);
            }
            self.convert_to_dictionary(cx, 1);
        }
        shape.invalidate_summaries();
        let table = self.get_dictionary().expect("it is one now").insert(cx, key, property);
        self.0.store.set(self.0, Some(table.0));
        if let Some(buckets) = shape.cache.get().as_backing_store().filter(|_| shape.has_flags(ShapeFlags::WATCHED))
            && let Some(absence) = buckets.get(key.get_hash() as usize % ABSENCE_BUCKETS).downcast()
        {
            cx.fire_watchpoint(absence);
        }
    }

    /// Converts the object to a dictionary if adding the computed `key` suggests that it is used as a hash table.
    pub(crate) fn prepare_computed_key(self, cx: &mut Context, key: PropertyKey) {
        let shape = self.get_shape();
        if shape.property_count >= MAX_COMPUTED_KEYS
            && key.as_atom().is_some()
            && Shape::find(shape, key).is_none()
            && Shape::find_transition(cx, shape, key, Attributes::DEFAULT).is_none()
        {
            self.convert_to_dictionary(cx, 8);
        }
    }

    /// Creates the transition for the constant `key` in advance, so that a large class instance does not become a
    /// dictionary.
    pub(crate) fn prepare_named_key(self, cx: &mut Context, key: PropertyKey, value: Value) {
        let shape = self.get_shape();
        if shape.accepts_only_named_fields()
            && shape.prototype != cx.realm.get_existing_intrinsic(crate::Intrinsic::ObjectPrototype)
            && Shape::find(shape, key).is_none()
        {
            Shape::get_or_add_transition(cx, shape, key, Attributes::DEFAULT, value);
        }
    }

    /// Transitions to `child` of the current shape, and stores `value` in the new field.
    #[inline(always)]
    pub(super) fn transition_to(self, cx: &mut Context, child: Gc<Shape>, value: Value) {
        let value = child.field.map_or(value, |field| cx.record_field_store(field, value, false));
        self.get_shape().record_transition(cx);
        self.add_slot(cx, child, value);
    }

    /// Transitions to `child` of the current shape, whose field is known to accept `value`.
    #[inline(always)]
    pub(crate) fn add_slot(self, cx: &mut Context, child: Gc<Shape>, value: Value) {
        if let Some(capacity) = child.location.get_grown_capacity() {
            self.grow_store(cx, capacity);
        }
        self.initialize_slot(child, value);
    }

    /// Does the same once the property store has capacity for the new field.
    #[inline(always)]
    pub(crate) fn initialize_slot(self, child: Gc<Shape>, value: Value) {
        self.set_slot(child.location, value);
        self.0.header.shape_id_or_length.set(child.get_id());
    }

    /// Deletes the own property `key` by a transition, so that the object does not become a dictionary. Returns whether
    /// it did.
    pub(crate) fn try_remove_field(self, cx: &mut Context, key: PropertyKey) -> bool {
        let shape = self.get_shape();
        let Some(property) = Shape::find(shape, key).filter(|property| shape.can_remove_slot(property)) else {
            return false;
        };
        let Some(mut target) = property.parent else { return false };
        for moved in Shape::get_properties(shape).iter().skip(usize::from(property.property_count) - 1) {
            let Some(field) = moved.field else { return false };
            // Each slot from here on is about to hold another property.
            cx.widen_field(field, field.get_representation(), true);
            if moved.key != key {
                target = Shape::get_or_add_transition(
                    cx,
                    target,
                    moved.key,
                    moved.attributes,
                    self.get_slot(moved.location),
                );
                cx.widen_field(target.field.expect("the attributes are the same"), field.get_representation(), true);
            }
        }
        shape.record_transition(cx);
        self.remove_slot(property, target);
        true
    }

    /// Moves each slot after that of `property` down by one, and transitions to `target`.
    pub(crate) fn remove_slot(self, property: Gc<Shape>, target: Gc<Shape>) {
        let mut next = Some(self.get_shape());
        let mut carried = Value::UNDEFINED;
        while let Some(current) = next.filter(|current| current.property_count >= property.property_count) {
            let value = self.get_slot(current.location);
            self.set_slot(current.location, carried);
            (carried, next) = (value, current.parent);
        }
        self.0.header.shape_id_or_length.set(target.get_id());
    }

    pub fn grow_store(self, cx: &mut Context, capacity: usize) {
        let store = match self.0.store.get() {
            Some(store) => store.copy_with_capacity(cx, store.get_capacity(), capacity),
            None => BackingStore::new(cx, capacity),
        };
        self.0.store.set(self.0, Some(store));
    }

    /// Sets the value of the existing property `key`.
    pub(crate) fn write_named(self, cx: &mut Context, key: PropertyKey, value: Value) {
        let Some(table) = self.get_dictionary() else {
            let found = Shape::find(self.get_shape(), key).expect("the property exists");
            match found.field {
                Some(field) => self.set_slot(found.location, cx.record_field_store(field, value, true)),
                None => self.replace_named(cx, key, Property::data(value, found.attributes.to_spec_attributes())),
            }
            return;
        };
        let entry = table.find(key).expect("the property exists");
        let old = table.get(entry);
        let attributes = old.attributes - Attributes::LAZY - Attributes::ORIGINAL;
        match old.value.downcast::<Watchpoint>() {
            _ if attributes.contains(Attributes::VIRTUAL) => {
                self.replace_named(cx, key, Property::data(value, attributes.to_spec_attributes()))
            }
            Some(field) => {
                table.set(entry, Property::data(field, attributes));
                cx.store_property_cell(field, value);
            }
            None => table.set(entry, Property::data(value, attributes)),
        }
    }

    /// Replaces the value and the attributes of the existing property `key`.
    pub(crate) fn replace_named(self, cx: &mut Context, key: PropertyKey, mut property: Property) {
        let old = self.get_named_attributes(key).expect("the property exists");
        self.get_shape().invalidate_summaries();
        if old.contains(Attributes::VIRTUAL) {
            if property.as_accessor().is_none() && self.write_virtual(cx, key, property.value) {
                property = Property::data(Value::UNDEFINED, property.attributes | Attributes::VIRTUAL);
            }
            if old == property.attributes {
                return;
            }
        } else if old.to_spec_attributes() == property.attributes {
            return self.write_named(cx, key, property.value);
        }
        match self.get_dictionary() {
            Some(table) => {
                let entry = table.find(key).expect("the property exists");
                if let Some(field) = table.get(entry).value.downcast() {
                    cx.fire_watchpoint(field);
                }
                table.set(entry, property);
            }
            None => self.reshape(cx, self.get_shape().get_family(), |other, old| {
                Some(if other == key { property } else { old })
            }),
        }
    }

    pub(crate) fn remove_named(self, cx: &mut Context, key: PropertyKey) {
        let shape = self.get_shape();
        if let Some(parent) = shape.parent.filter(|_| shape.key == key) {
            // The object may come back to this shape with another value.
            if let Some(field) = shape.field {
                cx.record_field_store(field, self.get_slot(shape.location), true);
            }
            self.set_slot(shape.location, Value::UNDEFINED);
            return self.set_shape(cx, parent);
        }
        let table = self.convert_to_dictionary(cx, 0);
        if let Some(entry) = table.find(key) {
            if let Some(field) = table.get(entry).value.downcast() {
                cx.fire_watchpoint(field);
            }
            table.remove(entry);
        }
    }

    /// Moves all properties out of their slots, into a list of key, value and attributes triples.
    fn take_slots(self, cx: &mut Context, is_permanent: bool) -> ValueList {
        let mut list = ValueList::new();
        for found in Shape::get_properties(self.get_shape()) {
            let value = self.get_slot(found.location);
            if let Some(field) = found.field.filter(|_| !is_permanent) {
                cx.record_field_store(field, value, true);
            }
            for item in [found.key.0, value, Value::from_int32(found.attributes.bits().into())] {
                list.push(cx, item);
            }
        }
        for slot in self.get_inline_slots().iter() {
            slot.set(self.0, Value::UNDEFINED);
        }
        list
    }

    /// Rebuilds the shape from the root of another family, passing each property through `change`.
    pub(crate) fn reshape(
        self,
        cx: &mut Context,
        family: ShapeFamily,
        change: impl Fn(PropertyKey, Property) -> Option<Property>,
    ) {
        let shape = self.get_shape();
        if let Some(table) = self.get_dictionary() {
            let new = if shape.has_flags(ShapeFlags::WATCHED) {
                Shape::new_unique_root(cx, family)
            } else {
                Shape::get_shared_root(cx, family)
            };
            // Lookups that passed through this object may now end elsewhere.
            for absence in shape.cache.get().as_backing_store().iter().flat_map(BackingStore::iter_all) {
                if let Some(absence) = absence.downcast() {
                    cx.fire_watchpoint(absence);
                }
            }
            for entry in table.iter_entries() {
                let old = table.get(entry);
                let new = change(table.get_key(entry), old).filter(|new| new.attributes != old.attributes);
                if let Some(new) = new {
                    table.set(entry, new);
                }
                if let Some(field) = old.value.downcast().filter(|_| new.is_some()) {
                    cx.fire_watchpoint(field);
                }
            }
            return self.set_shape(cx, new);
        }
        let root =
            Shape::get_shared_root(cx, ShapeFamily { inline_slots: self.get_inline_slots().len() as u8, ..family });
        let list = self.take_slots(cx, family.flags != shape.get_family().flags);
        self.set_shape(cx, root);
        for (key, property) in list.chunks(3).map(unpack_property) {
            if let Some(property) = change(key, property) {
                self.add_named(cx, key, property);
            }
        }
    }

    pub(crate) fn convert_to_dictionary(self, cx: &mut Context, extra_capacity: usize) -> Dictionary {
        self.materialize(cx);
        self.get_dictionary().unwrap_or_else(|| {
            let family = self.get_shape().get_family();
            let shape = Shape::get_shared_root(
                cx,
                ShapeFamily { flags: family.flags | ShapeFlags::DICTIONARY, inline_slots: 0, ..family },
            );
            let table = Dictionary::new(cx, usize::from(self.get_shape().property_count) + extra_capacity);
            let list = self.take_slots(cx, true);
            let table = list
                .chunks(3)
                .map(unpack_property)
                .fold(table, |table, (key, property)| table.insert(cx, key, property));
            if let Some(old) = self.0.store.get() {
                table.0.set(0, old.get(0));
            }
            self.0.store.set(self.0, Some(table.0));
            self.set_shape(cx, shape);
            table
        })
    }

    /// Assigns the object a unique shape, so that inline cache stubs can cache its properties.
    pub(crate) fn watch(self, cx: &mut Context) {
        if !self.get_shape().has_flags(ShapeFlags::WATCHED) {
            self.convert_to_dictionary(cx, 2);
            let family = self.get_shape().get_family();
            let shape = Shape::new_unique_root(cx, ShapeFamily { flags: family.flags | ShapeFlags::WATCHED, ..family });
            self.set_shape(cx, shape);
        }
    }

    pub fn convert_to_prototype(self, cx: &mut Context, of_arrays: bool) {
        let flags = if of_arrays { ShapeFlags::PROTOTYPE | ShapeFlags::ARRAY_ANCESTOR } else { ShapeFlags::PROTOTYPE };
        let mut next = Some(self);
        while let Some(object) = next.filter(|object| !object.get_shape().get_family().flags.contains(flags)) {
            object.watch(cx);
            object.get_shape().add_flags(flags);
            object.convert_to_sparse(cx);
            object.for_each_named(|key, _| cx.record_inheritable_key(key));
            if object.has_elements() || object.get_shape().exotic.is_some_and(|exotic| exotic.may_have_elements(object))
            {
                object.record_prototype_elements(cx);
            }
            next = object.get_stored_prototype();
        }
    }

    /// Returns the property cell for the own property `key` of a watched object, unless the property is virtual.
    pub(crate) fn get_property_cell(self, cx: &mut Context, key: PropertyKey) -> Option<Gc<Watchpoint>> {
        let value = self.get_own_named(cx, key)?.value;
        let table = self.get_dictionary()?;
        let entry = table.find(key)?;
        let mut attributes = table.get(entry).attributes;
        // A function's name and length never change by themselves.
        if Value::from(self).is_callable() && key != cx.keys.prototype {
            attributes -= Attributes::VIRTUAL;
        }
        if !attributes.intersects(Attributes::PROPERTY_CELL | Attributes::VIRTUAL) {
            table.set(
                entry,
                Property::data(Watchpoint::new_property_cell(cx, value), attributes | Attributes::PROPERTY_CELL),
            );
        }
        table.get(entry).value.downcast()
    }

    /// Returns a watchpoint that fires if `key` is added to this watched object or its prototype changes.
    pub(crate) fn get_absence_watchpoint(self, cx: &mut Context, key: PropertyKey) -> Gc<Watchpoint> {
        let shape = self.get_shape();
        let bucket = key.get_hash() as usize % ABSENCE_BUCKETS;
        let buckets = shape.cache.get().as_backing_store().unwrap_or_else(|| BackingStore::new(cx, ABSENCE_BUCKETS));
        shape.cache.set(shape, buckets.into());
        let absence = buckets.get(bucket).downcast().unwrap_or_else(|| Watchpoint::new(cx));
        buckets.set(bucket, absence.into());
        absence
    }

    /// Returns whether the own property `key` still has the value that the library defined.
    pub fn has_original(self, key: PropertyKey) -> bool {
        self.get_named_attributes(key).is_some_and(|attributes| attributes.contains(Attributes::ORIGINAL))
    }
}

impl Context {
    /// Records that an array or a prototype has the named property `key`.
    #[inline]
    fn record_inheritable_key(&mut self, key: PropertyKey) {
        let first_unit = key.as_atom().and_then(|atom| atom.try_get_flat()?.as_units().get(0));
        if first_unit == Some(b'-'.into()) && self.no_elements.negative_indexes.is_valid() {
            self.fire_watchpoint(self.no_elements.negative_indexes);
        }
    }
}

fn unpack_property(items: &[Value]) -> (PropertyKey, Property) {
    (PropertyKey(items[0]), Property::data(items[1], Attributes::from_bits_retain(items[2].to_bits() as u8)))
}
