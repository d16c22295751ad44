//! Operations that finish inline when they can, and otherwise need the runtime.

use super::{Backend, Operands, lower};
use crate::emit::Emitter;
use crate::layout::*;
use crate::opt::ir::{Node, Repr};
use crate::runtime;
use crate::stubs::handler::{StubRegisters, emit_program};
use crate::stubs::inline_cache::{Probe, emit_megamorphic_probe};
use regalloc2::RegClass;
use std::mem::offset_of;
use zipp_asm::{Alu, Cond::*, FloatReg, Reg, Src, Width::*, abi};
use zipp_vm::cache::{CacheStub, FeedbackSlotKind, Opcode, Program};
use zipp_vm::cell::PrimitiveShape;
use zipp_vm::string::{MAX_LENGTH, MIN_ROPE_LENGTH, flag};
use zipp_vm::{CellKind, Context, Str, TypedFunction};

/// Allocates a rope, or has the runtime copy a short result. Deoptimizes if the length exceeds the maximum.
pub(super) fn emit_concat(e: &mut Emitter, o: &Operands) {
    let dst = o.get_dst();
    let left = o.get_reg(0);
    let right = o.get_reg(1);
    let temp = o.get_temp();
    let total_length = |e: &mut Emitter| {
        e.load(W32, temp, left.at(STRING_LENGTH));
        e.alu(Alu::Add, W32, temp, temp, right.at(STRING_LENGTH));
    };
    e.emit_block(|e, end| {
        let short = e.emit_out_of_line(end, move |e| e.call_preserving(runtime::concat, left, right, Some(dst)));
        total_length(e);
        e.branch(Below, W32, temp, MIN_ROPE_LENGTH, short);
        e.branch(Above, W32, temp, MAX_LENGTH, o.get_exit());
        for side in [left, right] {
            e.branch(Eq, W32, side.at(STRING_LENGTH), 0, short);
        }
        e.allocate(dst, Str::TAIL_OFFSET + 8, temp);
        e.store(W64, dst.at(0), CellKind::String.create_header(PrimitiveShape::String as u32).to_bits());
        total_length(e);
        e.store(W64, dst.at(STRING_LENGTH), temp);
        e.store(W64, dst.at(CHARS), left);
        e.store(W64, dst.at(Str::TAIL_OFFSET), right);
        e.store(U8, dst.at(HEADER_FLAGS), flag::ROPE);
        let wide = e.emit_out_of_line(end, move |e| e.store(U8, dst.at(HEADER_FLAGS), flag::ROPE | flag::WIDE));
        for side in [left, right] {
            e.branch(AnyBits, U8, side.at(HEADER_FLAGS), flag::WIDE, wide);
        }
    });
}

impl Backend<'_> {
    /// Loads the inputs of a C call that are constants or have been saved. The others are in their registers already.
    pub(super) fn load_arguments(&mut self, node: &Node, o: &Operands) {
        for (&input, register) in o.inputs.iter().zip(lower::assign_argument_registers(self.graph, node)) {
            let number = register.hw_enc() as u8;
            match (input, register.class()) {
                (Src::Reg(_), _) => {}
                (Src::Mem(slot), RegClass::Float) => self.e.float_load(W64, FloatReg(number), slot),
                _ => self.e.mov(Reg(number), input),
            }
        }
    }

    pub(super) fn emit_typed_call(&mut self, node: &Node, function: &TypedFunction, realm: usize, o: &Operands) {
        self.load_arguments(node, o);
        let e = &mut self.e;
        if function.effects.creates_object {
            e.store(W64, CX.at(offset_of!(Context, realm)), realm);
        }
        if function.effects.allocates {
            // The collector needs an exit frame to find the running code.
            e.mov(abi::RESULT, function.entry as usize);
            e.call(Stub::Runtime.get_slot());
        } else {
            e.mov(abi::ARGS[0], CX);
            e.call_c(function.entry as usize);
        }
        if node.repr == Repr::Int32 {
            e.load(W32, abi::RESULT, abi::RESULT);
        }
    }
}

pub(super) fn emit_find_atom(e: &mut Emitter, o: &Operands) {
    let dst = o.get_dst();
    let value = o.get_reg(0);
    e.emit_block(|e, end| {
        let lookup = e.emit_out_of_line(end, move |e| e.call_preserving(runtime::find_atom, value, 0, Some(dst)));
        e.mov(dst, value);
        e.branch_kind(false, value, Eq, CellKind::String, end);
        e.branch(AnyBits, U8, value.at(HEADER_FLAGS), flag::ATOM, end);
        e.branch(NoBits, U8, value.at(HEADER_FLAGS), flag::FORWARDED, lookup);
        e.load_forwarded_atom(dst, value);
    });
}

/// Probes the megamorphic cache, and runs the stub inline if its program is one of the commonest for this access.
pub(super) fn emit_megamorphic_load(e: &mut Emitter, kind: FeedbackSlotKind, is_length: bool, o: &Operands) {
    use Opcode::*;
    let opcodes: &[Opcode] = match kind {
        FeedbackSlotKind::Has | FeedbackSlotKind::HasPrivate => &[LoadConstant],
        _ if is_length => &[LoadArrayLength, LoadStringLength, LoadInlineSlot, LoadOutOfLineSlot, LoadConstant],
        _ => &[LoadInlineSlot, LoadPropertyCell, LoadConstant, LoadOutOfLineSlot],
    };
    let stub = o.get_temp();
    let registers = StubRegisters { stub, receiver: o.get_reg(0), accumulator: o.get_dst(), temp: stub };
    e.emit_block(|e, end| {
        let miss = e.emit_out_of_line(end, move |e| e.mov(registers.accumulator, 0));
        let emit_case = move |e: &mut Emitter, opcode, otherwise| {
            let program = Program::new(&[opcode]);
            e.branch(Ne, W64, stub.at(offset_of!(CacheStub, program)), program.to_bits(), otherwise);
            emit_program(e, program, registers, miss);
        };
        let add_case = |next, &opcode| e.emit_out_of_line(end, move |e| emit_case(e, opcode, next));
        let other_cases = opcodes[1..].iter().rev().fold(miss, add_case);
        let probe = Probe {
            shape_id: registers.receiver.at(SHAPE_ID_OR_LENGTH).into(),
            key: o.inputs[1],
            kind: (kind as u8).into(),
        };
        emit_megamorphic_probe(e, probe, stub, registers.accumulator, miss);
        emit_case(e, opcodes[0], other_cases);
    });
}
