//! The tier-up policy, and the installation and invalidation of compiled code.

use crate::compiled::{Baseline, CallSite, CodeMap, CodeOrigin, Compiled, CompiledRef, TieringState};
use crate::exit::{ExitSite, iter_frame_chain, speculates_at};
use crate::{baseline, opt, stubs};
use hashbrown::HashMap;
use hashbrown::hash_map::Entry as MapEntry;
use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;
use zipp_asm::{CodeBlock, CodeMemory};
use zipp_heap::Header;
use zipp_vm::cache::Program;
use zipp_vm::cell::Foreign;
use zipp_vm::code::Code;
use zipp_vm::exec::frame::{FramePointer, FrameVisitor};
use zipp_vm::exec::tiers::{CALL_COST, Entry, from_raw};
use zipp_vm::function::Closure;
use zipp_vm::*;

const BASELINE_BUDGET: i32 = 150;
const OPTIMIZER_BUDGET: i32 = 6000;
/// Each bytecode instruction adds this to the optimizer's budget, since a larger function costs more to compile.
const BUDGET_PER_INSTRUCTION: i32 = 24;
/// The budget after which a function polls again for a finished compilation or an interrupt.
const RETRY_BUDGET: i32 = 500;
const IDLE_BUDGET: i32 = 1 << 16;
/// While this many compilations are pending, a function that exhausts its budget gets a new one instead. In a large
/// program, the hottest functions are therefore compiled first.
const MAX_BACKLOG: usize = 3;
/// A function that has been invalidated this often stays in baseline code.
const MAX_INVALIDATIONS: u32 = 40;
/// Limits that keep a budget within an `i32`.
const MAX_THRESHOLD: u32 = 1 << 24;
const MAX_BUDGETED_INSTRUCTIONS: usize = 1 << 16;
const MAX_BUDGETED_INVALIDATIONS: u32 = 16;
/// The optimizer's budget grows by half after each such number of compilations, up to `MAX_BUDGET_STEPS` times.
const COMPILATIONS_PER_BUDGET_STEP: u64 = 64;
const MAX_BUDGET_STEPS: u64 = 12;

/// [`tier_up_baseline_loop`] returns this instead of an address if there is no optimized code yet.
pub const STAY_IN_BASELINE: usize = 1;

/// Lets an engine compile hot code, if its options and the processor allow. Nothing is set up until then.
pub fn attach(mut cx: Box<Context>) -> Box<Context> {
    if cx.options.jit != JitMode::Off && zipp_asm::is_supported() {
        cx.jit.tiers = Some(&Compilers);
        cx.jit.first_budget = get_fixed_budget(&cx.options).unwrap_or(BASELINE_BUDGET);
    }
    cx
}

/// Returns the budget for each tier, if `options` set one. Compilation is then synchronous.
fn get_fixed_budget(options: &Options) -> Option<i32> {
    if options.jit_eager {
        Some(0)
    } else {
        options.jit_threshold.map(|count| (count.min(MAX_THRESHOLD) as i32 * CALL_COST - 1).max(0))
    }
}

pub struct Jit {
    memory: Rc<CodeMemory>,
    stubs: CodeBlock,
    offsets: stubs::Offsets,
    /// The machine code of each cache IR program that compiled code has run.
    handlers: RefCell<HashMap<Program, CodeBlock>>,
    pub code_map: CodeMap,
    pub queue: opt::Queue,
    pub report: Option<crate::explain::Report>,
    perf_map: Option<std::fs::File>,
}

impl Jit {
    fn get_existing(cx: &Context) -> Option<Rc<Jit>> {
        cx.jit.state.clone()?.downcast().ok()
    }

    pub fn from_context(cx: &Context) -> Rc<Jit> {
        Jit::get_existing(cx).expect("there is compiled code")
    }

