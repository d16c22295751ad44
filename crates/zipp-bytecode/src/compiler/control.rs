//! Abrupt exits: `break`, `continue` and `return`, and the cleanup code that they pass through.
//!
//! Cleanup code exists once. An exit stores a token and jumps to it, and a jump table after it resumes the exit that
//! the token identifies.

use super::Compiler;
use super::emit::Label;
use crate::*;
use zipp_syntax::{Name, Parsed};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    /// A jump to a label of the control entry at this index.
    Jump(usize, Label),
    Return,
}

pub(super) enum Control {
    Labeled {
        name: Name,
        end: Label,
    },
    Switch {
        end: Label,
    },
    Loop {
        end: Label,
    },
    /// The `continue` target. It is always above its `Loop`, with any iterator cleanup between them.
    Continue {
        next: Label,
    },
    Cleanup(Cleanup),
}

pub(super) struct Cleanup {
    entry: Label,
    token: Reg,
    /// The return value or the exception.
    value: Reg,
    exits: Vec<Exit>,
}

/// The token of an exception. Other exits are numbered from 1.
pub(super) const THROWN: i32 = 0;
const FALLTHROUGH: i32 = -1;

impl Compiler<'_, '_> {
    pub(super) fn with_control<T>(&mut self, control: Control, compile: impl FnOnce(&mut Self) -> T) -> T {
        self.controls.push(control);
        let result = compile(self);
        self.controls.pop();
        result
    }

    fn find_labeled_control(&self, label: Name) -> usize {
        let has_label = |control: &Control| matches!(control, Control::Labeled { name, .. } if *name == label);
        self.controls.iter().rposition(has_label).expect("the parser checked the label")
    }

    pub(super) fn compile_break_statement(&mut self, label: Option<Name>) {
        let is_breakable = |control: &Control| matches!(control, Control::Switch { .. } | Control::Loop { .. });
        let index = label
            .map(|label| self.find_labeled_control(label))
            .or_else(|| self.controls.iter().rposition(is_breakable));
        self.emit_jump_out(index.expect("the parser checked the break"));
    }

    pub(super) fn compile_continue_statement(&mut self, label: Option<Name>) {
        let mut loops =
            (0..self.controls.len()).filter(|&index| matches!(self.controls[index], Control::Continue { .. }));
        let index = match label.map(|label| self.find_labeled_control(label)) {
            Some(labeled) => loops.find(|&index| index > labeled),
            None => loops.next_back(),
        };
        self.emit_jump_out(index.expect("the parser checked the continue"));
    }

    fn emit_jump_out(&mut self, index: usize) {
        let label = match self.controls[index] {
            Control::Labeled { end, .. } | Control::Switch { end } | Control::Loop { end } => end,
            Control::Continue { next } => next,
            Control::Cleanup(_) => unreachable!("cleanup is not a target"),
        };
        self.emit_exit(Exit::Jump(index, label), Reg::NONE);
    }

    /// Emits `exit` through the enclosing cleanups. `value` holds the return value of an `Exit::Return`.
    pub(super) fn emit_exit(&mut self, exit: Exit, value: Reg) {
        let floor = if let Exit::Jump(index, _) = exit { index } else { 0 };
        let cleanup = self.controls[floor..].iter_mut().rev().find_map(|control| match control {
            Control::Cleanup(cleanup) => Some(cleanup),
            _ => None,
        });
        match (cleanup, exit) {
            (None, Exit::Jump(_, label)) => self.emit_jump(label),
            (None, Exit::Return) => self.emit_function_exit(value),
            (Some(cleanup), _) => {
                let index = cleanup.exits.iter().position(|&other| other == exit).unwrap_or_else(|| {
                    cleanup.exits.push(exit);
                    cleanup.exits.len() - 1
                });
                let Cleanup { entry, token, value: saved, .. } = *cleanup;
                if exit == Exit::Return {
                    self.emit_mov(saved, value);
                }
                self.emit(Instr::LoadInt { dst: token, value: index as i32 + 1 });
                self.emit_jump(entry);
            }
        }
    }

    /// Emits `body`, and `cleanup` for every completion of it. `cleanup` receives the token register, which is `THROWN`
    /// if `body` threw; the next register holds the exception.
    pub(super) fn with_cleanup(
        &mut self,
        body: impl FnOnce(&mut Self) -> Parsed<()>,
        cleanup: impl FnOnce(&mut Self, Reg) -> Parsed<()>,
    ) -> Parsed<()> {
        let entry = self.new_label();
        let token = self.allocate_temp();
        let value = self.emit_special(Special::Undefined);
        let start = self.get_pc();
        self.controls.push(Control::Cleanup(Cleanup { entry, token, value, exits: Vec::new() }));
        self.with_temp_scope(body)?;
        let Some(Control::Cleanup(Cleanup { exits, .. })) = self.controls.pop() else { unreachable!("controls nest") };
        let end = self.get_pc();
        self.emit(Instr::LoadInt { dst: token, value: FALLTHROUGH });
        self.emit_jump(entry);
        self.emit_catch(start, end, value);
        self.emit(Instr::LoadInt { dst: token, value: THROWN });
        self.bind_label(entry);
        self.with_temp_scope(|c| cleanup(c, token))?;

        let targets: Vec<Label> = (0..=exits.len()).map(|_| self.new_label()).collect();
        let after = self.new_label();
        self.emit_switch(token, THROWN, targets.clone());
        self.emit_jump(after);
        self.bind_label(targets[0]);
        self.emit_runtime_effect(RuntimeOp::Throw, [value], 0);
        for (exit, &target) in exits.into_iter().zip(&targets[1..]) {
            self.bind_label(target);
            self.emit_exit(exit, value);
        }
        self.bind_label(after);
        Ok(())
    }

    /// Emits a loop. `body` ends where the next iteration begins.
    pub(super) fn emit_loop(&mut self, suspends: bool, body: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let head = self.new_label();
        // Each loop has a unique header, which only the entry edge and the back edge target.
        self.emit_jump(head);
        self.bind_label(head);
        if suspends {
            self.with_resume_dispatch(head, body)?
        } else {
            self.with_temp_scope(body)?
        }
        self.emit(Instr::Loop { head: head.0 });
        Ok(())
    }
}
