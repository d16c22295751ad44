//! The marking loop. It runs on one thread until it exceeds a budget, and then on two. The second thread traces every
//! kind of cell that has no Rust payload.

use crate::cell::get_payload;
use crate::object::{Accessor, Array};
use crate::*;
use zipp_heap::{Header, Marker, ParallelMarker, Role};

/// The number of cells that a thread traces between checks for an idle thread.
const WORK_SHARING_INTERVAL: u32 = 64;

/// Traces `cell` and returns true, or returns false if it has a Rust payload. Either marking thread may call this.
#[inline(always)]
fn trace_plain(cell: Gc<Header>, tracer: &mut Tracer) -> bool {
    // SAFETY: each kind is cast to its own layout.
    unsafe {
        let kind = CellKind::from_cell(cell);
        if kind >= CellKind::FIRST_OBJECT {
            Obj(cell.cast()).trace_properties(tracer);
        }
        match kind {
            CellKind::Object | CellKind::BigInt | CellKind::Bytes => {}
            CellKind::String => Str(cell.cast()).trace_parts(tracer),
            CellKind::Symbol => (*cell.cast::<Symbol>()).trace(tracer),
            CellKind::BackingStore => store::BackingStore(cell.cast()).trace_values(tracer),
            CellKind::Scope => (*cell.cast::<scope::Scope>()).trace(tracer),
            CellKind::Accessor => (*cell.cast::<Accessor>()).trace(tracer),
            CellKind::Shape => (*cell.cast::<shape::Shape>()).trace(tracer),
            CellKind::Watchpoint => (*cell.cast::<watchpoint::Watchpoint>()).trace(tracer),
            CellKind::CacheStub => (*cell.cast::<cache::CacheStub>()).trace(tracer),
            CellKind::Array => (*cell.cast::<Array>()).trace(tracer),
            CellKind::Closure => (*cell.cast::<function::Closure>()).trace(tracer),
            CellKind::NativeFunction => (*cell.cast::<function::NativeFunction>()).trace(tracer),
            CellKind::Code
            | CellKind::Foreign
            | CellKind::Instance
            | CellKind::CallableInstance
            | CellKind::Undetectable => return false,
        }
    }
    true
}

#[inline(never)]
fn trace_rust_data(cell: Gc<Header>, tracer: &mut Tracer) {
    tracer.current = Some(cell);
    match Value::from(cell).downcast::<code::Code>() {
        Some(code) => (*code).trace(tracer),
        // SAFETY: the table is the cell's own.
        None => unsafe { (get_payload(cell).trace)(cell, tracer) },
    }
}

impl Tracer {
    pub(crate) fn new(marker: Marker) -> Tracer {
        Tracer {
            marker,
            current: None,
            ephemerons: Default::default(),
            to_sweep: Vec::new(),
            post_gc_callbacks: Vec::new(),
        }
    }

    /// Marks all reachable cells, in parallel after the first `serial_budget` of them.
    pub(crate) fn drain(&mut self, mut serial_budget: usize) {
        while let Some(cell) = self.marker.pop_cell() {
            if !trace_plain(cell, self) {
                trace_rust_data(cell, self);
            }
            if !self.ephemerons.is_empty() {
                self.ephemerons.remove(&cell).unwrap_or_default().trace(self);
            }
            serial_budget = serial_budget.wrapping_sub(1);
            if serial_budget == 0 {
                self.drain_in_parallel();
            }
        }
    }

    #[cold]
    fn drain_in_parallel(&mut self) {
        let Some(parallel_marker) = ParallelMarker::try_new(&mut self.marker) else { return };
        std::thread::scope(|scope| {
            // If the thread cannot be spawned, the owner marks everything.
            let help =
                || Tracer::new(parallel_marker.create_helper_marker()).run_marking_loop(&parallel_marker, Role::Helper);
            let _ =
                std::thread::Builder::new().name("zipp marker".into()).stack_size(256 << 10).spawn_scoped(scope, help);
            self.run_marking_loop(&parallel_marker, Role::Owner);
        });
        parallel_marker.finish_marking(&mut self.marker);
        let reached: Vec<_> = self.ephemerons.extract_if(|key, _| key.is_marked()).collect();
        for (_, values) in reached.iter() {
            values.trace(self);
        }
    }

    fn run_marking_loop(&mut self, parallel_marker: &ParallelMarker, role: Role) {
        let mut owner_cells = Vec::new();
        let mut count = 0u32;
        loop {
            while let Some(cell) = self.marker.pop_cell() {
                match (trace_plain(cell, self), role) {
                    (true, _) => {}
                    (false, Role::Owner) => trace_rust_data(cell, self),
                    (false, Role::Helper) => owner_cells.push(cell),
                }
                count = count.wrapping_add(1);
                if count.is_multiple_of(WORK_SHARING_INTERVAL) {
                    parallel_marker.share_work(&mut self.marker, &mut owner_cells);
                }
            }
            if !parallel_marker.wait_for_work(role, &mut self.marker, &mut owner_cells) {
                return;
            }
        }
    }
}
