//! A compiled pattern, and the search loop that joins the prefilter to the machine.

use crate::ast::{GroupName, Pattern};
use crate::captures::UNSET;
use crate::first_set::FirstSet;
use crate::machine::Machine;
#[cfg(feature = "native")]
use crate::native::Native;
use crate::prefilter::Prefilter;
use crate::program::{Instruction, Program};
use crate::subject::{Unit, is_inside_surrogate_pair};
use crate::{Captures, Error, Flags, StackOverflow, Subject, parser};
use std::cell::{Cell, OnceCell};

const CHARACTERS_PER_SEARCH: usize = 64;

pub struct Regex {
    pattern: Pattern,
    flags: Flags,
    /// The greatest distance from the start of a match to the end of the subject, or `usize::MAX` if there is no bound.
    max_distance_to_end: usize,
    /// The compiled pattern. The first search builds it, because programs create many patterns that they never run.
    compiled: OnceCell<Box<CompiledPattern>>,
    /// The remaining work before native compilation. Each search costs 1, plus 1 per `CHARACTERS_PER_SEARCH`
    /// characters.
    tier_up_budget: Option<Cell<usize>>,
    /// The first set of the compiled pattern, and whether the pattern is anchored.
    quick_check: OnceCell<QuickCheck>,
    /// The native code for Latin-1 subjects and for UTF-16 subjects.
    #[cfg(feature = "native")]
    native: [OnceCell<Option<Native>>; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct Mode {
    /// Whether a match must begin at the start position.
    pub sticky: bool,
    /// Whether native code goes on to find the following matches.
    #[cfg_attr(not(feature = "native"), expect(dead_code))]
    pub is_global: bool,
}

struct QuickCheck {
    first_set: FirstSet,
    is_anchored: bool,
}

struct CompiledPattern {
    prefilter: Prefilter,
    program: Program,
    leading_run: Option<usize>,
}

impl Regex {
    pub fn new(pattern: &[u16], flags: Flags) -> Result<Regex, Error> {
        let pattern = parser::parse(pattern, flags)?;
        let max_length = pattern.root.is_end_anchored().then(|| pattern.root.get_max_length()).flatten();
        Ok(Regex {
            // A character is up to two code units.
            max_distance_to_end: max_length.map_or(usize::MAX, |length| length.saturating_mul(2)),
            pattern,
            flags,
            compiled: OnceCell::new(),
            tier_up_budget: None,
            quick_check: OnceCell::new(),
            #[cfg(feature = "native")]
            native: Default::default(),
        })
    }

    /// Enables native compilation after about `searches` short searches, if the build and the processor support it.
    pub fn with_tier_up_threshold(self, searches: Option<usize>) -> Regex {
        Regex { tier_up_budget: searches.map(Cell::new), ..self }
    }

    #[inline]
    pub fn get_flags(&self) -> Flags {
        self.flags
    }

    pub fn get_pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// Returns the number of capturing groups, excluding group 0.
    pub fn get_group_count(&self) -> usize {
        self.pattern.group_count as usize
    }

    /// Returns each distinct group name, in order of first appearance.
    pub fn get_group_names(&self) -> &[GroupName] {
        &self.pattern.names
    }

    /// Finds the first match at or after `start`, or only at `start` if the pattern is sticky.
    /// `captures` is meaningful only after a match.
    pub fn find(&self, subject: Subject, start: usize, captures: &mut Captures) -> Result<bool, StackOverflow> {
        self.run(subject, start, self.flags.contains(Flags::STICKY), captures)
    }

    /// Like [`find`](Self::find), but with explicit stickiness.
    #[inline(always)]
    pub fn run(
        &self,
        subject: Subject,
        start: usize,
        sticky: bool,
        captures: &mut Captures,
    ) -> Result<bool, StackOverflow> {
        match subject {
            Subject::Latin1(bytes) => self.search(bytes, start, Mode { sticky, is_global: false }, captures),
            Subject::Utf16(units) => self.search(units, start, Mode { sticky, is_global: false }, captures),
        }
    }

    /// Like [`run`](Self::run), for a caller that needs all the matches. It may find some of the following ones too: see
    /// [`Captures::advance_to_next_match`].
    #[inline]
    pub fn run_global(
        &self,
        subject: Subject,
        start: usize,
        sticky: bool,
        captures: &mut Captures,
    ) -> Result<bool, StackOverflow> {
        match subject {
            Subject::Latin1(bytes) => self.search(bytes, start, Mode { sticky, is_global: true }, captures),
            Subject::Utf16(units) => self.search(units, start, Mode { sticky, is_global: true }, captures),
        }
    }

    /// Returns whether a search is known to try only one start position.
    #[inline(always)]
    pub fn is_single_attempt(&self) -> bool {
        self.flags.contains(Flags::STICKY) || self.quick_check.get().is_some_and(|quick_check| quick_check.is_anchored)
    }

    /// Returns whether a match may start at `start`, according to the first set alone.
    #[inline(always)]
    pub fn may_start(&self, subject: Subject, start: usize) -> bool {
        let Some(QuickCheck { first_set, .. }) = self.quick_check.get() else { return true };
        match subject {
            Subject::Latin1(bytes) => first_set.accepts_unit(bytes, start),
            Subject::Utf16(units) => self.flags.is_unicode() || first_set.accepts_unit(units, start),
        }
    }

    #[inline(always)]
    fn search<U: Unit>(
        &self,
        text: &[U],
        mut start: usize,
        mode: Mode,
        captures: &mut Captures,
    ) -> Result<bool, StackOverflow> {
        captures.count = self.get_group_count() + 1;
        captures.batch = Default::default();
        if !mode.sticky {
            start = start.max(text.len().saturating_sub(self.max_distance_to_end));
        }
        if size_of::<U>() > 1 && self.flags.is_unicode() && is_inside_surrogate_pair(text, start) {
            start -= 1;
        }
        #[cfg(feature = "native")]
        if let Some(Some(native)) = self.native[size_of::<U>() - 1].get()
            && start <= text.len()
            && (mode.sticky || !native.needs_prefilter(text.len() - start))
        {
            return match native.run(text, start, mode, captures)? {
                Some(found) => Ok(found),
                None => self.search_after_bailout(text, start, mode.sticky, captures),
            };
        }
        self.search_compiled(text, start, mode, captures)
    }

    #[cfg(feature = "native")]
    #[cold]
    fn search_after_bailout<U: Unit>(
        &self,
        text: &[U],
        start: usize,
        sticky: bool,
        captures: &mut Captures,
    ) -> Result<bool, StackOverflow> {
        self.compiled.get().expect("native code is compiled from it").interpret(text, start, sticky, captures)
    }

    #[inline(never)]
    fn search_compiled<U: Unit>(
        &self,
        text: &[U],
        start: usize,
        mode: Mode,
        captures: &mut Captures,
    ) -> Result<bool, StackOverflow> {
        let compiled = self.compiled.get_or_init(|| self.compile_pattern());
        let sticky = mode.sticky;
        let Some(rest) = text.get(start..) else { return Ok(false) };
        let cost = 1 + if sticky { 0 } else { rest.len() / CHARACTERS_PER_SEARCH };
        let is_hot = self
            .tier_up_budget
            .as_ref()
            .is_some_and(|budget| budget.replace(budget.get().saturating_sub(cost)) <= cost);
        if !sticky && !compiled.prefilter.may_occur(rest) {
            return Ok(false);
        }
        if is_hot && let Some(found) = self.run_native(compiled, text, start, mode, captures)? {
            return Ok(found);
        }
        compiled.interpret(text, start, sticky, captures)
    }

    #[cfg(feature = "native")]
    #[inline(always)]
    fn run_native<U: Unit>(
        &self,
        compiled: &CompiledPattern,
        text: &[U],
        start: usize,
        mode: Mode,
        captures: &mut Captures,
    ) -> Result<Option<bool>, StackOverflow> {
        let compile = || Native::compile::<U>(&compiled.program, &compiled.prefilter, self.get_group_count() + 1);
        self.native[size_of::<U>() - 1]
            .get_or_init(compile)
            .as_ref()
            .map_or(Ok(None), |native| native.run(text, start, mode, captures))
    }

    #[cfg(not(feature = "native"))]
    fn run_native<U>(
        &self,
        _: &CompiledPattern,
        _: &[U],
        _: usize,
        _: Mode,
        _: &mut Captures,
    ) -> Result<Option<bool>, StackOverflow> {
        Ok(None)
    }

    #[cold]
    fn compile_pattern(&self) -> Box<CompiledPattern> {
        let root = &self.pattern.root;
        let unicode = self.flags.is_unicode();
        let program = Program::compile(&self.pattern, unicode);
        let prefilter = Prefilter::new(root, unicode);
        self.quick_check.get_or_init(|| QuickCheck {
            first_set: FirstSet::from_node(root, FirstSet::ANY),
            is_anchored: prefilter.is_anchored(),
        });
        Box::new(CompiledPattern { prefilter, leading_run: program.find_leading_run(), program })
    }
}

impl CompiledPattern {
    #[inline(never)]
    fn interpret<U: Unit>(
        &self,
        text: &[U],
        start: usize,
        sticky: bool,
        captures: &mut Captures,
    ) -> Result<bool, StackOverflow> {
        let first = if sticky {
            self.prefilter.accepts_position(text, start).then_some(start)
        } else {
            self.prefilter.next(text, start)
        };
        let Some(first) = first else { return Ok(false) };
        captures.slots.clear();
        captures.slots.resize(self.program.registers as usize, UNSET);
        let found = self.try_each_start(text, first, sticky, captures);
        captures.release_large_stacks();
        found
    }

    fn try_each_start<U: Unit>(
        &self,
        text: &[U],
        mut candidate: usize,
        sticky: bool,
        captures: &mut Captures,
    ) -> Result<bool, StackOverflow> {
        let program = &self.program;
        let prefilter = &self.prefilter;
        captures.stack.clear();
        // SAFETY: `Captures::set_interrupt_word` requires the word to be valid during a search.
        let interrupt_word = unsafe { captures.get_interrupt_word().as_ref() };
        let mut machine =
            Machine { program, text, registers: &mut captures.slots, stack: &mut captures.stack, interrupt_word };
        loop {
            if !(program.unicode && is_inside_surrogate_pair(text, candidate)) {
                if let Some(end) = machine.run::<false>(0, candidate)? {
                    machine.registers[..2].copy_from_slice(&[candidate as u32, end as u32]);
                    return Ok(true);
                }
                if sticky {
                    return Ok(false);
                }
                if let Some(Instruction::Run(run)) = self.leading_run.map(|index| &program.code[index]) {
                    candidate = machine.take_greedily::<false>(run, candidate);
                }
            }
            let Some(next) = prefilter.next(text, candidate + 1) else { return Ok(false) };
            candidate = next;
        }
    }
}
