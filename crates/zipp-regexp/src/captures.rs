//! The result of a match.

use crate::ast::GroupName;
use crate::machine::Entry;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;

pub(crate) const UNSET: u32 = u32::MAX;

/// The code unit ranges of a match's groups. Reuse one value to avoid allocating.
///
/// Subjects must be shorter than `u32::MAX`.
#[derive(Clone, Debug, Default)]
pub struct Captures {
    /// The machine's registers, which begin with the start and end of each group.
    pub(crate) slots: Vec<u32>,
    /// The number of groups, including group 0.
    pub(crate) count: usize,
    pub(crate) batch: Batch,
    /// The machine's stack, kept here so that its memory is reused.
    pub(crate) stack: Vec<Entry>,
    /// Native code uses the free capacity of this vector as its backtrack stack.
    pub(crate) native_stack: Vec<u32>,
    interrupt_word: Option<NonNull<AtomicUsize>>,
}

/// The state of a global search that has found several matches at once. Their groups are consecutive in the slots.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Batch {
    /// The index of the current match's first slot.
    pub offset: u32,
    /// The number of matches after the current one.
    pub pending_count: u16,
    /// Whether the subject has no match after these.
    pub is_exhausted: bool,
}

/// The stack capacity, in entries, that is retained between searches.
const RETAINED_ENTRIES: usize = 4096;

/// The value of the interrupt word that ends a search.
pub(crate) const INTERRUPTED: usize = usize::MAX;

impl Captures {
    /// Makes a search fail with [`StackOverflow`](crate::StackOverflow) when it backtracks while `word` is `usize::MAX`.
    ///
    /// # Safety
    /// `word` stays valid during every later search with this value.
    #[inline]
    pub unsafe fn set_interrupt_word(&mut self, word: NonNull<AtomicUsize>) {
        self.interrupt_word = Some(word);
    }

    #[inline]
    pub(crate) fn get_interrupt_word(&self) -> NonNull<AtomicUsize> {
        static NEVER_INTERRUPTED: AtomicUsize = AtomicUsize::new(0);
        self.interrupt_word.unwrap_or(NonNull::from_ref(&NEVER_INTERRUPTED))
    }

    pub(crate) fn release_large_stacks(&mut self) {
        if self.stack.capacity().max(self.native_stack.capacity() / 4) > RETAINED_ENTRIES {
            (self.stack, self.native_stack) = Default::default();
        }
    }

    #[inline]
    fn get_groups(&self) -> &[[u32; 2]] {
        let pairs = self.slots[self.batch.offset as usize..].as_chunks().0;
        &pairs[..self.count.min(pairs.len())]
    }

    /// Returns the range of the full match.
    #[inline]
    pub fn get_range(&self) -> Range<usize> {
        let offset = self.batch.offset as usize;
        self.slots[offset] as usize..self.slots[offset + 1] as usize
    }

    /// After a match of [`Regex::run_global`](crate::Regex::run_global), moves to the match that follows it, and returns
    /// whether there is one. Returns `None` if that needs another search, as it does after every empty match.
    #[inline]
    pub fn advance_to_next_match(&mut self) -> Option<bool> {
        if self.batch.pending_count == 0 {
            return self.batch.is_exhausted.then_some(false);
        }
        self.batch.pending_count -= 1;
        self.batch.offset += 2 * self.count as u32;
        Some(true)
    }

    /// Returns the range of `group`, or `None` if it does not exist or did not participate. Group 0 is the full match.
    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        self.get_groups().get(group).and_then(span)
    }

    /// Returns the range of the group called `name` that participated, if any.
    pub fn get_named(&self, name: &GroupName) -> Option<Range<usize>> {
        name.groups.iter().find_map(|&group| self.get(group as usize))
    }

    /// Iterates over the ranges of all groups, starting with group 0.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        self.get_groups().iter().map(span)
    }
}

#[inline]
fn span(&[start, end]: &[u32; 2]) -> Option<Range<usize>> {
    (start != UNSET).then_some(start as usize..end as usize)
}
