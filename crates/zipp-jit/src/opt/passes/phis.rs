//! Removes trivial phis, and selects a representation for the others.

use super::Replacements;
use super::control_flow::ControlFlow;
use crate::deopt_history::DeoptReason;
use crate::opt::ir::*;
use hashbrown::HashMap;

/// After this many failed conversions at a loop's entry, its phis are no longer unboxed speculatively. The first
/// failure may belong to a hoisted conversion.
const MAX_ENTRY_CONVERSION_FAILURES: u32 = 2;

#[derive(Clone, Copy)]
struct PlacedPhi {
    block: BlockId,
    phi: NodeId,
}

/// Replaces each phi that has only one input other than itself with that input.
pub fn remove_trivial_phis(graph: &mut Graph, _: &ControlFlow) {
    let mut replacements = Replacements::new(graph);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in &mut graph.blocks {
            block.phis.retain(|&phi| {
                let inputs = graph.nodes[phi as usize].inputs.iter().map(|&input| replacements.resolve_node(input));
                let mut others = inputs.filter(|&input| input != phi);
                let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) else { return true };
                replacements.replace_node(phi, only);
                changed = true;
                false
            });
        }
    }
    replacements.rewrite_uses(graph);
}

fn collect_phis(graph: &Graph, first_phi: NodeId) -> Vec<PlacedPhi> {
    let list_block = |block| graph.get_block(block).phis.iter().map(move |&phi| PlacedPhi { block, phi });
    graph.get_block_ids().flat_map(list_block).filter(|placed| placed.phi >= first_phi).collect()
}

/// Returns the narrowest representation that `id` converts to without a check.
fn get_narrowest_repr(graph: &Graph, id: NodeId) -> Repr {
    let node = &graph[id];
    match node.ty {
        _ if node.repr != Repr::Tagged || node.op == Op::Phi => node.repr,
        Type::INT32 => Repr::Int32,
        Type::DOUBLE | Type::NUMBER => Repr::Float64,
        _ => Repr::Tagged,
    }
}

/// If a loop's body keeps a variable a number, the variable is speculated to be one on entry too.
fn speculates_on_entry(graph: &Graph, block: &Block, input: NodeId) -> bool {
    const REASONS: [DeoptReason; 3] = [DeoptReason::NotInt32, DeoptReason::NotNumber, DeoptReason::Overflow];
    let may_be_number =
        graph[input].op == Op::Phi || (graph[input].ty.intersects(Type::NUMBER) && graph.as_bits(input).is_none());
    block.loop_entry.is_some_and(|entry| entry.history.count_reasons(&REASONS) < MAX_ENTRY_CONVERSION_FAILURES)
        && get_narrowest_repr(graph, input) == Repr::Tagged
        && may_be_number
}

pub fn select_representations(graph: &mut Graph, _: &ControlFlow) {
    unbox_phis(graph, &collect_phis(graph, 0), true);
}

/// Selects representations for the phis that a pass has added, from `first_phi` on. They have no frame state in
/// which to speculate.
pub fn unbox_new_phis(graph: &mut Graph, first_phi: NodeId) {
    unbox_phis(graph, &collect_phis(graph, first_phi), false);
}

fn unbox_phis(graph: &mut Graph, phis: &[PlacedPhi], may_speculate: bool) {
    infer_representations(graph, phis, may_speculate);
    infer_types(graph, phis);
    for &PlacedPhi { block, phi } in phis {
        let repr = graph[phi].repr;
        for index in 0..graph[phi].inputs.len() {
            let input = graph[phi].inputs[index];
            if graph[input].repr == repr {
                continue;
            }
            let op = match repr {
                Repr::Int32 => Op::ToInt32,
                Repr::Float64 => Op::ToFloat64 { allow_oddballs: false },
                _ => Op::Box { allow_integral_double: false },
            };
            let converted = graph.add_node(op, &[input], repr, graph[input].ty);
            if may_speculate && index == 0 && op.is_conversion() {
                graph[converted].state = graph.get_block(block).loop_entry.map(|entry| entry.state);
            }
            graph.append_node(graph.get_block(block).predecessors[index], converted);
            graph[phi].inputs[index] = converted;
        }
    }
}

