//! Array buffers, shared or not, and access to their bytes.

use super::memory::{ExternalMemory, MAX_EAGER_CAPACITY, SharedMemory, get_committed_size};
use crate::cell::Foreign;
use crate::store::Bytes;
use crate::watchpoint::Watchpoint;
use crate::*;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Copies as many bytes as both have. They may overlap.
#[inline]
pub fn copy_bytes(to: &[Cell<u8>], from: &[Cell<u8>]) {
    // SAFETY: cells may be written through a shared reference, and the count is within both.
    unsafe { to.as_ptr().cast::<u8>().cast_mut().copy_from(from.as_ptr().cast(), to.len().min(from.len())) }
}

/// The little-endian number in one, two, four or eight bytes.
#[inline(always)]
pub fn load_bits(bytes: &[Cell<u8>]) -> u64 {
    read_bytes(bytes, |bytes| match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.first_chunk().map_or(0, |all| u64::from_le_bytes(*all)),
    })
}

#[inline(always)]
pub fn store_bits(bytes: &[Cell<u8>], bits: u64) {
    let store = |width: usize| bytes[..width].iter().zip(bits.to_le_bytes()).for_each(|(byte, new)| byte.set(new));
    match bytes.len() {
        1 => store(1),
        2 => store(2),
        4 => store(4),
        _ => store(8),
    }
}

/// Calls `read` with `bytes` as an immutable slice. The `Send` bound keeps `read` from capturing the context, a cell
/// or another view of the bytes.
#[inline]
pub fn read_bytes<T>(bytes: &[Cell<u8>], read: impl FnOnce(&[u8]) -> T + Send) -> T {
    // SAFETY: nothing on this thread writes them meanwhile, and a race with another agent gives only stale values.
    read(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) })
}

/// Owns the memory of a shared buffer. Only the off-heap owners need a finalizer, so other buffers pay for none.
#[derive(Trace)]
pub struct SharedHandle(pub Arc<SharedMemory>);

/// An `ArrayBuffer` or a `SharedArrayBuffer`. Its bytes never move: a resizable buffer reserves its maximum length.
#[derive(Trace)]
#[repr(C)]
pub struct Buffer {
    /// Null once it is detached.
    // It points into `owner`.
    #[trace(unsafe_skip)]
    pub data: Cell<*mut u8>,
    pub(super) length: Cell<usize>,
    /// The cell that owns the bytes: a [`Bytes`], a [`SharedHandle`] or an `ExternalMemory`.
    owner: Slot<Value>,
    /// Fires when this buffer is detached. It exists once optimized code has embedded a view of the buffer.
    detach_watchpoint: Cell<Option<Gc<Watchpoint>>>,
    pub max_length: Option<usize>,
    pub is_immutable: bool,
}

impl Data for Buffer {
    const NAME: &'static str = "ArrayBuffer";
}

impl Buffer {
    pub const DATA_OFFSET: usize = std::mem::offset_of!(Instance<Buffer>, slots);

    /// `bytes` has space for the maximum length.
    pub fn from_bytes(bytes: Gc<Bytes>, length: usize, max_length: Option<usize>) -> Buffer {
        assert!(max_length.unwrap_or(length).max(length) <= bytes.get_length());
        Buffer {
            data: Cell::new(Bytes::as_ptr(bytes)),
            length: Cell::new(length),
            owner: Slot::new(bytes.into()),
            detach_watchpoint: Cell::new(None),
            max_length,
            is_immutable: false,
        }
    }

    /// Allocates a zeroed, unshared buffer. `length` must not exceed `max_length`.
    #[inline]
    pub fn new(cx: &mut Context, length: usize, max_length: Option<usize>) -> JsResult<Buffer> {
        let capacity = max_length.unwrap_or(length);
        assert!(length <= capacity);
        if max_length.is_none() || capacity <= MAX_EAGER_CAPACITY {
            cx.reserve(capacity)?;
            return Ok(Buffer::from_bytes(Bytes::new(cx, capacity, true), length, max_length));
        }
        let memory = ExternalMemory::new(cx, length, capacity)?;
        let owner = Foreign::new(cx, memory);
        account_memory(cx, owner, &owner, length);
        Ok(Buffer::from_external(owner.into(), &owner, length, max_length))
    }

    /// Allocates a zeroed, shared buffer. `length` must not exceed `max_length`.
    pub fn new_shared(cx: &mut Context, length: usize, max_length: Option<usize>) -> JsResult<Buffer> {
        let capacity = max_length.unwrap_or(length);
        assert!(length <= capacity);
        let memory = ExternalMemory::new(cx, length, capacity)?;
        Ok(Buffer::from_shared_memory(cx, Arc::new(SharedMemory { memory, length: length.into() }), max_length))
    }

    /// Creates a buffer over `shared`. The memory counts toward this heap only if no other buffer has it.
    pub fn from_shared_memory(cx: &mut Context, shared: Arc<SharedMemory>, max_length: Option<usize>) -> Buffer {
        let is_sole_owner = Arc::strong_count(&shared) == 1;
        let owner = Foreign::new(cx, SharedHandle(shared));
        let memory = &owner.0.memory;
        if is_sole_owner {
            account_memory(cx, owner, memory, owner.0.get_length());
        } else {
            cx.heap.set_external_range(owner, memory.get_address_range(), 0);
        }
        Buffer::from_external(owner.into(), memory, 0, max_length)
    }

