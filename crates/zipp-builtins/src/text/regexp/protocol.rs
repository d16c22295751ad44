//! `test`, `match`, `search` and `split`, for untouched regular expressions and for anything with an `exec`.

use super::matcher::{Matcher, advance, builtin_exec};
use super::object::as_unmodified;
use crate::text::search::index_of;
use zipp_regexp::Flags;
use zipp_vm::object::Array;
use zipp_vm::*;

/// <https://tc39.es/ecma262/#sec-regexpexec>
pub(super) fn exec(cx: &mut Context, regexp: Obj, text: Str) -> JsResult<Option<Obj>> {
    cx.poll()?;
    let method = if as_unmodified(cx, regexp).is_some() { Value::UNDEFINED } else { regexp.get(cx, cx.keys.exec)? };
    let result = match method.is_callable() {
        true => method.call(cx, regexp.into(), &[text.into()])?,
        false => Value::from(regexp).require_instance(cx).and_then(|regexp| builtin_exec::<false>(cx, regexp, text))?,
    };
    if result.is_object() || result.is_null() {
        return Ok(result.as_object());
    }
    let message = format!("{} is not an object or null", result.to_display_string(cx));
    Err(cx.throw_type_error(&message))
}

/// The flags that steer the generic methods, among any letters.
pub(super) fn parse_flags(cx: &mut Context, letters: Str) -> Flags {
    letters.to_flat(cx).as_units().iter().filter_map(|letter| Flags::parse([letter]).ok()).collect()
}

/// The flags according to the `flags` property.
pub(in crate::text) fn get_observed_flags(cx: &mut Context, regexp: Obj) -> JsResult<Flags> {
    match as_unmodified(cx, regexp) {
        Some(regexp) => Ok(regexp.get_flags()),
        None => regexp.get(cx, cx.keys.flags)?.to_string(cx).map(|letters| parse_flags(cx, letters)),
    }
}

