//! The interpreter. A call from one interpreted function to another does not recurse in Rust.

use super::call::Entered;
use super::frame::FramePointer;
use super::slow;
use crate::code::{Code, type_feedback};
use crate::function::Closure;
use crate::object::Array;
use crate::scope::Scope;
use crate::*;
use zipp_bytecode::coroutine::REGISTERS;
use zipp_bytecode::{Instr, Reg, RegRange};

/// Why the innermost frame stopped running.
enum Stop {
    Called(FramePointer),
    Returned(Value),
}

/// Runs from `frame`, the innermost, until `outermost` returns, and pops them all.
/// If `state` is an error, the instruction at the frame's pc has just thrown it.
pub fn run(
    cx: &mut Context,
    mut frame: FramePointer,
    outermost: FramePointer,
    mut state: JsResult<()>,
) -> JsResult<Value> {
    loop {
        cx.realm = frame.code.realm;
        let result = match state.and_then(|()| execute(cx, frame)) {
            Ok(Stop::Called(callee)) => {
                (frame, state) = (callee, Ok(()));
                continue;
            }
            Ok(Stop::Returned(value)) => Ok(value),
            Err(abrupt) => match frame.code.get_linked().bytecode.find_handler(frame.pc) {
                Some(handler) => {
                    frame.set_pc(handler);
                    state = Ok(());
                    continue;
                }
                None => Err(abrupt),
            },
        };
        cx.frames.pop(frame);
        if frame == outermost {
            return result;
        }
        // SAFETY: every frame above the outermost was called by an interpreter frame.
        frame = unsafe { FramePointer::from_address(frame.caller - 1) };
        state = result.map(|value| finish_instruction(frame, value));
    }
}

/// Completes the instruction at the frame's pc, which has produced `value`.
pub fn finish_instruction(frame: FramePointer, value: Value) {
    let mut next = frame.pc + 1;
    match frame.code.get_linked().bytecode.instructions[frame.pc as usize] {
        Instr::Call { dst, .. } => frame.set(dst, value),
        Instr::JumpCompare { when, target, .. } if value == when.into() => next = target,
        instr => instr.for_each_def(|dst| frame.set(dst, value)),
    }
    frame.set_pc(next);
}

