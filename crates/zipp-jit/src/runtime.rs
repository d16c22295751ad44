//! The Rust functions that generated code calls.

use zipp_bytecode::{Instr, Predicate, TypeName};
use zipp_heap::Gc;
use zipp_vm::cache::{self, FeedbackSlot};
use zipp_vm::code::Code;
use zipp_vm::counters::RuntimeCall;
use zipp_vm::exec::tiers::to_raw;
use zipp_vm::object::Array;
use zipp_vm::store::run_slot_barrier;
use zipp_vm::*;

/// A function for [`crate::layout::Stub::Preserving`]. It may collect, but must not fire a watchpoint.
pub type Preserving = extern "C" fn(&mut Context, Value, Value) -> usize;

pub extern "C" fn remember_slot(_: &mut Context, cell: Value, slot: Value) -> usize {
    let slot = slot.to_bits() as *const u64;
    // SAFETY: the caller has just stored a value to this slot of this cell.
    unsafe { run_slot_barrier(Gc::from_address(cell.to_bits() as usize), slot, Value::from_bits(*slot)) };
    0
}

pub extern "C" fn allocate(cx: &mut Context, size: Value, _: Value) -> usize {
    // SAFETY: compiled code initializes the cell before it allocates again.
    unsafe { cx.allocate(size.to_bits() as usize) }
}

pub extern "C" fn flatten(cx: &mut Context, string: Value, _: Value) -> usize {
    string.as_string().map_or(0, |string| string.to_flat(cx).as_units().len())
}

pub extern "C" fn strictly_equal(cx: &mut Context, left: Value, right: Value) -> usize {
    left.strictly_equals(cx, right).into()
}

pub extern "C" fn truncate(_: &mut Context, bits: Value, _: Value) -> usize {
    number::to_int32(f64::from_bits(bits.to_bits())) as u32 as usize
}

pub extern "C" fn string_from_unit(cx: &mut Context, unit: Value, _: Value) -> usize {
    Str::from_unit(cx, unit.to_bits() as u16).0.get_address()
}

pub extern "C" fn grow_store(cx: &mut Context, object: Value, capacity: Value) -> usize {
    if let Some(object) = object.as_object() {
        object.grow_store(cx, capacity.to_bits() as usize);
    }
    0
}

/// Hashing a longer string only to compare it would cost more than the comparisons.
pub const MAX_FOUND_ATOM_LENGTH: usize = 256;

/// The distance past an array's length up to which a store always keeps the array dense.
const MAX_APPEND_GAP: usize = 16;
/// The exclusive bound on the indexes for which compiled code grows a backing store.
const MAX_GROWN_INDEX: usize = 1 << 27;

/// Grows the backing store of `array` if `index` is close to its capacity, and returns whether it did.
pub extern "C" fn grow_elements(cx: &mut Context, array: Value, index: Value) -> usize {
    let index = index.to_bits() as usize;
    let can_grow = |array: &Gc<Array>| {
        index < (array.len() as usize + MAX_APPEND_GAP).clamp(zipp_vm::object::MAX_GAP, MAX_GROWN_INDEX)
    };
    let Some(array) = array.downcast::<Array>().filter(can_grow) else { return 0 };
    Array::grow_elements(cx, array, index);
    1
}

/// The predicates that are encoded by index. The `typeof` predicates are numbered after them.
const PREDICATES: [Predicate; 4] =
    [Predicate::Truthy, Predicate::LooselyNull, Predicate::PlainArray, Predicate::FunctionApply];

pub fn get_predicate_number(test: Predicate) -> usize {
    match test {
        Predicate::TypeOf(name) => PREDICATES.len() + name as usize,
        _ => PREDICATES.iter().position(|&other| other == test).expect("the others are always inline"),
    }
}

pub extern "C" fn test_predicate(cx: &mut Context, value: Value, number: Value) -> usize {
    let number = number.to_bits() as usize;
    let test =
        PREDICATES.get(number).copied().unwrap_or_else(|| Predicate::TypeOf(TypeName::ALL[number - PREDICATES.len()]));
    compare::test_predicate(cx, test, value).into()
}

pub extern "C" fn compare_strings(cx: &mut Context, left: Value, right: Value) -> usize {
    let order = left
        .as_string()
        .zip(right.as_string())
        .map(|(left, right)| left.to_flat(cx).as_units().compare(right.to_flat(cx).as_units()));
    order.map_or(0, |order| order as i32 as u32 as usize)
}

/// See [`crate::opt::ir::Op::FindAtom`].
pub extern "C" fn find_atom(cx: &mut Context, string: Value, _: Value) -> usize {
    let atom =
        string.as_string().filter(|text| text.len() <= MAX_FOUND_ATOM_LENGTH).and_then(|text| text.find_atom(cx));
    atom.map_or(string, Value::from).to_bits() as usize
}

/// Gives `stub` its handler, and returns that.
pub extern "C" fn link_stub(cx: &mut Context, stub: Value, _: Value) -> usize {
    let stub = stub.downcast::<cache::CacheStub>().expect("the inline cache passes its stub");
    let handler = crate::tiering::Jit::from_context(cx).get_handler(stub.program);
    stub.handler.set(handler.unwrap_or(cx.jit.stubs[crate::layout::Stub::GenericAccess as usize]));
    stub.handler.get()
}

pub extern "C" fn step_iterator(cx: &mut Context, iterator: Value, step: usize, code: Gc<Code>) -> Value {
    cx.realm = code.realm;
    // SAFETY: the optimizer took the address from a builtin's tag.
    to_raw(unsafe { std::mem::transmute::<usize, zipp_vm::iterator::Step>(step) }(cx, iterator))
}

