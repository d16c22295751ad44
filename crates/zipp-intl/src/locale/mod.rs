//! Language tags, and choosing among them: <https://tc39.es/ecma402/#locale-and-parameter-negotiation>

mod info;
pub mod object;

pub use info::{get_calendars, get_hour_cycles};

use crate::data;
use crate::service::create_string_array;
use icu_locale::extensions::unicode::{self, Key};
use icu_locale::{Locale, LocaleCanonicalizer};
use std::sync::LazyLock;
use zipp_builtins::options::OptionBag;
use zipp_vm::*;

/// ICU4X takes time quadratic in the number of a tag's variants.
const MAX_TAG_LENGTH: usize = 1 << 16;

fn parse_key(name: &str) -> Key {
    name.parse().expect("a key is two letters")
}

/// The value of a Unicode extension keyword. `true` reads as empty.
pub fn get_keyword(locale: &Locale, name: &str) -> Option<String> {
    locale.extensions.unicode.keywords.get(&parse_key(name)).map(ToString::to_string)
}

fn canonicalize_value(name: &str, value: &str) -> String {
    let value = value.to_ascii_lowercase();
    match value.as_str() {
        "true" => String::new(),
        "yes" if matches!(name, "kb" | "kc" | "kh" | "kk" | "kn") => String::new(),
        _ if matches!(name, "nu" | "hc" | "kf" | "kn") => value,
        _ => data::get_world_table().get_at(&["alias", name, &value]).map_or(value, String::from),
    }
}

fn set_keyword(locale: &mut Locale, name: &str, value: &str) {
    if let Ok(value) = canonicalize_value(name, value).parse::<unicode::Value>() {
        locale.extensions.unicode.keywords.set(parse_key(name), value);
    }
}

fn canonicalize(locale: &mut Locale) {
    const { LocaleCanonicalizer::new_extended() }.canonicalize(locale);
    for (name, value) in locale.extensions.unicode.keywords.clone().iter() {
        set_keyword(locale, name.as_str(), &value.to_string());
    }
    let (fields, m0) = (&mut locale.extensions.transform.fields, icu_locale::extensions::transform::key!("m0"));
    if let Some(value) = fields.get(&m0).and_then(|value| canonicalize_value("m0", &value.to_string()).parse().ok()) {
        fields.set(m0, value);
    }
}

/// A canonical language tag. `Locale` cannot hold a language subtag of five to eight letters, so it has `und` for one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Tag {
    locale: Locale,
    long_language: Option<String>,
}

fn parse_tag(cx: &mut Context, tag: Value) -> JsResult<Tag> {
    if let Some(object) = tag.as_instance::<object::LocaleData>() {
        return Ok(Tag { locale: object.0.clone(), long_language: None });
    } else if !tag.is_string() && !tag.is_object() {
        return Err(cx.throw_type_error("Incorrect locale information provided"));
    }
    let tag = tag.to_string(cx)?.to_utf8(cx);
    let (language, rest) = tag.split_at(tag.find('-').unwrap_or(tag.len()));
    let is_long = (5..=8).contains(&language.len()) && language.bytes().all(|byte| byte.is_ascii_alphabetic());
    let text = if is_long { &format!("und{rest}") } else { &tag };
    let parsed = (tag.len() <= MAX_TAG_LENGTH).then(|| Locale::try_from_str(text).ok()).flatten();
    let mut locale = parsed.ok_or_else(|| cx.throw_range_error(&format!("Invalid language tag: {tag}")))?;
    canonicalize(&mut locale);
    Ok(Tag { locale, long_language: is_long.then(|| language.to_ascii_lowercase()) })
}

fn parse(cx: &mut Context, tag: Value) -> JsResult<Locale> {
    match parse_tag(cx, tag)? {
        Tag { locale, long_language: None } => Ok(locale),
        Tag { long_language: Some(language), .. } => {
            Err(cx.throw_range_error(&format!("Unsupported language subtag: {language}")))
        }
    }
}

/// <https://tc39.es/ecma402/#sec-canonicalizelocalelist>
fn canonicalize_list(cx: &mut Context, locales: Value) -> JsResult<Vec<Tag>> {
    if locales.is_undefined() {
        return Ok(Vec::new());
    } else if locales.is_string() || locales.as_instance::<object::LocaleData>().is_some() {
        return Ok(vec![parse_tag(cx, locales)?]);
    }
    let (list, mut found, mut seen) = (locales.to_object(cx)?, Vec::new(), hashbrown::HashSet::new());
    for index in 0..list.get_array_like_length(cx)? {
        let key = cx.poll().map(|()| index.into_key(cx))?;
        if list.has_property(cx, key)? {
            let tag = list.get(cx, key).and_then(|tag| parse_tag(cx, tag))?;
            found.extend(seen.insert(tag.clone()).then_some(tag));
        }
    }
    Ok(found)
}

