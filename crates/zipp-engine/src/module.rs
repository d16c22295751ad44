//! ES modules, and the host's part in finding them.

use crate::convert::{from_js, new_string};
use crate::error::Caught;
use crate::jobs::wait;
use crate::scope::{call_out, create_source, run_script, strip_bom};
use crate::{Error, Handle, Result, Scope};
use serde::de::DeserializeOwned;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use zipp_syntax::{Goal, Source};
use zipp_vm::module::{Loaded, Loader};
use zipp_vm::{Attributes, Context, JsResult, Trace};

/// Finds and reads the modules that scripts import. A closure from a name to its text is one.
///
/// Each name is loaded once, until [`Scope::unload_module`] removes it.
/// With `{ type: "json" }` or
/// `{ type: "text" }` the text is taken as such. The name is also the module's `import.meta.url`.
pub trait ModuleLoader {
    /// The name of the module that `specifier` means in the script or module called `referrer`.
    fn resolve(&self, specifier: &str, referrer: Option<&str>) -> Result<String> {
        Ok(resolve_path(specifier, referrer))
    }

    /// The text of the module with this name.
    fn load(&self, name: &str) -> Result<String>;
}

impl<F: Fn(&str) -> Result<String>> ModuleLoader for F {
    fn load(&self, name: &str) -> Result<String> {
        self(name)
    }
}

