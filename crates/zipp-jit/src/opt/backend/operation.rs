//! Dispatches on each operation, and emits the machine code for tests, calls and control flow.

use super::*;
use crate::opt::passes::fold_test;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_vm::watchpoint::Representation;

/// Under deopt stress, about this many instructions run between forced exits.
const STRESS_PERIOD: i32 = 197;

impl Backend<'_> {
    pub(super) fn emit_operation(&mut self, block: &Block, node: &Node, o: &Operands) {
        let e = &mut self.e;
        match node.op {
            Op::Constant(_) | Op::Incoming(_) | Op::Phi | Op::VirtualObject | Op::Pi(_) | Op::Proof => {
                unreachable!("lowering emits no instruction for these")
            }
            Op::Argument => e.emit_block(|e, end| {
                e.mov(o.get_dst(), o.inputs[3]);
                e.branch(BelowEq, W32, o.get_reg(1), o.inputs[2], end);
                e.mov(o.get_dst(), memory::make_element_address(o.get_reg(0), o.inputs[2], 3, 0));
            }),
            Op::ToInt32 | Op::ToFloat64 { .. } | Op::Truncate { .. } | Op::Box { .. } => self.emit_conversion(node, o),
            Op::UnsignedToFloat64 => e.float_from_int(W64, o.get_float_dst(), o.get_reg(0)),
            Op::CompareStrings => {
                e.call_preserving(crate::runtime::compare_strings, o.get_reg(0), o.get_reg(1), Some(o.get_dst()))
            }
            Op::FindAtom => calls::emit_find_atom(e, o),
            Op::TypeOf => e.emit_type_of(o.get_dst(), o.get_reg(0)),
            Op::LoadPrototype { rejects_exotic } => memory::emit_prototype_load(e, rejects_exotic, o),
            Op::CallTyped { function, realm } => self.emit_typed_call(node, function, realm, o),
            Op::CallIteratorFastPath(function) => {
                e.mov(zipp_asm::abi::ARGS[0], CX);
                e.call_c(function);
            }
            Op::Concat => calls::emit_concat(e, o),
            Op::LoadMegamorphic { kind, is_length } => calls::emit_megamorphic_load(e, kind, is_length, o),
            Op::Int(alu) => e.alu(alu, W32, o.get_dst(), o.get_reg(0), o.inputs[1]),
            Op::CheckedInt(op) => numbers::emit_checked_arithmetic(e, op, o),
            Op::TruncatedDivide { remainder } => numbers::emit_truncated_division(e, remainder, o),
            Op::LeadingZeros => e.leading_zeros(o.get_dst(), o.get_reg(0)),
            Op::Float(op) => e.float_alu(op, o.get_float_dst(), o.get_float(0), o.get_float(1)),
            Op::FloatUnary(op) => e.float_unary(op, o.get_float_dst(), o.get_float(0)),
            Op::CallMath(function) => {
                self.load_arguments(node, o);
                self.e.call_c(function);
            }
            Op::Test(Condition { test, expected }) => {
                let end = e.label();
                e.mov(o.get_dst(), zipp_vm::Value::TRUE.to_bits());
                self.emit_test(test, expected, node, o, end);
                self.e.mov(o.get_dst(), zipp_vm::Value::FALSE.to_bits());
                self.e.bind(end);
            }
            Op::Guard(Condition { test, expected }) => self.emit_test(test, !expected, node, o, o.get_exit()),
            Op::Assert(Condition { test, expected }) => {
                let holds = e.label();
                self.emit_test(test, expected, node, o, holds);
                self.e.call_preserving(assertions::fail_assertion, o.get_reg(0), 0, None);
                self.e.bind(holds);
            }
            Op::AssertInBounds => e.call_preserving(assertions::assert_in_bounds, o.get_reg(0), o.get_reg(1), None),
            Op::Stress => e.emit_block(|e, end| {
                e.decrement_and_branch(Stub::Countdown.get_slot(), 1, end);
                e.store(W32, Stub::Countdown.get_slot(), STRESS_PERIOD);
                e.jump(o.get_exit());
            }),
            Op::Load(field) => {
                e.load(if node.repr == Repr::Int32 { W32 } else { W64 }, o.get_dst(), o.get_reg(0).at(field.offset))
            }
            Op::Store { field, .. } => self.emit_store(node, o, o.get_reg(0).at(field.offset)),
            Op::LoadIndexedSlot { offset } => {
                e.mov(o.get_dst(), o.get_reg(0).indexed(o.get_reg(1), 3, offset as usize))
            }
            Op::SetShape { to, .. } => e.store(W32, o.get_reg(0).at(SHAPE_ID_OR_LENGTH), to),
            Op::LoadElement => e.mov(o.get_dst(), memory::make_element_address(o.get_reg(0), o.inputs[1], 3, VALUES)),
            Op::StoreElement => {
                self.emit_store(node, o, memory::make_element_address(o.get_reg(0), o.inputs[1], 3, VALUES))
            }
            Op::LoadTypedElement(access) => memory::emit_typed_access(e, access, false, o),
            Op::StoreTypedElement(access) => memory::emit_typed_access(e, access, true, o),
            Op::WidenElements { .. } => memory::emit_widen_elements(e, self.graph[node.inputs[1]].ty, o),
            Op::ExtendArray => memory::emit_extend_array(e, o),
            Op::GrowPropertyStore(capacity) => memory::emit_grow_property_store(e, capacity, o),
            Op::Allocate { size, header } => memory::emit_allocation(e, size as usize, header, o),
            Op::CharCodeAt => e.emit_char_code_at(o.get_dst(), o.get_reg(0), o.get_reg(1)),
            Op::StringFromUnit => memory::emit_string_from_unit(e, o),

            Op::Call { .. } => self.emit_call(node, o),
            Op::Jump => {}
            Op::Loop if self.is_poll_last => {
                let head = self.get_successor_label(block, 0);
                self.e.branch(AboveEq, W64, STACK, get_stack_limit(), head);
                self.e.jump(o.get_exit());
            }
            Op::Loop => e.branch(Below, W64, STACK, get_stack_limit(), o.get_exit()),
            Op::Branch(test) => {
                // Jump to whichever successor does not come next.
                let when = self.next != Some(self.get_successor_label(block, 0));
                self.emit_test(test, when, node, o, self.get_successor_label(block, usize::from(!when)));
                self.emit_jump(self.get_successor_label(block, usize::from(when)));
            }
            Op::Switch(table) => {
                let table = &self.graph.jump_tables[table as usize];
                let targets: Vec<Label> = table
                    .successor_indices
                    .iter()
                    .map(|&index| self.get_successor_label(block, index as usize))
                    .collect();
                self.e.emit_switch(o.get_reg(0), table.lowest_case, &targets, o.get_temp());
                self.emit_jump(self.get_successor_label(block, 0));
            }
            Op::Return => {
                e.mov(RESULT, o.inputs[0]);
                e.leave_frame();
                e.ret();
            }
            Op::Deopt => e.jump(o.get_exit()),
        }
    }

    /// Jumps to `target` if the result of `test` equals `when`.
    fn emit_test(&mut self, test: Test, when: bool, node: &Node, o: &Operands, target: Label) {
        let e = &mut self.e;
        let value = o.get_reg(0);
        let ty = self.graph[node.inputs[0]].ty;
        // An assertion must not trust the types that it is there to check.
        let is_assertion = matches!(node.op, Op::Assert(_));
        if let Some(result) = fold_test(self.graph, test, &node.inputs).filter(|_| !is_assertion) {
            if result == when {
                e.jump(target);
            }
            return;
        }
        match test {
            Test::Int(cond) => e.branch(cond.is(when), W32, value, o.inputs[1], target),
            Test::Float(cond) => e.float_branch(cond, when, o.get_float(0), o.get_float(1), target),
            Test::Identical => e.branch(Eq.is(when), W64, value, o.inputs[1], target),
            Test::EqualsAtom { prefix, length } => {
                e.branch_text(when, [value, o.get_reg(1)], (prefix, length), o.get_temp(), target)
            }
            Test::StrictEqual => e.branch_strict_equal(when, value, o.get_reg(1), o.get_temp(), target),
            Test::Predicate(zipp_bytecode::Predicate::Truthy) if ty == Type::BOOLEAN => {
                e.branch(AnyBits.is(when), U8, value, 1, target)
            }
            Test::Hole { .. } | Test::IS_EMPTY => {
                e.branch(Eq.is(when), W64, value, zipp_vm::Value::EMPTY.to_bits(), target)
            }
            Test::Predicate(predicate) => e.branch_predicate(predicate, when, value, o.get_temp(), target),
            Test::Cell if !ty.contains(Type::EMPTY) => {
                e.branch(NoBits.is(when), W64, Stub::NotCell.get_slot(), value, target)
            }
            Test::Cell => {
                e.alu(Alu::Add, W64, o.get_temp(), value, -(Representation::Cell.get_bit_range().0 as i32));
                e.branch(BelowEq.is(when), W64, o.get_temp(), Stub::CellSpan.get_slot(), target);
            }
            Test::Inherits => {
                e.branch_inherits(when, value, o.inputs[1], [o.get_temp(), Reg(o.temps[1])], target, o.get_exit())
            }
            Test::Shape { ids: [first, .., last], .. } if first == last => {
                e.branch(Eq.is(when), W32, value.at(SHAPE_ID_OR_LENGTH), first, target)
            }
            Test::Shape { ids: [others @ .., last], .. } => e.emit_block(|e, end| {
                e.load(W32, o.get_temp(), value.at(SHAPE_ID_OR_LENGTH));
                for id in others.into_iter().take_while(|&id| id != last) {
                    e.branch(Eq, W32, o.get_temp(), id, if when { target } else { end });
                }
                e.branch(Eq.is(when), W32, o.get_temp(), last, target);
            }),
            Test::Attached { buffer_offset } => {
                e.mov(o.get_temp(), value.at(buffer_offset));
                e.branch(Ne.is(when), W64, o.get_temp().at(zipp_vm::object::typed::Buffer::DATA_OFFSET), 0, target);
            }
            Test::HasType(expected) => {
                e.call_preserving(assertions::has_type, value, expected.bits(), Some(o.get_temp()));
                e.branch(Ne.is(when), W32, o.get_temp(), 0, target);
            }
            Test::Kind(kind) => e.branch(Eq.is(when), U8, value.at(KIND), kind as u8, target),
            Test::ElementsKind { first, last } if first == last => {
                e.branch(Eq.is(when), U8, value.at(ELEMENTS_KIND), first as u8, target)
            }
            Test::ElementsKind { first, last } => {
                e.load(U8, o.get_temp(), value.at(ELEMENTS_KIND));
                e.alu(Alu::Sub, W32, o.get_temp(), o.get_temp(), first as u8);
                e.branch(BelowEq.is(when), W32, o.get_temp(), last as u8 - first as u8, target);
            }
        }
    }

    fn emit_call(&mut self, node: &Node, o: &Operands) {
        let (Op::Call { target, registers, has_arguments, is_caught, .. }, Some((exit, _))) = (node.op, o.exit) else {
            unreachable!("a call has a state")
        };
        let used = OPERANDS.iter().enumerate().filter(|(index, _)| registers >> index & 1 != 0);
        for ((_, &reg), &input) in used.zip(&o.inputs) {
            self.e.mov(reg, input);
        }
        if has_arguments {
            self.e.mov(ARGV, STACK);
            self.e.mov(ARGC, node.inputs.len() - o.inputs.len());
        }
        match target {
            CallTarget::Stub(stub) => self.e.call(stub.get_slot()),
            CallTarget::IteratorStep => {
                self.e.mov(RESULT, crate::runtime::step_iterator as *const () as usize);
                self.e.call(Stub::Runtime.get_slot());
            }
            CallTarget::Value => {
                self.e.emit_block(|e, ready| {
                    let other = e.emit_out_of_line(ready, |e| e.mov(RESULT, Stub::Dispatch.get_slot()));
                    e.branch_kind(false, CALLEE, Eq, zipp_vm::CellKind::Closure, other);
                    e.mov(RESULT, CALLEE.at(CLOSURE_CODE));
                    e.mov(RESULT, RESULT.at(CODE_ENTRY));
                });
                self.e.call(RESULT);
            }
            CallTarget::Runtime(address) | CallTarget::Code(address) => {
                self.e.mov(RESULT, address);
                self.e.call(if let CallTarget::Code(_) = target {
                    RESULT.at(CODE_ENTRY)
                } else {
                    Stub::Runtime.get_slot()
                });
            }
        }
        self.calls.push(CallSite { offset: self.e.offset(), origin: CodeOrigin::Exit(exit), lazy_exit: Some(exit) });
        if !is_caught {
            self.e.branch(Eq, W64, RESULT, 0, self.epilogue);
        }
    }
}
