//! Function prologues and epilogues.
//!
//! The three outermost scopes of a function have the same lifetime, so they share one scope cell.

use super::Compiler;
use super::assignment::Mode;
use super::variable::SlotLayout;
use crate::environment::{DynamicObject, Storage, Variable};
use crate::*;
use std::rc::Rc;
use zipp_syntax::ast::{ExprKind, FunctionKind};
use zipp_syntax::scope::{BODY, Binding, BindingKind, OUTER, PARAMETERS, ScopeId};
use zipp_syntax::{Name, Parsed, raise_limit_error};

const MAX_PARAMETERS: usize = 32_767;

impl Compiler<'_, '_> {
    pub(super) fn compile_function(mut self) -> Parsed<Rc<Bytecode>> {
        let function = self.function;
        self.set_position(function.info.span.start);
        let count = function.parameters.iter().filter(|p| !matches!(p.kind, ExprKind::Spread(_))).count();
        if count > MAX_PARAMETERS || self.get_current_depth() > u32::from(u16::MAX) {
            return raise_limit_error(function.info.span.start, "Too many parameters or nested scopes");
        }
        self.allocate_temps(Reg::FIRST_PARAMETER.index() + count);
        if self.options.samples {
            self.emit_runtime_effect(RuntimeOp::Sample, [], 1);
        }
        if function.info.signature.is_resumable() {
            self.compile_resumable_body(Self::compile_prologue_and_body)?;
        } else {
            self.compile_prologue_and_body()?;
        }
        let is_legacy =
            self.get_kind() == FunctionKind::Plain && !self.is_strict() && !function.info.signature.is_resumable();
        let is_inspectable = is_legacy && (self.options.reads_caller || self.out.is_arguments_reference());
        self.out.finish_bytecode(count as u16, is_inspectable)
    }

    fn compile_prologue_and_body(&mut self) -> Parsed<()> {
        if self.shared_info.environment.as_ref().is_some_and(|outer| outer.depth > 0) {
            self.closure_scope = self.allocate_temp();
            self.emit(Instr::ClosureScope { dst: self.closure_scope, callee: Reg::CALLEE });
        }
        if self.get_kind().is_class_constructor() {
            self.emit_if(Predicate::Is(Special::Undefined), true, Reg::NEW_TARGET, |c| {
                let name = String::from_utf8_lossy(&c.shared_info.name);
                c.throw_error(ErrorType::Type, &format!("Class constructor {name} cannot be invoked without 'new'"));
            });
        }
        self.enter_function_scopes()?;
        if self.function.info.signature.is_generator {
            self.emit_initial_yield()?;
        }
        if matches!(self.get_kind(), FunctionKind::Script | FunctionKind::Eval) {
            self.completion = Some(self.emit_special(Special::Undefined));
        }
        if self.get_kind() == FunctionKind::DerivedConstructor
            && matches!(self.shared_info.body, Body::DefaultConstructor)
        {
            self.compile_super_call(Reg::THIS, None)?;
        }
        self.compile_statements(self.function.body)?;
        self.set_position(self.function.info.span.end.saturating_sub(1));
        let value = self.completion.unwrap_or_else(|| self.emit_special(Special::Undefined));
        self.emit_function_exit(value);
        Ok(())
    }

    /// Emits the return of `value`. All enclosing `finally` blocks have already run.
    pub(super) fn emit_function_exit(&mut self, value: Reg) {
        let signature = self.function.info.signature;
        self.with_temp_scope(|c| {
            let mut src = value;
            if signature.kind == FunctionKind::DerivedConstructor {
                c.emit_if(Predicate::Is(Special::Undefined), false, value, |c| c.emit(Instr::Return { src }));
                src = c.emit_read_internal(Name::THIS);
            } else if signature.is_async && !signature.is_generator {
                src = c.allocate_temp();
                c.emit_runtime(RuntimeOp::AsyncResolve, src, [Reg::NEW_TARGET, value], 0);
            } else if signature.is_generator && !signature.is_async {
                src = c.allocate_temp();
                c.finish_generator(src, value);
            }
            c.emit(Instr::Return { src });
        });
    }

    fn get_arguments_binding(&self) -> Option<&Binding> {
        self.function.scopes[PARAMETERS]
            .get_binding(Name::ARGUMENTS)
            .filter(|binding| binding.kind == BindingKind::Arguments)
    }

    /// Returns whether the aliasing between `arguments` and the parameters is observable.
    fn has_mapped_arguments(&self) -> bool {
        let function = self.function;
        let has_writes = || function.scopes[PARAMETERS].bindings.iter().any(|binding| binding.reassigned);
        let may_map = !self.is_strict() && function.simple_parameters && !function.parameters.is_empty();
        may_map && self.get_arguments_binding().is_some_and(|arguments| arguments.escapes || has_writes())
    }

