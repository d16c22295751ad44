//! <https://tc39.es/ecma402/#datetimeformat-objects>, with Temporal's changes.

mod layout;
mod matcher;
mod moment;
mod names;
mod pattern;

use crate::locale::{self, Resolved, get_type_option};
use crate::number::{Symbols, read_bounded};
use crate::parts::Parts;
use crate::service::*;
use layout::Layout;
use matcher::{Formats, STYLES};
use moment::{Input, Kind, Moment};
use pattern::{Field, Skeleton, Symbol};
use std::cell::OnceCell;
use temporal_rs::{Calendar, TimeZone, ZonedDateTime};
use zipp_builtins::options::OptionBag;
use zipp_temporal::Class;
use zipp_temporal::zones::{self, Zones};
use zipp_vm::*;

pub const CALENDARS: [&str; 16] = [
    "buddhist",
    "chinese",
    "coptic",
    "dangi",
    "ethioaa",
    "ethiopic",
    "gregory",
    "hebrew",
    "indian",
    "islamic-civil",
    "islamic-tbla",
    "islamic-umalqura",
    "iso8601",
    "japanese",
    "persian",
    "roc",
];

pub const HOUR_CYCLES: &[&str] = &["h11", "h12", "h23", "h24"];
const HOUR_SYMBOLS: &[u8] = b"KhHk";

/// The names of a field's forms, from the one that a single letter selects.
const FORMS: [&str; 5] = ["numeric", "2-digit", "short", "long", "narrow"];
const ZONE_FORMS: [&str; 6] = ["short", "long", "shortOffset", "longOffset", "shortGeneric", "longGeneric"];

/// Each option that selects a field, in the order of reading, with its letter and its forms.
const COMPONENTS: [(&str, u8, std::ops::Range<usize>); 9] = [
    ("weekday", b'E', 2..5),
    ("era", b'G', 2..5),
    ("year", b'y', 0..2),
    ("month", b'M', 0..5),
    ("day", b'd', 0..2),
    ("dayPeriod", b'B', 2..5),
    ("hour", b'h', 0..2),
    ("minute", b'm', 0..2),
    ("second", b's', 0..2),
];

/// Who is making a format, which decides the fields that it needs and those that it has by default.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Constructor,
    Both,
    Date,
    Time,
}

