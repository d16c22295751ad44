//! The cell header, pointers to cells, and fields that run the write barrier.

use std::cell::Cell;
use std::ptr::NonNull;

use crate::region::{Region, remember_cell};

/// The generation of a cell, which determines the work of its write barrier.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum CellState {
    Young = 0,
    /// The cell is old and already in the remembered set.
    Remembered = 1,
    Old = 2,
    /// The cell is old and large, so the remembered set records its individual slots.
    OldBySlot = 3,
}

impl CellState {
    /// A store needs the barrier's slow path exactly when the state has this bit.
    pub const BARRIER_BIT: u8 = 2;
}

/// The first eight bytes of every cell. Only `state` belongs to the collector.
///
/// ```text
/// 0        4       5      6      7
/// | id     | state | kind | mode | flags |
/// ```
#[repr(C, align(8))]
pub struct Header {
    /// The shape id of an object or a primitive, or the length of a variable-sized cell.
    pub shape_id_or_length: Cell<u32>,
    pub state: Cell<CellState>,
    pub kind: u8,
    /// The elements kind, if the cell is an object.
    pub mode: Cell<u8>,
    pub flags: Cell<u8>,
}

impl Header {
    #[inline(always)]
    pub const fn new(shape_id_or_length: u32, kind: u8, mode: u8, flags: u8) -> Self {
        Header {
            shape_id_or_length: Cell::new(shape_id_or_length),
            state: Cell::new(CellState::Young),
            kind,
            mode: Cell::new(mode),
            flags: Cell::new(flags),
        }
    }

    /// Returns the header as the one little-endian word that compiled code stores.
    pub fn to_bits(&self) -> u64 {
        let tail = [self.state.get() as u8, self.kind, self.mode.get(), self.flags.get()];
        u64::from(self.shape_id_or_length.get()) | u64::from(u32::from_le_bytes(tail)) << 32
    }

    #[inline(always)]
    pub fn needs_barrier(&self) -> bool {
        self.state.get() as u8 & CellState::BARRIER_BIT != 0
    }
}

/// A pointer to a cell that begins with a [`Header`].
///
/// It keeps the cell alive while it is on the stack, in a register or in a traced cell.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

impl<T> Gc<T> {
    /// # Safety
    /// `address` must be the address of a live cell with the layout of `T`.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Self {
        // SAFETY: a live cell is not at null.
        Gc(unsafe { NonNull::new_unchecked(address as *mut T) })
    }

    /// # Safety
    /// The cell must have the layout of `U`.
    #[inline(always)]
    pub unsafe fn cast<U>(self) -> Gc<U> {
        Gc(self.0.cast())
    }

    #[inline(always)]
    pub fn erase_type(self) -> Gc<Header> {
        Gc(self.0.cast())
    }

    #[inline(always)]
    pub fn get_address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// Runs the write barrier after any number of stores into this cell.
    #[inline(always)]
    pub fn write_barrier(self) {
        if self.erase_type().needs_barrier() {
            remember_cell(self.erase_type());
        }
    }

    /// Returns whether the cell is old or, during a collection, has been reached so far.
    #[inline]
    pub fn is_marked(self) -> bool {
        Region::from_address(self.get_address()).get_marks().get(self.get_address())
    }
}

impl<T> std::ops::Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: cells do not move, and this pointer is a root.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> std::hash::Hash for Gc<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:p}", self.0)
    }
}

/// A field of a cell that may point to other cells. Its only setter runs the write barrier.
#[repr(transparent)]
#[derive(Default)]
pub struct Slot<T: Copy>(Cell<T>);

impl<T: Copy> Slot<T> {
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Slot(Cell::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }

    /// Stores `value` without a write barrier.
    ///
    /// # Safety
    /// Either the owner was allocated after the last point at which a collection could run, or its write barrier runs
    /// before the next such point.
    #[inline(always)]
    pub unsafe fn initialize(&self, value: T) {
        self.0.set(value);
    }

    /// Stores `value` and runs the write barrier on `owner`, the cell whose tracing visits this field.
    #[inline(always)]
    pub fn set<Owner>(&self, owner: Gc<Owner>, value: T) {
        self.0.set(value);
        owner.write_barrier();
    }
}

/// Forces the cell's address to stay in a register or on the stack up to this point.
#[inline(always)]
pub fn keep_alive<T>(cell: Gc<T>) {
    keep_address_alive(cell.get_address());
}

/// Forces `address` to stay in a register or on the stack up to this point.
#[inline(always)]
pub fn keep_address_alive(address: usize) {
    cfg_select! {
        // No collection on WebAssembly depends on a local.
        target_family = "wasm" => _ = address,
        // SAFETY: the assembly is empty.
        _ => unsafe { std::arch::asm!("/* {0} */", in(reg) address, options(nostack, preserves_flags)) },
    }
}

/// A guard that keeps a cell visible to the stack scan until the guard is dropped. It must be a local variable.
pub struct KeepAlive<T>(pub Gc<T>);

impl<T> Clone for KeepAlive<T> {
    fn clone(&self) -> Self {
        KeepAlive(self.0)
    }
}

impl<T> Drop for KeepAlive<T> {
    #[inline(always)]
    fn drop(&mut self) {
        keep_alive(self.0);
    }
}
