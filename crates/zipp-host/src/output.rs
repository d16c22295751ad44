//! Standard output and standard error.
//!
//! A program's first writes go out at once. After those, standard output is batched, and a thread writes what has
//! waited for a millisecond, so a long computation holds nothing back. The same buffer holds what a full pipe does not
//! accept, so a slow reader does not block the event loop.
//!
//! Invariant: any other operation whose order against the output is observable calls [`flush`] first.

use crate::descriptor::{self, borrow_fd};
use crate::lock;
use crate::native::errors::{System, create_system_error};
use crate::native::*;
use rustix::event::{PollFlags, Timespec};
use rustix::fs::FileType;
use rustix::io::Errno;
use std::cell::Cell;
use std::collections::VecDeque;
use std::os::fd::RawFd;
use std::sync::{Condvar, Mutex, OnceLock};
use zipp_console::{Sink, Stream};
use zipp_vm::Trace;

const DIRECT_WRITE_COUNT: u32 = 64;
const BATCH_SIZE: usize = 64 << 10;
/// A write blocks while more than this is queued for a full pipe.
const MAX_BACKLOG: usize = 16 << 20;

struct Channel {
    fd: RawFd,
    buffer: VecDeque<u8>,
    /// The device and inode numbers if `fd` is a pipe or a socket. It is set by the first write.
    pipe_id: Option<Option<(u64, u64)>>,
    /// Whether the last flush left bytes in `buffer`.
    is_stalled: bool,
    /// The error of the last flush, which the next write reports.
    error: Option<Errno>,
}

impl Channel {
    const fn new(fd: RawFd) -> Channel {
        Channel { fd, buffer: VecDeque::new(), pipe_id: None, is_stalled: false, error: None }
    }

    fn get_pipe_id(&mut self) -> Option<(u64, u64)> {
        *self.pipe_id.get_or_insert_with(|| {
            let stat = rustix::fs::fstat(borrow_fd(self.fd)).ok()?;
            let is_pipe = matches!(FileType::from_raw_mode(stat.st_mode), FileType::Fifo | FileType::Socket);
            is_pipe.then_some((stat.st_dev as _, stat.st_ino as _))
        })
    }

    /// Returns the number of bytes consumed. After an error, that is all of them.
    fn send(&mut self, bytes: &[u8], may_block: bool) -> usize {
        let result = if may_block || self.get_pipe_id().is_none() {
            descriptor::write_all(self.fd, bytes).map(|()| bytes.len())
        } else {
            descriptor::write_nonblocking(self.fd, bytes)
        };
        self.error = self.error.or(result.err());
        let count = result.unwrap_or(bytes.len());
        self.is_stalled = count < bytes.len();
        count
    }

    fn flush(&mut self, may_block: bool) {
        let mut buffer = std::mem::take(&mut self.buffer);
        while !buffer.is_empty() {
            buffer.drain(..self.send(buffer.as_slices().0, may_block));
            if self.is_stalled {
                break;
            }
        }
        if buffer.is_empty() {
            buffer.clear();
            buffer.shrink_to(2 * BATCH_SIZE);
        }
        self.buffer = buffer;
    }

    fn write(&mut self, mut bytes: &[u8], may_batch: bool) {
        let must_send = !may_batch || self.buffer.len() + bytes.len() > BATCH_SIZE;
        if self.buffer.len() > MAX_BACKLOG || must_send && (!self.is_stalled || bytes.is_empty()) {
            self.flush(self.buffer.len() > MAX_BACKLOG);
        }
        if self.buffer.is_empty() && (!may_batch || bytes.len() > BATCH_SIZE / 2) {
            bytes = &bytes[self.send(bytes, false)..];
        }
        self.buffer.extend(bytes);
    }
}

struct Output {
    channels: [Channel; 2],
    write_count: u32,
    has_thread: bool,
}

static OUTPUT: Mutex<Output> =
    Mutex::new(Output { channels: [Channel::new(1), Channel::new(2)], write_count: 0, has_thread: false });
static DATA_AVAILABLE: Condvar = Condvar::new();

impl Output {
    fn is_empty(&self) -> bool {
        self.channels.iter().all(|channel| channel.buffer.is_empty())
    }

    fn flush(&mut self, may_block: bool) {
        for channel in &mut self.channels {
            if !channel.buffer.is_empty() {
                channel.flush(may_block);
            }
        }
    }

    /// If both streams are the same pipe, they share a channel, which keeps their order.
    fn get_channel(&mut self, stream: Stream) -> &mut Channel {
        let [stdout, stderr] = &mut self.channels;
        let is_shared =
            stream == Stream::Error && stderr.get_pipe_id().is_some_and(|id| stdout.get_pipe_id() == Some(id));
        if stream == Stream::Out || is_shared { stdout } else { stderr }
    }
}

/// Writes all buffered output, except what a full pipe does not accept.
pub fn flush() {
    lock(&OUTPUT).flush(false);
}

/// Writes all buffered output, waiting for the reader of a full pipe.
pub fn drain() {
    lock(&OUTPUT).flush(true);
}

/// Prepares for an operation on `fd` that bypasses the buffers, or that closes it.
pub fn flush_before_using(fd: RawFd) {
    let mut output = lock(&OUTPUT);
    output.flush(fd == 1 || fd == 2);
    if let Some(channel) = output.channels.iter_mut().find(|channel| channel.fd == fd) {
        channel.pipe_id = None;
    }
}