pub extern "C" fn new_array_with_length(
    cx: &mut Context,
    length: Value,
    code: Gc<Code>,
    shape: Gc<zipp_vm::shape::Shape>,
) -> Value {
    cx.realm = code.realm;
    to_raw(Array::with_shape_and_length(cx, shape, length.to_bits() as i32 as u64).map(Value::from))
}

/// The registers of the inputs that the feedback slot's kind lacks hold anything.
pub extern "C" fn access(
    cx: &mut Context,
    receiver: Value,
    key: Value,
    operand: Value,
    _: usize,
    site: &FeedbackSlot,
) -> Value {
    cx.realm = site.code.realm;
    cx.count_runtime_call(|| RuntimeCall::Access(site.kind));
    to_raw(cache::access(cx, site, receiver, key, operand))
}

/// Returns the element at `index` of a possibly lazy JSON `array`, whose backing store has the empty value there.
pub extern "C" fn materialize_element(cx: &mut Context, array: zipp_vm::Obj, index: Value) -> Value {
    let index = index.to_bits() as u32;
    array.materialize_element(cx, index);
    array.get_dense_element(index as usize).unwrap_or_default()
}

/// Concatenates two strings. The caller has checked that the length is within the limit.
pub extern "C" fn concat(cx: &mut Context, left: Value, right: Value) -> usize {
    left.as_string()
        .zip(right.as_string())
        .and_then(|(left, right)| left.concat(cx, right).ok())
        .map_or(0, |text| text.0.get_address())
}

/// # Safety
/// `values` points to `count` values, here and below.
pub unsafe extern "C" fn new_array(
    cx: &mut Context,
    values: *const Value,
    count: usize,
    skip: usize,
    code: Gc<Code>,
) -> Value {
    cx.realm = code.realm;
    // SAFETY: the caller vouches for the values.
    Array::from_values(cx, unsafe { std::slice::from_raw_parts(values, count) }.get(skip..).unwrap_or_default()).into()
}

pub unsafe extern "C" fn concat_parts(
    cx: &mut Context,
    code: Gc<Code>,
    _: usize,
    parts: *const Value,
    count: usize,
) -> Value {
    cx.realm = code.realm;
    // SAFETY: as in `new_array`.
    to_raw(Str::concat_parts(cx, unsafe { std::slice::from_raw_parts(parts, count) }).map(Value::from))
}

/// Calls a value that has no machine code.
pub unsafe extern "C" fn call(
    cx: &mut Context,
    callee: Value,
    this: Value,
    argv: *const Value,
    argc: usize,
    new_target: Value,
) -> Value {
    if !matches!(callee.get_kind(), Some(CellKind::Closure | CellKind::NativeFunction))
        && let Err(abrupt) = check_callee(cx, callee)
    {
        return to_raw(Err(abrupt));
    }
    // SAFETY: as in `new_array`.
    to_raw(cx.call_with(callee, this, unsafe { std::slice::from_raw_parts(argv, argc) }, new_target))
}

/// Calls a native function. The caller's stack check covers the builtin's frames through the stack reserve.
pub unsafe extern "C" fn call_native(
    cx: &mut Context,
    callee: Gc<zipp_vm::function::NativeFunction>,
    this: Value,
    argv: *const Value,
    argc: usize,
    new_target: Value,
) -> Value {
    cx.count_runtime_call(|| RuntimeCall::Builtin(callee.definition.name));
    // SAFETY: see above.
    to_raw(cx.call_native(callee, this, unsafe { std::slice::from_raw_parts(argv, argc) }, new_target))
}

/// Calls the predicate variant of a builtin that is tagged [`BuiltinId::Match`].
pub unsafe extern "C" fn call_match_predicate(
    cx: &mut Context,
    callee: Gc<zipp_vm::function::NativeFunction>,
    this: Value,
    argv: *const Value,
    argc: usize,
) -> Value {
    let Some(BuiltinId::Match(predicate)) = callee.definition.builtin_id else {
        unreachable!("the optimizer saw the tag")
    };
    // SAFETY: see above.
    to_raw(cx.call_as(callee, predicate.0, this, unsafe { std::slice::from_raw_parts(argv, argc) }, Value::UNDEFINED))
}

fn get_innermost_frame(cx: &Context) -> Option<(Gc<Code>, u32)> {
    let mut found = None;
    cx.walk_frames(&mut |code, pc| found.replace((code, pc)).is_some());
    found
}

/// Checks a callee that is not a function. It has no realm, so the error quotes the caller's source.
fn check_callee(cx: &mut Context, callee: Value) -> JsResult<()> {
    let Some((code, pc)) = (cx.has_many_realms() || !callee.is_callable()).then(|| get_innermost_frame(cx)).flatten()
    else {
        return Ok(());
    };
    cx.realm = code.realm;
    match code.get_linked().bytecode.instructions[pc as usize] {
        Instr::Call { site, .. } if !callee.is_callable() => {
            Err(cx.throw_type_mismatch("function", callee, Some(&code.get_linked().feedback_slots[site as usize])))
        }
        _ => Ok(()),
    }
}

pub unsafe extern "C" fn record_and_call(
    cx: &mut Context,
    callee: Value,
    this: Value,
    argv: *const Value,
    argc: usize,
    site: &FeedbackSlot,
) -> Value {
    site.record_call(callee);
    // SAFETY: as in `new_array`.
    unsafe { call(cx, callee, this, argv, argc, Value::UNDEFINED) }
}

/// Handles a failed stack check on entry to `code`, which signals an interrupt or a stack overflow.
pub extern "C" fn handle_interrupt(cx: &mut Context, code: Gc<Code>) -> Value {
    cx.realm = code.realm;
    to_raw(Err(cx.handle_interrupt()))
}
