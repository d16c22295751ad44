//! The `fs` module. Each operation is written once, and offered synchronously, with a callback and with a promise.
//!
//! An asynchronous call that is not expected to block does its work at once and reports it from the event loop, which
//! is quicker than a round trip to another thread. A call that may wait for a peer or a disk uses the thread pool.

mod contents;
mod stats;
mod transfer;
mod tree;
mod watch;

use super::url::{Url, get_url_path};
use crate::event_loop::{self, FILE_REQUEST, thread_pool};
use crate::native::*;
use crate::node;
use std::cell::Cell;
use std::ffi::OsString;
use std::os::fd::RawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::promise::{Promise, from_stored_value};

/// Converts the result of work on the thread pool to the operation's result.
type Finish = Box<dyn FnOnce(&mut Context, Arguments) -> JsResult<Value> + Send>;
type BlockingWork = Box<dyn FnOnce() -> Finish + Send>;

/// An operation's arguments, without any callback.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    values: &'a [Value],
    /// Receives the blocking part of an asynchronous call. It is `None` in a synchronous call.
    blocking_work: Option<&'a Cell<Option<BlockingWork>>>,
}

/// An asynchronous call copies or writes at most this many bytes of a regular file on the event loop's thread.
const MAX_INLINE_SIZE: usize = 256 << 10;

type Operation = fn(&mut Context, Arguments) -> JsResult<Value>;

impl Arguments<'_> {
    fn new(values: &[Value]) -> Arguments<'_> {
        Arguments { values, blocking_work: None }
    }

    fn get(self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or_default()
    }

    fn is_async(self) -> bool {
        self.blocking_work.is_some()
    }

    /// Ends an operation with `finish(work())`. If `may_block` is set, an asynchronous call runs `work` on the thread pool.
    fn run_work<T: Send + 'static>(
        self,
        cx: &mut Context,
        may_block: bool,
        work: impl FnOnce() -> T + Send + 'static,
        finish: impl FnOnce(&mut Context, Arguments, T) -> JsResult<Value> + Send + 'static,
    ) -> JsResult<Value> {
        let Some(slot) = self.blocking_work.filter(|_| may_block) else { return finish(cx, self, work()) };
        slot.set(Some(Box::new(|| {
            let result = work();
            Box::new(|cx: &mut Context, arguments: Arguments| finish(cx, arguments, result))
        })));
        Ok(Value::UNDEFINED)
    }

    fn get_path(self, cx: &mut Context, index: usize, name: &str) -> JsResult<PathBuf> {
        let value = self.get(index);
        let path: PathBuf = match value.as_string() {
            Some(text) => text.to_utf8(cx).into(),
            None if let Some(url) = value.as_instance::<Url>() => get_url_path(cx, &url.get_parsed())?,
            None if let Some(bytes) = View::from_value(value) => OsString::from_vec(bytes.to_vec()).into(),
            None => return Err(throw_invalid_type(cx, name, "of type string or an instance of Buffer or URL", value)),
        };
        if path.as_os_str().as_bytes().contains(&0) {
            return Err(throw_invalid_value(
                cx,
                name,
                "must be a string, Uint8Array, or URL without null bytes",
                value,
            ));
        }
        Ok(path)
    }

    fn get_fd(self, cx: &mut Context) -> JsResult<RawFd> {
        self.get(0).require_integer(cx, "fd", 0..=i32::MAX.into()).map(|fd| fd as RawFd)
    }

    /// Returns the encoding of an argument that is an options object or an encoding's name.
    fn get_encoding(self, cx: &mut Context, index: usize) -> JsResult<Value> {
        let options = self.get(index);
        if !options.is_nullish() && !options.is_object() && !options.is_string() {
            return Err(throw_invalid_type(cx, "options", "one of type string or object", options));
        }
        let name = if options.is_string() { options } else { options.get_option(cx, "encoding")? };
        if name.to_boolean()
            && node::encoding::Encoding::from_name(cx, name).is_none()
            && name.to_display_string(cx) != "buffer"
        {
            return Err(throw_invalid_value(cx, "encoding", "is invalid encoding", name));
        }
        Ok(name)
    }
}

