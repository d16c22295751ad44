//! Translates the ops of inline cache stubs into IR, for a receiver that has passed their shape guard.

use super::control::OnFailure;
use super::element::KindRange;
use super::property::Access;
use super::shapes::KnownShape;
use super::*;
use crate::layout::{PROPERTY_CELL_VALUE, VALUES};
use std::mem::offset_of;
use zipp_bytecode::{Predicate, TypeName};
use zipp_vm::PropertyKey;
use zipp_vm::cache::{CacheOp, CacheStub};
use zipp_vm::object::{Accessor, Dictionary};
use zipp_vm::shape::{Location, Shape};
use zipp_vm::watchpoint::{Representation, Watchpoint};

pub const IS_NUMBER: Condition = Test::Predicate(Predicate::TypeOf(TypeName::Number)).to_passing();
pub const IS_OBJECT: Condition = Test::Predicate(Predicate::Object).to_passing();
const IS_FUNCTION: Condition = Test::Predicate(Predicate::TypeOf(TypeName::Function)).to_passing();
const IS_IDENTICAL: Condition = Test::Identical.to_passing();

/// The inputs of a stub's ops.
#[derive(Clone, Copy)]
pub struct StubInputs {
    pub receiver: NodeId,
    pub key: NodeId,
    pub operand: NodeId,
}

impl Access<'_> {
    pub fn get_stub_inputs(self, receiver: NodeId) -> StubInputs {
        StubInputs { receiver, key: self.key, operand: self.operand }
    }
}

fn get_field_watchpoint(property: Gc<Shape>) -> Gc<Watchpoint> {
    property.field.expect("a property with a slot has a watchpoint")
}

