//! Entering scopes, and reading and writing the variables in them.

use super::Compiler;
use super::literal::NameHint;
use crate::environment::{DynamicObject, Environment, Storage, Variable, iter_chain};
use crate::*;
use std::rc::Rc;
use zipp_syntax::ast::FunctionKind;
use zipp_syntax::scope::{Binding, BindingKind, ScopeId, ScopeKind};
use zipp_syntax::{Name, Parsed};

/// The register count above which further variables are allocated in scope cells.
const MAX_VARIABLE_REGISTERS: u32 = 20_000;

/// The static resolution of a name, which applies if no dynamic object binds it.
#[derive(Clone, Copy)]
pub(super) enum Resolved {
    Global(Name),
    Local { variable: Variable, scope: Reg, depth: u16, checked: bool },
}

impl Resolved {
    /// Returns the variable's register, if it can be read without a TDZ check.
    pub fn get_register(self) -> Option<Reg> {
        match self {
            Resolved::Local { variable: Variable { storage: Storage::Register(reg), .. }, checked: false, .. } => {
                Some(reg)
            }
            _ => None,
        }
    }

    pub fn get_writable_register(self) -> Option<Reg> {
        use BindingKind::{Const, OwnName};
        self.get_register()
            .filter(|_| !matches!(self, Resolved::Local { variable: Variable { kind: Const | OwnName, .. }, .. }))
    }
}

/// The slot allocator of one scope cell. Slots with a temporal dead zone come first.
pub(super) struct SlotLayout {
    next_empty: u32,
    pub empty: u32,
    pub total: u32,
}

impl SlotLayout {
    pub fn new(empty: usize) -> Self {
        SlotLayout { next_empty: 0, empty: empty as u32, total: empty as u32 }
    }

    pub fn allocate_slot(&mut self, starts_empty: bool) -> u32 {
        let counter = if starts_empty { &mut self.next_empty } else { &mut self.total };
        *counter += 1;
        *counter - 1
    }
}

impl Compiler<'_, '_> {
    pub(super) fn has_dead_zone(&self, binding: &Binding) -> bool {
        match binding.kind {
            BindingKind::Let | BindingKind::Const => true,
            BindingKind::Parameter => !self.function.simple_parameters,
            _ => binding.name == Name::THIS && self.get_kind() == FunctionKind::DerivedConstructor,
        }
    }

    pub(super) fn needs_slot(&self, binding: &Binding, siblings: usize) -> bool {
        binding.captured || self.out.next_register as usize + siblings > MAX_VARIABLE_REGISTERS as usize
    }

    pub(super) fn allocate_variable(&self, binding: &Binding, storage: Storage, skippable: bool) -> Variable {
        let always_check = skippable || binding.name == Name::THIS;
        let initialized_at = if always_check { u32::MAX } else { binding.initialized_at };
        let Binding { name, kind, .. } = *binding;
        let fixed = !binding.reassigned || kind == BindingKind::Const;
        Variable { name, kind, storage, fixed, initialized_at: self.has_dead_zone(binding).then_some(initialized_at) }
    }

    /// Allocates a register for `binding`, and sets it to empty if it may be read before its initialization.
    pub(super) fn get_variable_register(&mut self, binding: &Binding) -> Reg {
        if self.has_dead_zone(binding) && binding.read_early {
            self.emit_special(Special::Empty)
        } else {
            self.allocate_temp()
        }
    }

    /// Returns the register that holds the innermost scope cell.
    pub(super) fn get_current_scope(&self) -> Reg {
        self.environment.as_ref().filter(|env| env.level == self.level).map_or(self.closure_scope, |env| env.register)
    }

    /// Returns the slot count of the innermost block's scope cell.
    pub(super) fn count_block_slots(&self) -> u32 {
        let variables = self.environment.iter().flat_map(|environment| environment.variables.iter());
        variables.filter(|variable| matches!(variable.storage, Storage::Slot(_))).count() as u32
    }

    pub(super) fn get_current_depth(&self) -> u32 {
        self.environment.as_ref().map_or(0, |environment| environment.depth)
    }

    /// Creates the cell for `layout` if it has any slots, and returns its register and depth.
    pub(super) fn emit_new_scope(&mut self, layout: &SlotLayout) -> (Reg, u32) {
        if layout.total == 0 {
            return (self.get_current_scope(), self.get_current_depth());
        }
        let parent = self.get_current_scope();
        let dst = self.allocate_temp();
        self.emit(Instr::NewScope { dst, parent, slots: layout.total, empty: layout.empty });
        (dst, self.get_current_depth() + 1)
    }