/// The text of a result in a global search. If it is empty, moves `lastIndex` on.
pub(super) fn get_matched_text(cx: &mut Context, regexp: Obj, result: Obj, text: Str, flags: Flags) -> JsResult<Str> {
    let matched = result.get_dense_element(0).map_or_else(|| result.get(cx, 0), Ok)?.to_string(cx)?;
    if matched.is_empty() {
        let index = regexp.get(cx, cx.keys.last_index)?.to_length(cx)?;
        let next = advance(text.to_flat(cx).as_units(), index, flags);
        regexp.set(cx, cx.keys.last_index, next)?;
    }
    Ok(matched)
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype.test>
#[inline(always)]
pub(super) fn test(cx: &mut Context, regexp: Obj, text: Str, _: Value) -> JsResult<Value> {
    Ok(match as_unmodified(cx, regexp) {
        Some(regexp) => (builtin_exec::<true>(cx, regexp, text)? == Value::TRUE).into(),
        None => exec(cx, regexp, text)?.is_some().into(),
    })
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.match%>
pub(in crate::text) fn match_<const IS_ONLY_TESTED: bool>(
    cx: &mut Context,
    regexp: Obj,
    text: Str,
    _: Value,
) -> JsResult<Value> {
    let mut matches = ValueList::new();
    if let Some(unmodified) = as_unmodified(cx, regexp) {
        if !unmodified.get_flags().contains(Flags::GLOBAL) {
            return builtin_exec::<IS_ONLY_TESTED>(cx, unmodified, text);
        }
        regexp.set_open_field(0, Value::from_int32(0));
        let mut matcher = Matcher::new(cx, unmodified.pattern.get(), text);
        let mut previous = None;
        while let Some(range) = matcher.find_after(cx, previous)? {
            let matched = matcher.get_text_value(cx, Some(range.clone()));
            matches.push(cx, matched);
            previous = Some(range);
        }
    } else {
        let flags = get_observed_flags(cx, regexp)?;
        if !flags.contains(Flags::GLOBAL) {
            return Ok(exec(cx, regexp, text)?.map_or(Value::NULL, Value::from));
        }
        regexp.set(cx, cx.keys.last_index, 0)?;
        while let Some(result) = exec(cx, regexp, text)? {
            get_matched_text(cx, regexp, result, text, flags).map(|matched| matches.push(cx, matched))?;
        }
    }
    Ok(if matches.is_empty() { Value::NULL } else { Array::from_list(cx, matches).into() })
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.search%>
pub(in crate::text) fn search(cx: &mut Context, regexp: Obj, text: Str, _: Value) -> JsResult<Value> {
    if let Some(regexp) = as_unmodified(cx, regexp) {
        let found = Matcher::new(cx, regexp.pattern.get(), text).find(cx, 0)?;
        return Ok(found.map_or(Value::from_int32(-1), |found| found.start.into()));
    }
    let swap_index = |cx: &mut Context, new: Value| {
        let old = regexp.get(cx, cx.keys.last_index)?;
        if old.same_value(cx, new) { Ok(old) } else { regexp.set(cx, cx.keys.last_index, new).map(|()| old) }
    };
    let previous = swap_index(cx, Value::from_int32(0))?;
    let result = exec(cx, regexp, text)?;
    swap_index(cx, previous)?;
    result.map_or(Ok(Value::from_int32(-1)), |result| result.get(cx, cx.keys.index))
}

pub(in crate::text) fn get_split_limit(cx: &mut Context, limit: Value) -> JsResult<usize> {
    Ok(if limit.is_undefined() { u32::MAX } else { limit.to_uint32(cx)? } as usize)
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.split%>
pub(in crate::text) fn split(cx: &mut Context, regexp: Obj, text: Str, limit: Value) -> JsResult<Value> {
    if let Some(regexp) = as_unmodified(cx, regexp).filter(|_| !limit.is_object()) {
        let limit = get_split_limit(cx, limit)?;
        let matcher = Matcher::new(cx, regexp.pattern.get(), text);
        let separator = Unobserved { matcher, is_limited: limit < u32::MAX as usize };
        return split_with(cx, separator, text, regexp.get_flags(), limit);
    }
    let constructor = regexp.get_species_constructor(cx, Intrinsic::RegExp)?;
    let mut letters = regexp.get(cx, cx.keys.flags)?.to_string(cx)?;
    let flags = parse_flags(cx, letters);
    let sticky = cx.new_string("y");
    if index_of(letters.to_flat(cx).as_units(), Units::Latin1(b"y"), 0).is_none() {
        letters = letters.concat(cx, sticky)?;
    }
    let splitter = Value::from(constructor).construct(cx, &[regexp.into(), letters.into()], None)?;
    let limit = get_split_limit(cx, limit)?;
    split_with(cx, Sticky { splitter, text, result: None }, text, flags, limit)
}

trait Separator {
    /// A separator that starts at `from`, or after it if that makes no difference.
    fn next(&mut self, cx: &mut Context, from: usize) -> JsResult<Step>;

    /// Adds the groups of the separator that was just found, until there are `limit` parts.
    fn push_groups(&self, cx: &mut Context, parts: &mut ValueList, limit: usize) -> JsResult<()>;
}

enum Step {
    Found(usize, usize),
    NoMatchAtIndex,
    NoMatch,
}

/// The separator of an untouched regular expression.
struct Unobserved {
    matcher: Matcher,
    /// Whether a limit may end the search early, so that it must not look ahead.
    is_limited: bool,
}

impl Separator for Unobserved {
    #[inline(always)]
    fn next(&mut self, cx: &mut Context, from: usize) -> JsResult<Step> {
        let matcher = &mut self.matcher;
        let found =
            if self.is_limited { matcher.match_at(cx, from, false) } else { matcher.match_next(cx, from, false) };
        match found? {
            Some(found) if found.start < matcher.subject.len().max(1) => {
                matcher.record_last_match();
                Ok(Step::Found(found.start, found.end))
            }
            _ => Ok(Step::NoMatch),
        }
    }

    #[inline(always)]
    fn push_groups(&self, cx: &mut Context, parts: &mut ValueList, limit: usize) -> JsResult<()> {
        for range in self.matcher.captures.iter().skip(1).take(limit - parts.len()) {
            let group = self.matcher.get_text_value(cx, range);
            parts.push(cx, group);
        }
        Ok(())
    }
}

struct Sticky {
    splitter: Obj,
    text: Str,
    result: Option<Obj>,
}

impl Separator for Sticky {
    fn next(&mut self, cx: &mut Context, from: usize) -> JsResult<Step> {
        if !self.text.is_empty() {
            self.splitter.set(cx, cx.keys.last_index, from)?;
        }
        self.result = exec(cx, self.splitter, self.text)?;
        Ok(match self.result {
            None => Step::NoMatchAtIndex,
            Some(_) if self.text.is_empty() => Step::Found(0, 0),
            Some(_) => Step::Found(
                from,
                self.splitter.get(cx, cx.keys.last_index)?.to_length(cx)?.min(self.text.len() as u64) as usize,
            ),
        })
    }

    fn push_groups(&self, cx: &mut Context, parts: &mut ValueList, limit: usize) -> JsResult<()> {
        let result = self.result.expect("a separator was found");
        for index in (1..result.get_array_like_length(cx)?).take(limit - parts.len()) {
            cx.poll().and_then(|()| result.get(cx, index)).map(|group| parts.push(cx, group))?;
        }
        Ok(())
    }
}

fn split_with(
    cx: &mut Context,
    mut separator: impl Separator,
    text: Str,
    flags: Flags,
    limit: usize,
) -> JsResult<Value> {
    let flat = text.to_flat(cx);
    let mut parts = ValueList::new();
    let mut start = 0;
    let mut from = 0;
    let is_empty = limit == 0 || (text.is_empty() && matches!(separator.next(cx, 0)?, Step::Found(..)));
    while from < text.len() && parts.len() < limit {
        cx.poll()?;
        match separator.next(cx, from)? {
            Step::Found(end, next) if next != start => {
                let part = text.slice_flat(cx, &flat, start..end.max(start));
                parts.push(cx, part);
                if parts.len() < limit {
                    separator.push_groups(cx, &mut parts, limit)?;
                }
                (start, from) = (next, next);
            }
            Step::Found(..) | Step::NoMatchAtIndex => from = advance(flat.as_units(), from as u64, flags) as usize,
            Step::NoMatch => break,
        }
    }
    if !is_empty && parts.len() < limit {
        let rest = text.substring(cx, start..text.len());
        parts.push(cx, rest);
    }
    Ok(Array::from_list(cx, parts).into())
}
