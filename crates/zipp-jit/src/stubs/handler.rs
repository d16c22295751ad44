//! The stub compiler: turns a program of the cache IR into a *handler*, the machine code that every stub with that
//! program shares. A handler reads its constants from the stub, and is entered once the shape guard has passed.

use super::elements::check_attached;
use crate::emit::Emitter;
use crate::layout::*;
use crate::runtime;
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_asm::abi::{RESULT, STACK, TEMPS};
use zipp_asm::{Alu, Label, Mem, Reg};
use zipp_vm::cache::{CacheOpLayout as Op, Program};
use zipp_vm::object::typed::TypedArray;
use zipp_vm::object::{Accessor, Dictionary, ElementsKind};
use zipp_vm::{CellKind, TypedFunction};

pub(super) const RECEIVER: Reg = OPERANDS[0];
pub(super) const KEY: Reg = OPERANDS[1];
pub(super) const OPERAND: Reg = OPERANDS[2];
/// The registers that a failing op must leave as they were.
const INPUTS: [Reg; 4] = [RECEIVER, KEY, OPERAND, FEEDBACK_SLOT];

/// The registers of a program's code. The ops that load a slot, a cell, a constant or a length need no others.
#[derive(Clone, Copy)]
pub struct StubRegisters {
    pub stub: Reg,
    pub receiver: Reg,
    pub accumulator: Reg,
    /// It may be `stub`, for a program of one op.
    pub temp: Reg,
}

pub(super) const HANDLER_REGISTERS: StubRegisters =
    StubRegisters { stub: TEMPS[0], receiver: RECEIVER, accumulator: RESULT, temp: TEMPS[1] };

pub fn compile_handler(program: Program) -> Vec<u8> {
    let mut e = Emitter::default();
    let fail = e.label();
    emit_program(&mut e, program, HANDLER_REGISTERS, fail);
    e.ret();
    e.bind(fail);
    e.jump_to(Stub::GenericAccess.get_slot());
    e.finish()
}

/// Emits code that leaves the result of `program` in the accumulator, or jumps to `fail`.
pub fn emit_program(e: &mut Emitter, program: Program, registers: StubRegisters, fail: Label) {
    for op in program.iter_layouts() {
        emit_op(e, op, registers, fail);
    }
}

