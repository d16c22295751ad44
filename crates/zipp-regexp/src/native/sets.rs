//! Code generation for character loads and set membership tests.

use super::compiler::{
    CHAR, Compiler, END, POSITION, SPILLED_CHAR, SPILLED_TEMP, TABLES, TEMP, TEXT, get_variable_slot,
};
use crate::ast::Assertion;
use crate::char_set::CharSet;
use crate::first_set::{self, FirstSet};
use crate::program::{Case, Members, WideMembers};
use crate::property::{PAGE_SIZE, PropertySet};
use std::ops::RangeInclusive;
use zipp_asm::{Alu, Cond::*, Label, Mem, Reg, Width::*};

/// The minimum number of ranges, and the maximum number of entries for each, that justify a jump table.
const MIN_TABLE_CASES: usize = 6;
const MAX_ENTRIES_PER_CASE: usize = 8;

/// The members of a set above Latin-1.
#[derive(Clone, Copy)]
pub(super) enum Wide {
    None,
    All,
    /// The label of the code that tests such a character.
    Tested(Label),
}

impl<'p> Compiler<'p> {
    pub(super) fn get_unit_address(&self, index: Reg, offset: i32) -> Mem {
        Mem { offset: offset << u8::from(self.is_wide), ..TEXT.indexed(index, self.is_wide.into(), 0) }
    }

    pub(super) fn emit_load_char(&mut self, offset: i32) {
        self.masm.load(if self.is_wide { U16 } else { U8 }, CHAR, self.get_unit_address(POSITION, offset));
    }

    /// Interns `table`, which has a byte for each Latin-1 character, and returns its offset.
    pub(super) fn intern_table(&mut self, table: [u8; 256]) -> usize {
        let existing =
            self.tables.as_chunks().0.iter().rposition(|existing| *existing == table).map(|index| 256 * index);
        existing.unwrap_or_else(|| {
            self.tables.extend(table);
            self.tables.len() - 256
        })
    }

    /// Jumps to `alternative` unless the loaded character is in the set. It clobbers the character.
    pub(super) fn emit_char_test(&mut self, latin1: &FirstSet, wide: Wide, alternative: Label) {
        let end = self.masm.label();
        let edges = latin1.get_latin1_edges();
        let starts_inside = latin1.contains(0);
        // Two members that differ in one bit, as the cases of a letter do.
        let member_pair = match edges[..] {
            [a, past_a, b, past_b] if past_a == a + 1 && past_b == b + 1 && (a ^ b).is_power_of_two() => Some((a, b)),
            _ => None,
        };
        // A single comparison treats wide characters like the last Latin-1 character.
        let is_uniform = (edges.len() <= 2 || member_pair.is_some())
            && matches!((wide, latin1.contains(255)), (Wide::None, false) | (Wide::All, true));
        if self.is_wide && !is_uniform {
            let target = match wide {
                Wide::None => alternative,
                Wide::All => end,
                Wide::Tested(label) => label,
            };
            self.masm.branch(Above, W32, CHAR, 255, target);
        }
        match edges[..] {
            [] if starts_inside => {}
            [] => self.masm.jump(alternative),
            [edge] => self.masm.branch(AboveEq.is(starts_inside), W32, CHAR, edge, alternative),
            [first, past] if past == first + 1 => self.masm.branch(Eq.is(starts_inside), W32, CHAR, first, alternative),
            [first, past] => {
                self.masm.alu(Alu::Sub, W32, CHAR, CHAR, first);
                self.masm.branch(Below.is(starts_inside), W32, CHAR, past - first, alternative);
            }
            _ if let Some((a, b)) = member_pair => {
                self.masm.alu(Alu::Or, W32, CHAR, CHAR, a ^ b);
                self.masm.branch(Eq.is(starts_inside), W32, CHAR, b, alternative);
            }
            _ => {
                let offset = self.intern_table(std::array::from_fn(|c| u8::from(latin1.contains(c))));
                self.masm.branch(Eq, U8, TABLES.indexed(CHAR, 0, offset), 0, alternative);
            }
        }
        self.masm.bind(end);
    }

