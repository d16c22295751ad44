//! What the file system knows about a file: reading it as `Stats` and `Dirent`s, and changing it.

use super::{Arguments, parse_mode};
use crate::descriptor::borrow_fd;
use crate::native::errors::System;
use crate::native::*;
use rustix::fs::{AtFlags, CWD, FileType, Gid, Mode, Timespec, Timestamps, Uid};
use std::fs::{File, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

macro_rules! type_tests {
    ($($name:literal $type:ident)*) => {
        const TYPE_TESTS: &[Prop] = &[$(function!($name, 0, |cx, this, _| get_file_type(cx, this)? == FileType::$type)),*];
    };
}

type_tests! {
    "isFile" RegularFile "isDirectory" Directory "isSymbolicLink" Symlink "isBlockDevice" BlockDevice
    "isCharacterDevice" CharacterDevice "isFIFO" Fifo "isSocket" Socket
}

/// A property that `$create` computes when it is first read.
macro_rules! lazy_time {
    ($name:literal, $create:ident) => {
        Prop::accessor(
            $name,
            |cx, this, _| $create(cx, this, $name),
            |cx, this, args| cache_lazy_property(cx, this, $name, args.get(0)),
        )
        .with_attributes(ACCESSOR)
    };
}

pub(super) static STATS: Class = Class::new(
    "Stats",
    0,
    construct_stats,
    &[
        TYPE_TESTS,
        &[
            lazy_time!("atime", create_date),
            lazy_time!("mtime", create_date),
            lazy_time!("ctime", create_date),
            lazy_time!("birthtime", create_date),
            lazy_time!("atimeInstant", create_instant),
            lazy_time!("mtimeInstant", create_instant),
            lazy_time!("ctimeInstant", create_instant),
            lazy_time!("birthtimeInstant", create_instant),
        ],
    ],
);
pub(super) static DIRENT: Class =
    Class::new("Dirent", 0, code!(|cx, this, args| Class::require_receiver(cx, this, args)?), &[TYPE_TESTS]);

fn construct_stats(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    const FIELDS: &str = "dev mode nlink uid gid rdev blksize ino size blocks atimeMs mtimeMs ctimeMs birthtimeMs";
    crate::node::process::warnings::emit_deprecation(cx, "DEP0180", "fs.Stats constructor is deprecated.")?;
    let stats = Class::require_receiver(cx, this, args)?;
    for (index, name) in FIELDS.split(' ').enumerate() {
        stats.set(cx, name, args.get(index))?;
    }
    Ok(stats.into())
}

fn get_number(cx: &mut Context, value: Value) -> JsResult<f64> {
    value.as_bigint().map_or_else(|| value.to_number(cx), |big| Ok(big.to_f64()))
}

fn get_file_type(cx: &mut Context, this: Value) -> JsResult<FileType> {
    this.get(cx, "mode").and_then(|mode| get_number(cx, mode)).map(|mode| FileType::from_raw_mode(mode as _))
}

fn create_date(cx: &mut Context, this: Value, name: &str) -> JsResult<Value> {
    let Some(time) = this.get(cx, &*format!("{name}Ms"))?.get_optional() else { return Ok(Value::UNDEFINED) };
    let time = get_number(cx, time)?.round();
    let date = Value::from(cx.get_intrinsic(Intrinsic::Date)).construct(cx, &[time.into()], None)?;
    cache_lazy_property(cx, this, name, date.into())
}

fn create_instant(cx: &mut Context, this: Value, name: &str) -> JsResult<Value> {
    let Some(time) = this.get(cx, &*name.replace("Instant", "Ms"))?.get_optional() else { return Ok(Value::UNDEFINED) };
    let nanoseconds = match this.get(cx, &*name.replace("Instant", "Ns"))?.get_optional() {
        Some(exact) => exact,
        None => {
            let time = get_number(cx, time)?;
            BigInt::create(
                cx,
                (time.trunc() as i128).saturating_mul(1_000_000).saturating_add((time.fract() * 1e6).round() as i128),
            )
        }
    };
    let instant = cx.realm.get_global().get(cx, "Temporal")?.get(cx, "Instant")?.construct(cx, &[nanoseconds], None)?;
    cache_lazy_property(cx, this, name, instant.into())
}

pub(super) fn create_dirent(cx: &mut Context, name: Value, directory: &Path, kind: FileType) -> Obj {
    let entry = DIRENT.create_plain_instance(cx);
    fill!(cx, entry, "name" => name, "parentPath" => directory);
    entry.init(cx, "mode", kind.as_raw_mode() as i32, Attributes::HIDDEN);
    entry
}

fn create_stats(cx: &mut Context, data: &Metadata, options: Value) -> JsResult<Value> {
    let (object, is_big) = (STATS.create_plain_instance(cx), options.get_boolean_option(cx, "bigint")?);
    let counts = [
        ("dev", data.dev()),
        ("mode", data.mode().into()),
        ("nlink", data.nlink()),
        ("uid", data.uid().into()),
        ("gid", data.gid().into()),
        ("rdev", data.rdev()),
        ("blksize", data.blksize()),
        ("ino", data.ino()),
        ("size", data.size()),
        ("blocks", data.blocks()),
    ];
    for (name, count) in counts {
        fill!(cx, object, name => if is_big { BigInt::create(cx, count) } else { count.into() });
    }
    let birth =
        data.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
    let times = [
        ("atimeMs", data.atime(), data.atime_nsec()),
        ("mtimeMs", data.mtime(), data.mtime_nsec()),
        ("ctimeMs", data.ctime(), data.ctime_nsec()),
        ("birthtimeMs", birth.as_secs() as i64, birth.subsec_nanos().into()),
    ];
    for (name, seconds, nanoseconds) in times {
        let exact = i128::from(seconds) * 1_000_000_000 + i128::from(nanoseconds);
        if is_big {
            fill!(cx, object, name => BigInt::create(cx, exact / 1_000_000), &*name.replace("Ms", "Ns") => BigInt::create(cx, exact));
        } else {
            fill!(cx, object, name => seconds as f64 * 1e3 + nanoseconds as f64 / 1e6);
        }
    }
    Ok(object.into())
}

pub(super) fn stat<const FOLLOWS: bool>(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let path = arguments.get_path(cx, 0, "path")?;
    match if FOLLOWS { path.metadata() } else { path.symlink_metadata() } {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                && arguments.get(1).get_option(cx, "throwIfNoEntry")? == Value::FALSE =>
        {
            Ok(Value::UNDEFINED)
        }
        result => result
            .or_throw(cx, if FOLLOWS { "stat" } else { "lstat" }, &[&path])
            .and_then(|data| create_stats(cx, &data, arguments.get(1))),
    }
}

pub(super) fn fstat(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let data = borrow_fd(arguments.get_fd(cx)?).try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
    data.or_throw(cx, "fstat", &[]).and_then(|data| create_stats(cx, &data, arguments.get(1)))
}

pub(super) fn statfs(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let path = arguments.get_path(cx, 0, "path")?;
    let data = rustix::fs::statfs(&path).or_throw(cx, "statfs", &[&path])?;
    let is_big = arguments.get(1).get_boolean_option(cx, "bigint")?;
    let object = Obj::new_plain(cx, 8);
    for (name, count) in [
        ("type", data.f_type as u64),
        ("bsize", data.f_bsize as u64),
        #[cfg(target_os = "linux")]
        ("frsize", data.f_frsize as u64),
        ("blocks", data.f_blocks),
        ("bfree", data.f_bfree),
        ("bavail", data.f_bavail),
        ("files", data.f_files),
        ("ffree", data.f_ffree),
    ] {
        fill!(cx, object, name => if is_big { BigInt::create(cx, count) } else { count.into() });
    }
    Ok(object.into())
}

fn parse_permissions(cx: &mut Context, arguments: Arguments) -> JsResult<Mode> {
    if arguments.get(1).is_nullish() {
        return Err(throw_invalid_type(cx, "mode", "of type number", arguments.get(1)));
    }
    parse_mode(cx, arguments.get(1), 0).map(|mode| Mode::from_bits_truncate(mode as _))
}

fn parse_owners(cx: &mut Context, arguments: Arguments) -> JsResult<(Option<Uid>, Option<Gid>)> {
    let mut id = |index, name| {
        arguments
            .get(index)
            .require_integer(cx, name, -1..=u32::MAX.into())
            .map(|id| Some(id as u32).filter(|&id| id != u32::MAX))
    };
    Ok((id(1, "uid")?.map(Uid::from_raw), id(2, "gid")?.map(Gid::from_raw)))
}

/// Returns seconds since 1970. As in Node, a negative number means the current time.
pub(super) fn parse_time(cx: &mut Context, value: Value) -> JsResult<f64> {
    let seconds = match value.as_number() {
        Some(seconds) if seconds < 0.0 && seconds.is_finite() => {
            std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64 / 1e3
        }
        Some(seconds) => seconds,
        None if value.is_string() => value.to_number(cx)?,
        None if get_class_name(value) == "Date" => value.to_number(cx)? / 1e3,
        None => f64::NAN,
    };
    if seconds.is_finite() {
        Ok(seconds)
    } else {
        Err(throw_invalid_type(cx, "time", "an instance of Date or an Time in seconds", value))
    }
}

fn parse_times(cx: &mut Context, arguments: Arguments) -> JsResult<Timestamps> {
    let mut time = |value: Value| {
        parse_time(cx, value).map(|seconds| Timespec {
            tv_sec: seconds.floor() as _,
            tv_nsec: (((seconds - seconds.floor()) * 1e6).round().min(999_999.0) * 1e3) as _,
        })
    };
    Ok(Timestamps { last_access: time(arguments.get(1))?, last_modification: time(arguments.get(2))? })
}

fn get_follow_flags(follows: bool) -> AtFlags {
    if follows { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW }
}

pub(super) fn check_result(
    cx: &mut Context,
    result: Result<(), impl Into<std::io::Error>>,
    syscall: &str,
    paths: &[&Path],
) -> JsResult<Value> {
    result.or_throw(cx, syscall, paths).map(|()| Value::UNDEFINED)
}

pub(super) fn chmod(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (path, mode) = (arguments.get_path(cx, 0, "path")?, parse_permissions(cx, arguments)?);
    check_result(cx, rustix::fs::chmod(&path, mode), "chmod", &[&path])
}

pub(super) fn fchmod(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (fd, mode) = (arguments.get_fd(cx)?, parse_permissions(cx, arguments)?);
    check_result(cx, rustix::fs::fchmod(borrow_fd(fd), mode), "fchmod", &[])
}

pub(super) fn chown<const FOLLOWS: bool>(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (path, (user, group)) = (arguments.get_path(cx, 0, "path")?, parse_owners(cx, arguments)?);
    check_result(cx, rustix::fs::chownat(CWD, &path, user, group, get_follow_flags(FOLLOWS)), "chown", &[&path])
}

pub(super) fn fchown(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (fd, (user, group)) = (arguments.get_fd(cx)?, parse_owners(cx, arguments)?);
    check_result(cx, rustix::fs::fchown(borrow_fd(fd), user, group), "fchown", &[])
}

pub(super) fn utimes<const FOLLOWS: bool>(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (path, times) = (arguments.get_path(cx, 0, "path")?, parse_times(cx, arguments)?);
    check_result(cx, rustix::fs::utimensat(CWD, &path, &times, get_follow_flags(FOLLOWS)), "utime", &[&path])
}

pub(super) fn futimes(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let (fd, times) = (arguments.get_fd(cx)?, parse_times(cx, arguments)?);
    check_result(cx, rustix::fs::futimens(borrow_fd(fd), &times), "futime", &[])
}
