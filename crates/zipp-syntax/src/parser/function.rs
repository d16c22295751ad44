//! Functions. Each inner one is parsed in an arena of its own, which is dropped at its end.
//!
//! An arrow function's parameters are first parsed as an expression. At the `=>`, the parser
//! discards the references that it recorded and parses them again as parameters.

use super::{FunctionState, Parser};
use crate::ast::*;
use crate::scope::{Access, BODY, BindingKind, PARAMETERS, Reference};
use crate::token::Kind;
use crate::{Arena, Name, Parsed, Span, raise_syntax_error};
use std::rc::Rc;

/// The state of the current function's scope analysis, to which the parser can roll back.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    references: u32,
    inner: u32,
    evals: u32,
    suspensions: u32,
    calls_eval: [bool; 2],
}

impl<'a> Parser<'a, '_, '_> {
    #[inline]
    pub(super) fn create_checkpoint(&self) -> Checkpoint {
        let scopes = &self.function.scopes;
        Checkpoint {
            references: scopes.references.len() as u32,
            inner: self.inner.len() as u32,
            evals: scopes.eval_scopes.len() as u32,
            suspensions: self.function.suspensions,
            calls_eval: scopes.calls_eval,
        }
    }

    #[inline]
    pub(super) fn is_known_arrow(&self, start: u32) -> bool {
        let is_next = |info: &Rc<FunctionInfo>| info.span.start == start && info.signature.kind == FunctionKind::Arrow;
        self.preparsed.get(self.inner.len()).is_some_and(is_next)
            || (self.is_at(Kind::LeftParen) && self.shared.arrow_starts.contains(&start))
    }

    /// Whether `head` and the current token can only be the start of an arrow function.
    #[inline]
    pub(super) fn is_arrow_ahead(&self, head: &Expr) -> bool {
        let token = self.get_token();
        let is_async = !head.parenthesized && matches!(head.kind, ExprKind::Variable(Name::ASYNC));
        token.kind == Kind::Arrow
            || (is_async && token.kind == Kind::Word && !token.newline_before && self.is_arrow_after_word())
    }

    fn is_arrow_after_word(&self) -> bool {
        let mut names = crate::Names::default();
        let mut lexer = crate::lexer::Lexer::new(self.shared.lexer.text, &mut names);
        lexer.seek(self.get_token().end).is_ok() && lexer.token.kind == Kind::Arrow
    }

