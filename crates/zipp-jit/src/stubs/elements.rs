//! The indexed paths of the keyed stubs. Each handles only the cases that its feedback slot has recorded, and calls the
//! VM to record a new one.

use super::handler::{KEY, OPERAND, RECEIVER, store_operand};
use crate::emit::{Emitter, get_element_width};
use crate::layout::*;
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_asm::abi::{FLOAT_ARGS, RESULT, TEMPS};
use zipp_asm::{Alu, Label, Mem, Reg};
use zipp_vm::cache::{FeedbackSlot, flag};
use zipp_vm::object::ElementsKind;
use zipp_vm::object::typed::{Buffer, TypedArray};
use zipp_vm::watchpoint::Watchpoint;
use zipp_vm::{CellKind, Context};

const INDEX: Reg = TEMPS[0];
const ELEMENTS_KIND_BIT: Reg = TEMPS[1];
const DATA: Reg = TEMPS[2];

fn require_flag(e: &mut Emitter, flag: u8, miss: Label) {
    e.branch(NoBits, U8, FEEDBACK_SLOT.at(offset_of!(FeedbackSlot, flags)), flag, miss);
}

/// Jumps to `named` unless the key is an int32, and to `unseen` unless the feedback slot has recorded the elements
/// kind.
fn emit_index_check(e: &mut Emitter, named: Label, unseen: Label, miss: Label) {
    e.branch_int(false, KEY, named);
    e.branch_not_cell(RECEIVER, miss);
    e.load(W32, INDEX, KEY);
    e.load(U8, ELEMENTS_KIND_BIT, RECEIVER.at(ELEMENTS_KIND));
    e.load(W32, RESULT, FEEDBACK_SLOT.at(offset_of!(FeedbackSlot, kinds_or_call_count)));
    e.alu(Alu::Shr, W32, RESULT, RESULT, ELEMENTS_KIND_BIT);
    e.branch(NoBits, U8, RESULT, 1, unseen);
    e.branch(Eq, W32, ELEMENTS_KIND_BIT, ElementsKind::None as u8, unseen);
}

pub(super) fn check_attached(e: &mut Emitter, miss: Label) {
    e.mov(RESULT, RECEIVER.at(TypedArray::BUFFER_OFFSET));
    e.branch(Eq, W64, RESULT.at(Buffer::DATA_OFFSET), 0, miss);
}

/// Dispatches on the receiver's typed elements kind, and calls `emit` for each with the address of an in-bounds
/// element.
fn emit_typed_dispatch(e: &mut Emitter, miss: Label, emit: impl Fn(&mut Emitter, ElementsKind, Mem)) {
    e.branch(BelowEq, W32, ELEMENTS_KIND_BIT, ElementsKind::TypedGeneral as u8, miss);
    check_attached(e, miss);
    e.branch(AboveEq, W32, INDEX, RECEIVER.at(TypedArray::LENGTH_OFFSET), miss);
    e.mov(DATA, RECEIVER.at(TypedArray::DATA_OFFSET));
    let labels = ElementsKind::FAST_TYPED.map(|_| e.label());
    e.emit_switch(ELEMENTS_KIND_BIT, ElementsKind::TypedInt8 as i32, &labels, RESULT);
    for (elements_kind, label) in ElementsKind::FAST_TYPED.into_iter().zip(labels) {
        e.bind(label);
        emit(e, elements_kind, DATA.indexed(INDEX, elements_kind.get_size_log2(), 0));
        e.ret();
    }
}

/// Loads a dense receiver's backing store into `DATA`, if the index is within its capacity.
fn load_dense_store(e: &mut Emitter, other: Label, miss: Label) {
    e.emit_block(|e, ready| {
        let object = e.emit_out_of_line(ready, move |e| {
            e.branch(Ne, W32, ELEMENTS_KIND_BIT, ElementsKind::Dense as u8, other);
            e.mov(DATA, RECEIVER.at(STORE));
            e.mov(DATA, DATA.at(VALUES));
        });
        e.branch(Above, W32, ELEMENTS_KIND_BIT, ElementsKind::Lazy as u8, object);
        e.mov(DATA, RECEIVER.at(ELEMENTS));
    });
    e.branch(AboveEq, W32, INDEX, DATA.at(SHAPE_ID_OR_LENGTH), miss);
}

