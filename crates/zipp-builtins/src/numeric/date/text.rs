//! Dates to and from text.

use super::calendar::{clip_time, from_local, get_offset_at, make_date, split_time_to_integers};

const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// The locale styles are those of `en-US`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Full,
    Date,
    Time,
    Iso,
    Utc,
    Locale,
    LocaleDate,
    LocaleTime,
}

/// Formats `time` as `toISOString` does, without allocating, if its year has four digits.
pub(super) fn format_short_iso(time: f64) -> Option<[u8; 24]> {
    let [year @ 0..=9999, month, day, hour, minute, second, milli, _] = split_time_to_integers(time) else {
        return None;
    };
    let mut text = *b"0000-00-00T00:00:00.000Z";
    let mut write = |range: std::ops::Range<usize>, mut field: i32| {
        for digit in text[range].iter_mut().rev() {
            *digit += (field as u32 % 10) as u8;
            field /= 10;
        }
    };
    write(0..4, year);
    write(5..7, month + 1);
    write(8..10, day);
    write(11..13, hour);
    write(14..16, minute);
    write(17..19, second);
    write(20..23, milli);
    Some(text)
}

/// `Style::Iso` is for the years that [`format_short_iso`] rejects.
pub(super) fn format(time: f64, style: Style, zone_name: fn(f64) -> String) -> String {
    let format = |time, style| format(time, style, zone_name);
    let offset = if matches!(style, Style::Iso | Style::Utc) { 0.0 } else { get_offset_at(time) };
    let [year, month, day, hour, minute, second, milli, weekday] = split_time_to_integers(time + offset);
    let weekday = WEEKDAYS[weekday as usize];
    let name = MONTHS[month as usize];
    let month = month + 1;
    let clock = format!("{hour:02}:{minute:02}:{second:02}");
    let width = if year < 0 { 5 } else { 4 };
    match style {
        Style::Full => format!("{} {}", format(time, Style::Date), format(time, Style::Time)),
        Style::Date => format!("{weekday} {name} {day:02} {year:0width$}"),
        Style::Time => {
            let minutes = offset as i32 / 60_000;
            format!("{clock} GMT{:+05} ({})", minutes / 60 * 100 + minutes % 60, zone_name(time))
        }
        Style::Iso => format!("{year:+07}-{month:02}-{day:02}T{clock}.{milli:03}Z"),
        Style::Utc => format!("{weekday}, {day:02} {name} {year:0width$} {clock} GMT"),
        Style::Locale => format!("{}, {}", format(time, Style::LocaleDate), format(time, Style::LocaleTime)),
        Style::LocaleDate => format!("{month}/{day}/{year}"),
        Style::LocaleTime => {
            format!("{}:{minute:02}:{second:02} {}", (hour + 11) % 12 + 1, if hour < 12 { "AM" } else { "PM" })
        }
    }
}

pub(super) fn parse(text: &str) -> f64 {
    clip_time(parse_iso(&mut Reader(text)).or_else(|| parse_legacy(&mut Reader(text))).unwrap_or(f64::NAN))
}

