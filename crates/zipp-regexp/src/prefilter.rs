//! Rules out starting positions without running the matcher.
//!
//! Invariant: never rules out a position where the pattern matches. Lookarounds and most
//! assertions are therefore taken to succeed.

use crate::CharSet;
use crate::ast::{Assertion, Node};
use crate::subject::{Subject, Unit};
use memchr::memmem::Finder;

/// The number of leading code units that are examined.
const WINDOW: u32 = u8::BITS;
/// The index in [`Window::allowed`] of every code unit above Latin-1.
pub(crate) const WIDE: usize = 256;
/// The number of nodes that the analysis visits before it assumes that the remaining ones match anything.
const BUDGET: u32 = 20_000;

/// The subject length below which a scalar search is faster than setting up a vector search.
const SHORT_TEXT: usize = 40;

/// An offset in a match, and the estimated fraction of typical text that it accepts.
#[cfg(feature = "native")]
pub(crate) type Scanned = (u8, f32);

struct RequiredLiteral {
    finder: Box<Finder<'static>>,
    /// Whether every match starts with the literal.
    is_prefix: bool,
}

pub(crate) struct Prefilter {
    /// The window for position 0, if the pattern has a `^` that matches only there.
    at_start: Option<Box<Window>>,
    /// The window for the other positions, or `None` if the pattern is anchored.
    after_start: Option<Window>,
    /// The longest Latin-1 text that every match contains.
    literal: Option<RequiredLiteral>,
    min_length: usize,
    /// The Latin-1 characters that a match can start with, if there are at most three.
    first_bytes: Option<[u8; 3]>,
}

impl Prefilter {
    pub fn new(root: &Node, unicode: bool) -> Prefilter {
        let has_anchor = root.contains_node(&mut |node| matches!(node, Node::Assertion(Assertion::InputStart)));
        let elsewhere = Window::analyze(root, unicode, false);
        Prefilter {
            first_bytes: elsewhere.as_ref().and_then(Window::get_first_bytes),
            at_start: if has_anchor { Window::analyze(root, unicode, true).map(Box::new) } else { None },
            literal: elsewhere.as_ref().and_then(|_| find_required_literal(root)),
            after_start: elsewhere,
            min_length: root.get_min_length(),
        }
    }

    /// Returns whether a match may start at `position`.
    #[inline(always)]
    pub fn accepts_position<U: Unit>(&self, text: &[U], position: usize) -> bool {
        let window = self.at_start.as_deref().filter(|_| position == 0).or(self.after_start.as_ref());
        text.len() - position >= self.min_length
            && window.is_some_and(|window| window.accepts_position(&text[position..]))
    }

    /// Returns whether `text` may contain a match. It reads no further than the end of the first match.
    pub fn may_occur<U: Unit>(&self, text: &[U]) -> bool {
        match (&self.literal, U::to_subject(text)) {
            (Some(RequiredLiteral { finder, is_prefix: false }), Subject::Latin1(bytes))
                if bytes.len() >= SHORT_TEXT =>
            {
                finder.find(bytes).is_some()
            }
            _ => true,
        }
    }

    /// Returns the minimum distance from the end of the text at which a match can start, except at position 0.
    #[cfg(feature = "native")]
    pub fn get_lookahead_length(&self) -> usize {
        self.after_start.as_ref().map_or(usize::MAX, |window| self.min_length.max(window.length))
    }

    /// Returns the minimum text length for which [`Prefilter::may_occur`] is more selective than the native code's
    /// scan.
    #[cfg(feature = "native")]
    pub fn get_min_profitable_length<U: Unit>(&self) -> usize {
        if size_of::<U>() == 1 && matches!(self.literal, Some(RequiredLiteral { is_prefix: false, .. })) {
            SHORT_TEXT
        } else {
            usize::MAX
        }
    }

    /// Returns whether a match can start only at position 0.
    pub fn is_anchored(&self) -> bool {
        self.after_start.is_none()
    }

