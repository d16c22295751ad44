//! <https://tc39.es/ecma402/#listformat-objects>

use crate::locale::Resolved;
use crate::service::*;
use icu_list::ListFormatter;
use icu_list::options::{ListFormatterOptions, ListLength};
use std::fmt;
use writeable::{Part, PartsWrite, Writeable};
use zipp_builtins::options::OptionBag;
use zipp_vm::*;

pub struct ListFormat {
    resolved: Resolved,
    kind: &'static str,
    style: &'static str,
    inner: ListFormatter,
}

service!(ListFormat ListFormatPrototype 0 Throws [
    Prop::method("format", 1, |cx, this, args| format(cx, this, args, false)),
    Prop::method("formatToParts", 1, |cx, this, args| format(cx, this, args, true)),
]);

/// The separators before each element of a list, and after the last.
struct Separators {
    texts: Vec<String>,
    in_element: bool,
}

impl fmt::Write for Separators {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.texts.last_mut().filter(|_| !self.in_element).map_or(Ok(()), |last| last.write_str(text))
    }
}

impl PartsWrite for Separators {
    type SubPartsWrite = Self;

    fn with_part(&mut self, part: Part, mut write: impl FnMut(&mut Self) -> fmt::Result) -> fmt::Result {
        self.in_element = part == icu_list::parts::ELEMENT;
        self.texts.extend(self.in_element.then(String::new));
        let result = write(self);
        self.in_element = false;
        result
    }
}

impl ListFormat {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<ListFormat> {
        let (resolved, options) = Resolved::new(cx, locales, options, OptionBag::new)?;
        let kind = options.get_enum_or_default(cx, "type", &["conjunction", "disjunction", "unit"])?;
        let style = options.get_enum_or_default(cx, "style", WIDTHS)?;
        ListFormat::from_kind(cx, resolved, kind, style)
    }

    pub fn from_kind(
        cx: &mut Context,
        resolved: Resolved,
        kind: &'static str,
        style: &'static str,
    ) -> JsResult<ListFormat> {
        let length = match style {
            "long" => ListLength::Wide,
            "narrow" => ListLength::Narrow,
            _ => ListLength::Short,
        };
        let create = match kind {
            "conjunction" => ListFormatter::try_new_and,
            "disjunction" => ListFormatter::try_new_or,
            _ => ListFormatter::try_new_unit,
        };
        let inner = create((&resolved.locale).into(), ListFormatterOptions::default().with_length(length));
        Ok(ListFormat { resolved, kind, style, inner: inner.map_err(|_| throw_missing_data(cx))? })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        record.set("locale", &*self.resolved.get_tag()).set("type", self.kind).set("style", self.style)
    }

    /// One more than there are elements. Some languages choose them by the element that follows.
    pub fn get_separators<'a>(&self, elements: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
        let mut separators = Separators { texts: vec![String::new()], in_element: false };
        let _ = self.inner.format(elements).write_to_parts(&mut separators);
        separators.texts
    }
}

fn format(cx: &mut Context, this: Value, args: Args, as_parts: bool) -> JsResult<Value> {
    with(cx, this, |cx, format: &ListFormat| {
        let (mut elements, mut starts) = (ValueList::new(), Vec::new());
        if !args.get(0).is_undefined() {
            cx.iterate(args.get(0), |cx, element| {
                let text = element.as_string().ok_or_else(|| cx.throw_type_mismatch("string", element, None))?;
                starts.push(text.substring(cx, 0..text.len().min(START_LENGTH)).to_utf8(cx));
                elements.push(cx, element);
                Ok(())
            })?;
        }
        let (mut parts, mut joined) = (ValueList::new(), cx.new_string(""));
        for (index, separator) in format.get_separators(starts.iter().map(String::as_str)).iter().enumerate() {
            let literal = (!separator.is_empty()).then(|| ("literal", cx.new_string(separator)));
            let element = elements.get(index).and_then(|element| Some(("element", element.as_string()?)));
            for (kind, text) in [literal, element].into_iter().flatten() {
                if as_parts {
                    let part = ObjectBuilder::new(cx).set("type", kind).set("value", Value::from(text)).finish();
                    parts.push(cx, part);
                } else {
                    joined = joined.concat(cx, text)?;
                }
            }
        }
        Ok(if as_parts { object::Array::from_list(cx, parts).into() } else { joined.into() })
    })
}

/// The length of an element's prefix that can affect the preceding conjunction.
const START_LENGTH: usize = 64;