    fn from_external(owner: Value, memory: &ExternalMemory, length: usize, max_length: Option<usize>) -> Buffer {
        let data = Cell::new(memory.as_ptr());
        Buffer {
            data,
            length: Cell::new(length),
            owner: Slot::new(owner),
            detach_watchpoint: Cell::new(None),
            max_length,
            is_immutable: false,
        }
    }

    /// Returns the cell that keeps the bytes alive, or `undefined` if the buffer is detached.
    pub fn get_owner(&self) -> Value {
        self.owner.get()
    }

    pub fn get_shared_memory(&self) -> Option<Gc<Foreign<SharedHandle>>> {
        self.owner.get().downcast()
    }

    pub fn is_detached(&self) -> bool {
        self.data.get().is_null()
    }

    #[inline]
    pub fn get_byte_length(&self) -> usize {
        self.get_shared_memory().map_or(self.length.get(), |shared| shared.0.get_length())
    }

    /// The bytes, which user code may detach or resize at any time without making this unsafe to use.
    #[inline]
    pub fn get_contents(&self) -> &[Cell<u8>] {
        if self.is_detached() {
            return &[];
        }
        // SAFETY: the owner has at least this many bytes, and they do not move.
        unsafe { std::slice::from_raw_parts(self.data.get().cast(), self.get_byte_length()) }
    }

    /// Resizes an attached buffer to `length` bytes. Returns false if `length` exceeds the maximum, or would shrink a
    /// shared buffer.
    pub fn resize(&self, cx: &mut Context, length: usize) -> JsResult<bool> {
        assert!(!self.is_detached());
        if Some(length) > self.max_length {
            return Ok(false);
        }
        let old_length = self.get_byte_length();
        if let Some(owner) = self.get_shared_memory() {
            assert!(length <= owner.0.memory.get_capacity());
            cx.reserve(length.saturating_sub(old_length))?;
            if owner.0.length.fetch_max(length, Ordering::SeqCst) > length {
                return Ok(false);
            }
            account_memory(cx, owner, &owner.0.memory, length);
            return Ok(true);
        }
        if let Some(owner) = self.owner.get().downcast::<Foreign<ExternalMemory>>() {
            assert!(length <= owner.get_capacity());
            cx.reserve(length.saturating_sub(old_length))?;
            owner.discard_range(length.min(old_length)..old_length);
            account_memory(cx, owner, &owner, length);
        } else {
            for byte in self.get_contents().iter().skip(length) {
                byte.set(0);
            }
        }
        self.length.set(length);
        Ok(true)
    }

    /// Returns a buffer of `length` bytes over the same memory, unless that would not fit or would be mostly unused. If
    /// `stays_resizable`, it keeps any maximum length. The caller must detach this attached, unshared buffer.
    pub fn try_move(&self, cx: &mut Context, length: usize, stays_resizable: bool) -> JsResult<Option<Buffer>> {
        let owner = self.owner.get();
        let moved = Buffer {
            data: self.data.clone(),
            length: self.length.clone(),
            owner: Slot::new(owner),
            detach_watchpoint: Cell::new(None),
            max_length: self.max_length.filter(|_| stays_resizable),
            is_immutable: false,
        };
        if moved.max_length.is_some() {
            return Ok(moved.resize(cx, length)?.then_some(moved));
        }
        let capacity = match owner.downcast::<Bytes>() {
            Some(bytes) => bytes.get_length(),
            None => owner.downcast::<Foreign<ExternalMemory>>().map_or(usize::MAX, |memory| memory.get_capacity()),
        };
        moved.length.set(length);
        Ok((capacity / 2..=self.length.get()).contains(&length).then_some(moved))
    }

    pub fn detach(cx: &mut Context, buffer: Gc<Instance<Buffer>>) {
        buffer.data.set(std::ptr::null_mut());
        buffer.length.set(0);
        buffer.owner.set(buffer, Value::UNDEFINED);
        if let Some(watchpoint) = buffer.detach_watchpoint.take() {
            cx.fire_watchpoint(watchpoint);
        }
    }

    /// Returns the watchpoint that fires when `buffer` is detached.
    pub fn get_detach_watchpoint(cx: &mut Context, buffer: Gc<Instance<Buffer>>) -> Gc<Watchpoint> {
        let watchpoint = buffer.detach_watchpoint.get().unwrap_or_else(|| Watchpoint::new(cx));
        buffer.detach_watchpoint.set(Some(watchpoint));
        watchpoint
    }
}

/// Registers `memory` with the collector as owned by `owner`, with `length` bytes in use.
fn account_memory<T>(cx: &mut Context, owner: Gc<T>, memory: &ExternalMemory, length: usize) {
    cx.heap.set_external_range(owner, memory.get_address_range(), get_committed_size(length, memory.get_capacity()));
}
