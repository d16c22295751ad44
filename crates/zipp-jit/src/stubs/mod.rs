//! The machine code that all compiled functions share, generated once for each engine.

mod elements;
pub mod handler;
pub mod inline_cache;

use crate::emit::Emitter;
use crate::layout::*;
use crate::{deopt, runtime};
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_asm::abi::{self, FRAME, RESULT, STACK};
use zipp_asm::{Alu, FloatReg, Label, Reg};
use zipp_vm::bound::BoundFunction;
use zipp_vm::cache::FeedbackSlot;
use zipp_vm::{CellKind, Instance};

/// The frame offset at which the entry trampoline saves the link to the older frames.
pub const SAVED_LINK: isize = -8;

/// The layout in which the preserving stubs save the registers.
#[repr(C)]
pub struct SavedRegisters {
    pub general: [u64; abi::REG_LIMIT],
    pub float: [u64; abi::REG_LIMIT],
}

/// Offsets into the generated code.
#[derive(Default)]
pub struct Offsets {
    pub table: Vec<(Stub, u32)>,
    /// A [`zipp_vm::exec::tiers::Entry`].
    pub enter: u32,
    /// Like `enter`, but calls the address that is passed as `new.target`.
    pub enter_at: u32,
    /// The return address of compiled code in both entry trampolines.
    pub entered: u32,
    pub interpreter: u32,
}

impl Offsets {
    fn start_stub(&mut self, e: &mut Emitter, stub: Stub) {
        e.align_loop();
        self.table.push((stub, e.offset()));
    }
}

/// The labels of the slow paths that the stubs share.
#[derive(Clone, Copy)]
struct Exits {
    runtime: Label,
    dispatch: Label,
}

impl Exits {
    fn call_runtime(self, e: &mut Emitter, function: *const ()) {
        e.mov(RESULT, function as usize);
        e.jump(self.runtime);
    }
}

pub fn generate() -> (Vec<u8>, Offsets) {
    let mut emitter = Emitter::default();
    let mut offsets = Offsets::default();
    let e = &mut emitter;
    let exits = Exits { runtime: e.label(), dispatch: e.label() };
    emit_trampoline(e, &mut offsets);

    offsets.start_stub(e, Stub::Runtime);
    e.bind(exits.runtime);
    emit_exit_frame(e);

    offsets.start_stub(e, Stub::Call);
    emit_call_feedback_check(e, exits);
    offsets.start_stub(e, Stub::Dispatch);
    e.bind(exits.dispatch);
    e.emit_block(|e, foreign| {
        e.branch_kind(false, CALLEE, Eq, CellKind::Closure, foreign);
        e.mov(RESULT, CALLEE.at(CLOSURE_CODE));
        e.jump_to(RESULT.at(CODE_ENTRY));
    });
    e.emit_block(|e, other| {
        e.branch_kind(false, CALLEE, Eq, CellKind::NativeFunction, other);
        e.mov(RESULT, runtime::call_native as *const () as usize);
        emit_exit_frame(e);
    });
    // Most bound functions only change `this`.
    e.emit_block(|e, other| {
        e.branch_kind(false, CALLEE, Eq, CellKind::CallableInstance, other);
        e.branch(
            Ne,
            W64,
            CALLEE.at(Instance::<BoundFunction>::CLASS_OFFSET),
            std::ptr::from_ref(BoundFunction::get_class()) as usize,
            other,
        );
        e.branch(Ne, W64, CALLEE.at(BoundFunction::ARGUMENTS_OFFSET), 0, other);
        e.branch(Ne, W64, NEW_TARGET, UNDEFINED, other);
        e.mov(THIS, CALLEE.at(BoundFunction::THIS_OFFSET));
        e.mov(CALLEE, CALLEE.at(BoundFunction::TARGET_OFFSET));
        e.jump(exits.dispatch);
    });
    let interpreter = e.offset();
    e.mov(RESULT, runtime::call as *const () as usize);
    emit_exit_frame(e);

    inline_cache::emit_entries(e, &mut offsets, exits.runtime);

    for (stub, floats) in [(Stub::Preserving, abi::FLOAT_COUNT), (Stub::PreservingGeneral, 0)] {
        offsets.start_stub(e, stub);
        // The callee saves the other registers on the stack, where the collector scans them too.
        let caller_saved = || abi::general().filter(|reg| !abi::CALLEE_SAVED.contains(reg));
        save_registers(e, caller_saved(), floats);
        e.mov(abi::ARGS[1], Stub::First.get_slot());
        e.mov(abi::ARGS[2], Stub::Second.get_slot());
        e.call_c(Stub::Function.get_slot());
        e.store(W64, Stub::First.get_slot(), RESULT);
        for reg in caller_saved() {
            e.mov(reg, get_general_slot(reg));
        }
        for reg in 0..floats {
            e.float_load(W64, FloatReg(reg), get_float_slot(reg));
        }
        e.leave_frame();
        e.ret();
    }

    // The interpreter finishes the call, so this returns for the optimized frame too.
    offsets.start_stub(e, Stub::Deopt);
    save_registers(e, abi::general(), abi::FLOAT_COUNT);
    e.mov(abi::ARGS[1], STACK);
    e.call_c(deopt::deoptimize as *const () as usize);
    e.leave_frame();
    e.leave_frame();
    e.ret();
    offsets.interpreter = interpreter;
    (emitter.finish(), offsets)
}

