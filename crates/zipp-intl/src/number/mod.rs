//! <https://tc39.es/ecma402/#numberformat-objects>

mod digits;
mod format;

pub use digits::{Digits, Notation, Number, read_bounded};
pub use format::{Formatter, Grouping, Style, Symbols};

use crate::data;
use crate::locale::Resolved;
use crate::parts::Parts;
use crate::service::*;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::object::Wrapper;
use zipp_vm::*;

pub struct NumberFormat {
    resolved: Resolved,
    system: String,
    formatter: Formatter,
}

service!(NumberFormat NumberFormatPrototype 0 Chains [
    Prop::method("formatToParts", 1, |cx, this, args| with(cx, this, |cx, format: &NumberFormat| format.format(cx, args.get(0), true))),
    Prop::getter("format", |cx, this, _| unwrap_legacy_receiver::<NumberFormat>(cx, this).and_then(|this| get_bound_function::<NumberFormat>(cx, this, &FORMAT))),
    Prop::method("formatRange", 2, |cx, this, args| format_range(cx, this, args, false)),
    Prop::method("formatRangeToParts", 2, |cx, this, args| format_range(cx, this, args, true)),
]);

static FORMAT: NativeFn = NativeFn::new("", 1, |cx, _, args| {
    with(cx, args.get_captured(0), |cx, format: &NumberFormat| format.format(cx, args.get(0), false))
});

pub const NUMBER_METHOD: Prop = Prop::method("toLocaleString", 0, |cx, this, args| {
    to_locale_string(cx, this, args, "Number", |value| value.as_number().is_some())
});
pub const BIGINT_METHOD: Prop = Prop::method("toLocaleString", 0, |cx, this, args| {
    to_locale_string(cx, this, args, "BigInt", |value| value.as_bigint().is_some())
});

fn to_locale_string(
    cx: &mut Context,
    this: Value,
    args: Args,
    kind: &str,
    is_right: fn(Value) -> bool,
) -> JsResult<Value> {
    let value = this.as_instance::<Wrapper>().map_or(this, |wrapper| wrapper.value);
    if !is_right(value) {
        return Err(cx.throw_type_mismatch(kind, this, None));
    }
    cached(cx, [args.get(0), args.get(1)], 0, NumberFormat::new)?.format(cx, value, false)
}

fn format_range(cx: &mut Context, this: Value, args: Args, as_parts: bool) -> JsResult<Value> {
    with(cx, this, |cx, NumberFormat { formatter, .. }| {
        let mut out = Parts::new(as_parts);
        formatter.write_range(&mut out, &Number::read_range(cx, args)?.map(|number| formatter.round(number)));
        Ok(out.finish(cx, "source"))
    })
}

pub fn read_currency_code(text: &str) -> Option<String> {
    (text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_alphabetic())).then(|| text.to_ascii_uppercase())
}

fn read_unit_identifier(text: &str) -> Option<String> {
    text.splitn(2, "-per-")
        .all(|unit| data::get_world_table().get_words("units").any(|cached| cached == unit))
        .then(|| text.into())
}

/// <https://tc39.es/ecma402/#sec-setnumberformatunitoptions>
fn read_style(cx: &mut Context, options: OptionBag) -> JsResult<Style> {
    let style = options.get_enum_or_default(cx, "style", &["decimal", "percent", "currency", "unit"])?;
    let required =
        |cx: &mut Context, name: &str, parse: fn(&str) -> Option<String>| match options.get_string(cx, name, parse)? {
            None if style == name => Err(cx.throw_type_error(&format!("The style {name} needs the option {name}"))),
            found => Ok(found.unwrap_or_default()),
        };
    let code = required(cx, "currency", read_currency_code)?;
    let display = options.get_enum_or_default(cx, "currencyDisplay", &["symbol", "code", "narrowSymbol", "name"])?;
    let sign = options.get_enum_or_default(cx, "currencySign", &["standard", "accounting"])?;
    let unit = required(cx, "unit", read_unit_identifier)?;
    let width = options.get_enum_or_default(cx, "unitDisplay", &["short", "narrow", "long"])?;
    Ok(match style {
        "decimal" => Style::Decimal,
        "percent" => Style::Percent,
        "currency" => Style::Currency { code, display, sign },
        _ => Style::Unit { unit, width },
    })
}

fn read_grouping(cx: &mut Context, options: OptionBag, default: Grouping) -> JsResult<Grouping> {
    Ok(match options.get(cx, "useGrouping")? {
        None => default,
        Some(Value::TRUE) => Grouping::Always,
        Some(value) if !value.to_boolean() => Grouping::Never,
        Some(value) => match value.to_string(cx)?.to_utf8(cx).as_str() {
            "true" | "false" => default,
            "always" => Grouping::Always,
            "auto" => Grouping::Auto,
            "min2" => Grouping::Min2,
            other => return Err(throw_out_of_range(cx, "useGrouping", other)),
        },
    })
}

impl NumberFormat {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<NumberFormat> {
        let (mut resolved, options) = Resolved::new(cx, locales, options, OptionBag::coerce)?;
        let (system, style) = (resolved.resolve_numbering_system(cx, options)?, read_style(cx, options)?);
        let mut notation = Notation::read(cx, options)?;
        let fraction = match &style {
            Style::Currency { code, .. } if notation.name == "standard" => {
                let fraction_digits = data::get_world_table().get_text(&["places", code]).parse().unwrap_or(2);
                (fraction_digits, fraction_digits)
            }
            Style::Percent => (0, 0),
            _ => (0, 3),
        };
        let digits = Digits::read(cx, options, fraction, notation)?;
        notation.read_display(cx, options)?;
        let mut formatter = Formatter::new(&resolved, &system, style, notation, digits);
        formatter.grouping =
            read_grouping(cx, options, if notation.is_compact() { Grouping::Min2 } else { Grouping::Auto })?;
        formatter.sign_display =
            options.get_enum_or_default(cx, "signDisplay", &["auto", "never", "always", "exceptZero", "negative"])?;
        Ok(NumberFormat { resolved, system, formatter })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let Formatter { style, digits, notation, grouping, sign_display, .. } = &self.formatter;
        let record = record.set("locale", &*self.resolved.get_tag()).set("numberingSystem", &*self.system);
        let record = digits.add_resolved_options(match style {
            Style::Decimal => record.set("style", "decimal"),
            Style::Percent => record.set("style", "percent"),
            Style::Currency { code, display, sign } => record
                .set("style", "currency")
                .set("currency", &**code)
                .set("currencyDisplay", *display)
                .set("currencySign", *sign),
            Style::Unit { unit, width } => record.set("style", "unit").set("unit", &**unit).set("unitDisplay", *width),
        });
        let record = match grouping {
            Grouping::Never => record.set("useGrouping", false),
            Grouping::Always => record.set("useGrouping", "always"),
            Grouping::Auto => record.set("useGrouping", "auto"),
            Grouping::Min2 => record.set("useGrouping", "min2"),
        };
        digits.describe_rounding(notation.add_resolved_options(record).set("signDisplay", *sign_display))
    }

    fn format(&self, cx: &mut Context, value: Value, as_parts: bool) -> JsResult<Value> {
        let mut out = Parts::new(as_parts);
        self.formatter.write(&mut out, &self.formatter.round(Number::from_value(cx, value)?));
        Ok(out.finish(cx, ""))
    }
}
