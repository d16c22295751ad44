//! Compiles an alternation as a trie, so that the cost of a match does not grow with the number of choices.
//!
//! Choices that start with disjoint sets cannot both match at one position, so their order does not matter. Adjacent
//! choices whose first sets are all equal or disjoint become one [`Instruction::Switch`], and those that share a set
//! keep their order inside its case:
//!
//! ```text
//! if|else|in|\w+    =>    (?:i(?:f|n)|else)|\w+
//! ```

use crate::CharSet;
use crate::ast::Node;
use crate::first_set::FirstSet;
use crate::program::{Case, Instruction, Next, Program, create_split};
use std::collections::BTreeMap;

/// The maximum number of nested switches, which bounds the recursion. Deeper choices are tried in turn.
const MAX_DEPTH: usize = 48;

/// The terms of a choice that have not been compiled yet.
type Terms<'n> = &'n [Node];

/// The choices that start with `set`, without that term.
struct Group<'n> {
    set: &'n CharSet,
    choices: Vec<Terms<'n>>,
}

/// One or more adjacent choices. Branches are tried in order.
enum Branch<'n> {
    Single(Terms<'n>),
    /// The sets of the groups are disjoint.
    Switch(Vec<Group<'n>>),
}

impl Branch<'_> {
    fn get_first_set(&self, next: FirstSet) -> FirstSet {
        match self {
            Branch::Single(terms) => FirstSet::from_terms(terms, next),
            Branch::Switch(groups) => {
                groups.iter().fold(FirstSet::NONE, |union, group| union | FirstSet::from_char_set(group.set))
            }
        }
    }
}

/// Returns whether both nodes are the same term, which can match in only one way.
fn is_same_simple_term(left: &Node, right: &Node) -> bool {
    match (left, right) {
        (Node::Set(left), Node::Set(right)) => left == right,
        (Node::Assertion(left), Node::Assertion(right)) => left == right,
        _ => false,
    }
}

#[inline(never)]
fn group_choices<'n>(choices: &[Terms<'n>]) -> Vec<Branch<'n>> {
    let mut branches = Vec::new();
    let mut groups: Vec<Group> = Vec::new();
    // Maps the first character of each range in `groups` to its last character and the index of its group.
    let mut ranges = BTreeMap::<u32, (u32, usize)>::new();
    for &terms in choices {
        let head = match terms {
            [Node::Set(set), rest @ ..] => Some((set, rest)),
            _ => None,
        };
        let overlapping_group = head.and_then(|(set, _)| {
            set.get_ranges().iter().find_map(|&(first, last)| {
                let (_, &(other_last, index)) = ranges.range(..=last).next_back()?;
                (other_last >= first).then_some(index)
            })
        });
        if let (Some((set, rest)), Some(index)) = (head, overlapping_group)
            && groups[index].set == set
        {
            groups[index].choices.push(rest);
            continue;
        }
        if !groups.is_empty() && (head.is_none() || overlapping_group.is_some()) {
            branches.push(Branch::Switch(std::mem::take(&mut groups)));
            ranges.clear();
        }
        match head {
            Some((set, rest)) => {
                ranges.extend(set.get_ranges().iter().map(|&(first, last)| (first, (last, groups.len()))));
                groups.push(Group { set, choices: vec![rest] });
            }
            None => branches.push(Branch::Single(terms)),
        }
    }
    if !groups.is_empty() {
        branches.push(Branch::Switch(groups));
    }
    branches
}

/// Returns, for each branch, its own first set and the union of those of the later branches.
#[inline(never)]
fn compute_first_sets(branches: &[Branch], next: Next) -> Vec<(Next, Next)> {
    let mut later = next.map(|_| FirstSet::NONE);
    let mut first_sets = Vec::with_capacity(branches.len());
    for branch in branches.iter().rev() {
        let own = next.map(|next| branch.get_first_set(next));
        first_sets.push((own, later));
        later = own.zip(later).map(|(own, later)| own | later);
    }
    first_sets.reverse();
    first_sets
}

impl Program {
    pub fn compile_alternation(&mut self, choices: &[Node], next: Next) {
        let mut choices: Vec<Terms> = choices
            .iter()
            .map(|choice| if let Node::Sequence(terms) = choice { terms } else { std::slice::from_ref(choice) })
            .collect();
        let mut exits = Vec::new();
        self.compile_choices(&mut choices, next, &mut exits);
        // The last choice falls through.
        if exits.pop().is_some() {
            self.code.pop();
        }
        for exit in exits {
            self.code[exit] = Instruction::Jump(self.get_current_label());
        }
    }

    /// Compiles `choices`. Each ends with a reserved instruction, whose index is added to `exits`.
    fn compile_choices(&mut self, choices: &mut [Terms], next: Next, exits: &mut Vec<usize>) {
        // A lookbehind matches from right to left, and is not factored.
        let is_factored = next.is_some() && choices.len() > 1 && self.switch_depth < MAX_DEPTH;
        let branches = if is_factored {
            self.compile_common_prefix(choices);
            group_choices(choices)
        } else {
            choices.iter().map(|&terms| Branch::Single(terms)).collect()
        };
        let branch_count = branches.len();
        let first_sets = compute_first_sets(&branches, next);
        for (index, branch) in branches.into_iter().enumerate() {
            let fork = (index + 1 < branch_count).then(|| self.reserve_slots());
            match branch {
                Branch::Single(terms) => {
                    self.compile_sequence(terms, next);
                    exits.push(self.reserve_slots());
                }
                Branch::Switch(groups) => self.compile_switch(groups, next, exits),
            }
            if let Some(fork) = fork {
                self.code[fork] = create_split(self.get_current_label(), first_sets[index].0, first_sets[index].1);
            }
        }
    }

    /// Compiles the simple terms that all `choices` start with, and removes them from each.
    #[inline(never)]
    fn compile_common_prefix(&mut self, choices: &mut [Terms]) {
        while let Some(term) = choices[0].first()
            && choices.iter().all(|terms| terms.first().is_some_and(|other| is_same_simple_term(term, other)))
        {
            self.compile_node(term, Some(FirstSet::ANY));
            for terms in choices.iter_mut() {
                *terms = &terms[1..];
            }
        }
    }

    fn compile_switch(&mut self, mut groups: Vec<Group>, next: Next, exits: &mut Vec<usize>) {
        let switch = self.reserve_slots();
        let mut cases = Vec::new();
        self.switch_depth += 1;
        for group in &mut groups {
            let target = self.get_current_label();
            cases.extend(group.set.get_ranges().iter().map(|&(first, last)| Case { first, last, target }));
            self.compile_choices(&mut group.choices, next, exits);
        }
        self.switch_depth -= 1;
        cases.sort_unstable_by_key(|case| case.first);
        self.code[switch] = match &groups[..] {
            [group] => Instruction::from_char_set(group.set),
            _ => Instruction::Switch { cases: cases.into(), end: self.get_current_label() - 1 },
        };
    }
}
