//! The baseline compiler: one pass over the bytecode, with every register in a frame laid out like the
//! interpreter's. Baseline code keeps recording type feedback.

mod access;
mod arithmetic;
mod instruction;

pub use arithmetic::{get_float_op, get_integer_op};

use crate::compiled::{CallSite, CodeOrigin};
use crate::emit::Emitter;
use crate::layout::*;
use crate::{runtime, tiering};
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_asm::abi::{FRAME, RESULT, STACK, TEMPS};
use zipp_asm::{Alu, Label, Mem, Src};
use zipp_bytecode::{Instr, Reg};
use zipp_heap::Gc;
use zipp_vm::code::{Code, Linked};
use zipp_vm::exec::frame::Frame;
use zipp_vm::exec::tiers::CALL_COST;

pub struct Output {
    pub bytes: Vec<u8>,
    pub calls: Vec<CallSite>,
    /// The offset of the OSR entry, which copies the interpreter frame in the first operand and jumps to the address in
    /// the second.
    pub osr_entry: u32,
    /// The pc and code offset of each loop header.
    pub loops: Vec<(u32, u32)>,
}

struct Compiler<'c> {
    e: Emitter,
    code: Gc<Code>,
    linked: &'c Linked,
    frame_size: usize,
    pc: u32,
    /// The label of each pc that is a jump target.
    labels: Vec<Option<Label>>,
    /// The label of the epilogue, which returns the result register.
    epilogue: Label,
    calls: Vec<CallSite>,
    /// The entry, pc and continuation of each slow path still to be emitted.
    slow_paths: Vec<(Label, u32, Label)>,
    /// The register that the previous instruction loaded with a constant, and the constant's bits.
    constant: Option<(Reg, u64)>,
}

pub fn compile(code: Gc<Code>, undetectable_objects: bool) -> Output {
    let linked = code.get_linked();
    let mut e = Emitter::new(undetectable_objects);
    let bytecode = &linked.bytecode;
    let mut labels = vec![None; bytecode.instructions.len() + 1];
    let mut need_label = |pc: u32| labels[pc as usize] = labels[pc as usize].or_else(|| Some(e.label()));
    for pc in 0..bytecode.instructions.len() {
        bytecode.for_each_target(pc, &mut need_label);
    }
    for handler in bytecode.handlers.iter() {
        need_label(handler.target);
    }
    let frame_size = compute_frame_size(bytecode);
    let epilogue = e.label();
    let mut c = Compiler {
        e,
        code,
        linked,
        frame_size,
        pc: 0,
        labels,
        epilogue,
        calls: Vec::new(),
        slow_paths: Vec::new(),
        constant: None,
    };

    let overflow = c.emit_prologue();
    let mut offsets = Vec::with_capacity(bytecode.instructions.len());
    let mut loops = Vec::new();
    for (&instr, pc) in bytecode.instructions.iter().zip(0..) {
        if let Some(label) = c.labels[pc as usize] {
            c.e.bind(label);
            c.constant = None;
        }
        offsets.push(c.e.offset());
        if let Instr::Loop { head } = instr {
            loops.push((head, offsets[head as usize]));
        }
        c.pc = pc;
        c.emit_instruction(instr);
    }
    for (entry, pc, resume) in std::mem::take(&mut c.slow_paths) {
        (c.pc, c.constant) = (pc, None);
        c.e.bind(entry);
        c.emit_slow_path();
        c.e.jump(resume);
    }
    c.e.bind(overflow);
    c.e.mov(OPERANDS[0], code.get_address());
    c.call_runtime(runtime::handle_interrupt as *const (), CodeOrigin::Hidden);
    c.e.bind(epilogue);
    c.e.leave_frame();
    c.e.ret();
    let osr_entry = c.emit_osr_entry();
    Output { bytes: c.e.finish(), calls: c.calls, osr_entry, loops }
}

pub fn compute_frame_size(bytecode: &zipp_bytecode::Bytecode) -> usize {
    (size_of::<Frame>() + 8 * usize::from(bytecode.register_count)).next_multiple_of(16)
}

