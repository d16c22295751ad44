//! Properties as they are stored, and the partial descriptors that define them.

use crate::cell::{CellKind, cell_layout};
use crate::{Attributes, Context, JsResult, Trace, Value};
use zipp_heap::{Gc, Header};

/// An accessor pair. Each field is a function or `undefined`.
#[derive(Trace)]
#[repr(C)]
pub struct Accessor {
    header: Header,
    pub getter: Value,
    pub setter: Value,
}
cell_layout!(Accessor, Accessor);

#[derive(Clone, Copy)]
pub struct Property {
    pub value: Value,
    pub attributes: Attributes,
}

impl Property {
    #[inline]
    pub fn data(value: impl Into<Value>, attributes: Attributes) -> Property {
        Property { value: value.into(), attributes }
    }

    pub fn accessor(cx: &mut Context, getter: Value, setter: Value, attributes: Attributes) -> Property {
        let pair = cx.new_cell(Accessor { header: CellKind::Accessor.create_header(0), getter, setter });
        Property { value: pair.into(), attributes: (attributes - Attributes::WRITABLE) | Attributes::ACCESSOR }
    }

    #[inline]
    pub fn as_accessor(self) -> Option<Gc<Accessor>> {
        if self.attributes.contains(Attributes::ACCESSOR) { self.value.downcast() } else { None }
    }

    #[inline]
    pub fn is_writable(self) -> bool {
        self.attributes.contains(Attributes::WRITABLE)
    }

    #[inline]
    pub fn is_enumerable(self) -> bool {
        self.attributes.contains(Attributes::ENUMERABLE)
    }

    #[inline]
    pub fn is_configurable(self) -> bool {
        self.attributes.contains(Attributes::CONFIGURABLE)
    }

    /// Returns the value, or the result of calling the getter on `receiver`.
    #[inline]
    pub fn read(self, cx: &mut Context, receiver: Value) -> JsResult<Value> {
        match self.as_accessor() {
            None => Ok(self.value),
            Some(pair) if pair.getter.is_undefined() => Ok(Value::UNDEFINED),
            Some(pair) => pair.getter.call(cx, receiver, &[]),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub get: Option<Value>,
    pub set: Option<Value>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl From<Property> for Descriptor {
    #[inline]
    fn from(property: Property) -> Descriptor {
        let pair = property.as_accessor();
        Descriptor {
            value: pair.is_none().then_some(property.value),
            get: pair.map(|pair| pair.getter),
            set: pair.map(|pair| pair.setter),
            writable: pair.is_none().then_some(property.is_writable()),
            enumerable: Some(property.is_enumerable()),
            configurable: Some(property.is_configurable()),
        }
    }
}

impl Descriptor {
    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// <https://tc39.es/ecma262/#sec-iscompatiblepropertydescriptor>
    pub fn is_compatible(&self, cx: &mut Context, extensible: bool, current: Option<Property>) -> bool {
        let Some(current) = current else { return extensible };
        if current.is_configurable() {
            return true;
        }
        let keeps_flags =
            self.configurable != Some(true) && self.enumerable.is_none_or(|flag| flag == current.is_enumerable());
        let mut keeps = |new: Option<Value>, old| new.is_none_or(|new| new.same_value(cx, old));
        keeps_flags
            && match current.as_accessor() {
                Some(pair) => !self.is_data() && keeps(self.get, pair.getter) && keeps(self.set, pair.setter),
                None => {
                    !self.is_accessor()
                        && (current.is_writable() || (self.writable != Some(true) && keeps(self.value, current.value)))
                }
            }
    }

    /// Returns the property that this descriptor defines. Absent fields come from `current` or the defaults.
    pub fn apply(&self, cx: &mut Context, current: Option<Property>) -> Property {
        let old = current.map(Descriptor::from).unwrap_or_default();
        let mut attributes = Attributes::empty();
        attributes.set(Attributes::ENUMERABLE, self.enumerable.or(old.enumerable) == Some(true));
        attributes.set(Attributes::CONFIGURABLE, self.configurable.or(old.configurable) == Some(true));
        if self.is_accessor() || (old.is_accessor() && !self.is_data()) {
            return Property::accessor(
                cx,
                self.get.or(old.get).unwrap_or_default(),
                self.set.or(old.set).unwrap_or_default(),
                attributes,
            );
        }
        attributes.set(Attributes::WRITABLE, self.writable.or(old.writable) == Some(true));
        Property::data(self.value.or(old.value).unwrap_or_default(), attributes)
    }
}
