//! One engine's state.

use crate::cache::MegamorphicCache;
use crate::collect::Finalizable;
use crate::exec::frame::Frames;
use crate::exec::tiers::JitState;
use crate::key::CommonKeys;
use crate::realm::RealmRef;
use crate::shape::ShapeTable;
use crate::string::AtomTable;
use crate::watchpoint::{NoElementsWatchpoints, Watchpoint};
use crate::*;
use std::any::{Any, TypeId};
use std::rc::Rc;
use zipp_heap::{Heap, HeapConfig, MAX_LIMIT};

/// Machine stack kept back for the code that runs after the limit is reached.
const STACK_RESERVE: usize = 256 << 10;

#[derive(Clone, Copy, Default, Debug)]
pub struct Stats {
    pub functions_compiled: u64,
    pub baseline_compilations: u64,
    pub optimized_compilations: u64,
    pub inlined_calls: u64,
    pub baseline_osr_entries: u64,
    pub optimized_osr_entries: u64,
    pub deopts: u64,
    /// Deopts that rebuilt more than one frame.
    pub inlined_deopts: u64,
    pub invalidations: u64,
    pub minor_collections: u64,
    pub major_collections: u64,
    pub lazy_containers: u64,
}

trait EngineState: Any + Trace {}
impl<T: Any + Trace> EngineState for T {}

/// Compiled code addresses the public fields, so a context never moves.
#[repr(C)]
pub struct Context {
    /// The lowest address that the machine stack may reach, or all ones to force the next poll.
    pub stack_limit: usize,
    pub frames: Frames,
    pub jit: JitState,
    /// The realm of the running function. Compiled code does not keep it up; each slow path sets it.
    pub realm: RealmRef,
    pub megamorphic: MegamorphicCache,
    pub heap: Heap,
    pub atoms: AtomTable,
    /// Common property keys.
    pub keys: CommonKeys,
    pub options: Options,
    pub stats: Stats,
    pub(crate) runtime_call_counts: counters::RuntimeCallCounts,
    /// The state of the generator behind `Math.random`, or zero until it is seeded.
    pub random_state: u64,
    pub no_elements: NoElementsWatchpoints,
    pub(crate) materializer: Option<&'static dyn crate::object::lazy::Materializer>,
    pub library: &'static Library,
    pub(crate) exception: Value,
    pub(crate) termination: Option<Termination>,
    requested_termination: Option<Termination>,
    pub(crate) real_stack_limit: usize,
    stack_start: usize,
    pub(crate) stack_end: usize,
    pub(crate) shapes: ShapeTable,
    /// The watchpoints that have subscribers.
    pub(crate) subscribed_watchpoints: Vec<Gc<Watchpoint>>,
    pub(crate) finalizable: Finalizable,
    pub(crate) first_realm: RealmRef,
    pub(crate) has_many_realms: bool,
    /// Some source that has been compiled names `caller`.
    pub(crate) reads_caller: bool,
    pub(crate) jobs: job::Jobs,
    pub(crate) number_strings: number::NumberStringCache,
    /// How many calls from Rust keep a safepoint from collecting.
    pub(crate) gc_deferral_depth: i32,
    pub(crate) instructions_run: u64,
    pub(crate) eval_bytes: u64,
    extensions: Vec<(TypeId, Rc<dyn EngineState>)>,
    /// Where an extension was last found, by a hash of its type.
    extension_index_cache: [u8; 256],
}

impl Context {
    /// An engine with one realm, for use on the calling thread.
    pub fn new(options: Options, library: &'static Library) -> std::io::Result<Box<Context>> {
        let stress = options.gc_stress;
        let verify = options.gc_verify;
        let major_only = options.gc_major_only;
        let mut heap = Heap::new(HeapConfig {
            stress,
            verify,
            major_only,
            uses_threads: options.gc_threads,
            limit: options.max_heap.min(MAX_LIMIT),
        })?;
        let stack = zipp_os::get_stack_bounds();
        let stack_limit =
            (stack.start + STACK_RESERVE).max(zipp_syntax::get_stack_pointer().saturating_sub(options.max_stack));
        // What follows allocates straight from the heap, which cannot start a collection.
        let mut atoms = AtomTable::new(&mut heap);
        let realm = cell::new_bootstrap_cell(&mut heap, cell::Foreign::wrap(realm::Realm::default()));
        let mut cx = Box::new(Context {
            stack_limit,
            frames: Frames::new()?,
            jit: JitState::default(),
            realm,
            megamorphic: MegamorphicCache::default(),
            keys: CommonKeys::new(&mut heap, &mut atoms),
            no_elements: NoElementsWatchpoints::new(&mut heap),
            heap,
            atoms,
            options,
            stats: Stats::default(),
            runtime_call_counts: Default::default(),
            random_state: 0,
            library,
            materializer: None,
            exception: Value::EMPTY,
            termination: None,
            requested_termination: None,
            real_stack_limit: stack_limit,
            stack_start: stack.start,
            stack_end: stack.end,
            shapes: ShapeTable::default(),
            subscribed_watchpoints: Vec::new(),
            finalizable: Finalizable::default(),
            first_realm: realm,
            has_many_realms: false,
            reads_caller: false,
            jobs: Default::default(),
            number_strings: Default::default(),
            gc_deferral_depth: 0,
            instructions_run: 0,
            eval_bytes: 0,
            extensions: Vec::new(),
            extension_index_cache: [0; _],
        });
        if cx.options.max_instructions.is_some() {
            (cx.options.jit, cx.jit.first_budget) = (JitMode::Off, quota::EXHAUSTED_BUDGET);
        }
        // The realm owns its module map.
        cx.register_finalizer(realm.erase_type());
        cx.populate_realm();
        Ok(cx)
    }

