//! A compiled function, and the shared function infos of the functions inside it.

use crate::environment::Environment;
use crate::instruction::Instr;
use std::fmt;
use std::rc::Rc;
use zipp_syntax::ast::FunctionInfo;
use zipp_syntax::{ContextFlags, Name, Source, Span};

/// An entry of the constant pool. Text is encoded as WTF-8.
#[derive(Clone, Debug)]
pub enum Constant {
    Number(f64),
    Name(Name),
    String(Box<[u8]>),
    /// The source text of a BigInt literal, including its prefix and separators.
    BigInt(Box<[u8]>),
    Symbol(SymbolConstant),
    Special(crate::Special),
    /// An internal array that scripts cannot observe.
    List(Box<[Constant]>),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SymbolConstant {
    Iterator,
    AsyncIterator,
    HasInstance,
    Dispose,
}

/// The operation that a feedback slot belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u8)]
pub enum FeedbackSlotKind {
    Get,
    /// Reads the length of an array or a typed array as its iterator does.
    IteratedLength,
    /// The `in` operator.
    Has,
    Delete,
    /// The `instanceof` operator. Its receiver is the constructor, and its key is `Symbol.hasInstance`.
    InstanceOf,
    Set,
    Define,
    GetPrivate,
    HasPrivate,
    SetPrivate,
    DefinePrivate,
    /// Defines a private method, which is a read-only private field.
    DefinePrivateMethod,
    /// This and the next two kinds look up a `super` property's value, getter or setter without running user code. They
    /// return `undefined` if the property has no such component, or if there is no inline cache stub.
    FindValue,
    FindGetter,
    FindSetter,
    GetGlobal,
    /// Reads a global for `typeof`, so an unresolvable name evaluates to `undefined`.
    TypeOfGlobal,
    SetGlobal,
    Call,
    Allocate,
}

impl FeedbackSlotKind {
    /// Whether the operation assigns or defines a property of its receiver.
    #[inline(always)]
    pub fn is_store(self) -> bool {
        use FeedbackSlotKind::*;
        matches!(self, Set | Define | SetPrivate | DefinePrivate | DefinePrivateMethod)
    }

    #[inline(always)]
    pub fn is_global(self) -> bool {
        use FeedbackSlotKind::*;
        matches!(self, GetGlobal | TypeOfGlobal | SetGlobal)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FeedbackSlotInfo {
    pub kind: FeedbackSlotKind,
    pub pc: u32,
    /// The constant index of the key, if the key is known at compile time.
    pub key: Option<u32>,
    /// The expression that an error message quotes.
    pub source_excerpt: Span,
}

pub struct JumpTable {
    pub low: i32,
    pub targets: Box<[u32]>,
}

/// An exception table entry: an exception in `start..end` transfers control to `target`.
#[derive(Clone, Copy, Debug)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
}

/// The static context of a direct `eval`.
#[derive(Clone)]
pub struct EvalSite {
    pub environment: Option<Rc<Environment>>,
    pub context_flags: ContextFlags,
    /// Whether this is a tail call when the callee is not `eval`.
    pub is_tail: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum GlobalKind {
    Var,
    Function,
    Let,
    Const,
    /// A block function that is also hoisted to a `var`, unless that conflicts with a lexical declaration.
    Hoisted,
}

#[derive(Default)]
pub struct Bytecode {
    pub instructions: Box<[Instr]>,
    /// The source position of each instruction.
    pub positions: Box<[u32]>,
    pub register_count: u16,
    /// The number of arguments that are copied into registers on entry.
    pub parameter_count: u16,
    pub constants: Box<[Constant]>,
    pub feedback_slots: Box<[FeedbackSlotInfo]>,
    pub functions: Box<[Rc<SharedFunctionInfo>]>,
    pub jump_tables: Box<[JumpTable]>,
    /// The exception handlers, innermost first.
    pub handlers: Box<[Handler]>,
    pub eval_sites: Box<[EvalSite]>,
    /// The constant that names each global declaration.
    pub globals: Box<[(u32, GlobalKind)]>,
    /// The scope slot that each element of a mapped `arguments` object aliases.
    pub argument_slots: Box<[Option<u32>]>,
    /// The instruction ranges of class code, which is strict even in a sloppy function.
    pub class_ranges: Box<[std::ops::Range<u32>]>,
    /// Whether this is a sloppy function whose `caller` or `arguments` may be read, so its callee and arguments stay
    /// live.
    pub is_inspectable: bool,
}

impl Bytecode {
    pub fn find_handler(&self, pc: u32) -> Option<u32> {
        self.handlers.iter().find(|handler| (handler.start..handler.end).contains(&pc)).map(|handler| handler.target)
    }

    /// Calls `visit` with each jump target of the instruction at `pc`, excluding the fallthrough and the handler.
    pub fn for_each_target(&self, pc: usize, mut visit: impl FnMut(u32)) {
        match self.instructions[pc] {
            Instr::Switch { table, .. } => self.jump_tables[table as usize].targets.iter().copied().for_each(visit),
            instr => instr.get_jump_target().into_iter().for_each(&mut visit),
        }
    }
}

impl fmt::Display for Bytecode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (pc, instr) in self.instructions.iter().enumerate() {
            writeln!(f, "{pc:5}  {instr}")?;
        }
        for (index, table) in self.jump_tables.iter().enumerate() {
            writeln!(f, "  table {index}: from {} to {:?}", table.low, table.targets)?;
        }
        for Handler { start, end, target } in self.handlers.iter() {
            writeln!(f, "  try {start}..{end}: {target}")?;
        }
        Ok(())
    }
}

/// The origin of a function's bytecode.
pub enum Body {
    /// The function's source is parsed again.
    Source,
    /// The bytecode is synthesized, for a class without an explicit constructor.
    DefaultConstructor,
    Compiled(Rc<Bytecode>),
}

/// Everything about a function that does not depend on a realm or a closure.
pub struct SharedFunctionInfo {
    pub source: Rc<Source>,
    pub info: Rc<FunctionInfo>,
    /// The value of `name`, in WTF-8.
    pub name: Box<[u8]>,
    /// The name of the class that it is a method of.
    pub class: Option<Name>,
    /// The span that `toString` returns. For a constructor, it covers the class.
    pub text: Span,
    pub(crate) environment: Option<Rc<Environment>>,
    pub(crate) context_flags: ContextFlags,
    pub(crate) body: Body,
}
