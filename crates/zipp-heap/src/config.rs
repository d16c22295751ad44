//! The settings of a heap, and the kinds of collection.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    Minor,
    Major,
}

#[derive(Clone, Copy)]
pub struct HeapConfig {
    /// Whether to collect after every few allocations.
    pub stress: bool,
    /// Whether to check each minor collection against a full mark, and to poison freed cells.
    pub verify: bool,
    pub major_only: bool,
    /// Whether a large heap may use background threads for marking and prefaulting.
    pub uses_threads: bool,
    /// The maximum number of live bytes; see [`crate::Heap::is_over_limit`].
    pub limit: usize,
}
