//! Decorators and auto-accessors: <https://github.com/tc39/proposal-decorators>

use super::Parser;
use crate::ast::*;
use crate::token::Kind;
use crate::{Name, Parsed};

impl<'a> Parser<'a, '_, '_> {
    pub(super) fn is_at_class(&self) -> bool {
        self.is_at_keyword(Name::CLASS) || self.is_at(Kind::At)
    }

    pub(super) fn parse_decorators(&mut self) -> Parsed<&'a [Expr<'a>]> {
        let mut decorators = self.new_list();
        while self.eat(Kind::At)? {
            decorators.push(self.parse_decorator()?);
        }
        Ok(decorators.into_bump_slice())
    }

    fn parse_decorator(&mut self) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        let outer_cover = self.cover_error.take();
        if self.is_at(Kind::LeftParen) {
            return self.parse_primary().and_then(|expr| self.raise_cover_error(outer_cover).map(|()| expr));
        }
        let mut expr = self.parse_identifier().and_then(|name| self.create_variable_reference(name, start))?;
        while self.eat(Kind::Dot)? {
            expr = self.parse_member(expr).map(|kind| self.create_node(start, kind))?;
        }
        if self.is_at(Kind::LeftParen) {
            expr = self.parse_call(expr).map(|kind| self.create_node(start, kind))?;
        }
        self.raise_cover_error(outer_cover).map(|()| expr)
    }
}
