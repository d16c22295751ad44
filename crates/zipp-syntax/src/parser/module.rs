//! `import` and `export`.

use super::Parser;
use crate::ast::*;
use crate::module::{Export, Imported, ModuleRecord, Phase, Request, Text};
use crate::scope::{BODY, BindingKind};
use crate::token::Kind;
use crate::{Name, Parsed, Span, raise_syntax_error};

impl<'a> Parser<'a, '_, '_> {
    pub(super) fn parse_module(&mut self, span: Span) -> Parsed<Function<'a>> {
        let mut body = self.new_list();
        while !self.is_at(Kind::End) {
            let position = self.get_position();
            let kind = if self.is_at_keyword(Name::EXPORT) {
                self.parse_export_declaration()?
            } else if self.is_at(Kind::At) {
                self.parse_decorated_class()?
            } else if self.is_at_keyword(Name::IMPORT)
                && !matches!(self.peek_token()?.kind, Kind::LeftParen | Kind::Dot)
            {
                self.parse_import_declaration().map(|()| StmtKind::Empty)?
            } else {
                self.parse_statement_or_declaration()?.kind
            };
            body.push(Stmt { kind, position });
        }
        self.share_variables()?;
        self.function.signature.is_async = self.function.suspensions > 0;
        let function = self.finish_function(span, 0, &[], body.into_bump_slice());
        self.get_module_record().shared =
            function.scopes[BODY].bindings.iter().filter(|binding| binding.captured).copied().collect();
        self.get_module_record().shared.sort_unstable_by_key(|binding| binding.name);
        Ok(function)
    }

    fn get_module_record(&mut self) -> &mut ModuleRecord {
        &mut self.shared.module
    }

    /// Marks what linking must reach as captured, and turns exports of imports into indirect ones.
    fn share_variables(&mut self) -> Parsed<()> {
        let record = &mut self.shared.module;
        let scope = &mut self.function.scopes[BODY];
        for binding in &mut scope.bindings {
            binding.captured |=
                binding.kind == BindingKind::BlockFunction || record.imports.contains_key(&binding.name);
        }
        let mut missing = Vec::new();
        for export in record.exports.values_mut() {
            let Export::Local(name, position) = *export else { continue };
            match (record.imports.get(&name), scope.get_mut(name)) {
                (Some(imported), _) => *export = Export::Indirect(imported.clone()),
                (None, Some(binding)) => binding.captured = true,
                (None, None) => missing.push((position, name)),
            }
        }
        missing.into_iter().min().map_or(Ok(()), |(position, name)| {
            raise_syntax_error(
                position,
                format!("Export '{}' is not defined in module", self.shared.lexer.names.display(name)),
            )
        })
    }

    fn parse_string_text(&mut self) -> Parsed<Text> {
        if self.is_at(Kind::String)
            && let ExprKind::String(text) = self.parse_primary()?.kind
        {
            return Ok(text.into());
        }
        self.raise_unexpected_token()
    }

    /// Any word, or a string.
    fn parse_export_name(&mut self) -> Parsed<Text> {
        let token = *self.get_token();
        let text =
            if self.eat(Kind::Word)? { self.get_name_text(token.name).into() } else { self.parse_string_text()? };
        if str::from_utf8(&text).is_ok() {
            Ok(text)
        } else {
            raise_syntax_error(token.start, "Invalid module export name: contains unpaired surrogate")
        }
    }

    /// The specifier, its attributes and the end of the statement.
    fn parse_module_request(&mut self, phase: Phase) -> Parsed<()> {
        let position = self.get_position();
        let specifier = self.parse_string_text()?;
        let mut attributes = Vec::<(Text, Text)>::new();
        if self.eat_keyword(Name::WITH)? {
            self.expect(Kind::LeftBrace)?;
            let mut keys = hashbrown::HashSet::new();
            while !self.eat(Kind::RightBrace)? {
                let key = self.parse_export_name()?;
                if !keys.insert(key.clone()) {
                    return self.raise_error("Import attributes have a duplicate key");
                }
                self.expect(Kind::Colon)?;
                attributes.push((key, self.parse_string_text()?));
                self.expect_separator(Kind::RightBrace)?;
            }
        }
        self.get_module_record().requests.push(Request { specifier, attributes, phase, position });
        self.expect_semicolon()
    }

    /// Belongs to the request that the current statement ends with.
    fn parse_imported(&mut self, name: Option<Text>, position: u32) -> Imported {
        Imported { request: self.get_module_record().requests.len(), name, position }
    }

    fn parse_import_binding(&mut self, name: Option<Text>) -> Parsed<()> {
        let position = self.get_position();
        let local = self.parse_binding_identifier()?;
        let imported = self.parse_imported(name, position);
        self.get_module_record().imports.insert(local, imported);
        self.declare_binding(local, BindingKind::Const, position)
    }

    /// In `import source from from "x"`, `source` is a phase; in `import source from "x"`, it is a name.
    fn is_at_source_phase(&mut self) -> Parsed<bool> {
        let start = self.get_position();
        let next = self.peek_token()?;
        if !self.is_at_keyword(Name::SOURCE) || next.kind != Kind::Word {
            return Ok(false);
        }
        self.advance()?;
        let is_phase = self.peek_token()?.kind == Kind::Word;
        self.shared.lexer.seek(start).map(|()| is_phase)
    }

    fn parse_import_declaration(&mut self) -> Parsed<()> {
        self.advance()?;
        if self.is_at(Kind::String) {
            return self.parse_module_request(Phase::Evaluation);
        }
        let phase = match () {
            () if self.is_at_keyword(Name::DEFER) && self.peek_token()?.kind == Kind::STAR => {
                self.advance().map(|()| Phase::Defer)?
            }
            () if self.is_at_source_phase()? => self.advance().map(|()| Phase::Source)?,
            () => Phase::Evaluation,
        };
        let has_default = self.is_at(Kind::Word);
        if has_default {
            self.parse_import_binding((phase != Phase::Source).then(|| b"default"[..].into()))?;
        }
        if !has_default || (phase != Phase::Source && self.eat(Kind::Comma)?) {
            self.parse_named_imports()?;
        }
        self.expect_keyword(Name::FROM)?;
        self.parse_module_request(phase)
    }

    fn parse_named_imports(&mut self) -> Parsed<()> {
        if self.eat(Kind::STAR)? {
            self.expect_keyword(Name::AS)?;
            return self.parse_import_binding(None);
        }
        self.expect(Kind::LeftBrace)?;
        while !self.eat(Kind::RightBrace)? {
            let name = if self.is_at(Kind::String) || self.peek_token()?.is_keyword(Name::AS) {
                self.parse_export_name().and_then(|name| self.expect_keyword(Name::AS).map(|()| name))?
            } else {
                self.get_name_text(self.get_token().name).into()
            };
            self.parse_import_binding(Some(name))?;
            self.expect_separator(Kind::RightBrace)?;
        }
        Ok(())
    }

    fn add_export(&mut self, name: Text, export: Export, position: u32) -> Parsed<()> {
        if self.get_module_record().exports.contains_key(&name) {
            return raise_syntax_error(position, format!("Duplicate export of '{}'", String::from_utf8_lossy(&name)));
        }
        self.get_module_record().exports.insert(name, export);
        Ok(())
    }

    /// Decorators may stand before `export`.
    fn parse_decorated_class(&mut self) -> Parsed<StmtKind<'a>> {
        let start = self.get_position();
        let decorators = self.parse_decorators()?;
        if !self.eat_keyword(Name::EXPORT)? {
            return self.parse_class_after_decorators(decorators, start, Some(true)).map(StmtKind::Class);
        }
        let is_default = self.eat_keyword(Name::DEFAULT)?;
        let start = self.get_position();
        let class = self.parse_class_after_decorators(decorators, start, (!is_default).then_some(true))?;
        let (local, statement) = self.parse_default_class(class)?;
        let name = if is_default { b"default"[..].into() } else { self.get_name_text(local).into() };
        self.add_export(name, Export::Local(local, start), start).map(|()| statement)
    }

    fn parse_export_declaration(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance()?;
        let position = self.get_position();
        if self.eat_keyword(Name::DEFAULT)? {
            let (local, statement) = self.parse_default_export()?;
            return self
                .add_export(b"default"[..].into(), Export::Local(local, position), position)
                .map(|()| statement);
        }
        if self.eat(Kind::LeftBrace)? {
            return self.parse_export_list().map(|()| StmtKind::Empty);
        }
        if self.eat(Kind::STAR)? {
            let imported = self.parse_imported(None, position);
            if self.eat_keyword(Name::AS)? {
                self.parse_export_name()
                    .and_then(|name| self.add_export(name, Export::Indirect(imported), position))?;
            } else {
                self.get_module_record().star_exports.push(imported.request);
            }
            self.expect_keyword(Name::FROM)?;
            return self.parse_module_request(Phase::Evaluation).map(|()| StmtKind::Empty);
        }
        let statement = self.parse_statement_or_declaration()?.kind;
        let mut names = Vec::new();
        match statement {
            StmtKind::Function(name, _) | StmtKind::Class(&Class { name: Some(name), .. }) => names.push(name),
            StmtKind::Declaration(kind, declarators) if !kind.is_using() => {
                declarators
                    .iter()
                    .for_each(|declarator| declarator.target.for_each_bound_name(&mut |name, _| names.push(name)));
            }
            _ => return raise_syntax_error(position, "Unexpected token after 'export'"),
        }
        for name in names {
            self.add_export(self.get_name_text(name).into(), Export::Local(name, position), position)?;
        }
        Ok(statement)
    }

    fn parse_export_list(&mut self) -> Parsed<()> {
        let mut items = Vec::new();
        while !self.eat(Kind::RightBrace)? {
            let token = *self.get_token();
            let inner = self.parse_export_name()?;
            let outer = if self.eat_keyword(Name::AS)? { self.parse_export_name()? } else { inner.clone() };
            items.push((token, inner, outer));
            self.expect_separator(Kind::RightBrace)?;
        }
        let is_indirect = self.eat_keyword(Name::FROM)?;
        for (token, inner, outer) in items {
            let export = match token.kind {
                _ if is_indirect => Export::Indirect(self.parse_imported(Some(inner), token.start)),
                Kind::Word => {
                    self.check_identifier(token.name, token.start).map(|()| Export::Local(token.name, token.start))?
                }
                _ => return raise_syntax_error(token.start, "Invalid module export name without 'from' clause"),
            };
            self.add_export(outer, export, token.start)?;
        }
        if is_indirect { self.parse_module_request(Phase::Evaluation) } else { self.expect_semicolon() }
    }

    /// Parses a default export. An anonymous one is bound to the internal variable `default`.
    fn parse_default_export(&mut self) -> Parsed<(Name, StmtKind<'a>)> {
        let start = self.get_position();
        if self.is_at_function()? {
            let signature = self.parse_function_keyword()?;
            let position = self.get_position();
            let own = if self.is_at(Kind::Word) { Some((self.parse_binding_identifier()?, position)) } else { None };
            let name = own.map_or(Name::DEFAULT, |own| own.0);
            let id = self.parse_inner_function(signature, start, own)?;
            return self.declare_function(name, id, start).map(|()| (name, StmtKind::Empty));
        }
        if self.is_at_class() {
            return self.parse_class(None).and_then(|class| self.parse_default_class(class));
        }
        let value = self.parse_assignment()?;
        self.expect_semicolon().and_then(|()| self.parse_default_value(value, start))
    }

    fn parse_default_class(&mut self, class: &'a Class<'a>) -> Parsed<(Name, StmtKind<'a>)> {
        match class.name {
            Some(name) => Ok((name, StmtKind::Class(class))),
            None => {
                self.parse_default_value(self.create_node(class.span.start, ExprKind::Class(class)), class.span.start)
            }
        }
    }

    fn parse_default_value(&mut self, value: Expr<'a>, start: u32) -> Parsed<(Name, StmtKind<'a>)> {
        self.declare_binding(Name::DEFAULT, BindingKind::Const, start)?;
        let declarator =
            Declarator { target: self.create_node(start, ExprKind::Variable(Name::DEFAULT)), value: Some(value) };
        Ok((Name::DEFAULT, StmtKind::Declaration(DeclarationKind::Const, std::slice::from_ref(self.alloc(declarator)))))
    }

    /// `import(…)`, with or without a phase, or `import.meta`.
    pub(super) fn parse_import_expression(&mut self) -> Parsed<ExprKind<'a>> {
        let start = self.get_position();
        self.advance()?;
        let phase = match () {
            () if !self.eat(Kind::Dot)? => Phase::Evaluation,
            () if self.eat_keyword(Name::DEFER)? => Phase::Defer,
            () if self.eat_keyword(Name::SOURCE)? => Phase::Source,
            () if self.shared.is_module => return self.expect_keyword(Name::META).map(|()| ExprKind::ImportMeta),
            () => return raise_syntax_error(start, "Cannot use 'import.meta' outside a module"),
        };
        if !self.is_at(Kind::LeftParen) && !self.shared.is_module {
            return raise_syntax_error(start, "Cannot use import statement outside a module");
        }
        let args = self.parse_arguments(false)?;
        if !matches!(args.len(), 1 | 2) || args.iter().any(|arg| matches!(arg.kind, ExprKind::Spread(_))) {
            return raise_syntax_error(start, "import() takes a specifier, and optionally options");
        }
        Ok(ExprKind::Import(phase, args))
    }
}