pub fn parse_mode(cx: &mut Context, mode: Value, default: u32) -> JsResult<u32> {
    match mode.as_string() {
        Some(text) => u32::from_str_radix(&text.to_utf8(cx), 8)
            .map_err(|_| throw_invalid_value(cx, "mode", "must be a 32-bit unsigned integer or an octal string", mode)),
        None => mode
            .get_optional()
            .map_or(Ok(default), |mode| mode.require_integer(cx, "mode", 0..=u32::MAX.into()).map(|mode| mode as u32)),
    }
}

fn run_sync(cx: &mut Context, args: Args, operation: Operation) -> JsResult<Value> {
    operation(cx, Arguments::new(&args))
}

/// Returns the `signal` option of the last argument, or `undefined`.
fn get_signal(cx: &mut Context, values: &[Value]) -> JsResult<Value> {
    let [_, .., options] = values else { return Ok(Value::UNDEFINED) };
    let signal = options.get_option(cx, "signal")?;
    if signal.is_undefined() || !signal.get_option(cx, "aborted")?.is_undefined() {
        return Ok(signal);
    }
    Err(throw_invalid_type(cx, "options.signal", "an instance of AbortSignal", signal))
}

fn check_aborted(cx: &mut Context, signal: Value) -> JsResult<Outcome> {
    if signal.get_boolean_option(cx, "aborted")? {
        errors::create_abort_error(cx, signal).map(Err)
    } else {
        Ok(Ok(Value::UNDEFINED))
    }
}

/// Reports an outcome to `receiver`, which is a callback or a promise. `extra` follows the result in a callback's arguments.
fn deliver(cx: &mut Context, [receiver, extra, signal]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let outcome = check_aborted(cx, signal)?.and(outcome);
    if !receiver.is_callable() {
        return Promise::resolve(cx, from_stored_value(receiver), outcome);
    }
    let arguments = match outcome {
        Err(error) => &[error][..],
        Ok(Value::UNDEFINED) => &[Value::NULL],
        Ok(result) => &[Value::NULL, result, extra][..2 + usize::from(!extra.is_undefined())],
    };
    receiver.call(cx, Value::UNDEFINED, arguments).map(drop)
}

/// Starts an asynchronous call. An invalid argument throws, and any other outcome goes to [`deliver`].
fn run_async(cx: &mut Context, values: &[Value], operation: Operation, receiver: Value, extra: Value) -> JsResult<()> {
    let signal = get_signal(cx, values)?;
    let delivery = [receiver, extra, signal];
    let blocking_work = Cell::new(None);
    let mut outcome = check_aborted(cx, signal)?;
    if outcome.is_ok() {
        let result = operation(cx, Arguments { values, blocking_work: Some(&blocking_work) });
        outcome = cx.catch_completion(result)?;
        if let Err(error) = outcome
            && !error.get_boolean_option(cx, "syscall")?
            && error.get_option(cx, "code")?.to_display_string(cx) != "ERR_FS_FILE_TOO_LARGE"
        {
            return Err(cx.throw(error));
        }
    }
    let Some(work) = blocking_work.take() else {
        return event_loop::enqueue_completion(cx, Continuation::new(deliver, &delivery), outcome);
    };
    let retained = create_array(cx, delivery.into_iter().chain(values.iter().copied()));
    thread_pool::submit(cx, FILE_REQUEST, retained, work, |cx, retained, finish| {
        let retained = retained.to_list(cx)?;
        let (&delivery, values) = retained.split_first_chunk().expect("the array starts with the delivery values");
        let result = finish(cx, Arguments::new(values));
        cx.catch_completion(result).and_then(|outcome| deliver(cx, delivery, outcome))
    })
}

