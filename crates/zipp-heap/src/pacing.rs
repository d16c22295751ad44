//! Collection pacing: when to collect, and whether the collection is minor or major.
//!
//! - A minor collection runs after the young budget is allocated. The budget doubles while more than 1/24 of it
//!   survives, and shrinks while less than 1/200 does.
//! - A major collection runs when the retained bytes reach twice what the previous one retained, or when floating
//!   garbage has accumulated.
//! - While most young cells survive the largest budget, minor collections are skipped.
//! - An operation whose allocations will all survive, such as a large `JSON.parse`, collects before it starts and
//!   defers the next collection by what it allocates. An eager parse defers it by twice that, so that a loop over
//!   documents never marks one.

use crate::config::{Collection, HeapConfig};

const MIN_YOUNG_BUDGET: usize = 2 << 20;
pub const MAX_YOUNG_BUDGET: usize = 32 << 20;
const MIN_MAJOR_TRIGGER: usize = 12 << 20;
/// The ratio of allocated bytes to live bytes at which the cost of an extra major collection is negligible.
const CHURN_PER_MAJOR: u64 = 128;
const MIN_FLOATING_GARBAGE: usize = 256 << 10;
/// The number of major collections after which minor ones are tried again, when most young cells survive.
const CONSECUTIVE_MAJORS: u8 = 5;
/// Under stress, one collection in this many is major.
const STRESS_MAJOR_PERIOD: u64 = 32;

/// The young budget doubles if more than one part in this many survives a minor collection.
const GROWTH_SURVIVAL_DIVISOR: usize = 24;
/// The young budget shrinks if less than one part in this many survives a minor collection.
const SHRINK_SURVIVAL_DIVISOR: usize = 200;

/// The pacing state at the start of a deferral.
#[derive(Clone, Copy)]
pub struct GcDeferral {
    collection_count: u64,
    allocated: usize,
    deferred_bytes: usize,
}

pub(crate) struct Pacing {
    config: HeapConfig,
    /// The bytes allocated since the last collection, including external bytes.
    pub allocated: usize,
    pub young_budget: usize,
    /// The bytes by which the next collection is deferred, because that many are known to survive.
    deferred_bytes: usize,
    /// The bytes that the operation after the current collection is expected to allocate.
    expected_bytes: usize,
    /// The bytes in marked cells.
    pub old_bytes: usize,
    /// The bytes that cells own outside the heap.
    pub external_bytes: usize,
    major_trigger: usize,
    /// The bytes that the last major collection retained. `churn` counts those allocated between it and the last minor
    /// one.
    retained_after_major: usize,
    churn: u64,
    collection_count: u64,
    /// The number of remaining major collections with no minor ones between them.
    consecutive_majors: u8,
}

impl Pacing {
    pub fn new(config: HeapConfig) -> Self {
        let mut pacing = Pacing {
            config,
            allocated: 0,
            young_budget: MIN_YOUNG_BUDGET,
            deferred_bytes: 0,
            expected_bytes: 0,
            old_bytes: 0,
            external_bytes: 0,
            major_trigger: MIN_MAJOR_TRIGGER,
            retained_after_major: 0,
            churn: 0,
            collection_count: 0,
            consecutive_majors: 0,
        };
        pacing.override_budget();
        pacing
    }

    pub fn get_retained_bytes(&self) -> usize {
        self.old_bytes + self.external_bytes
    }

    pub fn get_due_collection(&self, request: usize) -> Option<Collection> {
        if self.allocated + request < self.young_budget + self.deferred_bytes {
            return None;
        }
        if self.consecutive_majors > 0 {
            return (self.old_bytes + self.allocated + request
                >= self.major_trigger.saturating_sub(self.external_bytes))
            .then_some(Collection::Major);
        }
        let major = self.config.major_only
            || self.get_retained_bytes() >= self.major_trigger
            || self.has_excess_floating_garbage()
            || (self.config.stress && self.collection_count.is_multiple_of(STRESS_MAJOR_PERIOD));
        Some(if major { Collection::Major } else { Collection::Minor })
    }

