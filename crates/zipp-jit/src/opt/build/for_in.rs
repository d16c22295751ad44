//! Steps of `for…in`, and reads of the enumerated object by the index of the current key.

use super::*;
use crate::layout::{SHAPE_ID_OR_LENGTH, VALUES};
use zipp_asm::{Alu, Cond};
use zipp_vm::code::type_feedback;
use zipp_vm::object::for_in::offset;
use zipp_vm::shape::Location;

const IS_EQUAL: Condition = Test::Int(Cond::Eq).to_passing();

/// Where a key of a `for…in` loop came from.
#[derive(Clone, Copy, PartialEq)]
pub struct KeySource {
    enumerator: NodeId,
    /// It has been checked against the enumerator's key count.
    index: NodeId,
    /// The enumerated object, guarded as a cell.
    object: NodeId,
}

fn get_enumerator_field(offset: usize) -> Field {
    Field::from_cell(Type::ENUMERATOR, offset, alias::IMMUTABLE)
}

impl Builder<'_> {
    fn load_enumerator_int32(&mut self, source: KeySource, offset: usize) -> NodeId {
        self.emit_int32_load(get_enumerator_field(offset), source.enumerator)
    }

    /// Returns two pairs of int32s that are equal for as long as the object keeps its keys: its shape id, and the
    /// version of its enumeration cache.
    fn load_cache_versions(&mut self, source: KeySource) -> [[NodeId; 2]; 2] {
        let version_address = self.emit_word_load(get_enumerator_field(offset::VERSION_ADDRESS), source.enumerator);
        let shape_id =
            self.emit_int32_load(Field::from_cell(Type::CELL, SHAPE_ID_OR_LENGTH, alias::ALL), source.object);
        let version = self.emit_int32_load(Field::new(OperandType::Word, 0, alias::ALL), version_address);
        [
            [shape_id, self.load_enumerator_int32(source, offset::SHAPE_ID)],
            [version, self.load_enumerator_int32(source, offset::VERSION)],
        ]
    }

    /// Continues where the object has kept its keys, and adds the other edges to `misses`.
    fn branch_on_cache_version(&mut self, source: KeySource, misses: &mut Vec<Edge>) {
        for pair in self.load_cache_versions(source) {
            misses.extend(self.emit_branch(IS_EQUAL, &pair, Vec::new()));
        }
    }

    fn load_cached_key(&mut self, source: KeySource) -> NodeId {
        let keys = self.emit_load(get_enumerator_field(offset::KEYS), source.enumerator, Type::BACKING_STORE);
        self.emit_tagged(Op::LoadElement, &[keys, source.index], Type::STRING)
    }

    /// Builds [`zipp_bytecode::RuntimeOp::ForInKey`].
    pub(super) fn build_for_in_key(&mut self, enumerator: NodeId, index: NodeId, object: NodeId) -> NodeId {
        let enumerator = self.declare_type(enumerator, Type::ENUMERATOR);
        let inputs =
            [self.convert_to_int32(index), self.emit_int32_load(get_enumerator_field(offset::COUNT), enumerator)];
        let undefined = self.make_undefined();
        let mut paths = Vec::from_iter(self.emit_branch(Test::IN_BOUNDS.to_passing(), &inputs, vec![undefined]));
        let index = self.emit_pi(Test::IN_BOUNDS.to_passing(), &inputs);
        let source = KeySource { enumerator, index, object: self.guard_cell(object) };
        let mut misses = Vec::new();
        if self.get_type_feedback() == type_feedback::INT32 && !self.has_failed(DeoptReason::Range) {
            for pair in self.load_cache_versions(source) {
                self.emit_guard(IS_EQUAL, &pair);
            }
        } else {
            self.branch_on_cache_version(source, &mut misses);
        }
        let mut key = self.load_cached_key(source);
        self.enumerated_keys.insert(key, source);
        if !misses.is_empty() {
            paths.extend(self.take_edge(vec![key]));
            self.merge_edges(misses, 0..0);
            key = self.emit_slow_path();
            self.enumerated_keys.insert(key, source);
        }
        self.join_paths(paths, key)
    }

    /// Returns the source of `key`, if it is the same on every path so far.
    fn find_key_source(&self, key: NodeId) -> Option<KeySource> {
        let get_source = |key: &NodeId| self.enumerated_keys.get(key).copied();
        let inputs = if self.graph[key].op == Op::Phi { &self.graph[key].inputs[..] } else { &[key] };
        get_source(&inputs[0]).filter(|&first| inputs.iter().all(|other| get_source(other) == Some(first)))
    }

    /// Returns the result of `access` where `key` is the current key of a loop over `object`, and so names an own data
    /// property. Elsewhere it returns the result of `fallback`.
    fn access_enumerated_property(
        &mut self,
        object: NodeId,
        key: NodeId,
        access: impl FnOnce(&mut Self, KeySource) -> NodeId,
        fallback: impl FnOnce(&mut Self) -> NodeId,
    ) -> Option<NodeId> {
        let source = self.find_key_source(key)?;
        let is_same = Test::Identical.to_passing();
        let inputs = [self.box_value(object), source.object];
        let mut misses = Vec::from_iter(self.emit_branch(is_same, &inputs, Vec::new()));
        let inputs = [self.load_enumerator_int32(source, offset::IS_POSITIONAL), self.graph.make_int32(0)];
        misses.extend(self.emit_branch(Test::Int(Cond::Ne).to_passing(), &inputs, Vec::new()));
        self.branch_on_cache_version(source, &mut misses);
        let inputs = [self.box_value(key), self.load_cached_key(source)];
        misses.extend(self.emit_branch(is_same, &inputs, Vec::new()));
        let result = access(self, source);
        Some(self.join_with_fallback(result, misses, fallback))
    }

    fn load_enumerated_slot(&mut self, source: KeySource) -> NodeId {
        let load_slot = |b: &mut Self, base, index, offset: usize| {
            b.emit_tagged(Op::LoadIndexedSlot { offset: offset as u32 }, &[base, index], Type::VALUE)
        };
        let load_out_of_line = |b: &mut Self| {
            let inputs = [source.index, b.load_enumerator_int32(source, offset::STRIDE)];
            let inputs = [b.emit_int32(Op::Int(Alu::Mul), &inputs), b.load_enumerator_int32(source, offset::FIRST)];
            let index = b.emit_int32(Op::Int(Alu::Add), &inputs);
            // The shape has been compared with the enumerator's, and an index past the inline slots needs a store.
            let object = b.declare_type(source.object, Type::OBJECT);
            let store =
                b.emit_load(Field::from_property_store(OperandType::Typed(Type::OBJECT)), object, Type::BACKING_STORE);
            load_slot(b, store, index, VALUES)
        };
        let inputs = [source.index, self.load_enumerator_int32(source, offset::INLINE)];
        let load_inline = |b: &mut Self, index| load_slot(b, source.object, index, Location::Inline(0).get_offset());
        self.emit_if_else(Test::Int(Cond::Lt).to_passing(), &inputs, load_inline, load_out_of_line)
    }

    /// Builds `object[key]`, if `key` comes from a `for…in` loop.
    pub(super) fn load_enumerated_value(
        &mut self,
        object: NodeId,
        key: NodeId,
        fallback: impl FnOnce(&mut Self) -> NodeId,
    ) -> Option<NodeId> {
        self.access_enumerated_property(object, key, Self::load_enumerated_slot, fallback)
    }

    /// Builds `Object.hasOwn(object, key)`, if `key` comes from a `for…in` loop.
    pub(super) fn test_enumerated_key(
        &mut self,
        object: NodeId,
        key: NodeId,
        fallback: impl FnOnce(&mut Self) -> NodeId,
    ) -> Option<NodeId> {
        self.access_enumerated_property(object, key, |b, _| b.make_value(Value::TRUE), fallback)
    }
}
