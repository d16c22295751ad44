//! Turns a program's instructions into machine code.
//!
//! An entry on the backtrack stack is some words and then the number of its handler, which pops it.
//! Where the entry on top is known while compiling, a failure jumps straight to its handler.

use super::{BAILED_OUT, HEADER, MATCH_COUNTER, MATCHED, OUT_OF_STACK};
use crate::captures::{INTERRUPTED, UNSET};
use crate::prefilter::Prefilter;
use crate::program::{Case, Greediness, Instruction, Program, Register};
use zipp_asm::abi::{ARGS, FRAME, RESULT, STACK, TEMPS};
use zipp_asm::{Alu, Cond::*, Label, Masm, Mem, Reg, Src, Width::*};

const REGISTERS: Reg = ARGS[0];
pub(super) const TEXT: Reg = ARGS[1];
pub(super) const END: Reg = ARGS[2];
pub(super) const POSITION: Reg = ARGS[3];
pub(super) const TOP: Reg = ARGS[4];
pub(super) const TABLES: Reg = ARGS[5];
pub(super) const CHAR: Reg = RESULT;
/// A temporary register that is caller-saved in the C calling convention.
pub(super) const TEMP: Reg = TEMPS[1];

/// The indexes of the frame's variables. Each lookaround has two more after them.
const STACK_LIMIT: usize = 1;
pub(super) const LAST_START: usize = 2;
/// The variable that holds the last start position that a failure of the current attempt excludes.
pub(super) const SKIPPED_START: usize = 3;
const INTERRUPT_WORD: usize = 4;
const STACK_BASE: usize = 5;
/// The variables that free `CHAR` and `TEMP` during the test of one character.
pub(super) const SPILLED_CHAR: usize = 6;
pub(super) const SPILLED_TEMP: usize = 7;
/// The last variable. It is even, which keeps the machine stack aligned.
pub(super) const SCRATCH: usize = 8;

/// An upper bound on any character count.
pub(super) const MAX_DISTANCE: u32 = 1 << 30;
const MAX_LOOKAROUNDS: usize = 1000;
/// The limit on backtrack handlers. Their jump table must stay within the range of an ARM64 branch.
const MAX_HANDLERS: usize = 50_000;
const MAX_CHARACTERS_PER_BOUNDS_CHECK: usize = 64;

pub(super) fn get_variable_slot(index: usize) -> Mem {
    FRAME.at(-8 * index as isize)
}

fn get_register_slot(register: Register) -> Mem {
    REGISTERS.at(4 * register)
}

type DeferredCode<'p> = Box<dyn FnOnce(&mut Compiler<'p>) + 'p>;

/// A lookaround whose body is being compiled.
struct Lookaround {
    behind: bool,
    negated: bool,
    /// The index of the lookaround's first frame variable.
    saved: usize,
    fail: Label,
}

pub(super) struct Compiler<'p> {
    pub masm: Masm,
    pub program: &'p Program,
    pub is_wide: bool,
    pub tables: Vec<u8>,
    pub bailout: Label,
    out_of_stack: Label,
    /// The label that moves the registers past a match and looks for the next one.
    next_match: Label,
    /// The label of the dispatch to the handler of the top backtrack entry.
    backtrack: Label,
    /// The current failure label, or `None` after an unconditional jump.
    fail: Option<Label>,
    handlers: Vec<Label>,
    /// The label and the failure label of each instruction that is a jump target.
    targets: Vec<Option<(Label, Label)>>,
    deferred: Vec<(Label, DeferredCode<'p>)>,
    lookarounds: Vec<Lookaround>,
    variables: usize,
    stack_margin: usize,
}