pub(super) fn emit_get(e: &mut Emitter, miss: Label) {
    let (named, string, other) = (e.label(), e.label(), e.label());
    emit_index_check(e, named, string, miss);
    load_dense_store(e, other, miss);
    e.mov(RESULT, DATA.indexed(INDEX, 3, VALUES));
    e.branch(Eq, W64, RESULT, 0, miss);
    e.emit_block(|e, reads| {
        e.branch(
            Ne,
            U8,
            FEEDBACK_SLOT.at(offset_of!(FeedbackSlot, kind)),
            zipp_bytecode::FeedbackSlotKind::Has as u8,
            reads,
        );
        e.mov(RESULT, zipp_vm::Value::TRUE.to_bits());
    });
    e.ret();

    e.bind(other);
    emit_typed_dispatch(e, miss, |e, elements_kind, element| {
        if elements_kind >= ElementsKind::TypedFloat32 {
            e.load_float_element(elements_kind, FLOAT_ARGS[0], element);
            return e.box_number(RESULT, FLOAT_ARGS[0]);
        }
        e.load(get_element_width(elements_kind), RESULT, element);
        if elements_kind == ElementsKind::TypedUint32 {
            e.float_from_int(W64, FLOAT_ARGS[0], RESULT);
            return e.box_number(RESULT, FLOAT_ARGS[0]);
        }
        e.box_int(RESULT, RESULT);
    });

    e.bind(string);
    require_flag(e, flag::STRING, miss);
    e.branch(Ne, U8, RECEIVER.at(KIND), CellKind::String as u8, miss);
    e.branch(AboveEq, W32, INDEX, RECEIVER.at(STRING_LENGTH), miss);
    e.branch(AnyBits, U8, RECEIVER.at(HEADER_FLAGS), zipp_vm::string::flag::ROPE | zipp_vm::string::flag::WIDE, miss);
    e.mov(DATA, RECEIVER.at(CHARS));
    e.load(U8, DATA, DATA.indexed(INDEX, 0, 0));
    e.mov(RESULT, CX.indexed(DATA, 3, SINGLE_CHARACTERS));
    e.ret();
    e.bind(named);
}

pub(super) fn emit_set(e: &mut Emitter, miss: Label) {
    let (named, other, slot) = (e.label(), e.label(), DATA.indexed(INDEX, 3, VALUES));
    emit_index_check(e, named, miss, miss);
    load_dense_store(e, other, miss);
    [ElementsKind::Frozen, ElementsKind::Lazy]
        .into_iter()
        .for_each(|elements_kind| e.branch(Eq, W32, ELEMENTS_KIND_BIT, elements_kind as u8, miss));
    e.emit_block(|e, fits| {
        e.branch(AboveEq, W32, ELEMENTS_KIND_BIT, ElementsKind::Any as u8, fits);
        e.branch_int(true, OPERAND, fits);
        e.branch(Eq, W32, ELEMENTS_KIND_BIT, ElementsKind::Int32 as u8, miss);
        e.branch_number(false, OPERAND, miss);
    });
    e.emit_block(|e, store| {
        e.branch(Ne, W64, slot, 0, store);
        require_flag(e, flag::HOLES, miss);
        e.branch(Eq, W32, ELEMENTS_KIND_BIT, ElementsKind::Dense as u8, miss);
        e.mov(RESULT, CX.at(offset_of!(Context, no_elements.arrays)));
        e.branch(Eq, U8, RESULT.at(Watchpoint::VALID_OFFSET), 0, miss);
        e.branch(Below, W32, INDEX, RECEIVER.at(ARRAY_LENGTH), store);
        e.alu(Alu::Add, W32, RESULT, INDEX, 1);
        e.store(W32, RECEIVER.at(ARRAY_LENGTH), RESULT);
    });
    store_operand(e, DATA, slot);
    e.ret();

    e.bind(other);
    emit_typed_dispatch(e, miss, |e, elements_kind, element| {
        if elements_kind >= ElementsKind::TypedFloat32 {
            e.unbox_number(FLOAT_ARGS[0], OPERAND, Some(miss));
            e.float_store(get_element_width(elements_kind), element, FLOAT_ARGS[0]);
        } else {
            e.branch_int(false, OPERAND, miss);
            if elements_kind == ElementsKind::TypedUint8Clamped {
                e.branch(Above, W32, OPERAND, 255, miss);
            }
            e.store(get_element_width(elements_kind), element, OPERAND);
        }
        e.mov(RESULT, UNDEFINED);
    });
    e.bind(named);
}
