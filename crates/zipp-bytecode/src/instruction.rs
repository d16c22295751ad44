//! The instruction table. Each instruction is declared once; its use and def sets, its jump target
//! and its printed form are derived from its operands' roles.

use crate::operators::*;
use crate::runtime_op::RuntimeOp;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    pub const CALLEE: Reg = Reg(0);
    pub const THIS: Reg = Reg(1);
    /// `new.target`, or the suspended call in a generator or async function.
    pub const NEW_TARGET: Reg = Reg(2);
    pub const FIRST_PARAMETER: Reg = Reg(3);
    /// An absent operand, which reads as `undefined`.
    pub const NONE: Reg = Reg(u16::MAX);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RegRange {
    pub first: Reg,
    pub count: u16,
}

impl RegRange {
    pub const EMPTY: RegRange = RegRange { first: Reg(0), count: 0 };
    /// An argument range that forwards the actual arguments of the current function.
    pub const FORWARDED: RegRange = RegRange { first: Reg::NONE, count: 0 };

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        (self.first.0..self.first.0 + self.count).map(Reg)
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == Reg::NONE { f.write_str("_") } else { write!(f, "r{}", self.0) }
    }
}

impl fmt::Debug for RegRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == RegRange::FORWARDED {
            f.write_str("forwarded")
        } else {
            f.debug_list().entries(self.iter()).finish()
        }
    }
}

type Def = Reg;
type Use = Reg;
type Defs = RegRange;
type Uses = RegRange;
/// The index of an instruction.
type Target = u32;
/// An index into [`crate::Bytecode::feedback_slots`].
type FeedbackSlotIndex = u32;

/// Applies `$visit` to a field if the field has the requested role.
macro_rules! if_role {
    (Use, Use, $field:ident, $visit:ident) => {
        if *$field != Reg::NONE {
            $visit(*$field)
        }
    };
    (Use, Uses, $field:ident, $visit:ident) => {
        $field.iter().for_each(&mut $visit)
    };
    (Def, Def, $field:ident, $visit:ident) => {
        if *$field != Reg::NONE {
            $visit(*$field)
        }
    };
    (Def, Defs, $field:ident, $visit:ident) => {
        $field.iter().for_each(&mut $visit)
    };
    (Operand, Use, $field:ident, $visit:ident) => {
        $visit(*$field)
    };
    (Target, Target, $field:ident, $visit:ident) => {
        $visit($field)
    };
    ($requested:ident, $other:ident, $field:ident, $visit:ident) => {
        let _ = $field;
    };
}

macro_rules! bytecodes {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $role:ident),* })*) => {
        #[derive(Clone, Copy, PartialEq, Debug)]
        pub enum Instr { $($(#[$doc])* $name { $($field: $role),* }),* }

        impl Instr {
            pub fn get_name(&self) -> &'static str {
                match self { $(Instr::$name { .. } => stringify!($name),)* }
            }

            #[inline]
            pub fn for_each_use(&self, mut visit: impl FnMut(Reg)) {
                match self { $(Instr::$name { $($field),* } => { $(if_role!(Use, $role, $field, visit);)* })* }
            }

            #[inline]
            pub fn for_each_def(&self, mut visit: impl FnMut(Reg)) {
                match self { $(Instr::$name { $($field),* } => { $(if_role!(Def, $role, $field, visit);)* })* }
            }

            /// Returns the single registers that the instruction reads, in order. They are the arguments of its slow
            /// path.
            pub fn get_operands(&self) -> smallvec::SmallVec<Reg, 3> {
                let mut operands = smallvec::SmallVec::new();
                let mut visit = |reg| operands.push(reg);
                match self { $(Instr::$name { $($field),* } => { $(if_role!(Operand, $role, $field, visit);)* })* }
                operands
            }

            #[inline]
            pub(crate) fn with_target(&mut self, mut visit: impl FnMut(&mut u32)) {
                match self { $(Instr::$name { $($field),* } => { $(if_role!(Target, $role, $field, visit);)* })* }
            }
        }

        impl fmt::Display for Instr {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                match self { $(Instr::$name { $($field),* } => {
                    f.write_str(stringify!($name))?;
                    $(write!(f, " {}={:?}", stringify!($field), $field)?;)*
                })* }
                Ok(())
            }
        }
    };
}

