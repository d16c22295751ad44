//! Checks the graph against the opcode table after each pass, in builds with assertions and in the checked mode.

use super::control_flow::ControlFlow;
use crate::opt::ir::*;
use hashbrown::HashSet;

#[derive(Clone, Copy)]
struct Position {
    block: BlockId,
    /// The index among the block's phis and nodes.
    index: usize,
}

#[derive(Default)]
pub struct Verifier {
    /// For each node, the terminator of its block after the previous pass. Unlike block ids, those survive pruning.
    anchors: Vec<NodeId>,
}

struct Violation {
    node: NodeId,
    message: String,
}

type Verdict = Result<(), String>;

fn require_that(holds: bool, describe: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(describe()) }
}

struct Checker<'g> {
    graph: &'g Graph,
    control_flow: &'g ControlFlow,
    positions: Vec<Option<Position>>,
}

impl Verifier {
    /// Panics with the graph if `pass` has left it invalid.
    pub fn verify_graph(&mut self, graph: &Graph, control_flow: &ControlFlow, pass: &str) {
        if let Err(Violation { node, message }) = self.find_violation(graph, control_flow) {
            let listing = graph.format_with_highlight(Some(node)).unwrap_or_default();
            panic!("invalid IR after {pass}: {} {message}\n{listing}", graph[node].op.get_name());
        }
    }

    fn find_violation(&mut self, graph: &Graph, control_flow: &ControlFlow) -> Result<(), Violation> {
        let mut positions = vec![None; graph.nodes.len()];
        for block in graph.get_block_ids() {
            for (index, node) in graph.get_block(block).iterate_nodes().enumerate() {
                positions[node as usize] = Some(Position { block, index });
            }
        }
        let checker = Checker { graph, control_flow, positions };
        self.anchors.resize(graph.nodes.len(), NO_NODE);
        for block in graph.get_block_ids() {
            let anchor = graph.get_block(block).get_terminator();
            for (index, node) in graph.get_block(block).iterate_nodes().enumerate() {
                let previous_anchor = std::mem::replace(&mut self.anchors[node as usize], anchor);
                // Allocation sinking moves an allocation down, to before its first use.
                let may_move = graph[node].op.get_effects().movable || graph.is_allocation(node);
                require_that(may_move || [NO_NODE, anchor].contains(&previous_anchor), || {
                    "is immovable, and has moved".into()
                })
                .and_then(|()| checker.check_node(node, Position { block, index }))
                .map_err(|message| Violation { node, message })?;
            }
        }
        Ok(())
    }
}

