//! Everything about an engine that can vary.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum JitMode {
    Off,
    Baseline,
    Full,
}

/// When `JSON.parse` leaves containers to be built as they are read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum JsonMode {
    /// In large documents, unless the caller has been reading them in full.
    Auto,
    Lazy,
    Eager,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The highest tier that code may reach.
    pub jit: JitMode,
    /// Enter that tier at once, and compile synchronously.
    pub jit_eager: bool,
    /// Move up a tier after this many calls, or eight times as many loop iterations, and compile synchronously.
    pub jit_threshold: Option<u32>,
    /// Make optimized code exit when it need not.
    pub deopt_stress: bool,
    /// Verify the optimizer's graphs, and have optimized code assert their types and proofs.
    pub jit_checked: bool,
    /// Optimize on the compiler thread, and install each result after a pseudorandom number of polls from this seed.
    pub jit_delay_seed: Option<u64>,
    pub json: JsonMode,
    pub gc_stress: bool,
    pub gc_verify: bool,
    pub gc_major_only: bool,
    /// A large heap may be marked, and its new pages prepared, on another core. Long BigInt operations use one too.
    pub gc_threads: bool,
    /// The most bytes that may stay alive.
    pub max_heap: usize,
    /// The most machine stack that a script may use, if the thread has as much.
    pub max_stack: usize,
    /// The most instructions that may run. Only the interpreter counts them, so this turns the JIT off.
    pub max_instructions: Option<u64>,
    /// The most source that `eval` and `Function` may compile, in all.
    pub max_eval_bytes: Option<u64>,
    pub print_bytecode: bool,
    pub print_ir: bool,
    /// Print each optimized function's IR after every pass.
    pub print_ir_passes: bool,
    pub perf_map: bool,
    /// Keep what [`crate::Context::explain`] reports.
    pub explain: bool,
    /// Keep what [`crate::Context::list_runtime_calls`] reports.
    pub count_runtime_calls: bool,
    /// Keep a [`crate::profile::Profile`].
    pub cpu_profile: bool,
    /// The host may create objects that pass for `undefined`, as `document.all` does.
    pub undetectable_objects: bool,
    /// Strict code makes proper tail calls, which leave no frames in stack traces.
    pub tail_calls: bool,
    /// `Atomics.wait` may put the thread to sleep.
    pub can_block: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            jit: JitMode::Full,
            jit_eager: false,
            jit_threshold: None,
            deopt_stress: false,
            json: JsonMode::Auto,
            gc_stress: false,
            gc_verify: false,
            gc_major_only: false,
            gc_threads: true,
            max_heap: 8 << 30,
            max_stack: 5 << 20,
            max_instructions: None,
            max_eval_bytes: None,
            print_bytecode: false,
            print_ir: false,
            print_ir_passes: false,
            jit_checked: false,
            jit_delay_seed: None,
            perf_map: false,
            explain: false,
            count_runtime_calls: false,
            cpu_profile: false,
            undetectable_objects: false,
            tail_calls: false,
            can_block: true,
        }
    }
}
