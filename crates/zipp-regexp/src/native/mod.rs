//! Runs a hot [`Program`] as machine code, compiled for one width of subject.
//!
//! The code makes the machine's choices in the same order, with its backtrack stack on the heap. The bytecode machine
//! is the fallback for unsupported patterns, and for searches that bail out. In a global search, the code goes on after
//! a match that is not empty, with its registers moved past that match's groups.

mod compiler;
mod runs;
mod scan;
mod sets;
mod surrogates;

use crate::captures::Captures;
use crate::prefilter::Prefilter;
use crate::program::Program;
use crate::regex::Mode;
use crate::subject::Unit;
use crate::{MAX_BACKTRACK_ENTRIES, StackOverflow};
use std::rc::Rc;
use zipp_asm::{CodeBlock, CodeMemory};

const MAX_INSTRUCTIONS: usize = 200_000;
/// The limits on the matches that one call finds, and on their groups in total.
const MAX_BATCH_MATCHES: usize = 64;
const MAX_BATCH_GROUPS: usize = 1024;
/// The initial size of the backtrack stack, in 32-bit words.
const INITIAL_STACK_SIZE: usize = 8192;
const MAX_STACK_SIZE: usize = 4 * MAX_BACKTRACK_ENTRIES;

/// The return codes of the compiled code.
const FAILED: u32 = 0;
const MATCHED: u32 = 1;
const OUT_OF_STACK: u32 = 2;
const BAILED_OUT: u32 = 3;

/// The number of header words at the bottom of the stack: its usable size in bytes, the last start position, two for
/// the address of the interrupt word, and the match counter.
const HEADER: usize = 5;
/// The index of the header word that each match decrements. The code returns once it is negative.
const MATCH_COUNTER: usize = 4;

/// The entry point. It takes the registers, the text, its length, the first start position, the stack and the tables.
type Entry<U> = unsafe extern "C" fn(*mut u32, *const U, usize, usize, *mut u32, *const u8) -> u32;

thread_local! {
    static MEMORY: Option<Rc<CodeMemory>> = zipp_asm::is_supported().then(|| CodeMemory::new().ok()).flatten();
}

pub(crate) struct Native {
    code: CodeBlock,
    tables: Vec<u8>,
    /// The maximum number of words that the code pushes between two stack checks.
    stack_margin: usize,
    unit_size: usize,
    registers: usize,
    /// The maximum number of matches in one call of a global search, and the registers that they need.
    batch_size: usize,
    batch_registers: usize,
    /// See [`Prefilter::get_lookahead_length`] and [`Prefilter::get_min_profitable_length`].
    lookahead_length: usize,
    prefilter_min_length: usize,
}

impl Native {
    pub fn compile<U: Unit>(program: &Program, prefilter: &Prefilter, groups: usize) -> Option<Native> {
        let memory = MEMORY.with(Clone::clone).filter(|_| program.code.len() <= MAX_INSTRUCTIONS)?;
        let (bytes, tables, slack) = compiler::compile(program, prefilter, groups, size_of::<U>() > 1)?;
        let batch_size = (MAX_BATCH_GROUPS / groups).clamp(1, MAX_BATCH_MATCHES);
        Some(Native {
            code: memory.install(&bytes)?,
            tables,
            stack_margin: slack,
            unit_size: size_of::<U>(),
            registers: program.registers as usize,
            batch_size,
            batch_registers: program.registers as usize + 2 * groups * (batch_size - 1),
            lookahead_length: prefilter.get_lookahead_length(),
            prefilter_min_length: prefilter.get_min_profitable_length::<U>(),
        })
    }

    /// Returns whether the prefilter should run first on a subject of `length` characters.
    #[inline(always)]
    pub fn needs_prefilter(&self, length: usize) -> bool {
        length >= self.prefilter_min_length
    }

    /// Returns whether there is a match, or `None` if the code bailed out to the bytecode machine.
    #[inline(always)]
    pub fn run<U: Unit>(
        &self,
        text: &[U],
        first: usize,
        mode: Mode,
        captures: &mut Captures,
    ) -> Result<Option<bool>, StackOverflow> {
        let last = if mode.sticky { first } else { text.len().saturating_sub(self.lookahead_length) };
        let outcome = match self.call(text, first, last, INITIAL_STACK_SIZE, mode.is_global, captures) {
            OUT_OF_STACK => self.call_with_more_stack(text, first, last, captures),
            outcome => outcome,
        };
        match outcome {
            MATCHED | FAILED => Ok(Some(outcome == MATCHED)),
            OUT_OF_STACK => Err(StackOverflow),
            _ => Ok(None),
        }
    }

    #[cold]
    fn call_with_more_stack<U: Unit>(&self, text: &[U], first: usize, last: usize, captures: &mut Captures) -> u32 {
        let mut words = INITIAL_STACK_SIZE;
        let mut outcome = OUT_OF_STACK;
        while outcome == OUT_OF_STACK && words < MAX_STACK_SIZE {
            words = (words * 8).min(MAX_STACK_SIZE);
            outcome = self.call(text, first, last, words, false, captures);
        }
        captures.release_large_stacks();
        outcome
    }

    /// Calls the code with a stack of `words` words, for the start positions `first..=last`. Returns `MATCHED` if it
    /// finds any match.
    #[inline(always)]
    fn call<U: Unit>(
        &self,
        text: &[U],
        first: usize,
        last: usize,
        words: usize,
        is_global: bool,
        captures: &mut Captures,
    ) -> u32 {
        assert!(size_of::<U>() == self.unit_size && first.max(last) <= text.len() && text.len() < 1 << 30);
        let registers = if is_global { self.batch_registers } else { self.registers };
        let initial_counter = if is_global { self.batch_size as u32 - 1 } else { 0 };
        if captures.slots.len() < registers {
            captures.slots.resize(registers, 0);
        }
        let interrupt_word = captures.get_interrupt_word();
        let stack = &mut captures.native_stack;
        stack.reserve(words + self.stack_margin);
        // SAFETY: the code was compiled for this width. It stays within the text, the registers and the
        // tables, and reads no word of the stack that it has not written, apart from the header.
        let outcome = unsafe {
            stack.as_mut_ptr().add(MATCH_COUNTER).write(initial_counter);
            stack.as_mut_ptr().cast::<[u32; 2]>().write([4 * words as u32, last as u32]);
            stack.as_mut_ptr().add(2).cast::<usize>().write_unaligned(interrupt_word.as_ptr().expose_provenance());
            let entry = std::mem::transmute::<usize, Entry<U>>(self.code.get_range().start);
            entry(
                captures.slots.as_mut_ptr(),
                text.as_ptr(),
                text.len(),
                first,
                stack.as_mut_ptr(),
                self.tables.as_ptr(),
            )
        };
        if is_global {
            // SAFETY: the word was written above, and is within the capacity.
            let match_count = initial_counter.wrapping_sub(unsafe { stack.as_ptr().add(MATCH_COUNTER).read() });
            if match_count > 0 {
                captures.batch.pending_count = match_count as u16 - 1;
                captures.batch.is_exhausted = outcome == FAILED;
                return MATCHED;
            }
        }
        outcome
    }
}
