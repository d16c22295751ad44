//! `process.env`: a copy of the environment, whose values are always strings. Child processes receive it.
//!
//! Threads that use `SHARE_ENV` each have an object of their own, and update it when the shared version changes.

use crate::lock;
use crate::native::errors::throw_type_error;
use crate::native::*;
use crate::node::worker::is_worker;
use std::cell::{Cell, OnceCell};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct SharedVariables {
    version: u64,
    entries: Vec<(String, String)>,
}

pub type SharedEnvironment = Arc<Mutex<SharedVariables>>;

#[derive(Default, Trace)]
struct Sharing {
    variables: OnceCell<SharedEnvironment>,
    /// The version that this thread's object reflects.
    version: Cell<u64>,
}
use zipp_vm::Trace;

#[derive(Trace)]
struct Environment;

impl Data for Environment {
    const NAME: &'static str = "Object";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&Environment);
}

fn add_variable(cx: &mut Context, object: Obj, name: &str, value: &str) {
    let key = name.into_key(cx);
    let value = cx.new_string(value);
    // The object is extensible, and all of its properties are configurable.
    let _ = object.ordinary_define_own_property(cx, key, Property::data(value, Attributes::DEFAULT).into());
}

/// Applies the changes that other threads have made.
fn synchronize(cx: &mut Context, object: Obj) -> JsResult<()> {
    let sharing = cx.get_extension::<Sharing>();
    let Some(shared) = sharing.variables.get().map(|shared| lock(shared)) else { return Ok(()) };
    if sharing.version.replace(shared.version) == shared.version {
        return Ok(());
    }
    // The calls below re-enter this function.
    let entries = shared.entries.clone();
    drop(shared);
    for name in object.ordinary_own_keys(cx, 0).iter() {
        name.to_property_key(cx).and_then(|key| object.ordinary_delete(cx, key))?;
    }
    for (name, value) in &entries {
        add_variable(cx, object, name, value);
    }
    Ok(())
}

/// Propagates the assignment of a variable, or its removal if `value` is `None`.
fn publish_change(cx: &mut Context, key: PropertyKey, value: Option<Str>) {
    let name = key.to_display_string(cx);
    let value = value.map(|text| text.to_utf8(cx));
    if name == "TZ" && !is_worker(cx) {
        let system_zone = || std::fs::read_link("/etc/localtime").unwrap_or_default().display().to_string();
        zipp_builtins::zone::set_local_zone(&value.clone().unwrap_or_else(system_zone));
    }
    let sharing = cx.get_extension::<Sharing>();
    if let Some(mut shared) = sharing.variables.get().map(|shared| lock(shared)) {
        shared.entries.retain(|entry| entry.0 != name);
        shared.entries.extend(value.map(|value| (name, value)));
        shared.version += 1;
    }
}

impl Exotic for Environment {
    fn get_own_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        synchronize(cx, object).map(|()| object.ordinary_get_own_property(cx, key))
    }

    fn has_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        synchronize(cx, object).and_then(|()| object.ordinary_has_property(cx, key))
    }

    fn get(&self, cx: &mut Context, object: Obj, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        synchronize(cx, object).and_then(|()| object.ordinary_get(cx, key, receiver))
    }

    fn get_own_keys(&self, cx: &mut Context, object: Obj) -> JsResult<ValueList> {
        synchronize(cx, object).map(|()| object.ordinary_own_keys(cx, 0))
    }

    fn prevent_extensions(&self, _: &mut Context, _: Obj) -> JsResult<bool> {
        Ok(false)
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        object: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        let has_default_attributes =
            [descriptor.writable, descriptor.enumerable, descriptor.configurable] == [Some(true); 3];
        let message = match descriptor.value {
            Some(value) if has_default_attributes => return self.set(cx, object, key, value, object.into()),
            None if descriptor.get.is_some() || descriptor.set.is_some() => {
                "does not accept an accessor(getter/setter) descriptor"
            }
            _ => "only accepts a configurable, writable, and enumerable data descriptor",
        };
        Err(throw_type_error(cx, "ERR_INVALID_OBJECT_DEFINE_PROPERTY", &format!("'process.env' {message}")))
    }

    fn set(&self, cx: &mut Context, object: Obj, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        if receiver != object.into() {
            return object.ordinary_set(cx, key, value, receiver);
        }
        let name = key.to_value(cx).to_string(cx)?;
        let value = value.to_string(cx)?;
        if name.is_empty() {
            return Ok(true);
        }
        publish_change(cx, key, Some(value));
        object.ordinary_define_own_property(cx, key, Property::data(value, Attributes::DEFAULT).into())
    }

    fn delete(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        publish_change(cx, key, None);
        object.ordinary_delete(cx, key)
    }
}

pub(super) fn create(cx: &mut Context) -> Obj {
    let prototype = cx.get_intrinsic(Intrinsic::ObjectPrototype);
    let object = Obj::from(Instance::new(cx, prototype, Environment));
    if !is_worker(cx) {
        for (name, value) in std::env::vars_os() {
            add_variable(cx, object, &name.to_string_lossy(), &value.to_string_lossy());
        }
    }
    object
}

/// Returns the variables of `process.env`, which is `object`, in a form that another thread can share.
pub fn share(cx: &mut Context, object: Obj) -> JsResult<SharedEnvironment> {
    let sharing = cx.get_extension::<Sharing>();
    if let Some(shared) = sharing.variables.get() {
        return Ok(shared.clone());
    }
    let mut entries = Vec::new();
    for name in get_keys(cx, object)?.iter() {
        let key = name.to_property_key(cx)?;
        entries.push((name.coerce_to_string(cx)?, object.get(cx, key)?.coerce_to_string(cx)?));
    }
    Ok(sharing.variables.get_or_init(|| Arc::new(Mutex::new(SharedVariables { version: 1, entries }))).clone())
}

/// Makes a new worker's `process.env` reflect `shared`.
pub fn adopt(cx: &mut Context, shared: SharedEnvironment) {
    cx.get_extension::<Sharing>().variables.get_or_init(|| shared);
}

pub fn is_environment(value: Value) -> bool {
    value.as_instance::<Environment>().is_some()
}
