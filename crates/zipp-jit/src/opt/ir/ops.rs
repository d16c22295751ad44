//! The opcode table. The printer, the verifier and every pass read operand types and effects from it.
//!
//! A node is immovable unless its row says `movable`. A movable node must be safe wherever its inputs are available,
//! so each condition that it relies on must reach it through an operand.

use super::alias::{self, AliasSet};
use super::condition::{Condition, Test};
use super::field::Field;
use super::operand::OperandType;
use super::types::Type;
use crate::layout::Stub;
use zipp_asm::{Alu, FloatOp, FloatUnary};
use zipp_bytecode::{ArithOp, FeedbackSlotKind};
use zipp_vm::TypedFunction;
use zipp_vm::object::ElementsKind;

#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub reads: AliasSet,
    pub writes: AliasSet,
    /// The node may have a frame state.
    pub deopts: bool,
    pub throws: bool,
    pub allocates: bool,
    /// The node must run even if its value is unused. Writing implies this.
    pub required: bool,
    /// An earlier node with the same operation, inputs and memory state can replace this one.
    pub gvn_eligible: bool,
    /// The node may run wherever its inputs are available and the memory that it reads is the same.
    pub movable: bool,
    /// The node's value is its first input's. It gets no register of its own.
    pub refines: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CallTarget {
    Stub(Stub),
    /// The address of a runtime function.
    Runtime(usize),
    /// The address of a function's `Code` cell.
    Code(usize),
    /// Any value, with a fast path for closures.
    Value,
    /// A built-in iterator's step function. After a lazy deopt, the interpreter needs a result object instead.
    IteratorStep,
}

/// The element type of a typed access, and the unit of its index.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TypedAccess {
    pub kind: ElementsKind,
    /// The index counts bytes, as a `DataView`'s does, and not elements.
    pub has_byte_index: bool,
    pub is_big_endian: bool,
}

impl TypedAccess {
    pub fn is_float(self) -> bool {
        self.kind >= ElementsKind::TypedFloat32
    }

    fn get_value_type(self) -> OperandType {
        if self.is_float() { OperandType::Float64 } else { OperandType::Int32 }
    }
}

/// The operand and result types of an operation.
pub struct Signature {
    pub operands: Vec<OperandType>,
    /// The type of any further operands.
    pub variadic: Option<OperandType>,
    pub result: OperandType,
}

macro_rules! flag_value {
    () => {
        true
    };
    ($value:expr) => {
        $value
    };
}

