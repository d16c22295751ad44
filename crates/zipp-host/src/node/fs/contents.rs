//! Opening files, and reading and writing their whole contents.

use super::stats::check_result;
use super::{Arguments, MAX_INLINE_SIZE, parse_mode};
use crate::descriptor::{self, borrow_fd, retry_blocking};
use crate::native::errors::System;
use crate::native::*;
use crate::node::encoding::{Encoding, to_data, with_data};
use crate::node::{process, worker};
use crate::output;
use rustix::event::PollFlags;
use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};
use std::path::PathBuf;

const CHUNK_SIZE: usize = 64 << 10;
const FILE_SIZE_LIMIT: usize = 1 << 31;

fn parse_flags(cx: &mut Context, flags: Value, default: &str) -> JsResult<OFlags> {
    if flags.as_number().is_some() {
        let bits = flags.require_integer(cx, "flags", i32::MIN.into()..=i32::MAX.into())?;
        return Ok(OFlags::from_bits_retain(bits as _));
    }
    let text = flags.get_optional().map_or(default.into(), |flags| flags.to_display_string(cx));
    let (letters, is_read_write) = text.strip_suffix('+').map_or((&*text, false), |letters| (letters, true));
    let parsed = match letters {
        "r" => OFlags::empty(),
        "rs" | "sr" => OFlags::SYNC,
        "w" => OFlags::CREATE | OFlags::TRUNC,
        "wx" | "xw" => OFlags::CREATE | OFlags::TRUNC | OFlags::EXCL,
        "a" => OFlags::CREATE | OFlags::APPEND,
        "ax" | "xa" => OFlags::CREATE | OFlags::APPEND | OFlags::EXCL,
        "as" | "sa" => OFlags::CREATE | OFlags::APPEND | OFlags::SYNC,
        _ => return Err(throw_invalid_value(cx, "flags", "is invalid", flags)),
    };
    let access = if parsed.contains(OFlags::CREATE) { OFlags::WRONLY } else { OFlags::RDONLY };
    Ok(parsed | if is_read_write { OFlags::RDWR } else { access })
}

/// A file that an operation names by descriptor or by path.
enum Target {
    Borrowed(RawFd),
    Owned(OwnedFd),
    Unopened { path: PathBuf, flags: OFlags, mode: Mode },
}

impl Target {
    fn from_path(
        cx: &mut Context,
        arguments: Arguments,
        flags: Value,
        default_flags: &str,
        mode: Value,
    ) -> JsResult<Target> {
        let path = arguments.get_path(cx, 0, "path")?;
        let flags = parse_flags(cx, flags, default_flags)?;
        let mode = Mode::from_bits_truncate(parse_mode(cx, mode, 0o666)? as _);
        Ok(Target::Unopened { path, flags, mode })
    }

    /// Parses a first argument that is a descriptor, a `FileHandle` or a path.
    fn parse(cx: &mut Context, arguments: Arguments, options: Value, default_flags: &str) -> JsResult<Target> {
        output::flush();
        if let Some(fd) = arguments.get(0).as_int().or(arguments.get(0).get_option(cx, "fd")?.as_int()) {
            return Ok(Target::Borrowed(fd));
        }
        let flags = options.get_option(cx, "flag")?;
        let mode = options.get_option(cx, "mode")?;
        Target::from_path(cx, arguments, flags, default_flags, mode)
    }

    /// Whether opening or writing the file can wait for another process.
    fn is_special(&self) -> bool {
        let stat = match self {
            Target::Borrowed(fd) => rustix::fs::fstat(borrow_fd(*fd)),
            Target::Owned(fd) => rustix::fs::fstat(fd),
            Target::Unopened { path, .. } => rustix::fs::stat(path),
        };
        stat.is_ok_and(|stat| {
            !matches!(FileType::from_raw_mode(stat.st_mode), FileType::RegularFile | FileType::Directory)
        })
    }

    fn open(&mut self) -> Result<RawFd, Failure> {
        match self {
            Target::Borrowed(fd) => Ok(*fd),
            Target::Owned(fd) => Ok(fd.as_raw_fd()),
            Target::Unopened { path, flags, mode } => {
                let result = rustix::io::retry_on_intr(|| rustix::fs::open(&*path, *flags | OFlags::CLOEXEC, *mode));
                *self = Target::Owned(result.map_err(|errno| Failure::Open(errno, path.clone()))?);
                self.open()
            }
        }
    }
}

