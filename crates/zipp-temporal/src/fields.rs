//! Arguments that are numbers, calendars, zones, or objects of fields.

use crate::class::{Class, Outcome};
use crate::zones::Zones;
use temporal_rs::fields::{CalendarFields, DateTimeFields, ZonedDateTimeFields};
use temporal_rs::options::Overflow;
use temporal_rs::partial::PartialTime;
use temporal_rs::*;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::*;

pub(crate) fn to_string_field(cx: &mut Context, value: Value) -> JsResult<String> {
    Ok(value.as_string().ok_or_else(|| cx.throw_type_mismatch("string", value, None))?.to_utf8(cx))
}

/// <https://tc39.es/proposal-temporal/#sec-tointegerwithtruncation>
pub(crate) fn to_integer(cx: &mut Context, value: Value) -> JsResult<i32> {
    let number = value.to_number(cx)?;
    if number.is_finite() {
        Ok((number as i32).clamp(-1 << 30, 1 << 30))
    } else {
        Err(cx.throw_range_error("Expected a finite number"))
    }
}

/// A constructor's first arguments. Those from `required` on default to zero.
pub(crate) fn read_integers<const N: usize>(cx: &mut Context, args: Args, required: usize) -> JsResult<[i32; N]> {
    let mut numbers = [0; N];
    for index in (0..N).filter(|&index| index < required || !args.get(index).is_undefined()) {
        numbers[index] = to_integer(cx, args.get(index))?;
    }
    Ok(numbers)
}

/// Converts `number` to a byte. An out-of-range number becomes a value that no field accepts.
pub(crate) fn to_byte(number: i32) -> u8 {
    number.try_into().unwrap_or(u8::MAX)
}

pub(crate) fn to_thousandths(number: i32) -> u16 {
    number.try_into().unwrap_or(u16::MAX)
}

fn get_calendar_slot(value: Value) -> Option<Calendar> {
    (PlainDate::inside(value).map(Calendar::from))
        .or_else(|| PlainDateTime::inside(value).map(Calendar::from))
        .or_else(|| ZonedDateTime::inside(value).map(Calendar::from))
        .or_else(|| PlainYearMonth::inside(value).map(Calendar::from))
        .or_else(|| PlainMonthDay::inside(value).map(Calendar::from))
}