    /// Returns `None` if the system denies executable memory.
    fn get_or_start(cx: &mut Context) -> Option<Rc<Jit>> {
        Jit::get_existing(cx).or_else(|| {
            let memory = CodeMemory::new().ok()?;
            let (bytes, offsets) = stubs::generate();
            let stubs = memory.install(&bytes)?;
            let address = |offset: u32| stubs.get_range().start + offset as usize;
            for &(stub, offset) in offsets.table.iter() {
                cx.jit.stubs[stub as usize] = address(offset);
            }
            for &(slot, bits) in crate::layout::CONSTANTS.iter() {
                cx.jit.stubs[slot as usize] = bits as usize;
            }
            cx.jit.stubs[crate::layout::Stub::HeapBase as usize] = cx.heap.get_base();
            // SAFETY: the trampoline has this signature.
            cx.jit.enter = Some(unsafe { std::mem::transmute::<usize, Entry>(address(offsets.enter)) });
            cx.jit.interpreter_entry = address(offsets.interpreter);
            for code in cx.iter_code() {
                code.entry.set(cx.jit.interpreter_entry);
            }
            let perf_map = cx
                .options
                .perf_map
                .then(|| std::fs::File::create(format!("/tmp/perf-{}.map", std::process::id())).ok())
                .flatten();
            let jit = Rc::new(Jit {
                memory,
                stubs,
                offsets,
                handlers: RefCell::default(),
                code_map: CodeMap::default(),
                queue: opt::Queue::default(),
                report: cx.options.explain.then(Default::default),
                perf_map,
            });
            jit.write_perf_map_entry(&jit.stubs, || "stubs".into());
            cx.jit.state = Some(jit.clone());
            Some(jit)
        })
    }

    pub fn get_entry_return_address(&self) -> usize {
        self.stubs.get_range().start + self.offsets.entered as usize
    }

    /// Returns the address of the handler for `program`, or `None` if code memory is exhausted.
    pub fn get_handler(&self, program: Program) -> Option<usize> {
        let mut handlers = self.handlers.borrow_mut();
        let block = match handlers.entry(program) {
            MapEntry::Occupied(entry) => entry.into_mut(),
            MapEntry::Vacant(entry) => {
                let block = self.memory.install(&stubs::handler::compile_handler(program))?;
                self.write_perf_map_entry(&block, || "inline cache handlers".into());
                entry.insert(block)
            }
        };
        Some(block.get_range().start)
    }

    fn write_perf_map_entry(&self, block: &CodeBlock, name: impl FnOnce() -> String) {
        if let Some(mut file) = self.perf_map.as_ref() {
            let entry = format!("{:x} {:x} {}\n", block.get_range().start, block.get_range().len(), name());
            // A missing name in a profile is no reason to stop the program.
            let _ = file.write_all(entry.as_bytes());
        }
    }

    /// Copies `bytes` to executable memory and registers them. `complete` sets the fields that depend on the tier.
    fn install_code(
        &self,
        cx: &mut Context,
        code: Gc<Code>,
        tier: &str,
        bytes: &[u8],
        calls: Vec<CallSite>,
        complete: impl FnOnce(&mut Compiled),
    ) -> Option<CompiledRef> {
        let block = self.memory.install(bytes)?;
        let source = &code.shared.source;
        self.write_perf_map_entry(&block, || {
            format!("{tier} {} {}:{}", code.get_name(), source.name, source.get_location(code.shared.text.start).line)
        });
        let mut compiled = Compiled {
            code,
            block,
            calls,
            exits: Vec::new(),
            frames: Vec::new(),
            roots: Vec::new(),
            is_valid: Cell::new(true),
            code_map: self.code_map.clone(),
        };
        complete(&mut compiled);
        let compiled = Foreign::new(cx, compiled);
        cx.heap.tenure_cell(compiled);
        code.add_external_bytes(cx, 2 * bytes.len());
        self.code_map.borrow_mut().insert(compiled.get_start(), compiled);
        Some(compiled)
    }

