//! CommonJS modules and `require`.
//!
//! Invariant: each step is reached through the `Module` class, because tools replace them there.

use super::module_class::{self, CLASS};
use super::source::{self, Format};
use super::{esm, resolve};
use crate::builtin;
use crate::native::*;
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use zipp_syntax::Source;

#[derive(Default, Trace)]
struct State {
    main: Cell<Value>,
    /// By the directory and the request.
    resolved: RefCell<HashMap<(PathBuf, String), PathBuf>>,
    /// The `Module._pathCache` for which `resolved` holds. Programs replace that object to clear the cache.
    path_cache: Cell<Value>,
    /// The functions of files that an import has found to be CommonJS, until they run.
    prepared: RefCell<HashMap<PathBuf, Value>>,
    /// The modules that `Module._load` is running, outermost first.
    loading: RefCell<Vec<LoadingModule>>,
}

#[derive(Trace)]
struct LoadingModule {
    module: Obj,
    is_in_cycle: bool,
}

pub fn get_main_module(cx: &mut Context) -> Value {
    cx.get_extension::<State>().main.get()
}

pub(super) fn get_node_module_paths(cx: &mut Context, directory: &Path) -> Value {
    create_array(cx, iter_node_modules_paths(directory))
}

pub(super) fn initialize(cx: &mut Context, module: Obj, id: &str, parent: Value) -> JsResult<()> {
    let fields = object!(cx, "id" => id, "path" => crate::node::path::dirname(id), "exports" => Obj::new_plain(cx, 0), "filename" => Value::NULL, "loaded" => false, "children" => ValueList::new());
    module.copy_data_properties(cx, fields.into(), &[])?;
    let key = "parent".into_key(cx);
    module.define_or_throw(cx, key, Property::data(parent, Attributes::HIDDEN).into())?;
    parent
        .get_option(cx, "children")?
        .as_object()
        .map_or(Ok(()), |children| Value::from(children).invoke(cx, "push", &[module.into()]).map(drop))
}

fn set_module_location(cx: &mut Context, module: Obj, path: &Path) -> JsResult<()> {
    let (filename, paths) = (path.into_value(cx), get_node_module_paths(cx, path.parent().unwrap_or(path)));
    module.set(cx, "filename", filename).and_then(|()| module.set(cx, "paths", paths))
}

/// A module at this path, which is not in the cache and has run nothing.
pub fn new_module(cx: &mut Context, path: &Path, parent: Value) -> JsResult<Obj> {
    let module = CLASS.create_plain_instance(cx);
    initialize(cx, module, &path.to_string_lossy(), parent)?;
    set_module_location(cx, module, path).map(|()| module)
}

fn set_main_module(cx: &mut Context, module: Obj) -> JsResult<()> {
    cx.get_extension::<State>().main.set(module.into());
    let id = cx.new_string(".");
    module.set(cx, "id", id)
}

/// Runs a function from [`source::compile_common_js`] as the main module.
pub fn run_main(cx: &mut Context, function: Value, path: &Path) -> JsResult<()> {
    let (module, key) = (new_module(cx, path, Value::NULL)?, path.into_value(cx).to_property_key(cx)?);
    set_main_module(cx, module)?;
    CLASS.get_constructor(cx).get(cx, "_cache")?.put(cx, key, module.into(), false)?;
    call(cx, function, module.into(), path)?;
    module.set(cx, "loaded", true)
}

pub(super) fn call(cx: &mut Context, function: Value, module: Value, path: &Path) -> JsResult<Value> {
    let (exports, require) = (module.get(cx, "exports")?, new_require(cx, module));
    let (file, directory) = (path.into_value(cx), path.parent().unwrap_or(path).into_value(cx));
    function.call(cx, exports, &[exports, require, module, file, directory])
}

