//! Compiles an AST to instructions for a backtracking machine.
//!
//! The machine has a position, registers and a stack of choice points. Registers hold the start and end of
//! each group, then loop state, and every write to one is undone by backtracking.

use crate::CharSet;
use crate::ast::{Assertion, Class, Node, Pattern};
use crate::first_set::FirstSet;
use crate::property::PropertySet;
use std::ops::Range;
use std::rc::Rc;

/// The maximum number of ranges above Latin-1 that are searched. A larger set uses a bitmap.
const MAX_WIDE_RANGES: usize = 16;

/// An index in [`Program::code`].
pub(crate) type Label = u32;
pub(crate) type Register = u32;

/// An instruction of the machine. Inside a lookbehind, instructions consume text from right to left.
pub(crate) enum Instruction {
    /// Matches one code unit that is a complete character.
    Unit(u32),
    One(Box<Members>),
    Run(Box<Run>),
    /// Matches a member of a class that contains strings, longest first.
    Strings(Rc<PropertySet>),
    /// Consumes a character and jumps to its case, or fails if it has none. It does not occur in a lookbehind.
    Switch {
        /// Disjoint ranges, in ascending order.
        cases: Box<[Case]>,
        /// The instruction that leaves the last case.
        #[cfg_attr(not(feature = "native"), expect(dead_code))]
        end: Label,
    },
    Backreference {
        groups: Box<[u32]>,
        ignore_case: bool,
    },
    Assert(Assertion),
    /// Continues with the next instruction, and backtracks to `alternative`. It jumps there directly if the next code
    /// unit is not in `first_set`.
    Split {
        first_set: Box<FirstSet>,
        alternative: Label,
        /// Whether `alternative` must fail wherever `first_set` matches, so that no choice point is needed.
        is_deterministic: bool,
    },
    Jump(Label),
    /// The backward jump of a loop, where the stack limit is checked.
    Loop(Label),
    SavePosition(Register),
    Unset(Range<Register>),
    ZeroCount(Register),
    Increment(Register),
    /// Jumps to `body` if the count is below `min`, jumps to `exit` if it equals `max`, and otherwise falls through.
    TestCount {
        count: Register,
        min: u32,
        max: u32,
        body: Label,
        exit: Label,
    },
    /// Fails an iteration that consumed nothing, unless it is one of the first `min`.
    RequireProgress {
        start: Register,
        count: Register,
        min: u32,
    },
    /// Runs the following instructions as a nested match, then continues at `next`.
    Lookaround {
        behind: bool,
        negated: bool,
        next: Label,
    },
    Accept,
}

impl Instruction {
    /// Returns the instruction that matches one character of `set`.
    pub fn from_char_set(set: &CharSet) -> Instruction {
        match set.get_single() {
            Some(c @ ..0xD800) => Instruction::Unit(c),
            _ => Instruction::One(Box::new(Members::from_char_set(set))),
        }
    }
}

/// The target for an inclusive range of characters.
#[derive(Clone, Copy)]
pub(crate) struct Case<Target = Label> {
    pub first: u32,
    pub last: u32,
    pub target: Target,
}

/// A loop over single characters, which needs one stack entry at most.
pub(crate) struct Run {
    pub members: Members,
    pub min: u32,
    pub max: u32,
    pub greediness: Greediness,
    /// The first set of the instructions after the run.
    pub next: FirstSet,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Greediness {
    Lazy,
    Greedy,
    /// The run is greedy, and backtracking into it cannot make the continuation match.
    Possessive,
}

/// A set of characters, in a form that is quick to test.
pub(crate) struct Members {
    pub latin1: FirstSet,
    pub wide: WideMembers,
}

/// The set that is tested for a character above Latin-1.
pub(crate) enum WideMembers {
    Listed(CharSet),
    Paged(Rc<PropertySet>),
}

impl Members {
    pub fn from_char_set(set: &CharSet) -> Members {
        let wide = if set.get_ranges().iter().filter(|range| range.1 > 0xFF).count() <= MAX_WIDE_RANGES {
            WideMembers::Listed(set.clone())
        } else {
            let class = Class::Literal { chars: set.clone(), strings: Default::default() };
            WideMembers::Paged(PropertySet::get_shared(class, false))
        };
        Members { latin1: FirstSet::from_char_set(set), wide }
    }

