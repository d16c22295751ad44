//! The string methods that hand their work to a regular expression, or to anything that acts as one.

use super::require_receiver;
use crate::text::regexp;
use crate::text::search::index_of;
use crate::text::substitution::{Replacement, Splicer, Template};
use zipp_regexp::Flags;
use zipp_vm::object::Array;
use zipp_vm::*;

pub(super) const METHODS: &[Prop] = &[
    Prop::method("match", 1, |cx, this, args| {
        match_with_regexp(cx, this, args, WellKnownSymbol::Match, regexp::match_::<false>)
    })
    .with_builtin_id(BuiltinId::Match(function::Callee(|cx, this, args| {
        match_with_regexp(cx, this, args, WellKnownSymbol::Match, regexp::match_::<true>)
    }))),
    Prop::method("matchAll", 1, match_all),
    Prop::method("replace", 2, |cx, this, args| replace(cx, this, args, false)),
    Prop::method("replaceAll", 2, replace_all),
    Prop::method("search", 1, |cx, this, args| {
        match_with_regexp(cx, this, args, WellKnownSymbol::Search, regexp::search)
    }),
    Prop::method("split", 2, split),
];

/// What one of `RegExp.prototype`'s symbol methods does with its receiver, string and second argument.
type Original = fn(&mut Context, Obj, Str, Value) -> JsResult<Value>;

/// Calls the first argument's method for `symbol`, if it has one.
#[inline(always)]
fn delegate(
    cx: &mut Context,
    this: Value,
    args: Args,
    symbol: WellKnownSymbol,
    original: Original,
) -> JsResult<Option<Value>> {
    require_receiver(cx, this, args)?;
    let Some(pattern) = args.get(0).as_object() else { return Ok(None) };
    if let Some(text) = this.as_string()
        && regexp::is_untouched(cx, pattern)
    {
        return original(cx, pattern, text, args.get(1)).map(Some);
    }
    call_symbol_method(cx, this, args, pattern, symbol)
}

#[inline(never)]
fn call_symbol_method(
    cx: &mut Context,
    this: Value,
    args: Args,
    pattern: Obj,
    symbol: WellKnownSymbol,
) -> JsResult<Option<Value>> {
    let count = 1 + usize::from(matches!(symbol, WellKnownSymbol::Replace | WellKnownSymbol::Split));
    let method = args.get(0).get_method(cx, symbol)?;
    method.map(|method| method.call(cx, pattern.into(), &[this, args.get(1)][..count])).transpose()
}

/// `match`, `matchAll` and `search`, which turn any other argument into a regular expression.
fn match_with_regexp(
    cx: &mut Context,
    this: Value,
    args: Args,
    symbol: WellKnownSymbol,
    original: Original,
) -> JsResult<Value> {
    if let Some(result) = delegate(cx, this, args, symbol, original)? {
        return Ok(result);
    }
    let text = this.to_string(cx)?;
    let flags = if symbol == WellKnownSymbol::MatchAll { Flags::GLOBAL } else { Flags::empty() };
    regexp::create(cx, args.get(0), flags)?.invoke(cx, symbol, &[text.into()])
}

fn require_global(cx: &mut Context, this: Value, args: Args, name: &str) -> JsResult<()> {
    require_receiver(cx, this, args)?;
    if regexp::is_regexp(cx, args.get(0))? {
        let pattern = args.get(0).to_object(cx)?;
        if !regexp::get_observed_flags(cx, pattern)?.contains(Flags::GLOBAL) {
            return Err(
                cx.throw_type_error(&format!("String.prototype.{name} called with a non-global RegExp argument"))
            );
        }
    }
    Ok(())
}

fn match_all(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    require_global(cx, this, args, "matchAll")?;
    match_with_regexp(cx, this, args, WellKnownSymbol::MatchAll, regexp::match_all)
}

fn replace_all(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    require_global(cx, this, args, "replaceAll")?;
    replace(cx, this, args, true)
}

/// <https://tc39.es/ecma262/#sec-string.prototype.replace>
fn replace(cx: &mut Context, this: Value, args: Args, all: bool) -> JsResult<Value> {
    if let Some(result) = delegate(cx, this, args, WellKnownSymbol::Replace, regexp::replace)? {
        return Ok(result);
    }
    let text = this.to_string(cx)?;
    let needle = args.get(0).to_string(cx)?;
    let replacement = Replacement::from_argument(cx, args.get(1))?;
    let subject = text.to_flat(cx);
    let expected = needle.to_flat(cx);
    let mut splicer = Splicer::new(text);
    let find = |from| index_of(subject.as_units(), expected.as_units(), from);
    let mut template = None;
    let is_literal = matches!(replacement, Replacement::Text(source) if Template::is_literal(cx, source));
    for start in std::iter::successors(find(0), |start| all.then(|| find(start + needle.len().max(1)))?) {
        let range = start..start + needle.len();
        match replacement {
            Replacement::Function(function) => {
                let result =
                    function.call(cx, Value::UNDEFINED, &[needle.into(), start.into(), text.into()])?.to_string(cx)?;
                splicer.replace_with(cx, range, result)?;
            }
            Replacement::Text(source) if is_literal => splicer.replace_with(cx, range, source)?,
            Replacement::Text(source) => {
                let template = template.get_or_insert_with(|| Template::new(cx, source, 0, false));
                template.expand(splicer.replace(cx, range.clone())?, subject.as_units(), range, |out, _| {
                    out.push(expected.as_units());
                    Ok(())
                })?;
            }
        }
    }
    splicer.finish(cx)
}

/// <https://tc39.es/ecma262/#sec-string.prototype.split>
fn split(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    if let Some(result) = delegate(cx, this, args, WellKnownSymbol::Split, regexp::split)? {
        return Ok(result);
    }
    let text = this.to_string(cx)?;
    let limit = regexp::get_split_limit(cx, args.get(1))?;
    let separator = args.get(0).to_string(cx)?;
    let subject = text.to_flat(cx);
    let expected = separator.to_flat(cx);
    let mut parts = ValueList::new();
    if separator.is_empty() {
        return split_characters(cx, subject.as_units().slice(0..text.len().min(limit)));
    }
    let mut start = 0;
    while start <= text.len() && parts.len() < limit {
        cx.poll()?;
        let found = index_of(subject.as_units(), expected.as_units(), start).filter(|_| !args.get(0).is_undefined());
        let end = found.unwrap_or(text.len());
        let part = text.substring(cx, start..end);
        parts.push(cx, part);
        start = end + separator.len();
    }
    Ok(Array::from_list(cx, parts).into())
}

fn split_characters(cx: &mut Context, text: Units) -> JsResult<Value> {
    cx.reserve(8 * text.len())?;
    let shape = cx.get_array_shape();
    let store = store::BackingStore::new(cx, text.len());
    match text {
        Units::Latin1(bytes) => {
            store.fill_from(0, bytes.iter().map(|&byte| cx.atoms.single_characters[usize::from(byte)].into()))
        }
        Units::Utf16(units) => {
            for (index, &unit) in units.iter().enumerate() {
                store.set(index, Str::from_unit(cx, unit).into());
            }
        }
    }
    Ok(Array::from_store(cx, shape, object::ElementsKind::Any, store, text.len()).into())
}
