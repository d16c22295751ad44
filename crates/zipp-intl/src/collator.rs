//! <https://tc39.es/ecma402/#collator-objects>

use crate::data;
use crate::locale::{Resolved, get_type_option};
use crate::service::*;
use icu_collator::CollatorBorrowed;
use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, ResolvedCollatorOptions, Strength};
use icu_collator::preferences::CollationNumericOrdering;
use icu_collator::provider::{Baked, CollationMetadataV1, CollationTailoringV1};
use icu_locale::Locale;
use icu_provider::prelude::*;
use std::cmp::Ordering;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use zipp_builtins::options::OptionBag;
use zipp_vm::*;

pub const CASE_ORDERS: &[&str] = &["upper", "lower", "false"];

pub struct Collator {
    resolved: Resolved,
    usage: &'static str,
    sensitivity: &'static str,
    collation: Option<String>,
    inner: CollatorBorrowed<'static>,
    /// It weighs each Latin-1 character by itself, as the root locale does.
    is_plain: bool,
}

service!(Collator CollatorPrototype 0 Constructs [
    Prop::getter("compare", |cx, this, _| get_bound_function::<Collator>(cx, this, &COMPARE)),
]);

static COMPARE: NativeFn = NativeFn::new("", 2, |cx, _, args| {
    let (left, right) = (args.get(0).to_string(cx)?, args.get(1).to_string(cx)?);
    with(cx, args.get_captured(0), |cx, collator: &Collator| Ok(collator.compare(cx, left, right)))
});

/// Whether the default locale is known to order Latin-1 as the root locale does.
static IS_DEFAULT_PLAIN: AtomicBool = AtomicBool::new(false);

pub const LOCALE_COMPARE: Prop = Prop::method("localeCompare", 1, |cx, this, args| {
    let strings = this.as_string().zip(args.get(0).as_string()).filter(|_| args.len() == 1);
    match strings.and_then(|(left, right)| compare_plainly(cx, left, right)) {
        Some(order) => Ok(Value::from_int32(order)),
        None => compare_with_collator(cx, this, args),
    }
})
.with_variants(&[TypedFunction::new_method("locale_compare", function::Effects::ALLOCATES, compare_plainly)]);

/// Compares in the default locale, if that needs no collator.
#[inline(always)]
fn compare_plainly(cx: &mut Context, left: Str, right: Str) -> Option<i32> {
    match (left.to_flat(cx).as_units(), right.to_flat(cx).as_units()) {
        (Units::Latin1(left), Units::Latin1(right)) if IS_DEFAULT_PLAIN.load(Relaxed) => {
            compare_letters(left, right).map(|order| order as i32)
        }
        _ => None,
    }
}

/// <https://tc39.es/ecma402/#sup-String.prototype.localeCompare>
#[inline(never)]
fn compare_with_collator(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let left = this_string(cx, this)?;
    let right = args.get(0).to_string(cx)?;
    let collator = cached(cx, [args.get(1), args.get(2)], 0, |cx, locales, options| {
        let collator = Collator::new(cx, locales, options)?;
        if locales.is_undefined() && options.is_undefined() {
            IS_DEFAULT_PLAIN.store(collator.is_plain, Relaxed);
        }
        Ok(collator)
    })?;
    Ok(collator.compare(cx, left, right))
}

fn has_collation(locale: &Locale, name: &str) -> bool {
    let locale = DataLocale::from(&locale.id);
    DataMarkerAttributes::try_from_str(name).is_ok_and(|attributes| {
        let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &locale);
        DataProvider::<CollationMetadataV1>::load(&Baked, DataRequest { id, ..Default::default() }).is_ok()
    })
}

pub fn get_collations(locale: &Locale) -> impl Iterator<Item = &'static str> {
    data::get_world_table().get_words("collations").filter(|name| has_collation(locale, name))
}

/// Those that some language has.
pub fn get_all_collations() -> impl Iterator<Item = &'static str> {
    let languages: Vec<Locale> = data::get_languages().filter_map(|name| name.parse().ok()).collect();
    data::get_world_table()
        .get_words("collations")
        .filter(move |name| languages.iter().any(|locale| has_collation(locale, name)))
}

fn is_tailored(locale: &Locale) -> bool {
    let locale = DataLocale::from(&locale.id);
    let request = DataRequest { id: DataIdentifierBorrowed::for_locale(&locale), ..Default::default() };
    DataProvider::<CollationTailoringV1>::load(&Baked, request)
        .is_ok_and(|found| found.metadata.locale.is_none_or(|own| !own.is_unknown()))
}

