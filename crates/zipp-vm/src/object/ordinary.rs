//! The internal methods of ordinary objects and arrays. Prototype chains are walked without recursion.

use super::{ElementsKind, Obj};
use crate::shape::{Shape, ShapeFamily, ShapeFlags};
use crate::*;

/// The result of a lookup along a prototype chain.
enum ChainLookup {
    Property(Obj, Property),
    Exotic(Obj),
    NotFound,
}

impl Obj {
    pub fn ordinary_set_prototype_of(self, cx: &mut Context, prototype: Option<Obj>) -> bool {
        if prototype == self.get_stored_prototype() {
            return true;
        }
        let visible = |object: &Obj| {
            object
                .get_stored_prototype()
                .filter(|_| !object.get_exotic().is_some_and(Exotic::overrides_get_prototype_of))
        };
        let may_cycle = prototype == Some(self) || self.get_shape().has_flags(ShapeFlags::PROTOTYPE);
        let is_immutable = self.get_stored_prototype().is_none()
            && self
                .get_dictionary()
                .and_then(|table| table.get_realm())
                .is_some_and(|realm| realm.get_existing_intrinsic(Intrinsic::ObjectPrototype) == Some(self));
        if !self.can_grow()
            || is_immutable
            || (may_cycle && std::iter::successors(prototype, visible).any(|object| object == self))
        {
            return false;
        }
        self.materialize(cx);
        self.reshape(cx, ShapeFamily { prototype, ..self.get_shape().get_family() }, |_, property| Some(property));
        true
    }

    pub fn ordinary_prevent_extensions(self, cx: &mut Context) -> bool {
        if self.can_grow() {
            self.restrict_attributes(cx, Attributes::empty());
        }
        true
    }

    /// Makes an ordinary object non-extensible, and removes `removed` from each property's attributes.
    pub fn restrict_attributes(self, cx: &mut Context, removed: Attributes) {
        self.materialize(cx);
        let restricted = |property: Property| Property { attributes: property.attributes - removed, ..property };
        if removed.contains(Attributes::WRITABLE) && self.get_elements_kind().is_writable_array() {
            self.set_elements_kind(ElementsKind::Frozen);
        } else if self.get_elements_kind() != ElementsKind::Frozen {
            self.convert_to_sparse(cx);
            if let Some(table) = self.get_sparse_elements() {
                for entry in table.iter_entries() {
                    table.set(entry, restricted(table.get(entry)));
                }
            }
        }
        let family = self.get_shape().get_family();
        let family = ShapeFamily { flags: family.flags | ShapeFlags::NOT_EXTENSIBLE, ..family };
        let change = |key: PropertyKey, property| Some(if key.is_private() { property } else { restricted(property) });
        let reshape = |cx: &mut Context| self.reshape(cx, family, change);
        if self.get_shape().is_record { self.restrict_record(cx, removed, reshape) } else { reshape(cx) }
    }

    #[inline]
    pub fn ordinary_get_own_property(self, cx: &mut Context, key: PropertyKey) -> Option<Property> {
        if let Some(found) = self.get_lazy_property(cx, key) {
            return found.map(|value| Property::data(value, Attributes::DEFAULT));
        }
        match key.as_index() {
            Some(index) => {
                self.materialize_element(cx, index);
                self.get_own_element(index)
            }
            None => self.get_own_named(cx, key),
        }
    }

    pub fn ordinary_define_own_property(
        self,
        cx: &mut Context,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        if let Some(array) = self.as_array() {
            if key == cx.keys.length {
                return self.define_length(cx, descriptor);
            }
            if key.as_index().is_some_and(|index| index >= array.len()) && !self.has_writable_length(cx) {
                return Ok(false);
            }
        } else {
            self.materialize(cx);
        }
        let current = self.get_own_property(cx, key)?;
        if !descriptor.is_compatible(cx, self.can_grow(), current) {
            return Ok(false);
        }
        let property = descriptor.apply(cx, current);
        match (key.as_index(), current) {
            (_, Some(old))
                if (old.value, old.attributes) == (property.value, property.attributes)
                    && self.get_exotic_for_key(key).is_none() => {}
            (Some(index), _) => self.put_element(cx, index, property),
            (None, Some(_)) => self.replace_named(cx, key, property),
            (None, None) => self.add_named(cx, key, property),
        }
        Ok(true)
    }