    fn compile_baseline(&self, cx: &mut Context, code: Gc<Code>) -> Option<()> {
        let state = TieringState::get_or_create(cx, code);
        let output = baseline::compile(code, cx.options.undetectable_objects);
        let compiled = self.install_code(cx, code, "baseline", &output.bytes, output.calls, |_| {})?;
        state.baseline.replace(Some(Baseline { compiled, osr_entry: output.osr_entry, loops: output.loops }));
        state.write_barrier();
        code.entry.set(compiled.get_start());
        code.has_machine_code.set(true);
        code.budget.set(get_optimizer_budget(cx, code, &state));
        cx.stats.baseline_compilations += 1;
        if let Some(report) = self.report.as_ref() {
            report.record_baseline(code);
        }
        Some(())
    }

    /// Starts optimizing a function, for its entry or for the loop that `frame` is at.
    fn start_optimization(
        &self,
        cx: &mut Context,
        closure: Option<Gc<Closure>>,
        code: Gc<Code>,
        frame: Option<FramePointer>,
    ) {
        let state = TieringState::get_or_create(cx, code);
        if cx.options.jit < JitMode::Full
            || state.invalidations.get() > MAX_INVALIDATIONS
            || !opt::is_small_enough(code)
        {
            return code.budget.set(IDLE_BUDGET);
        }
        if self.queue.count_pending_jobs() >= MAX_BACKLOG && !state.is_compiling.get() {
            return code.budget.set(get_optimizer_budget(cx, code, &state));
        }
        code.budget.set(get_fixed_budget(&cx.options).unwrap_or(RETRY_BUDGET));
        if state.find_optimized_code(frame.map(|frame| frame.pc)).is_none() && !state.is_compiling.replace(true) {
            self.queue.start_job(cx, closure, code, frame, get_fixed_budget(&cx.options).is_some());
            self.install_finished_jobs(cx);
        }
    }

    fn install_finished_jobs(&self, cx: &mut Context) {
        while let Some((job, output)) = self.queue.poll_finished_job() {
            let code = job.code;
            let state = TieringState::get_or_create(cx, job.code);
            state.is_compiling.set(false);
            if let (Some(site), Some(output)) = (state.deopt_during_compilation.take(), &output)
                && speculates_at(site, &output.exits, &output.frames)
            {
                continue;
            }
            let is_current =
                job.dependencies.borrow().iter().all(|(watchpoint, version)| watchpoint.get_version() == *version);
            let Some(opt::Output { bytes, calls, exits, frames, virtual_objects, unboxed_phi_count }) =
                output.filter(|_| is_current)
            else {
                state.invalidations.update(|count| count + 1);
                continue;
            };
            let complete = |compiled: &mut Compiled| {
                compiled.exits = exits;
                compiled.frames = frames;
                compiled.roots = job.roots.borrow().clone();
            };
            let Some(compiled) = self.install_code(cx, code, "optimized", &bytes, calls, complete) else { continue };
            for &(watchpoint, _) in job.dependencies.borrow().iter() {
                cx.subscribe(watchpoint, compiled);
            }
            state.optimized.borrow_mut().push((job.entry, compiled));
            state.write_barrier();
            if job.entry.is_none() {
                code.entry.set(compiled.get_start());
            }
            let notes = job
                .notes
                .take()
                .into_iter()
                .filter(|(node, _)| node.is_none_or(|node| virtual_objects.contains(&node)));
            if let Some(report) = self.report.as_ref() {
                report.record_optimization(code, unboxed_phi_count, notes.map(|note| note.1).collect());
            }
            cx.stats.optimized_compilations += 1;
            cx.stats.inlined_calls += job.inlined_calls.get();
        }
    }