    /// Returns the register in which the caller passes the value of `binding`, if any.
    fn get_incoming_register(&self, binding: &Binding, last_parameter: &hashbrown::HashMap<Name, u16>) -> Option<Reg> {
        match (binding.kind, binding.name) {
            (BindingKind::Internal, Name::THIS) => Some(Reg::THIS),
            (BindingKind::Internal, Name::NEW_TARGET) => self.resumption.is_none().then_some(Reg::NEW_TARGET),
            (BindingKind::Internal | BindingKind::OwnName, _) => Some(Reg::CALLEE),
            (BindingKind::Parameter, name) => {
                last_parameter.get(&name).map(|index| Reg(Reg::FIRST_PARAMETER.0 + index))
            }
            _ => None,
        }
    }

    fn emit_this_binding(&mut self) {
        match self.get_kind() {
            _ if self.function.scopes[OUTER].get_binding(Name::THIS).is_none() => {}
            FunctionKind::DerivedConstructor => self.emit(Instr::LoadSpecial { dst: Reg::THIS, value: Special::Empty }),
            FunctionKind::Script => self.emit_runtime(RuntimeOp::GlobalThis, Reg::THIS, [], 0),
            _ if self.is_strict() => {}
            _ => self.emit_if(Predicate::Object, false, Reg::THIS, |c| {
                c.emit_runtime(RuntimeOp::CoerceThis, Reg::THIS, [Reg::THIS], 0)
            }),
        }
    }

    fn enter_function_scopes(&mut self) -> Parsed<()> {
        let function = self.function;
        self.emit_this_binding();
        let mapped = self.has_mapped_arguments();
        let parameter_names =
            function.parameters.iter().zip(0..).filter_map(|(parameter, index)| match parameter.kind {
                ExprKind::Variable(name) if function.simple_parameters => Some((name, index)),
                _ => None,
            });
        let last_parameter: hashbrown::HashMap<Name, u16> = parameter_names.collect();

        let mut bindings: Vec<(ScopeId, Binding)> = Vec::new();
        for id in [OUTER, PARAMETERS, BODY] {
            let own =
                function.scopes[id].bindings.iter().filter(|binding| id != BODY || !self.is_declared_outside(binding));
            bindings.extend(own.map(|&binding| (id, binding)));
        }
        let count = bindings.len();
        for (_, binding) in &mut bindings {
            let is_mapped = mapped && binding.kind == BindingKind::Parameter;
            binding.captured = is_mapped || self.needs_slot(binding, count);
            binding.reassigned |= is_mapped;
        }
        // A plain `var` starts as `undefined`; one instruction clears all those in registers.
        let is_cleared = |binding: &Binding| binding.kind == BindingKind::Var && !binding.captured;
        let cleared = self.allocate_temps(bindings.iter().filter(|(_, binding)| is_cleared(binding)).count());
        if cleared.count > 0 {
            self.emit(Instr::Clear { registers: cleared });
        }
        let mut cleared = cleared.iter();
        let mut layout = SlotLayout::new(bindings.iter().filter(|(_, b)| b.captured && self.has_dead_zone(b)).count());
        let mut variables: [Vec<Variable>; 3] = Default::default();
        let mut copies = Vec::new();
        for (id, binding) in &bindings {
            let incoming = self.get_incoming_register(binding, &last_parameter);
            let storage = match incoming {
                None if binding.name == Name::NEW_TARGET => Storage::Absent,
                _ if binding.captured => Storage::Slot(layout.allocate_slot(self.has_dead_zone(binding))),
                Some(reg) => Storage::Register(reg),
                None if is_cleared(binding) => Storage::Register(cleared.next().expect("they were counted")),
                None => Storage::Register(self.get_variable_register(binding)),
            };
            if let (Storage::Slot(slot), Some(src)) = (storage, incoming) {
                copies.push((slot, src));
            }
            variables[id.0 as usize].push(self.allocate_variable(binding, storage, false));
        }
        let [for_parameters, for_body] = self
            .needs_variable_objects()
            .map(|needed| needed.then(|| DynamicObject { slot: layout.allocate_slot(false), is_with: false }));
        let cell = self.emit_new_scope(&layout);
        for &(slot, src) in &copies {
            self.emit(Instr::SetScoped { scope: cell.0, src, depth: 0, slot });
        }
        for dynamic in [for_parameters, for_body].into_iter().flatten() {
            let src = self.allocate_temp();
            self.emit_runtime(RuntimeOp::NewVariableObject, src, [], 0);
            self.emit(Instr::SetScoped { scope: cell.0, src, depth: 0, slot: dynamic.slot });
        }
        if mapped {
            self.mapped_scope = cell.0;
            self.out.argument_slots = vec![None; function.parameters.len()];
            for &(slot, src) in copies.iter().filter(|(_, src)| *src >= Reg::FIRST_PARAMETER) {
                self.out.argument_slots[src.index() - Reg::FIRST_PARAMETER.index()] = Some(slot);
            }
        }

        let [outer, parameters, body] = variables;
        if !outer.is_empty() {
            self.push_environment(outer, None, cell);
        }
        self.push_environment(parameters, for_parameters, cell);
        self.declare_arguments(mapped);
        if self.get_kind() == FunctionKind::BaseConstructor {
            self.emit_field_initialization(Reg::THIS);
        }
        if !function.simple_parameters {
            self.bind_parameters()?;
        }
        self.enter_body(body, for_body, cell)
    }

