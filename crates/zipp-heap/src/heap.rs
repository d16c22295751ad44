//! Allocation, and the start and end of a collection.

use crate::blocks::BlockAllocator;
use crate::cell::{CellState, Gc, Header};
use crate::config::{Collection, HeapConfig};
use crate::external::ExternalRanges;
use crate::marker::Marker;
use crate::pacing::{GcDeferral, Pacing};
use crate::region::{BlockInfo, BlockUse, Region, get_offset_base, remember_cell};
use crate::size_class::{BLOCK_SIZE, CELL_ALIGN, MAX_SMALL_CELL, SIZES, get_size_class, round_to_size_class};
use std::mem::{offset_of, take};
use zipp_os::{Reservation, scan_machine_stack};

const POISON: u8 = 0xdb;
/// The number of runs of live cells above which a block of a small heap counts as full.
const MAX_RUNS: u32 = 4;
/// The mark stack capacity that is kept between collections.
const CACHED_MARK_STACK_CAPACITY: usize = 4096;
const SMALL_HEAP: usize = 13 << 20;

/// Free cells of one size. Allocation, in Rust and in compiled code, bumps `cursor` up to `limit`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FreeInterval {
    pub cursor: usize,
    pub limit: usize,
}

#[derive(Default)]
struct SizeClassState {
    /// The end address of the last cell in the current allocation block.
    block_end: usize,
    /// The blocks that hold old cells and enough free cells to be worth allocating from.
    partial_blocks: Vec<usize>,
}

#[repr(C)]
pub struct Heap {
    intervals: [FreeInterval; SIZES.len()],
    classes: [SizeClassState; SIZES.len()],
    blocks: BlockAllocator,
    /// Blocks, and heads of large cells, that were allocated from since the last collection.
    fresh_blocks: Vec<usize>,
    pacing: Pacing,
    config: HeapConfig,
    cached_mark_stack: Vec<Gc<Header>>,
    external_ranges: ExternalRanges,
}

impl Heap {
    pub fn new(config: HeapConfig) -> std::io::Result<Self> {
        Ok(Heap {
            intervals: Default::default(),
            classes: Default::default(),
            blocks: BlockAllocator::new(config.limit, config.uses_threads)?,
            fresh_blocks: Vec::new(),
            pacing: Pacing::new(config),
            config,
            cached_mark_stack: Vec::new(),
            external_ranges: ExternalRanges::default(),
        })
    }

    /// Returns the offset in `Heap` of the [`FreeInterval`] for cells of `size` bytes.
    pub fn get_interval_offset(size: usize) -> usize {
        offset_of!(Heap, intervals) + get_size_class(size) * size_of::<FreeInterval>()
    }

    /// Returns the base address for offsets into this heap.
    pub fn get_base(&self) -> usize {
        get_offset_base(self.blocks.region.get_block_address(0))
    }

    pub fn get_limit(&self) -> usize {
        self.config.limit
    }

    /// Allocates `size` uninitialized bytes from the current free interval. On `None`, the caller must use
    /// [`Heap::allocate`].
    #[inline(always)]
    pub fn try_bump_allocate(&mut self, size: usize) -> Option<usize> {
        if size > MAX_SMALL_CELL {
            return None;
        }
        let interval = &mut self.intervals[get_size_class(size)];
        let cell = interval.cursor;
        if cell >= interval.limit {
            return None;
        }
        interval.cursor += round_to_size_class(size);
        Some(cell)
    }

    /// Returns the collection to run, if any, before allocating `request` more bytes.
    pub fn get_due_collection(&self, request: usize) -> Option<Collection> {
        self.pacing.get_due_collection(request)
    }

    /// Returns the collection to run, if any, before an operation that retains the `bytes` that it allocates. It ends
    /// any deferral.
    pub fn get_due_collection_before(&mut self, bytes: usize) -> Option<Collection> {
        self.pacing.get_due_collection_before(bytes)
    }

    /// Defers the next collection by `estimate` bytes, for an operation whose allocations will all survive.
    pub fn defer_collection(&mut self, estimate: usize) -> GcDeferral {
        self.pacing.defer_collection(estimate)
    }

    /// Replaces the estimate of `deferral` with `multiplier` times the bytes allocated since it began.
    pub fn finish_deferral(&mut self, deferral: GcDeferral, multiplier: usize) {
        self.pacing.finish_deferral(deferral, multiplier);
    }

    /// Returns whether `request` more bytes would exceed the limit. The result is exact only after a major collection.
    pub fn is_over_limit(&self, request: usize) -> bool {
        self.pacing.get_retained_bytes().saturating_add(request) > self.config.limit
    }

    /// Returns the bytes that survived the last collection plus the bytes allocated since.
    pub fn get_used_bytes(&self) -> usize {
        self.pacing.get_retained_bytes() + self.pacing.allocated
    }

    /// Returns the bytes that survived the last collection, including external bytes.
    pub fn get_retained_bytes(&self) -> usize {
        self.pacing.get_retained_bytes()
    }

