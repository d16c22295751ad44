//! Expressions. Operator precedence is ignored, because it does not affect where types occur.

use super::{Eraser, Speculation};
use crate::Parsed;
use crate::token::Kind;

impl Eraser<'_> {
    pub(super) fn scan_expression(&mut self) -> Parsed<()> {
        self.scan_assignment()?;
        while self.eat(",")? {
            self.scan_assignment()?;
        }
        Ok(())
    }

    pub(super) fn scan_assignment(&mut self) -> Parsed<()> {
        self.scan_operations(false)
    }

    /// `before_colon` is for the first branch of a conditional, where `(a) : b => c` may not be one arrow function.
    fn scan_operations(&mut self, before_colon: bool) -> Parsed<()> {
        self.check_stack()?;
        loop {
            if self.scan_arrow(before_colon)? {
                return Ok(());
            }
            self.scan_operand()?;
            while self.is_at_any(&["as", "satisfies"]) && !self.get_token().newline_before {
                self.with_blanking(|eraser| eraser.advance().and_then(|()| eraser.skip_type()))?;
            }
            match self.get_kind() {
                Kind::Question => {
                    self.advance().and_then(|()| self.scan_operations(true)).and_then(|()| self.expect(":"))?
                }
                Kind::Arrow => return self.scan_arrow_body(before_colon),
                Kind::Binary(_) | Kind::Logical(_) | Kind::Assign | Kind::BinaryAssign(_) | Kind::LogicalAssign(_) => {
                    self.advance()?
                }
                _ if self.is_at_any(&["in", "instanceof"]) => self.advance()?,
                _ => return Ok(()),
            }
        }
    }

    /// An arrow function whose parameters are in parentheses, if there is one here.
    fn scan_arrow(&mut self, before_colon: bool) -> Parsed<bool> {
        if !(self.is_at_any(&["(", "<"])
            || (self.is_at("async") && self.is_followed_by(|_, text| matches!(text, b"(" | b"<"))))
        {
            return Ok(false);
        }
        let mut is_integer = false;
        let is_arrow = self.try_speculation(Speculation::Arrow, |eraser| {
            eraser.eat("async")?;
            let start = eraser.get_position();
            eraser.erase_generics()?;
            // No line may end before the parameters or after them, so the parentheses move across such types.
            if eraser.get_position() > start
                && eraser.is_at("(")
                && (eraser.get_token().newline_before || eraser.spans_lines(start))
            {
                eraser.erased_spans.last_mut().into_iter().for_each(|blank| blank.end = eraser.lexer.token.end);
                eraser.replacements.push((start, '('));
            }
            eraser.scan_parameters()?;
            let close = eraser.lexer.previous_end - 1;
            let is_typed = eraser.is_at(":");
            eraser.erase_annotation()?;
            if is_typed && eraser.spans_lines(close) {
                eraser.blank_from(close);
                eraser.replacements.push((eraser.lexer.previous_end - 1, ')'));
            }
            is_integer = is_typed && before_colon && eraser.is_at("=>");
            if is_integer { eraser.scan_arrow_body(true).map(|()| eraser.is_at(":")) } else { Ok(eraser.is_at("=>")) }
        })?;
        if is_arrow && !is_integer { self.scan_arrow_body(before_colon).map(|()| true) } else { Ok(is_arrow) }
    }

    fn scan_arrow_body(&mut self, before_colon: bool) -> Parsed<()> {
        self.advance()?;
        if self.is_at("{") { self.scan_block().map(drop) } else { self.scan_operations(before_colon) }
    }

    pub(super) fn is_expression_start(&self) -> bool {
        use Kind::*;
        let is_opener = matches!(
            self.get_kind(),
            PrivateName
                | Number
                | BigInt
                | String
                | Backtick
                | LeftBrace
                | LeftParen
                | LeftBracket
                | Bang
                | Tilde
                | Increment
                | Decrement
                | At
        );
        is_opener
            || self.is_at_any(&["+", "-", "/", "/=", "<"])
            || (self.get_kind() == Word && !self.is_at_any(&["in", "instanceof"]))
    }

    pub(super) fn scan_operand(&mut self) -> Parsed<()> {
        self.check_stack()?;
        while self.is_at_any(&["!", "~", "+", "-", "++", "--", "typeof", "void", "delete", "...", "new"])
            && !self.is_followed_by(|_, text| text == b".")
        {
            self.advance()?;
        }
        if self.is_at_any(&["await", "yield"]) {
            let is_yield = self.is_at("yield");
            self.advance()?;
            if (is_yield && self.eat("*")?)
                || (self.is_expression_start() && !(is_yield && self.get_token().newline_before))
            {
                return if is_yield { self.scan_assignment() } else { self.scan_operand() };
            }
        } else {
            self.scan_primary()?;
        }
        loop {
            match self.get_kind() {
                Kind::Dot => self.advance().and_then(|()| self.expect_word())?,
                Kind::QuestionDot => self.advance().and_then(|()| {
                    if self.is_at_any(&["(", "["]) {
                        Ok(())
                    } else if self.is_at_angle() {
                        self.erase_generics()
                    } else {
                        self.expect_word()
                    }
                })?,
                Kind::LeftParen => self.scan_list(")", Self::scan_assignment)?,
                Kind::LeftBracket => self.scan_list("]", Self::scan_assignment)?,
                Kind::Backtick => self.scan_template(Self::scan_expression)?,
                Kind::Bang if !self.get_token().newline_before => self.with_blanking(Self::advance)?,
                Kind::Increment | Kind::Decrement if !self.get_token().newline_before => self.advance()?,
                _ if self.is_at_angle() && self.scan_type_arguments()? => {}
                _ => return Ok(()),
            }
        }
    }

    /// Speculatively scans `<` as the start of type arguments. It succeeds if they parse and no operand follows.
    fn scan_type_arguments(&mut self) -> Parsed<bool> {
        let start = self.get_position();
        self.try_speculation(Speculation::TypeArguments, |eraser| {
            eraser.open_generics().and_then(|()| eraser.expect(">"))?;
            eraser.blank_from(start);
            Ok(eraser.is_at_any(&["(", "`", "as", "satisfies"])
                || (!eraser.is_at_any(&["+", "-", "<", ">"])
                    && (eraser.get_token().newline_before || !eraser.is_expression_start())))
        })
    }

    fn scan_primary(&mut self) -> Parsed<()> {
        if self.is_at("async")
            && self.is_followed_by(|kind, text| {
                kind == Kind::Word && !matches!(text, b"as" | b"satisfies" | b"in" | b"instanceof" | b"of")
            })
        {
            self.advance()?;
        }
        match self.get_kind() {
            Kind::Word if self.is_at("function") => self.scan_function().map(drop),
            Kind::Word if self.is_at("class") => self.scan_class(),
            Kind::At => self.scan_decorators().and_then(|()| self.scan_class()),
            Kind::Word | Kind::PrivateName | Kind::Number | Kind::BigInt | Kind::String => self.advance(),
            Kind::LeftParen => self.scan_list(")", Self::scan_assignment),
            Kind::LeftBracket => self.scan_list("]", Self::scan_assignment),
            Kind::LeftBrace => self.scan_list("}", Self::scan_property),
            Kind::Backtick => self.scan_template(Self::scan_expression),
            _ if self.is_at_any(&["/", "/="]) => self.lexer.scan_regexp().and_then(|_| self.lexer.advance()),
            _ if self.is_at("<") => {
                self.reject_unsupported("a type assertion in angle brackets; use `as`");
                self.erase_generics().and_then(|()| self.scan_operand())
            }
            _ => self.raise_unexpected_token(),
        }
    }

    /// Whether the current word qualifies a member's name, and is not the name itself.
    pub(super) fn is_before_key(&mut self) -> bool {
        use Kind::*;
        let may_break = self.is_at_any(&["get", "set", "static"]);
        let is_key = |kind| matches!(kind, Word | PrivateName | String | Number | BigInt | LeftBracket | Kind::STAR);
        self.lexer.peek_token().is_ok_and(|next| is_key(next.kind) && (may_break || !next.newline_before))
    }

    pub(super) fn scan_key(&mut self) -> Parsed<()> {
        match self.get_kind() {
            Kind::LeftBracket => self.scan_list("]", Self::scan_assignment),
            Kind::String | Kind::Number | Kind::BigInt => self.advance(),
            _ => self.expect_word(),
        }
    }

    fn scan_property(&mut self) -> Parsed<()> {
        if self.is_at("...") {
            return self.advance().and_then(|()| self.scan_assignment());
        }
        if self.is_at_any(&["async", "get", "set"]) && self.is_before_key() {
            self.advance()?;
        }
        self.eat("*").and_then(|_| self.scan_key())?;
        match self.get_current_text() {
            b":" | b"=" => self.advance().and_then(|()| self.scan_assignment()),
            b"(" | b"<" => self.scan_signature_and_body().map(drop),
            _ => Ok(()),
        }
    }
}