/// Omits the tags with a long language subtag, since there is no data for any.
pub fn get_requested_locales(cx: &mut Context, locales: Value) -> JsResult<Vec<Locale>> {
    Ok(canonicalize_list(cx, locales)?
        .into_iter()
        .filter(|tag| tag.long_language.is_none())
        .map(|tag| tag.locale)
        .collect())
}

pub fn get_canonical_tags(cx: &mut Context, locales: Value) -> JsResult<Vec<String>> {
    let format = |tag: Tag| match tag.long_language {
        Some(language) => tag.locale.to_string().replacen("und", &language, 1),
        None => tag.locale.to_string(),
    };
    Ok(canonicalize_list(cx, locales)?.into_iter().map(format).collect())
}

/// The longest prefix of a tag that there is data for.
fn lookup(locale: &Locale) -> Option<&'static str> {
    let tag = locale.id.to_string();
    std::iter::successors(Some(tag.as_str()), |tag| Some(tag.rsplit_once('-')?.0)).find_map(data::find_available)
}

/// The locale of the environment, as POSIX names it.
pub fn default() -> &'static str {
    static DEFAULT: LazyLock<&str> = LazyLock::new(|| {
        let named = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
        let locale = named.and_then(|name| name.split(['.', '@']).next()?.replace('_', "-").parse().ok());
        locale
            .and_then(|mut locale| {
                canonicalize(&mut locale);
                lookup(&locale)
            })
            .unwrap_or("en-US")
    });
    &DEFAULT
}

fn read_matcher(cx: &mut Context, options: OptionBag) -> JsResult<()> {
    options.get_enum(cx, "localeMatcher", &["lookup", "best fit"]).map(drop)
}

pub const SUPPORTED_LOCALES_OF: Prop = Prop::method("supportedLocalesOf", 1, |cx, _, args| {
    let locales = get_requested_locales(cx, args.get(0))?;
    OptionBag::coerce(cx, args.get(1)).and_then(|options| read_matcher(cx, options))?;
    Ok(create_string_array(cx, locales.iter().filter(|locale| lookup(locale).is_some()).map(ToString::to_string)))
});

/// Whether it can be the value of a Unicode extension keyword.
pub fn is_type(text: &str) -> bool {
    text.split('-').all(|part| (3..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

pub fn get_type_option(cx: &mut Context, options: OptionBag, name: &str) -> JsResult<Option<String>> {
    options.get_string(cx, name, |text| is_type(text).then(|| text.to_owned()))
}

/// The locale that a service uses.
#[derive(Clone)]
pub struct Resolved {
    /// The one whose data it uses.
    pub name: &'static str,
    /// The same, with the keywords that it has taken from the request.
    pub locale: Locale,
    request: Locale,
}

pub type ToOptions = fn(&mut Context, Value) -> JsResult<OptionBag>;

impl Resolved {
    /// The steps that each constructor starts with.
    pub fn new(
        cx: &mut Context,
        locales: Value,
        options: Value,
        convert: ToOptions,
    ) -> JsResult<(Resolved, OptionBag)> {
        let (locales, options) = (get_requested_locales(cx, locales)?, convert(cx, options)?);
        Ok((Resolved::from_requested(cx, locales, options)?, options))
    }

    pub fn from_requested(cx: &mut Context, locales: Vec<Locale>, options: OptionBag) -> JsResult<Resolved> {
        read_matcher(cx, options)?;
        let found = locales.into_iter().find_map(|request| Some((lookup(&request)?, request)));
        let (name, request) = found.unwrap_or_else(|| (default(), Locale::UNKNOWN));
        Ok(Resolved { name, locale: name.parse().unwrap_or(Locale::UNKNOWN), request })
    }

    /// Returns the supported value of a keyword from the options, or else from the requested locale.
    pub fn resolve_keyword(
        &mut self,
        name: &str,
        option: Option<&str>,
        is_supported: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let option = option.map(|value| canonicalize_value(name, value)).filter(|value| is_supported(value));
        let requested = get_keyword(&self.request, name).filter(|value| is_supported(value));
        if let Some(requested) =
            requested.as_ref().filter(|&requested| option.as_ref().is_none_or(|option| option == requested))
        {
            set_keyword(&mut self.locale, name, requested);
        }
        option.or(requested)
    }

    /// Reads the option of that name.
    pub fn resolve_numbering_system(&mut self, cx: &mut Context, options: OptionBag) -> JsResult<String> {
        let option = get_type_option(cx, options, "numberingSystem")?;
        let chosen = self.resolve_keyword("nu", option.as_deref(), |system| data::get_digits(system).is_some());
        Ok(chosen.unwrap_or_else(|| data::get_table("numbers", self.name).get_text(&["system"]).into()))
    }

    /// The locale with these keywords set, for ICU4X.
    pub fn with_keywords(&self, keywords: &[(&str, &str)]) -> Locale {
        let mut locale = self.locale.clone();
        keywords.iter().for_each(|(name, value)| set_keyword(&mut locale, name, value));
        locale
    }

    pub fn get_tag(&self) -> String {
        self.locale.to_string()
    }
}
