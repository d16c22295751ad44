//! A queue that is a root, of which a minor collection traces only what is new.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use zipp_vm::{Trace, Tracer};

pub struct Queue<T> {
    items: RefCell<VecDeque<T>>,
    young: Cell<usize>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Queue { items: RefCell::default(), young: Cell::new(0) }
    }
}

// SAFETY: a minor collection skips only the entries that an earlier collection traced, whose cells are old.
unsafe impl<T: Trace> Trace for Queue<T> {
    fn trace(&self, tracer: &mut Tracer) {
        let young = self.young.take();
        let count = if tracer.is_major() { usize::MAX } else { young };
        self.items.borrow().iter().rev().take(count).for_each(|item| item.trace(tracer));
    }
}

impl<T> Queue<T> {
    pub fn push(&self, item: T) {
        self.young.update(|young| young.saturating_add(1));
        self.items.borrow_mut().push_back(item);
    }

    pub fn pop(&self) -> Option<T> {
        self.items.borrow_mut().pop_front()
    }

    pub fn len(&self) -> usize {
        self.items.borrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
