//! Lays a number out by CLDR's patterns: <https://unicode.org/reports/tr35/tr35-numbers.html>
//!
//! ```text
//! name prefix | prefix | digits, exponent | suffix | name suffix       as in "", "-", "1.5", "K", " meters"
//! ```

use super::{Digits, Notation, Number};
use crate::data::{self, Table};
use crate::locale::Resolved;
use crate::parts::{LITERAL, Parts};
use crate::plural::{CATEGORIES, Rules};
use fixed_decimal::{CompactDecimal, Decimal, Sign};
use icu_plurals::{PluralCategory, PluralOperands};

pub enum Style {
    Decimal,
    Percent,
    Currency { code: String, display: &'static str, sign: &'static str },
    Unit { unit: String, width: &'static str },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Never,
    Always,
    Auto,
    Min2,
}

/// A locale's symbols and patterns for one numbering system.
pub struct Symbols {
    table: &'static Table,
    system: String,
    /// The fallback table, for a locale that has no symbols for the numbering system.
    native: Option<&'static Table>,
    digits: [char; 10],
}

impl Symbols {
    pub fn new(locale: &'static str, system: &str) -> Symbols {
        let (table, home) = (
            data::get_table("numbers", locale),
            [("arab", "ar"), ("arabext", "fa")].into_iter().find(|home| home.0 == system),
        );
        let native = home
            .filter(|_| table.get_at(&[system, "decimal"]).is_none())
            .map(|home| data::get_table("numbers", home.1));
        Symbols { table, system: system.into(), native, digits: data::get_digits(system).unwrap_or_default() }
    }

    fn find(&self, table: &Table, key: &str) -> Option<&'static str> {
        (self.system != "latn").then(|| table.get_at(&[&self.system, key])).flatten().or_else(|| table.get(key))
    }

    fn get_pattern(&self, key: &str) -> Option<&'static str> {
        self.find(self.table, key)
    }

    fn get_plural(&self, key: &str, count: &str) -> Option<&'static str> {
        [count, "other"].into_iter().find_map(|count| self.get_pattern(&[key, count].join(".")))
    }

    pub fn get(&self, key: &str) -> &'static str {
        self.find(self.native.unwrap_or(self.table), key).unwrap_or_default()
    }

    /// Writes the integer `number` with at least `width` digits.
    pub fn write(&self, out: &mut String, number: u32, width: u32) {
        let powers = (0..width.clamp(number.checked_ilog10().unwrap_or(0) + 1, 10)).rev();
        out.extend(powers.map(|region_locale| self.digits[(number / 10u32.pow(region_locale) % 10) as usize]));
    }
}

/// A pattern's prefix, digits and suffix.
#[derive(Clone, Copy, PartialEq)]
struct Affixes(&'static str, &'static str, &'static str);

#[derive(Clone, Copy, PartialEq)]
struct Pattern {
    positive: Affixes,
    negative: Option<Affixes>,
}

impl Pattern {
    fn parse(pattern: &'static str) -> Pattern {
        let split = |half: &'static str| {
            let start = half.find(['#', '0']).unwrap_or(half.len());
            let end = half.rfind(['#', '0']).map_or(start, |last| last + 1);
            Affixes(&half[..start], &half[start..end], &half[end..])
        };
        let (positive, negative) =
            pattern.split_once(';').map_or((pattern, None), |(positive, negative)| (positive, Some(negative)));
        Pattern { positive: split(positive), negative: negative.map(split) }
    }
}

/// A number that is ready to write.
#[derive(PartialEq)]
pub struct Rounded {
    number: Number,
    exponent: i16,
    /// The sign to show.
    sign: Sign,
    pattern: Pattern,
    pub category: PluralCategory,
}

pub struct Formatter {
    pub style: Style,
    pub notation: Notation,
    pub digits: Digits,
    pub grouping: Grouping,
    pub sign_display: &'static str,
    /// Without them, every number is of the category `other`.
    pub rules: Option<Rules>,
    symbols: Symbols,
    decimal: &'static str,
    group: &'static str,
    /// The size of the lowest group and of the others, and the minimum digit count before the lowest.
    groups: [i16; 3],
    pattern: Pattern,
    currency: String,
    /// For each plural category, the name of the unit or the currency around `{0}`.
    names: Option<Box<[String; 6]>>,
}

fn get_unit_pattern(units: &Table, width: &str, unit: &str, category: PluralCategory) -> String {
    let simple = |unit: &str, category| units.get_plural(&[width, unit].join("."), category);
    let (None, Some((top, bottom))) = (simple(unit, category), unit.split_once("-per-")) else {
        return simple(unit, category).unwrap_or("{0}").into();
    };
    let (top, one) = (simple(top, category).unwrap_or("{0}"), simple(bottom, PluralCategory::One).unwrap_or_default());
    let pattern = units.get_at(&[width, bottom, "per"]).unwrap_or_else(|| units.get_text(&[width, "per"]));
    data::fill_pattern(pattern, &[top, one.replace("{0}", "").trim()])
}

