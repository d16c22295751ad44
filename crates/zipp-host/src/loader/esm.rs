//! ES modules. A module's name is its URL: `file:`, `node:` or `data:`.

use super::source::{self, Format};
use super::{commonjs, resolve};
use crate::builtin;
use crate::native::errors::{System, throw_error, throw_type_error};
use crate::native::*;
use crate::node::url::{create_file_url, get_url_path};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use url::Url;
use zipp_syntax::Source;
use zipp_vm::Trace;
use zipp_vm::module::{Loaded, Loader, ModuleRef, Readiness};
use zipp_vm::object::typed::{Buffer, ElementType, TypedArray};
use zipp_vm::store::Bytes;

pub static LOADER: Loader = Loader { resolve, load, describe: initialize_import_meta, run };

#[derive(Default, Trace)]
struct State {
    /// The text of the module that is about to be loaded, if that is already in hand.
    pending_sources: RefCell<Option<Rc<Source>>>,
    main: RefCell<Option<String>>,
}

/// A script's name is a path.
pub fn get_base_url(referrer: Option<&str>) -> Url {
    let name = referrer.unwrap_or("[eval]");
    Url::parse(name)
        .ok()
        .filter(|url| matches!(url.scheme(), "file" | "data"))
        .unwrap_or_else(|| create_file_url(Path::new(name)))
}

fn resolve(cx: &mut Context, specifier: &str, referrer: Option<&str>) -> JsResult<String> {
    resolve_url(cx, specifier, referrer, true)
}

fn resolve_url(cx: &mut Context, specifier: &str, referrer: Option<&str>, must_exist: bool) -> JsResult<String> {
    if let Some(name) = builtin::get_public_name(specifier) {
        return Ok(format!("node:{name}"));
    }
    let base = get_base_url(referrer);
    let importer = base.to_file_path().unwrap_or_default();
    let missing = |cx: &mut Context, code, description: String| {
        throw_error(cx, code, &format!("{description} imported from {}", importer.display()))
    };
    let Ok(url) = (if resolve::is_path(specifier) { base.join(specifier) } else { Url::parse(specifier) }) else {
        let directory = importer.parent().unwrap_or(Path::new("/"));
        let found = resolve::resolve(cx, directory, specifier, "import", &[".js".into(), ".json".into()])?;
        let message = format!("Cannot find package '{}'", resolve::get_package_name(specifier));
        let path = found.ok_or_else(|| missing(cx, "ERR_MODULE_NOT_FOUND", message))?;
        return Ok(if path.is_absolute() { create_file_url(&path).into() } else { path.display().to_string() });
    };
    match url.scheme() {
        "file" => {}
        "node" | "data" => return Ok(url.into()),
        _ if !must_exist => return Ok(url.into()),
        other => {
            let message = format!(
                "Only URLs with a scheme in: file, data, and node are supported by the default ESM loader. Received protocol '{other}:'"
            );
            return Err(throw_error(cx, "ERR_UNSUPPORTED_ESM_URL_SCHEME", &message));
        }
    }
    let path = get_url_path(cx, &url)?;
    let keeps_links = resolve::preserves_symlinks(cx, false);
    match if keeps_links { path.metadata().map(|_| path.clone()) } else { path.canonicalize() } {
        Ok(real) if !real.is_dir() => Ok(format!("{}{}", create_file_url(&real), &url[url::Position::AfterPath..])),
        _ if !must_exist => Ok(url.into()),
        Ok(_) => Err(missing(
            cx,
            "ERR_UNSUPPORTED_DIR_IMPORT",
            format!("Directory import '{}' is not supported resolving ES modules", path.display()),
        )),
        Err(_) => Err(missing(cx, "ERR_MODULE_NOT_FOUND", format!("Cannot find module '{}'", path.display()))),
    }
}

pub fn get_path(name: &str) -> PathBuf {
    Url::parse(name).ok().and_then(|url| url.to_file_path().ok()).unwrap_or_default()
}

pub fn get_data_url_body(name: &str) -> Option<Vec<u8>> {
    let (kind, body) = name.strip_prefix("data:")?.split_once(',')?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(body).collect();
    Some(if kind.ends_with(";base64") { crate::node::encoding::from_base64(&bytes) } else { bytes })
}