/// Each row is `Name[payload] or Name{payload} (operands; variadic operands) -> result => {effects}`.
macro_rules! ir_ops {
    ($(
        $(#[$doc:meta])*
        $name:ident $([$payload:ident: $payload_type:ty])? $({$($field:ident: $field_type:ty),*})?
        ($($operand:ident: $operand_type:expr),* $(; $rest:ident: $rest_type:expr)?)
        -> $result:expr => {$($effect:ident $(: $value:expr)?),*}
    )*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Op {
            $($(#[$doc])* $name $(($payload_type))? $({$($field: $field_type),*})?,)*
        }

        #[allow(unused_variables, reason = "each method uses only some of a row's payload")]
        impl Op {
            pub fn get_name(self) -> &'static str {
                match self {
                    $(Op::$name { .. } => stringify!($name),)*
                }
            }

            fn get_declared_signature(self) -> Signature {
                use OperandType::*;
                const TAGGED: OperandType = OperandType::TAGGED;
                const VALUE: OperandType = OperandType::VALUE;
                const STRING: OperandType = Typed(Type::STRING);
                const STORE: OperandType = Typed(Type::BACKING_STORE);
                match self {
                    $(Op::$name $(($payload))? $({$($field),*})? => Signature {
                        operands: vec![$($operand_type),*],
                        variadic: None$(.or(Some($rest_type)))?,
                        result: $result,
                    },)*
                }
            }

            // Inlining lets a caller that reads one field skip computing the others.
            #[inline(always)]
            pub fn get_effects(self) -> Effects {
                let effects = match self {
                    $(Op::$name $(($payload))? $({$($field),*})? => {
                        Effects { $($effect: flag_value!($($value)?),)* ..Effects::default() }
                    })*
                };
                Effects {
                    required: effects.required || effects.writes != alias::IMMUTABLE,
                    gvn_eligible: effects.gvn_eligible || effects.movable,
                    ..effects
                }
            }
        }
    };
}

ir_ops! {
    /// A constant's bits. Constants belong to no block.
    Constant[bits: u64]() -> Any => {}
    /// The entry register at `index` in the calling convention's operand list.
    Incoming[index: u8]() -> Bits => {}
    /// Loads the argument at `index`, or returns `default` if `index` is not below `count`.
    Argument(address: Word, count: Int32, index: Int32, default: TAGGED) -> TAGGED => {movable}
    Phi(; inputs: Any) -> Any => {}
    /// An allocation that escape analysis removed. It belongs to no block, and each deopt materializes it.
    VirtualObject() -> TAGGED => {}

    /// Returns `subject`, refined by `condition`, or deoptimizes.
    Guard[condition: Condition]
        (subject: condition.test.get_subject_type(); comparands: condition.test.get_comparand_type())
        -> Any => {reads: condition.test.get_reads(), deopts, required, movable, refines}
    /// Returns `subject`, refined by a `condition` that holds at this position because of the control flow that
    /// reaches it. It emits no code, and never moves.
    Pi[condition: Condition](subject: Any; comparands: Any)
        -> Any => {reads: condition.test.get_reads(), gvn_eligible, refines}
    /// Returns `subject`, and makes its users depend on `witnesses` too. It emits no code.
    Proof(subject: Any; witnesses: Any) -> Any => {movable, refines}
    /// Returns whether `condition` holds, as a boolean.
    Test[condition: Condition]
        (subject: condition.test.get_subject_type(); comparands: condition.test.get_comparand_type())
        -> Typed(Type::BOOLEAN) => {reads: condition.test.get_reads(), movable}
    /// Aborts the process unless `condition` holds. Only the checked mode has assertions.
    Assert[condition: Condition](subject: Any; comparands: Any) -> Void => {required}
    /// Aborts the process unless `index` is within the current length or capacity of `holder`.
    AssertInBounds(holder: Typed(Type::CELL), index: Int32) -> Void => {required}
    /// Deoptimizes at intervals, under `--deopt-stress`.
    Stress() -> Void => {deopts, required}

    /// Converts a number that equals an int32, or deoptimizes.
    ToInt32(value: Any) -> Int32 => {deopts, movable}
    /// Converts a number, or also `undefined`, `null` and booleans if `allow_oddballs`. Deoptimizes otherwise.
    ToFloat64 {allow_oddballs: bool} (value: Any) -> Float64 => {deopts, movable}
    /// Applies ECMAScript's `ToInt32` to the inputs that `ToFloat64` accepts.
    Truncate {allow_oddballs: bool} (value: Any) -> Int32 => {deopts, movable}
    /// Boxes `value`. An integral double becomes an int32 unless `allow_integral_double`.
    Box {allow_integral_double: bool} (value: Any) -> TAGGED => {movable}
    UnsignedToFloat64(value: Int32) -> Float64 => {movable}

    /// Wrapping 32-bit arithmetic.
    Int[alu: Alu](lhs: Int32, rhs: Int32) -> Int32 => {movable}
    /// JavaScript arithmetic. Deoptimizes unless the result is an int32 other than -0.
    CheckedInt[op: ArithOp](lhs: Int32, rhs: Int32) -> Int32 => {deopts, movable}
    /// Computes `(lhs / rhs) | 0`, or `(lhs % rhs) | 0` if `remainder`.
    TruncatedDivide {remainder: bool} (lhs: Int32, rhs: Int32) -> Int32 => {movable}
    LeadingZeros(value: Int32) -> Int32 => {movable}
    Float[op: FloatOp](lhs: Float64, rhs: Float64) -> Float64 => {movable}
    FloatUnary[op: FloatUnary](value: Float64) -> Float64 => {movable}
    /// Calls the pure C function at `address`, which takes one or two doubles.
    CallMath[address: usize](first: Float64; second: Float64) -> Float64 => {movable}

    Load[field: Field](base: field.holder) -> Bits => {reads: field.aliases, movable}
    /// Stores a tagged value or an int32. A store that `initializes` its field precedes every load of it.
    Store {field: Field, initializes: bool} (base: field.holder, value: Bits)
        -> Void => {writes: if initializes { alias::IMMUTABLE } else { field.aliases }, required}
    /// Loads the word at `offset + 8 * index`. Only the branches above it make it safe, so it never moves.
    LoadIndexedSlot {offset: u32} (base: Typed(Type::CELL), index: Int32) -> VALUE => {reads: alias::ALL}
    /// Changes an object's shape from `from`, whose alias class is `aliases`, to the one that `to` tests for.
    SetShape {from: u32, aliases: AliasSet, to: u32, to_aliases: AliasSet} (object: ShapeChecked)
        -> Void => {writes: aliases}
    /// Reallocates an object's property store with `capacity` slots.
    GrowPropertyStore[capacity: u32](object: ShapeChecked) -> Void => {writes: alias::PROPERTY_STORES, allocates}
    /// Allocates `size` bytes, and fills them with `header`, then `words`, then zeros.
    Allocate {size: u32, header: u64} (; words: Bits) -> Typed(Type::CELL) => {allocates}

    LoadElement(store: STORE, index: CheckedIndex) -> TAGGED => {reads: alias::ELEMENTS, movable}
    StoreElement(store: STORE, index: CheckedIndex, value: TAGGED) -> Void => {writes: alias::ELEMENTS}
    LoadTypedElement[access: TypedAccess](data: Word, index: CheckedIndex)
        -> access.get_value_type() => {reads: alias::TYPED_ELEMENTS, movable}
    StoreTypedElement[access: TypedAccess](data: Word, index: CheckedIndex, value: access.get_value_type())
        -> Void => {writes: alias::TYPED_ELEMENTS}
    /// Moves `array` to an elements kind that can hold `value`, which may be a non-number only if `past_numbers`.
    WidenElements {past_numbers: bool} (array: Typed(Type::ARRAY), value: TAGGED)
        -> Void => {writes: alias::INT32_ARRAYS | if past_numbers { alias::NUMBER_ARRAYS } else { 0 }}
    /// Raises the length of `array` to cover `index`. Deoptimizes if that would leave a large gap.
    ExtendArray(array: ElementsChecked, index: Int32)
        -> Void => {writes: alias::LENGTHS | alias::ELEMENT_STORES, deopts, allocates}

    /// Loads a code unit, after flattening `string` if it is a rope.
    CharCodeAt(string: STRING, index: CheckedIndex) -> Int32 => {allocates, movable}
    StringFromUnit(unit: Int32) -> STRING => {allocates, movable}
    /// Compares `lhs` with `rhs` by code unit and returns -1, 0 or 1.
    CompareStrings(lhs: STRING, rhs: STRING) -> Int32 => {allocates, movable}
    /// Concatenates two strings. Deoptimizes if the result exceeds the maximum string length, even if it is unused.
    Concat(lhs: STRING, rhs: STRING) -> STRING => {deopts, allocates, required, movable}

    /// Returns the atom that equals `value`, if that is a string of at most `MAX_FOUND_ATOM_LENGTH` code units and there
    /// is one. Otherwise it returns `value`.
    FindAtom(value: VALUE) -> VALUE => {allocates, movable}
    TypeOf(value: VALUE) -> STRING => {movable}
    /// Loads the prototype in the shape of `object`, or the empty value if `rejects_exotic` and the object is exotic.
    LoadPrototype {rejects_exotic: bool} (object: Typed(Type::OBJECT)) -> TAGGED => {reads: alias::CALLS, movable}

    /// Calls `function`, whose signature gives the operand types. If it creates an object, `realm` is that realm's address.
    CallTyped {function: &'static TypedFunction, realm: usize} (; inputs: Any) -> Any => {
        reads: alias::from_state(function.effects.reads),
        writes: alias::from_state(function.effects.writes),
        allocates: function.effects.allocates,
        movable: function.effects.writes.is_empty() && !function.effects.creates_object
    }
    /// Calls the iterator fast path at `address`, which returns the empty value if it does not apply.
    CallIteratorFastPath[address: usize](iterator: TAGGED, splits_pair: TAGGED)
        -> TAGGED => {writes: alias::ITERATORS, allocates}
    /// Runs the stub of this `kind` for `key` in the megamorphic cache, if it only loads. Returns the empty value otherwise.
    LoadMegamorphic {kind: FeedbackSlotKind, is_length: bool} (object: Typed(Type::CELL), key: TAGGED) -> TAGGED => {reads: alias::ALL}
    /// The first inputs go to the operand registers in the mask `registers`, and the others are arguments. If
    /// `is_caught`, a throw returns the empty value; otherwise it leaves the function.
    Call {target: CallTarget, registers: u8, has_arguments: bool, writes: AliasSet, is_caught: bool} (; inputs: Bits)
        -> TAGGED => {reads: alias::ALL, writes: writes, deopts, throws, allocates, required}

    Jump() -> Void => {required}
    /// Goes to the first successor if `test` passes, and otherwise to the second.
    Branch[test: Test](subject: test.get_subject_type(); comparands: test.get_comparand_type())
        -> Void => {reads: test.get_reads(), deopts: test == Test::Inherits, required}
    /// Jumps through the graph's table at `table_index`, or to the first successor if it has no entry for `value`.
    Switch[table_index: u32](value: Int32) -> Void => {required}
    /// A back edge. Deoptimizes if an interrupt is pending.
    Loop() -> Void => {deopts, required}
    Return(value: TAGGED) -> Void => {required}
    /// Deoptimizes unconditionally, at code that had not run when the graph was built.
    Deopt() -> Void => {deopts, required}
}

impl Op {
    pub fn get_signature(self) -> Signature {
        let declared = self.get_declared_signature();
        let Op::CallTyped { function, .. } = self else { return declared };
        let operands = function.signature.parameters.iter().copied().map(OperandType::from_parameter).collect();
        Signature { operands, variadic: None, ..declared }
    }

    /// Whether the operation unboxes or converts a number.
    pub fn is_conversion(self) -> bool {
        matches!(self, Op::ToInt32 | Op::ToFloat64 { .. } | Op::Truncate { .. })
    }

    /// Returns the input type for which a conversion cannot fail.
    pub fn get_infallible_input_type(self) -> Type {
        if self == Op::ToInt32 { Type::INT32 } else { Type::NUMBER }
    }

    /// Returns the test that the operation executes at run time.
    pub fn get_test(self) -> Option<Test> {
        match self {
            Op::Guard(condition) | Op::Test(condition) | Op::Assert(condition) => Some(condition.test),
            Op::Branch(test) => Some(test),
            _ => None,
        }
    }
}
