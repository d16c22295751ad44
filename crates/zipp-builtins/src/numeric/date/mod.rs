//! <https://tc39.es/ecma262/#sec-date-objects>

mod calendar;
mod field_cache;
mod text;

pub use calendar::split_time;

use calendar::{Fields, clip_time, from_local, get_offset_at, make_date};
use field_cache::FieldCache;
use std::cell::Cell;
use text::Style;
use zipp_vm::function::{Effects, State};
use zipp_vm::*;

#[derive(Trace)]
struct Date {
    time: Cell<f64>,
    fields: FieldCache,
}

impl Data for Date {
    const NAME: &'static str = "Date";
}

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Date", 7, construct),
    &[&[
        Prop::prototype(Intrinsic::DatePrototype),
        Prop::method("now", 0, |_, _, _| Ok(Value::from_number(now()))),
        Prop::method("parse", 1, |cx, _, args| {
            args.get(0).to_string(cx).map(|text| Value::from_number(parse_date(cx, text)))
        }),
        Prop::method("UTC", 7, |cx, _, args| from_arguments(cx, args).map(clip_time).map(Value::from_number)),
    ]],
);

const READS_TIME: Effects = Effects::NONE.with_reads(State::INTERNAL_SLOTS);
const GET_TIME: &[TypedFunction] =
    &[TypedFunction::new_method("get_time", READS_TIME, |_: &mut Context, date: Gc<Instance<Date>>| date.time.get())];

/// The getter of the field at an index of [`Fields`], in local time or in UTC.
macro_rules! getter {
    ($name:expr, $field:literal, $is_local:literal) => {
        Prop::method($name, 0, |cx, this, _| get_field::<$field, $is_local>(cx, this))
            .with_variants(&[TypedFunction::new_method("get_date_field", READS_TIME, read_field::<$field, $is_local>)])
    };
}

/// The getters and setters of each field, in local time and in UTC. A setter may also set later fields.
macro_rules! accessors {
    ($($name:literal $field:literal $count:literal)*) => {
        &[$(
            getter!(concat!("get", $name), $field, true),
            getter!(concat!("getUTC", $name), $field, false),
            Prop::method(concat!("set", $name), $count, |cx, this, args| set_field(cx, this, args, $field, $count, true)),
            Prop::method(concat!("setUTC", $name), $count, |cx, this, args| set_field(cx, this, args, $field, $count, false)),
        )*]
    };
}

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[
    &[
        Prop::constructor(Intrinsic::Date),
        Prop::method("toString", 0, |cx, this, _| format_date(cx, this, Style::Full)),
        Prop::method("toDateString", 0, |cx, this, _| format_date(cx, this, Style::Date)),
        Prop::method("toTimeString", 0, |cx, this, _| format_date(cx, this, Style::Time)),
        Prop::method("toISOString", 0, |cx, this, _| format_date(cx, this, Style::Iso)),
        Prop::intrinsic("toUTCString", Intrinsic::DateToUtcString),
        Prop::intrinsic("toGMTString", Intrinsic::DateToUtcString),
        Prop::method("toLocaleString", 0, |cx, this, _| format_date(cx, this, Style::Locale)),
        Prop::method("toLocaleDateString", 0, |cx, this, _| format_date(cx, this, Style::LocaleDate)),
        Prop::method("toLocaleTimeString", 0, |cx, this, _| format_date(cx, this, Style::LocaleTime)),
        getter!("getDay", 7, true),
        getter!("getUTCDay", 7, false),
        Prop::method("getTime", 0, |cx, this, _| get_this_time(cx, this).map(Value::from_number))
            .with_variants(GET_TIME),
        Prop::method("valueOf", 0, |cx, this, _| get_this_time(cx, this).map(Value::from_number))
            .with_variants(GET_TIME),
        Prop::method("setTime", 1, |cx, this, args| {
            Ok(this.require_instance::<Date>(cx)?.store_time(args.get(0).to_number(cx)?))
        }),
        Prop::method("getTimezoneOffset", 0, |cx, this, _| {
            get_this_time(cx, this).map(|time| Value::from_number((time - (time + get_offset_at(time))) / 60_000.0))
        }),
        Prop::method("getYear", 0, |cx, this, _| {
            Ok(Value::from_number(get_field::<0, true>(cx, this)?.to_number(cx)? - 1900.0))
        }),
        Prop::method("setYear", 1, |cx, this, args| {
            let date = this.require_instance::<Date>(cx)?;
            let time = get_this_time(cx, this)?;
            let mut fields = split_time(if time.is_nan() { 0.0 } else { time + get_offset_at(time) });
            fields[0] = get_full_year(args.get(0).to_number(cx)?);
            Ok(date.store_time(from_local(make_date(fields))))
        }),
        Prop::method("toJSON", 1, to_json),
        Prop::method("[Symbol.toPrimitive]", 1, to_primitive).with_attributes(Attributes::CONFIGURABLE),
    ],
    accessors!("FullYear" 0 3 "Month" 1 2 "Date" 2 1 "Hours" 3 4 "Minutes" 4 3 "Seconds" 5 2 "Milliseconds" 6 1),
]);

