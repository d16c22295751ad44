//! The cell that holds one inline cache stub.
//!
//! ```text
//! | header: guard, kind, traced words | key | handler | program | shape | dependencies | the ops' constants ...
//! ```
//! A stub is immutable until it is invalidated, so any number of feedback slots may share it.

use super::{CacheOp, FeedbackSlotKind, Opcode, Program};
use crate::cell::{PrimitiveShape, cell_layout};
use crate::shape::Shape;
use crate::store::BackingStore;
use crate::watchpoint::Watchpoint;
use crate::*;
use smallvec::SmallVec;
use std::cell::Cell;
use zipp_heap::Header;

/// It is allocated old. The header holds the id of the shape that it guards on, or zero once it is invalid.
#[repr(C)]
pub struct CacheStub {
    header: Header,
    /// [`PropertyKey::NONE`] makes it a *wildcard*, which applies to any key and receives that key unconverted.
    pub key: PropertyKey,
    /// The machine code for `program`, or zero until compiled code first runs this stub.
    pub handler: Cell<usize>,
    pub program: Program,
    /// The shape of the guard, unless it is a primitive's.
    pub shape: Option<Gc<Shape>>,
    dependencies: Option<BackingStore>,
}
cell_layout!(CacheStub, CacheStub);

// SAFETY: the header has a bit for each constant that is a value.
unsafe impl Trace for CacheStub {
    fn trace(&self, tracer: &mut Tracer) {
        self.key.trace(tracer);
        self.shape.trace(tracer);
        self.dependencies.trace(tracer);
        for index in (0..u8::BITS as usize).filter(|index| self.header.flags.get() >> index & 1 != 0) {
            // SAFETY: the word exists, and was encoded from a value.
            unsafe { Value::from_bits(self.get_constants().add(index).read()) }.trace(tracer);
        }
    }
}

/// Returns what a stub for `receiver` guards on. `null` and `undefined` match none.
#[inline(always)]
pub(super) fn get_receiver_guard(receiver: Value) -> u32 {
    match receiver.as_cell() {
        Some(cell) => cell.shape_id_or_length.get(),
        None if receiver.is_number() => PrimitiveShape::Number as u32,
        None if receiver.is_nullish() => u32::MAX,
        None => PrimitiveShape::Boolean as u32,
    }
}

/// The conditions under which a stub applies.
pub(super) struct StubGuard {
    pub shape_id: u32,
    pub shape: Option<Gc<Shape>>,
    pub key: PropertyKey,
    pub kind: FeedbackSlotKind,
}

impl CacheStub {
    /// The offset of the byte that holds the stub's [`FeedbackSlotKind`].
    pub const KIND_OFFSET: usize = std::mem::offset_of!(Header, mode);

    /// Allocates a stub that is invalidated when one of the watchpoints in `dependencies` fires.
    pub(super) fn new(cx: &mut Context, guard: StubGuard, ops: &[CacheOp], dependencies: &[Value]) -> Gc<CacheStub> {
        let mut words = SmallVec::<u64, 8>::new();
        let mut traced_words = 0;
        let mut write_word = |word: u64, is_traced: bool| {
            traced_words |= u8::from(is_traced) << words.len();
            words.push(word);
        };
        let opcodes: SmallVec<Opcode, 8> = ops.iter().map(|op| op.encode(&mut write_word)).collect();
        let stub = CacheStub {
            header: Header::new(guard.shape_id, CellKind::CacheStub as u8, guard.kind as u8, traced_words),
            key: guard.key,
            handler: Cell::new(0),
            program: Program::new(&opcodes),
            shape: guard.shape,
            dependencies: (!dependencies.is_empty()).then(|| BackingStore::with_values(cx, 0, dependencies)),
        };
        let stub = cx.new_cell_with(size_of_val(&words[..]), stub);
        // SAFETY: the cell has space for the words, which were on the stack while it was allocated.
        unsafe { stub.get_constants().copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        cx.heap.tenure_cell(stub);
        for dependency in stub.get_dependencies() {
            cx.subscribe(dependency, stub);
        }
        stub
    }

    #[inline(always)]
    fn get_constants(&self) -> *mut u64 {
        (std::ptr::from_ref(self).expose_provenance() + size_of::<CacheStub>()) as *mut u64
    }

    /// Returns the result of a stub that only loads a constant or a property cell.
    #[inline(always)]
    pub fn try_load_directly(&self) -> Option<Value> {
        let consists_of = |opcode| self.program == Program::new(&[opcode]);
        // SAFETY: each of these ops has one constant, of this type.
        unsafe {
            if consists_of(Opcode::LoadConstant) {
                return Some(Value::from_bits(self.get_constants().read()));
            }
            let cell = consists_of(Opcode::LoadPropertyCell).then(|| self.get_constants().read())?;
            Some(Gc::<Watchpoint>::from_address(cell as usize).value.get())
        }
    }

    #[inline(always)]
    pub fn iter_ops(&self) -> impl Iterator<Item = CacheOp> {
        let mut program = self.program;
        let mut cursor = self.get_constants();
        std::iter::from_fn(
            #[inline(always)]
            move || {
                // SAFETY: `new` wrote the constants in the order of the program, and the stub keeps them alive.
                unsafe {
                    CacheOp::decode(program.pop_opcode(), || {
                        cursor = cursor.add(1);
                        cursor.sub(1).read()
                    })
                }
            },
        )
    }

    #[inline(always)]
    pub fn get_guard(&self) -> u32 {
        self.header.shape_id_or_length.get()
    }

    #[inline(always)]
    pub(super) fn has_kind(&self, kind: FeedbackSlotKind) -> bool {
        self.header.mode.get() == kind as u8
    }

    #[inline(always)]
    pub fn is_wildcard(&self) -> bool {
        self.key == PropertyKey::NONE
    }

    pub fn is_valid(&self) -> bool {
        self.get_guard() != 0
    }

    pub(crate) fn invalidate(&self) {
        self.header.shape_id_or_length.set(0);
    }

    /// Whether the two stubs differ only in the shapes that they apply to.
    pub fn has_same_body(&self, other: &CacheStub) -> bool {
        self.program == other.program && self.iter_ops().zip(other.iter_ops()).all(|(lhs, rhs)| lhs.is_equivalent(rhs))
    }

    /// Returns the watchpoints that it subscribes to.
    pub fn get_dependencies(&self) -> impl Iterator<Item = Gc<Watchpoint>> {
        self.dependencies.iter().flat_map(BackingStore::iter_all).filter_map(|value| value.downcast())
    }
}
