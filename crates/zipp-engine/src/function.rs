//! Calls in both directions.

use crate::convert::{from_js, to_js};
use crate::error::Caught;
use crate::scope::{call_out, create_key};
use crate::{Handle, Result, Scope};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::panic::{AssertUnwindSafe, catch_unwind};
use zipp_vm::cell::Foreign;
use zipp_vm::{Args, Context, JsResult, NativeFn, Trace, Value, ValueList};

/// Public in name only, so that the traits below can be neither implemented nor called from outside.
mod sealed {
    pub struct NativeScope<'a>(pub(super) &'a mut zipp_vm::Context);
}
use sealed::NativeScope;

/// What a JavaScript function is called with: a tuple of up to eight values, or a slice of any number.
pub trait Arguments {
    #[doc(hidden)]
    fn pass<T>(self, cx: NativeScope, call: impl FnOnce(&mut Context, &[Value]) -> JsResult<T>) -> Result<T>;
}

/// What a host function takes: a tuple of up to eight values, a `Vec` of all that were passed, or a [`Call`].
///
/// As in JavaScript, extra arguments are ignored and missing ones are `undefined`, which an `Option` accepts.
pub trait Parameters: Sized {
    #[doc(hidden)]
    fn receive(cx: NativeScope, this: Value, args: Args) -> Result<Self>;
}

/// The parameters of a host function that needs `this`.
#[derive(Debug)]
pub struct Call<P> {
    /// The receiver.
    pub this: Handle,
    /// The rest.
    pub arguments: P,
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Serialize),*> Arguments for ($($type,)*) {
            #[inline]
            fn pass<T>(self, NativeScope(cx): NativeScope, call: impl FnOnce(&mut Context, &[Value]) -> JsResult<T>) -> Result<T> {
                let values = [$(to_js(cx, &self.$index)?),*];
                call(cx, &values).catch_abrupt(cx)
            }
        }

        impl<$($type: DeserializeOwned),*> Parameters for ($($type,)*) {
            #[inline]
            fn receive(NativeScope(_cx): NativeScope, _: Value, _args: Args) -> Result<Self> {
                Ok(($(from_js::<$type>(_cx, _args.get($index))?,)*))
            }
        }
    )*};
}
tuples! {
    () (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6) (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

impl<A: Serialize> Arguments for &[A] {
    fn pass<T>(
        self,
        NativeScope(cx): NativeScope,
        call: impl FnOnce(&mut Context, &[Value]) -> JsResult<T>,
    ) -> Result<T> {
        let mut values = ValueList::with_capacity(cx, self.len()).catch_abrupt(cx)?;
        for argument in self {
            let value = to_js(cx, argument)?;
            values.push(cx, value);
        }
        // This applies the limit on the number of arguments.
        let list = Value::from(zipp_vm::object::Array::from_list(cx, values)).to_list(cx);
        list.and_then(|list| call(cx, &list)).catch_abrupt(cx)
    }
}

impl<A: DeserializeOwned> Parameters for Vec<A> {
    fn receive(NativeScope(cx): NativeScope, _: Value, args: Args) -> Result<Self> {
        args.iter().map(|&value| from_js(cx, value)).collect()
    }
}

impl<P: Parameters> Parameters for Call<P> {
    fn receive(NativeScope(cx): NativeScope, this: Value, args: Args) -> Result<Self> {
        Ok(Call { this: Handle::new(cx, this), arguments: P::receive(NativeScope(cx), this, args)? })
    }
}

type Body = dyn Fn(&mut Context, Value, Args) -> JsResult<Value>;

#[derive(Trace)]
struct HostFunction(
    // The closure can reference cells only through handles, which are roots.
    #[trace(unsafe_skip)] Option<Box<Body>>,
);

impl Drop for HostFunction {
    /// This runs inside a collection, which must finish. The panic hook has reported any panic.
    fn drop(&mut self) {
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| self.0 = None)));
    }
}

static HOST_FUNCTION: NativeFn = NativeFn::new("", 0, |cx, this, args| {
    let host = args.get_captured(0).downcast::<Foreign<HostFunction>>().expect("it was stored at creation");
    let result = host.0.as_ref().expect("it is alive")(cx, this, args);
    zipp_heap::keep_alive(host);
    result
});

