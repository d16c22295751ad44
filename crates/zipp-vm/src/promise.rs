//! Promises: <https://tc39.es/ecma262/#sec-promise-abstract-operations>.
//!
//! A reaction is a [`Continuation`], so `await` and the combinators need no function objects.

use crate::cell::Foreign;
use crate::function::NativeFunction;
use crate::job::{Continuation, Outcome};
use crate::promise_hook::PromiseEvent;
use crate::realm::{Protector, ProtectorSlot};
use crate::*;
use std::cell::Cell;

pub type PromiseRef = Gc<Instance<Promise>>;

pub static PROMISE_PROTECTOR: Protector = Protector {
    slot: ProtectorSlot::Promise,
    properties: &[
        (Intrinsic::Promise, |cx| WellKnownSymbol::Species.into_key(cx)),
        (Intrinsic::Promise, |cx| cx.keys.resolve),
        (Intrinsic::PromisePrototype, |cx| cx.keys.constructor),
        (Intrinsic::PromisePrototype, |cx| cx.keys.then),
    ],
};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum State {
    #[default]
    Pending,
    Fulfilled,
    Rejected,
}

#[derive(Trace)]
pub struct Promise {
    /// The result or, while it is pending, the latest [`Reaction`].
    value: Slot<Value>,
    state: Cell<State>,
    handled: Cell<bool>,
}

impl Data for Promise {
    const NAME: &'static str = "Promise";
}

#[derive(Trace)]
struct Reaction {
    continuation: Continuation,
    previous: Option<Gc<Foreign<Reaction>>>,
}

impl Promise {
    /// A pending promise. `prototype` defaults to the realm's.
    #[inline]
    pub fn create(cx: &mut Context, prototype: Option<Obj>) -> PromiseRef {
        let shape = match prototype {
            Some(_) => Instance::<Promise>::get_shape(cx, CellKind::Instance, prototype),
            None => cx.get_promise_shape(),
        };
        let promise = Promise { value: Slot::new(Value::UNDEFINED), state: Cell::default(), handled: Cell::new(false) };
        let promise = Instance::with_shape(cx, shape, promise);
        cx.report_promise_event(PromiseEvent::Created, promise.into());
        promise
    }

    /// A promise whose `then`, `constructor` and species are the originals.
    #[inline]
    pub fn as_unmodified(cx: &mut Context, value: Value) -> Option<PromiseRef> {
        value.as_instance().filter(|&promise| {
            Obj::from(promise).get_shape() == cx.get_promise_shape() && cx.is_protector_intact(&PROMISE_PROTECTOR)
        })
    }

    /// `None` while it is pending.
    #[inline]
    pub fn get_outcome(&self) -> Option<Outcome> {
        match self.state.get() {
            State::Pending => None,
            State::Fulfilled => Some(Ok(self.value.get())),
            State::Rejected => Some(Err(self.value.get())),
        }
    }

    /// Returns the continuation of a pending promise that has exactly one.
    pub(crate) fn get_only_continuation(&self) -> Option<Continuation> {
        let reaction =
            self.value.get().downcast::<Foreign<Reaction>>().filter(|reaction| reaction.previous.is_none())?;
        // A continuation that is bound to an async context wraps the original one.
        let wrapped = reaction.continuation.data[0].downcast::<Foreign<Continuation>>();
        Some(wrapped.map_or(reaction.continuation, |wrapped| **wrapped))
    }

    pub fn is_handled(&self) -> bool {
        self.handled.get()
    }

    /// Keeps a rejection from being reported to the host.
    pub fn mark_handled(&self) {
        self.handled.set(true);
    }

    /// Runs `continuation` in a job, once the promise has settled.
    #[inline(always)]
    pub fn subscribe(cx: &mut Context, promise: PromiseRef, continuation: Continuation) {
        promise.mark_handled();
        match promise.get_outcome() {
            Some(outcome) => cx.enqueue(continuation, outcome),
            None => {
                let continuation = cx.bind_async_context(continuation);
                let reaction = Foreign::new(cx, Reaction { continuation, previous: promise.value.get().downcast() });
                promise.value.set(promise, reaction.into());
            }
        }
    }

    /// Fulfills or rejects a pending promise, without looking for a `then`.
    #[inline]
    pub fn settle(cx: &mut Context, promise: PromiseRef, outcome: Outcome) {
        debug_assert!(promise.get_outcome().is_none());
        let latest = promise.value.get().downcast::<Foreign<Reaction>>();
        match latest {
            None => {}
            Some(only) if only.previous.is_none() => cx.enqueue_unbound(only.continuation, outcome),
            Some(_) => {
                let reactions: Vec<_> = std::iter::successors(latest, |reaction| reaction.previous).collect();
                for reaction in reactions.iter().rev() {
                    cx.enqueue_unbound(reaction.continuation, outcome);
                }
            }
        }
        let (Ok(value) | Err(value)) = outcome;
        promise.value.set(promise, value);
        promise.state.set(if outcome.is_ok() { State::Fulfilled } else { State::Rejected });
        if outcome.is_err() && !promise.is_handled() {
            cx.record_rejection(promise);
        }
        cx.report_promise_event(PromiseEvent::Settled, promise.into());
    }

