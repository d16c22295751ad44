//! <https://tc39.es/ecma262/#sec-promisecapability-records>

use zipp_vm::job::Outcome;
use zipp_vm::promise::{Promise, from_stored_value};
use zipp_vm::store::BackingStore;
use zipp_vm::*;

/// A built-in promise that only the holder can resolve, once; or a store of any promise and its two functions.
#[derive(Clone, Copy, Trace)]
pub(super) struct Capability(pub Value);

static EXECUTOR: NativeFn = NativeFn::new("", 2, |cx, _, args| {
    if !args.get_captured(0).is_undefined() || !args.get_captured(1).is_undefined() {
        return Err(cx.throw_type_error("Promise executor has already been invoked with non-undefined arguments"));
    }
    for index in 0..2 {
        args.set_captured(index, args.get(index));
    }
    Ok(Value::UNDEFINED)
});

impl Capability {
    /// <https://tc39.es/ecma262/#sec-newpromisecapability>
    #[inline]
    pub fn new(cx: &mut Context, constructor: Value) -> JsResult<Capability> {
        if constructor == cx.get_intrinsic(Intrinsic::Promise).into() {
            return Ok(Capability(Promise::create(cx, None).into()));
        }
        let executor = Value::from(EXECUTOR.instantiate(cx, Default::default()));
        let promise = constructor.construct(cx, &[executor], None)?;
        let executor = executor.downcast::<function::NativeFunction>().expect("it was made here");
        let [resolve, reject] = [0, 1].map(|index| executor.captured[index].get());
        if !resolve.is_callable() || !reject.is_callable() {
            return Err(cx.throw_type_error("Promise resolve or reject function is not callable"));
        }
        Ok(Capability(BackingStore::with_values(cx, 0, &[resolve, reject, promise.into()]).into()))
    }

    /// A capability that has functions, and so may be settled more than once.
    pub fn with_functions(cx: &mut Context, constructor: Value) -> JsResult<Capability> {
        let capability = Capability::new(cx, constructor)?;
        let Some(promise) = capability.0.as_instance() else { return Ok(capability) };
        let [resolve, reject] = Promise::create_resolving_functions(cx, promise);
        Ok(Capability(BackingStore::with_values(cx, 0, &[resolve, reject, promise.into()]).into()))
    }

    /// `resolve` and `reject`, of a capability that was made with them.
    pub fn get_resolving_functions(self) -> [Value; 2] {
        let store = self.0.as_backing_store().expect("it has functions");
        [store.get(0), store.get(1)]
    }

    #[inline]
    pub fn get_promise(self) -> Value {
        self.0.as_backing_store().map_or(self.0, |store| store.get(2))
    }

    /// Resolves or rejects the promise, and returns what its function returned.
    #[inline]
    pub fn settle(self, cx: &mut Context, outcome: Outcome) -> JsResult<Value> {
        let (Ok(value) | Err(value)) = outcome;
        match self.0.as_backing_store() {
            Some(store) => store.get(outcome.is_err().into()).call(cx, Value::UNDEFINED, &[value]),
            None => Promise::resolve(cx, from_stored_value(self.0), outcome).map(|()| Value::UNDEFINED),
        }
    }
}
