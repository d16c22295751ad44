//! ES modules: <https://tc39.es/ecma262/#sec-modules>. A host finds and reads them through a [`Loader`].
//!
//! A module is an ordinary cell. Its realm's [`ModuleMap`] keeps it alive until the realm dies or the host calls
//! [`Context::unload_module`]. A module that has run retains only what a later importer can observe: its
//! record, and its scope if it has exports.
//!
//! Invariant: each store of a cell into a module is followed by that module's write barrier.
//! Invariant: a module in a Rust collection is reachable from `Registry::active_modules`, since a host function can
//! unload any module during evaluation.

mod evaluate;
mod hosted;
mod import;
mod link;
mod namespace;

pub use import::import;
pub(crate) use import::{dynamic_import, get_import_meta};
pub(crate) use namespace::{ExportLocation, locate_export};

use crate::cell::Foreign;
use crate::realm::RealmRef;
use crate::scope::Scope;
use crate::*;
use hashbrown::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use zipp_bytecode::{ParsedModule, has_tdz};
use zipp_syntax::Source;
use zipp_syntax::module::{ModuleRecord, Phase, Request, Text};

pub enum Loaded {
    Source(Rc<Source>),
    Json(Str),
    /// A module whose only export, the default, is this value. A [`ModuleSource`] is also its source phase.
    Value(Value),
    /// A module that [`Loader::run`] runs: in its turn, or at once if that has no effects.
    Hosted {
        is_pure: bool,
    },
}

/// What [`Context::run_module_now`] found.
pub enum Readiness {
    Ran(Obj),
    /// It, or a module that it imports, has a top-level `await`.
    Asynchronous,
    Running,
}