    /// Returns the collection to run before an operation that retains the `bytes` that it allocates. It ends any
    /// deferral.
    pub fn get_due_collection_before(&mut self, bytes: usize) -> Option<Collection> {
        (self.deferred_bytes, self.expected_bytes) = (0, bytes);
        let is_worthwhile = self.allocated >= MIN_YOUNG_BUDGET.max(bytes / 2) / 4;
        let is_full = self.get_retained_bytes() + bytes / 2 >= self.major_trigger;
        self.get_due_collection(bytes)
            .filter(|_| is_worthwhile)
            .map(|kind| if is_full { Collection::Major } else { kind })
    }

    pub fn defer_collection(&mut self, estimate: usize) -> GcDeferral {
        let before = GcDeferral {
            collection_count: self.collection_count,
            allocated: self.allocated,
            deferred_bytes: self.deferred_bytes,
        };
        self.expected_bytes = 0;
        self.set_deferred_bytes(self.deferred_bytes.saturating_add(estimate));
        before
    }

    pub fn finish_deferral(&mut self, before: GcDeferral, multiplier: usize) {
        if before.collection_count == self.collection_count {
            self.set_deferred_bytes(before.deferred_bytes + multiplier * (self.allocated - before.allocated));
        }
    }

    fn set_deferred_bytes(&mut self, bytes: usize) {
        let available =
            if self.config.stress { 0 } else { self.config.limit.saturating_sub(self.get_retained_bytes()) / 2 };
        self.deferred_bytes = bytes.min(available);
    }

    /// Returns whether the cells promoted by minor collections justify a major one. They accumulate in a long run with
    /// a small heap.
    fn has_excess_floating_garbage(&self) -> bool {
        let live = self.retained_after_major.max(self.get_retained_bytes() / 4) as u64;
        self.get_retained_bytes() > self.retained_after_major + MIN_FLOATING_GARBAGE.max(self.retained_after_major / 4)
            && self.churn > CHURN_PER_MAJOR * live
    }

    /// Returns the bytes that the program can allocate before the next major collection, which are worth keeping
    /// mapped.
    pub fn get_headroom(&self) -> usize {
        2 * self.young_budget.max(MIN_YOUNG_BUDGET)
            + self.major_trigger.saturating_sub(self.get_retained_bytes())
            + self.expected_bytes
    }

    pub fn record_collection(&mut self, kind: Collection, old_bytes_before: usize) {
        match kind {
            // A larger young generation gives cells time to die; a smaller one stays in cache.
            Collection::Minor => {
                self.churn += self.allocated as u64;
                let survived = self.old_bytes.saturating_sub(old_bytes_before);
                if survived > self.allocated / 3 * 2 && self.young_budget == MAX_YOUNG_BUDGET {
                    self.consecutive_majors = CONSECUTIVE_MAJORS;
                } else if survived > self.allocated / GROWTH_SURVIVAL_DIVISOR {
                    self.young_budget = (self.young_budget * 2).min(MAX_YOUNG_BUDGET);
                } else if survived < self.allocated / SHRINK_SURVIVAL_DIVISOR {
                    self.young_budget = (self.young_budget / 8 * 7).max(MIN_YOUNG_BUDGET);
                }
            }
            Collection::Major => {
                (self.retained_after_major, self.churn) = (self.get_retained_bytes(), 0);
                // A heap that has shrunk is probably producing garbage again.
                let has_shrunk = self.old_bytes < old_bytes_before / 2;
                self.consecutive_majors = if has_shrunk { 0 } else { self.consecutive_majors.saturating_sub(1) };
                // Without minor collections, the young generation's budget is added to the major trigger.
                let young =
                    if self.consecutive_majors > 0 { self.get_retained_bytes().min(2 * MAX_YOUNG_BUDGET) } else { 0 };
                let trigger = (self.get_retained_bytes() * 2 + young).max(MIN_MAJOR_TRIGGER);
                self.major_trigger = trigger.min(self.config.limit);
            }
        }
        (self.allocated, self.deferred_bytes) = (0, 0);
        self.collection_count += 1;
        self.override_budget();
    }

    fn override_budget(&mut self) {
        if self.config.stress {
            // Collections stay frequent, but their total cost stays linear in what the program allocates.
            self.young_budget = 256 + self.old_bytes / 16;
        } else if self.config.major_only {
            self.young_budget = self.get_retained_bytes().max(MIN_YOUNG_BUDGET);
        }
    }
}
