//! Turns a pattern into an AST, with Annex B's extensions, and reports the first error.
//!
//! What `\2` and `\k` mean depends on groups that may come later, so a pattern that has them is
//! parsed twice.

mod class;
mod escape;

use crate::ast::{Assertion, GroupName, Node, Pattern};
use crate::subject::join_surrogates;
use crate::{CharSet, Error, Flags, MAX_GROUPS, MAX_NESTING, MAX_TERMS, case};
use std::{collections::BTreeMap, ops::Range};

type Result<T> = std::result::Result<T, Error>;

fn raise_syntax_error<T>(reason: &'static str) -> Result<T> {
    Err(Error::Syntax(reason))
}

pub(crate) fn parse(source: &[u16], flags: Flags) -> Result<Pattern> {
    let mut parser = Parser { source, flags, ..Parser::default() };
    let mut root = parser.parse_pattern()?;
    if parser.needs_groups {
        parser = Parser { source, flags, all_groups: Some(parser.groups), ..Parser::default() };
        root = parser.parse_pattern()?;
    }
    let mut names: Vec<_> =
        parser.groups.by_name.into_iter().map(|(name, groups)| GroupName { name, groups }).collect();
    names.sort_unstable_by_key(|name| name.groups[0]);
    Ok(Pattern { root, group_count: parser.groups.count, names })
}

#[derive(Default)]
struct Groups {
    count: u32,
    by_name: BTreeMap<Vec<u16>, Vec<u32>>,
}

#[derive(Default)]
struct Parser<'a> {
    source: &'a [u16],
    position: usize,
    /// The flags, as changed by the enclosing modifiers.
    flags: Flags,
    /// The groups opened so far.
    groups: Groups,
    /// The first pass's `groups`, during the second.
    all_groups: Option<Groups>,
    needs_groups: bool,
    /// For each open disjunction, the groups in its finished alternatives, whose names are free again.
    finished_alternatives: Vec<Range<u32>>,
    /// The nesting depth at `position`.
    depth: u32,
    /// The number of groups that backreferences refer to. A duplicate name counts each of its groups.
    referenced: usize,
    /// The number of alternatives, terms and class members parsed so far.
    term_count: usize,
}

