//! The threads that run blocking calls. One starts when a job finds none idle, and exits after it has been idle.

use super::ResourceType;
use super::waiters::Waiter;
use crate::lock;
use crate::native::errors::System;
use crate::native::*;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// A job may block indefinitely on a FIFO or a terminal, so the limit is far above the number of cores.
const MAX_THREAD_COUNT: usize = 64;
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);
const STACK_SIZE: usize = 1 << 20;

struct Pool {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    thread_count: usize,
    idle_count: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), thread_count: 0, idle_count: 0 });
static JOB_AVAILABLE: Condvar = Condvar::new();

fn run_jobs() {
    let mut pool = lock(&POOL);
    loop {
        pool.idle_count += 1;
        let wait_result = JOB_AVAILABLE.wait_timeout_while(pool, IDLE_TIMEOUT, |pool| pool.jobs.is_empty());
        pool = wait_result.unwrap_or_else(PoisonError::into_inner).0;
        pool.idle_count -= 1;
        let Some(job) = pool.jobs.pop_front() else {
            pool.thread_count -= 1;
            return;
        };
        drop(pool);
        job();
        pool = lock(&POOL);
    }
}

fn enqueue(job: Box<dyn FnOnce() + Send>) -> std::io::Result<()> {
    let mut pool = lock(&POOL);
    if pool.jobs.len() >= pool.idle_count && pool.thread_count < MAX_THREAD_COUNT {
        match std::thread::Builder::new().stack_size(STACK_SIZE).spawn(run_jobs) {
            Ok(_) => pool.thread_count += 1,
            Err(error) if pool.thread_count == 0 => return Err(error),
            Err(_) => {}
        }
    }
    pool.jobs.push_back(job);
    JOB_AVAILABLE.notify_one();
    Ok(())
}

/// Runs `work` on a pool thread, and then `finish` on the event loop with `retained` and the result of `work`.
/// Neither closure may capture a heap value, since nothing traces it; pass those in `retained`.
pub fn submit<T: Send + 'static>(
    cx: &mut Context,
    resource_type: ResourceType,
    retained: Value,
    work: impl FnOnce() -> T + Send + 'static,
    finish: impl FnOnce(&mut Context, Value, T) -> JsResult<()> + Send + 'static,
) -> JsResult<()> {
    let waiter = Waiter::open(cx, retained);
    let sender = waiter.get_task_sender(cx).inspect_err(|_| waiter.close(cx))?;
    Waiter::describe(cx, waiter, resource_type, Value::UNDEFINED).inspect_err(|_| waiter.close(cx))?;
    let job = move || {
        let result = work();
        sender.post_task(|cx, waiter| {
            waiter.close(cx);
            finish(cx, waiter.payload, result)
        });
    };
    enqueue(Box::new(job)).inspect_err(|_| waiter.close(cx)).or_throw(cx, "pthread_create", &[])
}
