//! Collection where Rust's locals cannot be scanned, which is on WebAssembly. Elsewhere all of this compiles to nothing.
//!
//! On WebAssembly, allocation never collects. The interpreter collects at safepoints (calls, returns and loop back
//! edges), provided that no Rust frame below it holds a value only in a local. Each call from Rust therefore defers
//! collection until it returns, unless the caller declares its roots.

use crate::*;

pub(crate) const SCANS_LOCALS: bool = !cfg!(target_family = "wasm");

impl Context {
    /// Runs `run` with no collection at any safepoint.
    #[inline(always)]
    pub(crate) fn with_gc_deferred<T>(&mut self, run: impl FnOnce(&mut Context) -> T) -> T {
        self.with_deferral_depth(1, run)
    }

    /// Runs `run`, and allows collection during the calls that it makes. Every value used after such a call, here or in
    /// the Rust frames above the previous call, must be in `roots`, an argument of the call, or reachable from a root.
    #[inline(always)]
    pub fn with_roots<H, T>(&mut self, roots: &H, run: impl FnOnce(&mut Context) -> T) -> T {
        // `black_box` spills the roots to the shadow stack, which is scanned.
        let pin = || (!SCANS_LOCALS).then(|| std::hint::black_box(roots));
        pin();
        let result = self.with_deferral_depth(-1, run);
        pin();
        result
    }

    #[inline(always)]
    fn with_deferral_depth<T>(&mut self, count: i32, run: impl FnOnce(&mut Context) -> T) -> T {
        if SCANS_LOCALS {
            return run(self);
        }
        self.gc_deferral_depth += count;
        let result = run(self);
        self.gc_deferral_depth -= count;
        result
    }

    #[inline(always)]
    pub(crate) fn poll_safepoint(&mut self) {
        if !SCANS_LOCALS && self.gc_deferral_depth == 0 {
            self.collect_if_due(0);
        }
    }

    /// Returns whether `size` more bytes would exhaust the heap before the next safepoint can collect.
    pub(crate) fn is_heap_exhausted(&self, size: usize) -> bool {
        let limit = self.heap.get_limit();
        size > limit || self.heap.get_used_bytes() + size > 2 * limit + 3 * zipp_heap::MAX_YOUNG_BUDGET
    }
}
