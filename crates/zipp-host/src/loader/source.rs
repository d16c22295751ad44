//! Reading a file as source text, and deciding what kind of module it is.

use crate::native::errors::{System, throw_error};
use crate::native::*;
use hashbrown::HashMap;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use zipp_syntax::{Goal, Source, typescript};
use zipp_vm::Trace;

const COMMON_JS: Goal = Goal::FunctionBody(&["exports", "require", "module", "__filename", "__dirname"]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    CommonJs,
    Module,
    /// CommonJS, unless it parses only as a module.
    Either,
}

pub fn decode(bytes: Vec<u8>) -> String {
    let mut text =
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    text
}

pub fn read_text(cx: &mut Context, path: &Path) -> JsResult<String> {
    std::fs::read(path).or_throw(cx, "open", &[path]).map(decode)
}

/// The file's JavaScript, under the name that errors show.
pub fn read(cx: &mut Context, path: &Path, name: &str) -> JsResult<Rc<Source>> {
    let text = read_text(cx, path)?;
    let is_typed =
        path.extension().is_some_and(|extension| ["ts", "mts", "cts"].iter().any(|typed| extension == *typed));
    Ok(Source::new(name, if is_typed { erase_types(cx, name, text)? } else { text }))
}

pub fn erase_types(cx: &mut Context, name: &str, text: String) -> JsResult<String> {
    let fault = match typescript::erase_types(&text, cx.get_compile_options().parse.stack_limit) {
        Ok(erased) => return Ok(erased),
        Err(fault) => fault,
    };
    let abrupt = cx.throw_early_error(&fault, &Source::new(name, text));
    let (error, is_valid) = (cx.catch(abrupt)?.to_object(cx)?, fault.message.starts_with(typescript::UNSUPPORTED));
    fill!(cx, error, "code" => if is_valid { "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX" } else { "ERR_INVALID_TYPESCRIPT_SYNTAX" });
    Err(cx.throw(error))
}

pub fn parse_json(cx: &mut Context, text: &[u8]) -> JsResult<Value> {
    let (text, parse) = (decode_utf8(cx, text)?, cx.library.parse_json.instantiate(cx, Default::default()));
    Value::from(parse).call(cx, Value::UNDEFINED, &[text.into()])
}

/// The message of a syntax error starts with `path`.
pub fn parse_json_file(cx: &mut Context, text: &str, path: &Path) -> JsResult<Value> {
    let parsed = parse_json(cx, text.as_bytes());
    cx.catch_completion(parsed)?.or_else(|error| {
        let message = format!("{}: {}", path.display(), error.get(cx, "message")?.to_display_string(cx)).into_value(cx);
        error.to_object(cx)?.set(cx, "message", message)?;
        Err(cx.throw(error))
    })
}

/// The format that each directory's nearest `package.json` specifies.
#[derive(Default, Trace)]
struct Scopes(RefCell<HashMap<PathBuf, Format>>);

fn get_package_format(cx: &mut Context, directory: Option<&Path>) -> JsResult<Format> {
    let Some(directory) = directory.filter(|directory| !directory.ends_with("node_modules")) else {
        return Ok(Format::Either);
    };
    let (scopes, manifest) = (cx.get_extension::<Scopes>(), directory.join("package.json"));
    if let Some(&known) = scopes.0.borrow().get(directory) {
        return Ok(known);
    }
    let format = match std::fs::read(&manifest).map(decode) {
        Err(_) => get_package_format(cx, directory.parent())?,
        Ok(text) => {
            let parsed = parse_json(cx, text.as_bytes());
            let message = format!("Invalid package config {}.", manifest.display());
            let parsed =
                cx.catch_completion(parsed)?.map_err(|_| throw_error(cx, "ERR_INVALID_PACKAGE_CONFIG", &message))?;
            let key = "type".into_key(cx);
            let own = parsed.as_object().map(|object| object.get_own_property(cx, key)).transpose()?.flatten();
            match &*own.map(|own| own.value.to_display_string(cx)).unwrap_or_default() {
                "module" => Format::Module,
                "commonjs" => Format::CommonJs,
                _ => Format::Either,
            }
        }
    };
    scopes.0.borrow_mut().insert(directory.into(), format);
    Ok(format)
}

pub fn format_by_extension(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()? {
        "mjs" | "mts" => Some(Format::Module),
        "cjs" | "cts" => Some(Format::CommonJs),
        _ => None,
    }
}

pub fn format_of(cx: &mut Context, path: &Path) -> JsResult<Format> {
    format_by_extension(path).map_or_else(|| get_package_format(cx, path.parent()), Ok)
}

pub fn run_script(cx: &mut Context, source: &Rc<Source>) -> JsResult<Value> {
    cx.compile_file(source, Goal::Script)?.call(cx, cx.realm.get_global().into(), &[])
}

/// The function that runs a CommonJS module, or `None` if the source is to be taken as an ES module.
pub fn compile_common_js(cx: &mut Context, source: &Rc<Source>, format: Format) -> JsResult<Option<Value>> {
    compile_unless_module(cx, source, COMMON_JS, format)
}

pub fn compile_unless_module(
    cx: &mut Context,
    source: &Rc<Source>,
    goal: Goal,
    format: Format,
) -> JsResult<Option<Value>> {
    match format {
        Format::Module => Ok(None),
        Format::CommonJs => cx.compile_file(source, goal).map(Some),
        Format::Either => cx.compile_unless_module(source, goal),
    }
}
