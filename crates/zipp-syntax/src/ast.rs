//! The syntax tree. Text is WTF-8.
//!
//! Binding and assignment patterns reuse the nodes of the literals that they look like.

use crate::scope::{FreeName, ScopeId, Scopes};
use crate::{Name, Span};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    /// `>>`
    Sar,
    /// `>>>`
    Shr,
    Eq,
    Ne,
    StrictEq,
    StrictNe,
    Lt,
    Le,
    Gt,
    Ge,
    In,
    InstanceOf,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | StrictEq | StrictNe | Lt | Le | Gt | Ge)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LogicalOp {
    And,
    Or,
    Coalesce,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UnaryOp {
    Minus,
    Plus,
    Not,
    BitNot,
    TypeOf,
    Void,
    Delete,
}

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
    pub parenthesized: bool,
    /// Evaluating this may assign to a variable.
    pub assigns: bool,
}

pub type ExprRef<'a> = &'a Expr<'a>;

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    Null,
    Bool(bool),
    Number(f64),
    /// The literal as written, without its `n`.
    BigInt(&'a [u8]),
    String(&'a [u8]),
    RegExp(&'a [&'a [u8]; 2]),
    Template(&'a Template<'a>),
    TaggedTemplate(ExprRef<'a>, &'a Template<'a>),
    /// Includes `this` and `new.target`, under their internal names.
    Variable(Name),
    Array(&'a [Expr<'a>]),
    /// An elision in an array.
    Hole,
    Spread(ExprRef<'a>),
    Object(&'a [Property<'a>]),
    Function(FunctionId),
    Class(&'a Class<'a>),
    Unary(UnaryOp, ExprRef<'a>),
    Update {
        increment: bool,
        prefix: bool,
        target: ExprRef<'a>,
    },
    Binary(BinaryOp, ExprRef<'a>, ExprRef<'a>),
    Logical(LogicalOp, ExprRef<'a>, ExprRef<'a>),
    PrivateIn(Name, ExprRef<'a>),
    Conditional(&'a [Expr<'a>; 3]),
    /// In a pattern, a target with a default.
    Assign(ExprRef<'a>, ExprRef<'a>),
    BinaryAssign(BinaryOp, ExprRef<'a>, ExprRef<'a>),
    LogicalAssign(LogicalOp, ExprRef<'a>, ExprRef<'a>),
    Sequence(&'a [Expr<'a>]),
    Member(ExprRef<'a>, Name),
    PrivateMember(ExprRef<'a>, Name),
    Index(ExprRef<'a>, ExprRef<'a>),
    /// `super.name` has a string key.
    SuperMember(ExprRef<'a>),
    Call(&'a Call<'a>),
    New(&'a Call<'a>),
    SuperCall(&'a [Expr<'a>]),
    /// The operand of a `?.`: if it is nullish, the enclosing `Chain` is `undefined`.
    Optional(ExprRef<'a>),
    Chain(ExprRef<'a>),
    Yield(Option<ExprRef<'a>>),
    YieldStar(ExprRef<'a>),
    Await(ExprRef<'a>),
    /// The specifier, and perhaps the options.
    Import(crate::module::Phase, &'a [Expr<'a>]),
    ImportMeta,
    /// A field's value, transformed by the initializers in its decorator state.
    Decorated(Name, Option<ExprRef<'a>>),
}

pub struct Call<'a> {
    pub callee: Expr<'a>,
    pub args: &'a [Expr<'a>],
}

pub struct Template<'a> {
    /// The cooked strings. `None` marks a string with an invalid escape.
    pub cooked: &'a [Option<&'a [u8]>],
    pub raw: &'a [&'a [u8]],
    pub substitutions: &'a [Expr<'a>],
}

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Text(&'a [u8]),
    /// Includes numeric keys.
    Computed(ExprRef<'a>),
    Private(Name),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MethodKind {
    Method,
    Getter,
    Setter,
}

#[derive(Clone, Copy)]
pub enum Property<'a> {
    Value(Key<'a>, Expr<'a>),
    Method(Key<'a>, MethodKind, FunctionId),
    /// `__proto__: value`
    Prototype(Expr<'a>),
    Spread(Expr<'a>),
}

pub struct Class<'a> {
    pub name: Option<Name>,
    pub span: Span,
    /// Holds the class's own name.
    pub scope: ScopeId,
    /// Holds private names, and the hidden variables that members use to reach the initializers.
    pub body_scope: ScopeId,
    pub heritage: Option<Expr<'a>>,
    pub constructor: Option<FunctionId>,
    pub members: &'a [ClassMember<'a>],
    /// These two index [`crate::Program::initializers`].
    pub instance_initializer: Option<usize>,
    pub static_initializer: Option<usize>,
    pub decorators: &'a [Expr<'a>],
    pub decorated: &'a [Decorated<'a>],
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ElementKind {
    Method,
    Getter,
    Setter,
    Accessor,
    Field,
    Class,
}

impl ElementKind {
    /// The kinds in encoding order. [`MethodKind::ALL`] is a prefix of this order.
    pub const ALL: [ElementKind; 6] =
        [Self::Method, Self::Getter, Self::Setter, Self::Accessor, Self::Field, Self::Class];
}

/// A class element that has decorators.
#[derive(Clone, Copy)]
pub struct Decorated<'a> {
    pub kind: ElementKind,
    pub key: Key<'a>,
    pub is_static: bool,
    /// The hidden variable that holds its decorators.
    pub state: Name,
    /// The hidden variables that hold a private element's functions.
    pub functions: &'a [Name],
}

/// A step of class definition. Each runs once, in source order.
#[derive(Clone, Copy)]
pub enum ClassMember<'a> {
    Method {
        key: Key<'a>,
        kind: MethodKind,
        function: FunctionId,
        is_static: bool,
    },
    /// Leaves the function in the hidden `variable`, for an initializer to install.
    PrivateMethod {
        name: Name,
        kind: MethodKind,
        function: FunctionId,
        is_static: bool,
        variable: Name,
    },
    /// Leaves an element's decorators in the hidden variable.
    Decorators(&'a [Expr<'a>], Name),
    /// A private one leaves its getter and setter in the hidden `variables`.
    AutoAccessor {
        key: Key<'a>,
        storage: Name,
        is_static: bool,
        variables: Option<[Name; 2]>,
    },
    /// Leaves a field's computed key in the hidden `variable`.
    FieldKey {
        key: ExprRef<'a>,
        variable: Name,
    },
}