/// An error that a pool thread can return.
enum Failure {
    Open(Errno, PathBuf),
    Call(Errno, &'static str),
    TooLarge(usize),
}

fn throw_on_failure<T>(cx: &mut Context, result: Result<T, Failure>) -> JsResult<T> {
    match result {
        Ok(value) => Ok(value),
        Err(Failure::Open(errno, path)) => Err(errno).or_throw(cx, "open", &[&path]),
        Err(Failure::Call(errno, syscall)) => Err(errno).or_throw(cx, syscall, &[]),
        Err(Failure::TooLarge(size)) => {
            let message = format!("File size ({size}) is greater than 2 GiB");
            Err(throw_coded(cx, Intrinsic::RangeErrorPrototype, "ERR_FS_FILE_TOO_LARGE", &message))
        }
    }
}

pub(super) fn open(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let mut target = Target::from_path(cx, arguments, arguments.get(1), "r", arguments.get(2))?;
    let may_block = arguments.is_async() && target.is_special();
    let open = move || target.open().map(|_| target);
    arguments.run_work(cx, may_block, open, |cx, _, result| match throw_on_failure(cx, result)? {
        Target::Owned(fd) => {
            let fd = fd.into_raw_fd();
            if !worker::set_descriptor_tracked(cx, fd, true) {
                process::emit_warning(cx, &format!("File descriptor {fd} opened in unmanaged mode twice"), "Warning")?;
            }
            Ok(fd.into())
        }
        _ => unreachable!("an opened path is owned"),
    })
}

pub(super) fn close(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let fd = arguments.get_fd(cx)?;
    output::flush_before_using(fd);
    if !worker::set_descriptor_tracked(cx, fd, false) {
        process::emit_warning(cx, &format!("File descriptor {fd} closed but not opened in unmanaged mode"), "Warning")?;
    }
    // SAFETY: the program owns the descriptors that it names.
    let result = if unsafe { libc::close(fd) } == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) };
    check_result(cx, result, "close", &[])
}

/// Reads a file directly into a string, if it is all ASCII and has at least `size` bytes. The position is unchanged.
fn read_ascii(cx: &mut Context, fd: RawFd, size: usize) -> JsResult<Option<Str>> {
    let mut chunk = vec![0; 4 * CHUNK_SIZE];
    let read_chunk = |chunk: &mut [u8], offset: usize| {
        let chunk_length = chunk.len().min(size - offset);
        descriptor::read(fd, &mut chunk[..chunk_length], Some(offset as u64))
            .ok()
            .filter(|&count| count > 0 && encoding_rs::mem::is_ascii(&chunk[..count]))
    };
    if read_chunk(&mut chunk, 0).is_none() {
        return Ok(None);
    }
    cx.reserve(size)?;
    Ok(Str::from_writer(cx, size, false, |push| {
        let mut offset = 0;
        while let Some(count) = read_chunk(&mut chunk, offset) {
            push(Units::Latin1(&chunk[..count]));
            offset += count;
        }
    }))
}

fn get_file_size(fd: RawFd) -> usize {
    rustix::fs::fstat(borrow_fd(fd)).map_or(0, |stat| stat.st_size as usize)
}

/// Appends the rest of a file of about `size` bytes to `bytes`, which keeps what was read before any error.
fn read_to_end(
    bytes: &mut Vec<u8>,
    size: usize,
    read: impl Fn(&mut [u8]) -> Result<usize, Errno>,
) -> Result<(), Failure> {
    let mut length = bytes.len();
    loop {
        if let size @ FILE_SIZE_LIMIT.. = size.max(length) {
            return Err(Failure::TooLarge(size));
        }
        // The extra byte is for the read that finds the end.
        if bytes.is_empty() && size > 0 {
            *bytes = vec![0; size + 1];
        } else if length == bytes.len() {
            bytes.resize((length + CHUNK_SIZE).max(size + 1), 0);
        }
        match read(&mut bytes[length..]) {
            Ok(count @ 1..) => length += count,
            result => {
                bytes.truncate(length);
                return result.map(drop).map_err(|errno| Failure::Call(errno, "read"));
            }
        }
    }
}

pub(super) fn read_file(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let encoding = arguments.get_encoding(cx, 1)?;
    let mut target = Target::parse(cx, arguments, arguments.get(1), "r")?;
    let mut bytes = Vec::new();
    let mut size = 0;
    if !arguments.is_async() || !target.is_special() {
        let fd = throw_on_failure(cx, target.open())?;
        size = get_file_size(fd);
        let is_long_text = matches!(target, Target::Owned(_))
            && (4 * CHUNK_SIZE..=string::MAX_LENGTH).contains(&size)
            && Encoding::from_name(cx, encoding) == Some(Encoding::Utf8);
        if arguments.is_async() {
            match read_to_end(&mut bytes, size, |buffer| descriptor::read_nonblocking(fd, buffer, None)) {
                Err(Failure::Call(Errno::AGAIN, _)) => {}
                result => return throw_on_failure(cx, result).and_then(|()| to_data(cx, &bytes, encoding)),
            }
        } else if is_long_text && let Some(text) = read_ascii(cx, fd, size)? {
            return Ok(text.into());
        }
    }
    let read_rest = move || {
        let fd = target.open()?;
        let read = |buffer: &mut [u8]| retry_blocking(fd, PollFlags::IN, || descriptor::read(fd, buffer, None));
        read_to_end(&mut bytes, size, read).map(|()| bytes)
    };
    arguments.run_work(cx, true, read_rest, |cx, arguments, result| {
        let bytes = throw_on_failure(cx, result)?;
        let encoding = arguments.get_encoding(cx, 1)?;
        to_data(cx, &bytes, encoding)
    })
}