    /// Counts `bytes` that a cell owns outside the heap toward the collection triggers and the limit.
    pub fn add_external_bytes(&mut self, bytes: usize) {
        self.pacing.allocated += bytes;
        self.pacing.external_bytes += bytes;
    }

    pub fn remove_external_bytes(&mut self, bytes: usize) {
        self.pacing.external_bytes -= bytes;
    }

    /// Records that `owner` owns `range`, which is outside the heap, until `owner` dies. Pointers into `range` become
    /// conservative roots for `owner`. A later call for the same range replaces `accounted_bytes`.
    pub fn set_external_range<T>(&mut self, owner: Gc<T>, range: std::ops::Range<usize>, accounted_bytes: usize) {
        let previous_bytes = self.external_ranges.insert(owner.erase_type(), range, accounted_bytes);
        self.add_external_bytes(accounted_bytes.saturating_sub(previous_bytes));
        self.remove_external_bytes(previous_bytes.saturating_sub(accounted_bytes));
    }

    /// Allocates `size` bytes without collecting. Returns `None` if the address space is exhausted.
    pub fn allocate(&mut self, size: usize, zeroed: bool) -> Option<usize> {
        if size > MAX_SMALL_CELL {
            return self.allocate_large(size, zeroed);
        }
        let cell = self
            .try_bump_allocate(size)
            .or_else(|| self.refill_interval(get_size_class(size)).and_then(|()| self.try_bump_allocate(size)))?;
        if zeroed {
            // SAFETY: the cell was just allocated.
            unsafe { (cell as *mut u8).write_bytes(0, round_to_size_class(size)) };
        }
        Some(cell)
    }

    /// Promotes a new `cell` immediately, so that only a major collection frees it and pointers to it need no barrier.
    pub fn tenure_cell<T>(&mut self, cell: Gc<T>) {
        if self.blocks.region.get_marks().set(cell.get_address(), false) {
            remember_cell(cell.erase_type());
        }
    }

    fn allocate_large(&mut self, size: usize, zeroed: bool) -> Option<usize> {
        let count = size.div_ceil(BLOCK_SIZE);
        let region = self.blocks.region;
        let head = self.blocks.allocate_blocks(count)?;
        if !zeroed {
            self.blocks.prefault_run(head..head + count);
        }
        for index in 0..count {
            if zeroed && (region.get_info(head + index).dirty || !Reservation::IS_ZEROED) {
                // SAFETY: the block was just allocated.
                unsafe { (region.get_block_address(head + index) as *mut u8).write_bytes(0, BLOCK_SIZE) };
            }
            let (usage, size) = if index == 0 { (BlockUse::LargeHead, count) } else { (BlockUse::LargeTail, index) };
            region.update_info(head + index, |info| *info = new_block(usage, 0, size));
        }
        self.fresh_blocks.push(head);
        self.pacing.allocated += count * BLOCK_SIZE;
        Some(region.get_block_address(head))
    }

    /// Sets the free interval of `class` to the next run of unmarked cells. Small cells need no other sweeping.
    fn refill_interval(&mut self, class: usize) -> Option<()> {
        let size = SIZES[class] as usize;
        let region = self.blocks.region;
        let mut cursor = self.intervals[class].limit;
        loop {
            let end = self.classes[class].block_end;
            while cursor < end && region.get_marks().get(cursor) {
                cursor += size;
            }
            if cursor < end {
                let limit =
                    region.get_marks().find_next_marked(cursor, if self.config.stress { cursor + size } else { end });
                self.intervals[class] = FreeInterval { cursor, limit };
                self.pacing.allocated += limit - cursor;
                return Some(());
            }
            let block = match self.classes[class].partial_blocks.pop() {
                Some(block) => block,
                None => {
                    let block = self.blocks.allocate_blocks(1)?;
                    region.update_info(block, |info| *info = new_block(BlockUse::Small, class, size));
                    block
                }
            };
            region.update_info(block, |info| info.fresh = true);
            self.fresh_blocks.push(block);
            cursor = region.get_block_address(block);
            self.classes[class].block_end = cursor + BLOCK_SIZE / size * size;
        }
    }

    /// Returns the cell that the stack word `word` points into, if the cell survived the last collection or was
    /// allocated since.
    fn resolve_conservative_root(&self, word: usize) -> Option<Gc<Header>> {
        let region = self.blocks.region;
        if !self.blocks.get_used_range().contains(&region.get_block_index(word)) {
            return self.external_ranges.find_owner(word);
        }
        let cell = region.find_cell_start(word)?;
        let info = region.get_info(region.get_block_index(cell));
        let class = info.class as usize;
        let is_unallocated = (self.intervals[class].cursor..self.classes[class].block_end).contains(&cell);
        // SAFETY: a cell that is marked, or that the allocator has passed, is initialized.
        (region.get_marks().get(cell) || (info.fresh && !is_unallocated)).then(|| unsafe { Gc::from_address(cell) })
    }

