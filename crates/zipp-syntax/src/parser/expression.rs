//! Operators, calls and member access.

use super::Parser;
use crate::ast::*;
use crate::scope::Access;
use crate::token::Kind;
use crate::{Name, Parsed, raise_syntax_error};

const RELATIONAL: u8 = 7;

#[derive(Clone, Copy)]
enum Infix {
    Binary(BinaryOp),
    Logical(LogicalOp),
}

impl Infix {
    fn get_precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Infix::Logical(LogicalOp::Coalesce | LogicalOp::Or) => 1,
            Infix::Logical(LogicalOp::And) => 2,
            Infix::Binary(BitOr) => 3,
            Infix::Binary(BitXor) => 4,
            Infix::Binary(BitAnd) => 5,
            Infix::Binary(Eq | Ne | StrictEq | StrictNe) => 6,
            Infix::Binary(Lt | Le | Gt | Ge | In | InstanceOf) => RELATIONAL,
            Infix::Binary(Shl | Sar | Shr) => 8,
            Infix::Binary(Add | Sub) => 9,
            Infix::Binary(Mul | Div | Mod) => 10,
            Infix::Binary(Pow) => 11,
        }
    }
}

impl<'a> Parser<'a, '_, '_> {
    /// A node that starts at `start` and ends with the last token consumed.
    #[inline]
    pub(super) fn create_node(&self, start: u32, kind: ExprKind<'a>) -> Expr<'a> {
        let assigns = self.shared.last_assignment >= Some(start);
        Expr { kind, span: self.get_span_from(start), parenthesized: false, assigns }
    }

    pub(super) fn parse_expression(&mut self) -> Parsed<Expr<'a>> {
        let first = self.parse_assignment()?;
        self.parse_rest_of_sequence(first)
    }

    pub(super) fn parse_rest_of_sequence(&mut self, first: Expr<'a>) -> Parsed<Expr<'a>> {
        if !self.is_at(Kind::Comma) {
            return Ok(first);
        }
        let mut items = self.new_list();
        items.push(first);
        while self.eat(Kind::Comma)? {
            items.push(self.parse_assignment()?);
        }
        Ok(self.create_node(first.span.start, ExprKind::Sequence(items.into_bump_slice())))
    }

    pub(super) fn parse_assignment(&mut self) -> Parsed<Expr<'a>> {
        let outer = self.cover_error.take();
        let expr = self.parse_assignment_or_pattern()?;
        self.raise_cover_error(outer).map(|()| expr)
    }

    /// Fails if an object literal was valid only as a pattern, and restores the `outer` state.
    pub(super) fn raise_cover_error(&mut self, outer: Option<(u32, &'static str)>) -> Parsed<()> {
        match std::mem::replace(&mut self.cover_error, outer) {
            Some((position, message)) => raise_syntax_error(position, message),
            None => Ok(()),
        }
    }

    /// An assignment expression that the caller may yet take as a pattern.
    pub(super) fn parse_assignment_or_pattern(&mut self) -> Parsed<Expr<'a>> {
        self.parse_assignment_with(Self::parse_conditional)
    }

