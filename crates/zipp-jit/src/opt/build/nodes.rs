//! Emits nodes into the current block: constants, conversions, guards, loads and stores.

use super::*;
use crate::opt::passes::{Simplified, simplify_node};
use zipp_asm::Alu;
use zipp_vm::CellKind;

impl Builder<'_> {
    pub(super) fn make_value(&mut self, value: Value) -> NodeId {
        let node_count = self.graph.nodes.len();
        let node = self.graph.make_tagged(value.normalize());
        if self.graph.nodes.len() > node_count {
            self.add_root(value);
        }
        node
    }

    pub(super) fn make_undefined(&mut self) -> NodeId {
        self.make_value(Value::UNDEFINED)
    }

    pub(super) fn make_word(&mut self, word: usize) -> NodeId {
        self.graph.make_constant(word as u64, Repr::Word, Type::WORD)
    }

    pub(super) fn as_constant(&self, node: NodeId) -> Option<Value> {
        let Node { op: Op::Constant(bits), repr: Repr::Tagged, .. } = *self.graph.get_root_node(node) else {
            return self.graph.as_number(node).map(Value::from_number);
        };
        // SAFETY: the job roots every tagged constant.
        Some(unsafe { Value::from_bits(bits) })
    }

    /// Emits a node, or returns the one that it simplifies to. A node that can deoptimize gets the current
    /// instruction's frame state, except a call, whose caller supplies one.
    pub(super) fn emit_node(&mut self, op: Op, inputs: &[NodeId], repr: Repr, ty: Type) -> NodeId {
        let id = self.graph.add_node(op, inputs, repr, ty);
        let effects = op.get_effects();
        // The frame state is created only if the node still needs one after simplification.
        self.graph[id].state = (effects.deopts && !effects.throws).then_some(StateId::MAX);
        if let Simplified::Replaced(replacement) = simplify_node(&mut self.graph, id, false) {
            if self.graph.nodes.len() == id as usize + 1 {
                self.graph.nodes.pop();
            }
            return replacement;
        }
        self.graph[id].state = self.graph[id].state.map(|_| self.get_state());
        if let Some(block) = self.block {
            self.graph.get_block_mut(block).nodes.push(id);
        }
        id
    }

    pub(super) fn emit_effect(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        self.emit_node(op, inputs, Repr::None, Type::empty())
    }

    pub(super) fn emit_tagged(&mut self, op: Op, inputs: &[NodeId], ty: Type) -> NodeId {
        self.emit_node(op, inputs, Repr::Tagged, ty)
    }

    pub(super) fn emit_int32(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        self.emit_node(op, inputs, Repr::Int32, Type::INT32)
    }

    pub(super) fn emit_float64(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        self.emit_node(op, inputs, Repr::Float64, Type::NUMBER)
    }

    pub(super) fn emit_alu_immediate(&mut self, alu: Alu, lhs: NodeId, rhs: i32) -> NodeId {
        let rhs = self.graph.make_int32(rhs);
        self.emit_int32(Op::Int(alu), &[lhs, rhs])
    }

    fn emit_refinement(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        let Node { repr, ty, .. } = self.graph[inputs[0]];
        self.emit_node(op, inputs, repr, ty)
    }

    /// Returns `inputs[0]`, guarded by `condition`.
    pub(super) fn emit_guard(&mut self, condition: Condition, inputs: &[NodeId]) -> NodeId {
        let inputs = self.prepare_test_inputs(condition.test, inputs);
        self.emit_refinement(Op::Guard(condition), &inputs)
    }

    /// Returns `inputs[0]`, refined by a `condition` that the path to this point has established.
    pub(super) fn emit_pi(&mut self, condition: Condition, inputs: &[NodeId]) -> NodeId {
        self.emit_refinement(Op::Pi(condition), inputs)
    }

    /// Returns `subject`, for users that are safe only after the guard `witness` on some other value.
    pub(super) fn emit_proof(&mut self, subject: NodeId, witness: NodeId) -> NodeId {
        self.emit_refinement(Op::Proof, &[subject, witness])
    }

    /// Returns whether `condition` holds, as a boolean.
    pub(super) fn emit_test(&mut self, condition: Condition, inputs: &[NodeId]) -> NodeId {
        let inputs = self.prepare_test_inputs(condition.test, inputs);
        self.emit_tagged(Op::Test(condition), &inputs, Type::BOOLEAN)
    }

    /// Returns `value`, tagged, with a type that the bytecode compiler guarantees at this instruction.
    pub(super) fn declare_type(&mut self, value: NodeId, ty: Type) -> NodeId {
        let tagged = self.box_value(value);
        self.emit_pi(Test::HasType(ty).to_passing(), &[tagged])
    }

    /// Returns `value`, tagged, as an operand of a JavaScript operation. Bytecode never uses an uninitialized binding
    /// as one, but the check that ensures this may be far away, or have been proven unnecessary.
    pub(super) fn declare_initialized(&mut self, value: NodeId) -> NodeId {
        let tagged = self.box_value(value);
        self.emit_pi(Test::IS_EMPTY.to_failing(), &[tagged])
    }

    pub(super) fn prepare_test_inputs(&mut self, test: Test, inputs: &[NodeId]) -> Inputs {
        let dereferences = test.get_subject_type() == OperandType::VALUE;
        inputs.iter().map(|&input| if dereferences { self.declare_initialized(input) } else { input }).collect()
    }

    pub(super) fn box_value(&mut self, value: NodeId) -> NodeId {
        self.emit_tagged(Op::Box { allow_integral_double: false }, &[value], self.graph[value].ty)
    }

    pub(super) fn convert_to_int32(&mut self, value: NodeId) -> NodeId {
        self.emit_int32(Op::ToInt32, &[value])
    }

    pub(super) fn convert_to_float64(&mut self, value: NodeId, allow_oddballs: bool) -> NodeId {
        self.emit_float64(Op::ToFloat64 { allow_oddballs }, &[value])
    }

    pub(super) fn guard_cell(&mut self, value: NodeId) -> NodeId {
        let tagged = self.box_value(value);
        self.emit_guard(Test::Cell.to_passing(), &[tagged])
    }

    pub(super) fn guard_kind(&mut self, value: NodeId, kind: CellKind) -> NodeId {
        let cell = self.guard_cell(value);
        self.emit_guard(Test::Kind(kind).to_passing(), &[cell])
    }

    pub(super) fn guard_string(&mut self, value: NodeId) -> NodeId {
        self.guard_kind(value, CellKind::String)
    }

    pub(super) fn guard_bounds(&mut self, index: NodeId, length: NodeId) -> NodeId {
        self.emit_guard(Test::IN_BOUNDS.to_passing(), &[index, length])
    }

    pub(super) fn guard_not_empty(&mut self, value: NodeId) -> NodeId {
        self.emit_guard(Test::IS_EMPTY.to_failing(), &[value])
    }

    pub(super) fn guard_non_negative(&mut self, value: NodeId) -> NodeId {
        let zero = self.graph.make_int32(0);
        self.emit_guard(Test::Int(zipp_asm::Cond::Ge).to_passing(), &[value, zero])
    }

    /// Guards that `node` is `expected`, and returns that constant. The registers that hold `node` get it too.
    pub(super) fn guard_value(&mut self, node: NodeId, expected: Value) -> NodeId {
        let inputs = [self.box_value(node), self.make_value(expected)];
        self.emit_guard(Test::Identical.to_passing(), &inputs);
        for register in self.get_frame_mut().registers.iter_mut().filter(|register| **register == node) {
            *register = inputs[1];
        }
        inputs[1]
    }

    pub(super) fn emit_load(&mut self, field: Field, base: NodeId, ty: Type) -> NodeId {
        self.emit_tagged(Op::Load(field), &[base], ty)
    }

    pub(super) fn emit_int32_load(&mut self, field: Field, base: NodeId) -> NodeId {
        self.emit_int32(Op::Load(field), &[base])
    }

    pub(super) fn emit_word_load(&mut self, field: Field, base: NodeId) -> NodeId {
        self.emit_node(Op::Load(field), &[base], Repr::Word, Type::WORD)
    }

    /// `value` is tagged, or an int32 for a 32-bit field.
    pub(super) fn emit_store(&mut self, field: Field, base: NodeId, value: NodeId) {
        self.emit_effect(Op::Store { field, initializes: false }, &[base, value]);
    }
}
