//! The classes that have no time zone.

use crate::class::*;
use crate::fields::{self, *};
use crate::options::*;
use crate::zones::Zones;
use temporal_rs::options::Overflow;
use temporal_rs::parsed_intermediates::{ParsedDate, ParsedDateTime};
use temporal_rs::partial::{PartialDate, PartialDateTime, PartialYearMonth};
use temporal_rs::*;
use zipp_builtins::options::OptionBag;
use zipp_vm::*;

/// The steps that each `from` shares. The options are read after the item, and before its range is checked.
fn convert<T, Parsed>(
    cx: &mut Context,
    [item, options]: [Value; 2],
    (existing, groups): (Option<T>, u8),
    from_fields: fn(Fields, Overflow) -> TemporalResult<T>,
    (parse, finish): (impl Fn(&[u8]) -> TemporalResult<Parsed>, impl Fn(Parsed) -> TemporalResult<T>),
) -> JsResult<T> {
    if let Some(existing) = existing {
        return get_overflow(cx, options).map(|_| existing);
    }
    if item.is_object() {
        let fields = match groups {
            TIME => Fields::read(cx, item, &Calendar::ISO, TIME)?.require_not_empty(cx)?,
            _ => Fields::read_complete(cx, item, groups)?,
        };
        return from_fields(fields, get_overflow(cx, options)?).or_throw(cx);
    }
    let parsed = parse(to_string_field(cx, item)?.as_bytes()).or_throw(cx)?;
    get_overflow(cx, options).and_then(|_| finish(parsed).or_throw(cx))
}

fn get_date_time_slot(item: Value) -> Option<PlainDateTime> {
    PlainDateTime::inside(item).or_else(|| ZonedDateTime::inside(item).map(|zoned| zoned.to_plain_date_time()))
}

pub(crate) fn get_date_slot(item: Value) -> Option<PlainDate> {
    PlainDate::inside(item).or_else(|| get_date_time_slot(item).map(PlainDate::from))
}

pub(crate) fn to_partial_date(fields: Fields) -> PartialDate {
    PartialDate { calendar_fields: fields.date, calendar: fields.calendar }
}

pub(crate) fn to_optional_time(cx: &mut Context, item: Value) -> JsResult<Option<PlainTime>> {
    (!item.is_undefined()).then(|| PlainTime::convert(cx, item)).transpose()
}

fn new_time(numbers: &[i32]) -> TemporalResult<PlainTime> {
    let ([h, m, s], [milli, micro, nano]) =
        ([0, 1, 2].map(|i| to_byte(numbers[i])), [3, 4, 5].map(|i| to_thousandths(numbers[i])));
    PlainTime::try_new(h, m, s, milli, micro, nano)
}

/// The methods of the classes that have a calendar and arithmetic. `$wrap` adapts the overflow.
macro_rules! arithmetic {
    ($type:ident $wrap:expr) => {
        methods!($type, |cx, this, args|
            "add" 1 => this.add(&Duration::convert(cx, args.get(0))?, $wrap(get_overflow(cx, args.get(1))?)),
            "subtract" 1 => this.subtract(&Duration::convert(cx, args.get(0))?, $wrap(get_overflow(cx, args.get(1))?)),
            "until" 1 => this.until(&$type::convert(cx, args.get(0))?, get_difference(cx, args.get(1))?),
            "since" 1 => this.since(&$type::convert(cx, args.get(0))?, get_difference(cx, args.get(1))?),
            "equals" 1 => this == $type::convert(cx, args.get(0))?,
        )
    };
}

