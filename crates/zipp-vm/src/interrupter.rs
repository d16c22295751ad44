//! Terminating a script from another thread.

use crate::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Default)]
struct State {
    /// The address of the engine's `stack_limit`, for as long as the engine lives.
    limit: Option<usize>,
    is_requested: bool,
}

#[derive(Clone, Default)]
pub struct Interrupter(Arc<Mutex<State>>);

impl Interrupter {
    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the script at its next poll, with [`Termination::Interrupted`].
    pub fn interrupt(&self) {
        let mut state = self.lock_state();
        state.is_requested = true;
        if let Some(limit) = state.limit {
            // SAFETY: a context never moves, and it clears the address under this lock before it is freed.
            let limit = unsafe { AtomicUsize::from_ptr(limit as *mut usize) };
            limit.store(usize::MAX, Ordering::SeqCst);
        }
    }
}

#[derive(Default, Trace)]
struct Link(Interrupter);

impl Drop for Link {
    fn drop(&mut self) {
        self.0.lock_state().limit = None;
    }
}

impl Context {
    pub fn get_interrupter(&mut self) -> Interrupter {
        let interrupter = self.get_extension::<Link>().0.clone();
        interrupter.lock_state().limit = Some((&raw mut self.stack_limit).expose_provenance());
        interrupter
    }

    /// Puts the stack limit back, and says whether another thread had moved it.
    pub(crate) fn take_interrupt(&mut self) -> bool {
        let link = self.get_extension::<Link>();
        let mut state = link.0.lock_state();
        self.stack_limit = self.real_stack_limit;
        std::mem::take(&mut state.is_requested)
    }
}
