//! <https://tc39.es/ecma262/#sec-atomics-object>

use super::buffer::require_mutable;
use super::typed::{Typed, validate};
use std::cell::Cell;
use std::time::Duration;
use zipp_vm::object::typed::ElementType::{self, *};
use zipp_vm::*;

pub(super) static ATOMICS: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("load", 2, |cx, _, args| {
        let place = ElementAccess::new(cx, args, AccessKind::Read)?;
        place.update(cx, |_| None)
    }),
    Prop::method("store", 3, store),
    Prop::method("add", 3, |cx, _, args| read_modify_write(cx, args, u64::wrapping_add)),
    Prop::method("sub", 3, |cx, _, args| read_modify_write(cx, args, u64::wrapping_sub)),
    Prop::method("and", 3, |cx, _, args| read_modify_write(cx, args, |old, operand| old & operand)),
    Prop::method("or", 3, |cx, _, args| read_modify_write(cx, args, |old, operand| old | operand)),
    Prop::method("xor", 3, |cx, _, args| read_modify_write(cx, args, |old, operand| old ^ operand)),
    Prop::method("exchange", 3, |cx, _, args| read_modify_write(cx, args, |_, operand| operand)),
    Prop::method("compareExchange", 4, |cx, _, args| {
        let place = ElementAccess::new(cx, args, AccessKind::Write)?;
        let expected = place.encode(cx, args.get(2))?;
        let new = place.encode(cx, args.get(3))?;
        place.update(cx, |old| (old == expected).then_some(new))
    }),
    Prop::method("isLockFree", 1, |cx, _, args| {
        Ok([1.0, 2.0, 4.0, 8.0].contains(&args.get(0).to_integer_or_infinity(cx)?).into())
    }),
    Prop::method("wait", 4, wait),
    Prop::method("waitAsync", 4, wait_async),
    Prop::method("notify", 3, notify),
    Prop::method("pause", 0, |_, _, _| {
        std::hint::spin_loop();
        Ok(Value::UNDEFINED)
    }),
    Prop::tag("Atomics"),
]]);

#[derive(Clone, Copy, PartialEq, Eq)]
enum AccessKind {
    Read,
    Write,
    Notify,
    Wait,
}

/// The element that the first two arguments name.
struct ElementAccess {
    array: Typed,
    index: usize,
}

impl ElementAccess {
    #[inline]
    fn new(cx: &mut Context, args: Args, purpose: AccessKind) -> JsResult<ElementAccess> {
        let (array, length) = validate(cx, args.get(0))?;
        let element: ElementType = array.element;
        match purpose {
            AccessKind::Notify | AccessKind::Wait if !matches!(element, Int32 | BigInt64) => {
                return Err(cx.throw_type_error("The typed array is not an Int32Array or a BigInt64Array"));
            }
            _ if matches!(element, Uint8Clamped | Float16 | Float32 | Float64) => {
                return Err(cx.throw_type_error("The typed array is not an integer typed array"));
            }
            AccessKind::Wait if array.buffer.get_shared_memory().is_none() => {
                return Err(cx.throw_type_error("The typed array is not a shared typed array"));
            }
            AccessKind::Write => require_mutable(cx, array.buffer)?,
            _ => {}
        }
        let index = number::saturate_to_usize(args.get(1).to_index(cx, "Invalid atomic access index")?);
        if index < length {
            Ok(ElementAccess { array, index })
        } else {
            Err(cx.throw_range_error("Invalid atomic access index"))
        }
    }

    #[inline]
    fn encode(&self, cx: &mut Context, value: Value) -> JsResult<u64> {
        Ok(self.array.element.encode(cx, value)? & u64::MAX >> (64 - 8 * self.array.element.get_size()))
    }

    /// User code may have detached or shrunk the buffer since the index was checked.
    #[inline]
    fn get_bytes(&self, cx: &mut Context) -> JsResult<&[Cell<u8>]> {
        self.array.get_element_bytes(self.index).ok_or_else(|| match validate(cx, self.array.into()) {
            Ok(_) => cx.throw_range_error("Invalid atomic access index"),
            Err(abrupt) => abrupt,
        })
    }

    #[inline]
    fn update(&self, cx: &mut Context, change: impl Fn(u64) -> Option<u64>) -> JsResult<Value> {
        let old = atomics::update_atomically(self.get_bytes(cx)?, change);
        Ok(self.array.element.decode(cx, old))
    }
}

#[inline]
fn read_modify_write(cx: &mut Context, args: Args, combine: impl Fn(u64, u64) -> u64) -> JsResult<Value> {
    let access = ElementAccess::new(cx, args, AccessKind::Write)?;
    let operand = access.encode(cx, args.get(2))?;
    access.update(cx, |old| Some(combine(old, operand)))
}

fn store(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let access = ElementAccess::new(cx, args, AccessKind::Write)?;
    let value = match access.array.element.is_bigint() {
        true => args.get(2).to_bigint(cx)?.into(),
        false => Value::from_number(args.get(2).to_integer_or_infinity(cx)? + 0.0),
    };
    let bits = access.encode(cx, value)?;
    access.update(cx, |_| Some(bits)).map(|_| value)
}

fn wait_arguments(cx: &mut Context, args: Args) -> JsResult<(ElementAccess, u64, Duration)> {
    let access = ElementAccess::new(cx, args, AccessKind::Wait)?;
    let expected = access.encode(cx, args.get(2))?;
    let milliseconds = args.get(3).to_number(cx)?;
    let timeout = Duration::try_from_secs_f64(milliseconds / 1000.0);
    Ok((access, expected, timeout.unwrap_or(if milliseconds < 0.0 { Duration::ZERO } else { Duration::MAX })))
}

fn wait(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let (access, expected, timeout) = wait_arguments(cx, args)?;
    if !cx.options.can_block {
        return Err(cx.throw_type_error("Atomics.wait cannot be called in this context"));
    }
    let outcome = access.get_bytes(cx).and_then(|element| atomics::wait(cx, element, expected, timeout))?;
    Ok(cx.new_string(outcome).into())
}

fn wait_async(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let (access, expected, timeout) = wait_arguments(cx, args)?;
    let outcome =
        access.get_bytes(cx).map(|element| atomics::wait_async(cx, args.get(0), element, expected, timeout))?;
    let value = outcome.map_or_else(|text| cx.new_string(text).into(), Value::from);
    let result = Obj::new_plain(cx, 2);
    result.init(cx, "async", outcome.is_ok(), Attributes::DEFAULT);
    result.init(cx, cx.keys.value, value, Attributes::DEFAULT);
    Ok(result.into())
}

fn notify(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let access = ElementAccess::new(cx, args, AccessKind::Notify)?;
    let count = if args.get(2).is_undefined() { usize::MAX } else { args.get(2).to_integer_or_infinity(cx)? as usize };
    if access.array.buffer.get_shared_memory().is_none() {
        return Ok(Value::from_int32(0));
    }
    access.get_bytes(cx).map(|element| atomics::notify(cx, element, count).into())
}
