//! Runs a [`Program`] at one position.
//!
//! Invariant: only lookarounds recurse; choice points are stored on the heap.
//! Invariant: a failed attempt leaves the registers and the stack as it found them.

use crate::ast::Assertion;
use crate::captures::{INTERRUPTED, UNSET};
use crate::program::{Greediness, Instruction, Label, Program, Register, Run};
use crate::subject::{Unit, join_surrogates};
use crate::{MAX_BACKTRACK_ENTRIES, StackOverflow, case};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, ops::Range};

/// A backtrack stack entry. `next` is the instruction after the one that pushed it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry {
    Restore {
        register: Register,
        value: u32,
    },
    Resume {
        next: Label,
        position: u32,
    },
    /// Shortens a greedy run, as far as `limit`.
    ShrinkGreedy {
        next: Label,
        position: u32,
        limit: u32,
    },
    /// Lengthens a lazy run by up to `remaining` characters.
    ExtendLazy {
        next: Label,
        position: u32,
        remaining: u32,
    },
}

pub(crate) struct Machine<'a, U> {
    pub program: &'a Program,
    pub text: &'a [U],
    pub registers: &'a mut [u32],
    pub stack: &'a mut Vec<Entry>,
    pub interrupt_word: &'a AtomicUsize,
}

impl<U: Unit> Machine<'_, U> {
    /// Runs from instruction `pc` to an `Accept`, and returns the position there.
    pub fn run<const BACKWARD: bool>(
        &mut self,
        mut pc: usize,
        mut position: usize,
    ) -> Result<Option<usize>, StackOverflow> {
        let code = &self.program.code[..];
        let base = self.stack.len();
        loop {
            let instruction = &code[pc];
            pc += 1;
            let reached = match instruction {
                Instruction::Unit(expected) => self.step_char::<BACKWARD>(position, |c| c == *expected),
                Instruction::One(members) => self.step_char::<BACKWARD>(position, |c| members.contains(c)),
                Instruction::Run(run) => self.enter_run::<BACKWARD>(run, pc as Label, position),
                Instruction::Strings(set) => {
                    let lengths = set.match_prefixes(self.iter_chars::<BACKWARD>(position).map(|(c, _)| c), BACKWARD);
                    for length in lengths {
                        let end =
                            self.iter_chars::<BACKWARD>(position).take(length).last().map_or(position, |last| last.1);
                        self.stack.push(Entry::Resume { next: pc as Label, position: end as u32 });
                    }
                    None // which resumes with the longest
                }
                Instruction::Switch { cases, .. } => self.read_char::<false>(position).and_then(|(c, past)| {
                    let case = cases.get(cases.partition_point(|case| case.last < c)).filter(|case| case.first <= c)?;
                    pc = case.target as usize;
                    Some(past)
                }),
                Instruction::Backreference { groups, ignore_case } => {
                    let captured = groups.iter().find_map(|&group| self.get_capture(group as usize));
                    self.match_again::<BACKWARD>(captured.unwrap_or_default(), *ignore_case, position)
                }
                Instruction::Assert(assertion) => self.test_assertion(*assertion, position).then_some(position),
                Instruction::Split { first_set, alternative, is_deterministic } => {
                    if !first_set.accepts_unit(self.text, position) {
                        pc = *alternative as usize;
                    } else if !is_deterministic {
                        self.stack.push(Entry::Resume { next: *alternative, position: position as u32 });
                    }
                    continue;
                }
                Instruction::Loop(_) if self.stack.len() > MAX_BACKTRACK_ENTRIES => return Err(StackOverflow),
                Instruction::Jump(target) | Instruction::Loop(target) => {
                    pc = *target as usize;
                    continue;
                }
                Instruction::SavePosition(register) => {
                    self.write_register(*register, position as u32);
                    continue;
                }
                Instruction::Unset(registers) => {
                    for register in registers.clone() {
                        self.write_register(register, UNSET);
                    }
                    continue;
                }
                Instruction::ZeroCount(count) => {
                    self.write_register(*count, 0);
                    continue;
                }
                Instruction::Increment(count) => {
                    self.write_register(*count, self.registers[*count as usize] + 1);
                    continue;
                }
                Instruction::TestCount { count, min, max, body, exit } => {
                    match self.registers[*count as usize] {
                        rounds if rounds < *min => pc = *body as usize,
                        rounds if rounds == *max => pc = *exit as usize,
                        _ => {}
                    }
                    continue;
                }
                Instruction::RequireProgress { start, count, min } => {
                    let moved = self.registers[*start as usize] as usize != position;
                    (moved || self.registers[*count as usize] < *min).then_some(position)
                }
                Instruction::Lookaround { behind, negated, next } => {
                    let matched = self.match_lookaround(*behind, pc, position)?;
                    pc = *next as usize;
                    (matched != *negated).then_some(position)
                }
                Instruction::Accept => return Ok(Some(position)),
            };
            match reached {
                Some(reached) => position = reached,
                None if self.interrupt_word.load(Ordering::Relaxed) == INTERRUPTED => return Err(StackOverflow),
                None => match self.backtrack::<BACKWARD>(base) {
                    Some((next, resumed)) => (pc, position) = (next as usize, resumed),
                    None => return Ok(None),
                },
            }
        }
    }

    /// Pops entries above `base` until one is a choice point, and returns its instruction and position.
    #[inline(always)]
    fn backtrack<const BACKWARD: bool>(&mut self, base: usize) -> Option<(Label, usize)> {
        let program = self.program;
        let run_before = |next: Label| match &program.code[next as usize - 1] {
            Instruction::Run(run) => run,
            _ => unreachable!("only a run leaves this entry"),
        };
        while self.stack.len() > base {
            let (next, resumed) = match self.stack.pop()? {
                Entry::Restore { register, value } => {
                    self.registers[register as usize] = value;
                    continue;
                }
                Entry::Resume { next, position } => (next, Some(position as usize)),
                Entry::ShrinkGreedy { next, position, limit } => (
                    next,
                    self.shrink_greedy_run::<BACKWARD>(run_before(next), next, position as usize, limit as usize),
                ),
                Entry::ExtendLazy { next, position, remaining } => {
                    let run = run_before(next);
                    let longer = self.step_char::<BACKWARD>(position as usize, |c| run.members.contains(c));
                    (next, longer.and_then(|longer| self.take_lazily::<BACKWARD>(run, next, longer, remaining - 1)))
                }
            };
            if let Some(position) = resumed {
                return Some((next, position));
            }
        }
        None
    }

    #[inline(always)]
    fn enter_run<const BACKWARD: bool>(&mut self, run: &Run, next: Label, start: usize) -> Option<usize> {
        let shortest =
            (0..run.min).try_fold(start, |at, _| self.step_char::<BACKWARD>(at, |c| run.members.contains(c)))?;
        if run.greediness == Greediness::Lazy {
            return self.take_lazily::<BACKWARD>(run, next, shortest, run.max - run.min);
        }
        let longest = self.take_greedily::<BACKWARD>(run, shortest);
        if run.greediness == Greediness::Greedy && longest != shortest {
            self.stack.push(Entry::ShrinkGreedy { next, position: longest as u32, limit: shortest as u32 });
        }
        Some(longest)
    }

    /// Consumes as many optional characters of `run` as match from `position`, and returns the new position.
    #[inline(always)]
    pub fn take_greedily<const BACKWARD: bool>(&self, run: &Run, mut position: usize) -> usize {
        for _ in run.min..run.max {
            let Some(longer) = self.step_char::<BACKWARD>(position, |c| run.members.contains(c)) else { break };
            position = longer;
        }
        position
    }

    fn take_lazily<const BACKWARD: bool>(
        &mut self,
        run: &Run,
        next: Label,
        mut position: usize,
        mut remaining: u32,
    ) -> Option<usize> {
        while !run.next.accepts_unit(self.text, position) {
            remaining = remaining.checked_sub(1)?;
            position = self.step_char::<BACKWARD>(position, |c| run.members.contains(c))?;
        }
        if remaining > 0 {
            self.stack.push(Entry::ExtendLazy { next, position: position as u32, remaining });
        }
        Some(position)
    }

    fn shrink_greedy_run<const BACKWARD: bool>(
        &mut self,
        run: &Run,
        next: Label,
        mut position: usize,
        limit: usize,
    ) -> Option<usize> {
        while position != limit {
            position = if BACKWARD { self.read_char::<false>(position) } else { self.read_char::<true>(position) }?.1;
            if run.next.accepts_unit(self.text, position) {
                self.stack.push(Entry::ShrinkGreedy { next, position: position as u32, limit: limit as u32 });
                return Some(position);
            }
        }
        None
    }

    /// Matches a lookaround's body. Its choice points are discarded, but its captures can still be undone.
    fn match_lookaround(&mut self, behind: bool, pc: usize, position: usize) -> Result<bool, StackOverflow> {
        let base = self.stack.len();
        let end = if behind { self.run::<true>(pc, position) } else { self.run::<false>(pc, position) }?;
        self.stack.extract_if(base.., |entry| !matches!(entry, Entry::Restore { .. })).for_each(drop);
        Ok(end.is_some())
    }

    fn get_capture(&self, group: usize) -> Option<Range<usize>> {
        let start = self.registers[2 * group];
        let end = self.registers[2 * group + 1];
        (start != UNSET && end != UNSET).then_some(start as usize..end as usize)
    }

    fn match_again<const BACKWARD: bool>(
        &self,
        captured: Range<usize>,
        ignore_case: bool,
        mut position: usize,
    ) -> Option<usize> {
        let canonical = |c| case::canonicalize(c, self.program.unicode);
        let (mut source, end) = if BACKWARD { (captured.end, captured.start) } else { (captured.start, captured.end) };
        while source != end {
            let expected;
            (expected, source) = self.read_char::<BACKWARD>(source)?;
            position = self.step_char::<BACKWARD>(position, |c| {
                c == expected || ignore_case && canonical(c) == canonical(expected)
            })?;
        }
        Some(position)
    }

    #[inline]
    fn test_assertion(&self, assertion: Assertion, position: usize) -> bool {
        let unit = |index: usize| self.text.get(index).map(|&unit| unit.into());
        let before = unit(position.wrapping_sub(1));
        let after = unit(position);
        let ends_line = |unit| matches!(unit, None | Some(0x0A | 0x0D | 0x2028 | 0x2029));
        match assertion {
            Assertion::InputStart => before.is_none(),
            Assertion::InputEnd => after.is_none(),
            Assertion::LineStart => ends_line(before),
            Assertion::LineEnd => ends_line(after),
            Assertion::WordBoundary { negated, folded } => {
                let in_word = |unit| match unit {
                    Some(0x17F | 0x212A) => folded,
                    _ => matches!(unit, Some(0x30..=0x39 | 0x41..=0x5A | 0x5F | 0x61..=0x7A)),
                };
                (in_word(before) != in_word(after)) != negated
            }
        }
    }

    #[inline(always)]
    fn write_register(&mut self, register: Register, value: u32) {
        let value = std::mem::replace(&mut self.registers[register as usize], value);
        self.stack.push(Entry::Restore { register, value });
    }

    /// Returns the character at `position` and the position after it, or `None` at the edge of the subject.
    #[inline(always)]
    fn read_char<const BACKWARD: bool>(&self, position: usize) -> Option<(u32, usize)> {
        let unit_from = |at: usize| {
            let (index, past) = if BACKWARD { (at.wrapping_sub(1), at.wrapping_sub(1)) } else { (at, at + 1) };
            self.text.get(index).map(|&unit| (unit.into(), past))
        };
        let (first, past) = unit_from(position)?;
        if (0xD800..0xE000).contains(&first)
            && self.program.unicode
            && let Some((second, past)) = unit_from(past)
            && let Some(c) = if BACKWARD { join_surrogates(second, first) } else { join_surrogates(first, second) }
        {
            return Some((c, past));
        }
        Some((first, past))
    }

    #[inline(always)]
    fn step_char<const BACKWARD: bool>(&self, position: usize, accepts: impl FnOnce(u32) -> bool) -> Option<usize> {
        self.read_char::<BACKWARD>(position).filter(|(c, _)| accepts(*c)).map(|(_, past)| past)
    }

    fn iter_chars<const BACKWARD: bool>(&self, position: usize) -> impl Iterator<Item = (u32, usize)> + Clone {
        iter::successors(self.read_char::<BACKWARD>(position), |(_, past)| self.read_char::<BACKWARD>(*past))
    }
}