fn write_chunk(target: &mut Target, bytes: &[u8]) -> Result<(), Failure> {
    let fd = target.open()?;
    output::flush_before_using(fd);
    descriptor::write_all(fd, bytes).map_err(|errno| Failure::Call(errno, "write"))
}

/// Encodes a long text in chunks, each of which stays in the processor's cache.
fn write_long_text(target: &mut Target, mut text: Units) -> Result<(), Failure> {
    let mut chunk = vec![0; 4 * CHUNK_SIZE];
    while !text.is_empty() {
        let (read_count, written_count) = match text {
            Units::Latin1(units) => encoding_rs::mem::convert_latin1_to_utf8_partial(units, &mut chunk),
            Units::Utf16(units) => encoding_rs::mem::convert_utf16_to_utf8_partial(units, &mut chunk),
        };
        write_chunk(target, &chunk[..written_count])?;
        text = text.slice(read_count..text.len());
    }
    Ok(())
}

fn write_whole(cx: &mut Context, arguments: Arguments, default_flags: &str) -> JsResult<Value> {
    let encoding = arguments.get_encoding(cx, 2)?;
    let flush = arguments.get(2).get_option(cx, "flush")?;
    let must_sync = !flush.is_nullish() && flush.require_boolean(cx, "options.flush")?;
    let mut target = Target::parse(cx, arguments, arguments.get(2), default_flags)?;
    let data = arguments.get(1);
    let size = data.as_string().map(Str::len).or_else(|| View::from_value(data).map(|view| view.len())).unwrap_or(0);
    if must_sync || arguments.is_async() && (size > MAX_INLINE_SIZE || target.is_special()) {
        let bytes = with_data(cx, arguments.get(1), encoding, "data", |_, bytes| Ok(bytes.to_vec()))?;
        let write = move || {
            write_chunk(&mut target, &bytes)?;
            let fd = borrow_fd(target.open()?);
            if must_sync { rustix::fs::fsync(fd).map_err(|errno| Failure::Call(errno, "fsync")) } else { Ok(()) }
        };
        return arguments
            .run_work(cx, true, write, |cx, _, result| throw_on_failure(cx, result).map(|()| Value::UNDEFINED));
    }
    let is_utf8 = Encoding::from_name(cx, encoding).is_none_or(|encoding| encoding == Encoding::Utf8);
    let result = match arguments.get(1).as_string().filter(|text| is_utf8 && text.len() > CHUNK_SIZE) {
        Some(text) => write_long_text(&mut target, text.to_flat(cx).as_units()),
        None => with_data(cx, arguments.get(1), encoding, "data", |_, bytes| Ok(write_chunk(&mut target, bytes)))?,
    };
    throw_on_failure(cx, result).map(|()| Value::UNDEFINED)
}

pub(super) fn write_file(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    write_whole(cx, arguments, "w")
}

pub(super) fn append_file(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    write_whole(cx, arguments, "a")
}

pub(super) fn parse_length(cx: &mut Context, length: Value) -> JsResult<u64> {
    if length.is_undefined() {
        return Ok(0);
    }
    length.require_integer(cx, "len", -MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER).map(|length| length.max(0) as u64)
}

pub(super) fn truncate(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let length = parse_length(cx, arguments.get(1))?;
    let mut target = Target::from_path(cx, arguments, Value::UNDEFINED, "r+", Value::UNDEFINED)?;
    let fd = throw_on_failure(cx, target.open())?;
    check_result(cx, rustix::fs::ftruncate(borrow_fd(fd), length), "ftruncate", &[])
}

pub(super) fn ftruncate(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let length = parse_length(cx, arguments.get(1))?;
    let fd = arguments.get_fd(cx)?;
    check_result(cx, rustix::fs::ftruncate(borrow_fd(fd), length), "ftruncate", &[])
}

pub(super) fn sync<const IS_DATA_ONLY: bool>(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let fd = arguments.get_fd(cx)?;
    output::flush();
    let sync = move || match IS_DATA_ONLY {
        #[cfg(target_os = "linux")]
        true => rustix::fs::fdatasync(borrow_fd(fd)),
        _ => rustix::fs::fsync(borrow_fd(fd)),
    };
    arguments.run_work(cx, true, sync, |cx, _, result| {
        check_result(cx, result, if IS_DATA_ONLY { "fdatasync" } else { "fsync" }, &[])
    })
}
