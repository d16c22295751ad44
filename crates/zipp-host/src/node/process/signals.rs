//! Sending signals, and catching those that `process` has listeners for.

use super::shutdown::emit;
use crate::event_loop::waiters::Waiter;
use crate::native::errors::{System, describe_errno, throw_type_error};
use crate::native::*;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

macro_rules! signals {
    ($($name:ident)*) => { pub const SIGNALS: &[(&str, i32)] = &[$((stringify!($name), libc::$name)),*]; };
}

signals!(SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM
    SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGSYS);

/// The handler writes each signal's number to the first, and the loop reads the second.
static PIPE: OnceLock<(UnixStream, UnixStream)> = OnceLock::new();

pub fn get_name(number: i32) -> Option<&'static str> {
    SIGNALS.iter().find(|signal| signal.1 == number).map(|signal| signal.0)
}

fn find_by_name(name: &str) -> Option<i32> {
    SIGNALS.iter().find(|signal| signal.0 == name).map(|signal| signal.1)
}

/// Of a number, a name, or nothing for `SIGTERM`.
pub fn get_number(cx: &mut Context, signal: Value) -> JsResult<i32> {
    let name = signal.get_optional().map_or("SIGTERM".into(), |signal| signal.to_display_string(cx));
    signal
        .as_int()
        .or(find_by_name(&name))
        .ok_or_else(|| throw_type_error(cx, "ERR_UNKNOWN_SIGNAL", &format!("Unknown signal: {name}")))
}

pub fn send(pid: i32, signal: i32) -> std::io::Result<()> {
    // The signal may end this process.
    if pid <= 0 || pid as u32 == std::process::id() {
        crate::output::drain()
    } else {
        crate::output::flush()
    }
    // SAFETY: the call takes no pointers.
    if unsafe { libc::kill(pid, signal) } == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

pub(super) fn kill(cx: &mut Context, args: Args) -> JsResult<bool> {
    let pid = args.get(0);
    let number = if pid.is_string() || pid.is_number() { pid.to_number(cx)? } else { f64::NAN };
    if f64::from(number as i32) != number {
        return Err(throw_invalid_type(cx, "pid", "of type number", pid));
    }
    let arguments = [pid, get_number(cx, args.get(1))?.into()];
    let errno = crate::builtin::require(cx, "process")?.invoke(cx, "_kill", &arguments)?.to_int32(cx)?;
    if errno == 0 {
        return Ok(true);
    }
    let code = describe_errno(errno.wrapping_neg()).0;
    let error = cx.new_error(Intrinsic::ErrorPrototype, &format!("kill {code}"));
    fill!(cx, error, "errno" => errno, "code" => code, "syscall" => "kill");
    Err(cx.throw(error))
}

/// Makes a write to a closed pipe, or past the file size limit, fail with an error instead of ending the process.
pub fn ignore_write_signals() {
    set_handler(libc::SIGPIPE, false);
    set_handler(libc::SIGXFSZ, false);
}

extern "C" fn handle(signal: i32) {
    PIPE.get().inspect(|pipe| _ = rustix::io::write(&pipe.0, &[signal as u8]));
}

fn create_non_blocking_pair() -> std::io::Result<(UnixStream, UnixStream)> {
    let pair = UnixStream::pair()?;
    pair.0.set_nonblocking(true)?;
    pair.1.set_nonblocking(true)?;
    Ok(pair)
}

fn set_handler(signal: i32, is_caught: bool) {
    extern "C" fn ignore(_: i32) {}
    let default = match signal {
        libc::SIGPIPE => libc::SIG_IGN,
        // Unlike SIG_IGN, a handler is not inherited by child processes.
        libc::SIGXFSZ => ignore as extern "C" fn(i32) as usize,
        _ => libc::SIG_DFL,
    };
    // SAFETY: the handler only reads a static and writes to a descriptor.
    unsafe { libc::signal(signal, if is_caught { handle as extern "C" fn(i32) as usize } else { default }) };
}

fn start_catching(cx: &mut Context, signal: i32) -> JsResult<()> {
    static DELIVER: NativeFn = NativeFn::new(
        "",
        0,
        code!(|cx, this, _| {
            let mut number = [0];
            if let Some(Ok(1)) = PIPE.get().map(|pipe| (&pipe.1).read(&mut number))
                && let Some(name) = get_name(number[0].into())
            {
                this.require_instance::<Waiter>(cx)?.schedule(cx);
                let arguments = [name.into_value(cx), i32::from(number[0]).into()];
                emit(cx, name, &arguments)?;
            }
        }),
    );
    if PIPE.get().is_none() {
        let pair = create_non_blocking_pair().or_throw(cx, "socketpair", &[])?;
        let (fd, deliver) = (PIPE.get_or_init(|| pair).1.as_raw_fd(), DELIVER.instantiate(cx, Default::default()));
        Waiter::watch_descriptor(cx, fd, deliver.into())?.set_ref(cx, false);
    }
    set_handler(signal, true);
    Ok(())
}

pub(super) fn listen(cx: &mut Context, process: Obj) -> JsResult<()> {
    static HOOKS: [NativeFn; 2] = [
        NativeFn::new(
            "newListener",
            1,
            code!(|cx, _, args| find_by_name(&args.get(0).to_display_string(cx))
                .map(|signal| start_catching(cx, signal))
                .transpose()?),
        ),
        NativeFn::new(
            "removeListener",
            1,
            code!(|cx, this, args| {
                if let Some(signal) = find_by_name(&args.get(0).to_display_string(cx))
                    && this.invoke(cx, "listenerCount", &[args.get(0)])? == Value::from_int32(0)
                {
                    set_handler(signal, false);
                }
            }),
        ),
    ];
    HOOKS.iter().try_for_each(|hook| {
        let arguments = [hook.name.into_value(cx), hook.instantiate(cx, Default::default()).into()];
        Value::from(process).invoke(cx, "on", &arguments).map(drop)
    })
}

/// While it exists, `SIGINT` is only noted. It holds the handler that it replaced.
pub struct InterruptTrap(libc::sighandler_t);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

impl InterruptTrap {
    pub fn set() -> InterruptTrap {
        extern "C" fn record_interrupt(_: i32) {
            IS_INTERRUPTED.store(true, Ordering::Relaxed);
        }
        IS_INTERRUPTED.store(false, Ordering::Relaxed);
        // SAFETY: the handler only stores to an atomic.
        InterruptTrap(unsafe { libc::signal(libc::SIGINT, record_interrupt as extern "C" fn(i32) as usize) })
    }

    pub fn has_sprung(&self) -> bool {
        IS_INTERRUPTED.load(Ordering::Relaxed)
    }
}

impl Drop for InterruptTrap {
    fn drop(&mut self) {
        // SAFETY: it was the handler before.
        unsafe { libc::signal(libc::SIGINT, self.0) };
    }
}
