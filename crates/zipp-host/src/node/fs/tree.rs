//! Directories and links: listing, making, moving, copying and removing.

use super::stats::{check_result, create_dirent};
use super::{Arguments, MAX_INLINE_SIZE, parse_mode};
use crate::native::errors::{System, throw_error};
use crate::native::*;
use crate::node::encoding::to_data;
use crate::node::path::to_absolute;
use crate::node::process::warnings::emit_deprecation;
use rustix::fs::{Access, FileType, Mode, OFlags};
use rustix::io::Errno;
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

fn encode_name(cx: &mut Context, name: &Path, encoding: Value) -> JsResult<Value> {
    if encoding.is_string() { to_data(cx, name.as_os_str().as_bytes(), encoding) } else { Ok(name.into_value(cx)) }
}

pub(super) fn exists(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let path = arguments.get_path(cx, 0, "path");
    match cx.catch_completion(path)? {
        Ok(path) => return Ok(rustix::fs::access(path, Access::EXISTS).is_ok().into()),
        Err(error) if error.get_option(cx, "code")?.to_display_string(cx) == "ERR_INVALID_ARG_TYPE" => {
            emit_deprecation(cx, "DEP0187", "Passing invalid argument types to fs.existsSync is deprecated")?
        }
        Err(_) => {}
    }
    Ok(Value::FALSE)
}

pub(super) fn access(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (path, mode) = (arguments.get_path(cx, 0, "path")?, parse_copy_mode(cx, arguments.get(1))?);
    check_result(cx, rustix::fs::access(&path, Access::from_bits_truncate(mode as _)), "access", &[&path])
}

pub(super) fn realpath(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (path, encoding) = (arguments.get_path(cx, 0, "path")?, arguments.get_encoding(cx, 1)?);
    let result = Path::new(".").join(&path).canonicalize();
    // A link such as /dev/stdin may lead to a pipe or a socket, whose name is not a path.
    let resolve_links = || {
        std::iter::successors(Some(path.clone()), |link| {
            Some(link.parent()?.canonicalize().ok()?.join(link.read_link().ok()?))
        })
        .last()
    };
    result
        .or_else(|error| path.exists().then(resolve_links).flatten().ok_or(error))
        .or_throw(cx, "realpath", &[&path])
        .and_then(|real| encode_name(cx, &real, encoding))
}

pub(super) fn readlink(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (path, encoding) = (arguments.get_path(cx, 0, "path")?, arguments.get_encoding(cx, 1)?);
    path.read_link().or_throw(cx, "readlink", &[&path]).and_then(|target| encode_name(cx, &target, encoding))
}