pub struct DateTimeFormat {
    resolved: Resolved,
    calendar: &'static str,
    system: String,
    /// `None` for the local one.
    zone: Option<TimeZone>,
    hour_symbol: u8,
    purpose: Purpose,
    /// A `ZonedDateTime` shows its zone by default.
    is_zoned: bool,
    requested: Skeleton,
    /// Of the date, and of the time.
    styles: [Option<&'static str>; 2],
    formats: &'static Formats,
    symbols: Symbols,
    /// For each kind of input, unless none of the fields applies to it.
    layouts: [OnceCell<Option<Box<Layout>>>; 7],
}

service!(DateTimeFormat DateTimeFormatPrototype 0 Chains [
    Prop::method("formatToParts", 1, |cx, this, args| format(cx, this, args.get(0), true)),
    Prop::getter("format", |cx, this, _| unwrap_legacy_receiver::<DateTimeFormat>(cx, this).and_then(|this| get_bound_function::<DateTimeFormat>(cx, this, &FORMAT))),
    Prop::method("formatRange", 2, |cx, this, args| format_range(cx, this, args, false)),
    Prop::method("formatRangeToParts", 2, |cx, this, args| format_range(cx, this, args, true)),
]);

static FORMAT: NativeFn = NativeFn::new("", 1, |cx, _, args| format(cx, args.get_captured(0), args.get(0), false));

pub const DATE_METHODS: &[Prop] = &[
    Prop::method("toLocaleString", 0, |cx, this, args| date_to_string(cx, this, args, Purpose::Both)),
    Prop::method("toLocaleDateString", 0, |cx, this, args| date_to_string(cx, this, args, Purpose::Date)),
    Prop::method("toLocaleTimeString", 0, |cx, this, args| date_to_string(cx, this, args, Purpose::Time)),
];

pub const fn create_temporal_method<T: Class>() -> Prop {
    Prop::method("toLocaleString", 0, |cx, this, args| {
        let input = T::require(cx, this).and_then(|_| Input::new(cx, this))?;
        let purpose = match input.kind {
            Kind::Date | Kind::YearMonth | Kind::MonthDay => Purpose::Date,
            Kind::Time => Purpose::Time,
            _ => Purpose::Both,
        };
        format_for(cx, args, purpose)?.format(cx, &input, false)
    })
}

pub const ZONED_METHOD: Prop = Prop::method("toLocaleString", 0, |cx, this, args| {
    let zoned = ZonedDateTime::require(cx, this)?;
    let format = DateTimeFormat::create(cx, [args.get(0), args.get(1)], Purpose::Both, Some(*zoned.time_zone()))?;
    let input = Input {
        kind: Kind::Instant,
        nanoseconds: zoned.epoch_nanoseconds().0,
        calendar: Some(zoned.calendar().clone()),
    };
    format.format(cx, &input, false)
});

/// Returns the zone name that `Date.prototype.toString` prints in parentheses at `time`.
pub fn get_local_zone_name(time: f64) -> String {
    thread_local! {
        /// The names of the local zone, and that zone's address.
        static NAMES: std::cell::RefCell<(usize, Option<names::ZoneNames>)> = const { std::cell::RefCell::new((0, None)) };
    }
    let address = std::ptr::from_ref(zipp_builtins::zone::get_local_zone()).addr();
    if NAMES.with_borrow(|cached| cached.0 != address) {
        let create_names =
            |locale| names::ZoneNames::new(&locale, zones::get_local_zone(), Symbol { letter: b'z', width: 4 });
        NAMES.set((address, locale::default().parse().ok().and_then(create_names)));
    }
    let (mut name, moment) = (String::new(), Input::from_time(time).map(|input| Moment::new(&input, None)));
    NAMES.with_borrow(|(_, names)| names.as_ref().zip(moment).map(|(names, moment)| names.write(&mut name, &moment)));
    name
}

fn format_for(cx: &mut Context, args: Args, purpose: Purpose) -> JsResult<std::rc::Rc<DateTimeFormat>> {
    cached(cx, [args.get(0), args.get(1)], purpose as u8, |cx, locales, options| {
        DateTimeFormat::create(cx, [locales, options], purpose, None)
    })
}

fn date_to_string(cx: &mut Context, this: Value, args: Args, purpose: Purpose) -> JsResult<Value> {
    let time = zipp_builtins::get_time_value(this).ok_or_else(|| cx.throw_type_error("this is not a Date object."))?;
    let Some(input) = Input::from_time(time) else { return Ok(cx.new_string("Invalid Date").into()) };
    format_for(cx, args, purpose)?.format(cx, &input, false)
}

fn format(cx: &mut Context, this: Value, value: Value, as_parts: bool) -> JsResult<Value> {
    with(cx, this, |cx, format: &DateTimeFormat| {
        let value = if value.is_undefined() {
            zipp_builtins::zone::get_current_time().as_millisecond().into()
        } else {
            Input::to_formattable(cx, value)?
        };
        Input::new(cx, value).and_then(|input| format.format(cx, &input, as_parts))
    })
}

fn format_range(cx: &mut Context, this: Value, args: Args, as_parts: bool) -> JsResult<Value> {
    with(cx, this, |cx, format: &DateTimeFormat| {
        if args.get(0).is_undefined() || args.get(1).is_undefined() {
            return Err(cx.throw_type_error("A range needs a start and an end"));
        }
        let [start, end] = [Input::to_formattable(cx, args.get(0))?, Input::to_formattable(cx, args.get(1))?];
        if start.as_object().map(|start| start.get_class().map(|class| class.name))
            != end.as_object().map(|end| end.get_class().map(|class| class.name))
        {
            return Err(cx.throw_type_error("The ends of a range must be of the same type"));
        }
        let (inputs, mut out) = ([Input::new(cx, start)?, Input::new(cx, end)?], Parts::new(as_parts));
        let layout = format.get_input_layout(cx, &inputs[0]).and_then(|_| format.get_input_layout(cx, &inputs[1]))?;
        format.write_range(&mut out, layout, &inputs.map(|input| Moment::new(&input, format.zone)));
        Ok(out.finish(cx, "source"))
    })
}

fn read_components(cx: &mut Context, options: OptionBag, hour_letter: u8) -> JsResult<Skeleton> {
    let mut skeleton = Skeleton::default();
    for (name, letter, forms) in COMPONENTS {
        if let Some(index) = options.get_string(cx, name, |text| forms.clone().find(|&index| FORMS[index] == text))? {
            skeleton = skeleton.with(if letter == b'h' { hour_letter } else { letter }, index as u8 + 1);
        }
    }
    if let Some(digits) = options
        .get(cx, "fractionalSecondDigits")
        .and_then(|value| read_bounded(cx, value, "fractionalSecondDigits", 1..=3))?
    {
        skeleton = skeleton.with(b'S', digits as u8);
    }
    let zone = options.get_string(cx, "timeZoneName", |text| ZONE_FORMS.iter().position(|&form| form == text))?;
    Ok(zone.map_or(skeleton, |index| skeleton.with(b"zOv"[index / 2], [1, 4][index % 2])))
}

fn resolve_hour_symbol(resolved: &mut Resolved, twelve: Option<bool>, cycle: Option<&str>) -> u8 {
    let chosen =
        twelve.is_none().then(|| resolved.resolve_keyword("hc", cycle, |cycle| HOUR_CYCLES.contains(&cycle))).flatten();
    let mut usual = locale::get_hour_cycles(&resolved.locale);
    let cycle = match twelve {
        Some(true) => usual.find(|cycle| cycle.starts_with("h1")).or(Some("h12")),
        Some(false) => None,
        None => chosen.as_deref().or_else(|| usual.next()),
    };
    HOUR_CYCLES.iter().position(|&cached| Some(cached) == cycle).map_or(b'H', |index| HOUR_SYMBOLS[index])
}

impl DateTimeFormat {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<DateTimeFormat> {
        DateTimeFormat::create(cx, [locales, options], Purpose::Constructor, None)
    }

