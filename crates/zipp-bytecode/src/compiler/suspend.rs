//! Generators and async functions, by the protocol in [`crate::coroutine`].
//!
//! A resumed call reaches its suspension point through a jump table at the function's entry and one at
//! the head of each loop on the way, so that control flow stays reducible.

use super::Compiler;
use super::control::Exit;
use super::emit::Label;
use super::iteration::{Iterator, NOT_A_RESULT};
use crate::coroutine::{self, ResumeMode, Suspension};
use crate::*;
use zipp_syntax::ast::Expr;
use zipp_syntax::{Parsed, Span};

const CALL: Reg = Reg::NEW_TARGET;

pub(super) struct Resumption {
    /// The suspension point being resumed, until it is reached; `RUNNING` otherwise.
    state: Reg,
    points: i32,
    /// The index of each open jump table, and the label through which the enclosing table reaches it.
    dispatches: Vec<(usize, Label)>,
}

impl<'a> Compiler<'_, 'a> {
    fn get_resumption(&mut self) -> &mut Resumption {
        self.resumption.as_mut().expect("only a resumable function suspends")
    }

    fn get_slot(&mut self, dst: Reg, slot: u32) {
        self.emit(Instr::GetScoped { dst, scope: CALL, depth: 0, slot, fixed: false });
    }

    fn set_slot(&mut self, slot: u32, value: i32) {
        let src = self.with_temp_scope(|c| c.emit_int(value));
        self.emit(Instr::SetScoped { scope: CALL, src, depth: 0, slot });
    }

    pub(super) fn compile_resumable_body(&mut self, body: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let state = self.allocate_temp();
        let start = self.new_label();
        let clear_at = self.get_pc() as usize;
        // `SaveRegisters` copies contiguous ranges, so every register must be initialized.
        self.emit(Instr::Clear { registers: RegRange::EMPTY });
        self.emit_jump_if(Predicate::Is(Special::Undefined), CALL, start);
        self.get_slot(state, coroutine::STATE);
        self.set_slot(coroutine::STATE, coroutine::RUNNING);
        let table = self.emit_switch(state, 0, Vec::new());
        self.resumption = Some(Resumption { state, points: 0, dispatches: vec![(table, start)] });
        self.bind_label(start);
        self.emit(Instr::LoadInt { dst: state, value: coroutine::RUNNING });
        let create_at = self.get_pc() as usize;
        self.emit(Instr::NewScope { dst: CALL, parent: Reg::NONE, slots: 0, empty: 0 });

        if !self.is_async() {
            let first = self.get_pc();
            let thrown = self.allocate_temp();
            body(self)?;
            self.emit_catch(first, self.get_pc(), thrown);
            self.set_slot(coroutine::STATE, coroutine::FINISHED);
            self.emit_runtime_effect(RuntimeOp::Throw, [thrown], 0);
        } else if self.function.info.signature.is_generator {
            body(self)?;
        } else {
            self.emit_runtime_effect(RuntimeOp::AsyncStart, [CALL], 0);
            let first = self.get_pc();
            let result = self.allocate_temp();
            body(self)?;
            self.emit_catch(first, self.get_pc(), result);
            self.emit_runtime(RuntimeOp::AsyncReject, result, [CALL, result], 0);
            self.emit(Instr::Return { src: result });
        }
        let count = self.out.register_count;
        let registers = RegRange { first: state, count: (count as u16).saturating_sub(state.0) };
        self.out.instructions[clear_at] = Instr::Clear { registers };
        self.out.instructions[create_at] =
            Instr::NewScope { dst: CALL, parent: Reg::NONE, slots: coroutine::REGISTERS + count, empty: 0 };
        Ok(())
    }

    /// Compiles the body of a loop that starts at `head` and contains suspension points.
    pub(super) fn with_resume_dispatch(
        &mut self,
        head: Label,
        body: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        let Resumption { state, points, .. } = *self.get_resumption();
        let table = self.emit_switch(state, points, Vec::new());
        self.get_resumption().dispatches.push((table, head));
        self.with_temp_scope(body)?;
        self.get_resumption().dispatches.pop();
        Ok(())
    }

    /// Emits a suspension that returns `result` to the resumer. On resumption, `dst` receives the sent value.
    fn emit_suspend(&mut self, why: Suspension, result: Reg, dst: Reg) {
        let mut target = self.new_label();
        let resume = target;
        let point = self.get_resumption().points;
        let resumption = self.resumption.as_mut().expect("only a resumable function suspends");
        resumption.points += 1;
        for &(table, entry) in resumption.dispatches.iter().rev() {
            self.out.jump_tables[table].1.push(target);
            target = entry;
        }
        let registers = RegRange { first: Reg::CALLEE, count: self.out.next_register as u16 };
        self.set_slot(coroutine::STATE, point);
        if self.is_async() {
            self.set_slot(coroutine::MODE, why as i32);
        }
        self.emit(Instr::SaveRegisters { call: CALL, registers });
        self.emit(Instr::Return { src: result });
        self.bind_label(resume);
        self.emit(Instr::RestoreRegisters { call: CALL, registers });
        self.get_slot(dst, coroutine::SENT);
    }

    /// Emits a jump to `target` that is taken unless the resume mode in `mode` is `expected`.
    fn emit_jump_unless_mode(&mut self, mode: Reg, expected: ResumeMode, Label(target): Label) {
        let rhs = self.with_temp_scope(|c| c.emit_int(expected as i32));
        self.emit(Instr::JumpCompare { op: CompareOp::StrictEq, when: false, lhs: mode, rhs, target });
    }

    pub(super) fn emit_await(&mut self, dst: Reg, value: Reg) {
        self.with_temp_scope(|c| {
            let scratch = c.allocate_temp();
            c.emit_runtime(RuntimeOp::Await, scratch, [CALL, value], 0);
            c.emit_suspend(Suspension::Await, scratch, dst);
            c.get_slot(scratch, coroutine::MODE);
            c.emit_if(Predicate::Truthy, true, scratch, |c| c.emit_runtime_effect(RuntimeOp::Throw, [dst], 0));
        });
    }

    fn is_async(&self) -> bool {
        self.function.info.signature.is_async
    }

    /// Marks a synchronous generator as finished, and stores its final iterator result for `value` in `dst`.
    pub(super) fn finish_generator(&mut self, dst: Reg, value: Reg) {
        self.set_slot(coroutine::STATE, coroutine::FINISHED);
        self.emit_runtime(RuntimeOp::IteratorResult, dst, [value], 1);
    }

    fn emit_yield(&mut self, dst: Reg) {
        if !self.is_async() {
            self.emit_runtime(RuntimeOp::IteratorResult, dst, [dst], 0);
        }
        self.emit_suspend(Suspension::Yield, dst, dst);
        let mode = self.allocate_temp();
        let returning = self.new_label();
        self.get_slot(mode, coroutine::MODE);
        self.emit_if(Predicate::Truthy, true, mode, |c| {
            c.emit_jump_unless_mode(mode, ResumeMode::Throw, returning);
            c.emit_runtime_effect(RuntimeOp::Throw, [dst], 0);
            c.bind_label(returning);
            if c.is_async() {
                c.emit_await(dst, dst);
            }
            c.emit_exit(Exit::Return, dst);
        });
    }

    /// Emits the suspension that returns the generator object. Resuming it starts the body.
    pub(super) fn emit_initial_yield(&mut self) -> Parsed<()> {
        self.with_temp_scope(|c| {
            let generator = c.allocate_temp();
            c.emit_runtime(RuntimeOp::NewGenerator, generator, [Reg::CALLEE, CALL], 0);
            c.emit_suspend(Suspension::Yield, generator, generator);
        });
        Ok(())
    }

    pub(super) fn compile_yield_expression(&mut self, dst: Reg, operand: Option<&Expr<'a>>) -> Parsed<()> {
        match operand {
            Some(operand) => self.compile_expression(dst, operand)?,
            None => self.load_undefined(dst),
        }
        if self.is_async() {
            self.emit_await(dst, dst);
        }
        self.emit_yield(dst);
        Ok(())
    }

    pub(super) fn compile_yield_star(&mut self, dst: Reg, operand: &Expr<'a>) -> Parsed<()> {
        let subject = self.compile_value(operand)?;
        let is_async = self.is_async();
        let iterator = Iterator { object: self.allocate_temp(), next: self.allocate_temp(), is_async };
        self.emit_get_iterator(iterator, subject, operand.span);
        let sent = self.emit_special(Special::Undefined);
        let mode = self.emit_int(ResumeMode::Next as i32);
        let result = self.allocate_temp();
        let scratch = self.allocate_temp();
        let finished = self.new_label();
        self.emit_loop(true, |c| {
            c.emit_delegated_method(scratch, iterator, mode, sent);
            c.compile_call(result, scratch, iterator.object, RegRange { first: sent, count: 1 }, Span::default());
            if is_async {
                c.emit_await(result, result);
            }
            c.emit_require_object(result, NOT_A_RESULT);
            c.get_text(scratch, result, b"done");
            c.emit_jump_if(Predicate::Truthy, scratch, finished);
            if is_async {
                c.get_text(result, result, b"value");
            }
            c.emit_suspend(Suspension::Yield, result, sent);
            c.get_slot(mode, coroutine::MODE);
            if is_async {
                c.emit_await_returned_value(mode, sent);
            }
            Ok(())
        })?;
        self.bind_label(finished);
        self.get_text(dst, result, b"value");
        let end = self.new_label();
        self.emit_jump_unless_mode(mode, ResumeMode::Return, end);
        self.emit_exit(Exit::Return, dst);
        self.bind_label(end);
        Ok(())
    }

    /// Loads into `dst` the method of the inner `iterator` that corresponds to the resume mode in `mode`.
    fn emit_delegated_method(&mut self, dst: Reg, iterator: Iterator, mode: Reg, sent: Reg) {
        let returning = self.new_label();
        let found = self.new_label();
        self.emit_mov(dst, iterator.next);
        self.emit_jump_unless(Predicate::Truthy, mode, found);
        self.emit_jump_unless_mode(mode, ResumeMode::Throw, returning);
        self.get_text(dst, iterator.object, b"throw");
        self.emit_jump_unless(Predicate::Nullish, dst, found);
        self.with_temp_scope(|c| c.emit_close_iterator(Iterator { next: dst, ..iterator }, None));
        self.throw_error(ErrorType::Type, "The iterator does not provide a 'throw' method");
        self.bind_label(returning);
        self.get_text(dst, iterator.object, b"return");
        self.emit_jump_unless(Predicate::Nullish, dst, found);
        if iterator.is_async {
            self.emit_await(sent, sent);
        }
        self.emit_exit(Exit::Return, sent);
        self.bind_label(found);
    }

    /// Emits the `await` of the value passed to an async generator's `return`. A rejection changes `mode` to a throw.
    fn emit_await_returned_value(&mut self, mode: Reg, sent: Reg) {
        let end = self.new_label();
        self.emit_jump_unless_mode(mode, ResumeMode::Return, end);
        let start = self.get_pc();
        self.emit_await(sent, sent);
        self.emit_jump(end);
        self.emit_catch(start, self.get_pc(), sent);
        self.emit(Instr::LoadInt { dst: mode, value: ResumeMode::Throw as i32 });
        self.bind_label(end);
    }
}
