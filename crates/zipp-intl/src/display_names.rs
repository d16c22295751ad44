//! <https://tc39.es/ecma402/#intl-displaynames-objects>

use crate::data;
use crate::locale::{Resolved, is_type};
use crate::number::read_currency_code;
use crate::service::*;
use icu_locale::names::*;
use icu_locale::{LanguageIdentifier, Locale, LocaleCanonicalizer};
use writeable::TryWriteable;
use zipp_builtins::options::{OptionBag, throw_out_of_range};
use zipp_vm::*;

pub struct DisplayNames {
    resolved: Resolved,
    style: &'static str,
    kind: &'static str,
    fallback: &'static str,
    language_display: &'static str,
}

service!(DisplayNames DisplayNamesPrototype 2 Throws [
    Prop::method("of", 1, |cx, this, args| with(cx, this, |cx, names: &DisplayNames| {
        let code = args.get(0).to_string(cx)?.to_utf8(cx);
        let (code, name) = names.find(&code).ok_or_else(|| throw_out_of_range(cx, names.kind, &code))?;
        Ok(name.or((names.fallback == "code").then_some(code)).as_deref().into_field_value(cx).unwrap_or_default())
    })),
]);

impl DisplayNames {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<DisplayNames> {
        let (resolved, options) = Resolved::new(cx, locales, options, OptionBag::new)?;
        let style = options.get_enum_or_default(cx, "style", WIDTHS)?;
        let kind =
            options.get_enum(cx, "type", &["language", "region", "script", "currency", "calendar", "dateTimeField"])?;
        let kind = kind.ok_or_else(|| cx.throw_type_error("Intl.DisplayNames needs the option type"))?;
        let fallback = options.get_enum_or_default(cx, "fallback", &["code", "none"])?;
        let language_display = options.get_enum_or_default(cx, "languageDisplay", &["dialect", "standard"])?;
        Ok(DisplayNames { resolved, style, kind, fallback, language_display })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let record = record.set("locale", &*self.resolved.get_tag()).set("style", self.style).set("type", self.kind);
        record
            .set("fallback", self.fallback)
            .set("languageDisplay", (self.kind == "language").then_some(self.language_display))
    }

    /// The canonical form of a code that is well formed, and its name if it has one.
    fn find(&self, code: &str) -> Option<(String, Option<String>)> {
        let (preferences, is_long) = (DisplayNamesPreferences::from(&self.resolved.locale), self.style == "long");
        let look_up =
            |section, key: &[&str]| data::get_table(section, self.resolved.name).get_at(key).map(String::from);
        Some(match self.kind {
            "language" => {
                let mut locale = Locale::from(code.parse::<LanguageIdentifier>().ok()?);
                const { LocaleCanonicalizer::new_extended() }.canonicalize(&mut locale);
                let mut options = LanguageIdentifierDisplayNameOptions::default();
                options.language_display = (self.language_display == "standard").then_some(LanguageDisplay::Standard);
                let create = if is_long {
                    LanguageIdentifierDisplayName::try_new_heavy
                } else {
                    LanguageIdentifierDisplayName::try_new_short_heavy
                };
                let name = create(preferences, locale.id.clone(), options).ok();
                (
                    locale.to_string(),
                    name.and_then(|name| Some(name.as_borrowed().try_write_to_string().ok()?.into_owned())),
                )
            }
            "region" => {
                let create =
                    if is_long { RegionDisplayName::try_new_light } else { RegionDisplayName::try_new_short_light };
                (code.to_ascii_uppercase(), create(preferences, code.parse().ok()?).ok().map(|name| name.to_string()))
            }
            "script" => {
                let create =
                    if is_long { ScriptDisplayName::try_new_heavy } else { ScriptDisplayName::try_new_short_heavy };
                let script = code.parse().ok()?;
                let name = create(preferences, script).ok().map(|name| name.to_string());
                (script.to_string(), name)
            }
            "currency" => {
                let code = read_currency_code(code)?;
                let narrow = (self.style == "narrow").then(|| look_up("currencies", &[&code, "narrow"])).flatten();
                let name = narrow.or_else(|| look_up(if is_long { "money" } else { "currencies" }, &[&code]));
                (code, name)
            }
            "calendar" => {
                let code = is_type(code).then(|| code.to_ascii_lowercase())?;
                let name = look_up("fields", &["calendar", &code]);
                (code, name)
            }
            _ => {
                let field = match code {
                    "era" | "year" | "quarter" | "month" | "weekday" | "day" | "hour" | "minute" | "second" => code,
                    "weekOfYear" => "week",
                    "dayPeriod" => "dayperiod",
                    "timeZoneName" => "zone",
                    _ => return None,
                };
                (code.into(), look_up("fields", &[self.style, field]))
            }
        })
    }
}
