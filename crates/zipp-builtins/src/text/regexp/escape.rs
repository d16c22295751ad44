//! Escapes text for use in a pattern, and a pattern for use in a literal.

use zipp_syntax::text::{is_line_terminator, is_white_space};
use zipp_vm::*;

/// <https://tc39.es/ecma262/#sec-regexp.escape>
pub(super) fn escape(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let text = args.get(0).as_string().ok_or_else(|| cx.throw_type_error("RegExp.escape requires a string"))?;
    let mut out = StringBuilder::with_capacity(text.len());
    for (index, c) in text.to_flat(cx).as_units().iter_code_points().enumerate() {
        let byte = u8::try_from(c).unwrap_or(0);
        let needs_code = (index == 0 && byte.is_ascii_alphanumeric())
            || b",-=<>#&!%:;@~'`\"".contains(&byte)
            || is_white_space(c)
            || is_line_terminator(c)
            || char::from_u32(c).is_none();
        match byte {
            0x09..=0x0d => out.push(Units::Latin1(&[b'\\', b"tnvfr"[usize::from(byte - 0x09)]])),
            _ if b"^$\\.*+?()[]{}|/".contains(&byte) => out.push(Units::Latin1(&[b'\\', byte])),
            _ if !needs_code => out.push_code_point(c),
            0 => out.push_text(&format!("\\u{c:04x}")),
            _ => out.push_text(&format!("\\x{c:02x}")),
        }
    }
    out.finish(cx).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-escaperegexppattern>
pub(super) fn escape_pattern(cx: &mut Context, source: Str) -> JsResult<Str> {
    if source.is_empty() {
        return Ok(cx.new_string("(?:)"));
    }
    if source.to_flat(cx).as_units().find(0, |unit| matches!(unit, 0x0a | 0x0d | 0x2f | 0x2028 | 0x2029)).is_none() {
        return Ok(source);
    }
    let mut out = StringBuilder::with_capacity(source.len());
    let mut in_class = false;
    let mut is_escaped = false;
    for unit in source.to_flat(cx).as_units().iter() {
        let spelling = match unit {
            0x0a => Some("n"),
            0x0d => Some("r"),
            0x2028 => Some("u2028"),
            0x2029 => Some("u2029"),
            0x2f if !in_class => Some("/"),
            _ => None,
        };
        match spelling {
            Some(spelling) => {
                for text in [if is_escaped { "" } else { "\\" }, spelling].iter() {
                    out.push_text(text);
                }
            }
            None => out.push_unit(unit),
        }
        if !is_escaped && matches!(unit, 0x5b | 0x5d) {
            in_class = unit == 0x5b;
        }
        is_escaped = !is_escaped && unit == 0x5c;
    }
    out.finish(cx)
}
