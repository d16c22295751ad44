//! <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.replace%>

use super::matcher::Matcher;
use super::object::{RegExp, as_unmodified};
use super::protocol::{exec, get_matched_text, get_observed_flags};
use crate::text::substitution::{Group, Replacement, Splicer, Template};
use smallvec::SmallVec;
use std::ops::Range;
use zipp_regexp::Flags;
use zipp_vm::*;

pub(in crate::text) fn replace(cx: &mut Context, regexp: Obj, text: Str, replacement: Value) -> JsResult<Value> {
    let replacement = Replacement::from_argument(cx, replacement)?;
    let mut splicer = Splicer::new(text);
    match as_unmodified(cx, regexp) {
        Some(regexp) => replace_unmodified(cx, regexp, text, replacement, &mut splicer)?,
        None => {
            for result in collect_results(cx, regexp, text)?.iter().filter_map(|result| result.as_object()) {
                replace_result(cx, result, text, replacement, &mut splicer)?;
            }
        }
    }
    splicer.finish(cx)
}

/// Calls a replacer function with a match's groups, which start `arguments`, and then the rest.
fn call_replacer(cx: &mut Context, function: Value, arguments: &mut ValueList, rest: [Value; 3]) -> JsResult<Str> {
    for value in rest.into_iter().filter(|value| !value.is_undefined()) {
        arguments.push(cx, value);
    }
    function.call(cx, Value::UNDEFINED, arguments)?.to_string(cx)
}

fn replace_unmodified(
    cx: &mut Context,
    regexp: Gc<Instance<RegExp>>,
    text: Str,
    replacement: Replacement,
    splicer: &mut Splicer,
) -> JsResult<()> {
    let mut replace = |cx: &mut Context, matcher: &mut Matcher| match replacement {
        Replacement::Function(function) => replace_by_function(cx, matcher, function, splicer),
        Replacement::Text(source) => replace_by_template(cx, matcher, source, splicer),
    };
    if !regexp.get_flags().contains(Flags::GLOBAL) {
        return Matcher::exec(cx, regexp, text, replace)?.unwrap_or(Ok(()));
    }
    Obj::from(regexp).set_open_field(0, Value::from_int32(0));
    let mut matcher = Matcher::new(cx, regexp.pattern.get(), text);
    if matcher.find_after(cx, None)?.is_some() { replace(cx, &mut matcher) } else { Ok(()) }
}

/// Visits the current match and, if the pattern is global, all that follow.
#[inline(always)]
fn for_each_match(
    cx: &mut Context,
    matcher: &mut Matcher,
    mut visit: impl FnMut(&mut Context, &Matcher) -> JsResult<()>,
) -> JsResult<()> {
    loop {
        visit(cx, matcher)?;
        if !matcher.get_flags().contains(Flags::GLOBAL)
            || matcher.find_after(cx, Some(matcher.captures.get_range()))?.is_none()
        {
            return Ok(());
        }
    }
}

/// Every match is found before the first call, which the legacy properties can show.
fn replace_by_function(
    cx: &mut Context,
    matcher: &mut Matcher,
    function: Value,
    splicer: &mut Splicer,
) -> JsResult<()> {
    let mut spans = SmallVec::<Option<Range<usize>>, 16>::new();
    let mut arguments = ValueList::new();
    for_each_match(cx, matcher, |cx, matcher| {
        spans.extend(matcher.captures.iter());
        if spans.spilled() { cx.reserve(size_of_val(&spans[..])) } else { Ok(()) }
    })?;
    for groups in spans.chunks(matcher.pattern.regex.get_group_count() + 1) {
        arguments.truncate(0);
        for span in groups {
            let group = matcher.get_text_value(cx, span.clone());
            arguments.push(cx, group);
        }
        let range = groups[0].clone().unwrap_or_default();
        let rest = [range.start.into(), matcher.subject.into(), matcher.create_groups(cx, |group| arguments[group])];
        let result = call_replacer(cx, function, &mut arguments, rest)?;
        splicer.replace_with(cx, range, result)?;
    }
    Ok(())
}

fn replace_by_template(cx: &mut Context, matcher: &mut Matcher, source: Str, splicer: &mut Splicer) -> JsResult<()> {
    if Template::is_literal(cx, source) {
        return for_each_match(
            cx,
            matcher,
            #[inline(always)]
            |cx, matcher| splicer.replace_with(cx, matcher.captures.get_range(), source),
        );
    }
    let pattern = matcher.pattern;
    let names = pattern.regex.get_group_names();
    let template = Template::new(cx, source, pattern.regex.get_group_count(), !names.is_empty());
    for_each_match(cx, matcher, |cx, Matcher { captures, flat, .. }| {
        template.expand(
            splicer.replace(cx, captures.get_range())?,
            flat.as_units(),
            captures.get_range(),
            |out, group| {
                let span = match group {
                    Group::Numbered(number) => captures.get(number),
                    Group::Named(expected) => names
                        .iter()
                        .find(|name| Units::Utf16(&name.name) == expected)
                        .and_then(|name| captures.get_named(name)),
                };
                out.push(flat.as_units().slice(span.unwrap_or_default()));
                Ok(())
            },
        )
    })
}

fn collect_results(cx: &mut Context, regexp: Obj, text: Str) -> JsResult<ValueList> {
    let flags = get_observed_flags(cx, regexp)?;
    let mut results = ValueList::new();
    if flags.contains(Flags::GLOBAL) {
        regexp.set(cx, cx.keys.last_index, 0)?;
    }
    while let Some(result) = exec(cx, regexp, text)? {
        results.push(cx, result);
        if !flags.contains(Flags::GLOBAL) {
            break;
        }
        get_matched_text(cx, regexp, result, text, flags)?;
    }
    Ok(results)
}

fn replace_result(
    cx: &mut Context,
    result: Obj,
    text: Str,
    replacement: Replacement,
    splicer: &mut Splicer,
) -> JsResult<()> {
    let count = result.get_array_like_length(cx)?;
    let matched = result.get(cx, 0)?.to_string(cx)?;
    let start = (result.get(cx, cx.keys.index)?.to_integer_or_infinity(cx)? as usize).min(text.len());
    let range = start..start + matched.len();
    let mut groups = ValueList::from_slice(cx, &[matched.into()]);
    for index in 1..count {
        cx.poll()?;
        let group = result.get(cx, index)?;
        let group = if group.is_undefined() { group } else { group.to_string(cx)?.into() };
        groups.push(cx, group);
    }
    let named = result.get(cx, cx.keys.groups)?;
    // A match that overlaps an earlier one is still worked out, and then dropped.
    let mut dropped = StringBuilder::new();
    let out = if splicer.can_replace(start) { splicer.replace(cx, range.clone())? } else { &mut dropped };
    match replacement {
        Replacement::Function(function) => call_replacer(cx, function, &mut groups, [start.into(), text.into(), named])
            .map(|result| out.push_string(cx, result)),
        Replacement::Text(source) => {
            let named = if named.is_undefined() { named } else { named.to_object(cx)?.into() };
            let template = Template::new(cx, source, groups.len() - 1, named.is_object());
            let subject = text.to_flat(cx);
            template.expand(out, subject.as_units(), range, |out, group| {
                let value = match group {
                    Group::Numbered(number) => groups[number],
                    Group::Named(name) => named.get(cx, name)?,
                };
                if value.is_undefined() { Ok(()) } else { value.to_string(cx).map(|text| out.push_string(cx, text)) }
            })
        }
    }
}
