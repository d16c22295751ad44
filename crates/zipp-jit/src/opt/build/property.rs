//! Accesses at a feedback slot: selects the stubs to compile, and dispatches on the receiver's shape.

use super::control::OnFailure;
use super::shapes::KnownShape;
use super::transpiler::StubInputs;
use super::*;
use crate::layout::Stub;
use zipp_bytecode::{Predicate, TypeName};
use zipp_vm::cache::{self, CacheStub, FeedbackSlot, FeedbackSlotKind as Kind, flag};
use zipp_vm::cell::PrimitiveShape;
use zipp_vm::{CellKind, PropertyKey};

/// How many shapes one test can accept.
const MAX_SHAPES_PER_TEST: usize = 4;
/// A feedback slot with more stubs than this is likely to see further shapes, so a miss does not deoptimize.
const MAX_SPECULATED_STUBS: usize = 8;
/// The reasons for which the guards on a receiver or a key, and those in a stub, deoptimize.
const STUB_REASONS: [DeoptReason; 5] =
    [DeoptReason::Shape, DeoptReason::Type, DeoptReason::Identity, DeoptReason::Missing, DeoptReason::OutOfBounds];

type Stubs = SmallVec<Gc<CacheStub>, 4>;

#[derive(Clone, Copy)]
pub struct Access<'s> {
    site: &'s FeedbackSlot,
    /// It is tagged.
    receiver: NodeId,
    pub key: NodeId,
    /// The value to store, the left side of `instanceof`, or else `undefined`.
    pub operand: NodeId,
}

/// What an access does with a receiver that none of its compiled stubs handles.
#[derive(Clone, Copy, PartialEq)]
enum Fallback {
    Deopt,
    /// Probes the megamorphic cache, and calls the inline cache if that misses too.
    Probe,
    Call,
}

/// Returns the type of the receivers of `stub`, if they are not cells.
fn find_immediate_type(stub: &CacheStub) -> Option<TypeName> {
    let types = [(PrimitiveShape::Number, TypeName::Number), (PrimitiveShape::Boolean, TypeName::Boolean)];
    types.into_iter().find(|&(shape, _)| stub.get_guard() == shape as u32).map(|(_, name)| name)
}

fn group_stubs(stubs: &[Gc<CacheStub>]) -> Vec<Stubs> {
    let mut groups = Vec::<Stubs>::new();
    for &stub in stubs {
        let can_join = |group: &&mut Stubs| {
            let are_cells = [group[0], stub].iter().all(|stub| find_immediate_type(stub).is_none());
            are_cells && group.len() < MAX_SHAPES_PER_TEST && group[0].has_same_body(&stub)
        };
        match groups.iter_mut().find(can_join) {
            Some(group) => group.push(stub),
            None => groups.push([stub][..].into()),
        }
    }
    groups
}

