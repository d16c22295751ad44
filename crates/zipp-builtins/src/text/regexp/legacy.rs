//! `RegExp.$1` and its relatives. A match notes only where it began, and is run again if one is read.

use super::matcher::Matcher;
use super::object::{Pattern, PatternRef, State};
use std::ops::Range;
use zipp_vm::*;

#[derive(Clone, Copy, Trace)]
pub(super) struct LastMatch {
    pub pattern: PatternRef,
    pub subject: Str,
    pub start: usize,
    /// `RegExp.input`, which programs may set.
    pub input: Str,
}

macro_rules! properties {
    ($($($name:literal)* => $range:expr,)*) => {
        pub(super) const PROPERTIES: &[Prop] = &[
            Prop::accessor("input", get_input, set_input),
            Prop::accessor("$_", get_input, set_input),
            $($(Prop::getter($name, |cx, this, _| get_part(cx, this, $range)),)*)*
        ];
    };
}

properties! {
    "lastMatch" "$&" => get_group::<0>,
    "lastParen" "$+" => |found| found.captures.iter().skip(1).last()?,
    "leftContext" "$`" => |found| Some(0..found.captures.get_range().start),
    "rightContext" "$'" => |found| Some(found.captures.get_range().end..found.subject.len()),
    "$1" => get_group::<1>, "$2" => get_group::<2>, "$3" => get_group::<3>, "$4" => get_group::<4>, "$5" => get_group::<5>,
    "$6" => get_group::<6>, "$7" => get_group::<7>, "$8" => get_group::<8>, "$9" => get_group::<9>,
}

fn get_group<const NUMBER: usize>(found: &Matcher) -> Option<Range<usize>> {
    found.captures.get(NUMBER)
}

/// Before any match, it is that of an empty pattern on an empty string.
fn get_last_match(cx: &mut Context, this: Value) -> JsResult<LastMatch> {
    if this != cx.get_intrinsic(Intrinsic::RegExp).into() {
        return Err(cx.throw_type_error("RegExp's legacy properties work only on RegExp itself"));
    }
    if let Some(last) = cx.get_extension::<State>().last_match.get() {
        return Ok(last);
    }
    let pattern = Pattern::from_values(cx, Value::UNDEFINED, Value::UNDEFINED)?;
    Ok(LastMatch { pattern, subject: cx.atoms.empty, start: 0, input: cx.atoms.empty })
}

fn get_part(cx: &mut Context, this: Value, range: fn(&Matcher) -> Option<Range<usize>>) -> JsResult<Value> {
    let last = get_last_match(cx, this)?;
    let mut matcher = Matcher::new(cx, last.pattern, last.subject);
    let range = matcher.match_at(cx, last.start, true)?.and_then(|_| range(&matcher));
    Ok(last.subject.substring(cx, range.unwrap_or_default()).into())
}

fn get_input(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    get_last_match(cx, this).map(|last| last.input.into())
}

fn set_input(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let input = get_last_match(cx, this).and_then(|_| args.get(0).to_string(cx))?;
    let last = LastMatch { input, ..get_last_match(cx, this)? };
    cx.get_extension::<State>().last_match.set(Some(last));
    Ok(Value::UNDEFINED)
}
