//! Variables, functions and classes.

use super::Eraser;
use crate::Parsed;
use crate::token::Kind;

/// The modifiers that only TypeScript has.
const MODIFIERS: &[&str] = &["public", "private", "protected", "readonly", "override", "declare", "abstract"];

impl Eraser<'_> {
    /// A name or a pattern, with any `?` or `!`, type and initial value.
    pub(super) fn scan_binding(&mut self) -> Parsed<()> {
        if self.is_at_any(&["{", "["]) { self.scan_pattern() } else { self.expect_word() }?;
        self.scan_type_and_value()
    }

    fn scan_pattern(&mut self) -> Parsed<()> {
        let is_object = self.is_at("{");
        self.scan_list(if is_object { "}" } else { "]" }, |eraser| {
            let has_key = !eraser.eat("...")? && is_object;
            if !has_key || eraser.scan_key().and_then(|()| eraser.eat(":"))? {
                if eraser.is_at_any(&["{", "["]) { eraser.scan_pattern() } else { eraser.expect_word() }?;
            }
            if eraser.eat("=")? { eraser.scan_assignment() } else { Ok(()) }
        })
    }

    fn mark_of_presence(&mut self) -> Parsed<()> {
        if self.is_at("?") || (self.is_at("!") && !self.get_token().newline_before) {
            self.with_blanking(Self::advance)
        } else {
            Ok(())
        }
    }

    fn scan_type_and_value(&mut self) -> Parsed<()> {
        self.mark_of_presence().and_then(|()| self.erase_annotation())?;
        if self.eat("=")? { self.scan_assignment() } else { Ok(()) }
    }

    pub(super) fn scan_parameters(&mut self) -> Parsed<()> {
        if !self.is_at("(") {
            return self.raise_unexpected_token();
        }
        self.check_stack().and_then(|()| self.advance())?;
        while !self.is_at(")") {
            let start = self.get_position();
            let is_receiver = self.is_at("this");
            self.scan_decorators()?;
            while self.is_at_any(MODIFIERS) && self.is_followed_by(|kind, _| kind == Kind::Word) {
                self.reject_unsupported("a parameter property; declare the field and assign it");
                self.advance()?;
            }
            self.eat("...").and_then(|_| self.scan_binding())?;
            if !self.is_at(")") {
                self.expect(",")?;
            }
            if is_receiver {
                self.blank_from(start);
            }
        }
        self.advance()
    }

    /// Scans a signature and its body, and returns whether it has one. An overload has no body.
    pub(super) fn scan_signature_and_body(&mut self) -> Parsed<bool> {
        self.erase_generics().and_then(|()| self.scan_parameters()).and_then(|()| self.erase_annotation())?;
        if self.is_at("{") { self.scan_block().map(|_| true) } else { self.expect_semicolon().map(|()| false) }
    }

    pub(super) fn scan_function(&mut self) -> Parsed<bool> {
        self.advance().and_then(|()| self.eat("*"))?;
        if self.get_kind() == Kind::Word {
            self.advance()?;
        }
        self.scan_signature_and_body()
    }

    pub(super) fn scan_decorators(&mut self) -> Parsed<()> {
        while self.eat("@")? {
            if !self.is_at("(") {
                self.expect_word()?;
            }
            while self.eat(".")? {
                self.expect_word()?;
            }
            self.erase_generics()?;
            if self.is_at("(") {
                self.scan_list(")", Self::scan_assignment)?;
            }
        }
        Ok(())
    }

    pub(super) fn scan_class(&mut self) -> Parsed<()> {
        if self.is_at("abstract") {
            self.with_blanking(Self::advance)?;
        }
        self.expect("class")?;
        if self.get_kind() == Kind::Word && !self.is_at_any(&["extends", "implements"]) {
            self.advance()?;
        }
        self.erase_generics()?;
        if self.eat("extends")? {
            self.scan_operand().and_then(|()| self.erase_generics())?;
        }
        while self.is_at_any(&["implements", ","]) {
            self.with_blanking(|eraser| eraser.advance().and_then(|()| eraser.skip_type()))?;
        }
        self.expect("{")?;
        while !self.eat("}")? {
            let start = self.get_position();
            if !self.eat(";")? && !self.scan_member()? {
                self.erase_from(start);
            }
        }
        Ok(())
    }

    /// Scans a class member, and returns whether it exists at run time.
    fn scan_member(&mut self) -> Parsed<bool> {
        let start = self.get_position();
        let mut exists = true;
        self.scan_decorators()?;
        if self.is_at("static") && self.lexer.peek_token()?.kind == Kind::LeftBrace {
            return self.advance().and_then(|()| self.scan_block()).map(|_| true);
        }
        while (self.is_at_any(MODIFIERS) || self.is_at_any(&["static", "async", "get", "set", "accessor"]))
            && self.is_before_key()
        {
            let position = self.get_position();
            let is_erased = self.is_at_any(MODIFIERS);
            exists &= !self.is_at_any(&["declare", "abstract"]);
            self.advance()?;
            match is_erased {
                true if position == start => self.erase_from(start),
                true => self.blank_from(position),
                false => {}
            }
        }
        self.eat("*")?;
        let is_index_signature = self.is_at("[")
            && self.try_speculation(super::Speculation::Parameters, |eraser| {
                let position = eraser.get_position();
                eraser.advance().and_then(|()| eraser.expect_word())?;
                if eraser.is_at(":") {
                    eraser.lexer.seek(position).and_then(|()| eraser.skip_brackets()).map(|()| true)
                } else {
                    Ok(false)
                }
            })?;
        if !is_index_signature {
            self.scan_key().and_then(|()| self.mark_of_presence())?;
        }
        if self.is_at_any(&["(", "<"]) {
            return self.scan_signature_and_body();
        }
        self.scan_type_and_value().and_then(|()| self.expect_semicolon()).map(|()| exists && !is_index_signature)
    }
}
