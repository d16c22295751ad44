//! `Promise.all` and its relatives, which differ only in which outcomes they collect.

use super::Capability;
use crate::control::{create_keyed_object, for_each_enumerable, require_object};
use std::cell::Cell;
use zipp_vm::cell::Foreign;
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::object::Array;
use zipp_vm::promise::{PROMISE_PROTECTOR, Promise};
use zipp_vm::store::{BackingStore, get_grown_capacity};
use zipp_vm::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    All,
    AllSettled,
    Any,
    Race,
}

impl Kind {
    /// Whether such an outcome is kept for the end. Any other settles the whole at once.
    fn collects_values(self, is_rejection: bool) -> bool {
        self == Kind::AllSettled || self == if is_rejection { Kind::Any } else { Kind::All }
    }
}

#[derive(Trace)]
struct Combination {
    kind: Kind,
    constructor: Value,
    /// The constructor's `resolve`.
    resolve: Value,
    capability: Capability,
    /// Empty where the outcome has not come yet.
    values: Slot<BackingStore>,
    keys: Slot<Option<BackingStore>>,
    count: Cell<usize>,
    /// The outcomes still to come, plus one while promises are being added.
    remaining: Cell<usize>,
}

type CombinationRef = Gc<Foreign<Combination>>;

pub(crate) fn describe_combinator(state: Value) -> Option<(&'static str, Value)> {
    let combination = state.downcast::<Foreign<Combination>>()?;
    let name = match combination.kind {
        Kind::All => "Promise.all",
        Kind::AllSettled => "Promise.allSettled",
        Kind::Any => "Promise.any",
        Kind::Race => return None,
    };
    Some((name, combination.capability.get_promise()))
}

/// <https://tc39.es/ecma262/#sec-promise.all>
pub(super) fn combine(cx: &mut Context, constructor: Value, promises: Value, kind: Kind) -> JsResult<Value> {
    run(cx, constructor, kind, |cx, all| cx.iterate(promises, |cx, value| add(cx, all, value)))
}

/// <https://tc39.es/proposal-await-dictionary/>
pub(super) fn combine_keyed(cx: &mut Context, constructor: Value, promises: Value, kind: Kind) -> JsResult<Value> {
    run(cx, constructor, kind, |cx, all| {
        let promises = require_object(cx, promises)?;
        let mut keys = ValueList::new();
        for_each_enumerable(cx, promises, |cx, key, value| {
            keys.push(cx, key);
            add(cx, all, value)
        })?;
        all.keys.set(all, Some(keys.into_store(cx)));
        Ok(())
    })
}

fn run(
    cx: &mut Context,
    constructor: Value,
    kind: Kind,
    add_all: impl FnOnce(&mut Context, CombinationRef) -> JsResult<()>,
) -> JsResult<Value> {
    let capability = Capability::with_functions(cx, constructor)?;
    let start = |cx: &mut Context| {
        let resolve = constructor.get(cx, cx.keys.resolve)?.require_callable(cx)?;
        let values = Slot::new(BackingStore::new(cx, 3));
        let keys = Slot::new(None);
        let count = Cell::new(0);
        let remaining = Cell::new(1);
        let all =
            Foreign::new(cx, Combination { kind, constructor, resolve, capability, values, keys, count, remaining });
        add_all(cx, all)?;
        match decrement_remaining(cx, all)? {
            Some(Ok(result)) => capability.settle(cx, Ok(result)).map(drop),
            Some(Err(error)) => Err(cx.throw(error)),
            None => Ok(()),
        }
    };
    if let Err(abrupt) = start(cx) {
        cx.catch(abrupt).and_then(|thrown| capability.settle(cx, Err(thrown)))?;
    }
    Ok(capability.get_promise())
}

fn add(cx: &mut Context, all: CombinationRef, value: Value) -> JsResult<()> {
    static ELEMENT_FUNCTIONS: [NativeFn; 2] = [
        NativeFn::new("", 1, |cx, _, args| {
            record_result(cx, args.get_captured(0), args.get_captured(1), Ok(args.get(0)))
        }),
        NativeFn::new("", 1, |cx, _, args| {
            record_result(cx, args.get_captured(0), args.get_captured(1), Err(args.get(0)))
        }),
    ];
    let index = all.count.replace(all.count.get() + 1);
    let values = all.values.get();
    if index == values.get_capacity() {
        all.values.set(all, values.copy_with_capacity(cx, index, get_grown_capacity(index)));
    }
    let next = all.resolve.call(cx, all.constructor, &[value])?;
    let captured = [all.into(), index.into()];
    all.remaining.update(|remaining| remaining + 1);
    let is_built_in =
        all.constructor == cx.get_intrinsic(Intrinsic::Promise).into() && cx.is_protector_intact(&PROMISE_PROTECTOR);
    if let Some(promise) = Promise::as_unmodified(cx, next).filter(|_| is_built_in) {
        let run = |cx: &mut Context, data: [Value; 3], outcome| record_result(cx, data[0], data[1], outcome).map(drop);
        Promise::subscribe(cx, promise, Continuation::new(run, &captured));
        return Ok(());
    }
    let handlers = [0, 1].map(|side| match all.kind.collects_values(side == 1) {
        true => ELEMENT_FUNCTIONS[side].instantiate(cx, captured).into(),
        false => all.capability.get_resolving_functions()[side],
    });
    next.invoke(cx, cx.keys.then, &handlers).map(drop)
}

fn record_result(cx: &mut Context, all: Value, index: Value, outcome: Outcome) -> JsResult<Value> {
    let (all, index): (CombinationRef, _) =
        (all.downcast().expect("it was stored here"), index.to_uint32(cx)? as usize);
    if !all.kind.collects_values(outcome.is_err()) {
        return all.capability.settle(cx, outcome);
    }
    if !all.values.get().get(index).is_empty() {
        return Ok(Value::UNDEFINED);
    }
    let (Ok(mut value) | Err(mut value)) = outcome;
    if all.kind == Kind::AllSettled {
        let (status, key) = if outcome.is_ok() { ("fulfilled", "value") } else { ("rejected", "reason") };
        let [label, status, key] = ["status", status, key].map(|text| cx.intern_wtf8(text.as_bytes()).into());
        value = Obj::from_entries(cx, &[[label, status], [key, value]])?.into();
    }
    all.values.get().set(index, value);
    decrement_remaining(cx, all)?.map_or(Ok(Value::UNDEFINED), |outcome| all.capability.settle(cx, outcome))
}

/// Returns the outcome of the whole, if that was the last thing to wait for.
fn decrement_remaining(cx: &mut Context, all: CombinationRef) -> JsResult<Option<Outcome>> {
    all.remaining.update(|remaining| remaining - 1);
    if all.remaining.get() > 0 || all.kind == Kind::Race {
        return Ok(None);
    }
    let store = all.values.get();
    let range = 0..all.count.get();
    let result = match all.keys.get() {
        Some(keys) => create_keyed_object(cx, keys, store.iter(range))?,
        None => Array::from_range(cx, store, range).into(),
    };

    if all.kind != Kind::Any {
        return Ok(Some(Ok(result)));
    }
    let error = cx.new_error(Intrinsic::AggregateErrorPrototype, "All promises were rejected");
    error.init(cx, "errors", result, Attributes::HIDDEN);
    Ok(Some(Err(error.into())))
}
