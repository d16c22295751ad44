//! Character classes, in both the classic and the `v`-mode grammar.

use super::escape::Operand;
use super::{Parser, Result, create_alternation, raise_syntax_error};
use crate::ast::{Class, Node, SetOperator};
use crate::property::PropertySet;
use crate::{CharSet, Flags, case};
use std::{cmp::Reverse, collections::BTreeSet};

const UNTERMINATED: &str = "Unterminated character class";

enum Member {
    Char(u32),
    Class(Operand),
}

impl Parser<'_> {
    /// Parses a class, after its `[`.
    pub(super) fn parse_class(&mut self) -> Result<Node> {
        let operand = self.parse_bracketed()?;
        Ok(self.create_class_node(operand))
    }

    fn parse_bracketed(&mut self) -> Result<Operand> {
        self.count_term()?;
        let negated = self.eat("^");
        let operand = if self.flags.contains(Flags::UNICODE_SETS) {
            self.with_nesting(Self::set_expression)?
        } else {
            self.parse_classic_members()?
        };
        if negated { operand.complement_operand() } else { Ok(operand) }
    }

    fn parse_classic_members(&mut self) -> Result<Operand> {
        let mut operands = Vec::new();
        while !self.eat("]") {
            let first = self.parse_classic_member()?;
            if self.is_at("-]") || !self.eat("-") {
                operands.push(self.parse_operand(first));
                continue;
            }
            match (first, self.parse_classic_member()?) {
                (Member::Char(first), Member::Char(last)) => operands.push(self.parse_range(first, last)?),
                _ if self.flags.is_unicode() => return raise_syntax_error("Invalid character class"),
                (first, last) => {
                    operands.extend([first, Member::Char('-'.into()), last].map(|m| self.parse_operand(m)))
                }
            }
        }
        Ok(Operand::combine_operands(SetOperator::Union, operands))
    }

    fn parse_classic_member(&mut self) -> Result<Member> {
        self.count_term()?;
        if !self.eat("\\") {
            return self.parse_character(UNTERMINATED).map(Member::Char);
        }
        if !self.flags.is_unicode()
            && let Some(c) = self.parse_control_escape(|c| c.is_ascii_digit() || *c == '_')
        {
            return Ok(Member::Char(c));
        }
        self.parse_escaped_member("-")
    }

    /// Parses an escape in a class, after its backslash. The characters in `punctuators` are identity escapes.
    fn parse_escaped_member(&mut self, punctuators: &str) -> Result<Member> {
        if let Some(operand) = self.parse_class_escape()? {
            Ok(Member::Class(operand))
        } else if self.eat("b") {
            Ok(Member::Char(0x08))
        } else if self.peek().is_some_and(|c| punctuators.contains(c)) {
            self.parse_character(UNTERMINATED).map(Member::Char)
        } else {
            self.parse_character_escape().map(Member::Char)
        }
    }

    fn set_expression(&mut self) -> Result<Operand> {
        let mut operands = Vec::new();
        while !self.eat("]") {
            let first = self.set_member()?;
            let operators = [("&&", SetOperator::Intersection), ("--", SetOperator::Difference)];
            if operands.is_empty()
                && let Some((text, operator)) = operators.into_iter().find(|(text, _)| self.is_at(text))
            {
                return self.set_operation(first, text, operator);
            }
            if !self.eat("-") {
                operands.push(self.parse_operand(first));
            } else if let (Member::Char(first), Member::Char(last)) = (first, self.set_member()?) {
                operands.push(self.parse_range(first, last)?);
            } else {
                return raise_syntax_error("Invalid character class");
            }
        }
        Ok(Operand::combine_operands(SetOperator::Union, operands))
    }

    fn set_operation(&mut self, first: Member, text: &str, operator: SetOperator) -> Result<Operand> {
        let mut operands = vec![self.parse_operand(first)];
        while !self.eat("]") {
            if self.is_at("&&&") || !self.eat(text) {
                return raise_syntax_error("Invalid set operation in character class");
            }
            let member = self.set_member()?;
            operands.push(self.parse_operand(member));
        }
        Ok(Operand::combine_operands(operator, operands))
    }

    fn set_member(&mut self) -> Result<Member> {
        if self.eat("[") {
            self.parse_bracketed().map(Member::Class)
        } else if self.eat("\\q{") {
            self.parse_strings().map(Member::Class)
        } else {
            self.set_character_or_escape()
        }
    }

    fn set_character_or_escape(&mut self) -> Result<Member> {
        self.count_term()?;
        if self.eat("\\") {
            return self.parse_escaped_member("&-!#%,:;<=>@`~");
        }
        let doubled = self.source.get(self.position) == self.source.get(self.position + 1);
        if self.peek().is_some_and(|c| "()[]{}/-|".contains(c) || doubled && "&!#$%*+,.:;<=>?@^`~".contains(c)) {
            return raise_syntax_error("Invalid character in character class");
        }
        self.parse_character(UNTERMINATED).map(Member::Char)
    }

    /// Parses the alternatives after `\q{`.
    fn parse_strings(&mut self) -> Result<Operand> {
        let mut singles = Vec::new();
        let mut strings = BTreeSet::new();
        loop {
            self.count_term()?;
            let mut string = Vec::new();
            while !matches!(self.peek(), Some('|' | '}')) {
                let Member::Char(c) = self.set_character_or_escape()? else {
                    return raise_syntax_error("Invalid escape");
                };
                string.push(if self.ignores_case() { case::canonicalize(c, true) } else { c });
            }
            match string[..] {
                [c] => singles.push((c, c)),
                _ => drop(strings.insert(string)),
            }
            if !self.eat("|") && self.eat("}") {
                let chars = self.apply_case_closure(CharSet::from_ranges(singles));
                return Ok(Operand { has_strings: !strings.is_empty(), class: Class::Literal { chars, strings } });
            }
        }
    }

    fn parse_operand(&self, member: Member) -> Operand {
        match member {
            Member::Char(c) => self.apply_case_closure(CharSet::from_range(c, c)).into(),
            Member::Class(operand) => operand,
        }
    }

    fn parse_range(&self, first: u32, last: u32) -> Result<Operand> {
        if first > last {
            return raise_syntax_error("Range out of order in character class");
        }
        Ok(self.apply_case_closure(CharSet::from_range(first, last)).into())
    }

    pub(super) fn create_class_node(&self, operand: Operand) -> Node {
        match operand.class {
            Class::Literal { chars, strings } if strings.is_empty() => Node::Set(chars),
            Class::Literal { chars, strings } => {
                let spell =
                    |string: Vec<u32>| Node::Sequence(string.into_iter().map(|c| self.create_literal(c)).collect());
                let mut choices: Vec<_> = strings.into_iter().map(spell).chain([Node::Set(chars)]).collect();
                choices.sort_by_cached_key(|choice| Reverse(choice.get_min_length()));
                create_alternation(choices)
            }
            class => {
                let has_strings = class.has_strings();
                Node::PropertyClass { set: PropertySet::get_shared(class, self.ignores_case()), has_strings }
            }
        }
    }
}

