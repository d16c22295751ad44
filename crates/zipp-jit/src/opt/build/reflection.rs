//! The lowerings of the builtins that inspect and define objects.

use super::control::OnFailure;
use super::transpiler::{IS_OBJECT, StubInputs};
use super::*;
use zipp_bytecode::Predicate;
use zipp_vm::cache::{self, CacheOp, FeedbackSlotKind};
use zipp_vm::shape::ShapeFlags;
use zipp_vm::{Attributes, Obj};

impl Builder<'_> {
    /// Builds `Object.getPrototypeOf`. A primitive or an exotic object goes to `call_native`.
    pub(super) fn build_get_prototype_of(
        &mut self,
        value: NodeId,
        call_native: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        let mut on_failure = OnFailure::new(self.count_builtin_failures() == 0);
        let value = self.box_value(value);
        let object = self.require_condition(IS_OBJECT, &[value], &mut on_failure);
        let prototype = self.load_prototype(object, true);
        let prototype = self.require_condition(Test::IS_EMPTY.to_failing(), &[prototype], &mut on_failure);
        self.join_with_failures(prototype, on_failure, call_native)
    }

    /// Builds `Object.create`, for a constant that is `null` or has been a prototype before.
    pub(super) fn build_object_create(&mut self, prototype: NodeId) -> Option<NodeId> {
        let constant = self.as_constant(prototype)?;
        let prototype = constant.as_object().filter(|object| object.get_shape().has_flags(ShapeFlags::PROTOTYPE));
        (prototype.is_some() || constant.is_null()).then(|| {
            let shape = Obj::get_created_shape(self.cx, prototype);
            self.allocate_plain_object(shape, &[])
        })
    }

    /// Builds `Object.defineProperty` where it adds a constant key to an object of a known shape, and the descriptor is
    /// a data descriptor of a known shape. It speculates that the attributes are those that such objects got before.
    pub(super) fn build_define_property(&mut self, object: NodeId, key: NodeId, descriptor: NodeId) -> Option<NodeId> {
        let name = self.find_constant_key(key)?;
        let descriptor = self.find_known_shape(descriptor, false)?;
        let target = self.find_known_shape(object, true)?;
        let (addition, attributes) = cache::find_definition_stub(self.cx, name, target.shape)?;
        self.add_root(addition.into());
        let keys = &self.cx.keys;
        let names = [keys.get, keys.set, keys.value, keys.writable, keys.enumerable, keys.configurable];
        let mut loads = Vec::new();
        for (index, name) in names.into_iter().enumerate() {
            let is_accessor_part = index < 2;
            let kind = if is_accessor_part { FeedbackSlotKind::Has } else { FeedbackSlotKind::Get };
            let stub = cache::find_stub_for_shape(self.cx, kind, name, descriptor.shape)?;
            self.add_root(stub.into());
            let is_expected = |op| match op {
                CacheOp::LoadConstant { value } => !is_accessor_part || value == Value::FALSE,
                _ => op.get_property().is_some(),
            };
            loads.push(stub.iter_ops().all(is_expected).then_some(stub)?);
        }
        let inputs = StubInputs { receiver: descriptor.object, key: NO_NODE, operand: NO_NODE };
        let fields: Vec<NodeId> =
            loads.iter().map(|&stub| self.transpile_stubs(&[stub], inputs, &mut OnFailure::Deopt)).collect();
        for (&field, attribute) in
            fields[3..].iter().zip([Attributes::WRITABLE, Attributes::ENUMERABLE, Attributes::CONFIGURABLE])
        {
            self.emit_guard(Test::Predicate(Predicate::Truthy).with_result(attributes.contains(attribute)), &[field]);
        }
        self.transpile_stubs(
            &[addition],
            StubInputs { receiver: target.object, key, operand: fields[2] },
            &mut OnFailure::Deopt,
        );
        Some(object)
    }
}