/// Compiles the program. Returns the code, its tables, and the maximum number of words pushed between two stack checks.
pub(super) fn compile(
    program: &Program,
    prefilter: &Prefilter,
    groups: usize,
    is_wide: bool,
) -> Option<(Vec<u8>, Vec<u8>, usize)> {
    let mut m = Masm::default();
    let [give_up, out_of_stack, next_match, backtrack, search, attempt, failed] = std::array::from_fn(|_| m.label());
    let (tables, handlers, later, looks) = Default::default();
    let targets = vec![None; program.code.len()];
    let mut c = Compiler {
        masm: m,
        program,
        is_wide,
        tables,
        bailout: give_up,
        out_of_stack,
        next_match,
        backtrack,
        fail: None,
        handlers,
        targets,
        deferred: later,
        lookarounds: looks,
        variables: SCRATCH,
        stack_margin: 1,
    };
    let look_count =
        program.code.iter().filter(|instruction| matches!(instruction, Instruction::Lookaround { .. })).count();
    if look_count >= MAX_LOOKAROUNDS {
        return None;
    }
    c.masm.enter_frame();
    c.masm.alu(Alu::Sub, W64, STACK, STACK, 8 * (SCRATCH + 2 * look_count));
    c.masm.load(W32, TEMP, TOP.at(0));
    c.masm.alu(Alu::Add, W64, TEMP, TEMP, TOP);
    c.masm.store(W64, get_variable_slot(STACK_LIMIT), TEMP);
    c.masm.store(W32, get_variable_slot(LAST_START), TOP.at(4));
    c.masm.load(W64, TEMP, TOP.at(8));
    c.masm.store(W64, get_variable_slot(INTERRUPT_WORD), TEMP);
    c.masm.store(W64, get_variable_slot(STACK_BASE), TOP);
    c.masm.bind(search);
    for group in 1..groups as Register {
        c.masm.store(W64, get_register_slot(2 * group), u64::MAX);
    }
    // The bottom entry is never popped.
    c.masm.alu(Alu::Add, W64, TOP, TOP, 4 * HEADER + 4);
    c.masm.store(W32, TOP.at(-4), 0);
    (c.handlers, c.fail) = (vec![failed], Some(failed));
    c.masm.bind(attempt);
    for location in [get_register_slot(0), get_variable_slot(SKIPPED_START)] {
        c.masm.store(W32, location, POSITION);
    }
    c.emit_body()?;
    c.masm.bind(failed);
    c.emit_scan(prefilter, attempt);
    c.emit_next_match(groups, search);
    while let Some((label, emit)) = c.deferred.pop() {
        c.masm.bind(label);
        emit(&mut c);
    }
    c.masm.bind(backtrack);
    c.masm.load(W32, CHAR, TOP.at(-4));
    c.masm.jump_table(CHAR, &c.handlers);
    for (label, outcome) in [(give_up, BAILED_OUT), (out_of_stack, OUT_OF_STACK)] {
        c.masm.bind(label);
        c.finish(outcome);
    }
    Some((c.masm.finish(), c.tables, c.stack_margin + HEADER))
}

/// Returns, for each instruction, whether every match runs it exactly once, so that its writes need no undo entry.
fn find_infallible_instructions(code: &[Instruction]) -> Vec<bool> {
    let mut changes = vec![0; code.len() + 1];
    for (pc, instruction) in code.iter().enumerate() {
        let span = match *instruction {
            Instruction::Backreference { .. } => 0..code.len(),
            Instruction::Loop(head) => head as usize..pc,
            Instruction::Split { alternative: to, .. }
            | Instruction::Jump(to)
            | Instruction::Switch { end: to, .. }
            | Instruction::Lookaround { next: to, .. } => pc..to as usize,
            _ => continue,
        };
        changes[span.start] += 1;
        changes[span.end] -= 1;
    }
    changes
        .iter()
        .scan(0, |depth, change| {
            *depth += change;
            Some(*depth == 0)
        })
        .collect()
}

