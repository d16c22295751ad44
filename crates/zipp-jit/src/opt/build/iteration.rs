//! Steps of built-in iterators and of generators, without calls or result objects, and spread arguments.

use super::control::OnFailure;
use super::element::KindRange;
use super::*;
use zipp_asm::Cond;
use zipp_bytecode::Predicate;
use zipp_bytecode::coroutine::{MODE, REGISTERS, ResumeMode, SENT, STATE};
use zipp_vm::cache::{self, CacheOp, FeedbackSlotKind};
use zipp_vm::coroutine::Generator;
use zipp_vm::iterator::{ArrayIterator, IterationKind, LoweredIterator, StringIterator};
use zipp_vm::{BuiltinId, iterator, realm};

/// How many instructions after an iterator's step are searched for an array pattern.
const DESTRUCTURING_LOOKAHEAD: usize = 24;

impl Builder<'_> {
    pub(super) fn allocate_iterator_result(&mut self, value: NodeId, done: NodeId) -> NodeId {
        let shape = self.cx.get_iterator_result_shape();
        let fields = [self.box_value(value), done];
        self.allocate_plain_object(shape, &fields)
    }

    /// Whether the value of the current step appears to go to an array pattern.
    fn is_destructured(&self) -> bool {
        let Some(result) = self.get_instruction().get_result_register() else { return false };
        let frame = self.get_frame();
        let mut following = frame.get_instructions()[frame.pc as usize..].iter().take(DESTRUCTURING_LOOKAHEAD);
        let mut reads = following.by_ref().filter_map(|instr| match *instr {
            Instr::GetNamed { dst, object, .. } if object == result => Some(dst),
            _ => None,
        });
        // The first read is of `done`, and the second of `value`.
        reads.nth(1).is_some_and(|value| {
            following
                .any(|instr| matches!(*instr, Instr::JumpTest { test: Predicate::PlainArray, src, .. } if src == value))
        })
    }

    /// The fast path returns a key and a value separately if the caller destructures them. It applies only if that
    /// matches the iterator's kind, so after one miss the opposite is tried.
    pub(super) fn build_iterator_fast_path(&mut self, step: iterator::IteratorFastPath, iterator: NodeId) -> NodeId {
        let splits_pair = self.is_destructured() != self.has_failed(DeoptReason::Missing);
        let inputs = [self.box_value(iterator), self.make_value(splits_pair.into())];
        let first = self.emit_tagged(Op::CallIteratorFastPath(step as usize), &inputs, Type::ANY);
        let first = self.guard_not_empty(first);
        let finish = |b: &mut Self, _| b.allocate_final_result();
        let inputs = [first, self.make_word(Value::DONE.to_bits() as usize)];
        self.emit_if_else(Test::Identical.to_passing(), &inputs, finish, |b| {
            let mut value = first;
            if splits_pair {
                let address = b.make_word(&raw const b.cx.jit.second_of_pair as usize);
                let second = b.emit_load(Field::new(OperandType::Word, 0, alias::ITERATORS), address, Type::VALUE);
                value = b.allocate_array(&[first, second]);
            }
            let done = b.make_value(Value::FALSE);
            b.allocate_iterator_result(value, done)
        })
    }

    pub(super) fn build_iterator_step(&mut self, step: iterator::Step, iterator: NodeId) -> NodeId {
        let code = self.make_word(self.get_frame().code.get_address());
        let operands = [Some(iterator), Some(self.make_word(step as usize)), Some(code), None, None];
        let stepped = self.emit_call(CallTarget::IteratorStep, operands, None, alias::ALL, Type::VALUE);
        let inputs = [stepped, self.make_word(Value::DONE.to_bits() as usize)];
        let done = self.emit_test(Test::Identical.to_passing(), &inputs);
        let value = self.emit_if_else(Test::Identical.to_passing(), &inputs, |b, _| b.make_undefined(), |_| stepped);
        self.allocate_iterator_result(value, done)
    }

    pub(super) fn step_iterator(&mut self, kind: LoweredIterator, iterator: NodeId) -> Option<NodeId> {
        match kind {
            LoweredIterator::Array => self.step_array_iterator(iterator),
            LoweredIterator::String => Some(self.step_string_iterator(iterator)),
        }
    }

    /// Builds a step of an array iterator that was allocated in this graph. It deoptimizes at a hole.
    fn step_array_iterator(&mut self, iterator: NodeId) -> Option<NodeId> {
        let make_field = |offset| Field::new(OperandType::ClassChecked, offset, alias::ITERATORS);
        let [object_field, index_field, kind_field] =
            [ArrayIterator::OBJECT_OFFSET, ArrayIterator::INDEX_OFFSET, ArrayIterator::KIND_OFFSET].map(make_field);
        let allocation = self.graph.get_root_node(iterator);
        let is_new_instance = self.graph.is_allocation(iterator) && allocation.ty == Type::INSTANCE;
        let kind = *allocation.inputs.get(kind_field.get_word_index()?).filter(|_| is_new_instance)?;
        let kind = IterationKind::from_value(self.as_constant(kind)?);
        self.try_depend_on(self.cx.no_elements.arrays).then_some(())?;
        let iterator = self.require_class(iterator, ArrayIterator::get_class(), &mut OnFailure::Deopt);
        let array = self.emit_load(object_field, iterator, Type::VALUE);
        let array = self.guard_writable_array(array)?;
        let index = self.emit_load(index_field, iterator, Type::NUMBER);
        let inputs = [self.convert_to_int32(index), self.load_array_length(array)];
        let advance = |b: &mut Self, index| {
            let value = match kind {
                IterationKind::Keys => index,
                IterationKind::Values => b.load_present_element(array, index),
                IterationKind::Entries => {
                    let pair = [b.box_value(index), b.load_present_element(array, index)];
                    b.allocate_array(&pair)
                }
            };
            let next_index = b.emit_alu_immediate(zipp_asm::Alu::Add, index, 1);
            let next_index = b.box_value(next_index);
            b.emit_store(index_field, iterator, next_index);
            let done = b.make_value(Value::FALSE);
            b.allocate_iterator_result(value, done)
        };
        Some(self.emit_if_else(Test::IN_BOUNDS.to_passing(), &inputs, advance, |b| {
            let undefined = b.make_undefined();
            b.emit_store(object_field, iterator, undefined);
            b.allocate_final_result()
        }))
    }

    /// Builds a step of a string iterator. It deoptimizes at a surrogate pair.
    fn step_string_iterator(&mut self, iterator: NodeId) -> NodeId {
        let iterator = self.require_class(iterator, StringIterator::get_class(), &mut OnFailure::Deopt);
        let text_field = Field::new(OperandType::ClassChecked, StringIterator::TEXT_OFFSET, alias::IMMUTABLE);
        let position_field = Field::new(OperandType::ClassChecked, StringIterator::POSITION_OFFSET, alias::ITERATORS);
        let text = self.emit_load(text_field, iterator, Type::STRING);
        let position = self.emit_load(position_field, iterator, Type::INT32);
        let inputs = [self.convert_to_int32(position), self.load_string_length(text)];
        let advance = |b: &mut Self, index| {
            let unit = b.emit_int32(Op::CharCodeAt, &[text, index]);
            b.guard_whole_code_point(unit);
            let next_position = b.emit_alu_immediate(zipp_asm::Alu::Add, index, 1);
            let next_position = b.box_value(next_position);
            b.emit_store(position_field, iterator, next_position);
            let character = b.emit_tagged(Op::StringFromUnit, &[unit], Type::STRING);
            let done = b.make_value(Value::FALSE);
            b.allocate_iterator_result(character, done)
        };
        self.emit_if_else(Test::IN_BOUNDS.to_passing(), &inputs, advance, Self::allocate_final_result)
    }

    fn allocate_final_result(&mut self) -> NodeId {
        let [value, done] = [Value::UNDEFINED, Value::TRUE].map(|constant| self.make_value(constant));
        self.allocate_iterator_result(value, done)
    }

    /// Builds [`zipp_bytecode::RuntimeOp::IteratorClose`], for an iterator whose shape shows that it has no `return`
    /// method, or that it has a generator's.
    pub(super) fn close_iterator(&mut self, iterator: NodeId, next: NodeId, drops_errors: NodeId) -> Option<NodeId> {
        (!self.graph[next].ty.intersects(Type::INT32)).then_some(())?;
        let known = self.find_known_shape(iterator, false)?;
        let stub = cache::find_stub_for_shape(self.cx, FeedbackSlotKind::Get, self.cx.keys.return_, known.shape)?;
        let method = match stub.iter_ops().last()? {
            CacheOp::LoadConstant { value } => value,
            CacheOp::LoadPropertyCell { cell } if cell.is_constant() => cell.value.get(),
            _ => return None,
        };
        self.depend_on_stub(stub);
        let undefined = self.make_undefined();
        if method.is_undefined() {
            return Some(undefined);
        }
        let propagates_errors = self.as_constant(drops_errors).is_some_and(|constant| constant != Value::TRUE);
        (method.get_builtin_id() == Some(BuiltinId::GeneratorReturn)
            && propagates_errors
            && self.get_failure_count() == 0)
            .then(|| self.resume_generator(iterator, ResumeMode::Return, undefined))
    }

    /// Builds `next(sent)` or `return(sent)`, for a generator that is suspended. `return` needs one that has started.
    pub(super) fn resume_generator(&mut self, generator: NodeId, mode: ResumeMode, sent: NodeId) -> NodeId {
        let generator = self.require_class(generator, Generator::get_class(), &mut OnFailure::Deopt);
        let field = Field::new(OperandType::ClassChecked, Generator::CALL_OFFSET, alias::IMMUTABLE);
        let suspended_call = self.emit_load(field, generator, Type::SCOPE);
        let state = self.emit_load(Field::from_scope_slot(STATE), suspended_call, Type::INT32);
        let state = self.convert_to_int32(state);
        let first_state = self.graph.make_int32((mode != ResumeMode::Next).into());
        let is_suspended = self.emit_guard(Test::Int(Cond::Ge).to_passing(), &[state, first_state]);
        let suspended_call = self.emit_proof(suspended_call, is_suspended);
        for (slot, value) in [(SENT, self.box_value(sent)), (MODE, self.make_value(Value::from_int32(mode as i32)))] {
            self.emit_store(Field::from_scope_slot(slot), suspended_call, value);
        }
        let callee = self.emit_load(Field::from_scope_slot(REGISTERS), suspended_call, Type::CLOSURE);
        let header = CallHeader { callee, this: self.make_undefined(), new_target: suspended_call };
        self.emit_function_call(CallTarget::Value, header, Arguments::Inlined(Vec::new()))
    }

    /// Builds a construction whose arguments are the elements of `list`, if that was allocated in this graph.
    pub(super) fn construct_with_list(&mut self, header: CallHeader, list: NodeId) -> Option<NodeId> {
        let arguments = self.spread_arguments(list, false)?;
        let header = CallHeader { callee: self.box_value(header.callee), ..header };
        Some(self.build_call(header, Arguments::Inlined(arguments), None))
    }

    /// Returns the elements of an array that was allocated in this graph, after guarding that its length is unchanged.
    /// If `uses_iterator`, iterating it must also be unobservable.
    pub(super) fn spread_arguments(&mut self, list: NodeId, uses_iterator: bool) -> Option<Vec<NodeId>> {
        let count = self.get_initial_length(list).filter(|_| self.count_builtin_failures() == 0)?;
        if uses_iterator {
            let protector = self.cx.get_protector_watchpoint(&realm::ARRAY_ITERATION);
            self.try_depend_on(protector).then_some(())?;
            let shape = self.cx.get_array_shape();
            self.guard_shape(list, shape);
        }
        let array = self.emit_guard(KindRange::WRITABLE_ARRAYS.to_condition(), &[list]);
        let length = self.load_array_length(array);
        let expected_length = self.graph.make_int32(count);
        self.emit_guard(Test::Int(Cond::Eq).to_passing(), &[length, expected_length]);
        let load_element = |index| {
            let index = self.graph.make_int32(index);
            let checked_index = self.emit_pi(Test::IN_BOUNDS.to_passing(), &[index, length]);
            self.load_present_element(array, checked_index)
        };
        Some((0..count).map(load_element).collect())
    }
}
