//! <https://tc39.es/ecma262/#sec-proxy-object-internal-methods-and-internal-slots>

pub(super) mod cache_helpers;

use super::descriptor::{from_descriptor, to_descriptor};
use super::{from_prototype, to_prototype};
use std::cell::Cell;
use std::collections::HashSet;
use zipp_vm::object::Array;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Proxy", 2, |cx, _, args| args.require_new(cx, "Proxy").and_then(|_| create(cx, args))),
    &[&[Prop::method("revocable", 2, revocable)]],
);

/// Both objects are `None` once it is revoked.
#[derive(Trace)]
struct Proxy {
    target: Slot<Option<Obj>>,
    handler: Slot<Option<Obj>>,
    is_constructor: bool,
}

impl Data for Proxy {
    const NAME: &'static str = "Proxy";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&Traps);
}

fn create(cx: &mut Context, args: Args) -> JsResult<Value> {
    let target = args.get(0);
    let handler = args.get(1);
    if !target.is_object() || !handler.is_object() {
        return Err(cx.throw_type_error("Cannot create proxy with a non-object as target or handler"));
    }
    let kind = if target.is_callable() { CellKind::CallableInstance } else { CellKind::Instance };
    let shape = Instance::<Proxy>::get_shape(cx, kind, None);
    let is_constructor = target.is_constructor();
    let proxy =
        Proxy { target: Slot::new(target.as_object()), handler: Slot::new(handler.as_object()), is_constructor };
    Ok(Instance::with_shape(cx, shape, proxy).into())
}

fn revocable(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    static REVOKE: NativeFn = NativeFn::new("", 0, |_, _, args| {
        if let Some(proxy) = args.get_captured(0).as_instance::<Proxy>() {
            proxy.target.set(proxy, None);
            proxy.handler.set(proxy, None);
        }
        Ok(Value::UNDEFINED)
    });
    let proxy = create(cx, args)?;
    let result = Obj::new_plain(cx, 2);
    let revoke = REVOKE.instantiate(cx, [proxy, Value::UNDEFINED]);
    result.init(cx, "proxy", proxy, Attributes::DEFAULT);
    result.init(cx, "revoke", revoke, Attributes::DEFAULT);
    Ok(result.into())
}

/// One of the handler's methods.
struct Trap {
    name: PropertyKey,
    function: Value,
    handler: Obj,
    target: Obj,
    /// The property that it was called for.
    key: Cell<Option<PropertyKey>>,
}

fn get_target_and_handler(cx: &mut Context, proxy: Obj) -> JsResult<(Obj, Obj)> {
    let parts = proxy.as_instance::<Proxy>().and_then(|proxy| proxy.target.get().zip(proxy.handler.get()));
    parts.ok_or_else(|| cx.throw_type_error("Cannot perform an operation on a proxy that has been revoked"))
}

/// The target, and the trap if the handler has it.
#[inline(always)]
fn find_trap(cx: &mut Context, proxy: Obj, name: impl IntoKey) -> JsResult<(Obj, Option<Trap>)> {
    let (target, handler) = get_target_and_handler(cx, proxy)?;
    let name = name.into_key(cx);
    let function = Value::from(handler).get_method(cx, name)?;
    Ok((target, function.map(|function| Trap { name, function, handler, target, key: Cell::new(None) })))
}

impl Trap {
    /// Passes the target, then at most three arguments.
    #[inline(always)]
    fn call(&self, cx: &mut Context, rest: &[Value]) -> JsResult<Value> {
        let mut arguments = [self.target.into(); 4];
        arguments[1..=rest.len()].copy_from_slice(rest);
        self.function.call(cx, self.handler.into(), &arguments[..=rest.len()])
    }

    /// Passes the target and the key, then at most two arguments.
    #[inline(always)]
    fn call_for(&self, cx: &mut Context, key: PropertyKey, rest: &[Value]) -> JsResult<Value> {
        self.key.set(Some(key));
        let mut arguments = [key.to_value(cx); 3];
        arguments[1..=rest.len()].copy_from_slice(rest);
        self.call(cx, &arguments[..=rest.len()])
    }

