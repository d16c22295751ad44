//! The phases of a collection: root marking, weak reference processing and finalization.

use crate::cell::get_payload;
use crate::*;
use std::mem::take;
use zipp_heap::{Header, Marker};

/// The number of marked cells after which a second marking thread starts. Starting it costs about a third of that work.
const PARALLEL_MARKING_THRESHOLD: usize = 30_000;
const VERIFYING_PARALLEL_MARKING_THRESHOLD: usize = 500;

/// The cells that need finalization because they own memory or resources outside the heap.
#[derive(Default)]
pub(crate) struct Finalizable {
    cells: Vec<Gc<Header>>,
    /// The number of leading `cells` that have survived a collection.
    old_count: usize,
}

/// Zeroes the stack below the caller. The collector's frames are scanned too, and their padding would hold stale
/// pointers.
#[inline(never)]
fn clear_unused_stack() {
    std::hint::black_box(&mut [0usize; 512]);
}

impl Context {
    pub(crate) fn register_finalizer(&mut self, cell: Gc<Header>) {
        self.finalizable.cells.push(cell);
    }

    /// Iterates over the code of all functions that have not been collected.
    pub fn iter_code(&self) -> impl Iterator<Item = Gc<code::Code>> {
        self.finalizable.cells.iter().filter_map(|&cell| Value::from(cell).downcast())
    }

    pub fn collect(&mut self, kind: Collection) {
        clear_unused_stack();
        self.collect_on_clear_stack(kind);
    }

    #[inline(never)]
    fn collect_on_clear_stack(&mut self, kind: Collection) {
        let marker = self.heap.start_collection(kind, self.stack_end, self.frames.get_words());
        let mut tracer = self.mark_live_cells(marker);
        if let Some(verifier) = self.heap.create_verifier(&tracer.marker) {
            self.mark_live_cells(verifier);
        }
        for cell in take(&mut tracer.to_sweep) {
            match Value::from(cell).downcast::<code::Code>() {
                Some(code) => code.clear_dead_targets(),
                // SAFETY: the table is the cell's own.
                None => unsafe { (get_payload(cell).sweep)(cell, self) },
            }
        }
        self.atoms.remove_dead(kind);
        self.number_strings.remove_dead();
        if kind == Collection::Major {
            self.shapes.sweep();
            self.sweep_watchpoints();
            self.megamorphic.retain(|stub| stub.is_marked());
            self.stats.major_collections += 1;
        } else {
            self.stats.minor_collections += 1;
        }
        let mut cells = take(&mut self.finalizable.cells);
        let first = if kind == Collection::Major { 0 } else { self.finalizable.old_count };
        for cell in cells.extract_if(first.., |cell| !cell.is_marked()) {
            self.finalize_cell(cell);
        }
        self.finalizable = Finalizable { old_count: cells.len(), cells };
        self.heap.finish_collection(tracer.marker);
        // These cells are old, so only a nested major collection could free them, and it runs its own callbacks.
        let majors = self.stats.major_collections;
        for (cell, callback) in tracer.post_gc_callbacks {
            if self.stats.major_collections == majors {
                callback(self, cell.into());
            }
        }
    }

    fn mark_live_cells(&mut self, marker: Marker) -> Tracer {
        let mut tracer = Tracer::new(marker);
        while let Some(word) = tracer.marker.pop_remembered_slot() {
            // SAFETY: only slots that hold values are remembered.
            unsafe { Value::from_bits(word) }.trace(&mut tracer);
        }
        self.trace_roots(&mut tracer);
        // A verified heap is small, so a low threshold is needed to exercise parallel marking.
        let serial_budget =
            if self.options.gc_verify { VERIFYING_PARALLEL_MARKING_THRESHOLD } else { PARALLEL_MARKING_THRESHOLD };
        tracer.drain(if self.options.gc_threads { serial_budget } else { usize::MAX });
        tracer
    }

    fn finalize_cell(&mut self, cell: Gc<Header>) {
        // SAFETY: the cell is dead, and each kind is dropped as its own layout.
        unsafe {
            match CellKind::from_cell(cell) {
                CellKind::BigInt => {
                    self.heap.remove_external_bytes(cell.cast::<BigInt>().get_external_size());
                    (cell.get_address() as *mut BigInt).drop_in_place();
                }
                CellKind::Code => {
                    self.heap.remove_external_bytes(cell.cast::<code::Code>().external_size.get());
                    (cell.get_address() as *mut code::Code).drop_in_place();
                }
                _ => (get_payload(cell).drop)(cell),
            }
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        for cell in take(&mut self.finalizable.cells) {
            self.finalize_cell(cell);
        }
        self.free_subscriber_lists();
    }
}
