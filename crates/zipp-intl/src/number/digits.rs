//! Numbers as decimals, and the options that round them.

use crate::service::ObjectBuilder;
use fixed_decimal::{Decimal, FloatPrecision, RoundingIncrement, Sign, SignedRoundingMode, UnsignedRoundingMode};
use std::ops::RangeInclusive;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::*;

/// The maximum digit count, which leaves a margin in a decimal's 16-bit magnitudes for scaling and rounding.
const MAX_DIGITS: usize = 30_000;

/// <https://tc39.es/ecma402/#intl-mathematical-value>
#[derive(Clone, PartialEq)]
pub enum Number {
    Finite(Decimal),
    Infinite(Sign),
    NaN,
}

impl From<f64> for Number {
    fn from(number: f64) -> Number {
        if f64::from(number as i32) == number && number != 0.0 {
            return Number::Finite((number as i32).into());
        }
        match Decimal::try_from_f64(number, FloatPrecision::RoundTrip) {
            Ok(decimal) => Number::Finite(decimal),
            Err(_) if number.is_nan() => Number::NaN,
            Err(_) => Number::Infinite(if number < 0.0 { Sign::Negative } else { Sign::None }),
        }
    }
}

impl Number {
    pub fn from_value(cx: &mut Context, value: Value) -> JsResult<Number> {
        let value = value.to_primitive(cx, Hint::Number)?;
        if let Some(big) = value.as_bigint() {
            let text = (big.value.as_sign_words().1.len() < MAX_DIGITS / 19).then(|| big.value.to_string());
            return text
                .and_then(|text| text.parse().ok())
                .map(Number::Finite)
                .ok_or_else(|| cx.throw_range_error("The BigInt is too large to format"));
        }
        let number = value.to_number(cx)?;
        // A string keeps all its digits, unless it is beyond the range of a number.
        let exact = value
            .as_string()
            .filter(|text| number.is_finite() && number != 0.0 && text.len() <= MAX_DIGITS)
            .and_then(|text| {
                let flat = text.to_flat(cx);
                let trimmed = || flat.as_units().slice(flat.as_units().get_trimmed_range(true, true)).to_utf8();
                let text = bigint::parse(flat.as_units()).map_or_else(trimmed, |integer| integer.to_string());
                let digits = text.trim_start_matches(['+', '-']).replace(".e", "e").replace(".E", "e");
                format!("{}0{}", if number < 0.0 { "-" } else { "" }, digits.trim_end_matches('.')).parse().ok()
            });
        Ok(exact.map_or_else(|| number.into(), Number::Finite))
    }

    /// The two ends of a range.
    pub fn read_range(cx: &mut Context, args: Args) -> JsResult<[Number; 2]> {
        if args.get(0).is_undefined() || args.get(1).is_undefined() {
            return Err(cx.throw_type_error("A range needs a start and an end"));
        }
        let ends = [Number::from_value(cx, args.get(0))?, Number::from_value(cx, args.get(1))?];
        if ends.contains(&Number::NaN) {
            Err(cx.throw_range_error("A range cannot start or end at NaN"))
        } else {
            Ok(ends)
        }
    }
}

/// <https://tc39.es/ecma402/#sec-defaultnumberoption>
pub fn read_bounded(
    cx: &mut Context,
    value: Option<Value>,
    name: &str,
    range: RangeInclusive<i32>,
) -> JsResult<Option<i32>> {
    let Some(number) = value.map(|value| value.to_number(cx)).transpose()? else { return Ok(None) };
    let is_valid = (f64::from(*range.start())..=f64::from(*range.end())).contains(&number);
    if is_valid { Ok(Some(number as i32)) } else { Err(throw_out_of_range(cx, name, &number.to_string())) }
}

#[derive(Clone, Copy)]
pub struct Notation {
    pub name: &'static str,
    pub display: &'static str,
}

impl Notation {
    pub const STANDARD: Notation = Notation { name: "standard", display: "short" };