    fn check_invariant(&self, cx: &mut Context, holds: bool, fallback: &str) -> JsResult<()> {
        if holds {
            return Ok(());
        }
        let property =
            self.key.get().map(|key| format!(" (property '{}')", key.to_display_string(cx))).unwrap_or_default();
        let message = format!("'{}' on proxy: trap {fallback}{property}", self.name.to_display_string(cx));
        Err(cx.throw_type_error(&message))
    }

    /// The trap has said that the property is absent.
    fn ensure_may_hide(&self, cx: &mut Context, key: PropertyKey) -> JsResult<()> {
        let Some(own) = self.target.get_own_property(cx, key)? else { return Ok(()) };
        let allowed = own.is_configurable() && self.target.is_extensible(cx)?;
        self.check_invariant(cx, allowed, "hid a property that the target cannot lose")
    }

    /// The trap has said that the target has this prototype.
    fn ensure_may_inherit(&self, cx: &mut Context, prototype: Option<Obj>) -> JsResult<()> {
        let allowed = self.target.is_extensible(cx)? || self.target.get_prototype_of(cx)? == prototype;
        self.check_invariant(cx, allowed, "disagreed with the prototype of a non-extensible target")
    }

    /// The trap has said that the target's property `own` fits `descriptor`.
    fn ensure_compatible(
        &self,
        cx: &mut Context,
        descriptor: Descriptor,
        extensible: bool,
        own: Option<Property>,
    ) -> JsResult<()> {
        let fixed = own.filter(|own| !own.is_configurable());
        let allowed = descriptor.is_compatible(cx, extensible, own)
            && (descriptor.configurable != Some(false) || fixed.is_some())
            && (descriptor.writable != Some(false) || !fixed.is_some_and(Property::is_writable));
        self.check_invariant(cx, allowed, "reported a descriptor that is incompatible with the target's")
    }

    /// The trap has said that the property has this value.
    #[inline(always)]
    fn ensure_may_hold(&self, cx: &mut Context, key: PropertyKey, value: Value, reading: bool) -> JsResult<()> {
        if is_unconstrained(self.target, key) {
            return Ok(());
        }
        let Some(own) = self.target.get_own_property(cx, key)?.filter(|own| !own.is_configurable()) else {
            return Ok(());
        };
        let allowed = match own.as_accessor() {
            Some(pair) if reading => !pair.getter.is_undefined() || value.is_undefined(),
            Some(pair) => !pair.setter.is_undefined(),
            None => own.is_writable() || own.value.same_value(cx, value),
        };
        self.check_invariant(cx, allowed, "disagreed with a non-configurable property of the target")
    }
}

/// Whether `key` is certainly absent from `target` or configurable, so that a trap may report any value for it.
#[inline(always)]
fn is_unconstrained(target: Obj, key: PropertyKey) -> bool {
    let is_configurable = |attributes: Attributes| attributes.contains(Attributes::CONFIGURABLE);
    match key.as_index() {
        _ if target.get_exotic().is_some() => false,
        Some(_) => target.get_elements_kind().is_writable_array(),
        None if target.get_shape().is_record => true,
        None => {
            target.as_materialized().is_some_and(|target| target.get_named_attributes(key).is_none_or(is_configurable))
        }
    }
}

struct Traps;

impl Exotic for Traps {
    fn get_cache_helper(&self, kind: cache::FeedbackSlotKind, is_strict: bool) -> Option<Intrinsic> {
        match kind {
            cache::FeedbackSlotKind::Get => Some(Intrinsic::ProxyGet),
            cache::FeedbackSlotKind::Has => Some(Intrinsic::ProxyHas),
            cache::FeedbackSlotKind::Set => {
                Some(if is_strict { Intrinsic::ProxyStrictSet } else { Intrinsic::ProxySet })
            }
            _ => None,
        }
    }

