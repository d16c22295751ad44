//! Parallel marking on two threads. Each has its own mark stack, and shares half of it when the other's is empty. The
//! helper thread passes to the owner thread each cell that only the owner can trace.

use crate::cell::{Gc, Header};
use crate::marker::Marker;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const SPINS_BEFORE_SLEEPING: u32 = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Owner,
    Helper,
}

#[derive(Default)]
struct WorkPool {
    shared_cells: Vec<Gc<Header>>,
    owner_cells: Vec<Gc<Header>>,
    /// The number of threads that have work.
    busy_count: u8,
}

pub struct ParallelMarker {
    pool: Mutex<WorkPool>,
    /// Whether one of the threads is idle.
    needs_work: AtomicBool,
    /// The initial state of the helper thread's marker.
    helper_template: Marker,
}

// SAFETY: the program is stopped, and a cell passes from one thread to the other only under the lock.
unsafe impl Sync for ParallelMarker {}

impl ParallelMarker {
    /// Returns `None` if there is only one core. `owner` marks atomically until [`ParallelMarker::finish_marking`].
    pub fn try_new(owner: &mut Marker) -> Option<ParallelMarker> {
        owner.is_shared = zipp_os::has_second_core() && !owner.is_verifying;
        let pool = Mutex::new(WorkPool { busy_count: 1, ..WorkPool::default() });
        owner.is_shared.then(|| ParallelMarker {
            pool,
            needs_work: AtomicBool::new(false),
            helper_template: owner.create_sibling(),
        })
    }

    pub fn create_helper_marker(&self) -> Marker {
        self.lock_pool().busy_count += 1;
        self.helper_template.create_sibling()
    }

    pub fn finish_marking(self, owner: &mut Marker) {
        owner.is_shared = false;
    }

    fn lock_pool(&self) -> std::sync::MutexGuard<'_, WorkPool> {
        self.pool.lock().expect("marking does not panic")
    }

    /// Shares the oldest half of the stack of `marker` if the other thread is idle. Old entries tend to have the
    /// largest subgraphs.
    #[inline]
    pub fn share_work(&self, marker: &mut Marker, owner_cells: &mut Vec<Gc<Header>>) {
        if self.needs_work.load(Relaxed) && marker.stack.len() + owner_cells.len() > 1 {
            let mut pool = self.lock_pool();
            pool.shared_cells.extend(marker.stack.drain(..marker.stack.len() / 2));
            pool.owner_cells.append(owner_cells);
            self.needs_work.store(false, Relaxed);
        }
    }

    /// Waits until there is work for the empty `marker`. Returns false when neither thread has any.
    pub fn wait_for_work(&self, role: Role, marker: &mut Marker, owner_cells: &mut Vec<Gc<Header>>) -> bool {
        for turn in 0u32.. {
            let mut pool = self.lock_pool();
            pool.busy_count -= u8::from(turn == 0);
            pool.owner_cells.append(owner_cells);
            marker.stack.append(&mut pool.shared_cells);
            if role == Role::Owner {
                marker.stack.append(&mut pool.owner_cells);
            }
            if !marker.stack.is_empty() {
                pool.busy_count += 1;
                return true;
            }
            if pool.busy_count == 0 && pool.owner_cells.is_empty() {
                break;
            }
            self.needs_work.store(true, Relaxed);
            drop(pool);
            if turn < SPINS_BEFORE_SLEEPING {
                std::thread::yield_now()
            } else {
                std::thread::sleep(Duration::from_micros(50))
            }
        }
        false
    }
}

impl Marker {
    fn create_sibling(&self) -> Marker {
        Marker { is_shared: true, ..Marker::new(self.kind, self.bits, Vec::new(), Vec::new()) }
    }
}
