//! Backing stores: cells that hold an array of values or of bytes.

use crate::cell::{CellKind, cell_layout};
use crate::{Context, Trace, Tracer, Value};
use std::cell::Cell;
use std::ops::Range;
use zipp_heap::{CellState, Gc, Header, KeepAlive, keep_alive, remember_slot, round_to_size_class};

/// The capacity above which the barrier remembers an old store's individual slots instead of the whole store.
const BY_SLOT_CAPACITY: usize = 256;
/// The `mode` and `flags` bytes of the interior header of a left-trimmed store. They make the header read as an int32.
const SHIFTED: u8 = 0xff;

/// The header of a backing store. Its `shape_id_or_length` is the capacity, and the values follow.
#[repr(C)]
pub struct BackingStoreCell {
    header: Header,
}
cell_layout!(BackingStoreCell, BackingStore);

/// A fixed-capacity array of values: out-of-line slots, elements or a hash table.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct BackingStore(pub Gc<BackingStoreCell>);

/// Runs the barrier for a store of `value` to `slot`, inside `cell`.
#[inline(always)]
pub fn run_slot_barrier(cell: Gc<Header>, slot: *const u64, value: Value) {
    if cell.needs_barrier() && value.as_cell().is_some_and(|target| target.state.get() == CellState::Young) {
        if cell.state.get() == CellState::OldBySlot { remember_slot(cell, slot) } else { cell.write_barrier() }
    }
}

impl BackingStore {
    pub const VALUES_OFFSET: usize = size_of::<BackingStoreCell>();

    /// Returns the capacity of the cell that a request for `capacity` values allocates.
    pub fn round_capacity(capacity: usize) -> usize {
        (round_to_size_class(BackingStore::VALUES_OFFSET + 8 * capacity) - BackingStore::VALUES_OFFSET) / 8
    }

    /// Allocates a store of at least `capacity` empty values.
    #[inline(always)]
    pub fn new(cx: &mut Context, capacity: usize) -> BackingStore {
        BackingStore::with_values(cx, capacity, &[])
    }

    /// Allocates a store of at least `capacity` values that starts with `values`, which must be rooted. The rest are
    /// empty.
    #[inline(always)]
    pub fn with_values(cx: &mut Context, capacity: usize, values: &[Value]) -> BackingStore {
        if capacity.max(values.len()) < 2 {
            return BackingStore::from_array(cx, [values.first().copied().unwrap_or(Value::EMPTY)]);
        }
        if capacity.max(values.len()) > 3 {
            return BackingStore::new_large_with_values(cx, capacity, values);
        }
        BackingStore::from_array(cx, [0, 1, 2].map(|index| values.get(index).copied().unwrap_or(Value::EMPTY)))
    }

    /// Allocates a store of exactly `values`. `N` is odd, so that the header and the values fill the cell.
    #[inline(always)]
    pub fn from_array<const N: usize>(cx: &mut Context, values: [Value; N]) -> BackingStore {
        const { assert!(N % 2 == 1 && N < 32) };
        // SAFETY: the cell is allocated here, and all that the collector reads of it is initialized at once.
        unsafe {
            let address = cx.allocate(BackingStore::VALUES_OFFSET + size_of_val(&values));
            (address as *mut Header).write(CellKind::BackingStore.create_header(N as u32));
            ((address + BackingStore::VALUES_OFFSET) as *mut [Value; N]).write(values);
            BackingStore(Gc::from_address(address))
        }
    }

    fn new_large_with_values(cx: &mut Context, capacity: usize, values: &[Value]) -> BackingStore {
        let capacity = BackingStore::round_capacity(capacity.max(values.len()));
        let size = BackingStore::VALUES_OFFSET + 8 * capacity;
        // Fresh pages are already zero, so the unused end of a huge store costs no memory.
        let zeroed = size > 1 << 20;
        // SAFETY: the cell is allocated here, and all that the collector reads of it is initialized at once.
        unsafe {
            let address = if zeroed { cx.allocate_slow(size, true) } else { cx.allocate(size) };
            (address as *mut Header).write(CellKind::BackingStore.create_header(capacity as u32));
            let store = BackingStore(Gc::from_address(address));
            // Most stores are so small that a call to `memcpy` or `memset` would dominate the cost.
            if capacity <= 7 {
                for index in 0..7 {
                    if index < capacity {
                        store.as_ptr().add(index).write(values.get(index).copied().unwrap_or(Value::EMPTY));
                    }
                }
                return store;
            }
            store.as_ptr().copy_from_nonoverlapping(values.as_ptr(), values.len());
            if !zeroed {
                store.as_ptr().add(values.len()).write_bytes(0, capacity - values.len());
            }
            store
        }
    }