impl Formatter {
    pub fn new(resolved: &Resolved, system: &str, style: Style, notation: Notation, digits: Digits) -> Formatter {
        let (symbols, locale) = (Symbols::new(resolved.name, system), resolved.name);
        let (mut decimal, mut group, mut currency) = (symbols.get("decimal"), symbols.get("group"), String::new());
        let mut pattern = symbols.get_pattern("decimalPattern");
        let unit_names = |width, unit| {
            Some(CATEGORIES.map(|category| get_unit_pattern(data::get_table("units", locale), width, unit, category)))
        };
        let names = match &style {
            Style::Decimal => None,
            Style::Percent if notation.is_compact() => unit_names("short", "percent"),
            Style::Percent => {
                pattern = symbols.get_pattern("percentPattern");
                None
            }
            Style::Unit { unit, width } => unit_names(width, unit),
            Style::Currency { code, display, sign } => {
                let own = |key| data::get_table("currencies", locale).get_at(&[code, key]);
                decimal = own("decimal").or_else(|| symbols.get_pattern("currencyDecimal")).unwrap_or(decimal);
                group = own("group").or_else(|| symbols.get_pattern("currencyGroup")).unwrap_or(group);
                if *display != "name" {
                    let narrow = own("narrow").filter(|_| *display == "narrowSymbol");
                    currency = narrow
                        .or(data::get_table("currencies", locale).get(code))
                        .filter(|_| *display != "code")
                        .unwrap_or(code)
                        .into();
                    pattern = own("pattern").or(symbols.get_pattern(if *sign == "accounting" {
                        "accountingPattern"
                    } else {
                        "currencyPattern"
                    }));
                }
                (*display == "name").then(|| {
                    CATEGORIES.map(|category| {
                        let names = data::get_table("money", locale);
                        let name = names.get_plural(code, category).or_else(|| names.get(code)).unwrap_or(code);
                        data::fill_pattern(
                            symbols
                                .get_plural("currencyName", crate::plural::get_category_name(category))
                                .unwrap_or("{0} {1}"),
                            &["{0}", name],
                        )
                    })
                })
            }
        };
        let pattern = Pattern::parse(pattern.unwrap_or("0"));
        let integer = pattern.positive.1.split('.').next().unwrap_or_default();
        let mut sizes =
            integer.split_once(',').map_or("###", |split| split.1).rsplit(',').map(|group| group.len() as i16);
        let (lowest, fewest) =
            (sizes.next().unwrap_or(3), symbols.table.get_text(&["minimumGrouping"]).parse().unwrap_or(1));
        let groups = [lowest, sizes.next().unwrap_or(lowest), fewest];
        let (grouping, sign_display, rules, names) = (Grouping::Auto, "auto", None, names.map(Box::new));
        let mut formatter = Formatter {
            style,
            notation,
            digits,
            grouping,
            sign_display,
            rules,
            symbols,
            decimal,
            group,
            groups,
            pattern,
            currency,
            names,
        };
        if formatter.names.is_some() || notation.is_compact() {
            formatter.load_rules(resolved);
        }
        formatter
    }

    pub fn load_rules(&mut self, resolved: &Resolved) {
        self.rules = Rules::try_new_cardinal((&resolved.locale).into()).ok();
    }

    fn get_category(&self, operands: impl Into<PluralOperands>) -> PluralCategory {
        self.rules.as_ref().map_or(PluralCategory::Other, |rules| rules.rules().category_for(operands))
    }

    pub fn get_range_category(&self, start: &Rounded, end: &Rounded) -> PluralCategory {
        self.rules.as_ref().map_or(PluralCategory::Other, |rules| rules.resolve_range(start.category, end.category))
    }

    /// The key of the compact patterns for a magnitude, and the exponent that they represent.
    fn get_compact_pattern(&self, magnitude: i16) -> Option<(String, i16)> {
        let style = if self.currency.is_empty() { self.notation.display } else { "money" };
        let (key, power, pattern) = (3..=magnitude.min(20)).rev().find_map(|power| {
            let key = format!("{style}.{power}");
            self.symbols.get_plural(&key, "other").map(|pattern| (key, power, pattern))
        })?;
        (pattern != "0").then(|| (key, power + 1 - Pattern::parse(pattern).positive.1.len() as i16))
    }

    fn get_exponent_for(&self, magnitude: i16) -> i16 {
        match self.notation.name {
            "standard" => 0,
            "scientific" => magnitude,
            "engineering" => magnitude.div_euclid(3) * 3,
            _ => self.get_compact_pattern(magnitude).map_or(0, |found| found.1),
        }
    }