/// Emits a call to Rust inside an exit frame, from which the frame walker finds the last compiled frame.
fn emit_exit_frame(e: &mut Emitter) {
    e.enter_frame();
    e.store(W64, get_top_frame(), FRAME);
    e.mov(abi::ARGS[0], CX);
    e.call_c(RESULT);
    e.leave_frame();
    e.ret();
}

fn get_general_slot(reg: Reg) -> zipp_asm::Mem {
    STACK.at(8 * usize::from(reg.0))
}

fn get_float_slot(reg: u8) -> zipp_asm::Mem {
    STACK.at(offset_of!(SavedRegisters, float) + 8 * usize::from(reg))
}

fn save_registers(e: &mut Emitter, general: impl Iterator<Item = Reg>, floats: u8) {
    e.enter_frame();
    e.alu(Alu::Sub, W64, STACK, STACK, size_of::<SavedRegisters>());
    for reg in general {
        e.store(W64, get_general_slot(reg), reg);
    }
    for reg in 0..floats {
        e.float_store(W64, get_float_slot(reg), FloatReg(reg));
    }
    e.store(W64, get_top_frame(), FRAME);
    e.mov(abi::ARGS[0], CX);
}

fn emit_trampoline(e: &mut Emitter, offsets: &mut Offsets) {
    e.emit_block(|e, common| {
        offsets.enter_at = e.offset();
        e.mov(RESULT, NEW_TARGET);
        e.jump(common);
        offsets.enter = e.offset();
        e.mov(RESULT, CALLEE.at(CLOSURE_CODE));
        e.mov(RESULT, RESULT.at(CODE_ENTRY));
    });
    let saved = || abi::CALLEE_SAVED.into_iter().zip((2..).map(|slot: isize| FRAME.at(slot * SAVED_LINK)));
    e.enter_frame();
    e.alu(Alu::Sub, W64, STACK, STACK, (8 * abi::CALLEE_SAVED.len() + 8).next_multiple_of(16));
    for (reg, slot) in saved() {
        e.store(W64, slot, reg);
    }
    e.mov(CX, abi::ARGS[0]);
    e.mov(TAG, zipp_vm::Value::NUMBER_TAG);
    e.store(W64, FRAME.at(SAVED_LINK), get_top_frame());
    e.call(RESULT);
    offsets.entered = e.offset();
    e.store(W64, get_top_frame(), FRAME.at(SAVED_LINK));
    for (reg, slot) in saved() {
        e.mov(reg, slot);
    }
    e.leave_frame();
    e.ret_to_c();
}

/// Falls through if the feedback slot already covers this callee.
fn emit_call_feedback_check(e: &mut Emitter, exits: Exits) {
    e.emit_block(|e, recorded| {
        let other = e.emit_out_of_line(recorded, move |e| {
            e.branch(Eq, W64, RESULT, UNDEFINED, recorded);
            e.emit_block(|e, new| {
                e.branch_kind(false, CALLEE, Eq, CellKind::Closure, new);
                e.branch(Eq, W64, RESULT, CALLEE.at(CLOSURE_CODE), recorded);
            });
            exits.call_runtime(e, runtime::record_and_call as *const ());
        });
        e.mov(RESULT, FEEDBACK_SLOT.at(offset_of!(FeedbackSlot, key_or_target)));
        e.branch(Ne, W64, RESULT, CALLEE, other);
    });
    e.update(Alu::Add, W32, FEEDBACK_SLOT.at(offset_of!(FeedbackSlot, kinds_or_call_count)), 1);
    e.mov(NEW_TARGET, UNDEFINED);
}
