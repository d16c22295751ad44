//! Writes plain objects, arrays and primitives, which no user code has a say in.
//!
//! It recurses, though never deeply, and looks for no cycles. Where it meets anything else, or gets too
//! deep, it stops and leaves a frame for each container that it has opened.

use crate::fields::{FieldCache, Fields};
use crate::output::Output;
use std::rc::Rc;
use zipp_vm::store::BackingStore;
use zipp_vm::{CellKind, Context, Obj, Value};

const MAX_RECURSION: usize = 24;

/// Where an open container's keys come from.
pub(crate) enum Keys {
    Indexes,
    /// They can be read directly while the object keeps their shape.
    Fields(Rc<Fields>),
    List(BackingStore),
}

pub(crate) struct Frame {
    pub object: Obj,
    pub keys: Keys,
    pub next: u64,
    pub count: u64,
    pub is_empty: bool,
    /// The key under which the container was found.
    pub name: Value,
}

/// Prototypes of an object and of an array that had no `toJSON`, since user code last ran.
#[derive(Default)]
pub(crate) struct Prototypes([Option<Obj>; 2]);

impl Prototypes {
    #[inline(always)]
    pub fn have_no_to_json(&mut self, cx: &Context, prototype: Option<Obj>, of_array: bool) -> bool {
        self.0[usize::from(of_array)] == prototype || self.check_prototypes(cx, prototype, of_array)
    }

    #[cold]
    fn check_prototypes(&mut self, cx: &Context, prototype: Option<Obj>, of_array: bool) -> bool {
        let lacks = |object: Obj| {
            object.get_exotic().is_none()
                && object.as_materialized().is_some_and(|object| object.get_named_attributes(cx.keys.to_json).is_none())
        };
        let is_clear = std::iter::successors(prototype, |object| object.get_stored_prototype()).all(lacks);
        self.0[usize::from(of_array)] = prototype.filter(|_| is_clear);
        is_clear
    }
}

pub(crate) struct FastStringifier<'w> {
    pub out: &'w mut Output,
    pub fields: &'w FieldCache,
    pub prototypes: &'w mut Prototypes,
    /// Of indentation for each level.
    pub spaces: usize,
    /// Innermost first.
    pub unfinished: Vec<Frame>,
}

/// How deep a container's members are: in the whole document, and in this recursion.
#[derive(Clone, Copy)]
struct Depth(usize, usize);

impl FastStringifier<'_> {
    /// Goes on with an open container, which is the `depth`th, and leaves it open.
    pub fn resume(&mut self, cx: &mut Context, frame: &mut Frame, depth: usize) {
        let fields = match &frame.keys {
            Keys::Indexes => None,
            Keys::Fields(fields) if fields.shape == frame.object.get_shape() => Some(&**fields),
            Keys::Fields(_) | Keys::List(_) => return,
        };
        let range = frame.next as usize..frame.count as usize;
        let write = if self.spaces > 0 { Self::write_members::<true> } else { Self::write_members::<false> };
        let next = write(self, cx, frame.object, fields, range, frame.is_empty, Depth(depth, 0)) as u64;
        (frame.is_empty, frame.next) = (frame.is_empty && next == frame.next, next);
    }

    /// Returns the first member that it has not begun.
    #[inline(always)]
    fn write_members<const INDENTS: bool>(
        &mut self,
        cx: &mut Context,
        object: Obj,
        fields: Option<&Fields>,
        range: std::ops::Range<usize>,
        is_empty: bool,
        depth: Depth,
    ) -> usize {
        let indentation = if INDENTS { self.spaces * depth.0 } else { 0 };
        if indentation > crate::output::MAX_INDENTATION {
            return range.start;
        }
        for index in range.clone() {
            let before = self.out.narrow.len();
            let field = fields.map(|fields| &fields.list[index]);
            let value = match field {
                Some(field) => field.location.map(|location| object.get_slot(location)),
                None => object.get_dense_element(index),
            };
            let Some(value) = value else { return index };
            let mut reservation = self.out.reserve();
            reservation.prefix(*b",", usize::from(!is_empty || index > range.start));
            if INDENTS {
                reservation.new_line(indentation);
            }
            if let Some(field) = field {
                match (usize::from(field.label_length) + usize::from(INDENTS), field.label.first_chunk::<16>()) {
                    (length @ ..=16, Some(&short)) => reservation.prefix(short, length),
                    (length, _) => reservation.prefix(field.label, length),
                }
            }
            let inner = value.as_object();
            if inner.is_none() && reservation.write_short_primitive(value) {
                continue;
            }
            drop(reservation);
            let is_begun = !self.out.is_too_long()
                && match inner {
                    Some(inner) => self.write_container::<INDENTS>(
                        cx,
                        field.map_or(Value::from_int32(index as i32), |field| field.name),
                        inner,
                        Depth(depth.0 + 1, depth.1 + 1),
                    ),
                    None => self.out.write_primitive(cx, value),
                };
            if !is_begun {
                self.out.narrow.truncate(before);
                return index;
            }
            if !self.unfinished.is_empty() {
                return index + 1;
            }
        }
        range.end
    }

    /// Returns whether it has opened the container.
    #[inline(never)]
    fn write_container<const INDENTS: bool>(
        &mut self,
        cx: &mut Context,
        name: Value,
        object: Obj,
        depth: Depth,
    ) -> bool {
        let shape = object.get_shape();
        let (keys, count, next, bracket) = if let Some(array) = object.as_array() {
            if depth.1 > MAX_RECURSION
                || shape.property_count != 1
                || object.is_lazy()
                || !self.prototypes.have_no_to_json(cx, shape.prototype, true)
            {
                return false;
            }
            self.out.write_byte(b'[');
            let count = array.len() as usize;
            (Keys::Indexes, count, self.write_members::<INDENTS>(cx, object, None, 0..count, true, depth), b']')
        } else {
            let is_plain = depth.1 <= MAX_RECURSION
                && object.get_kind() == CellKind::Object
                && self.prototypes.have_no_to_json(cx, shape.prototype, false);
            let Some(fields) = self.fields.get_or_create(cx, object).filter(|fields| is_plain && !fields.has_to_json)
            else {
                return false;
            };
            self.out.write_byte(b'{');
            let count = fields.list.len();
            let next = self.write_members::<INDENTS>(cx, object, Some(&fields), 0..fields.list.len(), true, depth);
            (Keys::Fields(fields), count, next, b'}')
        };
        if next < count || !self.unfinished.is_empty() {
            self.unfinished.push(Frame {
                object,
                keys,
                next: next as u64,
                count: count as u64,
                is_empty: next == 0,
                name,
            });
            return true;
        }
        let mut reservation = self.out.reserve();
        if INDENTS && count > 0 {
            reservation.new_line(self.spaces * (depth.0 - 1));
        }
        reservation.prefix([bracket], 1);
        true
    }
}
