//! Watchpoints: conditions that rarely change. Inline cache stubs and compiled code subscribe to a watchpoint instead
//! of checking the condition, and are invalidated when it fires.
//!
//! A watchpoint may also describe a field: its representation, and whether it has ever been overwritten. In a watched
//! dictionary it is a property cell, and holds the value too.

use crate::cache::CacheStub;
use crate::cell::{CellKind, cell_layout, new_bootstrap_cell};
use crate::{Context, Trace, Value};
use std::cell::Cell;
use zipp_heap::{Gc, Header, Heap, Slot};

/// The union of the types that a field has held.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Representation {
    Int32,
    /// An int32 or a double.
    Number,
    Cell,
    Any,
}

impl Representation {
    #[inline]
    pub fn from_value(value: Value) -> Representation {
        match value {
            _ if value.is_int() => Representation::Int32,
            _ if value.is_number() => Representation::Number,
            _ if value.as_cell().is_some() => Representation::Cell,
            _ => Representation::Any,
        }
    }

    #[inline]
    pub fn accepts_value(self, value: Value) -> bool {
        const RANGES: [(u64, u64); 4] = {
            use Representation::*;
            [Int32.get_bit_range(), Number.get_bit_range(), Cell.get_bit_range(), Any.get_bit_range()]
        };
        let (low, span) = RANGES[self as usize];
        value.to_bits().wrapping_sub(low) <= span
    }

    pub fn join(self, other: Representation) -> Representation {
        use Representation::*;
        match (self, other) {
            _ if self == other => self,
            (Int32 | Number, Int32 | Number) => Number,
            _ => Any,
        }
    }

    /// Returns `(low, span)` such that a value has this representation if `bits - low <= span`, unsigned.
    pub const fn get_bit_range(self) -> (u64, u64) {
        match self {
            Representation::Int32 => (Value::NUMBER_TAG, u32::MAX as u64),
            Representation::Number => (Value::DOUBLE_OFFSET, u64::MAX - Value::DOUBLE_OFFSET),
            Representation::Cell => (16, Value::DOUBLE_OFFSET - 17),
            Representation::Any => (0, u64::MAX),
        }
    }
}

/// A watchpoint is allocated old, so pointers to it need no barrier. Its header counts how often it has fired.
#[derive(Trace)]
#[repr(C)]
pub struct Watchpoint {
    header: Header,
    pub value: Slot<Value>,
    /// The inline cache stubs, watchpoints and compiled code to invalidate.
    // The list is weak: `sweep_watchpoints` sweeps it.
    #[trace(unsafe_skip)]
    subscribers: Cell<*mut Vec<Gc<Header>>>,
    representation: Cell<Representation>,
    constant: Cell<bool>,
    valid: Cell<bool>,
}
cell_layout!(Watchpoint, Watchpoint);

impl Watchpoint {
    /// The offset of the [`Watchpoint::is_valid`] flag, for compiled code that tests it instead of subscribing.
    pub const VALID_OFFSET: usize = std::mem::offset_of!(Watchpoint, valid);

    fn from_sample(value: Value, sample: Value) -> Watchpoint {
        Watchpoint {
            header: CellKind::Watchpoint.create_header(0),
            value: Slot::new(value.normalize()),
            subscribers: Cell::new(std::ptr::null_mut()),
            representation: Cell::new(Representation::from_value(sample.normalize())),
            constant: Cell::new(true),
            valid: Cell::new(true),
        }
    }

    pub fn new(cx: &mut Context) -> Gc<Watchpoint> {
        Watchpoint::new_property_cell(cx, Value::EMPTY)
    }

    /// Allocates the watchpoint for a shape's field, whose first value is `sample`.
    pub(crate) fn new_field(cx: &mut Context, sample: Value) -> Gc<Watchpoint> {
        cx.new_old_cell(Watchpoint::from_sample(Value::EMPTY, sample))
    }

    /// Allocates a property cell that holds `value`.
    pub(crate) fn new_property_cell(cx: &mut Context, value: Value) -> Gc<Watchpoint> {
        cx.new_old_cell(Watchpoint::from_sample(value, value))
    }

    /// Returns a counter that changes each time the watchpoint fires.
    pub fn get_version(&self) -> u32 {
        self.header.shape_id_or_length.get()
    }

    /// Returns whether the watchpoint has never fired.
    pub fn is_valid(&self) -> bool {
        self.valid.get()
    }

    pub fn get_representation(&self) -> Representation {
        self.representation.get()
    }

    pub fn is_constant(&self) -> bool {
        self.constant.get()
    }
}

/// The protectors for prototypes having no elements. While they hold, a hole reads as `undefined` and a store needs no
/// setter lookup.
#[derive(Trace)]
pub struct NoElementsWatchpoints {
    /// The protector for the prototype chains of arrays.
    pub arrays: Gc<Watchpoint>,
    pub objects: Gc<Watchpoint>,
    /// No array and no prototype has a key that starts with a minus sign.
    pub negative_indexes: Gc<Watchpoint>,
}

