//! The memory locations that `Load` and `Store` nodes access, each with the proof that its base operand must carry.

use super::alias::{self, AliasSet};
use super::operand::OperandType;
use super::types::Type;
use crate::layout;
use zipp_vm::scope::Scope;
use zipp_vm::shape::Location;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Field {
    /// The operand type that guarantees that the base has this field.
    pub holder: OperandType,
    pub offset: u32,
    pub aliases: AliasSet,
}

impl Field {
    pub const ARRAY_LENGTH: Field = Field::from_cell(Type::ARRAY, layout::ARRAY_LENGTH, alias::LENGTHS);
    pub const ARRAY_ELEMENTS: Field = Field::new(OperandType::ElementsChecked, layout::ELEMENTS, alias::ELEMENT_STORES);
    pub const STRING_LENGTH: Field = Field::from_cell(Type::STRING, layout::STRING_LENGTH, alias::IMMUTABLE);
    pub const STORE_CAPACITY: Field =
        Field::from_cell(Type::BACKING_STORE, layout::SHAPE_ID_OR_LENGTH, alias::IMMUTABLE);
    /// The element store of an object that is not an array, in the first slot of its property store.
    pub const OBJECT_ELEMENTS: Field = Field::from_cell(Type::BACKING_STORE, layout::VALUES, alias::ELEMENT_STORES);
    pub const CLOSURE_CODE: Field = Field::from_cell(Type::CLOSURE, layout::CLOSURE_CODE, alias::IMMUTABLE);
    pub const CLOSURE_SCOPE: Field = Field::from_cell(Type::CLOSURE, layout::CLOSURE_SCOPE, alias::IMMUTABLE);
    pub const CLOSURE_PROTOTYPE: Field = Field::new(OperandType::ShapeChecked, layout::CLOSURE_PROTOTYPE, alias::CALLS);
    pub const SCOPE_PARENT: Field = Field::from_cell(Type::SCOPE, layout::SCOPE_PARENT, alias::IMMUTABLE);

    pub const fn new(holder: OperandType, offset: usize, aliases: AliasSet) -> Field {
        Field { holder, offset: offset as u32, aliases }
    }

    /// Describes a field that every cell of type `holder` has.
    pub const fn from_cell(holder: Type, offset: usize, aliases: AliasSet) -> Field {
        Field::new(OperandType::Typed(holder), offset, aliases)
    }

    /// Describes the pointer to an object's out-of-line property store, which exists if `holder` says so.
    pub const fn from_property_store(holder: OperandType) -> Field {
        Field::new(holder, layout::STORE, alias::PROPERTY_STORES)
    }

    /// Describes a named property's slot. The base of an out-of-line slot is the property store.
    pub fn from_property(location: Location, aliases: AliasSet) -> Field {
        match location {
            Location::Inline(_) => Field::new(OperandType::ShapeChecked, location.get_offset(), aliases),
            _ => Field::from_cell(Type::BACKING_STORE, location.get_offset(), aliases),
        }
    }

    pub fn from_scope_slot(slot: u32) -> Field {
        Field::from_cell(Type::SCOPE, Scope::get_slot_offset(slot), alias::get_scope_slot_class(slot))
    }

    /// Returns the field's index among the 64-bit words that follow a cell's header.
    pub fn get_word_index(self) -> Option<usize> {
        (self.offset as usize / 8).checked_sub(1)
    }
}