    /// Jumps to the target of the case that holds the loaded character, or else to `default`. The character is known to
    /// be within `bounds`. It is clobbered.
    pub(super) fn emit_range_search(&mut self, cases: &[Case<Label>], bounds: RangeInclusive<u32>, default: Label) {
        let (low, high) = bounds.into_inner();
        let cases = &cases[cases.partition_point(|case| case.last < low)..];
        let cases = &cases[..cases.partition_point(|case| case.first <= high)];
        match cases {
            [] => self.masm.jump(default),
            [case] if case.first != case.last => {
                if case.first > low {
                    self.masm.branch(Below, W32, CHAR, case.first, default);
                }
                if case.last < high {
                    self.masm.branch(Above, W32, CHAR, case.last, default);
                }
                self.masm.jump(case.target);
            }
            _ if cases.len() <= 3 && cases.iter().all(|case| case.first == case.last) => {
                for case in cases {
                    self.masm.branch(Eq, W32, CHAR, case.first, case.target);
                }
                self.masm.jump(default);
            }
            [first, .., last]
                if cases.len() >= MIN_TABLE_CASES
                    && ((last.last - first.first) as usize) < MAX_ENTRIES_PER_CASE * cases.len() =>
            {
                let mut targets = Vec::new();
                for case in cases {
                    targets.resize((case.first - first.first) as usize, default);
                    targets.resize((case.last - first.first) as usize + 1, case.target);
                }
                self.masm.alu(Alu::Sub, W32, CHAR, CHAR, first.first);
                self.masm.branch(AboveEq, W32, CHAR, targets.len(), default);
                self.masm.jump_table(CHAR, &targets);
            }
            _ => {
                let pivot = cases[cases.len() / 2].first;
                let upper_half = self.masm.label();
                self.masm.branch(AboveEq, W32, CHAR, pivot, upper_half);
                self.emit_range_search(cases, low..=pivot - 1, default);
                self.masm.bind(upper_half);
                self.emit_range_search(cases, pivot..=high, default);
            }
        }
    }

    /// Jumps to `inside` or `outside`, by whether the loaded character, which is within `bounds`, is one of `members`.
    pub(super) fn emit_wide_test(
        &mut self,
        members: &WideMembers,
        bounds: RangeInclusive<u32>,
        inside: Label,
        outside: Label,
    ) {
        match members {
            WideMembers::Listed(set) => self.emit_listed_test(set, bounds, inside, outside),
            WideMembers::Paged(set) => self.emit_paged_test(set, inside, outside),
        }
    }

    fn emit_listed_test(&mut self, set: &CharSet, bounds: RangeInclusive<u32>, inside: Label, outside: Label) {
        let cases: Vec<_> =
            set.get_ranges().iter().map(|&(first, last)| Case { first, last, target: inside }).collect();
        self.emit_range_search(&cases, bounds, outside);
    }

    /// Tests the loaded character's bit in its page of `set`, which the program keeps alive. If the page is missing, the
    /// code bails out to the bytecode machine, which computes it.
    fn emit_paged_test(&mut self, set: &PropertySet, inside: Label, outside: Label) {
        let spilled_char = get_variable_slot(SPILLED_CHAR);
        let spilled_temp = get_variable_slot(SPILLED_TEMP);
        self.masm.store(W32, spilled_char, CHAR);
        self.masm.store(W32, spilled_temp, TEMP);
        self.masm.mov(TEMP, set.get_page_table().as_ptr().expose_provenance());
        self.masm.alu(Alu::Shr, W32, CHAR, CHAR, PAGE_SIZE.ilog2());
        self.masm.load(W64, TEMP, TEMP.indexed(CHAR, 3, 0));
        self.masm.branch(Eq, W64, TEMP, 0, self.bailout);
        self.masm.load(W32, CHAR, spilled_char);
        self.masm.alu(Alu::And, W32, CHAR, CHAR, PAGE_SIZE - 1);
        self.masm.alu(Alu::Shr, W32, CHAR, CHAR, u32::BITS.ilog2());
        self.masm.load(W32, TEMP, TEMP.indexed(CHAR, 2, 0));
        self.masm.load(W32, CHAR, spilled_char);
        self.masm.alu(Alu::Shr, W32, CHAR, TEMP, CHAR);
        self.masm.load(W32, TEMP, spilled_temp);
        self.masm.branch(AnyBits, W32, CHAR, 1, inside);
        self.masm.jump(outside);
    }

