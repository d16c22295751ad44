//! <https://tc39.es/ecma262/#sec-array-iterator-objects>

use zipp_vm::iterator::{ArrayIterator, IterationKind};
use zipp_vm::object::{Array, ElementsKind};
use zipp_vm::*;

pub(crate) static VALUES: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new("values", 0, |cx, this, _| create(cx, this, IterationKind::Values))
        .with_builtin_id(BuiltinId::ArrayIterator(IterationKind::Values)),
    &[],
);

pub(crate) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::next_method(&iterator::Steps {
        step: next,
        fast_path: next_fast,
        drain: None,
        lowering: Some(iterator::LoweredIterator::Array),
    }),
    Prop::tag("Array Iterator"),
]])
.with_parent(Intrinsic::IteratorPrototype);

pub(crate) fn create(cx: &mut Context, list: Value, yields: IterationKind) -> JsResult<Value> {
    list.to_object(cx).map(|list| ArrayIterator::create(cx, list, 0, yields).into())
}

/// <https://tc39.es/ecma262/#sec-%arrayiteratorprototype%.next>
fn next(cx: &mut Context, this: Value) -> JsResult<Value> {
    let iterator = this.require_instance::<ArrayIterator>(cx)?;
    let is_pair = iterator.get_kind() == IterationKind::Entries;
    match (next_fast(cx, this, is_pair.into()), iterator.iterated_object.get().as_object()) {
        (Value::EMPTY, Some(list)) => next_slow(cx, iterator, list),
        (first, Some(_)) if is_pair => Ok(Array::from_pair(cx, first, cx.jit.second_of_pair).into()),
        (value, _) => Ok(value),
    }
}

#[inline(always)]
extern "C" fn next_fast(cx: &mut Context, this: Value, wants_pair: Value) -> Value {
    let iterator = this
        .as_instance::<ArrayIterator>()
        .filter(|iterator| wants_pair == (iterator.get_kind() == IterationKind::Entries).into());
    let Some(iterator) = iterator else { return Value::EMPTY };
    let (Some(list), index) = (iterator.iterated_object.get().as_object(), iterator.get_next_index() as usize) else {
        return Value::DONE;
    };
    let (length, value) = match list.as_array() {
        Some(array) if iterator.get_kind() == IterationKind::Keys => (
            Some(array.len() as usize),
            (index < array.len().min(i32::MAX as u32) as usize).then_some(Value::UNDEFINED),
        ),
        Some(array) => (Some(array.len() as usize), list.get_dense_element(index)),
        None if list.get_elements_kind() > ElementsKind::TypedGeneral
            && let Some(typed) = list.as_instance::<object::typed::TypedArray>() =>
        {
            match typed.get(cx, index) {
                None => (typed.get_length(), None),
                value => (None, value),
            }
        }
        None => (None, None),
    };
    let Some(value) = value else {
        let is_done = length.is_some_and(|length| index >= length);
        return is_done
            .then(|| iterator.iterated_object.set(iterator, Value::UNDEFINED))
            .map_or(Value::EMPTY, |()| Value::DONE);
    };
    iterator.set_next_index(index as u64 + 1);
    match iterator.get_kind() {
        IterationKind::Keys => Value::from_int32(index as i32),
        IterationKind::Values => value,
        IterationKind::Entries => cx.return_pair([Value::from_int32(index as i32), value]),
    }
}

/// For a hole, or a list that is not an array.
#[inline(never)]
fn next_slow(cx: &mut Context, iterator: Gc<Instance<ArrayIterator>>, list: Obj) -> JsResult<Value> {
    let index = iterator.get_next_index();
    let typed = list.as_instance::<object::typed::TypedArray>();
    let length = match typed {
        Some(typed) => typed.require_length(cx)? as u64,
        None => list.get_array_like_length(cx)?,
    };
    if index >= length {
        iterator.iterated_object.set(iterator, Value::UNDEFINED);
        return Ok(Value::DONE);
    }
    iterator.set_next_index(index + 1);
    let value = match iterator.get_kind() {
        IterationKind::Keys => index.into(),
        IterationKind::Values => list.get(cx, index)?,
        IterationKind::Entries => {
            list.get(cx, index).map(|value| Array::from_values(cx, &[index.into(), value]).into())?
        }
    };
    Ok(value)
}
