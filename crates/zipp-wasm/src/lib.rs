//! The interpreter as a WebAssembly module, with `zipp-engine`'s API in JavaScript's terms.
//!
//! The *host* is the JavaScript that loads the module, and the *guest* is what runs inside it.
//!
//! Invariant: no exception of the host's passes through the engine. Each import that can throw is caught.

#![cfg(target_family = "wasm")]

mod access;
mod data;
mod platform;

use access::Access;
use data::{Handle, to_host_error};
use js_sys::Function;
use wasm_bindgen::prelude::*;
use zipp_engine::{Error, ModuleLoader, Scope, Stream};

const DEFAULT_MAX_HEAP: usize = 128 << 20;
/// The host's own stack, which the module cannot measure, must outlast this much of the one in memory.
const DEFAULT_MAX_STACK: usize = 256 << 10;

type Thrown<T> = Result<T, JsValue>;

#[wasm_bindgen(typescript_custom_section)]
const OPTIONS: &str = r#"export interface Options {
  /** The most bytes that may stay alive: 128 MB by default, and at most 256 MB. */
  maxHeap?: number;
  /** The most stack in memory: 256 KB by default. The host's own must have twice as much free. */
  maxStack?: number;
  /** The most bytecode instructions until `renewQuotas`. */
  maxInstructions?: number;
  /** The most source that `eval` and `Function` may compile until `renewQuotas`. */
  maxEvalBytes?: number;
  /** Installs a `console` that passes its output to this function. */
  console?: (text: string, stream: "out" | "error") => void;
  /** The text of the module with this name. */
  load?: (name: string) => string;
  /** The name of the module that a specifier means. By default, `./` and `../` work as in paths. */
  resolve?: (specifier: string, referrer: string | undefined) => string;
}"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Options")]
    pub type Options;
}