impl NoElementsWatchpoints {
    pub(crate) fn new(heap: &mut Heap) -> Self {
        let mut new = || new_bootstrap_cell(heap, Watchpoint::from_sample(Value::EMPTY, Value::EMPTY));
        NoElementsWatchpoints { arrays: new(), objects: new(), negative_indexes: new() }
    }
}

impl Context {
    /// Returns the protector for strings inheriting no elements.
    pub fn get_string_elements_protector(&mut self) -> Gc<Watchpoint> {
        // Primitives inherit from this object, but the protector covers it only once it is marked as a prototype.
        self.get_intrinsic(crate::Intrinsic::StringPrototype).convert_to_prototype(self, false);
        self.no_elements.objects
    }

    /// Invalidates `subscriber`, which must be an old cell, when `watchpoint` fires.
    pub fn subscribe<T>(&mut self, watchpoint: Gc<Watchpoint>, subscriber: Gc<T>) {
        if watchpoint.subscribers.get().is_null() {
            watchpoint.subscribers.set(Box::into_raw(Box::default()));
            self.subscribed_watchpoints.push(watchpoint);
        }
        // SAFETY: the list is freed only with the watchpoint, and is borrowed only for a moment.
        unsafe { (*watchpoint.subscribers.get()).push(subscriber.erase_type()) };
    }

    /// Fires `watchpoint`, and invalidates its subscribers.
    pub fn fire_watchpoint(&mut self, watchpoint: Gc<Watchpoint>) {
        watchpoint.valid.set(false);
        watchpoint.header.shape_id_or_length.update(|version| version.wrapping_add(1));
        // SAFETY: as in `subscribe`.
        let subscribers = unsafe { watchpoint.subscribers.get().as_mut() }.map(std::mem::take).unwrap_or_default();
        for subscriber in subscribers {
            if let Some(stub) = Value::from(subscriber).downcast::<CacheStub>() {
                stub.invalidate();
            } else if let Some(dependent) = Value::from(subscriber).downcast() {
                self.fire_watchpoint(dependent);
            } else if let Some(tiers) = self.jit.tiers {
                tiers.invalidate(self, subscriber);
            }
        }
    }

    /// Records that a field is about to hold `value`, and returns the form in which to store it.
    #[inline]
    pub(crate) fn record_field_store(&mut self, field: Gc<Watchpoint>, value: Value, overwrites: bool) -> Value {
        if field.get_representation().accepts_value(value) && !(overwrites && field.is_constant()) {
            value
        } else {
            self.record_field_change(field, value, overwrites)
        }
    }

    fn record_field_change(&mut self, field: Gc<Watchpoint>, value: Value, overwrites: bool) -> Value {
        let value = if field.get_representation() == Representation::Int32 { value.normalize() } else { value };
        self.widen_field(field, Representation::from_value(value), overwrites);
        value
    }

    /// Records that a field may hold any value of `representation`.
    pub(crate) fn widen_field(&mut self, field: Gc<Watchpoint>, representation: Representation, overwrites: bool) {
        let representation = field.get_representation().join(representation);
        if representation != field.get_representation() || (overwrites && field.is_constant()) {
            field.representation.set(representation);
            field.constant.update(|constant| constant && !overwrites);
            self.fire_watchpoint(field);
        }
    }

    /// Stores `value` in the property cell `field`, and fires it if its representation or constness changes.
    pub(crate) fn store_property_cell(&mut self, field: Gc<Watchpoint>, value: Value) {
        let old = field.value.get();
        // Initializing a variable does not count as overwriting it.
        if field.is_constant() && (old.is_empty() || (old.is_undefined() && !value.is_undefined())) {
            field.representation.set(Representation::from_value(value.normalize()));
            self.fire_watchpoint(field);
            return field.value.set(field, value.normalize());
        }
        field.value.set(field, self.record_field_store(field, value, true));
    }

    pub(crate) fn sweep_watchpoints(&mut self) {
        self.subscribed_watchpoints.retain(|watchpoint| {
            // SAFETY: as in `subscribe`. A dead watchpoint's memory is still intact.
            unsafe {
                match watchpoint.is_marked() {
                    true => (*watchpoint.subscribers.get()).retain(|subscriber| subscriber.is_marked()),
                    false => drop(Box::from_raw(watchpoint.subscribers.get())),
                }
            }
            watchpoint.is_marked()
        });
    }

    pub(crate) fn free_subscriber_lists(&mut self) {
        for watchpoint in self.subscribed_watchpoints.drain(..) {
            // SAFETY: the engine is being dropped, and each list is in `subscribed_watchpoints` once.
            drop(unsafe { Box::from_raw(watchpoint.subscribers.get()) });
        }
    }
}