    pub(super) fn push_environment(
        &mut self,
        mut variables: Vec<Variable>,
        dynamic: Option<DynamicObject>,
        (register, depth): (Reg, u32),
    ) {
        variables.sort_unstable_by_key(|variable| variable.name);
        let parent = self.environment.take();
        let variables = variables.into();
        let level = self.level;
        self.environment = Some(Rc::new(Environment { parent, variables, dynamic, depth, level, register }));
    }

    /// Calls `compile` inside the block scope `id`.
    pub(super) fn with_scope<T>(&mut self, id: ScopeId, compile: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let scope = &self.function.scopes[id];
        let bindings = || scope.bindings.iter().filter(|binding| binding.kind != BindingKind::HoistedVar);
        if bindings().next().is_none() {
            return self.with_temp_scope(compile);
        }
        let outer = self.environment.clone();
        let first_free = self.out.next_register;
        let in_slots: Vec<bool> = bindings().map(|binding| self.needs_slot(binding, scope.bindings.len())).collect();
        let mut layout =
            SlotLayout::new(bindings().zip(&in_slots).filter(|&(b, &slot)| slot && self.has_dead_zone(b)).count());
        let mut variables = Vec::with_capacity(in_slots.len());
        for (binding, in_slot) in bindings().zip(in_slots) {
            let storage = match in_slot {
                true => Storage::Slot(layout.allocate_slot(self.has_dead_zone(binding))),
                false => Storage::Register(self.get_variable_register(binding)),
            };
            variables.push(self.allocate_variable(binding, storage, scope.kind == ScopeKind::Switch));
        }
        let cell = self.emit_new_scope(&layout);
        let dynamic = (scope.kind == ScopeKind::With).then_some(DynamicObject { slot: 0, is_with: true });
        self.push_environment(variables, dynamic, cell);
        self.create_functions(id);
        let result = compile(self);
        (self.environment, self.out.next_register) = (outer, first_free);
        result
    }

    pub(super) fn create_functions(&mut self, id: ScopeId) {
        for &(name, function) in &self.function.scopes[id].functions {
            self.with_temp_scope(|c| {
                let resolved = c.resolve_variable(name, u32::MAX);
                let dst = resolved.get_register().unwrap_or_else(|| c.allocate_temp());
                c.compile_closure(dst, function, NameHint::Variable(name), Reg::NONE);
                c.emit_initialize_variable(resolved, dst);
            });
        }
    }

    /// Returns the register and the number of parent links through which to reach the scope cell of `environment`.
    fn get_scope_access(&self, environment: &Environment) -> (Reg, u16) {
        if environment.level == self.level {
            return (environment.register, 0);
        }
        let closure_depth = self.shared_info.environment.as_ref().map_or(0, |outer| outer.depth);
        (self.closure_scope, (closure_depth - environment.depth) as u16)
    }

    pub(super) fn resolve_in_environment(
        &self,
        environment: &Environment,
        variable: Variable,
        position: u32,
    ) -> Resolved {
        let (scope, depth) = self.get_scope_access(environment);
        let checked = variable.initialized_at.is_some_and(|end| environment.level != self.level || position < end);
        Resolved::Local { variable, scope, depth, checked }
    }

    pub(super) fn resolve_variable(&self, name: Name, position: u32) -> Resolved {
        let found = iter_chain(&self.environment)
            .find_map(|env| Some(self.resolve_in_environment(env, env.get_variable(name)?, position)));
        found.unwrap_or(Resolved::Global(name))
    }

    /// Iterates over the environments whose dynamic objects may shadow `name`, innermost first.
    pub(super) fn iter_dynamic_environments(&self, name: Name) -> impl Iterator<Item = &Rc<Environment>> {
        let is_visible = move |env: &&Rc<Environment>| !name.is_internal() && env.get_variable(name).is_none();
        iter_chain(&self.environment).take_while(is_visible).filter(|env| env.dynamic.is_some())
    }

    /// Resolves `name`, or returns `None` if a dynamic object may shadow it.
    pub(super) fn resolve_static(&self, name: Name, position: u32) -> Option<Resolved> {
        self.iter_dynamic_environments(name).next().is_none().then(|| self.resolve_variable(name, position))
    }

    pub(super) fn load_dynamic_object(&mut self, dst: Reg, environment: &Environment) {
        let (scope, depth) = self.get_scope_access(environment);
        let dynamic = environment.dynamic.expect("it has one");
        self.emit(Instr::GetScoped { dst, scope, depth, slot: dynamic.slot, fixed: true });
    }