    /// <https://tc39.es/proposal-temporal/#sec-createdatetimeformat>
    fn create(
        cx: &mut Context,
        [locales, options]: [Value; 2],
        purpose: Purpose,
        own_zone: Option<TimeZone>,
    ) -> JsResult<DateTimeFormat> {
        let (mut resolved, options) = Resolved::new(cx, locales, options, OptionBag::coerce)?;
        let calendar = get_type_option(cx, options, "calendar")?;
        let calendar = match resolved
            .resolve_keyword("ca", calendar.as_deref(), |name| CALENDARS.contains(&name) || name == "islamic")
        {
            // Plain `islamic` names no particular Hijri calendar.
            Some(name) => CALENDARS.into_iter().find(|&cached| cached == name).unwrap_or("islamic-tbla"),
            None => locale::get_calendars(&resolved.locale).next().unwrap_or("gregory"),
        };
        let system = resolved.resolve_numbering_system(cx, options)?;
        let (twelve, cycle) = (options.get_boolean(cx, "hour12")?, options.get_enum(cx, "hourCycle", HOUR_CYCLES)?);
        let hour_letter = resolve_hour_symbol(&mut resolved, twelve, cycle);
        if own_zone.is_some() && options.get(cx, "timeZone")?.is_some() {
            return Err(cx.throw_type_error("A Temporal.ZonedDateTime has its own time zone"));
        }
        let named = |cx: &mut Context| {
            options
                .get_string(cx, "timeZone", |name| TimeZone::try_from_identifier_str_with_provider(name, &Zones).ok())
        };
        let zone = if own_zone.is_some() { own_zone } else { named(cx)? };
        let requested = read_components(cx, options, hour_letter)?;
        options.get_enum(cx, "formatMatcher", &["basic", "best fit"])?;
        let styles = [options.get_enum(cx, "dateStyle", STYLES)?, options.get_enum(cx, "timeStyle", STYLES)?];
        match (styles, purpose) {
            ([None, None], _) => {}
            _ if !requested.is_empty() => {
                return Err(cx.throw_type_error("dateStyle and timeStyle cannot be used with other fields"));
            }
            ([_, Some(_)], Purpose::Date) => return Err(cx.throw_type_error("Invalid option : timeStyle")),
            ([Some(_), _], Purpose::Time) => return Err(cx.throw_type_error("Invalid option : dateStyle")),
            _ => {}
        }
        let (formats, symbols) = (Formats::for_locale(resolved.name), Symbols::new(resolved.name, &system));
        let (is_zoned, layouts) = (own_zone.is_some(), Default::default());
        Ok(DateTimeFormat {
            resolved,
            calendar,
            system,
            zone,
            hour_symbol: hour_letter,
            purpose,
            is_zoned,
            requested,
            styles,
            formats,
            symbols,
            layouts,
        })
    }

