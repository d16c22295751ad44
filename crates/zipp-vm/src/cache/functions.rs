//! The fast paths that stubs run in Rust, through [`super::CacheOp::CallRuntime`].

use crate::function::{Effects, State, TypedFunction};
use crate::shape::ShapeFlags;
use crate::*;

/// A typed function of a stub's receiver, key and operand. The key has not been converted.
#[derive(PartialEq)]
#[repr(transparent)]
pub struct CacheFunction(pub TypedFunction);

impl CacheFunction {
    const fn new<F>(name: &'static str, effects: Effects, function: F) -> CacheFunction
    where
        F: Fn(&mut Context, Obj, Value, Value) -> Option<Value> + Copy,
    {
        CacheFunction(TypedFunction::new(name, effects, function))
    }

    #[inline]
    pub(super) fn call(&self, cx: &mut Context, receiver: Obj, key: Value, operand: Value) -> Option<Value> {
        type Entry = extern "C" fn(&mut Context, Obj, Value, Value) -> Value;
        // SAFETY: `new` accepts only functions with this signature.
        let entry = unsafe { std::mem::transmute::<unsafe extern "C" fn(), Entry>(self.0.entry) };
        entry(cx, receiver, key, operand).to_option()
    }
}

/// The effects of a lookup, which interns its key.
pub const LOOKUP_EFFECTS: Effects = Effects::ALLOCATES.with_reads(State::ALL);
const UPDATE_EFFECTS: Effects = LOOKUP_EFFECTS.with_writes(State::DICTIONARIES);

pub(super) static LOAD_PROPERTY: CacheFunction =
    CacheFunction::new("load_property", LOOKUP_EFFECTS, |cx, object, key, _| {
        let key = to_named_key(cx, key)?;
        let table = object.get_dictionary()?;
        match table.find(key).map(|entry| table.get(entry)) {
            Some(Property { value, attributes: Attributes::DEFAULT }) => Some(value),
            _ => load_property(cx, object, key.0),
        }
    });
pub(super) static TEST_PROPERTY: CacheFunction =
    CacheFunction::new("test_property", LOOKUP_EFFECTS, |cx, object, key, _| {
        test_property(cx, object, key).map(Value::from)
    });
pub(super) static STORE_ENTRY: CacheFunction = CacheFunction::new("store_entry", UPDATE_EFFECTS, store_entry);
pub(super) static DELETE_ENTRY: CacheFunction = CacheFunction::new("delete_entry", UPDATE_EFFECTS, delete_entry);
pub(super) static SET_ARRAY_LENGTH: CacheFunction =
    CacheFunction::new("set_array_length", Effects::ALLOCATES.with_writes(State::ARRAYS), set_array_length);

/// `Object.hasOwn`, for a key that is a name or an index.
pub static HAS_OWN_PROPERTY: TypedFunction =
    TypedFunction::new("has_own_property", LOOKUP_EFFECTS, |cx: &mut Context, object: Obj, key: Value| {
        let is_ordinary = object.get_exotic().is_none() && !object.is_lazy();
        let key = match key.as_string() {
            Some(text) => text.into_key(cx),
            None if let Some(index @ 0..) = key.as_int() => PropertyKey::from_index(index as u32),
            None => key.as_symbol()?.into_key(cx),
        };
        match key.as_index() {
            Some(index) => is_ordinary.then(|| object.get_own_element(index).is_some()),
            None => object.get_exotic_for_key(key).is_none().then(|| object.get_named_attributes(key).is_some()),
        }
    });

/// Converts a symbol, or a string that is not an array index.
#[inline(always)]
pub fn to_named_key(cx: &mut Context, key: Value) -> Option<PropertyKey> {
    match key.as_string() {
        Some(text) => Some(text.into_key(cx)).filter(|key| key.as_index().is_none()),
        None => key.as_symbol().map(|symbol| symbol.into_key(cx)),
    }
}

/// Reads `key` from `object`. Bails out at an accessor or an exotic object.
#[inline(always)]
pub fn load_property(cx: &mut Context, object: Obj, key: Value) -> Option<Value> {
    object.try_get_plain(to_named_key(cx, key)?).map(|found| found.to_option().unwrap_or_default())
}

/// Evaluates `key in object`. Bails out at an accessor or an exotic object.
#[inline(always)]
pub fn test_property(cx: &mut Context, object: Obj, key: Value) -> Option<bool> {
    object.try_get_plain(to_named_key(cx, key)?).map(|found| !found.is_empty())
}

/// Overwrites or adds a plain property of a dictionary.
fn store_entry(cx: &mut Context, object: Obj, key: Value, value: Value) -> Option<Value> {
    let key = to_named_key(cx, key)?;
    let table = object.get_dictionary()?;
    match table.find(key) {
        Some(entry) if table.get(entry).attributes == Attributes::DEFAULT => table.set_value(entry, value),
        Some(_) => return None,
        None => {
            let is_absent = object.get_stored_prototype().map_or(Some(Value::EMPTY), |next| next.try_get_plain(key));
            if object.get_shape().has_flags(ShapeFlags::WATCHED | ShapeFlags::NOT_EXTENSIBLE)
                || object.get_kind() != CellKind::Object
                || is_absent != Some(Value::EMPTY)
            {
                return None;
            }
            object.add_named(cx, key, Property::data(value, Attributes::DEFAULT));
        }
    }
    Some(Value::UNDEFINED)
}

/// Deletes a plain or absent property of a dictionary.
fn delete_entry(cx: &mut Context, object: Obj, key: Value, _: Value) -> Option<Value> {
    let key = to_named_key(cx, key)?;
    let table = object.get_dictionary()?;
    if let Some(entry) = table.find(key) {
        (table.get(entry).attributes == Attributes::DEFAULT).then(|| table.remove(entry))?;
    }
    Some(Value::TRUE)
}

/// Sets the length of a dense array, within the capacity of its backing store.
fn set_array_length(cx: &mut Context, object: Obj, _: Value, length: Value) -> Option<Value> {
    let array = object.as_array().filter(|_| object.get_elements_kind().is_writable_array())?;
    let length = u32::try_from(length.as_int()?).ok()?;
    let store = array.elements.get();
    if length <= array.len() && store.get_capacity() <= crate::object::MAX_UNTRIMMED_CAPACITY {
        store.fill(length as usize..array.len() as usize, Value::EMPTY);
        array.length.set(length);
        return Some(Value::TRUE);
    }
    (length as usize <= store.get_capacity()).then(|| object.resize(cx, length).into())
}
