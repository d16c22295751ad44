//! Finds a locale's pattern for a skeleton: <https://unicode.org/reports/tr35/tr35-dates.html#Matching_Skeletons>

use super::pattern::Field::*;
use super::pattern::{FIELDS, Field, Item, Pattern, Skeleton, Symbol};
use crate::data::{self, Table};
use hashbrown::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

pub const STYLES: &[&str] = &["full", "long", "medium", "short"];

const EXTRA_FIELD: u32 = 0x10000;
const MISSING_FIELD: u32 = 0x1000;

/// A skeleton, and its key or its pattern.
type Candidates = Vec<(Skeleton, &'static str)>;

/// A locale's patterns and names for the Gregorian calendar.
pub struct Formats {
    pub locale: &'static str,
    pub table: &'static Table,
    patterns: Candidates,
    ranges: OnceLock<Candidates>,
}

/// Returns the rank of a field's form. Forms that can substitute for each other have close ranks.
fn get_rank(symbol: Symbol) -> i32 {
    let variant = match symbol.letter {
        b'L' | b'c' | b'K' | b'O' => 0x10,
        b'v' => 0x20,
        b'H' | b'k' => 0xa0,
        _ => 0,
    };
    match symbol.width {
        _ if !symbol.is_text() => 0x100 + variant + i32::from(symbol.width),
        5 => -0x101 - variant,
        6 => -0x102 - variant,
        4 => -0x104 - variant,
        _ => -0x103 - variant,
    }
}

fn get_distance(requested: Skeleton, available: Skeleton) -> u32 {
    let cost = |field| match (requested.get(field), available.get(field)) {
        (Some(requested), Some(available)) => get_rank(requested).abs_diff(get_rank(available)),
        (Some(_), None) => MISSING_FIELD,
        (None, available) => available.map_or(0, |_| EXTRA_FIELD),
    };
    FIELDS.into_iter().map(cost).sum()
}

fn find_closest(candidates: &Candidates, requested: Skeleton) -> Option<(u32, Skeleton, &'static str)> {
    candidates
        .iter()
        .map(|&(available, text)| (get_distance(requested, available), available, text))
        .min_by_key(|found| found.0)
}

/// Applies the `requested` widths to the pattern `text`, except where the locale defines a width for that exact
/// request.
fn adjust_widths(text: &str, available: Skeleton, requested: Skeleton) -> Pattern {
    let mut pattern = Pattern::parse(text);
    for symbol in pattern.iter_symbols_mut() {
        let field = symbol.get_field();
        let Some(request) = requested.get(field) else { continue };
        let is_chosen =
            available.get(field).is_some_and(|own| own.width == request.width || own.is_text() != symbol.is_text());
        if !is_chosen && !matches!(field, Minute | Second) {
            symbol.width = request.width;
        }
        if matches!(field, Hour | Period | Zone) {
            symbol.letter = request.letter;
        }
    }
    pattern
}

impl Formats {
    pub fn for_locale(locale: &'static str) -> &'static Formats {
        static LOADED: LazyLock<Mutex<HashMap<&str, &Formats>>> = LazyLock::new(Default::default);
        LOADED.lock().unwrap_or_else(PoisonError::into_inner).entry(locale).or_insert_with(|| {
            let table = data::get_table("dates", locale);
            let listed = table
                .iter_with_prefix("format.")
                .map(|(skeleton, pattern)| (Pattern::parse(skeleton).get_skeleton(), pattern));
            let styles = ["date", "time"]
                .into_iter()
                .flat_map(|half| STYLES.iter().map(move |style| table.get_text(&[half, style])));
            let single = ["G", "y", "M", "E", "d", "B", "H", "m", "s", "S", "v"];
            let mut others: Candidates =
                styles.chain(single).map(|pattern| (Pattern::parse(pattern).get_skeleton(), pattern)).collect();
            // Of two styles that differ only in the widths of their numbers, the longer counts.
            others.dedup_by_key(|style| style.0.without_padding().filter_fields(|field| field != Year));
            let patterns = listed.chain(others).collect();
            Box::leak(Box::new(Formats { locale, table, patterns, ranges: OnceLock::new() }))
        })
    }

    pub fn get_pattern(&self, key: &[&str]) -> Pattern {
        Pattern::parse(self.table.get_text(key))
    }

    /// Returns the pattern that covers most of the `requested` fields, and the fields that it omits.
    fn find_nearest(&self, requested: Skeleton) -> (Pattern, Skeleton) {
        let (_, available, text) = find_closest(&self.patterns, requested).unwrap_or_default();
        (adjust_widths(text, available, requested), requested.filter_fields(|field| !available.has(field)))
    }

    /// For just a date, or just a time.
    pub fn get_partial_pattern(&self, requested: Skeleton, decimal: &str) -> Pattern {
        if requested.is_empty() {
            return Pattern::default();
        }
        let (mut pattern, mut missing) = self.find_nearest(requested);
        let seconds =
            pattern.0.iter().position(|item| matches!(item, Item::Symbol(symbol) if symbol.get_field() == Second));
        if let Some((at, fraction)) = seconds.zip(missing.get(Fraction)) {
            pattern.0.splice(at + 1..at + 1, [Item::Literal(decimal.into()), Item::Symbol(fraction)]);
            missing = missing.filter_fields(|field| field != Fraction);
        }
        while !missing.is_empty() {
            let (more, rest) = self.find_nearest(missing);
            let Some(field) = missing.iter_symbols().map(Symbol::get_field).filter(|&field| !rest.has(field)).last()
            else {
                break;
            };
            let key = ["Era", "Year", "Month", "Day-Of-Week", "Day", "", "Hour", "Minute", "Second", "", "Timezone"]
                [field as usize];
            let mut name = Pattern::default();
            name.push_text(data::get_table("fields", self.locale).get_text(&["long", field.get_name()]));
            let joiner = Pattern::parse(self.table.get_at(&["append", key]).unwrap_or("{0} {1}"));
            (pattern, missing) = (joiner.fill(&[&pattern, &more, &name]), rest);
        }
        pattern
    }

    /// Returns the pattern that joins a time, `{0}`, to a date with the fields `date`, `{1}`.
    pub fn join_date_time(&self, date: Skeleton) -> Pattern {
        let style = match date.get_width(Month) {
            4 if date.has(Weekday) => "full",
            4 => "long",
            3 => "medium",
            _ => "short",
        };
        self.get_pattern(&["glue", style])
    }

    /// A pattern that has all the fields of both a date and a time.
    pub fn get_full_pattern(&self, requested: Skeleton) -> Option<Pattern> {
        Some(self.find_nearest(requested)).filter(|found| found.1.is_empty()).map(|found| found.0)
    }

    /// The pattern for a range whose ends first differ in this field.
    pub fn get_range_pattern(&self, requested: Skeleton, differing: Field) -> Option<Pattern> {
        let ranges = self.ranges.get_or_init(|| {
            let keys = self.table.iter_with_prefix("range.").filter_map(|(key, _)| Some(key.split_once('.')?.0));
            keys.map(|key| (Pattern::parse(key).get_skeleton(), key)).collect()
        });
        let (_, available, key) = find_closest(ranges, requested).filter(|found| found.0 < MISSING_FIELD)?;
        let letters: &[&str] = match differing {
            Era => &["G"],
            Year => &["y"],
            Month => &["M"],
            Day => &["d"],
            Period => &["a", "B", "H"],
            Hour => &["h", "H"],
            Minute => &["m"],
            _ => &[],
        };
        let text = letters.iter().find_map(|letter| self.table.get_at(&["range", key, letter]))?;
        Some(adjust_widths(text, available, requested))
    }
}