    /// Returns a store of at least `capacity` values that starts with this one's first `length` values.
    pub fn copy_with_capacity(self, cx: &mut Context, length: usize, capacity: usize) -> BackingStore {
        self.copy_range(cx, 0..length, capacity)
    }

    /// Returns a store of at least `capacity` values that starts with the values in `range`.
    #[inline]
    pub fn copy_range(self, cx: &mut Context, range: Range<usize>, capacity: usize) -> BackingStore {
        // SAFETY: allocating runs no code that writes to an existing store.
        let store = BackingStore::with_values(cx, capacity, &unsafe { self.as_slice() }[range]);
        keep_alive(self.0);
        store
    }

    #[inline(always)]
    pub fn get_capacity(self) -> usize {
        self.0.header.shape_id_or_length.get() as usize
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut Value {
        (self.0.get_address() + BackingStore::VALUES_OFFSET) as *mut Value
    }

    /// # Safety
    /// Nothing writes to the store while the slice is borrowed, and the caller keeps the store alive until then.
    #[inline(always)]
    pub(crate) unsafe fn as_slice(&self) -> &[Value] {
        // SAFETY: every value up to the capacity is initialized.
        unsafe { std::slice::from_raw_parts(self.as_ptr(), self.get_capacity()) }
    }

    /// Returns the first `length` values as a guard that dereferences to a slice.
    ///
    /// # Safety
    /// Nothing writes to the store again.
    #[inline(always)]
    pub(crate) unsafe fn assume_frozen(self, length: usize) -> FrozenValues {
        FrozenValues { store: Some(self), length }
    }

    /// Iterates over the values in `range`. The iterator keeps the store alive, and sees later writes.
    #[inline(always)]
    pub fn iter(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        self.iter_chunks(range).map(|[value]| value)
    }

    /// Iterates as [`BackingStore::iter`] does, `N` values at a time.
    #[inline(always)]
    pub fn iter_chunks<const N: usize>(
        &self,
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = [Value; N]> + ExactSizeIterator + Clone {
        let guard = KeepAlive(self.0);
        self.as_cells()[range].as_chunks::<N>().0.iter().map(move |chunk| {
            let _captured = &guard;
            std::array::from_fn(|index| chunk[index].get())
        })
    }

    /// Iterates over all values up to the capacity.
    #[inline(always)]
    pub fn iter_all(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        self.iter(0..self.get_capacity())
    }

    /// Returns the index of the first of the `length` leading values for which `predicate` is false, by binary search.
    #[inline]
    pub fn find_partition_point(self, length: usize, predicate: impl Fn(Value) -> bool) -> usize {
        self.as_cells()[..length].partition_point(|slot| predicate(slot.get()))
    }

    /// Returns the number of values before the first empty one, in a store that has no value after an empty one.
    #[inline]
    pub fn count_leading_values(self) -> usize {
        self.find_partition_point(self.get_capacity(), |value| !value.is_empty())
    }

    /// Returns the value at `index`, or `None` if `index` is not below the capacity.
    #[inline(always)]
    pub fn try_get(self, index: usize) -> Option<Value> {
        self.as_cells().get(index).map(Cell::get)
    }

    #[inline(always)]
    fn as_cells(&self) -> &[Cell<Value>] {
        // SAFETY: every value up to the capacity is initialized.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), self.get_capacity()) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.as_cells()[index].get()
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: Value) {
        let slot = &self.as_cells()[index];
        slot.set(value);
        run_slot_barrier(self.0.erase_type(), slot.as_ptr().cast(), value);
    }

    pub fn fill(self, range: Range<usize>, value: Value) {
        for slot in self.as_cells()[range].iter() {
            slot.set(value);
        }
        if value.as_cell().is_some() {
            self.0.write_barrier();
        }
    }

    /// Writes `values` from index `start` on. The iterator must not allocate.
    #[inline(always)]
    pub fn fill_from(self, start: usize, values: impl Iterator<Item = Value>) {
        for (slot, value) in self.as_cells()[start..].iter().zip(values) {
            slot.set(value);
        }
        self.0.write_barrier();
    }

    /// Copies `source[range]`, which may overlap, to the values from `at` on.
    pub fn copy_from(self, at: usize, source: BackingStore, range: Range<usize>) {
        let from = &source.as_cells()[range.clone()];
        let to = &self.as_cells()[at..at + range.len()];
        // SAFETY: both ranges were just checked.
        unsafe { self.as_ptr().add(at).copy_from(from.as_ptr().cast(), from.len()) };
        if self.0.header.needs_barrier() && to.len() < self.get_capacity() / 8 {
            for slot in to.iter() {
                run_slot_barrier(self.0.erase_type(), slot.as_ptr().cast(), slot.get());
            }
        } else {
            self.0.write_barrier();
        }
    }

    /// Removes the first value in constant time, by overwriting it with an interior header, and returns the trimmed
    /// store.
    pub(crate) fn trim_first(self) -> BackingStore {
        let header = Header::new(self.get_capacity() as u32 - 1, CellKind::BackingStore as u8, SHIFTED, SHIFTED);
        // The collector updates only the real header's state, so this state sends every write to the barrier's slow
        // path.
        header.state.set(CellState::OldBySlot);
        // SAFETY: the caller has checked that there is a first value.
        unsafe {
            self.as_ptr().cast::<Header>().write(header);
            BackingStore(Gc::from_address(self.as_ptr() as usize))
        }
    }

    #[inline(always)]
    pub(crate) fn trace_values(self, tracer: &mut Tracer) {
        if self.get_capacity() > BY_SLOT_CAPACITY {
            self.0.header.state.set(CellState::OldBySlot);
        }
        self.as_cells().trace(tracer);
    }
}

// SAFETY: it marks the cell that contains the store.
unsafe impl Trace for BackingStore {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        if self.0.header.mode.get() == SHIFTED {
            zipp_heap::find_containing_cell(self.0).trace(tracer)
        } else {
            self.0.trace(tracer)
        }
    }
}

/// A guard for values in a store that is never written again. It dereferences to a slice.
#[derive(Default)]
pub struct FrozenValues {
    store: Option<BackingStore>,
    length: usize,
}

impl std::ops::Deref for FrozenValues {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        // SAFETY: the caller of `assume_frozen` ruled out writes, and `drop` keeps the store alive.
        self.store.as_ref().map_or(&[], |store| &unsafe { store.as_slice() }[..self.length])
    }
}