fn call_back(cx: &mut Context, args: Args, operation: Operation, extra: Value) -> JsResult<Value> {
    let count = args.iter().rposition(|value| value.is_callable()).unwrap_or(args.len().saturating_sub(1));
    let callback = args.get(count).require_function(cx, "cb")?;
    run_async(cx, &args[..count], operation, callback, extra).map(|()| Value::UNDEFINED)
}

/// Like [`call_back`], but an invalid length is reported in preference to a missing callback, as in Node.
fn call_back_after_length_check(cx: &mut Context, args: Args, operation: Operation, extra: Value) -> JsResult<Value> {
    if !args.get(1).is_callable() {
        contents::parse_length(cx, args.get(1))?;
    }
    call_back(cx, args, operation, extra)
}

/// Like [`call_back`], but an invalid argument is reported in preference to a missing callback, as in Node.
fn call_back_on_descriptor(cx: &mut Context, args: Args, operation: Operation, extra: Value) -> JsResult<Value> {
    if !args.iter().any(|value| value.is_callable()) {
        Arguments::new(&args).get_fd(cx)?;
        // No descriptor has the largest number, so the operation validates its arguments and has no effect.
        let values = [&[i32::MAX.into()], args.get_rest(1)].concat();
        let result = operation(cx, Arguments::new(&values));
        if let Err(error) = cx.catch_completion(result)?
            && !error.get_boolean_option(cx, "syscall")?
        {
            return Err(cx.throw(error));
        }
    }
    call_back(cx, args, operation, extra)
}

fn run_as_promise(cx: &mut Context, args: Args, name: &str, operation: Operation) -> JsResult<Value> {
    if matches!(name, "writeFile" | "appendFile") && args.get(1).is_object() && View::from_value(args.get(1)).is_none()
    {
        let default_flag = if name == "writeFile" { "w" } else { "a" }.into_value(cx);
        let arguments = [default_flag, args.get(0), args.get(1), args.get(2)];
        return crate::builtin::get_export(cx, "internal/files", "writeChunks")?.call(cx, Value::UNDEFINED, &arguments);
    }
    let promise = Promise::create(cx, None);
    let result = run_async(cx, &args, operation, promise.into(), Value::UNDEFINED);
    if let Err(error) = cx.catch_completion(result)? {
        Promise::resolve(cx, promise, Err(error))?;
    }
    Ok(promise.into())
}

macro_rules! operations {
    ($(#[$table:ident, $promises:ident, $call_back:ident] $($name:literal $operation:path,)*)*) => {$(
        pub const $table: &[Prop] = &[$(
            function!($name, 3, |cx, args| $call_back(cx, args, $operation, Value::UNDEFINED)?),
            function!(concat!($name, "Sync"), 2, |cx, args| run_sync(cx, args, $operation)?),
        )*];
        pub const $promises: &[Prop] = &[$(function!($name, 2, |cx, args| run_as_promise(cx, args, $name, $operation)?)),*];
    )*};
}

operations! {
    #[ON_PATHS, PROMISES, call_back]
    "access" tree::access, "appendFile" contents::append_file, "chmod" stats::chmod, "chown" stats::chown::<true>,
    "copyFile" tree::copy_file, "lchown" stats::chown::<false>, "link" tree::link, "lstat" stats::stat::<false>,
    "lutimes" stats::utimes::<false>, "mkdir" tree::mkdir, "mkdtemp" tree::mkdtemp, "readdir" tree::readdir,
    "readFile" contents::read_file, "readlink" tree::readlink, "rename" tree::rename, "rm" tree::remove, "rmdir" tree::rmdir,
    "stat" stats::stat::<true>, "statfs" stats::statfs, "symlink" tree::symlink, "unlink" tree::unlink,
    "utimes" stats::utimes::<true>, "writeFile" contents::write_file,
    #[TRUNCATE, TRUNCATE_PROMISE, call_back_after_length_check]
    "truncate" contents::truncate,
#[OPEN, OPEN_PROMISE, call_back]
    "open" contents::open,
    #[ON_DESCRIPTORS, DESCRIPTOR_PROMISES, call_back_on_descriptor] "fchmod" stats::fchmod, "fchown" stats::fchown, "fdatasync" contents::sync::<true>, "fstat" stats::fstat,
    "fsync" contents::sync::<false>, "ftruncate" contents::ftruncate, "futimes" stats::futimes,
}

