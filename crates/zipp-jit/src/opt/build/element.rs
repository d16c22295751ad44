//! Indexed access, specialized for the elements kinds that a feedback slot has recorded.

use super::*;
use crate::runtime;
use zipp_bytecode::FeedbackSlotKind;
use zipp_vm::cache::{FeedbackSlot, flag};
use zipp_vm::object::ElementsKind;
use zipp_vm::watchpoint::Representation;

const MAX_KIND_RANGES: usize = 3;
/// An indexed access that has deoptimized more often than this is left to its stub.
const MAX_ELEMENT_FAILURES: u32 = 2;

/// Consecutive elements kinds that one piece of code serves.
#[derive(Clone, Copy)]
pub struct KindRange {
    first: ElementsKind,
    last: ElementsKind,
}

impl KindRange {
    /// Dense, extensible arrays with a writable length.
    pub const WRITABLE_ARRAYS: KindRange = KindRange { first: ElementsKind::Int32, last: ElementsKind::Any };
    pub const FAST_TYPED_ARRAYS: KindRange =
        KindRange { first: ElementsKind::TypedInt8, last: ElementsKind::TypedFloat64 };

    pub fn to_condition(self) -> Condition {
        Test::ElementsKind { first: self.first, last: self.last }.to_passing()
    }

    fn is_typed(self) -> bool {
        self.first >= ElementsKind::TypedGeneral
    }
}

#[derive(Clone, Copy)]
pub struct Index {
    /// An int32.
    pub node: NodeId,
    /// The index may be out of bounds, or that of a hole, without a deopt.
    pub may_miss: bool,
}

/// The backing store of an object with dense elements, and the limit for its indices.
struct DenseContents {
    store: NodeId,
    length: NodeId,
}

/// Groups the kinds whose bits are set in `observed`. Returns `None` if one of them has no compiled access.
fn group_kinds(observed: u32, is_store: bool) -> Option<SmallVec<KindRange, MAX_KIND_RANGES>> {
    use ElementsKind::*;
    let is_observed = |&kind: &ElementsKind| observed >> kind as u8 & 1 != 0;
    let array_kinds: &[ElementsKind] =
        if is_store { &[Int32, Number, Any] } else { &[Int32, Number, Any, Frozen, Lazy] };
    let arrays = array_kinds.iter().copied().filter(is_observed);
    let others = [Dense, TypedGeneral].into_iter().chain(ElementsKind::FAST_TYPED).filter(is_observed);
    let covers_all = arrays.clone().count() + others.clone().count() == observed.count_ones() as usize;
    let mut ranges = SmallVec::new();
    if let Some((first, last)) = arrays.clone().min().zip(arrays.max()) {
        // A lazy array becomes an ordinary one as it is read.
        ranges.push(KindRange { first: if last == Lazy { first.min(Any) } else { first }, last });
    }
    ranges.extend(others.map(|kind| KindRange { first: kind, last: kind }));
    (covers_all && ranges.len() <= MAX_KIND_RANGES).then_some(ranges)
}

