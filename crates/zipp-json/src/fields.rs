//! What serialization needs to know of a shape, worked out once: where each property is, and its quoted key.

use crate::output::Output;
use std::cell::RefCell;
use std::rc::Rc;
use zipp_heap::Gc;
use zipp_vm::Attributes;
use zipp_vm::object::ElementsKind;
use zipp_vm::shape::{Location, Shape};
use zipp_vm::{Context, Obj, Trace, Tracer, Units, Value};

const CACHE_SIZE: usize = 512;

pub(crate) struct Field {
    pub name: Value,
    /// `None` if reading it may run user code, or if it has no label.
    pub location: Option<Location>,
    /// The quoted key and its colon, and then spaces.
    pub label: [u8; 48],
    pub label_length: u8,
}

/// The shape keeps the names alive.
pub(crate) struct Fields {
    pub shape: Gc<Shape>,
    pub has_to_json: bool,
    pub list: Box<[Field]>,
}

/// By shape id. A major collection empties it, and shapes die at no other time.
#[derive(Default)]
pub(crate) struct FieldCache(RefCell<Vec<Option<Rc<Fields>>>>);

// SAFETY: entries reference only shapes and their keys, which live until a major collection clears the cache.
unsafe impl Trace for FieldCache {
    fn trace(&self, tracer: &mut Tracer) {
        if tracer.is_major() {
            self.0.take();
        }
    }
}

impl FieldCache {
    /// `None` unless the object's shape says what all its keys are.
    #[inline(always)]
    pub fn get_or_create(&self, cx: &mut Context, object: Obj) -> Option<Rc<Fields>> {
        let shape = object.get_shape();
        let slot = object.get_shape_id() as usize / 2 % CACHE_SIZE;
        if object.get_elements_kind() != ElementsKind::None {
            return None;
        }
        if let Some(Some(known)) = self.0.borrow().get(slot)
            && known.shape == shape
        {
            return Some(known.clone());
        }
        (object.get_exotic().is_none() && !shape.has_flags(zipp_vm::shape::ShapeFlags::DICTIONARY))
            .then(|| self.add_shape(cx, shape, slot))
    }

    #[cold]
    fn add_shape(&self, cx: &mut Context, shape: Gc<Shape>, slot: usize) -> Rc<Fields> {
        let describe = |property: Gc<Shape>| {
            let name = property.key.as_atom().filter(|_| property.attributes.contains(Attributes::ENUMERABLE))?;
            let is_stored =
                property.location != Location::Virtual && !property.attributes.contains(Attributes::ACCESSOR);
            let label = name.try_get_flat().filter(|_| !name.is_wide()).and_then(|flat| encode_label(flat.as_units()));
            let location = label.filter(|_| is_stored).map(|_| property.location);
            let (label, label_length) = label.unwrap_or(([0; _], 0));
            Some(Field { name: name.into(), location, label, label_length })
        };
        let list = Shape::get_properties(shape).into_iter().filter_map(describe).collect();
        let fields = Rc::new(Fields { shape, has_to_json: Shape::find(shape, cx.keys.to_json).is_some(), list });
        let mut cache = self.0.borrow_mut();
        cache.resize(CACHE_SIZE, None);
        cache[slot].insert(fields).clone()
    }
}

fn encode_label(name: Units) -> Option<([u8; 48], u8)> {
    let mut out = Output::default();
    let mut padded = [b' '; 48];
    out.write_quoted(name);
    out.write_byte(b':');
    padded[..47].get_mut(..out.narrow.len())?.copy_from_slice(&out.narrow);
    Some((padded, out.narrow.len() as u8))
}
