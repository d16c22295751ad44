//! Direct calls to typed functions, and the selection of a builtin's typed variant.

use super::control::OnFailure;
use super::transpiler::{IS_NUMBER, IS_OBJECT};
use super::*;
use zipp_bytecode::Predicate;
use zipp_vm::function::{NativeFunction, ValueType};
use zipp_vm::object::{Class, Instance};
use zipp_vm::realm::RealmRef;
use zipp_vm::{CellKind, TypedFunction};

impl Builder<'_> {
    /// Calls a typed variant of the callee. Returns `None` unless it is a builtin that has one for these arguments.
    pub(super) fn call_typed_variant(&mut self, header: CallHeader, arguments: &[NodeId]) -> Option<NodeId> {
        let native: Gc<NativeFunction> =
            self.as_constant(header.callee).filter(|_| self.may_speculate())?.downcast()?;
        let undefined = self.make_undefined();
        let list_operands = |variant: &TypedFunction| {
            let receiver = variant.takes_receiver.then_some(header.this);
            let mut operands: Inputs = receiver.into_iter().chain(arguments.iter().copied()).collect();
            let missing_count = variant.signature.parameters.len().checked_sub(operands.len())?;
            operands.extend(std::iter::repeat_n(undefined, missing_count));
            Some(operands)
        };
        let find_match = |variant: &'static TypedFunction, accepts: fn(Type, Type) -> bool| {
            let operands = list_operands(variant)?;
            let mut pairs = operands.iter().zip(variant.signature.parameters).skip(variant.takes_receiver.into());
            let matches =
                pairs.all(|(&operand, &expected)| accepts(self.graph[operand].ty, Type::from_value_type(expected)));
            matches.then_some((variant, operands))
        };
        let variants = native.definition.variants;
        let proven = variants.iter().find_map(|variant| find_match(variant, Type::is_subtype_of));
        let (variant, operands) = proven.or_else(|| {
            variants.iter().rev().find_map(|variant| find_match(variant, |lhs, rhs| lhs.intersects(rhs)))
        })?;
        let mut on_failure = OnFailure::new(self.count_builtin_failures() == 0);
        let result = self.emit_typed_call_in_realm(variant, native.realm, &operands, &mut on_failure);
        Some(self.join_with_failures(result, on_failure, |b| {
            b.emit_native_call(header, Arguments::Inlined(arguments.to_vec()))
        }))
    }

    /// Calls `function`. It fails if an operand has the wrong type, or if the function bails out.
    pub(super) fn emit_typed_call(
        &mut self,
        function: &'static TypedFunction,
        operands: &[NodeId],
        on_failure: &mut OnFailure,
    ) -> NodeId {
        self.emit_typed_call_in_realm(function, self.get_frame().code.realm, operands, on_failure)
    }

    fn emit_typed_call_in_realm(
        &mut self,
        function: &'static TypedFunction,
        realm: RealmRef,
        operands: &[NodeId],
        on_failure: &mut OnFailure,
    ) -> NodeId {
        let signature = function.signature;
        let pairs = operands.iter().zip(signature.parameters);
        let inputs: Inputs =
            pairs.map(|(&operand, &expected)| self.require_type(operand, expected, on_failure)).collect();
        let op =
            Op::CallTyped { function, realm: if function.effects.creates_object { realm.get_address() } else { 0 } };
        let ty = Type::from_value_type(signature.result);
        match signature.result {
            _ if signature.can_bail_out => {
                let result = self.emit_tagged(op, &inputs, ty | Type::EMPTY);
                self.require_condition(Test::IS_EMPTY.to_failing(), &[result], on_failure)
            }
            ValueType::Int32 => self.emit_int32(op, &inputs),
            ValueType::Float64 => self.emit_float64(op, &inputs),
            _ => self.emit_tagged(op, &inputs, ty),
        }
    }

    /// Returns `value` in the representation of a parameter of type `expected`.
    pub(super) fn require_type(&mut self, value: NodeId, expected: ValueType, on_failure: &mut OnFailure) -> NodeId {
        let mut require = |b: &mut Self, condition| {
            let tagged = b.box_value(value);
            b.require_condition(condition, &[tagged], on_failure)
        };
        match expected {
            ValueType::Int32 | ValueType::Float64 => self.require_number(value, expected, on_failure),
            ValueType::Any | ValueType::Boolean => self.declare_initialized(value),
            ValueType::Object => require(self, IS_OBJECT),
            ValueType::String => self.require_kind(value, CellKind::String, on_failure),
            ValueType::Instance(get_class) => self.require_class(value, get_class(), on_failure),
        }
    }

    fn require_number(&mut self, mut value: NodeId, expected: ValueType, on_failure: &mut OnFailure) -> NodeId {
        let is_int32 = matches!(expected, ValueType::Int32);
        let condition = if is_int32 { Test::Predicate(Predicate::Int32).to_passing() } else { IS_NUMBER };
        if matches!(on_failure, OnFailure::Branch(_)) && !condition.is_proven_by(self.graph[value].ty) {
            value = self.box_value(value);
            value = self.require_condition(condition, &[value], on_failure);
        }
        if is_int32 { self.convert_to_int32(value) } else { self.convert_to_float64(value, false) }
    }

    fn require_kind(&mut self, value: NodeId, kind: CellKind, on_failure: &mut OnFailure) -> NodeId {
        let tagged = self.box_value(value);
        let cell = self.require_condition(Test::Cell.to_passing(), &[tagged], on_failure);
        self.require_condition(Test::Kind(kind).to_passing(), &[cell], on_failure)
    }

    /// Returns `value`, proven to be an instance of `class`.
    pub(super) fn require_class(&mut self, value: NodeId, class: &'static Class, on_failure: &mut OnFailure) -> NodeId {
        let instance = self.require_kind(value, CellKind::Instance, on_failure);
        let constant = self.as_constant(instance).and_then(Value::as_object).and_then(|object| object.get_class());
        if constant.is_some_and(|other| std::ptr::eq(other, class)) {
            return self.emit_proof(instance, instance);
        }
        let field = Field::from_cell(Type::INSTANCE, Instance::<()>::CLASS_OFFSET, alias::IMMUTABLE);
        let inputs = [self.emit_word_load(field, instance), self.make_word(std::ptr::from_ref(class) as usize)];
        let witness = self.require_condition(Test::Identical.to_passing(), &inputs, on_failure);
        self.emit_proof(instance, witness)
    }
}
