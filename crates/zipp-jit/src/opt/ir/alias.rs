//! Alias classes: the partition of mutable state that loads, guards and stores are tracked by.

use hashbrown::HashMap;
use std::ops::Range;
use zipp_vm::function::State;

/// A set of alias classes, one per bit. Two accesses can touch the same state only if their sets intersect.
pub type AliasSet = u64;

/// The empty set, for state that never changes once it is initialized.
pub const IMMUTABLE: AliasSet = 0;
/// State that only calls write.
pub const CALLS: AliasSet = 1;
/// Which arrays have the int32 elements kind.
pub const INT32_ARRAYS: AliasSet = 1 << 1;
/// Which arrays have the int32 or the number elements kind. Only calls change the wider kinds.
pub const NUMBER_ARRAYS: AliasSet = 1 << 2;
/// The pointers to out-of-line property stores.
pub const PROPERTY_STORES: AliasSet = 1 << 3;
/// The pointers to element stores.
pub const ELEMENT_STORES: AliasSet = 1 << 4;
pub const LENGTHS: AliasSet = 1 << 5;
pub const ELEMENTS: AliasSet = 1 << 6;
pub const TYPED_ELEMENTS: AliasSet = 1 << 7;
/// The state of built-in iterators.
pub const ITERATORS: AliasSet = 1 << 8;
/// The entries of maps and sets.
pub const COLLECTIONS: AliasSet = 1 << 9;
/// The entries of dictionary objects.
pub const DICTIONARIES: AliasSet = 1 << 10;
pub const ALL: AliasSet = !0;

/// The names of the single classes above, by bit.
const CLASS_NAMES: [&str; 11] = [
    "calls",
    "int32_arrays",
    "number_arrays",
    "property_stores",
    "element_stores",
    "lengths",
    "elements",
    "typed_elements",
    "iterators",
    "collections",
    "dictionaries",
];
const SHAPE_BITS: Range<u32> = 11..20;
const SCOPE_SLOT_BITS: Range<u32> = 20..34;
const FIELD_BITS: Range<u32> = 34..64;

/// Returns the classes that cover the `state` that a typed function reads or writes.
#[inline]
pub fn from_state(state: State) -> AliasSet {
    const CLASSES: [(State, AliasSet); 7] = [
        (State::COLLECTIONS, COLLECTIONS),
        (State::INTERNAL_SLOTS, CALLS),
        (State::ARRAYS, INT32_ARRAYS | NUMBER_ARRAYS | ELEMENT_STORES | LENGTHS | ELEMENTS),
        (State::TYPED_ELEMENTS, TYPED_ELEMENTS),
        (State::DICTIONARIES, DICTIONARIES | PROPERTY_STORES),
        (State::ITERATORS, ITERATORS),
        (State::ALL, ALL),
    ];
    CLASSES.iter().filter(|(part, _)| state.contains(*part)).fold(IMMUTABLE, |all, (_, classes)| all | classes)
}

fn select_class(bits: Range<u32>, index: u32) -> AliasSet {
    1 << (bits.start + index % (bits.end - bits.start))
}

/// Returns the class of the variable at `slot` in any scope.
pub fn get_scope_slot_class(slot: u32) -> AliasSet {
    select_class(SCOPE_SLOT_BITS, slot)
}

/// Assigns classes to shapes and fields in order of first use, so that compilation does not depend on addresses.
#[derive(Default)]
pub struct AliasClasses {
    shapes: HashMap<u32, AliasSet>,
    fields: HashMap<usize, AliasSet>,
}

impl AliasClasses {
    /// Returns the class that tracks which objects have the shape `shape_id`.
    pub fn get_shape_class(&mut self, shape_id: u32) -> AliasSet {
        let unused = select_class(SHAPE_BITS, self.shapes.len() as u32);
        *self.shapes.entry(shape_id).or_insert(unused)
    }

    /// Returns the class of the field or property cell whose watchpoint is at `watchpoint_address`.
    pub fn get_field_class(&mut self, watchpoint_address: usize) -> AliasSet {
        let unused = select_class(FIELD_BITS, self.fields.len() as u32);
        *self.fields.entry(watchpoint_address).or_insert(unused)
    }
}

/// Returns the bit index of each class in `set`.
pub fn iterate_classes(set: AliasSet) -> impl Iterator<Item = usize> {
    let mut remaining = set;
    std::iter::from_fn(move || {
        let lowest = (remaining != 0).then_some(remaining.trailing_zeros() as usize);
        remaining &= remaining.wrapping_sub(1);
        lowest
    })
}

pub fn format_set(set: AliasSet) -> String {
    if set == ALL {
        return "all".into();
    }
    let format_class = |bit: usize| match bit as u32 {
        bit if FIELD_BITS.contains(&bit) => format!("field{}", bit - FIELD_BITS.start),
        bit if SCOPE_SLOT_BITS.contains(&bit) => format!("slot{}", bit - SCOPE_SLOT_BITS.start),
        bit if SHAPE_BITS.contains(&bit) => format!("shape{}", bit - SHAPE_BITS.start),
        _ => CLASS_NAMES[bit].into(),
    };
    iterate_classes(set).map(format_class).collect::<Vec<_>>().join("|")
}
