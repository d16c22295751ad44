//! Frames. The interpreter keeps its own on the VM stack; baseline code uses the same layout on the
//! machine stack.
//!
//! A *link* names a frame: zero for none, an interpreter frame's address plus one, or the frame pointer
//! of the stub through which compiled code last called out.

use crate::code::Code;
use crate::*;
use zipp_bytecode::{Reg, RegRange};
use zipp_os::Reservation;

const VM_STACK_SIZE: usize = 4 << 20;
/// The space reserved past the limit for the frames that a deoptimization rebuilds, which cannot fail.
const VM_STACK_RESERVE: usize = if cfg!(target_family = "wasm") { 1 << 20 } else { 64 << 20 };

/// The registers follow.
#[repr(C, align(8))]
pub struct Frame {
    pub caller: usize,
    pub code: Gc<Code>,
    /// The arguments as the caller passed them, wherever that is.
    pub argv: *const Value,
    pub argc: u32,
    pub pc: u32,
}

/// Points to a frame that is on a stack.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct FramePointer(*mut Frame);

impl FramePointer {
    /// # Safety
    /// The address is that of an initialized frame, and the result is not used after the frame is popped.
    pub unsafe fn from_address(address: usize) -> Self {
        FramePointer(address as *mut Frame)
    }

    pub fn get_address(self) -> usize {
        self.0 as usize
    }

    pub fn get_link(self) -> usize {
        self.get_address() + 1
    }

    #[inline(always)]
    fn get_register_pointer(self, reg: Reg) -> *mut Value {
        debug_assert!(reg.0 <= self.code.get_linked().bytecode.register_count);
        self.0.wrapping_add(1).cast::<Value>().wrapping_add(reg.index())
    }

    #[inline(always)]
    pub fn get(self, reg: Reg) -> Value {
        // SAFETY: the bytecode names only its own registers, and writes each before it reads it.
        unsafe { *self.get_register_pointer(reg) }
    }

    #[inline(always)]
    pub fn get_optional(self, reg: Reg) -> Value {
        if reg == Reg::NONE { Value::UNDEFINED } else { self.get(reg) }
    }

    #[inline(always)]
    pub fn set(self, reg: Reg, value: Value) {
        // SAFETY: as in `get`.
        unsafe { *self.get_register_pointer(reg) = value }
    }

    #[inline(always)]
    pub fn set_pc(self, pc: u32) {
        // SAFETY: the frame is live.
        unsafe { (*self.0).pc = pc }
    }

    /// # Safety
    /// No register in `range` is written while the slice is borrowed.
    #[inline(always)]
    pub(crate) unsafe fn get_values(&self, range: RegRange) -> &[Value] {
        let (first, count) = if range == RegRange::FORWARDED {
            (self.argv, self.argc as usize)
        } else {
            (self.get_register_pointer(range.first).cast_const(), range.count.into())
        };
        // SAFETY: the caller's arguments outlive the call, and the registers are as in `get`.
        unsafe { std::slice::from_raw_parts(first, count) }
    }
}

impl std::ops::Deref for FramePointer {
    type Target = Frame;

    #[inline(always)]
    fn deref(&self) -> &Frame {
        // SAFETY: the frame is live.
        unsafe { &*self.0 }
    }
}

#[repr(C)]
pub struct Frames {
    /// The link to the innermost frame, whenever Rust code is running.
    pub top: usize,
    free: usize,
    memory: Reservation,
}

impl Frames {
    pub(crate) fn new() -> std::io::Result<Frames> {
        let memory = Reservation::new(VM_STACK_SIZE + VM_STACK_RESERVE, 16)?;
        Ok(Frames { top: 0, free: memory.get_start(), memory })
    }

    pub(crate) fn get_words(&self) -> &[usize] {
        // SAFETY: the memory is mapped, and any bits make a word.
        unsafe {
            std::slice::from_raw_parts(
                self.memory.get_start() as *const usize,
                (self.free - self.memory.get_start()) / size_of::<usize>(),
            )
        }
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.free - self.memory.get_start() > VM_STACK_SIZE
    }

    /// Pushes a frame whose registers are still to be written.
    ///
    /// # Safety
    /// The arguments outlive the frame.
    #[inline(always)]
    pub unsafe fn push(&mut self, code: Gc<Code>, argv: *const Value, argc: usize, pc: u32) -> FramePointer {
        let frame = FramePointer(self.free as *mut Frame);
        self.free += size_of::<Frame>() + 8 * usize::from(code.get_linked().bytecode.register_count);
        assert!(self.free - self.memory.get_start() <= VM_STACK_SIZE + VM_STACK_RESERVE);
        // SAFETY: the capacity was just checked.
        unsafe { frame.0.write(Frame { caller: self.top, code, argv, argc: argc as u32, pc }) };
        self.top = frame.get_link();
        frame
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self, frame: FramePointer) {
        (self.top, self.free) = (frame.caller, frame.get_address());
    }
}

/// Receives each frame's code and pc, and returns whether to go on.
pub type FrameVisitor<'v> = dyn FnMut(Gc<Code>, u32) -> bool + 'v;

impl Context {
    /// Visits the running JavaScript frames of every tier, innermost first, inlined ones included.
    pub fn walk_frames(&self, visit: &mut FrameVisitor) {
        let mut link = self.frames.top;
        while link != 0 {
            link = match self.jit.tiers.filter(|_| link & 1 == 0) {
                Some(tiers) => tiers.walk_frames(self, link, visit),
                None => {
                    let frame = FramePointer((link - 1) as *mut Frame);
                    if visit(frame.code, frame.pc) { frame.caller } else { 0 }
                }
            };
        }
    }
}
