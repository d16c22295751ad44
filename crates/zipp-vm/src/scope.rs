//! The cells that hold captured variables.

use crate::cell::{CellKind, cell_layout};
use crate::{Context, Trace, Tracer, Value};
use zipp_heap::{Gc, Header, Slot};

/// A scope. Its header holds the number of slots, which follow the struct.
#[repr(C)]
pub struct Scope {
    header: Header,
    /// The enclosing scope, or `undefined`.
    pub parent: Value,
}
cell_layout!(Scope, Scope);

impl Scope {
    pub const fn get_slot_offset(slot: u32) -> usize {
        size_of::<Scope>() + 8 * slot as usize
    }

    /// Allocates a scope of `slots` slots. The first `empty` are uninitialized, and the rest are `undefined`.
    #[inline]
    pub fn new(cx: &mut Context, parent: Value, slots: u32, empty: u32) -> Gc<Scope> {
        let scope =
            cx.new_cell_with(8 * slots as usize, Scope { header: CellKind::Scope.create_header(slots), parent });
        for slot in 0..slots {
            let value = if slot < empty { Value::EMPTY } else { Value::UNDEFINED };
            // SAFETY: the cell has space for every slot.
            unsafe { ((scope.get_address() + Scope::get_slot_offset(slot)) as *mut Value).write(value) };
        }
        scope
    }

    pub fn copy(cx: &mut Context, original: Gc<Scope>) -> Gc<Scope> {
        let scope = Scope::new(cx, original.parent, original.header.shape_id_or_length.get(), 0);
        for (to, from) in scope.get_slots().iter().zip(original.get_slots()) {
            to.set(scope, from.get());
        }
        scope
    }

    #[inline(always)]
    pub fn get_slots(&self) -> &[Slot<Value>] {
        let first = std::ptr::from_ref(self).expose_provenance() + Scope::get_slot_offset(0);
        // SAFETY: a scope exists only in a cell with this many slots after it.
        unsafe {
            std::slice::from_raw_parts(first as *const Slot<Value>, self.header.shape_id_or_length.get() as usize)
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: u32) -> Value {
        self.get_slots()[slot as usize].get()
    }

    #[inline(always)]
    pub fn set(scope: Gc<Scope>, slot: u32, value: Value) {
        scope.get_slots()[slot as usize].set(scope, value);
    }

    /// Returns the scope `depth` links above the one in `value`.
    #[inline(always)]
    pub fn get_ancestor(value: Value, depth: u16) -> Gc<Scope> {
        let expect = |value: Value| value.downcast::<Scope>().expect("the bytecode tracks scopes");
        (0..depth).fold(expect(value), |scope, _| expect(scope.parent))
    }
}

// SAFETY: the parent and all slots are traced.
unsafe impl Trace for Scope {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        self.parent.trace(tracer);
        self.get_slots().trace(tracer);
    }
}
