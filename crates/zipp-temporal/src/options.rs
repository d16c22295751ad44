//! Options. Each group is read in alphabetical order, and temporal_rs checks how they combine.

use crate::class::Outcome;
use std::str::FromStr;
use temporal_rs::options::*;
use temporal_rs::parsers::Precision;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::*;

pub(crate) fn get_parsed<T: FromStr>(cx: &mut Context, options: OptionBag, name: &str) -> JsResult<Option<T>> {
    options.get_string(cx, name, |text| text.parse().ok())
}

pub(crate) fn get_overflow(cx: &mut Context, options: Value) -> JsResult<Overflow> {
    let options = OptionBag::new(cx, options)?;
    Ok(get_parsed(cx, options, "overflow")?.unwrap_or_default())
}

pub(crate) fn get_calendar_name(cx: &mut Context, options: OptionBag) -> JsResult<DisplayCalendar> {
    Ok(get_parsed(cx, options, "calendarName")?.unwrap_or(DisplayCalendar::Auto))
}

/// The argument is required, and a string is shorthand for the option `name`.
pub(crate) fn with_shorthand(cx: &mut Context, value: Value, name: &str) -> JsResult<OptionBag> {
    if value.is_string() {
        let object = Obj::create(cx, None);
        object.init(cx, name, value, Attributes::DEFAULT);
        return Ok(OptionBag(Some(object)));
    }
    OptionBag::new(cx, if value.is_undefined() { Value::NULL } else { value })
}

/// All but the largest unit.
pub(crate) fn get_rounding(cx: &mut Context, options: OptionBag) -> JsResult<RoundingOptions> {
    let mut rounding = RoundingOptions::default();
    let increment = options.get(cx, "roundingIncrement")?.map(|value| value.to_number(cx)).transpose()?;
    rounding.increment = increment.map(RoundingIncrement::try_from).transpose().or_throw(cx)?;
    rounding.rounding_mode = get_parsed(cx, options, "roundingMode")?;
    (rounding.smallest_unit, rounding.largest_unit) = (get_parsed(cx, options, "smallestUnit")?, None);
    Ok(rounding)
}

pub(crate) fn get_round_to(cx: &mut Context, value: Value) -> JsResult<RoundingOptions> {
    with_shorthand(cx, value, "smallestUnit").and_then(|options| get_rounding(cx, options))
}

pub(crate) fn get_difference(cx: &mut Context, options: Value) -> JsResult<DifferenceSettings> {
    let (options, mut settings) = (OptionBag::new(cx, options)?, DifferenceSettings::default());
    settings.largest_unit = get_parsed(cx, options, "largestUnit")?;
    let RoundingOptions { increment, rounding_mode, smallest_unit, .. } = get_rounding(cx, options)?;
    (settings.increment, settings.rounding_mode, settings.smallest_unit) = (increment, rounding_mode, smallest_unit);
    Ok(settings)
}

pub(crate) fn get_second_digits(cx: &mut Context, options: OptionBag) -> JsResult<Precision> {
    let Some(value) = options.get(cx, "fractionalSecondDigits")? else { return Ok(Precision::Auto) };
    match (value.as_number(), value.to_string(cx)?.to_utf8(cx).as_str()) {
        (Some(digits @ 0.0..10.0), _) => Ok(Precision::Digit(digits as u8)),
        (_, "auto") => Ok(Precision::Auto),
        (_, text) => Err(throw_out_of_range(cx, "fractionalSecondDigits", text)),
    }
}

pub(crate) fn get_text_rounding_with(
    cx: &mut Context,
    options: OptionBag,
    precision: Precision,
) -> JsResult<ToStringRoundingOptions> {
    let rounding_mode = get_parsed(cx, options, "roundingMode")?;
    Ok(ToStringRoundingOptions { precision, rounding_mode, smallest_unit: get_parsed(cx, options, "smallestUnit")? })
}

pub(crate) fn get_text_rounding(cx: &mut Context, options: OptionBag) -> JsResult<ToStringRoundingOptions> {
    get_second_digits(cx, options).and_then(|precision| get_text_rounding_with(cx, options, precision))
}
