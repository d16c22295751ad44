//! Values that are made once for each engine: modules, classes and shared functions.

use super::*;
use std::cell::RefCell;

/// What has been made once for the engine, by the address of its description.
#[derive(Default, Trace)]
struct Singletons(RefCell<hashbrown::HashMap<usize, Value>>);

pub fn get_singleton<T>(cx: &mut Context, key: &'static T) -> Option<Value> {
    cx.get_extension::<Singletons>().0.borrow().get(&std::ptr::from_ref(key).addr()).copied().and_then(Value::to_option)
}

/// An empty value forgets it.
pub fn set_singleton<T>(cx: &mut Context, key: &'static T, value: Value) -> Value {
    cx.get_extension::<Singletons>().0.borrow_mut().insert(std::ptr::from_ref(key).addr(), value);
    value
}

/// The one function object of a definition that is offered in several places.
pub fn get_shared_function(cx: &mut Context, definition: &'static NativeFn) -> Value {
    get_singleton(cx, definition).unwrap_or_else(|| {
        let function = definition.instantiate(cx, Default::default());
        set_singleton(cx, definition, function.into())
    })
}