/// One heap and one global object. Call `free` when done with it.
#[wasm_bindgen]
pub struct Engine(Access);

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new(options: Option<Options>) -> Thrown<Engine> {
        let options = options.map_or_else(|| js_sys::Object::new().into(), JsValue::from);
        let number = |name| get_option(&options, name, |value| value.as_f64().filter(|&number| number >= 0.0));
        let function = |name| get_option(&options, name, |value| value.dyn_into::<Function>().ok());

        let max_heap = number("maxHeap")?.map_or(DEFAULT_MAX_HEAP, |bytes| bytes as usize);
        let max_stack = number("maxStack")?.map_or(DEFAULT_MAX_STACK, |bytes| bytes as usize);
        let mut builder = zipp_engine::Engine::builder().max_heap(max_heap).max_stack(max_stack).can_block(false);
        if let Some(count) = number("maxInstructions")? {
            builder = builder.max_instructions(count as u64);
        }
        if let Some(bytes) = number("maxEvalBytes")? {
            builder = builder.max_eval_bytes(bytes as u64);
        }
        if cfg!(debug_assertions) && get_option(&options, "stressCollector", |value| value.as_bool())? == Some(true) {
            builder = builder.stress_collector();
        }
        let mut engine = builder.build().map_err(to_host_error)?;
        if let Some(write) = function("console")? {
            let write = move |stream, text: &str| {
                let stream = if stream == Stream::Out { "out" } else { "error" };
                write.call2(&JsValue::UNDEFINED, &text.into(), &stream.into()).map(drop).map_err(data::to_guest_error)
            };
            engine.set_console(write).map_err(to_host_error)?;
        }
        if let Some(load) = function("load")? {
            engine.set_module_loader(Loader { load, resolve: function("resolve")? });
        }
        Ok(Engine(Access::new(engine)))
    }

    /// Runs a script, and returns a copy of the value of its last statement.
    pub fn eval(&self, text: &str, name: Option<String>) -> Thrown<JsValue> {
        self.copy(|scope| scope.eval_named(name.as_deref().unwrap_or("<script>"), text))
    }

    /// Runs a script, and returns a handle to its value.
    pub fn hold(&self, text: &str) -> Thrown<Handle> {
        self.0.with(|scope| scope.eval(text).map(Handle))
    }

    /// Runs a module and all jobs, and returns a handle to its namespace.
    #[wasm_bindgen(js_name = evalModule)]
    pub fn eval_module(&self, text: &str, name: &str) -> Thrown<Handle> {
        self.0.with(|scope| scope.eval_module(name, text).map(Handle))
    }

    /// Removes the module called `name`, so that its exports can be freed. Returns whether it was loaded.
    #[wasm_bindgen(js_name = unloadModule)]
    pub fn unload_module(&self, name: &str) -> Thrown<bool> {
        self.0.with(|scope| Ok(scope.unload_module(name)))
    }

    /// `await import(specifier)`.
    pub fn import(&self, specifier: &str) -> Thrown<Handle> {
        self.0.with(|scope| scope.import(specifier).map(Handle))
    }

    /// Runs a script, or a module if it has a module's syntax, and then all jobs.
    pub fn run(&self, text: &str, name: &str) -> Thrown<()> {
        self.0.with(|scope| scope.eval_program::<()>(name, text).and_then(|()| scope.run_jobs()))
    }

    /// A copy of a global variable.
    pub fn global(&self, name: &str) -> Thrown<JsValue> {
        self.copy(|scope| scope.global(name))
    }

    /// Assigns to a global variable. A function becomes one that the guest can call.
    #[wasm_bindgen(js_name = setGlobal)]
    pub fn set_global(&self, name: &str, value: JsValue) -> Thrown<()> {
        self.0.with(|scope| self.0.copy_in(scope, &value).and_then(|value| scope.set_global(name, value)))
    }

    /// A copy of `object[key]`.
    pub fn get(&self, object: &Handle, key: JsValue) -> Thrown<JsValue> {
        self.copy(|scope| self.0.copy_in(scope, &key).and_then(|key| scope.get(&object.0, key)))
    }

    /// `object[key] = value`.
    pub fn set(&self, object: &Handle, key: JsValue, value: JsValue) -> Thrown<()> {
        self.0.with(|scope| {
            let (key, value) = (self.0.copy_in(scope, &key)?, self.0.copy_in(scope, &value)?);
            scope.set(&object.0, key, value)
        })
    }

    /// A copy of a handle's value.
    pub fn read(&self, handle: &Handle) -> Thrown<JsValue> {
        self.copy(|scope| scope.read(&handle.0))
    }

    /// Calls a guest function, and returns a copy of its result.
    pub fn call(&self, callee: &Handle, values: Option<Vec<JsValue>>) -> Thrown<JsValue> {
        self.copy(|scope| self.import_arguments(scope, values).and_then(|values| scope.call(&callee.0, &values[..])))
    }

    /// `object.name(...values)`.
    pub fn invoke(&self, object: &Handle, name: &str, values: Option<Vec<JsValue>>) -> Thrown<JsValue> {
        self.copy(|scope| {
            self.import_arguments(scope, values).and_then(|values| scope.invoke(&object.0, name, &values[..]))
        })
    }

    /// Runs promise handlers until none is left, and throws the earliest rejection that nothing has handled.
    #[wasm_bindgen(js_name = runJobs)]
    pub fn run_jobs(&self) -> Thrown<()> {
        self.0.with(|scope| scope.run_jobs())
    }

    /// Runs all jobs, and returns a copy of a promise's value.
    pub fn wait(&self, promise: &Handle) -> Thrown<JsValue> {
        self.copy(|scope| scope.wait(&promise.0))
    }

    /// Starts the counts of instructions and of compiled source again from zero.
    #[wasm_bindgen(js_name = renewQuotas)]
    pub fn renew_quotas(&self) -> Thrown<()> {
        self.0.with(|scope| {
            scope.renew_quotas();
            Ok(())
        })
    }

    fn copy(&self, run: impl FnOnce(&mut Scope<'_>) -> zipp_engine::Result<zipp_engine::Handle>) -> Thrown<JsValue> {
        self.0.with(|scope| run(scope).and_then(|value| data::copy_out(scope, value)))
    }

    fn import_arguments(
        &self,
        scope: &mut Scope<'_>,
        values: Option<Vec<JsValue>>,
    ) -> zipp_engine::Result<Vec<zipp_engine::Handle>> {
        values.iter().flatten().map(|value| self.0.copy_in(scope, value)).collect()
    }
}

fn get_option<T>(options: &JsValue, name: &str, convert: impl FnOnce(JsValue) -> Option<T>) -> Thrown<Option<T>> {
    let value = Some(js_sys::Reflect::get(options, &name.into())?).filter(|value| !value.is_undefined());
    let invalid = || js_sys::TypeError::new(&format!("the option {name} is not valid")).into();
    value.map(|value| convert(value).ok_or_else(invalid)).transpose()
}

struct Loader {
    load: Function,
    resolve: Option<Function>,
}

fn get_text(result: Thrown<JsValue>) -> zipp_engine::Result<String> {
    let text = result.map_err(data::to_guest_error)?.as_string();
    text.ok_or_else(|| Error::new("TypeError", "a module loader must return a string"))
}

impl ModuleLoader for Loader {
    fn resolve(&self, specifier: &str, referrer: Option<&str>) -> zipp_engine::Result<String> {
        match &self.resolve {
            Some(resolve) => get_text(resolve.call2(&JsValue::UNDEFINED, &specifier.into(), &referrer.into())),
            None => Ok(zipp_engine::resolve_path(specifier, referrer)),
        }
    }

    fn load(&self, name: &str) -> zipp_engine::Result<String> {
        get_text(self.load.call1(&JsValue::UNDEFINED, &name.into()))
    }
}
