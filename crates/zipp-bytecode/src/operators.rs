//! The operators that instructions carry.

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ArithOp {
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
    Sar,
    Shr,
}

impl ArithOp {
    pub fn is_bitwise(self) -> bool {
        use ArithOp::*;
        matches!(self, BitAnd | BitOr | BitXor | Shl | Sar | Shr)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UnaryOp {
    Negate,
    BitNot,
    ToNumber,
    ToNumeric,
    Increment,
    Decrement,
    /// These convert anything but a number to a string, as a template literal does and as `+` with a string does.
    ToTemplatePart,
    ToAdditionPart,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CompareOp {
    Eq,
    StrictEq,
    Lt,
    Le,
    Gt,
    Ge,
}

/// The results of `typeof`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TypeName {
    Undefined,
    Object,
    Boolean,
    Number,
    String,
    Symbol,
    BigInt,
    Function,
}

impl TypeName {
    pub const ALL: [TypeName; 8] = {
        use TypeName::*;
        [Undefined, Object, Boolean, Number, String, Symbol, BigInt, Function]
    };

    pub fn as_str(self) -> &'static str {
        ["undefined", "object", "boolean", "number", "string", "symbol", "bigint", "function"][self as usize]
    }
}

/// A test of one value that runs no user code.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Predicate {
    Truthy,
    Nullish,
    /// The value is `== null`, which includes `document.all`.
    LooselyNull,
    Is(Special),
    Int32,
    Object,
    TypeOf(TypeName),
    /// The value is an array whose iteration by index is unobservable.
    PlainArray,
    /// The value is a typed array whose elements compiled code can access directly.
    TypedArray,
    /// The value is the current realm's original `Function.prototype.apply`.
    FunctionApply,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Special {
    Undefined,
    Null,
    False,
    True,
    /// The marker of an uninitialized binding or an array hole. It is not a JavaScript value.
    Empty,
}
