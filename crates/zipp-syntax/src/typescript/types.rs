//! Finding where a type ends.

use super::{Eraser, Speculation};
use crate::Parsed;
use crate::token::Kind;

impl Eraser<'_> {
    /// Any `: Type`.
    pub(super) fn erase_annotation(&mut self) -> Parsed<()> {
        if self.is_at(":") {
            self.with_blanking(|eraser| eraser.advance().and_then(|()| eraser.skip_type()))
        } else {
            Ok(())
        }
    }

    /// Any `<T, U>`, of parameters or of arguments.
    pub(super) fn erase_generics(&mut self) -> Parsed<()> {
        if self.is_at_angle() { self.with_blanking(Self::skip_generics) } else { Ok(()) }
    }

    pub(super) fn is_at_angle(&self) -> bool {
        self.is_at("<") || self.is_at("<<")
    }

    fn skip_generics(&mut self) -> Parsed<()> {
        self.open_generics()?;
        self.take_first_character()
    }

    /// Stops at the closing `>`, which may be the start of a longer token.
    pub(super) fn open_generics(&mut self) -> Parsed<()> {
        self.take_first_character()?;
        while !self.get_current_text().starts_with(b">") {
            while self.is_at_any(&["const", "in", "out"])
                && self.is_followed_by(|kind, text| kind == Kind::Word && text != b"extends")
            {
                self.advance()?;
            }
            self.skip_type()?;
            if self.eat("=")? {
                self.skip_type()?;
            }
            if !self.get_current_text().starts_with(b">") {
                self.expect(",")?;
            }
        }
        Ok(())
    }

    fn take_first_character(&mut self) -> Parsed<()> {
        self.lexer.seek(self.get_position() + 1)
    }

    /// Skips from an opening bracket of any kind to the matching closing bracket.
    pub(super) fn skip_brackets(&mut self) -> Parsed<()> {
        let mut depth = 0u32;
        loop {
            match self.get_kind() {
                Kind::LeftBrace | Kind::LeftBracket | Kind::LeftParen => depth += 1,
                Kind::RightBrace | Kind::RightBracket | Kind::RightParen if depth > 0 => depth -= 1,
                _ if depth == 0 => return self.raise_unexpected_token(),
                _ => {}
            }
            if self.is_at("`") { self.scan_template(Self::skip_type) } else { self.advance() }?;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    pub(super) fn skip_type(&mut self) -> Parsed<()> {
        self.check_stack()?;
        _ = self.eat("|")? || self.eat("&")?;
        self.skip_operand()?;
        while self.eat("|")? || self.eat("&")? {
            self.skip_operand()?;
        }
        // A constraint or a condition. Of nested ones, the innermost takes the branches.
        if !self.get_token().newline_before && self.eat("extends")? {
            self.skip_type()?;
            if self.eat("?")? {
                self.skip_type().and_then(|()| self.expect(":")).and_then(|()| self.skip_type())?;
            }
        }
        Ok(())
    }

    /// Whether a parenthesis opens the parameters of a function type. If so, it skips them.
    fn skip_parameters(&mut self) -> Parsed<bool> {
        let start = self.get_position();
        self.try_speculation(Speculation::Parameters, |eraser| {
            eraser.advance()?;
            if !eraser.is_at_any(&[")", "..."]) {
                if eraser.is_at_any(&["{", "["]) { eraser.skip_brackets() } else { eraser.expect_word() }?;
                if !eraser.is_at_any(&[":", ",", "?", "=", ")"]) {
                    return Ok(false);
                }
            }
            eraser.lexer.seek(start).and_then(|()| eraser.skip_brackets())?;
            Ok(eraser.is_at("=>"))
        })
    }

    fn skip_operand(&mut self) -> Parsed<()> {
        let starts_type = |kind, text: &[u8]| {
            matches!(kind, Kind::Word | Kind::LeftParen | Kind::LeftBrace | Kind::LeftBracket)
                && !matches!(text, b"extends" | b"is")
        };
        while self.is_at_any(&["new", "typeof", "keyof", "readonly", "-"])
            || (self.is_at_any(&["unique", "infer", "asserts", "abstract"]) && self.is_followed_by(starts_type))
        {
            self.advance()?;
        }
        if self.is_at("<") {
            self.skip_generics()?;
        }
        match self.get_kind() {
            Kind::LeftParen if self.skip_parameters()? => return self.advance().and_then(|()| self.skip_type()),
            Kind::LeftParen => self.advance().and_then(|()| self.skip_type()).and_then(|()| self.expect(")"))?,
            Kind::LeftBrace | Kind::LeftBracket => self.skip_brackets()?,
            Kind::Backtick => self.scan_template(Self::skip_type)?,
            Kind::Word if self.eat("import")? => self.skip_brackets()?,
            Kind::Word => {
                self.advance()?;
                while self.eat(".")? {
                    self.expect_word()?;
                }
                if self.is_at_angle() && !self.get_token().newline_before {
                    self.skip_generics()?;
                }
            }
            Kind::String | Kind::Number | Kind::BigInt => self.advance()?,
            _ => return self.raise_unexpected_token(),
        }
        loop {
            match self.get_current_text() {
                b"." => return self.advance().and_then(|()| self.check_stack()).and_then(|()| self.skip_operand()),
                _ if self.get_token().newline_before => return Ok(()),
                b"[" => self.skip_brackets()?,
                b"is" => return self.advance().and_then(|()| self.skip_type()),
                _ => return Ok(()),
            }
        }
    }
}
