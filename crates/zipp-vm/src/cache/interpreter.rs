//! The interpreter of the cache IR, which defines what each op does.

use super::{CacheOp, CacheStub};
use crate::function::Closure;
use crate::object::typed::TypedArray;
use crate::object::{Accessor, Dictionary};
use crate::scope::Scope;
use crate::*;

/// Runs `stub`, whose guard `receiver` has passed. Returns `None` if an op fails.
#[inline]
pub(super) fn run_stub(
    cx: &mut Context,
    stub: &CacheStub,
    receiver: Value,
    key: PropertyKey,
    operand: Value,
) -> JsResult<Option<Value>> {
    let mut accumulator = Value::UNDEFINED;
    for op in stub.iter_ops() {
        accumulator = match op {
            CacheOp::CallGetter => accumulator.call(cx, receiver, &[])?,
            CacheOp::CallSetter => accumulator.call(cx, receiver, &[operand])?,
            CacheOp::CallHelper => {
                accumulator.call(cx, Value::UNDEFINED, &[receiver, key.to_compact_value(), operand])?
            }
            _ => match run_op(cx, op, accumulator, receiver, key, operand) {
                Some(result) => result,
                None => return Ok(None),
            },
        };
    }
    Ok(Some(accumulator))
}

/// Runs an op that calls no JavaScript, and returns the new accumulator.
#[inline(always)]
fn run_op(
    cx: &mut Context,
    op: CacheOp,
    accumulator: Value,
    receiver: Value,
    key: PropertyKey,
    operand: Value,
) -> Option<Value> {
    let require = |holds: bool| holds.then_some(accumulator);
    let find_entry = |index: u32, key: PropertyKey| {
        let table = Dictionary(receiver.as_object()?.0.store.get()?);
        Some((table, table.find_plain_entry_at(index as usize, key)?))
    };
    match op {
        CacheOp::GuardOperandIsInt32 => return require(operand.is_int()),
        CacheOp::GuardOperandIsNumber => return require(operand.is_number()),
        CacheOp::GuardOperandIsCell => return require(operand.as_cell().is_some()),
        CacheOp::GuardResultEquals { expected } => return require(accumulator == expected),
        CacheOp::GuardResultIsCallable => return require(accumulator.is_callable()),
        CacheOp::GuardResultIsObject => return require(accumulator.is_object()),

        CacheOp::LoadConstant { value } => return Some(value),
        CacheOp::LoadInlineSlot { property, .. } | CacheOp::LoadOutOfLineSlot { property, .. } => {
            return Some(receiver.as_object()?.get_slot(property.location));
        }
        CacheOp::LoadPropertyCell { cell } => return Some(cell.value.get()),
        CacheOp::LoadDictionaryEntry { index, key } => {
            return find_entry(index, key).map(|(table, entry)| table.get(entry).value);
        }
        CacheOp::LoadVariable { slot } => return Some(accumulator.downcast::<Scope>()?.get(slot)),
        CacheOp::LoadArrayLength => return Some(receiver.as_object()?.as_array()?.len().into()),
        CacheOp::LoadStringLength => return Some(receiver.as_string()?.len().into()),
        CacheOp::LoadTypedArrayLength => return Some(receiver.as_instance::<TypedArray>()?.get_length()?.into()),
        CacheOp::LoadClosurePrototype => {
            return Some(Closure::get_virtual_property(cx, receiver.downcast()?, cx.keys.prototype));
        }
        CacheOp::LoadCodeField { .. } => return Some(Closure::get_virtual_property(cx, receiver.downcast()?, key)),
        CacheOp::LoadGetter => return Some(accumulator.downcast::<Accessor>()?.getter),
        CacheOp::LoadSetter => return Some(accumulator.downcast::<Accessor>()?.setter),
        CacheOp::TestInherits => return test_inherits(operand, accumulator.as_object()?).map(Value::from),
        CacheOp::CallRuntime { function } => {
            return function.call(cx, receiver.as_object()?, key.to_compact_value(), operand);
        }

        CacheOp::StoreInlineSlot { property, .. } | CacheOp::StoreOutOfLineSlot { property, .. } => {
            receiver.as_object()?.set_slot(property.location, operand)
        }
        CacheOp::StorePropertyCell { cell } => cell.value.set(cell, operand),
        CacheOp::StoreDictionaryEntry { index, key } => {
            let (table, entry) = find_entry(index, key)?;
            table.set_value(entry, operand);
        }
        CacheOp::GrowPropertyStore { capacity } => receiver.as_object()?.grow_store(cx, capacity as usize),
        CacheOp::AddInlineSlot { property, .. } | CacheOp::AddOutOfLineSlot { property, .. } => {
            receiver.as_object()?.initialize_slot(property, operand)
        }
        CacheOp::RemoveSlot { property, target } => receiver.as_object()?.remove_slot(property, target),
        CacheOp::CallGetter | CacheOp::CallSetter | CacheOp::CallHelper => unreachable!("run_stub makes the calls"),
    }
    Some(accumulator)
}

/// A proxy stores no prototype, so it ends the chain.
fn test_inherits(value: Value, prototype: Obj) -> Option<bool> {
    let Some(mut object) = value.as_object() else { return Some(false) };
    while let Some(next) = object.get_stored_prototype() {
        if next == prototype {
            return Some(true);
        }
        object = next;
    }
    object.get_exotic().is_none().then_some(false)
}
