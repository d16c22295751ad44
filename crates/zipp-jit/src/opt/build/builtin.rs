//! Builtins that are lowered to a few nodes. Each speculates on its arguments, and is called normally if that fails.

use super::control::OnFailure;
use super::transpiler::IS_OBJECT;
use super::*;
use zipp_asm::{Alu, Cond};
use zipp_bytecode::coroutine::ResumeMode;
use zipp_bytecode::{Predicate, Special, TypeName};
use zipp_vm::cache::FeedbackSlot;
use zipp_vm::{BuiltinId, CellKind};

/// `push` is lowered for up to this many arguments, and `includes` and `indexOf` for a literal of up to this many strings.
const MAX_UNROLLED_ELEMENTS: usize = 8;

impl Builder<'_> {
    /// Counts the current call's deopts, other than those of the guard on its target.
    pub(super) fn count_builtin_failures(&self) -> u32 {
        let history = self.get_deopt_history();
        history.count_failures() - history.count_reasons(&[DeoptReason::Identity])
    }

    /// Returns `None` if the call needs the builtin's native code.
    pub(super) fn build_builtin(
        &mut self,
        builtin: BuiltinId,
        header: CallHeader,
        arguments: &[NodeId],
        site: Option<&FeedbackSlot>,
    ) -> Option<NodeId> {
        let CallHeader { callee, this, new_target } = header;
        let undefined = self.make_undefined();
        let first_or_undefined = arguments.first().copied().unwrap_or(undefined);
        // Most lowerings have no weaker form to fall back on after a deopt.
        let has_never_failed = self.count_builtin_failures() == 0;
        let call_native = |b: &mut Self| b.emit_native_call(header, Arguments::Inlined(arguments.to_vec()));
        let call_variant = |b: &mut Self| b.call_typed_variant(header, arguments).unwrap_or_else(|| call_native(b));
        let call_function = |b: &mut Self, callee, this, arguments| {
            b.build_call(CallHeader { callee, this, new_target: undefined }, Arguments::Inlined(arguments), site)
        };
        Some(match (builtin, arguments) {
            (BuiltinId::ArrayConstructor, [] | [_]) if !self.cx.has_many_realms() => {
                let may_be_int32 = |&length: &NodeId| {
                    self.graph[length].ty == Type::INT32
                        || (has_never_failed && self.graph[length].ty.intersects(Type::INT32))
                };
                arguments.iter().all(may_be_int32).then_some(())?;
                let shape = match [undefined, callee].contains(&new_target) {
                    true => self.cx.get_array_shape(),
                    false => {
                        let prototype = self.find_constant_prototype(new_target)?.as_object()?;
                        zipp_vm::object::Array::get_shape(self.cx, prototype)
                    }
                };
                let length = arguments.first().copied().unwrap_or_else(|| self.graph.make_int32(0));
                self.allocate_array_of_length(shape, length)
            }
            _ if new_target != undefined => return None,
            (BuiltinId::ArrayCreate, &[constructor, length]) if constructor == undefined && has_never_failed => {
                let shape = self.cx.get_array_shape();
                self.allocate_array_of_length(shape, length)
            }
            (BuiltinId::ArraySpecies, &[array]) if has_never_failed => {
                let protector = self.cx.get_protector_watchpoint(&zipp_vm::realm::ARRAY_SPECIES);
                let shape = self.cx.get_array_shape();
                self.try_depend_on(protector).then(|| self.guard_shape(array, shape))?;
                undefined
            }
            (BuiltinId::ArrayPrototypesHaveNoElements, _) => {
                let holds = self.try_depend_on(self.cx.no_elements.arrays);
                self.make_value(holds.into())
            }
            (BuiltinId::Int32Identity, &[value]) => {
                let value = self.box_value(value);
                self.emit_if_else(Test::Predicate(Predicate::Int32).to_passing(), &[value], |_, _| value, call_variant)
            }
            (BuiltinId::Boolean, &[value, ..]) => {
                let value = self.box_value(value);
                self.emit_test(Test::Predicate(Predicate::Truthy).to_passing(), &[value])
            }
            (BuiltinId::NumberTest(test), &[value]) if self.graph[value].ty.is_subtype_of(Type::NUMBER) => {
                self.build_number_test(test, value)
            }
            (BuiltinId::NumberTest(test), &[value]) => {
                let value = self.box_value(value);
                let is_number = Test::Predicate(Predicate::TypeOf(TypeName::Number)).to_passing();
                self.emit_if_else(is_number, &[value], |b, number| b.build_number_test(test, number), call_variant)
            }
            (BuiltinId::ArrayIsArray, &[value]) if has_never_failed => self.build_is_array(value),
            (BuiltinId::FunctionCall, _) => {
                call_function(self, this, first_or_undefined, arguments.get(1..).unwrap_or_default().to_vec())
            }
            (BuiltinId::CallWithReceiver, &[function, receiver, ref others @ ..]) => {
                call_function(self, function, receiver, others.to_vec())
            }
            (BuiltinId::GetPrototypeOf, &[value]) => self.build_get_prototype_of(value, call_native),
            (BuiltinId::ObjectCreate, &[prototype]) => self.build_object_create(prototype)?,
            (BuiltinId::ObjectDefineProperty, &[object, key, descriptor]) if has_never_failed => {
                self.build_define_property(object, key, descriptor)?
            }
            (BuiltinId::FunctionApply, &[receiver, list]) => {
                let values = self.spread_arguments(list, false)?;
                call_function(self, this, receiver, values)
            }
            (BuiltinId::ReflectApply, &[function, receiver, list]) if has_never_failed => {
                let values = self.spread_arguments(list, false)?;
                let function = self.box_value(function);
                self.emit_guard(Test::Predicate(Predicate::TypeOf(TypeName::Function)).to_passing(), &[function]);
                call_function(self, function, receiver, values)
            }
            (BuiltinId::FunctionBind, _) if has_never_failed => self.allocate_bound_function(this, arguments)?,
            (BuiltinId::HasOwn, &[object, key]) => self.build_has_own(object, key, call_native),
            (BuiltinId::HasOwnProperty, &[key]) => self.build_has_own(this, key, call_native),
            (BuiltinId::ObjectIs, &[lhs, rhs]) => {
                let inputs = [self.box_value(lhs), self.box_value(rhs)];
                let is_object = Test::Predicate(Predicate::Object).to_passing();
                let compare_contents = |b: &mut Self| {
                    b.emit_if_else(is_object, &inputs[..1], |b, _| b.make_value(Value::FALSE), call_native)
                };
                self.emit_if_else(
                    Test::Identical.to_passing(),
                    &inputs,
                    |b, _| b.make_value(Value::TRUE),
                    compare_contents,
                )
            }
            (BuiltinId::Match(_), _) if self.is_result_only_tested() => {
                let target = CallTarget::Runtime(crate::runtime::call_match_predicate as *const () as usize);
                self.emit_function_call(target, header, Arguments::Inlined(arguments.to_vec()))
            }
            (BuiltinId::GeneratorNext, _) if has_never_failed => {
                self.resume_generator(this, ResumeMode::Next, first_or_undefined)
            }
            (BuiltinId::IteratorNext(_) | BuiltinId::StringIterator | BuiltinId::ArrayIterator(_), _)
                if self.cx.has_many_realms() =>
            {
                return None;
            }
            (BuiltinId::StringIterator, _) if has_never_failed => self.allocate_string_iterator(this),
            (BuiltinId::ArrayIterator(kind), _) if has_never_failed => self.allocate_array_iterator(this, kind)?,
            (BuiltinId::IteratorNext(steps), _)
                if has_never_failed
                    && let Some(result) = steps.0.lowering.and_then(|kind| self.step_iterator(kind, this)) =>
            {
                result
            }
            (BuiltinId::ReturnReceiver, _) => this,
            (BuiltinId::ObjectConstructor | BuiltinId::ObjectValueOf, _) => {
                let value = self.box_value(if builtin == BuiltinId::ObjectValueOf { this } else { first_or_undefined });
                self.emit_if_else(IS_OBJECT, &[value], |_, object| object, call_native)
            }
            (BuiltinId::CreateArgumentList, &[list]) => {
                let values = self.spread_arguments(list, false)?;
                self.allocate_array(&values)
            }
            (BuiltinId::CreateReceiver, &[constructor, new_target]) => {
                self.create_receiver(constructor, new_target, call_native)
            }
            (BuiltinId::ConstructWithList, &[callee, this, new_target, list]) => {
                self.construct_with_list(CallHeader { callee, this, new_target }, list)?
            }
            (BuiltinId::IteratorNext(steps), _) if self.may_speculate_on(&[DeoptReason::Missing]) => {
                self.build_iterator_fast_path(steps.0.fast_path, this)
            }
            (BuiltinId::IteratorNext(steps), _) if matches!(self.get_instruction(), Instr::Call { .. }) => {
                self.build_iterator_step(steps.0.step, this)
            }
            (BuiltinId::ViewGet(element), _) => self.access_data_view(element, false, this, arguments)?,
            (BuiltinId::ViewSet(element), _) => self.access_data_view(element, true, this, arguments)?,
            (BuiltinId::StringCodePointAt, &[index]) if has_never_failed => self.build_code_point_at(this, index),
            (BuiltinId::StringCharCodeAt | BuiltinId::StringCharAt, &[index]) => {
                self.build_char_access(builtin, this, index)
            }
            (BuiltinId::StringFromCharCode, &[code]) => {
                let code = self.truncate_to_int32(code, true);
                let unit = self.emit_alu_immediate(Alu::And, code, u16::MAX.into());
                self.emit_tagged(Op::StringFromUnit, &[unit], Type::STRING)
            }
            (BuiltinId::StringAt, &[relative_index]) if has_never_failed => {
                let string = self.guard_string(this);
                let length = self.load_string_length(string);
                self.load_at_relative_index(relative_index, length, |b, index| b.emit_char_at(string, index))
            }
            (BuiltinId::ArrayAt, &[relative_index]) if has_never_failed => {
                let array = self.guard_writable_array(this)?;
                let length = self.load_array_length(array);
                self.load_at_relative_index(relative_index, length, |b, index| b.load_present_element(array, index))
            }
            (BuiltinId::StringStartsWith | BuiltinId::StringEndsWith, &[affix]) if has_never_failed => {
                self.build_affix_test(this, affix, builtin == BuiltinId::StringEndsWith)?
            }
            (BuiltinId::ArrayIncludes | BuiltinId::ArrayIndexOf, &[search_value]) => {
                self.search_literal(this, search_value, builtin == BuiltinId::ArrayIncludes)?
            }
            (BuiltinId::ArrayPush, [_, ..]) if has_never_failed && arguments.len() <= MAX_UNROLLED_ELEMENTS => {
                self.append_elements(this, arguments)?
            }
            (BuiltinId::ArrayPop, []) if has_never_failed => self.build_pop(this)?,
            _ => return self.build_math_builtin(builtin, arguments),
        })
    }

    /// Builds `includes`, or else `indexOf`, on an array literal of strings.
    fn search_literal(&mut self, array: NodeId, search_value: NodeId, returns_boolean: bool) -> Option<NodeId> {
        let count = self
            .get_initial_length(array)
            .map(|count| count as usize)
            .filter(|&count| count <= MAX_UNROLLED_ELEMENTS)?;
        let store = self.graph.get_root_node(array).inputs[Field::ARRAY_ELEMENTS.get_word_index()?];
        let literals = self.graph[store].inputs.clone();
        (literals.len() == count && literals.iter().all(|&literal| self.is_short_atom(literal))).then_some(())?;
        for (element, &literal) in self.spread_arguments(array, false)?.into_iter().zip(&literals) {
            self.emit_guard(Test::Identical.to_passing(), &[element, literal]);
        }
        let atom = self.find_atom(search_value);
        let make_result =
            |b: &mut Self, index: i32| b.make_value(if returns_boolean { (index >= 0).into() } else { index.into() });
        let mut matches = Vec::new();
        for (&literal, index) in literals.iter().zip(0..) {
            let result = make_result(self, index);
            matches.extend(self.emit_branch(Test::Identical.to_failing(), &[atom, literal], vec![result]));
        }
        let not_found = make_result(self, -1);
        Some(self.join_paths(matches, not_found))
    }

    fn build_has_own(&mut self, object: NodeId, key: NodeId, fallback: impl Fn(&mut Self) -> NodeId) -> NodeId {
        self.test_enumerated_key(object, key, &fallback).unwrap_or_else(|| {
            let mut on_failure = OnFailure::new(self.count_builtin_failures() == 0);
            let result =
                self.emit_typed_call(&zipp_vm::cache::functions::HAS_OWN_PROPERTY, &[object, key], &mut on_failure);
            self.join_with_failures(result, on_failure, fallback)
        })
    }

    /// Whether the current call's result is unused, or only tested for `null`.
    fn is_result_only_tested(&self) -> bool {
        use Predicate::*;
        let Instr::Call { dst: result, .. } = self.get_instruction() else { return false };
        let frame = self.get_frame();
        let is_dead = |pc: u32| !frame.is_live_before(pc, result);
        let next = frame.pc + 1;
        match frame.get_instructions()[next as usize] {
            _ if is_dead(next) => true,
            Instr::JumpTest { test: Truthy | Nullish | LooselyNull | Is(Special::Null), target, .. } => {
                is_dead(next + 1) && is_dead(target)
            }
            Instr::Test { test: Truthy | Nullish | LooselyNull | Is(Special::Null), dst, .. } => {
                dst == result || is_dead(next + 1)
            }
            _ => false,
        }
    }

    /// Deoptimizes for an instance, which may be a proxy for an array.
    fn build_is_array(&mut self, value: NodeId) -> NodeId {
        let value = self.box_value(value);
        let test_cell = |b: &mut Self, cell| {
            for kind in [CellKind::Instance, CellKind::CallableInstance] {
                b.emit_guard(Test::Kind(kind).to_failing(), &[cell]);
            }
            b.emit_test(Test::Kind(CellKind::Array).to_passing(), &[cell])
        };
        self.emit_if_else(Test::Cell.to_passing(), &[value], test_cell, |b| b.make_value(Value::FALSE))
    }

    /// Builds `at`: returns the result of `load` for the index that `relative_index` resolves to, or `undefined`.
    fn load_at_relative_index(
        &mut self,
        relative_index: NodeId,
        length: NodeId,
        load: impl FnOnce(&mut Self, NodeId) -> NodeId,
    ) -> NodeId {
        let relative_index = self.convert_to_int32(relative_index);
        let sign_mask = self.emit_alu_immediate(Alu::Sar, relative_index, 31);
        let length_if_negative = self.emit_int32(Op::Int(Alu::And), &[sign_mask, length]);
        let index = self.emit_int32(Op::Int(Alu::Add), &[relative_index, length_if_negative]);
        self.emit_if_else(Test::IN_BOUNDS.to_passing(), &[index, length], load, Self::make_undefined)
    }

    /// Builds `charAt` or `charCodeAt`.
    fn build_char_access(&mut self, builtin: BuiltinId, string: NodeId, index: NodeId) -> NodeId {
        let string = self.guard_string(string);
        let index = self.convert_to_int32(index);
        let length = self.load_string_length(string);
        let returns_string = builtin == BuiltinId::StringCharAt;
        let load = |b: &mut Self, index| {
            if returns_string { b.emit_char_at(string, index) } else { b.emit_int32(Op::CharCodeAt, &[string, index]) }
        };
        if !self.has_failed(DeoptReason::OutOfBounds) {
            let checked_index = self.guard_bounds(index, length);
            return load(self, checked_index);
        }
        let default = if returns_string { self.cx.atoms.empty.into() } else { Value::NAN };
        self.emit_if_else(Test::IN_BOUNDS.to_passing(), &[index, length], load, |b| b.make_value(default))
    }

    fn build_pop(&mut self, array: NodeId) -> Option<NodeId> {
        let array = self.guard_writable_array(array)?;
        let length = self.load_array_length(array);
        let remove_last = |b: &mut Self, _| {
            let index = b.emit_alu_immediate(Alu::Sub, length, 1);
            let checked_index = b.emit_pi(Test::IN_BOUNDS.to_passing(), &[index, length]);
            let element = b.load_present_element(array, checked_index);
            let inputs = [b.load_element_store(array), checked_index, b.make_value(Value::EMPTY)];
            b.emit_effect(Op::StoreElement, &inputs);
            b.emit_store(Field::ARRAY_LENGTH, array, index);
            element
        };
        let inputs = [length, self.graph.make_int32(0)];
        Some(self.emit_if_else(Test::Int(Cond::Ne).to_passing(), &inputs, remove_last, Self::make_undefined))
    }
}
