//! Identifiers: which words may be one, and what declaring or using one does to the scopes.

use super::Parser;
use crate::ast::{Expr, ExprKind, FunctionId, FunctionKind};
use crate::scope::{Access, BODY, BindingKind, PARAMETERS, Reference, ScopeId, ScopeKind};
use crate::token::Kind;
use crate::{Name, Parsed, raise_syntax_error};

impl<'a> Parser<'a, '_, '_> {
    pub(super) fn check_identifier(&self, name: Name, position: u32) -> Parsed<()> {
        let message = match name {
            _ if name.is_reserved() => "Unexpected reserved word",
            Name::YIELD if self.function.signature.is_generator => "Unexpected reserved word",
            Name::AWAIT if self.function.reserves_await() || self.shared.is_module => "Unexpected reserved word",
            _ if self.is_strict() && name.is_reserved_in_strict_code() => "Unexpected strict mode reserved word",
            _ => return Ok(()),
        };
        raise_syntax_error(position, message)
    }

    pub(super) fn check_assignable(&self, name: Name, position: u32) -> Parsed<()> {
        if self.is_strict() && matches!(name, Name::EVAL | Name::ARGUMENTS) {
            return raise_syntax_error(position, "Unexpected eval or arguments in strict mode");
        }
        Ok(())
    }

    pub(super) fn parse_identifier(&mut self) -> Parsed<Name> {
        let name = self.get_token().name;
        if !self.is_at(Kind::Word) || name.is_reserved() {
            return self.raise_unexpected_token();
        }
        self.check_identifier(name, self.get_position())?;
        self.advance().map(|()| name)
    }

    pub(super) fn parse_binding_identifier(&mut self) -> Parsed<Name> {
        let position = self.get_position();
        let name = self.parse_identifier()?;
        self.check_assignable(name, position).map(|()| name)
    }

    pub(super) fn add_reference(&mut self, name: Name, position: u32, access: Access) {
        let scope = self.function.scope;
        self.function.scopes.references.push(Reference { name, scope, position, access, from_inner_function: false });
    }