fn infer_representations(graph: &mut Graph, phis: &[PlacedPhi], may_speculate: bool) {
    for placed in phis {
        graph[placed.phi].repr = Repr::None;
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &PlacedPhi { block, phi } in phis {
            let inputs = &graph[phi].inputs;
            let skips_entry = may_speculate && speculates_on_entry(graph, graph.get_block(block), inputs[0]);
            let reprs = inputs[usize::from(skips_entry)..].iter().map(|&input| get_narrowest_repr(graph, input));
            let repr = reprs.fold(graph[phi].repr, Repr::max);
            changed |= std::mem::replace(&mut graph[phi].repr, repr) != repr;
        }
        if changed {
            continue;
        }
        // A loop that only passes a value on gives no reason to think that it is a number.
        for placed in phis {
            if graph[placed.phi].repr == Repr::None {
                graph[placed.phi].repr = Repr::Tagged;
                changed = true;
            }
        }
    }
}

fn infer_types(graph: &mut Graph, phis: &[PlacedPhi]) {
    for placed in phis {
        graph[placed.phi].ty = Type::empty();
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &PlacedPhi { phi, .. } in phis {
            let ty = match graph[phi].repr {
                Repr::Int32 => Type::INT32,
                Repr::Float64 => Type::NUMBER,
                _ => graph[phi].inputs.iter().map(|&input| graph[input].ty).collect(),
            };
            changed |= std::mem::replace(&mut graph[phi].ty, ty) != ty;
        }
    }
}

fn skip_float_conversion(graph: &Graph, id: NodeId) -> NodeId {
    if let Op::ToFloat64 { .. } = graph[id].op { graph[id].inputs[0] } else { id }
}

/// Gives each double phi that merges only int32s, uint32s and constants an int32 phi with its low 32 bits, and makes
/// truncations use that instead.
pub fn add_truncated_phis(graph: &mut Graph, _: &ControlFlow) {
    let mut phis = collect_phis(graph, 0);
    phis.retain(|placed| graph[placed.phi].repr == Repr::Float64);
    let mut truncated_phis: HashMap<NodeId, NodeId> = phis.iter().map(|placed| (placed.phi, NO_NODE)).collect();
    let truncates_cheaply = |input: NodeId| {
        let source = skip_float_conversion(graph, input);
        graph[source].op == Op::UnsignedToFloat64
            || graph[source].ty == Type::INT32
            || graph.as_number(source).is_some()
    };
    while let Some(index) = phis.iter().position(|placed| {
        graph[placed.phi].inputs.iter().any(|&input| !truncated_phis.contains_key(&input) && !truncates_cheaply(input))
    }) {
        truncated_phis.remove(&phis.swap_remove(index).phi);
    }
    for placed in &phis {
        truncated_phis.insert(placed.phi, graph.add_node(Op::Phi, &[], Repr::Int32, Type::INT32));
    }
    for &PlacedPhi { block, phi } in &phis {
        for (input, predecessor) in
            graph[phi].inputs.clone().into_iter().zip(graph.get_block(block).predecessors.clone())
        {
            let low_bits = truncated_phis.get(&input).copied().unwrap_or_else(|| {
                let inputs = [skip_float_conversion(graph, input)];
                let truncation =
                    graph.add_node(Op::Truncate { allow_oddballs: false }, &inputs, Repr::Int32, Type::INT32);
                graph.append_node(predecessor, truncation);
                truncation
            });
            graph[truncated_phis[&phi]].inputs.push(low_bits);
        }
        graph.get_block_mut(block).phis.push(truncated_phis[&phi]);
    }
    for node in graph.nodes.iter_mut().filter(|node| matches!(node.op, Op::Truncate { .. })) {
        if let Some(&truncated) = truncated_phis.get(&node.inputs[0]) {
            node.inputs[0] = truncated;
        }
    }
}