    fn parse_time_zone(&self) -> TimeZone {
        self.zone.unwrap_or_else(zones::get_local_zone)
    }

    /// <https://tc39.es/proposal-temporal/#sec-getdatetimeformat>
    fn get_fields_for(&self, kind: Kind) -> Option<Skeleton> {
        let (required, defaults) = match (kind, self.purpose) {
            (Kind::Number, Purpose::Constructor) => (Kind::DateTime, Kind::Date),
            (Kind::Number, Purpose::Date) => (Kind::Date, Kind::Date),
            (Kind::Number, Purpose::Time) => (Kind::Time, Kind::Time),
            _ => (kind, kind),
        };
        let (argument, fields) = (
            self.requested.filter_fields(|field| !matches!(field, Field::Era | Field::Zone)),
            self.requested.filter_fields(|field| kind.allows(field)),
        );
        if !argument.filter_fields(|field| required.allows(field)).is_empty() {
            return Some(fields);
        }
        let fields = fields.or_numeric(&defaults.get_defaults(self.hour_symbol)).or_numeric(if self.is_zoned {
            b"z"
        } else {
            b""
        });
        (kind == Kind::Number || argument.is_empty()).then_some(fields)
    }

    fn get_layout(&self, kind: Kind) -> Option<&Layout> {
        let create = || {
            if self.styles == [None; 2] {
                return self.get_fields_for(kind).map(|fields| self.create_layout(fields));
            }
            let full_layout = self.styled_layout(self.styles);
            match full_layout.fields.filter_fields(|field| kind.allows(field)) {
                fields if fields == full_layout.fields => Some(full_layout),
                fields => (!fields.is_empty()).then(|| self.create_layout(fields)),
            }
        };
        self.layouts[kind as usize].get_or_init(|| create().map(Box::new)).as_deref()
    }

    fn get_input_layout(&self, cx: &mut Context, input: &Input) -> JsResult<&Layout> {
        let converts = |own: &Calendar| own.is_iso() && !matches!(input.kind, Kind::YearMonth | Kind::MonthDay);
        if input.calendar.as_ref().is_some_and(|own| own.identifier() != self.calendar && !converts(own)) {
            return Err(cx.throw_range_error("The value and the format have different calendars"));
        }
        self.get_layout(input.kind)
            .ok_or_else(|| cx.throw_type_error("The value has none of the fields that the format shows"))
    }

    fn format(&self, cx: &mut Context, input: &Input, as_parts: bool) -> JsResult<Value> {
        let mut out = Parts::new(as_parts);
        self.write(&mut out, self.get_input_layout(cx, input)?, &Moment::new(input, self.zone));
        Ok(out.finish(cx, ""))
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let displayed = self.get_layout(Kind::Number).map(|layout| layout.fields).unwrap_or_default();
        let cycle =
            HOUR_SYMBOLS.iter().position(|&letter| letter == self.hour_symbol).filter(|_| displayed.has(Field::Hour));
        let record = (record.set("locale", &*self.resolved.get_tag()).set("calendar", self.calendar))
            .set("numberingSystem", &*self.system)
            .set("timeZone", self.parse_time_zone().identifier_with_provider(&Zones).ok().as_deref())
            .set("hourCycle", cycle.map(|index| HOUR_CYCLES[index]))
            .set("hour12", cycle.map(|index| index < 2));
        if self.styles != [None; 2] {
            return record.set("dateStyle", self.styles[0]).set("timeStyle", self.styles[1]);
        }
        let record = COMPONENTS.into_iter().fold(record, |record, (name, letter, forms)| {
            let symbol = displayed.get(Symbol { letter, width: 1 }.get_field());
            record.set(
                name,
                symbol.map(|symbol| {
                    Some(usize::from(symbol.width) - 1)
                        .filter(|index| forms.contains(index))
                        .map_or(FORMS[forms.start], |index| FORMS[index])
                }),
            )
        });
        let zone = displayed.get(Field::Zone).and_then(|zone| {
            Some(2 * b"zOv".iter().position(|&letter| letter == zone.letter)? + usize::from(zone.width == 4))
        });
        record
            .set("fractionalSecondDigits", displayed.get(Field::Fraction).map(|digits| i32::from(digits.width)))
            .set("timeZoneName", zone.map(|index| ZONE_FORMS[index]))
    }
}
