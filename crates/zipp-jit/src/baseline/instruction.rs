//! The baseline code for each instruction.

use super::Compiler;
use crate::compiled::CodeOrigin;
use crate::layout::*;
use crate::runtime;
use crate::stubs::handler::{StubRegisters, emit_program};
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Label;
use zipp_asm::Width::*;
use zipp_asm::abi::{FLOAT_ARGS, RESULT, TEMPS};
use zipp_bytecode::coroutine::REGISTERS;
use zipp_bytecode::{Instr, Predicate, Reg, RegRange, RuntimeOp};
use zipp_vm::Value;
use zipp_vm::cache::{FeedbackSlot, Opcode, Program};
use zipp_vm::code::type_feedback;
use zipp_vm::exec::frame::Frame;
use zipp_vm::scope::Scope;

impl Compiler<'_> {
    pub(super) fn emit_instruction(&mut self, instr: Instr) {
        let [t0, t1, t2, _] = TEMPS;
        match instr {
            Instr::LoadInt { dst, value } => return self.load_constant(dst, Value::from_int32(value)),
            Instr::LoadSpecial { dst, value } => return self.load_constant(dst, value.into()),
            Instr::LoadConstant { dst, index } => return self.load_constant(dst, self.code.get_constant(index)),
            Instr::Move { dst, src } => self.store(dst, self.get_source(src)),
            Instr::Clear { registers } => {
                for reg in registers.iter() {
                    self.store(reg, UNDEFINED);
                }
            }
            Instr::Arith { op, dst, lhs, rhs } => self.emit_arith(op, dst, lhs, rhs),
            Instr::Unary { op, dst, src } => self.emit_unary(op, dst, src),
            Instr::Compare { op, when, dst, lhs, rhs } => self.with_slow_path(|c, slow, _| {
                c.emit_boolean(dst, |c, yes| c.emit_compare(op, when, [lhs, rhs], yes, slow))
            }),
            Instr::JumpCompare { op, when, lhs, rhs, target } => {
                self.with_slow_path(|c, slow, _| c.emit_compare(op, when, [lhs, rhs], c.get_target_label(target), slow))
            }
            Instr::Test { test, when, dst, src } => self.emit_boolean(dst, |c, yes| c.emit_test(test, when, src, yes)),
            Instr::JumpTest { test: Predicate::PlainArray, .. } => self.emit_slow_path(),
            Instr::JumpTest { test, when, src, target } => {
                self.emit_test(test, when, src, self.get_target_label(target))
            }
            Instr::Jump { target } if target == self.pc + 1 => {}
            Instr::Jump { target } => {
                let target = self.get_target_label(target);
                self.e.jump(target);
            }
            Instr::Switch { src, table } => {
                let table = &self.linked.bytecode.jump_tables[table as usize];
                let targets: Vec<Label> = table.targets.iter().map(|&pc| self.get_target_label(pc)).collect();
                self.load(t0, src);
                self.e.emit_block(|e, default| {
                    e.unbox_int(t1, t0, true, FLOAT_ARGS[0], default);
                    e.emit_switch(t1, table.low, &targets, t0);
                });
            }
            Instr::Loop { head } => self.emit_back_edge(head),
            Instr::Return { src } => {
                self.load(RESULT, src);
                self.e.leave_frame();
                self.e.ret();
            }
            Instr::ClosureScope { dst, callee } => {
                self.load(t0, callee);
                self.store(dst, t0.at(CLOSURE_SCOPE));
            }
            Instr::GetScoped { dst, scope, depth, slot, .. } => {
                self.load_scope(scope, depth);
                self.store(dst, t0.at(Scope::get_slot_offset(slot)));
            }
            Instr::SetScoped { scope, src, depth, slot } => {
                self.load_scope(scope, depth);
                self.store_scoped(slot, src);
            }
            Instr::SaveRegisters { call, registers } => {
                self.load_scope(call, 0);
                for reg in registers.iter() {
                    self.store_scoped(REGISTERS + u32::from(reg.0), reg);
                }
            }
            Instr::RestoreRegisters { call, registers } => {
                self.load_scope(call, 0);
                for reg in registers.iter() {
                    self.store(reg, t0.at(Scope::get_slot_offset(REGISTERS + u32::from(reg.0))));
                }
            }
            Instr::CheckInitialized { src, .. } => self.with_slow_path(|c, slow, _| {
                c.load(t0, src);
                c.e.branch(Eq, W64, t0, 0, slow);
            }),
            Instr::GetGlobal { dst, site } => self.with_slow_path(|c, slow, _| {
                c.load_global_stub(site, slow);
                let registers = StubRegisters { stub: t0, receiver: t0, accumulator: t0, temp: t0 };
                emit_program(&mut c.e, Program::new(&[Opcode::LoadPropertyCell]), registers, slow);
                c.store(dst, t0);
            }),
            Instr::Concat { dst, parts } => {
                self.e.mov(OPERANDS[0], self.code.get_address());
                self.load_range(parts, ARGV, ARGC);
                self.call_runtime(runtime::concat_parts as *const (), CodeOrigin::Pc(self.pc));
                self.check_throw();
                self.store(dst, RESULT);
            }
            Instr::Runtime { op: RuntimeOp::MarkCold, .. } => self.emit_record_feedback(type_feedback::INT32),
            Instr::Runtime { op: RuntimeOp::TypeOf, dst, a, .. } => {
                self.emit_record_feedback(type_feedback::INT32);
                self.load(t0, a);
                self.e.emit_type_of(t1, t0);
                self.store(dst, t1);
            }
            Instr::GetNamed { .. }
            | Instr::SetGlobal { .. }
            | Instr::InstanceOf { .. }
            | Instr::SetNamed { .. }
            | Instr::GetKeyed { .. }
            | Instr::SetKeyed { .. }
            | Instr::Call { .. } => self.emit_access(instr),
            Instr::NewArray { dst, items, .. } => self.emit_new_array(dst, items, 0),
            Instr::CollectArguments { dst, from } => {
                self.emit_record_feedback(type_feedback::INT32);
                self.emit_new_array(dst, RegRange::FORWARDED, from);
            }
            Instr::Construct { callee, this, new_target, args, .. } => {
                self.load_range(args, ARGV, ARGC);
                for (dst, reg) in [(CALLEE, callee), (THIS, this), (NEW_TARGET, new_target)] {
                    self.load(dst, reg);
                }
                self.call_stub(Stub::Dispatch);
            }
            Instr::ArgumentCount { dst } => {
                self.load_range(RegRange::FORWARDED, t0, t1);
                self.e.box_int(t1, t1);
                self.store(dst, t1);
            }
            Instr::GetArgument { dst, index } => {
                self.load_range(RegRange::FORWARDED, t0, t1);
                self.load(t2, index);
                self.e.emit_block(|e, end| {
                    e.mov(RESULT, 0);
                    e.branch_int(false, t2, end);
                    e.branch(AboveEq, W32, t2, t1, end);
                    e.load(W32, t2, t2);
                    e.mov(RESULT, t0.indexed(t2, 3, 0));
                });
                self.store(dst, RESULT);
            }
            Instr::NewScope { .. }
            | Instr::NewObject { .. }
            | Instr::NewClosure { .. }
            | Instr::CreateThis { .. }
            | Instr::Runtime { .. } => self.emit_slow_path(),
        }
        self.constant = None;
    }

    fn load_constant(&mut self, dst: Reg, value: Value) {
        self.store(dst, value.to_bits());
        self.constant = Some((dst, value.to_bits()));
    }

    /// Stores in `dst` whether the code of `branch` jumps to the label that it receives.
    fn emit_boolean(&mut self, dst: Reg, branch: impl FnOnce(&mut Self, Label)) {
        let yes = self.e.label();
        self.e.mov(TEMPS[3], Value::TRUE.to_bits());
        branch(self, yes);
        self.e.mov(TEMPS[3], Value::FALSE.to_bits());
        self.e.bind(yes);
        self.store(dst, TEMPS[3]);
    }

    fn emit_test(&mut self, test: Predicate, when: bool, src: Reg, target: Label) {
        self.load(TEMPS[0], src);
        self.e.branch_predicate(test, when, TEMPS[0], TEMPS[1], target);
    }

    fn load_scope(&mut self, scope: Reg, depth: u16) {
        self.load(TEMPS[0], scope);
        for _ in 0..depth {
            self.e.mov(TEMPS[0], TEMPS[0].at(SCOPE_PARENT));
        }
    }

    fn store_scoped(&mut self, slot: u32, src: Reg) {
        let slot = TEMPS[0].at(Scope::get_slot_offset(slot));
        let value = self.load(TEMPS[1], src);
        self.e.store(W64, slot, value);
        self.e.emit_write_barrier(TEMPS[0], slot, TEMPS[2]);
    }

    fn load_global_stub(&mut self, site: u32, slow: Label) {
        let address = self.get_site_address(site);
        self.e.mov(TEMPS[0], address);
        self.e.mov(TEMPS[0], TEMPS[0].at(offset_of!(FeedbackSlot, first_stub)));
        self.e.branch(Eq, W64, TEMPS[0], 0, slow);
        self.e.branch(Eq, W32, TEMPS[0].at(SHAPE_ID_OR_LENGTH), 0, slow);
    }

    pub(super) fn load_range(&mut self, range: RegRange, first: zipp_asm::Reg, count: zipp_asm::Reg) {
        if range == RegRange::FORWARDED {
            let argv = self.get_frame_field(offset_of!(Frame, argv));
            let argc = self.get_frame_field(offset_of!(Frame, argc));
            self.e.mov(first, argv);
            self.e.load(W32, count, argc);
        } else {
            let slot = self.get_slot(range.first);
            self.e.address(first, slot);
            self.e.mov(count, u32::from(range.count));
        }
    }

    fn emit_new_array(&mut self, dst: Reg, items: RegRange, skip: u32) {
        self.load_range(items, OPERANDS[0], OPERANDS[1]);
        self.e.mov(OPERANDS[2], skip);
        self.e.mov(OPERANDS[3], self.code.get_address());
        self.call_runtime(runtime::new_array as *const (), CodeOrigin::Pc(self.pc));
        self.store(dst, RESULT);
    }
}
