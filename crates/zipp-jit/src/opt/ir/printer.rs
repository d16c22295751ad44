//! Prints a graph with its types and effects.
//!
//! The output is stable between runs: values, shapes and constant cells are numbered in order of appearance, and no
//! address is shown. A line has the form
//!
//! ```text
//! v3: int32 = Load string+8 v2  [reads lengths, movable]  @12
//! ```
//!
//! where `@12` lists the bytecode offsets of the frame state, innermost first. An untagged type is capitalized.

use super::{CallTarget, Condition, Field, Graph, NodeId, Op, OperandType, Repr, Test, Type, alias};
use hashbrown::HashMap;
use std::fmt::{self, Write};
use zipp_vm::Value;

/// Numbers keys in order of first use.
#[derive(Default)]
struct Numbering(HashMap<u64, usize>);

impl Numbering {
    fn get_number(&mut self, key: impl Into<u64>) -> usize {
        let unused = self.0.len();
        *self.0.entry(key.into()).or_insert(unused)
    }
}

struct Printer<'g> {
    graph: &'g Graph,
    values: Numbering,
    shapes: Numbering,
    constants: Numbering,
}

fn format_field(field: Field) -> String {
    match field.holder {
        OperandType::Typed(ty) => format!("{ty}+{}", field.offset),
        holder => format!("{holder:?}+{}", field.offset),
    }
}

impl Printer<'_> {
    fn format_operand(&mut self, id: NodeId) -> String {
        /// Words below this are counts or offsets, and not addresses.
        const MIN_ADDRESS: u64 = 1 << 16;
        let node = &self.graph[id];
        match node.op {
            Op::Constant(_) if let Some(number) = self.graph.as_number(id) => format!("#{number}"),
            Op::Constant(bits) if node.ty == Type::BOOLEAN => format!("#{}", bits == Value::TRUE.to_bits()),
            Op::Constant(bits) if node.repr == Repr::Word && bits < MIN_ADDRESS => format!("#{bits}"),
            Op::Constant(bits) if node.ty.intersects(Type::CELL | Type::WORD) => {
                format!("#{}{}", node.ty, self.constants.get_number(bits))
            }
            Op::Constant(_) => format!("#{}", node.ty),
            _ => format!("v{}", self.values.get_number(id)),
        }
    }

    fn format_shape(&mut self, id: u32) -> String {
        format!("s{}", self.shapes.get_number(id))
    }

    fn format_condition(&mut self, condition: Condition) -> String {
        let test = match condition.test {
            Test::Shape { ids, .. } => {
                let mut shapes = ids.map(|id| self.format_shape(id)).to_vec();
                shapes.dedup();
                format!("Shape({})", shapes.join("|"))
            }
            Test::Predicate(predicate) => format!("{predicate:?}"),
            Test::ElementsKind { first, last } => format!("ElementsKind({first:?}..={last:?})"),
            Test::HasType(ty) => format!("HasType({ty})"),
            Test::Hole { .. } => "Hole".into(),
            Test::Attached { .. } => "Attached".into(),
            Test::EqualsAtom { .. } => "EqualsAtom".into(),
            test => format!("{test:?}"),
        };
        if condition.expected { test } else { format!("!{test}") }
    }

    fn format_payload(&mut self, op: Op) -> Option<String> {
        Some(match op {
            Op::Guard(condition) | Op::Pi(condition) | Op::Test(condition) | Op::Assert(condition) => {
                self.format_condition(condition)
            }
            Op::Branch(test) => self.format_condition(test.to_passing()),
            Op::Load(field) | Op::Store { field, .. } => format_field(field),
            Op::SetShape { from, to, .. } => format!("{}->{}", self.format_shape(from), self.format_shape(to)),
            Op::Incoming(index) => index.to_string(),
            Op::Int(alu) => format!("{alu:?}"),
            Op::CheckedInt(op) => format!("{op:?}"),
            Op::Float(op) => format!("{op:?}"),
            Op::FloatUnary(op) => format!("{op:?}"),
            Op::TruncatedDivide { remainder: true } => "Remainder".into(),
            Op::LoadTypedElement(access) | Op::StoreTypedElement(access) => format!("{:?}", access.kind),
            Op::CallTyped { function, .. } => function.name.into(),
            Op::Call { target: CallTarget::Stub(stub), .. } => format!("{stub:?}"),
            Op::Call { target: CallTarget::Runtime(_), .. } => "Runtime".into(),
            _ => return None,
        })
    }

    fn format_node(&mut self, id: NodeId) -> Result<String, fmt::Error> {
        let node = &self.graph[id];
        let mut line = match node.repr {
            Repr::None => String::new(),
            Repr::Tagged => format!("{}: {} = ", self.format_operand(id), node.ty),
            repr => format!("{}: {repr:?} = ", self.format_operand(id)),
        };
        line += node.op.get_name();
        if let Some(payload) = self.format_payload(node.op) {
            write!(line, " {payload}")?;
        }
        for &input in &node.inputs {
            write!(line, " {}", self.format_operand(input))?;
        }
        let effects = node.op.get_effects();
        let sets = [("reads", effects.reads), ("writes", effects.writes)];
        let flags = [("allocates", effects.allocates), ("throws", effects.throws), ("movable", effects.movable)];
        let sets =
            sets.iter().filter(|(_, set)| *set != 0).map(|(verb, set)| format!("{verb} {}", alias::format_set(*set)));
        let flags = flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.to_string());
        let descriptions: Vec<String> = sets.chain(flags).collect();
        if !descriptions.is_empty() {
            write!(line, "  [{}]", descriptions.join(", "))?;
        }
        for state in self.graph.iterate_states(node.state) {
            write!(line, " @{}", self.graph.frames[state].pc)?;
        }
        for object in &node.materializations {
            write!(line, " materializes {}", self.format_operand(object.allocation))?;
        }
        Ok(line)
    }
}

impl Graph {
    /// Prints the graph, with an arrow at `highlighted`.
    pub fn format_with_highlight(&self, highlighted: Option<NodeId>) -> Result<String, fmt::Error> {
        let mut printer = Printer {
            graph: self,
            values: Numbering::default(),
            shapes: Numbering::default(),
            constants: Numbering::default(),
        };
        for id in self.blocks.iter().flat_map(|block| block.iterate_nodes()) {
            if self[id].repr != Repr::None {
                printer.values.get_number(id);
            }
        }
        let format_blocks = |ids: &[u32]| ids.iter().map(|id| format!(" b{id}")).collect::<String>();
        let mut text = String::new();
        for (id, block) in self.blocks.iter().enumerate() {
            write!(text, "b{id}:")?;
            if !block.predecessors.is_empty() {
                write!(text, " from{}", format_blocks(&block.predecessors))?;
            }
            let labels = [(block.is_cold, " (cold)"), (block.saves_registers, " (saves registers)")];
            text.extend(labels.iter().filter(|(applies, _)| *applies).map(|(_, label)| *label));
            for node in block.iterate_nodes() {
                let margin = if highlighted == Some(node) { "=>" } else { "  " };
                write!(text, "\n{margin}{}", printer.format_node(node)?)?;
            }
            if !block.successors.is_empty() {
                write!(text, " ->{}", format_blocks(&block.successors))?;
            }
            text.push('\n');
        }
        Ok(text)
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.format_with_highlight(None)?)
    }
}
