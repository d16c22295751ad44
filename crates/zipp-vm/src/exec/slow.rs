//! What an instruction does in full, feedback included. Every tier falls back to this.

use super::tiers::to_raw;
use crate::code::{Code, type_feedback};
use crate::counters::RuntimeCall;
use crate::function::Closure;
use crate::scope::Scope;
use crate::*;
use std::cell::Cell;
use zipp_bytecode::{ArithOp, CompareOp, Instr, UnaryOp};

#[inline]
fn classify_value(value: Value) -> u8 {
    match value.get_kind() {
        None if value.normalize().is_int() => type_feedback::INT32,
        None if value.is_number() => type_feedback::DOUBLE,
        None => type_feedback::ODDBALL,
        Some(CellKind::String) => type_feedback::STRING,
        Some(CellKind::BigInt) => type_feedback::BIGINT,
        Some(_) => type_feedback::IDENTITY,
    }
}

#[inline(always)]
fn record_feedback(feedback: &Cell<u8>, bits: u8) {
    feedback.update(|old| old | bits);
}

fn record_result(feedback: &Cell<u8>, result: Value) -> Value {
    record_feedback(feedback, if result.is_number() && !result.is_int() { type_feedback::OVERFLOW } else { 0 });
    result
}

#[inline(always)]
pub fn execute_arith(cx: &mut Context, feedback: &Cell<u8>, op: ArithOp, left: Value, right: Value) -> JsResult<Value> {
    if let Some(result) =
        left.as_int().zip(right.as_int()).and_then(|(left, right)| arith::try_int32_binary(op, left, right))
    {
        record_feedback(feedback, type_feedback::INT32);
        return Ok(Value::from_int32(result));
    }
    record_feedback(feedback, classify_value(left) | classify_value(right));
    match (op, left.as_string(), right.as_string()) {
        (ArithOp::Add, Some(left), Some(right)) => left.concat(cx, right).map(Value::from),
        (ArithOp::Add, Some(left), None) if let Some(right) = right.as_number() => {
            left.concat_number(cx, right).map(Value::from)
        }
        _ if let Some((left, right)) = left.as_bigint().zip(right.as_bigint()) => {
            bigint::evaluate_binary(cx, op, &left.value, &right.value)
        }
        _ => arith::evaluate_binary(cx, op, left, right).map(|result| record_result(feedback, result)),
    }
}

#[inline(always)]
pub fn execute_unary(cx: &mut Context, feedback: &Cell<u8>, op: UnaryOp, operand: Value) -> JsResult<Value> {
    record_feedback(feedback, classify_value(operand));
    match operand.as_int().filter(|_| op == UnaryOp::Increment).and_then(|int| int.checked_add(1)) {
        Some(result) => Ok(Value::from_int32(result)),
        None => arith::evaluate_unary(cx, op, operand).map(|result| record_result(feedback, result)),
    }
}

#[inline(always)]
pub fn execute_compare(
    cx: &mut Context,
    feedback: &Cell<u8>,
    op: CompareOp,
    left: Value,
    right: Value,
) -> JsResult<bool> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        record_feedback(feedback, type_feedback::INT32);
        return Ok(compare::satisfies_operator(op, Some(left.cmp(&right))));
    }
    record_feedback(feedback, classify_value(left) | classify_value(right));
    compare::compare(cx, op, left, right)
}

/// Executes the instruction at `pc` on the values of its [`Instr::get_operands`]. A jump returns the outcome
/// of its test, and an instruction without a result returns anything but the empty value.
#[inline(never)]
pub fn execute(cx: &mut Context, code: Gc<Code>, pc: u32, operands: [Value; 3]) -> JsResult<Value> {
    run(cx, code, pc, code.get_linked().bytecode.instructions[pc as usize], operands)
}

/// [`execute`], as compiled code calls it.
pub type Entry = extern "C" fn(&mut Context, Value, Value, Value, Gc<Code>, u32) -> Value;