bytecodes! {
    Move { dst: Def, src: Use }
    LoadInt { dst: Def, value: i32 }
    LoadSpecial { dst: Def, value: Special }
    LoadConstant { dst: Def, index: u32 }
    /// Sets the registers to `undefined`.
    Clear { registers: Defs }

    /// Computes `dst = lhs op rhs`. It may run user code.
    Arith { op: ArithOp, dst: Def, lhs: Use, rhs: Use }
    /// Computes `dst = op src`. It may run user code.
    Unary { op: UnaryOp, dst: Def, src: Use }
    /// Computes `dst = (lhs op rhs) == when`. It may run user code.
    Compare { op: CompareOp, when: bool, dst: Def, lhs: Use, rhs: Use }
    /// Computes `dst = test(src) == when`.
    Test { test: Predicate, when: bool, dst: Def, src: Use }
    /// Computes `dst = value instanceof constructor`.
    InstanceOf { dst: Def, value: Use, constructor: Use, site: FeedbackSlotIndex }
    /// Concatenates `parts`, each of which is a string or a number.
    Concat { dst: Def, parts: Uses }

    Jump { target: Target }
    JumpCompare { op: CompareOp, when: bool, lhs: Use, rhs: Use, target: Target }
    JumpTest { test: Predicate, when: bool, src: Use, target: Target }
    /// Jumps through the jump table `table`, or falls through if `src` is not one of its cases.
    Switch { src: Use, table: u32 }
    /// Jumps backwards; polls for interrupts and tier-up.
    Loop { head: Target }
    Return { src: Use }

    /// Loads the scope that `callee` closed over.
    ClosureScope { dst: Def, callee: Use }
    /// Creates a scope cell. The first `empty` slots are uninitialized, and the rest are `undefined`.
    NewScope { dst: Def, parent: Use, slots: u32, empty: u32 }
    /// Loads `slot` of the scope `depth` links above `scope`. If `fixed` is true, the slot is constant once it is not
    /// `undefined`.
    GetScoped { dst: Def, scope: Use, depth: u16, slot: u32, fixed: bool }
    SetScoped { scope: Use, src: Use, depth: u16, slot: u32 }
    /// Throws a `ReferenceError` for the name in constant `name` if `src` is empty.
    CheckInitialized { src: Use, name: u32 }
    GetGlobal { dst: Def, site: FeedbackSlotIndex }
    SetGlobal { src: Use, site: FeedbackSlotIndex }

    /// Reads or deletes a named property, depending on the kind of the feedback slot.
    GetNamed { dst: Def, object: Use, site: FeedbackSlotIndex }
    /// Assigns or defines a named property, depending on the kind of the feedback slot.
    SetNamed { object: Use, src: Use, site: FeedbackSlotIndex }
    /// Reads, tests for or deletes a keyed property, depending on the kind of the feedback slot.
    GetKeyed { dst: Def, object: Use, key: Use, site: FeedbackSlotIndex }
    SetKeyed { object: Use, key: Use, src: Use, site: FeedbackSlotIndex }

    NewObject { dst: Def, capacity: u8, site: FeedbackSlotIndex }
    NewArray { dst: Def, items: Uses, site: FeedbackSlotIndex }
    NewClosure { dst: Def, scope: Use, index: u32 }

    Call { dst: Def, callee: Use, this: Use, args: Uses, site: FeedbackSlotIndex }
    /// Checks that `callee` is a constructor, and allocates its `this` unless `callee` allocates its own.
    CreateThis { dst: Def, callee: Use, new_target: Use, site: FeedbackSlotIndex }
    /// Calls the constructor `callee`. `dst` receives its return value, even if that is not an object.
    Construct { dst: Def, callee: Use, this: Use, new_target: Use, args: Uses }
    ArgumentCount { dst: Def }
    /// Loads the actual argument at `index`, or the empty value if `index` is not an int32 in range.
    GetArgument { dst: Def, index: Use }
    /// Creates an array of the actual arguments from index `from` on.
    CollectArguments { dst: Def, from: u32 }

    /// Copies registers to and from a suspended call; see [`crate::coroutine`].
    SaveRegisters { call: Use, registers: Uses }
    RestoreRegisters { call: Use, registers: Defs }

    Runtime { op: RuntimeOp, dst: Def, a: Use, b: Use, c: Use, n: u32 }
}

const _: () = assert!(size_of::<Instr>() == 16);

impl Instr {
    /// Returns the explicit jump target, if any. The targets of a `Switch` are in its jump table.
    pub fn get_jump_target(mut self) -> Option<u32> {
        let mut found = None;
        self.with_target(|target| found = Some(*target));
        found
    }

    /// Returns the register that receives the instruction's result, if any.
    pub fn get_result_register(&self) -> Option<Reg> {
        let mut found = None;
        self.for_each_def(|reg| found = Some(reg));
        found
    }

    pub fn falls_through(&self) -> bool {
        let throws = matches!(self, Instr::Runtime { op: RuntimeOp::Throw | RuntimeOp::ThrowError, .. });
        !throws && !matches!(self, Instr::Jump { .. } | Instr::Loop { .. } | Instr::Return { .. })
    }
}
