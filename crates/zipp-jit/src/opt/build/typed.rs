//! Access to typed arrays and through `DataView`.
//!
//! A view's data pointer and length hold until its buffer is detached. For a constant view, the buffer's own watchpoint
//! covers that. Any other view is guarded, so detaching a buffer never affects code that does not use it.

use super::control::OnFailure;
use super::element::Index;
use super::*;
use zipp_asm::{Alu, Cond, FloatUnary};
use zipp_bytecode::Predicate;
use zipp_vm::object::typed::{self, Buffer, ElementType, TypedArray};
use zipp_vm::object::{DataView, ElementsKind};

const ARRAY_DATA: Field = Field::new(OperandType::Attached, TypedArray::DATA_OFFSET, alias::IMMUTABLE);
const ARRAY_LENGTH: Field = Field::new(OperandType::Attached, TypedArray::LENGTH_OFFSET, alias::IMMUTABLE);
const VIEW_DATA: Field = Field::new(OperandType::Attached, DataView::DATA_OFFSET, alias::IMMUTABLE);
const VIEW_LENGTH: Field = Field::new(OperandType::Attached, DataView::LENGTH_OFFSET, alias::IMMUTABLE);

/// The data pointer of a typed array, and its length in elements.
pub struct TypedContents {
    data: NodeId,
    pub length: NodeId,
}