    /// Returns the characters that `node` matches, or `None` unless it always matches exactly one.
    fn from_node(node: &Node) -> Option<Members> {
        match node {
            Node::Set(set) => Some(Members::from_char_set(set)),
            Node::PropertyClass { set, has_strings: false } => Some(Members {
                latin1: FirstSet::from_char_set(set.get_first_chars()),
                wide: WideMembers::Paged(set.clone()),
            }),
            _ => None,
        }
    }

    #[inline]
    pub fn contains(&self, c: u32) -> bool {
        match &self.wide {
            _ if c <= 0xFF => self.latin1.contains(c as usize),
            WideMembers::Listed(set) => set.contains(c),
            WideMembers::Paged(set) => set.contains(c),
        }
    }
}

pub(crate) struct Program {
    pub code: Vec<Instruction>,
    pub registers: Register,
    pub unicode: bool,
    /// The number of switches around the node that is being compiled.
    pub switch_depth: usize,
}

/// The first set of a node's continuation. It is `None` in a lookbehind, where first sets are not tracked.
pub(crate) type Next = Option<FirstSet>;

impl Program {
    pub fn compile(pattern: &Pattern, unicode: bool) -> Program {
        let mut program =
            Program { code: Vec::new(), registers: 2 * (pattern.group_count + 1), unicode, switch_depth: 0 };
        program.compile_node(&pattern.root, Some(FirstSet::ANY));
        program.code.push(Instruction::Accept);
        program
    }

    /// Returns the index of the unbounded run that starts every match, if a failed attempt also excludes every later
    /// start inside that run.
    pub fn find_leading_run(&self) -> Option<usize> {
        let first = self.code.iter().position(|instruction| !matches!(instruction, Instruction::SavePosition(_)))?;
        let start_matters = |instruction: &_| matches!(instruction, Instruction::Backreference { .. });
        let unbounded = matches!(&self.code[first], Instruction::Run(run) if run.max == u32::MAX);
        (unbounded && !self.code.iter().any(start_matters)).then_some(first)
    }

    pub fn compile_node(&mut self, node: &Node, next: Next) {
        match node {
            Node::Set(set) => self.code.push(Instruction::from_char_set(set)),
            Node::PropertyClass { set, has_strings: true } => self.code.push(Instruction::Strings(set.clone())),
            Node::PropertyClass { .. } => {
                self.code.extend(Members::from_node(node).map(Box::new).map(Instruction::One))
            }
            Node::Sequence(terms) => self.compile_sequence(terms, next),
            Node::Alternation(choices) => self.compile_alternation(choices, next),
            Node::Capture { group, body } => {
                let first = 2 * group + u32::from(next.is_none());
                self.code.push(Instruction::SavePosition(first));
                self.compile_node(body, next);
                self.code.push(Instruction::SavePosition(first ^ 1));
            }
            Node::Repeat { body, min, max, greedy } => {
                self.compile_repeat(body, *min, max.unwrap_or(u32::MAX), *greedy, next)
            }
            Node::Lookaround { body, behind, negated } => {
                let look = self.reserve_slots();
                self.compile_node(body, (!behind).then_some(FirstSet::ANY));
                self.code.push(Instruction::Accept);
                self.code[look] =
                    Instruction::Lookaround { behind: *behind, negated: *negated, next: self.get_current_label() };
            }
            Node::Backreference { groups, ignore_case } => {
                self.code.push(Instruction::Backreference { groups: groups[..].into(), ignore_case: *ignore_case })
            }
            Node::Assertion(assertion) => self.code.push(Instruction::Assert(*assertion)),
        }
    }

