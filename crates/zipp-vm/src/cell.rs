//! Cell kinds and cell allocation.

use crate::safepoint::SCANS_LOCALS;
use crate::{Context, JsResult, Termination, Trace, Tracer};
use std::any::TypeId;
use zipp_heap::{Collection, Gc, Header};

/// The type tag in a cell's header. Compiled code tests ranges of it, so the order is significant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(u8)]
pub enum CellKind {
    String,
    Symbol,
    BigInt,
    Bytes,
    BackingStore,
    Scope,
    Accessor,
    Shape,
    Watchpoint,
    CacheStub,
    Code,
    /// Any Rust value; see [`Foreign`].
    Foreign,
    Object,
    Array,
    /// An object with Rust data; see [`crate::Instance`].
    Instance,
    Closure,
    NativeFunction,
    CallableInstance,
    /// A callable instance that compares equal to `undefined`, like `document.all`.
    Undetectable,
}

impl CellKind {
    pub const FIRST_OBJECT: CellKind = CellKind::Object;
    pub const FIRST_CALLABLE: CellKind = CellKind::Closure;

    /// Returns whether `kind`, the tag byte of a header, is that of a callable cell.
    pub const fn is_callable(kind: u8) -> bool {
        kind >= CellKind::FIRST_CALLABLE as u8
    }

    #[inline(always)]
    pub fn from_cell<T>(cell: Gc<T>) -> CellKind {
        debug_assert!(cell.erase_type().kind <= CellKind::Undetectable as u8, "{cell:?} has been freed");
        // SAFETY: every header is made from a `CellKind`.
        unsafe { std::mem::transmute(cell.erase_type().kind) }
    }

    #[inline(always)]
    pub const fn create_header(self, word: u32) -> Header {
        Header::new(word, self as u8, 0, 0)
    }
}

/// The shape id that inline cache stubs use for a primitive. A primitive cell's header holds one of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PrimitiveShape {
    String = 1,
    Symbol,
    BigInt,
    Number,
    Boolean,
}

/// A type that lives in the heap.
///
/// # Safety
/// It is `repr(C)` and starts with a [`Header`], and `is` is true only of cells with its layout.
pub unsafe trait Cell {
    fn is(cell: Gc<Header>) -> bool;
}

/// Declares that a type is the layout of one kind of cell.
macro_rules! cell_layout {
    ($type:ty, $kind:ident) => {
        // SAFETY: cells of this kind are allocated only with this layout at their start.
        unsafe impl $crate::cell::Cell for $type {
            #[inline(always)]
            fn is(cell: zipp_heap::Gc<zipp_heap::Header>) -> bool {
                $crate::CellKind::from_cell(cell) == $crate::CellKind::$kind
            }
        }
    };
}
pub(crate) use cell_layout;

/// The virtual table through which the collector traces, sweeps and drops a cell's Rust payload.
pub struct Payload {
    pub(crate) type_id: TypeId,
    pub(crate) trace: unsafe fn(Gc<Header>, &mut Tracer),
    pub(crate) sweep: unsafe fn(Gc<Header>, &mut Context),
    pub(crate) drop: unsafe fn(Gc<Header>),
}

impl Payload {
    /// Returns the table for cells with the layout `C`, whose `Deref` target is the payload.
    pub(crate) const fn from_layout<C: std::ops::Deref<Target: Trace> + 'static>() -> Payload {
        Payload {
            type_id: TypeId::of::<C>(),
            // SAFETY: the collector passes only cells that point to this table.
            trace: |cell, tracer| unsafe { (**cell.cast::<C>()).trace(tracer) },
            // SAFETY: as above.
            sweep: |cell, cx| unsafe { (**cell.cast::<C>()).sweep(cx) },
            // SAFETY: as above; the cell is dead and is dropped once.
            drop: |cell| unsafe { (cell.get_address() as *mut C).drop_in_place() },
        }
    }
}

/// Returns the payload table of a `Foreign` or `Instance` cell.
pub(crate) fn get_payload(cell: Gc<Header>) -> &'static Payload {
    // SAFETY: both layouts keep their table at an offset that does not depend on the data.
    unsafe {
        match CellKind::from_cell(cell) {
            CellKind::Foreign => cell.cast::<Foreign<()>>().payload,
            CellKind::Instance | CellKind::CallableInstance | CellKind::Undetectable => {
                &cell.cast::<crate::Instance<()>>().class.payload
            }
            kind => unreachable!("a {kind:?} cell has no payload table"),
        }
    }
}

/// A cell that holds any Rust value, for the engine's own records. It is not a JavaScript value.
#[repr(C)]
pub struct Foreign<T> {
    header: Header,
    pub(crate) payload: &'static Payload,
    data: T,
}

impl<T: Trace + 'static> Foreign<T> {
    pub(crate) fn wrap(data: T) -> Self {
        Foreign {
            header: CellKind::Foreign.create_header(0),
            payload: &const { Payload::from_layout::<Foreign<T>>() },
            data,
        }
    }

    /// Allocates a cell for `data`. This may collect first, so each cell that `data` references from Rust's heap must
    /// also be rooted.
    pub fn new(cx: &mut Context, data: T) -> Gc<Foreign<T>> {
        cx.new_cell(Foreign::wrap(data))
    }
}