    /// Returns each code unit's bit set of offsets that accept it, and the most selective offsets, best first.
    #[cfg(feature = "native")]
    pub fn get_scanned_offsets(&self) -> Option<(&[u8; WIDE + 1], Vec<Scanned>)> {
        let window = self.after_start.as_ref()?;
        let weight = |mask: u8| {
            (0..=255).filter(|&byte| window.get_offsets(byte) & mask == mask).map(get_frequency).sum::<u32>()
        };
        let mut offsets: Vec<u8> = (0..window.length as u8).collect();
        offsets.sort_by_cached_key(|offset| weight(1 << offset));
        let best = offsets.into_iter().take(3).map(|offset| (offset, weight(1 << offset) as f32 / weight(0) as f32));
        Some((&window.allowed, best.collect()))
    }

    /// Returns the first position at or after `position` at which a match may start.
    #[inline]
    pub fn next<U: Unit>(&self, text: &[U], mut position: usize) -> Option<usize> {
        if position == 0 && self.accepts_position(text, 0) {
            return Some(0);
        }
        let window = self.after_start.as_ref()?;
        let last = text.len().checked_sub(self.min_length)?;
        while position <= last {
            position += match (&self.literal, U::to_subject(&text[position..])) {
                (Some(RequiredLiteral { finder, is_prefix: true }), Subject::Latin1(bytes)) => finder.find(bytes)?,
                (_, Subject::Latin1(bytes)) if let Some([a, b, c]) = self.first_bytes => {
                    memchr::memchr3(a, b, c, bytes)?
                }
                _ if window.length == 0 => 0,
                _ => text[position..].iter().position(|&unit| window.get_offsets(unit) & 1 != 0)?,
            };
            if position <= last && window.accepts_position(&text[position..]) {
                return Some(position);
            }
            position += 1;
        }
        None
    }
}

/// Returns the approximate relative frequency of `byte` in prose and source code.
fn get_frequency(byte: u8) -> u32 {
    match byte {
        b' ' | b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' => 6,
        b'a'..=b'z' | b'0'..=b'9' => 2,
        b'\n' | b'!'..=b'~' => 1,
        _ => 0,
    }
}

/// The code units that can occur at each of the first offsets of a match.
struct Window {
    /// For each code unit, a bit for each offset that allows it.
    allowed: [u8; WIDE + 1],
    /// The number of offsets that every match covers.
    length: usize,
}

impl Window {
    /// Computes the window of `root`, or returns `None` if it cannot match.
    fn analyze(root: &Node, unicode: bool, at_start: bool) -> Option<Window> {
        let mut analysis = Analysis { allowed: [0; WIDE + 1], unconstrained: 0, unicode, at_start, budget: BUDGET };
        let ends = analysis.visit_node(root, 1);
        let allowed = analysis.allowed.map(|offsets| offsets | analysis.unconstrained);
        (ends != 0).then(|| Window { allowed, length: ends.trailing_zeros() as usize })
    }

    #[inline]
    fn get_first_bytes(&self) -> Option<[u8; 3]> {
        let bytes: Vec<u8> = (0..=255).filter(|&byte| self.get_offsets(byte) & 1 != 0).take(4).collect();
        let is_profitable = self.length > 0
            && (1..=3).contains(&bytes.len())
            && bytes.iter().copied().map(get_frequency).sum::<u32>() < 6;
        is_profitable.then(|| std::array::from_fn(|index| bytes[index % bytes.len()]))
    }

    fn get_offsets<U: Unit>(&self, unit: U) -> u8 {
        self.allowed[(unit.into() as usize).min(WIDE)]
    }

    #[inline]
    fn accepts_position<U: Unit>(&self, text: &[U]) -> bool {
        let Some(head) = text.get(..self.length) else { return false };
        head.iter().take(4).enumerate().all(|(offset, &unit)| self.get_offsets(unit) >> offset & 1 != 0)
    }
}

/// A set of offsets from the start of a match, one bit each.
type Offsets = u16;
/// The bit that represents every offset beyond the window.
const BEYOND: Offsets = 1 << WINDOW;

fn advance(offsets: Offsets) -> Offsets {
    (offsets & !BEYOND) << 1 | offsets & BEYOND
}