    /// State that a library keeps for the whole engine. It is a root, so stores into it need no barrier.
    #[inline]
    pub fn get_extension<T: Any + Trace + Default>(&mut self) -> Rc<T> {
        use std::hash::BuildHasher;
        let slot = foldhash::fast::FixedState::default().hash_one(TypeId::of::<T>()) as usize
            % self.extension_index_cache.len();
        let hinted = self
            .extensions
            .get(usize::from(self.extension_index_cache[slot]))
            .filter(|(id, _)| *id == TypeId::of::<T>());
        let extension = hinted.map(|found| found.1.clone()).unwrap_or_else(|| self.find_extension::<T>(slot));
        // SAFETY: it is filed under its own type.
        unsafe { Rc::from_raw(Rc::into_raw(extension).cast()) }
    }

    #[cold]
    fn find_extension<T: Any + Trace + Default>(&mut self, slot: usize) -> Rc<dyn EngineState> {
        let position = self.extensions.iter().position(|(id, _)| *id == TypeId::of::<T>()).unwrap_or_else(|| {
            self.extensions.push((TypeId::of::<T>(), Rc::new(T::default())));
            self.extensions.len() - 1
        });
        self.extension_index_cache[slot] = position as u8;
        self.extensions[position].1.clone()
    }

    pub(crate) fn trace_roots(&self, tracer: &mut Tracer) {
        [self.exception, self.realm.into(), self.first_realm.into()].trace(tracer);
        for (_, extension) in self.extensions.iter() {
            extension.trace(tracer);
        }
        self.keys.trace(tracer);
        self.jobs.trace(tracer);
        self.atoms.trace(tracer);
        self.no_elements.trace(tracer);
        if let Some(tiers) = self.jit.tiers {
            tiers.trace_roots(self, tracer);
        }
    }

    /// Fails if the stack is nearly used up, or if the script must end. Recursion and long loops call it.
    #[inline(always)]
    pub fn poll(&mut self) -> JsResult<()> {
        if self.has_stack_space() { Ok(()) } else { Err(self.handle_interrupt()) }
    }

    /// Whether [`Context::poll`] would pass, for code that has no way to fail.
    #[inline(always)]
    pub fn has_stack_space(&self) -> bool {
        zipp_syntax::get_padded_stack_pointer::<128>() >= self.stack_limit
    }

    /// Whether the caller is on the stack that the collector scans, and not on a coroutine's.
    pub fn is_on_scanned_stack(&self) -> bool {
        (self.stack_start..self.stack_end).contains(&zipp_syntax::get_stack_pointer())
    }

    /// A report on the functions that were hot enough to compile, if the options ask for one.
    pub fn explain(&self) -> String {
        self.jit.tiers.map(|tiers| tiers.explain(self)).unwrap_or_default()
    }

    pub fn has_many_realms(&self) -> bool {
        self.has_many_realms
    }

    /// What a failed stack check means.
    #[cold]
    pub fn handle_interrupt(&mut self) -> Abrupt {
        let interruption = self.take_interrupt().then_some(Termination::Interrupted);
        match self.requested_termination.take().or(interruption) {
            Some(reason) => self.terminate(reason),
            None => self.throw_range_error("Maximum call stack size exceeded"),
        }
    }

    /// Ends the script at its next poll.
    pub fn request_termination(&mut self, reason: Termination) {
        (self.requested_termination, self.stack_limit) = (Some(reason), usize::MAX);
    }

    pub fn terminate(&mut self, reason: Termination) -> Abrupt {
        self.termination = Some(reason);
        Abrupt(())
    }

    /// Returns the reason for the pending termination, if any.
    pub fn get_termination(&self) -> Option<Termination> {
        self.termination
    }

    /// Why the script ended, if it was terminated. The engine can run code again afterwards.
    pub fn take_termination(&mut self) -> Option<Termination> {
        self.termination.take()
    }
}
