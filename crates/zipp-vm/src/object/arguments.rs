//! `arguments` objects.

use super::{Array, ElementsKind};
use crate::scope::Scope;
use crate::shape::{Shape, ShapeFamily};
use crate::store::BackingStore;
use crate::*;

/// An `arguments` object. Its elements are stored as usual, and the scope overrides those that are mapped to
/// parameters.
#[derive(Trace)]
pub struct Arguments {
    mapping: Option<(Gc<Scope>, BackingStore)>,
}

impl Data for Arguments {
    const NAME: &'static str = "Arguments";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&MappedIndexes);
}

impl Arguments {
    #[inline(never)]
    pub fn get_class() -> &'static super::Class {
        Instance::<Arguments>::get_static_class()
    }

    /// Allocates the throwing accessor for the `callee` of an unmapped `arguments` object.
    pub fn create_thrower_accessor(cx: &mut Context) -> Value {
        let thrower = cx.get_intrinsic(Intrinsic::ThrowTypeError).into();
        Property::accessor(cx, thrower, thrower, Attributes::empty()).value
    }

    /// Allocates an `arguments` object that takes ownership of the elements of `list`. If `callee` is `undefined`,
    /// reading it throws.
    pub(crate) fn create(cx: &mut Context, list: Gc<Array>, callee: Value, scope: Value, slots: &[Option<u32>]) -> Obj {
        let mapping = scope.downcast::<Scope>().map(|scope| {
            let store = BackingStore::new(cx, slots.len());
            for (index, slot) in slots.iter().take(list.len() as usize).enumerate() {
                store.set(index, slot.map_or(Value::EMPTY, Value::from));
            }
            (scope, store)
        });
        let shape = cx.get_arguments_shape(mapping.is_some(), callee.is_undefined());
        let values = cx.get_intrinsic(Intrinsic::ArrayValues);
        let callee = if callee.is_undefined() { Arguments::create_thrower_accessor(cx) } else { callee };
        let object = Obj::from(Instance::with_shape(cx, shape, Arguments { mapping }));
        object.init_open_fields(cx, [list.len().into(), callee, values.into()]);
        object.set_elements_store(cx, ElementsKind::Dense, list.elements.get());
        if mapping.is_some() {
            // A dense element would be read without consulting the scope.
            object.convert_to_sparse(cx);
        }
        object
    }

    pub(crate) fn new_shape(cx: &mut Context, is_mapped: bool, hides_callee: bool) -> Gc<Shape> {
        let prototype = Some(cx.get_intrinsic(Intrinsic::ObjectPrototype));
        let root = match is_mapped {
            true => Instance::<Arguments>::get_shape(cx, CellKind::Instance, prototype),
            false => Shape::get_shared_root(cx, ShapeFamily::new(CellKind::Instance, prototype)),
        };
        let keys = [
            (cx.keys.length, Attributes::HIDDEN),
            (cx.keys.callee, if hides_callee { Attributes::ACCESSOR } else { Attributes::HIDDEN }),
            (WellKnownSymbol::Iterator.into_key(cx), Attributes::HIDDEN),
        ];
        keys.into_iter().fold(root, |shape, (key, attributes)| Shape::with_open_field(cx, shape, key, attributes))
    }
}

struct MappedIndexes;

/// Returns the scope and the slot that the index `key` is mapped to, and the mapping table.
fn get_mapping(object: Obj, key: PropertyKey) -> Option<(Gc<Scope>, u32, BackingStore)> {
    let (scope, slots) = object.as_instance::<Arguments>()?.mapping?;
    Some((scope, slots.try_get(key.as_index()? as usize)?.as_int()? as u32, slots))
}

fn unmap(slots: BackingStore, key: PropertyKey) {
    if let Some(index) = key.as_index() {
        slots.set(index as usize, Value::EMPTY);
    }
}

impl Exotic for MappedIndexes {
    fn is_ordinary_key(&self, key: PropertyKey) -> bool {
        key.as_index().is_none()
    }

    fn get_own_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        let stored = object.ordinary_get_own_property(cx, key);
        Ok(get_mapping(object, key)
            .map_or(stored, |(scope, slot, _)| stored.map(|own| Property { value: scope.get(slot), ..own })))
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        object: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        let defined = object.ordinary_define_own_property(cx, key, descriptor)?;
        object.convert_to_sparse(cx);
        if let Some((scope, slot, slots)) = get_mapping(object, key).filter(|_| defined) {
            if let Some(value) = descriptor.value {
                Scope::set(scope, slot, value);
            }
            if descriptor.is_accessor() || descriptor.writable == Some(false) {
                unmap(slots, key);
            }
        }
        Ok(defined)
    }

    fn delete(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        let deleted = object.ordinary_delete(cx, key)?;
        if let Some(mapping) = get_mapping(object, key).filter(|_| deleted) {
            unmap(mapping.2, key);
        }
        Ok(deleted)
    }
}
