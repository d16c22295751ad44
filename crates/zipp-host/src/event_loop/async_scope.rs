//! What a callback inherits from the code that scheduled it: the store of `AsyncLocalStorage`, and the ids of
//! `async_hooks`. Ids are always assigned. Resource objects and events exist only while there is a hook.

use crate::native::*;
use std::cell::Cell;
use zipp_vm::Trace;

/// The id of the main script's scope.
const MAIN_ID: u64 = 1;

/// The first argument of the hook. `js/async_hooks.js` lists them in this order.
#[derive(Clone, Copy)]
enum Event {
    Init,
    Before,
    After,
    Destroy,
}

#[derive(Clone, Copy, Default, Trace)]
pub struct AsyncScope {
    context: Value,
    id: u64,
    trigger_id: u64,
    resource: Value,
}

#[derive(Trace)]
struct State {
    last_id: Cell<u64>,
    current: Cell<AsyncScope>,
    hook: Cell<Option<Obj>>,
}

impl Default for State {
    fn default() -> State {
        let current = AsyncScope { id: MAIN_ID, ..AsyncScope::default() };
        State { last_id: MAIN_ID.into(), current: current.into(), hook: Cell::new(None) }
    }
}

impl AsyncScope {
    pub fn new(cx: &mut Context) -> AsyncScope {
        let state = cx.get_extension::<State>();
        state.last_id.update(|id| id + 1);
        let context = *cx.get_async_context();
        AsyncScope { context, id: state.last_id.get(), trigger_id: state.current.get().id, resource: Value::UNDEFINED }
    }

    /// Creates and announces the scope of a callback that has no object of its own.
    pub fn open(cx: &mut Context, resource_type: &str) -> JsResult<AsyncScope> {
        let mut scope = AsyncScope::new(cx);
        if cx.get_extension::<State>().hook.get().is_some() {
            scope.resource = Obj::new_plain(cx, 0).into();
            scope.emit_init(cx, resource_type)?;
        }
        Ok(scope)
    }

    pub fn with_resource(self, resource: Value) -> AsyncScope {
        AsyncScope { resource, ..self }
    }

    pub fn get_id(&self) -> u64 {
        self.id
    }

    pub fn get_context(&self) -> Value {
        self.context
    }

    #[inline]
    fn emit(&self, cx: &mut Context, state: &State, event: Event, resource_type: &str) -> JsResult<()> {
        let Some(hook) = state.hook.get() else { return Ok(()) };
        let resource_type = resource_type.into_value(cx);
        let arguments = [(event as i32).into(), self.id.into(), resource_type, self.trigger_id.into(), self.resource];
        Value::from(hook).call(cx, Value::UNDEFINED, &arguments).map(drop)
    }

    pub fn emit_init(&self, cx: &mut Context, resource_type: &str) -> JsResult<()> {
        let state = cx.get_extension::<State>();
        self.emit(cx, &state, Event::Init, resource_type)
    }

    pub fn emit_destroy(&self, cx: &mut Context) -> JsResult<()> {
        let state = cx.get_extension::<State>();
        self.emit(cx, &state, Event::Destroy, "")
    }

    /// Runs a callback from the event loop, and passes its exception to the program's handlers.
    pub fn run(&self, cx: &mut Context, callback: impl FnOnce(&mut Context) -> JsResult<()>) -> JsResult<()> {
        let state = cx.get_extension::<State>();
        *cx.get_async_context() = self.context;
        state.current.set(*self);
        let result = self.emit(cx, &state, Event::Before, "").and_then(|()| callback(cx));
        super::run_guarded(cx, result)?;
        self.emit(cx, &state, Event::After, "")?;
        state.current.take();
        Ok(())
    }
}

pub const EXPORTS: &[Prop] = &[
    function!("asyncContext", 0, |cx, _| *cx.get_async_context()),
    function!("setAsyncContext", 1, |cx, args| std::mem::replace(cx.get_async_context(), args.get(0))),
    function!("allocateAsyncId", 0, |cx, _| AsyncScope::new(cx).id),
    function!("executionAsyncId", 0, |cx, _| cx.get_extension::<State>().current.get().id),
    function!("triggerAsyncId", 0, |cx, _| cx.get_extension::<State>().current.get().trigger_id),
    function!("getExecutionResource", 0, |cx, _| cx.get_extension::<State>().current.get().resource),
    function!("setExecutionScope", 3, |cx, args| {
        let id = args.get(0).to_number(cx)? as u64;
        let trigger_id = args.get(1).to_number(cx)? as u64;
        let scope = AsyncScope { context: Value::UNDEFINED, id, trigger_id, resource: args.get(2) };
        cx.get_extension::<State>().current.set(scope)
    }),
    function!("setAsyncHook", 1, |cx, args| cx.get_extension::<State>().hook.set(args.get(0).as_object())),
    function!("setPromiseHook", 1, |cx, args| cx.set_promise_hook(args.get(0).as_object())),
];
