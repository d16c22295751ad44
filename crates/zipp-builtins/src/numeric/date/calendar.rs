//! Time values to and from calendar fields and the local time zone.

use crate::zone;
use jiff::tz;
use std::cell::Cell;

/// Year, month from zero, day, hour, minute, second, millisecond and day of the week.
pub(super) type Fields = [f64; 8];

const DAY: i64 = 86_400_000;

// The calendar arithmetic counts years from March, which puts the leap day last. The calendar repeats every 400 years.
const DAYS_PER_CYCLE: i64 = 146_097;
/// The number of days from 1 March of the year 0 to 1 January 1970.
const EPOCH_DAY: i64 = 719_468;

fn to_seconds(time: f64) -> i64 {
    (time as i64).div_euclid(1000)
}

/// Returns the number of days in the first `year_count` years of a cycle, which is below 400.
fn count_days_in_years(year_count: u32) -> u32 {
    365 * year_count + year_count / 4 - year_count / 100
}

/// Returns the number of days in the first `month_count` months from March. Every five months have 153 days.
fn count_days_in_months(month_count: u32) -> u32 {
    (153 * month_count + 2) / 5
}

/// Returns the number of days from 1 January 1970 to the first day of `month`, which counts from zero and may overflow.
fn count_days_to_month(year: i64, month: i64) -> i64 {
    let months_from_march = 12 * year + month - 2;
    let cycle = months_from_march.div_euclid(12 * 400);
    let month_of_cycle = months_from_march.rem_euclid(12 * 400) as u32;
    let day_of_cycle = count_days_in_years(month_of_cycle / 12) + count_days_in_months(month_of_cycle % 12);
    cycle * DAYS_PER_CYCLE + i64::from(day_of_cycle) - EPOCH_DAY
}

/// Returns the [`Fields`] of `time`, a time value plus any offset, as integers.
#[inline]
pub(super) fn split_time_to_integers(time: f64) -> [i32; 8] {
    let days = (time as i64).div_euclid(DAY);
    let milliseconds = (time as i64).rem_euclid(DAY) as i32;
    let cycle = (days + EPOCH_DAY).div_euclid(DAYS_PER_CYCLE);
    let day_of_cycle = (days + EPOCH_DAY).rem_euclid(DAYS_PER_CYCLE) as u32;
    let leap_day_count = day_of_cycle / 1460 - day_of_cycle / 36_524 + day_of_cycle / 146_096;
    let year_of_cycle = (day_of_cycle - leap_day_count) / 365;
    let day_of_year = day_of_cycle - count_days_in_years(year_of_cycle);
    let month_from_march = (5 * day_of_year + 2) / 153;
    let year = 400 * cycle + i64::from(year_of_cycle + (month_from_march + 2) / 12);
    [
        year as i32,
        (month_from_march as i32 + 2) % 12,
        (day_of_year - count_days_in_months(month_from_march)) as i32 + 1,
        milliseconds / 3_600_000,
        milliseconds / 60_000 % 60,
        milliseconds / 1000 % 60,
        milliseconds % 1000,
        // 1 January 1970 was a Thursday.
        (days + 4).rem_euclid(7) as i32,
    ]
}

pub fn split_time(time: f64) -> Fields {
    split_time_to_integers(time).map(f64::from)
}

/// Does what `f64::trunc` does, except to the sign of a zero. That is a library call on baseline x86-64.
#[inline(always)]
fn truncate(number: f64) -> f64 {
    if number.abs() < 9e15 { number as i64 as f64 } else { number }
}

/// <https://tc39.es/ecma262/#sec-makedate>
pub(super) fn make_date(fields: Fields) -> f64 {
    let [mut year, mut month, day, hour, minute, second, millisecond, _] = fields.map(truncate);
    if month.abs() > 1e9 || month.is_nan() {
        year += (month / 12.0).floor();
        month = month.rem_euclid(12.0);
    }
    if year.abs() > 1e9 || year.is_nan() {
        return f64::NAN;
    }
    let days = count_days_to_month(year as i64, month as i64) as f64;
    let time = hour * 3_600_000.0 + minute * 60_000.0 + second * 1000.0 + millisecond;
    (days + day - 1.0) * DAY as f64 + time
}

