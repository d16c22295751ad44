//! The shapes that each realm caches, created on first use.

use crate::code::Code;
use crate::object::Array;
use crate::shape::{MAX_INLINE_SLOTS, Shape, ShapeFamily};
use crate::*;
use std::cell::Cell;

pub(super) type CachedShape = Cell<Option<Gc<Shape>>>;

// Indexes into a realm's `common_shapes`. The six kinds of closure come first.
const NATIVE_FUNCTION: usize = 6;
const PROMISE: usize = 7;
/// The first of the four `arguments` shapes.
const ARGUMENTS: usize = 8;
const BOUND: usize = 12;
pub(super) const COMMON_SHAPES: usize = BOUND + 1;

#[inline(always)]
fn get_or_create_shape(slot: &CachedShape, create: impl FnOnce() -> Gc<Shape>) -> Gc<Shape> {
    #[cold]
    fn fill(slot: &CachedShape, create: impl FnOnce() -> Gc<Shape>) -> Gc<Shape> {
        let shape = create();
        slot.set(Some(shape));
        shape
    }
    slot.get().unwrap_or_else(|| fill(slot, create))
}

impl Context {
    #[inline]
    pub fn get_array_shape(&mut self) -> Gc<Shape> {
        let realm = self.realm;
        get_or_create_shape(&realm.array_shape, || {
            let prototype = self.get_intrinsic(Intrinsic::ArrayPrototype);
            Array::get_shape(self, prototype)
        })
    }

    /// Returns the shape that an object literal with this many properties starts with.
    #[inline]
    pub fn get_literal_shape(&mut self, properties: u8) -> Gc<Shape> {
        let realm = self.realm;
        let pairs = if properties == 0 { 2 } else { properties.min(MAX_INLINE_SLOTS).div_ceil(2) };
        get_or_create_shape(&realm.literal_shapes[usize::from(pairs)], || {
            let prototype = Some(self.get_intrinsic(Intrinsic::ObjectPrototype));
            Shape::get_shared_root(
                self,
                ShapeFamily { inline_slots: 2 * pairs, ..ShapeFamily::new(CellKind::Object, prototype) },
            )
        })
    }

    /// Returns the shape of `{ value, done }`, whose fields accept any value.
    #[inline]
    pub fn get_iterator_result_shape(&mut self) -> Gc<Shape> {
        let realm = self.realm;
        get_or_create_shape(&realm.iterator_result_shape, || {
            [self.keys.value, self.keys.done].into_iter().fold(self.get_literal_shape(2), |shape, key| {
                let child = Shape::get_or_add_transition(self, shape, key, Attributes::DEFAULT, Value::UNDEFINED);
                if let Some(field) = child.field {
                    self.record_field_store(field, Value::UNDEFINED, false);
                }
                child
            })
        })
    }

    /// Returns the shape of a native function, with virtual `length` and `name` properties.
    #[inline]
    pub(crate) fn get_native_function_shape(&mut self, prototype: Obj) -> Gc<Shape> {
        let realm = self.realm;
        let is_usual = self.realm.get_existing_intrinsic(Intrinsic::FunctionPrototype) == Some(prototype);
        let mut create = || {
            let root = Shape::get_shared_root(self, ShapeFamily::new(CellKind::NativeFunction, Some(prototype)));
            let attributes = Attributes::CONFIGURABLE | Attributes::VIRTUAL;
            [self.keys.length, self.keys.name]
                .into_iter()
                .fold(root, |shape, key| Shape::get_or_add_transition(self, shape, key, attributes, Value::UNDEFINED))
        };
        if is_usual { get_or_create_shape(&realm.common_shapes[NATIVE_FUNCTION], create) } else { create() }
    }

    pub fn get_bound_shape(&mut self, prototype: Option<Obj>) -> Gc<Shape> {
        let realm = self.realm;
        let is_usual =
            prototype.is_some() && self.realm.get_existing_intrinsic(Intrinsic::FunctionPrototype) == prototype;
        let mut create = || bound::BoundFunction::new_shape(self, prototype);
        if is_usual { get_or_create_shape(&realm.common_shapes[BOUND], create) } else { create() }
    }

    #[inline]
    pub(crate) fn get_promise_shape(&mut self) -> Gc<Shape> {
        let realm = self.realm;
        get_or_create_shape(&realm.common_shapes[PROMISE], || {
            let prototype = self.get_intrinsic(Intrinsic::PromisePrototype);
            Instance::<promise::Promise>::get_shape(self, CellKind::Instance, Some(prototype))
        })
    }

    #[inline]
    pub fn get_arguments_shape(&mut self, is_mapped: bool, hides_callee: bool) -> Gc<Shape> {
        let realm = self.realm;
        let slot = ARGUMENTS + 2 * usize::from(is_mapped) + usize::from(hides_callee);
        get_or_create_shape(&realm.common_shapes[slot], || object::Arguments::new_shape(self, is_mapped, hides_callee))
    }

    #[inline]
    pub fn get_closure_shape(&mut self, code: Gc<Code>) -> Gc<Shape> {
        let signature = code.shared.info.signature;
        let (slot, parent) = match (signature.is_async, signature.is_generator) {
            (false, false) => (
                usize::from(code.has_prototype) + usize::from(code.kind.is_class_constructor()),
                Intrinsic::FunctionPrototype,
            ),
            (false, true) => (3, Intrinsic::GeneratorFunctionPrototype),
            (true, false) => (4, Intrinsic::AsyncFunctionPrototype),
            (true, true) => (5, Intrinsic::AsyncGeneratorFunctionPrototype),
        };
        get_or_create_shape(&code.realm.common_shapes[slot], || {
            let family = ShapeFamily::new(CellKind::Closure, Some(self.get_realm_intrinsic(code.realm, parent)));
            let writable = if code.kind.is_class_constructor() { Attributes::empty() } else { Attributes::WRITABLE };
            let keys = [
                (self.keys.length, Attributes::CONFIGURABLE),
                (self.keys.name, Attributes::CONFIGURABLE),
                (self.keys.prototype, writable),
            ];
            keys[..2 + usize::from(code.has_prototype)].iter().fold(
                Shape::get_shared_root(self, family),
                |shape, &(key, attributes)| {
                    Shape::get_or_add_transition(self, shape, key, attributes | Attributes::VIRTUAL, Value::UNDEFINED)
                },
            )
        })
    }
}