pub fn new_require(cx: &mut Context, module: Value) -> Value {
    static REQUIRE: NativeFn =
        NativeFn::new("require", 1, |cx, _, args| args.get_captured(0).invoke(cx, "require", &[args.get(0)]));
    static RESOLVE: NativeFn = NativeFn::new("resolve", 2, |cx, _, args| {
        let request = args.get(0).require_string(cx, "request")?.into();
        module_class::invoke(cx, "_resolveFilename", &[request, args.get_captured(0), Value::FALSE, args.get(1)])
    });
    static PATHS: NativeFn = NativeFn::new("paths", 1, |cx, _, args| {
        let request = args.get(0).require_string(cx, "request")?.into();
        module_class::invoke(cx, "_resolveLookupPaths", &[request, args.get_captured(0)])
    });
    let [require, resolve, paths] =
        [&REQUIRE, &RESOLVE, &PATHS].map(|native| native.instantiate(cx, [module, Value::UNDEFINED]));
    let [extensions, cache] = ["_extensions", "_cache"].map(|name| {
        let key = name.into_key(cx);
        CLASS.get_constructor(cx).peek_property(cx, key).filter(|own| own.as_accessor().is_none()).map(|own| own.value)
    });
    fill!(cx, resolve, "paths" => paths);
    fill!(cx, require, "resolve" => resolve, "main" => get_main_module(cx), "extensions" => extensions, "cache" => cache);
    require.into()
}

fn get_directory(cx: &mut Context, module: Value) -> JsResult<PathBuf> {
    let file = module.get_option(cx, "filename")?.as_string().map(|name| PathBuf::from(name.to_utf8(cx)));
    Ok(crate::node::path::to_absolute(file.as_deref().and_then(Path::parent).unwrap_or(Path::new("."))))
}

pub(super) fn lookup_paths(cx: &mut Context, request: &str, parent: Value) -> JsResult<Value> {
    match builtin::get_public_name(request) {
        Some(_) => Ok(Value::NULL),
        None if resolve::is_path(request) && parent.get_option(cx, "filename")?.is_nullish() => {
            Ok(create_array(cx, ["."]))
        }
        None if resolve::is_path(request) => get_directory(cx, parent).map(|directory| create_array(cx, [directory])),
        None => {
            let paths = [parent.get_option(cx, "paths")?.get_string_list(cx)?, get_global_paths(cx)?].concat();
            Ok(create_array(cx, paths))
        }
    }
}

fn get_global_paths(cx: &mut Context) -> JsResult<Vec<String>> {
    CLASS.get_constructor(cx).get(cx, "globalPaths")?.get_string_list(cx)
}

pub fn find_module(cx: &mut Context, directory: &Path, request: &str) -> JsResult<Option<PathBuf>> {
    let (state, key) = (cx.get_extension::<State>(), (directory.to_owned(), request.to_owned()));
    let path_cache = CLASS.get_constructor(cx).get(cx, "_pathCache")?;
    if state.path_cache.replace(path_cache) != path_cache {
        state.resolved.borrow_mut().clear();
    }
    if let Some(known) = state.resolved.borrow().get(&key) {
        return Ok(Some(known.clone()));
    }
    let handlers = CLASS.get_constructor(cx).get(cx, "_extensions")?.to_object(cx)?;
    let extensions: Vec<_> = get_keys(cx, handlers)?.iter().map(|key| key.to_display_string(cx)).collect();
    let found = resolve::resolve(cx, directory, request, "require", &extensions)?;
    state.resolved.borrow_mut().extend(found.clone().map(|path| (key, path)));
    if let Some(path) = found.as_deref().filter(|path| path.ends_with("index.js") && !request.contains("index")) {
        warn_of_invalid_main(cx, path)?;
    }
    Ok(found)
}

