//! <https://tc39.es/ecma402/>, and the `toLocale…` methods.
//!
//! ICU4X supplies locale identifiers, collation, plural rules, lists, segments, case, calendars, and the names of
//! languages and zones. Numbers and Gregorian dates are laid out here, from CLDR patterns that ICU4X lacks.
//!
//! Invariant: nothing is loaded until a program uses it.

mod case;
mod collator;
mod data;
mod date;
mod display_names;
mod duration;
mod list;
mod locale;
mod number;
mod parts;
mod plural;
mod relative_time;
mod segmenter;
mod service;

pub use date::get_local_zone_name;

use service::{Service, create_string_array};
use zipp_vm::*;

pub static EXTENSION: Extension = Extension {
    spec: get_spec,
    globals: &[Prop::intrinsic("Intl", Intrinsic::Intl)],
    additions: &[
        (Intrinsic::StringPrototype, &[collator::LOCALE_COMPARE, case::LOWER, case::UPPER]),
        (Intrinsic::NumberPrototype, &[number::NUMBER_METHOD]),
        (Intrinsic::BigIntPrototype, &[number::BIGINT_METHOD]),
        (Intrinsic::DatePrototype, date::DATE_METHODS),
        (Intrinsic::DurationPrototype, &[duration::METHOD]),
        (Intrinsic::InstantPrototype, &[date::create_temporal_method::<temporal_rs::Instant>()]),
        (Intrinsic::PlainDatePrototype, &[date::create_temporal_method::<temporal_rs::PlainDate>()]),
        (Intrinsic::PlainTimePrototype, &[date::create_temporal_method::<temporal_rs::PlainTime>()]),
        (Intrinsic::PlainDateTimePrototype, &[date::create_temporal_method::<temporal_rs::PlainDateTime>()]),
        (Intrinsic::PlainYearMonthPrototype, &[date::create_temporal_method::<temporal_rs::PlainYearMonth>()]),
        (Intrinsic::PlainMonthDayPrototype, &[date::create_temporal_method::<temporal_rs::PlainMonthDay>()]),
        (Intrinsic::ZonedDateTimePrototype, &[date::ZONED_METHOD]),
    ],
};

static INTL: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("getCanonicalLocales", 1, |cx, _, args| {
        locale::get_canonical_tags(cx, args.get(0))
            .map(|list| create_string_array(cx, list.iter().map(ToString::to_string)))
    }),
    Prop::method("supportedValuesOf", 1, supported_values),
    Prop::intrinsic("DateTimeFormat", Intrinsic::DateTimeFormat),
    Prop::intrinsic("NumberFormat", Intrinsic::NumberFormat),
    Prop::intrinsic("Collator", Intrinsic::Collator),
    Prop::intrinsic("PluralRules", Intrinsic::PluralRules),
    Prop::intrinsic("RelativeTimeFormat", Intrinsic::RelativeTimeFormat),
    Prop::intrinsic("ListFormat", Intrinsic::ListFormat),
    Prop::intrinsic("Locale", Intrinsic::Locale),
    Prop::intrinsic("DisplayNames", Intrinsic::DisplayNames),
    Prop::intrinsic("Segmenter", Intrinsic::Segmenter),
    Prop::intrinsic("DurationFormat", Intrinsic::DurationFormat),
    Prop::tag("Intl"),
]]);

fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    fn get_spec_by_index<T: Service>(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
        T::INTRINSICS.iter().position(|&own| own == intrinsic).map(|index| &T::get_specs()[index])
    }
    match intrinsic {
        Intrinsic::Intl => Some(&INTL),
        Intrinsic::IntlState => Some(&service::STATE),
        Intrinsic::Locale => Some(&locale::object::CONSTRUCTOR),
        Intrinsic::LocalePrototype => Some(&locale::object::PROTOTYPE),
        Intrinsic::SegmentsPrototype => Some(&segmenter::SEGMENTS_PROTOTYPE),
        Intrinsic::SegmentIteratorPrototype => Some(&segmenter::ITERATOR_PROTOTYPE),
        _ => [
            get_spec_by_index::<collator::Collator>,
            get_spec_by_index::<date::DateTimeFormat>,
            get_spec_by_index::<display_names::DisplayNames>,
            get_spec_by_index::<duration::DurationFormat>,
            get_spec_by_index::<list::ListFormat>,
            get_spec_by_index::<number::NumberFormat>,
            get_spec_by_index::<plural::PluralRules>,
            get_spec_by_index::<relative_time::RelativeTimeFormat>,
            get_spec_by_index::<segmenter::Segmenter>,
        ]
        .iter()
        .find_map(|of| of(intrinsic)),
    }
}

/// <https://tc39.es/ecma402/#sec-intl.supportedvaluesof>
fn supported_values(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let mut values: Vec<&str> = match args.get(0).to_string(cx)?.to_utf8(cx).as_str() {
        "calendar" => date::CALENDARS.into(),
        "collation" => collator::get_all_collations().collect(),
        "currency" => data::get_table("money", "en")
            .iter_with_prefix("")
            .map(|entry| entry.0)
            .filter(|key| key.len() == 3)
            .collect(),
        "numberingSystem" => data::get_world_table().iter_with_prefix("digits.").map(|entry| entry.0).collect(),
        "timeZone" => zipp_temporal::zones::get_primary_names().collect(),
        "unit" => data::get_world_table().get_words("units").collect(),
        other => return Err(cx.throw_range_error(&format!("Invalid key : {other}"))),
    };
    values.sort_unstable();
    Ok(create_string_array(cx, values))
}
