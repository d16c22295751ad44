//! The values that a date format takes.

use super::pattern::Field;
use temporal_rs::provider::TimeZoneProvider;
use temporal_rs::*;
use zipp_temporal::Class;
use zipp_temporal::zones::Zones;
use zipp_vm::*;

/// The type of a formatted value, which determines the applicable fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Instant,
    DateTime,
    Date,
    YearMonth,
    MonthDay,
    Time,
}

impl Kind {
    pub fn allows(self, field: Field) -> bool {
        match self {
            Kind::Number | Kind::Instant => true,
            Kind::DateTime => field != Field::Zone,
            Kind::Date => field.is_date(),
            Kind::YearMonth => field <= Field::Month,
            Kind::MonthDay => matches!(field, Field::Month | Field::Day),
            Kind::Time => !field.is_date() && field != Field::Zone,
        }
    }

    /// Returns the fields that are displayed if the options request none.
    pub fn get_defaults(self, hour: u8) -> Vec<u8> {
        let letters = [b'y', b'M', b'd', hour, b'm', b's'].into_iter();
        letters.filter(|&letter| self.allows(super::pattern::Symbol { letter, width: 1 }.get_field())).collect()
    }
}

pub struct Input {
    pub kind: Kind,
    /// Since 1970, in UTC for an instant, and on its own clock for a plain value.
    pub nanoseconds: i128,
    pub calendar: Option<Calendar>,
}

impl Input {
    /// Converts a Temporal date or time object other than a `ZonedDateTime`. Returns `None` for any other `value`.
    pub fn from_temporal(value: Value) -> Option<Input> {
        macro_rules! plain {
            ($type:ident $kind:ident) => {
                $type::inside(value)
                    .map(|plain| (Kind::$kind, plain.epoch_ns_for_utc().0, Some(plain.calendar().clone())))
            };
        }
        value.as_object()?;
        let (kind, nanoseconds, calendar) = (Instant::inside(value)
            .map(|instant| (Kind::Instant, instant.as_i128(), None)))
        .or_else(|| plain!(PlainDate Date))
        .or_else(|| plain!(PlainDateTime DateTime))
        .or_else(|| plain!(PlainYearMonth YearMonth))
        .or_else(|| plain!(PlainMonthDay MonthDay))
        .or_else(|| PlainTime::inside(value).map(|time| (Kind::Time, time.epoch_ns_for_utc().0, None)))?;
        Some(Input { kind, nanoseconds, calendar })
    }

    pub fn from_time(time: f64) -> Option<Input> {
        (time.abs() <= 8.64e15).then(|| Input {
            kind: Kind::Number,
            nanoseconds: i128::from(time as i64) * 1_000_000,
            calendar: None,
        })
    }

    /// <https://tc39.es/proposal-temporal/#sec-todatetimeformattable>
    pub fn to_formattable(cx: &mut Context, value: Value) -> JsResult<Value> {
        let is_temporal = Input::from_temporal(value).is_some() || ZonedDateTime::inside(value).is_some();
        if is_temporal { Ok(value) } else { value.to_number(cx).map(Value::from_number) }
    }

    pub fn new(cx: &mut Context, formattable: Value) -> JsResult<Input> {
        match formattable.as_number() {
            Some(time) => Input::from_time(time).ok_or_else(|| cx.throw_range_error("Invalid time value")),
            None => Input::from_temporal(formattable)
                .ok_or_else(|| cx.throw_type_error("A Temporal.ZonedDateTime is formatted by its own toLocaleString")),
        }
    }
}

/// An input as a clock shows it.
pub struct Moment {
    /// Seconds since 1970 in UTC, and how many the clock is ahead.
    pub seconds: i64,
    pub offset: i32,
    pub year: i32,
    /// Counts from zero, as does the weekday from Sunday.
    pub month: i32,
    pub day: i32,
    pub weekday: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    pub millisecond: i32,
}

impl Moment {
    /// `zone` is `None` for the local one.
    pub fn new(input: &Input, zone: Option<TimeZone>) -> Moment {
        let milliseconds = input.nanoseconds.div_euclid(1_000_000) as i64;
        let seconds = milliseconds.div_euclid(1000);
        let offset = match zone {
            _ if !matches!(input.kind, Kind::Number | Kind::Instant) => 0,
            None => zipp_builtins::zone::get_offset_at(zipp_builtins::zone::get_local_zone(), seconds),
            Some(TimeZone::UtcOffset(offset)) => offset.seconds() as i32,
            Some(TimeZone::IanaIdentifier(id)) => Zones
                .transition_nanoseconds_for_utc_epoch_nanoseconds(id, input.nanoseconds)
                .map_or(0, |offset| offset.0 as i32),
        };
        let fields = zipp_builtins::split_time((milliseconds + 1000 * i64::from(offset)) as f64);
        let [year, month, day, hour, minute, second, millisecond, weekday] = fields.map(|field| field as i32);
        Moment { seconds, offset, year, month, day, weekday, hour, minute, second, millisecond }
    }

    /// Since 1970, on the clock.
    pub fn get_epoch_days(&self) -> i64 {
        (self.seconds + i64::from(self.offset)).div_euclid(86_400)
    }
}
