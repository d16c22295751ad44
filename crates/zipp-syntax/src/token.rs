//! Tokens.

use crate::ast::{BinaryOp, LogicalOp};
use crate::name::Name;

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Kind {
    End,
    /// An identifier or keyword.
    Word,
    PrivateName,
    Number,
    BigInt,
    String,
    Backtick,
    LeftBrace,
    RightBrace,
    LeftParen,
    RightParen,
    LeftBracket,
    RightBracket,
    Dot,
    Ellipsis,
    Semicolon,
    Comma,
    Question,
    QuestionDot,
    Colon,
    Arrow,
    At,
    Bang,
    Tilde,
    Increment,
    Decrement,
    Assign,
    Binary(BinaryOp),
    BinaryAssign(BinaryOp),
    Logical(LogicalOp),
    LogicalAssign(LogicalOp),
}

impl Kind {
    pub const STAR: Kind = Kind::Binary(BinaryOp::Mul);
}

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub kind: Kind,
    pub newline_before: bool,
    /// A word or string that was written with a backslash.
    pub escaped: bool,
    /// A number or string in a form that strict code forbids.
    pub legacy_octal: bool,
    pub start: u32,
    pub end: u32,
    pub name: Name,
    pub number: f64,
}

impl Token {
    pub fn is_keyword(&self, name: Name) -> bool {
        self.kind == Kind::Word && self.name == name && !self.escaped
    }
}
