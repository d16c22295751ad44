//! Executable memory.

use dynasmrt::cache_control;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use zipp_os::CodeSpace;

const RESERVED: usize = 1 << 30;
const ALIGN: usize = 64;
/// The maximum size of a code block, which is the smallest jump range of the supported processors.
const MAX_BLOCK: usize = 1 << 27;

pub struct CodeMemory {
    space: CodeSpace,
    /// The start and end of each free range.
    free: RefCell<BTreeMap<usize, usize>>,
}

/// Installed code, which is freed when this is dropped.
pub struct CodeBlock {
    memory: Rc<CodeMemory>,
    range: Range<usize>,
}

impl CodeMemory {
    pub fn new() -> std::io::Result<Rc<CodeMemory>> {
        let space = CodeSpace::new(RESERVED)?;
        let free = RefCell::new([(space.get_range().start, space.get_range().end)].into());
        Ok(Rc::new(CodeMemory { space, free }))
    }

    /// Copies the position-independent `code` into executable memory. Returns `None` if the memory is exhausted.
    pub fn install(self: &Rc<Self>, code: &[u8]) -> Option<CodeBlock> {
        if code.len() >= MAX_BLOCK {
            return None;
        }
        let size = code.len().next_multiple_of(ALIGN);
        let mut free = self.free.borrow_mut();
        // Search only a few free ranges, to bound the time. The last range is the unused remainder.
        let (&start, &end) =
            free.iter().take(32).chain(free.last_key_value()).find(|&(start, end)| end - start >= size)?;
        // SAFETY: the range is free, and no other thread runs code from this space.
        let installed = unsafe {
            self.space.write(start, code)?;
            std::slice::from_raw_parts(start as *const u8, code.len())
        };
        cache_control::synchronize_icache(installed);
        cache_control::prepare_for_execution(installed);
        free.remove(&start);
        free.extend((start + size < end).then_some((start + size, end)));
        Some(CodeBlock { memory: self.clone(), range: start..start + size })
    }
}

impl CodeBlock {
    #[inline]
    pub fn get_range(&self) -> Range<usize> {
        self.range.clone()
    }
}

impl Drop for CodeBlock {
    fn drop(&mut self) {
        let mut free = self.memory.free.borrow_mut();
        let end = free.remove(&self.range.end).unwrap_or(self.range.end);
        let before = free.range(..self.range.start).next_back().filter(|&(_, &end)| end == self.range.start);
        let start = before.map_or(self.range.start, |(&start, _)| start);
        free.insert(start, end);
    }
}
