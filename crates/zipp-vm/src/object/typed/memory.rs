//! Off-heap memory for shared buffers and for large resizable buffers.
//!
//! The memory never moves. A buffer reserves address space for its maximum length, and only its current length
//! counts toward the heap limit.

use crate::{Collection, Context, JsResult, Trace};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use zipp_os::Reservation;

/// The largest capacity that is allocated in full. A larger one gets an address space reservation.
pub(super) const MAX_EAGER_CAPACITY: usize = 8 << 10;
/// A multiple of the page size of every supported platform.
const MAX_PAGE_SIZE: usize = 64 << 10;

enum Storage {
    Allocated(Box<[AtomicU64]>),
    Reserved(Reservation),
}

/// A zero-initialized range of `capacity` bytes at a fixed address.
#[derive(Trace)]
pub(super) struct ExternalMemory {
    // The storage is plain bytes.
    #[trace(unsafe_skip)]
    storage: Storage,
    capacity: usize,
}

// SAFETY: the range is plain bytes, which this value alone frees.
unsafe impl Send for ExternalMemory {}
// SAFETY: as above. The language's memory model covers races on the contents.
unsafe impl Sync for ExternalMemory {}

impl ExternalMemory {
    /// Reserves `capacity` bytes, after checking the first `length` of them against the heap limit.
    pub fn new(cx: &mut Context, length: usize, capacity: usize) -> JsResult<ExternalMemory> {
        if capacity <= MAX_EAGER_CAPACITY {
            let words = (0..capacity.div_ceil(8).max(1)).map(|_| AtomicU64::new(0)).collect();
            return Ok(ExternalMemory { storage: Storage::Allocated(words), capacity });
        }
        cx.reserve(get_committed_size(length, capacity))?;
        let mut reservation = Reservation::new(capacity, zipp_heap::CELL_ALIGN);
        if reservation.is_err() && crate::safepoint::SCANS_LOCALS {
            // Dead buffers may hold the address space.
            cx.collect(Collection::Major);
            reservation = Reservation::new(capacity, zipp_heap::CELL_ALIGN);
        }
        let Ok(reservation) = reservation else {
            return Err(cx.throw_range_error("Array buffer allocation failed"));
        };
        let memory = ExternalMemory { storage: Storage::Reserved(reservation), capacity };
        if !Reservation::IS_ZEROED {
            memory.write_zeros(0..capacity);
        }
        Ok(memory)
    }

    pub fn as_ptr(&self) -> *mut u8 {
        match &self.storage {
            Storage::Allocated(words) => words.as_ptr().cast_mut().cast(),
            Storage::Reserved(reservation) => reservation.get_start() as *mut u8,
        }
    }

    pub fn get_capacity(&self) -> usize {
        self.capacity
    }

    pub fn get_address_range(&self) -> Range<usize> {
        let start = self.as_ptr().addr();
        start..start + self.capacity
    }

    /// Zeroes the bytes at `offsets`, and returns the whole pages among them to the operating system.
    pub fn discard_range(&self, offsets: Range<usize>) {
        assert!(offsets.end <= self.capacity);
        let base = self.as_ptr().addr();
        let pages_start = (base + offsets.start).next_multiple_of(MAX_PAGE_SIZE);
        let pages_end = (base + offsets.end) & !(MAX_PAGE_SIZE - 1);
        if let Storage::Reserved(reservation) = &self.storage
            && pages_start < pages_end
            // SAFETY: the pages are inside `offsets`, and their contents are accessed only through `Cell`s.
            && unsafe { reservation.release(pages_start..pages_end) }
        {
            self.write_zeros(offsets.start..pages_start - base);
            self.write_zeros(pages_end - base..offsets.end);
        } else {
            self.write_zeros(offsets);
        }
    }

    fn write_zeros(&self, offsets: Range<usize>) {
        assert!(offsets.start <= offsets.end && offsets.end <= self.capacity);
        // SAFETY: the offsets are within the capacity.
        unsafe { self.as_ptr().add(offsets.start).write_bytes(0, offsets.len()) };
    }
}

/// Returns the physical memory that a buffer of this `length` and `capacity` can occupy. Without virtual memory,
/// that is the whole capacity.
pub(super) fn get_committed_size(length: usize, capacity: usize) -> usize {
    if Reservation::IS_ZEROED && capacity > MAX_EAGER_CAPACITY { length } else { capacity }
}

/// The contents of a `SharedArrayBuffer`, which every agent that has the buffer keeps alive.
pub struct SharedMemory {
    pub(super) memory: ExternalMemory,
    /// Invariant: it never decreases, and never exceeds the capacity of `memory`.
    pub(super) length: AtomicUsize,
}

impl SharedMemory {
    #[inline]
    pub fn get_length(&self) -> usize {
        self.length.load(Ordering::SeqCst)
    }
}
