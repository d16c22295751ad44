//! The cache IR.
//!
//! A stub's ops read three inputs: the *receiver*, the *key* and the *operand* (the value to store, or the left side of
//! `instanceof`). They compute into one *accumulator*, which is the result. An op that *fails* sends the access to its
//! generic path, so every op that can fail precedes every side effect.
//!
//! The opcodes form a [`Program`], and their constants go to the stub's data area, one word each. Stubs with the same
//! program share their machine code.

use super::functions::CacheFunction;
use crate::shape::Shape;
use crate::watchpoint::Watchpoint;
use crate::{Gc, PropertyKey, Value};

/// A constant of an op.
pub(super) trait Constant: Copy {
    /// Whether the word is a [`Value`] that the collector must trace.
    const IS_TRACED: bool;

    fn encode(self) -> u64;

    /// # Safety
    /// `word` is from `encode`, and whatever it references is alive.
    unsafe fn decode(word: u64) -> Self;
}

macro_rules! constants {
    ($($type:ty: traced $is_traced:literal, |$value:ident| $encode:expr, |$word:ident| $decode:expr;)*) => {$(
        impl Constant for $type {
            const IS_TRACED: bool = $is_traced;

            fn encode(self) -> u64 {
                let $value = self;
                $encode
            }

            #[inline(always)]
            #[allow(unused_unsafe, reason = "decoding an integer is safe")]
            unsafe fn decode($word: u64) -> Self {
                // SAFETY: the caller vouches for the word.
                unsafe { $decode }
            }
        }
    )*};
}

constants! {
    u32: traced false, |number| number.into(), |word| word as u32;
    Value: traced true, |value| value.to_bits(), |word| Value::from_bits(word);
    PropertyKey: traced true, |key| key.0.to_bits(), |word| PropertyKey(Value::from_bits(word));
    Gc<Shape>: traced true, |shape| shape.get_address() as u64, |word| Gc::from_address(word as usize);
    Gc<Watchpoint>: traced true, |cell| cell.get_address() as u64, |word| Gc::from_address(word as usize);
    &'static CacheFunction: traced false,
        |function| std::ptr::from_ref(function).expose_provenance() as u64,
        |word| &*(word as usize as *const CacheFunction);
}