fn run_flush_thread() {
    const POLL_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
    loop {
        let Ok(output) = DATA_AVAILABLE.wait_while(lock(&OUTPUT), |output| output.is_empty()) else { return };
        let stalled_fd = output.channels.iter().find(|channel| channel.is_stalled).map(|channel| channel.fd);
        drop(output);
        match stalled_fd {
            Some(fd) => _ = descriptor::wait_until_ready(fd, PollFlags::OUT, Some(&POLL_TIMEOUT)),
            None => std::thread::sleep(std::time::Duration::from_millis(1)),
        }
        flush();
    }
}

/// Returns whether the stream is a pipe that is full. An empty `bytes` flushes the stream.
pub fn write(stream: Stream, bytes: &[u8]) -> Result<bool, Errno> {
    let mut output = lock(&OUTPUT);
    let was_empty = output.is_empty();
    if stream == Stream::Out {
        output.write_count = output.write_count.saturating_add(1);
    } else if !was_empty {
        output.flush(false);
    }
    let may_batch = stream == Stream::Out && output.write_count >= DIRECT_WRITE_COUNT && !bytes.is_empty();
    output.get_channel(stream).write(bytes, may_batch);
    if !output.has_thread && !output.is_empty() {
        output.has_thread = std::thread::Builder::new().stack_size(64 << 10).spawn(run_flush_thread).is_ok();
        if !output.has_thread {
            output.flush(true);
        }
    } else if was_empty && !output.is_empty() {
        DATA_AVAILABLE.notify_one();
    }
    let channel = output.get_channel(stream);
    channel.error.take().map_or(Ok(channel.is_stalled), Err)
}

pub fn print(cx: &mut Context, stream: Stream, bytes: &[u8]) -> JsResult<bool> {
    crate::node::worker::copy_output_to_parent(cx, stream, bytes);
    write(stream, bytes).or_throw(cx, "write", &[])
}

/// Emits the error of a batched write on `process.stdout`, if the program has used that stream.
pub fn report_deferred_error(cx: &mut Context) -> JsResult<()> {
    let Some([stream, _]) = cx.get_extension::<Streams>().0[Stream::Out as usize].get() else { return Ok(()) };
    flush();
    let Some(errno) = lock(&OUTPUT).channels[0].error.take() else { return Ok(()) };
    let error = create_system_error(cx, errno.into(), "write", &[]);
    stream.invoke(cx, "_reportDeferredError", &[error.into()]).map(drop)
}

/// `process.stdout` and `process.stderr` once they exist, each with the `write` method that the console may bypass.
#[derive(Default, Trace)]
struct Streams([Cell<Option<[Value; 2]>>; 2]);

fn get_stream(fd: Value) -> Stream {
    if fd == Value::from_int32(1) { Stream::Out } else { Stream::Error }
}

pub const EXPORTS: &[Prop] = &[
    function!("print", 3, |cx, args| crate::node::encoding::with_data(
        cx,
        args.get(1),
        args.get(2),
        "chunk",
        |cx, bytes| print(cx, get_stream(args.get(0)), bytes)
    )?),
    function!("getOutputBacklog", 1, |cx, args| lock(&OUTPUT).get_channel(get_stream(args.get(0))).buffer.len()),
    function!("setConsolePublisher", 1, |cx, args| zipp_console::set_publisher(cx, args.get(0).as_object())),
    function!("route", 3, |cx, args| {
        let pair = [args.get(1), args.get(2)];
        cx.get_extension::<Streams>().0[get_stream(args.get(0)) as usize].set(Some(pair))
    }),
];

/// The console goes through the stream only if the program has corked it or replaced its `write`.
fn write_console(cx: &mut Context, stream: Stream, text: &str) -> JsResult<()> {
    if let Some([object, original]) = cx.get_extension::<Streams>().0[stream as usize].get()
        && let method = object.get(cx, "write")?
        && method != original
    {
        return decode_utf8(cx, text.as_bytes()).and_then(|text| method.call(cx, object, &[text.into()])).map(drop);
    }
    crate::node::worker::copy_output_to_parent(cx, stream, text.as_bytes());
    let Err(errno) = write(stream, text.as_bytes()) else { return Ok(()) };
    let error = create_system_error(cx, errno.into(), "write", &[]);
    let name = if stream == Stream::Out { "stdout" } else { "stderr" };
    crate::builtin::get_export(cx, "process", name)?.invoke(cx, "_reportConsoleError", &[error.into()]).map(drop)
}

pub fn has_colors(stream: Stream) -> bool {
    static STREAMS: [OnceLock<bool>; 2] = [OnceLock::new(), OnceLock::new()];
    *STREAMS[stream as usize].get_or_init(|| match std::env::var("FORCE_COLOR") {
        Ok(level) => matches!(&*level, "" | "1" | "2" | "3" | "true"),
        Err(_) => {
            let is_rejected = ["NO_COLOR", "NODE_DISABLE_COLORS"]
                .iter()
                .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
            !is_rejected
                && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
                && rustix::termios::isatty(borrow_fd(stream as RawFd + 1))
        }
    })
}

pub static SINK: Sink = Sink {
    write: write_console,
    has_colors,
    warn: |cx, message| crate::node::process::emit_warning(cx, message, "Warning"),
};
