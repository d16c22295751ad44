//! The non-moving generational collector. It knows cells and addresses, and nothing of JavaScript.
//!
//! The owner drives a collection: [`Heap::start_collection`] resolves the conservative roots and returns a
//! [`Marker`], the owner traces whatever the marker hands it, and [`Heap::finish_collection`] sweeps.
//!
//! Invariant: generations are sticky mark bits. A marked cell is old, and a minor collection clears none.
//! Invariant: every cell is fully initialized before the next allocation, because a stale word on the
//! stack can make the collector trace any cell that was allocated since the last collection.
//! Invariant: the stack scan cannot see into Rust's heap, so a [`Gc`] stored there must be traced.

mod blocks;
mod cell;
mod config;
mod external;
mod heap;
mod marker;
mod pacing;
mod parallel;
mod region;
mod size_class;
#[cfg(test)]
mod tests;

pub use cell::{CellState, Gc, Header, KeepAlive, Slot, keep_address_alive, keep_alive};
pub use config::{Collection, HeapConfig};
pub use heap::{FreeInterval, Heap};
pub use marker::Marker;
pub use pacing::{GcDeferral, MAX_YOUNG_BUDGET};
pub use parallel::{ParallelMarker, Role};
pub use region::{MAX_LIMIT, find_containing_cell, get_offset_base, remember_cell, remember_slot};
pub use size_class::{CELL_ALIGN, MAX_SMALL_CELL, get_size_class, round_to_size_class};
