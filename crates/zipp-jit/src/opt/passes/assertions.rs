//! The checked mode: asserts at run time what the optimizer believes it has proven.
//!
//! It runs after all code motion, so a node that has left the protection of its guard aborts the process even if its
//! value is never used. It asserts:
//!
//! - the declared type of each tagged value, and the condition of each `Pi`, where they are defined;
//! - the condition behind each checked operand, again where it is used;
//! - that each indexed access is within the actual size of its cell, whichever length the graph compared it with.

use super::control_flow::ControlFlow;
use crate::opt::ir::*;
use zipp_asm::Alu;

struct Inserter<'g> {
    graph: &'g mut Graph,
    nodes: Vec<NodeId>,
}

pub fn insert_assertions(graph: &mut Graph, _: &ControlFlow) {
    if !graph.is_checked {
        return;
    }
    for block in graph.get_block_ids() {
        let nodes = std::mem::take(&mut graph.get_block_mut(block).nodes);
        let phis = graph.get_block(block).phis.clone();
        let mut inserter = Inserter { graph, nodes: Vec::new() };
        for phi in phis {
            inserter.assert_result(phi);
        }
        for id in nodes {
            inserter.assert_operands(id);
            inserter.assert_index(id);
            inserter.nodes.push(id);
            inserter.assert_result(id);
        }
        graph.get_block_mut(block).nodes = inserter.nodes;
    }
}

impl Inserter<'_> {
    fn insert_node(&mut self, op: Op, inputs: &[NodeId], repr: Repr) -> NodeId {
        *self.nodes.push_mut(self.graph.add_node(op, inputs, repr, Type::empty()))
    }

    /// Asserts the condition of the guard or `Pi` called `proof`.
    fn assert_condition(&mut self, proof: NodeId, condition: Condition) {
        // A prototype walk needs a frame state, and these inputs may have been unboxed since the `Pi` was made.
        let inputs = self.graph[proof].inputs.clone();
        let is_executable = condition.test != Test::Inherits
            && condition.test.get_subject_type().accepts_repr(self.graph[inputs[0]].repr);
        if is_executable {
            self.insert_node(Op::Assert(condition), &inputs, Repr::None);
        }
    }

    fn assert_result(&mut self, id: NodeId) {
        let node = &self.graph[id];
        match node.op {
            Op::Pi(condition) => self.assert_condition(id, condition),
            // Entry registers are all defined at once, before any code.
            Op::Incoming(_) => {}
            _ if node.repr == Repr::Tagged && node.ty != Type::ANY => {
                self.insert_node(Op::Assert(Test::HasType(node.ty).to_passing()), &[id], Repr::None);
            }
            _ => {}
        }
    }

    fn assert_operands(&mut self, id: NodeId) {
        use OperandType::*;
        for (input, expected) in
            self.graph[id].inputs.clone().into_iter().zip(self.graph[id].op.get_signature().operands)
        {
            if matches!(expected, ShapeChecked | ElementsChecked | Attached)
                && let Some((proof, condition)) = self.graph.find_condition(input)
            {
                self.assert_condition(proof, condition);
            }
        }
    }

    fn assert_index(&mut self, id: NodeId) {
        let node = &self.graph[id];
        match node.op {
            Op::LoadElement | Op::StoreElement | Op::CharCodeAt => {
                let inputs = [node.inputs[0], node.inputs[1]];
                self.insert_node(Op::AssertInBounds, &inputs, Repr::None);
            }
            Op::LoadTypedElement(access) | Op::StoreTypedElement(access) => {
                let index = node.inputs[1];
                // A constant array's data pointer has no holder in the graph, but its length is a constant too.
                let Some(&holder) = self.graph.get_root_node(node.inputs[0]).inputs.first() else {
                    let (proof, condition) = self.graph.find_condition(index).expect("the index is checked");
                    return self.assert_condition(proof, condition);
                };
                let element_size = 1 << access.kind.get_size_log2();
                let scale = self.graph.make_int32(if access.has_byte_index { 1 } else { element_size });
                let first_byte = self.insert_node(Op::Int(Alu::Mul), &[index, scale], Repr::Int32);
                let distance = self.graph.make_int32(element_size - 1);
                let last_byte = self.insert_node(Op::Int(Alu::Add), &[first_byte, distance], Repr::Int32);
                for byte in [first_byte, last_byte] {
                    self.insert_node(Op::AssertInBounds, &[holder, byte], Repr::None);
                }
            }
            _ => {}
        }
    }
}