#[derive(Clone, Copy)]
pub struct Declarator<'a> {
    pub target: Expr<'a>,
    pub value: Option<Expr<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DeclarationKind {
    Var,
    Let,
    Const,
    Using,
    AwaitUsing,
}

impl DeclarationKind {
    pub fn is_using(self) -> bool {
        matches!(self, DeclarationKind::Using | DeclarationKind::AwaitUsing)
    }
}

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub scope: ScopeId,
    pub body: &'a [Stmt<'a>],
}

#[derive(Clone, Copy)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub position: u32,
}

pub type StmtRef<'a> = &'a Stmt<'a>;

#[derive(Clone, Copy)]
pub enum StmtKind<'a> {
    Empty,
    Expr(ExprRef<'a>),
    Declaration(DeclarationKind, &'a [Declarator<'a>]),
    /// The scope creates the function; only Annex B gives the statement itself an effect.
    Function(Name, FunctionId),
    Class(&'a Class<'a>),
    Block(Block<'a>),
    If(ExprRef<'a>, StmtRef<'a>, Option<StmtRef<'a>>),
    /// Includes `while`.
    For(&'a For<'a>),
    DoWhile(&'a For<'a>),
    ForEach(&'a ForEach<'a>),
    Switch(&'a Switch<'a>),
    Try(&'a Try<'a>),
    With(ScopeId, ExprRef<'a>, StmtRef<'a>),
    Labeled(Name, StmtRef<'a>),
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Option<ExprRef<'a>>),
    Throw(ExprRef<'a>),
    /// Only in a class initializer. A computed key reads the hidden variable that holds it.
    Field(&'a Key<'a>, Option<ExprRef<'a>>),
    /// Only in a class initializer.
    PrivateMethod {
        name: Name,
        kind: MethodKind,
        variable: Name,
    },
    /// Only in a class initializer.
    StaticBlock(FunctionId),
    /// Only in a class initializer: runs the extra initializers in this decorator state.
    AddedInitializers(Name),
}

pub struct For<'a> {
    pub scope: Option<ScopeId>,
    pub init: Option<Stmt<'a>>,
    pub test: Option<Expr<'a>>,
    pub update: Option<Expr<'a>>,
    pub body: Stmt<'a>,
    /// The loop holds a `yield` or an `await`.
    pub suspends: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Iteration {
    In,
    Of,
    AwaitOf,
}

pub struct ForEach<'a> {
    pub iteration: Iteration,
    pub scope: Option<ScopeId>,
    pub declaration: Option<DeclarationKind>,
    /// Annex B lets `for (var x = 0 in o)` have a value.
    pub head: Declarator<'a>,
    pub operand: Expr<'a>,
    pub body: Stmt<'a>,
    pub suspends: bool,
}

pub struct Switch<'a> {
    pub scope: ScopeId,
    pub operand: Expr<'a>,
    pub cases: &'a [(Option<Expr<'a>>, &'a [Stmt<'a>])],
}