fn emit_op(e: &mut Emitter, op: Op, registers: StubRegisters, fail: Label) {
    let StubRegisters { stub, receiver, accumulator, temp } = registers;
    let load_length = |e: &mut Emitter, offset: usize| {
        e.load(W32, accumulator, receiver.at(offset));
        e.branch(Lt, W32, accumulator, 0, fail);
        e.box_int(accumulator, accumulator);
    };
    match op {
        Op::GuardOperandIsInt32 => e.branch_int(false, OPERAND, fail),
        Op::GuardOperandIsNumber => e.branch_number(false, OPERAND, fail),
        Op::GuardOperandIsCell => {
            e.branch_not_cell(OPERAND, fail);
            e.branch(Eq, W64, OPERAND, 0, fail);
        }
        Op::GuardResultEquals { expected } => e.branch(Ne, W64, accumulator, stub.at(expected), fail),
        Op::GuardResultIsCallable => e.branch_kind(false, accumulator, AboveEq, CellKind::FIRST_CALLABLE, fail),
        Op::GuardResultIsObject => e.branch_kind(false, accumulator, AboveEq, CellKind::FIRST_OBJECT, fail),

        Op::LoadConstant { value } => e.mov(accumulator, stub.at(value)),
        Op::LoadInlineSlot { offset, .. } => {
            e.mov(accumulator, stub.at(offset));
            e.mov(accumulator, receiver.indexed(accumulator, 0, 0));
        }
        Op::LoadOutOfLineSlot { offset, .. } => {
            e.mov(accumulator, receiver.at(STORE));
            e.mov(temp, stub.at(offset));
            e.mov(accumulator, accumulator.indexed(temp, 0, 0));
        }
        Op::LoadPropertyCell { cell } => {
            e.mov(accumulator, stub.at(cell));
            e.mov(accumulator, accumulator.at(PROPERTY_CELL_VALUE));
        }
        Op::LoadDictionaryEntry { index, key } => {
            let slot = emit_entry_guard(e, stub.at(index), stub.at(key), fail);
            e.mov(accumulator, slot);
        }
        Op::LoadVariable { slot } => {
            e.mov(temp, stub.at(slot));
            e.mov(accumulator, accumulator.indexed(temp, 3, zipp_vm::scope::Scope::get_slot_offset(0)));
        }
        Op::LoadArrayLength => load_length(e, ARRAY_LENGTH),
        Op::LoadStringLength => load_length(e, STRING_LENGTH),
        Op::LoadTypedArrayLength => {
            e.branch_not_cell(receiver, fail);
            e.branch(BelowEq, U8, receiver.at(ELEMENTS_KIND), ElementsKind::TypedGeneral as u8, fail);
            check_attached(e, fail);
            load_length(e, TypedArray::LENGTH_OFFSET);
        }
        Op::LoadClosurePrototype => {
            e.mov(accumulator, receiver.at(CLOSURE_PROTOTYPE));
            e.branch(Eq, W64, accumulator, 0, fail);
        }
        Op::LoadCodeField { offset } => {
            e.mov(accumulator, receiver.at(CLOSURE_CODE));
            e.mov(temp, stub.at(offset));
            e.mov(accumulator, accumulator.indexed(temp, 0, 0));
            e.branch(Eq, W64, accumulator, 0, fail);
        }
        Op::LoadGetter => e.mov(accumulator, accumulator.at(offset_of!(Accessor, getter))),
        Op::LoadSetter => e.mov(accumulator, accumulator.at(offset_of!(Accessor, setter))),
        Op::TestInherits => e.emit_block(|e, end| {
            let prototype = TEMPS[3];
            e.mov(prototype, accumulator);
            e.mov(accumulator, zipp_vm::Value::TRUE.to_bits());
            e.branch_inherits(true, OPERAND, prototype.into(), [temp, TEMPS[2]], end, fail);
            e.mov(accumulator, zipp_vm::Value::FALSE.to_bits());
        }),

        Op::StoreInlineSlot { offset, .. } => emit_slot_store(e, receiver, stub.at(offset)),
        Op::StoreOutOfLineSlot { offset, .. } => {
            e.mov(temp, receiver.at(STORE));
            emit_slot_store(e, temp, stub.at(offset));
        }
        Op::StorePropertyCell { cell } => {
            e.mov(temp, stub.at(cell));
            store_operand(e, temp, temp.at(PROPERTY_CELL_VALUE));
        }
        Op::StoreDictionaryEntry { index, key } => {
            let slot = emit_entry_guard(e, stub.at(index), stub.at(key), fail);
            store_operand(e, slot.base, slot);
        }
        Op::GrowPropertyStore { capacity } => {
            e.enter_frame();
            e.call_preserving(runtime::grow_store, receiver, stub.at(capacity), None);
            e.leave_frame();
        }
        Op::AddInlineSlot { offset, property } | Op::AddOutOfLineSlot { offset, property } => {
            e.mov(temp, stub.at(property));
            e.store(W32, receiver.at(SHAPE_ID_OR_LENGTH), temp.at(SHAPE_ID_OR_LENGTH));
            let is_inline = matches!(op, Op::AddInlineSlot { .. });
            let store = if is_inline {
                Op::StoreInlineSlot { offset, property }
            } else {
                Op::StoreOutOfLineSlot { offset, property }
            };
            emit_op(e, store, registers, fail);
        }
        // The runtime interprets the stub.
        Op::RemoveSlot { .. } => e.jump(fail),

        Op::CallGetter => {
            e.mov(THIS, receiver);
            load_call_registers(e, 0);
            e.jump_to(Stub::Dispatch.get_slot());
        }
        Op::CallSetter => emit_call(e, &[OPERAND], |e| e.mov(THIS, receiver)),
        Op::CallHelper => emit_call(e, &[receiver, KEY, OPERAND], |e| e.mov(THIS, UNDEFINED)),
        Op::CallRuntime { function } => {
            push_frame(e, &INPUTS);
            e.mov(RESULT, stub.at(function));
            e.mov(RESULT, RESULT.at(offset_of!(TypedFunction, entry)));
            e.call(Stub::Runtime.get_slot());
            let bailout = e.emit_out_of_line(fail, |e| {
                for (index, input) in INPUTS.into_iter().enumerate() {
                    e.mov(input, STACK.at(8 * index));
                }
                e.leave_frame();
            });
            e.branch(Eq, W64, RESULT, 0, bailout);
            e.leave_frame();
        }
    }
}

