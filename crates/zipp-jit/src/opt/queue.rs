//! The compilations that have been started and not yet installed, and the compiler thread.

use super::{Job, Output, build, compile_graph, ir};
use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, SendError, Sender, channel};
use zipp_vm::code::Code;
use zipp_vm::exec::frame::FramePointer;
use zipp_vm::function::Closure;
use zipp_vm::{Context, Gc, Trace, Tracer};

const COMPILER_STACK_SIZE: usize = 16 << 20;
/// The most polls that `jit_delay_seed` withholds a result for.
const MAX_DELAY: u64 = 8;

type JobId = u64;

struct PendingJob {
    id: JobId,
    job: Rc<Job>,
    /// With `jit_delay_seed`, how many more polls return nothing before one waits for this job.
    remaining_polls: Option<u64>,
}

pub struct Queue {
    /// In the order in which they were started.
    pending: RefCell<Vec<PendingJob>>,
    /// The job that was last returned, which stays traced while it is being installed.
    installing: RefCell<Option<Rc<Job>>>,
    next_id: Cell<JobId>,
    result_sender: Sender<(JobId, Option<Output>)>,
    results: Receiver<(JobId, Option<Output>)>,
    /// The first background job starts the thread, which ends when this is dropped.
    compiler_thread: OnceCell<Sender<(JobId, ir::Graph)>>,
}

impl Default for Queue {
    fn default() -> Self {
        let (result_sender, results) = channel();
        Queue {
            pending: RefCell::default(),
            installing: RefCell::default(),
            next_id: Cell::new(0),
            result_sender,
            results,
            compiler_thread: OnceCell::new(),
        }
    }
}

// SAFETY: each job is traced with its code, roots and dependencies.
unsafe impl Trace for Queue {
    fn trace(&self, tracer: &mut Tracer) {
        for job in self.pending.borrow().iter().map(|pending| &pending.job).chain(self.installing.borrow().iter()) {
            job.code.trace(tracer);
            // These include the watchpoints.
            job.roots.trace(tracer);
        }
    }
}

fn compute_delay(seed: u64, id: JobId) -> u64 {
    let mut hasher = DefaultHasher::new();
    (seed, id).hash(&mut hasher);
    hasher.finish() % (MAX_DELAY + 1)
}

impl Queue {
    /// Builds the graph of `code`, for entry at the loop that `osr_frame` is in or else for a call. It is compiled on
    /// this thread if `is_synchronous`.
    pub fn start_job(
        &self,
        cx: &mut Context,
        closure: Option<Gc<Closure>>,
        code: Gc<Code>,
        osr_frame: Option<FramePointer>,
        is_synchronous: bool,
    ) {
        let id = self.next_id.replace(self.next_id.get() + 1);
        let job = Rc::new(Job {
            code,
            entry: osr_frame.map(|frame| frame.pc),
            roots: RefCell::default(),
            dependencies: RefCell::default(),
            inlined_calls: Cell::new(0),
            notes: RefCell::default(),
        });
        let remaining_polls = cx.options.jit_delay_seed.map(|seed| compute_delay(seed, id));
        self.pending.borrow_mut().push(PendingJob { id, job: job.clone(), remaining_polls });
        let mut graph = cx.with_realm(code.realm, |cx| build::build_graph(cx, &job, closure, osr_frame));
        if !is_synchronous || remaining_polls.is_some() {
            // Sending fails if the thread could not be started.
            let Err(SendError((_, unsent))) = self.get_compiler_thread().send((id, graph)) else { return };
            graph = unsent;
        }
        self.result_sender.send((id, compile_graph(graph))).expect("the queue holds the receiver");
    }

    fn get_compiler_thread(&self) -> &Sender<(JobId, ir::Graph)> {
        self.compiler_thread.get_or_init(|| {
            let (graph_sender, graphs) = channel();
            let result_sender = self.result_sender.clone();
            let compile_graphs = move || {
                for (id, graph) in graphs {
                    if result_sender.send((id, compile_graph(graph))).is_err() {
                        break;
                    }
                }
            };
            let thread = std::thread::Builder::new().name("zipp optimizer".into()).stack_size(COMPILER_STACK_SIZE);
            let _ = thread.spawn(compile_graphs);
            graph_sender
        })
    }

    pub fn count_pending_jobs(&self) -> usize {
        self.pending.borrow().len()
    }

    /// Returns a job that is ready to be installed, and its code unless compilation gave up.
    pub fn poll_finished_job(&self) -> Option<(Rc<Job>, Option<Output>)> {
        self.installing.take();
        let mut pending = self.pending.borrow_mut();
        let (id, output) = match &mut pending.first_mut()?.remaining_polls {
            None => self.results.try_recv().ok()?,
            Some(0) => self.results.recv().ok()?,
            Some(remaining_polls) => {
                *remaining_polls -= 1;
                return None;
            }
        };
        let job = pending.extract_if(.., |pending| pending.id == id).next()?.job;
        self.installing.replace(Some(job.clone()));
        Some((job, output))
    }
}
