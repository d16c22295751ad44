//! Escape sequences and group names. Each method starts after the backslash.

use super::{Parser, Result, raise_syntax_error};
use crate::ast::{Class, Node, Property};
use crate::subject::join_surrogates;
use crate::{CharSet, Error, Flags, MAX_TERMS, property};
use unicode_id_start::{is_id_continue, is_id_start};

/// A class, and whether the grammar counts it as one that may contain strings.
pub(super) struct Operand {
    pub class: Class,
    pub has_strings: bool,
}

impl From<CharSet> for Operand {
    fn from(chars: CharSet) -> Operand {
        Operand { class: Class::Literal { chars, strings: Default::default() }, has_strings: false }
    }
}

impl Parser<'_> {
    pub(super) fn parse_atom_escape(&mut self) -> Result<Node> {
        if let Some(groups) = self.parse_backreference()? {
            self.referenced += groups.len();
            if self.referenced > MAX_TERMS {
                return Err(Error::TooLarge);
            }
            return Ok(Node::Backreference { groups, ignore_case: self.ignores_case() });
        }
        if let Some(operand) = self.parse_class_escape()? {
            return Ok(self.create_class_node(operand));
        }
        let c = self.parse_character_escape()?;
        Ok(self.create_literal(c))
    }

    fn parse_backreference(&mut self) -> Result<Option<Vec<u32>>> {
        if !matches!(self.peek(), Some('1'..='9' | 'k')) {
            return Ok(None);
        }
        let Some(count) = self.all_groups.as_ref().map(|groups| groups.count) else {
            self.needs_groups = true;
            self.position += 1;
            return Ok(Some(Vec::new()));
        };
        if !(self.has_named_references() && self.eat("k<")) {
            let group = self.try_parse(|parser| parser.parse_number(10, usize::MAX).filter(|group| *group <= count));
            return Ok(group.map(|group| vec![group]));
        }
        let name = self.parse_group_name()?;
        match self.all_groups.as_ref().and_then(|groups| groups.by_name.get(&name)) {
            Some(groups) => Ok(Some(groups.clone())),
            None => raise_syntax_error("Invalid named capture referenced"),
        }
    }

    fn has_named_references(&self) -> bool {
        self.flags.is_unicode() || self.all_groups.as_ref().is_some_and(|groups| !groups.by_name.is_empty())
    }

    /// Parses `\d`, `\s`, `\w`, `\p{…}` or one of their complements.
    pub(super) fn parse_class_escape(&mut self) -> Result<Option<Operand>> {
        let Some(letter) = self.peek() else { return Ok(None) };
        let start = self.position;
        self.position += 1;
        let mut operand: Operand = match letter.to_ascii_lowercase() {
            'd' => CharSet::digits().into(),
            's' => CharSet::white_space().into(),
            'w' => self.apply_case_closure(CharSet::word()).into(),
            'p' if self.flags.is_unicode() => self.parse_property()?,
            _ => {
                self.position = start;
                return Ok(None);
            }
        };
        Ok(Some(match &mut operand.class {
            _ if letter.is_ascii_lowercase() => operand,
            Class::Property(property) if self.flags.contains(Flags::UNICODE) => {
                property.negated = true;
                operand
            }
            _ => operand.complement_operand()?,
        }))
    }

    fn parse_property(&mut self) -> Result<Operand> {
        let mut name = String::new();
        let opened = self.eat("{");
        while let Some(c) = self.peek().filter(|c| c.is_ascii_alphanumeric() || "_=".contains(*c)) {
            name.push(c);
            self.position += 1;
        }
        // regress does not have this alias.
        if name == "WSpace" {
            name = "White_Space".into();
        }
        match property::lookup(&name) {
            Some(of_strings)
                if opened && self.eat("}") && (!of_strings || self.flags.contains(Flags::UNICODE_SETS)) =>
            {
                Ok(Operand {
                    class: Class::Property(Property { name, negated: false, of_strings }),
                    has_strings: of_strings,
                })
            }
            _ => raise_syntax_error("Invalid property name"),
        }
    }

    pub(super) fn parse_character_escape(&mut self) -> Result<u32> {
        let unicode = self.flags.is_unicode();
        let controls = [("t", 0x09), ("n", 0x0A), ("v", 0x0B), ("f", 0x0C), ("r", 0x0D)];
        if let Some((_, c)) = controls.into_iter().find(|(text, _)| self.eat(text)) {
            return Ok(c);
        }
        let escaped = self.try_parse(|parser| match parser.peek()? {
            'c' => parser.parse_control_escape(|c| c.is_ascii_alphabetic()),
            'x' => parser.eat("x").then(|| parser.parse_hex(2))?,
            'u' => parser.parse_unicode_escape(unicode),
            '0' if unicode => (parser.eat("0") && parser.parse_number(10, 1).is_none()).then_some(0),
            '0'..='3' if !unicode => parser.parse_number(8, 3),
            '4'..='7' if !unicode => parser.parse_number(8, 2),
            _ => None,
        });
        if let Some(c) = escaped {
            return Ok(c);
        }
        self.needs_groups |= self.is_at("k");
        match self.peek() {
            Some(c) if unicode && !"^$\\.*+?()[]{}|/".contains(c) => raise_syntax_error("Invalid escape"),
            Some('k') if self.has_named_references() => raise_syntax_error("Invalid named reference"),
            Some('c') => Ok('\\'.into()),
            _ => self.parse_character("\\ at end of pattern"),
        }
    }

    pub(super) fn parse_control_escape(&mut self, allowed: fn(&char) -> bool) -> Option<u32> {
        self.try_parse(|parser| {
            parser.eat("c").then_some(())?;
            parser.peek().filter(allowed)?;
            parser.next(false).map(|letter| letter % 32)
        })
    }

    fn parse_hex(&mut self, digits: usize) -> Option<u32> {
        let end = self.position + digits;
        self.parse_number(16, digits).filter(|_| self.position == end)
    }

    fn parse_unicode_escape(&mut self, unicode: bool) -> Option<u32> {
        if unicode && self.eat("u{") {
            return self.parse_number(16, usize::MAX).filter(|c| *c <= char::MAX.into() && self.eat("}"));
        }
        let unit = self.eat("u").then(|| self.parse_hex(4))??;
        let pair = self
            .try_parse(|parser| join_surrogates(unit, (unicode && parser.eat("\\u")).then(|| parser.parse_hex(4))??));
        pair.or(Some(unit))
    }

    /// Parses a group name after its `<`, including the `>`.
    pub(super) fn parse_group_name(&mut self) -> Result<Vec<u16>> {
        let mut name = String::new();
        while name.is_empty() || !self.eat(">") {
            let c = if self.eat("\\") { self.parse_unicode_escape(true) } else { self.next(true) };
            let allowed = |&c: &char| match c {
                '$' | '_' => true,
                _ if name.is_empty() => is_id_start(c),
                _ => is_id_continue(c) || matches!(c, '\u{200C}' | '\u{200D}'),
            };
            name.push(c.and_then(char::from_u32).filter(allowed).ok_or(Error::Syntax("Invalid capture group name"))?);
        }
        Ok(name.encode_utf16().collect())
    }
}