    fn find_forwarding_target(&self, cx: &Context, proxy: Obj) -> Option<Obj> {
        let proxy = proxy.as_instance::<Proxy>()?;
        let handler = Value::from(proxy.handler.get()?);
        let traps = [cx.keys.get_own_property_descriptor, cx.keys.define_property];
        // An exotic target could run code that adds a trap between the two lookups.
        let target = proxy.target.get().filter(|target| target.get_exotic().is_none());
        target.filter(|_| traps.iter().all(|&trap| handler.is_known_absent(cx, trap)))
    }

    fn overrides_get_prototype_of(&self) -> bool {
        true
    }

    fn get_prototype_of(&self, cx: &mut Context, proxy: Obj) -> JsResult<Option<Obj>> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.get_prototype_of)?;
        let Some(trap) = trap else { return target.get_prototype_of(cx) };
        let prototype = trap.call(cx, &[]).and_then(|result| to_prototype(cx, result))?;
        trap.ensure_may_inherit(cx, prototype).map(|()| prototype)
    }

    fn set_prototype_of(&self, cx: &mut Context, proxy: Obj, prototype: Option<Obj>) -> JsResult<bool> {
        let (target, trap) = find_trap(cx, proxy, "setPrototypeOf")?;
        let Some(trap) = trap else { return target.set_prototype_of(cx, prototype) };
        Ok(trap.call(cx, &[from_prototype(prototype)])?.to_boolean()
            && trap.ensure_may_inherit(cx, prototype).map(|()| true)?)
    }

    fn is_extensible(&self, cx: &mut Context, proxy: Obj) -> JsResult<bool> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.is_extensible)?;
        let Some(trap) = trap else { return target.is_extensible(cx) };
        let result = trap.call(cx, &[])?.to_boolean();
        let actual = target.is_extensible(cx)?;
        trap.check_invariant(cx, result == actual, "result does not reflect extensibility of proxy target")
            .map(|()| result)
    }

    fn prevent_extensions(&self, cx: &mut Context, proxy: Obj) -> JsResult<bool> {
        let (target, trap) = find_trap(cx, proxy, "preventExtensions")?;
        let Some(trap) = trap else { return target.prevent_extensions(cx) };
        let result = trap.call(cx, &[])?.to_boolean();
        let allowed = !result || !target.is_extensible(cx)?;
        trap.check_invariant(cx, allowed, "returned truish but the proxy target is extensible").map(|()| result)
    }

    fn get_own_property(&self, cx: &mut Context, proxy: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.get_own_property_descriptor)?;
        let Some(trap) = trap else { return target.get_own_property(cx, key) };
        let result = trap.call_for(cx, key, &[])?;
        if result.is_undefined() {
            return trap.ensure_may_hide(cx, key).map(|()| None);
        }
        trap.check_invariant(cx, result.is_object(), "returned neither object nor undefined")?;
        let own = target.get_own_property(cx, key)?;
        let extensible = target.is_extensible(cx)?;
        let property = to_descriptor(cx, result)?.apply(cx, None);
        trap.ensure_compatible(cx, property.into(), extensible, own).map(|()| Some(property))
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        proxy: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.define_property)?;
        let Some(trap) = trap else { return target.define_own_property(cx, key, descriptor) };
        let object = from_descriptor(cx, descriptor);
        if !trap.call_for(cx, key, &[object])?.to_boolean() {
            return Ok(false);
        }
        let own = target.get_own_property(cx, key)?;
        let extensible = target.is_extensible(cx)?;
        trap.ensure_compatible(cx, descriptor, extensible, own).map(|()| true)
    }

    fn has_property(&self, cx: &mut Context, proxy: Obj, key: PropertyKey) -> JsResult<bool> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.has)?;
        let Some(trap) = trap else { return target.has_property(cx, key) };
        Ok(trap.call_for(cx, key, &[])?.to_boolean() || trap.ensure_may_hide(cx, key).map(|()| false)?)
    }

    fn get(&self, cx: &mut Context, proxy: Obj, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.get)?;
        let Some(trap) = trap else { return target.get_with_receiver(cx, key, receiver) };
        let value = trap.call_for(cx, key, &[receiver])?;
        trap.ensure_may_hold(cx, key, value, true).map(|()| value)
    }

    fn set(&self, cx: &mut Context, proxy: Obj, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.set)?;
        let Some(trap) = trap else { return target.set_with_receiver(cx, key, value, receiver) };
        Ok(trap.call_for(cx, key, &[value, receiver])?.to_boolean()
            && trap.ensure_may_hold(cx, key, value, false).map(|()| true)?)
    }

    fn delete(&self, cx: &mut Context, proxy: Obj, key: PropertyKey) -> JsResult<bool> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.delete_property)?;
        let Some(trap) = trap else { return target.delete(cx, key) };
        Ok(trap.call_for(cx, key, &[])?.to_boolean() && trap.ensure_may_hide(cx, key).map(|()| true)?)
    }

    fn get_own_keys(&self, cx: &mut Context, proxy: Obj) -> JsResult<ValueList> {
        let (target, trap) = find_trap(cx, proxy, cx.keys.own_keys)?;
        let Some(trap) = trap else { return target.get_own_keys(cx) };
        let result = trap.call(cx, &[])?;
        let result = super::require_object(cx, result, "CreateListFromArrayLike")?;
        // The list keeps alive the keys that the set holds.
        let mut keys = ValueList::new();
        let mut unmatched = HashSet::new();
        for index in 0..result.get_array_like_length(cx)? {
            let item = cx.poll().and_then(|()| result.get(cx, index))?;
            trap.check_invariant(
                cx,
                item.is_string() || item.as_symbol().is_some(),
                "returned a key that is not a string or a symbol",
            )?;
            let key = item.to_property_key(cx)?;
            keys.push(cx, key.to_compact_value());
            unmatched.insert(key);
        }
        trap.check_invariant(cx, unmatched.len() == keys.len(), "returned duplicate entries")?;
        let extensible = target.is_extensible(cx)?;
        let mut complete = true;
        for key in target.get_own_keys(cx)?.iter() {
            let key = key.to_property_key(cx)?;
            let required = target.get_own_property(cx, key)?.is_some_and(|own| !own.is_configurable()) || !extensible;
            complete &= unmatched.remove(&key) || !required;
        }
        trap.check_invariant(cx, complete, "left out a key that the target cannot lose")?;
        trap.check_invariant(
            cx,
            extensible || unmatched.is_empty(),
            "returned extra keys but proxy target is non-extensible",
        )?;
        Ok(keys)
    }

    fn call(&self, cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
        let (target, trap) = find_trap(
            cx,
            args.get_callee(),
            if args.get_new_target().is_some() { cx.keys.construct } else { cx.keys.apply },
        )?;
        let Some(trap) = trap else {
            return match args.get_new_target() {
                Some(new_target) => Value::from(target).construct(cx, &args, Some(new_target)).map(Value::from),
                None => Value::from(target).call(cx, this, &args),
            };
        };
        let list = Array::from_values(cx, &args).into();
        let Some(new_target) = args.get_new_target() else { return trap.call(cx, &[this, list]) };
        let result = trap.call(cx, &[list, new_target.into()])?;
        trap.check_invariant(cx, result.is_object(), "returned a non-object").map(|()| result)
    }

    fn is_constructor(&self, proxy: Obj) -> bool {
        proxy.as_instance::<Proxy>().is_some_and(|proxy| proxy.is_constructor)
    }

    fn get_target(&self, cx: &mut Context, proxy: Obj) -> JsResult<Option<Obj>> {
        get_target_and_handler(cx, proxy).map(|(target, _)| Some(target))
    }
}
