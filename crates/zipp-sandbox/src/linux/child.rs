//! The process that runs the script.

use super::ExitReason;
use super::confine::confine;
use super::pipe::{self, Kind};
use crate::Settings;
use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, BufWriter, stdin, stdout};
use zipp_engine::{Engine, Error, Stream};

/// An allocator that turns address-space exhaustion into an exit reason that the parent can report.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn check_allocation(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { exit(ExitReason::Memory) } else { memory }
}

// SAFETY: every request goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        check_allocation(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        check_allocation(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        check_allocation(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Exits immediately. Every message has been flushed, so no cleanup is needed.
fn exit(exit_reason: ExitReason) -> ! {
    // SAFETY: this has no preconditions.
    unsafe { libc::_exit(exit_reason as i32) }
}

fn send(kind: Kind, text: &str) -> io::Result<()> {
    pipe::send(BufWriter::new(stdout().lock()), kind, text)
}

fn exit_with_error(exit_reason: ExitReason, message: std::fmt::Arguments) -> ! {
    let _ = send(Kind::Error, &format!("{message}\n"));
    exit(exit_reason)
}

fn receive_source() -> Result<String, Error> {
    let (kind, length) = pipe::receive_head(stdin())?;
    let text = pipe::receive_text(stdin(), length)?;
    if kind == Kind::Source { Ok(text) } else { Err(Error::new("Error", text)) }
}

pub fn run(settings: &Settings) -> ! {
    std::panic::set_hook(Box::new(|panic| exit_with_error(ExitReason::Crashed, format_args!("{panic}"))));
    let fail_setup =
        |error: &dyn std::error::Error| exit_with_error(ExitReason::Unconfined, format_args!("zipp-sandbox: {error}"));
    let mut engine = new_engine(settings).unwrap_or_else(|error| fail_setup(&error));
    // The limit on processor time matters only if the parent has been stopped.
    let cpu_seconds = u64::from(settings.timeout_ms) / 1000 + 2;
    confine(settings.get_max_memory(), cpu_seconds).unwrap_or_else(|error| drop(fail_setup(&*error)));
    exit(match run_script(&mut engine, &settings.get_file_name()) {
        Ok(()) => ExitReason::Finished,
        Err(Error::HeapLimit) => ExitReason::Heap,
        Err(Error::InstructionLimit) => ExitReason::Instructions,
        Err(Error::EvalLimit) => ExitReason::Eval,
        Err(Error::Pending) => {
            exit_with_error(ExitReason::Failed, format_args!("Error: a top-level await never settled"))
        }
        Err(error) => exit_with_error(ExitReason::Failed, format_args!("{error:#}")),
    })
}

fn new_engine(settings: &Settings) -> Result<Engine, Error> {
    let mut engine = Engine::builder()
        .jit(false)
        .can_block(false)
        .gc_threads(false)
        .max_heap(settings.get_max_heap() as usize)
        .max_instructions(settings.max_instructions)
        .max_eval_bytes(u64::from(settings.max_eval_kb) << 10)
        .build()?;
    engine.set_console(|stream, text| Ok(send(if stream == Stream::Out { Kind::Out } else { Kind::Error }, text)?))?;
    engine.set_module_loader(|name: &str| {
        send(Kind::Source, name)?;
        receive_source()
    });
    // The time zone is read from a file on first use.
    engine.eval::<()>("new Date(0).getHours()")?;
    engine.renew_quotas();
    Ok(engine)
}

fn run_script(engine: &mut Engine, name: &str) -> Result<(), Error> {
    let text = receive_source()?;
    if name.ends_with(".mjs") {
        engine.eval_module(name, &text).map(drop)?
    } else {
        engine.eval_program(name, &text)?
    }
    engine.run_jobs()
}
