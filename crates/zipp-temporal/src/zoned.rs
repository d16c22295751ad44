//! <https://tc39.es/proposal-temporal/#sec-temporal-zoneddatetime-objects>

use crate::class::*;
use crate::fields::{self, *};
use crate::options::*;
use crate::plain::to_optional_time;
use crate::zones::Zones;
use temporal_rs::options::{Disambiguation, DisplayOffset, DisplayTimeZone, OffsetDisambiguation, Overflow};
use temporal_rs::parsed_intermediates::ParsedZonedDateTime;
use temporal_rs::partial::PartialZonedDateTime;
use temporal_rs::*;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::*;

/// The options that resolve a local time that is skipped, repeated or out of range.
struct ZonedOptions(Disambiguation, OffsetDisambiguation, Overflow);

fn read_zoned_options(cx: &mut Context, value: Value, offset: OffsetDisambiguation) -> JsResult<ZonedOptions> {
    let options = OptionBag::new(cx, value)?;
    let disambiguation = get_parsed(cx, options, "disambiguation")?.unwrap_or_default();
    Ok(ZonedOptions(disambiguation, get_parsed(cx, options, "offset")?.unwrap_or(offset), get_overflow(cx, value)?))
}

pub(crate) fn from_fields(cx: &mut Context, fields: Fields, options: Value) -> JsResult<ZonedDateTime> {
    let ZonedOptions(disambiguation, offset, overflow) = read_zoned_options(cx, options, OffsetDisambiguation::Reject)?;
    let partial =
        PartialZonedDateTime { fields: fields.to_zoned(overflow), timezone: fields.zone, calendar: fields.calendar };
    ZonedDateTime::from_partial_with_provider(partial, Some(overflow), Some(disambiguation), Some(offset), &Zones)
        .or_throw(cx)
}

class!(ZonedDateTime ZonedDateTimePrototype 2 {
    new: |cx, args| {
        let instant = crate::instant::from_nanoseconds(cx, args.get(0))?;
        let zone = TimeZone::try_from_identifier_str_with_provider(&to_string_field(cx, args.get(1))?, &Zones).or_throw(cx)?;
        let calendar = get_calendar_argument(cx, args.get(2))?;
        ZonedDateTime::try_new_from_instant_with_provider(instant, zone, calendar, &Zones).or_throw(cx)
    },
    convert: |cx, item, options| {
        if let Some(zoned) = ZonedDateTime::inside(item) {
            return read_zoned_options(cx, options, OffsetDisambiguation::Reject).map(|_| zoned);
        } else if item.is_object() {
            let fields = Fields::read_complete(cx, item, DATE | TIME | OFFSET | REQUIRED_ZONE)?;
            return from_fields(cx, fields, options);
        }
        let parsed = ParsedZonedDateTime::from_utf8_with_provider(to_string_field(cx, item)?.as_bytes(), &Zones).or_throw(cx)?;
        let ZonedOptions(disambiguation, offset, _) = read_zoned_options(cx, options, OffsetDisambiguation::Reject)?;
        ZonedDateTime::from_parsed_with_provider(parsed, disambiguation, offset, &Zones).or_throw(cx)
    },
    show: |cx, this, options| {
        let (calendar, precision) = (get_calendar_name(cx, options)?, get_second_digits(cx, options)?);
        let offset = get_parsed(cx, options, "offset")?.unwrap_or(DisplayOffset::Auto);
        let rounding = get_text_rounding_with(cx, options, precision)?;
        let zone = get_parsed(cx, options, "timeZoneName")?.unwrap_or(DisplayTimeZone::Auto);
        Ok(this.to_ixdtf_string_with_provider(offset, zone, calendar, rounding, &Zones))
    },
    statics: &[compare!(ZonedDateTime ZonedDateTime::compare_instant)],
    members: [
        year_month_getters!(ZonedDateTime),
        day_getters!(ZonedDateTime),
        time_getters!(ZonedDateTime),
        getters!(ZonedDateTime: "timeZoneId" time_zone "offset" offset "offsetNanoseconds" offset_nanoseconds
            "epochMilliseconds" epoch_milliseconds "epochNanoseconds" epoch_nanoseconds),
        &[Prop::getter("hoursInDay", |cx, this, _| {
            ZonedDateTime::require(cx, this)?.hours_in_day_with_provider(&Zones).into_return_value(cx)
        })],
        methods!(ZonedDateTime, |cx, this, args|
            "with" 1 => {
                let changes = Fields::read_partial(cx, args.get(0), this.calendar(), DATE | TIME | OFFSET)?;
                let ZonedOptions(disambiguation, offset, overflow) = read_zoned_options(cx, args.get(1), OffsetDisambiguation::Prefer)?;
                this.with_with_provider(changes.to_zoned(overflow), Some(disambiguation), Some(offset), Some(overflow), &Zones)
            },
            "withCalendar" 1 => this.with_calendar(fields::to_calendar(cx, args.get(0))?),
            "withPlainTime" 0 => this.with_plain_time_and_provider(to_optional_time(cx, args.get(0))?, &Zones),
            "withTimeZone" 1 => this.with_time_zone_with_provider(to_time_zone(cx, args.get(0))?, &Zones),
            "add" 1 => this.add_with_provider(&Duration::convert(cx, args.get(0))?, Some(get_overflow(cx, args.get(1))?), &Zones),
            "subtract" 1 => {
                this.subtract_with_provider(&Duration::convert(cx, args.get(0))?, Some(get_overflow(cx, args.get(1))?), &Zones)
            },
            "until" 1 => {
                this.until_with_provider(&ZonedDateTime::convert(cx, args.get(0))?, get_difference(cx, args.get(1))?, &Zones)
            },
            "since" 1 => {
                this.since_with_provider(&ZonedDateTime::convert(cx, args.get(0))?, get_difference(cx, args.get(1))?, &Zones)
            },
            "round" 1 => this.round_with_provider(get_round_to(cx, args.get(0))?, &Zones),
            "equals" 1 => this.equals_with_provider(&ZonedDateTime::convert(cx, args.get(0))?, &Zones),
            "startOfDay" 0 => this.start_of_day_with_provider(&Zones),
            "getTimeZoneTransition" 1 => {
                let options = with_shorthand(cx, args.get(0), "direction")?;
                let direction = get_parsed(cx, options, "direction")?.ok_or_else(|| throw_out_of_range(cx, "direction", "undefined"))?;
                let found = this.get_time_zone_transition_with_provider(direction, &Zones).or_throw(cx)?;
                found.map_or(Ok(Value::NULL), |zoned| zoned.into_return_value(cx))?
            },
            "toInstant" 0 => this.to_instant(),
            "toPlainDate" 0 => this.to_plain_date(),
            "toPlainTime" 0 => this.to_plain_time(),
            "toPlainDateTime" 0 => this.to_plain_date_time(),
        ),
    ],
});