impl Drop for FrozenValues {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(store) = self.store {
            keep_alive(store.0);
        }
    }
}

impl From<BackingStore> for Value {
    fn from(store: BackingStore) -> Value {
        store.0.into()
    }
}

impl Value {
    #[inline(always)]
    pub fn as_backing_store(self) -> Option<BackingStore> {
        self.downcast().map(BackingStore)
    }
}

/// Returns the capacity to grow to, so that appending takes amortized constant time.
pub fn get_grown_capacity(needed: usize) -> usize {
    if needed < 1024 { needed * 2 + 3 } else { needed + needed / 2 }
}

/// Bytes that hold no pointers: characters, hash indexes or an `ArrayBuffer`'s contents.
#[repr(C)]
pub struct Bytes {
    header: Header,
    length: usize,
}
cell_layout!(Bytes, Bytes);

impl Bytes {
    /// Allocates `length` bytes. If a script controls `length`, the caller checks it with [`Context::reserve`].
    pub fn new(cx: &mut Context, length: usize, zeroed: bool) -> Gc<Bytes> {
        let size = size_of::<Bytes>() + length;
        let is_large = size > zipp_heap::MAX_SMALL_CELL;
        // SAFETY: the cell is allocated here, and all that the collector reads of it is initialized at once.
        unsafe {
            let address = if is_large { cx.allocate_slow(size, zeroed) } else { cx.allocate(size) };
            if zeroed && !is_large {
                (address as *mut u8).write_bytes(0, size);
            }
            (address as *mut Bytes).write(Bytes { header: CellKind::Bytes.create_header(0), length });
            Gc::from_address(address)
        }
    }

    pub fn get_length(&self) -> usize {
        self.length
    }

    /// Returns the address of the contents, which is aligned to sixteen bytes.
    pub fn as_ptr(bytes: Gc<Bytes>) -> *mut u8 {
        (bytes.get_address() + size_of::<Bytes>()) as *mut u8
    }

    /// Returns the contents as 32-bit words.
    pub fn as_words(bytes: &Gc<Bytes>) -> &[Cell<u32>] {
        // SAFETY: the bytes are aligned, and any bits make a `u32`.
        unsafe { std::slice::from_raw_parts(Bytes::as_ptr(*bytes).cast(), bytes.length / 4) }
    }

    /// Returns the number of bytes in use, which rope flattening maintains.
    pub(crate) fn get_used_count(&self) -> &Cell<u32> {
        &self.header.shape_id_or_length
    }
}