    /// Begins a collection from the machine stack below `stack_end` and from the words of `vm_stack`.
    pub fn start_collection(&mut self, kind: Collection, stack_end: usize, vm_stack: &[usize]) -> Marker {
        let region = self.blocks.region;
        let mut roots = Vec::new();
        scan_machine_stack(stack_end, |word| roots.extend(self.resolve_conservative_root(word)));
        roots.extend(vm_stack.iter().filter_map(|&word| self.resolve_conservative_root(word)));

        // SAFETY: nothing else borrows the set.
        let remembered = unsafe { &mut *region.get_remembered_set() };
        let mut stack = take(&mut self.cached_mark_stack);
        if kind == Collection::Major {
            region.get_marks().clear(self.blocks.get_used_range());
            remembered.cells.clear();
            remembered.slots.clear();
        }
        stack.append(&mut remembered.cells);
        let slots = take(&mut remembered.slots);
        let mut marker = Marker::new(kind, region.get_marks(), stack, slots);
        for &root in roots.iter() {
            marker.mark(root);
        }
        marker.roots = roots;
        marker
    }

    /// If verification is enabled, returns a marker that panics when it reaches a cell that `minor` left unmarked.
    pub fn create_verifier(&self, minor: &Marker) -> Option<Marker> {
        if !self.config.verify || minor.is_major() {
            return None;
        }
        let bits = self.blocks.region.get_verifier_marks();
        bits.clear(self.blocks.get_used_range());
        let mut marker = Marker { is_verifying: true, ..Marker::new(Collection::Minor, bits, Vec::new(), Vec::new()) };
        for &root in minor.roots.iter() {
            marker.mark(root);
        }
        Some(marker)
    }

    /// Frees every unmarked cell.
    pub fn finish_collection(&mut self, marker: Marker) {
        let old_bytes_before = self.pacing.old_bytes;
        self.pacing.external_bytes -= self.external_ranges.sweep();
        self.intervals = Default::default();
        for class in self.classes.iter_mut() {
            class.block_end = 0;
        }
        let mut fresh_blocks = take(&mut self.fresh_blocks);
        if marker.is_major() {
            for class in self.classes.iter_mut() {
                class.partial_blocks.clear();
            }
            for block in self.blocks.get_used_range().rev() {
                self.sweep_block(block);
            }
        } else {
            for &block in fresh_blocks.iter().rev() {
                self.sweep_block(block);
            }
        }
        fresh_blocks.clear();
        self.fresh_blocks = fresh_blocks;
        self.pacing.record_collection(marker.kind, old_bytes_before);
        self.blocks.release_free_memory(self.pacing.get_headroom());
        self.cached_mark_stack = marker.stack;
        self.cached_mark_stack.shrink_to(CACHED_MARK_STACK_CAPACITY);
    }

    fn sweep_block(&mut self, block: usize) {
        let region = self.blocks.region;
        let info = region.get_info(block);
        let (cell_size, blocks) = match info.usage {
            BlockUse::Free | BlockUse::LargeTail => return,
            BlockUse::Small => (info.size as usize, 1),
            BlockUse::LargeHead => (info.size as usize * BLOCK_SIZE, info.size as usize),
        };
        let words = region.get_marks().get_block_words(block);
        let mut live = 0;
        let capacity = BLOCK_SIZE / cell_size;
        if words != [0; _] {
            live = words.iter().map(|word| word.count_ones()).sum();
            // Allocating between scattered survivors is slow, so a small heap treats a fragmented block as full.
            let runs = || {
                words
                    .iter()
                    .map(|word| (word & !word.unbounded_shl((cell_size / CELL_ALIGN) as u32)).count_ones())
                    .sum::<u32>()
            };
            if live > MAX_RUNS && self.pacing.old_bytes < SMALL_HEAP.min(self.config.limit / 8) && runs() > MAX_RUNS {
                live = capacity as u32;
            }
        }
        self.pacing.old_bytes = self.pacing.old_bytes + live as usize * cell_size - info.live as usize * cell_size;
        region.update_info(block, |info| {
            info.live = live;
            info.fresh = false;
        });
        if self.config.verify {
            poison_dead_cells(region, block, cell_size, blocks * BLOCK_SIZE / cell_size);
        }
        if live == 0 {
            self.blocks.free_blocks(block..block + blocks);
        } else if (live as usize + 1) * cell_size <= BLOCK_SIZE && live as usize * cell_size <= BLOCK_SIZE / 4 * 3 {
            self.classes[info.class as usize].partial_blocks.push(block);
        }
    }
}

fn new_block(usage: BlockUse, class: usize, size: usize) -> BlockInfo {
    BlockInfo { usage, class: class as u8, fresh: true, dirty: true, size: size as u32, live: 0 }
}

fn poison_dead_cells(region: Region, block: usize, cell_size: usize, cells: usize) {
    for cell in (0..cells).map(|index| region.get_block_address(block) + index * cell_size) {
        if !region.get_marks().get(cell) {
            // SAFETY: the cell is dead. Its state stays a valid `CellState`.
            unsafe {
                (cell as *mut u8).write_bytes(POISON, cell_size);
                (cell as *mut u8).add(offset_of!(Header, state)).write(CellState::Young as u8);
            }
        }
    }
}
