//! The interface through which Rust data reports its cells to the collector.

use crate::{Context, Value};
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use zipp_heap::{Gc, Header, Marker, Slot};

pub use zipp_derive::Trace;

/// A function that runs after a collection, with the cell that registered it.
pub type PostGcCallback = fn(&mut Context, Value);

/// The state of one marking thread.
pub struct Tracer {
    pub(crate) marker: Marker,
    /// The cell whose Rust payload is being traced.
    pub(crate) current: Option<Gc<Header>>,
    /// Maps each unmarked ephemeron key to the values to mark if the key is marked later.
    pub(crate) ephemerons: HashMap<Gc<Header>, SmallVec<Value, 1>>,
    pub(crate) to_sweep: Vec<Gc<Header>>,
    pub(crate) post_gc_callbacks: Vec<(Gc<Header>, PostGcCallback)>,
}

impl Tracer {
    #[inline(always)]
    pub fn is_major(&self) -> bool {
        self.marker.is_major()
    }

    /// Marks `value` if `key` is marked, now or later in this collection.
    pub fn trace_ephemeron(&mut self, key: Value, value: Value) {
        match key.as_cell().filter(|key| !key.is_marked()) {
            Some(key) => self.ephemerons.entry(key).or_default().push(value),
            None => value.trace(self),
        }
    }

    /// Schedules a call of `callback` with the current cell after the collection. It may allocate, but must not fire a
    /// watchpoint.
    pub fn register_post_gc_callback(&mut self, callback: PostGcCallback) {
        self.post_gc_callbacks.extend(self.current.map(|cell| (cell, callback)));
    }

    /// Schedules a call of [`Trace::sweep`] on the current cell after marking.
    pub fn register_weak_sweep(&mut self) {
        self.to_sweep.extend(self.current);
    }
}

/// A type that reports the cells that it references.
///
/// Derive it. The derive visits every field, and each field must implement either `Trace` or `Send`. No cell reference
/// is `Send`, so a `Send` field has nothing to trace.
///
/// ```
/// use zipp_vm::{Trace, Value};
///
/// #[derive(Trace)]
/// struct Entry {
///     name: String,
///     values: Vec<Value>,
/// }
/// ```
///
/// A field that would hide a cell from the collector does not compile:
///
/// ```compile_fail,E0599
/// use zipp_vm::{Trace, Value};
///
/// struct Untraced(Value);
///
/// #[derive(Trace)]
/// struct Entry {
///     name: String,
///     values: Vec<Untraced>,
/// }
/// ```
///
/// Neither does a safe implementation, which could omit a field:
///
/// ```compile_fail,E0200
/// use zipp_vm::{Trace, Tracer, Value};
///
/// struct Entry(Value);
///
/// impl Trace for Entry {
///     fn trace(&self, _: &mut Tracer) {}
/// }
/// ```
///
/// The attribute `#[trace(unsafe_skip)]` exempts one field. It has the obligation of an `unsafe impl`, so a comment
/// must say why the field references no cell, or what else keeps its cells alive.
///
/// # Safety
/// After a collection, every cell that is still reachable through `self` must be marked. `trace` therefore marks each
/// reference, or `sweep` clears it.
///
/// A minor collection traces a cell only if it is young or its write barrier has run. Every store into traced data
/// goes through [`Slot::set`] or is followed by [`Gc::write_barrier`].
pub unsafe trait Trace {
    fn trace(&self, tracer: &mut Tracer);

    /// Clears the weak references for which [`Value::is_dead`] is true. It must not allocate cells.
    fn sweep(&self, _cx: &mut Context) {}
}

/// Support for the derive. Method resolution on `&Field` prefers `TracedField`, and falls back to `PlainField`.
#[doc(hidden)]
pub mod field {
    use super::{Trace, Tracer};

    pub struct Field<'a, T>(pub &'a T);

    pub trait TracedField {
        fn trace_field(&self, tracer: &mut Tracer);
    }

    impl<T: Trace> TracedField for Field<'_, T> {
        #[inline(always)]
        fn trace_field(&self, tracer: &mut Tracer) {
            self.0.trace(tracer);
        }
    }

    pub trait PlainField {
        #[inline(always)]
        fn trace_field(&self, _: &mut Tracer) {}
    }

    impl<T: Send> PlainField for &Field<'_, T> {}
}

impl Value {
    /// During [`Trace::sweep`], returns whether this is a cell that is about to be freed.
    pub fn is_dead(self) -> bool {
        self.as_cell().is_some_and(|cell| !cell.is_marked())
    }
}

// SAFETY: it marks the cell.
unsafe impl<T> Trace for Gc<T> {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        tracer.marker.mark(*self);
    }
}

/// Implements [`Trace`] for containers, from an expression that iterates over all of the contents.
macro_rules! trace_containers {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $type:ty => |$this:ident| $items:expr;)*) => {$(
        $(#[$attribute])*
        // SAFETY: the expression yields every item that can reference a cell.
        unsafe impl<$($generics)*> Trace for $type {
            #[inline(always)]
            fn trace(&self, tracer: &mut Tracer) {
                let $this = self;
                for item in $items {
                    item.trace(tracer);
                }
            }
        }
    )*};
}

trace_containers! {
    [] Value => |value| value.as_cell().iter();
    [T: Trace + Copy] Slot<T> => |slot| [slot.get()];
    /// A plain `Cell` has no write barrier, so it is valid only in roots and for cells that are allocated old.
    [T: Trace + Copy] Cell<T> => |cell| [cell.get()];
    /// A collection panics if the `RefCell` is mutably borrowed, so such a borrow must not span an allocation.
    [T: Trace] RefCell<T> => |cell| [cell.borrow()];
    [T: Trace] OnceCell<T> => |cell| cell.get().iter();
    [T: Trace] Option<T> => |option| option.iter();
    [T: Trace + ?Sized] Box<T> => |pointer| [&**pointer];
    [T: Trace + ?Sized] Rc<T> => |pointer| [&**pointer];
    [T: Trace] [T] => |items| items;
    [T: Trace, const N: usize] [T; N] => |items| items;
    [T: Trace] Vec<T> => |items| items;
    [T: Trace] VecDeque<T> => |items| items;
    [K: Send, V: Trace, S] HashMap<K, V, S> => |map| map.values();
    [K: Send, V: Trace, S] std::collections::HashMap<K, V, S> => |map| map.values();
    [K: Send, V: Trace] BTreeMap<K, V> => |map| map.values();
}

// SAFETY: both items are traced.
unsafe impl<A: Trace, B: Trace> Trace for (A, B) {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
        self.1.trace(tracer);
    }
}

/// Implements [`Trace`] for types that reference no cell.
macro_rules! trace_nothing {
    ($($type:ty),*) => {$(
        // SAFETY: the type's crate does not depend on the heap.
        unsafe impl Trace for $type {
            #[inline(always)]
            fn trace(&self, _: &mut Tracer) {}
        }
    )*};
}

trace_nothing!(
    (),
    zipp_syntax::Source,
    zipp_bytecode::SharedFunctionInfo,
    zipp_bytecode::Bytecode,
    zipp_bytecode::ParsedModule,
    zipp_syntax::module::ModuleRecord
);
