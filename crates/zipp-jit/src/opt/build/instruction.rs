//! Dispatches on each bytecode instruction, and lowers those for scopes, suspension and runtime operations.

use super::*;
use zipp_asm::{Cond, FloatUnary};
use zipp_bytecode::coroutine::REGISTERS;
use zipp_bytecode::{Predicate, RegRange, RuntimeOp};
use zipp_vm::realm;
use zipp_vm::scope::Scope;

impl Builder<'_> {
    pub(super) fn build_instruction(&mut self, instr: Instr) {
        if self.cx.options.deopt_stress {
            self.emit_effect(Op::Stress, &[]);
        }
        // `None` leaves the instruction to its slow path.
        let result = match instr {
            Instr::Move { src, .. } => Some(self.get_register(src)),
            Instr::LoadInt { value, .. } => Some(self.make_value(value.into())),
            Instr::LoadSpecial { value, .. } => Some(self.make_value(value.into())),
            Instr::LoadConstant { index, .. } => Some(self.make_value(self.get_frame().code.get_constant(index))),
            Instr::Clear { .. } => Some(self.make_undefined()),
            Instr::Arith { op, lhs, rhs, .. } => {
                self.build_arithmetic(op, self.get_register(lhs), self.get_register(rhs))
            }
            Instr::Unary { op, src, .. } => self.build_unary(op, self.get_register(src)),
            Instr::Compare { op, when, lhs, rhs, .. } => {
                let (test, inputs) = self.build_comparison(op, self.get_register(lhs), self.get_register(rhs));
                Some(self.emit_test(test.with_result(when), &inputs))
            }
            Instr::Test { test, when, src, .. } => {
                let value = self.box_value(self.get_register(src));
                Some(self.emit_test(Test::Predicate(test).with_result(when), &[value]))
            }
            Instr::InstanceOf { value, constructor, site, .. } => {
                Some(self.build_access(site, constructor, None, value))
            }
            Instr::Concat { parts, .. } => {
                let parts: Vec<NodeId> = parts.iter().map(|register| self.get_register(register)).collect();
                Some(self.build_concatenation(&parts))
            }
            Instr::Jump { target } => return self.emit_jump(target),
            Instr::JumpCompare { op, when, lhs, rhs, target } => {
                let (test, inputs) = self.build_comparison(op, self.get_register(lhs), self.get_register(rhs));
                return self.emit_jump_if(test.with_result(when), &inputs, target);
            }
            Instr::JumpTest { test, when, src, target } => {
                return self.build_predicate_jump(test, when, self.get_register(src), target);
            }
            Instr::Switch { src, table } => return self.build_switch(self.get_register(src), table),
            Instr::Loop { head } => return self.build_back_edge(head),
            Instr::Return { src } => return self.build_return(self.get_register(src)),
            Instr::ClosureScope { callee, .. } => Some(self.load_closure_scope(self.get_register(callee))),
            Instr::NewScope { parent, slots, empty, .. } => self.allocate_scope(parent, slots, empty),
            Instr::GetScoped { scope, depth, slot, fixed, .. } => Some(self.load_scope_slot(scope, depth, slot, fixed)),
            Instr::SetScoped { scope, src, depth, slot } => {
                return self.store_scope_slot(scope, depth, slot, self.get_register(src));
            }
            Instr::CheckInitialized { src, .. } => self.may_speculate_on(&[DeoptReason::Missing]).then(|| {
                let value = self.box_value(self.get_register(src));
                self.guard_not_empty(value)
            }),
            Instr::GetGlobal { site, .. } => self.with_feedback_slot(site, |b, site| b.build_global_access(site, None)),
            Instr::SetGlobal { src, site } => {
                self.with_feedback_slot(site, |b, site| b.build_global_access(site, Some(b.get_register(src))))
            }
            Instr::GetNamed { object, site, .. } => Some(self.build_access(site, object, None, Reg::NONE)),
            Instr::SetNamed { object, src, site } => Some(self.build_access(site, object, None, src)),
            Instr::GetKeyed { object, key, site, .. } => Some(self.build_access(site, object, Some(key), Reg::NONE)),
            Instr::SetKeyed { object, key, src, site } => Some(self.build_access(site, object, Some(key), src)),
            Instr::NewObject { capacity, .. } => {
                let shape = self.cx.get_literal_shape(capacity);
                Some(self.allocate_plain_object(shape, &[]))
            }
            Instr::NewArray { items, .. } => {
                let elements: Vec<NodeId> = items.iter().map(|register| self.get_register(register)).collect();
                Some(self.allocate_array(&elements))
            }
            Instr::NewClosure { scope, index, .. } => self.allocate_closure(scope, index),
            Instr::Call { callee, this, args, site, .. } => {
                Some(self.with_feedback_slot(site, |b, site| b.build_call_instruction(callee, this, args, site)))
            }
            Instr::CreateThis { callee, new_target, site, .. } => {
                Some(self.with_feedback_slot(site, |b, site| b.build_create_this(callee, new_target, site)))
            }
            Instr::Construct { callee, this, new_target, args, .. } => {
                let [callee, this, new_target] = [callee, this, new_target].map(|register| self.get_register(register));
                Some(self.build_call(CallHeader { callee, this, new_target }, self.collect_call_arguments(args), None))
            }
            Instr::ArgumentCount { .. } => Some(match self.get_frame().arguments {
                Arguments::Passed { count, .. } => count,
                Arguments::Inlined(ref arguments) => self.make_value(arguments.len().into()),
            }),
            Instr::GetArgument { index, .. } => Some(self.build_get_argument(self.get_register(index))),
            Instr::CollectArguments { from, .. } => Some(self.collect_arguments(from)),
            Instr::SaveRegisters { call, registers } => return self.save_registers(call, registers),
            Instr::RestoreRegisters { call, registers } => return self.restore_registers(call, registers),
            Instr::Runtime { op, a, b, c, n, .. } => self.build_runtime_op(op, [a, b, c], n),
        };
        let result = result.unwrap_or_else(|| self.emit_slow_path());
        instr.for_each_def(|dst| self.set_register(dst, result));
        if !instr.falls_through() {
            self.emit_deopt();
        }
    }

    /// The empty value sends the bytecode to its general path, so it is a correct result for any index.
    fn build_get_argument(&mut self, index: NodeId) -> NodeId {
        let empty = self.make_value(Value::EMPTY);
        if !self.may_speculate_on(&[DeoptReason::NotInt32, DeoptReason::Overflow]) {
            return empty;
        }
        let index = self.convert_to_int32(index);
        self.load_argument(index, empty)
    }

    /// Jumps to `target` if `predicate` gives `when` for `value`.
    fn build_predicate_jump(&mut self, predicate: Predicate, when: bool, value: NodeId, target: u32) {
        if predicate == Predicate::Truthy && self.graph[value].repr == Repr::Float64 {
            let inputs = [self.emit_float64(Op::FloatUnary(FloatUnary::Abs), &[value]), self.graph.make_float64(0.0)];
            return self.emit_jump_if(Test::Float(Cond::Gt).with_result(when), &inputs, target);
        }
        let value = self.box_value(value);
        // `PlainArray` and `FunctionApply` only select fast paths, so false is always a correct result for them.
        let result = match (predicate, self.as_constant(value)) {
            (Predicate::PlainArray, _) => {
                let protector = self.cx.get_protector_watchpoint(&realm::ARRAY_ITERATION);
                if self.try_depend_on(protector) {
                    return self.build_plain_array_jump(when, value, target);
                }
                false
            }
            (Predicate::FunctionApply, None) => {
                let key = zipp_vm::IntoKey::into_key("apply", self.cx);
                let property = self.cx.get_intrinsic(zipp_vm::Intrinsic::FunctionPrototype).peek_property(self.cx, key);
                if let Some(property) =
                    property.filter(|property| zipp_vm::compare::test_predicate(self.cx, predicate, property.value))
                {
                    let inputs = [value, self.make_value(property.value)];
                    return self.emit_jump_if(Test::Identical.with_result(when), &inputs, target);
                }
                false
            }
            (_, Some(constant)) if !constant.is_empty() => {
                zipp_vm::compare::test_predicate(self.cx, predicate, constant)
            }
            _ => return self.emit_jump_if(Test::Predicate(predicate).with_result(when), &[value], target),
        };
        if result == when {
            self.emit_jump(target);
        }
    }

    fn build_plain_array_jump(&mut self, when: bool, value: NodeId, target: u32) {
        let shape = self.cx.get_array_shape();
        let test = self.make_shape_test(shape);
        let not_cell = self.emit_branch(Test::Cell.to_passing(), &[value], self.get_frame().registers.clone());
        let cell = self.emit_pi(Test::Cell.to_passing(), &[value]);
        self.emit_jump_if(test.with_result(when), &[cell], target);
        self.add_local_edge(if when { self.get_frame().pc + 1 } else { target }, not_cell);
    }

    fn build_return(&mut self, value: NodeId) {
        if self.frames.len() > 1 {
            let edge = self.take_edge(vec![value]);
            return self.get_frame_mut().returns.extend(edge);
        }
        let value = self.box_value(value);
        self.emit_terminator(Op::Return, &[value], &[]);
    }

    fn load_closure_scope(&mut self, callee: NodeId) -> NodeId {
        match self.as_constant(callee).and_then(Value::downcast::<Closure>) {
            Some(closure) => self.make_value(closure.scope),
            None => self.emit_load(Field::CLOSURE_SCOPE, callee, Type::SCOPE),
        }
    }

    /// Returns the scope that is `depth` parents above the one in `register`.
    fn load_scope(&mut self, register: Reg, depth: u16) -> NodeId {
        let mut scope = self.declare_type(self.get_register(register), Type::SCOPE);
        for _ in 0..depth {
            scope = match self.as_constant(scope).and_then(Value::downcast::<Scope>) {
                Some(constant) => self.make_value(constant.parent),
                None => self.emit_load(Field::SCOPE_PARENT, scope, Type::SCOPE),
            };
        }
        scope
    }

    /// `is_fixed` says that once the slot has a value other than `undefined`, it keeps it.
    fn load_scope_slot(&mut self, register: Reg, depth: u16, slot: u32, is_fixed: bool) -> NodeId {
        let scope = self.load_scope(register, depth);
        let constant_scope = self.as_constant(scope).and_then(Value::downcast::<Scope>);
        match constant_scope.and_then(|scope| scope.get(slot).to_option()) {
            Some(current) if is_fixed && !current.is_undefined() => self.make_value(current),
            // A variable never returns to its temporal dead zone.
            Some(_) => self.emit_load(Field::from_scope_slot(slot), scope, Type::VALUE),
            None => self.emit_load(Field::from_scope_slot(slot), scope, Type::ANY),
        }
    }

    fn store_scope_slot(&mut self, register: Reg, depth: u16, slot: u32, value: NodeId) {
        let scope = self.load_scope(register, depth);
        let value = self.box_value(value);
        self.emit_store(Field::from_scope_slot(slot), scope, value);
    }

    /// Saves the live registers. It clears the dead ones that another suspension saves, so that their old values can
    /// be collected.
    fn save_registers(&mut self, call: Reg, registers: RegRange) {
        let analysis = self.get_frame().analysis.clone();
        for register in registers.iter().filter(|register| analysis.saved_registers.binary_search(register).is_ok()) {
            let is_live = analysis.liveness.must_save(self.get_frame().pc, register);
            let value = if is_live { self.get_register(register) } else { self.make_undefined() };
            self.store_scope_slot(call, 0, REGISTERS + u32::from(register.0), value);
        }
    }

    /// The restored values have no type, since a slot holds a scope or an enumerator only when the call resumes here.
    /// Their uses declare one, with a `Pi` that cannot move above this point.
    fn restore_registers(&mut self, call: Reg, registers: RegRange) {
        let suspended_call = self.declare_type(self.get_register(call), Type::SCOPE);
        self.set_register(call, suspended_call);
        for register in registers.iter().filter(|&register| register != call) {
            let value =
                self.emit_load(Field::from_scope_slot(REGISTERS + u32::from(register.0)), suspended_call, Type::ANY);
            self.set_register(register, value);
        }
    }

    fn build_runtime_op(&mut self, op: RuntimeOp, operands: [Reg; 3], immediate: u32) -> Option<NodeId> {
        if self.get_type_feedback() == 0 && self.prune_unreached_path() {
            return Some(NO_NODE);
        }
        let [first, second, third] = operands.map(|register| self.get_optional_register(register));
        match (op, self.as_constant(first)) {
            (RuntimeOp::CopyArray, _) => self.allocate_constant_array(immediate),
            (RuntimeOp::NewArguments, _) if self.as_constant(third) == Some(Value::UNDEFINED) => {
                Some(self.allocate_arguments_object(first, second))
            }
            (RuntimeOp::NewRegExp, _) => self.allocate_regexp(immediate),
            (RuntimeOp::Append, _) if self.get_failure_count() == 0 => {
                self.append_elements(first, &[second]).map(|_| self.make_undefined())
            }
            (RuntimeOp::CloneScope, _) => self.clone_scope(first, immediate),
            (RuntimeOp::IteratorClose, _) => self.close_iterator(first, second, third),
            (RuntimeOp::NewGenerator, _) => self.allocate_generator(first, second),
            (RuntimeOp::MarkCold, _) => Some(first),
            (RuntimeOp::Sample, _) => Some(self.build_profiler_sample(first)),
            (RuntimeOp::ForInKey, _) if self.may_speculate_on(&[DeoptReason::Type, DeoptReason::NotInt32]) => {
                Some(self.build_for_in_key(first, second, third))
            }
            (RuntimeOp::IteratorResult, _) => {
                let done = self.make_value((immediate == 1).into());
                Some(self.allocate_iterator_result(first, done))
            }
            (RuntimeOp::TypeOf, Some(constant)) if !constant.is_empty() => {
                Some(self.make_value(self.cx.keys.type_names[constant.get_type_name() as usize].into()))
            }
            (RuntimeOp::TypeOf, _) => {
                let value = self.declare_initialized(first);
                Some(self.emit_tagged(Op::TypeOf, &[value], Type::STRING))
            }
            (RuntimeOp::CreateListFromArrayLike, _) => {
                self.spread_arguments(first, true).map(|values| self.allocate_array(&values))
            }
            (RuntimeOp::ConstructSpread, _) => {
                let [this, new_target] = self.spread_arguments(second, false)?[..] else { return None };
                self.construct_with_list(CallHeader { callee: first, this, new_target }, third)
            }
            (RuntimeOp::CallIterable, _) => {
                let arguments = self.spread_arguments(third, true)?;
                let header = self.make_call_header(first, second);
                Some(self.build_call(header, Arguments::Inlined(arguments), None))
            }
            (RuntimeOp::CallTrailingSpread, _) => {
                let trailing = self.spread_arguments(third, true)?;
                let leading = self.spread_arguments(second, false)?;
                let header = self.make_call_header(first, leading[0]);
                Some(self.build_call(header, Arguments::Inlined([&leading[1..], &trailing].concat()), None))
            }
            (RuntimeOp::GlobalThis | RuntimeOp::CoerceThis, Some(Value::UNDEFINED)) => {
                Some(self.make_value(self.cx.realm.get_global().into()))
            }
            (RuntimeOp::GetPrototype, _) => {
                let object = self.declare_type(first, Type::OBJECT);
                Some(self.load_prototype(object, false))
            }
            _ => None,
        }
    }

    /// Calls the runtime if the profiler has asked for a sample, and returns `value`.
    fn build_profiler_sample(&mut self, value: NodeId) -> NodeId {
        let flag_address = self.cx.get_extension::<zipp_vm::profile::Profile>().get_flag_address();
        let flag_address = self.make_word(flag_address);
        let flag = self.emit_int32_load(Field::new(OperandType::Word, 0, alias::CALLS), flag_address);
        let inputs = [flag, self.graph.make_int32(0)];
        let take_sample = |b: &mut Self| {
            b.mark_cold();
            b.emit_slow_call(alias::CALLS, Type::VALUE);
            value
        };
        self.emit_if_else(Test::Int(Cond::Eq).to_passing(), &inputs, |_, _| value, take_sample)
    }

    /// Has the runtime execute the current instruction.
    pub(super) fn emit_slow_path(&mut self) -> NodeId {
        use RuntimeOp::*;
        let (writes, ty) = match self.get_instruction() {
            Instr::NewScope { .. } | Instr::Runtime { op: CloneScope, .. } => (alias::IMMUTABLE, Type::SCOPE),
            Instr::NewClosure { .. } => (alias::IMMUTABLE, Type::CLOSURE),
            Instr::Runtime { op: CopyArray | NewRegExp | TemplateObject, .. } => (alias::IMMUTABLE, Type::OBJECT),
            Instr::Runtime { op: ForInStart, .. } => (alias::ALL, Type::ENUMERATOR),
            Instr::Compare { .. } | Instr::JumpCompare { .. } => (alias::ALL, Type::BOOLEAN),
            _ => (alias::ALL, Type::VALUE),
        };
        self.emit_slow_call(writes, ty)
    }

    /// Has the runtime execute the current instruction, which is known to write only `writes` and to return a `ty`.
    pub(super) fn emit_slow_call(&mut self, writes: AliasSet, ty: Type) -> NodeId {
        let instr = self.get_instruction();
        self.record_generic_lowering(match instr {
            Instr::Arith { .. } | Instr::Unary { .. } | Instr::Compare { .. } | Instr::JumpCompare { .. } => {
                "its operands are not all numbers or all strings"
            }
            _ => "it has no inline form",
        });
        let code = self.make_word(self.get_frame().code.get_address());
        let pc = self.make_word(self.get_frame().pc as usize);
        let mut operands = [None, None, None, Some(code), Some(pc)];
        for (operand, register) in operands.iter_mut().zip(instr.get_operands()) {
            *operand = Some(self.get_optional_register(register));
        }
        self.emit_call(CallTarget::Runtime(zipp_vm::exec::slow::get_entry(instr) as usize), operands, None, writes, ty)
    }
}
