//! <https://tc39.es/ecma402/#locale-objects>

use super::info::{self, WEEKDAYS};
use super::{canonicalize, get_keyword, get_type_option, is_type, lookup, parse, set_keyword};
use crate::data;
use crate::service::{Field, ObjectBuilder, create_string_array, throw_missing_data};
use icu_locale::subtags::{Variant, Variants};
use icu_locale::{Direction, Locale, LocaleDirectionality, LocaleExpander};
use zipp_builtins::options::OptionBag;
use zipp_vm::*;

#[derive(Trace)]
pub struct LocaleData(pub Locale);

impl Data for LocaleData {
    const NAME: &'static str = "Intl.Locale";
}

pub static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Locale", 1, construct),
    &[&[Prop::prototype(Intrinsic::LocalePrototype)]],
);

macro_rules! getters {
    (|$locale:ident| $($name:literal => $text:expr,)*) => {
        &[$(Prop::getter($name, |cx, this, _| {
            let $locale = &get_contents(cx, this)?;
            Ok($text.map(|text| text.to_string()).as_deref().into_field_value(cx).unwrap_or_default())
        })),*]
    };
}

pub static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[
    &[
        Prop::constructor(Intrinsic::Locale),
        Prop::method("toString", 0, |cx, this, _| {
            get_contents(cx, this).map(|locale| cx.new_string(&locale.to_string()).into())
        }),
        Prop::method("maximize", 0, |cx, this, _| apply_likely_subtags(cx, this, true)),
        Prop::method("minimize", 0, |cx, this, _| apply_likely_subtags(cx, this, false)),
        Prop::getter("numeric", |cx, this, _| {
            Ok((get_keyword(&get_contents(cx, this)?, "kn").as_deref() == Some("")).into())
        }),
        Prop::method("getCalendars", 0, |cx, this, _| {
            get_preferred_values(cx, this, "ca", |locale| info::get_calendars(locale).collect())
        }),
        Prop::method("getCollations", 0, |cx, this, _| {
            get_preferred_values(cx, this, "co", |locale| crate::collator::get_collations(locale).collect())
        }),
        Prop::method("getHourCycles", 0, |cx, this, _| {
            get_preferred_values(cx, this, "hc", |locale| info::get_hour_cycles(locale).take(1).collect())
        }),
        Prop::method("getNumberingSystems", 0, |cx, this, _| {
            get_preferred_values(cx, this, "nu", |locale| {
                vec![lookup(locale).map_or("latn", |name| data::get_table("numbers", name).get_text(&["system"]))]
            })
        }),
        Prop::method("getTimeZones", 0, |cx, this, _| {
            let zones = get_contents(cx, this)?
                .id
                .region
                .map(|region| data::get_world_table().get_words(&format!("zones.{region}")));
            Ok(zones.map_or(Value::UNDEFINED, |zones| create_string_array(cx, zones)))
        }),
        Prop::method("getTextInfo", 0, |cx, this, _| {
            let direction = const { LocaleDirectionality::new_extended() }.get(&get_contents(cx, this)?.id);
            let name = direction
                .map(|direction| if direction == Direction::RightToLeft { "rtl" } else { "ltr" })
                .into_field_value(cx);
            Ok(ObjectBuilder::new(cx).set("direction", name.unwrap_or_default()).finish())
        }),
        Prop::method("getWeekInfo", 0, |cx, this, _| {
            let (first, weekend) =
                info::get_week_info(&get_contents(cx, this)?).ok_or_else(|| throw_missing_data(cx))?;
            let weekend =
                object::Array::from_values(cx, &weekend.into_iter().map(Value::from_int32).collect::<Vec<_>>());
            Ok(ObjectBuilder::new(cx).set("firstDay", first).set("weekend", Value::from(weekend)).finish())
        }),
        Prop::tag("Intl.Locale"),
    ],
    getters!(|locale|
        "baseName" => Some(&locale.id),
        "language" => Some(locale.id.language),
        "script" => locale.id.script,
        "region" => locale.id.region,
        "variants" => Some(&locale.id.variants).filter(|variants| !variants.is_empty()),
        "calendar" => get_keyword(locale, "ca"),
        "caseFirst" => get_keyword(locale, "kf"),
        "collation" => get_keyword(locale, "co"),
        "firstDayOfWeek" => get_keyword(locale, "fw"),
        "hourCycle" => get_keyword(locale, "hc"),
        "numberingSystem" => get_keyword(locale, "nu"),
    ),
]);