    /// `parse_left` parses the expression that precedes any assignment operator or arrow.
    #[inline(always)]
    fn parse_assignment_with(&mut self, parse_left: impl FnOnce(&mut Self) -> Parsed<Expr<'a>>) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        if self.is_at_keyword(Name::YIELD) && self.function.signature.is_generator {
            return self.parse_yield_expression();
        }
        let start = self.get_position();
        let checkpoint = self.create_checkpoint();
        let outer = self.cover_error.take();
        let left = if self.is_known_arrow(start) { None } else { Some(parse_left(self)?) };
        let Some(left) = left.filter(|left| !self.is_arrow_ahead(left)) else {
            self.cover_error = outer;
            return self.parse_arrow_function(start, checkpoint);
        };
        let operator = self.get_token().kind;
        match operator {
            Kind::Assign if left.is_pattern() => self.cover_error = outer,
            _ if left.is_pattern() => self.cover_error = outer.or(self.cover_error),
            _ => self.raise_cover_error(outer)?,
        }
        match operator {
            Kind::Assign => self.validate_assignment_target(&left, true)?,
            Kind::BinaryAssign(_) => self.validate_simple_target(&left, true)?,
            Kind::LogicalAssign(_) => self.validate_simple_target(&left, false)?,
            _ => return Ok(left),
        }
        self.advance()?;
        let value = self.parse_assignment()?;
        let target = self.alloc(left);
        let value = self.alloc(value);
        let kind = match operator {
            Kind::BinaryAssign(op) => ExprKind::BinaryAssign(op, target, value),
            Kind::LogicalAssign(op) => ExprKind::LogicalAssign(op, target, value),
            _ => ExprKind::Assign(target, value),
        };
        Ok(self.create_node(start, kind))
    }

    /// Consumes a `yield` or an `await`.
    pub(super) fn record_suspension(&mut self) -> Parsed<()> {
        if self.function.in_parameters {
            return self.raise_error("Yield and await expressions are not allowed in formal parameters");
        }
        self.function.suspensions += 1;
        self.advance()
    }

    fn parse_yield_expression(&mut self) -> Parsed<Expr<'a>> {
        use Kind::*;
        let start = self.get_position();
        self.record_suspension()?;
        let closes = matches!(self.get_token().kind, RightParen | RightBracket | Comma | Colon);
        if closes || self.is_at_statement_end() || self.is_at_keyword(Name::IN) {
            return Ok(self.create_node(start, ExprKind::Yield(None)));
        }
        let delegates = self.eat(Kind::STAR)?;
        let operand = self.parse_assignment()?;
        let operand = self.alloc(operand);
        Ok(self
            .create_node(start, if delegates { ExprKind::YieldStar(operand) } else { ExprKind::Yield(Some(operand)) }))
    }

    #[inline(always)]
    fn parse_conditional(&mut self) -> Parsed<Expr<'a>> {
        let test = self.parse_binary(0);
        if self.is_at(Kind::Question) { self.parse_conditional_branches(test?) } else { test }
    }

    /// Parses a chain of conditionals in a loop, since generated code has very long ones.
    #[inline(never)]
    fn parse_conditional_branches(&mut self, mut test: Expr<'a>) -> Parsed<Expr<'a>> {
        let mut outer_branches = Vec::new();
        loop {
            self.advance()?;
            let then = self.with_in(true, Self::parse_assignment)?;
            self.expect(Kind::Colon)?;
            let outer_error = self.cover_error.take();
            let mut is_next_test = false;
            let fallback = self.parse_assignment_with(|parser| {
                let left = parser.parse_binary(0);
                is_next_test = parser.is_at(Kind::Question);
                left
            })?;
            self.raise_cover_error(outer_error)?;
            if !is_next_test {
                let branches = outer_branches.into_iter().chain([(test, then)]);
                return Ok(branches.rfold(fallback, |fallback, (test, then)| {
                    self.create_node(test.span.start, ExprKind::Conditional(self.alloc([test, then, fallback])))
                }));
            }
            outer_branches.push((test, then));
            test = fallback;
        }
    }

    #[inline(always)]
    fn peek_infix(&self) -> Option<Infix> {
        match self.get_token().kind {
            Kind::Binary(op) => Some(Infix::Binary(op)),
            Kind::Logical(op) => Some(Infix::Logical(op)),
            Kind::Word if self.is_at_keyword(Name::INSTANCEOF) => Some(Infix::Binary(BinaryOp::InstanceOf)),
            Kind::Word if self.allow_in && self.is_at_keyword(Name::IN) => Some(Infix::Binary(BinaryOp::In)),
            _ => None,
        }
    }

    /// Parses the binary operators whose precedence exceeds `floor`.
    #[inline(always)]
    fn parse_binary(&mut self, floor: u8) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        let first = if self.is_at(Kind::PrivateName) { self.parse_private_in(floor) } else { self.parse_unary() };
        if self.peek_infix().is_some_and(|infix| infix.get_precedence() > floor) {
            self.parse_binary_operators(start, first?, floor)
        } else {
            first
        }
    }

    fn parse_binary_operators(&mut self, start: u32, mut left: Expr<'a>, floor: u8) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        while let Some(infix) = self.peek_infix().filter(|infix| infix.get_precedence() > floor) {
            let is_power = matches!(infix, Infix::Binary(BinaryOp::Pow));
            if is_power && !left.parenthesized && matches!(left.kind, ExprKind::Unary(..) | ExprKind::Await(_)) {
                return self.raise_error("A unary operator before ** needs parentheses");
            }
            self.advance()?;
            let right = self.parse_binary(infix.get_precedence() - u8::from(is_power))?;
            let kind = match infix {
                Infix::Binary(op) => ExprKind::Binary(op, self.alloc(left), self.alloc(right)),
                Infix::Logical(op) if mixes_coalescing(op, &left) || mixes_coalescing(op, &right) => {
                    return raise_syntax_error(start, "?? cannot be mixed with || or && without parentheses");
                }
                Infix::Logical(op) => ExprKind::Logical(op, self.alloc(left), self.alloc(right)),
            };
            left = self.create_node(start, kind);
        }
        Ok(left)
    }

    fn parse_private_in(&mut self, floor: u8) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        if floor >= RELATIONAL || !self.allow_in {
            return self.raise_unexpected_token();
        }
        let name = self.parse_private_name()?;
        self.expect_keyword(Name::IN)?;
        let object = self.parse_binary(RELATIONAL)?;
        Ok(self.create_node(start, ExprKind::PrivateIn(name, self.alloc(object))))
    }

    fn parse_private_name(&mut self) -> Parsed<Name> {
        let name = self.get_token().name;
        self.add_reference(name, self.get_position(), Access::Read);
        self.advance().map(|()| name)
    }

    #[inline(always)]
    fn parse_unary(&mut self) -> Parsed<Expr<'a>> {
        use Kind::*;
        match self.get_token().kind {
            Word if !matches!(self.get_token().name, Name::TYPEOF | Name::VOID | Name::DELETE | Name::AWAIT) => {
                self.parse_postfix()
            }
            Number | String | LeftParen => self.parse_postfix(),
            _ => self.parse_prefix_operation(),
        }
    }

    #[inline(always)]
    fn parse_postfix(&mut self) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        let target = self.parse_left_hand_side();
        if !matches!(self.get_token().kind, Kind::Increment | Kind::Decrement) || self.get_token().newline_before {
            return target;
        }
        let target = target?;
        let increment = self.is_at(Kind::Increment);
        self.advance()?;
        self.create_update(start, increment, false, target)
    }

    fn parse_prefix_operation(&mut self) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        let start = self.get_position();
        let op = match self.get_token().kind {
            Kind::Bang => UnaryOp::Not,
            Kind::Tilde => UnaryOp::BitNot,
            Kind::Binary(BinaryOp::Add) => UnaryOp::Plus,
            Kind::Binary(BinaryOp::Sub) => UnaryOp::Minus,
            Kind::Word if self.is_at_keyword(Name::TYPEOF) => UnaryOp::TypeOf,
            Kind::Word if self.is_at_keyword(Name::VOID) => UnaryOp::Void,
            Kind::Word if self.is_at_keyword(Name::DELETE) => UnaryOp::Delete,
            Kind::Word if self.is_at_keyword(Name::AWAIT) && self.function.signature.is_async => {
                self.record_suspension()?;
                let operand = self.parse_unary()?;
                return Ok(self.create_node(start, ExprKind::Await(self.alloc(operand))));
            }
            Kind::Increment | Kind::Decrement => {
                let increment = self.is_at(Kind::Increment);
                let target = self.advance().and_then(|()| self.parse_unary())?;
                return self.create_update(start, increment, true, target);
            }
            _ => return self.parse_postfix(),
        };
        self.advance()?;
        let operand = self.parse_unary()?;
        if op == UnaryOp::Delete {
            self.check_deletable(&operand)?;
        }
        Ok(match (op, operand.kind) {
            (UnaryOp::Minus, ExprKind::Number(number)) if !self.is_at(Kind::Binary(BinaryOp::Pow)) => {
                self.create_node(start, ExprKind::Number(-number))
            }
            _ => self.create_node(start, ExprKind::Unary(op, self.alloc(operand))),
        })
    }

    fn check_deletable(&mut self, operand: &Expr<'a>) -> Parsed<()> {
        let target = if let ExprKind::Chain(chain) = operand.kind { chain } else { operand };
        self.record_object_escapes(target);
        match target.kind {
            ExprKind::Variable(name) if self.is_strict() && !name.is_internal() => {
                raise_syntax_error(target.span.start, "Delete of an unqualified identifier in strict mode.")
            }
            ExprKind::PrivateMember(..) => raise_syntax_error(target.span.start, "Private fields can not be deleted"),
            _ => Ok(()),
        }
    }

    fn create_update(&mut self, start: u32, increment: bool, prefix: bool, target: Expr<'a>) -> Parsed<Expr<'a>> {
        self.validate_simple_target(&target, true)?;
        Ok(self.create_node(start, ExprKind::Update { increment, prefix, target: self.alloc(target) }))
    }

    #[inline(always)]
    pub(super) fn parse_left_hand_side(&mut self) -> Parsed<Expr<'a>> {
        use Kind::*;
        let head = self.parse_primary();
        match self.get_token().kind {
            Dot | QuestionDot | LeftParen | LeftBracket | Backtick => self.parse_suffixes(head?, true),
            _ => head,
        }
    }

    /// Member accesses, tagged templates and, unless this is the operand of `new`, calls.
    fn parse_suffixes(&mut self, mut expr: Expr<'a>, allow_calls: bool) -> Parsed<Expr<'a>> {
        let start = expr.span.start;
        let mut in_chain = false;
        loop {
            let optional = self.is_at(Kind::QuestionDot);
            if optional {
                if !allow_calls {
                    return self.raise_error("Invalid optional chain from new expression");
                }
                in_chain = true;
                expr = self.create_node(start, ExprKind::Optional(self.alloc(expr)));
                self.advance()?;
            }
            let kind = match self.get_token().kind {
                Kind::LeftParen if allow_calls => self.parse_call(expr)?,
                Kind::LeftBracket => {
                    self.record_peek(&expr);
                    let key = self.parse_computed_key()?;
                    ExprKind::Index(self.alloc(expr), key)
                }
                Kind::Backtick if in_chain => return self.raise_error("Invalid tagged template on optional chain"),
                Kind::Backtick => {
                    self.record_object_escapes(&expr);
                    let template = self.parse_template(true)?;
                    ExprKind::TaggedTemplate(self.alloc(expr), template)
                }
                _ if optional => self.parse_member(expr)?,
                Kind::Dot => self.advance().and_then(|()| self.parse_member(expr))?,
                _ if in_chain => return Ok(self.create_node(start, ExprKind::Chain(self.alloc(expr)))),
                _ => return Ok(expr),
            };
            expr = self.create_node(start, kind);
        }
    }

    pub(super) fn parse_member(&mut self, object: Expr<'a>) -> Parsed<ExprKind<'a>> {
        if self.is_at(Kind::PrivateName) {
            let name = self.parse_private_name()?;
            return Ok(ExprKind::PrivateMember(self.alloc(object), name));
        }
        let name = self.get_token().name;
        self.expect(Kind::Word)?;
        self.shared.reads_caller |= name == Name::CALLER && !self.is_strict();
        if name == Name::LENGTH {
            self.record_peek(&object);
        }
        Ok(ExprKind::Member(self.alloc(object), name))
    }

    fn record_peek(&mut self, object: &Expr<'a>) {
        if let ExprKind::Variable(Name::ARGUMENTS) = object.kind
            && let Some(reference) = self.function.scopes.references.last_mut()
        {
            reference.access = Access::Peek;
        }
    }

    pub(super) fn parse_computed_key(&mut self) -> Parsed<ExprRef<'a>> {
        self.advance()?;
        let key = self.with_in(true, Self::parse_expression)?;
        self.expect(Kind::RightBracket).map(|()| self.alloc(key))
    }

    pub(super) fn parse_call(&mut self, callee: Expr<'a>) -> Parsed<ExprKind<'a>> {
        self.record_object_escapes(if let ExprKind::Optional(inner) = callee.kind { inner } else { &callee });
        if let ExprKind::Variable(Name::EVAL) = callee.kind {
            self.record_direct_eval();
        }
        // `async (…)` may be the head of an arrow function.
        let may_be_arrow = matches!(callee.kind, ExprKind::Variable(Name::ASYNC));
        let args = self.parse_arguments(may_be_arrow)?;
        Ok(ExprKind::Call(self.alloc(Call { callee, args })))
    }

    pub(super) fn parse_arguments(&mut self, may_be_patterns: bool) -> Parsed<&'a [Expr<'a>]> {
        self.expect(Kind::LeftParen)?;
        let mut args = self.new_list();
        while !self.eat(Kind::RightParen)? {
            args.push(self.parse_list_item(may_be_patterns)?);
            self.expect_separator(Kind::RightParen)?;
        }
        Ok(args.into_bump_slice())
    }

    /// An argument or an array element, which may be spread.
    pub(super) fn parse_list_item(&mut self, may_be_pattern: bool) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        let spread = self.eat(Kind::Ellipsis)?;
        let item = self
            .with_in(true, if may_be_pattern { Self::parse_assignment_or_pattern } else { Self::parse_assignment })?;
        Ok(if spread { self.create_node(start, ExprKind::Spread(self.alloc(item))) } else { item })
    }

    pub(super) fn new_expression(&mut self) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        let start = self.get_position();
        self.advance()?;
        if self.eat(Kind::Dot)? {
            if !self.function.context_flags.new_target {
                return raise_syntax_error(start, "new.target expression is not allowed here");
            }
            self.expect_keyword(Name::TARGET)?;
            return self.create_variable_reference(Name::NEW_TARGET, start);
        }
        let head = self.parse_primary()?;
        if !head.parenthesized && matches!(head.kind, ExprKind::SuperCall(_)) {
            return raise_syntax_error(head.span.start, "'super' keyword unexpected here");
        }
        if !head.parenthesized && matches!(head.kind, ExprKind::Import(..)) {
            return raise_syntax_error(head.span.start, "Cannot use new with import");
        }
        let callee = self.parse_suffixes(head, false)?;
        let args = if self.is_at(Kind::LeftParen) { self.parse_arguments(false)? } else { &[] };
        Ok(self.create_node(start, ExprKind::New(self.alloc(Call { callee, args }))))
    }

    pub(super) fn parse_super_expression(&mut self) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        let context_flags = self.function.context_flags;
        self.advance()?;
        let (kind, uses): (_, &[Name]) = match self.get_token().kind {
            Kind::LeftParen if context_flags.super_call => {
                (ExprKind::SuperCall(self.parse_arguments(false)?), &[Name::THIS, Name::NEW_TARGET, Name::CALLEE])
            }
            Kind::LeftBracket if context_flags.super_property => {
                (ExprKind::SuperMember(self.parse_computed_key()?), &[Name::THIS, Name::HOME])
            }
            Kind::Dot if context_flags.super_property => {
                self.advance()?;
                let key = ExprKind::String(self.get_name_text(self.get_token().name));
                self.expect(Kind::Word)?;
                (ExprKind::SuperMember(self.alloc(self.create_node(start, key))), &[Name::THIS, Name::HOME])
            }
            _ => return raise_syntax_error(start, "'super' keyword unexpected here"),
        };
        uses.iter().for_each(|&name| self.add_reference(name, start, Access::Read));
        Ok(self.create_node(start, kind))
    }
}

fn mixes_coalescing(op: LogicalOp, operand: &Expr) -> bool {
    let differs = |inner| (inner == LogicalOp::Coalesce) != (op == LogicalOp::Coalesce);
    !operand.parenthesized && matches!(operand.kind, ExprKind::Logical(inner, ..) if differs(inner))
}