impl Parser<'_> {
    fn parse_pattern(&mut self) -> Result<Node> {
        let root = self.parse_disjunction()?;
        if self.position < self.source.len() { raise_syntax_error("Unmatched ')'") } else { Ok(root) }
    }

    /// Runs `parse` one level deeper.
    fn with_nesting<T>(&mut self, parse: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let parsed = if self.depth > MAX_NESTING { Err(Error::TooDeep) } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    fn count_term(&mut self) -> Result<()> {
        self.term_count += 1;
        if self.term_count > MAX_TERMS { Err(Error::TooLarge) } else { Ok(()) }
    }

    fn parse_disjunction(&mut self) -> Result<Node> {
        let first_group = self.groups.count + 1;
        let mut alternatives = Vec::new();
        loop {
            self.finished_alternatives.push(first_group..self.groups.count + 1);
            alternatives.push(self.parse_alternative()?);
            self.finished_alternatives.pop();
            if !self.eat("|") {
                break;
            }
        }
        Ok(create_alternation(alternatives))
    }

    fn parse_alternative(&mut self) -> Result<Node> {
        self.count_term()?;
        let mut terms = Vec::new();
        while !matches!(self.peek(), None | Some('|' | ')')) {
            match self.parse_term()? {
                Node::Sequence(inner) => terms.extend(inner),
                term => terms.push(term),
            }
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Node::Sequence(terms) })
    }

    fn parse_term(&mut self) -> Result<Node> {
        self.count_term()?;
        // Most terms are a letter or a digit without a quantifier.
        if let Some(c) = self.peek().filter(char::is_ascii_alphanumeric)
            && !matches!(self.source.get(self.position + 1), Some(&next) if b"*+?{".map(u16::from).contains(&next))
        {
            self.position += 1;
            return Ok(self.create_literal(c.into()));
        }
        if let Some(assertion) = self.parse_assertion() {
            return Ok(Node::Assertion(assertion));
        }
        let looks = [("(?=", false, false), ("(?!", false, true), ("(?<=", true, false), ("(?<!", true, true)];
        let atom = if let Some((_, behind, negated)) = looks.into_iter().find(|look| self.eat(look.0)) {
            let look = Node::Lookaround { body: Box::new(self.parse_group_body()?), behind, negated };
            if behind || self.flags.is_unicode() {
                return Ok(look);
            }
            look
        } else {
            self.parse_atom()?
        };
        let Some((min, max)) = self.parse_quantifier()? else { return Ok(atom) };
        Ok(Node::Repeat { body: Box::new(atom), min, max, greedy: !self.eat("?") })
    }

    fn parse_assertion(&mut self) -> Option<Assertion> {
        let multiline = self.flags.contains(Flags::MULTILINE);
        let folded = self.ignores_case() && self.flags.is_unicode();
        let assertions = [
            ("^", if multiline { Assertion::LineStart } else { Assertion::InputStart }),
            ("$", if multiline { Assertion::LineEnd } else { Assertion::InputEnd }),
            ("\\b", Assertion::WordBoundary { negated: false, folded }),
            ("\\B", Assertion::WordBoundary { negated: true, folded }),
        ];
        assertions.into_iter().find(|(text, _)| self.eat(text)).map(|(_, assertion)| assertion)
    }

    fn parse_quantifier(&mut self) -> Result<Option<(u32, Option<u32>)>> {
        let short = [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))];
        if let Some((_, bounds)) = short.into_iter().find(|(text, _)| self.eat(text)) {
            return Ok(Some(bounds));
        }
        let bounds = self.try_parse(|parser| {
            parser.eat("{").then_some(())?;
            let min = parser.parse_number(10, usize::MAX)?;
            let max = if parser.eat(",") { parser.parse_number(10, usize::MAX) } else { Some(min) };
            parser.eat("}").then_some((min, max))
        });
        match bounds {
            Some((min, Some(max))) if min > max => raise_syntax_error("numbers out of order in {} quantifier"),
            _ => Ok(bounds),
        }
    }

    fn parse_atom(&mut self) -> Result<Node> {
        if self.parse_quantifier()?.is_some() {
            return raise_syntax_error("Nothing to repeat");
        }
        if self.eat("(") {
            self.parse_group()
        } else if self.eat("[") {
            self.parse_class()
        } else if self.eat("\\") {
            self.parse_atom_escape()
        } else if self.eat(".") {
            let excluded =
                if self.flags.contains(Flags::DOT_ALL) { CharSet::default() } else { CharSet::line_terminators() };
            Ok(Node::Set(excluded.complement()))
        } else if self.flags.is_unicode() && matches!(self.peek(), Some('{' | '}' | ']')) {
            raise_syntax_error("Lone quantifier brackets")
        } else {
            let c = self.parse_character("Unexpected end of pattern")?;
            Ok(self.create_literal(c))
        }
    }

    fn parse_group(&mut self) -> Result<Node> {
        let name = if self.eat("?<") {
            Some(self.parse_group_name()?)
        } else if self.eat("?") {
            return self.parse_modified_group();
        } else {
            None
        };
        self.groups.count += 1;
        let group = self.groups.count;
        if group > MAX_GROUPS {
            return Err(Error::TooLarge);
        }
        if let Some(name) = name {
            let same_name_groups = self.groups.by_name.entry(name).or_default();
            // Earlier groups of this name are mutually exclusive with the last one, so checking that one suffices.
            if same_name_groups
                .last()
                .is_some_and(|last| !self.finished_alternatives.iter().any(|free| free.contains(last)))
            {
                return raise_syntax_error("Duplicate capture group name");
            }
            same_name_groups.push(group);
        }
        Ok(Node::Capture { group, body: Box::new(self.parse_group_body()?) })
    }

    /// Parses `(?:…)` or `(?i-ms:…)`, after the `?`.
    fn parse_modified_group(&mut self) -> Result<Node> {
        let mut unused = Flags::IGNORE_CASE | Flags::MULTILINE | Flags::DOT_ALL;
        let added = self.parse_modifiers(&mut unused);
        let removed = self.eat("-").then(|| self.parse_modifiers(&mut unused));
        if removed.is_some_and(|removed| (added | removed).is_empty()) || !self.eat(":") {
            return raise_syntax_error("Invalid group");
        }
        let outer = self.flags;
        self.flags = (outer | added) - removed.unwrap_or_default();
        let body = self.parse_group_body();
        self.flags = outer;
        body
    }

    fn parse_modifiers(&mut self, unused: &mut Flags) -> Flags {
        let before = *unused;
        while let Some(flag) = self.peek().and_then(|c| Flags::from_letter(c.into())).filter(|f| unused.contains(*f)) {
            unused.remove(flag);
            self.position += 1;
        }
        before - *unused
    }

    fn parse_group_body(&mut self) -> Result<Node> {
        let body = self.with_nesting(Self::parse_disjunction)?;
        if self.eat(")") { Ok(body) } else { raise_syntax_error("Unterminated group") }
    }

    fn ignores_case(&self) -> bool {
        self.flags.contains(Flags::IGNORE_CASE)
    }

    fn apply_case_closure(&self, set: CharSet) -> CharSet {
        if self.ignores_case() { case::compute_case_closure(&set, self.flags.is_unicode()) } else { set }
    }

    fn create_literal(&self, c: u32) -> Node {
        Node::Set(self.apply_case_closure(CharSet::from_range(c, c)))
    }

    /// Returns the next code unit as a `char`. A surrogate is returned as U+FFFD.
    fn peek(&self) -> Option<char> {
        self.source.get(self.position).map(|&unit| char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn is_at(&self, text: &str) -> bool {
        text.bytes().enumerate().all(|(i, byte)| self.source.get(self.position + i) == Some(&byte.into()))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is_at(text);
        if found {
            self.position += text.len();
        }
        found
    }

    /// Consumes a character, or fails with `at_end`.
    fn parse_character(&mut self, at_end: &'static str) -> Result<u32> {
        self.next(self.flags.is_unicode()).ok_or(Error::Syntax(at_end))
    }

    fn next(&mut self, join_pairs: bool) -> Option<u32> {
        let unit = u32::from(*self.source.get(self.position)?);
        let trail = self.source.get(self.position + 1).filter(|_| join_pairs);
        let pair = trail.and_then(|&trail| join_surrogates(unit, trail.into()));
        self.position += 1 + usize::from(pair.is_some());
        pair.or(Some(unit))
    }

    /// Consumes from one to `max_digits` digits. The value saturates.
    fn parse_number(&mut self, radix: u32, max_digits: usize) -> Option<u32> {
        let mut value = None::<u32>;
        for _ in 0..max_digits {
            let Some(digit) = self.peek().and_then(|c| c.to_digit(radix)) else { break };
            value = Some(value.unwrap_or(0).saturating_mul(radix).saturating_add(digit));
            self.position += 1;
        }
        value
    }

    /// Consumes nothing unless `parse` succeeds.
    fn try_parse<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.position;
        let parsed = parse(self);
        if parsed.is_none() {
            self.position = start;
        }
        parsed
    }
}

/// Creates an alternation. Adjacent single-character alternatives are merged into a set, which needs no backtracking.
fn create_alternation(alternatives: Vec<Node>) -> Node {
    let mut merged = Vec::new();
    let mut alternatives = alternatives.into_iter().peekable();
    while let Some(mut node) = alternatives.next() {
        if let Node::Set(set) = &mut node {
            let mut ranges = set.get_ranges().to_vec();
            while let Some(Node::Set(next)) = alternatives.next_if(|next| matches!(next, Node::Set(_))) {
                ranges.extend(next.get_ranges());
            }
            *set = CharSet::from_ranges(ranges);
        }
        merged.push(node);
    }
    if merged.len() == 1 { merged.remove(0) } else { Node::Alternation(merged) }
}