/// The root locale's order of two texts, if it is decided by the first base characters that differ, as most are.
#[inline(always)]
fn compare_letters(left: &[u8], right: &[u8]) -> Option<Ordering> {
    /// The rank of each printable ASCII character and of those that differ from one only in accent; otherwise zero.
    static RANKS: LazyLock<[u8; 256]> = LazyLock::new(|| {
        let mut settings = CollatorOptions::default();
        settings.strength = Some(Strength::Primary);
        let (root, mut sorted) = (CollatorBorrowed::new_root(settings), Vec::from_iter(b' '..=b'~'));
        let order = |a: u8, b: u8| root.compare_latin1(&[a], &[b]);
        sorted.sort_by(|&a, &b| order(a, b));
        sorted.dedup_by(|a, b| order(*a, *b).is_eq());
        std::array::from_fn(|byte| {
            sorted.binary_search_by(|&cached| order(cached, byte as u8)).map_or(0, |rank| rank as u8 + 1)
        })
    });
    let ranks = &*RANKS;
    let rank = |byte: &u8| Some(ranks[usize::from(*byte)]).filter(|&rank| rank != 0);
    let mut is_identical = true;
    for (a, b) in left.iter().zip(right) {
        if a != b {
            let order = rank(a)?.cmp(&rank(b)?);
            if order.is_ne() {
                return Some(order);
            }
            is_identical = false;
        }
    }
    match left.get(right.len()).or(right.get(left.len())) {
        Some(next) => rank(next).map(|_| left.len().cmp(&right.len())),
        None => is_identical.then_some(Ordering::Equal),
    }
}

impl Collator {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<Collator> {
        let (locales, options) = (crate::locale::get_requested_locales(cx, locales)?, OptionBag::coerce(cx, options)?);
        let usage = options.get_enum_or_default(cx, "usage", &["sort", "search"])?;
        let mut resolved = Resolved::from_requested(cx, locales, options)?;
        let (collation, numeric) = (get_type_option(cx, options, "collation")?, options.get_boolean(cx, "numeric")?);
        let (case_first, base) = (options.get_enum(cx, "caseFirst", CASE_ORDERS)?, resolved.locale.clone());
        let collation =
            resolved.resolve_keyword("co", collation.as_deref(), |name| get_collations(&base).any(|own| own == name));
        let case_first = resolved.resolve_keyword("kf", case_first, |order| CASE_ORDERS.contains(&order));
        let numeric = resolved
            .resolve_keyword("kn", numeric.map(|on| if on { "" } else { "false" }), |on| matches!(on, "" | "false"));
        let sensitivity = options.get_enum_or_default(cx, "sensitivity", &["variant", "base", "accent", "case"])?;

        let mut settings = CollatorOptions::default();
        settings.strength = Some(match sensitivity {
            "variant" => Strength::Tertiary,
            "accent" => Strength::Secondary,
            _ => Strength::Primary,
        });
        settings.case_level = (sensitivity == "case").then_some(CaseLevel::On);
        let ignored = |ignores| if ignores { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable };
        settings.alternate_handling = options.get_boolean(cx, "ignorePunctuation")?.map(ignored);
        // ICU4X has no orders for searching. Where a language has a phone book's, searching shares its equivalences.
        let order = collation.as_deref().or((usage == "search").then_some("phonebk"));
        let chosen = [("co", order), ("kf", case_first.as_deref()), ("kn", numeric.as_deref())];
        let keywords: Vec<_> = chosen.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let inner = CollatorBorrowed::try_new(resolved.with_keywords(&keywords).into(), settings)
            .map_err(|_| throw_missing_data(cx))?;
        let ResolvedCollatorOptions { alternate_handling, numeric, .. } = inner.resolved_options();
        let is_plain = order.is_none()
            && alternate_handling == AlternateHandling::NonIgnorable
            && numeric == CollationNumericOrdering::False
            && !is_tailored(&base);
        Ok(Collator { resolved, usage, sensitivity, collation, inner, is_plain })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let settings = self.inner.resolved_options();
        record
            .set("locale", &*self.resolved.get_tag())
            .set("usage", self.usage)
            .set("sensitivity", self.sensitivity)
            .set("ignorePunctuation", settings.alternate_handling == AlternateHandling::Shifted)
            .set("collation", self.collation.as_deref().unwrap_or("default"))
            .set("numeric", settings.numeric == CollationNumericOrdering::True)
            .set("caseFirst", settings.case_first.as_str())
    }

    #[inline]
    fn compare(&self, cx: &mut Context, left: Str, right: Str) -> Value {
        let (left, right) = (left.to_flat(cx), right.to_flat(cx));
        Value::from_int32(match (left.as_units(), right.as_units()) {
            (Units::Latin1(left), Units::Latin1(right)) => {
                let quick = self.is_plain.then(|| compare_letters(left, right)).flatten();
                quick.unwrap_or_else(|| self.inner.compare_latin1(left, right))
            }
            (Units::Latin1(left), Units::Utf16(right)) => self.inner.compare_latin1_utf16(left, right),
            (Units::Utf16(left), Units::Latin1(right)) => self.inner.compare_latin1_utf16(right, left).reverse(),
            (Units::Utf16(left), Units::Utf16(right)) => self.inner.compare_utf16(left, right),
        } as i32)
    }
}
