//! The methods that combine or compare a Set with anything like one.

use super::table::{Handle, Table};
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::*;

macro_rules! methods {
    ($($name:literal $code:ident)*) => {
        &[$(Prop::method($name, 1, |cx, this, args| {
            let set = this.require_instance(cx)?;
            let other = SetLike::from_value(cx, args.get(0))?;
            $code(cx, set, other).map(Value::from)
        })),*]
    };
}

pub(super) const METHODS: &[Prop] = methods! {
    "union" union "intersection" intersection "difference" difference "symmetricDifference" symmetric_difference
    "isSubsetOf" is_subset "isSupersetOf" is_superset "isDisjointFrom" is_disjoint
};

type Set = Handle<1>;

/// <https://tc39.es/ecma262/#sec-getsetrecord>
struct SetLike {
    object: Value,
    size: u64,
    has: Value,
    keys: Value,
}

impl SetLike {
    fn from_value(cx: &mut Context, object: Value) -> JsResult<SetLike> {
        let size = if object.is_object() { object.get(cx, "size")?.to_number(cx)?.trunc() } else { f64::NAN };
        if size.is_nan() {
            return Err(cx.throw_type_error("The .size property is not a number"));
        } else if size < 0.0 {
            return Err(cx.throw_range_error("The .size property must not be negative"));
        }
        let has = object.get(cx, "has")?.require_callable(cx)?;
        Ok(SetLike { object, size: size as u64, has, keys: object.get(cx, "keys")?.require_callable(cx)? })
    }

    fn get_keys_iterator(&self, cx: &mut Context) -> JsResult<IteratorRecord> {
        IteratorRecord::from_method(cx, self.object, self.keys)
    }

    fn is_smaller_than(&self, set: Set) -> bool {
        self.size < set.size.get().into()
    }

    /// Calls `test` with each key of `set` and whether this has it, and returns whether all of them passed.
    fn filter_by_has(
        &self,
        cx: &mut Context,
        set: Set,
        mut test: impl FnMut(&mut Context, Value, bool) -> JsResult<bool>,
    ) -> JsResult<bool> {
        for [key, _] in Table::iter_entries(set) {
            let has = self.has.call(cx, self.object, &[key])?.to_boolean();
            if !test(cx, key, has)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Calls `test` with each of `keys` and whether `set` has it, and returns whether all of them passed.
fn iterate_keys(
    cx: &mut Context,
    keys: IteratorRecord,
    set: Set,
    mut test: impl FnMut(&mut Context, Value, bool) -> JsResult<bool>,
) -> JsResult<bool> {
    while let Some(key) = keys.step_value(cx)? {
        let has = set.get(cx, key).is_some();
        if !test(cx, key, has)? {
            return keys.object.close_iterator(cx, Ok(false));
        }
    }
    Ok(true)
}

fn copy_set(cx: &mut Context, source: Option<Set>) -> JsResult<Set> {
    let prototype = cx.get_intrinsic(Intrinsic::SetPrototype);
    let set = Instance::new(cx, prototype, Table::default());
    source
        .into_iter()
        .flat_map(Table::iter_entries)
        .try_for_each(|[key, _]| Table::insert(set, cx, key, key))
        .map(|()| set)
}

/// Adds or removes a key, and lets the walk go on.
fn add_value(cx: &mut Context, set: Set, key: Value, is_member: bool) -> JsResult<bool> {
    if is_member {
        Table::insert(set, cx, key, key)?
    } else {
        _ = Table::remove(set, cx, key)
    }
    Ok(true)
}

fn union(cx: &mut Context, set: Set, other: SetLike) -> JsResult<Set> {
    let keys = other.get_keys_iterator(cx)?;
    let result = copy_set(cx, Some(set))?;
    iterate_keys(cx, keys, set, |cx, key, _| add_value(cx, result, key, true)).map(|_| result)
}

fn symmetric_difference(cx: &mut Context, set: Set, other: SetLike) -> JsResult<Set> {
    let keys = other.get_keys_iterator(cx)?;
    let result = copy_set(cx, Some(set))?;
    iterate_keys(cx, keys, set, |cx, key, shared| add_value(cx, result, key, !shared)).map(|_| result)
}

/// Walks the smaller of the two, giving `test` each key and whether both have it.
fn iterate_smaller(
    cx: &mut Context,
    set: Set,
    other: SetLike,
    test: impl FnMut(&mut Context, Value, bool) -> JsResult<bool>,
) -> JsResult<bool> {
    if other.is_smaller_than(set) {
        other.get_keys_iterator(cx).and_then(|keys| iterate_keys(cx, keys, set, test))
    } else {
        other.filter_by_has(cx, set, test)
    }
}

fn intersection(cx: &mut Context, set: Set, other: SetLike) -> JsResult<Set> {
    let result = copy_set(cx, None)?;
    iterate_smaller(cx, set, other, |cx, key, shared| Ok(!shared || add_value(cx, result, key, true)?)).map(|_| result)
}

fn difference(cx: &mut Context, set: Set, other: SetLike) -> JsResult<Set> {
    let result = copy_set(cx, Some(set))?;
    iterate_smaller(cx, result, other, |cx, key, shared| Ok(!shared || add_value(cx, result, key, false)?))
        .map(|_| result)
}

fn is_subset(cx: &mut Context, set: Set, other: SetLike) -> JsResult<bool> {
    Ok(!other.is_smaller_than(set) && other.filter_by_has(cx, set, |_, _, shared| Ok(shared))?)
}

fn is_superset(cx: &mut Context, set: Set, other: SetLike) -> JsResult<bool> {
    Ok(other.size <= set.size.get().into()
        && other.get_keys_iterator(cx).and_then(|keys| iterate_keys(cx, keys, set, |_, _, shared| Ok(shared)))?)
}

fn is_disjoint(cx: &mut Context, set: Set, other: SetLike) -> JsResult<bool> {
    iterate_smaller(cx, set, other, |_, _, shared| Ok(!shared))
}
