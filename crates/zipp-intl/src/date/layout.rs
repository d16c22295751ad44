//! Builds the pattern for a set of fields, and writes dates and ranges by it.

use super::DateTimeFormat;
use super::moment::Moment;
use super::names::{CalendarDate, ZoneNames};
use super::pattern::Field::*;
use super::pattern::{Field, Item, Pattern, Skeleton, Symbol};
use crate::data;
use crate::parts::{LITERAL, Parts};
use std::cell::OnceCell;

const SOURCES: [&str; 2] = ["startRange", "endRange"];

pub struct Layout {
    /// The pattern. A slot in it is the placeholder of the calendar's date.
    pattern: Pattern,
    /// The displayed fields.
    pub fields: Skeleton,
    calendar: Option<CalendarDate>,
    zone: OnceCell<Option<ZoneNames>>,
}

impl DateTimeFormat {
    fn is_gregorian(&self) -> bool {
        matches!(self.calendar, "gregory" | "iso8601")
    }

    /// Puts together a date's pattern, which another calendar replaces with its own, and a time's.
    fn join(&self, (date, requested): (Pattern, Skeleton), time: Pattern, glue: impl FnOnce() -> Pattern) -> Layout {
        let is_foreign = !self.is_gregorian() && requested.iter_symbols().any(|symbol| symbol.get_field() != Weekday);
        let locale = || self.resolved.with_keywords(&[("ca", self.calendar), ("nu", &self.system)]);
        let calendar = is_foreign.then(|| CalendarDate::new(&locale(), requested)).flatten();
        let (date, displayed) =
            if calendar.is_some() { (Pattern(vec![Item::Slot(0)]), requested) } else { (date, Skeleton::default()) };
        let pattern = if date.0.is_empty() || time.0.is_empty() {
            Pattern([date.0, time.0].concat())
        } else {
            glue().fill(&[&time, &date])
        };
        Layout {
            fields: pattern.get_skeleton().iter_symbols().chain(displayed.iter_symbols()).collect(),
            pattern,
            calendar,
            zone: OnceCell::new(),
        }
    }

    pub(super) fn create_layout(&self, requested: Skeleton) -> Layout {
        // A 24-hour clock needs no period of the day.
        let requested =
            requested.filter_fields(|field| field != Period || requested.get(Hour).is_none_or(Symbol::is_twelve_hour));
        let (date, time) = (requested.filter_fields(Field::is_date), requested.filter_fields(|field| !field.is_date()));
        if let Some(full_pattern) = self.formats.get_full_pattern(requested).filter(|_| self.is_gregorian()) {
            return self.join(Default::default(), full_pattern, Pattern::default);
        }
        let half = |requested| self.formats.get_partial_pattern(requested, self.symbols.get("decimal"));
        self.join((half(date), date), half(time), || self.formats.join_date_time(date))
    }

    pub(super) fn styled_layout(&self, [date_style, time_style]: [Option<&str>; 2]) -> Layout {
        let half =
            |half, style: Option<&str>| style.map(|style| self.formats.get_pattern(&[half, style])).unwrap_or_default();
        let (date, mut time) = (half("date", date_style), half("time", time_style));
        let requested = Symbol { letter: self.hour_symbol, width: 1 };
        if let Some(own) =
            time.get_skeleton().get(Hour).filter(|own| own.is_twelve_hour() != requested.is_twelve_hour())
        {
            time = self.formats.get_partial_pattern(
                time.get_skeleton().filter_fields(|field| field != Period).with(requested.letter, own.width),
                "",
            );
        }
        time.iter_symbols_mut()
            .filter(|symbol| symbol.get_field() == Hour)
            .for_each(|hour| hour.letter = requested.letter);
        let fields = date.get_skeleton();
        self.join((date, fields), time, || half("glue", date_style))
    }

