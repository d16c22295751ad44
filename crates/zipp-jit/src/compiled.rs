//! Installed machine code, and the tiering state of each function.

use crate::deopt_history::{DeoptHistory, DeoptReason};
use crate::exit::{Exit, ExitSite, FrameLayout};
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use zipp_asm::CodeBlock;
use zipp_vm::cell::Foreign;
use zipp_vm::code::Code;
use zipp_vm::{Context, Gc, Trace, Tracer, Value};

/// The JavaScript frames that a return address corresponds to.
#[derive(Clone, Copy)]
pub enum CodeOrigin {
    /// There are none: the function has not started, or has moved to another tier.
    Hidden,
    /// A baseline frame at this pc.
    Pc(u32),
    /// The frames of the exit at this index, inlined ones included.
    Exit(u32),
}

#[derive(Clone, Copy)]
pub struct CallSite {
    /// The offset of the return address from the start of the code.
    pub offset: u32,
    pub origin: CodeOrigin,
    /// The offset of the lazy deopt that the call returns to once the code is invalid.
    pub lazy_exit: Option<u32>,
}

pub type CompiledRef = Gc<Foreign<Compiled>>;

/// All installed code, by start address. It holds the code weakly.
pub type CodeMap = Rc<RefCell<BTreeMap<usize, CompiledRef>>>;

#[derive(Trace)]
pub struct Compiled {
    pub code: Gc<Code>,
    // Machine code embeds only the cells in `roots`.
    #[trace(unsafe_skip)]
    pub block: CodeBlock,
    /// Sorted by offset.
    pub calls: Vec<CallSite>,
    pub exits: Vec<Exit>,
    pub frames: Vec<FrameLayout>,
    /// The cells that the code embeds.
    pub roots: Vec<Value>,
    /// None of its watchpoints has fired.
    pub is_valid: Cell<bool>,
    // The map is weak: each entry is removed when its code is dropped.
    #[trace(unsafe_skip)]
    pub code_map: CodeMap,
}

impl Compiled {
    pub fn get_start(&self) -> usize {
        self.block.get_range().start
    }

    pub fn find_call_site(&self, return_address: usize) -> Option<CallSite> {
        let offset = (return_address - self.get_start()) as u32;
        self.calls.binary_search_by_key(&offset, |site| site.offset).ok().map(|index| self.calls[index])
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        self.code_map.borrow_mut().remove(&self.get_start());
    }
}

pub struct Baseline {
    pub compiled: CompiledRef,
    pub osr_entry: u32,
    pub loops: Vec<(u32, u32)>,
}

/// The compiled code of one function, and the history that guides its next compilation.
#[derive(Default)]
pub struct TieringState {
    pub baseline: RefCell<Option<Baseline>>,
    /// Each optimized entry, with the pc of its loop, or `None` for the function's own entry.
    pub optimized: RefCell<Vec<(Option<u32>, CompiledRef)>>,
    /// The deopts at each pc.
    deopt_histories: RefCell<HashMap<u32, DeoptHistory>>,
    pub invalidations: Cell<u32>,
    /// How often a watchpoint has fired while optimized code for the function was running.
    pub fired_watchpoint_count: Cell<u32>,
    pub is_compiling: Cell<bool>,
    /// The instruction at which a speculation has failed since the pending compilation began.
    pub deopt_during_compilation: Cell<Option<ExitSite>>,
    pub analysis: std::cell::OnceCell<Rc<crate::analysis::Analysis>>,
}

// SAFETY: every field that references a cell is traced.
unsafe impl Trace for TieringState {
    fn trace(&self, tracer: &mut Tracer) {
        self.baseline.borrow().as_ref().map(|baseline| baseline.compiled).trace(tracer);
        for entry in self.optimized.borrow().iter() {
            entry.1.trace(tracer);
        }
    }
}

impl TieringState {
    pub fn get_or_create(cx: &mut Context, code: Gc<Code>) -> Gc<Foreign<TieringState>> {
        code.tier_state.get().downcast().unwrap_or_else(|| {
            let state = Foreign::new(cx, TieringState::default());
            code.tier_state.set(code, state.into());
            state
        })
    }

    pub fn get_deopt_history(&self, pc: u32) -> DeoptHistory {
        self.deopt_histories.borrow().get(&pc).copied().unwrap_or_default()
    }

    pub fn record_deopt(&self, pc: u32, reason: DeoptReason) {
        self.deopt_histories.borrow_mut().entry(pc).or_default().record_deopt(reason);
    }

    pub fn find_optimized_code(&self, entry: Option<u32>) -> Option<CompiledRef> {
        self.optimized.borrow().iter().find(|other| other.0 == entry).map(|found| found.1)
    }
}
