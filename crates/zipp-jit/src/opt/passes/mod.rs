//! The pass pipeline. No pass reads the heap.

mod assertions;
mod control_flow;
mod dce;
mod escape;
mod fuse;
mod gvn;
mod licm;
mod phis;
mod prune;
mod ranges;
mod saving_calls;
mod simplify;
mod sink;
mod verify;

pub use simplify::{Simplified, fold_test, simplify_node};

use super::ir::{Graph, NodeId};
use control_flow::ControlFlow;
use verify::Verifier;

/// A pass, and its name in `--print-ir-passes`.
type Pass = (&'static str, fn(&mut Graph, &ControlFlow));

/// A stage may fold branches. The edges that they no longer take are pruned before the next stage.
const STAGES: [&[Pass]; 5] = [
    &[
        ("trivial-phis", phis::remove_trivial_phis),
        ("representations", phis::select_representations),
        ("truncated-phis", phis::add_truncated_phis),
        ("gvn", gvn::number_values),
        // A peeled iteration often computes the same value as the loop.
        ("trivial-phis", phis::remove_trivial_phis),
    ],
    &[("licm", licm::hoist_invariants), ("dce", dce::remove_dead_nodes), ("escape", escape::remove_allocations)],
    &[("late-gvn", gvn::number_values_after_dce)],
    &[("ranges", ranges::remove_range_guards)],
    &[
        ("integer-comparisons", fuse::compare_as_integers),
        ("late-dce", dce::remove_dead_infallible_nodes),
        ("sink", sink::sink_allocations),
        ("assertions", assertions::insert_assertions),
        ("fuse", fuse::fuse_operations),
        ("final-dce", dce::remove_witnesses),
        ("saving-calls", saving_calls::select_saving_blocks),
    ],
];

pub fn run_passes(graph: &mut Graph) {
    let mut verifier = (cfg!(debug_assertions) || graph.is_checked).then(Verifier::default);
    let mut finish_pass = |name: &str, graph: &Graph, control_flow: &ControlFlow| {
        if let Some(function) = graph.print_as.as_ref().filter(|_| graph.prints_passes) {
            eprintln!("IR of {function} after {name}\n{graph}");
        }
        if let Some(verifier) = &mut verifier {
            verifier.verify_graph(graph, control_flow, name);
        }
    };
    let mut control_flow = ControlFlow::new(graph);
    finish_pass("build", graph, &control_flow);
    for stage in STAGES {
        if prune::prune_edges(graph) {
            control_flow = ControlFlow::new(graph);
            phis::remove_trivial_phis(graph, &control_flow);
            finish_pass("prune", graph, &control_flow);
        }
        for (name, run_pass) in stage {
            run_pass(graph, &control_flow);
            finish_pass(name, graph, &control_flow);
        }
    }
}

/// Maps each node that a pass removes to the node that its users take instead.
struct Replacements(Vec<NodeId>);

impl Replacements {
    fn new(graph: &Graph) -> Self {
        Replacements((0..graph.nodes.len() as NodeId).collect())
    }

    fn replace_node(&mut self, old: NodeId, new: NodeId) {
        self.0[old as usize] = new;
    }

    fn resolve_node(&self, mut node: NodeId) -> NodeId {
        while let Some(&next) = self.0.get(node as usize).filter(|&&next| next != node) {
            node = next;
        }
        node
    }

    fn resolve_inputs(&self, graph: &mut Graph, id: NodeId) {
        for input in &mut graph[id].inputs {
            *input = self.resolve_node(*input);
        }
    }

    /// Rewrites every use in the graph, including those in frame states.
    fn rewrite_uses(&self, graph: &mut Graph) {
        for node in &mut graph.nodes {
            let words = node.materializations.iter_mut().flat_map(|object| &mut object.words);
            for input in node.inputs.iter_mut().chain(words) {
                *input = self.resolve_node(*input);
            }
        }
        for value in graph.state_values.iter_mut().flatten() {
            *value = self.resolve_node(*value);
        }
    }
}