/// What `import source` gives. It holds the name of its class.
#[derive(Trace)]
pub struct ModuleSource(pub &'static str);

impl Data for ModuleSource {
    const NAME: &'static str = "AbstractModuleSource";
}

pub struct Loader {
    /// The name of the module that a specifier means in the script or module with the given name.
    pub resolve: fn(&mut Context, specifier: &str, referrer: Option<&str>) -> JsResult<String>,
    /// Reads the module with this name and `type` attribute.
    pub load: fn(&mut Context, name: &str, kind: Option<&str>) -> JsResult<Loaded>,
    /// Fills a new `import.meta`.
    pub describe: fn(&mut Context, name: &str, meta: Obj),
    /// Runs a [`Loaded::Hosted`] module, and returns the value whose properties are its exports.
    pub run: fn(&mut Context, name: &str) -> JsResult<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
enum Status {
    #[default]
    Unlinked,
    Linked,
    Evaluating,
    EvaluatingAsync,
    Evaluated,
}

pub type ModuleRef = Gc<Foreign<Module>>;

#[derive(Trace)]
pub struct Module {
    name: String,
    realm: RealmRef,
    /// `None` if the module is just a default export, in the scope's only slot.
    record: Option<Rc<ModuleRecord>>,
    /// The source and its parse, until the module is linked.
    parsed: RefCell<Option<Rc<ParsedModule>>>,
    has_top_level_await: bool,
    hosted: Option<hosted::Hosted>,
    /// `None` once a module without exports has run.
    scope: Cell<Option<Gc<Scope>>>,
    /// The module of each request, once they are all loaded.
    dependencies: OnceCell<Vec<ModuleRef>>,
    status: Cell<Status>,
    /// The top-level function, from linking until it is called.
    function: Cell<Value>,
    /// The ordinary one and the deferred one.
    namespaces: [Cell<Option<Obj>>; 2],
    meta: Cell<Option<Obj>>,
    evaluation: evaluate::Evaluation,
}

impl Module {
    fn get_requests(&self) -> &[Request] {
        self.record.as_ref().map_or(&[], |record| &record.requests)
    }

    fn get_scope(&self) -> Gc<Scope> {
        self.scope.get().expect("the module has exports or has not run")
    }

    fn get_source_object(&self) -> Option<Obj> {
        self.record.is_none().then(|| self.get_scope().get(0).as_instance::<ModuleSource>())?.map(Obj::from)
    }

    fn get_dependency(&self, request: usize) -> ModuleRef {
        self.dependencies.get().expect("the graph is loaded")[request]
    }

    /// The modules that it needs linked.
    fn iter_imports(&self) -> impl DoubleEndedIterator<Item = (ModuleRef, Phase)> {
        let all =
            self.get_requests().iter().enumerate().map(|(index, request)| (self.get_dependency(index), request.phase));
        all.filter(|&(_, phase)| phase != Phase::Source)
    }
}

/// A realm's modules, by name and `type` attribute.
#[derive(Default, Trace)]
pub(crate) struct ModuleMap(RefCell<HashMap<(String, Option<String>), ModuleRef>>);

#[derive(Default, Trace)]
struct Registry {
    loader: Cell<Option<&'static Loader>>,
    /// The roots of the link and evaluation operations in progress, and the modules that they have finished.
    active_modules: RefCell<Vec<ModuleRef>>,
    /// How many modules have started to wait for a top-level `await`.
    async_count: Cell<u64>,
}

/// Calls `run` with `root` and its graph rooted. Afterwards, the modules that finished drop their references to
/// their importers.
fn with_active_module<T>(cx: &mut Context, root: ModuleRef, run: impl FnOnce(&mut Context) -> T) -> T {
    let active_modules = &cx.get_extension::<Registry>().active_modules;
    let base = active_modules.borrow().len();
    active_modules.borrow_mut().push(root);
    let result = run(cx);
    for module in active_modules.borrow_mut().drain(base + 1..) {
        module.evaluation.clear_waiting_parents();
    }
    active_modules.borrow_mut().pop();
    result
}

impl Context {
    pub fn set_module_loader(&mut self, loader: &'static Loader) {
        self.get_extension::<Registry>().loader.set(Some(loader));
    }

    /// Parses a module, and nothing that it imports.
    pub fn parse_module(&mut self, source: &Rc<Source>) -> JsResult<ParsedModule> {
        ParsedModule::parse(source.clone(), self.get_compile_options())
            .map_err(|error| self.throw_early_error(&error, source))
    }

    /// The current realm's module of this name, which is read if it is new.
    pub fn get_or_load_module(&mut self, name: String, kind: Option<String>) -> JsResult<ModuleRef> {
        let realm = self.realm;
        let key = (name, kind);
        if let Some(&module) = realm.modules.0.borrow().get(&key) {
            return Ok(module);
        }
        let loaded = (get_loader(self)?.load)(self, &key.0, key.1.as_deref())?;
        let is_hosted = matches!(loaded, Loaded::Hosted { .. });
        let is_pure = matches!(loaded, Loaded::Hosted { is_pure: true });
        let (parsed, default) = match loaded {
            Loaded::Hosted { .. } => (None, Value::UNDEFINED),
            Loaded::Source(source) => (Some(self.parse_module(&source)?), Value::UNDEFINED),
            Loaded::Json(text) => {
                let parse = self.library.parse_json.instantiate(self, Default::default());
                (None, Value::from(parse).call(self, Value::UNDEFINED, &[text.into()])?)
            }
            Loaded::Value(value) => (None, value),
        };
        let shared = parsed.as_ref().map(|parsed| &parsed.record.shared);
        let scope = Scope::new(self, Value::UNDEFINED, shared.map_or(1, |shared| shared.len() as u32), 0);
        match shared {
            Some(shared) => {
                for (_, slot) in (shared.iter().zip(0..)).filter(|(binding, _)| has_tdz(binding)) {
                    Scope::set(scope, slot, Value::EMPTY);
                }
            }
            None => Scope::set(scope, 0, default),
        }
        let status = Cell::new(match parsed {
            Some(_) => Status::Unlinked,
            None if is_hosted => Status::Linked,
            None => Status::Evaluated,
        });
        let module = Module {
            name: key.0.clone(),
            realm,
            record: parsed.as_ref().map(|parsed| parsed.record.clone()),
            has_top_level_await: parsed.as_ref().is_some_and(|parsed| parsed.info.signature.is_async),
            parsed: RefCell::new(parsed.map(Rc::new)),
            hosted: is_hosted.then(|| hosted::Hosted::new(!is_pure)),
            scope: Cell::new(Some(scope)),
            dependencies: OnceCell::new(),
            status,
            function: Cell::default(),
            namespaces: Default::default(),
            meta: Cell::default(),
            evaluation: Default::default(),
        };
        let module = Foreign::new(self, module);
        realm.modules.0.borrow_mut().insert(key, module);
        realm.write_barrier();
        if is_pure {
            evaluate::evaluate_now(self, module)?;
        }
        Ok(module)
    }

    /// Removes the current realm's modules named `name`, whatever their `type` attribute, and returns whether there
    /// were any. Existing importers and namespaces keep them alive; the next import of `name` loads it again.
    pub fn unload_module(&mut self, name: &str) -> bool {
        let mut modules = self.realm.modules.0.borrow_mut();
        let old_count = modules.len();
        modules.retain(|(module_name, _), _| module_name != name);
        modules.len() < old_count
    }

    /// Loads, links and runs a module to its end, if it can be, and returns its namespace.
    pub fn run_module_now(&mut self, module: ModuleRef) -> JsResult<Readiness> {
        link::link(self, module)?;
        if !evaluate::gather_async_dependencies(module).is_empty() {
            return Ok(Readiness::Asynchronous);
        }
        if !evaluate::can_run_now(module) {
            return Ok(Readiness::Running);
        }
        evaluate::evaluate_now(self, module)?;
        Ok(Readiness::Ran(namespace::get_namespace(self, module, Phase::Evaluation)))
    }

    /// Loads and links the graph of `module`, unless it is linked already.
    pub fn link_module(&mut self, module: ModuleRef) -> JsResult<()> {
        link::link(self, module)
    }

    /// Returns the namespace object of `module`, which must be linked.
    pub fn get_namespace(&mut self, module: ModuleRef) -> Obj {
        namespace::get_namespace(self, module, Phase::Evaluation)
    }

    /// Loads, links and starts a module. The promise settles when it has run.
    pub fn run_module(&mut self, module: ModuleRef) -> JsResult<promise::PromiseRef> {
        link::link(self, module)?;
        evaluate::evaluate(self, module)
    }
}

fn get_loader(cx: &mut Context) -> JsResult<&'static Loader> {
    cx.get_extension::<Registry>().loader.get().ok_or_else(|| cx.throw_type_error("This host cannot load modules"))
}

fn decode_lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

fn find_unsupported_attribute(attributes: &[(Text, Text)]) -> Option<String> {
    let key = attributes.iter().map(|attribute| &attribute.0).find(|key| ***key != *b"type")?;
    Some(format!("Import attribute \"{}\" is not supported", decode_lossy(key)))
}

/// The attributes have been checked.
fn fetch(
    cx: &mut Context,
    specifier: &str,
    attributes: &[(Text, Text)],
    referrer: Option<&str>,
) -> JsResult<ModuleRef> {
    let name = (get_loader(cx)?.resolve)(cx, specifier, referrer)?;
    cx.get_or_load_module(name, attributes.first().map(|attribute| decode_lossy(&attribute.1)))
}

/// Only other kinds of module have a source phase.
fn format_missing_source_error(module: ModuleRef) -> String {
    format!("Source phase import object is not defined for '{}'", module.name)
}