impl Builder<'_> {
    /// Builds any access: from its stubs or elements kinds if the feedback allows, and otherwise as a call.
    pub(super) fn build_access(&mut self, site: u32, receiver: Reg, key: Option<Reg>, operand: Reg) -> NodeId {
        let receiver = self.box_value(self.get_register(receiver));
        let operand = self.get_optional_register(operand);
        self.with_feedback_slot(site, |b, site| {
            let key = match key {
                Some(key) => b.get_register(key),
                None => b.make_value(site.get_key().to_compact_value()),
            };
            let access = Access { site, receiver, key, operand };
            b.specialize_access(access).unwrap_or_else(|| b.call_inline_cache(access))
        })
    }

    /// Stores `operand` in a global variable, or loads the variable if there is none.
    pub(super) fn build_global_access(&mut self, site: &FeedbackSlot, operand: Option<NodeId>) -> Option<NodeId> {
        // A global's stub needs no receiver, so it can be generated even if this instruction has not run.
        let stub = site.get_global_stub(self.cx).filter(|_| operand.is_none() || self.get_failure_count() < 2)?;
        let inputs = StubInputs { receiver: NO_NODE, key: NO_NODE, operand: operand.unwrap_or(NO_NODE) };
        Some(self.transpile_stubs(&[stub], inputs, &mut OnFailure::Deopt))
    }

    fn call_inline_cache(&mut self, Access { site, receiver, key, operand }: Access) -> NodeId {
        self.record_generic_lowering(if site.has_flags(flag::MEGAMORPHIC) {
            "it has seen too many shapes or keys"
        } else {
            "it has seen exotic objects or mixed keys"
        });
        let (stub, key) = match site.get_fixed_key() {
            Some(_) => (Stub::NamedAccess, None),
            None if site.kind.is_store() => (Stub::KeyedStore, Some(key)),
            None => (Stub::KeyedLoad, Some(key)),
        };
        let operand = (site.kind.is_store() || site.kind == Kind::InstanceOf).then_some(operand);
        let is_test = matches!(site.kind, Kind::Has | Kind::HasPrivate | Kind::Delete | Kind::InstanceOf);
        let operands = [Some(receiver), key, operand, None, Some(self.make_word(std::ptr::from_ref(site) as usize))];
        self.emit_call(
            CallTarget::Stub(stub),
            operands,
            None,
            alias::ALL,
            if is_test { Type::BOOLEAN } else { Type::VALUE },
        )
    }

    /// Returns the key that `node` is, if it is a constant name.
    pub(super) fn find_constant_key(&mut self, node: NodeId) -> Option<PropertyKey> {
        let constant = self.as_constant(node)?;
        cache::functions::to_named_key(self.cx, constant)
    }

    fn specialize_access(&mut self, access: Access) -> Option<NodeId> {
        let Access { site, receiver, key, operand } = access;
        let is_keyed = site.get_fixed_key().is_none();
        if is_keyed
            && site.kind == Kind::Get
            && let Some(result) = self.load_enumerated_value(receiver, key, |b| b.call_inline_cache(access))
        {
            return Some(result);
        }
        let has_stubs = site.first_stub.get().is_some() || site.has_flags(flag::MEGAMORPHIC);
        let has_indexes = site.get_elements_kinds() != 0 || site.has_flags(flag::STRING);
        // A proxy's stub serves indexes too.
        let has_helper =
            site.iter_stubs().any(|stub| stub.is_wildcard() && stub.shape.is_some_and(|shape| shape.exotic.is_some()));
        if !has_stubs || (has_indexes && !has_helper && self.graph[key].ty.is_subtype_of(Type::NUMBER)) {
            let value = site.kind.is_store().then_some(operand);
            let element = is_keyed.then(|| self.access_element(site, receiver, key, value)).flatten();
            return element.or_else(|| (!site.has_run() && self.prune_unreached_path()).then_some(NO_NODE));
        }
        let constant_key = self.find_constant_key(key);
        let is_name = self.graph[key].ty.is_subtype_of(Type::STRING | Type::SYMBOL);
        let sees_only_names =
            !has_indexes || constant_key.is_some() || (is_name && !site.has_flags(flag::NON_INT32_INDEX));
        let may_probe = matches!(site.kind, Kind::Get | Kind::GetPrivate | Kind::Has | Kind::HasPrivate)
            && sees_only_names
            && (constant_key.is_some() || !site.has_flags(flag::GENERIC));
        let (mut stubs, is_complete) = self.select_stubs(site, constant_key);
        let mut fallback = match stubs.len() {
            _ if site.has_flags(flag::MEGAMORPHIC) => {
                if may_probe {
                    Fallback::Probe
                } else {
                    Fallback::Call
                }
            }
            ..=MAX_SPECULATED_STUBS if is_complete && sees_only_names && self.may_speculate_in_stub(site) => {
                Fallback::Deopt
            }
            count if count > MAX_SHAPES_PER_TEST && may_probe => Fallback::Probe,
            _ => Fallback::Call,
        };
        if let Some(key) = constant_key {
            let is_monomorphic = fallback == Fallback::Deopt && stubs.len() == 1;
            if let Some(result) = self.access_known_receiver(access, key, &stubs, is_monomorphic) {
                return Some(result);
            }
        } else if let Some(first) = stubs.iter().copied().find(|stub| !stub.is_wildcard()) {
            if fallback == Fallback::Deopt && stubs.iter().all(|stub| stub.key == first.key) {
                let atom = self.convert_key(access);
                self.guard_value(atom, first.key.to_compact_value());
            } else {
                stubs.retain(|stub| stub.is_wildcard());
                fallback = if may_probe { Fallback::Probe } else { Fallback::Call };
                if may_probe {
                    site.make_megamorphic(self.cx);
                }
            }
        }
        match (&stubs[..], fallback) {
            ([], Fallback::Probe) => Some(self.probe_megamorphic_cache(access)),
            ([], _) => None,
            _ => Some(self.dispatch_on_shape(access, &stubs, fallback)),
        }
    }

    fn may_speculate_in_stub(&self, site: &FeedbackSlot) -> bool {
        !site.has_flags(flag::GENERIC) && self.may_speculate_on(&STUB_REASONS)
    }

    /// Returns the stubs of `site` that apply to `key` and can be compiled, and whether that is all that do.
    fn select_stubs(&mut self, site: &FeedbackSlot, key: Option<PropertyKey>) -> (Stubs, bool) {
        let mut selected = Stubs::new();
        let mut is_complete = true;
        for stub in site.iter_stubs().filter(|stub| stub.is_wildcard() || key.is_none_or(|key| key == stub.key)) {
            // An invalidated stub still shows which shape the slot has seen.
            let current = match stub.shape {
                _ if stub.is_valid() => Some(stub),
                Some(shape) => cache::find_stub_for_shape(self.cx, site.kind, stub.key, shape),
                None => None,
            };
            match current {
                Some(stub) if self.can_transpile(&stub) && self.may_speculate() => {
                    self.add_root(stub.into());
                    selected.push(stub);
                }
                Some(_) => is_complete = false,
                None => {}
            }
        }
        (selected, is_complete)
    }

    /// Builds an access to a constant or to an object of a known shape, which need not be among the feedback. A
    /// function that serves many callers therefore still gets a stub where it is inlined.
    fn access_known_receiver(
        &mut self,
        access: Access,
        key: PropertyKey,
        stubs: &[Gc<CacheStub>],
        is_monomorphic: bool,
    ) -> Option<NodeId> {
        let Access { site, receiver, .. } = access;
        let constant = self.as_constant(receiver).and_then(Value::as_object);
        // A guard is better than a `Pi` for a known shape: GVN removes it too, and otherwise it can be hoisted.
        let prefers_guard = is_monomorphic && constant.is_none() && !self.graph.is_allocation(receiver);
        if prefers_guard || !self.may_speculate() {
            return None;
        }
        let known = self.find_known_shape(receiver, site.kind.is_store());
        let guardable = constant.filter(|_| {
            self.may_speculate_on(&[DeoptReason::Shape]) && !site.kind.is_store() && site.kind != Kind::Delete
        });
        let shape = known.map(|known| known.shape).or(guardable.map(|object| object.get_shape()))?;
        let stub = stubs.iter().copied().find(|stub| stub.get_guard() == shape.get_id()).or_else(|| match constant {
            Some(object) if object.get_shape() == shape => cache::find_stub_for_object(self.cx, site.kind, key, object),
            _ => cache::find_stub_for_shape(self.cx, site.kind, key, shape),
        });
        let stub = stub.filter(|stub| self.can_transpile(stub))?;
        let receiver = known.map_or_else(|| self.guard_shape(receiver, shape), |known| known.object);
        let mut on_failure = OnFailure::new(self.may_speculate_in_stub(site));
        let result = self.transpile_stubs(&[stub], access.get_stub_inputs(receiver), &mut on_failure);
        Some(self.join_with_failures(result, on_failure, |b| b.emit_fallback(access, Fallback::Call)))
    }

    /// Returns the key of `access`, tagged, as the stubs hold it.
    fn convert_key(&mut self, access: Access) -> NodeId {
        if access.site.has_flags(flag::UNINTERNED_KEY) {
            self.find_atom(access.key)
        } else {
            self.box_value(access.key)
        }
    }

    fn probe_megamorphic_cache(&mut self, access: Access) -> NodeId {
        let constant_key = self.find_constant_key(access.key);
        let key = match constant_key {
            Some(key) => self.make_value(key.to_compact_value()),
            None => self.convert_key(access),
        };
        let op = Op::LoadMegamorphic { kind: access.site.kind, is_length: constant_key == Some(self.cx.keys.length) };
        let mut misses = Vec::new();
        let cell = self.branch_to_misses(Test::Cell.to_passing(), &[access.receiver], &mut misses);
        let is_test = matches!(access.site.kind, Kind::Has | Kind::HasPrivate);
        let cached = self.emit_tagged(op, &[cell, key], if is_test { Type::BOOLEAN | Type::EMPTY } else { Type::ANY });
        let found = self.branch_to_misses(Test::IS_EMPTY.to_failing(), &[cached], &mut misses);
        self.join_with_fallback(found, misses, |b| b.emit_fallback(access, Fallback::Call))
    }

    fn emit_fallback(&mut self, access: Access, fallback: Fallback) -> NodeId {
        match fallback {
            _ if self.block.is_none() => NO_NODE,
            Fallback::Probe => self.probe_megamorphic_cache(access),
            Fallback::Call | Fallback::Deopt => {
                self.mark_cold();
                self.call_inline_cache(access)
            }
        }
    }

    /// Branches on the shapes of `stubs`, oldest first. For [`Fallback::Deopt`], the last test is a guard.
    fn dispatch_on_shape(&mut self, access: Access, stubs: &[Gc<CacheStub>], fallback: Fallback) -> NodeId {
        let mut groups = group_stubs(stubs);
        // Numbers and booleans come first, since the tests for the other groups need a cell.
        groups.sort_by_key(|group| find_immediate_type(&group[0]).is_none());
        let mut on_failure = OnFailure::new(fallback == Fallback::Deopt);
        let mut paths = Vec::new();
        let mut cell = None;
        for (index, group) in groups.iter().enumerate() {
            let (test, subject) = match find_immediate_type(&group[0]) {
                Some(name) => (Test::Predicate(Predicate::TypeOf(name)), access.receiver),
                None => {
                    let is_cell = Test::Cell.to_passing();
                    let subject = *cell
                        .get_or_insert_with(|| self.require_condition(is_cell, &[access.receiver], &mut on_failure));
                    (self.make_group_test(group), subject)
                }
            };
            let mut next = Vec::new();
            let checked = match index + 1 == groups.len() {
                true => self.require_condition(test.to_passing(), &[subject], &mut on_failure),
                false => self.branch_to_misses(test.to_passing(), &[subject], &mut next),
            };
            if self.block.is_some() {
                let result = self.transpile_group(group, access.get_stub_inputs(checked), &mut on_failure);
                paths.extend(self.take_edge(vec![result]));
            }
            self.resume_edge(next.pop());
        }
        let mut result = NO_NODE;
        if let OnFailure::Branch(misses) = on_failure {
            self.merge_edges(misses, 0..0);
            result = self.emit_fallback(access, fallback);
        }
        self.join_paths(paths, result)
    }

    fn make_group_test(&mut self, group: &[Gc<CacheStub>]) -> Test {
        const STRING: u32 = PrimitiveShape::String as u32;
        let mut aliases = alias::IMMUTABLE;
        let mut ty = Type::empty();
        for stub in group {
            match (stub.shape, stub.get_guard()) {
                (Some(shape), _) => {
                    aliases |= self.get_shape_aliases(shape);
                    ty |= Type::from_kind(shape.kind);
                }
                (None, STRING) => ty |= Type::STRING,
                (None, _) => ty |= Type::SYMBOL | Type::BIGINT,
            }
        }
        if ty == Type::STRING {
            return Test::Kind(CellKind::String);
        }
        Test::Shape { ids: std::array::from_fn(|index| group[index.min(group.len() - 1)].get_guard()), aliases, ty }
    }

    fn transpile_group(&mut self, group: &[Gc<CacheStub>], inputs: StubInputs, on_failure: &mut OnFailure) -> NodeId {
        if let [stub] = *group {
            let root = self.graph.get_root(inputs.receiver);
            self.known_shapes.retain(|known| known.object != root);
            self.known_shapes.extend(stub.shape.map(|shape| KnownShape { object: root, shape }));
        }
        self.transpile_stubs(group, inputs, on_failure)
    }
}
