//! The `module` module, which is the class of CommonJS modules.

use super::commonjs;
use super::source::{self, Format};
use crate::builtin;
use crate::native::errors::throw_error;
use crate::native::*;
use crate::node::path::to_absolute;
use std::path::{Path, PathBuf};
use zipp_syntax::Source;

const WRAPPER: [&str; 2] = ["(function (exports, require, module, __filename, __dirname) { ", "\n});"];
/// `module.constants.compileCacheStatus.DISABLED`: no compiled code is kept between runs.
const CACHE_DISABLED: i32 = 3;

pub static CLASS: Class = Class::new("Module", 0, construct, &[METHODS]).with_statics(STATICS);

pub(super) static COMPILE: NativeFn = NativeFn::new("_compile", 2, |cx, this, args| {
    let name = args.get(1).coerce_to_string(cx)?;
    if has_custom_wrapper(cx)? {
        let text = invoke(cx, "wrap", &[args.get(0)])?.to_string(cx)?.to_wtf8(cx);
        let function = source::run_script(cx, &Source::from_wtf8(&name, text, Default::default()))?;
        return commonjs::call(cx, function, this, Path::new(&name));
    }
    let text = args.get(0).to_string(cx)?.to_wtf8(cx);
    commonjs::evaluate(cx, this, &Source::from_wtf8(name, text, Default::default()), Format::Either)
});

static WRAP: NativeFn = NativeFn::new(
    "wrap",
    1,
    code!(|cx, _, args| {
        let [prefix, suffix] = get_wrapper(cx)?;
        format!("{prefix}{}{suffix}", args.get(0).coerce_to_string(cx)?)
    }),
);

fn get_wrapper(cx: &mut Context) -> JsResult<[String; 2]> {
    let wrapper = CLASS.get_constructor(cx).get(cx, "wrapper")?;
    Ok([wrapper.get(cx, 0)?.coerce_to_string(cx)?, wrapper.get(cx, 1)?.coerce_to_string(cx)?])
}

/// Whether the program has changed `Module.wrap` or `Module.wrapper`.
pub(super) fn has_custom_wrapper(cx: &mut Context) -> JsResult<bool> {
    Ok(CLASS.get_constructor(cx).get(cx, "wrap")? != get_shared_function(cx, &WRAP) || get_wrapper(cx)? != WRAPPER)
}

/// Returns the directories that are searched after `node_modules`, given the value of each environment variable.
fn create_global_paths(cx: &mut Context, node_path: Option<String>, home: Option<String>) -> Value {
    let listed = node_path.iter().flat_map(|list| list.split(':')).filter(|path| !path.is_empty()).map(PathBuf::from);
    let in_home =
        home.iter().flat_map(|home| [".node_modules", ".node_libraries"].map(|name| Path::new(home).join(name)));
    let in_prefix = std::env::current_exe().ok().map(|executable| to_absolute(&executable.join("../../lib/node")));
    create_array(cx, listed.chain(in_home).chain(in_prefix))
}

/// The function through which `require` runs while the `module.require` diagnostics channel has subscribers.
#[derive(Default, Trace)]
struct RequireTracer(std::cell::Cell<Option<Obj>>);

pub const INTERNAL: &[Prop] =
    &[function!("setRequireTracer", 1, |cx, args| cx.get_extension::<RequireTracer>().0.set(args.get(0).as_object()))];

pub fn invoke(cx: &mut Context, name: &str, arguments: &[Value]) -> JsResult<Value> {
    Value::from(CLASS.get_constructor(cx)).invoke(cx, name, arguments)
}

fn construct(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let module = Class::require_receiver(cx, this, args)?;
    let id = args.get(0).get_optional().map_or(Ok(String::new()), |id| id.coerce_to_string(cx))?;
    commonjs::initialize(cx, module, &id, args.get(1)).map(|()| module.into())
}

const METHODS: &[Prop] = &[
    function!("load", 1, |cx, this, args| this.to_object(cx).and_then(|module| commonjs::load_by_extension(
        cx,
        module,
        args.get(0)
    ))?),
    function!("require", 1, |cx, this, args| {
        if args.get(0).require_string(cx, "id")?.is_empty() {
            return Err(throw_invalid_value(cx, "id", "must be a non-empty string", args.get(0)));
        }
        let arguments = [args.get(0), this, Value::FALSE];
        match cx.get_extension::<RequireTracer>().0.get() {
            Some(tracer) => Value::from(tracer).call(cx, Value::UNDEFINED, &arguments)?,
            None => invoke(cx, "_load", &arguments)?,
        }
    }),
    value!("_compile", |cx| get_shared_function(cx, &COMPILE)),
];

