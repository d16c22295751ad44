//! <https://tc39.es/ecma262/#sec-regexp-string-iterator-objects>

use super::object::{RegExp, as_unmodified};
use super::protocol::{exec, get_matched_text, parse_flags};
use zipp_regexp::Flags;
use zipp_vm::*;

pub(in crate::text) static ITERATOR_PROTOTYPE: IntrinsicSpec =
    IntrinsicSpec::object(&[&[Prop::method("next", 0, next), Prop::tag(Matches::NAME)]])
        .with_parent(Intrinsic::IteratorPrototype);

#[derive(Trace)]
struct Matches {
    /// `None` once it is done.
    regexp: Slot<Option<Obj>>,
    text: Str,
    flags: Flags,
}

impl Data for Matches {
    const NAME: &'static str = "RegExp String Iterator";
}

/// <https://tc39.es/ecma262/#sec-regexp-prototype-%symbol.matchall%>
pub(in crate::text) fn match_all(cx: &mut Context, regexp: Obj, text: Str, _: Value) -> JsResult<Value> {
    let (copy, flags) = match as_unmodified(cx, regexp) {
        Some(regexp) => (RegExp::create(cx, regexp.pattern.get(), None), regexp.get_flags()),
        None => {
            let constructor = regexp.get_species_constructor(cx, Intrinsic::RegExp)?;
            let letters = regexp.get(cx, cx.keys.flags)?.to_string(cx)?;
            (Value::from(constructor).construct(cx, &[regexp.into(), letters.into()], None)?, parse_flags(cx, letters))
        }
    };
    let start = regexp.get(cx, cx.keys.last_index)?.to_length(cx)?;
    copy.set(cx, cx.keys.last_index, start)?;
    let prototype = cx.get_intrinsic(Intrinsic::RegExpStringIteratorPrototype);
    Ok(Instance::new(cx, prototype, Matches { regexp: Slot::new(Some(copy)), text, flags }).into())
}

fn next(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let matches = this.require_instance::<Matches>(cx)?;
    let Some(regexp) = matches.regexp.get() else { return Ok(cx.create_iterator_result(Value::UNDEFINED, true)) };
    let result = exec(cx, regexp, matches.text)?;
    match result.filter(|_| matches.flags.contains(Flags::GLOBAL)) {
        Some(result) => get_matched_text(cx, regexp, result, matches.text, matches.flags).map(drop)?,
        None => matches.regexp.set(matches, None),
    }
    Ok(cx.create_iterator_result(result.map_or(Value::UNDEFINED, Value::from), result.is_none()))
}
