//! Statements and declarations.

use super::Parser;
use crate::ast::*;
use crate::scope::{BODY, BindingKind, ScopeId, ScopeKind};
use crate::token::Kind;
use crate::{Name, Parsed, raise_syntax_error};

impl<'a> Parser<'a, '_, '_> {
    pub(super) fn parse_statement_or_declaration(&mut self) -> Parsed<Stmt<'a>> {
        let position = self.get_position();
        let kind = if self.is_at_class() {
            StmtKind::Class(self.parse_class(Some(true))?)
        } else if !self.is_at(Kind::Word) {
            return self.parse_statement(true);
        } else if self.is_at_function()? {
            self.parse_function_declaration()?
        } else if let Some(kind) = self.peek_declaration_kind()? {
            let scope = &self.function.scopes[self.function.scope];
            let is_global = self.function.scope == BODY && self.is_at_top_level() && !self.shared.is_module;
            if kind.is_using() && (is_global || scope.kind == ScopeKind::Switch) {
                return self.raise_error("A using declaration needs a block or a function around it");
            }
            self.parse_declaration_statement(kind)?
        } else {
            return self.parse_statement(true);
        };
        Ok(Stmt { kind, position })
    }

    fn parse_function_declaration(&mut self) -> Parsed<StmtKind<'a>> {
        let position = self.get_position();
        let (name, id) = self.parse_function(true)?;
        let name = name.expect("a declaration has a name");
        self.declare_function(name, id, position).map(|()| StmtKind::Function(name, id))
    }

    /// Annex B allows a plain function in sloppy code after a label or an `if`.
    fn is_at_legacy_function(&mut self) -> Parsed<bool> {
        Ok(!self.is_strict() && self.is_at_keyword(Name::FUNCTION) && self.peek_token()?.kind != Kind::STAR)
    }

    fn peek_declaration_kind(&mut self) -> Parsed<Option<DeclarationKind>> {
        Ok(if self.is_at_keyword(Name::VAR) {
            Some(DeclarationKind::Var)
        } else if self.is_at_keyword(Name::CONST) {
            Some(DeclarationKind::Const)
        } else if self.is_at_keyword(Name::LET) {
            let next = self.peek_token()?;
            let is_name = next.kind == Kind::Word && !next.name.is_reserved();
            (is_name || matches!(next.kind, Kind::LeftBracket | Kind::LeftBrace)).then_some(DeclarationKind::Let)
        } else if self.is_at_using()? {
            Some(DeclarationKind::Using)
        } else {
            self.is_at_await_using()?.then_some(DeclarationKind::AwaitUsing)
        })
    }

    fn is_at_using(&mut self) -> Parsed<bool> {
        Ok(self.is_at_keyword(Name::USING) && {
            let next = self.peek_token()?;
            next.kind == Kind::Word && !next.newline_before && !next.name.is_reserved()
        })
    }

    /// Calls `test` on the following tokens, if the next token is `word` and is on the same line.
    fn test_lookahead(&mut self, word: Name, test: impl FnOnce(&mut Self) -> Parsed<bool>) -> Parsed<bool> {
        // What follows may be a regular expression, which does not scan as tokens.
        if !self.peek_token().is_ok_and(|next| next.is_keyword(word) && !next.newline_before) {
            return Ok(false);
        }
        let start = self.get_position();
        let result = self.advance().and_then(|()| test(self))?;
        self.shared.lexer.seek(start).map(|()| result)
    }

    fn is_at_await_using(&mut self) -> Parsed<bool> {
        Ok(self.function.signature.is_async
            && self.is_at_keyword(Name::AWAIT)
            && self.test_lookahead(Name::USING, Self::is_at_using)?)
    }

    /// In `for (using of …)`, `using` is a variable, unless `of` gets a value.
    fn peek_loop_declaration_kind(&mut self) -> Parsed<Option<DeclarationKind>> {
        let has_no_value = |parser: &mut Self| Ok(!parser.peek_token().is_ok_and(|next| next.kind == Kind::Assign));
        if self.is_at_keyword(Name::USING) && self.test_lookahead(Name::OF, has_no_value)? {
            Ok(None)
        } else {
            self.peek_declaration_kind()
        }
    }

    /// Consumes a declaration's keywords, and its first declarator.
    fn parse_first_declarator(&mut self, kind: DeclarationKind) -> Parsed<Declarator<'a>> {
        if kind == DeclarationKind::AwaitUsing {
            self.record_suspension()?;
        }
        self.advance().and_then(|()| self.parse_declarator(kind))
    }

    fn parse_declarator(&mut self, kind: DeclarationKind) -> Parsed<Declarator<'a>> {
        if kind.is_using() && !self.is_at(Kind::Word) {
            return self.raise_unexpected_token();
        }
        let target = self.parse_binding_target(match kind {
            DeclarationKind::Var => BindingKind::Var,
            DeclarationKind::Let => BindingKind::Let,
            DeclarationKind::Const | DeclarationKind::Using | DeclarationKind::AwaitUsing => BindingKind::Const,
        })?;
        let value = if self.eat(Kind::Assign)? { Some(self.parse_assignment()?) } else { None };
        if value.is_some() || kind != DeclarationKind::Var {
            self.mark_initialized(&target, kind == DeclarationKind::Var);
        }
        Ok(Declarator { target, value })
    }

    fn parse_rest_of_declaration(&mut self, kind: DeclarationKind, first: Declarator<'a>) -> Parsed<StmtKind<'a>> {
        let mut declarators = self.new_list();
        declarators.push(first);
        while self.eat(Kind::Comma)? {
            declarators.push(self.parse_declarator(kind)?);
        }
        let needs_value = |d: &&Declarator| {
            d.value.is_none() && (kind == DeclarationKind::Const || kind.is_using() || d.target.is_pattern())
        };
        match declarators.iter().find(needs_value) {
            Some(declarator) => raise_syntax_error(declarator.target.span.start, "Missing initializer in declaration"),
            None => Ok(StmtKind::Declaration(kind, declarators.into_bump_slice())),
        }
    }

    fn parse_declaration_statement(&mut self, kind: DeclarationKind) -> Parsed<StmtKind<'a>> {
        let first = self.parse_first_declarator(kind)?;
        let declaration = self.parse_rest_of_declaration(kind, first)?;
        self.expect_semicolon().map(|()| declaration)
    }

    fn parse_statement(&mut self, allow_labeled_function: bool) -> Parsed<Stmt<'a>> {
        self.check_stack()?;
        let token = *self.get_token();
        let kind = match token.kind {
            Kind::LeftBrace => StmtKind::Block(self.parse_block()?),
            Kind::At => return self.raise_unexpected_token(),
            Kind::Semicolon => self.advance().map(|()| StmtKind::Empty)?,
            Kind::Word if !token.escaped && token.name <= Name::WITH => self.parse_keyword_statement(token.name)?,
            Kind::Word if self.is_at_keyword(Name::LET) && self.peek_token()?.kind == Kind::LeftBracket => {
                return self.raise_error("Lexical declaration cannot appear in a single-statement context");
            }
            Kind::Word if self.is_at_function()? => return self.raise_unexpected_token(),
            Kind::Word if self.is_at_label()? => self.parse_labeled(allow_labeled_function)?,
            _ => self.parse_expression_statement()?,
        };
        Ok(Stmt { kind, position: token.start })
    }

    fn is_at_label(&mut self) -> Parsed<bool> {
        // Most statements start with a name, so rule a label out without scanning another token.
        let next = self.shared.lexer.text.get(self.get_token().end as usize);
        let takes_operand =
            matches!(self.get_token().name, Name::YIELD | Name::AWAIT) && self.function.signature.is_resumable();
        if matches!(next, Some(b'.' | b'(' | b'[' | b'=')) || self.get_token().name.is_reserved() {
            return Ok(false);
        }
        match self.peek_token() {
            Err(_) if takes_operand => Ok(false),
            next => Ok(next?.kind == Kind::Colon),
        }
    }

    fn parse_substatement(&mut self) -> Parsed<StmtRef<'a>> {
        self.parse_statement(false).map(|statement| self.alloc(statement))
    }

    fn parse_expression_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.parse_terminated_expression().map(StmtKind::Expr)
    }

    fn parse_terminated_expression(&mut self) -> Parsed<ExprRef<'a>> {
        let expr = self.parse_expression()?;
        self.expect_semicolon().map(|()| self.alloc(expr))
    }

    /// A keyword, then an expression in parentheses.
    fn parse_keyword_and_condition(&mut self, keyword: Name) -> Parsed<Expr<'a>> {
        self.expect_keyword(keyword)?;
        self.expect(Kind::LeftParen)?;
        let expr = self.parse_expression()?;
        self.expect(Kind::RightParen).map(|()| expr)
    }

    fn parse_keyword_statement(&mut self, keyword: Name) -> Parsed<StmtKind<'a>> {
        match keyword {
            Name::VAR => self.parse_declaration_statement(DeclarationKind::Var),
            Name::IF => {
                let test = self.parse_keyword_and_condition(keyword)?;
                let then = self.parse_if_clause()?;
                let fallback = if self.eat_keyword(Name::ELSE)? { Some(self.parse_if_clause()?) } else { None };
                Ok(StmtKind::If(self.alloc(test), then, fallback))
            }
            Name::FOR | Name::WHILE | Name::DO => {
                self.function.loop_depth += 1;
                let result =
                    if keyword == Name::FOR { self.parse_for_statement() } else { self.parse_while_statement(keyword) };
                self.function.loop_depth -= 1;
                result
            }
            Name::SWITCH => self.parse_switch_statement(),
            Name::TRY => self.try_statement(),
            Name::WITH if self.is_strict() => self.raise_error("Strict mode code may not include a with statement"),
            Name::WITH => {
                let object = self.parse_keyword_and_condition(keyword)?;
                let scope = self.enter_scope(ScopeKind::With);
                self.function.scopes[scope].add_binding(Name::OBJECT, BindingKind::Internal).captured = true;
                let body = self.parse_substatement()?;
                self.leave_scope();
                Ok(StmtKind::With(scope, self.alloc(object), body))
            }
            Name::BREAK | Name::CONTINUE => self.parse_jump_statement(keyword == Name::CONTINUE),
            Name::RETURN if self.is_at_top_level() || self.function.signature.kind == FunctionKind::StaticBlock => {
                self.raise_error("Illegal return statement")
            }
            Name::RETURN => {
                self.advance()?;
                if self.is_at_statement_end() {
                    return self.expect_semicolon().map(|()| StmtKind::Return(None));
                }
                // In an async generator, `return` awaits its operand.
                self.function.suspensions += u32::from(self.function.signature.is_async);
                self.parse_terminated_expression().map(|value| StmtKind::Return(Some(value)))
            }
            Name::THROW => {
                self.advance()?;
                if self.get_token().newline_before {
                    return self.raise_error("Illegal newline after throw");
                }
                self.parse_terminated_expression().map(StmtKind::Throw)
            }
            Name::DEBUGGER => self.advance().and_then(|()| self.expect_semicolon()).map(|()| StmtKind::Empty),
            Name::FUNCTION | Name::CLASS => {
                self.raise_error("A declaration cannot appear in a single-statement context")
            }
            _ => self.parse_expression_statement(),
        }
    }

    fn parse_if_clause(&mut self) -> Parsed<StmtRef<'a>> {
        if !self.is_at_legacy_function()? {
            return self.parse_substatement();
        }
        let position = self.get_position();
        let scope = self.enter_scope(ScopeKind::Block);
        let function = self.parse_statement_or_declaration()?;
        self.leave_scope();
        let body = std::slice::from_ref(self.alloc(function));
        Ok(self.alloc(Stmt { kind: StmtKind::Block(Block { scope, body }), position }))
    }

    fn parse_block(&mut self) -> Parsed<Block<'a>> {
        self.expect(Kind::LeftBrace)?;
        let scope = self.enter_scope(ScopeKind::Block);
        let mut body = self.new_list();
        while !self.eat(Kind::RightBrace)? {
            body.push(self.parse_statement_or_declaration()?);
        }
        self.leave_scope();
        Ok(Block { scope, body: body.into_bump_slice() })
    }

    fn parse_labeled(&mut self, allow_function: bool) -> Parsed<StmtKind<'a>> {
        let outer = self.function.labels.len();
        while self.is_at(Kind::Word) && self.is_at_label()? {
            self.check_stack()?;
            let position = self.get_position();
            let label = self.parse_identifier()?;
            if self.function.labels.iter().any(|&(other, _)| other == label) {
                let label = self.shared.lexer.names.display(label);
                return raise_syntax_error(position, format!("Label '{label}' has already been declared"));
            }
            self.function.labels.push((label, false));
            self.advance()?;
        }
        let is_loop = [Name::FOR, Name::WHILE, Name::DO].into_iter().any(|keyword| self.is_at_keyword(keyword));
        self.function.labels[outer..].iter_mut().for_each(|label| label.1 = is_loop);
        let is_function = allow_function && self.is_at_legacy_function()?;
        let mut body = if is_function { self.parse_statement_or_declaration()? } else { self.parse_statement(false)? };
        for (label, _) in self.function.labels.drain(outer..).rev() {
            body.kind = StmtKind::Labeled(label, self.arena.alloc(body));
        }
        Ok(body.kind)
    }

    fn parse_jump_statement(&mut self, is_continue: bool) -> Parsed<StmtKind<'a>> {
        let position = self.get_position();
        self.advance()?;
        let label = if self.is_at_statement_end() { None } else { Some(self.parse_identifier()?) };
        let function = &self.function;
        let has_target = match label {
            Some(label) => function.labels.iter().any(|&(name, is_loop)| name == label && (is_loop || !is_continue)),
            None => function.loop_depth > 0 || (!is_continue && function.switch_depth > 0),
        };
        if !has_target {
            return raise_syntax_error(
                position,
                if is_continue { "Illegal continue statement" } else { "Illegal break statement" },
            );
        }
        self.expect_semicolon().map(|()| if is_continue { StmtKind::Continue(label) } else { StmtKind::Break(label) })
    }

    fn parse_while_statement(&mut self, keyword: Name) -> Parsed<StmtKind<'a>> {
        let suspensions = self.function.suspensions;
        let first_body = if self.eat_keyword(Name::DO)? { Some(self.parse_statement(false)?) } else { None };
        let test = Some(self.parse_keyword_and_condition(Name::WHILE)?);
        let body = match first_body {
            Some(body) => self.eat(Kind::Semicolon).map(|_| body)?,
            None => self.parse_statement(false)?,
        };
        let suspends = self.function.suspensions != suspensions;
        let node = self.alloc(For { scope: None, init: None, test, update: None, body, suspends });
        Ok(if keyword == Name::DO { StmtKind::DoWhile(node) } else { StmtKind::For(node) })
    }

    fn parse_for_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let suspensions = self.function.suspensions;
        self.advance()?;
        let is_await = self.function.signature.is_async && self.is_at_keyword(Name::AWAIT);
        if is_await {
            self.record_suspension()?;
        }
        self.expect(Kind::LeftParen)?;
        let declaration = self.peek_loop_declaration_kind()?;
        let scope =
            declaration.filter(|&kind| kind != DeclarationKind::Var).map(|_| self.enter_scope(ScopeKind::Block));
        let first = *self.get_token();
        let outer_cover = self.cover_error.take();
        let head = match declaration {
            Some(kind) => Some(self.with_in(false, |parser| parser.parse_first_declarator(kind))?),
            None if self.is_at(Kind::Semicolon) => None,
            None => Some(Declarator { target: self.with_in(false, Self::parse_assignment_or_pattern)?, value: None }),
        };
        let iteration = match () {
            () if self.is_at_keyword(Name::OF) => Some(if is_await { Iteration::AwaitOf } else { Iteration::Of }),
            () if is_await => return self.raise_unexpected_token(),
            () => self.is_at_keyword(Name::IN).then_some(Iteration::In),
        };
        let kind = if let (Some(iteration), Some(head)) = (iteration, head) {
            let is_lone_async = first.is_keyword(Name::ASYNC) && head.target.span.end == first.end && !is_await;
            if declaration.is_none() && iteration != Iteration::In && (first.is_keyword(Name::LET) || is_lone_async) {
                return raise_syntax_error(
                    first.start,
                    "The left-hand side of a for-of loop may not be 'let' or 'async'",
                );
            }
            self.cover_error = outer_cover;
            self.parse_for_each(iteration, scope, declaration, head, suspensions)?
        } else {
            self.raise_cover_error(outer_cover)?;
            let kind = self.with_in(false, |parser| match (declaration, head) {
                (Some(kind), Some(head)) => parser.parse_rest_of_declaration(kind, head),
                (None, Some(head)) => {
                    parser.parse_rest_of_sequence(head.target).map(|e| StmtKind::Expr(parser.alloc(e)))
                }
                (_, None) => Ok(StmtKind::Empty),
            })?;
            self.expect(Kind::Semicolon)?;
            let test = self.parse_optional_clause(Kind::Semicolon)?;
            let update = self.parse_optional_clause(Kind::RightParen)?;
            let init = Some(Stmt { kind, position: first.start });
            let body = self.parse_statement(false)?;
            let suspends = self.function.suspensions != suspensions;
            StmtKind::For(self.alloc(For { scope, init, test, update, body, suspends }))
        };
        scope.inspect(|_| self.leave_scope());
        Ok(kind)
    }

    fn parse_optional_clause(&mut self, close: Kind) -> Parsed<Option<Expr<'a>>> {
        let clause = if self.is_at(close) { None } else { Some(self.parse_expression()?) };
        self.expect(close).map(|()| clause)
    }

    fn parse_for_each(
        &mut self,
        iteration: Iteration,
        scope: Option<ScopeId>,
        declaration: Option<DeclarationKind>,
        head: Declarator<'a>,
        suspensions: u32,
    ) -> Parsed<StmtKind<'a>> {
        let is_var = declaration == Some(DeclarationKind::Var);
        let may_have_value = is_var && iteration == Iteration::In && !self.is_strict() && !head.target.is_pattern();
        if head.value.is_some() && !may_have_value {
            return raise_syntax_error(
                head.target.span.start,
                "A loop variable declaration may not have an initializer.",
            );
        }
        if iteration == Iteration::In && declaration.is_some_and(DeclarationKind::is_using) {
            return self.raise_error("The variable of a for-in loop may not be a using declaration");
        }
        if declaration.is_none() {
            self.validate_assignment_target(&head.target, true)?;
        }
        self.advance()?;
        let subject = if iteration == Iteration::In { self.parse_expression()? } else { self.parse_assignment()? };
        if declaration.is_some() {
            self.mark_initialized(&head.target, is_var);
        }
        self.expect(Kind::RightParen)?;
        let body = self.parse_statement(false)?;
        let suspends = self.function.suspensions != suspensions;
        Ok(StmtKind::ForEach(self.alloc(ForEach {
            iteration,
            scope,
            declaration,
            head,
            operand: subject,
            body,
            suspends,
        })))
    }

    fn parse_switch_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let subject = self.parse_keyword_and_condition(Name::SWITCH)?;
        self.expect(Kind::LeftBrace)?;
        let scope = self.enter_scope(ScopeKind::Switch);
        self.function.switch_depth += 1;
        let mut cases = self.new_list();
        let mut has_default = false;
        while !self.eat(Kind::RightBrace)? {
            if self.is_at_keyword(Name::DEFAULT) && std::mem::replace(&mut has_default, true) {
                return self.raise_error("More than one default clause in switch statement");
            }
            let test = match self.eat_keyword(Name::DEFAULT)? {
                true => None,
                false => Some(self.expect_keyword(Name::CASE).and_then(|()| self.parse_expression())?),
            };
            self.expect(Kind::Colon)?;
            let mut body = self.new_list();
            while !(self.is_at(Kind::RightBrace) || self.is_at_keyword(Name::CASE) || self.is_at_keyword(Name::DEFAULT))
            {
                body.push(self.parse_statement_or_declaration()?);
            }
            cases.push((test, body.into_bump_slice()));
        }
        self.function.switch_depth -= 1;
        self.leave_scope();
        Ok(StmtKind::Switch(self.alloc(Switch { scope, operand: subject, cases: cases.into_bump_slice() })))
    }

    fn try_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance()?;
        let block = self.parse_block()?;
        let catch = if self.eat_keyword(Name::CATCH)? { Some(self.parse_catch_clause()?) } else { None };
        let finally = if self.eat_keyword(Name::FINALLY)? { Some(self.parse_block()?) } else { None };
        if catch.is_none() && finally.is_none() {
            return self.raise_error("Missing catch or finally after try");
        }
        Ok(StmtKind::Try(self.alloc(Try { block, catch, finally })))
    }

    fn parse_catch_clause(&mut self) -> Parsed<Catch<'a>> {
        let scope = self.enter_scope(ScopeKind::CatchParameter);
        let mut parameter = None;
        if self.eat(Kind::LeftParen)? {
            let kind = if self.is_at(Kind::Word) { BindingKind::CatchName } else { BindingKind::Let };
            let target = self.parse_binding_target(kind)?;
            self.mark_initialized(&target, false);
            parameter = Some(target);
            self.expect(Kind::RightParen)?;
        }
        let block = self.parse_block()?;
        self.leave_scope();
        Ok(Catch { scope, parameter, block })
    }
}