class!(PlainDate PlainDatePrototype 3 {
    new: |cx, args| {
        let [year, month, day] = read_integers(cx, args, 3)?;
        PlainDate::try_new(year, to_byte(month), to_byte(day), get_calendar_argument(cx, args.get(3))?).or_throw(cx)
    },
    convert: |cx, item, options| {
        let from_fields = |fields, overflow| PlainDate::from_partial(to_partial_date(fields), Some(overflow));
        convert(cx, [item, options], (get_date_slot(item), DATE), from_fields, (ParsedDate::from_utf8, PlainDate::from_parsed))
    },
    show: |cx, this, options| Ok(Ok(this.to_ixdtf_string(get_calendar_name(cx, options)?))),
    statics: &[compare!(PlainDate PlainDate::compare_iso)],
    members: [
        year_month_getters!(PlainDate),
        day_getters!(PlainDate),
        arithmetic!(PlainDate Some),
        methods!(PlainDate, |cx, this, args|
            "with" 1 => {
                let changes = Fields::read_partial(cx, args.get(0), this.calendar(), DATE)?;
                this.with(changes.date, Some(get_overflow(cx, args.get(1))?))
            },
            "withCalendar" 1 => this.with_calendar(fields::to_calendar(cx, args.get(0))?),
            "toPlainYearMonth" 0 => this.to_plain_year_month(),
            "toPlainMonthDay" 0 => this.to_plain_month_day(),
            "toPlainDateTime" 0 => this.to_plain_date_time(to_optional_time(cx, args.get(0))?),
            "toZonedDateTime" 1 => {
                let item = OptionBag(args.get(0).as_object());
                let (zone, time) = match item.get(cx, "timeZone")? {
                    Some(zone) => (to_time_zone(cx, zone)?, item.get(cx, "plainTime")?.unwrap_or_default()),
                    None => (to_time_zone(cx, args.get(0))?, Value::UNDEFINED),
                };
                this.to_zoned_date_time_with_provider(zone, to_optional_time(cx, time)?, &Zones)
            },
        ),
    ],
});

class!(PlainTime PlainTimePrototype 0 {
    new: |cx, args| new_time(&read_integers::<6>(cx, args, 0)?).or_throw(cx),
    convert: |cx, item, options| {
        let existing = PlainTime::inside(item).or_else(|| get_date_time_slot(item).map(PlainTime::from));
        let from_fields = |fields: Fields, overflow| PlainTime::from_partial(fields.to_partial_time(overflow), Some(overflow));
        convert(cx, [item, options], (existing, TIME), from_fields, (PlainTime::from_utf8, Ok))
    },
    show: |cx, this, options| Ok(this.to_ixdtf_string(get_text_rounding(cx, options)?)),
    statics: &[compare!(PlainTime PlainTime::cmp)],
    members: [
        time_getters!(PlainTime),
        crate::instant::clock_arithmetic!(PlainTime),
        methods!(PlainTime, |cx, this, args|
            "with" 1 => {
                let changes = Fields::read_partial(cx, args.get(0), &Calendar::ISO, TIME)?;
                let overflow = get_overflow(cx, args.get(1))?;
                this.with(changes.to_partial_time(overflow), Some(overflow))
            },
        ),
    ],
});

class!(PlainDateTime PlainDateTimePrototype 3 {
    new: |cx, args| {
        let ([year, month, day, time @ ..], calendar) = (read_integers::<9>(cx, args, 3)?, get_calendar_argument(cx, args.get(9))?);
        let date = PlainDate::try_new(year, to_byte(month), to_byte(day), calendar).or_throw(cx)?;
        new_time(&time).and_then(|time| date.to_plain_date_time(Some(time))).or_throw(cx)
    },
    convert: |cx, item, options| {
        let midnight = PlainDate::inside(item).map(|date| date.to_plain_date_time(None)).transpose().or_throw(cx)?;
        let from_fields = |fields: Fields, overflow| {
            let partial = PartialDateTime { fields: fields.to_date_time(overflow), calendar: fields.calendar };
            PlainDateTime::from_partial(partial, Some(overflow))
        };
        let existing = midnight.or_else(|| get_date_time_slot(item));
        convert(cx, [item, options], (existing, DATE | TIME), from_fields, (ParsedDateTime::from_utf8, PlainDateTime::from_parsed))
    },
    show: |cx, this, options| {
        let calendar = get_calendar_name(cx, options)?;
        Ok(this.to_ixdtf_string(get_text_rounding(cx, options)?, calendar))
    },
    statics: &[compare!(PlainDateTime PlainDateTime::compare_iso)],
    members: [
        year_month_getters!(PlainDateTime),
        day_getters!(PlainDateTime),
        time_getters!(PlainDateTime),
        arithmetic!(PlainDateTime Some),
        methods!(PlainDateTime, |cx, this, args|
            "with" 1 => {
                let changes = Fields::read_partial(cx, args.get(0), this.calendar(), DATE | TIME)?;
                let overflow = get_overflow(cx, args.get(1))?;
                this.with(changes.to_date_time(overflow), Some(overflow))
            },
            "withCalendar" 1 => this.with_calendar(fields::to_calendar(cx, args.get(0))?),
            "withPlainTime" 0 => this.with_time(to_optional_time(cx, args.get(0))?),
            "round" 1 => this.round(get_round_to(cx, args.get(0))?),
            "toPlainDate" 0 => this.to_plain_date(),
            "toPlainTime" 0 => this.to_plain_time(),
            "toZonedDateTime" 1 => {
                let (zone, options) = (to_time_zone(cx, args.get(0))?, OptionBag::new(cx, args.get(1))?);
                this.to_zoned_date_time_with_provider(zone, get_parsed(cx, options, "disambiguation")?.unwrap_or_default(), &Zones)
            },
        ),
    ],
});