    /// Stops entering `compiled`, and returns whether it was in use. Its active frames continue.
    pub fn retire(&self, cx: &mut Context, compiled: CompiledRef) -> bool {
        let code = compiled.code;
        let state = TieringState::get_or_create(cx, compiled.code);
        if state.optimized.borrow_mut().extract_if(.., |entry| entry.1 == compiled).count() == 0 {
            return false;
        }
        state.invalidations.update(|count| count + 1);
        if code.entry.get() == compiled.get_start() {
            code.entry.set(
                state
                    .baseline
                    .borrow()
                    .as_ref()
                    .map_or(cx.jit.interpreter_entry, |baseline| baseline.compiled.get_start()),
            );
        }
        code.budget.set(get_optimizer_budget(cx, code, &state));
        cx.stats.invalidations += 1;
        true
    }

    /// Retires the code for the other entries of `code` that speculates at `site`, since it has the same feedback.
    pub fn retire_same_speculation(&self, cx: &mut Context, code: Gc<Code>, site: ExitSite) {
        let state = TieringState::get_or_create(cx, code);
        state.deopt_during_compilation.set(state.is_compiling.get().then_some(site));
        let others = state.optimized.borrow().clone();
        let invalidations = state.invalidations.get();
        for (_, other) in others.into_iter().filter(|(_, other)| speculates_at(site, &other.exits, &other.frames)) {
            self.retire(cx, other);
        }
        // These all count as one invalidation.
        state.invalidations.set(invalidations);
    }

    /// Retires code whose watchpoint has fired, and makes its active frames deoptimize as their calls return.
    fn invalidate(&self, cx: &mut Context, compiled: CompiledRef) {
        if !compiled.is_valid.replace(false) {
            return;
        }
        self.retire(cx, compiled);
        let mut is_running = false;
        self.for_each_frame(cx, |frame| {
            if frame.compiled == compiled
                && let Some(offset) =
                    compiled.find_call_site(frame.get_return_address()).and_then(|site| site.lazy_exit)
            {
                frame.redirect(compiled.get_start() + offset as usize);
                is_running = true;
            }
        });
        TieringState::get_or_create(cx, compiled.code)
            .fired_watchpoint_count
            .update(|count| count + u32::from(is_running));
    }

    /// Returns the address of optimized code for the loop that `frame` is at, and starts compiling it if there is none.
    fn get_osr_entry(&self, cx: &mut Context, frame: FramePointer) -> Option<usize> {
        let code = frame.code;
        let state = TieringState::get_or_create(cx, frame.code);
        let closure = frame.get(zipp_bytecode::Reg::CALLEE).downcast();
        self.install_finished_jobs(cx);
        // A function that is called again soon needs no entry at its loop.
        let is_called_often = code.interpreted_calls.get() > 2
            && state.find_optimized_code(None).is_none()
            && get_fixed_budget(&cx.options).is_none();
        self.start_optimization(cx, closure, code, (!is_called_often).then_some(frame));
        let compiled = state.find_optimized_code(Some(frame.pc))?;
        cx.stats.optimized_osr_entries += 1;
        // The next call should get to optimized code quickly too.
        code.budget.set(0);
        Some(compiled.get_start())
    }
}

fn get_optimizer_budget(cx: &Context, code: Gc<Code>, state: &TieringState) -> i32 {
    let size = code.get_linked().bytecode.instructions.len().min(MAX_BUDGETED_INSTRUCTIONS) as i32;
    let failures = state.invalidations.get().min(MAX_BUDGETED_INVALIDATIONS) as i32;
    match get_fixed_budget(&cx.options) {
        // Without some time in the lower tiers, the feedback would never improve.
        Some(budget) => budget + CALL_COST * failures * failures,
        // The more code has been optimized, the less likely it is that the next function matters.
        None => {
            (OPTIMIZER_BUDGET + BUDGET_PER_INSTRUCTION * size) / 2
                * (2 + failures
                    + (cx.stats.optimized_compilations / COMPILATIONS_PER_BUDGET_STEP).min(MAX_BUDGET_STEPS) as i32)
        }
    }
}

pub extern "C" fn tier_up_baseline_function(cx: &mut Context, closure: Gc<Closure>) {
    let jit = Jit::from_context(cx);
    jit.install_finished_jobs(cx);
    jit.start_optimization(cx, Some(closure), closure.code, None);
}

