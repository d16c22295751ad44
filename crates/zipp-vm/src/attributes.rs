//! Property attributes, which shapes and dictionaries both store.

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Attributes: u8 {
        const WRITABLE = 1;
        const ENUMERABLE = 2;
        const CONFIGURABLE = 4;
        /// The value is an [`crate::object::Accessor`].
        const ACCESSOR = 8;
        /// The value is computed from the object's internal slots: an array's `length`, a function's `name`, `length`
        /// or `prototype`, or an error's `stack`.
        const VIRTUAL = 16;
        /// In a watched dictionary, the entry is a property cell that holds the value.
        const PROPERTY_CELL = 32;
        /// In a dictionary, the entry encodes a [`crate::Prop`] whose value has not been created.
        const LAZY = 64;
        /// The library defined this property, and it is unmodified.
        const ORIGINAL = 128;
    }
}

impl Attributes {
    /// The attributes of a property that an assignment creates.
    pub const DEFAULT: Attributes = Attributes::HIDDEN.union(Attributes::ENUMERABLE);
    /// The attributes of a builtin method.
    pub const HIDDEN: Attributes = Attributes::WRITABLE.union(Attributes::CONFIGURABLE);

    /// Returns the attributes without the bits that describe the storage.
    pub fn to_spec_attributes(self) -> Attributes {
        self & (Attributes::DEFAULT | Attributes::ACCESSOR)
    }
}
