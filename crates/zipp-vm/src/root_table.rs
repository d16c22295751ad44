//! A table of explicit roots, for values that an embedder holds in Rust's heap.

use crate::{Trace, Tracer, Value};
use std::cell::RefCell;

struct Entry {
    value: Value,
    /// Whether the entry's index is in `Table::young_indexes`.
    is_young: bool,
}

#[derive(Default)]
struct Table {
    entries: Vec<Entry>,
    free_indexes: Vec<usize>,
    /// The entries that were filled since the last collection.
    young_indexes: Vec<usize>,
}

/// Values that stay alive until they are removed. Obtain one with [`crate::Context::get_extension`].
#[derive(Default)]
pub struct RootTable(RefCell<Table>);

impl RootTable {
    /// Adds `value`, and returns its index.
    pub fn insert(&self, value: Value) -> usize {
        let Table { entries, free_indexes, young_indexes } = &mut *self.0.borrow_mut();
        let index = free_indexes.pop().unwrap_or(entries.len());
        if index == entries.len() {
            entries.push(Entry { value, is_young: false });
        }
        if !entries[index].is_young {
            young_indexes.push(index);
        }
        entries[index] = Entry { value, is_young: true };
        index
    }

    pub fn get(&self, index: usize) -> Value {
        self.0.borrow().entries[index].value
    }

    /// Releases the value at `index`, and makes the index available for reuse.
    pub fn remove(&self, index: usize) {
        let mut table = self.0.borrow_mut();
        table.entries[index].value = Value::UNDEFINED;
        table.free_indexes.push(index);
    }
}

// SAFETY: a minor collection skips only the entries that an earlier collection traced, whose cells are old.
unsafe impl Trace for RootTable {
    fn trace(&self, tracer: &mut Tracer) {
        let Table { entries, young_indexes, .. } = &mut *self.0.borrow_mut();
        for index in young_indexes.drain(..) {
            entries[index].value.trace(tracer);
            entries[index].is_young = false;
        }
        if tracer.is_major() {
            for entry in entries {
                entry.value.trace(tracer);
            }
        }
    }
}
