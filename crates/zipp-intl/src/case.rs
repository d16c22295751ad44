//! <https://tc39.es/ecma402/#sec-transform-case>

use crate::locale;
use crate::service::{cached, this_string};
use icu_casemap::CaseMapper;
use icu_locale::LanguageIdentifier;
use zipp_builtins::{convert_case, convert_runs};
use zipp_vm::*;

pub const LOWER: Prop = Prop::method("toLocaleLowerCase", 0, transform::<false>);
pub const UPPER: Prop = Prop::method("toLocaleUpperCase", 0, transform::<true>);

/// The languages that ICU4X maps in a way of their own.
const SPECIAL: [&str; 5] = ["az", "el", "hy", "lt", "tr"];

fn transform<const UPPER: bool>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = this_string(cx, this)?;
    let language = cached(cx, [args.get(0), Value::UNDEFINED], 0, |cx, locales, _| {
        let first = locale::get_requested_locales(cx, locales)?.into_iter().next().map(|locale| locale.id);
        Ok(first.or_else(|| locale::default().parse().ok()).unwrap_or(LanguageIdentifier::UNKNOWN))
    })?;
    if !SPECIAL.contains(&language.language.as_str()) {
        return convert_case::<UPPER>(cx, text.into(), args);
    }
    let (flat, mapper) = (text.to_flat(cx), CaseMapper::new());
    convert_runs(cx, flat.as_units(), |run| {
        if UPPER { mapper.uppercase_to_string(run, &language) } else { mapper.lowercase_to_string(run, &language) }
            .into_owned()
    })
}