struct Analysis {
    allowed: [u8; WIDE + 1],
    /// Offsets that allow every code unit.
    unconstrained: u8,
    unicode: bool,
    at_start: bool,
    budget: u32,
}

impl Analysis {
    /// Records what `node` can consume when it starts at one of `starts`, and returns where it can end.
    fn visit_node(&mut self, node: &Node, starts: Offsets) -> Offsets {
        if starts & !BEYOND == 0 {
            return starts;
        }
        if self.budget == 0 {
            return self.visit_any(starts);
        }
        self.budget -= 1;
        match node {
            Node::Set(set) => self.visit_character(set, starts),
            Node::PropertyClass { set, has_strings } if !set.get_class().has_empty_string() => {
                let ends = self.visit_character(set.get_first_chars(), starts);
                if *has_strings { self.visit_any(ends) } else { ends }
            }
            Node::PropertyClass { .. } | Node::Backreference { .. } => self.visit_any(starts),
            Node::Sequence(terms) => terms.iter().fold(starts, |offsets, term| self.visit_node(term, offsets)),
            Node::Alternation(choices) => choices.iter().fold(0, |ends, choice| ends | self.visit_node(choice, starts)),
            Node::Capture { body, .. } => self.visit_node(body, starts),
            Node::Repeat { body, min, max, .. } => {
                // The set of offsets reaches a fixed point within this many iterations.
                let rounds = |count: u32| 0..count.min(WINDOW + 1);
                let mut ends = rounds(*min).fold(starts, |offsets, _| self.visit_node(body, offsets));
                let mut fresh = ends;
                for _ in rounds(max.map_or(u32::MAX, |max| max - min)) {
                    fresh = self.visit_node(body, fresh) & !ends;
                    ends |= fresh;
                }
                ends
            }
            Node::Assertion(Assertion::InputStart) => starts & Offsets::from(self.at_start),
            Node::Assertion(_) | Node::Lookaround { .. } => starts,
        }
    }

    fn visit_character(&mut self, set: &CharSet, starts: Offsets) -> Offsets {
        for (first, last) in set.get_ranges_up_to(0xFF) {
            for offsets in self.allowed[first as usize..=last as usize].iter_mut() {
                *offsets |= starts as u8;
            }
        }
        if set.has_above(0xFF) {
            self.allowed[WIDE] |= starts as u8;
        }
        let mut ends = advance(starts);
        if self.unicode && set.has_above(0xFFFF) {
            self.allowed[WIDE] |= ends as u8;
            ends |= advance(ends);
        }
        ends
    }

    /// Records a match of arbitrary text at `starts`, and returns where it can end.
    fn visit_any(&mut self, starts: Offsets) -> Offsets {
        let onwards = Offsets::MAX << starts.trailing_zeros() & (BEYOND | (BEYOND - 1));
        self.unconstrained |= onwards as u8;
        onwards
    }
}

fn find_required_literal(root: &Node) -> Option<RequiredLiteral> {
    /// Appends the bytes that every match has, starting a new run at each gap.
    fn collect(node: &Node, runs: &mut Vec<Vec<u8>>) {
        match node {
            Node::Set(set) if let (Some(c @ ..=0xFF), Some(run)) = (set.get_single(), runs.last_mut()) => {
                run.push(c as u8)
            }
            Node::Sequence(_) | Node::Capture { .. } => {
                for child in node.get_children().iter() {
                    collect(child, runs);
                }
            }
            Node::Assertion(_) | Node::Lookaround { .. } => {}
            _ => runs.push(Vec::new()),
        }
    }
    let mut runs = vec![Vec::new()];
    collect(root, &mut runs);
    // A prefix also locates the match, so it is preferred to a longer literal.
    let (index, run) = runs
        .iter()
        .enumerate()
        .filter(|(_, run)| !run.is_empty())
        .max_by_key(|(index, run)| (*index == 0, run.len()))?;
    Some(RequiredLiteral { finder: Box::new(Finder::new(run).into_owned()), is_prefix: index == 0 })
}
