//! The running calls, in every tier: what a sloppy function's `caller` and `arguments` show of them, and which of
//! their registers are dead.
//!
//! Optimized code keeps a call's callee and arguments only if its bytecode [`is_inspectable`], so other calls are
//! hidden in every tier.
//!
//! [`is_inspectable`]: zipp_bytecode::Bytecode::is_inspectable

use crate::code::Code;
use crate::exec::frame::FramePointer;
use crate::function::Closure;
use crate::object::{Arguments, Array};
use crate::*;
use zipp_bytecode::{Instr, Liveness, Reg, RegRange};
use zipp_syntax::ast::FunctionKind;

const BYTES_PER_INSTRUCTION: usize = 2048;

/// A running call. A value is empty if the optimizer has removed its allocation.
pub struct Activation {
    pub code: Gc<Code>,
    /// Empty unless the code is inspectable.
    pub callee: Value,
    /// The frame keeps them alive.
    pub arguments: Vec<Value>,
    /// With its pc set, unless the code is optimized.
    pub frame: Option<FramePointer>,
}

impl Activation {
    pub fn new_opaque(code: Gc<Code>) -> Activation {
        Activation { code, callee: Value::EMPTY, arguments: Vec::new(), frame: None }
    }

    pub fn from_frame(frame: FramePointer) -> Activation {
        match frame.code.get_linked().bytecode.is_inspectable {
            true => Activation {
                code: frame.code,
                callee: frame.get(Reg::CALLEE),
                arguments: if frame.argc == 0 {
                    Vec::new()
                } else {
                    // SAFETY: the slice is copied at once.
                    unsafe { frame.get_values(RegRange::FORWARDED) }.to_vec()
                },
                frame: Some(frame),
            },
            false => Activation { frame: Some(frame), ..Activation::new_opaque(frame.code) },
        }
    }
}

impl Context {
    /// Visits the running calls, innermost first, until `visit` returns false.
    fn for_each_activation(&self, mut visit: impl FnMut(Activation) -> bool) {
        let mut link = self.frames.top;
        while link != 0 {
            link = match self.jit.tiers.filter(|_| link & 1 == 0) {
                Some(tiers) => tiers.walk_activations(self, link, &mut visit),
                None => {
                    // SAFETY: an odd link names a live interpreter frame.
                    let frame = unsafe { FramePointer::from_address(link - 1) };
                    if visit(Activation::from_frame(frame)) { frame.caller } else { 0 }
                }
            };
        }
    }

    /// The innermost call of a function, and the callee of the call that made it.
    fn find_activation(&self, function: Gc<Closure>) -> (Option<Activation>, Value) {
        let mut own = None;
        let mut caller = Value::EMPTY;
        self.for_each_activation(|call| {
            if own.is_none() {
                own = (call.callee == function.into()).then_some(call);
                return true;
            }
            caller = call.callee;
            call.code.kind == FunctionKind::Eval || call.code.is_self_hosted()
        });
        (own, caller)
    }

    /// Keeps the scan of the stacks from finding what the innermost calls will never read, such as the result that
    /// a call gave the last time. It takes a small part of the time of a job of `bytes`. Only a builtin may ask.
    pub(crate) fn clear_dead_registers(&self, bytes: usize) {
        let mut budget = bytes / BYTES_PER_INSTRUCTION;
        self.for_each_activation(|call| {
            let bytecode = &call.code.get_linked().bytecode;
            let Some(rest) = budget.checked_sub(bytecode.instructions.len()) else { return false };
            budget = rest;
            // Other instructions may have written one of their results already.
            if let Some(frame) = call.frame
                && matches!(bytecode.instructions[frame.pc as usize], Instr::Call { .. })
            {
                let liveness = Liveness::compute(bytecode);
                let registers = (Reg::FIRST_PARAMETER.0..bytecode.register_count).map(Reg);
                for reg in registers.filter(|&reg| !liveness.get_live_in(frame.pc).contains(reg)) {
                    frame.set(reg, Value::UNDEFINED);
                }
            }
            true
        });
    }

    /// The function's `caller` or `arguments`. One getter serves both, so the running instruction says which.
    pub fn get_legacy_property(&mut self, function: Gc<Closure>) -> Value {
        let mut key = None;
        self.walk_frames(&mut |code, pc| {
            let site = code.get_linked().bytecode.feedback_slots.iter().find(|site| site.pc == pc);
            key = site.and_then(|site| site.key).map(|key| code.get_constant(key));
            false
        });
        match (key.map(|key| key.to_display_string(self)).as_deref(), self.find_activation(function)) {
            (Some("caller"), (_, caller)) => caller.to_option().unwrap_or(Value::NULL),
            (Some("arguments"), (Some(mut call), _)) => {
                for value in call.arguments.iter_mut() {
                    *value = value.to_option().unwrap_or_default();
                }
                let list = Array::from_values(self, &call.arguments).as_array().expect("it is an array");
                Arguments::create(self, list, function.into(), Value::UNDEFINED, &[]).into()
            }
            _ => Value::NULL,
        }
    }
}