/// Returns the value of the ASCII `digits`, or `None` if there are none.
#[inline]
fn parse_digits(digits: &str) -> Option<f64> {
    match digits.len() {
        1..10 => Some(digits.bytes().fold(0, |value, digit| 10 * value + u32::from(digit - b'0')).into()),
        _ => digits.parse().ok(),
    }
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    #[inline(always)]
    fn eat(&mut self, expected: char) -> bool {
        self.0.strip_prefix(expected).map(|rest| self.0 = rest).is_some()
    }

    fn read_while(&mut self, test: fn(char) -> bool) -> &'a str {
        let (run, rest) = self.0.split_at(self.0.find(|c| !test(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        run
    }

    fn read_digits(&mut self) -> &'a str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    fn read_fixed_digits(&mut self, count: usize) -> Option<f64> {
        parse_digits(Some(self.read_digits()).filter(|digits| digits.len() == count)?)
    }

    fn read_sign(&mut self) -> Option<f64> {
        if self.eat('-') { Some(-1.0) } else { self.eat('+').then_some(1.0) }
    }

    /// The minutes, seconds and milliseconds after `hour` and its colon.
    fn read_time(&mut self, hour: f64) -> Option<[f64; 4]> {
        let minute: f64 = parse_digits(self.read_digits())?;
        let second: f64 = if self.eat(':') { parse_digits(self.read_digits())? } else { 0.0 };
        let fraction = if self.eat('.') { self.read_digits() } else { "" };
        let fraction = &fraction[..fraction.len().min(3)];
        let milli = parse_digits(fraction).unwrap_or(0.0) * [1000.0, 100.0, 10.0, 1.0][fraction.len()];
        let in_day = hour < 24.0 && minute < 60.0 && second < 60.0;
        (in_day || (hour, minute + second + milli) == (24.0, 0.0)).then_some([hour, minute, second, milli])
    }

    /// An offset in minutes, after its sign.
    fn read_offset(&mut self) -> Option<f64> {
        let digits = self.read_digits();
        let number: f64 = digits.parse().ok()?;
        let minutes = if self.eat(':') { self.read_fixed_digits(2)? } else { 0.0 };
        Some(if digits.len() > 2 { (number / 100.0).floor() * 60.0 + number % 100.0 } else { number * 60.0 + minutes })
    }
}

fn assemble([year, month, day]: [f64; 3], [h, m, s, milli]: [f64; 4], offset: Option<f64>) -> Option<f64> {
    let time = make_date([year, month - 1.0, day, h, m, s, milli, 0.0]);
    ((1.0..=12.0).contains(&month) && (1.0..=31.0).contains(&day))
        .then(|| offset.map_or_else(|| from_local(time), |minutes| time - minutes * 60_000.0))
}

/// <https://tc39.es/ecma262/#sec-date-time-string-format>
fn parse_iso(text: &mut Reader) -> Option<f64> {
    let year = match text.read_sign() {
        Some(sign) => sign * text.read_fixed_digits(6)?,
        None => text.read_fixed_digits(4)?,
    };
    if year == 0.0 && year.is_sign_negative() {
        return Some(f64::NAN);
    }
    let mut part = || if text.eat('-') { text.read_fixed_digits(2) } else { Some(1.0) };
    let date = [year, part()?, part()?];
    let mut clock = [0.0; 4];
    let mut offset = Some(0.0);
    if text.eat('T') || text.eat('t') {
        clock = text.read_fixed_digits(2).filter(|_| text.eat(':')).and_then(|hour| text.read_time(hour))?;
        offset = match text.read_sign() {
            Some(sign) if text.0.len() >= 4 => Some(sign * text.read_offset()?),
            Some(_) => return None,
            None => (text.eat('Z') || text.eat('z')).then_some(0.0),
        };
    } else if !text.eat('Z') {
        text.eat('z');
    }
    assemble(date, clock, offset).filter(|_| text.0.is_empty())
}

/// The loose forms that Node accepts, such as `March 7, 2021 3:04 PM EST` and `3/7/21`.
fn parse_legacy(text: &mut Reader) -> Option<f64> {
    let mut numbers = Vec::new();
    let mut month = None;
    let mut clock = None::<[f64; 4]>;
    let mut offset = None;
    while let Some(next) = text.0.chars().next() {
        if next.is_ascii_digit() {
            let number: f64 = text.read_digits().parse().ok()?;
            if text.eat(':') { clock = Some(text.read_time(number)?) } else { numbers.push(number) }
        } else if next.is_alphabetic() {
            let word = text.read_while(char::is_alphabetic).to_ascii_lowercase();
            let named = MONTHS.iter().position(|name| word.get(..3).is_some_and(|w| w.eq_ignore_ascii_case(name)));
            match (word.as_str(), &mut clock) {
                ("am" | "pm", Some([hour, ..])) if *hour <= 12.0 => {
                    *hour = *hour % 12.0 + if word == "pm" { 12.0 } else { 0.0 }
                }
                ("z" | "ut" | "utc" | "gmt", _) => offset = Some(0.0),
                ("edt", _) => offset = Some(-240.0),
                ("est" | "cdt", _) => offset = Some(-300.0),
                ("cst" | "mdt", _) => offset = Some(-360.0),
                ("mst" | "pdt", _) => offset = Some(-420.0),
                ("pst", _) => offset = Some(-480.0),
                _ if named.is_some() => month = named.map(|index| index as f64 + 1.0),
                (_, None) if numbers.is_empty() => {}
                _ => return None,
            }
        } else if text.eat('(') {
            text.read_while(|c| c != ')');
        } else if matches!(next, '+' | '-') && (clock.is_some() || offset.is_some()) {
            offset = Some(text.read_sign()? * text.read_offset()?);
        } else {
            text.eat(next);
        }
    }
    let is_day = |number: f64| (1.0..=31.0).contains(&number);
    let (year, month, day) = match (month, &numbers[..]) {
        (Some(month), &[day]) if is_day(day) => (1.0, month, day),
        (Some(month), &[day, year]) if is_day(day) => (year, month, day),
        (Some(month), &[year] | &[year, _]) => (year, month, *numbers.get(1).unwrap_or(&1.0)),
        (None, &[first, ref rest @ ..]) if rest.len() < 3 => {
            let [second, third] = [0, 1].map(|index| *rest.get(index).unwrap_or(&1.0));
            if is_day(first) { (third, first, second) } else { (first, second, third) }
        }
        _ => return None,
    };
    let century = if year < 50.0 {
        2000.0
    } else if year < 100.0 {
        1900.0
    } else {
        0.0
    };
    assemble([century + year, month, day], clock.unwrap_or_default(), offset)
}