/// Warns if resolution fell back to `index_path` because the `main` field of its package names no file.
fn warn_of_invalid_main(cx: &mut Context, index_path: &Path) -> JsResult<()> {
    let manifest_path = index_path.with_file_name("package.json");
    let manifest: serde_json::Value =
        std::fs::read(&manifest_path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let Some(main) = manifest["main"].as_str().filter(|_| manifest["exports"].is_null()) else { return Ok(()) };
    let target = index_path.with_file_name(main);
    if main.is_empty() || target.exists() || target.with_added_extension("js").exists() {
        return Ok(());
    }
    let message = format!(
        "Invalid 'main' field in '{}' of '{main}'. Correct it, or report it to the module author",
        manifest_path.display()
    );
    crate::node::process::warnings::emit_deprecation(cx, "DEP0128", &message)
}

/// `Module._resolveFilename`.
pub(super) fn resolve_filename(cx: &mut Context, request: &str, parent: Value, options: Value) -> JsResult<Value> {
    if builtin::get_public_name(request).is_some() {
        return if builtin::is_builtin(request) {
            Ok(request.into_value(cx))
        } else {
            Err(throw_not_found(cx, request, parent)?)
        };
    }
    let paths_option = options.get_option(cx, "paths")?;
    let directory = get_directory(cx, parent)?;
    let mut found = None;
    if !paths_option.is_undefined() {
        if !paths_option.is_array(cx)? {
            return Err(throw_invalid_value(cx, "options.paths", "is invalid", paths_option));
        }
        for path in paths_option.to_list(cx)?.iter() {
            let path = path.require_text(cx, "paths")?;
            let mut start = crate::node::path::to_absolute(Path::new(&path));
            while start.ends_with("node_modules") && !resolve::is_path(request) {
                start.pop();
            }
            if found.is_none() {
                found = find_module(cx, &start, request)?;
            }
        }
    } else {
        let is_bare = !resolve::is_path(request) && !request.starts_with('#');
        let module_paths = if is_bare { parent.get_option(cx, "paths")?.get_string_list(cx)? } else { Vec::new() };
        if !module_paths.iter().map(Path::new).eq(iter_node_modules_paths(&directory)) {
            found = find_in_module_paths(cx, &module_paths, request)?;
        }
        if found.is_none() {
            found = find_module(cx, &directory, request)?;
        }
    }
    if found.is_none() && !resolve::is_path(request) {
        let global_paths = get_global_paths(cx)?;
        found = find_in_module_paths(cx, &global_paths, request)?;
    }
    match found {
        Some(path) => Ok(path.into_value(cx)),
        None => Err(throw_not_found(cx, request, parent)?),
    }
}

/// Searches a `module.paths` that the program has changed.
fn find_in_module_paths(cx: &mut Context, module_paths: &[String], request: &str) -> JsResult<Option<PathBuf>> {
    for directory in module_paths.iter().map(|path| crate::node::path::to_absolute(Path::new(path))) {
        let is_package =
            directory.ends_with("node_modules") && directory.join(resolve::get_package_name(request)).is_dir();
        let found = match directory.parent() {
            Some(parent) if is_package => find_module(cx, parent, request)?,
            _ if directory.is_dir() => find_module(cx, &directory, &format!("./{request}"))?,
            _ => None,
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

fn iter_node_modules_paths(directory: &Path) -> impl Iterator<Item = PathBuf> {
    directory.ancestors().filter(|path| !path.ends_with("node_modules")).map(|path| path.join("node_modules"))
}

pub fn throw_not_found(cx: &mut Context, request: &str, mut parent: Value) -> JsResult<Abrupt> {
    let mut stack = Vec::new();
    while parent.is_object() && stack.len() < 1000 {
        stack.extend(parent.get(cx, "filename")?.as_string().map(|name| name.to_utf8(cx)));
        parent = parent.get(cx, "parent")?;
        cx.poll()?;
    }
    let list: String = stack.iter().map(|name| format!("\n- {name}")).collect();
    let heading = if stack.is_empty() { "" } else { "\nRequire stack:" };
    let error = cx.new_error(Intrinsic::ErrorPrototype, &format!("Cannot find module '{request}'{heading}{list}"));
    fill!(cx, error, "code" => "MODULE_NOT_FOUND", "requireStack" => create_array(cx, stack));
    Ok(cx.throw(error))
}

const CYCLE_MODULE: &str = "internal/circular-require";

/// Returns whether `module` is still loading, and records that it was required meanwhile.
fn mark_cycle(cx: &mut Context, module: Obj) -> bool {
    let state = cx.get_extension::<State>();
    let mut loading = state.loading.borrow_mut();
    loading.iter_mut().find(|entry| entry.module == module).map(|entry| entry.is_in_cycle = true).is_some()
}

/// `Module._load`.
pub(super) fn load(cx: &mut Context, args: Args) -> JsResult<Value> {
    let (request, parent) = (args.get(0).coerce_to_string(cx)?, args.get(1));
    if request.starts_with("node:") {
        return builtin::require_public(cx, &request);
    }
    let filename = module_class::invoke(cx, "_resolveFilename", &[args.get(0), parent, args.get(2)])?;
    let (cache, key) = (CLASS.get_constructor(cx).get(cx, "_cache")?.to_object(cx)?, filename.to_property_key(cx)?);
    if let Some(module) = cache.get(cx, key)?.as_object() {
        if mark_cycle(cx, module) {
            builtin::get_export(cx, CYCLE_MODULE, "watchExports")?.call(cx, Value::UNDEFINED, &[module.into()])?;
        }
        return module.get(cx, "exports");
    }
    let name = filename.coerce_to_string(cx)?;
    if builtin::get_public_name(&name).is_some() {
        return builtin::require_public(cx, &name);
    }
    let module = CLASS.create_plain_instance(cx);
    initialize(cx, module, &name, parent)?;
    if args.get(2).to_boolean() {
        set_main_module(cx, module)?;
    }
    cache.set(cx, key, module)?;
    let state = cx.get_extension::<State>();
    state.loading.borrow_mut().push(LoadingModule { module, is_in_cycle: false });
    let result = Value::from(module).invoke(cx, "load", &[filename]);
    let is_in_cycle = state.loading.borrow_mut().pop().is_some_and(|entry| entry.is_in_cycle);
    let outcome = cx.catch_completion(result)?;
    if is_in_cycle {
        builtin::get_export(cx, CYCLE_MODULE, "unwatchExports")?.call(cx, Value::UNDEFINED, &[module.into()])?;
    }
    if let Err(error) = outcome {
        cache.delete(cx, key)?;
        return Err(cx.throw(error));
    }
    module.get(cx, "exports")
}

/// `module.load`: runs the handler of the longest registered extension.
pub(super) fn load_by_extension(cx: &mut Context, module: Obj, filename: Value) -> JsResult<()> {
    let (path, handlers) = (filename.coerce_to_string(cx)?, CLASS.get_constructor(cx).get(cx, "_extensions")?);
    set_module_location(cx, module, Path::new(&path))?;
    let name = path.rsplit('/').next().unwrap_or_default();
    for extension in name.match_indices('.').filter(|dot| dot.0 > 0).map(|dot| &name[dot.0..]).chain([".js"]) {
        if let Some(handler) = handlers.get(cx, extension)?.get_optional() {
            handler.call(cx, handlers, &[module.into(), filename])?;
            break;
        }
    }
    module.set(cx, "loaded", true)
}

/// Whether a file of either format is CommonJS. If so, its function is kept for when it is loaded.
pub(super) fn prepare(cx: &mut Context, path: &Path) -> JsResult<bool> {
    let source = source::read(cx, path, &path.to_string_lossy())?;
    let function = source::compile_common_js(cx, &source, Format::Either)?;
    cx.get_extension::<State>().prepared.borrow_mut().extend(function.map(|function| (path.into(), function)));
    Ok(function.is_some())
}

/// The handler of `.js` files, and of any that has no other.
pub(super) fn load_source(cx: &mut Context, module: Value, path: &Path) -> JsResult<Value> {
    let compile = module.get(cx, "_compile")?;
    let prepared = cx.get_extension::<State>().prepared.borrow_mut().remove(path);
    if compile != get_shared_function(cx, &module_class::COMPILE) || module_class::has_custom_wrapper(cx)? {
        let text = source::read_text(cx, path).and_then(|text| decode_utf8(cx, text.as_bytes()))?;
        let filename = path.into_value(cx);
        return compile.call(cx, module, &[text.into(), filename]);
    }
    if let Some(function) = prepared {
        return call(cx, function, module, path);
    }
    let (format, source) = (source::format_of(cx, path)?, source::read(cx, path, &path.to_string_lossy())?);
    evaluate(cx, module, &source, format)
}

pub(super) fn evaluate(cx: &mut Context, module: Value, source: &Rc<Source>, format: Format) -> JsResult<Value> {
    match source::compile_common_js(cx, source, format)? {
        Some(function) => call(cx, function, module, Path::new(&source.name)),
        None => esm::require(cx, source)
            .and_then(|exports| module.to_object(cx)?.set(cx, "exports", exports))
            .map(|()| Value::UNDEFINED),
    }
}