    pub fn read(cx: &mut Context, options: OptionBag) -> JsResult<Notation> {
        let name =
            options.get_enum_or_default(cx, "notation", &["standard", "scientific", "engineering", "compact"])?;
        Ok(Notation { name, ..Notation::STANDARD })
    }

    pub fn read_display(&mut self, cx: &mut Context, options: OptionBag) -> JsResult<()> {
        options.get_enum_or_default(cx, "compactDisplay", &["short", "long"]).map(|display| self.display = display)
    }

    pub fn is_compact(self) -> bool {
        self.name == "compact"
    }

    pub fn add_resolved_options(self, record: ObjectBuilder) -> ObjectBuilder {
        record.set("notation", self.name).set("compactDisplay", self.is_compact().then_some(self.display))
    }
}

const MODES: &[&str] =
    &["halfExpand", "halfTrunc", "halfEven", "expand", "trunc", "ceil", "floor", "halfCeil", "halfFloor"];
const INCREMENTS: [i32; 15] = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];

#[derive(Clone, Copy)]
pub struct Digits {
    pub integer: i32,
    /// Each is the least and the most. `priority` decides if there are both.
    pub fraction: Option<(i32, i32)>,
    significant: Option<(i32, i32)>,
    priority: &'static str,
    increment: i32,
    pub mode: &'static str,
    trailing_zeros: &'static str,
}

impl Digits {
    pub const DEFAULT: Digits = Digits {
        integer: 1,
        fraction: Some((0, 3)),
        significant: None,
        priority: "auto",
        increment: 1,
        mode: MODES[0],
        trailing_zeros: "auto",
    };

    /// <https://tc39.es/ecma402/#sec-setnfdigitoptions>
    pub fn read(
        cx: &mut Context,
        options: OptionBag,
        (minimum, maximum): (i32, i32),
        notation: Notation,
    ) -> JsResult<Digits> {
        const NAMES: [&str; 4] =
            ["minimumFractionDigits", "maximumFractionDigits", "minimumSignificantDigits", "maximumSignificantDigits"];
        let number = |cx: &mut Context, name, range| {
            options.get(cx, name).and_then(|value| read_bounded(cx, value, name, range))
        };
        let (integer, mut option_values) = (number(cx, "minimumIntegerDigits", 1..=21)?.unwrap_or(1), [None; 4]);
        for (value, name) in option_values.iter_mut().zip(NAMES) {
            *value = options.get(cx, name)?;
        }
        let increment = number(cx, "roundingIncrement", 1..=5000)?.unwrap_or(1);
        if !INCREMENTS.contains(&increment) {
            return Err(throw_out_of_range(cx, "roundingIncrement", &increment.to_string()));
        }
        let mode = options.get_enum_or_default(cx, "roundingMode", MODES)?;
        let priority =
            options.get_enum_or_default(cx, "roundingPriority", &["auto", "morePrecision", "lessPrecision"])?;
        let trailing_zeros = options.get_enum_or_default(cx, "trailingZeroDisplay", &["auto", "stripIfInteger"])?;
        let mut digits =
            Digits { integer, fraction: None, significant: None, priority, increment, mode, trailing_zeros };

        let [has_fraction, has_significant] = [0, 2].map(|at| option_values[at].or(option_values[at + 1]).is_some());
        if priority != "auto" || has_significant {
            let minimum = read_bounded(cx, option_values[2], NAMES[2], 1..=21)?.unwrap_or(1);
            digits.significant =
                Some((minimum, read_bounded(cx, option_values[3], NAMES[3], minimum..=21)?.unwrap_or(21)));
        }
        if priority != "auto" || (!has_significant && (has_fraction || !notation.is_compact())) {
            let maximum = if increment == 1 { maximum } else { minimum };
            digits.fraction = Some(
                match (
                    read_bounded(cx, option_values[0], NAMES[0], 0..=100)?,
                    read_bounded(cx, option_values[1], NAMES[1], 0..=100)?,
                ) {
                    (None, None) => (minimum, maximum),
                    (None, Some(maximum)) => (minimum.min(maximum), maximum),
                    (Some(minimum), None) => (minimum, maximum.max(minimum)),
                    (Some(minimum), Some(maximum)) if minimum <= maximum => (minimum, maximum),
                    (_, Some(maximum)) => return Err(throw_out_of_range(cx, NAMES[1], &maximum.to_string())),
                },
            );
        } else if !has_significant {
            (digits.fraction, digits.significant, digits.priority) = (Some((0, 0)), Some((1, 2)), "morePrecision");
        }
        match digits.fraction {
            _ if increment == 1 => Ok(digits),
            _ if digits.significant.is_some() => {
                Err(cx.throw_type_error("roundingIncrement applies only to fraction digits"))
            }
            Some((minimum, maximum)) if minimum != maximum => {
                Err(throw_out_of_range(cx, NAMES[1], &maximum.to_string()))
            }
            _ => Ok(digits),
        }
    }

