//! Address ranges outside the heap that cells own.
//!
//! A pointer into such a range is a conservative root for the owner, as an interior pointer is for a cell. A borrow of
//! the memory therefore cannot outlive the owner's finalizer.

use crate::cell::{Gc, Header};
use std::collections::BTreeMap;
use std::ops::Range;

struct ExternalRange {
    end: usize,
    owner: Gc<Header>,
    /// The bytes of the range that count toward the heap's limit.
    accounted_bytes: usize,
}

/// Two ranges are either disjoint or identical, so the key is the start address and then the owner's address.
#[derive(Default)]
pub(crate) struct ExternalRanges(BTreeMap<(usize, usize), ExternalRange>);

impl ExternalRanges {
    /// Records that `owner` owns `range`, and returns the previous value of `accounted_bytes`.
    pub fn insert(&mut self, owner: Gc<Header>, range: Range<usize>, accounted_bytes: usize) -> usize {
        let entry = ExternalRange { end: range.end, owner, accounted_bytes };
        let previous = self.0.insert((range.start, owner.get_address()), entry);
        previous.map_or(0, |entry| entry.accounted_bytes)
    }

    /// Returns an owner of the range that contains `address` or ends at it.
    pub fn find_owner(&self, address: usize) -> Option<Gc<Header>> {
        let (_, entry) = self.0.range(..=(address, usize::MAX)).next_back()?;
        (address <= entry.end).then_some(entry.owner)
    }

    /// Removes the ranges of unmarked owners, and returns the sum of their accounted bytes.
    pub fn sweep(&mut self) -> usize {
        let dead = self.0.extract_if(.., |_, entry| !entry.owner.is_marked());
        dead.map(|(_, entry)| entry.accounted_bytes).sum()
    }
}
