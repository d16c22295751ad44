//! <https://tc39.es/proposal-temporal/#sec-temporal-now-object>

use crate::class::{Outcome, ReturnValue};
use crate::fields::to_time_zone;
use crate::zones::{self, Zones};
use temporal_rs::{Instant, ZonedDateTime};
use zipp_vm::*;

pub(crate) static NOW: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("instant", 0, |cx, _, _| Instant::try_new(get_nanoseconds()).into_return_value(cx)),
    Prop::method("timeZoneId", 0, |cx, _, _| zones::get_local_zone().into_return_value(cx)),
    Prop::method("plainDateTimeISO", 0, |cx, _, args| get_zoned(cx, args)?.to_plain_date_time().into_return_value(cx)),
    Prop::method("zonedDateTimeISO", 0, |cx, _, args| get_zoned(cx, args)?.into_return_value(cx)),
    Prop::method("plainDateISO", 0, |cx, _, args| get_zoned(cx, args)?.to_plain_date().into_return_value(cx)),
    Prop::method("plainTimeISO", 0, |cx, _, args| get_zoned(cx, args)?.to_plain_time().into_return_value(cx)),
    Prop::tag("Temporal.Now"),
]]);

fn get_nanoseconds() -> i128 {
    zipp_builtins::zone::get_current_time().as_nanosecond()
}

fn get_zoned(cx: &mut Context, args: Args) -> JsResult<ZonedDateTime> {
    let zone = if args.get(0).is_undefined() { zones::get_local_zone() } else { to_time_zone(cx, args.get(0))? };
    ZonedDateTime::try_new_iso_with_provider(get_nanoseconds(), zone, &Zones).or_throw(cx)
}