    pub fn add_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let ((minimum, maximum), (fewest, greatest)) = (self.fraction.unzip(), self.significant.unzip());
        let record = record.set("minimumIntegerDigits", self.integer);
        let record = record.set("minimumFractionDigits", minimum).set("maximumFractionDigits", maximum);
        record.set("minimumSignificantDigits", fewest).set("maximumSignificantDigits", greatest)
    }

    pub fn describe_rounding<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let record = record.set("roundingIncrement", self.increment).set("roundingMode", self.mode);
        record.set("roundingPriority", self.priority).set("trailingZeroDisplay", self.trailing_zeros)
    }

    fn get_rounding_mode(&self) -> SignedRoundingMode {
        use {SignedRoundingMode::*, UnsignedRoundingMode::*};
        match self.mode {
            "halfExpand" => Unsigned(HalfExpand),
            "halfTrunc" => Unsigned(HalfTrunc),
            "halfEven" => Unsigned(HalfEven),
            "expand" => Unsigned(Expand),
            "trunc" => Unsigned(Trunc),
            "ceil" => Ceil,
            "floor" => Floor,
            "halfCeil" => HalfCeil,
            _ => HalfFloor,
        }
    }

    /// <https://tc39.es/ecma402/#sec-formatnumberstring>
    pub fn round(&self, mut number: Decimal) -> Decimal {
        let significant = self.significant.map(|(minimum, maximum)| {
            let last = |number: &Decimal, count: i32| number.nonzero_magnitude_start() - count as i16 + 1;
            let rounded = number.clone().rounded_with_mode(last(&number, maximum), self.get_rounding_mode());
            (last(&rounded, maximum), last(&rounded, minimum), rounded)
        });
        let (minimum, maximum) = self.fraction.map_or((0, 0), |(minimum, maximum)| (-minimum as i16, -maximum as i16));
        let mut digit_count = minimum;
        match significant {
            Some((last, needed, rounded))
                if self.fraction.is_none() || (last <= maximum) == (self.priority == "morePrecision") =>
            {
                (number, digit_count) = (rounded, needed);
            }
            _ if self.increment == 1 => number.round_with_mode(maximum, self.get_rounding_mode()),
            _ => {
                let zeros = (0..4).rfind(|&zeros| self.increment % 10i32.pow(zeros) == 0).unwrap_or(0);
                let step = match self.increment / 10i32.pow(zeros) {
                    1 => RoundingIncrement::MultiplesOf1,
                    2 => RoundingIncrement::MultiplesOf2,
                    5 => RoundingIncrement::MultiplesOf5,
                    _ => RoundingIncrement::MultiplesOf25,
                };
                number.round_with_mode_and_increment(maximum + zeros as i16, self.get_rounding_mode(), step);
            }
        }
        number.trim_end();
        if self.trailing_zeros == "auto" || number.nonzero_magnitude_end() < 0 {
            number.pad_end(digit_count.min(0));
        }
        number.pad_start(self.integer as i16);
        number
    }
}