fn get_contents(cx: &mut Context, this: Value) -> JsResult<Locale> {
    this.require_instance::<LocaleData>(cx).map(|object| object.0.clone())
}

fn apply_likely_subtags(cx: &mut Context, this: Value, maximize: bool) -> JsResult<Value> {
    let (mut locale, expander) = (get_contents(cx, this)?, const { LocaleExpander::new_extended() });
    // ICU4X does not maximize a tag that has no subtags; CLDR's likely subtags make it English.
    if locale.id.language.is_unknown() && locale.id.script.is_none() && locale.id.region.is_none() {
        locale.id.language = icu_locale::subtags::language!("en");
    }
    if maximize {
        expander.maximize(&mut locale.id)
    } else {
        expander.minimize(&mut locale.id)
    };
    let prototype = cx.get_intrinsic(Intrinsic::LocalePrototype);
    Ok(Instance::new(cx, prototype, LocaleData(locale)).into())
}

/// Returns the locale's value for a keyword, or else its preferred values.
fn get_preferred_values(
    cx: &mut Context,
    this: Value,
    name: &str,
    list: fn(&Locale) -> Vec<&'static str>,
) -> JsResult<Value> {
    let locale = get_contents(cx, this)?;
    Ok(match get_keyword(&locale, name) {
        Some(value) => create_string_array(cx, [value]),
        None => create_string_array(cx, list(&locale)),
    })
}

fn parse_variants(text: &str) -> Option<Variants> {
    let mut list = text.split('-').map(|variant| variant.parse().ok()).collect::<Option<Vec<Variant>>>()?;
    list.sort_unstable();
    list.is_sorted_by(|a, b| a < b).then(|| Variants::from_vec_unchecked(list))
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let prototype =
        args.require_new(cx, "Intl.Locale")?.get_prototype_from_constructor(cx, Intrinsic::LocalePrototype)?;
    let tag = match args.get(0) {
        tag if tag.is_object() && tag.as_instance::<LocaleData>().is_none() => tag.to_string(cx)?.into(),
        tag => tag,
    };
    let options = OptionBag::coerce(cx, args.get(1))?;
    let mut locale = parse(cx, tag)?;
    let id = &mut locale.id;
    id.language = options.get_string(cx, "language", |text| text.parse().ok())?.unwrap_or(id.language);
    id.script = options.get_string(cx, "script", |text| text.parse().ok())?.or(id.script);
    id.region = options.get_string(cx, "region", |text| text.parse().ok())?.or(id.region);
    if let Some(variants) = options.get_string(cx, "variants", parse_variants)? {
        id.variants = variants;
    }
    let weekday = |text: &str| match text.as_bytes() {
        &[digit @ b'0'..=b'7'] => Some(WEEKDAYS[usize::from(digit - b'0' + 6) % 7].to_owned()),
        _ => is_type(text).then(|| text.to_owned()),
    };
    let keywords = [
        ("ca", get_type_option(cx, options, "calendar")?),
        ("co", get_type_option(cx, options, "collation")?),
        ("fw", options.get_string(cx, "firstDayOfWeek", weekday)?),
        ("hc", options.get_enum(cx, "hourCycle", crate::date::HOUR_CYCLES)?.map(String::from)),
        ("kf", options.get_enum(cx, "caseFirst", crate::collator::CASE_ORDERS)?.map(String::from)),
        ("kn", options.get_boolean(cx, "numeric")?.map(|numeric| numeric.to_string())),
        ("nu", get_type_option(cx, options, "numberingSystem")?),
    ];
    for (name, value) in keywords {
        value.inspect(|value| set_keyword(&mut locale, name, value));
    }
    canonicalize(&mut locale);
    Ok(Instance::new(cx, prototype, LocaleData(locale)).into())
}
