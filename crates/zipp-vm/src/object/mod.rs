//! Objects.
//!
//! ```text
//! | header | store | inline slots, or the fields of an array, a function or an instance ...
//! ```
//! The header holds the shape id, the [`ElementsKind`] and the number of inline slots. The backing store holds the
//! out-of-line slots or a [`Dictionary`]. Its index zero holds the elements of an object that is not an array.

mod arguments;
mod array;
mod boilerplate;
mod descriptor;
mod dictionary;
mod elements;
mod enumerate;
pub mod for_in;
mod instance;
pub mod lazy;
mod methods;
mod named;
mod operations;
mod ordinary;
pub mod typed;
mod view;
mod wrapper;

pub use arguments::Arguments;
pub(crate) use array::MAX_UNTRIMMED_CAPACITY;
pub use array::{Array, SimpleArray};
pub use boilerplate::{Boilerplate, MAX_RECORD_PROPERTIES, OPEN_SLOTS};
pub use descriptor::{Accessor, Descriptor, Property};
pub use dictionary::Dictionary;
pub use elements::{ElementsKind, MAX_DENSE_LENGTH, MAX_GAP};
pub use enumerate::EnumCache;
pub use for_in::ForInEnumerator;
pub use instance::{Class, Data, Instance};
pub use methods::Exotic;
pub(crate) use operations::MAX_ARGUMENTS;
pub use view::DataView;
pub use wrapper::Wrapper;

use crate::shape::{MAX_INLINE_SLOTS, Shape, ShapeFamily, ShapeFlags};
use crate::store::BackingStore;
use crate::{CellKind, Context, Trace, Tracer, Value};
use zipp_heap::{Gc, Header, Slot};

#[repr(C)]
pub struct Object {
    header: Header,
    pub store: Slot<Option<BackingStore>>,
}

// SAFETY: every kind of object starts with these fields.
unsafe impl crate::cell::Cell for Object {
    #[inline(always)]
    fn is(cell: Gc<Header>) -> bool {
        CellKind::from_cell(cell) >= CellKind::FIRST_OBJECT
    }
}

impl Object {
    /// Returns the common fields of a new object of `shape`. The id is not a root, so the caller keeps `shape` alive
    /// until the object is allocated.
    #[inline(always)]
    pub(crate) fn new(shape: Gc<Shape>, elements_kind: ElementsKind) -> Object {
        Object { header: Header::new(shape.get_id(), shape.kind as u8, elements_kind as u8, 0), store: Slot::new(None) }
    }
}

/// Any JavaScript object.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Trace)]
#[repr(transparent)]
pub struct Obj(pub Gc<Object>);

impl From<Obj> for Value {
    #[inline(always)]
    fn from(object: Obj) -> Value {
        object.0.into()
    }
}

impl Obj {
    /// Allocates a plain object of `shape`, with every inline slot set to `undefined`.
    #[inline]
    pub fn with_shape(cx: &mut Context, shape: Gc<Shape>) -> Obj {
        debug_assert_eq!(shape.kind, CellKind::Object);
        let slots = shape.get_inline_slots();
        let object = cx.new_cell_with(8 * usize::from(slots), Object::new(shape, ElementsKind::None));
        zipp_heap::keep_alive(shape);
        object.header.flags.set(slots);
        for slot in 0..slots {
            // SAFETY: the cell has space for its inline slots.
            unsafe {
                ((object.get_address() + size_of::<Object>()) as *mut Value).add(slot.into()).write(Value::UNDEFINED)
            };
        }
        Obj(object)
    }

    /// Allocates a plain object with `prototype`.
    pub fn create(cx: &mut Context, prototype: Option<Obj>) -> Obj {
        let shape = Obj::get_created_shape(cx, prototype);
        Obj::with_shape(cx, shape)
    }

    /// Returns the shape that [`Obj::create`] uses.
    pub fn get_created_shape(cx: &mut Context, prototype: Option<Obj>) -> Gc<Shape> {
        Shape::get_shared_root(cx, ShapeFamily { inline_slots: 4, ..ShapeFamily::new(CellKind::Object, prototype) })
    }

    /// Allocates `{}`, with inline capacity for about `properties` properties.
    #[inline]
    pub fn new_plain(cx: &mut Context, properties: usize) -> Obj {
        let shape = cx.get_literal_shape(properties.min(MAX_INLINE_SLOTS.into()) as u8);
        Obj::with_shape(cx, shape)
    }

    #[inline(always)]
    pub fn get_kind(self) -> CellKind {
        CellKind::from_cell(self.0)
    }

    #[inline(always)]
    pub fn get_shape_id(self) -> u32 {
        self.0.header.shape_id_or_length.get()
    }

    #[inline(always)]
    pub fn get_shape(self) -> Gc<Shape> {
        // SAFETY: an object keeps its shape alive.
        unsafe { Shape::from_id(self.0, self.get_shape_id()) }
    }

    #[inline]
    pub(crate) fn set_shape(self, cx: &mut Context, shape: Gc<Shape>) {
        self.get_shape().record_transition(cx);
        self.0.header.shape_id_or_length.set(shape.get_id());
    }

    /// Returns the prototype in the shape, without calling a proxy's trap.
    #[inline]
    pub fn get_stored_prototype(self) -> Option<Obj> {
        self.get_shape().prototype
    }

    #[inline]
    pub(crate) fn can_grow(self) -> bool {
        !self.get_shape().has_flags(ShapeFlags::NOT_EXTENSIBLE)
    }

    #[inline(always)]
    fn get_inline_slots(&self) -> &[Slot<Value>] {
        let first = (self.0.get_address() + size_of::<Object>()) as *const Slot<Value>;
        // SAFETY: the header says how many slots follow; only plain objects have any.
        unsafe { std::slice::from_raw_parts(first, self.0.header.flags.get().into()) }
    }

    #[inline(always)]
    pub(crate) fn trace_properties(self, tracer: &mut Tracer) {
        if tracer.is_major() {
            self.get_shape().trace(tracer);
        }
        self.0.store.get().map(|store| store.0).trace(tracer);
        self.get_inline_slots().trace(tracer);
    }
}