    fn get_day_period(&self, layout: &Layout, moment: &Moment) -> Option<&'static str> {
        let rules = [self.resolved.name, self.resolved.locale.id.language.as_str()]
            .into_iter()
            .find_map(|name| data::get_world_table().get_at(&["periods", name]))?;
        let is_sharp = [(Minute, moment.minute), (Second, moment.second)]
            .iter()
            .all(|&(field, value)| value == 0 || !layout.fields.has(field));
        let nth = |index| rules.split(' ').nth(index).filter(|name| !name.is_empty());
        nth(24).filter(|_| moment.hour == 12 && is_sharp).or_else(|| nth(moment.hour as usize))
    }

    fn write_symbol(&self, out: &mut Parts, layout: &Layout, symbol: Symbol, moment: &Moment) {
        let (Symbol { letter, width }, table) = (symbol, self.formats.table);
        let key = |letter: u8| [letter, b'0' + width.clamp(3, 6)];
        let name = |letter, index: i32| table.get(str::from_utf8(&key(letter)).ok()?)?.split('|').nth(index as usize);
        let year = if moment.year > 0 { moment.year } else { 1 - moment.year };
        let number = match symbol.get_field() {
            Era => Err(name(b'G', (moment.year > 0).into())),
            Year => Ok(if width == 2 { year % 100 } else { year }),
            Month if symbol.is_text() => Err(name(letter, moment.month)),
            Month => Ok(moment.month + 1),
            Weekday => Err(name(if letter == b'c' { b'c' } else { b'E' }, moment.weekday)),
            Day => Ok(moment.day),
            Period => {
                let called = |period| table.get_at(&[str::from_utf8(&key(b'B')).ok()?, period]);
                let flexible = (letter == b'B').then(|| called(self.get_day_period(layout, moment)?)).flatten();
                Err(flexible.or_else(|| called(if moment.hour < 12 { "am" } else { "pm" })))
            }
            Hour => Ok(match letter {
                b'h' => (moment.hour + 11) % 12 + 1,
                b'K' => moment.hour % 12,
                b'k' => (moment.hour + 23) % 24 + 1,
                _ => moment.hour,
            }),
            Minute => Ok(moment.minute),
            Second => Ok(moment.second),
            Fraction => Ok(moment.millisecond / 10i32.pow(3 - u32::from(width.min(3)))),
            Zone => {
                let load = || {
                    ZoneNames::new(
                        &self.resolved.with_keywords(&[("nu", &self.system)]),
                        self.parse_time_zone(),
                        symbol,
                    )
                };
                layout.zone.get_or_init(load).as_ref().inspect(|names| names.write(&mut out.text, moment));
                Err(None)
            }
        };
        match number {
            Ok(number) => self.symbols.write(&mut out.text, number.unsigned_abs(), width.into()),
            Err(text) => out.text.push_str(text.unwrap_or_default()),
        }
        out.close(symbol.get_field().get_name());
    }

    fn write_item(&self, out: &mut Parts, layout: &Layout, item: &Item, moment: &Moment) {
        match (item, &layout.calendar) {
            (Item::Literal(text), _) => out.push(LITERAL, text),
            (Item::Symbol(symbol), _) => self.write_symbol(out, layout, *symbol, moment),
            (Item::Slot(_), calendar) => calendar.iter().for_each(|calendar| calendar.write(out, moment)),
        }
    }

    pub(super) fn write(&self, out: &mut Parts, layout: &Layout, moment: &Moment) {
        layout.pattern.0.iter().for_each(|item| self.write_item(out, layout, item, moment));
    }

    /// The pattern of a range shows the start until a field comes again. What it shows once is shared.
    fn write_interval(&self, out: &mut Parts, layout: &Layout, pattern: &Pattern, ends: &[Moment; 2]) {
        let fields: Vec<_> = pattern
            .0
            .iter()
            .map(|item| if let Item::Symbol(symbol) = item { Some(symbol.get_field()) } else { None })
            .collect();
        let is_repeated =
            |at: &usize| fields[*at].is_some() && fields.iter().filter(|&&field| field == fields[*at]).count() > 1;
        let turn = (0..fields.len())
            .find(|&at| fields[at].is_some() && fields[..at].contains(&fields[at]))
            .unwrap_or(fields.len());
        for (side, half) in [0..turn, turn..fields.len()].into_iter().enumerate() {
            let (first, last) = (half.clone().find(is_repeated), half.clone().rfind(is_repeated));
            for at in half {
                out.label = if (first..=last).contains(&Some(at)) { SOURCES[side] } else { "shared" };
                self.write_item(out, layout, &pattern.0[at], &ends[side]);
            }
        }
        out.label = "shared";
    }

    /// Writes both ends in full.
    fn write_both(&self, out: &mut Parts, layout: &Layout, ends: &[Moment; 2]) {
        for (text, slot) in data::split_pattern(self.formats.table.get_text(&["range"])) {
            out.push(LITERAL, text);
            if let Some(side) = slot {
                out.label = SOURCES[side];
                self.write(out, layout, &ends[side]);
                out.label = "shared";
            }
        }
    }

    /// The largest field in which two moments differ, if it is no smaller than the smallest that is displayed.
    fn difference(&self, layout: &Layout, ends: &[Moment; 2]) -> Option<Field> {
        let divisor = 10i32.pow(3 - u32::from(layout.fields.get_width(Fraction)));
        let [start, end] = ends.each_ref().map(|at| {
            [
                i32::from(at.year > 0),
                at.year,
                at.month,
                at.day,
                at.hour / 12,
                at.hour,
                at.minute,
                at.second,
                at.millisecond / divisor,
            ]
        });
        let differing = [Era, Year, Month, Day, Period, Hour, Minute, Second, Fraction]
            [start.iter().zip(end).position(|(a, b)| *a != b)?];
        let smallest = layout.fields.iter_symbols().map(Symbol::get_field).filter(|&field| field != Zone).last()?;
        if layout.calendar.is_some() && smallest.is_date() {
            let [start, end] = ends.each_ref().map(|at| {
                let mut out = Parts::default();
                self.write(&mut out, layout, at);
                out.text
            });
            return (start != end).then_some(smallest);
        }
        (differing <= smallest || (differing, smallest) == (Day, Weekday)).then_some(differing)
    }

    /// <https://unicode.org/reports/tr35/tr35-dates.html#intervalFormats>
    pub(super) fn write_range(&self, out: &mut Parts, layout: &Layout, ends: &[Moment; 2]) {
        out.label = "shared";
        let Some(differing) = self.difference(layout, ends) else { return self.write(out, layout, &ends[0]) };
        let fields = if differing.is_date() { layout.fields } else { layout.fields.without_padding() };
        let (date, time) = (fields.filter_fields(Field::is_date), fields.filter_fields(|field| !field.is_date()));
        let write_part = |out: &mut Parts, requested: Skeleton| {
            let is_gregorian = layout.calendar.is_none() || !differing.is_date();
            let interval =
                self.formats.get_range_pattern(requested.without_padding(), differing).filter(|_| is_gregorian);
            match interval {
                Some(pattern) => self.write_interval(out, layout, &pattern, ends),
                None => self.write_both(out, &self.create_layout(requested), ends),
            }
        };
        if differing.is_date() {
            // A day or a time is formatted with the fields from the one that differs down.
            let is_exact = !time.is_empty() || (date.has(Day) && self.is_gregorian());
            let needed: &[u8] = match differing {
                _ if date.is_empty() => b"yMd",
                _ if !is_exact => b"",
                Era | Year => b"yMd",
                Month => b"Md",
                _ => b"d",
            };
            return write_part(out, fields.or_numeric(needed).or_numeric(if differing == Era { b"G" } else { b"" }));
        } else if date.is_empty() {
            return write_part(out, time);
        }
        for item in &self.formats.get_pattern(&["glue", "range"]).0 {
            match item {
                Item::Slot(0) => write_part(out, time),
                Item::Slot(_) => self.write(out, &self.create_layout(date), &ends[0]),
                item => self.write_item(out, layout, item, &ends[0]),
            }
        }
    }
}
