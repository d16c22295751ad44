//! The `path` module, for POSIX and for Windows.

use crate::builtin;
use crate::native::*;
use std::path::{Path, PathBuf};

/// Most paths fit, so that the buffer does not grow.
const INITIAL_CAPACITY: usize = 128;

pub struct Style<const WINDOWS: bool>;
pub type Posix = Style<false>;

/// Resolved against the working directory, and normalized.
pub fn to_absolute(path: &Path) -> PathBuf {
    Posix::resolve(&[path.to_string_lossy().into_owned()], None).into()
}

pub fn dirname(path: &str) -> &str {
    Posix::dirname(path)
}

fn get_extension(name: &str) -> &str {
    name.bytes().rposition(|byte| byte == b'.').filter(|&dot| dot > 0 && name != "..").map_or("", |dot| &name[dot..])
}

/// Appends a string argument to `text` without an intermediate copy.
fn append_argument(cx: &mut Context, text: &mut String, value: Value) -> JsResult<()> {
    let flat = value.require_string(cx, "path")?.to_flat(cx);
    *text += &borrow_text(flat.as_units());
    Ok(())
}

/// Returns the part of a string argument that `select` chooses.
fn select_part(cx: &mut Context, value: Value, select: impl FnOnce(&str) -> &str) -> JsResult<Value> {
    let flat = value.require_string(cx, "path")?.to_flat(cx);
    Ok(select(&borrow_text(flat.as_units())).into_value(cx))
}

/// Whether a name starts with that of a Windows device and a colon, as `CON:` does.
fn is_reserved_name(name: &str) -> bool {
    name.split_once(':').is_some_and(|(stem, _)| {
        let stem = stem.to_ascii_uppercase();
        let number = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
        ["CON", "PRN", "AUX", "NUL"].contains(&&*stem)
            || number.is_some_and(|digit| digit.chars().count() == 1 && "123456789¹²³".contains(digit))
    })
}

/// A path's drive or share, which only Windows has, and what follows it.
struct Parts<'p> {
    device: &'p str,
    is_absolute: bool,
    rest: &'p str,
}

impl<const WINDOWS: bool> Style<WINDOWS> {
    const SEPARATOR: &str = if WINDOWS { "\\" } else { "/" };
    const SEPARATORS: [char; 2] = ['/', if WINDOWS { '\\' } else { '/' }];

    pub const EXPORTS: &[Prop] = &[
        function!("resolve", 0, |cx, args| {
            let paths = args.iter().enumerate().map(|(index, path)| {
                path.as_string()
                    .map(|path| path.to_utf8(cx))
                    .map_or_else(|| path.require_text(cx, &format!("paths[{index}]")), Ok)
            });
            let paths = paths.collect::<JsResult<Vec<_>>>()?;
            Self::resolve(&paths, Self::get_working_directory(cx, &paths)?)
        }),
        function!("normalize", 1, |cx, args| Self::normalize(&args.get(0).require_text(cx, "path")?)),
        function!("isAbsolute", 1, |cx, args| Self::split_parts(&args.get(0).require_text(cx, "path")?).is_absolute),
        function!("join", 0, |cx, args| Self::join(cx, &args)?),
        function!("relative", 2, |cx, args| {
            let mut resolved = |index, name| {
                args.get(index)
                    .require_text(cx, name)
                    .map(|path| [path])
                    .and_then(|path| Ok(Self::resolve(&path, Self::get_working_directory(cx, &path)?)))
            };
            Self::relative(&resolved(0, "from")?, &resolved(1, "to")?)
        }),
        function!("toNamespacedPath", 1, |cx, args| match args
            .get(0)
            .as_string()
            .filter(|path| WINDOWS && !path.is_empty())
        {
            None => args.get(0),
            Some(path) => match Self::resolve(&[path.to_utf8(cx)], None) {
                path if path.get(1..3) == Some(":\\") => format!("\\\\?\\{path}").into_value(cx),
                path if path.starts_with("\\\\") && !path[2..].starts_with(['?', '.']) =>
                    format!("\\\\?\\UNC{}", &path[1..]).into_value(cx),
                path => path.into_value(cx),
            },
        }),
        function!("dirname", 1, |cx, args| select_part(cx, args.get(0), Self::dirname)?),
        function!("basename", 2, |cx, args| {
            let (path, suffix) = (
                args.get(0).require_text(cx, "path")?,
                (!args.get(1).is_undefined())
                    .then(|| args.get(1).require_text(cx, "suffix"))
                    .transpose()?
                    .unwrap_or_default(),
            );
            let name = Self::split(&path).1;
            name.strip_suffix(&suffix).filter(|stem| !stem.is_empty() || path == suffix).unwrap_or(name).to_owned()
        }),
        function!("extname", 1, |cx, args| select_part(cx, args.get(0), |path| get_extension(Self::split(path).1))?),
        function!("format", 1, |cx, args| Self::format(cx, args.get(0))?),
        function!("parse", 1, |cx, args| {
            let path = args.get(0).require_text(cx, "path")?;
            let (directory, base) = Self::split(&path);
            object!(cx, "root" => Self::get_root(&path), "dir" => directory, "base" => base, "ext" => get_extension(base), "name" => &base[..base.len() - get_extension(base).len()])
        }),
        deferred!("matchesGlob", |cx| builtin::get_export(
            cx,
            "internal/glob",
            if WINDOWS { "matchesWindowsGlob" } else { "matchesGlob" }
        )?),
        value!("sep", |cx| Self::SEPARATOR),
        value!("delimiter", |cx| if WINDOWS { ";" } else { ":" }),
        value!("win32", |cx| builtin::require(cx, "path/win32").ok()),
        value!("posix", |cx| builtin::require(cx, "path/posix").ok()),
    ];