    /// Returns whether a sloppy `eval` can declare variables in the parameter scope and in a separate body scope.
    fn needs_variable_objects(&self) -> [bool; 2] {
        let [in_parameters, in_body] = self.function.scopes.calls_eval;
        match self.get_kind() {
            _ if self.is_strict() => [false; 2],
            FunctionKind::Script | FunctionKind::Eval => [false; 2],
            _ if self.function.simple_parameters => [in_body, false],
            _ => [in_parameters, in_body],
        }
    }

    fn enter_body(&mut self, variables: Vec<Variable>, dynamic: Option<DynamicObject>, cell: (Reg, u32)) -> Parsed<()> {
        let parameters = self.environment.clone().expect("the parameters have an environment");
        let vars = variables.iter().filter(|variable| variable.kind == BindingKind::Var);
        let shadowed: Vec<Variable> = vars.filter_map(|variable| parameters.get_variable(variable.name)).collect();
        self.push_environment(variables, dynamic, cell);
        for parameter in shadowed {
            self.with_temp_scope(|c| {
                let value = c.emit_read_variable(c.resolve_in_environment(&parameters, parameter, u32::MAX));
                c.emit_initialize_variable(c.resolve_variable(parameter.name, u32::MAX), value);
            });
        }
        if self.has_outside_variables() {
            return self.declare_outside();
        }
        if self.get_kind() == FunctionKind::Module {
            self.emit_if(Predicate::Truthy, true, Reg::THIS, |c| {
                c.create_functions(BODY);
                c.emit(Instr::Return { src: Reg::THIS });
            });
        } else {
            self.create_functions(BODY);
        }
        Ok(())
    }

    fn bind_parameters(&mut self) -> Parsed<()> {
        for (parameter, index) in self.function.parameters.iter().zip(0..) {
            self.with_temp_scope(|c| match parameter.kind {
                ExprKind::Spread(target) => {
                    let dst = c.allocate_temp();
                    c.emit(Instr::CollectArguments { dst, from: index.into() });
                    c.bind_value(target, Mode::Initialize, dst)
                }
                _ => c.bind_element(parameter, Mode::Initialize, |_| Ok(Reg(Reg::FIRST_PARAMETER.0 + index))),
            })?;
        }
        Ok(())
    }

    fn declare_arguments(&mut self, mapped: bool) {
        let Some(&binding) = self.get_arguments_binding() else { return };
        let resolved = self.resolve_variable(Name::ARGUMENTS, 0);
        // The actual arguments can replace the object only while they are on the stack and unmodified.
        let parameters = &self.function.scopes[PARAMETERS].bindings;
        let outdated = self.resumption.is_some() || (mapped && parameters.iter().any(|binding| binding.reassigned));
        match resolved.get_register() {
            Some(dst) if !binding.reassigned && !outdated => {
                self.emit(Instr::LoadSpecial { dst, value: Special::Empty });
                self.lazy_arguments = Some(dst);
            }
            _ => self.with_temp_scope(|c| {
                let dst = c.allocate_temp();
                c.create_arguments(dst);
                c.emit_initialize_variable(resolved, dst);
            }),
        }
    }

    fn create_arguments(&mut self, dst: Reg) {
        let exposes_callee = !self.function.info.strict && self.function.simple_parameters;
        let callee = if exposes_callee { Reg::CALLEE } else { Reg::NONE };
        self.with_temp_scope(|c| {
            let list = c.allocate_temp();
            c.emit(Instr::CollectArguments { dst: list, from: 0 });
            c.emit_runtime(RuntimeOp::NewArguments, dst, [list, callee, c.mapped_scope], 0);
        });
    }

    pub(super) fn materialize_if_arguments(&mut self, reg: Reg) {
        if self.lazy_arguments == Some(reg) {
            self.emit_if(Predicate::Is(Special::Empty), true, reg, |c| c.create_arguments(reg));
        }
    }
}