pub const EXTRA_EXPORTS: &[Prop] = &[
    function!("close", 2, |cx, args| if args.get(1).is_undefined() {
        run_sync(cx, args, contents::close)
    } else {
        call_back(cx, args, contents::close, Value::UNDEFINED)
    }?),
    function!("closeSync", 1, |cx, args| run_sync(cx, args, contents::close)?),
    function!("existsSync", 1, |cx, args| run_sync(cx, args, tree::exists)?),
    function!("readSync", 5, |cx, args| {
        let options = args.get(2);
        if args.len() == 3
            && !options.is_nullish()
            && (!options.is_object() || options.is_callable() || options.is_array(cx)?)
        {
            return Err(throw_invalid_type(cx, "options", "of type object", options));
        }
        run_sync(cx, args, transfer::read)?
    }),
    function!("_toUnixTimestamp", 1, |cx, args| stats::parse_time(cx, args.get(0))?),
    function!("writeSync", 5, |cx, args| run_sync(cx, args, transfer::write)?),
    function!("readvSync", 3, |cx, args| run_sync(cx, args, transfer::read_vectored)?),
    function!("readv", 4, |cx, args| call_back(cx, args, transfer::read_vectored, args.get(1))?),
    function!("writevSync", 3, |cx, args| run_sync(cx, args, transfer::write_vectored)?),
    function!("write", 6, |cx, args| call_back(cx, args, transfer::write, args.get(1))?),
    function!("writev", 4, |cx, args| call_back(cx, args, transfer::write_vectored, args.get(1))?),
    value!("realpath", |cx| with_native(cx, &REALPATH[0])),
    value!("realpathSync", |cx| with_native(cx, &REALPATH[1])),
    value!("constants", |cx| get_constants(cx)),
    value!("Stats", |cx| stats::STATS.get_constructor(cx)),
    value!("Dirent", |cx| stats::DIRENT.get_constructor(cx)),
    deferred!("promises", |cx| crate::builtin::require(cx, "fs/promises")?),
    deferred!("cp", "internal/fs-copy"),
    deferred!("cpSync", "internal/fs-copy"),
    deferred!("exists", "internal/files"),
    deferred!("read", "internal/files"),
    deferred!("Dir", "internal/files"),
    deferred!("opendir", "internal/files"),
    deferred!("openAsBlob", "internal/files"),
    deferred!("mkdtempDisposableSync", "internal/files"),
    deferred!("opendirSync", "internal/files"),
    deferred!("watch", "internal/watch"),
    deferred!("watchFile", "internal/watch"),
    deferred!("unwatchFile", "internal/watch"),
    deferred!("glob", "internal/glob"),
    deferred!("globSync", "internal/glob"),
    deferred!("ReadStream", "internal/file-streams"),
    deferred!("WriteStream", "internal/file-streams"),
    deferred!("createReadStream", "internal/file-streams"),
    deferred!("createWriteStream", "internal/file-streams"),
];