/// <https://tc39.es/ecma262/#sec-timeclip>
pub(super) fn clip_time(time: f64) -> f64 {
    if time.abs() <= 8.64e15 { truncate(time) } else { f64::NAN }
}

/// The local zone's offset during one period of `1 << PERIOD_BITS` seconds, which is about 24 days.
#[derive(Clone, Copy)]
struct Period {
    number: i32,
    /// One more than the version of the local zone, or zero in an unused entry.
    zone_tag: u32,
    /// The offset in seconds, or [`VARYING_OFFSET`].
    offset: i32,
}

const PERIOD_BITS: u32 = 21;
const CACHED_PERIODS: usize = 256;
const VARYING_OFFSET: i32 = i32::MIN;

/// Returns the local zone's offset in seconds at `seconds`, if no transition is near. `seconds` may therefore be in
/// local time or in UTC.
#[inline]
fn get_stable_offset(seconds: i64) -> Option<i32> {
    thread_local! {
        static PERIODS: [Cell<Period>; CACHED_PERIODS] =
            const { [const { Cell::new(Period { number: 0, zone_tag: 0, offset: 0 }) }; _] };
    }
    let number = i32::try_from(seconds >> PERIOD_BITS).ok()?;
    let zone_tag = zone::get_local_zone_version().saturating_add(1);
    let offset = PERIODS.with(|periods| {
        let entry = &periods[number as usize % CACHED_PERIODS];
        if (entry.get().number, entry.get().zone_tag) != (number, zone_tag) {
            entry.set(Period { number, zone_tag, offset: compute_period_offset(number) });
        }
        entry.get().offset
    });
    (offset != VARYING_OFFSET).then_some(offset)
}

#[cold]
fn compute_period_offset(number: i32) -> i32 {
    /// More than any offset, in seconds.
    const MARGIN: i64 = 2 * 86_400;
    let zone = zone::get_local_zone();
    let (start, start_cycles) = zone::map_to_supported_range((i64::from(number) << PERIOD_BITS) - MARGIN);
    let (end, end_cycles) = zone::map_to_supported_range(((i64::from(number) + 1) << PERIOD_BITS) + MARGIN);
    let is_stable =
        start_cycles == end_cycles && zone.following(start).next().is_none_or(|next| next.timestamp() > end);
    if is_stable { zone.to_offset(start).seconds() } else { VARYING_OFFSET }
}

/// How many milliseconds local time is ahead of UTC.
pub(super) fn get_offset_at(time: f64) -> f64 {
    let seconds = to_seconds(time);
    let offset = get_stable_offset(seconds).unwrap_or_else(|| zone::get_offset_at(zone::get_local_zone(), seconds));
    f64::from(offset) * 1000.0
}

pub(super) fn get_zone_name(time: f64) -> String {
    match zone::get_local_zone().to_offset_info(zone::map_to_supported_range(to_seconds(time)).0).abbreviation() {
        "UTC" => "Coordinated Universal Time".into(),
        short => short.into(),
    }
}

/// A skipped or repeated local time takes the offset from before the change.
pub(super) fn from_local(local: f64) -> f64 {
    use tz::AmbiguousOffset::{Fold, Gap, Unambiguous};
    let seconds = to_seconds(local);
    let offset = get_stable_offset(seconds).unwrap_or_else(|| {
        let (Unambiguous { offset } | Gap { before: offset, .. } | Fold { before: offset, .. }) =
            zone::get_offsets_for(zone::get_local_zone(), seconds);
        offset.seconds()
    });
    local - f64::from(offset) * 1000.0
}