    /// <https://tc39.es/ecma402/#sec-computeexponent>, with the rounded mantissa.
    fn scale(&self, mut number: Decimal) -> (Decimal, i16) {
        if self.notation.name == "standard" || number.is_zero() {
            return (self.digits.round(number), 0);
        }
        let (magnitude, mut exponent) =
            (number.nonzero_magnitude_start(), self.get_exponent_for(number.nonzero_magnitude_start()));
        number.multiply_pow10(-exponent);
        let rounded = self.digits.round(number.clone());
        if rounded.is_zero() || rounded.nonzero_magnitude_start() == magnitude - exponent {
            return (rounded, exponent);
        }
        let old = std::mem::replace(&mut exponent, self.get_exponent_for(magnitude + 1));
        number.multiply_pow10(old - exponent);
        (self.digits.round(number), exponent)
    }

    pub fn round(&self, mut number: Number) -> Rounded {
        let (mut exponent, mut pattern, mut category) = (0, self.pattern, PluralCategory::Other);
        let (is_negative, is_zero) = match &mut number {
            Number::NaN => (false, true),
            Number::Infinite(sign) => (*sign == Sign::Negative, false),
            Number::Finite(decimal) => {
                decimal.multiply_pow10(if matches!(self.style, Style::Percent) { 2 } else { 0 });
                (*decimal, exponent) = self.scale(std::mem::take(decimal));
                category = match u8::try_from(exponent) {
                    Ok(exponent @ 1..) if self.notation.is_compact() => {
                        self.get_category(&CompactDecimal::from_significand_and_exponent(decimal.clone(), exponent))
                    }
                    Ok(0) => self.get_category(&*decimal),
                    _ => self.get_category(&decimal.absolute.clone().multiplied_pow10(exponent)),
                };
                let magnitude = decimal.nonzero_magnitude_start() + exponent;
                if let Some((key, _)) =
                    (self.notation.is_compact() && exponent != 0).then(|| self.get_compact_pattern(magnitude)).flatten()
                {
                    let exact = self.symbols.get_pattern(&format!("{key}.{}", decimal.absolute));
                    let count = crate::plural::get_category_name(self.get_category(&*decimal));
                    pattern = exact.or_else(|| self.symbols.get_plural(&key, count)).map_or(pattern, Pattern::parse);
                }
                (decimal.sign == Sign::Negative, decimal.is_zero())
            }
        };
        let sign = match (self.sign_display, is_negative) {
            ("never", _) => Sign::None,
            ("exceptZero" | "negative", _) if is_zero => Sign::None,
            (_, true) => Sign::Negative,
            ("always" | "exceptZero", false) => Sign::Positive,
            (_, false) => Sign::None,
        };
        Rounded { number, exponent, sign, pattern, category }
    }

    fn write_sign(&self, out: &mut Parts, sign: Sign, is_approximate: bool) {
        if is_approximate {
            out.push_trimmed("approximatelySign", self.symbols.get("approximatelySign"));
        }
        let name = if sign == Sign::Negative { "minusSign" } else { "plusSign" };
        if sign != Sign::None {
            out.push_trimmed(name, self.symbols.get(name));
        }
    }

    fn write_affix(&self, out: &mut Parts, number: &Rounded, is_prefix: bool, is_approximate: bool) {
        let Rounded { sign, pattern, .. } = *number;
        let has_sign = sign != Sign::None || is_approximate;
        let shows_sign = |negative: &Affixes| negative.0.contains('-') || negative.2.contains('-');
        let own = pattern.negative.filter(|negative| sign == Sign::Negative || (has_sign && shows_sign(negative)));
        if is_prefix && has_sign && own.is_none_or(|own| !shows_sign(&own)) {
            self.write_sign(out, if own.is_some() { Sign::None } else { sign }, is_approximate);
        }
        let Affixes(prefix, _, suffix) = own.unwrap_or(pattern.positive);
        let (affix, mut is_quoted, mut text) = (if is_prefix { prefix } else { suffix }, false, String::new());
        let kind = if self.notation.is_compact() && number.exponent != 0 { "compact" } else { LITERAL };
        // A currency that ends in a letter does not touch the digits.
        let gap = |symbol: Option<char>, next: Option<char>| {
            let is_apart = next == Some('¤') && symbol.is_some_and(|c| c.is_alphanumeric() || c == '.');
            if is_apart && matches!(number.number, Number::Finite(_)) { "\u{a0}" } else { "" }
        };
        if affix.is_empty() {
            return;
        } else if !is_prefix {
            out.push(LITERAL, gap(self.currency.chars().next(), affix.chars().next()));
        }
        for c in affix.chars() {
            match c {
                '\'' => is_quoted = !is_quoted,
                '¤' | '%' | '-' if !is_quoted => {
                    out.push_trimmed(kind, &std::mem::take(&mut text));
                    match c {
                        '¤' => out.push_trimmed("currency", &self.currency),
                        '%' => out.push_trimmed("percentSign", self.symbols.get("percentSign")),
                        _ => self.write_sign(out, sign, is_approximate),
                    }
                }
                _ => text.push(c),
            }
        }
        out.push_trimmed(kind, &text);
        if is_prefix {
            out.push(LITERAL, gap(self.currency.chars().last(), affix.chars().last()));
        }
    }