fn load(cx: &mut Context, name: &str, kind: Option<&str>) -> JsResult<Loaded> {
    if let Some(source) = cx.get_extension::<State>().pending_sources.take() {
        return Ok(Loaded::Source(source));
    }
    if name.starts_with("node:") {
        return run(cx, name).map(|_| Loaded::Hosted { is_pure: true });
    }
    let (path, data) = (get_path(name), get_data_url_body(name));
    let Some(kind) = kind else {
        if let Some(data) = data {
            let media_type = name["data:".len()..].split([';', ',']).next().unwrap_or_default().trim();
            if !["text/javascript", "application/javascript"].iter().any(|known| media_type.eq_ignore_ascii_case(known))
            {
                let message = format!("Unknown module format: {media_type} for URL {name}");
                return Err(throw_coded(cx, Intrinsic::RangeErrorPrototype, "ERR_UNKNOWN_MODULE_FORMAT", &message));
            }
            return Ok(Loaded::Source(Source::new(name, source::decode(data))));
        }
        if path.extension().is_some_and(|extension| extension == "json") {
            return Err(throw_type_error(
                cx,
                "ERR_IMPORT_ATTRIBUTE_MISSING",
                &format!("Module \"{name}\" needs an import attribute of \"type: json\""),
            ));
        }
        let format = source::format_of(cx, &path)?;
        let is_common = format == Format::CommonJs || (format == Format::Either && commonjs::prepare(cx, &path)?);
        return if is_common {
            Ok(Loaded::Hosted { is_pure: false })
        } else {
            source::read(cx, &path, name).map(Loaded::Source)
        };
    };
    let bytes = data.map_or_else(|| std::fs::read(&path), Ok).or_throw(cx, "open", &[&path])?;
    match kind {
        "bytes" => create_immutable_array(cx, &bytes).map(Loaded::Value),
        "json" => source::parse_json_file(cx, &source::decode(bytes), &path).map(Loaded::Value),
        "text" => decode_utf8(cx, source::decode(bytes).as_bytes()).map(|text| Loaded::Value(text.into())),
        other => Err(throw_type_error(
            cx,
            "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED",
            &format!("Import attribute \"type\" with value \"{other}\" is not supported"),
        )),
    }
}

fn create_immutable_array(cx: &mut Context, contents: &[u8]) -> JsResult<Value> {
    cx.reserve(contents.len())?;
    let mut buffer = Buffer::from_bytes(Bytes::new(cx, contents.len(), false), contents.len(), None);
    buffer.get_contents().iter().zip(contents).for_each(|(to, &byte)| to.set(byte));
    buffer.is_immutable = true;
    let [for_buffer, for_array] =
        [Intrinsic::ArrayBufferPrototype, Intrinsic::Uint8ArrayPrototype].map(|intrinsic| cx.get_intrinsic(intrinsic));
    let buffer = Instance::new(cx, for_buffer, buffer);
    Ok(TypedArray::create(cx, for_array, ElementType::Uint8, buffer, 0, Some(contents.len())).into())
}

fn run(cx: &mut Context, name: &str) -> JsResult<Value> {
    if name.starts_with("node:") {
        return builtin::require_public(cx, name);
    }
    let request = get_path(name).into_value(cx);
    super::module_class::invoke(cx, "_load", &[request, Value::UNDEFINED, Value::FALSE])
}

fn initialize_import_meta(cx: &mut Context, name: &str, meta: Obj) {
    static RESOLVE: NativeFn = NativeFn::new(
        "resolve",
        1,
        code!(|cx, _, args| {
            let (specifier, referrer) = (args.get(0).coerce_to_string(cx)?, args.get_captured(0).to_display_string(cx));
            resolve_url(cx, &specifier, Some(&referrer), false)?
        }),
    );
    let (path, url) = (get_path(name), name.into_value(cx));
    if let Some(directory) = path.parent() {
        fill!(cx, meta, "dirname" => directory, "filename" => &*path);
    }
    let is_main = cx.get_extension::<State>().main.borrow().as_deref() == Some(name);
    fill!(cx, meta, "main" => is_main, "resolve" => RESOLVE.instantiate(cx, [url, Value::UNDEFINED]), "url" => url);
}

/// The module of this name, with this text unless it has been loaded already.
fn with_text(cx: &mut Context, name: String, text: &[u8]) -> JsResult<ModuleRef> {
    let state = cx.get_extension::<State>();
    state.pending_sources.replace(Some(Source::from_wtf8(&name, text.into(), Rc::default())));
    let module = cx.get_or_load_module(name, None);
    state.pending_sources.take();
    module
}

/// Starts the program's main module.
pub fn start(cx: &mut Context, source: &Source) -> JsResult<promise::PromiseRef> {
    let name = String::from(create_file_url(Path::new(&source.name)));
    cx.get_extension::<State>().main.replace(Some(name.clone()));
    with_text(cx, name, source.text()).and_then(|module| cx.run_module(module))
}

/// What `require` returns for an ES module.
pub fn require(cx: &mut Context, source: &Source) -> JsResult<Value> {
    let (path, name) = (&source.name, String::from(create_file_url(Path::new(&source.name))));
    let namespace_of = |cx: &mut Context, name, text: &[u8]| match with_text(cx, name, text)
        .and_then(|module| cx.run_module_now(module))?
    {
        Readiness::Ran(namespace) => Ok(namespace),
        Readiness::Running => {
            Err(throw_error(cx, "ERR_REQUIRE_CYCLE_MODULE", &format!("Cannot require() ES Module {path} in a cycle.")))
        }
        Readiness::Asynchronous => Err(throw_error(
            cx,
            "ERR_REQUIRE_ASYNC_MODULE",
            &format!(
                "require() cannot be used on an ESM graph with top-level await. Use import() instead.\n  Requiring {path}"
            ),
        )),
    };
    let namespace = namespace_of(cx, name.clone(), source.text())?;
    if namespace.has_property(cx, "module.exports")? {
        return namespace.get(cx, "module.exports");
    }
    if !namespace.has_property(cx, "default")? || namespace.has_property(cx, "__esModule")? {
        return Ok(namespace.into());
    }
    // Code compiled from ES modules to CommonJS looks for this mark before it takes the default export.
    let facade = format!("export * from {name:?}; export {{ default }} from {name:?}; export const __esModule = true;");
    namespace_of(cx, format!("{name}#required"), facade.as_bytes()).map(Value::from)
}
