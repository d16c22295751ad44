//! Date patterns and skeletons: <https://unicode.org/reports/tr35/tr35-dates.html#Date_Format_Patterns>

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Era,
    Year,
    Month,
    Weekday,
    Day,
    Period,
    Hour,
    Minute,
    Second,
    Fraction,
    Zone,
}

use Field::*;

pub const FIELDS: [Field; 11] = [Era, Year, Month, Weekday, Day, Period, Hour, Minute, Second, Fraction, Zone];

impl Field {
    pub fn is_date(self) -> bool {
        self <= Day
    }

    /// The type of its part.
    pub fn get_name(self) -> &'static str {
        [
            "era",
            "year",
            "month",
            "weekday",
            "day",
            "dayPeriod",
            "hour",
            "minute",
            "second",
            "fractionalSecond",
            "timeZoneName",
        ][self as usize]
    }
}

/// A run of one letter in a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Symbol {
    pub letter: u8,
    pub width: u8,
}

impl Symbol {
    pub fn get_field(self) -> Field {
        match self.letter {
            b'G' => Era,
            b'y' | b'Y' | b'u' => Year,
            b'M' | b'L' => Month,
            b'E' | b'c' | b'e' => Weekday,
            b'd' => Day,
            b'a' | b'b' | b'B' => Period,
            b'h' | b'H' | b'K' | b'k' => Hour,
            b'm' => Minute,
            b's' => Second,
            b'S' => Fraction,
            _ => Zone,
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self.get_field(), Era | Weekday | Period | Zone) || (self.get_field() == Month && self.width > 2)
    }

    pub fn is_twelve_hour(self) -> bool {
        matches!(self.letter, b'h' | b'K')
    }
}

#[derive(Clone)]
pub enum Item {
    Literal(String),
    Symbol(Symbol),
    /// A pattern's `{0}` or the like.
    Slot(usize),
}

#[derive(Clone, Default)]
pub struct Pattern(pub Vec<Item>);

impl Pattern {
    pub fn parse(text: &str) -> Pattern {
        let (mut pattern, mut is_quoted, mut rest) = (Pattern::default(), false, text);
        while let Some(c) = rest.chars().next() {
            let mut length = c.len_utf8();
            match *rest.as_bytes() {
                [b'\'', b'\'', ..] => (length, ()) = (2, pattern.push_text("'")),
                [b'\'', ..] => is_quoted = !is_quoted,
                [b'{', digit @ b'0'..=b'9', b'}', ..] => {
                    (length, ()) = (3, pattern.0.push(Item::Slot(usize::from(digit - b'0'))))
                }
                [letter, ..] if letter.is_ascii_alphabetic() && !is_quoted => {
                    length = rest.bytes().take_while(|&next| next == letter).count();
                    pattern.0.push(Item::Symbol(Symbol { letter, width: length as u8 }));
                }
                _ => pattern.push_text(&rest[..length]),
            }
            rest = &rest[length..];
        }
        pattern
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Item::Literal(last)) => last.push_str(text),
            _ => self.0.push(Item::Literal(text.into())),
        }
    }

    pub fn fill(&self, slots: &[&Pattern]) -> Pattern {
        let items = self.0.iter().flat_map(|item| match item {
            Item::Slot(slot) => &slots[*slot].0[..],
            item => std::slice::from_ref(item),
        });
        Pattern(items.cloned().collect())
    }

    pub fn iter_symbols(&self) -> impl Iterator<Item = Symbol> {
        self.0.iter().filter_map(|item| if let Item::Symbol(symbol) = item { Some(*symbol) } else { None })
    }

    pub fn iter_symbols_mut(&mut self) -> impl Iterator<Item = &mut Symbol> {
        self.0.iter_mut().filter_map(|item| if let Item::Symbol(symbol) = item { Some(symbol) } else { None })
    }

    pub fn get_skeleton(&self) -> Skeleton {
        self.iter_symbols().filter(|symbol| symbol.letter != b'a').collect()
    }
}

/// An unordered set of fields and their forms. AM and PM are implicit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Skeleton([Option<Symbol>; FIELDS.len()]);

impl FromIterator<Symbol> for Skeleton {
    fn from_iter<I: IntoIterator<Item = Symbol>>(symbols: I) -> Skeleton {
        symbols.into_iter().fold(Skeleton::default(), |skeleton, symbol| skeleton.with(symbol.letter, symbol.width))
    }
}

impl Skeleton {
    pub fn get(&self, field: Field) -> Option<Symbol> {
        self.0[field as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        self.get(field).is_some()
    }

    pub fn get_width(&self, field: Field) -> u8 {
        self.get(field).map_or(0, |symbol| symbol.width)
    }

    pub fn with(mut self, letter: u8, width: u8) -> Skeleton {
        let mut symbol = Symbol { letter, width };
        if matches!(symbol.get_field(), Era | Weekday | Period) {
            symbol.width = width.max(3);
        }
        self.0[symbol.get_field() as usize] = Some(symbol);
        self
    }

    /// Adds each missing field of `letters` in its numeric form.
    pub fn or_numeric(self, letters: &[u8]) -> Skeleton {
        letters.iter().map(|&letter| Symbol { letter, width: 1 }).chain(self.iter_symbols()).collect()
    }

    pub fn iter_symbols(self) -> impl Iterator<Item = Symbol> {
        self.0.into_iter().flatten()
    }

    pub fn filter_fields(self, keep: impl Fn(Field) -> bool) -> Skeleton {
        self.iter_symbols().filter(|symbol| keep(symbol.get_field())).collect()
    }

    /// With no leading zeros on the month, the day or the hour.
    pub fn without_padding(self) -> Skeleton {
        let is_padded = |symbol: Symbol| symbol.width == 2 && matches!(symbol.get_field(), Month | Day | Hour);
        self.iter_symbols()
            .map(|symbol| if is_padded(symbol) { Symbol { width: 1, ..symbol } } else { symbol })
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.iter_symbols().next().is_none()
    }
}
