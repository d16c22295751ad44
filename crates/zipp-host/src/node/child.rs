//! Starting other programs, for `js/child_process.js`, which checks and completes the options.

use super::buffer;
use super::process::signals;
use crate::descriptor::{self, borrow_fd};
use crate::event_loop::waiters::Waiter;
use crate::native::errors::System;
use crate::native::*;
use crate::output;
use rustix::event::{PollFd, PollFlags, Timespec};
use std::io::{ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::Once;
use std::time::{Duration, Instant};

pub const EXPORTS: &[Prop] = &[
    function!("start", 2, |cx, args| start(cx, args.get(0), args.get(1))?),
    function!("run", 1, |cx, args| run_sync(cx, args.get(0))?),
    function!("signalNumber", 1, |cx, args| signals::get_number(cx, args.get(0))?),
];

/// A child, and our end of each descriptor that is a pipe.
type Spawned = (Child, Vec<Option<UnixStream>>);

/// Each entry of `spec.stdio` is a descriptor to share, `pipe` or `ignore`.
fn spawn(cx: &mut Context, spec: Value) -> JsResult<std::io::Result<Spawned>> {
    let mut command = Command::new(spec.get(cx, "file")?.coerce_to_string(cx)?);
    if let [name, arguments @ ..] = &spec.get(cx, "args")?.get_string_list(cx)?[..] {
        command.arg0(name).args(arguments);
    }
    let env_pairs = spec.get(cx, "envPairs")?.get_string_list(cx)?;
    command.env_clear().envs(env_pairs.iter().filter_map(|pair| pair.split_once('=')));
    if let Some(directory) = spec.get(cx, "cwd")?.as_string().filter(|path| !path.is_empty()) {
        command.current_dir(directory.to_utf8(cx));
    }
    if let Some(id) = spec.get(cx, "uid")?.as_int() {
        command.uid(id as u32);
    }
    if let Some(id) = spec.get(cx, "gid")?.as_int() {
        command.gid(id as u32);
    }
    let stdio = spec.get(cx, "stdio")?.get_string_list(cx)?;
    Ok(spawn_with_stdio(command, &stdio, spec.get_boolean_option(cx, "detached")?))
}

fn spawn_with_stdio(mut command: Command, stdio: &[String], is_detached: bool) -> std::io::Result<Spawned> {
    static DISABLE_INHERITANCE: Once = Once::new();
    DISABLE_INHERITANCE.call_once(descriptor::disable_inheritance);
    output::flush();
    let mut parent_ends = Vec::new();
    let mut extra_fds = Vec::new();
    for (kind, child_fd) in stdio.iter().zip(0..) {
        let (parent_end, child_end) = match kind.parse() {
            Ok(fd) => {
                output::flush_before_using(fd);
                (None, borrow_fd(fd).try_clone_to_owned()?)
            }
            Err(_) if kind == "pipe" => UnixStream::pair().map(|(parent, child)| (Some(parent), child.into()))?,
            Err(_) if child_fd > 2 => {
                parent_ends.push(None);
                continue;
            }
            Err(_) => (None, OwnedFd::from(std::fs::File::options().read(true).write(true).open("/dev/null")?)),
        };
        parent_ends.push(parent_end);
        match child_fd {
            0 => _ = command.stdin(child_end),
            1 => _ = command.stdout(child_end),
            2 => _ = command.stderr(child_end),
            // The duplicate is above every number that `dup2` will overwrite.
            _ => extra_fds.push((rustix::io::fcntl_dupfd_cloexec(child_end, stdio.len() as i32)?, child_fd)),
        }
    }
    if !is_detached && extra_fds.is_empty() {
        // Without a `pre_exec` hook this uses `posix_spawn`, which does not give a script without a shebang to the shell.
        match command.spawn() {
            Err(error) if error.raw_os_error() == Some(libc::ENOEXEC) => {}
            result => return Ok((result?, parent_ends)),
        }
    }
    // SAFETY: between `fork` and `exec` this makes only system calls.
    unsafe {
        command.pre_exec(move || {
            for (fd, child_fd) in &extra_fds {
                libc::dup2(fd.as_raw_fd(), *child_fd);
            }
            Ok(is_detached.then(rustix::process::setsid).transpose().map(drop)?)
        })
    };
    Ok((command.spawn()?, parent_ends))
}

/// Returns only if `execve` fails.
pub fn replace_process(path: &str, arguments: &[String], env_pairs: &[String]) -> std::io::Error {
    // A path without a slash would be searched for.
    let mut command = Command::new(std::path::Path::new(".").join(path));
    if let [name, arguments @ ..] = arguments {
        command.arg0(name).args(arguments);
    }
    command.env_clear().envs(env_pairs.iter().filter_map(|pair| pair.split_once('=')));
    output::drain();
    descriptor::disable_inheritance();
    let error = command.exec();
    // `exec` has restored the default action of SIGPIPE.
    signals::ignore_write_signals();
    error
}

fn create_spawn_error(cx: &mut Context, error: &std::io::Error) -> Obj {
    object!(cx, "errno" => -error.raw_os_error().unwrap_or(libc::EINVAL))
}

fn create_exit_status(cx: &mut Context, status: Option<ExitStatus>) -> Obj {
    let signal =
        status.and_then(|status| signals::get_name(status.signal()?)).map_or(Value::NULL, |name| name.into_value(cx));
    object!(cx, "status" => status.and_then(|status| status.code()).map_or(Value::NULL, Value::from), "signal" => signal)
}

fn start(cx: &mut Context, spec: Value, on_exit: Value) -> JsResult<Obj> {
    let (mut child, pipes) = match spawn(cx, spec)? {
        Ok(spawned) => spawned,
        Err(error) => return Ok(create_spawn_error(cx, &error)),
    };
    let (waiter, pid) = (Waiter::open(cx, on_exit), child.id());
    let address = waiter.get_task_sender(cx)?;
    let wait = move || {
        let status = child.wait().ok();
        address.post(move |cx| Ok(create_exit_status(cx, status).into()));
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(wait).inspect_err(|_| waiter.close(cx)).or_throw(
        cx,
        "spawn",
        &[],
    )?;
    Ok(
        object!(cx, "pid" => pid, "waiter" => waiter, "fds" => create_array(cx, pipes.into_iter().map(|pipe| pipe.map(IntoRawFd::into_raw_fd)))),
    )
}

/// Feeds the first pipe and drains the others, until they close or a limit is passed.
fn communicate(
    pipes: &mut [Option<UnixStream>],
    mut input: &[u8],
    outputs: &mut [Option<Vec<u8>>],
    maximum: usize,
    deadline: Option<Instant>,
) -> Option<i32> {
    while pipes.iter().any(Option::is_some) {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left == Some(Duration::ZERO) {
            return Some(libc::ETIMEDOUT);
        }
        let open = pipes.iter().enumerate().filter_map(|(index, pipe)| {
            Some(PollFd::new(pipe.as_ref()?, if index == 0 { PollFlags::OUT } else { PollFlags::IN }))
        });
        // After a signal it goes round again.
        let _ = rustix::event::poll(
            &mut open.collect::<Vec<_>>(),
            left.and_then(|left| Timespec::try_from(left).ok()).as_ref(),
        );
        for (slot, output) in pipes.iter_mut().zip(&mut *outputs) {
            let (Some(pipe), mut chunk) = (slot.as_mut(), [0; 1 << 16]) else { continue };
            let moved = match output {
                Some(output) => pipe.read(&mut chunk).inspect(|&count| output.extend_from_slice(&chunk[..count])),
                None => pipe.write(input).inspect(|&count| input = &input[count..]),
            };
            if moved.map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |count| count == 0) {
                slot.take().map(|pipe| pipe.shutdown(Shutdown::Both));
            }
        }
        if outputs.iter().flatten().map(Vec::len).sum::<usize>() > maximum {
            return Some(libc::ENOBUFS);
        }
    }
    None
}

fn run_sync(cx: &mut Context, spec: Value) -> JsResult<Obj> {
    let (input, maximum, timeout) =
        (spec.get(cx, "input")?, spec.get(cx, "maxBuffer")?.to_number(cx)?, spec.get(cx, "timeout")?.to_uint32(cx)?);
    let signal = spec.get(cx, "killSignal").and_then(|signal| signals::get_number(cx, signal))?;
    let (mut child, mut pipes) = match spawn(cx, spec)? {
        Ok(spawned) => spawned,
        Err(error) => return Ok(create_spawn_error(cx, &error)),
    };
    pipes.iter().flatten().try_for_each(|pipe| pipe.set_nonblocking(true)).or_throw(cx, "spawn", &[])?;
    let mut outputs: Vec<_> =
        pipes.iter().enumerate().map(|(index, pipe)| (index > 0 && pipe.is_some()).then(Vec::new)).collect();
    let deadline = (timeout > 0).then(|| Instant::now() + Duration::from_millis(timeout.into()));
    let mut error = communicate(
        &mut pipes,
        View::from_value(input).as_deref().unwrap_or_default(),
        &mut outputs,
        maximum as usize,
        deadline,
    );
    while let (None, Some(deadline), Ok(None)) = (error, deadline, child.try_wait()) {
        error = (Instant::now() >= deadline).then_some(libc::ETIMEDOUT);
        std::thread::sleep(Duration::from_millis(1));
    }
    // It may have ended meanwhile.
    error.map(|_| signals::send(child.id() as i32, signal));
    drop(pipes);
    let (result, list) = (create_exit_status(cx, child.wait().ok()), Array::from_values(cx, &[]));
    for output in outputs {
        output
            .map_or(Ok(Value::NULL), |bytes| buffer::from_bytes(cx, &bytes))
            .and_then(|output| list.push(cx, output))?;
    }
    fill!(cx, result, "output" => list, "pid" => child.id(), "errno" => error.map(|number| -number));
    Ok(result)
}
