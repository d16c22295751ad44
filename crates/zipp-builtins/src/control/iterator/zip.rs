//! <https://tc39.es/proposal-joint-iteration/>

use super::helper::{Helper, HelperRef};
use super::{get_flattenable, require_enum_option};
use crate::control::{create_keyed_object, for_each_enumerable, require_object};
use zipp_vm::cell::Foreign;
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::object::Array;
use zipp_vm::store::BackingStore;
use zipp_vm::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Shortest,
    Longest,
    Strict,
}

#[derive(Trace)]
struct Zip {
    mode: Mode,
    count: usize,
    /// Each iterator and its `next`. One that has ended or failed is empty.
    iterators: BackingStore,
    padding: BackingStore,
    keys: Option<BackingStore>,
}

impl Zip {
    /// Steps an iterator if it is open, and forgets it unless it returns something.
    fn advance<T>(
        &self,
        cx: &mut Context,
        index: usize,
        step: fn(IteratorRecord, &mut Context) -> JsResult<Option<T>>,
    ) -> JsResult<Option<T>> {
        let Some(object) = self.iterators.get(2 * index).as_object() else { return Ok(None) };
        let result = step(IteratorRecord { object, next: self.iterators.get(2 * index + 1) }, cx);
        if !matches!(result, Ok(Some(_))) {
            self.iterators.set(2 * index, Value::EMPTY);
        }
        result
    }

    fn next_row(&self, cx: &mut Context) -> JsResult<Option<Value>> {
        let mut row = ValueList::with_capacity(cx, self.count)?;
        let mut ended = 0;
        for index in 0..self.count {
            let value = match (self.advance(cx, index, IteratorRecord::step_value)?, self.mode) {
                (Some(value), _) => value,
                (None, Mode::Shortest) => return Ok(None),
                (None, Mode::Strict) => return self.require_all_ended(cx, index).map(|()| None),
                (None, Mode::Longest) => {
                    ended += 1;
                    self.padding.try_get(index).and_then(|value| value.to_option()).unwrap_or_default()
                }
            };
            row.push(cx, value);
        }
        match self.keys {
            _ if ended == self.count => Ok(None),
            Some(keys) => create_keyed_object(cx, keys, row.iter().copied()).map(Some),
            None => Ok(Some(Array::from_list(cx, row).into())),
        }
    }

    fn require_all_ended(&self, cx: &mut Context, first_ended: usize) -> JsResult<()> {
        for index in 1..self.count {
            if first_ended > 0 || self.advance(cx, index, IteratorRecord::step)?.is_some() {
                return Err(cx.throw_type_error("The iterators differ in length"));
            }
        }
        Ok(())
    }
}

/// <https://tc39.es/proposal-joint-iteration/#sec-closeall>
fn close_all<T>(
    cx: &mut Context,
    iterators: impl DoubleEndedIterator<Item = Value> + ExactSizeIterator,
    completion: JsResult<T>,
) -> JsResult<T> {
    let open = iterators.step_by(2).rev().filter_map(|iterator| iterator.as_object());
    open.fold(completion, |completion, iterator| iterator.close_iterator(cx, completion))
}

/// Closes what a helper's operand has open, if it is that of a zip.
pub(super) fn close_any(cx: &mut Context, operand: Value) -> JsResult<()> {
    operand.downcast::<Foreign<Zip>>().map_or(Ok(()), |zip| close_all(cx, zip.iterators.iter_all(), Ok(())))
}

fn step(cx: &mut Context, helper: HelperRef) -> JsResult<Option<Value>> {
    let zip = helper.operand.get().downcast::<Foreign<Zip>>().expect("it was stored here");
    match zip.next_row(cx) {
        Ok(Some(row)) => Ok(Some(row)),
        end => close_all(cx, zip.iterators.iter_all(), end),
    }
}

/// A zip whose iterators are being opened.
struct ZipBuilder {
    mode: Mode,
    padding_source: Option<Obj>,
    iterators: ValueList,
    padding: ValueList,
    keys: Option<ValueList>,
}

impl ZipBuilder {
    fn add(&mut self, cx: &mut Context, iterable: Value) -> JsResult<()> {
        let IteratorRecord { object, next } = get_flattenable(cx, iterable, false)?;
        for value in [object.into(), next] {
            self.iterators.push(cx, value);
        }
        Ok(())
    }
}

fn create(
    cx: &mut Context,
    args: Args,
    open: impl FnOnce(&mut Context, Obj, &mut ZipBuilder) -> JsResult<()>,
) -> JsResult<Value> {
    let optional_object =
        |cx: &mut Context, value: Value| (!value.is_undefined()).then(|| require_object(cx, value)).transpose();
    let iterables = require_object(cx, args.get(0))?;
    let options = optional_object(cx, args.get(1))?;
    let option = |cx: &mut Context, name: &str| options.map_or(Ok(Value::UNDEFINED), |options| options.get(cx, name));
    let choice =
        option(cx, "mode").and_then(|mode| require_enum_option(cx, mode, &["shortest", "longest", "strict"]))?;
    let mode = [Mode::Shortest, Mode::Longest, Mode::Strict][choice];
    let padding_source = if mode == Mode::Longest {
        option(cx, "padding").and_then(|padding| optional_object(cx, padding))?
    } else {
        None
    };
    let mut opening =
        ZipBuilder { mode, padding_source, iterators: ValueList::new(), padding: ValueList::new(), keys: None };
    open(cx, iterables, &mut opening)
        .or_else(|abrupt| close_all(cx, opening.iterators.iter().copied(), Err(abrupt)))?;
    let zip = Zip {
        mode: opening.mode,
        count: opening.iterators.len() / 2,
        iterators: opening.iterators.into_store(cx),
        padding: opening.padding.into_store(cx),
        keys: opening.keys.map(|keys| keys.into_store(cx)),
    };
    let zip = Foreign::new(cx, zip);
    Ok(Helper::create(cx, None, zip.into(), 0, step))
}

pub(super) fn zip(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    create(cx, args, |cx, iterables, opening| {
        let input = IteratorRecord::from_iterable(cx, iterables.into())?;
        while let Some(iterable) = input.step_value(cx)? {
            if let Err(abrupt) = opening.add(cx, iterable) {
                // The input was opened first, so it is closed last.
                let closed = close_all(cx, std::mem::take(&mut opening.iterators).iter().copied(), Err(abrupt));
                return input.object.close_iterator(cx, closed);
            }
        }
        let Some(source) = opening.padding_source else { return Ok(()) };
        let source = IteratorRecord::from_iterable(cx, source.into())?;
        for _ in 0..opening.iterators.len() / 2 {
            let Some(value) = source.step_value(cx)? else { return Ok(()) };
            opening.padding.push(cx, value);
        }
        source.object.close_iterator(cx, Ok(()))
    })
}

pub(super) fn zip_keyed(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    create(cx, args, |cx, iterables, opening| {
        let mut keys = ValueList::new();
        for_each_enumerable(cx, iterables, |cx, key, iterable| {
            if iterable.is_undefined() { Ok(()) } else { opening.add(cx, iterable).map(|()| keys.push(cx, key)) }
        })?;
        if let Some(source) = opening.padding_source {
            for key in keys.iter() {
                key.to_property_key(cx)
                    .and_then(|key| source.get(cx, key))
                    .map(|value| opening.padding.push(cx, value))?;
            }
        }
        opening.keys = Some(keys);
        Ok(())
    })
}
