//! Objects with internal slots: any Rust type that implements [`Data`] can live inside an object.

use super::{ElementsKind, Exotic, Obj, Object};
use crate::cell::Payload;
use crate::shape::{Shape, ShapeFamily};
use crate::{CellKind, Context, JsResult, Trace, Value};
use std::any::TypeId;
use zipp_heap::{Gc, Header};

/// The internal slots of one class of object. A type that needs dropping costs a finalizer, so values and tables belong
/// in [`crate::store::BackingStore`]s.
pub trait Data: Trace + 'static {
    /// The class name for error messages, as in "not a Map".
    const NAME: &'static str;
    const EXOTIC: Option<&'static dyn Exotic> = None;
}

pub struct Class {
    pub(crate) payload: Payload,
    pub name: &'static str,
    exotic: Option<&'static dyn Exotic>,
}

#[repr(C)]
pub struct Instance<T> {
    object: Object,
    pub class: &'static Class,
    pub(crate) slots: T,
}

impl<T> Instance<T> {
    pub const CLASS_OFFSET: usize = std::mem::offset_of!(Self, class);
    pub const DATA_OFFSET: usize = std::mem::offset_of!(Self, slots);
}

impl<T> std::ops::Deref for Instance<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.slots
    }
}

// SAFETY: the class says what follows the fields that all instances share.
unsafe impl<T: 'static> crate::cell::Cell for Instance<T> {
    #[inline(always)]
    fn is(cell: Gc<Header>) -> bool {
        get_cell_class(cell).is_some_and(|class| class.payload.type_id == TypeId::of::<Self>())
    }
}

#[inline(always)]
fn get_cell_class(cell: Gc<Header>) -> Option<&'static Class> {
    let is_instance =
        matches!(CellKind::from_cell(cell), CellKind::Instance | CellKind::CallableInstance | CellKind::Undetectable);
    // SAFETY: the kind says that the class is there.
    is_instance.then(|| unsafe { cell.cast::<Instance<()>>() }.class)
}

impl<T: Data> Instance<T> {
    const CLASS: &'static Class =
        &Class { payload: Payload::from_layout::<Instance<T>>(), name: T::NAME, exotic: T::EXOTIC };

    /// Returns the class of the instances that the calling crate allocates, which compiled code compares by address.
    #[inline(never)]
    pub fn get_static_class() -> &'static Class {
        Self::CLASS
    }

    /// Returns the shape of a new instance. A callable `kind` requires [`Exotic::call`].
    pub fn get_shape(cx: &mut Context, kind: CellKind, prototype: Option<Obj>) -> Gc<Shape> {
        Shape::get_shared_root(
            cx,
            ShapeFamily { exotic: Self::CLASS.exotic.as_ref(), ..ShapeFamily::new(kind, prototype) },
        )
    }

    /// Allocates an instance. This may collect first, so each cell that `data` references from Rust's heap must also be
    /// rooted.
    pub fn new(cx: &mut Context, prototype: Obj, data: T) -> Gc<Self> {
        let shape = Self::get_shape(cx, CellKind::Instance, Some(prototype));
        Self::with_shape(cx, shape, data)
    }

    /// Allocates an instance with `shape`, which is from [`Instance::get_shape`] plus any virtual properties.
    #[inline]
    pub fn with_shape(cx: &mut Context, shape: Gc<Shape>, data: T) -> Gc<Self> {
        assert!(matches!(shape.kind, CellKind::Instance | CellKind::CallableInstance | CellKind::Undetectable));
        let instance = cx.new_cell(Instance {
            object: Object::new(shape, ElementsKind::None),
            class: Self::get_static_class(),
            slots: data,
        });
        zipp_heap::keep_alive(shape);
        instance
    }
}

impl<T> From<Gc<Instance<T>>> for Obj {
    #[inline(always)]
    fn from(instance: Gc<Instance<T>>) -> Obj {
        // SAFETY: an instance starts with an object.
        Obj(unsafe { instance.cast() })
    }
}

impl Obj {
    #[inline(always)]
    pub fn as_instance<T: Data>(self) -> Option<Gc<Instance<T>>> {
        Value::from(self).downcast()
    }

    pub fn get_class(self) -> Option<&'static Class> {
        get_cell_class(self.0.erase_type())
    }
}

impl Value {
    #[inline(always)]
    pub fn as_instance<T: Data>(self) -> Option<Gc<Instance<T>>> {
        self.downcast()
    }

    /// <https://tc39.es/ecma262/#sec-requireinternalslot>
    #[inline]
    pub fn require_instance<T: Data>(self, cx: &mut Context) -> JsResult<Gc<Instance<T>>> {
        self.as_instance().ok_or_else(|| self.throw_incompatible_receiver(cx, T::NAME))
    }

    #[cold]
    fn throw_incompatible_receiver(self, cx: &mut Context, class: &str) -> crate::Abrupt {
        let message = format!("{class} method called on incompatible receiver {}", self.to_display_string(cx));
        cx.throw_type_error(&message)
    }
}
