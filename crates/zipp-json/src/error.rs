//! The wording of syntax errors, which programs show and sometimes match.

use zipp_vm::*;

/// How many characters on each side of an unexpected token are quoted.
const CONTEXT: usize = 10;

/// `problem` ends where "at position" follows.
#[cold]
pub(crate) fn throw_at_position(cx: &mut Context, text: Units, position: usize, problem: &str) -> Abrupt {
    let ends_line = |&at: &usize| text.at(at) == 0x0a || (text.at(at) == 0x0d && text.get(at + 1) != Some(0x0a));
    let (line, start) = (0..position).filter(ends_line).fold((1, 0), |(line, _), at| (line + 1, at + 1));
    cx.throw_syntax_error(&format!("{problem} at position {position} (line {line} column {})", position - start + 1))
}

#[cold]
pub(crate) fn throw_unexpected_token(cx: &mut Context, text: Units, position: usize) -> Abrupt {
    let token = match text.get(position) {
        None => return cx.throw_syntax_error("Unexpected end of JSON input"),
        Some(0x22) => return throw_at_position(cx, text, position, "Unexpected string in JSON"),
        Some(0x2d | 0x30..=0x39) => return throw_at_position(cx, text, position, "Unexpected number in JSON"),
        Some(_) => text.slice(position..position + 1).to_utf8(),
    };
    let is_integer = |known: &&str| text == Units::Latin1(known.as_bytes());
    if let Some(known) = ["undefined", "NaN", "Infinity", "[object Object]"].into_iter().find(is_integer) {
        return cx.throw_syntax_error(&format!("\"{known}\" is not valid JSON"));
    }
    let is_long = text.len() > 2 * CONTEXT;
    let (start, before) = if is_long && position >= CONTEXT { (position - CONTEXT, "...") } else { (0, "") };
    let (end, after) =
        if is_long && position + CONTEXT < text.len() { (position + CONTEXT, "...") } else { (text.len(), "") };
    let excerpt = text.slice(start..end).to_utf8();
    cx.throw_syntax_error(&format!("Unexpected token '{token}', {before}\"{excerpt}\"{after} is not valid JSON"))
}
