//! Binding patterns, and the check that an expression is a valid assignment target.

use super::Parser;
use crate::ast::*;
use crate::scope::{Access, BindingKind};
use crate::token::Kind;
use crate::{Name, Parsed, raise_syntax_error};

impl Expr<'_> {
    /// Visits each name that this binding pattern declares, with its position.
    pub fn for_each_bound_name(&self, visit: &mut impl FnMut(Name, u32)) {
        match self.kind {
            ExprKind::Variable(name) => visit(name, self.span.start),
            ExprKind::Assign(target, _) | ExprKind::Spread(target) => target.for_each_bound_name(visit),
            ExprKind::Array(items) => items.iter().for_each(|item| item.for_each_bound_name(visit)),
            ExprKind::Object(properties) => {
                for property in properties {
                    if let Property::Value(_, target) | Property::Spread(target) = property {
                        target.for_each_bound_name(visit);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn is_pattern(&self) -> bool {
        !self.parenthesized && matches!(self.kind, ExprKind::Array(_) | ExprKind::Object(_))
    }
}

impl<'a> Parser<'a, '_, '_> {
    pub(super) fn parse_binding_target(&mut self, kind: BindingKind) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        let start = self.get_position();
        let node = match self.get_token().kind {
            Kind::LeftBracket => self.with_in(true, |parser| parser.parse_array_pattern(kind))?,
            Kind::LeftBrace => self.with_in(true, |parser| parser.parse_object_pattern(kind))?,
            _ => return self.parse_binding_name(kind),
        };
        Ok(self.create_node(start, node))
    }

    pub(super) fn parse_binding_name(&mut self, kind: BindingKind) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        let name = self.parse_binding_identifier()?;
        self.declare_binding(name, kind, start)?;
        Ok(self.create_node(start, ExprKind::Variable(name)))
    }

    /// A target with an optional default, or a rest element, which must come just before `close`.
    pub(super) fn parse_binding_element(&mut self, kind: BindingKind, close: Kind) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        let is_rest = close != Kind::RightBrace && self.eat(Kind::Ellipsis)?;
        let mut element = self.parse_binding_target(kind)?;
        let target = element;
        if is_rest {
            if !self.is_at(close) {
                return self.raise_error("Rest element must be last element");
            }
            element = self.create_node(start, ExprKind::Spread(self.alloc(target)));
        } else if self.eat(Kind::Assign)? {
            let default = self.parse_assignment()?;
            element = self.create_node(start, ExprKind::Assign(self.alloc(target), self.alloc(default)));
        }
        if kind == BindingKind::Parameter {
            self.mark_initialized(&target, false);
        }
        Ok(element)
    }

    fn parse_array_pattern(&mut self, kind: BindingKind) -> Parsed<ExprKind<'a>> {
        self.advance()?;
        let mut items = self.new_list();
        while !self.eat(Kind::RightBracket)? {
            items.push(if self.is_at(Kind::Comma) {
                self.create_node(self.get_position(), ExprKind::Hole)
            } else {
                self.parse_binding_element(kind, Kind::RightBracket)?
            });
            self.expect_separator(Kind::RightBracket)?;
        }
        Ok(ExprKind::Array(items.into_bump_slice()))
    }

    fn parse_object_pattern(&mut self, kind: BindingKind) -> Parsed<ExprKind<'a>> {
        self.advance()?;
        let mut properties = self.new_list();
        while !self.is_at(Kind::RightBrace) {
            if self.eat(Kind::Ellipsis)? {
                properties.push(Property::Spread(self.parse_binding_name(kind)?));
                break;
            }
            let key = if self.is_at(Kind::Word) && self.peek_token()?.kind != Kind::Colon {
                Key::Text(self.get_name_text(self.get_token().name))
            } else {
                let key = self.parse_public_key()?;
                self.expect(Kind::Colon).map(|()| key)?
            };
            properties.push(Property::Value(key, self.parse_binding_element(kind, Kind::RightBrace)?));
            self.expect_separator(Kind::RightBrace)?;
        }
        self.expect(Kind::RightBrace)?;
        Ok(ExprKind::Object(properties.into_bump_slice()))
    }

    /// Checks the target of an assignment that cannot destructure, and records the write.
    ///
    /// Annex B lets sloppy code assign to a call in some forms, and fail only at run time.
    pub(super) fn validate_simple_target(&mut self, target: &Expr<'a>, allow_call: bool) -> Parsed<()> {
        let position = target.span.start;
        match target.kind {
            ExprKind::Variable(name) if !name.is_internal() => {
                self.check_assignable(name, position)?;
                self.add_reference(name, position, Access::Write);
                self.shared.last_assignment = self.shared.last_assignment.max(Some(position));
            }
            ExprKind::Member(..) | ExprKind::Index(..) => self.record_object_escapes(target),
            ExprKind::PrivateMember(..) | ExprKind::SuperMember(_) => {}
            ExprKind::Call(_) if allow_call && !self.is_strict() => {}
            _ => return raise_syntax_error(position, "Invalid left-hand side in assignment"),
        }
        Ok(())
    }

    /// Checks the target of `=` or of a `for` head, and records the writes.
    pub(super) fn validate_assignment_target(&mut self, target: &Expr<'a>, allow_call: bool) -> Parsed<()> {
        self.check_stack()?;
        let invalid = |position| raise_syntax_error(position, "Invalid destructuring assignment target");
        match target.kind {
            _ if !target.is_pattern() => self.validate_simple_target(target, allow_call),
            ExprKind::Array(items) => items.iter().try_for_each(|item| match item.kind {
                ExprKind::Hole => Ok(()),
                ExprKind::Spread(rest) => self.validate_rest_target(rest, target),
                _ => self.validate_element_target(item),
            }),
            ExprKind::Object(properties) => properties.iter().try_for_each(|property| match property {
                Property::Value(_, value) | Property::Prototype(value) => self.validate_element_target(value),
                Property::Spread(rest) if !rest.is_pattern() => self.validate_rest_target(rest, target),
                Property::Spread(_) | Property::Method(..) => invalid(target.span.start),
            }),
            _ => invalid(target.span.start),
        }
    }

    fn validate_element_target(&mut self, element: &Expr<'a>) -> Parsed<()> {
        match element.kind {
            ExprKind::Assign(target, _) if !element.parenthesized => self.validate_assignment_target(target, false),
            _ => self.validate_assignment_target(element, false),
        }
    }

    fn validate_rest_target(&mut self, rest: &Expr<'a>, pattern: &Expr<'a>) -> Parsed<()> {
        // Nothing but the closing bracket may follow, not even a comma.
        let resume = (self.get_position(), self.shared.lexer.previous_end, self.get_token().newline_before);
        self.shared.lexer.seek(rest.span.end)?;
        let is_last = self.get_token().end == pattern.span.end;
        self.shared.lexer.seek(resume.0)?;
        (self.shared.lexer.previous_end, self.shared.lexer.token.newline_before) = (resume.1, resume.2);
        if !is_last {
            return raise_syntax_error(rest.span.start, "Rest element must be last element");
        }
        self.validate_assignment_target(rest, false)
    }

    /// Records that `member` is used for more than a read, so that its object escapes if it is `arguments`.
    pub(super) fn record_object_escapes(&mut self, member: &Expr<'a>) {
        if let ExprKind::Member(object, _) | ExprKind::Index(object, _) = member.kind
            && let ExprKind::Variable(Name::ARGUMENTS) = object.kind
        {
            self.add_reference(Name::ARGUMENTS, object.span.start, Access::Read);
        }
    }
}