    /// Emits the search for the dynamic object that binds `name`. The returned register holds it, or `undefined`.
    pub(super) fn find_dynamic_object(&mut self, name: Name) -> Reg {
        let environments: Vec<_> = self.iter_dynamic_environments(name).cloned().collect();
        let object = self.allocate_temp();
        let found = self.new_label();
        let key = self.add_name(name);
        for environment in environments {
            self.load_dynamic_object(object, &environment);
            self.with_temp_scope(|c| {
                let has = c.allocate_temp();
                c.emit_runtime(RuntimeOp::HasBinding, has, [object], key);
                c.emit_jump_if(Predicate::Truthy, has, found);
            });
        }
        self.load_undefined(object);
        self.bind_label(found);
        object
    }

    pub(super) fn load_unchecked(&mut self, dst: Reg, resolved: Resolved) {
        match resolved {
            Resolved::Global(name) => self.load_global(dst, name, FeedbackSlotKind::GetGlobal),
            Resolved::Local { variable, scope, depth, .. } => match variable.storage {
                Storage::Register(src) => {
                    self.materialize_if_arguments(src);
                    self.emit_mov(dst, src);
                }
                Storage::Slot(slot) => self.emit(Instr::GetScoped { dst, scope, depth, slot, fixed: variable.fixed }),
                Storage::Import { cell, slot } => self.with_temp_scope(|c| {
                    let exporter = c.allocate_temp();
                    c.emit(Instr::GetScoped { dst: exporter, scope, depth, slot: cell, fixed: true });
                    c.emit(Instr::GetScoped { dst, scope: exporter, depth: 0, slot, fixed: variable.fixed });
                }),
                Storage::Absent => self.load_undefined(dst),
            },
        }
    }

    pub(super) fn load_global(&mut self, dst: Reg, name: Name, kind: FeedbackSlotKind) {
        match name {
            Name::UNDEFINED | Name::NEW_TARGET => self.load_undefined(dst),
            Name::THIS => self.emit_runtime(RuntimeOp::GlobalThis, dst, [], 0),
            _ => {
                let key = self.add_name(name);
                let feedback_slot = self.add_feedback_slot(kind, Some(key));
                self.emit(Instr::GetGlobal { dst, site: feedback_slot });
            }
        }
    }

    /// Emits the TDZ check for `resolved`, if it needs one, and returns the register that holds the checked value.
    fn check_initialized(&mut self, resolved: Resolved) -> Option<Reg> {
        let Resolved::Local { variable, checked: true, .. } = resolved else { return None };
        let src = self.allocate_temp();
        let name = self.add_name(variable.name);
        self.load_unchecked(src, resolved);
        self.emit(Instr::CheckInitialized { src, name });
        Some(src)
    }

    pub(super) fn emit_load_variable(&mut self, dst: Reg, resolved: Resolved) {
        self.with_temp_scope(|c| match c.check_initialized(resolved) {
            Some(src) => c.emit_mov(dst, src),
            None => c.load_unchecked(dst, resolved),
        });
    }

    /// Returns a register that holds the value of `resolved`. It may be the variable's own register.
    pub(super) fn emit_read_variable(&mut self, resolved: Resolved) -> Reg {
        self.check_initialized(resolved).unwrap_or_else(|| {
            let dst = resolved.get_register().unwrap_or_else(|| self.allocate_temp());
            self.load_unchecked(dst, resolved);
            dst
        })
    }

    /// Emits a read of a private name or an internal variable, and returns its register.
    pub(super) fn emit_read_internal(&mut self, name: Name) -> Reg {
        self.emit_read_variable(self.resolve_variable(name, 0))
    }

    /// Emits the initialization of the binding `resolved` with `src`.
    pub(super) fn emit_initialize_variable(&mut self, resolved: Resolved, src: Reg) {
        match resolved {
            Resolved::Global(name) => {
                let name = self.add_name(name);
                self.emit_runtime_effect(RuntimeOp::InitGlobalLexical, [src], name);
            }
            Resolved::Local { variable, scope, depth, .. } => match variable.storage {
                Storage::Register(dst) => self.emit_mov(dst, src),
                Storage::Slot(slot) => self.emit(Instr::SetScoped { scope, src, depth, slot }),
                Storage::Absent | Storage::Import { .. } => {}
            },
        }
    }

    pub(super) fn emit_assign_variable(&mut self, resolved: Resolved, src: Reg) {
        self.with_temp_scope(|c| c.check_initialized(resolved));
        match resolved {
            Resolved::Global(name) => {
                let key = self.add_name(name);
                let feedback_slot = self.add_feedback_slot(FeedbackSlotKind::SetGlobal, Some(key));
                self.emit(Instr::SetGlobal { src, site: feedback_slot });
            }
            Resolved::Local { variable, .. } => match variable.kind {
                BindingKind::OwnName if !self.is_strict() => {}
                BindingKind::OwnName | BindingKind::Const => {
                    self.throw_error(ErrorType::Type, "Assignment to constant variable.");
                }
                _ => self.emit_initialize_variable(resolved, src),
            },
        }
    }
}