    pub fn compile_sequence(&mut self, terms: &[Node], next: Next) {
        let Some(mut next) = next else {
            for term in terms.iter().rev() {
                self.compile_node(term, None);
            }
            return;
        };
        let mut follows = Vec::with_capacity(terms.len());
        for term in terms.iter().rev() {
            follows.push(next);
            next = FirstSet::from_node(term, next);
        }
        for (term, next) in terms.iter().zip(follows.into_iter().rev()) {
            self.compile_node(term, Some(next));
        }
    }

    fn compile_repeat(&mut self, body: &Node, min: u32, max: u32, greedy: bool, next: Next) {
        let Some(members) = Members::from_node(body) else {
            return self.compile_general_loop(body, min, max, greedy, next);
        };
        let next = next.unwrap_or(FirstSet::ANY);
        let greediness = match greedy {
            _ if min == max => Greediness::Possessive,
            false => Greediness::Lazy,
            true if FirstSet::from_node(body, next).overlaps(&next) => Greediness::Greedy,
            true => Greediness::Possessive,
        };
        self.code.push(Instruction::Run(Box::new(Run { members, min, max, greediness, next })));
    }

    fn compile_general_loop(&mut self, body: &Node, min: u32, max: u32, greedy: bool, next: Next) {
        let can_be_empty = body.get_min_length() == 0;
        let optional = (min, max) == (0, 1);
        let plus = (min, max) == (1, u32::MAX) && !can_be_empty;
        let counted = !optional && !plus && (min, max) != (0, u32::MAX);
        let count = self.registers;
        let start = self.registers + 1;
        self.registers += 2;
        let first_set = next.map(|next| FirstSet::from_node(body, next));

        self.code.extend(counted.then_some(Instruction::ZeroCount(count)));
        let entry = plus.then(|| self.reserve_slots());
        let head = self.get_current_label();
        let test = counted.then(|| self.reserve_slots());
        let fork = self.reserve_slots();
        let leave = (!greedy).then(|| self.reserve_slots());
        let round = self.get_current_label();
        self.code.extend(can_be_empty.then_some(Instruction::SavePosition(start)));
        self.code.extend(get_group_registers(body).filter(|_| !optional).map(Instruction::Unset));
        self.compile_node(body, if optional { next } else { first_set.zip(next).map(|(again, next)| again | next) });
        self.code.extend(can_be_empty.then_some(Instruction::RequireProgress { start, count, min }));
        self.code.extend(counted.then_some(Instruction::Increment(count)));
        self.code.extend((!optional).then_some(Instruction::Loop(head)));
        let exit = self.get_current_label();

        self.code[fork] =
            if greedy { create_split(exit, first_set, next) } else { create_split(round, next, first_set) };
        let test_count = Instruction::TestCount { count, min, max, body: round, exit };
        for (index, instruction) in
            [(entry, Instruction::Jump(round)), (test, test_count), (leave, Instruction::Jump(exit))]
        {
            if let Some(index) = index {
                self.code[index] = instruction;
            }
        }
    }

    pub fn get_current_label(&self) -> Label {
        self.code.len() as Label
    }

    /// Reserves an instruction whose labels are not known yet, and returns its index.
    pub fn reserve_slots(&mut self) -> usize {
        self.code.push(Instruction::Accept);
        self.code.len() - 1
    }
}

pub(crate) fn create_split(alternative: Label, first_set: Next, other_first_set: Next) -> Instruction {
    let is_deterministic = first_set.zip(other_first_set).is_some_and(|(first_set, other)| !first_set.overlaps(&other));
    Instruction::Split { first_set: Box::new(first_set.unwrap_or(FirstSet::ANY)), alternative, is_deterministic }
}

/// Returns the registers of the groups inside `node`, which are numbered consecutively.
fn get_group_registers(node: &Node) -> Option<Range<Register>> {
    let own = if let Node::Capture { group, .. } = node { Some(2 * group..2 * group + 2) } else { None };
    own.into_iter()
        .chain(node.get_children().iter().filter_map(get_group_registers))
        .reduce(|first, last| first.start..last.end)
}
