//! The optimizing compiler.
//!
//! [`build`] makes SSA from bytecode and feedback on the JavaScript thread, inlining as it goes. [`passes`] and
//! [`backend`] read no heap, so [`queue`] runs them on a second thread. The watchpoints that a graph depends on are
//! checked again when its code is installed. [`ir`] describes how the graph keeps each node below its guards.

mod backend;
mod build;
mod ir;
mod passes;
mod queue;

pub use backend::Output;
pub use queue::Queue;

use std::cell::{Cell, RefCell};
use zipp_vm::code::Code;
use zipp_vm::watchpoint::Watchpoint;
use zipp_vm::{Gc, Value};

/// Larger functions stay in baseline code.
const MAX_INSTRUCTIONS: usize = 40_000;
const MAX_LIVENESS_BITS: usize = 1 << 25;
/// Bounds the register allocator's time.
const MAX_STATE_VALUES: usize = 3_000_000;

pub fn is_small_enough(code: Gc<Code>) -> bool {
    let bytecode = &code.get_linked().bytecode;
    bytecode.instructions.len() <= MAX_INSTRUCTIONS
        && bytecode.instructions.len() * usize::from(bytecode.register_count) <= MAX_LIVENESS_BITS
}

/// The part of one compilation that refers to the heap, and so stays on the JavaScript thread.
pub struct Job {
    pub code: Gc<Code>,
    /// The pc of the loop that the code is entered at, for an OSR entry.
    pub entry: Option<u32>,
    /// Every cell that the graph refers to.
    pub roots: RefCell<Vec<Value>>,
    /// Each watchpoint that the graph depends on, and its version at that time.
    pub dependencies: RefCell<Vec<(Gc<Watchpoint>, u32)>>,
    pub inlined_calls: Cell<u64>,
    /// The lines for `--explain`. A line with a node is shown only if that allocation is removed.
    pub notes: RefCell<Vec<(Option<ir::NodeId>, crate::explain::Note)>>,
}

/// Returns `None` if the graph is too large for the register allocator.
fn compile_graph(mut graph: ir::Graph) -> Option<Output> {
    passes::run_passes(&mut graph);
    if let Some(name) = &graph.print_as {
        eprintln!("IR of {name}\n{graph}");
    }
    backend::compile(&mut graph, MAX_STATE_VALUES)
}
