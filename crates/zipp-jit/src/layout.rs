//! The registers and field offsets that generated code uses.

use std::mem::offset_of;
use zipp_asm::{Mem, Reg, abi};
use zipp_heap::Header;
use zipp_vm::code::Code;
use zipp_vm::function::{Closure, PrototypeState};
use zipp_vm::object::{Array, Object};
use zipp_vm::string::StringCell;
use zipp_vm::watchpoint::{Representation, Watchpoint};
use zipp_vm::{Context, Value};

pub const CX: Reg = abi::PINNED[0];
/// Holds [`Value::NUMBER_TAG`]. Adding it to a boxed double yields the double's bits.
pub const TAG: Reg = abi::PINNED[1];

pub const CALLEE: Reg = abi::ARGS[1];
pub const THIS: Reg = abi::ARGS[2];
pub const ARGV: Reg = abi::ARGS[3];
pub const ARGC: Reg = abi::ARGS[4];
pub const NEW_TARGET: Reg = abi::ARGS[5];

/// The argument registers of a stub or a runtime function, after the context.
pub const OPERANDS: [Reg; 5] = [CALLEE, THIS, ARGV, ARGC, NEW_TARGET];
/// The register that passes the feedback slot to an inline cache stub.
pub const FEEDBACK_SLOT: Reg = NEW_TARGET;

pub const UNDEFINED: u64 = Value::UNDEFINED.to_bits();

pub const SHAPE_ID_OR_LENGTH: usize = offset_of!(Header, shape_id_or_length);
pub const STATE: usize = offset_of!(Header, state);
pub const KIND: usize = offset_of!(Header, kind);
pub const ELEMENTS_KIND: usize = offset_of!(Header, mode);
pub const HEADER_FLAGS: usize = offset_of!(Header, flags);
pub const STORE: usize = offset_of!(Object, store);
pub const VALUES: usize = zipp_vm::store::BackingStore::VALUES_OFFSET;
pub const ELEMENTS: usize = Array::ELEMENTS_OFFSET;
pub const ARRAY_LENGTH: usize = offset_of!(Array, length);
pub const STRING_LENGTH: usize = offset_of!(StringCell, length);
pub const CHARS: usize = offset_of!(StringCell, chars);
pub const CLOSURE_CODE: usize = offset_of!(Closure, code);
pub const CLOSURE_SCOPE: usize = offset_of!(Closure, scope);
pub const CLOSURE_PROTOTYPE: usize = size_of::<Closure>() + offset_of!(PrototypeState, prototype);
pub const SCOPE_PARENT: usize = offset_of!(zipp_vm::scope::Scope, parent);
pub const CODE_ENTRY: usize = offset_of!(Code, entry);
pub const PROPERTY_CELL_VALUE: usize = offset_of!(Watchpoint, value);
pub const SINGLE_CHARACTERS: usize = offset_of!(Context, atoms.single_characters);

pub fn get_stack_limit() -> Mem {
    CX.at(offset_of!(Context, stack_limit))
}

pub fn get_top_frame() -> Mem {
    CX.at(offset_of!(Context, frames.top))
}

/// The entries of the context's table of stubs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Stub {
    /// The first of the [`CONSTANTS`], which are too wide for an immediate. These entries are data.
    NotCell,
    CellSpan,
    DoubleLimit,
    /// The address that shape ids are relative to. This entry is data.
    HeapBase,

    /// Calls the Rust function in the result register, with the context and the [`OPERANDS`].
    Runtime,

    /// Calls any value.
    Dispatch,
    /// Records the callee in a feedback slot, then calls it.
    Call,
    /// The inline cache entries take the receiver, the key unless the feedback slot has one, the operand and the
    /// feedback slot.
    NamedAccess,
    GlobalAccess,
    KeyedLoad,
    KeyedStore,
    /// Leaves the access to the runtime.
    GenericAccess,
    /// Calls `Function` with `First` and `Second`, preserves every register, and stores the result in `First`.
    Preserving,
    /// Like `Preserving`, but does not preserve the floating-point registers.
    PreservingGeneral,
    /// This and the next two entries are the argument words of the two preserving stubs.
    Function,
    First,
    Second,
    Deopt,
    /// The number of guards left until deopt stress forces a deoptimization. This entry is data.
    Countdown,
}

impl Stub {
    pub fn get_slot(self) -> Mem {
        CX.at(offset_of!(Context, jit.stubs) + 8 * self as usize)
    }
}

pub const CONSTANTS: [(Stub, u64); 3] = [
    (Stub::NotCell, Value::NUMBER_TAG | Value::OTHER_TAG),
    (Stub::CellSpan, Representation::Cell.get_bit_range().1),
    // The lower bound of the bits that result from unboxing a value that is not a double.
    (Stub::DoubleLimit, Value::NUMBER_TAG.wrapping_add(Value::NUMBER_TAG)),
];