/// Returns the address of optimized code for the loop, [`STAY_IN_BASELINE`], or zero for a throw.
pub extern "C" fn tier_up_baseline_loop(cx: &mut Context, frame: FramePointer) -> usize {
    cx.realm = frame.code.realm;
    cx.poll().map_or(0, |()| Jit::from_context(cx).get_osr_entry(cx, frame).unwrap_or(STAY_IN_BASELINE))
}

struct Compilers;

impl Tiers for Compilers {
    fn tier_up_function(&self, cx: &mut Context, closure: Gc<Closure>) {
        if Jit::get_or_start(cx).and_then(|jit| jit.compile_baseline(cx, closure.code)).is_some()
            && cx.options.jit_eager
        {
            tier_up_baseline_function(cx, closure);
        }
    }

    fn tier_up_loop(&self, cx: &mut Context, frame: FramePointer) -> Option<JsResult<Value>> {
        let jit = Jit::get_or_start(cx)?;
        let code = frame.code;
        if !code.has_machine_code.get() {
            jit.compile_baseline(cx, code)?;
        }
        let (entry, head) = TieringState::get_or_create(cx, code).baseline.borrow().as_ref().and_then(|baseline| {
            let head = baseline.loops.iter().find(|entry| entry.0 == frame.pc)?.1;
            Some((
                baseline.compiled.get_start() + baseline.osr_entry as usize,
                baseline.compiled.get_start() + head as usize,
            ))
        })?;
        cx.stats.baseline_osr_entries += 1;
        // The baseline frame replaces this one in stack traces.
        cx.frames.top = frame.caller;
        type EnterAt = unsafe extern "C" fn(&mut Context, FramePointer, usize, usize, usize, usize) -> Value;
        // SAFETY: the trampoline has this signature, and both addresses are in this function's baseline code.
        let result = unsafe {
            std::mem::transmute::<usize, EnterAt>(jit.stubs.get_range().start + jit.offsets.enter_at as usize)(
                cx, frame, head, 0, 0, entry,
            )
        };
        cx.frames.top = frame.get_link();
        Some(from_raw(result))
    }

    fn invalidate(&self, cx: &mut Context, compiled: Gc<Header>) {
        if let Some(compiled) = Value::from(compiled).downcast() {
            Jit::from_context(cx).invalidate(cx, compiled);
        }
    }

    fn walk_frames(&self, cx: &Context, exit_frame: usize, visit: &mut FrameVisitor) -> usize {
        Jit::from_context(cx).walk_run(exit_frame, |frame| {
            let compiled = frame.compiled;
            match compiled.find_call_site(frame.get_return_address()).map_or(CodeOrigin::Hidden, |site| site.origin) {
                CodeOrigin::Hidden => true,
                CodeOrigin::Pc(pc) => visit(compiled.code, pc),
                CodeOrigin::Exit(exit) => iter_frame_chain(&compiled.frames, compiled.exits[exit as usize].frame)
                    .all(|frame| visit(frame.get_code(), frame.pc)),
            }
        })
    }

    fn walk_activations(
        &self,
        cx: &Context,
        exit_frame: usize,
        visit: &mut dyn FnMut(zipp_vm::activation::Activation) -> bool,
    ) -> usize {
        Jit::from_context(cx).walk_run(exit_frame, |frame| frame.get_activations().into_iter().all(&mut *visit))
    }

    fn explain(&self, cx: &Context) -> String {
        Jit::get_existing(cx).and_then(|jit| jit.report.as_ref().map(ToString::to_string)).unwrap_or_default()
    }

    fn trace_roots(&self, cx: &Context, tracer: &mut Tracer) {
        if let Some(jit) = Jit::get_existing(cx) {
            jit.queue.trace(tracer);
            // Compiled code is born old.
            if tracer.is_major() {
                jit.for_each_frame(cx, |frame| frame.compiled.trace(tracer));
            }
        }
    }
}