pub struct Try<'a> {
    pub block: Block<'a>,
    pub catch: Option<Catch<'a>>,
    pub finally: Option<Block<'a>>,
}

pub struct Catch<'a> {
    pub scope: ScopeId,
    pub parameter: Option<Expr<'a>>,
    pub block: Block<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FunctionKind {
    Script,
    Module,
    Eval,
    /// A declaration, or an expression that starts with `function`.
    Plain,
    Arrow,
    Method(MethodKind),
    BaseConstructor,
    DerivedConstructor,
    /// The code that sets up a class's instance fields or its static members.
    Initializer,
    StaticBlock,
}

impl FunctionKind {
    /// Whether `this`, `new.target` and `super` belong to the code around it.
    pub fn inherits_this(self) -> bool {
        matches!(self, FunctionKind::Arrow | FunctionKind::Eval)
    }

    pub fn is_class_constructor(self) -> bool {
        matches!(self, FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor)
    }
}

/// The properties of a function that are known before its parameters are parsed.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub kind: FunctionKind,
    pub is_async: bool,
    pub is_generator: bool,
    /// The name that a function expression binds for its own body.
    pub own_name: Option<Name>,
}

impl Signature {
    pub fn from_kind(kind: FunctionKind) -> Self {
        Signature { kind, is_async: false, is_generator: false, own_name: None }
    }

    pub fn is_resumable(self) -> bool {
        self.is_async || self.is_generator
    }
}

/// The preparse data of a function, which is all that is retained until its first call.
pub struct FunctionInfo {
    pub signature: Signature,
    pub strict: bool,
    /// The span that `toString` returns.
    pub span: Span,
    pub parameters_start: u32,
    /// The value of `length`.
    pub length: u32,
    /// The function, or one inside it, calls `eval` directly.
    pub contains_eval: bool,
    /// The function may refer to `super`, so it needs its home object.
    pub uses_home_object: bool,
    pub free_names: Box<[FreeName]>,
    /// In source order.
    pub inner: Box<[Rc<FunctionInfo>]>,
}

/// An index into the [`FunctionInfo::inner`] of the function that was parsed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FunctionId(pub u32);

pub struct Function<'a> {
    pub info: Rc<FunctionInfo>,
    pub parameters: &'a [Expr<'a>],
    /// Every parameter is a plain name.
    pub simple_parameters: bool,
    pub body: &'a [Stmt<'a>],
    pub scopes: Scopes,
}

impl MethodKind {
    pub const ALL: [MethodKind; 3] = [MethodKind::Method, MethodKind::Getter, MethodKind::Setter];

    /// Returns the prefix of the function's `name`.
    pub fn get_name_prefix(self) -> &'static str {
        ["", "get ", "set "][self as usize]
    }
}