fn execute(cx: &mut Context, frame: FramePointer) -> JsResult<Stop> {
    cx.poll_safepoint();
    let code = frame.code;
    let linked = code.get_linked();
    let instructions = &linked.bytecode.instructions[..];
    let sites = &linked.feedback_slots[..];
    let feedback = &linked.type_feedback[..];
    let mut next = frame.pc;
    loop {
        let pc = next;
        frame.set_pc(pc);
        next += 1;
        let instr = &instructions[pc as usize];
        let (dst, value) = match *instr {
            Instr::Move { dst, src } => (dst, frame.get(src)),
            Instr::LoadInt { dst, value } => (dst, Value::from_int32(value)),
            Instr::LoadSpecial { dst, value } => (dst, value.into()),
            Instr::LoadConstant { dst, index } => (dst, linked.constants[index as usize].get()),
            Instr::Clear { registers } => {
                for reg in registers.iter() {
                    frame.set(reg, Value::UNDEFINED);
                }
                continue;
            }
            Instr::Arith { op, dst, lhs, rhs } => {
                (dst, slow::execute_arith(cx, &feedback[pc as usize], op, frame.get(lhs), frame.get(rhs))?)
            }
            Instr::Unary { op, dst, src } => {
                (dst, slow::execute_unary(cx, &feedback[pc as usize], op, frame.get(src))?)
            }
            Instr::Compare { op, when, dst, lhs, rhs } => (
                dst,
                (slow::execute_compare(cx, &feedback[pc as usize], op, frame.get(lhs), frame.get(rhs))? == when).into(),
            ),
            Instr::Test { test, when, dst, src } => {
                (dst, (compare::test_predicate(cx, test, frame.get(src)) == when).into())
            }
            Instr::Jump { target } => {
                next = target;
                continue;
            }
            Instr::JumpCompare { op, when, lhs, rhs, target } => {
                next = if slow::execute_compare(cx, &feedback[pc as usize], op, frame.get(lhs), frame.get(rhs))? == when
                {
                    target
                } else {
                    next
                };
                continue;
            }
            Instr::JumpTest { test, when, src, target } => {
                next = if compare::test_predicate(cx, test, frame.get(src)) == when { target } else { next };
                continue;
            }
            Instr::Switch { src, table } => {
                let table = &linked.bytecode.jump_tables[table as usize];
                let case = frame.get(src).as_number().filter(|&number| f64::from(number as i32) == number);
                next = case
                    .and_then(|case| table.targets.get((case as i32).wrapping_sub(table.low) as u32 as usize))
                    .map_or(next, |&target| target);
                continue;
            }
            Instr::Loop { head } => {
                next = head;
                code.is_warm.set(true);
                cx.poll_safepoint();
                cx.poll()?;
                code.budget.update(|budget| budget - 1);
                if (code.budget.get() < 0 || code.has_machine_code.get())
                    && let Some(result) = try_osr(cx, frame, head)
                {
                    return result;
                }
                continue;
            }
            Instr::Return { src } => return Ok(Stop::Returned(frame.get(src))),
            Instr::ClosureScope { dst, callee } => {
                (dst, frame.get(callee).downcast::<Closure>().map_or(Value::UNDEFINED, |closure| closure.scope))
            }
            Instr::GetScoped { dst, scope, depth, slot, .. } => {
                (dst, Scope::get_ancestor(frame.get(scope), depth).get(slot))
            }
            Instr::SetScoped { scope, src, depth, slot } => {
                Scope::set(Scope::get_ancestor(frame.get(scope), depth), slot, frame.get(src));
                continue;
            }
            Instr::CheckInitialized { src, .. } if !frame.get(src).is_empty() => continue,
            Instr::GetGlobal { dst, site } => {
                (dst, cache::access(cx, &sites[site as usize], Value::UNDEFINED, Value::EMPTY, Value::UNDEFINED)?)
            }
            Instr::GetNamed { dst, object, site } => {
                (dst, cache::access(cx, &sites[site as usize], frame.get(object), Value::EMPTY, Value::UNDEFINED)?)
            }
            Instr::NewArray { dst, items, .. } => (dst, Array::from_values(cx, get_values(&frame, items)).into()),
            Instr::Concat { dst, parts } => (dst, Str::concat_parts(cx, get_values(&frame, parts))?.into()),
            Instr::Call { dst, callee, this, args, site } => {
                cx.poll_safepoint();
                let callee = frame.get(callee);
                let site = &sites[site as usize];
                site.record_call(callee);
                if !callee.is_callable() {
                    return Err(cx.throw_type_mismatch("function", callee, Some(site)));
                }
                match call(cx, callee, frame.get_optional(this), get_values(&frame, args), Value::UNDEFINED)? {
                    Entered::Frame(callee) => return Ok(Stop::Called(callee)),
                    Entered::Finished(value) => (dst, value),
                }
            }
            Instr::Construct { dst, callee, this, new_target, args } => {
                match call(cx, frame.get(callee), frame.get(this), get_values(&frame, args), frame.get(new_target))? {
                    Entered::Frame(callee) => return Ok(Stop::Called(callee)),
                    Entered::Finished(value) => (dst, value),
                }
            }
            Instr::ArgumentCount { dst } => (dst, frame.argc.into()),
            Instr::GetArgument { dst, index } => {
                let index = frame.get(index).as_int().map_or(usize::MAX, |index| index as usize);
                (dst, get_values(&frame, RegRange::FORWARDED).get(index).copied().unwrap_or(Value::EMPTY))
            }
            Instr::CollectArguments { dst, from } => {
                feedback[pc as usize].set(type_feedback::INT32);
                (
                    dst,
                    Array::from_values(
                        cx,
                        get_values(&frame, RegRange::FORWARDED).get(from as usize..).unwrap_or_default(),
                    )
                    .into(),
                )
            }
            Instr::SaveRegisters { call, registers } => {
                let call = Scope::get_ancestor(frame.get(call), 0);
                for reg in registers.iter() {
                    Scope::set(call, REGISTERS + u32::from(reg.0), frame.get(reg));
                }
                continue;
            }
            Instr::RestoreRegisters { call, registers } => {
                let call = Scope::get_ancestor(frame.get(call), 0);
                for reg in registers.iter() {
                    frame.set(reg, call.get(REGISTERS + u32::from(reg.0)));
                }
                continue;
            }
            Instr::GetKeyed { dst, object, key, site } => {
                (dst, cache::access(cx, &sites[site as usize], frame.get(object), frame.get(key), Value::UNDEFINED)?)
            }
            Instr::SetNamed { object, src, site } => {
                cache::access(cx, &sites[site as usize], frame.get(object), Value::EMPTY, frame.get(src))?;
                continue;
            }
            Instr::InstanceOf { .. }
            | Instr::NewScope { .. }
            | Instr::CheckInitialized { .. }
            | Instr::SetGlobal { .. }
            | Instr::SetKeyed { .. }
            | Instr::NewObject { .. }
            | Instr::NewClosure { .. }
            | Instr::CreateThis { .. }
            | Instr::Runtime { .. } => {
                execute_slow_path(cx, frame, code, pc)?;
                continue;
            }
        };
        frame.set(dst, value);
    }
}

#[inline(never)]
fn execute_slow_path(cx: &mut Context, frame: FramePointer, code: Gc<Code>, pc: u32) -> JsResult<()> {
    let instr = code.get_linked().bytecode.instructions[pc as usize];
    let mut operands = [Value::UNDEFINED; 3];
    operands
        .iter_mut()
        .zip(instr.get_operands())
        .for_each(|(operand, reg): (_, Reg)| *operand = frame.get_optional(reg));
    slow::execute(cx, code, pc, operands).map(|value| instr.for_each_def(|dst| frame.set(dst, value)))
}

#[inline(always)]
fn call(cx: &mut Context, callee: Value, this: Value, args: &[Value], new_target: Value) -> JsResult<Entered> {
    let Some(closure) = callee.downcast() else {
        return cx.call_foreign(callee, this, args, new_target).map(Entered::Finished);
    };
    let realm = cx.realm;
    let entered = cx.enter(closure, this, args, new_target);
    cx.realm = realm;
    entered
}

#[cold]
fn try_osr(cx: &mut Context, frame: FramePointer, head: u32) -> Option<JsResult<Stop>> {
    if !frame.code.has_machine_code.get() {
        frame.code.budget.set(i32::MAX);
    }
    if let Err(abrupt) = cx.count_instructions(frame.code, (frame.pc - head) as usize + 1) {
        return Some(Err(abrupt));
    }
    frame.set_pc(head);
    let result = cx.jit.tiers?.tier_up_loop(cx, frame)?;
    // The machine code has tried this frame's handlers, and no handler covers the first instruction.
    frame.set_pc(0);
    Some(result.map(Stop::Returned))
}

/// Returns the operands of the current instruction that are in `range`.
#[inline(always)]
fn get_values(frame: &FramePointer, range: RegRange) -> &[Value] {
    // SAFETY: an instruction writes its result only after it has finished with its operands.
    unsafe { frame.get_values(range) }
}
