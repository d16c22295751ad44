//! The methods that make a new array from an old one.

use super::search::resolve_relative_index;
use super::{as_fast_array, check_length, create, get_element, get_species};
use std::ops::Range;
use zipp_vm::object::{Array, ElementsKind};
use zipp_vm::store::BackingStore;
use zipp_vm::*;

/// The values for a new array, by index.
pub(crate) fn collect_elements(
    cx: &mut Context,
    length: u64,
    mut value_at: impl FnMut(&mut Context, u64) -> JsResult<Value>,
) -> JsResult<ValueList> {
    if length > object::MAX_DENSE_LENGTH as u64 {
        return Err(cx.throw_range_error("Invalid array length"));
    }
    let mut values = ValueList::with_capacity(cx, length as usize)?;
    for index in 0..length {
        let value = cx.poll().and_then(|()| value_at(cx, index))?;
        values.push(cx, value);
    }
    Ok(values)
}

/// Returns the first `length` elements of `list`, with `undefined` for a hole.
pub(super) fn read_elements(cx: &mut Context, list: Obj, length: u64) -> JsResult<ValueList> {
    match get_packed_elements(list, length) {
        Some(store) => Ok(ValueList::from_range(cx, store, 0..length as usize)),
        None => collect_elements(cx, length, |cx, index| list.get(cx, index)),
    }
}

#[inline]
fn get_packed_elements(list: Obj, length: u64) -> Option<BackingStore> {
    list.get_packed_elements(usize::try_from(length).ok()?)
}

/// Creates an array that owns `store`, whose `length` values are `items` and elements of `list`.
fn create_modified_copy(cx: &mut Context, list: Obj, store: BackingStore, length: usize, items: &[Value]) -> Value {
    let shape = cx.get_array_shape();
    let elements_kind = list.get_elements_kind().min(ElementsKind::Any);
    let elements_kind = items.iter().map(|&item| ElementsKind::for_value(item)).fold(elements_kind, Ord::max);
    Array::from_store(cx, shape, elements_kind, store, length).into()
}

/// Copies the first `length` values of `source`, the packed elements of `list`, with `items` instead of `removed`.
fn copy_spliced(
    cx: &mut Context,
    list: Obj,
    source: BackingStore,
    length: usize,
    removed: Range<usize>,
    items: &[Value],
) -> JsResult<Value> {
    let new_length = length - removed.len() + items.len();
    cx.reserve(8 * new_length)?;
    let store = source.copy_range(cx, 0..removed.start, new_length);
    store.fill_from(removed.start, items.iter().copied());
    store.copy_from(removed.start + items.len(), source, removed.end..length);
    Ok(create_modified_copy(cx, list, store, new_length, items))
}

/// Defines the elements of `list` in `range` on `result`, from `at` on.
fn copy_range(cx: &mut Context, list: Obj, range: Range<u64>, result: Obj, at: u64) -> JsResult<()> {
    const MIN_SPARSE_LENGTH: u64 = 1 << 12;
    // Between arrays, only a getter could observe or change the holes that this skips.
    if range.end.saturating_sub(range.start) >= MIN_SPARSE_LENGTH
        && list.get_elements_kind() == ElementsKind::Sparse
        && list.as_array().is_some()
        && result.as_array().is_some()
        && result != list
        && list.get_shape() == cx.get_array_shape()
        && list.inherits_no_elements(cx)
    {
        let mut indexes: Vec<u64> = list.materialize(cx).get_element_indexes().into_iter().map(u64::from).collect();
        indexes.retain(|index| range.contains(index));
        let mut has_accessor = false;
        for &index in &indexes {
            let key = index.into_key(cx);
            has_accessor |= list.get_own_property(cx, key)?.is_some_and(|own| own.as_accessor().is_some());
        }
        if !has_accessor {
            return indexes
                .into_iter()
                .try_for_each(|index| copy_range(cx, list, index..index + 1, result, at + index - range.start));
        }
    }
    for (from, to) in range.zip(at..) {
        get_element(cx, list, from)?.map_or(Ok(()), |value| result.create_data_property(cx, to, value))?;
    }
    Ok(())
}

