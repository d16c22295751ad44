//! Locale preferences: calendars, hour cycles and week data.

use super::get_keyword;
use crate::data::get_world_table;
use icu_calendar::types::Weekday;
use icu_calendar::week::WeekInformation;
use icu_locale::{Locale, LocaleExpander};

/// The regions whose habits a locale has, in order of preference.
fn get_regions(locale: &Locale) -> impl Iterator<Item = String> + use<> {
    let subdivision = |name| {
        let code = get_keyword(locale, name)?;
        Some(code.get(..if code.starts_with(char::is_numeric) { 3 } else { 2 })?.to_ascii_uppercase())
    };
    let own = locale.id.region.map(|region| region.to_string()).or_else(|| subdivision("sd")).or_else(|| {
        let mut likely = locale.id.clone();
        const { LocaleExpander::new_extended() }.maximize(&mut likely);
        likely.region.map(|region| region.to_string())
    });
    [subdivision("rg"), own, Some("001".into())].into_iter().flatten()
}

pub fn get_calendars(locale: &Locale) -> impl Iterator<Item = &'static str> + use<> {
    let found = get_regions(locale).find_map(|region| get_world_table().get_at(&["calendars", &region]));
    found.unwrap_or_default().split(' ').filter(|calendar| crate::date::CALENDARS.contains(calendar))
}

/// The preferred one first.
pub fn get_hour_cycles(locale: &Locale) -> impl Iterator<Item = &'static str> + use<> {
    let in_region = |region: String| {
        get_world_table()
            .get_at(&["hours", &format!("{}-{region}", locale.id.language)])
            .or_else(|| get_world_table().get_at(&["hours", &region]))
    };
    get_regions(locale).find_map(in_region).unwrap_or_default().split(' ')
}

/// From Monday, which is day one.
pub const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// The first day of the week, and the days of the weekend.
pub fn get_week_info(locale: &Locale) -> Option<(i32, Vec<i32>)> {
    let region_locale: Locale = get_regions(locale).find_map(|region| format!("und-{region}").parse().ok())?;
    let (week, number) = (WeekInformation::try_new(region_locale.into()).ok()?, |day: Weekday| day as i32);
    let chosen = get_keyword(locale, "fw").and_then(|name| WEEKDAYS.iter().position(|&day| day == name));
    let mut weekend: Vec<_> = week.weekend().map(number).collect();
    weekend.sort_unstable();
    Some((chosen.map_or(number(week.first_weekday), |index| index as i32 + 1), weekend))
}