/// In the order of their bytes.
fn read_entries(directory: &Path) -> Result<Vec<(OsString, FileType)>, Errno> {
    let opened = rustix::fs::open(directory, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let all = rustix::fs::Dir::new(opened)?.collect::<Result<Vec<_>, _>>()?;
    let described = all.iter().map(|entry| (OsStr::from_bytes(entry.file_name().to_bytes()), entry.file_type()));
    let typed = described.filter(|(name, _)| *name != "." && *name != "..").map(|(name, kind)| match kind {
        FileType::Unknown => (
            name.into(),
            directory.join(name).symlink_metadata().map_or(kind, |data| FileType::from_raw_mode(data.mode() as _)),
        ),
        _ => (name.into(), kind),
    });
    let mut list: Vec<(OsString, _)> = typed.collect();
    list.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    Ok(list)
}

/// The entries of one directory, whose path is also given relative to the root of the traversal.
struct Listing {
    directory: PathBuf,
    relative_path: PathBuf,
    entries: Vec<(OsString, FileType)>,
}

/// Lists `root`, and then its descendants in breadth-first order if `is_recursive` is set.
fn list_directories(root: PathBuf, is_recursive: bool) -> Result<Vec<Listing>, (Errno, PathBuf)> {
    let mut pending = VecDeque::from([(root, PathBuf::new())]);
    let mut listings = Vec::new();
    while let Some((directory, relative_path)) = pending.pop_front() {
        let entries = read_entries(&directory).map_err(|errno| (errno, directory.clone()))?;
        for (name, kind) in entries.iter().filter(|_| is_recursive) {
            if *kind == FileType::Directory || *kind == FileType::Symlink && directory.join(name).is_dir() {
                pending.push_back((directory.join(name), relative_path.join(name)));
            }
        }
        listings.push(Listing { directory, relative_path, entries });
    }
    Ok(listings)
}

pub(super) fn readdir(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let root = arguments.get_path(cx, 0, "path")?;
    arguments.get_encoding(cx, 1)?;
    let is_typed = arguments.get(1).get_boolean_option(cx, "withFileTypes")?;
    let is_recursive = arguments.get(1).get_boolean_option(cx, "recursive")?;
    let is_large = || root.metadata().is_ok_and(|metadata| metadata.len() > MAX_INLINE_SIZE as u64);
    let may_block = arguments.is_async() && (is_recursive || is_large());
    let list = move || list_directories(root, is_recursive);
    arguments.run_work(cx, may_block, list, move |cx, arguments, result| {
        let encoding = arguments.get_encoding(cx, 1)?;
        let listings = result.or_else(|(errno, path)| Err(errno).or_throw(cx, "scandir", &[&path]))?;
        let mut items = ValueList::new();
        for Listing { directory, relative_path, entries } in listings {
            cx.poll()?;
            for (name, kind) in entries {
                let name =
                    encode_name(cx, &if is_typed { PathBuf::from(name) } else { relative_path.join(name) }, encoding)?;
                let item = if is_typed { create_dirent(cx, name, &directory, kind).into() } else { name };
                items.push(cx, item);
            }
        }
        Ok(items.into_value(cx))
    })
}

pub(super) fn mkdir(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (path, options) = (arguments.get_path(cx, 0, "path")?, arguments.get(1));
    let mode = if options.is_object() { options.get(cx, "mode")? } else { options };
    let mode = parse_mode(cx, mode, 0o777)?;
    let recursive = options.get_option(cx, "recursive")?;
    let is_deep = !recursive.is_undefined() && recursive.require_boolean(cx, "options.recursive")?;
    let first = path.ancestors().take_while(|path| is_deep && !path.as_os_str().is_empty() && !path.exists()).last();
    DirBuilder::new().mode(mode).recursive(is_deep).create(&path).or_throw(cx, "mkdir", &[&path])?;
    Ok(first.map(to_absolute).into_value(cx))
}

pub(super) fn mkdtemp(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    const TEMP_NAME_ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    let (prefix, encoding) = (arguments.get_path(cx, 0, "prefix")?, arguments.get_encoding(cx, 1)?);
    loop {
        let (mut path, mut random) = (prefix.clone().into_os_string(), [0; 6]);
        crate::node::crypto::fill_random(cx, &mut random)?;
        path.push(OsStr::from_bytes(
            &random.map(|byte| TEMP_NAME_ALPHABET[usize::from(byte) % TEMP_NAME_ALPHABET.len()]),
        ));
        match DirBuilder::new().mode(0o700).create(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => {
                return result
                    .or_throw(cx, "mkdtemp", &[path.as_ref()])
                    .and_then(|()| encode_name(cx, path.as_ref(), encoding));
            }
        }
    }
}

pub(super) fn rmdir(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let recursive = arguments.get(1).get_option(cx, "recursive")?;
    if !recursive.is_undefined() {
        return Err(throw_invalid_value(cx, "options.recursive", "is no longer supported", recursive));
    }
    arguments.get_path(cx, 0, "path").and_then(|path| check_result(cx, fs::remove_dir(&path), "rmdir", &[&path]))
}

pub(super) fn unlink(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    arguments.get_path(cx, 0, "path").and_then(|path| check_result(cx, fs::remove_file(&path), "unlink", &[&path]))
}

#[derive(Default)]
struct RemoveOptions {
    force: bool,
    recursive: bool,
    max_retries: u32,
    retry_delay: Duration,
}

fn parse_remove_options(cx: &mut Context, options: Value) -> JsResult<RemoveOptions> {
    let mut parsed = RemoveOptions { retry_delay: Duration::from_millis(100), ..RemoveOptions::default() };
    if options.is_undefined() {
        return Ok(parsed);
    }
    let object = options.as_object().ok_or_else(|| throw_invalid_type(cx, "options", "of type object", options))?;
    for key in get_keys(cx, object)?.iter() {
        let name = key.coerce_to_string(cx)?;
        let value = object.get(cx, &*name)?;
        let label = format!("options.{name}");
        match &*name {
            "force" => parsed.force = value.require_boolean(cx, &label)?,
            "recursive" => parsed.recursive = value.require_boolean(cx, &label)?,
            "maxRetries" => parsed.max_retries = value.require_integer(cx, &label, 0..=u32::MAX.into())? as u32,
            "retryDelay" => {
                parsed.retry_delay =
                    Duration::from_millis(value.require_integer(cx, &label, 0..=i32::MAX.into())? as u64);
            }
            _ => {}
        }
    }
    Ok(parsed)
}

/// Calls `rmdir` first, so that the contents stay if the kernel would never remove `path` itself.
fn remove_directory(path: &Path) -> std::io::Result<()> {
    match fs::remove_dir(path) {
        Err(error) if matches!(error.kind(), ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists) => {
            fs::remove_dir_all(path)
        }
        // `path` is a symbolic link with a trailing slash.
        Err(error) if error.kind() == ErrorKind::NotADirectory => Ok(()),
        result => result,
    }
}

pub(super) fn remove(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let path = arguments.get_path(cx, 0, "path")?;
    let options = parse_remove_options(cx, arguments.get(1))?;
    let is_directory = match path.symlink_metadata() {
        Err(error) if options.force && error.kind() == ErrorKind::NotFound => return Ok(Value::UNDEFINED),
        result => result.or_throw(cx, "lstat", &[&path])?.is_dir(),
    };
    if is_directory && !options.recursive {
        let abrupt = throw_error(cx, "ERR_FS_EISDIR", &format!("Path is a directory: {}", path.display()));
        let error = cx.catch(abrupt)?.to_object(cx)?;
        fill!(cx, error, "syscall" => "rm", "path" => &*path);
        return Err(cx.throw(error));
    }
    let remove = move || (remove_with_retries(&path, is_directory, &options), path);
    arguments.run_work(cx, is_directory, remove, |cx, _, (result, path)| check_result(cx, result, "rm", &[&path]))
}

fn remove_with_retries(path: &Path, is_directory: bool, options: &RemoveOptions) -> std::io::Result<()> {
    let mut retry_count = 0;
    loop {
        let result = if is_directory { remove_directory(path) } else { fs::remove_file(path) };
        let errno = result.as_ref().err().and_then(Errno::from_io_error);
        // Another call may be removing the same tree.
        if errno == Some(Errno::NOENT) {
            return Ok(());
        }
        let is_transient =
            matches!(errno, Some(Errno::BUSY | Errno::MFILE | Errno::NFILE | Errno::NOTEMPTY | Errno::PERM));
        if !is_transient || !options.recursive || retry_count == options.max_retries {
            return result;
        }
        retry_count += 1;
        std::thread::sleep(options.retry_delay * retry_count);
    }
}

fn on_two(
    cx: &mut Context,
    arguments: Arguments,
    [syscall, first, second]: [&str; 3],
    call: impl Fn(&Path, &Path) -> std::io::Result<()>,
) -> JsResult<Value> {
    let (from, to) = (arguments.get_path(cx, 0, first)?, arguments.get_path(cx, 1, second)?);
    check_result(cx, call(&from, &to), syscall, &[&from, &to])
}

pub(super) fn rename(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    on_two(cx, arguments, ["rename", "oldPath", "newPath"], |from, to| fs::rename(from, to))
}

pub(super) fn link(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    on_two(cx, arguments, ["link", "existingPath", "newPath"], |from, to| fs::hard_link(from, to))
}

pub(super) fn symlink(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let link_type = arguments.get(2);
    if !link_type.is_nullish()
        && !(link_type.is_string() && ["dir", "file", "junction"].contains(&&*link_type.to_display_string(cx)))
    {
        return Err(throw_invalid_value(
            cx,
            "type",
            "must be one of: 'dir', 'file', 'junction', null, undefined",
            link_type,
        ));
    }
    on_two(cx, arguments, ["symlink", "target", "path"], |from, to| std::os::unix::fs::symlink(from, to))
}

const COPYFILE_EXCL: i64 = 1;
const COPYFILE_FICLONE_FORCE: i64 = 4;

pub(super) fn parse_copy_mode(cx: &mut Context, mode: Value) -> JsResult<i64> {
    let truncated = mode.as_number().filter(|number| number.is_finite()).map_or(mode, |number| number.trunc().into());
    truncated.get_optional().map_or(Ok(0), |mode| mode.require_integer(cx, "mode", 0..=7))
}

fn copy_contents(from: &Path, to: &Path, mode: i64) -> std::io::Result<()> {
    let mut source = fs::File::open(from)?;
    let source_metadata = source.metadata()?;
    if source_metadata.is_dir() {
        return Err(Errno::ISDIR.into());
    }
    // No O_TRUNC: the destination may be the source's inode.
    let mut options = fs::File::options();
    options.write(true).create(true).truncate(false).create_new(mode & COPYFILE_EXCL != 0);
    let mut target = options.mode(source_metadata.mode()).open(to)?;
    let target_metadata = target.metadata()?;
    if (source_metadata.dev(), source_metadata.ino()) == (target_metadata.dev(), target_metadata.ino()) {
        return Ok(());
    }
    if mode & COPYFILE_FICLONE_FORCE != 0 {
        #[cfg(target_os = "linux")]
        rustix::fs::ioctl_ficlone(&target, &source)?;
        #[cfg(not(target_os = "linux"))]
        return Err(Errno::NOSYS.into());
    }
    if target_metadata.is_file() {
        target.set_permissions(source_metadata.permissions())?;
        if mode & COPYFILE_FICLONE_FORCE != 0 {
            return target.set_len(source_metadata.len());
        }
        target.set_len(0)?;
    }
    std::io::copy(&mut source, &mut target).map(drop)
}

pub(super) fn copy_file(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let source = arguments.get_path(cx, 0, "src")?;
    let destination = arguments.get_path(cx, 1, "dest")?;
    let mode = parse_copy_mode(cx, arguments.get(2))?;
    let is_slow =
        |path: &Path| path.metadata().is_ok_and(|data| !data.is_file() || data.len() > MAX_INLINE_SIZE as u64);
    let may_block = arguments.is_async() && (is_slow(&source) || is_slow(&destination));
    let copy = move || (copy_contents(&source, &destination, mode), source, destination);
    arguments.run_work(cx, may_block, copy, |cx, _, (result, source, destination)| {
        check_result(cx, result, "copyfile", &[&source, &destination])
    })
}
