//! The block allocator. It allocates runs of blocks at the lowest address first, so that the young generation reuses
//! cached memory.

use crate::region::{BLOCK_COUNT, BlockUse, FIRST_BLOCK, REGION_ALIGN, Region};
use crate::size_class::BLOCK_SIZE;
use std::ops::Range;
use zipp_os::Reservation;

/// The number of blocks that use small pages. Later blocks use huge pages.
const SMALL_PAGE_BLOCKS: usize = HUGE_PAGE_BLOCKS;
const HUGE_PAGE_BLOCKS: usize = (2 << 20) / BLOCK_SIZE;
/// The heap size, in blocks, above which a background thread prefaults pages just before they are allocated.
const PREFAULT_THRESHOLD_BLOCKS: usize = (10 << 20) / BLOCK_SIZE;

pub(crate) struct BlockAllocator {
    reservation: Reservation,
    pub region: Region,
    /// The number of blocks in the region.
    count: usize,
    /// The free bitmap, with one bit for each block in `FIRST_BLOCK..end`.
    free: Vec<u64>,
    /// No word of `free` before this one has a bit set.
    first_free_word: usize,
    end: usize,
    dirty_free_blocks: usize,
    /// The block index above which allocating a new block requests a prefault, or `None` if threads are disabled.
    prefault_trigger: Option<usize>,
}

impl BlockAllocator {
    pub fn new(limit: usize, uses_threads: bool) -> std::io::Result<Self> {
        let reserve =
            |count| Reservation::new(count * BLOCK_SIZE, REGION_ALIGN).map(|reservation| (reservation, count));
        // A whole region tolerates the most fragmentation, but address space or commit charge may be limited.
        let whole_region = (usize::BITS == 64).then(|| reserve(BLOCK_COUNT).ok()).flatten();
        let (reservation, count) = whole_region.map_or_else(|| reserve(Region::count_blocks_for_limit(limit)), Ok)?;
        // SAFETY: the reservation is new, and is kept beside the region.
        let region = unsafe { Region::new(&reservation, count) };
        Ok(BlockAllocator {
            reservation,
            region,
            count,
            free: Vec::new(),
            first_free_word: 0,
            end: FIRST_BLOCK,
            dirty_free_blocks: 0,
            prefault_trigger: uses_threads.then_some(FIRST_BLOCK + PREFAULT_THRESHOLD_BLOCKS),
        })
    }

    /// Returns the indexes of all blocks that have ever been allocated.
    pub fn get_used_range(&self) -> Range<usize> {
        FIRST_BLOCK..self.end
    }

    /// Allocates `count` adjacent blocks, and returns the first index. The caller sets their usage and marks them
    /// dirty.
    pub fn allocate_blocks(&mut self, count: usize) -> Option<usize> {
        let first = self.find_run(count);
        let end = first.checked_add(count).filter(|&end| end <= self.count)?;
        for block in first..end.min(self.end) {
            self.free[(block - FIRST_BLOCK) / 64] &= !(1 << ((block - FIRST_BLOCK) % 64));
            self.dirty_free_blocks -= usize::from(self.region.get_info(block).dirty);
        }
        if end > self.end {
            let threshold = FIRST_BLOCK + SMALL_PAGE_BLOCKS;
            if (self.end..end).contains(&threshold) {
                let address = |block| self.region.get_block_address(block);
                self.reservation.prefer_huge_pages(address(threshold)..address(self.count));
            }
            self.end = end;
            self.free.resize((end - FIRST_BLOCK).div_ceil(64), 0);
        }
        if self.prefault_trigger.is_some_and(|trigger| end > trigger) && !self.region.get_info(end - 1).dirty {
            self.prefault_after(end);
        }
        Some(first)
    }

    /// Requests a prefault of the second huge page after block `end`, so that a fast allocator faults in only every
    /// other page itself.
    fn prefault_after(&mut self, end: usize) {
        let trigger = *self.prefault_trigger.insert(end.next_multiple_of(HUGE_PAGE_BLOCKS));
        let address = |pages| self.region.get_block_address(self.count.min(trigger + pages * HUGE_PAGE_BLOCKS));
        self.reservation.prefault_async(address(1)..address(2));
    }

    /// Requests a prefault of the last two thirds of `blocks`, a large run that the caller is about to fill from its
    /// start.
    pub fn prefault_run(&self, blocks: Range<usize>) {
        if blocks.len() >= 4 * HUGE_PAGE_BLOCKS
            && self.prefault_trigger.is_some()
            && !self.region.get_info(blocks.end - 1).dirty
        {
            let first = (blocks.start + blocks.len() / 3).next_multiple_of(HUGE_PAGE_BLOCKS);
            self.reservation
                .prefault_async(self.region.get_block_address(first)..self.region.get_block_address(blocks.end));
        }
    }

    /// Returns the index of the first run of `count` free blocks. The run may extend past `self.end`.
    fn find_run(&mut self, count: usize) -> usize {
        while self.free.get(self.first_free_word) == Some(&0) {
            self.first_free_word += 1;
        }
        let mut run = 0..0;
        for (index, &word) in self.free.iter().enumerate().skip(self.first_free_word) {
            let mut rest = word;
            while rest != 0 {
                let skip = rest.trailing_zeros();
                let length = (rest >> skip).trailing_ones();
                let start = FIRST_BLOCK + index * 64 + skip as usize;
                run = if run.end == start { run.start } else { start }..start + length as usize;
                if run.len() >= count {
                    return run.start;
                }
                rest &= u64::MAX.checked_shl(skip + length).unwrap_or(0);
            }
        }
        if run.end == self.end { run.start } else { self.end }
    }

    pub fn free_blocks(&mut self, blocks: Range<usize>) {
        self.dirty_free_blocks += blocks.len();
        self.first_free_word = self.first_free_word.min((blocks.start - FIRST_BLOCK) / 64);
        for block in blocks {
            self.region.update_info(block, |info| info.usage = BlockUse::Free);
            self.free[(block - FIRST_BLOCK) / 64] |= 1 << ((block - FIRST_BLOCK) % 64);
        }
    }

    /// Returns free blocks to the operating system, highest first, if they exceed `retained` bytes by at least half.
    pub fn release_free_memory(&mut self, retained: usize) {
        let retained = retained / BLOCK_SIZE;
        let region = self.region;
        if self.dirty_free_blocks < retained + retained / 2 {
            return;
        }
        let is_releasable = |block| region.get_info(block).usage == BlockUse::Free && region.get_info(block).dirty;
        let mut end = self.end;
        while end > FIRST_BLOCK && self.dirty_free_blocks > retained {
            let length =
                (FIRST_BLOCK..end).rev().take(self.dirty_free_blocks - retained).take_while(|&b| is_releasable(b));
            let start = end - length.count();
            let addresses = region.get_block_address(start)..region.get_block_address(end);
            // SAFETY: the blocks are free.
            if start < end && unsafe { self.reservation.release(addresses) } {
                for block in start..end {
                    region.update_info(block, |info| info.dirty = false);
                }
                self.dirty_free_blocks -= end - start;
                self.prefault_trigger = self
                    .prefault_trigger
                    .map(|trigger| trigger.min(start.max(FIRST_BLOCK + PREFAULT_THRESHOLD_BLOCKS)));
            }
            end = start.min(end - 1);
        }
    }
}

impl Drop for BlockAllocator {
    fn drop(&mut self) {
        // SAFETY: `new` initialized the set, and the mapping outlives this call.
        unsafe { self.region.get_remembered_set().drop_in_place() };
    }
}