impl<T> std::ops::Deref for Foreign<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.data
    }
}

// SAFETY: the payload's type says what follows the two fields that all foreign cells share.
unsafe impl<T: 'static> Cell for Foreign<T> {
    fn is(cell: Gc<Header>) -> bool {
        // SAFETY: the kind is checked first.
        CellKind::from_cell(cell) == CellKind::Foreign
            && unsafe { cell.cast::<Foreign<()>>() }.payload.type_id == TypeId::of::<Self>()
    }
}

/// # Safety
/// `address` must be a new allocation of at least the size of `T`.
#[inline(always)]
unsafe fn write_cell<T: Cell>(address: usize, cell: T) -> Gc<T> {
    // SAFETY: the caller allocated enough space.
    unsafe {
        (address as *mut T).write(cell);
        Gc::from_address(address)
    }
}

/// Allocates one of the cells that a [`Context`] needs before it exists. It is dropped only if the caller
/// registers a finalizer for it.
pub(crate) fn new_bootstrap_cell<T: Cell>(heap: &mut zipp_heap::Heap, cell: T) -> Gc<T> {
    // SAFETY: the memory is allocated here.
    unsafe { write_cell(heap.allocate(size_of::<T>(), false).expect("the heap is new"), cell) }
}

impl Context {
    /// Moves `cell` into the heap, and drops it when it dies.
    #[inline(always)]
    pub(crate) fn new_cell<T: Cell>(&mut self, cell: T) -> Gc<T> {
        let cell = self.new_cell_with(0, cell);
        if std::mem::needs_drop::<T>() {
            self.register_finalizer(cell.erase_type());
        }
        cell
    }

    /// Moves `cell` into the heap with `extra` trailing bytes, which the caller initializes before the next allocation.
    #[inline(always)]
    pub(crate) fn new_cell_with<T: Cell>(&mut self, extra: usize, cell: T) -> Gc<T> {
        // SAFETY: the memory is allocated here.
        unsafe { write_cell(self.allocate(size_of::<T>() + extra), cell) }
    }

    /// Allocates `cell` in the old generation, so that pointers to it need no write barrier.
    pub(crate) fn new_old_cell<T: Cell>(&mut self, cell: T) -> Gc<T> {
        let cell = self.new_cell(cell);
        self.heap.tenure_cell(cell);
        cell
    }

    /// Returns the address of `size` uninitialized bytes. It never fails: past the heap limit, the script terminates at
    /// its next poll.
    ///
    /// # Safety
    /// The caller initializes a valid cell at the address before the next allocation.
    #[inline(always)]
    pub unsafe fn allocate(&mut self, size: usize) -> usize {
        // SAFETY: the caller initializes the cell.
        self.heap.try_bump_allocate(size).unwrap_or_else(|| unsafe { self.allocate_slow(size, false) })
    }

    /// # Safety
    /// The same as for [`Context::allocate`].
    #[inline(never)]
    pub(crate) unsafe fn allocate_slow(&mut self, size: usize, zeroed: bool) -> usize {
        if SCANS_LOCALS {
            self.collect_if_due(size);
        } else if self.is_heap_exhausted(size) {
            self.request_termination(Termination::HeapLimit);
        }
        self.heap.allocate(size, zeroed).expect("the heap's limit is well inside its address space")
    }

    #[inline]
    pub(crate) fn collect_if_due(&mut self, size: usize) {
        if let Some(kind) = self.heap.get_due_collection(size) {
            self.collect_within_limit(kind, size);
        }
    }

    fn collect_within_limit(&mut self, kind: Collection, size: usize) {
        self.collect(kind);
        if kind == Collection::Major && self.heap.is_over_limit(size) {
            self.request_termination(Termination::HeapLimit);
        }
    }

    /// Collects, if a collection is due, before a builtin allocates a result of up to `bytes`. The previous such result
    /// is most likely dead at that point. The callers' dead registers are cleared first.
    pub fn collect_before(&mut self, bytes: usize) {
        if let Some(kind) = self.heap.get_due_collection_before(bytes).filter(|_| SCANS_LOCALS) {
            self.clear_dead_registers(bytes);
            self.collect_within_limit(kind, 0);
        }
    }

    /// Checks a script-controlled allocation of `size` bytes against the heap limit, and terminates the script if it
    /// does not fit.
    #[inline]
    pub fn reserve(&mut self, size: usize) -> JsResult<()> {
        if !SCANS_LOCALS {
            return if self.is_heap_exhausted(size) { Err(self.terminate(Termination::HeapLimit)) } else { Ok(()) };
        }
        if self.heap.is_over_limit(size) {
            self.collect(Collection::Major);
            if self.heap.is_over_limit(size) {
                return Err(self.terminate(Termination::HeapLimit));
            }
        }
        Ok(())
    }
}