    /// A read of the variable whose name was just consumed.
    pub(super) fn create_variable_reference(&mut self, name: Name, start: u32) -> Parsed<Expr<'a>> {
        if name == Name::ARGUMENTS && self.function.context_flags.forbids_arguments {
            return raise_syntax_error(start, "'arguments' is not allowed in class field initializer or static block");
        }
        self.add_reference(name, start, Access::Read);
        Ok(self.create_node(start, ExprKind::Variable(name)))
    }

    pub(super) fn enter_scope(&mut self, kind: ScopeKind) -> ScopeId {
        self.function.scope = self.function.scopes.push_scope(Some(self.function.scope), kind);
        self.function.scope
    }

    pub(super) fn leave_scope(&mut self) {
        self.function.scope = self.function.scopes[self.function.scope].parent.expect("an entered scope has a parent");
    }

    pub(super) fn raise_redeclaration_error<T>(&self, name: Name, position: u32) -> Parsed<T> {
        let name = self.shared.lexer.names.display(name);
        raise_syntax_error(position, format!("Identifier '{name}' has already been declared"))
    }

    pub(super) fn declare_binding(&mut self, name: Name, kind: BindingKind, position: u32) -> Parsed<()> {
        if kind == BindingKind::Var {
            return self.declare_var(name, position);
        }
        if name == Name::LET && matches!(kind, BindingKind::Let | BindingKind::Const) && !self.is_catch_parameter() {
            return raise_syntax_error(position, "let is disallowed as a lexically bound name");
        }
        let id = self.function.scope;
        let scopes = &mut self.function.scopes;
        if scopes[id].find_index(name).is_some() {
            // Whether parameters may repeat is known only after the body.
            return if kind == BindingKind::Parameter {
                Ok(())
            } else {
                self.raise_redeclaration_error(name, position)
            };
        }
        let is_catch_block = |parent: &ScopeId| scopes[*parent].kind == ScopeKind::CatchParameter && parent.0 < id.0;
        let shadowed = scopes[id].parent.filter(|parent| id == BODY || is_catch_block(parent));
        if kind != BindingKind::Internal && shadowed.is_some_and(|parent| scopes[parent].find_index(name).is_some()) {
            return self.raise_redeclaration_error(name, position);
        }
        scopes[id].add_binding(name, kind);
        Ok(())
    }

    fn is_catch_parameter(&self) -> bool {
        self.function.scopes[self.function.scope].kind == ScopeKind::CatchParameter
    }

    fn declare_var(&mut self, name: Name, position: u32) -> Parsed<()> {
        let mut id = self.function.scope;
        loop {
            let scope = &mut self.function.scopes[id];
            match scope.get_binding(name).map(|binding| binding.kind) {
                None if id != BODY => drop(scope.add_binding(name, BindingKind::HoistedVar)),
                None | Some(BindingKind::Var | BindingKind::HoistedVar | BindingKind::CatchName) => {}
                Some(_) => return self.raise_redeclaration_error(name, position),
            }
            match scope.parent.filter(|_| id != BODY) {
                Some(parent) => id = parent,
                None => break,
            }
        }
        self.function.scopes.declare_var(name, self.function.simple_parameters);
        Ok(())
    }

    /// Records that the declaration that was just parsed initializes the variables in `target`.
    pub(super) fn mark_initialized(&mut self, target: &Expr<'a>, is_var: bool) {
        let end = self.shared.lexer.previous_end;
        target.for_each_bound_name(&mut |name, _| {
            if is_var {
                self.mark_var_initialized(name);
            } else if let Some(binding) = self.function.scopes[self.function.scope].get_mut(name) {
                (binding.has_initializer, binding.initialized_at) = (true, end);
            }
        });
    }

    fn mark_var_initialized(&mut self, name: Name) {
        let function = &mut self.function;
        let shadows_parameter = name == Name::ARGUMENTS || function.scopes[PARAMETERS].find_index(name).is_some();
        let binding = function.scopes.declare_var(name, function.simple_parameters);
        binding.reassigned |= binding.has_initializer || function.loop_depth > 0 || shadows_parameter;
        binding.has_initializer = true;
        // The value may go to a catch parameter of the same name instead.
        let catch = function.scopes.iter_chain(function.scope).find(|&id| {
            let scope = &function.scopes[id];
            scope.kind == ScopeKind::CatchParameter
                && scope.get_binding(name).is_some_and(|b| b.kind == BindingKind::CatchName)
        });
        if catch.is_some() {
            self.add_reference(name, u32::MAX, Access::Write);
        }
    }

    pub(super) fn declare_function(&mut self, name: Name, id: FunctionId, position: u32) -> Parsed<()> {
        let scope = self.function.scope;
        if scope == BODY && self.function.signature.kind != FunctionKind::Module {
            self.declare_var(name, position)?;
            self.mark_var_initialized(name);
        } else {
            let is_legacy = |parser: &Self, id: FunctionId| {
                !parser.is_strict() && !parser.inner[id.0 as usize].signature.is_resumable()
            };
            let block = &self.function.scopes[scope];
            let earlier =
                block.find_index(name).and_then(|_| block.functions.iter().rfind(|function| function.0 == name));
            if earlier.is_some_and(|&(_, earlier)| is_legacy(self, earlier) && is_legacy(self, id)) {
                self.add_reference(name, position, Access::Write);
            } else {
                self.declare_binding(name, BindingKind::BlockFunction, position)?;
            }
            if is_legacy(self, id) {
                self.function.scopes.hoisted_functions.push((name, scope, id));
            }
        }
        self.function.scopes[scope].functions.push((name, id));
        Ok(())
    }

    pub(super) fn record_direct_eval(&mut self) {
        let function = &mut self.function;
        function.scopes.eval_scopes.push((function.scope, true));
        function.scopes.calls_eval[usize::from(!function.in_parameters)] = true;
    }

    pub(super) fn is_at_top_level(&self) -> bool {
        matches!(self.function.signature.kind, FunctionKind::Script | FunctionKind::Module | FunctionKind::Eval)
    }
}