/// Jumps to `fail` unless the receiver's dictionary has the plain entry `key` at `index`, and returns its value's slot.
fn emit_entry_guard(e: &mut Emitter, index: Mem, key: Mem, fail: Label) -> Mem {
    let [_, table, start, word] = TEMPS;
    let get_word = |distance: usize| table.indexed(start, 3, VALUES + 8 * distance);
    e.mov(table, RECEIVER.at(STORE));
    e.mov(start, index);
    e.alu(Alu::Add, W32, word, start, Dictionary::ATTRIBUTES_OFFSET);
    e.branch(AboveEq, W32, word, table.at(SHAPE_ID_OR_LENGTH), fail);
    e.mov(word, get_word(0));
    e.branch(Ne, W64, word, key, fail);
    e.mov(word, get_word(Dictionary::ATTRIBUTES_OFFSET));
    e.branch(Ne, W64, word, Dictionary::PLAIN_ATTRIBUTES.to_bits(), fail);
    get_word(Dictionary::VALUE_OFFSET)
}

fn emit_slot_store(e: &mut Emitter, cell: Reg, offset: Mem) {
    e.mov(TEMPS[2], offset);
    store_operand(e, cell, cell.indexed(TEMPS[2], 0, 0));
}

/// Stores the operand and runs the barrier. A handler has no frame, so it makes one for the barrier's call.
pub(super) fn store_operand(e: &mut Emitter, cell: Reg, slot: Mem) {
    e.store(W64, slot, OPERAND);
    e.emit_block(|e, done| {
        e.branch(NoBits, U8, cell.at(STATE), zipp_heap::CellState::BARRIER_BIT, done);
        e.enter_frame();
        e.emit_write_barrier(cell, slot, RESULT);
        e.leave_frame();
    });
    e.mov(RESULT, UNDEFINED);
}

/// Pushes a frame with `values` at the stack pointer.
fn push_frame(e: &mut Emitter, values: &[Reg]) {
    e.enter_frame();
    e.alu(Alu::Sub, W64, STACK, STACK, (8 * values.len()).next_multiple_of(16));
    for (index, &value) in values.iter().enumerate() {
        e.store(W64, STACK.at(8 * index), value);
    }
}

/// Prepares a call to the accumulator, with the arguments at the stack pointer.
fn load_call_registers(e: &mut Emitter, argument_count: usize) {
    e.mov(CALLEE, RESULT);
    e.mov(ARGV, STACK);
    e.mov(ARGC, argument_count);
    e.mov(NEW_TARGET, UNDEFINED);
}

fn emit_call(e: &mut Emitter, arguments: &[Reg], load_receiver: impl FnOnce(&mut Emitter)) {
    push_frame(e, arguments);
    load_receiver(e);
    load_call_registers(e, arguments.len());
    e.call(Stub::Dispatch.get_slot());
    e.leave_frame();
}