impl Compiler<'_> {
    fn get_frame_field(&self, offset: usize) -> Mem {
        FRAME.at(offset as isize - self.frame_size as isize)
    }

    fn get_slot(&self, reg: Reg) -> Mem {
        self.get_frame_field(size_of::<Frame>() + 8 * reg.index())
    }

    fn get_source(&self, reg: Reg) -> Src {
        match self.constant {
            _ if reg == Reg::NONE => UNDEFINED.into(),
            Some((constant_register, bits)) if constant_register == reg => bits.into(),
            _ => self.get_slot(reg).into(),
        }
    }

    fn load(&mut self, dst: zipp_asm::Reg, reg: Reg) -> zipp_asm::Reg {
        let source = self.get_source(reg);
        self.e.mov(dst, source);
        dst
    }

    fn store(&mut self, reg: Reg, value: impl Into<Src>) {
        let slot = self.get_slot(reg);
        self.e.store(W64, slot, value);
    }

    fn get_target_label(&self, pc: u32) -> Label {
        self.labels[pc as usize].expect("every target has a label")
    }

    fn call(&mut self, target: impl Into<Src>, origin: CodeOrigin) {
        self.e.call(target);
        self.calls.push(CallSite { offset: self.e.offset(), origin, lazy_exit: None });
    }

    fn call_runtime(&mut self, function: *const (), origin: CodeOrigin) {
        self.e.mov(RESULT, function as usize);
        self.call(Stub::Runtime.get_slot(), origin);
    }

    fn check_throw(&mut self) {
        let handler = self.linked.bytecode.find_handler(self.pc).map_or(self.epilogue, |pc| self.get_target_label(pc));
        self.e.branch(Eq, W64, RESULT, 0, handler);
    }

    /// Calls a stub that may throw, and stores the instruction's result.
    fn call_stub(&mut self, stub: Stub) {
        self.call(stub.get_slot(), CodeOrigin::Pc(self.pc));
        self.check_throw();
        self.linked.bytecode.instructions[self.pc as usize].for_each_def(|dst| self.store(dst, RESULT));
    }

    /// Emits a call that makes the VM execute the current instruction.
    fn emit_slow_path(&mut self) {
        let instr = self.linked.bytecode.instructions[self.pc as usize];
        if self.try_emit_stub_call(instr) {
            return;
        }
        for (reg, operand) in instr.get_operands().into_iter().zip(OPERANDS) {
            self.load(operand, reg);
        }
        self.e.mov(OPERANDS[3], self.code.get_address());
        self.e.mov(OPERANDS[4], self.pc);
        self.e.mov(RESULT, zipp_vm::exec::slow::get_entry(instr) as usize);
        self.call_stub(Stub::Runtime);
        if let Instr::JumpCompare { when, target, .. } | Instr::JumpTest { when, target, .. } = instr {
            let target = self.get_target_label(target);
            self.e.branch(Eq.is(when), W64, RESULT, zipp_vm::Value::TRUE.to_bits(), target);
        }
    }

    /// Calls `fast` with the labels of the instruction's slow path and of its end.
    fn with_slow_path(&mut self, fast: impl FnOnce(&mut Self, Label, Label)) {
        let slow = self.e.label();
        let done = self.e.label();
        fast(self, slow, done);
        self.e.bind(done);
        self.slow_paths.push((slow, self.pc, done));
    }

    /// Emits the prologue, and returns the label that it jumps to on stack overflow.
    fn emit_prologue(&mut self) -> Label {
        let overflow = self.e.label();
        self.e.enter_frame();
        self.e.alu(Alu::Sub, W64, RESULT, STACK, self.frame_size);
        self.e.branch(Below, W64, RESULT, get_stack_limit(), overflow);
        self.e.mov(STACK, RESULT);
        for (reg, value) in [(Reg::CALLEE, CALLEE), (Reg::THIS, THIS), (Reg::NEW_TARGET, NEW_TARGET)] {
            self.store(reg, value);
        }
        let argv = self.get_frame_field(offset_of!(Frame, argv));
        let argc = self.get_frame_field(offset_of!(Frame, argc));
        self.e.store(W64, argv, ARGV);
        self.e.store(W32, argc, ARGC);
        for index in 0..self.linked.bytecode.parameter_count {
            self.e.emit_block(|e, ready| {
                e.mov(RESULT, UNDEFINED);
                e.branch(BelowEq, W32, ARGC, u32::from(index), ready);
                e.mov(RESULT, ARGV.at(8 * i32::from(index)));
            });
            self.store(Reg(Reg::FIRST_PARAMETER.0 + index), RESULT);
        }
        let body = self.e.label();
        self.emit_budget_check(CALL_COST, body);
        self.call_runtime(tiering::tier_up_baseline_function as *const (), CodeOrigin::Hidden);
        self.e.bind(body);
        overflow
    }

    fn emit_budget_check(&mut self, amount: i32, remaining: Label) {
        self.e.mov(TEMPS[0], self.code.get_address());
        self.e.decrement_and_branch(TEMPS[0].at(offset_of!(Code, budget)), amount, remaining);
    }

    fn emit_back_edge(&mut self, head: u32) {
        let target = self.get_target_label(head);
        let code = self.get_frame_field(offset_of!(Frame, code));
        let pc = self.get_frame_field(offset_of!(Frame, pc));
        self.emit_budget_check(1, target);
        self.e.store(W64, code, TEMPS[0]);
        self.e.store(W32, pc, head);
        self.e.mov(OPERANDS[0], STACK);
        self.call_runtime(tiering::tier_up_baseline_loop as *const (), CodeOrigin::Pc(self.pc));
        self.check_throw();
        self.e.branch(Eq, W64, RESULT, tiering::STAY_IN_BASELINE, target);
        self.e.mov(OPERANDS[0], STACK);
        self.call(RESULT, CodeOrigin::Hidden);
        self.e.jump(self.epilogue);
    }

    fn emit_osr_entry(&mut self) -> u32 {
        let entry = self.e.offset();
        let again = self.e.label();
        let [frame, head, ..] = OPERANDS;
        self.e.enter_frame();
        self.e.alu(Alu::Sub, W64, STACK, STACK, self.frame_size);
        self.e.mov(TEMPS[0], self.frame_size);
        self.e.bind(again);
        self.e.alu(Alu::Sub, W32, TEMPS[0], TEMPS[0], 8);
        self.e.store(W64, STACK.indexed(TEMPS[0], 0, 0), frame.indexed(TEMPS[0], 0, 0));
        self.e.branch(Ne, W32, TEMPS[0], 0, again);
        self.e.jump_to(head);
        entry
    }
}
