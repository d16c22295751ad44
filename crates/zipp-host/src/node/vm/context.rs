//! A `vm` context: a realm whose global object forwards to the program's own object, the sandbox.
//!
//! The sandbox's properties shadow the global object's. The global object itself stores only the builtins and the
//! placeholders of declared variables.

use crate::native::*;
use std::cell::Cell;
use zipp_vm::Trace;
use zipp_vm::realm::{RealmHooks, RealmRef};

#[derive(Trace)]
pub(super) struct VmContext {
    pub realm: RealmRef,
    allows_dynamic_code: bool,
    pub runs_microtasks_after_evaluation: bool,
}

impl Data for VmContext {
    const NAME: &'static str = "Context";
}

/// The private name under which a contextified object and its global object hold their [`VmContext`].
#[derive(Default, Trace)]
struct ContextKey(Cell<Option<PropertyKey>>);

pub(super) fn get_context(cx: &mut Context, object: Value) -> Option<Gc<Instance<VmContext>>> {
    let key = cx.get_extension::<ContextKey>().0.get()?;
    object.as_object()?.materialize(cx).get_own_named(cx, key)?.value.as_instance()
}

static HOOKS: RealmHooks = RealmHooks {
    before_dynamic_code: |cx| match get_context(cx, cx.realm.get_global().into()) {
        Some(context) if !context.allows_dynamic_code => {
            Err(cx.throw_new(Intrinsic::EvalErrorPrototype, "Code generation from strings disallowed for this context"))
        }
        _ => Ok(()),
    },
};

/// Returns `sandbox`, or the new global object if there is no sandbox.
pub(super) fn create_context(
    cx: &mut Context,
    sandbox: Option<Obj>,
    allows_dynamic_code: bool,
    runs_microtasks_after_evaluation: bool,
) -> JsResult<Obj> {
    let stored_key = cx.get_extension::<ContextKey>();
    let key = stored_key.0.get().unwrap_or_else(|| Symbol::new_private(cx, None).into_key(cx));
    stored_key.0.set(Some(key));
    cx.set_realm_hooks(&HOOKS);
    let realm = match sandbox {
        Some(_) => {
            cx.new_realm_with_global(|cx, prototype| Instance::new(cx, prototype, Global(Slot::new(None))).into())
        }
        None => cx.new_realm(),
    };
    let global = realm.get_global();
    cx.with_realm(realm, |cx| global.define_all(cx, &[zipp_console::GLOBALS]));
    let host_function = "queueMicrotask".into_key(cx);
    global.ordinary_delete(cx, host_function)?;
    let prototype = cx.get_realm_intrinsic(realm, Intrinsic::ObjectPrototype);
    let context =
        Instance::new(cx, prototype, VmContext { realm, allows_dynamic_code, runs_microtasks_after_evaluation });
    for holder in sandbox.into_iter().chain([global]) {
        holder.add_named(cx, key, Property::data(context, Attributes::empty()));
    }
    if let Some(instance) = global.as_instance::<Global>() {
        instance.0.set(instance, sandbox);
    }
    Ok(sandbox.unwrap_or(global))
}

/// Holds the sandbox, except while the realm is being populated.
#[derive(Trace)]
struct Global(Slot<Option<Obj>>);

impl Data for Global {
    const NAME: &'static str = "Object";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&Interceptor);
}

struct Interceptor;

fn get_sandbox(global: Obj) -> Option<Obj> {
    global.as_instance::<Global>()?.0.get()
}

/// Returns the sandbox if it has or inherits `key`. The methods of its realm's `Object.prototype` count.
fn find_in_sandbox(cx: &mut Context, global: Obj, key: PropertyKey) -> JsResult<Option<Obj>> {
    let Some(sandbox) = get_sandbox(global) else { return Ok(None) };
    // A sandbox may inherit from the global object, which would recurse without end.
    cx.poll()?;
    Ok(sandbox.has_property(cx, key)?.then_some(sandbox))
}

fn is_read_only(property: Option<Property>) -> bool {
    property.is_some_and(|property| property.as_accessor().is_none() && !property.is_writable())
}

impl Exotic for Interceptor {
    fn prevent_extensions(&self, _: &mut Context, _: Obj) -> JsResult<bool> {
        Ok(false)
    }

    fn get_own_property(&self, cx: &mut Context, global: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        let own = get_sandbox(global).map(|sandbox| sandbox.get_own_property(cx, key)).transpose()?.flatten();
        Ok(own.or_else(|| global.ordinary_get_own_property(cx, key)))
    }

    fn has_property(&self, cx: &mut Context, global: Obj, key: PropertyKey) -> JsResult<bool> {
        Ok(global.ordinary_get_own_property(cx, key).is_some()
            || find_in_sandbox(cx, global, key)?.is_some()
            || global.ordinary_has_property(cx, key)?)
    }

    fn get(&self, cx: &mut Context, global: Obj, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        let Some(sandbox) = find_in_sandbox(cx, global, key)? else { return global.ordinary_get(cx, key, receiver) };
        // Inside a context, the sandbox is the global object.
        sandbox.get(cx, key).map(|value| if value == sandbox.into() { global.into() } else { value })
    }

    fn set(&self, cx: &mut Context, global: Obj, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let Some(sandbox) = get_sandbox(global).filter(|_| receiver == global.into()) else {
            return global.ordinary_set(cx, key, value, receiver);
        };
        Ok(!is_read_only(global.ordinary_get_own_property(cx, key))
            && sandbox.set_with_receiver(cx, key, value, sandbox.into())?)
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        global: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        match get_sandbox(global).filter(|_| !is_read_only(global.ordinary_get_own_property(cx, key))) {
            Some(sandbox) => {
                let is_defined = sandbox.define_own_property(cx, key, descriptor)?;
                // A lexical declaration looks for a conflict among the global object's stored properties.
                if is_defined
                    && descriptor.configurable == Some(false)
                    && key.as_index().is_none()
                    && global.ordinary_get_own_property(cx, key).is_none()
                {
                    global.init(cx, key, Value::UNDEFINED, Attributes::WRITABLE);
                }
                Ok(is_defined)
            }
            None => global.ordinary_define_own_property(cx, key, descriptor),
        }
    }

    fn delete(&self, cx: &mut Context, global: Obj, key: PropertyKey) -> JsResult<bool> {
        let is_declared = global.ordinary_get_own_property(cx, key).is_some_and(|property| !property.is_configurable());
        Ok(!is_declared
            && get_sandbox(global).map_or(Ok(true), |sandbox| sandbox.delete(cx, key))?
            && global.ordinary_delete(cx, key)?)
    }

    fn get_own_keys(&self, cx: &mut Context, global: Obj) -> JsResult<ValueList> {
        let mut keys = global.ordinary_own_keys(cx, 0);
        let Some(sandbox) = get_sandbox(global) else { return Ok(keys) };
        for &listed in sandbox.get_own_keys(cx)?.iter() {
            let key = listed.to_property_key(cx)?;
            if global.materialize(cx).get_named_attributes(key).is_none() {
                keys.push(cx, listed);
            }
        }
        Ok(keys)
    }
}