    pub(super) fn parse_arrow_function(&mut self, start: u32, checkpoint: Checkpoint) -> Parsed<Expr<'a>> {
        if self.function.suspensions != checkpoint.suspensions {
            return raise_syntax_error(start, "Yield and await expressions are not allowed in formal parameters");
        }
        if self.inner.len() > checkpoint.inner as usize || self.function.in_parameters {
            self.shared.arrow_starts.insert(start);
        }
        self.inner.truncate(checkpoint.inner as usize);
        let scopes = &mut self.function.scopes;
        scopes.references.truncate(checkpoint.references as usize);
        scopes.eval_scopes.truncate(checkpoint.evals as usize);
        scopes.calls_eval = checkpoint.calls_eval;
        self.shared.lexer.seek(start)?;
        let is_async = self.is_at_keyword(Name::ASYNC) && {
            let next = self.peek_token()?;
            next.kind != Kind::Arrow && !next.newline_before && self.eat(Kind::Word)?
        };
        let id = self.parse_inner_function(
            Signature { is_async, ..Signature::from_kind(FunctionKind::Arrow) },
            start,
            None,
        )?;
        Ok(self.create_node(start, ExprKind::Function(id)))
    }

    pub(super) fn is_at_function(&mut self) -> Parsed<bool> {
        if self.is_at_keyword(Name::ASYNC) {
            return self.peek_token().map(|next| next.is_keyword(Name::FUNCTION) && !next.newline_before);
        }
        Ok(self.is_at_keyword(Name::FUNCTION))
    }

    pub(super) fn parse_function_keyword(&mut self) -> Parsed<Signature> {
        let is_async = self.eat_keyword(Name::ASYNC)?;
        self.expect_keyword(Name::FUNCTION)?;
        Ok(Signature { is_async, is_generator: self.eat(Kind::STAR)?, ..Signature::from_kind(FunctionKind::Plain) })
    }

    /// A function that starts with `function` or `async function`.
    pub(super) fn parse_function(&mut self, is_declaration: bool) -> Parsed<(Option<Name>, FunctionId)> {
        let start = self.get_position();
        let mut signature = self.parse_function_keyword()?;
        let token = *self.get_token();
        let name = if is_declaration {
            Some(self.parse_binding_identifier()?)
        } else {
            // An expression's name follows its own rules for `yield` and `await`, so its own parser checks it.
            signature.own_name = self.eat(Kind::Word)?.then_some(token.name);
            signature.own_name
        };
        Ok((name, self.parse_inner_function(signature, start, name.map(|name| (name, token.start)))?))
    }

    pub(super) fn parse_dynamic_function(&mut self, parameters_end: u32) -> Parsed<Function<'a>> {
        let signature = self.parse_function_keyword()?;
        self.expect(Kind::Word)?;
        self.function = FunctionState::new(signature, self.function.context_flags);
        let parameters_start = self.get_position();
        let parameters = self.parse_parameters()?;
        if self.shared.lexer.previous_end != parameters_end {
            return self.raise_error("Arg string terminates parameters early");
        }
        let body = self.parse_braced_body(parameters, None)?;
        self.expect(Kind::RightBrace)?;
        if !self.is_at(Kind::End) {
            return self.raise_unexpected_token();
        }
        Ok(self.finish_function(self.get_span_from(0), parameters_start, parameters, body))
    }

    /// The state for a function of this kind, written here.
    pub(super) fn create_inner_state(&self, signature: Signature) -> FunctionState {
        let mut state = FunctionState::new(signature, self.function.context_flags.for_function(signature.kind));
        state.await_reserved_in_parameters = signature.kind == FunctionKind::Arrow && self.function.reserves_await();
        state
    }

    /// Checks a function from its parameters on, or skips it if an earlier parse has.
    pub(super) fn parse_inner_function(
        &mut self,
        signature: Signature,
        start: u32,
        name: Option<(Name, u32)>,
    ) -> Parsed<FunctionId> {
        self.check_stack()?;
        let info = if let Some(info) = self.preparsed.get(self.inner.len()) {
            self.shared.lexer.seek(info.span.end)?;
            info.clone()
        } else {
            let arena = Arena::with_capacity(2000);
            let state = self.create_inner_state(signature);
            let last_assignment = self.shared.last_assignment;
            let mut parser = Parser::new(self.shared, &arena, state, &[]);
            parser.allow_in = self.allow_in;
            let info = parser.parse_parameters_and_body(start, name)?.info;
            self.shared.last_assignment = last_assignment;
            info
        };
        if signature.kind == FunctionKind::Arrow {
            self.check_arrow_parameter_names(&info)?;
        }
        self.capture_free_names(&info);
        self.inner.push(info);
        Ok(FunctionId(self.inner.len() as u32 - 1))
    }

    /// `async yield => 0` is the one form whose parameter was not first parsed as an expression here.
    fn check_arrow_parameter_names(&self, info: &FunctionInfo) -> Parsed<()> {
        let rest = &self.shared.lexer.text[info.parameters_start as usize..];
        let is_yield = rest.strip_prefix(b"yield").is_some_and(|rest| matches!(rest, [b' ' | b'=', ..]));
        if is_yield { self.check_identifier(Name::YIELD, info.parameters_start) } else { Ok(()) }
    }

    /// Records the free names of the inner function `info` as references from the current scope.
    pub(super) fn capture_free_names(&mut self, info: &FunctionInfo) {
        let scope = self.function.scope;
        let scopes = &mut self.function.scopes;
        scopes.references.extend(info.free_names.iter().map(|free| Reference {
            name: free.name,
            scope,
            position: free.position,
            access: if free.written { Access::Write } else { Access::Read },
            from_inner_function: true,
        }));
        if info.contains_eval {
            scopes.eval_scopes.push((scope, info.signature.kind.inherits_this()));
        }
    }

    pub(super) fn parse_parameters_and_body(&mut self, start: u32, name: Option<(Name, u32)>) -> Parsed<Function<'a>> {
        let kind = self.function.signature.kind;
        let parameters_start = self.get_position();
        let parameters = if kind == FunctionKind::StaticBlock { &[] } else { self.parse_parameters()? };
        if kind == FunctionKind::Arrow {
            if self.get_token().newline_before {
                return self.raise_unexpected_token();
            }
            self.expect(Kind::Arrow)?;
        }
        let body = if kind == FunctionKind::Arrow && !self.is_at(Kind::LeftBrace) {
            self.check_parameters(parameters, None)?;
            let position = self.get_position();
            let value = self.parse_assignment()?;
            std::slice::from_ref(self.alloc(Stmt { kind: StmtKind::Return(Some(self.alloc(value))), position }))
        } else {
            let body = self.parse_braced_body(parameters, name)?;
            self.expect(Kind::RightBrace).map(|()| body)?
        };
        Ok(self.finish_function(self.get_span_from(start), parameters_start, parameters, body))
    }

    fn parse_parameters(&mut self) -> Parsed<&'a [Expr<'a>]> {
        (self.function.scope, self.function.in_parameters) = (PARAMETERS, true);
        let mut parameters = self.new_list();
        if self.function.signature.kind == FunctionKind::Arrow && self.is_at(Kind::Word) {
            parameters.push(self.parse_binding_name(BindingKind::Parameter)?);
        } else {
            self.expect(Kind::LeftParen)?;
            while !self.eat(Kind::RightParen)? {
                let element =
                    |parser: &mut Self| parser.parse_binding_element(BindingKind::Parameter, Kind::RightParen);
                parameters.push(self.with_in(true, element)?);
                self.expect_separator(Kind::RightParen)?;
            }
        }
        (self.function.scope, self.function.in_parameters) = (BODY, false);
        self.function.simple_parameters = parameters.iter().all(|p| matches!(p.kind, ExprKind::Variable(_)));
        match (self.function.signature.kind, &parameters[..]) {
            (FunctionKind::Method(MethodKind::Getter), [_, ..]) => {
                self.raise_error("Getter must not have any parameters.")
            }
            (FunctionKind::Method(MethodKind::Setter), [] | [_, _, ..] | [Expr { kind: ExprKind::Spread(_), .. }]) => {
                self.raise_error("Setter must have exactly one parameter.")
            }
            _ => Ok(parameters.into_bump_slice()),
        }
    }

    /// Stops at the closing brace.
    fn parse_braced_body(&mut self, parameters: &[Expr<'a>], name: Option<(Name, u32)>) -> Parsed<&'a [Stmt<'a>]> {
        self.expect(Kind::LeftBrace)?;
        let body = self.with_in(true, |parser| parser.parse_function_statements(Kind::RightBrace))?;
        self.check_parameters(parameters, name).map(|()| body)
    }

    /// Applies the rules that depend on whether the body turned out to be strict.
    fn check_parameters(&self, parameters: &[Expr<'a>], name: Option<(Name, u32)>) -> Parsed<()> {
        let function = &self.function;
        let check = |name, at| self.check_identifier(name, at).and_then(|()| self.check_assignable(name, at));
        if let Some((name, position)) = name
            && (self.is_strict() && name != Name::AWAIT || function.signature.own_name.is_some())
        {
            check(name, position)?;
        }
        let mut count = 0;
        let mut result = Ok(());
        for parameter in parameters {
            parameter.for_each_bound_name(&mut |name, position| {
                count += 1;
                if result.is_ok() {
                    result = check(name, position);
                }
            });
        }
        let may_repeat =
            !self.is_strict() && function.simple_parameters && function.signature.kind == FunctionKind::Plain;
        if !may_repeat && count > function.scopes[PARAMETERS].bindings.len() {
            return raise_syntax_error(
                find_duplicate_parameter(parameters).unwrap_or(parameters[0].span.start),
                "Duplicate parameter name not allowed in this context",
            );
        }
        result
    }

    /// A directive prologue and the statements after it, up to `close`.
    pub(super) fn parse_function_statements(&mut self, close: Kind) -> Parsed<&'a [Stmt<'a>]> {
        let mut body = self.new_list();
        let mut legacy_octal = None;
        while self.is_at(Kind::String) {
            let token = *self.get_token();
            let statement = self.parse_statement_or_declaration()?;
            body.push(statement);
            let StmtKind::Expr(&Expr { kind: ExprKind::String(text), .. }) = statement.kind else { break };
            legacy_octal = legacy_octal.or(token.legacy_octal.then_some(token.start));
            if text == b"use strict" && !token.escaped {
                if !self.function.simple_parameters {
                    return raise_syntax_error(
                        token.start,
                        "Illegal 'use strict' directive in function with non-simple parameter list",
                    );
                }
                if let Some(position) = legacy_octal {
                    return raise_syntax_error(position, "Octal escape sequences are not allowed in strict mode.");
                }
                self.function.context_flags.strict = true;
            }
        }
        while !self.is_at(close) {
            body.push(self.parse_statement_or_declaration()?);
        }
        Ok(body.into_bump_slice())
    }

    pub(super) fn finish_function(
        &mut self,
        span: Span,
        parameters_start: u32,
        parameters: &'a [Expr<'a>],
        body: &'a [Stmt<'a>],
    ) -> Function<'a> {
        let top_level = self.is_at_top_level();
        let FunctionState { signature, simple_parameters, .. } = self.function;
        if signature.kind.is_class_constructor() {
            self.add_reference(Name::THIS, span.start, Access::Read);
        }
        let mut scopes = std::mem::take(&mut self.function.scopes);
        scopes.hoist_block_functions(top_level);
        let mut free = scopes.resolve_references(signature);
        let contains_eval = !scopes.eval_scopes.is_empty();
        let uses_home = contains_eval || free.iter().any(|free| free.name == Name::HOME);
        if !signature.kind.inherits_this() {
            free.retain(|free| free.name != Name::HOME);
        }
        let is_required = |parameter: &&Expr| !matches!(parameter.kind, ExprKind::Assign(..) | ExprKind::Spread(_));
        let info = Rc::new(FunctionInfo {
            signature,
            strict: self.is_strict(),
            span,
            parameters_start,
            length: parameters.iter().take_while(is_required).count() as u32,
            contains_eval,
            uses_home_object: uses_home,
            free_names: free.into(),
            // An initializer's inner functions are listed with those of the function around its class.
            inner: if signature.kind == FunctionKind::Initializer { [].into() } else { self.inner.drain(..).collect() },
        });
        Function { info, parameters, simple_parameters, body, scopes }
    }
}

/// Returns the position of the first name in `parameters` that repeats an earlier one.
#[cold]
fn find_duplicate_parameter(parameters: &[Expr]) -> Option<u32> {
    let mut names = hashbrown::HashSet::new();
    let mut duplicate = None;
    for parameter in parameters {
        parameter.for_each_bound_name(&mut |name, position| {
            if !names.insert(name) {
                duplicate.get_or_insert(position);
            }
        });
    }
    duplicate
}
