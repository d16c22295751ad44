//! Builds the result of `replace` and `replaceAll`.

use super::search::index_of;
use smallvec::SmallVec;
use std::ops::Range;
use zipp_vm::string::Flat;
use zipp_vm::*;

/// What a match is replaced by.
#[derive(Clone, Copy)]
pub(super) enum Replacement {
    Function(Value),
    Text(Str),
}

impl Replacement {
    pub fn from_argument(cx: &mut Context, value: Value) -> JsResult<Replacement> {
        if value.is_callable() { Ok(Replacement::Function(value)) } else { value.to_string(cx).map(Replacement::Text) }
    }
}

/// A reference to part of a match. Group 0 is all of it.
pub(super) enum Group<'a> {
    Numbered(usize),
    Named(Units<'a>),
}

enum Part {
    Literal(Range<usize>),
    Before,
    After,
    Numbered(usize),
    Named(Range<usize>),
}

/// A replacement string, with its `$` patterns found once: <https://tc39.es/ecma262/#sec-getsubstitution>.
pub(super) struct Template {
    text: Flat,
    parts: SmallVec<Part, 4>,
}

impl Template {
    /// Whether a replacement stands only for itself.
    #[inline(always)]
    pub fn is_literal(cx: &mut Context, text: Str) -> bool {
        text.to_flat(cx).as_units().find(0, |unit| unit == u16::from(b'$')).is_none()
    }

    #[inline(always)]
    pub fn new(cx: &mut Context, text: Str, group_count: usize, has_names: bool) -> Template {
        let mut template = Template { text: text.to_flat(cx), parts: SmallVec::new() };
        Template::split(template.text.as_units(), group_count, has_names, &mut template.parts);
        template
    }

    fn split(text: Units, group_count: usize, has_names: bool, parts: &mut SmallVec<Part, 4>) {
        let mut copied = 0;
        let mut from = 0;
        let digit =
            |at: usize| text.get(at).filter(|unit| (0x30..=0x39).contains(unit)).map(|unit| usize::from(unit - 0x30));
        let last_bracket = if has_names { text.iter().rposition(|unit| unit == 0x3e) } else { None };
        while let Some(at) = index_of(text, Units::Latin1(b"$"), from) {
            let found = match text.get(at + 1).and_then(|unit| u8::try_from(unit).ok()) {
                Some(b'$') => Some((Part::Literal(at..at + 1), at + 2)),
                Some(b'&') => Some((Part::Numbered(0), at + 2)),
                Some(b'`') => Some((Part::Before, at + 2)),
                Some(b'\'') => Some((Part::After, at + 2)),
                Some(b'<') if last_bracket > Some(at) => {
                    index_of(text, Units::Latin1(b">"), at).map(|end| (Part::Named(at + 2..end), end + 1))
                }
                _ => digit(at + 1).and_then(|first| {
                    let two = digit(at + 2).map(|second| 10 * first + second).filter(|&group| group <= group_count);
                    let (group, end) = two.map_or((first, at + 2), |group| (group, at + 3));
                    (1..=group_count).contains(&group).then_some((Part::Numbered(group), end))
                }),
            };
            from = at + 1;
            if let Some((part, end)) = found {
                parts.extend((copied < at).then_some(Part::Literal(copied..at)));
                parts.push(part);
                (copied, from) = (end, end);
            }
        }
        if copied < text.len() {
            parts.push(Part::Literal(copied..text.len()));
        }
    }

    /// Writes the replacement for the match at `range`. `push_group` writes a part of that match.
    #[inline]
    pub fn expand(
        &self,
        out: &mut StringBuilder,
        subject: Units,
        range: Range<usize>,
        mut push_group: impl FnMut(&mut StringBuilder, Group) -> JsResult<()>,
    ) -> JsResult<()> {
        for part in &self.parts {
            match part {
                Part::Literal(span) => out.push(self.text.as_units().slice(span.clone())),
                Part::Before => out.push(subject.slice(0..range.start)),
                Part::After => out.push(subject.slice(range.end.min(subject.len())..subject.len())),
                Part::Numbered(group) => push_group(out, Group::Numbered(*group))?,
                Part::Named(span) => push_group(out, Group::Named(self.text.as_units().slice(span.clone())))?,
            }
        }
        Ok(())
    }
}

/// A copy of a string in which ranges are replaced, from left to right.
pub(super) struct Splicer {
    subject: Str,
    /// The first replacement, while it is the only one. It ends at `copied`.
    single_replacement: Option<(usize, Str)>,
    /// `None` until it is needed.
    out: Option<StringBuilder>,
    copied: usize,
}

impl Splicer {
    pub fn new(subject: Str) -> Splicer {
        Splicer { subject, single_replacement: None, out: None, copied: 0 }
    }

    /// Whether a range that starts here lies after all that has been replaced.
    pub fn can_replace(&self, start: usize) -> bool {
        start >= self.copied
    }

    #[inline(never)]
    fn start_builder(&mut self, cx: &mut Context) {
        let out = self.out.insert(StringBuilder::with_capacity(self.subject.len() + 32));
        if let Some((start, text)) = self.single_replacement.take() {
            out.push(self.subject.to_flat(cx).as_units().slice(0..start));
            out.push_string(cx, text);
        }
    }

    /// Drops `range`, and returns the position to write what replaces it.
    #[inline(always)]
    pub fn replace(&mut self, cx: &mut Context, range: Range<usize>) -> JsResult<&mut StringBuilder> {
        let subject = self.subject.to_flat(cx);
        if self.out.is_none() {
            self.start_builder(cx);
        }
        let out = self.out.as_mut().expect("it has been started");
        out.push(subject.as_units().slice(self.copied..range.start));
        self.copied = range.end;
        out.check_length(cx).map(|()| out)
    }

    #[inline(always)]
    pub fn replace_with(&mut self, cx: &mut Context, range: Range<usize>, text: Str) -> JsResult<()> {
        match (&self.single_replacement, &self.out) {
            _ if range.is_empty() && text.is_empty() => {}
            (None, None) => (self.single_replacement, self.copied) = (Some((range.start, text)), range.end),
            _ => {
                let text = text.to_flat(cx);
                let out = self.replace(cx, range)?;
                out.push(text.as_units())
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn finish(&mut self, cx: &mut Context) -> JsResult<Value> {
        if self.single_replacement.is_none() && self.out.is_none() {
            Ok(self.subject.into())
        } else {
            self.assemble(cx).map(Value::from)
        }
    }

    fn assemble(&mut self, cx: &mut Context) -> JsResult<Str> {
        let subject = self.subject.to_flat(cx);
        let length = self.subject.len();
        let rest = self.copied.min(length)..length;
        match self.single_replacement {
            Some((0, text)) if text.is_empty() => Ok(self.subject.substring(cx, rest)),
            Some((start, text)) if text.is_empty() && rest.is_empty() => Ok(self.subject.substring(cx, 0..start)),
            Some((start, text)) if (2..=string::MAX_LENGTH).contains(&(start + text.len() + rest.len())) => {
                let middle = text.to_flat(cx);
                let wide = text.is_wide() || self.subject.is_wide();
                Ok(Str::from_parts(
                    cx,
                    &[subject.as_units().slice(0..start), middle.as_units(), subject.as_units().slice(rest)],
                    wide,
                ))
            }
            _ => {
                self.copied = rest.start;
                self.replace(cx, length..length)?.finish(cx)
            }
        }
    }
}