    /// Resolves or rejects a promise that has not been resolved yet. It fails only if the script is terminating.
    #[inline]
    pub fn resolve(cx: &mut Context, promise: PromiseRef, mut outcome: Outcome) -> JsResult<()> {
        if let Some(object) = outcome.ok().and_then(Value::as_object) {
            let then = match object == promise.into() {
                true => Err(cx.throw_type_error("Chaining cycle detected for promise #<Promise>")),
                false => Value::from(object).get_cached(cx, cx.keys.then),
            };
            match cx.catch_completion(then)? {
                Ok(then) if then.is_callable() => {
                    cx.enqueue(Continuation::new(resolve_thenable, &[promise.into(), object.into(), then]), outcome);
                    return Ok(());
                }
                Ok(_) => {}
                thrown => outcome = thrown,
            }
        }
        Promise::settle(cx, promise, outcome);
        Ok(())
    }

    /// A new promise that is resolved with a result, or rejected with what it threw.
    pub fn from_result(cx: &mut Context, result: JsResult<Value>) -> JsResult<PromiseRef> {
        let outcome = cx.catch_completion(result)?;
        let promise = Promise::create(cx, None);
        Promise::resolve(cx, promise, outcome).map(|()| promise)
    }

    /// <https://tc39.es/ecma262/#sec-promise-resolve>, for the realm's own `Promise`.
    #[inline]
    pub fn coerce(cx: &mut Context, value: Value) -> JsResult<PromiseRef> {
        match value.as_instance() {
            Some(promise) if Promise::as_unmodified(cx, value).is_some() => Ok(promise),
            Some(promise) if value.get(cx, cx.keys.constructor)? == cx.get_intrinsic(Intrinsic::Promise).into() => {
                Ok(promise)
            }
            _ => Promise::from_result(cx, Ok(value)),
        }
    }

    /// <https://tc39.es/ecma262/#sec-createresolvingfunctions>
    pub fn create_resolving_functions(cx: &mut Context, promise: PromiseRef) -> [Value; 2] {
        // `reject` holds the promise until either is called, and `resolve` holds `reject`.
        fn resolve_once(cx: &mut Context, reject: Value, outcome: Outcome) -> JsResult<Value> {
            let reject = reject.downcast::<NativeFunction>().expect("it was made here");
            let promise = reject.captured[0].get().as_instance();
            reject.captured[0].set(reject, Value::UNDEFINED);
            promise.map_or(Ok(()), |promise| Promise::resolve(cx, promise, outcome)).map(|()| Value::UNDEFINED)
        }
        static RESOLVE: NativeFn =
            NativeFn::new("", 1, |cx, _, args| resolve_once(cx, args.get_captured(0), Ok(args.get(0))));
        static REJECT: NativeFn =
            NativeFn::new("", 1, |cx, _, args| resolve_once(cx, args.get_callee().into(), Err(args.get(0))));
        let reject = REJECT.instantiate(cx, [promise.into(), Value::UNDEFINED]).into();
        [RESOLVE.instantiate(cx, [reject, Value::UNDEFINED]).into(), reject]
    }

    /// Calls `executor` with the promise's resolving functions, and rejects with what it throws.
    pub fn execute(cx: &mut Context, promise: PromiseRef, executor: Value, this: Value) -> JsResult<()> {
        let functions = Promise::create_resolving_functions(cx, promise);
        executor
            .call(cx, this, &functions)
            .or_else(|abrupt| cx.catch(abrupt).and_then(|thrown| functions[1].call(cx, Value::UNDEFINED, &[thrown])))?;
        Ok(())
    }
}

/// A promise that was put in a continuation's data.
#[inline]
pub fn from_stored_value(value: Value) -> PromiseRef {
    value.as_instance().expect("a promise was stored here")
}

/// <https://tc39.es/ecma262/#sec-newpromiseresolvethenablejob>
fn resolve_thenable(cx: &mut Context, [promise, thenable, then]: [Value; 3], _: Outcome) -> JsResult<()> {
    match Promise::as_unmodified(cx, thenable).filter(|_| !cx.has_promise_hook()) {
        Some(leader) if thenable.get_cached(cx, cx.keys.then)? == then => {
            let forward =
                |cx: &mut Context, data: [Value; 3], outcome| Promise::resolve(cx, from_stored_value(data[0]), outcome);
            Promise::subscribe(cx, leader, Continuation::new(forward, &[promise]));
            Ok(())
        }
        _ => cx.with_job_realm(then, |cx| {
            cx.run_reaction(promise, |cx| Promise::execute(cx, from_stored_value(promise), then, thenable))
        }),
    }
}

impl Context {
    /// <https://tc39.es/ecma262/#await>. It throws if looking at a promise's constructor does.
    #[inline]
    pub fn await_value(&mut self, value: Value, continuation: Continuation) -> JsResult<()> {
        match value.is_object() {
            true => Promise::coerce(self, value).map(|promise| Promise::subscribe(self, promise, continuation))?,
            false => self.enqueue(continuation, Ok(value)),
        }
        Ok(())
    }
}