impl Builder<'_> {
    /// Depends on the protectors that access to `range` needs, and returns whether it can be compiled.
    fn can_compile_access(&mut self, range: KindRange, is_store: bool, may_miss: bool) -> bool {
        let consults_prototypes = is_store || may_miss;
        match range.first {
            ElementsKind::TypedGeneral => self.may_speculate_on(&[DeoptReason::Missing]),
            _ if range.is_typed() => !self.has_failed(DeoptReason::Detached),
            // Compiled code does not grow the elements of an object that is not an array.
            ElementsKind::Dense if is_store && self.has_failed(DeoptReason::OutOfBounds) => false,
            ElementsKind::Dense => !consults_prototypes || self.try_depend_on(self.cx.no_elements.objects),
            _ => {
                !(consults_prototypes || range.last == ElementsKind::Lazy)
                    || self.try_depend_on(self.cx.no_elements.arrays)
            }
        }
    }

    /// Stores `value` at `key`, or reads or tests `key` if there is none. Returns `None` if that needs the stub.
    pub(super) fn access_element(
        &mut self,
        site: &FeedbackSlot,
        object: NodeId,
        key: NodeId,
        value: Option<NodeId>,
    ) -> Option<NodeId> {
        const ARRAY_KINDS: u32 =
            1 << ElementsKind::Int32 as u8 | 1 << ElementsKind::Number as u8 | 1 << ElementsKind::Any as u8;
        let observed = site.get_elements_kinds();
        if site.kind == FeedbackSlotKind::Has {
            let is_monomorphic = !site.has_flags(flag::GENERIC | flag::NON_INT32_INDEX) && observed != 0;
            let speculates =
                self.is_specialized() || (is_monomorphic && self.get_failure_count() < MAX_ELEMENT_FAILURES);
            return speculates.then(|| self.test_element(object, key)).flatten();
        }
        if self.is_specialized() && observed & ARRAY_KINDS != 0 && self.try_depend_on(self.cx.no_elements.arrays) {
            return Some(self.dispatch_on_kind(
                site,
                &[KindRange::WRITABLE_ARRAYS],
                object,
                key,
                value.is_some(),
                value,
            ));
        }
        if !matches!(site.kind, FeedbackSlotKind::Get | FeedbackSlotKind::Set)
            || site.has_flags(flag::GENERIC | flag::NON_INT32_INDEX)
            || self.get_failure_count() > MAX_ELEMENT_FAILURES
        {
            return None;
        }
        let may_miss = site.has_flags(flag::HOLES)
            || self.has_failed(DeoptReason::OutOfBounds)
            || self.has_failed(DeoptReason::Hole);
        if site.has_flags(flag::STRING) {
            let protector = self.cx.get_string_elements_protector();
            let is_compilable = observed == 0 && (!may_miss || self.try_depend_on(protector));
            return is_compilable.then(|| self.load_character(object, key, may_miss));
        }
        // A typed array never changes its kind, so a constant one needs no feedback.
        let constant_kind =
            self.as_constant(object).and_then(Value::as_object).map(|constant| constant.get_elements_kind());
        let constant_kind = constant_kind.filter(|&kind| kind > ElementsKind::TypedGeneral);
        if let Some(kind) = constant_kind {
            let index = Index { node: self.convert_to_int32(key), may_miss };
            return Some(self.access_typed_element(kind, object, index, value));
        }
        let ranges = group_kinds(observed, value.is_some()).filter(|ranges| !ranges.is_empty())?;
        let is_compilable = ranges.iter().all(|&range| self.can_compile_access(range, value.is_some(), may_miss));
        is_compilable.then(|| self.dispatch_on_kind(site, &ranges, object, key, may_miss, value))
    }

    /// Branches on each of `ranges` except the last, which is guarded.
    fn dispatch_on_kind(
        &mut self,
        site: &FeedbackSlot,
        ranges: &[KindRange],
        object: NodeId,
        key: NodeId,
        may_miss: bool,
        value: Option<NodeId>,
    ) -> NodeId {
        let cell = self.guard_cell(object);
        let index = Index { node: self.convert_to_int32(key), may_miss };
        let access = |b: &mut Self, range: KindRange, checked: NodeId| match value {
            _ if range.first == ElementsKind::TypedGeneral => {
                b.access_general_typed_element(site.get_general_element_type(), checked, index, value)
            }
            _ if range.is_typed() => b.access_typed_element(range.first, checked, index, value),
            Some(value) => b.store_dense_element(range, checked, index, value),
            None => b.load_dense_element(range, checked, index),
        };
        let (&last, others) = ranges.split_last().expect("some kind was observed");
        let mut paths = Vec::new();
        for &range in others {
            let mut misses = Vec::new();
            let checked = self.branch_to_misses(range.to_condition(), &[cell], &mut misses);
            let result = access(self, range, checked);
            paths.extend(self.take_edge(vec![result]));
            self.resume_edge(misses.pop());
        }
        let checked = self.emit_guard(last.to_condition(), &[cell]);
        let result = access(self, last, checked);
        self.join_paths(paths, result)
    }

    /// Builds `key in array`. A self-hosted builtin's loop is specialized for arrays without holes.
    fn test_element(&mut self, array: NodeId, key: NodeId) -> Option<NodeId> {
        self.try_depend_on(self.cx.no_elements.arrays).then_some(())?;
        let last = if self.is_specialized() { ElementsKind::Any } else { ElementsKind::Frozen };
        let cell = self.guard_cell(array);
        let array = self.emit_guard(KindRange { last, ..KindRange::WRITABLE_ARRAYS }.to_condition(), &[cell]);
        let index = Index { node: self.convert_to_int32(key), may_miss: !self.is_specialized() };
        let length = self.load_array_length(array);
        let test_hole = |b: &mut Self, checked_index| {
            if !index.may_miss {
                b.load_present_element(array, checked_index);
                return b.make_value(Value::TRUE);
            }
            let store = b.load_element_store(array);
            let element = b.emit_tagged(Op::LoadElement, &[store, checked_index], Type::ANY);
            b.emit_test(Test::IS_EMPTY.to_failing(), &[element])
        };
        Some(self.access_within_bounds(index, length, true, test_hole, Value::FALSE))
    }

    /// Returns the result of `access` for an index below `length`. Any other index deoptimizes, unless it may miss,
    /// which returns `default`. `is_protected` says that the protector for negative indexes covers the receiver.
    fn access_within_bounds(
        &mut self,
        index: Index,
        length: NodeId,
        is_protected: bool,
        access: impl FnOnce(&mut Self, NodeId) -> NodeId,
        default: Value,
    ) -> NodeId {
        if !index.may_miss {
            let checked_index = self.guard_bounds(index.node, length);
            return access(self, checked_index);
        }
        self.emit_if_else(Test::IN_BOUNDS.to_passing(), &[index.node, length], access, |b| {
            // A negative index is a property name.
            if !is_protected || !b.try_depend_on(b.cx.no_elements.negative_indexes) {
                b.guard_non_negative(index.node);
            }
            b.make_value(default)
        })
    }

    fn load_character(&mut self, string: NodeId, key: NodeId, may_miss: bool) -> NodeId {
        let string = self.guard_string(string);
        let index = Index { node: self.convert_to_int32(key), may_miss };
        let length = self.load_string_length(string);
        self.access_within_bounds(index, length, true, |b, index| b.emit_char_at(string, index), Value::UNDEFINED)
    }

    /// Returns the one-unit string at the checked `index` of `string`.
    pub(super) fn emit_char_at(&mut self, string: NodeId, index: NodeId) -> NodeId {
        let unit = self.emit_int32(Op::CharCodeAt, &[string, index]);
        self.emit_tagged(Op::StringFromUnit, &[unit], Type::STRING)
    }

    /// Guards that `array` is dense and writable. Returns `None` if arrays may inherit elements.
    pub(super) fn guard_writable_array(&mut self, array: NodeId) -> Option<NodeId> {
        self.try_depend_on(self.cx.no_elements.arrays).then(|| {
            let cell = self.guard_cell(array);
            self.emit_guard(KindRange::WRITABLE_ARRAYS.to_condition(), &[cell])
        })
    }

    pub(super) fn load_array_length(&mut self, array: NodeId) -> NodeId {
        self.emit_int32_load(Field::ARRAY_LENGTH, array)
    }

    pub(super) fn load_element_store(&mut self, array: NodeId) -> NodeId {
        self.emit_load(Field::ARRAY_ELEMENTS, array, Type::BACKING_STORE)
    }

    /// Loads the element at the checked `index` of a dense `array`, and deoptimizes at a hole.
    pub(super) fn load_present_element(&mut self, array: NodeId, index: NodeId) -> NodeId {
        let store = self.load_element_store(array);
        let element = self.emit_tagged(Op::LoadElement, &[store, index], Type::ANY);
        self.emit_guard(Test::Hole { is_fusable: false }.to_failing(), &[element])
    }

    fn load_dense_contents(&mut self, range: KindRange, object: NodeId) -> DenseContents {
        if range.first != ElementsKind::Dense {
            return DenseContents { store: self.load_element_store(object), length: self.load_array_length(object) };
        }
        let properties =
            self.emit_load(Field::from_property_store(OperandType::ElementsChecked), object, Type::BACKING_STORE);
        let store = self.emit_load(Field::OBJECT_ELEMENTS, properties, Type::BACKING_STORE);
        DenseContents { store, length: self.emit_int32_load(Field::STORE_CAPACITY, store) }
    }

    fn load_dense_element(&mut self, range: KindRange, object: NodeId, index: Index) -> NodeId {
        let DenseContents { store, length } = self.load_dense_contents(range, object);
        let ty = match range.last {
            ElementsKind::Int32 => Type::INT32,
            ElementsKind::Number => Type::NUMBER,
            _ => Type::VALUE,
        };
        let load_element = |b: &mut Self, checked_index| {
            let element = b.emit_tagged(Op::LoadElement, &[store, checked_index], ty | Type::EMPTY);
            let is_present = Test::Hole { is_fusable: !b.has_failed(DeoptReason::HoleOrType) }.to_failing();
            if range.last == ElementsKind::Lazy {
                let address = runtime::materialize_element as *const () as usize;
                let writes = alias::ELEMENTS | alias::CALLS;
                let materialize =
                    |b: &mut Self| b.emit_runtime_call(address, &[object, index.node], writes, Type::VALUE);
                b.emit_if_else(is_present, &[element], |_, present| present, materialize)
            } else if index.may_miss {
                b.emit_if_else(is_present, &[element], |_, present| present, Self::make_undefined)
            } else {
                b.emit_guard(is_present, &[element])
            }
        };
        self.access_within_bounds(index, length, range.first != ElementsKind::Dense, load_element, Value::UNDEFINED)
    }

    fn store_dense_element(&mut self, range: KindRange, object: NodeId, index: Index, value: NodeId) -> NodeId {
        let representation = match range.last {
            ElementsKind::Int32 => Representation::Int32,
            ElementsKind::Number => Representation::Number,
            _ => Representation::Any,
        };
        let value = self.guard_representation(value, representation);
        let extends = index.may_miss && range.first != ElementsKind::Dense;
        if extends {
            self.emit_effect(Op::ExtendArray, &[object, index.node]);
        }
        let DenseContents { store, length } = self.load_dense_contents(range, object);
        let checked_index = if extends {
            self.emit_pi(Test::IN_BOUNDS.to_passing(), &[index.node, length])
        } else {
            self.guard_bounds(index.node, length)
        };
        if range.first != range.last {
            self.widen_elements(object, value, range.last > ElementsKind::Number);
        }
        self.emit_effect(Op::StoreElement, &[store, checked_index, value]);
        self.make_undefined()
    }

    /// Gives `array` an elements kind that can hold `value`, which is a number unless `allow_non_numbers`.
    pub(super) fn widen_elements(&mut self, array: NodeId, value: NodeId, allow_non_numbers: bool) {
        let ty = self.graph[value].ty;
        if ty != Type::INT32 {
            let past_numbers = allow_non_numbers && !ty.is_subtype_of(Type::NUMBER);
            self.emit_effect(Op::WidenElements { past_numbers }, &[array, value]);
        }
    }

    /// Appends `values` to `array`, and returns its new length. Returns `None` if that needs the runtime.
    pub(super) fn append_elements(&mut self, array: NodeId, values: &[NodeId]) -> Option<NodeId> {
        let array = self.guard_writable_array(array)?;
        let old_length = self.load_array_length(array);
        // One extension covers all the values, so that no deopt follows a store.
        let last_index = self.emit_alu_immediate(zipp_asm::Alu::Add, old_length, values.len() as i32 - 1);
        self.emit_effect(Op::ExtendArray, &[array, last_index]);
        let DenseContents { store, length } = self.load_dense_contents(KindRange::WRITABLE_ARRAYS, array);
        for (&value, position) in values.iter().zip(0..) {
            let value = self.box_value(value);
            let index = self.emit_alu_immediate(zipp_asm::Alu::Add, old_length, position);
            let checked_index = self.emit_pi(Test::IN_BOUNDS.to_passing(), &[index, length]);
            self.widen_elements(array, value, true);
            self.emit_effect(Op::StoreElement, &[store, checked_index, value]);
        }
        Some(self.emit_alu_immediate(zipp_asm::Alu::Add, last_index, 1))
    }
}