impl Scope<'_> {
    /// Calls a function. Look it up once and keep the handle: the call itself allocates nothing.
    #[inline]
    pub fn call<T: DeserializeOwned>(&mut self, function: &Handle, arguments: impl Arguments) -> Result<T> {
        self.enter(|cx| function.get_value(cx).and_then(|function| call(cx, function, Value::UNDEFINED, arguments)))
    }

    /// Calls a function with a value for `this`.
    pub fn call_on<T: DeserializeOwned>(
        &mut self,
        this: &Handle,
        function: &Handle,
        arguments: impl Arguments,
    ) -> Result<T> {
        self.enter(|cx| {
            let (function, this) = (function.get_value(cx)?, this.get_value(cx)?);
            call(cx, function, this, arguments)
        })
    }

    /// `object.name(…)`.
    pub fn invoke<T: DeserializeOwned>(&mut self, object: &Handle, name: &str, arguments: impl Arguments) -> Result<T> {
        self.enter(|cx| {
            let (object, key) = (object.get_value(cx)?, create_key(cx, name)?);
            let method = object.get(cx, key).catch_abrupt(cx)?;
            call(cx, method, object, arguments)
        })
    }

    /// `new constructor(…)`.
    pub fn construct(&mut self, constructor: &Handle, arguments: impl Arguments) -> Result<Handle> {
        self.enter(|cx| {
            let constructor = constructor.get_value(cx)?;
            let object = arguments.pass(NativeScope(cx), |cx, values| constructor.construct(cx, values, None))?;
            Ok(Handle::new(cx, object.into()))
        })
    }

    /// Creates a JavaScript function that runs `body`, which borrows the engine and may call back into it.
    ///
    /// `body` is dropped when the function is collected, so one that holds a handle to itself lasts as long as the
    /// engine. If it panics, the script ends and the panic resumes from the host's outermost call.
    pub fn function<P: Parameters, R: Serialize>(
        &mut self,
        name: &str,
        body: impl Fn(&mut Scope<'_>, P) -> Result<R> + 'static,
    ) -> Result<Handle> {
        let body: Box<Body> = Box::new(move |cx, this, args| {
            call_out(cx, |cx| {
                let parameters = P::receive(NativeScope(cx), this, args)?;
                let result = body(&mut Scope::with_borrowed(cx), parameters)?;
                to_js(cx, &result)
            })
        });
        self.enter(|cx| {
            let (name, host) = (create_key(cx, name)?, Foreign::new(cx, HostFunction(Some(body))));
            let function = HOST_FUNCTION.instantiate(cx, [host.into(), Value::UNDEFINED]);
            function.set_function_name(cx, name, "").catch_abrupt(cx)?;
            Ok(Handle::new(cx, function.into()))
        })
    }

    /// Creates a [`function`](Scope::function) and assigns it to the global variable of the same name.
    ///
    /// ```
    /// # use zipp_engine::{Engine, Error, Handle};
    /// # let mut engine = Engine::new()?;
    /// engine.define("twice", |scope, (step, start): (Handle, Option<f64>)| {
    ///     let once: f64 = scope.call(&step, (start.unwrap_or(0.0),))?;
    ///     scope.call::<f64>(&step, (once,))
    /// })?;
    /// assert_eq!(engine.eval::<f64>("twice(x => x + 21)")?, 42.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn define<P: Parameters, R: Serialize>(
        &mut self,
        name: &str,
        body: impl Fn(&mut Scope<'_>, P) -> Result<R> + 'static,
    ) -> Result<()> {
        let function = self.function(name, body)?;
        self.set_global(name, function)
    }
}

#[inline]
fn call<T: DeserializeOwned>(cx: &mut Context, function: Value, this: Value, arguments: impl Arguments) -> Result<T> {
    let result =
        arguments.pass(NativeScope(cx), |cx, values| cx.with_roots(&values, |cx| function.call(cx, this, values)))?;
    from_js(cx, result)
}