    /// What `process.cwd` returns, which tests replace, if these paths need it.
    fn get_working_directory(cx: &mut Context, paths: &[String]) -> JsResult<Option<String>> {
        let needs = !paths.iter().any(|path| Self::split_parts(path).is_absolute);
        needs.then(|| builtin::require(cx, "process")?.invoke(cx, "cwd", &[])?.coerce_to_string(cx)).transpose()
    }

    fn split_parts(path: &str) -> Parts<'_> {
        let share = || {
            let (server, rest) =
                path.strip_prefix(Self::SEPARATORS)?.strip_prefix(Self::SEPARATORS)?.split_once(Self::SEPARATORS)?;
            let rest = rest.trim_start_matches(Self::SEPARATORS);
            let name = rest.split(Self::SEPARATORS).next()?;
            (!server.is_empty() && !name.is_empty()).then(|| path.len() - rest.len() + name.len())
        };
        let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        let (device, rest) = path.split_at(if !WINDOWS {
            0
        } else if has_drive {
            2
        } else {
            share().unwrap_or(0)
        });
        Parts { device, is_absolute: device.len() > 2 || rest.starts_with(Self::SEPARATORS), rest }
    }

    fn is_separator(byte: u8) -> bool {
        byte == b'/' || WINDOWS && byte == b'\\'
    }

    fn find_last_separator(path: &str) -> Option<usize> {
        path.bytes().rposition(Self::is_separator)
    }

    /// Like `path.split(Self::SEPARATORS)`, but does not decode characters.
    fn split_names(path: &str) -> impl Iterator<Item = &str> {
        let mut start = 0;
        path.as_bytes().split(|&byte| Self::is_separator(byte)).map(move |name| {
            start += name.len() + 1;
            &path[start - name.len() - 1..start - 1]
        })
    }

    /// Like [`Self::split_parts`], but the device of a path in the namespace `\\?` or `\\.` is only that prefix.
    fn split_device(path: &str) -> Parts<'_> {
        let parts = Self::split_parts(path);
        match parts.device.as_bytes() {
            [_, _, b'?' | b'.', b'/' | b'\\', ..] => Parts { device: &path[..3], is_absolute: true, rest: &path[3..] },
            _ => parts,
        }
    }

    fn get_root(path: &str) -> &str {
        let Parts { device, rest, .. } = Self::split_parts(path);
        &path[..device.len() + usize::from(rest.starts_with(Self::SEPARATORS))]
    }

    /// The directory as `parse` returns it, and the last name.
    fn split(path: &str) -> (&str, &str) {
        let root = Self::get_root(path).len();
        let trimmed = path[root..].trim_end_matches(Self::SEPARATORS);
        Self::find_last_separator(trimmed)
            .map_or((&path[..root], trimmed), |at| (&path[..root + at], &trimmed[at + 1..]))
    }

    fn dirname(path: &str) -> &str {
        match Self::split(path) {
            ("", _) => ".",
            ("/", name) if !WINDOWS && !name.is_empty() && path.starts_with("//") => "//",
            (directory, _) => directory,
        }
    }

    /// Joins the parts, without `.` and with as few `..` as can be.
    fn join_parts<'p>(device: &str, is_absolute: bool, pieces: impl Iterator<Item = &'p str>) -> String {
        let mut text = String::with_capacity(INITIAL_CAPACITY);
        if device.starts_with(Self::SEPARATORS) {
            text += Self::SEPARATOR;
            for name in device.split(Self::SEPARATORS).filter(|name| !name.is_empty()) {
                text.extend([Self::SEPARATOR, name]);
            }
        } else {
            text += device;
        }
        if is_absolute {
            text += Self::SEPARATOR;
        }
        let root_length = text.len();
        let mut removable_count = 0usize;
        for name in pieces.flat_map(Self::split_names) {
            match name {
                "" | "." => {}
                ".." if removable_count > 0 => {
                    removable_count -= 1;
                    text.truncate(root_length + Self::find_last_separator(&text[root_length..]).unwrap_or(0));
                }
                ".." if is_absolute => {}
                _ => {
                    if text.len() > root_length {
                        text += Self::SEPARATOR;
                    }
                    text += name;
                    removable_count += usize::from(name != "..");
                }
            }
        }
        if !is_absolute && text.len() == root_length {
            text.push('.');
        }
        text
    }

    fn join(cx: &mut Context, paths: &[Value]) -> JsResult<String> {
        let mut text = String::with_capacity(INITIAL_CAPACITY);
        for &path in paths.iter().filter(|path| !path.as_string().is_some_and(Str::is_empty)) {
            if !text.is_empty() {
                // Separators that are joined must not form the start of a share.
                if WINDOWS && text.trim_start_matches(Self::SEPARATORS).is_empty() {
                    text = r"\\".into();
                }
                text += Self::SEPARATOR;
            }
            append_argument(cx, &mut text, path)?;
        }
        let is_verbatim = WINDOWS && text.split('\\').any(is_reserved_name);
        Ok(if is_verbatim { text.replace('/', "\\") } else { Self::normalize(&text) })
    }

    fn normalize(path: &str) -> String {
        let Parts { device, is_absolute, rest } = Self::split_device(path);
        let mut text = Self::join_parts(device, is_absolute, [rest].into_iter());
        // A relative path must not come to start with a drive or a device.
        if WINDOWS && !is_absolute && device.is_empty() {
            let has_final_colon = path.split(Self::SEPARATORS).any(|name| name.ends_with(':'));
            if has_final_colon || is_reserved_name(path) || !Self::split_parts(&text).device.is_empty() {
                text.insert_str(0, ".\\");
            }
        }
        if rest.ends_with(Self::SEPARATORS) && !text.ends_with(Self::SEPARATOR) { text + Self::SEPARATOR } else { text }
    }

    pub fn resolve(paths: &[String], directory: Option<String>) -> String {
        let (mut device, mut is_absolute, mut pieces) = ("", false, Vec::new());
        let is_rooted = paths.iter().any(|path| Self::split_parts(path).is_absolute);
        let directory = directory.or_else(|| {
            (!is_rooted).then(|| std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned())
        });
        for parts in paths.iter().rev().chain(&directory).map(|path| Self::split_device(path)) {
            if device.is_empty() {
                device = parts.device;
            }
            if !is_absolute && (parts.device.is_empty() || parts.device.eq_ignore_ascii_case(device)) {
                pieces.push(parts.rest);
                is_absolute = parts.is_absolute;
            }
        }
        Self::join_parts(device, is_absolute, pieces.into_iter().rev())
    }

    /// Both are resolved.
    fn relative(from: &str, to: &str) -> String {
        let whole = to;
        let [from, to] =
            [from, to].map(|path| path.split(Self::SEPARATORS).filter(|name| !name.is_empty()).collect::<Vec<_>>());
        let is_same = |one: &str, other: &str| one == other || (WINDOWS && one.to_lowercase() == other.to_lowercase());
        let shared = from.iter().zip(&to).take_while(|(one, other)| is_same(one, other)).count();
        if shared == 0 && !Self::split_parts(whole).device.is_empty() {
            return whole.into();
        }
        [&vec![".."; from.len() - shared], &to[shared..]].concat().join(Self::SEPARATOR)
    }

    fn format(cx: &mut Context, parts: Value) -> JsResult<String> {
        if !parts.is_object() {
            return Err(throw_invalid_type(cx, "pathObject", "of type object", parts));
        }
        let mut part = |name| {
            parts
                .get(cx, name)
                .and_then(|value| if value.to_boolean() { value.coerce_to_string(cx) } else { Ok(String::new()) })
        };
        let (directory, root, mut base, name, extension) =
            (part("dir")?, part("root")?, part("base")?, part("name")?, part("ext")?);
        if base.is_empty() {
            base = name + if extension.is_empty() || extension.starts_with('.') { "" } else { "." } + &extension;
        }
        Ok(if directory.is_empty() || directory == root { root + &base } else { directory + Self::SEPARATOR + &base })
    }
}
