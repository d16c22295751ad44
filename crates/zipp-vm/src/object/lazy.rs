//! Lazy arrays and objects, whose members are materialized on first read. `JSON.parse` creates them.
//!
//! A lazy array has the plain array shape and the kind [`ElementsKind::Lazy`], in which an empty value is an element
//! that is not materialized. A lazy object has an exotic shape with no properties, so every fast path rejects it. Both
//! keep their materializer's state at index zero of their backing store, and become ordinary in place. Materializing
//! runs no user code.

use super::{Array, ElementsKind, Exotic, Obj, boilerplate::count_slots_for_entries};
use crate::shape::{Shape, ShapeFamily, ShapeFlags};
use crate::store::BackingStore;
use crate::{Attributes, Context, Property, PropertyKey, Value, ValueList};

pub trait Materializer {
    /// Materializes at least the element at `index`.
    fn materialize_element(&self, cx: &mut Context, array: Obj, index: usize);

    /// Returns the value of `key` if the object has it. The outer `None` means that the object must be materialized
    /// instead.
    fn get_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> Option<Option<Value>>;

    /// Returns the keys of `object`, or `None` if it must be materialized instead.
    fn get_keys(&self, cx: &mut Context, object: Obj) -> Option<ValueList>;

    /// Materializes the remaining members, and converts `container` to an ordinary array or object.
    fn materialize_all(&self, cx: &mut Context, container: Obj);
}

struct Unmaterialized;
impl Exotic for Unmaterialized {}
static UNMATERIALIZED: &dyn Exotic = &Unmaterialized;

/// An object that is not lazy, and so has all of its properties in its own storage. It never becomes lazy again.
///
/// Other crates can inspect property storage only through this type, and an array's backing store only through
/// [`SimpleArray`](super::SimpleArray).
///
/// ```
/// fn count_properties(cx: &mut zipp_vm::Context, object: zipp_vm::Obj) -> usize {
///     object.materialize(cx).count_named()
/// }
/// ```
///
/// ```compile_fail,E0624
/// fn count_properties(object: zipp_vm::Obj) -> usize {
///     object.count_named()
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Materialized(Obj);

/// Exposes crate-private methods of [`Obj`] on [`Materialized`].
macro_rules! forward_methods {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        impl Materialized {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(self, $($argument: $type),*) $(-> $result)? {
                self.0.$name($($argument),*)
            }
        )*}
    };
}

forward_methods! {
    /// Returns the number of named properties.
    fn count_named() -> usize;
    /// Returns the attributes of the own named property `key`, without creating its value.
    fn get_named_attributes(key: PropertyKey) -> Option<Attributes>;
    /// Returns the own named property `key`.
    fn get_own_named(cx: &mut Context, key: PropertyKey) -> Option<Property>;
    /// Replaces the value and the attributes of the existing property `key`.
    fn replace_named(cx: &mut Context, key: PropertyKey, property: Property);
    /// Calls `visit` for each named property in insertion order, including private names.
    fn for_each_named(visit: impl FnMut(PropertyKey, Attributes));
    /// Returns the indexes of the stored elements in ascending order.
    fn get_element_indexes() -> Vec<u32>;
}

impl Obj {
    pub fn new_lazy_array(
        cx: &mut Context,
        materializer: &'static dyn Materializer,
        length: usize,
        state: Value,
    ) -> Obj {
        let shape = cx.get_array_shape();
        let store = BackingStore::new(cx, length);
        Array::from_store(cx, shape, ElementsKind::Lazy, store, length).with_state(cx, materializer, state)
    }

    /// Allocates a lazy object with the inline capacity that [`Obj::from_entries`] gives to `entries` properties.
    pub fn new_lazy_object(
        cx: &mut Context,
        materializer: &'static dyn Materializer,
        entries: usize,
        state: Value,
    ) -> Obj {
        let family = cx.get_literal_shape(count_slots_for_entries(entries)).get_family();
        let shape = Shape::get_shared_root(
            cx,
            ShapeFamily { exotic: Some(&UNMATERIALIZED), flags: ShapeFlags::LAZY, ..family },
        );
        Obj::with_shape(cx, shape).with_state(cx, materializer, state)
    }

    fn with_state(self, cx: &mut Context, materializer: &'static dyn Materializer, state: Value) -> Obj {
        cx.materializer = Some(materializer);
        cx.stats.lazy_containers += 1;
        self.0.store.set(self.0, Some(BackingStore::with_values(cx, 1, &[state])));
        self
    }

    #[inline]
    pub fn is_lazy(self) -> bool {
        self.get_elements_kind() == ElementsKind::Lazy || self.get_shape().has_flags(ShapeFlags::LAZY)
    }

    pub fn get_lazy_state(self) -> Option<Value> {
        self.0.store.get().filter(|_| self.is_lazy()).map(|store| store.get(0))
    }

    /// Converts a lazy array or object to an ordinary one in place. Its members may still be lazy.
    #[inline]
    pub fn materialize(self, cx: &mut Context) -> Materialized {
        if self.is_lazy()
            && let Some(materializer) = cx.materializer
        {
            materializer.materialize_all(cx, self);
        }
        Materialized(self)
    }

    /// Returns `None` if the object is lazy.
    #[inline]
    pub fn as_materialized(self) -> Option<Materialized> {
        (!self.is_lazy()).then_some(Materialized(self))
    }

    /// Materializes the element of a lazy array at `index`, if it is in range and not yet materialized.
    pub fn materialize_element(self, cx: &mut Context, index: u32) {
        if self.get_elements_kind() == ElementsKind::Lazy
            && self.as_array().is_some_and(|array| index < array.len())
            && self.get_dense_element(index as usize).is_none()
            && let Some(materializer) = cx.materializer
        {
            materializer.materialize_element(cx, self, index as usize);
        }
    }

    /// Looks up `key` in a lazy object. Returns `None` if the object is ordinary, or has just been materialized.
    #[inline]
    pub(super) fn get_lazy_property(self, cx: &mut Context, key: PropertyKey) -> Option<Option<Value>> {
        let materializer = cx.materializer.filter(|_| self.get_shape().has_flags(ShapeFlags::LAZY))?;
        materializer.get_property(cx, self, key).or_else(|| {
            materializer.materialize_all(cx, self);
            None
        })
    }

    /// Returns the keys of a lazy object, if that is cheaper than materializing it.
    pub fn get_lazy_keys(self, cx: &mut Context) -> Option<ValueList> {
        cx.materializer.filter(|_| self.get_shape().has_flags(ShapeFlags::LAZY))?.get_keys(cx, self)
    }

    pub fn fill_element(self, index: usize, value: Value) {
        if let Some(array) = self.as_array() {
            array.elements.get().set(index, value);
        }
    }

    pub fn finish_lazy_array(self) {
        if let Some(store) = self.0.store.get() {
            store.set(0, Value::EMPTY);
        }
        self.narrow_elements_kind();
    }

    pub fn finish_lazy_object(self, cx: &mut Context, entries: &[[Value; 2]]) {
        let shape = cx.get_literal_shape(count_slots_for_entries(entries.len()));
        self.0.store.set(self.0, None);
        self.set_shape(cx, shape);
        self.add_entries(cx, entries).expect("the entries have keys, and the object can grow");
    }
}
