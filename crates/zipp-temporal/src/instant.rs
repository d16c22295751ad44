//! <https://tc39.es/proposal-temporal/#sec-temporal-instant-objects>

use crate::class::*;
use crate::fields::{to_string_field, to_time_zone};
use crate::options::*;
use crate::zones::Zones;
use temporal_rs::*;
use zipp_builtins::options::OptionBag;
use zipp_vm::*;

/// The methods of the classes that have no calendar.
macro_rules! clock_arithmetic {
    ($type:ident) => {
        methods!($type, |cx, this, args|
            "add" 1 => this.add(&Duration::convert(cx, args.get(0))?),
            "subtract" 1 => this.subtract(&Duration::convert(cx, args.get(0))?),
            "until" 1 => this.until(&$type::convert(cx, args.get(0))?, get_difference(cx, args.get(1))?),
            "since" 1 => this.since(&$type::convert(cx, args.get(0))?, get_difference(cx, args.get(1))?),
            "round" 1 => this.round(get_round_to(cx, args.get(0))?),
            "equals" 1 => this == $type::convert(cx, args.get(0))?,
        )
    };
}
pub(crate) use clock_arithmetic;

pub(crate) const FROM_DATE: Prop = Prop::method("toTemporalInstant", 0, |cx, this, _| {
    let time = zipp_builtins::get_time_value(this).ok_or_else(|| cx.throw_type_error("this is not a Date object."))?;
    from_milliseconds(cx, time)
});

pub(crate) fn from_nanoseconds(cx: &mut Context, value: Value) -> JsResult<Instant> {
    Instant::try_new(i128::try_from(&value.to_bigint(cx)?.value).unwrap_or(i128::MAX)).or_throw(cx)
}

fn from_milliseconds(cx: &mut Context, time: f64) -> JsResult<Value> {
    if time.fract() != 0.0 {
        return Err(cx.throw_range_error("The time is not an integral number of milliseconds"));
    }
    Instant::try_new(i128::from(time as i64) * 1_000_000).into_return_value(cx)
}

class!(Instant InstantPrototype 1 {
    new: |cx, args| from_nanoseconds(cx, args.get(0)),
    convert: |cx, item, _| match Instant::inside(item).or_else(|| Some(ZonedDateTime::inside(item)?.to_instant())) {
        Some(instant) => Ok(instant),
        None => item.to_primitive(cx, Hint::String).and_then(|item| to_string_field(cx, item))?.parse().or_throw(cx),
    },
    show: |cx, this, options| {
        let rounding = get_text_rounding(cx, options)?;
        let zone = options.get(cx, "timeZone")?.map(|zone| to_time_zone(cx, zone)).transpose()?;
        Ok(this.to_ixdtf_string_with_provider(zone, rounding, &Zones))
    },
    statics: &[
        compare!(Instant Instant::cmp),
        Prop::method("fromEpochMilliseconds", 1, |cx, _, args| {
            args.get(0).to_number(cx).and_then(|time| from_milliseconds(cx, time))
        }),
        Prop::method("fromEpochNanoseconds", 1, |cx, _, args| from_nanoseconds(cx, args.get(0))?.into_return_value(cx)),
    ],
    members: [
        getters!(Instant: "epochMilliseconds" epoch_milliseconds "epochNanoseconds" epoch_nanoseconds),
        clock_arithmetic!(Instant),
        methods!(Instant, |cx, this, args|
            "toZonedDateTimeISO" 1 => this.to_zoned_date_time_iso_with_provider(to_time_zone(cx, args.get(0))?, &Zones),
        ),
    ],
});
