//! First sets: the code units that can occur next at a point in a pattern. The matcher uses them to skip alternatives
//! that must fail.

use crate::CharSet;
use crate::ast::{Assertion, Node};
use crate::subject::Unit;
use std::ops::BitOr;

/// The bit of every code unit above Latin-1.
pub(crate) const WIDE: usize = 256;
/// The bit of the end of the subject.
pub(crate) const END: usize = 257;

/// A set of code units: exact within Latin-1, and a superset above it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FirstSet([u64; 5]);

impl FirstSet {
    pub const ANY: FirstSet = FirstSet([u64::MAX; 5]);
    pub const NONE: FirstSet = FirstSet([0; 5]);

    pub fn from_char_set(set: &CharSet) -> FirstSet {
        let mut first_set = if set.has_above(0xFF) { FirstSet::NONE.with_unit(WIDE) } else { FirstSet::NONE };
        for (first, last) in set.get_ranges_up_to(0xFF) {
            for word in first / 64..=last / 64 {
                let below = |bit: u32| !u64::MAX.unbounded_shl(bit.saturating_sub(64 * word));
                first_set.0[word as usize] |= below(last + 1) & !below(first);
            }
        }
        first_set
    }

    /// Computes the first set of `node`, matched forwards and followed by `next`.
    pub fn from_node(node: &Node, next: FirstSet) -> FirstSet {
        match node {
            Node::Set(set) => FirstSet::from_char_set(set),
            Node::PropertyClass { set, .. } if !set.get_class().has_empty_string() => {
                FirstSet::from_char_set(set.get_first_chars())
            }
            Node::PropertyClass { .. } | Node::Backreference { .. } => FirstSet::ANY,
            Node::Sequence(terms) => FirstSet::from_terms(terms, next),
            Node::Alternation(choices) => {
                choices.iter().fold(FirstSet::NONE, |first_set, choice| first_set | FirstSet::from_node(choice, next))
            }
            Node::Repeat { body, min: 0, .. } => FirstSet::from_node(body, next) | next,
            Node::Repeat { body, .. } | Node::Capture { body, .. } => FirstSet::from_node(body, next),
            Node::Assertion(Assertion::InputEnd) => FirstSet::NONE.with_unit(END),
            Node::Assertion(_) | Node::Lookaround { .. } => next,
        }
    }

    /// Computes the first set of the sequence `terms`, matched forwards and followed by `next`.
    pub fn from_terms(terms: &[Node], next: FirstSet) -> FirstSet {
        let relevant = terms.iter().position(|term| matches!(term, Node::Set(_))).map_or(terms.len(), |i| i + 1);
        terms[..relevant].iter().rfold(next, |next, term| FirstSet::from_node(term, next))
    }

    /// Returns each Latin-1 character whose membership differs from that of the character before it, in order.
    #[cfg(feature = "native")]
    pub fn get_latin1_edges(&self) -> Vec<usize> {
        let mut edges = Vec::new();
        let mut carry = self.0[0] & 1;
        for (index, word) in self.0[..4].iter().enumerate() {
            let mut changes = word ^ (word << 1 | carry);
            carry = word >> 63;
            while changes != 0 {
                edges.push(64 * index + changes.trailing_zeros() as usize);
                changes &= changes - 1;
            }
        }
        edges
    }

    fn with_unit(mut self, bit: usize) -> FirstSet {
        self.0[bit / 64] |= 1 << (bit % 64);
        self
    }

    #[inline]
    pub fn contains(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 != 0
    }

    #[inline]
    pub fn accepts_unit<U: Unit>(&self, text: &[U], position: usize) -> bool {
        self.contains(text.get(position).map_or(END, |&unit| (unit.into() as usize).min(WIDE)))
    }

    pub fn overlaps(&self, other: &FirstSet) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}

impl BitOr for FirstSet {
    type Output = FirstSet;

    fn bitor(self, other: FirstSet) -> FirstSet {
        FirstSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}
