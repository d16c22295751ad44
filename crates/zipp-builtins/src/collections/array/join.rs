//! Arrays and typed arrays as text.

use std::cell::RefCell;
use zipp_vm::*;

pub(crate) static TO_STRING: IntrinsicSpec = IntrinsicSpec::function(NativeFn::new("toString", 0, to_string), &[]);

/// The lists being joined. One that is met again inside itself joins as nothing.
#[derive(Default, Trace)]
struct JoinStack(RefCell<Vec<Obj>>);

/// <https://tc39.es/ecma262/#sec-array.prototype.tostring>
fn to_string(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let list = this.to_object(cx)?;
    let join = list.get(cx, cx.keys.join)?;
    if join.is_callable() {
        join.call(cx, list.into(), &[])
    } else {
        crate::fundamental::object_to_string(cx, list.into(), args)
    }
}

/// <https://tc39.es/ecma262/#sec-array.prototype.join>
pub(crate) fn join(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let separator = if args.get(0).is_undefined() { Str::from_unit(cx, 0x2c) } else { args.get(0).to_string(cx)? };
    match join_long(cx, list, length as usize, separator)? {
        Some(text) => Ok(text.into()),
        None => join_with(cx, list, length, separator, |_, value| Ok(value)),
    }
}

/// Joins a long list of strings straight into the result.
fn join_long(cx: &mut Context, list: Obj, length: usize, separator: Str) -> JsResult<Option<Str>> {
    const MIN_LENGTH: usize = 1024;
    if length < MIN_LENGTH || list.as_array().is_none() {
        return Ok(None);
    }
    let part = |index| list.get_dense_element(index)?.as_string();
    let add =
        |(size, wide): (u64, bool), index| part(index).map(|part| (size + part.len() as u64, wide || part.is_wide()));
    let separators = (length as u64 - 1) * separator.len() as u64;
    let Some((size @ 2.., wide)) = (0..length).try_fold((separators, separator.is_wide()), add) else {
        return Ok(None);
    };
    if size > string::MAX_LENGTH as u64 {
        return Err(cx.throw_string_too_long());
    }
    let size = size as usize;
    let separator = separator.to_flat(cx);
    cx.reserve(size << usize::from(wide))?;
    for part in (0..length).filter_map(part) {
        drop(part.to_flat(cx));
    }
    Ok(Str::from_writer(cx, size, wide, |push| {
        for (index, flat) in (0..length).map_while(|index| part(index)?.try_get_flat()).enumerate() {
            if index > 0 {
                push(separator.as_units());
            }
            push(flat.as_units());
        }
    }))
}

/// <https://tc39.es/ecma262/#sec-array.prototype.tolocalestring>
pub(crate) fn to_locale_string(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let comma = Str::from_unit(cx, 0x2c);
    // Only Intl passes the locales and options on.
    let passed = &[args.get(0), args.get(1)][..if cx.get_library().zone_name.is_some() { 2 } else { 0 }];
    join_with(cx, list, length, comma, |cx, value| value.invoke(cx, "toLocaleString", passed))
}

fn join_with(
    cx: &mut Context,
    list: Obj,
    length: u64,
    separator: Str,
    convert: impl Fn(&mut Context, Value) -> JsResult<Value>,
) -> JsResult<Value> {
    let active = cx.get_extension::<JoinStack>();
    let separator = separator.to_flat(cx);
    if active.0.borrow().contains(&list) {
        return Ok(cx.atoms.empty.into());
    }
    if length.saturating_sub(1).saturating_mul(separator.as_units().len() as u64) > string::MAX_LENGTH as u64 {
        return Err(cx.throw_string_too_long());
    }
    let mut text = StringBuilder::new();
    active.0.borrow_mut().push(list);
    let outcome = {
        for index in 0..length {
            cx.poll()?;
            if index > 0 {
                text.push(separator.as_units());
            }
            let value = list.get(cx, index)?;
            if !value.is_nullish() {
                let value = convert(cx, value)?;
                match value.as_number() {
                    Some(number) => number::with_text(number, |digits| text.push(Units::Latin1(digits))),
                    None => value.to_string(cx).map(|part| text.push_string(cx, part))?,
                }
            }
            text.check_length(cx)?;
        }
        Ok(())
    };
    active.0.borrow_mut().pop();
    outcome.and_then(|()| text.finish(cx)).map(Value::from)
}