impl Checker<'_> {
    fn is_available(&self, value: NodeId, position: Position) -> bool {
        matches!(self.graph[value].op, Op::Constant(_))
            || self.positions[value as usize].is_some_and(|definition| {
                self.control_flow.dominates(definition.block, position.block)
                    && (definition.block != position.block || definition.index < position.index)
            })
    }

    fn check_node(&self, id: NodeId, position: Position) -> Verdict {
        let graph = self.graph;
        let node = &graph[id];
        let block = graph.get_block(position.block);
        if node.op == Op::Phi {
            return self.check_phi(node, block);
        }
        let signature = node.op.get_signature();
        require_that(node.inputs.len() >= signature.operands.len(), || "has too few inputs".into())?;
        for (index, &input) in node.inputs.iter().enumerate() {
            let expected =
                signature.operands.get(index).copied().or(signature.variadic).ok_or("has too many inputs")?;
            require_that(self.is_available(input, position), || format!("is not dominated by input {index}"))?;
            require_that(self.has_operand_type(input, expected, node), || {
                format!("needs {expected:?} as input {index}")
            })?;
            require_that(!self.is_stale(input, expected, position), || {
                format!("relies on a stale fact in input {index}")
            })?;
        }
        for value in graph.iterate_deopt_values(node).filter(|&value| graph.needs_location(value, node)) {
            require_that(self.is_available(value, position), || "is not dominated by its frame state".into())?;
        }
        require_that(self.has_operand_type(id, signature.result, node), || {
            format!("must return {:?}", signature.result)
        })?;
        self.check_effects(node)?;
        let is_critical = |&successor: &BlockId| graph.get_block(successor).predecessors.len() > 1;
        require_that(block.successors.len() < 2 || !block.successors.iter().any(is_critical), || {
            "is in a block with a critical edge".into()
        })
    }

    fn check_phi(&self, phi: &Node, block: &Block) -> Verdict {
        require_that(phi.inputs.len() == block.predecessors.len(), || "needs one input per predecessor".into())?;
        for (&input, &predecessor) in phi.inputs.iter().zip(&block.predecessors) {
            let end = Position { block: predecessor, index: usize::MAX };
            require_that(self.is_available(input, end), || format!("has an input that does not reach b{predecessor}"))?;
            require_that(self.graph[input].ty.is_subtype_of(phi.ty), || {
                format!("is narrower than b{predecessor}'s input")
            })?;
        }
        Ok(())
    }

    fn check_effects(&self, node: &Node) -> Verdict {
        let effects = node.op.get_effects();
        let is_infallible =
            node.op.is_conversion() && self.graph[node.inputs[0]].ty.is_subtype_of(node.op.get_infallible_input_type());
        require_that(effects.deopts || node.state.is_none(), || "has a frame state, but cannot deoptimize".into())?;
        require_that(!effects.deopts || is_infallible || node.state.is_some(), || "needs a frame state".into())?;
        let has_side_effects = effects.writes != alias::IMMUTABLE || effects.throws;
        require_that(!(effects.gvn_eligible && has_side_effects), || "is GVN-eligible, but has side effects".into())
    }

    fn has_operand_type(&self, id: NodeId, expected: OperandType, user: &Node) -> bool {
        let graph = self.graph;
        let passed_test =
            graph.find_condition(id).filter(|(_, condition)| condition.expected).map(|found| found.1.test);
        let is_constant = graph.as_bits(id).is_some();
        // An allocation's shape and elements kind change as it is initialized, so its users must not move.
        let is_being_initialized = graph.is_allocation(id) && !user.op.get_effects().movable;
        let is_proof = graph.iterate_refinements(id).any(|id| graph[id].op == Op::Proof);
        expected.accepts_repr(graph[id].repr)
            && match expected {
                OperandType::Typed(ty) => graph[id].ty.is_subtype_of(ty),
                OperandType::CheckedIndex => passed_test == Some(Test::IN_BOUNDS),
                OperandType::ShapeChecked => {
                    matches!(passed_test, Some(Test::Shape { .. })) || is_constant || is_being_initialized
                }
                OperandType::ElementsChecked => matches!(passed_test, Some(Test::ElementsKind { .. })),
                OperandType::ClassChecked => matches!(passed_test, Some(Test::ElementsKind { .. })) || is_proof,
                OperandType::Attached => matches!(passed_test, Some(Test::Attached { .. })),
                OperandType::Void
                | OperandType::Any
                | OperandType::Bits
                | OperandType::Int32
                | OperandType::Float64
                | OperandType::Word => true,
            }
    }

    /// Whether `expected` needs a fact about mutable state, and some path from the proof of that fact to `position`
    /// writes the state.
    fn is_stale(&self, input: NodeId, expected: OperandType, position: Position) -> bool {
        let graph = self.graph;
        if !matches!(expected, OperandType::ShapeChecked | OperandType::ElementsChecked | OperandType::Attached) {
            return false;
        }
        let Some((proof, Condition { test, .. })) = graph.find_condition(input) else { return false };
        let ends_fact = |op: Op| match (test, op) {
            (Test::Shape { ids, .. }, _) if ids.iter().all(|id| graph.stable_shapes.contains(id)) => false,
            // Several shapes share an alias class, and the builder tells them apart.
            (Test::Shape { ids, .. }, Op::SetShape { from, .. }) => ids.contains(&from),
            _ => op.get_effects().writes & test.get_reads() != 0,
        };
        let mut visited = HashSet::new();
        let mut worklist = vec![position];
        while let Some(end) = worklist.pop() {
            let block = graph.get_block(end.block);
            let preceding = &block.nodes[..end.index.saturating_sub(block.phis.len()).min(block.nodes.len())];
            match preceding.iter().rfind(|&&id| id == proof || ends_fact(graph[id].op)) {
                Some(&id) if id == proof => {}
                Some(_) => return true,
                None => {
                    let unvisited = block.predecessors.iter().filter(|&&predecessor| visited.insert(predecessor));
                    worklist.extend(unvisited.map(|&block| Position { block, index: usize::MAX }));
                }
            }
        }
        false
    }
}
