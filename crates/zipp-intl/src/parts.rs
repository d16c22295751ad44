//! Formatted text, and what each stretch of it is.

use crate::service::ObjectBuilder;
use std::fmt;
use zipp_vm::*;

pub const LITERAL: &str = "literal";

struct Span {
    end: usize,
    kind: &'static str,
    label: &'static str,
}

#[derive(Default)]
pub struct Parts {
    pub text: String,
    /// The parts, or `None` if only the text is needed.
    spans: Option<Vec<Span>>,
    /// The `source` or the `unit` of what is pushed next, unless it is empty.
    pub label: &'static str,
}

impl Parts {
    pub fn new(with_spans: bool) -> Parts {
        Parts { text: String::with_capacity(32), spans: with_spans.then(Vec::new), label: "" }
    }

    /// Marks the text appended since the last part as `kind`, merging it with a preceding part of the same kind.
    pub fn close(&mut self, kind: &'static str) {
        let (Some(spans), end, label) = (&mut self.spans, self.text.len(), self.label) else { return };
        match spans.last_mut() {
            last if last.as_ref().map_or(0, |last| last.end) == end => {}
            Some(last) if (last.kind, last.label) == (kind, label) => last.end = end,
            _ => spans.push(Span { end, kind, label }),
        }
    }

    pub fn push(&mut self, kind: &'static str, text: &str) {
        self.text.push_str(text);
        self.close(kind);
    }

    /// Spaces and direction marks at either end are literals.
    pub fn push_trimmed(&mut self, kind: &'static str, text: &str) {
        let is_blank =
            |c: char| c.is_whitespace() || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}');
        let (before, rest) = text.split_at(text.len() - text.trim_start_matches(is_blank).len());
        let (core, after) = rest.split_at(rest.trim_end_matches(is_blank).len());
        [(LITERAL, before), (kind, core), (LITERAL, after)].into_iter().for_each(|(kind, text)| self.push(kind, text));
    }

    pub fn append(&mut self, other: &Parts) {
        let start = self.text.len();
        self.text.push_str(&other.text);
        if let Some((spans, more)) = self.spans.as_mut().zip(other.spans.as_ref()) {
            spans.extend(more.iter().map(|span| Span { end: start + span.end, ..*span }));
        }
    }

    /// The string or, if there are spans, the array of parts. `label` names their third property.
    pub fn finish(self, cx: &mut Context, label: &str) -> Value {
        let Some(spans) = self.spans else { return cx.new_string(&self.text).into() };
        let (mut list, mut start) = (ValueList::new(), 0);
        for span in spans {
            let part = ObjectBuilder::new(cx).set("type", span.kind).set("value", &self.text[start..span.end]);
            let part = part.set(label, Some(span.label).filter(|label| !label.is_empty())).finish();
            list.push(cx, part);
            start = span.end;
        }
        object::Array::from_list(cx, list).into()
    }
}

/// Takes ICU4X's output. Its outermost parts keep their names.
pub struct Sink<'a>(pub &'a mut Parts, pub &'static str);

impl fmt::Write for Sink<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // As in the Gregorian patterns, a plain space replaces the narrow one.
        self.0.push(self.1, &text.replace('\u{202f}', " "));
        Ok(())
    }
}

impl writeable::PartsWrite for Sink<'_> {
    type SubPartsWrite = Self;

    fn with_part(&mut self, part: writeable::Part, mut write: impl FnMut(&mut Self) -> fmt::Result) -> fmt::Result {
        let outer = self.1;
        self.1 = if outer == LITERAL && part != writeable::Part::ERROR { part.value } else { outer };
        let result = write(self);
        self.1 = outer;
        result
    }
}
