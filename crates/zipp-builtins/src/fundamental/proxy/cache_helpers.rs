//! `[[Get]]`, `[[HasProperty]]` and `[[Set]]` of a proxy, as the self-hosted functions that inline caches call. A trap is
//! then called from compiled code, and its lookup has an inline cache too.

use super::{Proxy, Trap, get_target_and_handler, is_unconstrained};
use crate::fundamental::reflect::LOAD_VARIANTS;
use std::cell::Cell;
use zipp_vm::cache::functions::LOOKUP_EFFECTS;
use zipp_vm::function::{Effects, State};
use zipp_vm::*;

macro_rules! helper {
    ($trap:literal, $body:literal $(, $failure:literal)?) => {
        &const {
            IntrinsicSpec {
                base: Base::Custom(|cx, _| {
                    let text = concat!(
                        "return (proxy, key, value) => {
                            if (typeof key !== 'string' && typeof key !== 'symbol') key = toKey(key);
                            const target = getTarget(proxy), handler = getHandler(proxy), trap = handler.", $trap, ";
                            const hasTrap = trap !== void 0 && trap !== null;",
                            $body, $($failure,)?
                        "};"
                    );
                    cx.compile_self_hosted(text, NATIVES.iter()).as_object().expect("the text returns a function")
                }),
                ..IntrinsicSpec::object(&[])
            }
        }
    };
}

macro_rules! set_helper {
    ($failure:literal) => {
        helper!(
            "set",
            "if (!hasTrap) {
                if (setWithReceiver(target, key, value, proxy)) return;
            } else if (call(trap, handler, target, key, value, proxy)) {
                checkSet(target, key, value);
                return;
            }",
            $failure
        )
    };
}

pub(in crate::fundamental) static GET: &IntrinsicSpec = helper!(
    "get",
    "if (!hasTrap) return getWithReceiver(target, key, proxy);
    const result = call(trap, handler, target, key, proxy);
    checkGet(target, key, result);
    return result;"
);
pub(in crate::fundamental) static HAS: &IntrinsicSpec = helper!(
    "has",
    "if (!hasTrap) return key in target;
    if (call(trap, handler, target, key)) return true;
    checkAbsent(target, key);
    return false;"
);
pub(in crate::fundamental) static SET: &IntrinsicSpec = set_helper!("");
pub(in crate::fundamental) static STRICT_SET: &IntrinsicSpec = set_helper!("throwCannotAssign(proxy, key);");

/// Only a call revokes a proxy.
const READS_SLOTS: Effects = Effects::NONE.with_reads(State::INTERNAL_SLOTS);

const CHECK_VARIANTS: &[TypedFunction] = &[TypedFunction::new(
    "check_trap_result",
    LOOKUP_EFFECTS,
    |cx: &mut Context, target: Obj, key: Value, _: Value| {
        let key = if key.is_object() { None } else { key.to_property_key(cx).ok() };
        is_unconstrained(target, key?).then_some(Value::UNDEFINED)
    },
)];

static NATIVES: [NativeFn; 10] = [
    NativeFn::new("call", 2, |cx, _, args| args.get(0).call(cx, args.get(1), args.get_rest(2)))
        .with_builtin_id(BuiltinId::CallWithReceiver),
    NativeFn::new("toKey", 1, |cx, _, args| args.get(0).to_property_key(cx).map(|key| key.to_value(cx))).with_variants(
        &[TypedFunction::new("index_to_string", Effects::ALLOCATES, |cx: &mut Context, index: i32| {
            number::to_string(cx, index.into())
        })],
    ),
    NativeFn::new("getTarget", 1, |cx, _, args| Ok(get_proxy_parts(cx, args)?.0.into())).with_variants(&[
        TypedFunction::new("get_proxy_target", READS_SLOTS, |_: &mut Context, proxy: Obj| {
            proxy.as_instance::<Proxy>()?.target.get()
        }),
    ]),
    NativeFn::new("getHandler", 1, |cx, _, args| Ok(get_proxy_parts(cx, args)?.1.into())).with_variants(&[
        TypedFunction::new("get_proxy_handler", READS_SLOTS, |_: &mut Context, proxy: Obj| {
            proxy.as_instance::<Proxy>()?.handler.get()
        }),
    ]),
    NativeFn::new("getWithReceiver", 3, |cx, _, args| {
        let (target, key) = get_object_and_key(cx, args)?;
        target.get_with_receiver(cx, key, args.get(2))
    })
    .with_variants(LOAD_VARIANTS),
    NativeFn::new("setWithReceiver", 4, |cx, _, args| {
        let (target, key) = get_object_and_key(cx, args)?;
        target.set_with_receiver(cx, key, args.get(2), args.get(3)).map(Value::from)
    }),
    NativeFn::new("checkGet", 3, |cx, _, args| {
        check_trap(cx, cx.keys.get, args, |cx, trap, key| trap.ensure_may_hold(cx, key, args.get(2), true))
    })
    .with_variants(CHECK_VARIANTS),
    NativeFn::new("checkSet", 3, |cx, _, args| {
        check_trap(cx, cx.keys.set, args, |cx, trap, key| trap.ensure_may_hold(cx, key, args.get(2), false))
    })
    .with_variants(CHECK_VARIANTS),
    NativeFn::new("checkAbsent", 2, |cx, _, args| {
        check_trap(cx, cx.keys.has, args, |cx, trap, key| trap.ensure_may_hide(cx, key))
    }),
    NativeFn::new("throwCannotAssign", 2, |cx, _, args| {
        let (proxy, key) = get_object_and_key(cx, args)?;
        Err(args.get(0).throw_cannot_assign(cx, proxy, key))
    }),
];

fn get_proxy_parts(cx: &mut Context, args: Args) -> JsResult<(Obj, Obj)> {
    let proxy = args.get(0).to_object(cx)?;
    get_target_and_handler(cx, proxy)
}

fn get_object_and_key(cx: &mut Context, args: Args) -> JsResult<(Obj, PropertyKey)> {
    Ok((args.get(0).to_object(cx)?, args.get(1).to_property_key(cx)?))
}

/// Runs `check` for the trap `name`, which has returned. `args` start with the target and the key.
fn check_trap(
    cx: &mut Context,
    name: PropertyKey,
    args: Args,
    check: impl FnOnce(&mut Context, &Trap, PropertyKey) -> JsResult<()>,
) -> JsResult<Value> {
    let (target, key) = get_object_and_key(cx, args)?;
    let trap = Trap { name, function: Value::UNDEFINED, handler: target, target, key: Cell::new(Some(key)) };
    check(cx, &trap, key).map(|()| Value::UNDEFINED)
}
