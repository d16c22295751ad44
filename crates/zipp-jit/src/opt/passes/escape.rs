//! Escape analysis and scalar replacement. An allocation that only loads, stores, guards and frame states use becomes a
//! virtual object, which a deopt materializes.
//!
//! A walk over the blocks tracks the words of each allocation as if they were variables, with phis where paths
//! differ. Any other use makes the allocation escape, and the walk starts again. Once a walk learns nothing new, it is
//! repeated to rewrite the graph.

use super::Replacements;
use super::control_flow::ControlFlow;
use crate::opt::ir::*;
use hashbrown::{HashMap, HashSet};
use std::rc::Rc;
use zipp_bytecode::{Predicate, TypeName};
use zipp_vm::Value;
use zipp_vm::object::ElementsKind;

/// A graph whose analysis has not converged after this many walks keeps its allocations.
const MAX_WALKS: usize = 12;

/// The virtual objects that exist on every path to some point, and their contents there.
type VirtualObjects = Rc<HashMap<NodeId, Rc<Materialization>>>;

/// A word of a virtual object that a loop writes.
#[derive(PartialEq, Eq, Hash)]
struct LoopVariable {
    header: BlockId,
    allocation: NodeId,
    word_index: usize,
}

struct EscapeAnalysis<'g> {
    graph: &'g mut Graph,
    /// By node. It does not cover the nodes that this pass adds.
    escapes: Vec<bool>,
    loop_variables: HashSet<LoopVariable>,
    has_learned: bool,
    is_rewriting: bool,
    replacements: Replacements,
    objects: VirtualObjects,
    /// The nodes of the current block that stay.
    nodes: Vec<NodeId>,
}

/// Whether the input at `index` of `op` could be a virtual object.
fn accepts_virtual_object(op: Op, index: usize) -> bool {
    match op {
        Op::Phi | Op::Allocate { .. } | Op::Store { .. } | Op::WidenElements { .. } | Op::StoreElement => true,
        Op::Load(_) | Op::LoadElement | Op::SetShape { .. } => index == 0,
        _ => op.get_test().is_some() || op.get_effects().refines,
    }
}

pub fn remove_allocations(graph: &mut Graph, _: &ControlFlow) {
    let mut escapes: Vec<bool> =
        graph.nodes.iter().map(|node| !matches!(node.op, Op::Allocate { .. } | Op::Phi)).collect();
    let placed = graph.blocks.iter().flat_map(|block| &block.nodes);
    for node in placed.clone().map(|&id| &graph[id]) {
        for (index, &input) in node.inputs.iter().enumerate() {
            escapes[graph.get_root(input) as usize] |= !accepts_virtual_object(node.op, index);
        }
    }
    if placed.into_iter().all(|&id| escapes[id as usize]) {
        return;
    }
    let first_new_node = graph.nodes.len() as NodeId;
    let mut analysis = EscapeAnalysis {
        replacements: Replacements::new(graph),
        graph,
        escapes,
        loop_variables: HashSet::new(),
        has_learned: false,
        is_rewriting: false,
        objects: VirtualObjects::default(),
        nodes: Vec::new(),
    };
    if (0..MAX_WALKS).any(|_| !analysis.walk_blocks()) {
        analysis.is_rewriting = true;
        analysis.walk_blocks();
        analysis.replacements.rewrite_uses(analysis.graph);
        super::phis::unbox_new_phis(graph, first_new_node);
    }
}

