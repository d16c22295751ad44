//! Node's `util.format`.

use crate::{InspectOptions, inspect};
use zipp_vm::function::Closure;
use zipp_vm::*;

pub(crate) fn to_string(cx: &mut Context, text: &str) -> JsResult<Value> {
    if text.len() > string::MAX_LENGTH { Err(cx.throw_string_too_long()) } else { Ok(cx.new_string(text).into()) }
}

pub fn format(cx: &mut Context, values: &[Value]) -> JsResult<String> {
    format_with(cx, values, &InspectOptions::get_current)
}

/// Formats the arguments. The options are computed only if a value other than a string is formatted.
pub fn format_with(
    cx: &mut Context,
    values: &[Value],
    options: &dyn Fn(&mut Context) -> JsResult<InspectOptions>,
) -> JsResult<String> {
    let (mut text, mut rest) = (String::new(), values.iter().copied().peekable());
    let template = rest.next_if(|first| first.is_string()).map(|first| first.to_display_string(cx));
    let is_started = template.is_some();
    match template {
        Some(template) if rest.len() > 0 && template.contains('%') => {
            let mut chars = template.chars().peekable();
            while let Some(c) = chars.next() {
                let specifier =
                    chars.next_if(|&next| c == '%' && (next == '%' || (rest.len() > 0 && "sdifjoOc".contains(next))));
                match specifier
                    .filter(|&specifier| specifier != '%')
                    .and_then(|specifier| Some((specifier, rest.next()?)))
                {
                    Some((specifier, value)) => {
                        text += &options(cx).and_then(|options| substitute(cx, specifier, value, options))?
                    }
                    None => text.push(c),
                }
            }
        }
        template => text = template.unwrap_or_default(),
    }
    for (index, value) in rest.enumerate() {
        text += if index > 0 || is_started { " " } else { "" };
        text += &match value.as_string() {
            Some(string) => string.to_utf8(cx),
            None => options(cx).and_then(|options| inspect(cx, value, options))?,
        };
    }
    Ok(text)
}

fn has_own_conversion(cx: &mut Context, value: Value) -> JsResult<bool> {
    let is_written = |method: Value| method.downcast::<Closure>().is_some();
    let is_host_object = value.as_object().and_then(Obj::get_class).is_some_and(|class| class.name.starts_with("URL"));
    Ok(is_host_object
        || is_written(value.get(cx, cx.keys.to_string)?)
        || is_written(value.get(cx, WellKnownSymbol::ToPrimitive)?))
}

fn substitute(cx: &mut Context, specifier: char, value: Value, options: InspectOptions) -> JsResult<String> {
    let call =
        |cx: &mut Context, intrinsic| Value::from(cx.get_intrinsic(intrinsic)).call(cx, Value::UNDEFINED, &[value]);
    let plain = InspectOptions { colors: false, ..options };
    let formatted = match specifier {
        'c' => return Ok(String::new()),
        'O' => return inspect(cx, value, options),
        'o' => return inspect(cx, value, InspectOptions { depth: 4.0, show_hidden: true, ..options }),
        'j' => {
            let result = Value::from(cx.get_intrinsic(Intrinsic::Json)).invoke(cx, "stringify", &[value]);
            match cx.catch_completion(result)? {
                Err(error)
                    if error.is_object()
                        && error.get(cx, cx.keys.message)?.to_display_string(cx).contains("circular") =>
                {
                    return Ok("[Circular]".into());
                }
                outcome => outcome.map_err(|error| cx.throw(error))?,
            }
        }
        's' if !value.is_object() => value,
        's' if !value.is_callable() && !has_own_conversion(cx, value)? => {
            return inspect(cx, value, InspectOptions { depth: 0.0, compact: Value::from_int32(3), ..plain });
        }
        's' => value.to_string(cx)?.into(),
        _ if value.as_symbol().is_some() => Value::NAN,
        'f' => call(cx, Intrinsic::ParseFloat)?,
        _ if value.as_bigint().is_some() => value,
        'i' => call(cx, Intrinsic::ParseInt)?,
        _ => value.to_number(cx)?.into(),
    };
    formatted.as_string().map(|text| text.to_utf8(cx)).map_or_else(|| inspect(cx, formatted, plain), Ok)
}
