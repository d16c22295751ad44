//! <https://tc39.es/ecma262/#sec-string-iterator-objects>

use crate::text::code_point_at;
use zipp_vm::iterator::StringIterator;
use zipp_vm::*;

pub(super) const METHODS: &[Prop] =
    &[Prop::method("[Symbol.iterator]", 0, iterate).with_builtin_id(BuiltinId::StringIterator)];

pub(in crate::text) static ITERATOR_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::next_method(&iterator::Steps {
        step: next,
        fast_path: next_fast,
        drain: Some(drain),
        lowering: Some(iterator::LoweredIterator::String),
    }),
    Prop::tag(StringIterator::NAME),
]])
.with_parent(Intrinsic::IteratorPrototype);

fn iterate(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = super::coerce_receiver(cx, this, args)?;
    text.to_flat(cx);
    Ok(StringIterator::create(cx, text).into())
}

#[inline(always)]
extern "C" fn next_fast(cx: &mut Context, this: Value, wants_pair: Value) -> Value {
    let iterator = this.as_instance::<StringIterator>().filter(|_| wants_pair == Value::FALSE);
    let Some((iterator, flat)) = iterator.and_then(|iterator| Some((iterator, iterator.text.try_get_flat()?))) else {
        return Value::EMPTY;
    };
    let Some(unit) = flat.as_units().get(iterator.get_position()) else { return Value::DONE };
    let Some(&character) = cx.atoms.single_characters.get(usize::from(unit)) else { return Value::EMPTY };
    iterator.set_position(iterator.get_position() + 1);
    character.into()
}

fn next(cx: &mut Context, this: Value) -> JsResult<Value> {
    if let Some(stepped) = next_fast(cx, this, Value::FALSE).to_option() {
        return Ok(stepped);
    }
    let iterator = this.require_instance::<StringIterator>(cx)?;
    let text = iterator.text;
    let start = iterator.get_position();
    if start == text.len() {
        return Ok(Value::DONE);
    }
    let flat = text.to_flat(cx);
    let end = start + code_point_at(flat.as_units(), start).1;
    iterator.set_position(end);
    let character = text.substring(cx, start..end);
    Ok(character.into())
}

fn drain(cx: &mut Context, iterator: Obj, array: Obj) -> JsResult<bool> {
    let Some(iterator) = iterator.as_instance::<StringIterator>() else { return Ok(false) };
    let text = iterator.text;
    let flat = iterator.text.to_flat(cx);
    let mut start = iterator.get_position();
    iterator.set_position(text.len());
    array.reserve_elements(cx, text.len() - start)?;
    while start < text.len() {
        let end = start + code_point_at(flat.as_units(), start).1;
        let character = text.slice_flat(cx, &flat, start..end);
        array.push(cx, character.into()).and_then(|()| cx.poll())?;
        start = end;
    }
    Ok(true)
}
