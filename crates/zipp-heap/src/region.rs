//! The address range of one heap. It is aligned to its size, so masking a cell's address gives its heap's metadata. A
//! 32-bit address space is too small for that: there, a region is only as large as its heap needs, and a table records
//! its start.
//!
//! ```text
//! | remembered set | block table | mark bits | verifier's bits | blocks ...
//! ```

use crate::cell::{CellState, Gc, Header};
use crate::size_class::{BLOCK_SIZE, CELL_ALIGN};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use zipp_os::Reservation;

/// The maximum size of a heap. An offset into it, divided by eight, fits in 32 bits.
const REGION_SIZE: usize = 1 << if IS_32_BIT { 30 } else { 35 };
/// The maximum limit on live bytes. The rest of a region holds garbage and copies of growing cells.
pub const MAX_LIMIT: usize = if IS_32_BIT { 256 << 20 } else { REGION_SIZE / 3 };
const IS_32_BIT: bool = usize::BITS < 64;
pub(crate) const REGION_ALIGN: usize = if IS_32_BIT { 1 << 20 } else { REGION_SIZE };
pub(crate) const BLOCK_COUNT: usize = REGION_SIZE / BLOCK_SIZE;
pub(crate) const WORDS_PER_BLOCK: usize = BLOCK_SIZE / CELL_ALIGN / 64;

const BITMAP_SIZE: usize = REGION_SIZE / CELL_ALIGN / 8;
const TABLE_OFFSET: usize = 4096;
const MARKS_OFFSET: usize = REGION_SIZE / 512;
pub(crate) const FIRST_BLOCK: usize = (MARKS_OFFSET + 2 * BITMAP_SIZE) / BLOCK_SIZE;
const _: () = assert!(TABLE_OFFSET + BLOCK_COUNT * size_of::<BlockInfo>() <= MARKS_OFFSET);

/// The maximum number of remembered slots. Beyond it, the barrier remembers the whole cell.
const MAX_REMEMBERED_SLOTS: usize = 1 << 20;

/// Old cells and slots that may point to young cells.
#[derive(Default)]
pub(crate) struct RememberedSet {
    pub cells: Vec<Gc<Header>>,
    pub slots: Vec<*const u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum BlockUse {
    Free = 0,
    Small,
    LargeHead,
    LargeTail,
}

/// The metadata of one block. All zeros describes a block that was never allocated.
#[derive(Clone, Copy)]
pub(crate) struct BlockInfo {
    pub usage: BlockUse,
    pub class: u8,
    /// Whether the block has been allocated from since the last collection.
    pub fresh: bool,
    /// Whether the block has been written since the operating system last zeroed it.
    pub dirty: bool,
    /// `Small`: the cell size. `LargeHead`: the number of blocks. `LargeTail`: blocks back to the head.
    pub size: u32,
    /// The number of cells that the last sweep found marked.
    pub live: u32,
}

/// The start of the region that covers each megabyte of a 32-bit address space.
static STARTS: [AtomicUsize; 1 << 12] = [const { AtomicUsize::new(0) }; _];

/// Returns the base address for offsets into the heap that contains `address`. It is zero on a 32-bit target.
#[inline(always)]
pub fn get_offset_base(address: usize) -> usize {
    if IS_32_BIT { 0 } else { Region::from_address(address).0 }
}

#[derive(Clone, Copy)]
pub(crate) struct Region(usize);

impl Region {
    /// Returns the number of blocks, including metadata, for a heap of at most `limit` live bytes.
    pub fn count_blocks_for_limit(limit: usize) -> usize {
        (FIRST_BLOCK + (3 * limit + 4 * crate::MAX_YOUNG_BUDGET) / BLOCK_SIZE).min(BLOCK_COUNT)
    }

    /// # Safety
    /// `reservation` must be aligned, large enough for `blocks`, otherwise unused, and must outlive the region.
    pub unsafe fn new(reservation: &Reservation, blocks: usize) -> Region {
        let region = Region(reservation.get_start());
        if IS_32_BIT {
            let starts = &STARTS[region.0 / REGION_ALIGN..region.get_block_address(blocks).div_ceil(REGION_ALIGN)];
            for start in starts.iter() {
                start.store(region.0, Relaxed);
            }
        }
        // SAFETY: the metadata precedes the blocks, and the first page is reserved for the remembered set.
        unsafe {
            if !Reservation::IS_ZEROED {
                region.get_info_pointer(0).write_bytes(0, blocks);
                region.get_marks().clear(0..blocks);
            }
            region.get_remembered_set().write(RememberedSet::default());
        }
        region
    }

    #[inline(always)]
    pub fn from_address(address: usize) -> Region {
        Region(if IS_32_BIT { STARTS[address / REGION_ALIGN].load(Relaxed) } else { address & !(REGION_SIZE - 1) })
    }

    pub fn get_remembered_set(self) -> *mut RememberedSet {
        self.0 as *mut RememberedSet
    }

    #[inline(always)]
    pub fn get_marks(self) -> Bitmap {
        Bitmap((self.0 + MARKS_OFFSET) as *mut u64)
    }

    pub fn get_verifier_marks(self) -> Bitmap {
        Bitmap((self.0 + MARKS_OFFSET + BITMAP_SIZE) as *mut u64)
    }