/// A new array of the list's species that holds `range`.
pub(super) fn create_subarray(cx: &mut Context, list: Obj, length: u64, range: Range<u64>) -> JsResult<Obj> {
    let constructor = get_species(cx, list)?;
    let count = range.end - range.start;
    if let Some(array) = as_fast_array(cx, list, length).filter(|_| constructor.is_none()) {
        let shape = cx.get_array_shape();
        let source = array.get_elements();
        let store = source.copy_range(cx, range.start as usize..range.end as usize, 0);
        return Ok(Array::from_store(cx, shape, list.get_elements_kind(), store, count as usize));
    }
    // Such as `arguments`, or a frozen array.
    if let Some(source) =
        usize::try_from(range.end).ok().filter(|_| constructor.is_none()).and_then(|end| list.get_packed_elements(end))
    {
        return Ok(Array::from_range(cx, source, range.start as usize..range.end as usize));
    }
    let result = create(cx, constructor, count)?;
    copy_range(cx, list, range, result, 0)?;
    result.set(cx, cx.keys.length, count).map(|()| result)
}

/// <https://tc39.es/ecma262/#sec-array.prototype.slice>
pub(super) fn slice(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let start = args.get(0).to_relative_index(cx, length, 0)?;
    let end = args.get(1).to_relative_index(cx, length, length)?;
    create_subarray(cx, list, length, start..end.max(start)).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-array.prototype.concat>
pub(super) fn concat(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let first = super::box_receiver(cx, this, "concat")?;
    let items = || std::iter::once(Value::from(first)).chain(args.iter().copied());
    let constructor = get_species(cx, first)?;
    let mut count = 0;
    let result = create(cx, constructor, 0)?;
    let unseen = |cx: &Context| result.as_simple_array(cx).filter(|_| constructor.is_none());
    if let Some(target) = unseen(cx) {
        let size = |item: Value| item.as_object().and_then(|item| item.as_simple_array(cx)).map_or(1, |a| a.len());
        let capacity = items().map(|item| size(item) as usize).sum::<usize>().min(object::MAX_DENSE_LENGTH);
        if capacity > target.get_elements().get_capacity() {
            cx.reserve(8 * capacity)?;
            target.set_elements(BackingStore::new(cx, capacity));
        }
    }
    for item in items() {
        let Some(list) = as_spreadable(cx, item)? else {
            check_length(cx, count + 1)?;
            result.create_data_property(cx, count, item)?;
            count += 1;
            continue;
        };
        let length = list.get_array_like_length(cx)?;
        let end = check_length(cx, count + length)?;
        match unseen(cx)
            .filter(|target| end <= target.get_elements().get_capacity() as u64)
            .zip(as_fast_array(cx, list, length))
        {
            Some((target, source)) => {
                result.widen_elements_kind(if length == 0 { ElementsKind::Int32 } else { list.get_elements_kind() });
                target.get_elements().copy_from(count as usize, source.get_elements(), 0..length as usize);
                target.length.set(end as u32);
            }
            None => copy_range(cx, list, 0..length, result, count)?,
        }
        count = end;
    }
    if unseen(cx).is_none_or(|target| u64::from(target.len()) != count) {
        result.set(cx, cx.keys.length, count)?;
    }
    Ok(result.into())
}

/// <https://tc39.es/ecma262/#sec-isconcatspreadable>
fn as_spreadable(cx: &mut Context, item: Value) -> JsResult<Option<Obj>> {
    let Some(object) = item.as_object() else { return Ok(None) };
    let flag = item.get_cached(cx, WellKnownSymbol::IsConcatSpreadable)?;
    Ok(if flag.is_undefined() { item.is_array(cx)? } else { flag.to_boolean() }.then_some(object))
}

/// The result of `flat` or `flatMap`.
enum FlatTarget {
    /// The elements of a plain array, which no script can see before it is complete.
    Plain(ValueList),
    Custom {
        object: Obj,
        count: u64,
    },
}

impl FlatTarget {
    fn new(cx: &mut Context, list: Obj, length: u64) -> JsResult<FlatTarget> {
        Ok(match get_species(cx, list)? {
            None => FlatTarget::Plain(ValueList::with_trusted_capacity(cx, 2 * length.min(256) as usize)),
            constructor => FlatTarget::Custom { object: create(cx, constructor, 0)?, count: 0 },
        })
    }

    #[inline(always)]
    fn append(&mut self, cx: &mut Context, value: Value) -> JsResult<()> {
        match self {
            FlatTarget::Plain(values) if values.len() == object::MAX_DENSE_LENGTH => {
                return Err(cx.throw_range_error("Invalid array length"));
            }
            FlatTarget::Plain(values) => values.push(cx, value),
            FlatTarget::Custom { object, count } => {
                object.create_data_property(cx, *count, value)?;
                *count += 1;
            }
        }
        Ok(())
    }

    /// Appends the elements of `list` if it is an array without holes, and if that runs no user code.
    #[inline(always)]
    fn try_append_all(&mut self, cx: &mut Context, list: Obj) -> bool {
        let (FlatTarget::Plain(values), Some(array)) = (self, list.as_array()) else { return false };
        let length = array.len() as usize;
        let elements = list.get_packed_elements(length).filter(|_| values.len() + length <= object::MAX_DENSE_LENGTH);
        elements.inspect(|elements| (0..length).for_each(|index| values.push(cx, elements.get(index)))).is_some()
    }

    fn finish(self, cx: &mut Context) -> Value {
        match self {
            FlatTarget::Plain(values) => Array::from_list(cx, values).into(),
            FlatTarget::Custom { object, .. } => object.into(),
        }
    }
}

/// <https://tc39.es/ecma262/#sec-flattenintoarray>
fn flatten(
    cx: &mut Context,
    target: &mut FlatTarget,
    (list, length): (Obj, u64),
    depth: f64,
    mapper: Option<(Value, Value)>,
) -> JsResult<()> {
    cx.poll()?;
    for index in 0..length {
        let Some(mut value) = get_element(cx, list, index)? else { continue };
        if let Some((mapper, this)) = mapper {
            value = mapper.call(cx, this, &[value, index.into(), list.into()])?;
        }
        match value.as_object() {
            Some(inner) if depth == 1.0 && target.try_append_all(cx, inner) => {}
            Some(inner) if depth > 0.0 && (inner.as_array().is_some() || value.is_array(cx)?) => {
                let length = inner.get_array_like_length(cx)?;
                flatten(cx, target, (inner, length), depth - 1.0, None)?;
            }
            _ => target.append(cx, value)?,
        }
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-array.prototype.flat>
pub(super) fn flat(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let depth = if args.get(0).is_undefined() { 1.0 } else { args.get(0).to_integer_or_infinity(cx)? };
    let mut target = FlatTarget::new(cx, list, length)?;
    flatten(cx, &mut target, (list, length), depth, None)?;
    Ok(target.finish(cx))
}

/// <https://tc39.es/ecma262/#sec-array.prototype.flatmap>
pub(super) fn flat_map(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let mapper = args.get(0).require_callable(cx)?;
    let mut target = FlatTarget::new(cx, list, length)?;
    flatten(cx, &mut target, (list, length), 1.0, Some((mapper, args.get(1))))?;
    Ok(target.finish(cx))
}

/// <https://tc39.es/ecma262/#sec-array.prototype.toreversed>
pub(super) fn to_reversed(cx: &mut Context, list: Obj, length: u64, _: Args) -> JsResult<Value> {
    if let Some(source) = get_packed_elements(list, length) {
        let store = BackingStore::new(cx, length as usize);
        store.fill_from(0, source.iter(0..length as usize).rev());
        return Ok(create_modified_copy(cx, list, store, length as usize, &[]));
    }
    collect_elements(cx, length, |cx, index| list.get(cx, length - 1 - index))
        .map(|values| Array::from_list(cx, values).into())
}

/// <https://tc39.es/ecma262/#sec-array.prototype.tospliced>
pub(super) fn to_spliced(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let Range { start, end } = super::mutate::resolve_spliced_range(cx, length, args)?;
    let items = args.get_rest(2);
    let resumes = start + items.len() as u64;
    let new_length = check_length(cx, resumes + length - end)?;
    if let Some(source) = get_packed_elements(list, length).filter(|_| new_length <= object::MAX_DENSE_LENGTH as u64) {
        return copy_spliced(cx, list, source, length as usize, start as usize..end as usize, items);
    }
    let values = collect_elements(cx, new_length, |cx, index| match index {
        _ if index < start => list.get(cx, index),
        _ if index < resumes => Ok(items[(index - start) as usize]),
        _ => list.get(cx, index - resumes + end),
    })?;
    Ok(Array::from_list(cx, values).into())
}

/// <https://tc39.es/ecma262/#sec-array.prototype.with>
pub(super) fn with(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let offset = args.get(0).to_integer_or_infinity(cx)?;
    let at = resolve_relative_index(offset, length)
        .ok_or_else(|| cx.throw_range_error(&format!("Invalid index : {offset}")))?;
    if let Some(source) = get_packed_elements(list, length) {
        return copy_spliced(cx, list, source, length as usize, at as usize..at as usize + 1, &[args.get(1)]);
    }
    let values =
        collect_elements(cx, length, |cx, index| if index == at { Ok(args.get(1)) } else { list.get(cx, index) })?;
    Ok(Array::from_list(cx, values).into())
}