fn get_reference_field(cx: &mut Context, value: Value) -> JsResult<Option<i32>> {
    (!value.is_undefined()).then(|| to_integer(cx, value)).transpose()
}

class!(PlainYearMonth PlainYearMonthPrototype 2 {
    new: |cx, args| {
        let ([year, month], calendar) = (read_integers(cx, args, 2)?, get_calendar_argument(cx, args.get(2))?);
        PlainYearMonth::try_new(year, to_byte(month), get_reference_field(cx, args.get(3))?.map(to_byte), calendar).or_throw(cx)
    },
    convert: |cx, item, options| {
        let from_fields = |fields: Fields, overflow| {
            let partial = PartialYearMonth { calendar_fields: fields.date.into(), calendar: fields.calendar };
            PlainYearMonth::from_partial(partial, Some(overflow))
        };
        let existing = (PlainYearMonth::inside(item), YEAR | MONTH);
        convert(cx, [item, options], existing, from_fields, (ParsedDate::year_month_from_utf8, PlainYearMonth::from_parsed))
    },
    show: |cx, this, options| Ok(Ok(this.to_ixdtf_string(get_calendar_name(cx, options)?))),
    statics: &[compare!(PlainYearMonth PlainYearMonth::compare_iso)],
    members: [
        year_month_getters!(PlainYearMonth),
        arithmetic!(PlainYearMonth std::convert::identity),
        methods!(PlainYearMonth, |cx, this, args|
            "with" 1 => {
                let changes = Fields::read_partial(cx, args.get(0), this.calendar(), YEAR | MONTH)?;
                this.with(changes.date.into(), Some(get_overflow(cx, args.get(1))?))
            },
            "toPlainDate" 1 => this.to_plain_date(Some(Fields::read(cx, args.get(0), this.calendar(), DAY)?.date)),
        ),
    ],
});

class!(PlainMonthDay PlainMonthDayPrototype 2 {
    new: |cx, args| {
        let ([month, day], calendar) = (read_integers(cx, args, 2)?.map(to_byte), get_calendar_argument(cx, args.get(2))?);
        PlainMonthDay::new_with_overflow(month, day, calendar, Overflow::Reject, get_reference_field(cx, args.get(3))?).or_throw(cx)
    },
    convert: |cx, item, options| {
        let from_fields = |fields, overflow| PlainMonthDay::from_partial(to_partial_date(fields), Some(overflow));
        let existing = (PlainMonthDay::inside(item), DATE);
        convert(cx, [item, options], existing, from_fields, (ParsedDate::month_day_from_utf8, PlainMonthDay::from_parsed))
    },
    show: |cx, this, options| Ok(Ok(this.to_ixdtf_string(get_calendar_name(cx, options)?))),
    statics: &[],
    members: [
        getters!(PlainMonthDay: "calendarId" calendar "monthCode" month_code "day" day),
        methods!(PlainMonthDay, |cx, this, args|
            "with" 1 => {
                let changes = Fields::read_partial(cx, args.get(0), this.calendar(), DATE)?;
                this.with(changes.date, Some(get_overflow(cx, args.get(1))?))
            },
            "equals" 1 => this == PlainMonthDay::convert(cx, args.get(0))?,
            "toPlainDate" 1 => this.to_plain_date(Some(Fields::read(cx, args.get(0), this.calendar(), YEAR)?.date)),
        ),
    ],
});
