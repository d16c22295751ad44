//! Primary expressions: literals, templates, arrays, objects and parentheses.

use super::Parser;
use crate::ast::*;
use crate::token::Kind;
use crate::{Name, Parsed, raise_syntax_error};

/// The part of an object or class member up to and including its key.
pub(super) struct MemberHead<'a> {
    pub key: Key<'a>,
    pub start: u32,
    pub signature: Signature,
    pub kind: MethodKind,
}

impl MemberHead<'_> {
    /// Whether anything before the key makes this a method.
    pub fn has_modifier(&self) -> bool {
        self.signature.is_resumable() || self.kind != MethodKind::Method
    }
}

impl<'a> Parser<'a, '_, '_> {
    pub(super) fn parse_primary(&mut self) -> Parsed<Expr<'a>> {
        let token = *self.get_token();
        let kind = match token.kind {
            Kind::Word => return self.parse_word_expression(),
            Kind::At => ExprKind::Class(self.parse_class(Some(false))?),
            Kind::LeftParen => return self.parse_parenthesized(),
            Kind::Number | Kind::BigInt | Kind::String => self.parse_token_literal()?,
            Kind::LeftBracket => self.parse_array_literal()?,
            Kind::LeftBrace => self.with_in(true, Self::parse_object_literal)?,
            Kind::Backtick => ExprKind::Template(self.parse_template(false)?),
            Kind::Binary(BinaryOp::Div) | Kind::BinaryAssign(BinaryOp::Div) => {
                let (pattern, flags) = self.shared.lexer.scan_regexp()?;
                (self.shared.options.check_regexp)(pattern, flags).or_else(|message| self.raise_error(&message))?;
                self.advance()?;
                ExprKind::RegExp(self.alloc([pattern, flags].map(|text| &*self.arena.alloc_slice_copy(text))))
            }
            _ => return self.raise_unexpected_token(),
        };
        Ok(self.create_node(token.start, kind))
    }

    fn parse_word_expression(&mut self) -> Parsed<Expr<'a>> {
        let token = *self.get_token();
        let kind = match token.name {
            Name::THIS if !token.escaped => {
                return self.advance().and_then(|()| self.create_variable_reference(Name::THIS, token.start));
            }
            Name::NULL if !token.escaped => self.advance().map(|()| ExprKind::Null)?,
            Name::TRUE | Name::FALSE if !token.escaped => {
                self.advance().map(|()| ExprKind::Bool(token.name == Name::TRUE))?
            }
            Name::NEW if !token.escaped => return self.new_expression(),
            Name::SUPER if !token.escaped => return self.parse_super_expression(),
            Name::IMPORT if !token.escaped => self.parse_import_expression()?,
            Name::CLASS if !token.escaped => ExprKind::Class(self.parse_class(Some(false))?),
            Name::FUNCTION | Name::ASYNC if self.is_at_function()? => ExprKind::Function(self.parse_function(false)?.1),
            _ => return self.parse_identifier().and_then(|name| self.create_variable_reference(name, token.start)),
        };
        Ok(self.create_node(token.start, kind))
    }

    pub(super) fn check_legacy_octal(&self) -> Parsed<()> {
        if self.get_token().legacy_octal && self.is_strict() {
            return self.raise_error("Octal literals and escapes are not allowed in strict mode.");
        }
        Ok(())
    }

    fn parse_token_literal(&mut self) -> Parsed<ExprKind<'a>> {
        self.check_legacy_octal()?;
        let token = self.get_token();
        let lexer = &self.shared.lexer;
        let text = &lexer.text[token.start as usize..token.end as usize - 1];
        let kind = match token.kind {
            Kind::Number => ExprKind::Number(token.number),
            Kind::BigInt => ExprKind::BigInt(self.arena.alloc_slice_copy(text)),
            _ => ExprKind::String(self.arena.alloc_slice_copy(if token.escaped { &lexer.cooked } else { &text[1..] })),
        };
        self.advance().map(|()| kind)
    }

    pub(super) fn parse_template(&mut self, tagged: bool) -> Parsed<&'a Template<'a>> {
        let mut cooked = self.new_list();
        let mut raw = self.new_list();
        let mut substitutions = self.new_list();
        loop {
            let text = self.shared.lexer.scan_template_text()?;
            if let (false, Some(position)) = (tagged, text.invalid_escape) {
                return raise_syntax_error(position, "Invalid escape sequence in template");
            }
            cooked
                .push(text.invalid_escape.is_none().then(|| &*self.arena.alloc_slice_copy(&self.shared.lexer.cooked)));
            if tagged {
                let source = &self.shared.lexer.text[text.raw.start as usize..text.raw.end as usize];
                let mut normalized = self.new_list();
                let kept = (0..source.len()).filter(|&at| !source[at..].starts_with(b"\r\n"));
                normalized.extend(kept.map(|at| if source[at] == b'\r' { b'\n' } else { source[at] }));
                raw.push(normalized.into_bump_slice());
            }
            self.advance()?;
            if text.is_last {
                let cooked = cooked.into_bump_slice();
                let raw = raw.into_bump_slice();
                return Ok(self.alloc(Template { cooked, raw, substitutions: substitutions.into_bump_slice() }));
            }
            substitutions.push(self.with_in(true, Self::parse_expression)?);
            if !self.is_at(Kind::RightBrace) {
                return self.raise_unexpected_token();
            }
        }
    }

    /// A parenthesized expression, or anything that could be an arrow function's parameters.
    fn parse_parenthesized(&mut self) -> Parsed<Expr<'a>> {
        let start = self.get_position();
        self.advance()?;
        let outer = self.cover_error.take();
        let mut items = smallvec::SmallVec::<Expr<'a>, 2>::new();
        let mut only_parameters = true;
        while !self.is_at(Kind::RightParen) {
            items.push(self.parse_list_item(true)?);
            only_parameters = self.eat(Kind::Comma)?;
            if !only_parameters {
                break;
            }
        }
        only_parameters |= items.iter().any(|item| matches!(item.kind, ExprKind::Spread(_)));
        let close = self.get_position();
        self.expect(Kind::RightParen)?;
        if !self.is_at(Kind::Arrow) {
            if only_parameters {
                return raise_syntax_error(close, "Unexpected token ')'");
            }
            self.raise_cover_error(outer)?;
        }
        let kind = match items[..] {
            [only] => only.kind,
            _ => ExprKind::Sequence(self.arena.alloc_slice_copy(&items)),
        };
        Ok(Expr { parenthesized: true, ..self.create_node(start, kind) })
    }

    fn parse_array_literal(&mut self) -> Parsed<ExprKind<'a>> {
        self.advance()?;
        let mut items = self.new_list();
        while !self.eat(Kind::RightBracket)? {
            items.push(if self.is_at(Kind::Comma) {
                self.create_node(self.get_position(), ExprKind::Hole)
            } else {
                self.parse_list_item(true)?
            });
            self.expect_separator(Kind::RightBracket)?;
        }
        Ok(ExprKind::Array(items.into_bump_slice()))
    }

    pub(super) fn parse_public_key(&mut self) -> Parsed<Key<'a>> {
        let token = *self.get_token();
        match token.kind {
            Kind::Word => self.advance().map(|()| Key::Text(self.get_name_text(token.name))),
            Kind::String | Kind::Number | Kind::BigInt => Ok(match self.parse_token_literal()? {
                ExprKind::String(text) => Key::Text(text),
                number => Key::Computed(self.alloc(self.create_node(token.start, number))),
            }),
            Kind::LeftBracket => {
                self.advance()?;
                let key = self.with_in(true, Self::parse_assignment)?;
                self.expect(Kind::RightBracket).map(|()| Key::Computed(self.alloc(key)))
            }
            _ => self.raise_unexpected_token(),
        }
    }

    /// Consumes `word` if it is a modifier here, and not itself the member's key.
    pub(super) fn eat_modifier(&mut self, word: Name) -> Parsed<bool> {
        use Kind::*;
        if !self.is_at_keyword(word) {
            return Ok(false);
        }
        let next = self.peek_token()?;
        let is_modifier = match next.kind {
            _ if matches!(word, Name::ASYNC | Name::ACCESSOR) && next.newline_before => false,
            Word | String | Number | BigInt | LeftBracket | PrivateName => true,
            Kind::STAR => matches!(word, Name::ASYNC | Name::STATIC),
            LeftBrace => word == Name::STATIC,
            _ => false,
        };
        Ok(is_modifier && self.eat(Word)?)
    }

    pub(super) fn parse_member_head(&mut self, in_class: bool) -> Parsed<MemberHead<'a>> {
        let start = self.get_position();
        let is_async = self.eat_modifier(Name::ASYNC)?;
        let is_generator = self.eat(Kind::STAR)?;
        let kind = match () {
            () if is_async || is_generator => MethodKind::Method,
            () if self.eat_modifier(Name::GET)? => MethodKind::Getter,
            () if self.eat_modifier(Name::SET)? => MethodKind::Setter,
            () => MethodKind::Method,
        };
        let name = self.get_token().name;
        let key = if in_class && self.eat(Kind::PrivateName)? { Key::Private(name) } else { self.parse_public_key()? };
        let signature = Signature { is_async, is_generator, ..Signature::from_kind(FunctionKind::Method(kind)) };
        Ok(MemberHead { key, start, signature, kind })
    }

    fn parse_object_literal(&mut self) -> Parsed<ExprKind<'a>> {
        self.advance()?;
        let mut properties = self.new_list();
        let mut has_prototype = false;
        while !self.eat(Kind::RightBrace)? {
            let property = self.parse_property()?;
            if let Property::Prototype(value) = property
                && std::mem::replace(&mut has_prototype, true)
            {
                let message = "Duplicate __proto__ fields are not allowed in object literals";
                self.cover_error.get_or_insert((value.span.start, message));
            }
            properties.push(property);
            self.expect_separator(Kind::RightBrace)?;
        }
        Ok(ExprKind::Object(properties.into_bump_slice()))
    }

    fn parse_property(&mut self) -> Parsed<Property<'a>> {
        if self.eat(Kind::Ellipsis)? {
            return self.parse_assignment().map(Property::Spread);
        }
        let first = *self.get_token();
        let head = self.parse_member_head(false)?;
        if head.has_modifier() || self.is_at(Kind::LeftParen) {
            return Ok(Property::Method(
                head.key,
                head.kind,
                self.parse_inner_function(head.signature, head.start, None)?,
            ));
        }
        if self.eat(Kind::Colon)? {
            let value = self.parse_assignment_or_pattern()?;
            let is_prototype = matches!(head.key, Key::Text(b"__proto__"));
            return Ok(if is_prototype { Property::Prototype(value) } else { Property::Value(head.key, value) });
        }
        if first.kind != Kind::Word {
            return self.raise_unexpected_token();
        }
        self.check_identifier(first.name, first.start)?;
        let mut value = self.create_variable_reference(first.name, first.start)?;
        if self.is_at(Kind::Assign) {
            self.cover_error =
                self.cover_error.or(Some((self.get_position(), "Invalid shorthand property initializer")));
            self.advance()?;
            let default = self.parse_assignment()?;
            value = self.create_node(first.start, ExprKind::Assign(self.alloc(value), self.alloc(default)));
        }
        Ok(Property::Value(head.key, value))
    }
}