/// The entry for an instruction. Each common one has a copy of the slow path that knows what it is for.
pub fn get_entry(instr: Instr) -> Entry {
    macro_rules! entries {
        ($($kind:pat),*) => {
            match instr {
                $($kind => {
                    extern "C" fn get_entry(cx: &mut Context, a: Value, b: Value, c: Value, code: Gc<Code>, pc: u32) -> Value {
                        cx.realm = code.realm;
                        let instr @ $kind = code.get_linked().bytecode.instructions[pc as usize] else { unreachable!() };
                        cx.count_runtime_call(|| RuntimeCall::SlowPath(instr));
                        to_raw(run(cx, code, pc, instr, [a, b, c]))
                    }
                    get_entry
                })*
                _ => general,
            }
        };
    }
    extern "C" fn general(cx: &mut Context, a: Value, b: Value, c: Value, code: Gc<Code>, pc: u32) -> Value {
        cx.realm = code.realm;
        cx.count_runtime_call(|| RuntimeCall::SlowPath(code.get_linked().bytecode.instructions[pc as usize]));
        to_raw(execute(cx, code, pc, [a, b, c]))
    }
    use {Instr::Runtime, zipp_bytecode::RuntimeOp::*};
    entries!(
        Instr::Arith { .. },
        Instr::Unary { .. },
        Instr::Compare { .. } | Instr::JumpCompare { .. },
        Instr::JumpTest { .. },
        Instr::NewScope { .. },
        Instr::NewObject { .. },
        Instr::NewClosure { .. },
        Instr::CreateThis { .. },
        Runtime { op: Append | AppendSpread | CopyArray, .. },
        Runtime { op: Await, .. },
        Runtime { op: AsyncStart | AsyncResolve, .. },
        Runtime { op: CallIterable | CallSpread | CallTrailingSpread, .. },
        Runtime { op: GetPrototype, .. },
        Runtime { op: ForInStart, .. },
        Runtime { op: ForInKey, .. },
        Runtime { op: NewArguments, .. },
        Runtime { op: IteratorResult, .. },
        Runtime { op: CloneScope | NewRegExp | TypeOf, .. }
    )
}

#[inline(always)]
fn run(cx: &mut Context, code: Gc<Code>, pc: u32, instr: Instr, [a, b, c]: [Value; 3]) -> JsResult<Value> {
    let linked = code.get_linked();
    let feedback = &linked.type_feedback[pc as usize];
    let site = |site: u32| &linked.feedback_slots[site as usize];
    let done = |result: JsResult<()>| result.map(|()| Value::UNDEFINED);
    match instr {
        Instr::Arith { op, .. } => execute_arith(cx, feedback, op, a, b),
        Instr::Unary { op, .. } => execute_unary(cx, feedback, op, a),
        Instr::Compare { op, when, .. } => {
            execute_compare(cx, feedback, op, a, b).map(|outcome| (outcome == when).into())
        }
        Instr::JumpCompare { op, .. } => execute_compare(cx, feedback, op, a, b).map(Value::from),
        Instr::Test { test, .. } | Instr::JumpTest { test, .. } => Ok(compare::test_predicate(cx, test, a).into()),
        Instr::InstanceOf { site: index, .. } => cache::access(cx, site(index), b, Value::EMPTY, a),
        Instr::Loop { .. } => done(cx.poll()),
        Instr::NewScope { slots, empty, .. } => Ok(Scope::new(cx, a, slots, empty).into()),
        Instr::CheckInitialized { name, .. } => {
            a.to_option().ok_or_else(|| cx.throw_not_initialized(code.get_constant(name)))
        }
        Instr::GetGlobal { site: index, .. }
        | Instr::GetNamed { site: index, .. }
        | Instr::GetKeyed { site: index, .. }
        | Instr::SetKeyed { site: index, .. } => cache::access(cx, site(index), a, b, c),
        Instr::SetGlobal { site: index, .. } => cache::access(cx, site(index), Value::UNDEFINED, Value::EMPTY, a),
        Instr::SetNamed { site: index, .. } => cache::access(cx, site(index), a, Value::EMPTY, b),
        Instr::NewObject { capacity, .. } => Ok(Obj::new_plain(cx, capacity.into()).into()),
        Instr::NewClosure { index, .. } => {
            record_feedback(feedback, type_feedback::INT32);
            let child = Code::get_child(cx, code, index);
            Ok(Closure::new(cx, child, a).into())
        }
        Instr::CreateThis { site: index, .. } => {
            site(index).record_call(a);
            cx.create_this(a, b, Some(site(index)))
        }
        Instr::Runtime { op, n, .. } => {
            record_feedback(feedback, type_feedback::INT32);
            super::runtime::execute(cx, code, pc, op, [a, b, c], n)
        }
        Instr::Move { .. }
        | Instr::LoadInt { .. }
        | Instr::LoadSpecial { .. }
        | Instr::LoadConstant { .. }
        | Instr::Clear { .. }
        | Instr::Jump { .. }
        | Instr::Switch { .. }
        | Instr::Return { .. }
        | Instr::ClosureScope { .. }
        | Instr::GetScoped { .. }
        | Instr::SetScoped { .. }
        | Instr::NewArray { .. }
        | Instr::Concat { .. }
        | Instr::Call { .. }
        | Instr::Construct { .. }
        | Instr::ArgumentCount { .. }
        | Instr::GetArgument { .. }
        | Instr::CollectArguments { .. }
        | Instr::SaveRegisters { .. }
        | Instr::RestoreRegisters { .. } => unreachable!("every tier does this itself"),
    }
}
