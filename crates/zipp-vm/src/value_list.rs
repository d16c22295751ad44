//! The list to use in place of a `Vec<Value>`, whose contents the collector would not see.

use crate::store::{BackingStore, get_grown_capacity};
use crate::{Context, JsResult, Value};
use zipp_heap::keep_alive;

/// A growable list of values that the collector can see, for use as a local variable.
#[derive(Default)]
pub struct ValueList {
    store: Option<BackingStore>,
    length: usize,
}

impl ValueList {
    pub fn new() -> Self {
        ValueList::default()
    }

    pub fn with_capacity(cx: &mut Context, capacity: usize) -> JsResult<Self> {
        cx.reserve(capacity.saturating_mul(8)).map(|()| ValueList::with_trusted_capacity(cx, capacity))
    }

    /// Creates a list without checking `capacity` against the heap limit, so a script must not control it.
    pub fn with_trusted_capacity(cx: &mut Context, capacity: usize) -> Self {
        ValueList { store: Some(BackingStore::new(cx, capacity)), length: 0 }
    }

    pub fn from_slice(cx: &mut Context, values: &[Value]) -> Self {
        ValueList { store: Some(BackingStore::with_values(cx, 0, values)), length: values.len() }
    }

    /// Copies the values of `store` in `range` to a new list.
    pub fn from_range(cx: &mut Context, store: BackingStore, range: std::ops::Range<usize>) -> Self {
        ValueList { length: range.len(), store: Some(store.copy_range(cx, range, 0)) }
    }

    #[inline(always)]
    pub fn push(&mut self, cx: &mut Context, value: impl Into<Value>) {
        let value = value.into();
        let length = self.length;
        let store = self.store.filter(|store| length < store.get_capacity()).unwrap_or_else(|| self.grow(cx));
        store.set(length, value);
        self.length = length + 1;
    }

    #[inline(never)]
    fn grow(&mut self, cx: &mut Context) -> BackingStore {
        let store = match self.store {
            Some(store) => store.copy_with_capacity(cx, self.length, get_grown_capacity(self.length)),
            None => BackingStore::new(cx, 7),
        };
        *self.store.insert(store)
    }

    /// Shortens the list to `length` without clearing the removed values. The list must not be passed to `into_store`
    /// afterwards.
    #[inline]
    pub fn truncate_without_clearing(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    pub fn pop(&mut self) -> Option<Value> {
        let last = *self.last()?;
        self.set(self.length - 1, Value::EMPTY);
        self.length -= 1;
        Some(last)
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: Value) {
        self.store.filter(|_| index < self.length).expect("the index is in range").set(index, value);
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        if let Some(store) = self.store.filter(|_| length < self.length) {
            store.fill(length..self.length, Value::EMPTY);
        }
        self.length = self.length.min(length);
    }

    pub fn into_store(self, cx: &mut Context) -> BackingStore {
        self.store.unwrap_or_else(|| BackingStore::new(cx, 0))
    }
}

impl std::ops::Deref for ValueList {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        // SAFETY: the list owns the store, writes to it only through `&mut self`, and keeps it alive until `drop`.
        self.store.as_ref().map_or(&[], |store| &unsafe { store.as_slice() }[..self.length])
    }
}

impl Drop for ValueList {
    fn drop(&mut self) {
        if let Some(store) = self.store {
            keep_alive(store.0);
        }
    }
}
