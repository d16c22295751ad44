//! <https://tc39.es/ecma402/#relativetimeformat-objects>

use crate::data::{self, Table};
use crate::locale::Resolved;
use crate::number::{Digits, Formatter, Notation, Number, Style};
use crate::parts::{LITERAL, Parts};
use crate::service::*;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::*;

const UNITS: [&str; 8] = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"];

pub struct RelativeTimeFormat {
    resolved: Resolved,
    system: String,
    style: &'static str,
    numeric: &'static str,
    patterns: &'static Table,
    numbers: Formatter,
}

service!(RelativeTimeFormat RelativeTimeFormatPrototype 0 Throws [
    Prop::method("format", 2, |cx, this, args| with(cx, this, |cx, format: &RelativeTimeFormat| format.format(cx, args, false))),
    Prop::method("formatToParts", 2, |cx, this, args| with(cx, this, |cx, format: &RelativeTimeFormat| format.format(cx, args, true))),
]);

impl RelativeTimeFormat {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<RelativeTimeFormat> {
        let (mut resolved, options) = Resolved::new(cx, locales, options, OptionBag::coerce)?;
        let system = resolved.resolve_numbering_system(cx, options)?;
        let style = options.get_enum_or_default(cx, "style", WIDTHS)?;
        let numeric = options.get_enum_or_default(cx, "numeric", &["always", "auto"])?;
        let mut numbers = Formatter::new(&resolved, &system, Style::Decimal, Notation::STANDARD, Digits::DEFAULT);
        numbers.load_rules(&resolved);
        Ok(RelativeTimeFormat {
            patterns: data::get_table("fields", resolved.name),
            resolved,
            system,
            style,
            numeric,
            numbers,
        })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let record =
            record.set("locale", &*self.resolved.get_tag()).set("style", self.style).set("numeric", self.numeric);
        record.set("numberingSystem", &*self.system)
    }

    fn format(&self, cx: &mut Context, args: Args, as_parts: bool) -> JsResult<Value> {
        let (value, unit) = (args.get(0).to_number(cx)?, args.get(1).to_string(cx)?.to_utf8(cx));
        if !value.is_finite() {
            return Err(cx.throw_range_error("A relative time must be finite"));
        }
        let singular = UNITS.into_iter().find(|&cached| cached == unit.strip_suffix('s').unwrap_or(&unit));
        let (unit, mut out) = (singular.ok_or_else(|| throw_out_of_range(cx, "unit", &unit))?, Parts::new(as_parts));
        let phrase = || self.patterns.get_at(&[self.style, unit, &(value + 0.0).to_string()]);
        let (key, number) = (
            [self.style, unit, if value.is_sign_negative() { "past" } else { "future" }].join("."),
            self.numbers.round(Number::from(value.abs())),
        );
        let pattern =
            (self.numeric == "auto").then(phrase).flatten().or_else(|| self.patterns.get_plural(&key, number.category));
        for (text, slot) in data::split_pattern(pattern.unwrap_or_default()) {
            out.push(LITERAL, text);
            if slot.is_some() {
                out.label = unit;
                self.numbers.write(&mut out, &number);
                out.label = "";
            }
        }
        Ok(out.finish(cx, "unit"))
    }
}
