//! Declarations that a script or a sloppy `eval` makes outside itself, and Annex B's block functions.

use super::Compiler;
use super::literal::NameHint;
use super::variable::Resolved;
use crate::environment::{Environment, iter_chain};
use crate::*;
use std::rc::Rc;
use zipp_syntax::ast::{FunctionId, FunctionKind};
use zipp_syntax::scope::{BODY, Binding, BindingKind};
use zipp_syntax::{Name, Parsed, raise_syntax_error};

/// The environment in which a `var` of top-level code is declared.
enum HoistTarget {
    Global,
    /// The calling function already has the variable.
    Existing(Resolved),
    Object(Rc<Environment>),
    /// A lexical declaration of the same name prevents hoisting.
    Blocked,
}

impl Compiler<'_, '_> {
    pub(super) fn has_outside_variables(&self) -> bool {
        self.get_kind() == FunctionKind::Script || (self.get_kind() == FunctionKind::Eval && !self.function.info.strict)
    }

    pub(super) fn is_declared_outside(&self, binding: &Binding) -> bool {
        if self.get_kind() == FunctionKind::Module {
            return binding.captured;
        }
        self.has_outside_variables() && (binding.kind == BindingKind::Var || self.get_kind() == FunctionKind::Script)
    }

    fn get_hoist_target(&self, name: Name) -> HoistTarget {
        for environment in iter_chain(&self.shared_info.environment) {
            let holds_vars = environment.dynamic.is_some_and(|dynamic| !dynamic.is_with);
            match environment.get_variable(name) {
                None if holds_vars => return HoistTarget::Object(environment.clone()),
                None => {}
                Some(variable) => match variable.kind {
                    BindingKind::CatchName => {}
                    BindingKind::Var | BindingKind::Parameter | BindingKind::Arguments
                        if variable.initialized_at.is_none() && !self.is_in_parameters_of(environment) =>
                    {
                        return HoistTarget::Existing(self.resolve_in_environment(environment, variable, u32::MAX));
                    }
                    _ => return HoistTarget::Blocked,
                },
            }
        }
        HoistTarget::Global
    }

    /// Returns whether this `eval` was called from a parameter initializer of `environment`.
    fn is_in_parameters_of(&self, environment: &Environment) -> bool {
        environment.variables.iter().any(|v| v.kind == BindingKind::Parameter && v.initialized_at.is_some())
    }

    pub(super) fn declare_outside(&mut self) -> Parsed<()> {
        let scopes = &self.function.scopes;
        let functions: hashbrown::HashSet<Name> = scopes[BODY].functions.iter().map(|function| function.0).collect();
        let hoisted = scopes.hoisted_functions.iter().map(|function| (function.0, GlobalKind::Hoisted));
        let declared = scopes[BODY].bindings.iter().filter(|binding| self.is_declared_outside(binding));
        let mut declarations: Vec<(Name, GlobalKind)> = hoisted
            .chain(declared.map(|binding| match binding.kind {
                BindingKind::Let => (binding.name, GlobalKind::Let),
                BindingKind::Const => (binding.name, GlobalKind::Const),
                _ if functions.contains(&binding.name) => (binding.name, GlobalKind::Function),
                _ => (binding.name, GlobalKind::Var),
            }))
            .collect();
        declarations.sort_by_key(|&(_, kind)| kind == GlobalKind::Var);
        for (name, kind) in declarations {
            let key = self.add_name(name);
            match self.get_hoist_target(name) {
                HoistTarget::Global => self.out.globals.push((key, kind)),
                HoistTarget::Object(environment) => self.with_temp_scope(|c| {
                    let object = c.allocate_temp();
                    c.load_dynamic_object(object, &environment);
                    c.emit_runtime_effect(RuntimeOp::DeclareVariable, [object], key);
                }),
                HoistTarget::Blocked if kind != GlobalKind::Hoisted => {
                    let name = String::from_utf8_lossy(&self.get_name_text(name)).into_owned();
                    return raise_syntax_error(0, format!("Identifier '{name}' has already been declared"));
                }
                HoistTarget::Existing(_) | HoistTarget::Blocked => {}
            }
        }
        if !self.out.globals.is_empty() {
            self.emit_runtime_effect(RuntimeOp::DeclareGlobals, [], 0);
        }
        for &(name, function) in &scopes[BODY].functions {
            self.with_temp_scope(|c| {
                let value = c.allocate_temp();
                c.compile_closure(value, function, NameHint::Variable(name), Reg::NONE);
                c.store_outside(name, value, RuntimeOp::InitGlobalFunction);
            });
        }
        Ok(())
    }

    fn store_outside(&mut self, name: Name, value: Reg, global_op: RuntimeOp) {
        let key = self.add_name(name);
        match self.get_hoist_target(name) {
            HoistTarget::Global => self.emit_runtime_effect(global_op, [value], key),
            HoistTarget::Existing(resolved) => self.emit_initialize_variable(resolved, value),
            HoistTarget::Object(environment) => {
                let object = self.allocate_temp();
                self.load_dynamic_object(object, &environment);
                self.set_named(FeedbackSlotKind::Set, object, key, value);
            }
            HoistTarget::Blocked => {}
        }
    }

    /// Compiles a function declaration statement, which copies a block function to its hoisted `var`, if any.
    pub(super) fn hoist_block_function(&mut self, name: Name, id: FunctionId) {
        let hoisted = &self.function.scopes.hoisted_functions;
        if hoisted.binary_search_by_key(&id.0, |function| function.2.0).is_err() {
            return;
        }
        let value = self.emit_read_variable(self.resolve_variable(name, u32::MAX));
        if self.has_outside_variables() {
            return self.store_outside(name, value, RuntimeOp::SetHoistedGlobal);
        }
        let var_in = |env: &Rc<Environment>| {
            let variable = env.get_variable(name).filter(|variable| variable.kind == BindingKind::Var)?;
            Some(self.resolve_in_environment(env, variable, u32::MAX))
        };
        let resolved = iter_chain(&self.environment).find_map(var_in).expect("scope analysis declared it");
        self.emit_initialize_variable(resolved, value);
    }
}
