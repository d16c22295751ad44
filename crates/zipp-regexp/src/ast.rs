//! The parsed form of a pattern.
//!
//! Invariant: flags and modifiers are resolved. Sets are already closed under case, `.` is a set and
//! named references are numbers, so a back end needs one flag only: whether a character is a code
//! point (`u`, `v`) or a code unit.
//! Invariant: depth is bounded by [`MAX_NESTING`](crate::MAX_NESTING), so passes may recurse.

use crate::CharSet;
use crate::property::PropertySet;
use std::collections::BTreeSet;
use std::rc::Rc;

#[derive(Debug)]
pub struct Pattern {
    pub root: Node,
    /// The number of capturing groups, excluding group 0.
    pub group_count: u32,
    /// The group names, in order of first appearance.
    pub names: Vec<GroupName>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct GroupName {
    pub name: Vec<u16>,
    /// The groups with this name, counted from 1. At most one takes part in a match.
    pub groups: Vec<u32>,
}

#[derive(Debug)]
pub enum Node {
    /// Matches one character of the set.
    Set(CharSet),
    /// A class that mentions a Unicode property.
    PropertyClass {
        set: Rc<PropertySet>,
        has_strings: bool,
    },
    /// Matches the nodes in order, or from right to left inside a lookbehind.
    Sequence(Vec<Node>),
    Alternation(Vec<Node>),
    Capture {
        group: u32,
        body: Box<Node>,
    },
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        greedy: bool,
    },
    Lookaround {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
    /// Matches the text of whichever of `groups` participated, or else the empty string.
    Backreference {
        groups: Vec<u32>,
        ignore_case: bool,
    },
    Assertion(Assertion),
}

impl Node {
    /// Whether every match ends at the end of the subject.
    pub(crate) fn is_end_anchored(&self) -> bool {
        match self {
            Node::Assertion(assertion) => *assertion == Assertion::InputEnd,
            Node::Sequence(nodes) => nodes.last().is_some_and(Node::is_end_anchored),
            Node::Alternation(nodes) => nodes.iter().all(Node::is_end_anchored),
            Node::Capture { body, .. } => body.is_end_anchored(),
            _ => false,
        }
    }

    /// Returns the greatest number of characters in a match, if there is a known bound.
    pub(crate) fn get_max_length(&self) -> Option<usize> {
        match self {
            Node::Set(_) | Node::PropertyClass { has_strings: false, .. } => Some(1),
            Node::Assertion(_) | Node::Lookaround { .. } => Some(0),
            Node::Sequence(nodes) => nodes.iter().try_fold(0, |sum, node| node.get_max_length()?.checked_add(sum)),
            Node::Alternation(nodes) => nodes.iter().try_fold(0, |max, node| Some(node.get_max_length()?.max(max))),
            Node::Capture { body, .. } => body.get_max_length(),
            Node::Repeat { body, max, .. } => body.get_max_length()?.checked_mul((*max)? as usize),
            Node::PropertyClass { .. } | Node::Backreference { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assertion {
    InputStart,
    InputEnd,
    LineStart,
    LineEnd,
    /// With `folded`, U+017F and U+212A are word characters too.
    WordBoundary {
        negated: bool,
        folded: bool,
    },
}

/// A set of characters and strings. Operations on literals are evaluated while parsing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Literal characters and strings. No entry of `strings` has length 1.
    Literal {
        chars: CharSet,
        strings: BTreeSet<Vec<u32>>,
    },
    Property(Property),
    Complement(Box<Class>),
    Operation(SetOperator, Vec<Class>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Property {
    /// The text between the braces of `\p{…}`.
    pub name: String,
    /// `\P` with `u`, which takes the complement before ignoring case. With `v` it is a [`Class::Complement`].
    pub negated: bool,
    pub of_strings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetOperator {
    Union,
    Intersection,
    Difference,
}

impl Node {
    pub fn get_children(&self) -> &[Node] {
        match self {
            Node::Sequence(nodes) | Node::Alternation(nodes) => nodes,
            Node::Capture { body, .. } | Node::Repeat { body, .. } | Node::Lookaround { body, .. } => {
                std::slice::from_ref(body)
            }
            Node::Set(_) | Node::PropertyClass { .. } | Node::Backreference { .. } | Node::Assertion(_) => &[],
        }
    }

    /// Returns whether `test` holds for this node or a descendant.
    pub fn contains_node(&self, test: &mut impl FnMut(&Node) -> bool) -> bool {
        test(self) || self.get_children().iter().any(|child| child.contains_node(test))
    }

    /// Returns a lower bound on the number of code units that a match consumes.
    pub fn get_min_length(&self) -> usize {
        let lengths = self.get_children().iter().map(Node::get_min_length);
        match self {
            Node::Set(_) => 1,
            Node::PropertyClass { set, .. } => usize::from(!set.get_class().has_empty_string()),
            Node::Sequence(_) | Node::Capture { .. } => lengths.fold(0, usize::saturating_add),
            Node::Alternation(_) => lengths.min().unwrap_or(0),
            Node::Repeat { body, min, .. } => body.get_min_length().saturating_mul(*min as usize),
            Node::Lookaround { .. } | Node::Backreference { .. } | Node::Assertion(_) => 0,
        }
    }
}

impl Class {
    /// Returns whether the class may have a member that is not a single character.
    pub(crate) fn has_strings(&self) -> bool {
        match self {
            Class::Literal { strings, .. } => !strings.is_empty(),
            Class::Property(property) => property.of_strings,
            Class::Complement(_) => false,
            Class::Operation(SetOperator::Union, operands) => operands.iter().any(Class::has_strings),
            Class::Operation(SetOperator::Intersection, operands) => operands.iter().all(Class::has_strings),
            Class::Operation(SetOperator::Difference, operands) => operands[0].has_strings(),
        }
    }

    pub(crate) fn has_empty_string(&self) -> bool {
        match self {
            Class::Literal { strings, .. } => strings.first().is_some_and(Vec::is_empty),
            Class::Property(_) | Class::Complement(_) => false,
            Class::Operation(_, operands) => operands.iter().any(Class::has_empty_string),
        }
    }
}
