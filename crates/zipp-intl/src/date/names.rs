//! The text that ICU4X formats: zone names, and dates in non-Gregorian calendars.

use super::moment::Moment;
use super::pattern::Field::*;
use super::pattern::{Skeleton, Symbol};
use crate::parts::{LITERAL, Parts, Sink};
use icu_calendar::types::RataDie;
use icu_calendar::{Date, Iso};
use icu_datetime::fieldsets::builder::{DateFields, FieldSetBuilder, ZoneStyle};
use icu_datetime::fieldsets::enums::{CompositeDateTimeFieldSet, ZoneFieldSet};
use icu_datetime::options::{Alignment, Length, YearStyle};
use icu_datetime::{DateTimeFormatter, NoCalendarFormatter};
use icu_locale::Locale;
use icu_time::zone::{UtcOffset, ZoneNameTimestamp};
use icu_time::{DateTime, Time};
use temporal_rs::TimeZone;
use writeable::Writeable;
use zipp_temporal::zones::Zones;

/// The number of 1 January 1970 among ICU4X's days.
const EPOCH_DAY: i64 = 719_163;

pub struct ZoneNames {
    formatter: NoCalendarFormatter<ZoneFieldSet>,
    zone: icu_time::TimeZone,
}

impl ZoneNames {
    pub fn new(locale: &Locale, zone: TimeZone, symbol: Symbol) -> Option<ZoneNames> {
        let is_greenwich = matches!(zone, TimeZone::UtcOffset(offset) if offset.seconds() == 0);
        let zone =
            if is_greenwich { TimeZone::try_from_identifier_str_with_provider("Etc/GMT", &Zones).ok()? } else { zone };
        let (mut fields, is_named) = (FieldSetBuilder::new(), matches!(zone, TimeZone::IanaIdentifier(_)));
        fields.zone_style = Some(match (symbol.letter, symbol.width) {
            (b'z', 4) if is_named => ZoneStyle::SpecificLong,
            (b'z', _) if is_named => ZoneStyle::SpecificShort,
            (b'v', 4) if is_named => ZoneStyle::GenericLong,
            (b'v', _) if is_named => ZoneStyle::GenericShort,
            (_, 4) => ZoneStyle::LocalizedOffsetLong,
            _ => ZoneStyle::LocalizedOffsetShort,
        });
        let name = zone.identifier_with_provider(&Zones).ok()?;
        let formatter = NoCalendarFormatter::try_new(locale.into(), fields.build_zone().ok()?).ok()?;
        Some(ZoneNames { formatter, zone: icu_time::TimeZone::from_iana_id(&name) })
    }

    pub fn write(&self, out: &mut String, moment: &Moment) {
        let zone = self.zone.with_offset(UtcOffset::try_from_seconds(moment.offset).ok());
        let _ = self
            .formatter
            .format(&zone.with_zone_name_timestamp(ZoneNameTimestamp::from_epoch_seconds(moment.seconds)))
            .write_to(out);
    }
}

pub struct CalendarDate(DateTimeFormatter<CompositeDateTimeFieldSet>);

impl CalendarDate {
    /// The locale names the calendar. ICU4X has one width for all fields, which the month decides.
    pub fn new(locale: &Locale, requested: Skeleton) -> Option<CalendarDate> {
        let (mut fields, has_year) = (FieldSetBuilder::new(), requested.has(Year) || requested.has(Era));
        fields.date_fields = Some(match (has_year, requested.has(Month), requested.has(Day), requested.has(Weekday)) {
            (true, _, _, true) => DateFields::YMDE,
            (true, _, true, false) => DateFields::YMD,
            (true, true, false, false) => DateFields::YM,
            (true, false, false, false) => DateFields::Y,
            (false, true, _, true) => DateFields::MDE,
            (false, true, true, false) => DateFields::MD,
            (false, true, false, false) => DateFields::M,
            (false, false, true, true) => DateFields::DE,
            (false, false, true, false) => DateFields::D,
            (false, false, false, _) => DateFields::E,
        });
        fields.length = Some(
            match [Month, Weekday, Era]
                .into_iter()
                .find_map(|field| requested.get(field))
                .map_or(4, |symbol| symbol.width)
            {
                4 => Length::Long,
                3 | 5 => Length::Medium,
                _ => Length::Short,
            },
        );
        fields.year_style = has_year.then_some(if requested.has(Era) { YearStyle::WithEra } else { YearStyle::Full });
        fields.alignment =
            (requested.get_width(Month) == 2 || requested.get_width(Day) == 2).then_some(Alignment::Column);
        DateTimeFormatter::try_new(locale.into(), fields.build_composite_datetime().ok()?).ok().map(CalendarDate)
    }

    pub fn write(&self, out: &mut Parts, moment: &Moment) {
        let date = Date::from_rata_die(RataDie::new(moment.get_epoch_days() + EPOCH_DAY), Iso);
        let _ = self.0.format(&DateTime { date, time: Time::start_of_day() }).write_to_parts(&mut Sink(out, LITERAL));
    }
}