    #[inline(always)]
    fn search_chain(self, cx: &mut Context, key: PropertyKey) -> JsResult<ChainLookup> {
        if let Some(property) = self.get_own_property(cx, key)? {
            return Ok(ChainLookup::Property(self, property));
        }
        let mut object = self;
        while let Some(prototype) = object.get_stored_prototype() {
            if prototype.get_exotic_for_key(key).is_some() {
                return Ok(ChainLookup::Exotic(prototype));
            }
            if let Some(property) = prototype.ordinary_get_own_property(cx, key) {
                return Ok(ChainLookup::Property(prototype, property));
            }
            object = prototype;
        }
        Ok(ChainLookup::NotFound)
    }

    pub fn ordinary_has_property(self, cx: &mut Context, key: PropertyKey) -> JsResult<bool> {
        match self.search_chain(cx, key)? {
            ChainLookup::Exotic(object) => object.has_property(cx, key),
            found => Ok(!matches!(found, ChainLookup::NotFound)),
        }
    }

    pub fn ordinary_get(self, cx: &mut Context, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        if key == cx.keys.stack
            && let Some(error) = self.as_instance()
        {
            crate::error::ErrorData::read_stack(cx, error, self)?;
        }
        match self.search_chain(cx, key)? {
            ChainLookup::Property(_, property) => property.read(cx, receiver),
            ChainLookup::Exotic(object) => object.get_with_receiver(cx, key, receiver),
            ChainLookup::NotFound => Ok(Value::UNDEFINED),
        }
    }

    pub fn ordinary_set(self, cx: &mut Context, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let holder = match self.search_chain(cx, key)? {
            ChainLookup::Exotic(object) => return object.set_with_receiver(cx, key, value, receiver),
            ChainLookup::Property(holder, property) => match property.as_accessor() {
                Some(pair) if !pair.setter.is_undefined() => {
                    return pair.setter.call(cx, receiver, &[value]).map(|_| true);
                }
                _ if !property.is_writable() => return Ok(false),
                _ => Some(holder),
            },
            ChainLookup::NotFound => None,
        };
        let Some(receiver) = receiver.as_object() else { return Ok(false) };
        let receiver =
            receiver.get_exotic().and_then(|exotic| exotic.find_forwarding_target(cx, receiver)).unwrap_or(receiver);
        if receiver == self && self.get_exotic_for_key(key).is_none() && key.as_index().is_none() {
            if holder != Some(self) {
                return Ok(self
                    .can_grow()
                    .then(|| self.add_named(cx, key, Property::data(value, Attributes::DEFAULT)))
                    .is_some());
            } else if self.as_array().is_none() {
                self.write_named(cx, key, value);
                return Ok(true);
            }
        }
        match receiver.get_own_property(cx, key)? {
            Some(own) if !own.is_writable() => Ok(false),
            Some(_) => {
                receiver.define_own_property(cx, key, Descriptor { value: Some(value), ..Descriptor::default() })
            }
            None => receiver.try_create_data_property(cx, key, value),
        }
    }

    pub fn ordinary_delete(self, cx: &mut Context, key: PropertyKey) -> JsResult<bool> {
        self.materialize(cx);
        match (self.get_own_property(cx, key)?, key.as_index()) {
            (None, _) => {}
            (Some(property), _) if !property.is_configurable() => return Ok(false),
            (_, Some(index)) => self.remove_element(index),
            (_, None) => self.remove_named(cx, key),
        }
        Ok(true)
    }

    /// Calls `visit` for each named property in insertion order, including private names.
    pub(crate) fn for_each_named(self, mut visit: impl FnMut(PropertyKey, Attributes)) {
        match self.get_dictionary() {
            Some(table) => {
                for entry in table.iter_entries() {
                    visit(table.get_key(entry), table.get(entry).attributes);
                }
            }
            None => {
                for found in Shape::get_properties(self.get_shape()).iter() {
                    visit(found.key, found.attributes);
                }
            }
        }
    }

    /// Returns the own keys, preceded by the indexes `0..leading`, which an exotic object may have without storing
    /// them.
    pub fn ordinary_own_keys(self, cx: &mut Context, leading: u32) -> ValueList {
        self.materialize(cx);
        let mut keys = ValueList::with_trusted_capacity(
            cx,
            self.get_dictionary().map_or(self.get_shape().property_count.into(), |table| table.get_count()),
        );
        for index in (0..leading).chain(self.get_element_indexes()) {
            keys.push(cx, index);
        }
        self.for_each_named(|key, _| {
            if key.as_atom().is_some() {
                keys.push(cx, key.0)
            }
        });
        self.for_each_named(|key, _| {
            if key.as_symbol().is_some() && !key.is_private() {
                keys.push(cx, key.0)
            }
        });
        keys
    }
}