impl<'p> Compiler<'p> {
    /// Defers `emit` until after the main code, and returns its label.
    pub(super) fn defer(&mut self, emit: impl FnOnce(&mut Compiler<'p>) + 'p) -> Label {
        let label = self.masm.label();
        self.deferred.push((label, Box::new(emit)));
        label
    }

    pub(super) fn finish(&mut self, outcome: u32) {
        self.masm.mov(RESULT, outcome);
        self.masm.leave_frame();
        self.masm.ret_to_c();
    }

    pub(super) fn get_fail_label(&self) -> Label {
        self.fail.unwrap_or(self.backtrack)
    }

    pub(super) fn is_backward(&self) -> bool {
        self.lookarounds.last().is_some_and(|look| look.behind)
    }

    /// Pushes a backtrack entry of `words`, and makes `handler` the failure target. The entry is popped before
    /// `handler` runs.
    pub(super) fn emit_push(&mut self, words: &[Src], handler: impl FnOnce(&mut Compiler<'p>) + 'p) {
        let is_resumable = matches!(words, [Src::Reg(POSITION), ..]);
        let size = 4 * (words.len() + 1);
        let number = self.handlers.len().into();
        for (index, &word) in words.iter().chain([&number]).enumerate() {
            self.masm.store(W32, TOP.at(4 * index), word);
        }
        self.masm.alu(Alu::Add, W64, TOP, TOP, size);
        let label = self.defer(move |c| {
            // An entry that holds a position resumes the search. The machine reports the interruption.
            if is_resumable {
                c.masm.load(W64, CHAR, get_variable_slot(INTERRUPT_WORD));
                c.masm.branch(Eq, W64, CHAR.at(0), INTERRUPTED as u64, c.bailout);
            }
            c.masm.alu(Alu::Sub, W64, TOP, TOP, size);
            handler(c);
        });
        self.handlers.push(label);
        (self.fail, self.stack_margin) = (Some(label), self.stack_margin + words.len() + 1);
    }

    /// Pushes an entry that restores the current value of `register` on backtracking.
    fn emit_choice_point(&mut self, register: Register) {
        let below = self.get_fail_label();
        self.emit_push(&[get_register_slot(register).into()], move |c| {
            c.masm.store(W32, get_register_slot(register), TOP.at(0));
            c.masm.jump(below);
        });
    }

    /// Returns the label for a forward jump to the instruction at `pc`.
    fn get_target_label(&mut self, pc: u32) -> Label {
        let fail = self.get_fail_label();
        let (label, previous_fail) = *self.targets[pc as usize].get_or_insert_with(|| (self.masm.label(), fail));
        self.targets[pc as usize] = Some((label, if previous_fail == fail { fail } else { self.backtrack }));
        label
    }

    fn emit_jump(&mut self, pc: u32) {
        let target = self.get_target_label(pc);
        self.masm.jump(target);
        self.fail = None;
    }

    fn emit_body(&mut self) -> Option<()> {
        let code = &self.program.code[..];
        let is_certain = find_infallible_instructions(code);
        let opening_run = self.program.find_leading_run();
        let mut pc = 0;
        for instruction in code {
            if let Instruction::Loop(head) = *instruction {
                self.targets[head as usize] = Some((self.masm.label(), self.backtrack));
            }
        }
        while let Some(instruction) = code.get(pc) {
            if self.fail.is_some() && self.targets[pc].is_some() {
                self.get_target_label(pc as u32);
            }
            if let Some((label, fail)) = self.targets[pc] {
                self.masm.bind(label);
                self.fail = Some(fail);
            }
            let is_character = |at: usize| {
                let is_one_unit = match &code[at] {
                    Instruction::One(members) => !self.may_match_pair(members),
                    other => matches!(other, Instruction::Unit(_)),
                };
                is_one_unit && (at == pc || self.targets[at].is_none())
            };
            let count =
                (pc..code.len()).take(MAX_CHARACTERS_PER_BOUNDS_CHECK).take_while(|&at| is_character(at)).count();
            match instruction {
                _ if count > 0 => self.emit_characters(&code[pc..pc + count]),
                Instruction::SavePosition(register) if is_certain[pc] => {
                    self.masm.store(W32, get_register_slot(*register), POSITION)
                }
                Instruction::Run(run) if run.greediness == Greediness::Lazy => self.emit_lazy_run(run),
                Instruction::Run(run) => self.emit_greedy_run(run, opening_run == Some(pc)),
                _ => self.emit_instruction(pc, instruction)?,
            }
            if self.handlers.len() > MAX_HANDLERS {
                return None;
            }
            pc += count.max(1);
        }
        Some(())
    }

    fn emit_instruction(&mut self, pc: usize, instruction: &'p Instruction) -> Option<()> {
        let fail = self.get_fail_label();
        match *instruction {
            Instruction::Backreference { ref groups, ignore_case } if !self.is_backward() => {
                self.emit_backreference(groups, ignore_case)
            }
            Instruction::One(ref members) => {
                self.emit_branch_along(Ge, POSITION, self.get_edge(), fail);
                self.emit_step(members, fail);
            }
            Instruction::Switch { ref cases, .. } => self.emit_switch(cases),
            Instruction::Unit(_)
            | Instruction::Run(_)
            | Instruction::Strings(_)
            | Instruction::Backreference { .. } => {
                return None;
            }
            Instruction::Assert(assertion) => self.emit_assertion(assertion, fail),
            Instruction::Split { ref first_set, alternative, is_deterministic } => {
                let other = self.get_target_label(alternative);
                self.emit_require_first_set(first_set, other);
                if !is_deterministic {
                    self.emit_push(&[POSITION.into()], move |c| {
                        c.masm.load(W32, POSITION, TOP.at(0));
                        c.masm.jump(other);
                    });
                }
            }
            Instruction::Jump(target) => self.emit_jump(target),
            Instruction::Loop(head) => {
                let head = self.get_target_label(head);
                self.masm.branch(Below, W64, TOP, get_variable_slot(STACK_LIMIT), head);
                self.masm.jump(self.out_of_stack);
                self.fail = None;
            }
            Instruction::SavePosition(register) => self.emit_write_register(register, POSITION),
            Instruction::Unset(ref registers) => {
                for register in registers.clone() {
                    self.emit_write_register(register, UNSET);
                }
            }
            Instruction::ZeroCount(count) => self.emit_write_register(count, 0),
            Instruction::Increment(count) => {
                self.emit_choice_point(count);
                self.masm.update(Alu::Add, W32, get_register_slot(count), 1);
            }
            Instruction::TestCount { count, min, max, body, exit } => {
                let body = self.get_target_label(body);
                let exit = self.get_target_label(exit);
                self.masm.branch(Below, W32, get_register_slot(count), min, body);
                self.masm.branch(Eq, W32, get_register_slot(count), max, exit);
            }
            Instruction::RequireProgress { start, count, min } => {
                let moved = self.masm.label();
                self.masm.branch(Ne, W32, POSITION, get_register_slot(start), moved);
                self.masm.branch(AboveEq, W32, get_register_slot(count), min, fail);
                self.masm.bind(moved);
            }
            Instruction::Lookaround { behind, negated, next } => self.emit_lookaround_start(pc, behind, negated, next),
            Instruction::Accept => self.emit_accept(),
        }
        Some(())
    }

    fn emit_write_register(&mut self, register: Register, value: impl Into<Src>) {
        self.emit_choice_point(register);
        self.masm.store(W32, get_register_slot(register), value);
    }

    /// Sets `dst` to the position advanced by `count` characters in the matching direction.
    pub(super) fn emit_advance(&mut self, dst: Reg, count: u32) {
        self.masm.alu(
            if self.is_backward() { Alu::Sub } else { Alu::Add },
            W32,
            dst,
            POSITION,
            count.min(MAX_DISTANCE),
        );
    }

    /// Jumps to `target` if `left cond right` holds for two positions, ordered in the matching direction.
    pub(super) fn emit_branch_along(&mut self, cond: zipp_asm::Cond, left: Reg, right: impl Into<Src>, target: Label) {
        let mirrored =
            [(Lt, Gt), (Gt, Lt), (Le, Ge), (Ge, Le)].into_iter().find(|pair| pair.0 == cond && self.is_backward());
        self.masm.branch(mirrored.map_or(cond, |pair| pair.1), W32, left, right, target);
    }

    pub(super) fn get_edge(&self) -> Src {
        if self.is_backward() { 0.into() } else { END.into() }
    }

    /// Returns the byte offset of the character that is `index` characters ahead in the matching direction.
    pub(super) fn get_offset(&self, index: i32) -> i32 {
        if self.is_backward() { -1 - index } else { index }
    }

    /// Matches `characters`, each of which is one code unit, with a single bounds check.
    fn emit_characters(&mut self, characters: &'p [Instruction]) {
        let fail = self.get_fail_label();
        self.emit_advance(TEMP, characters.len() as u32);
        self.emit_branch_along(Gt, TEMP, self.get_edge(), fail);
        let mut index = 0;
        while let Some(character) = characters.get(index) {
            let offset = self.get_offset(index as i32);
            if let Some((word, count)) = self.pack_units(&characters[index..]) {
                self.masm.branch(Ne, W32, self.get_unit_address(POSITION, offset), word, fail);
                index += count;
                continue;
            }
            match *character {
                Instruction::One(ref members) => self.emit_require_member(members, offset, fail),
                Instruction::Unit(unit) => {
                    self.emit_load_char(offset);
                    self.masm.branch(Ne, W32, CHAR, unit, fail);
                }
                _ => unreachable!("the caller chose them"),
            }
            index += 1;
        }
        self.masm.mov(POSITION, TEMP);
    }

    /// If `characters` starts with literal code units that fill 32 bits, returns those bits and the number of units.
    fn pack_units(&self, characters: &[Instruction]) -> Option<(u32, usize)> {
        let unit_bits = if self.is_wide { 16 } else { 8 };
        let count = 32 / unit_bits;
        let mut word = 0;
        for character in characters.get(..count).filter(|_| !self.is_backward())?.iter().rev() {
            match *character {
                Instruction::Unit(unit) if unit >> unit_bits == 0 => word = word << unit_bits | unit,
                _ => return None,
            }
        }
        Some((word, count))
    }

    fn emit_switch(&mut self, cases: &[Case]) {
        let fail = self.get_fail_label();
        let cases: Vec<_> = cases
            .iter()
            .map(|&Case { first, last, target }| Case { first, last, target: self.get_target_label(target) })
            .collect();
        self.masm.branch(Ge, W32, POSITION, END, fail);
        let max_char = self.emit_read_char(cases.last().is_some_and(|case| case.last >= 0xD800));
        self.emit_range_search(&cases, 0..=max_char, fail);
        self.fail = None;
    }

    fn emit_backreference(&mut self, groups: &[u32], ignore_case: bool) {
        let fail = self.get_fail_label();
        let end = self.masm.label();
        let expected = get_variable_slot(SPILLED_CHAR);
        for &group in groups {
            let [again, equal, unset] = std::array::from_fn(|_| self.masm.label());
            let last = get_register_slot(2 * group + 1);
            self.masm.load(W32, TEMP, get_register_slot(2 * group));
            for side in [Src::from(TEMP), last.into()] {
                self.masm.branch(Eq, W32, side, UNSET, unset);
            }
            self.masm.bind(again);
            self.masm.branch(Ge, W32, TEMP, last, end);
            self.masm.branch(Ge, W32, POSITION, END, fail);
            self.masm.load(if self.is_wide { U16 } else { U8 }, CHAR, self.get_unit_address(TEMP, 0));
            self.masm.store(W32, expected, CHAR);
            self.emit_load_char(0);
            let different = if ignore_case { self.defer(move |c| c.emit_case_test(equal, fail)) } else { fail };
            self.masm.branch(Ne, W32, CHAR, expected, different);
            self.masm.bind(equal);
            for index in [TEMP, POSITION] {
                self.masm.alu(Alu::Add, W32, index, index, 1);
            }
            self.masm.jump(again);
            self.masm.bind(unset);
        }
        self.masm.bind(end);
        self.emit_reject_inside_pair(fail);
    }

    /// Jumps to `equal` if the loaded character and the spilled one are the two cases of an ASCII letter. Bails out
    /// unless both are ASCII.
    fn emit_case_test(&mut self, equal: Label, different: Label) {
        let expected = get_variable_slot(SPILLED_CHAR);
        for side in [Src::from(CHAR), expected.into()] {
            self.masm.branch(Above, W32, side, 0x7F, self.bailout);
        }
        self.masm.alu(Alu::Xor, W32, CHAR, CHAR, 0x20);
        self.masm.branch(Ne, W32, CHAR, expected, different);
        self.masm.alu(Alu::Or, W32, CHAR, CHAR, 0x20);
        self.masm.alu(Alu::Sub, W32, CHAR, CHAR, b'a');
        self.masm.branch(Below, W32, CHAR, 26, equal);
        self.masm.jump(different);
    }

    /// Emits the code that continues a global search at `search`, unless the match was empty.
    fn emit_next_match(&mut self, groups: usize, search: Label) {
        let is_empty = self.defer(|c| c.finish(MATCHED));
        self.masm.bind(self.next_match);
        self.masm.branch(Eq, W32, POSITION, get_register_slot(0), is_empty);
        self.masm.alu(Alu::Add, W64, REGISTERS, REGISTERS, 8 * groups);
        self.masm.jump(search);
    }

    /// Begins a lookaround. Its captures are saved first, because its end discards the entries that its body pushed.
    fn emit_lookaround_start(&mut self, pc: usize, behind: bool, negated: bool, next: u32) {
        for instruction in &self.program.code[pc..next as usize] {
            if let Instruction::SavePosition(register) = *instruction {
                self.emit_choice_point(register);
            }
        }
        let saved = self.variables + 1;
        let fail = self.get_fail_label();
        let onward = if negated { self.get_target_label(next) } else { fail };
        self.masm.store(W32, get_variable_slot(saved), POSITION);
        self.masm.store(W64, get_variable_slot(saved + 1), TOP);
        self.emit_push(&[], move |c| {
            c.masm.load(W32, POSITION, get_variable_slot(saved));
            c.masm.jump(onward);
        });
        self.variables += 2;
        self.lookarounds.push(Lookaround { behind, negated, saved, fail });
    }

    fn emit_accept(&mut self) {
        let Some(Lookaround { negated, saved, fail, .. }) = self.lookarounds.pop() else {
            self.masm.store(W32, get_register_slot(1), POSITION);
            self.masm.mov(TOP, get_variable_slot(STACK_BASE));
            self.masm.decrement_and_branch(TOP.at(4 * MATCH_COUNTER), 1, self.next_match);
            return self.finish(MATCHED);
        };
        self.masm.load(W32, POSITION, get_variable_slot(saved));
        self.masm.mov(TOP, get_variable_slot(saved + 1));
        self.fail = (!negated).then_some(fail);
        if negated {
            self.masm.jump(fail);
        }
    }
}
