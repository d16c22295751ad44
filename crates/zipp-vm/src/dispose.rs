//! What `using` declarations and disposable stacks share.

use crate::promise::Promise;
use crate::*;

/// Lets `await using` take a `Symbol.dispose` method, whose result is not awaited.
static ASYNC_FROM_SYNC: NativeFn = NativeFn::new("", 0, |cx, this, args| {
    let result = args.get_captured(0).call(cx, this, &[]).map(|_| Value::UNDEFINED);
    Promise::from_result(cx, result).map(Value::from)
});

impl Value {
    /// <https://tc39.es/proposal-explicit-resource-management/#sec-getdisposemethod>; `undefined` for a nullish value.
    pub fn get_dispose_method(self, cx: &mut Context, is_async: bool) -> JsResult<Value> {
        if self.is_nullish() {
            return Ok(Value::UNDEFINED);
        }
        let object = self.as_object().ok_or_else(|| cx.throw_type_mismatch("disposable object", self, None))?;
        if is_async && let Some(method) = self.get_method(cx, WellKnownSymbol::AsyncDispose)? {
            return Ok(method);
        }
        let method = object.get(cx, WellKnownSymbol::Dispose)?.require_callable(cx)?;
        Ok(if is_async { ASYNC_FROM_SYNC.instantiate(cx, [method, Value::UNDEFINED]).into() } else { method })
    }
}

impl Context {
    /// What is thrown when disposal throws `thrown` while `earlier` is on its way out.
    pub fn create_suppressed_error(&mut self, thrown: Value, earlier: Value) -> Value {
        let error = self.new_error(Intrinsic::SuppressedErrorPrototype, "An error was suppressed during disposal");
        error.init(self, "error", thrown, Attributes::HIDDEN);
        error.init(self, "suppressed", earlier, Attributes::HIDDEN);
        error.into()
    }
}