    pub fn get_block_address(self, block: usize) -> usize {
        self.0 + block * BLOCK_SIZE
    }

    pub fn get_block_index(self, address: usize) -> usize {
        address.wrapping_sub(self.0) / BLOCK_SIZE
    }

    fn get_info_pointer(self, block: usize) -> *mut BlockInfo {
        assert!(block < BLOCK_COUNT);
        ((self.0 + TABLE_OFFSET) as *mut BlockInfo).wrapping_add(block)
    }

    pub fn get_info(self, block: usize) -> BlockInfo {
        // SAFETY: the table is mapped, and only the heap's thread uses it.
        unsafe { *self.get_info_pointer(block) }
    }

    pub fn update_info(self, block: usize, change: impl FnOnce(&mut BlockInfo)) {
        // SAFETY: as in `get_info`.
        change(unsafe { &mut *self.get_info_pointer(block) });
    }

    /// Returns the start of the cell, allocated or not, that covers `address`.
    pub fn find_cell_start(self, address: usize) -> Option<usize> {
        let block = self.get_block_index(address);
        let info = self.get_info(block);
        let start = self.get_block_address(block);
        let size = info.size as usize;
        match info.usage {
            BlockUse::Free => None,
            BlockUse::Small => {
                let offset = ((address - start) as u32 / info.size) as usize * size;
                (offset + size <= BLOCK_SIZE).then_some(start + offset)
            }
            BlockUse::LargeHead => Some(start),
            BlockUse::LargeTail => Some(start - size * BLOCK_SIZE),
        }
    }
}

/// One bit for each sixteen bytes of a region.
#[derive(Clone, Copy)]
pub(crate) struct Bitmap(*mut u64);

impl Bitmap {
    #[inline(always)]
    fn locate_bit(&self, address: usize) -> (&AtomicU64, u64) {
        let offset = if IS_32_BIT { address - Region::from_address(address).0 } else { address & (REGION_SIZE - 1) };
        let granule = offset / CELL_ALIGN;
        // SAFETY: the bitmap covers the whole region.
        (unsafe { AtomicU64::from_ptr(self.0.add(granule / 64)) }, 1 << (granule % 64))
    }

    #[inline(always)]
    pub fn get(self, address: usize) -> bool {
        let (word, bit) = self.locate_bit(address);
        word.load(Relaxed) & bit != 0
    }

    /// Sets the bit for `address`, and returns whether it was clear. If `is_shared`, the update is atomic.
    #[inline(always)]
    pub fn set(self, address: usize, is_shared: bool) -> bool {
        let (word, bit) = self.locate_bit(address);
        let old = word.load(Relaxed);
        match (old & bit == 0, is_shared) {
            (false, _) => false,
            (true, true) => word.fetch_or(bit, Relaxed) & bit == 0,
            (true, false) => {
                word.store(old | bit, Relaxed);
                true
            }
        }
    }

    pub fn get_block_words(self, block: usize) -> [u64; WORDS_PER_BLOCK] {
        // SAFETY: the bitmap covers the whole region.
        unsafe { *self.0.add(block * WORDS_PER_BLOCK).cast() }
    }

    pub fn clear(self, blocks: std::ops::Range<usize>) {
        // SAFETY: the bitmap covers the whole region.
        unsafe { self.0.add(blocks.start * WORDS_PER_BLOCK).write_bytes(0, blocks.len() * WORDS_PER_BLOCK) }
    }

    /// Returns the first marked address in `from..end`, or `end`.
    pub fn find_next_marked(self, mut from: usize, end: usize) -> usize {
        const SPAN: usize = 64 * CELL_ALIGN;
        while from < end {
            let (word, bit) = self.locate_bit(from);
            let rest = word.load(Relaxed) & !(bit - 1);
            from &= !(SPAN - 1);
            if rest != 0 {
                return end.min(from + rest.trailing_zeros() as usize * CELL_ALIGN);
            }
            from += SPAN;
        }
        end
    }
}

/// Returns the live cell that an interior pointer points into.
pub fn find_containing_cell<T>(interior: Gc<T>) -> Gc<Header> {
    let start =
        Region::from_address(interior.get_address()).find_cell_start(interior.get_address()).expect("the cell is live");
    // SAFETY: `interior` keeps the cell alive.
    unsafe { Gc::from_address(start) }
}

/// The write barrier's slow path. It adds the old `cell` to the remembered set.
#[cold]
pub fn remember_cell(mut cell: Gc<Header>) {
    if cell.state.get() == CellState::OldBySlot {
        // A left-trimmed backing store is addressed through an interior header.
        cell = find_containing_cell(cell);
        if !cell.needs_barrier() {
            return;
        }
    }
    cell.state.set(CellState::Remembered);
    // SAFETY: the set was initialized with the region, and nothing else borrows it.
    unsafe { (*Region::from_address(cell.get_address()).get_remembered_set()).cells.push(cell) };
}

/// The barrier's slow path for a cell in [`CellState::OldBySlot`] whose `slot` now points to a young cell.
pub fn remember_slot(cell: Gc<Header>, slot: *const u64) {
    // SAFETY: as in `remember_cell`.
    let slots = unsafe { &mut (*Region::from_address(cell.get_address()).get_remembered_set()).slots };
    if slots.len() < MAX_REMEMBERED_SLOTS { slots.push(slot) } else { remember_cell(cell) }
}