macro_rules! cache_ops {
    ($($(#[$doc:meta])* $name:ident $({$($field:ident: $type:ty),*})?)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub enum Opcode { End, $($name),* }

        #[derive(Clone, Copy, PartialEq)]
        pub enum CacheOp { $($(#[$doc])* $name $({$($field: $type),*})?),* }

        /// A [`CacheOp`] with the offset of each constant in the stub, for code that several stubs share.
        #[derive(Clone, Copy)]
        pub enum CacheOpLayout { $($name $({$($field: usize),*})?),* }

        impl CacheOp {
            /// Passes each constant's word to `write`, with whether it is traced, and returns the opcode.
            pub(super) fn encode(self, mut write: impl FnMut(u64, bool)) -> Opcode {
                match self {
                    $(CacheOp::$name $({$($field),*})? => {
                        $($(write(Constant::encode($field), <$type as Constant>::IS_TRACED);)*)?
                        Opcode::$name
                    })*
                }
            }

            /// # Safety
            /// `read` returns the words that `encode` wrote for an op with this opcode.
            #[inline(always)]
            pub(super) unsafe fn decode(opcode: Opcode, mut read: impl FnMut() -> u64) -> Option<CacheOp> {
                // SAFETY: the caller vouches for the words.
                unsafe {
                    match opcode {
                        Opcode::End => None,
                        $(Opcode::$name => Some(CacheOp::$name $({$($field: Constant::decode(read())),*})?),)*
                    }
                }
            }
        }

        impl CacheOpLayout {
            fn new(opcode: Opcode, mut allocate_offset: impl FnMut() -> usize) -> Option<CacheOpLayout> {
                match opcode {
                    Opcode::End => None,
                    $(Opcode::$name => Some(CacheOpLayout::$name $({$($field: allocate_offset()),*})?),)*
                }
            }
        }
    };
}

cache_ops! {
    /// These fail unless the operand has the representation.
    GuardOperandIsInt32
    GuardOperandIsNumber
    GuardOperandIsCell
    /// These fail unless the accumulator is as they name.
    GuardResultEquals { expected: Value }
    GuardResultIsCallable
    GuardResultIsObject

    LoadConstant { value: Value }
    /// Loads the slot at `offset` in the receiver, or in its property store. `property` describes the slot.
    LoadInlineSlot { offset: u32, property: Gc<Shape> }
    LoadOutOfLineSlot { offset: u32, property: Gc<Shape> }
    LoadPropertyCell { cell: Gc<Watchpoint> }
    /// Loads the entry that starts at `index` in the receiver's dictionary. Fails unless that entry is `key`, with the
    /// default attributes.
    LoadDictionaryEntry { index: u32, key: PropertyKey }
    /// Loads the initialized variable `slot` of the scope in the accumulator.
    LoadVariable { slot: u32 }
    LoadArrayLength
    LoadStringLength
    /// Fails unless the receiver is a typed array that is within its buffer.
    LoadTypedArrayLength
    /// Loads the `prototype` of the receiver, a closure. Compiled code fails until that has been created.
    LoadClosurePrototype
    /// Loads a closure's `name` or `length`, from `offset` in its code. Compiled code fails until that has been created.
    LoadCodeField { offset: u32 }
    /// These replace the accessor pair in the accumulator with one of its functions.
    LoadGetter
    LoadSetter
    /// Tests whether the accumulator is in the operand's prototype chain. Fails if an exotic object ends the chain.
    TestInherits

    /// These store the operand, in the same locations as the loads.
    StoreInlineSlot { offset: u32, property: Gc<Shape> }
    StoreOutOfLineSlot { offset: u32, property: Gc<Shape> }
    StorePropertyCell { cell: Gc<Watchpoint> }
    StoreDictionaryEntry { index: u32, key: PropertyKey }
    GrowPropertyStore { capacity: u32 }
    /// These store the operand in a new slot, and move the receiver to the shape `property`.
    AddInlineSlot { offset: u32, property: Gc<Shape> }
    AddOutOfLineSlot { offset: u32, property: Gc<Shape> }
    /// Removes the slot of `property` by moving the later ones down, and moves the receiver to the shape `target`.
    RemoveSlot { property: Gc<Shape>, target: Gc<Shape> }

    /// These call the accumulator on the receiver, with no argument and with the operand.
    CallGetter
    CallSetter
    /// Calls the accumulator, a self-hosted builtin, with the receiver, the key and the operand as its arguments.
    CallHelper
    /// Calls `function` with the receiver, the key and the operand. Fails if it bails out.
    CallRuntime { function: &'static CacheFunction }
}

impl CacheOp {
    /// Returns the shape that describes the slot that this op loads or stores.
    pub fn get_property(self) -> Option<Gc<Shape>> {
        match self {
            CacheOp::LoadInlineSlot { property, .. }
            | CacheOp::LoadOutOfLineSlot { property, .. }
            | CacheOp::StoreInlineSlot { property, .. }
            | CacheOp::StoreOutOfLineSlot { property, .. }
            | CacheOp::AddInlineSlot { property, .. }
            | CacheOp::AddOutOfLineSlot { property, .. } => Some(property),
            _ => None,
        }
    }

    /// Whether one piece of code can perform both ops.
    pub(super) fn is_equivalent(self, other: CacheOp) -> bool {
        use CacheOp::*;
        match (self, other) {
            (LoadInlineSlot { offset, .. }, LoadInlineSlot { offset: other, .. })
            | (LoadOutOfLineSlot { offset, .. }, LoadOutOfLineSlot { offset: other, .. })
            | (StoreInlineSlot { offset, .. }, StoreInlineSlot { offset: other, .. })
            | (StoreOutOfLineSlot { offset, .. }, StoreOutOfLineSlot { offset: other, .. }) => offset == other,
            _ => self == other,
        }
    }
}

/// A sequence of at most seven opcodes, with the first in the lowest byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Program(u64);

impl Program {
    #[inline]
    pub fn new(opcodes: &[Opcode]) -> Program {
        assert!(opcodes.len() < size_of::<Program>());
        Program(opcodes.iter().rev().fold(0, |bits, &opcode| bits << 8 | opcode as u64))
    }

    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// Removes and returns the first opcode, which is [`Opcode::End`] if there is none.
    #[inline(always)]
    pub(super) fn pop_opcode(&mut self) -> Opcode {
        let first = self.0 as u8;
        self.0 >>= 8;
        // SAFETY: `new` made each byte from an opcode, and zero is `End`.
        unsafe { std::mem::transmute::<u8, Opcode>(first) }
    }

    pub fn iter_layouts(mut self) -> impl Iterator<Item = CacheOpLayout> {
        let mut offsets = (size_of::<super::CacheStub>()..).step_by(size_of::<u64>());
        std::iter::from_fn(move || CacheOpLayout::new(self.pop_opcode(), || offsets.next().unwrap_or_default()))
    }
}
