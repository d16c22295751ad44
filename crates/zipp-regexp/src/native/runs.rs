//! Code generation for loops over single characters.
//!
//! If every member of a run is one code unit, its limits are positions. If a member may be a surrogate pair, the
//! characters are counted.

use super::compiler::{CHAR, Compiler, MAX_DISTANCE, POSITION, SCRATCH, SKIPPED_START, TEMP, TOP, get_variable_slot};
use crate::program::{Greediness, Members, Run};
use zipp_asm::{Alu, Cond::*, Label, Src, Width::*};

impl<'p> Compiler<'p> {
    /// Returns the position `count` code units ahead, clamped to the edge of the subject.
    fn get_bound(&mut self, count: u32) -> Src {
        if count >= MAX_DISTANCE {
            return self.get_edge();
        }
        let near = self.masm.label();
        self.emit_advance(CHAR, count);
        self.emit_branch_along(Le, CHAR, self.get_edge(), near);
        self.masm.mov(CHAR, self.get_edge());
        self.masm.bind(near);
        self.masm.store(W32, get_variable_slot(SCRATCH), CHAR);
        get_variable_slot(SCRATCH).into()
    }

    /// Consumes members until the position reaches `bound`.
    fn emit_consume_up_to(&mut self, members: &'p Members, bound: Src) {
        let again = self.masm.label();
        let end = self.masm.label();
        self.emit_branch_along(Ge, POSITION, bound, end);
        self.masm.bind(again);
        self.emit_step(members, end);
        self.emit_branch_along(Lt, POSITION, bound, again);
        self.masm.bind(end);
    }

    /// Consumes `count` members, or jumps to `too_few` after the last one that is there.
    fn emit_consume_counted(&mut self, members: &'p Members, count: u32, too_few: Label) {
        if count == 0 {
            return;
        }
        let again = self.masm.label();
        let counter = get_variable_slot(SCRATCH);
        if count > 1 {
            self.masm.store(W32, counter, count.min(MAX_DISTANCE) - 1);
        }
        self.masm.bind(again);
        self.emit_branch_along(Ge, POSITION, self.get_edge(), too_few);
        self.emit_step(members, too_few);
        if count > 1 {
            self.masm.decrement_and_branch(counter, 1, again);
        }
    }

    /// Consumes from `run.min` to `max` characters, or fails. Leaves the end of the first `run.min` in `TEMP`. With
    /// `opens`, a failure of the attempt excludes the start positions in the run.
    fn emit_consume(&mut self, run: &'p Run, max: u32, opens: bool) {
        let fail = self.get_fail_label();
        let is_counted = self.may_match_pair(&run.members);
        if is_counted {
            self.emit_consume_counted(&run.members, run.min, fail);
            self.masm.mov(TEMP, POSITION);
            if max - run.min >= MAX_DISTANCE {
                self.emit_consume_up_to(&run.members, self.get_edge());
            } else {
                let end = self.masm.label();
                self.emit_consume_counted(&run.members, max - run.min, end);
                self.masm.bind(end);
            }
        } else {
            let bound = self.get_bound(max);
            self.emit_advance(TEMP, run.min);
            self.emit_consume_up_to(&run.members, bound);
        }
        if opens {
            self.masm.store(W32, get_variable_slot(SKIPPED_START), POSITION);
        }
        if run.min > 0 && !is_counted {
            self.emit_branch_along(Lt, POSITION, TEMP, fail);
        }
    }

    pub(super) fn emit_greedy_run(&mut self, run: &'p Run, opens: bool) {
        let fail = self.get_fail_label();
        let step = self.get_offset(0) | 1;
        let chosen = self.masm.label();
        self.emit_consume(run, run.max, opens);
        if run.greediness == Greediness::Greedy {
            self.masm.bind(chosen);
            self.emit_push(&[POSITION.into(), TEMP.into()], move |c| {
                let shorter = c.masm.label();
                c.masm.load(W32, POSITION, TOP.at(0));
                c.masm.load(W32, TEMP, TOP.at(4));
                c.masm.bind(shorter);
                c.masm.branch(Eq, W32, POSITION, TEMP, fail);
                c.masm.alu(Alu::Sub, W32, POSITION, POSITION, step);
                c.emit_require_first_set(&run.next, shorter);
                if c.may_match_pair(&run.members) {
                    c.emit_reject_inside_pair(shorter);
                }
                c.masm.jump(chosen);
            });
        }
    }

    /// `TEMP` holds the number of characters that the run may still consume.
    pub(super) fn emit_lazy_run(&mut self, run: &'p Run) {
        let fail = self.get_fail_label();
        let [longer, enough] = [self.masm.label(), self.masm.label()];
        let is_bounded = run.max - run.min < MAX_DISTANCE;
        if run.min > 0 {
            self.emit_consume(run, run.min, false);
        }
        self.masm.mov(TEMP, run.max - run.min);
        self.masm.jump(enough);
        self.masm.bind(longer);
        if is_bounded {
            self.masm.branch(Eq, W32, TEMP, 0, fail);
            self.masm.alu(Alu::Sub, W32, TEMP, TEMP, 1);
        }
        self.emit_consume_counted(&run.members, 1, fail);
        self.masm.bind(enough);
        self.emit_require_first_set(&run.next, longer);
        self.emit_push(&[POSITION.into(), TEMP.into()], move |c| {
            c.masm.load(W32, POSITION, TOP.at(0));
            c.masm.load(W32, TEMP, TOP.at(4));
            c.masm.jump(longer);
        });
    }
}