const HANDLERS: &[Prop] = &[
    function!(".js", 2, |cx, args| args.get(1).coerce_to_string(cx).and_then(|path| commonjs::load_source(
        cx,
        args.get(0),
        Path::new(&path)
    ))?),
    function!(".json", 2, |cx, args| load_json(cx, args)?),
    Prop::method(".node", 2, |cx, _, args| {
        let message =
            format!("Cannot load '{}': zipp does not support native addons", args.get(1).to_display_string(cx));
        Err(throw_error(cx, "ERR_DLOPEN_FAILED", &message))
    })
    .with_attributes(Attributes::DEFAULT),
];

fn load_json(cx: &mut Context, args: Args) -> JsResult<()> {
    let path = args.get(1).coerce_to_string(cx)?;
    let path = Path::new(&path);
    let value = source::read_text(cx, path).and_then(|text| source::parse_json_file(cx, &text, path))?;
    args.get(0).to_object(cx)?.set(cx, "exports", value)
}

fn create_require(cx: &mut Context, name: Value) -> JsResult<Value> {
    let text = name.coerce_to_string(cx)?;
    let mut path =
        if text.starts_with("file:") { crate::node::url::file_url_to_path(cx, name)? } else { PathBuf::from(&text) };
    if !path.is_absolute() {
        return Err(throw_invalid_value(
            cx,
            "filename",
            "must be a file URL object, file URL string, or absolute path string",
            name,
        ));
    }
    path.extend(text.ends_with('/').then_some("noop.js"));
    commonjs::new_module(cx, &path, Value::UNDEFINED).map(|module| commonjs::new_require(cx, module.into()))
}

const STATICS: &[Prop] = &[
    value!("_cache", |cx| Obj::create(cx, None)),
    value!("_pathCache", |cx| Obj::create(cx, None)),
    value!("_extensions", |cx| {
        let handlers = Obj::create(cx, None);
        handlers.define_all(cx, &[HANDLERS]);
        handlers
    }),
    value!("globalPaths", |cx| create_global_paths(cx, std::env::var("NODE_PATH").ok(), std::env::var("HOME").ok())),
    function!("_initPaths", 0, |cx, _| {
        let [node_path, home] = ["NODE_PATH", "HOME"].map(|name| crate::node::os::get_env_variable(cx, &[name]));
        let paths = create_global_paths(cx, node_path?, home?);
        CLASS.get_constructor(cx).set(cx, "globalPaths", paths)?
    }),
    function!("_stat", 1, |cx, args| match std::fs::metadata(args.get(0).coerce_to_string(cx)?) {
        Ok(metadata) => i32::from(metadata.is_dir()),
        Err(error) => -error.raw_os_error().unwrap_or(libc::EINVAL),
    }),
    function!("runMain", 1, |cx, args| {
        let path = match args.get(0) {
            Value::UNDEFINED => builtin::get_export(cx, "process", "argv")?.get(cx, 1)?,
            path => path,
        };
        invoke(cx, "_load", &[path, Value::NULL, Value::TRUE]).map(drop)?
    }),
    deferred!("getSourceMapsSupport", "internal/process"),
    deferred!("setSourceMapsSupport", "internal/process"),
    value!("builtinModules", |cx| create_array(cx, builtin::get_public_names())),
    value!("wrapper", |cx| create_array(cx, WRAPPER)),
    value!("Module", |cx| CLASS.get_constructor(cx)),
    value!(
        "constants",
        |cx| object!(cx, "compileCacheStatus" => object!(cx, "FAILED" => 0, "ENABLED" => 1, "ALREADY_ENABLED" => 2, "DISABLED" => CACHE_DISABLED))
    ),
    function!("_load", 3, |cx, args| commonjs::load(cx, args)?),
    function!("_resolveFilename", 4, |cx, args| args
        .get(0)
        .coerce_to_string(cx)
        .and_then(|request| commonjs::resolve_filename(cx, &request, args.get(1), args.get(3)))?),
    function!("_resolveLookupPaths", 2, |cx, args| args
        .get(0)
        .require_text(cx, "request")
        .and_then(|request| commonjs::lookup_paths(cx, &request, args.get(1)))?),
    function!("_nodeModulePaths", 1, |cx, args| args
        .get(0)
        .coerce_to_string(cx)
        .map(|from| commonjs::get_node_module_paths(cx, &to_absolute(Path::new(&from))))?),
    value!("wrap", |cx| get_shared_function(cx, &WRAP)),
    function!("isBuiltin", 1, |cx, args| builtin::is_builtin(&args.get(0).to_display_string(cx))),
    function!("createRequire", 1, |cx, args| create_require(cx, args.get(0))?),
    function!("enableCompileCache", 1, |cx, _| object!(cx, "status" => CACHE_DISABLED)),
    function!("stripTypeScriptTypes", 1, |cx, args| args
        .get(0)
        .require_text(cx, "code")
        .and_then(|code| source::erase_types(cx, "", code))?),
    function!("getCompileCacheDir", 0, |cx, _| ()),
    function!("flushCompileCache", 0, |cx, _| ()),
];