/// temporal_rs takes `islamic` for one of the Hijri calendars, but it names no particular one.
fn get_checked_calendar(cx: &mut Context, text: &str, found: TemporalResult<Calendar>) -> JsResult<Calendar> {
    if text.eq_ignore_ascii_case("islamic") {
        Err(throw_out_of_range(cx, "calendar", text))
    } else {
        found.or_throw(cx)
    }
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-totemporalcalendaridentifier>
pub(crate) fn to_calendar(cx: &mut Context, value: Value) -> JsResult<Calendar> {
    get_calendar_slot(value)
        .map_or_else(|| to_string_field(cx, value).and_then(|text| get_checked_calendar(cx, &text, text.parse())), Ok)
}

/// A constructor takes only an identifier.
pub(crate) fn get_calendar_argument(cx: &mut Context, value: Value) -> JsResult<Calendar> {
    if value.is_undefined() {
        return Ok(Calendar::ISO);
    }
    to_string_field(cx, value)
        .and_then(|text| get_checked_calendar(cx, &text, Calendar::try_from_utf8(text.as_bytes())))
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-totemporaltimezoneidentifier>
pub(crate) fn to_time_zone(cx: &mut Context, value: Value) -> JsResult<TimeZone> {
    match ZonedDateTime::inside(value) {
        Some(zoned) => Ok(*zoned.time_zone()),
        None => TimeZone::try_from_str_with_provider(&to_string_field(cx, value)?, &Zones).or_throw(cx),
    }
}

pub(crate) const DAY: u8 = 1;
pub(crate) const MONTH: u8 = 2;
pub(crate) const YEAR: u8 = 4;
pub(crate) const DATE: u8 = DAY | MONTH | YEAR;
pub(crate) const TIME: u8 = 8;
pub(crate) const OFFSET: u8 = 16;
pub(crate) const ZONE: u8 = 32;
pub(crate) const REQUIRED_ZONE: u8 = 64;
const ERA: u8 = 128;

/// Each field, and the group that it is read with.
const NAMES: [(&str, u8); 14] = [
    ("day", DAY),
    ("era", ERA),
    ("eraYear", ERA),
    ("hour", TIME),
    ("microsecond", TIME),
    ("millisecond", TIME),
    ("minute", TIME),
    ("month", MONTH),
    ("monthCode", MONTH),
    ("nanosecond", TIME),
    ("offset", OFFSET),
    ("second", TIME),
    ("timeZone", ZONE | REQUIRED_ZONE),
    ("year", YEAR),
];

#[derive(Default)]
pub(crate) struct Fields {
    pub calendar: Calendar,
    pub date: CalendarFields,
    /// From the hour down.
    time: [Option<i32>; 6],
    offset: Option<UtcOffset>,
    pub zone: Option<TimeZone>,
    is_present: bool,
}

impl Fields {
    /// <https://tc39.es/proposal-temporal/#sec-temporal-preparecalendarfields>
    pub fn read(cx: &mut Context, item: Value, calendar: &Calendar, groups: u8) -> JsResult<Fields> {
        let item = OptionBag(Some(
            item.as_object().ok_or_else(|| cx.throw_type_mismatch("Temporal-like object", item, None))?,
        ));
        let has_eras = groups & YEAR != 0 && ![Calendar::ISO, Calendar::CHINESE, Calendar::DANGI].contains(calendar);
        let (groups, mut fields) = (groups | if has_eras { ERA } else { 0 }, Fields::default());
        for (name, group) in NAMES.into_iter().filter(|field| field.1 & groups != 0) {
            match item.get(cx, name)? {
                Some(value) => fields.set(cx, name, value)?,
                None if group & groups & REQUIRED_ZONE != 0 => return Err(cx.throw_type_error("timeZone is required")),
                None => {}
            }
        }
        Ok(Fields { calendar: calendar.clone(), ..fields })
    }

    /// Reads the fields of a complete value from `item`, in that object's calendar.
    pub fn read_complete(cx: &mut Context, item: Value, groups: u8) -> JsResult<Fields> {
        let named = if get_calendar_slot(item).is_some() { item } else { item.get(cx, "calendar")? };
        let calendar = if named.is_undefined() { Calendar::ISO } else { to_calendar(cx, named)? };
        Fields::read(cx, item, &calendar, groups)
    }

    /// The argument of `with`.
    pub fn read_partial(cx: &mut Context, item: Value, calendar: &Calendar, groups: u8) -> JsResult<Fields> {
        let is_plain = item.is_object() && get_calendar_slot(item).is_none() && PlainTime::inside(item).is_none();
        if !is_plain || !item.get(cx, "calendar")?.is_undefined() || !item.get(cx, "timeZone")?.is_undefined() {
            return Err(cx.throw_type_error("with() takes an object of fields, without a calendar or a time zone"));
        }
        Fields::read(cx, item, calendar, groups)?.require_not_empty(cx)
    }

    pub fn require_not_empty(self, cx: &mut Context) -> JsResult<Fields> {
        if self.is_present {
            Ok(self)
        } else {
            Err(cx.throw_type_error("The object has none of the fields that apply"))
        }
    }

    fn set(&mut self, cx: &mut Context, name: &str, value: Value) -> JsResult<()> {
        let text = |cx: &mut Context| value.to_primitive(cx, Hint::String).and_then(|value| to_string_field(cx, value));
        let positive = |cx: &mut Context| match to_integer(cx, value)? {
            number @ 1.. => Ok(Some(to_byte(number))),
            number => Err(throw_out_of_range(cx, name, &number.to_string())),
        };
        self.is_present = true;
        match name {
            "day" => self.date.day = positive(cx)?,
            "month" => self.date.month = positive(cx)?,
            "year" => self.date.year = Some(to_integer(cx, value)?),
            "eraYear" => self.date.era_year = Some(to_integer(cx, value)?),
            // One that is too long is as unknown as the empty one.
            "era" => self.date.era = Some(value.to_string(cx)?.to_utf8(cx).parse().unwrap_or(TinyAsciiStr::EMPTY)),
            "monthCode" => match text(cx)?.as_str() {
                "M00" => return Err(throw_out_of_range(cx, name, "M00")),
                code => self.date.month_code = Some(code.parse().or_throw(cx)?),
            },
            "offset" => self.offset = Some(text(cx)?.parse().or_throw(cx)?),
            "timeZone" => self.zone = Some(to_time_zone(cx, value)?),
            _ => {
                let units = ["hour", "minute", "second", "millisecond", "microsecond"];
                self.time[units.iter().position(|&unit| unit == name).unwrap_or(5)] = Some(to_integer(cx, value)?);
            }
        }
        Ok(())
    }

    pub fn to_partial_time(&self, overflow: Overflow) -> PartialTime {
        let minimum = if overflow == Overflow::Constrain { 0 } else { i32::MIN };
        let time = self.time.map(|field| field.map(|number| number.max(minimum)));
        let [hour, minute, second] = [0, 1, 2].map(|index| time[index].map(to_byte));
        let [millisecond, microsecond, nanosecond] = [3, 4, 5].map(|index| time[index].map(to_thousandths));
        PartialTime { hour, minute, second, millisecond, microsecond, nanosecond }
    }

    pub fn to_date_time(&self, overflow: Overflow) -> DateTimeFields {
        DateTimeFields { calendar_fields: self.date.clone(), time: self.to_partial_time(overflow) }
    }

    pub fn to_zoned(&self, overflow: Overflow) -> ZonedDateTimeFields {
        ZonedDateTimeFields {
            calendar_fields: self.date.clone(),
            time: self.to_partial_time(overflow),
            offset: self.offset,
        }
    }
}
