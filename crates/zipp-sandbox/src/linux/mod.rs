//! The two processes.
//!
//! ```text
//! parent: the timeout, memory, output and files  <── two pipes ──>  child: the engine, confined
//! ```
//!
//! Invariant: the child is confined before it reads any of the script.
//! Invariant: the parent runs no JavaScript, and trusts nothing that the child sends.

mod child;
mod confine;
mod imports;
mod parent;
mod pipe;
mod relay;

use crate::Settings;

/// The reason that a run ended. The child reports it through its exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum ExitReason {
    Finished,
    /// The script threw, and the child has printed what.
    Failed,
    /// The child has printed why.
    Unconfined = 100,
    Time,
    Heap,
    Memory,
    Instructions,
    Output,
    Eval,
    Crashed,
}

impl Settings {
    fn get_max_heap(&self) -> u64 {
        self.max_heap_mb << 20
    }

    /// For the whole child: the heap with its garbage, and what parsing, matching and formatting take outside it.
    fn get_max_memory(&self) -> u64 {
        2 * self.get_max_heap() + (128 << 20)
    }

    /// What the script is called, and what its imports are relative to.
    fn get_file_name(&self) -> String {
        let path = self.file.components().collect::<std::path::PathBuf>();
        let relative = format!("./{}", path.to_string_lossy().trim_start_matches('/'));
        zipp_engine::resolve_path(&relative, path.is_absolute().then_some("/"))
    }
}

pub fn run(settings: Settings) -> u8 {
    if settings.child { child::run(&settings) } else { parent::run(settings) }
}
