//! <https://tc39.es/ecma402/#durationformat-objects>

use crate::data;
use crate::list::ListFormat;
use crate::locale::Resolved;
use crate::number::{Digits, Formatter, Grouping, Notation, Number, Style, read_bounded};
use crate::parts::{LITERAL, Parts};
use crate::service::*;
use fixed_decimal::{Decimal, Sign, UnsignedDecimal};
use std::cell::OnceCell;
use temporal_rs::Duration;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_temporal::{Class, DURATION_FIELDS, get_duration_fields};
use zipp_vm::*;

const HOURS: usize = 4;
const MINUTES: usize = 5;
const SECONDS: usize = 6;

pub struct DurationFormat {
    resolved: Resolved,
    system: String,
    style: &'static str,
    /// The style and the display of each field.
    units: [(&'static str, &'static str); 10],
    fractional_digits: Option<i32>,
    list: ListFormat,
    numbers: Box<[OnceCell<Formatter>; 10]>,
}

service!(DurationFormat DurationFormatPrototype 0 Throws [
    Prop::method("format", 1, |cx, this, args| format(cx, this, args, false)),
    Prop::method("formatToParts", 1, |cx, this, args| format(cx, this, args, true)),
]);

pub const METHOD: Prop = Prop::method("toLocaleString", 0, |cx, this, args| {
    let duration = Duration::require(cx, this)?;
    Ok(cached(cx, [args.get(0), args.get(1)], 0, DurationFormat::new)?.format(&duration, false).finish(cx, "unit"))
});

fn format(cx: &mut Context, this: Value, args: Args, as_parts: bool) -> JsResult<Value> {
    with(cx, this, |cx, format: &DurationFormat| {
        Ok(format.format(&Duration::convert(cx, args.get(0))?, as_parts).finish(cx, "unit"))
    })
}

fn is_numeric(style: &str) -> bool {
    matches!(style, "numeric" | "2-digit")
}

fn to_singular(index: usize) -> &'static str {
    DURATION_FIELDS[index].trim_end_matches('s')
}

/// <https://tc39.es/ecma402/#sec-getdurationunitoptions>
fn get_unit_options(
    cx: &mut Context,
    options: OptionBag,
    index: usize,
    base: &'static str,
    previous: &str,
) -> JsResult<(&'static str, &'static str)> {
    let (name, is_clock) = (DURATION_FIELDS[index], (HOURS..=SECONDS).contains(&index));
    let styles =
        &["long", "short", "narrow", "numeric", "2-digit"][..3 + usize::from(index >= HOURS) + usize::from(is_clock)];
    let (mut style, mut display) = match options.get_enum(cx, name, styles)? {
        Some(style) => (style, "always"),
        None if base == "digital" => {
            (if index < HOURS { "short" } else { "numeric" }, if is_clock { "always" } else { "auto" })
        }
        None if is_numeric(previous) => ("numeric", if is_clock { "always" } else { "auto" }),
        None => (base, "auto"),
    };
    let is_fraction = index > SECONDS && style == "numeric";
    let default = if is_fraction { "auto" } else { display };
    display = options.get_enum(cx, &format!("{name}Display"), &["auto", "always"])?.unwrap_or(default);
    if (is_fraction && display == "always") || (is_numeric(previous) && !is_numeric(style)) {
        return Err(throw_out_of_range(cx, name, style));
    } else if is_numeric(previous) && is_clock {
        style = "2-digit";
    }
    Ok((style, display))
}