pub(super) static TO_UTC_STRING: IntrinsicSpec =
    IntrinsicSpec::function(NativeFn::new("toUTCString", 0, |cx, this, _| format_date(cx, this, Style::Utc)), &[]);

impl Date {
    fn store_time(&self, time: f64) -> Value {
        self.time.set(clip_time(time));
        self.fields.invalidate();
        Value::from_number(self.time.get())
    }
}

fn parse_date(cx: &mut Context, text: Str) -> f64 {
    match text.to_flat(cx).as_units() {
        Units::Latin1(bytes) if let (true, Ok(ascii)) = (bytes.is_ascii(), str::from_utf8(bytes)) => text::parse(ascii),
        units => text::parse(&units.to_utf8()),
    }
}

fn now() -> f64 {
    crate::zone::get_current_time().as_millisecond() as f64
}

/// That of a `Date`.
pub fn get_time_value(value: Value) -> Option<f64> {
    value.as_instance::<Date>().map(|date| date.time.get())
}

fn get_this_time(cx: &mut Context, this: Value) -> JsResult<f64> {
    get_time_value(this).ok_or_else(|| cx.throw_type_error("this is not a Date object."))
}

fn get_full_year(year: f64) -> f64 {
    if (0.0..=99.0).contains(&year.trunc()) { 1900.0 + year.trunc() } else { year }
}

fn from_arguments(cx: &mut Context, args: Args) -> JsResult<f64> {
    let mut fields: Fields = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    for (field, value) in fields[..7].iter_mut().zip(args.iter()) {
        *field = value.to_number(cx)?;
    }
    fields[0] = get_full_year(fields[0]);
    Ok(make_date(fields))
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let Some(new_target) = args.get_new_target() else { return Ok(to_text(cx, now(), Style::Full)) };
    let time = match *args {
        [] => now(),
        [value] if value.as_instance::<Date>().is_some() => get_this_time(cx, value)?,
        [value] => {
            let value = value.to_primitive(cx, Hint::Default)?;
            value.as_string().map(|text| parse_date(cx, text)).map_or_else(|| value.to_number(cx), Ok)?
        }
        _ => from_local(from_arguments(cx, args)?),
    };
    let prototype = new_target.get_prototype_from_constructor(cx, Intrinsic::DatePrototype)?;
    Ok(Instance::new(cx, prototype, Date { time: Cell::new(clip_time(time)), fields: FieldCache::default() }).into())
}

fn get_field<const FIELD: usize, const IS_LOCAL: bool>(cx: &mut Context, this: Value) -> JsResult<Value> {
    get_this_time(cx, this)?;
    let date = this.require_instance(cx)?;
    Ok(read_field::<FIELD, IS_LOCAL>(cx, date))
}

fn read_field<const FIELD: usize, const IS_LOCAL: bool>(_: &mut Context, date: Gc<Instance<Date>>) -> Value {
    date.fields.get_field(date.time.get(), FIELD, IS_LOCAL).map_or(Value::NAN, Value::from_int32)
}

fn set_field(cx: &mut Context, this: Value, args: Args, first: usize, count: usize, local: bool) -> JsResult<Value> {
    let date = this.require_instance::<Date>(cx)?;
    let time = get_this_time(cx, this)?;
    let mut fields = split_time(if time.is_nan() { 0.0 } else { time + if local { get_offset_at(time) } else { 0.0 } });
    for index in 0..args.len().clamp(1, count) {
        fields[first + index] = args.get(index).to_number(cx)?;
    }
    if time.is_nan() && first > 0 {
        return Ok(Value::NAN);
    }
    Ok(date.store_time(if local { from_local(make_date(fields)) } else { make_date(fields) }))
}

fn to_text(cx: &mut Context, time: f64, style: Style) -> Value {
    cx.new_string(&text::format(time, style, cx.get_library().zone_name.unwrap_or(calendar::get_zone_name))).into()
}

fn format_date(cx: &mut Context, this: Value, style: Style) -> JsResult<Value> {
    match get_this_time(cx, this)? {
        time if !time.is_nan() => match (style == Style::Iso).then(|| text::format_short_iso(time)).flatten() {
            Some(text) => Ok(Str::new(cx, Units::Latin1(&text)).into()),
            None => Ok(to_text(cx, time, style)),
        },
        _ if style == Style::Iso => Err(cx.throw_range_error("Invalid time value")),
        _ => Ok(cx.new_string("Invalid Date").into()),
    }
}

fn to_json(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let object = Value::from(this.to_object(cx)?);
    let is_invalid = object.to_primitive(cx, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite());
    if is_invalid { Ok(Value::NULL) } else { object.get_cached(cx, "toISOString")?.call(cx, object, &[]) }
}

fn to_primitive(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let object =
        this.as_object().ok_or_else(|| cx.throw_type_error("Date.prototype[Symbol.toPrimitive] needs an object"))?;
    let hint = args.get(0).as_string().map(|hint| hint.intern(cx).to_flat(cx));
    match hint.as_ref().map(|hint| hint.as_units()) {
        Some(Units::Latin1(b"string" | b"default")) => object.ordinary_to_primitive(cx, Hint::String),
        Some(Units::Latin1(b"number")) => object.ordinary_to_primitive(cx, Hint::Number),
        _ => Err(cx.throw_type_error("Invalid hint")),
    }
}