/// How a [`ModuleLoader`] resolves by default: `./` and `../` start from the referrer's directory, and any other
/// specifier is a name already. The result may begin with `/` or `..`, so check it before reading a file.
///
/// ```
/// assert_eq!(zipp_engine::resolve_path("../lib/a.js", Some("src/app/main.js")), "src/lib/a.js");
/// assert_eq!(zipp_engine::resolve_path("lodash", Some("src/main.js")), "lodash");
/// ```
pub fn resolve_path(specifier: &str, referrer: Option<&str>) -> String {
    if !specifier.starts_with("./") && !specifier.starts_with("../") {
        return specifier.into();
    }
    let directory = referrer.and_then(|referrer| referrer.rsplit_once('/')).map(|split| split.0);
    let mut parts = Vec::new();
    for part in directory.into_iter().flat_map(|directory| directory.split('/')).chain(specifier.split('/')) {
        match (part, &parts[..]) {
            (".", _) | ("..", [""]) => {}
            ("..", [.., last]) if *last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

#[derive(Default, Trace)]
struct Modules {
    // The loader can reference cells only through handles, which are roots.
    #[trace(unsafe_skip)]
    loader: RefCell<Option<Box<dyn ModuleLoader>>>,
    /// The text of the next module to load, if the host gave it directly.
    // A source references no cell.
    #[trace(unsafe_skip)]
    sources: Cell<Option<Rc<Source>>>,
}

pub(crate) static LOADER: Loader = Loader {
    resolve: |cx, specifier, referrer| {
        call_out(cx, |cx| match &*cx.get_extension::<Modules>().loader.borrow() {
            Some(loader) => loader.resolve(specifier, referrer),
            None => Ok(resolve_path(specifier, referrer)),
        })
    },
    load,
    describe: |cx, name, meta| {
        let name = cx.new_string(name);
        meta.init(cx, "url", name, Attributes::DEFAULT);
    },
    run: |_, _| unreachable!("no module here is a hosted one"),
};

fn load(cx: &mut Context, name: &str, kind: Option<&str>) -> JsResult<Loaded> {
    let modules = cx.get_extension::<Modules>();
    if let Some(source) = modules.sources.take() {
        return Ok(Loaded::Source(source));
    }
    call_out(cx, |cx| {
        let text = match &*modules.loader.borrow() {
            Some(loader) => loader.load(name)?,
            None => return Err(Error::new("Error", format!("Cannot find module '{name}'"))),
        };
        match kind {
            None => cx.reserve(2 * text.len()).catch_abrupt(cx).map(|()| Loaded::Source(create_source(name, &text))),
            Some("json") => new_string(cx, strip_bom(&text)).map(Loaded::Json),
            Some("text") => new_string(cx, strip_bom(&text)).map(|text| Loaded::Value(text.into())),
            Some(kind) => Err(Error::new("TypeError", format!("Modules of type \"{kind}\" are not supported"))),
        }
    })
}

impl Scope<'_> {
    /// Sets where imports come from. Without a loader, scripts can import only what
    /// [`eval_module`](Scope::eval_module) has run.
    pub fn set_module_loader(&mut self, loader: impl ModuleLoader + 'static) {
        self.context().get_extension::<Modules>().loader.replace(Some(Box::new(loader)));
    }

    /// Runs a module and all jobs, and returns its namespace. No loaded module may have that `name`.
    ///
    /// If a top-level `await` is left waiting, this returns [`Error::Pending`]; [`import`](Scope::import) retries.
    ///
    /// ```
    /// # use zipp_engine::{Engine, Error};
    /// # let mut engine = Engine::new()?;
    /// engine.set_module_loader(|name: &str| match name {
    ///     "lib/math.js" => Ok("export const square = x => x * x".into()),
    ///     _ => Err(Error::new("Error", format!("there is no {name}"))),
    /// });
    /// let main = engine.eval_module("lib/main.js", "import { square } from './math.js'; export default square(7)")?;
    /// assert_eq!(engine.get::<u32>(&main, "default")?, 49);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn eval_module(&mut self, name: &str, text: &str) -> Result<Handle> {
        self.enter(|cx| run_module(cx, create_source(name, text)))
    }

    /// Removes the module called `name` from the module map, and returns whether it was loaded.
    ///
    /// Its exports are freed once no handle, function or loaded module refers to them. The next import of `name`
    /// calls the loader again, and [`eval_module`](Scope::eval_module) accepts `name` again.
    ///
    /// ```
    /// # let mut engine = zipp_engine::Engine::new()?;
    /// engine.eval_module("plugin.js", "export default 1")?;
    /// assert!(engine.unload_module("plugin.js"));
    /// let plugin = engine.eval_module("plugin.js", "export default 2")?;
    /// assert_eq!(engine.get::<u32>(&plugin, "default")?, 2);
    /// # Ok::<(), zipp_engine::Error>(())
    /// ```
    pub fn unload_module(&mut self, name: &str) -> bool {
        self.context().unload_module(name)
    }

    /// `await import(specifier)`, which runs all jobs.
    pub fn import(&mut self, specifier: &str) -> Result<Handle> {
        self.enter(|cx| {
            let specifier = new_string(cx, specifier)?;
            let promise = zipp_vm::module::import(cx, specifier).catch_abrupt(cx)?;
            wait(cx, promise.into()).map(|namespace| Handle::new(cx, namespace))
        })
    }

    /// Runs a program: as a module if it has a module's syntax, and otherwise as a script. Returns the module's
    /// namespace or the script's value.
    pub fn eval_program<T: DeserializeOwned>(&mut self, name: &str, text: &str) -> Result<T> {
        self.enter(|cx| {
            let source = create_source(name, text);
            match cx.compile_unless_module(&source, Goal::Script).catch_abrupt(cx)? {
                Some(script) => run_script(cx, script),
                None => {
                    let namespace = run_module(cx, source)?;
                    namespace.get_value(cx).and_then(|value| from_js(cx, value))
                }
            }
        })
    }
}

fn run_module(cx: &mut Context, source: Rc<Source>) -> Result<Handle> {
    let (modules, name) = (cx.get_extension::<Modules>(), source.name.clone());
    modules.sources.set(Some(source));
    let module = cx.get_or_load_module(name.clone(), None);
    if modules.sources.take().is_some() {
        return Err(Error::new("Error", format!("There is already a module called '{name}'")));
    }
    let module = module.catch_abrupt(cx)?;
    // The handle keeps the module alive if a host function unloads it.
    cx.link_module(module).catch_abrupt(cx)?;
    let namespace = cx.get_namespace(module);
    let namespace = Handle::new(cx, namespace.into());
    let promise = cx.run_module(module).catch_abrupt(cx)?;
    wait(cx, promise.into())?;
    Ok(namespace)
}