impl DurationFormat {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<DurationFormat> {
        let (mut resolved, options) = Resolved::new(cx, locales, options, OptionBag::new)?;
        let system = resolved.resolve_numbering_system(cx, options)?;
        let style = options.get_enum_or_default(cx, "style", &["short", "long", "narrow", "digital"])?;
        let mut units = [("", ""); 10];
        for index in 0..10 {
            units[index] = get_unit_options(cx, options, index, style, units[index.saturating_sub(1)].0)?;
        }
        let fractional_digits =
            options.get(cx, "fractionalDigits").and_then(|value| read_bounded(cx, value, "fractionalDigits", 0..=9))?;
        let list = ListFormat::from_kind(cx, resolved.clone(), "unit", style)?;
        Ok(DurationFormat { resolved, system, style, units, fractional_digits, list, numbers: Default::default() })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let record = record
            .set("locale", &*self.resolved.get_tag())
            .set("numberingSystem", &*self.system)
            .set("style", self.style);
        let unit = |record: ObjectBuilder<'a>, (name, (style, display)): (&str, (&str, &str))| {
            record.set(name, style).set(&format!("{name}Display"), display)
        };
        DURATION_FIELDS.into_iter().zip(self.units).fold(record, unit).set("fractionalDigits", self.fractional_digits)
    }

    /// Whether the smaller fields are displayed as this field's fraction.
    fn has_fraction(&self, index: usize) -> bool {
        index >= SECONDS && self.units.get(index + 1).is_some_and(|next| next.0 == "numeric")
    }

    fn create_number_format(&self, index: usize) -> Formatter {
        let (style, mut digits) = (self.units[index].0, Digits::DEFAULT);
        digits.integer = if style == "2-digit" { 2 } else { 1 };
        if self.has_fraction(index) {
            (digits.fraction, digits.mode) =
                (Some(self.fractional_digits.map_or((0, 9), |count| (count, count))), "trunc");
        }
        let kind = if is_numeric(style) {
            Style::Decimal
        } else {
            Style::Unit { unit: to_singular(index).into(), width: style }
        };
        let mut formatter = Formatter::new(&self.resolved, &self.system, kind, Notation::STANDARD, digits);
        formatter.grouping = if is_numeric(style) { Grouping::Never } else { Grouping::Auto };
        formatter
    }

    /// <https://tc39.es/ecma402/#sec-partitiondurationformatpattern>
    fn format(&self, duration: &Duration, as_parts: bool) -> Parts {
        let (fields, mut elements, mut in_clock) = (get_duration_fields(duration), Vec::<Parts>::new(), false);
        let last = (SECONDS..9).find(|&index| self.has_fraction(index)).unwrap_or(9);
        let amount = |index| {
            if index < last { fields[index] } else { fields[last..].iter().fold(0, |sum, field| sum * 1000 + field) }
        };
        let is_requested = |index: usize| amount(index) != 0 || self.units[index].1 == "always";
        let mut sign = if fields.iter().any(|&field| field < 0) { Sign::Negative } else { Sign::None };
        for index in 0..=last {
            let joins_clock = index == MINUTES && in_clock && is_requested(SECONDS);
            if !is_requested(index) && !joins_clock {
                continue;
            }
            let scale = if index == last { -3 * (9 - last as i16) } else { 0 };
            let number = Decimal::new(
                std::mem::take(&mut sign),
                UnsignedDecimal::from(amount(index).unsigned_abs()).multiplied_pow10(scale),
            );
            let mut out = if in_clock { elements.pop().unwrap_or_default() } else { Parts::new(as_parts) };
            if in_clock {
                let clock = data::get_table("units", self.resolved.name).get_text(&["clock"]);
                out.push(LITERAL, clock.split(char::is_alphabetic).find(|text| !text.is_empty()).unwrap_or(":"));
            }
            let formatter = self.numbers[index].get_or_init(|| self.create_number_format(index));
            out.label = to_singular(index);
            formatter.write(&mut out, &formatter.round(Number::Finite(number)));
            (out.label, in_clock) = ("", is_numeric(self.units[index].0));
            elements.push(out);
        }
        let mut out = Parts::new(as_parts);
        for (index, separator) in
            self.list.get_separators(elements.iter().map(|element| element.text.as_str())).iter().enumerate()
        {
            out.push(LITERAL, separator);
            elements.get(index).inspect(|element| out.append(element));
        }
        out
    }
}
