//! <https://tc39.es/proposal-temporal/#sec-temporal-duration-objects>

use crate::class::*;
use crate::fields::*;
use crate::options::*;
use crate::plain::{get_date_slot, to_partial_date};
use crate::zones::Zones;
use temporal_rs::options::RelativeTo;
use temporal_rs::*;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::*;

pub const DURATION_FIELDS: [&str; 10] =
    ["years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"];
const ALPHABETICAL: [usize; 10] = [3, 4, 8, 7, 5, 1, 9, 6, 2, 0];

/// In the order of [`DURATION_FIELDS`].
pub fn get_duration_fields(d: &Duration) -> [i128; 10] {
    let large = [d.years(), d.months(), d.weeks(), d.days(), d.hours(), d.minutes(), d.seconds(), d.milliseconds()];
    std::array::from_fn(|i| {
        large.get(i).map_or_else(|| [d.microseconds(), d.nanoseconds()][i - 8], |&field| field.into())
    })
}

/// Converts `value` to an integer, saturating at a magnitude that is out of range but safe to multiply.
fn to_integral(cx: &mut Context, value: Value) -> JsResult<i128> {
    match value.to_number(cx)? {
        number if number.fract() == 0.0 => Ok((number as i128).clamp(-1 << 90, 1 << 90)),
        _ => Err(cx.throw_range_error("A duration's fields must be integers")),
    }
}

fn create(cx: &mut Context, fields: [i128; 10]) -> JsResult<Duration> {
    let [y, mo, w, d, h, m, s, milli, ..] = fields.map(|field| field.clamp((-i64::MAX).into(), i64::MAX.into()) as i64);
    Duration::new(y, mo, w, d, h, m, s, milli, fields[8], fields[9]).or_throw(cx)
}

fn changed(cx: &mut Context, mut fields: [i128; 10], item: Value) -> JsResult<Duration> {
    let (item, mut is_given) = (OptionBag(item.as_object()), false);
    for index in ALPHABETICAL {
        if let Some(value) = item.get(cx, DURATION_FIELDS[index])? {
            (fields[index], is_given) = (to_integral(cx, value)?, true);
        }
    }
    if is_given {
        create(cx, fields)
    } else {
        Err(cx.throw_type_error("Expected an object with a field of a duration"))
    }
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-gettemporalrelativetooption>
fn get_relative_to(cx: &mut Context, options: OptionBag) -> JsResult<Option<RelativeTo>> {
    let Some(item) = options.get(cx, "relativeTo")? else { return Ok(None) };
    if let Some(existing) =
        ZonedDateTime::inside(item).map(RelativeTo::from).or_else(|| Some(get_date_slot(item)?.into()))
    {
        return Ok(Some(existing));
    } else if !item.is_object() {
        return RelativeTo::try_from_str_with_provider(&to_string_field(cx, item)?, &Zones).or_throw(cx).map(Some);
    }
    let fields = Fields::read_complete(cx, item, DATE | TIME | OFFSET | ZONE)?;
    Ok(Some(match fields.zone {
        Some(_) => crate::zoned::from_fields(cx, fields, Value::UNDEFINED)?.into(),
        None => PlainDate::from_partial(to_partial_date(fields), None).or_throw(cx)?.into(),
    }))
}

class!(Duration DurationPrototype 0 {
    new: |cx, args| {
        let mut fields = [0; 10];
        for (field, &value) in fields.iter_mut().zip(args.iter()).filter(|pair| !pair.1.is_undefined()) {
            *field = to_integral(cx, value)?;
        }
        create(cx, fields)
    },
    convert: |cx, item, _| match Duration::inside(item) {
        Some(duration) => Ok(duration),
        None if item.is_object() => changed(cx, [0; 10], item),
        None => to_string_field(cx, item)?.parse().or_throw(cx),
    },
    show: |cx, this, options| Ok(this.as_temporal_string(get_text_rounding(cx, options)?)),
    statics: &[Prop::method("compare", 2, |cx, _, args| {
        let (left, right) = (Duration::convert(cx, args.get(0))?, Duration::convert(cx, args.get(1))?);
        let origin = OptionBag::new(cx, args.get(2)).and_then(|options| get_relative_to(cx, options))?;
        left.compare_with_provider(&right, origin, &Zones).into_return_value(cx)
    })],
    members: [
        getters!(Duration: "years" years "months" months "weeks" weeks "days" days "hours" hours "minutes" minutes
            "seconds" seconds "milliseconds" milliseconds "microseconds" microseconds "nanoseconds" nanoseconds
            "blank" is_zero),
        &[Prop::getter("sign", |cx, this, _| Ok(Value::from_int32(Duration::require(cx, this)?.sign() as i32)))],
        methods!(Duration, |cx, this, args|
            "with" 1 => changed(cx, get_duration_fields(&this), args.get(0))?,
            "negated" 0 => this.negated(),
            "abs" 0 => this.abs(),
            "add" 1 => this.add(&Duration::convert(cx, args.get(0))?),
            "subtract" 1 => this.subtract(&Duration::convert(cx, args.get(0))?),
            "round" 1 => {
                let options = with_shorthand(cx, args.get(0), "smallestUnit")?;
                let (largest_unit, origin) = (get_parsed(cx, options, "largestUnit")?, get_relative_to(cx, options)?);
                let mut rounding = get_rounding(cx, options)?;
                rounding.largest_unit = largest_unit;
                this.round_with_provider(rounding, origin, &Zones)
            },
            "total" 1 => {
                let options = with_shorthand(cx, args.get(0), "unit")?;
                let origin = get_relative_to(cx, options)?;
                let unit = get_parsed(cx, options, "unit")?.ok_or_else(|| throw_out_of_range(cx, "unit", "undefined"))?;
                this.total_with_provider(unit, origin, &Zones).map(|total| total.as_inner())
            },
        ),
    ],
});