impl Operand {
    pub(super) fn complement_operand(self) -> Result<Operand> {
        match self.class {
            _ if self.has_strings => raise_syntax_error("Negated character class may contain strings"),
            Class::Literal { chars, .. } => Ok(chars.complement().into()),
            class => Ok(Operand { class: Class::Complement(Box::new(class)), has_strings: false }),
        }
    }

    pub(super) fn combine_operands(operator: SetOperator, operands: Vec<Operand>) -> Operand {
        let has_strings = match operator {
            SetOperator::Union => operands.iter().any(|operand| operand.has_strings),
            SetOperator::Intersection => operands.iter().all(|operand| operand.has_strings),
            SetOperator::Difference => operands[0].has_strings,
        };
        let classes: Vec<_> = operands.into_iter().map(|operand| operand.class).collect();
        let class = evaluate_class(operator, &classes).unwrap_or(Class::Operation(operator, classes));
        Operand { class, has_strings }
    }
}

/// Applies `operator` to `operands`, or returns `None` unless all of them are literal.
fn evaluate_class(operator: SetOperator, operands: &[Class]) -> Option<Class> {
    let literals = operands.iter().map(|class| match class {
        Class::Literal { chars, strings } => Some((chars, strings)),
        Class::Property(_) | Class::Complement(_) | Class::Operation(..) => None,
    });
    let literals: Vec<_> = literals.collect::<Option<_>>()?;
    let union = |literals: &[(&CharSet, &BTreeSet<Vec<u32>>)]| {
        let chars = CharSet::from_ranges(literals.iter().flat_map(|literal| literal.0.get_ranges()).copied());
        (chars, literals.iter().flat_map(|literal| literal.1).cloned().collect::<BTreeSet<_>>())
    };
    let (chars, strings) = match operator {
        SetOperator::Union => union(&literals),
        SetOperator::Intersection => literals.iter().fold(union(&literals[..1]), |(chars, strings), next| {
            (chars.difference(&next.0.complement()), &strings & next.1)
        }),
        SetOperator::Difference => {
            let (chars, strings) = union(&literals[1..]);
            (literals[0].0.difference(&chars), literals[0].1 - &strings)
        }
    };
    Some(Class::Literal { chars, strings })
}
