//! Conversions between paths and `file:` URLs.

use super::{Url, require_valid, throw_invalid_url};
use crate::native::errors::throw_type_error;
use crate::native::*;
use crate::node::path::{Style, to_absolute};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}')
    .add(b'~');

pub const EXPORTS: &[Prop] = &[
    function!("fileURLToPath", 1, |cx, args| if args.get(1).get_boolean_option(cx, "windows")? {
        parse_argument(cx, args.get(0)).and_then(|url| get_windows_path(cx, &url)).map(PathBuf::from)?
    } else {
        file_url_to_path(cx, args.get(0))?
    }),
    function!("fileURLToPathBuffer", 1, |cx, args| {
        let path = file_url_to_path(cx, args.get(0))?;
        crate::node::buffer::from_bytes(cx, path.as_os_str().as_encoded_bytes())?
    }),
    function!("pathToFileURL", 1, |cx, args| {
        let path = args.get(0).require_text(cx, "path")?;
        let url = if args.get(1).get_boolean_option(cx, "windows")? {
            create_windows_url(&path).ok_or_else(|| throw_invalid_url(cx, args.get(0)))?
        } else {
            create_file_url(Path::new(&path))
        };
        Url::wrap(cx, url)
    }),
];

/// `path` is absolute, and its separator is a slash.
fn create_url(host: &str, path: &[u8], is_directory: bool) -> Option<url::Url> {
    let suffix = if is_directory && !path.ends_with(b"/") { "/" } else { "" };
    url::Url::parse(&format!("file://{host}{}{suffix}", percent_encode(path, ESCAPED))).ok()
}

pub fn create_file_url(path: &Path) -> url::Url {
    let is_directory = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    create_url("", to_absolute(path).as_os_str().as_encoded_bytes(), is_directory).expect("an escaped path is valid")
}

fn create_windows_url(path: &str) -> Option<url::Url> {
    let is_directory = path.ends_with(['\\', '/']);
    let path = path.strip_prefix(r"\\?\").filter(|rest| !rest.starts_with(r"UNC\")).unwrap_or(path);
    match path.strip_prefix(r"\\?\UNC\").or(path.strip_prefix(r"\\")) {
        Some(share) => {
            let (host, rest) = share.split_at(share.find('\\')?);
            let host = host.split(['#', '?', '/']).next()?;
            create_url(host, rest.replace('\\', "/").as_bytes(), is_directory)
        }
        None => {
            let resolved = Style::<true>::resolve(&[path.into()], None).replace('\\', "/");
            create_url("", format!("/{}", resolved.trim_start_matches('/')).as_bytes(), is_directory)
        }
    }
}

/// Throws unless `url` is a `file:` URL whose path has none of `encoded_separators`.
fn check_url(cx: &mut Context, url: &url::Url, encoded_separators: &[&str], description: &str) -> JsResult<()> {
    if url.scheme() != "file" {
        return Err(throw_type_error(cx, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file"));
    }
    let path = url.path().to_ascii_lowercase();
    if encoded_separators.iter().any(|separator| path.contains(separator)) {
        return Err(throw_invalid_path(cx, url, &format!("must not include encoded {description} characters"))?);
    }
    Ok(())
}

fn throw_invalid_path(cx: &mut Context, url: &url::Url, problem: &str) -> JsResult<Abrupt> {
    let abrupt = throw_type_error(cx, "ERR_INVALID_FILE_URL_PATH", &format!("File URL path {problem}"));
    let error = cx.catch(abrupt)?.to_object(cx)?;
    fill!(cx, error, "input" => Url::wrap(cx, url.clone()));
    Ok(cx.throw(error))
}

pub fn get_url_path(cx: &mut Context, url: &url::Url) -> JsResult<PathBuf> {
    check_url(cx, url, &["%2f"], "/")?;
    let message = format!("File URL host must be \"localhost\" or empty on {}", crate::node::os::PLATFORM);
    url.to_file_path().map_err(|()| throw_type_error(cx, "ERR_INVALID_FILE_URL_HOST", &message))
}

fn get_windows_path(cx: &mut Context, url: &url::Url) -> JsResult<String> {
    check_url(cx, url, &["%2f", "%5c"], r"\ or /")?;
    let path = percent_decode_str(url.path()).decode_utf8_lossy().replace('/', r"\");
    match (url.host_str(), path.as_bytes()) {
        (Some(host), _) => Ok(format!(r"\\{}{path}", url::quirks::domain_to_unicode(host))),
        (None, [_, letter, b':', ..]) if letter.is_ascii_alphabetic() => Ok(path[1..].into()),
        _ => Err(throw_invalid_path(cx, url, "must be absolute")?),
    }
}

fn parse_argument(cx: &mut Context, url: Value) -> JsResult<url::Url> {
    let text = if url.is_object() { url.get(cx, "href")? } else { url };
    if !text.is_string() {
        return Err(throw_invalid_type(cx, "path", "of type string or an instance of URL", url));
    }
    require_valid(cx, text, Value::UNDEFINED)
}

pub fn file_url_to_path(cx: &mut Context, url: Value) -> JsResult<PathBuf> {
    parse_argument(cx, url).and_then(|url| get_url_path(cx, &url))
}
