//! The work list of a collection.

use crate::cell::{CellState, Gc, Header};
use crate::config::Collection;
use crate::region::Bitmap;

const PREFETCH_DISTANCE: usize = 16;
/// The offset of a second prefetch, for a cell that straddles two cache lines.
const SECOND_PREFETCH_OFFSET: usize = 48;

/// A mark stack. It marks cells, and returns each newly marked cell once for tracing.
pub struct Marker {
    pub(crate) kind: Collection,
    pub(crate) bits: Bitmap,
    pub(crate) stack: Vec<Gc<Header>>,
    /// A ring buffer between the stack and tracing, which gives each cell's prefetch time to complete.
    pub(crate) prefetch_queue: [Option<Gc<Header>>; PREFETCH_DISTANCE],
    /// The numbers of cells that have left and entered `prefetch_queue`.
    pub(crate) queue_head: usize,
    pub(crate) queue_tail: usize,
    /// The conservative roots, which a verifying pass starts from again.
    pub(crate) roots: Vec<Gc<Header>>,
    pub(crate) slots: Vec<*const u64>,
    pub(crate) is_verifying: bool,
    /// Whether another thread sets bits in the same bitmap.
    pub(crate) is_shared: bool,
}

impl Marker {
    pub(crate) fn new(kind: Collection, bits: Bitmap, stack: Vec<Gc<Header>>, slots: Vec<*const u64>) -> Marker {
        Marker {
            kind,
            bits,
            stack,
            prefetch_queue: [None; _],
            queue_head: 0,
            queue_tail: 0,
            roots: Vec::new(),
            slots,
            is_verifying: false,
            is_shared: false,
        }
    }

    #[inline(always)]
    pub fn is_major(&self) -> bool {
        self.kind == Collection::Major
    }

    #[inline(always)]
    pub fn mark<T>(&mut self, cell: Gc<T>) {
        if self.bits.set(cell.get_address(), self.is_shared) {
            self.stack.push(cell.erase_type());
        }
    }

    /// Returns the next cell to trace, and promotes it to the old generation.
    #[inline(always)]
    pub fn pop_cell(&mut self) -> Option<Gc<Header>> {
        let cell = loop {
            let incoming = self.stack.pop();
            if let Some(cell) = incoming {
                prefetch(cell.get_address());
                prefetch(cell.get_address() + SECOND_PREFETCH_OFFSET);
                self.prefetch_queue[self.queue_tail % PREFETCH_DISTANCE] = Some(cell);
                self.queue_tail += 1;
            }
            match self.queue_tail - self.queue_head {
                0 => return None,
                1..PREFETCH_DISTANCE if incoming.is_some() => {}
                _ => {
                    self.queue_head += 1;
                    break self.prefetch_queue[(self.queue_head - 1) % PREFETCH_DISTANCE]?;
                }
            }
        };
        if cfg!(debug_assertions) || self.is_verifying {
            assert!(cell.is_marked(), "a minor collection missed {cell:?}, of kind {}", cell.kind);
        }
        // In a major collection most cells are already old, and skipping the store keeps their cache lines clean.
        if cell.state.get() != CellState::Old {
            cell.state.set(CellState::Old);
        }
        Some(cell)
    }

    /// Returns the contents of the next slot in the remembered set.
    pub fn pop_remembered_slot(&mut self) -> Option<u64> {
        // SAFETY: nothing is freed between collections, so the slot is still inside its cell.
        self.slots.pop().map(|slot| unsafe { *slot })
    }
}

#[inline(always)]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address as *const i8, std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}
