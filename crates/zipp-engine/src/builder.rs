//! An engine's settings.

use crate::{Engine, Result};
use zipp_vm::{JitMode, Options};

/// Settings for a new [`Engine`].
///
/// ```
/// use zipp_engine::{Engine, Error};
///
/// let mut engine = Engine::builder().max_heap(16 << 20).max_instructions(1_000_000).build()?;
/// assert!(matches!(engine.eval::<()>("for (;;) {}"), Err(Error::InstructionLimit)));
/// engine.renew_quotas();
/// assert!(matches!(engine.eval::<()>("new ArrayBuffer(1e9)"), Err(Error::HeapLimit)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder(Options);

impl Builder {
    /// The most bytes that may stay alive, buffers and compiled code included: 8 GB by default.
    ///
    /// It is checked after collections, so garbage and the newest objects may take some tens of megabytes more.
    pub fn max_heap(self, bytes: usize) -> Self {
        Builder(Options { max_heap: bytes, ..self.0 })
    }

    /// The most machine stack that scripts may use: 5 MB by default, and always 256 KB less than the thread has.
    pub fn max_stack(self, bytes: usize) -> Self {
        Builder(Options { max_stack: bytes, ..self.0 })
    }

    /// Sets the maximum number of bytecode instructions that may run until
    /// [`renew_quotas`](crate::Scope::renew_quotas). This turns the JIT off.
    ///
    /// A call counts its whole function, and an iteration its whole loop. Work inside builtins is not counted.
    pub fn max_instructions(self, count: u64) -> Self {
        Builder(Options { max_instructions: Some(count), ..self.0 })
    }

    /// The most source that `eval` and `Function` may compile until [`renew_quotas`](crate::Scope::renew_quotas).
    pub fn max_eval_bytes(self, bytes: u64) -> Self {
        Builder(Options { max_eval_bytes: Some(bytes), ..self.0 })
    }

    /// Whether hot code becomes machine code, in a build with the `jit` feature. It does by default.
    pub fn jit(self, is_on: bool) -> Self {
        Builder(Options { jit: if is_on { JitMode::Full } else { JitMode::Off }, ..self.0 })
    }

    /// Whether the collector may use a second thread for a large heap. It may by default.
    pub fn gc_threads(self, gc_threads: bool) -> Self {
        Builder(Options { gc_threads, ..self.0 })
    }

    /// Whether `Atomics.wait` may put the thread to sleep. It may by default.
    pub fn can_block(self, can_block: bool) -> Self {
        Builder(Options { can_block, ..self.0 })
    }

    /// Collects after every few allocations, and poisons what it frees.
    #[doc(hidden)]
    pub fn stress_collector(self) -> Self {
        Builder(Options { gc_stress: true, gc_verify: true, ..self.0 })
    }

    /// Creates an engine for the calling thread. Fails if its address space cannot be reserved.
    pub fn build(self) -> Result<Engine> {
        let mut cx = crate::new_context(self.0)?;
        cx.realm.get_global().define_all(&mut cx, &[crate::jobs::GLOBALS]);
        cx.set_module_loader(&crate::module::LOADER);
        Ok(Engine::from_owned(cx))
    }
}