pub const EXTRA_PROMISE_EXPORTS: &[Prop] = &[
    function!("realpath", 2, |cx, args| run_as_promise(cx, args, "realpath", tree::realpath)?),
    value!("constants", |cx| get_constants(cx)),
    deferred!("cp", |cx| crate::builtin::get_export(cx, "internal/fs-copy", "cpPromise")?),
    deferred!("mkdtempDisposable", "internal/files"),
    deferred!("watch", |cx| crate::builtin::get_export(cx, "internal/watch", "watchAsync")?),
    deferred!("open", |cx| crate::builtin::get_export(cx, "internal/files", "openHandle")?),
    deferred!("opendir", |cx| crate::builtin::get_export(cx, "internal/files", "openDirectory")?),
    deferred!("glob", |cx| crate::builtin::get_export(cx, "internal/glob", "globAsync")?),
];

/// What `internal/files.js` and the streams build on.
pub const INTERNAL: &[Prop] = &[
    function!("trackDescriptor", 2, |cx, args| {
        let fd = args.get(0).to_int32(cx)?;
        _ = node::worker::set_descriptor_tracked(cx, fd, args.get(1).to_boolean())
    }),
    function!("read", 6, |cx, args| call_back_on_descriptor(cx, args, transfer::read, args.get(1))?),
    function!("toPathString", 2, |cx, args| {
        let name = args.get(1).coerce_to_string(cx)?;
        Arguments::new(&args).get_path(cx, 0, &name)?
    }),
    function!("checkCopyMode", 1, |cx, args| tree::parse_copy_mode(cx, args.get(0))?),
    function!("watchPath", 3, |cx, args| watch::watch_path(cx, args)?),
];

static REALPATH: [NativeFn; 2] = [
    NativeFn::new("realpath", 3, |cx, _, args| call_back(cx, args, tree::realpath, Value::UNDEFINED)),
    NativeFn::new("realpathSync", 2, |cx, _, args| run_sync(cx, args, tree::realpath)),
];

fn with_native(cx: &mut Context, definition: &'static NativeFn) -> Obj {
    let function = definition.instantiate(cx, Default::default());
    fill!(cx, function, "native" => definition.instantiate(cx, Default::default()));
    function
}

fn get_constants(cx: &mut Context) -> Value {
    static KEY: u8 = 0;
    get_singleton(cx, &KEY).unwrap_or_else(|| {
        let constants = create_constants(cx);
        set_singleton(cx, &KEY, constants.into())
    })
}

fn create_constants(cx: &mut Context) -> Obj {
    macro_rules! from_libc {
        ($($name:ident)*) => { [$((stringify!($name), libc::$name as i32)),*] };
    }
    let system = from_libc!(F_OK R_OK W_OK X_OK O_RDONLY O_WRONLY O_RDWR O_CREAT O_EXCL O_NOCTTY O_TRUNC O_APPEND O_DIRECTORY
        O_NOFOLLOW O_SYNC O_DSYNC O_NONBLOCK S_IFMT S_IFREG S_IFDIR S_IFCHR S_IFBLK S_IFIFO S_IFLNK S_IFSOCK S_IRWXU S_IRUSR S_IWUSR
        S_IXUSR S_IRWXG S_IRGRP S_IWGRP S_IXGRP S_IRWXO S_IROTH S_IWOTH S_IXOTH);
    node::os::create_number_record(
        cx,
        system.into_iter().chain([
            #[cfg(target_os = "linux")]
            ("O_NOATIME", libc::O_NOATIME),
            #[cfg(target_os = "linux")]
            ("O_DIRECT", libc::O_DIRECT),
            ("UV_DIRENT_UNKNOWN", 0),
            ("UV_DIRENT_FILE", 1),
            ("UV_DIRENT_DIR", 2),
            ("UV_DIRENT_LINK", 3),
            ("UV_DIRENT_FIFO", 4),
            ("UV_DIRENT_SOCKET", 5),
            ("UV_DIRENT_CHAR", 6),
            ("UV_DIRENT_BLOCK", 7),
            ("COPYFILE_EXCL", 1),
            ("COPYFILE_FICLONE", 2),
            ("COPYFILE_FICLONE_FORCE", 4),
        ]),
    )
}