impl EscapeAnalysis<'_> {
    /// Returns whether the walk found a new escape or a new loop variable.
    fn walk_blocks(&mut self) -> bool {
        let mut at_entry = Vec::<VirtualObjects>::new();
        let mut at_exit = Vec::<VirtualObjects>::new();
        self.has_learned = false;
        self.replacements = Replacements::new(self.graph);
        self.objects = VirtualObjects::default();
        for block in self.graph.get_block_ids() {
            let phis = self.enter_block(block, &at_exit);
            at_entry.push(self.objects.clone());
            for id in self.graph.get_block(block).nodes.clone() {
                self.visit_node(id);
            }
            let nodes = std::mem::take(&mut self.nodes);
            if self.is_rewriting {
                self.graph.get_block_mut(block).phis = phis;
                self.graph.get_block_mut(block).nodes = nodes;
            }
            if let [header] = self.graph.get_block(block).successors[..]
                && header <= block
            {
                self.close_loop(header, &at_entry[header as usize]);
            }
            at_exit.push(self.objects.clone());
        }
        if self.is_rewriting {
            for &id in at_exit.iter().flat_map(|objects| objects.keys()) {
                self.graph[id].op = Op::VirtualObject;
                self.graph[id].inputs.clear();
            }
        }
        self.has_learned
    }

    fn find_virtual_object(&self, id: NodeId) -> Option<Rc<Materialization>> {
        let object = self.objects.get(&self.replacements.resolve_node(id))?;
        (!self.escapes[object.allocation as usize]).then(|| object.clone())
    }

    /// Marks `id` as escaping, with everything that it holds.
    fn mark_escaping(&mut self, id: NodeId) {
        let mut worklist = vec![self.replacements.resolve_node(id)];
        while let Some(id) = worklist.pop() {
            if self.escapes.get_mut(id as usize).is_some_and(|escapes| !std::mem::replace(escapes, true)) {
                self.has_learned = true;
                worklist.extend(self.objects.get(&id).into_iter().flat_map(|object| &object.words));
            }
        }
    }

    fn set_contents(&mut self, object: Materialization) {
        Rc::make_mut(&mut self.objects).insert(object.allocation, Rc::new(object));
    }

    fn is_new_node(&self, id: NodeId) -> bool {
        id as usize >= self.escapes.len()
    }

    fn add_phi(&mut self, inputs: &[NodeId], phis: &mut Vec<NodeId>) -> NodeId {
        for &input in inputs {
            self.mark_escaping(input);
        }
        *phis.push_mut(self.graph.add_node(Op::Phi, inputs, Repr::Tagged, Type::ANY))
    }

    /// Merges one virtual object from each predecessor into the object `allocation`, if they have the same layout.
    fn merge_objects(
        &mut self,
        allocation: NodeId,
        versions: &[&Rc<Materialization>],
        phis: &mut Vec<NodeId>,
    ) -> Option<Materialization> {
        let first = versions[0];
        let can_merge_words = |(&lhs, &rhs): (&NodeId, &NodeId)| {
            lhs == rhs || (self.graph[lhs].repr != Repr::Word && self.graph[rhs].repr != Repr::Word)
        };
        let is_compatible = |other: &&Rc<Materialization>| {
            other.header == first.header
                && other.words.len() == first.words.len()
                && other.words.iter().zip(&first.words).all(can_merge_words)
        };
        if !versions.iter().all(is_compatible) {
            return None;
        }
        let merge_word = |index: usize| {
            let inputs: Vec<NodeId> = versions.iter().map(|version| version.words[index]).collect();
            if inputs.iter().all(|&input| input == inputs[0]) { inputs[0] } else { self.add_phi(&inputs, phis) }
        };
        Some(Materialization {
            allocation,
            header: first.header,
            words: (0..first.words.len()).map(merge_word).collect(),
        })
    }

    /// Computes the virtual objects at the start of `block`, and returns its phis.
    fn enter_block(&mut self, block: BlockId, at_exit: &[VirtualObjects]) -> Vec<NodeId> {
        let predecessors = &self.graph.get_block(block).predecessors;
        let incoming: Vec<&VirtualObjects> =
            predecessors.iter().filter_map(|&predecessor| at_exit.get(predecessor as usize)).collect();
        let is_loop = incoming.len() < predecessors.len();
        let mut phis = Vec::new();
        let Some(&first) = incoming.first() else { return phis };
        self.objects = first.clone();
        if is_loop || incoming.iter().any(|other| !Rc::ptr_eq(other, first)) {
            let mut objects: Vec<&Rc<Materialization>> = first.values().collect();
            objects.sort_unstable_by_key(|object| object.allocation);
            for object in objects {
                let id = object.allocation;
                match incoming.iter().map(|other| other.get(&id)).collect::<Option<Vec<_>>>() {
                    None => drop(Rc::make_mut(&mut self.objects).remove(&id)),
                    Some(_) if is_loop => self.open_loop(block, object, &mut phis),
                    Some(versions) if versions.iter().all(|other| Rc::ptr_eq(other, object)) => {}
                    Some(versions) => match self.merge_objects(id, &versions, &mut phis) {
                        Some(merged) => self.set_contents(merged),
                        None => self.mark_escaping(id),
                    },
                }
            }
        }
        let mut merged_inputs = HashSet::new();
        for phi in self.graph.get_block(block).phis.clone() {
            let inputs = self.graph[phi].inputs[..incoming.len()].iter();
            let inputs: Vec<NodeId> = inputs.map(|&input| self.replacements.resolve_node(input)).collect();
            // A phi can become a virtual object if it is the only reference to each input from here on.
            let is_exclusive = |input: &NodeId| !self.objects.contains_key(input) && !merged_inputs.contains(input);
            let versions: Option<Vec<&Rc<Materialization>>> = std::iter::zip(&inputs, &incoming)
                .map(|(input, objects)| {
                    objects.get(input).filter(|_| !self.escapes[*input as usize] && is_exclusive(input))
                })
                .collect();
            merged_inputs.extend(inputs.iter().copied());
            let versions = versions.filter(|_| !is_loop && !self.escapes[phi as usize]);
            match versions.and_then(|versions| self.merge_objects(phi, &versions, &mut phis)) {
                Some(merged) => self.set_contents(merged),
                None => {
                    self.escapes[phi as usize] = true;
                    for input in inputs {
                        self.mark_escaping(input);
                    }
                    phis.push(phi);
                }
            }
        }
        phis
    }

    fn open_loop(&mut self, header: BlockId, object: &Materialization, phis: &mut Vec<NodeId>) {
        let allocation = object.allocation;
        let is_variable =
            |&word_index: &usize| self.loop_variables.contains(&LoopVariable { header, allocation, word_index });
        let variables: Vec<usize> = (0..object.words.len()).filter(is_variable).collect();
        if !variables.is_empty() {
            let mut object = object.clone();
            for index in variables {
                object.words[index] = self.add_phi(&[object.words[index]], phis);
            }
            self.set_contents(object);
        }
    }

    fn close_loop(&mut self, header: BlockId, at_header: &VirtualObjects) {
        for phi in self.graph.get_block(header).phis.clone() {
            if let Some(&back_edge_input) = self.graph[phi].inputs.get(1) {
                self.mark_escaping(back_edge_input);
            }
        }
        for (&allocation, before) in at_header.iter() {
            let after = self.objects[&allocation].clone();
            if after.header != before.header {
                self.mark_escaping(allocation);
            }
            for (word_index, (&old, &new)) in before.words.iter().zip(&after.words).enumerate() {
                let variable = LoopVariable { header, allocation, word_index };
                if self.loop_variables.contains(&variable) {
                    self.mark_escaping(new);
                    self.graph[old].inputs.push(new);
                } else if old != new {
                    self.has_learned |= self.loop_variables.insert(variable);
                }
            }
        }
    }

    fn visit_node(&mut self, id: NodeId) {
        let op = self.graph[id].op;
        let mut inputs: Inputs =
            self.graph[id].inputs.iter().map(|&input| self.replacements.resolve_node(input)).collect();
        if self.escapes.get(id as usize) == Some(&false)
            && let Some(mut object) = self.graph.describe_allocation(id)
        {
            object.words[..inputs.len()].copy_from_slice(&inputs);
            return self.set_contents(object);
        }
        if let Some(object) = inputs.first().and_then(|&base| self.find_virtual_object(base))
            && self.emulate_access(id, &inputs, &object).is_some()
        {
            return;
        }
        if op == Op::Proof {
            // The guards on a virtual object have been folded, so it is no longer needed as a witness.
            let subject = inputs[0];
            inputs.retain(|&input| input == subject || self.find_virtual_object(input).is_none());
            if self.is_rewriting {
                self.graph[id].inputs = inputs.clone();
            }
        }
        for &input in &inputs {
            self.mark_escaping(input);
        }
        self.keep_node(id);
    }

    /// Appends `id` to the current block, with a materialization for each virtual object in its frame state.
    fn keep_node(&mut self, id: NodeId) {
        self.nodes.push(id);
        if !self.is_rewriting || self.objects.is_empty() {
            return;
        }
        let states = self.graph.iterate_states(self.graph[id].state);
        let mut worklist: Vec<NodeId> =
            states.flat_map(|state| self.graph.state_values[state].iter().copied()).collect();
        let mut objects = Vec::<Materialization>::new();
        while let Some(value) = worklist.pop() {
            if let Some(object) = self.find_virtual_object(value)
                && objects.iter().all(|known| known.allocation != object.allocation)
            {
                worklist.extend(&object.words);
                objects.push(Rc::unwrap_or_clone(object));
            }
        }
        // The collector cannot trace an array until it has its backing store.
        objects.sort_by_key(|object| object.get_type() != Type::BACKING_STORE);
        self.graph[id].materializations = objects;
    }

    /// Applies the node `id` to `object`, its first input. Returns `None` if that needs a real allocation.
    fn emulate_access(&mut self, id: NodeId, inputs: &[NodeId], object: &Materialization) -> Option<()> {
        let op = self.graph[id].op;
        let word_index = match op {
            Op::Load(field) | Op::Store { field, .. } => field.get_word_index(),
            Op::LoadElement | Op::StoreElement => {
                let index = self.replacements.resolve_node(self.graph.get_root(inputs[1]));
                self.graph.as_int32(index).map(|index| index as usize)
            }
            _ => None,
        };
        let word_index = word_index.filter(|&index| index < object.words.len());
        match op {
            Op::Load(_) | Op::LoadElement => self.forward_word(id, object.words[word_index?])?,
            Op::Store { .. } | Op::StoreElement => {
                let value = *inputs.last().filter(|&&value| self.graph[value].repr == Repr::Tagged)?;
                let mut object = object.clone();
                object.words[word_index?] = value;
                self.set_contents(object);
            }
            Op::SetShape { to, .. } => {
                let mut object = object.clone();
                object.set_shape_id(to);
                self.set_contents(object);
            }
            // Materialization derives an array's elements kind from its elements.
            Op::WidenElements { .. } => {}
            Op::Guard(Condition { test: Test::ElementsKind { first, last }, expected: true })
                if object.get_type() == Type::ARRAY && first <= ElementsKind::Any =>
            {
                self.guard_elements(id, object, last)?;
                self.replacements.replace_node(id, object.allocation);
            }
            Op::Guard(condition) if fold_virtual_test(condition.test, inputs, object) != Some(condition.expected) => {
                return None;
            }
            Op::Guard(_) | Op::Pi(_) | Op::Proof => {
                // A refinement that contradicts the object is in code that a guard or a branch makes unreachable.
                self.graph[id].ty.intersects(object.get_type()).then_some(())?;
                self.replacements.replace_node(id, object.allocation);
            }
            Op::Test(condition) => {
                let holds = fold_virtual_test(condition.test, inputs, object)? == condition.expected;
                self.replacements.replace_node(id, self.graph.make_tagged(Value::from(holds)));
            }
            Op::Branch(test) => {
                let result = fold_virtual_test(test, inputs, object)?;
                if self.is_rewriting {
                    self.graph.fold_branch(id, result);
                }
                self.nodes.push(id);
            }
            _ => return None,
        }
        Some(())
    }

    /// Replaces `load` with the `word` that it reads.
    fn forward_word(&mut self, load: NodeId, mut word: NodeId) -> Option<()> {
        let Node { repr, ty, .. } = self.graph[load];
        if repr != Repr::Tagged {
            word = self.graph.make_int32(self.graph.as_bits(word).filter(|_| repr == Repr::Int32)? as i32);
        } else if self.find_virtual_object(word).is_none() {
            // A new phi may end up unboxed.
            if self.graph[word].op == Op::Phi && self.is_new_node(word) {
                let op = Op::Box { allow_integral_double: false };
                word = *self.nodes.push_mut(self.graph.add_node(op, &[word], Repr::Tagged, Type::ANY));
            }
            // The load's users rely on its type, which holds because of the guards on the way here.
            if !self.graph[word].ty.is_subtype_of(ty) || self.graph[word].repr != repr {
                let op = Op::Pi(Test::HasType(ty).to_passing());
                word = *self.nodes.push_mut(self.graph.add_node(op, &[word], repr, ty & self.graph[word].ty));
            }
        }
        self.replacements.replace_node(load, word);
        Some(())
    }

    /// Replaces `guard`, which tests that the elements kind of `array` is at most `last`, with a guard on each element.
    fn guard_elements(&mut self, guard: NodeId, array: &Materialization, last: ElementsKind) -> Option<()> {
        let condition = match last {
            ElementsKind::Int32 => Test::Predicate(Predicate::Int32).to_passing(),
            ElementsKind::Number => Test::Predicate(Predicate::TypeOf(TypeName::Number)).to_passing(),
            _ => return Some(()),
        };
        let store = self.find_virtual_object(array.words[Field::ARRAY_ELEMENTS.get_word_index()?])?;
        for &element in &store.words {
            let ty = self.graph[element].ty;
            if ty == Type::EMPTY || condition.is_proven_by(ty) {
                continue;
            }
            if self.find_virtual_object(element).is_some() || self.is_new_node(element) || ty.contains(Type::EMPTY) {
                return None;
            }
            let element_guard =
                self.graph.add_node(Op::Guard(condition), &[element], Repr::Tagged, condition.refine_type(ty));
            self.graph[element_guard].state = self.graph[guard].state;
            self.keep_node(element_guard);
        }
        Some(())
    }
}

/// Returns the result of `test` on the virtual `object`, which is `inputs[0]`.
fn fold_virtual_test(test: Test, inputs: &[NodeId], object: &Materialization) -> Option<bool> {
    match test {
        Test::Shape { ids, .. } => Some(ids.contains(&object.get_shape_id())),
        // No other value can be the same object.
        Test::Identical | Test::StrictEqual => Some(inputs[0] == inputs[1]),
        // Typed arrays are never allocated inline.
        Test::Predicate(Predicate::TypedArray) => Some(false),
        _ => test.get_partition().fold_test(object.get_type()),
    }
}