    fn write_digits(&self, out: &mut Parts, number: &Rounded) {
        let decimal = match &number.number {
            Number::NaN => return out.push("nan", self.symbols.get("nan")),
            Number::Infinite(_) => return out.push("infinity", self.symbols.get("infinity")),
            // A compact pattern may be just a word.
            Number::Finite(_) if number.pattern.positive.1.is_empty() => return,
            Number::Finite(decimal) => decimal,
        };
        let ([lowest, others, fewest], magnitudes) = (self.groups, decimal.magnitude_range());
        let is_grouped = match self.grouping {
            Grouping::Never => false,
            Grouping::Always => true,
            Grouping::Auto => magnitudes.end() + 1 >= lowest + fewest,
            Grouping::Min2 => *magnitudes.end() > lowest,
        };
        for magnitude in magnitudes.rev() {
            if magnitude == -1 {
                out.push("decimal", self.decimal);
            }
            out.text.push(self.symbols.digits[usize::from(decimal.digit_at(magnitude))]);
            out.close(if magnitude < 0 { "fraction" } else { "integer" });
            if is_grouped && magnitude >= lowest && (magnitude - lowest) % others == 0 {
                out.push("group", self.group);
            }
        }
        if self.is_scientific() {
            out.push("exponentSeparator", self.symbols.get("exponential"));
            out.push_trimmed("exponentMinusSign", if number.exponent < 0 { self.symbols.get("minusSign") } else { "" });
            self.symbols.write(&mut out.text, number.exponent.unsigned_abs().into(), 1);
            out.close("exponentInteger");
        }
    }

    fn is_scientific(&self) -> bool {
        matches!(self.notation.name, "scientific" | "engineering")
    }

    /// Writes the name of the unit or the currency, around what `write` does.
    fn write_with_name(&self, out: &mut Parts, category: PluralCategory, mut write: impl FnMut(&mut Parts)) {
        let Some(names) = &self.names else { return write(out) };
        for (text, slot) in data::split_pattern(&names[category as usize]) {
            out.push_trimmed(if matches!(self.style, Style::Currency { .. }) { "currency" } else { "unit" }, text);
            slot.inspect(|_| write(out));
        }
    }

    fn write_signed(&self, out: &mut Parts, number: &Rounded, is_approximate: bool) {
        self.write_affix(out, number, true, is_approximate);
        self.write_digits(out, number);
        self.write_affix(out, number, false, is_approximate);
    }

    pub fn write(&self, out: &mut Parts, number: &Rounded) {
        self.write_with_name(out, number.category, |out| self.write_signed(out, number, false));
    }

    /// Affixes that both ends have are written once, unless they are a single character.
    pub fn write_range(&self, out: &mut Parts, ends: &[Rounded; 2]) {
        let ([start, end], sources) = (ends, ["startRange", "endRange"]);
        let [first, second] = ends.each_ref().map(|number| {
            let (mut affixes, mut digits) = (Parts::default(), Parts::default());
            [true, false].into_iter().for_each(|is_prefix| self.write_affix(&mut affixes, number, is_prefix, false));
            self.write_digits(&mut digits, number);
            (affixes.text, digits.text)
        });
        out.label = "shared";
        if first == second {
            return self.write_with_name(out, start.category, |out| self.write_signed(out, start, true));
        }
        let is_shared = first.0 == second.0 && first.0.chars().count() > 1;
        let is_spaced = self.is_scientific() || !(is_shared || first.0.is_empty());
        self.write_with_name(out, self.get_range_category(start, end), |out| {
            is_shared.then(|| self.write_affix(out, start, true, false));
            for (text, slot) in data::split_pattern(self.symbols.get_pattern("range").unwrap_or_default()) {
                let space =
                    if is_spaced && slot == Some(1) && !text.starts_with(char::is_whitespace) { " " } else { "" };
                out.push(LITERAL, &[space, text, space].concat());
                if let Some(slot) = slot {
                    out.label = sources[slot];
                    if is_shared {
                        self.write_digits(out, &ends[slot])
                    } else {
                        self.write_signed(out, &ends[slot], false)
                    }
                    out.label = "shared";
                }
            }
            is_shared.then(|| self.write_affix(out, end, false, false));
        });
    }
}