    /// Jumps to `alternative` unless the loaded code unit is in `set`.
    fn emit_require_listed(&mut self, set: &CharSet, alternative: Label) {
        let accepted = self.masm.label();
        let wide = if set.get_ranges().iter().any(|range| range.0 <= 0x100 && range.1 >= 0xFFFF) {
            Wide::All
        } else if self.is_wide && set.overlaps(0x100, 0xFFFF) {
            let set = set.clone();
            Wide::Tested(self.defer(move |c| c.emit_listed_test(&set, 0x100..=0xFFFF, accepted, alternative)))
        } else {
            Wide::None
        };
        self.emit_char_test(&FirstSet::from_char_set(set), wide, alternative);
        self.masm.bind(accepted);
    }

    /// Jumps to `alternative` unless the code unit at `offset` from the position is one of `members`.
    pub(super) fn emit_require_member(&mut self, members: &'p Members, offset: i32, alternative: Label) {
        self.emit_load_char(offset);
        match &members.wide {
            WideMembers::Listed(set) => self.emit_require_listed(set, alternative),
            WideMembers::Paged(set) if self.is_wide => {
                let accepted = self.masm.label();
                let wide = self.defer(move |c| c.emit_paged_test(set, accepted, alternative));
                self.emit_char_test(&members.latin1, Wide::Tested(wide), alternative);
                self.masm.bind(accepted);
            }
            WideMembers::Paged(_) => self.emit_char_test(&members.latin1, Wide::None, alternative),
        }
    }

    pub(super) fn emit_require_first_set(&mut self, first_set: &FirstSet, alternative: Label) {
        if *first_set != FirstSet::ANY {
            let end = self.masm.label();
            self.masm.branch(
                Ge,
                W32,
                POSITION,
                END,
                if first_set.contains(first_set::END) { end } else { alternative },
            );
            self.emit_load_char(0);
            self.emit_char_test(
                first_set,
                if first_set.contains(first_set::WIDE) { Wide::All } else { Wide::None },
                alternative,
            );
            self.masm.bind(end);
        }
    }

    /// Jumps to `target` if the position is at the start of the subject or, if `before` is false, at its end.
    fn emit_branch_at_edge(&mut self, before: bool, target: Label) {
        if before {
            self.masm.branch(Eq, W32, POSITION, 0, target)
        } else {
            self.masm.branch(Eq, W32, POSITION, END, target)
        }
    }

    pub(super) fn emit_assertion(&mut self, assertion: Assertion, alternative: Label) {
        match assertion {
            Assertion::InputStart => self.masm.branch(Ne, W32, POSITION, 0, alternative),
            Assertion::InputEnd => self.masm.branch(Ne, W32, POSITION, END, alternative),
            Assertion::LineStart | Assertion::LineEnd => {
                let before = assertion == Assertion::LineStart;
                let end = self.masm.label();
                self.emit_branch_at_edge(before, end);
                self.emit_load_char(-i32::from(before));
                self.emit_require_listed(&CharSet::line_terminators(), alternative);
                self.masm.bind(end);
            }
            Assertion::WordBoundary { negated, folded } => {
                let word = CharSet::word()
                    .union(&CharSet::from_ranges([0x17F, 0x212A].into_iter().filter(|_| folded).map(|c| (c, c))));
                self.masm.mov(TEMP, u32::from(negated));
                for before in [true, false] {
                    let end = self.masm.label();
                    self.emit_branch_at_edge(before, end);
                    self.emit_load_char(-i32::from(before));
                    self.emit_require_listed(&word, end);
                    self.masm.alu(Alu::Xor, W32, TEMP, TEMP, 1);
                    self.masm.bind(end);
                }
                self.masm.branch(Eq, W32, TEMP, 0, alternative);
            }
        }
    }
}