impl Builder<'_> {
    pub(super) fn can_transpile(&self, stub: &CacheStub) -> bool {
        !self.has_failed(DeoptReason::Proxy) || stub.iter_ops().all(|op| op != CacheOp::TestInherits)
    }

    /// Translates the stubs of `group`, which have the same body, for a receiver that has one of their shapes.
    pub(super) fn transpile_stubs(
        &mut self,
        group: &[Gc<CacheStub>],
        mut inputs: StubInputs,
        on_failure: &mut OnFailure,
    ) -> NodeId {
        for &stub in group {
            self.depend_on_stub(stub);
        }
        let mut accumulator = self.make_undefined();
        for (index, op) in group[0].iter_ops().enumerate() {
            let properties: SmallVec<Gc<Shape>, 4> =
                group.iter().filter_map(|stub| stub.iter_ops().nth(index)?.get_property()).collect();
            let shape = if let [stub] = group { stub.shape } else { None };
            accumulator = match op {
                CacheOp::GuardOperandIsInt32 | CacheOp::GuardOperandIsNumber | CacheOp::GuardOperandIsCell => {
                    let representation = match op {
                        CacheOp::GuardOperandIsInt32 => Representation::Int32,
                        CacheOp::GuardOperandIsNumber => Representation::Number,
                        _ => Representation::Cell,
                    };
                    // A failure widens the field and so invalidates this code, so these always deoptimize.
                    inputs.operand = self.guard_representation(inputs.operand, representation);
                    accumulator
                }
                CacheOp::LoadInlineSlot { .. } | CacheOp::LoadOutOfLineSlot { .. } => {
                    self.load_property(&properties, inputs.receiver, shape)
                }
                CacheOp::StoreInlineSlot { .. } | CacheOp::StoreOutOfLineSlot { .. } => {
                    self.store_property(&properties, inputs, false);
                    accumulator
                }
                CacheOp::AddInlineSlot { property, .. } | CacheOp::AddOutOfLineSlot { property, .. } => {
                    self.store_property(&properties, inputs, true);
                    self.emit_transition(inputs.receiver, group[0].get_guard(), property);
                    accumulator
                }
                CacheOp::RemoveSlot { property, target } => {
                    self.remove_property(inputs.receiver, shape.expect("the stub is for one shape"), property, target);
                    accumulator
                }
                _ => self.transpile_op(op, accumulator, inputs, on_failure),
            };
        }
        accumulator
    }

    /// Translates an op that is the same for every shape, and returns the new accumulator.
    fn transpile_op(
        &mut self,
        op: CacheOp,
        accumulator: NodeId,
        inputs: StubInputs,
        on_failure: &mut OnFailure,
    ) -> NodeId {
        let StubInputs { receiver, key, operand } = inputs;
        let call_accumulator = |b: &mut Self, this, arguments: &[NodeId]| {
            let header = b.make_call_header(accumulator, this);
            b.build_call(header, Arguments::Inlined(arguments.to_vec()), None)
        };
        match op {
            CacheOp::GuardResultEquals { expected } => {
                let expected = self.make_value(expected);
                self.require_condition(IS_IDENTICAL, &[accumulator, expected], on_failure);
                expected
            }
            CacheOp::GuardResultIsCallable => self.require_condition(IS_FUNCTION, &[accumulator], on_failure),
            CacheOp::GuardResultIsObject => self.require_condition(IS_OBJECT, &[accumulator], on_failure),
            CacheOp::LoadConstant { value } => self.make_value(value),
            CacheOp::LoadPropertyCell { cell } if cell.is_constant() => self.make_value(cell.value.get()),
            CacheOp::LoadPropertyCell { cell } => {
                let (field, base) = self.locate_property_cell(cell);
                self.emit_load(field, base, Type::from_field_representation(cell.get_representation()))
            }
            CacheOp::LoadVariable { slot } => self.emit_load(Field::from_scope_slot(slot), accumulator, Type::VALUE),
            CacheOp::StorePropertyCell { cell } => {
                let (field, base) = self.locate_property_cell(cell);
                let value = self.box_value(operand);
                self.emit_store(field, base, value);
                accumulator
            }
            CacheOp::LoadDictionaryEntry { index, key } => {
                let (field, table) = self.locate_dictionary_entry(receiver, index as usize, key, on_failure);
                self.emit_load(field, table, Type::VALUE)
            }
            CacheOp::StoreDictionaryEntry { index, key } => {
                let (field, table) = self.locate_dictionary_entry(receiver, index as usize, key, on_failure);
                let value = self.box_value(operand);
                self.emit_store(field, table, value);
                accumulator
            }
            CacheOp::LoadArrayLength => {
                let length = self.load_array_length(receiver);
                if self.has_failed(DeoptReason::Range) {
                    return self.convert_from_unsigned(length, false);
                }
                self.guard_non_negative(length);
                length
            }
            CacheOp::LoadStringLength => self.load_string_length(receiver),
            CacheOp::LoadTypedArrayLength
                if self.has_failed(DeoptReason::ElementsKind) || self.has_failed(DeoptReason::Detached) =>
            {
                self.load_general_typed_length(receiver, on_failure)
            }
            CacheOp::LoadTypedArrayLength => {
                let array = self.emit_guard(KindRange::FAST_TYPED_ARRAYS.to_condition(), &[receiver]);
                self.load_typed_contents(array).length
            }
            CacheOp::LoadClosurePrototype => self.load_closure_prototype(receiver, on_failure),
            CacheOp::LoadCodeField { offset } => {
                let code = self.emit_load(Field::CLOSURE_CODE, receiver, Type::CODE);
                let cached =
                    self.emit_load(Field::from_cell(Type::CODE, offset as usize, alias::CALLS), code, Type::ANY);
                self.require_condition(Test::IS_EMPTY.to_failing(), &[cached], on_failure)
            }
            CacheOp::LoadGetter | CacheOp::LoadSetter => {
                self.load_accessor_function(accumulator, op == CacheOp::LoadSetter)
            }
            CacheOp::TestInherits => {
                let inputs = [self.box_value(operand), accumulator];
                let shape = self.find_known_shape(inputs[0], true).map(|known| known.shape);
                let prototype = shape.filter(|shape| shape.exotic.is_none()).and_then(|shape| shape.prototype);
                if prototype.is_some_and(|prototype| self.as_constant(accumulator) == Some(prototype.into())) {
                    return self.make_value(Value::TRUE);
                }
                let inherits = Test::Inherits.to_passing();
                self.emit_if_else(inherits, &inputs, |b, _| b.make_value(Value::TRUE), |b| b.make_value(Value::FALSE))
            }
            CacheOp::GrowPropertyStore { capacity } => {
                self.emit_effect(Op::GrowPropertyStore(capacity), &[receiver]);
                accumulator
            }
            CacheOp::CallGetter => call_accumulator(self, receiver, &[]),
            CacheOp::CallSetter => call_accumulator(self, receiver, &[operand]),
            CacheOp::CallHelper => {
                let this = self.make_undefined();
                call_accumulator(self, this, &[receiver, key, operand])
            }
            CacheOp::CallRuntime { function } => {
                self.emit_typed_call(&function.0, &[receiver, key, operand], on_failure)
            }
            CacheOp::GuardOperandIsInt32
            | CacheOp::GuardOperandIsNumber
            | CacheOp::GuardOperandIsCell
            | CacheOp::LoadInlineSlot { .. }
            | CacheOp::LoadOutOfLineSlot { .. }
            | CacheOp::StoreInlineSlot { .. }
            | CacheOp::StoreOutOfLineSlot { .. }
            | CacheOp::AddInlineSlot { .. }
            | CacheOp::AddOutOfLineSlot { .. }
            | CacheOp::RemoveSlot { .. } => unreachable!("transpile_stubs translates these"),
        }
    }

    /// Without `trusts_layouts`, the watchpoint of the stub's own field is left out. A store guards its value, so it
    /// stays correct when the field's representation widens.
    pub(super) fn depend_on_stub(&mut self, stub: Gc<CacheStub>) {
        self.add_root(stub.into());
        let excluded = stub.iter_ops().find_map(CacheOp::get_property).filter(|_| !self.trusts_layouts);
        for watchpoint in stub.get_dependencies() {
            if excluded.is_none_or(|property| property.field != Some(watchpoint)) {
                self.depend_on(watchpoint);
            }
        }
    }

    /// Returns the slot that each of `properties` has. A field that is never overwritten needs no alias class.
    fn describe_slot(&mut self, properties: &[Gc<Shape>]) -> Field {
        let mut aliases = alias::IMMUTABLE;
        for field in properties.iter().map(|&property| get_field_watchpoint(property)) {
            if !self.trusts_layouts || !field.is_constant() {
                aliases |= self.alias_classes.get_field_class(field.get_address());
            }
        }
        Field::from_property(properties[0].location, aliases)
    }

    fn depend_on_field_type(&mut self, property: Gc<Shape>) -> Type {
        if !self.trusts_layouts {
            return Type::VALUE;
        }
        let field = get_field_watchpoint(property);
        self.depend_on(field);
        Type::from_field_representation(field.get_representation())
    }

    fn load_slot_base(&mut self, object: NodeId, location: Location) -> NodeId {
        match location {
            Location::Inline(_) => object,
            _ => {
                let object = self.prove_shape(object);
                self.emit_load(Field::from_property_store(OperandType::ShapeChecked), object, Type::BACKING_STORE)
            }
        }
    }

    /// A store may take an allocation as it is. A load is movable, so it needs a proof of even an allocation's shape.
    fn prove_shape(&mut self, object: NodeId) -> NodeId {
        let known = (self.graph.get_root(object) == object).then(|| self.find_known_shape(object, false)).flatten();
        known.map_or(object, |known| known.object)
    }

    /// `shape` is that of `object`, if it has only one.
    fn load_property(&mut self, properties: &[Gc<Shape>], object: NodeId, shape: Option<Gc<Shape>>) -> NodeId {
        let field = self.describe_slot(properties);
        let ty = properties.iter().map(|&property| self.depend_on_field_type(property)).collect();
        if field.aliases == alias::IMMUTABLE
            && let Some(constant) = self.as_constant(object).and_then(Value::as_object)
            && Some(constant.get_shape()) == shape
        {
            return self.make_value(constant.get_slot(properties[0].location));
        }
        let object = self.prove_shape(object);
        let base = self.load_slot_base(object, properties[0].location);
        self.emit_load(field, base, ty)
    }

    fn store_property(&mut self, properties: &[Gc<Shape>], inputs: StubInputs, initializes: bool) {
        let object = inputs.receiver;
        let value = self.box_value(inputs.operand);
        let location = properties[0].location;
        let base = self.load_slot_base(object, location);
        let field = self.describe_slot(properties);
        self.emit_effect(Op::Store { field, initializes }, &[base, value]);
    }

    fn emit_transition(&mut self, object: NodeId, from: u32, to: Gc<Shape>) {
        let aliases = self.alias_classes.get_shape_class(from);
        let to_aliases = self.alias_classes.get_shape_class(to.get_id());
        self.emit_effect(Op::SetShape { from, aliases, to: to.get_id(), to_aliases }, &[object]);
        // Any object of the old shape may be this one.
        self.known_shapes.retain(|known| known.shape.get_id() != from);
        self.known_shapes.push(KnownShape { object: self.graph.get_root(object), shape: to });
    }

    /// Each slot's store writes the alias classes of both the property that it had and the one that it gets.
    fn remove_property(&mut self, object: NodeId, shape: Gc<Shape>, removed: Gc<Shape>, target: Gc<Shape>) {
        let old_properties = Shape::get_properties(shape);
        let new_properties = Shape::get_properties(target);
        for index in usize::from(removed.property_count) - 1..old_properties.len() {
            let operand = match old_properties.get(index + 1) {
                Some(&next) => self.load_property(&[next], object, None),
                None => self.make_undefined(),
            };
            let properties: SmallVec<_, 2> =
                [old_properties[index]].into_iter().chain(new_properties.get(index).copied()).collect();
            self.store_property(&properties, StubInputs { receiver: object, key: NO_NODE, operand }, false);
        }
        self.emit_transition(object, shape.get_id(), target);
    }

    fn locate_property_cell(&mut self, cell: Gc<Watchpoint>) -> (Field, NodeId) {
        let aliases = self.alias_classes.get_field_class(cell.get_address());
        (Field::from_cell(Type::WATCHPOINT, PROPERTY_CELL_VALUE, aliases), self.make_value(cell.into()))
    }

    /// Returns the slot of the value of the plain entry `key`, which starts at `index` in the dictionary of `object`.
    fn locate_dictionary_entry(
        &mut self,
        object: NodeId,
        index: usize,
        key: PropertyKey,
        on_failure: &mut OnFailure,
    ) -> (Field, NodeId) {
        let get_field =
            |distance| Field::from_cell(Type::BACKING_STORE, VALUES + 8 * (index + distance), alias::DICTIONARIES);
        let mut table =
            self.emit_load(Field::from_property_store(OperandType::ShapeChecked), object, Type::BACKING_STORE);
        let last_index = self.graph.make_int32((index + Dictionary::ATTRIBUTES_OFFSET) as i32);
        let capacity = self.emit_int32_load(Field::STORE_CAPACITY, table);
        let mut witness = self.require_condition(Test::IN_BOUNDS.to_passing(), &[last_index, capacity], on_failure);
        for (distance, expected) in
            [(0, key.to_compact_value()), (Dictionary::ATTRIBUTES_OFFSET, Dictionary::PLAIN_ATTRIBUTES)]
        {
            table = self.emit_proof(table, witness);
            let inputs = [self.emit_load(get_field(distance), table, Type::ANY), self.make_value(expected)];
            witness = self.require_condition(IS_IDENTICAL, &inputs, on_failure);
        }
        (get_field(Dictionary::VALUE_OFFSET), self.emit_proof(table, witness))
    }

    /// Returns the `prototype` of `function`, if that is a constant closure, and depends on it staying the same.
    pub(super) fn find_constant_prototype(&mut self, function: NodeId) -> Option<Value> {
        let closure = self.as_constant(function)?.downcast::<Closure>()?;
        let watchpoint = Closure::get_initial_shape(self.cx, closure)?;
        self.depend_on(watchpoint);
        closure.get_existing_prototype()
    }

    fn load_closure_prototype(&mut self, function: NodeId, on_failure: &mut OnFailure) -> NodeId {
        if let Some(prototype) = self.find_constant_prototype(function) {
            return self.make_value(prototype);
        }
        let prototype = self.emit_load(Field::CLOSURE_PROTOTYPE, function, Type::ANY);
        self.require_condition(Test::IS_EMPTY.to_failing(), &[prototype], on_failure)
    }

    fn load_accessor_function(&mut self, pair: NodeId, is_setter: bool) -> NodeId {
        if let Some(constant) = self.as_constant(pair).and_then(Value::downcast::<Accessor>) {
            return self.make_value(if is_setter { constant.setter } else { constant.getter });
        }
        let pair = self.declare_type(pair, Type::ACCESSOR);
        let offset = if is_setter { offset_of!(Accessor, setter) } else { offset_of!(Accessor, getter) };
        self.emit_load(Field::from_cell(Type::ACCESSOR, offset, alias::IMMUTABLE), pair, Type::VALUE)
    }

    /// Returns `value`, tagged, and guarded to fit a field or an array of the given `representation`.
    pub(super) fn guard_representation(&mut self, value: NodeId, representation: Representation) -> NodeId {
        match representation {
            Representation::Int32 => {
                let integer = self.convert_to_int32(value);
                self.box_value(integer)
            }
            Representation::Number => {
                let tagged = self.emit_tagged(Op::Box { allow_integral_double: true }, &[value], self.graph[value].ty);
                self.emit_guard(IS_NUMBER, &[tagged])
            }
            Representation::Cell => self.guard_cell(value),
            Representation::Any => self.box_value(value),
        }
    }
}