impl Builder<'_> {
    fn guard_attached(&mut self, view: NodeId, buffer_offset: usize) -> NodeId {
        self.emit_guard(Test::Attached { buffer_offset: buffer_offset as u32 }.to_passing(), &[view])
    }

    /// Returns the contents of `array`, if it is a constant typed array with a fast elements kind.
    fn find_constant_contents(&mut self, array: NodeId) -> Option<TypedContents> {
        let object = self
            .as_constant(array)?
            .as_object()
            .filter(|object| object.get_elements_kind() > ElementsKind::TypedGeneral)?;
        let constant = object.as_instance::<TypedArray>()?;
        let length = constant.get_length();
        // A detached buffer stays detached.
        if length.is_some() {
            let watchpoint = Buffer::get_detach_watchpoint(self.cx, constant.buffer);
            self.depend_on(watchpoint);
        }
        let data = self.make_word(constant.get_contents().as_ptr() as usize);
        Some(TypedContents { data, length: self.graph.make_int32(length.unwrap_or(0) as i32) })
    }

    /// `array` is a constant, or has passed a test for a fast typed elements kind.
    pub(super) fn load_typed_contents(&mut self, array: NodeId) -> TypedContents {
        self.find_constant_contents(array).unwrap_or_else(|| {
            let attached = self.guard_attached(array, TypedArray::BUFFER_OFFSET);
            let data = self.emit_word_load(ARRAY_DATA, attached);
            TypedContents { data, length: self.emit_int32_load(ARRAY_LENGTH, attached) }
        })
    }

    /// Stores `value` in the typed array `array`, or loads an element if there is none.
    pub(super) fn access_typed_element(
        &mut self,
        kind: ElementsKind,
        array: NodeId,
        index: Index,
        value: Option<NodeId>,
    ) -> NodeId {
        let contents = self.load_typed_contents(array);
        self.access_typed_contents(kind, contents, index, value)
    }

    /// Returns the length of any typed array that is within its buffer.
    pub(super) fn load_general_typed_length(&mut self, array: NodeId, on_failure: &mut OnFailure) -> NodeId {
        self.emit_typed_call(&typed::GET_LENGTH, &[array], on_failure)
    }

    /// Accesses an array that has passed a test for [`ElementsKind::TypedGeneral`]. If `element_type` is that of a fast
    /// kind, only its length needs a call, which moves out of loops.
    pub(super) fn access_general_typed_element(
        &mut self,
        element_type: Option<usize>,
        array: NodeId,
        index: Index,
        value: Option<NodeId>,
    ) -> NodeId {
        let on_failure = &mut OnFailure::Deopt;
        let Some((&kind, element_type)) = element_type.and_then(|ty| Some((ElementsKind::FAST_TYPED.get(ty)?, ty)))
        else {
            return match value {
                Some(value) => self.emit_typed_call(&typed::STORE_ELEMENT, &[array, index.node, value], on_failure),
                None => self.emit_typed_call(&typed::LOAD_ELEMENT, &[array, index.node], on_failure),
            };
        };
        let operands =
            [array, self.graph.make_int32(element_type as i32), self.graph.make_int32(value.is_some().into())];
        let length = self.emit_typed_call(&typed::GET_ACCESSIBLE_LENGTH, &operands, on_failure);
        let data = self.emit_word_load(Field { holder: OperandType::ClassChecked, ..ARRAY_DATA }, array);
        let contents = TypedContents { data, length: self.convert_to_int32(length) };
        self.access_typed_contents(kind, contents, index, value)
    }

    fn access_typed_contents(
        &mut self,
        kind: ElementsKind,
        contents: TypedContents,
        index: Index,
        value: Option<NodeId>,
    ) -> NodeId {
        let access = TypedAccess { kind, has_byte_index: false, is_big_endian: false };
        let TypedContents { data, length } = contents;
        let value = value.map(|value| self.convert_for_typed_store(access, value));
        let access_element = |b: &mut Self, index| b.emit_typed_access(access, data, index, value);
        // A negative index is not a property name for a typed array, so it is like any other miss.
        if index.may_miss {
            self.emit_if_else(Test::IN_BOUNDS.to_passing(), &[index.node, length], access_element, Self::make_undefined)
        } else {
            let checked_index = self.guard_bounds(index.node, length);
            access_element(self, checked_index)
        }
    }

    /// Stores the converted `value` at the checked `index`, or loads the element if there is none.
    fn emit_typed_access(&mut self, access: TypedAccess, data: NodeId, index: NodeId, value: Option<NodeId>) -> NodeId {
        if let Some(value) = value {
            self.emit_effect(Op::StoreTypedElement(access), &[data, index, value]);
            return self.make_undefined();
        }
        if access.is_float() {
            return self.emit_float64(Op::LoadTypedElement(access), &[data, index]);
        }
        let bits = self.emit_int32(Op::LoadTypedElement(access), &[data, index]);
        if access.kind == ElementsKind::TypedUint32 { self.convert_from_unsigned(bits, false) } else { bits }
    }

    fn convert_for_typed_store(&mut self, access: TypedAccess, value: NodeId) -> NodeId {
        match access.kind {
            ElementsKind::TypedUint8Clamped => self.clamp_to_byte(value),
            _ if access.is_float() => self.convert_to_float64(value, true),
            _ => self.truncate_to_int32(value, true),
        }
    }

    fn clamp_to_byte(&mut self, value: NodeId) -> NodeId {
        let number = self.convert_to_float64(value, true);
        let min = self.graph.make_float64(0.0);
        let max = self.graph.make_float64(u8::MAX.into());
        let round = |b: &mut Self, _| b.emit_float64(Op::FloatUnary(FloatUnary::RoundToEven), &[number]);
        let limit =
            |b: &mut Self, _| b.emit_if_else(Test::Float(Cond::Lt).to_passing(), &[number, max], round, |_| max);
        let clamped = self.emit_if_else(Test::Float(Cond::Gt).to_passing(), &[number, min], limit, |_| min);
        self.truncate_to_int32(clamped, false)
    }

    /// `arguments` are the offset, the value if `is_store`, and the byte order.
    pub(super) fn access_data_view(
        &mut self,
        element: ElementType,
        is_store: bool,
        view: NodeId,
        arguments: &[NodeId],
    ) -> Option<NodeId> {
        let access = TypedAccess {
            kind: *ElementsKind::FAST_TYPED.get(element as usize)?,
            has_byte_index: true,
            is_big_endian: false,
        };
        let size = element.get_size() as i32;
        let offset = *arguments.first()?;
        let value = if is_store { Some(*arguments.get(1)?) } else { None };
        if self.count_builtin_failures() > 0 {
            return None;
        }
        let byte_order = arguments.get(1 + usize::from(is_store)).copied().unwrap_or_else(|| self.make_undefined());
        let view = self.require_class(view, DataView::get_class(), &mut OnFailure::Deopt);
        let view = self.guard_attached(view, DataView::BUFFER_OFFSET);
        let offset = self.convert_to_int32(offset);
        let value = value.map(|value| self.convert_for_typed_store(access, value));
        let length = self.emit_int32_load(VIEW_LENGTH, view);
        let mut index = self.guard_bounds(offset, length);
        if size > 1 {
            let last_byte = self.emit_alu_immediate(Alu::Add, offset, size - 1);
            let last_byte = self.guard_bounds(last_byte, length);
            index = self.emit_proof(index, last_byte);
        }
        let data = self.emit_word_load(VIEW_DATA, view);
        if size == 1 {
            return Some(self.emit_typed_access(access, data, index, value));
        }
        let emit_access = |b: &mut Self, is_big_endian| {
            b.emit_typed_access(TypedAccess { is_big_endian, ..access }, data, index, value)
        };
        let is_little_endian = Test::Predicate(Predicate::Truthy).to_passing();
        let byte_order = self.box_value(byte_order);
        Some(self.emit_if_else(is_little_endian, &[byte_order], |b, _| emit_access(b, false), |b| emit_access(b, true)))
    }
}
