//! Statements, imports and exports, and the declarations that are only types.

use super::Eraser;
use crate::Parsed;
use crate::token::Kind;

/// Whether a statement has code left after erasure.
type EmitsCode = Parsed<bool>;

impl Eraser<'_> {
    pub(super) fn scan_block(&mut self) -> EmitsCode {
        let mut remains = false;
        self.expect("{")?;
        while !self.eat("}")? {
            remains |= self.scan_statement()?;
        }
        Ok(remains)
    }

    pub(super) fn scan_statement(&mut self) -> EmitsCode {
        let start = self.get_position();
        let remains = self.check_stack().and_then(|()| self.scan_unerased_statement())?;
        if !remains {
            self.erase_from(start);
        }
        Ok(remains)
    }

    fn is_at_variables(&mut self) -> bool {
        let is_binding = |kind, text: &[u8]| {
            matches!(kind, Kind::Word | Kind::LeftBrace | Kind::LeftBracket) && !matches!(text, b"in" | b"instanceof")
        };
        match self.get_current_text() {
            b"var" | b"const" => true,
            b"let" => self.lexer.peek_token().is_ok_and(|next| is_binding(next.kind, self.get_token_text(&next))),
            b"using" => self.is_followed_by_name(),
            _ => false,
        }
    }

    fn scan_variables_or_expression(&mut self) -> Parsed<()> {
        if self.is_at("await") && self.is_followed_by(|_, text| text == b"using") {
            self.advance()?;
        }
        if !self.is_at_variables() {
            return self.scan_expression();
        }
        self.advance().and_then(|()| self.scan_binding())?;
        while self.eat(",")? {
            self.scan_binding()?;
        }
        Ok(())
    }

    /// The words of compound statements are taken one at a time: `else`, `catch` or a label starts a statement too.
    fn scan_unerased_statement(&mut self) -> EmitsCode {
        match self.get_current_text() {
            b"{" => _ = self.scan_block()?,
            b";" | b"else" | b"do" | b"try" | b"finally" => self.advance()?,
            b"if" | b"while" | b"with" | b"switch" => {
                self.advance().and_then(|()| self.scan_list(")", Self::scan_assignment))?
            }
            b"catch" => self.advance().and_then(|()| if self.is_at("(") { self.scan_parameters() } else { Ok(()) })?,
            b"case" => self.advance().and_then(|()| self.scan_expression()).and_then(|()| self.expect(":"))?,
            b"for" => {
                self.advance().and_then(|()| self.eat("await")).and_then(|_| self.expect("("))?;
                while !self.eat(")")? {
                    if !self.eat(";")? {
                        self.scan_variables_or_expression()?;
                        _ = self.eat("of")? || self.eat("in")?;
                    }
                }
            }
            b"return" | b"throw" | b"break" | b"continue" => {
                self.advance()?;
                if self.is_expression_start() && !self.get_token().newline_before {
                    self.scan_expression()?;
                }
                self.expect_semicolon()?;
            }
            b"import" if !self.is_followed_by(|_, text| matches!(text, b"(" | b".")) => return self.scan_import(),
            b"export" => return self.scan_export(),
            _ if self.get_kind() == Kind::Word
                && self.lexer.peek_token().is_ok_and(|next| next.kind == Kind::Colon) =>
            {
                self.advance().and_then(|()| self.advance())?
            }
            _ => return self.scan_declaration_or_expression(),
        }
        Ok(true)
    }

    fn scan_declaration_or_expression(&mut self) -> EmitsCode {
        match self.get_current_text() {
            b"async" if self.is_followed_by(|_, text| text == b"function") => {
                self.advance().and_then(|()| self.scan_function())
            }
            b"function" => self.scan_function(),
            b"@" => {
                self.scan_decorators().and_then(|()| self.check_stack()).and_then(|()| self.scan_unerased_statement())
            }
            b"class" => self.scan_class().map(|()| true),
            b"abstract" if self.is_followed_by(|_, text| text == b"class") => self.scan_class().map(|()| true),
            b"const" if self.is_followed_by(|_, text| text == b"enum") => {
                self.advance().and_then(|()| self.scan_declaration_or_expression())
            }
            b"enum" => {
                self.reject_unsupported("an enum; use an object with `as const`");
                self.advance().and_then(|()| self.expect_word()).and_then(|()| self.skip_brackets()).map(|()| true)
            }
            b"type" if self.is_followed_by_name() => {
                self.advance()
                    .and_then(|()| self.expect_word())
                    .and_then(|()| self.erase_generics())
                    .and_then(|()| self.expect("="))?;
                self.skip_type().and_then(|()| self.expect_semicolon()).map(|()| false)
            }
            b"interface" if self.is_followed_by_name() => {
                self.advance().and_then(|()| self.expect_word()).and_then(|()| self.erase_generics())?;
                while self.eat("extends")? || self.eat(",")? {
                    self.skip_type()?;
                }
                self.skip_brackets().map(|()| false)
            }
            b"declare" if self.is_followed_by_name() => {
                let outer = self.unsupported;
                self.advance().and_then(|()| self.eat("global")).and_then(|_| self.scan_statement())?;
                self.unsupported = outer;
                Ok(false)
            }
            b"namespace" | b"module"
                if self.is_followed_by(|kind, _| kind == Kind::String) || self.is_followed_by_name() =>
            {
                self.scan_namespace()
            }
            _ => self.scan_variables_or_expression().and_then(|()| self.expect_semicolon()).map(|()| true),
        }
    }

    fn scan_namespace(&mut self) -> EmitsCode {
        let start = self.get_position();
        self.advance().and_then(|()| self.advance())?;
        while self.eat(".")? {
            self.expect_word()?;
        }
        let remains = if self.is_at("{") { self.scan_block()? } else { self.expect_semicolon().map(|()| false)? };
        if remains {
            self.unsupported = self.unsupported.or(Some((start, "a namespace that holds values; use a module")));
        }
        Ok(remains)
    }

    /// `{ a, type b as c }`, of imports or exports.
    fn scan_specifiers(&mut self) -> Parsed<()> {
        self.advance()?;
        while !self.eat("}")? {
            let start = self.get_position();
            let starts_with_type = self.is_at("type");
            let mut words = 0;
            while !self.is_at_any(&[",", "}"]) {
                self.advance()?;
                words += 1;
            }
            self.eat(",")?;
            // `type` and `type as b` name a value.
            if starts_with_type && words % 2 == 0 {
                self.blank_from(start);
            }
        }
        Ok(())
    }

    /// From the names, or the module's own, to the end of the statement.
    fn scan_module_clause(&mut self) -> Parsed<()> {
        while self.get_kind() != Kind::String {
            if self.is_at("{") {
                self.scan_specifiers()?;
                if !self.is_at("from") {
                    return self.expect_semicolon();
                }
            } else if self.is_at("=") {
                self.reject_unsupported("`import … = …` or `export = …`; use ES module or CommonJS syntax");
                return self.advance().and_then(|()| self.scan_assignment()).and_then(|()| self.expect_semicolon());
            }
            // What follows `as` may be a string.
            self.eat("as").and_then(|_| self.advance())?;
        }
        self.advance()?;
        if self.is_at("with") && self.is_followed_by(|_, text| text == b"{") {
            self.advance().and_then(|()| self.skip_brackets())?;
        }
        self.expect_semicolon()
    }

    fn scan_import(&mut self) -> EmitsCode {
        self.advance()?;
        let is_type = self.is_at("type") && self.is_followed_by(|_, text| !matches!(text, b"from" | b"," | b"="));
        let outer = self.unsupported;
        self.scan_module_clause()?;
        if is_type {
            self.unsupported = outer;
        }
        Ok(!is_type)
    }

    fn scan_export(&mut self) -> EmitsCode {
        self.advance()?;
        match self.get_current_text() {
            b"type" if self.is_followed_by(|_, text| matches!(text, b"{" | b"*")) => {
                self.scan_module_clause().map(|()| false)
            }
            b"{" | b"*" | b"=" => self.scan_module_clause().map(|()| true),
            b"as" => self
                .advance()
                .and_then(|()| self.expect_word())
                .and_then(|()| self.expect_word())
                .and_then(|()| self.expect_semicolon())
                .map(|()| false),
            b"import" => self.scan_import(),
            _ => self.eat("default").and_then(|_| self.scan_declaration_or_expression()),
        }
    }
}
