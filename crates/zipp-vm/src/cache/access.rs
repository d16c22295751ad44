//! An access at a feedback slot: by a stub if one applies, and otherwise generically, which may attach a stub.

use super::generator::{StubGenerator, get_added_attributes};
use super::interpreter::run_stub;
use super::stub::get_receiver_guard;
use super::{CacheOp, CacheStub, FeedbackSlot, FeedbackSlotKind as Kind, elements, flag};
use crate::counters::RuntimeCall;
use crate::object::typed::TypedArray;
use crate::object::{Accessor, ElementsKind};
use crate::shape::ShapeFlags;
use crate::*;

/// The operands of an access, after the conversion of its key.
#[derive(Clone, Copy)]
pub(super) struct Access<'s> {
    pub site: &'s FeedbackSlot,
    pub receiver: Value,
    pub key: PropertyKey,
    pub operand: Value,
}

/// Performs the operation of `site`. `key` is ignored if the slot has a fixed one. `operand` is the value to store, or
/// the left side of `instanceof`. A store returns any value.
#[inline]
pub fn access(cx: &mut Context, site: &FeedbackSlot, receiver: Value, key: Value, operand: Value) -> JsResult<Value> {
    if site.kind.is_global() {
        return access_global(cx, site, operand.normalize());
    }
    let key = match site.get_fixed_key() {
        Some(key) => key,
        None if elements::is_missing_negative_index(cx, site, receiver, key) => return Ok(Value::UNDEFINED),
        None => convert_computed_key(cx, site, receiver, key)?,
    };
    let access = Access { site, receiver, key, operand };
    if let Some(index) = key.as_index().filter(|_| !has_cache_helper(site, receiver)) {
        return elements::access_element(cx, access, index);
    }
    let stub = site.find_stub(cx, get_receiver_guard(receiver), key);
    if let Some(stub) = stub
        && let Some(result) = run_stub(cx, &stub, receiver, key, operand.normalize())?
    {
        return Ok(result);
    }
    handle_miss(cx, access, stub)
}

#[inline]
fn has_cache_helper(site: &FeedbackSlot, receiver: Value) -> bool {
    let object = receiver.as_object().filter(|object| object.get_elements_kind() == ElementsKind::None);
    object.and_then(Obj::get_exotic).is_some_and(|exotic| exotic.get_cache_helper(site.kind, false).is_some())
}

/// Converts the key of a keyed access, once the receiver is known to have properties.
#[inline]
fn convert_computed_key(cx: &mut Context, site: &FeedbackSlot, receiver: Value, key: Value) -> JsResult<PropertyKey> {
    if receiver.is_nullish() || (matches!(site.kind, Kind::Has | Kind::HasPrivate) && !receiver.is_object()) {
        site.record_flags(flag::GENERIC);
        return Err(throw_invalid_receiver(cx, site.kind, receiver, key));
    }
    let converted = key.to_property_key(cx)?;
    match converted.as_index() {
        Some(_) if !key.is_number() => site.record_flags(flag::NON_INT32_INDEX),
        None if converted.0 != key && key.is_string() => site.record_flags(flag::UNINTERNED_KEY),
        None if converted.0 != key => site.record_flags(flag::GENERIC),
        _ => {}
    }
    Ok(converted)
}

#[cold]
fn throw_invalid_receiver(cx: &mut Context, kind: Kind, receiver: Value, key: Value) -> Abrupt {
    match kind {
        Kind::Has | Kind::HasPrivate => {
            let key = key.to_display_string(cx);
            let message =
                format!("Cannot use 'in' operator to search for '{key}' in {}", receiver.to_display_string(cx));
            cx.throw_type_error(&message)
        }
        Kind::Delete => receiver.to_object(cx).expect_err("the receiver is nullish"),
        _ => receiver.throw_cannot_access(cx, key, kind.is_store()),
    }
}

/// `failed` is the stub that applied to the receiver, but one of whose ops failed.
#[inline(never)]
fn handle_miss(cx: &mut Context, access: Access, failed: Option<Gc<CacheStub>>) -> JsResult<Value> {
    let Access { site, receiver, key, operand } = access;
    cx.count_runtime_call(|| RuntimeCall::CacheMiss(site.kind));
    let object = receiver.as_object();
    if let Some(object) = object.filter(|_| site.kind.is_store()) {
        if has_fixed_key(access) {
            object.prepare_named_key(cx, key, operand)
        } else {
            object.prepare_computed_key(cx, key)
        }
    }
    let is_super_lookup = matches!(site.kind, Kind::FindValue | Kind::FindGetter | Kind::FindSetter);
    let has_no_stub = site.has_flags(flag::GENERIC) && object.is_some_and(|object| is_uncacheable(access, object));
    let is_rare = || {
        site.has_flags(flag::MEGAMORPHIC) && object.is_some_and(|object| !object.get_shape().record_megamorphic_miss())
    };
    if has_no_stub || is_rare() || (!site.code.is_warm.get() && !is_super_lookup) {
        return perform_generically(cx, access);
    }
    if let Some(object) = object.filter(|&object| should_watch(access, object)) {
        object.watch(cx);
    }
    // The stub for a change of shape repeats the transition that the generic operation makes.
    let changes_shape = site.kind.is_store() || site.kind == Kind::Delete;
    let Some(object) = object.filter(|_| changes_shape) else {
        attach_stub(cx, access, get_receiver_guard(receiver), failed, |generator| {
            generator.generate_for_receiver(receiver, has_fixed_key(access))
        });
        return perform_generically(cx, access);
    };
    let before = object.get_shape();
    let result = perform_generically(cx, access);
    attach_stub(cx, access, before.get_id(), failed, |generator| match object.get_shape() == before {
        _ if result.is_err() => None,
        true => generator.generate_for_receiver(receiver, has_fixed_key(access)),
        false => generator.generate_for_shape(before, None),
    });
    result
}

/// Whether `object` needs a wildcard stub that it cannot have.
fn is_uncacheable(Access { site, key, .. }: Access, object: Obj) -> bool {
    match object.get_exotic_for_key(key) {
        Some(exotic) => exotic.get_cache_helper(site.kind, false).is_none(),
        None => object.get_dictionary().is_some() && !site.accepts_wildcard_stub(),
    }
}

/// A private name is computed, but is the same on every evaluation of its class.
fn has_fixed_key(access: Access) -> bool {
    access.site.get_fixed_key().is_some() || access.key.is_private()
}

/// Whether `object` is a dictionary that should get a shape of its own. That makes its accesses as fast as an ordinary
/// object's, but each such object needs its own stubs, so it suits only the first that a feedback slot sees.
fn should_watch(access: Access, object: Obj) -> bool {
    let site = access.site;
    let needs_cell =
        || !matches!(site.kind, Kind::Get | Kind::Set | Kind::Has) || object.try_get_plain(access.key).is_none();
    object.get_shape().has_flags(ShapeFlags::DICTIONARY)
        && has_fixed_key(access)
        && site.kind != Kind::Delete
        && !site.has_flags(flag::MEGAMORPHIC)
        && (site.first_stub.get().is_none() || needs_cell())
}

/// Gives the feedback slot a stub for receivers whose guard is `guard`, or records that there is none.
fn attach_stub(
    cx: &mut Context,
    Access { site, key, .. }: Access,
    guard: u32,
    failed: Option<Gc<CacheStub>>,
    generate: impl FnOnce(StubGenerator) -> Option<Gc<CacheStub>>,
) {
    let is_specialization = |op| {
        matches!(
            op,
            CacheOp::GuardResultEquals { .. }
                | CacheOp::LoadDictionaryEntry { .. }
                | CacheOp::StoreDictionaryEntry { .. }
        )
    };
    let failed = failed.filter(|stub| stub.get_guard() == guard);
    let stub = match failed {
        // The generator would produce the same stub again.
        Some(failed) if !failed.iter_ops().any(is_specialization) => None,
        None if let Some(shared) = cx.megamorphic.find(guard, key, site.kind) => Some(shared),
        _ => {
            let mut generator = StubGenerator::new(cx, site.kind, key);
            generator.specializes = failed.is_none();
            generator.is_strict = site.kind == Kind::Set && site.code.is_strict_at(site.pc);
            generate(generator)
        }
    };
    match stub {
        Some(stub) => site.add_stub(cx, stub),
        None => site.record_flags(flag::GENERIC),
    }
}

pub(super) fn perform_generically(cx: &mut Context, access: Access) -> JsResult<Value> {
    let Access { site, receiver, key, operand } = access;
    let is_strict = || site.code.is_strict_at(site.pc);
    let stored = match (site.kind, receiver.as_object()) {
        (Kind::Has, Some(object)) => return object.has_property(cx, key).map(Value::from),
        (Kind::HasPrivate, Some(object)) => return Ok(object.get_named_attributes(key).is_some().into()),
        (Kind::GetPrivate, object) => return load_private(cx, object, key),
        (Kind::IteratedLength, _) if let Some(array) = receiver.as_instance::<TypedArray>() => {
            return array.require_length(cx).map(Value::from);
        }
        (Kind::InstanceOf, _) => return operand.instance_of(cx, receiver).map(Value::from),
        (Kind::Delete, _) => {
            let object = receiver.to_object(cx)?;
            // A site that deletes many keys treats its objects as tables, whose every subset would need a shape.
            let has_few_keys = site.get_fixed_key().is_some()
                || (site.code.is_warm.get() && !site.has_flags(flag::MEGAMORPHIC | flag::GENERIC));
            let is_deleted = (has_few_keys && object.try_remove_field(cx, key))
                || if is_strict() { object.delete_or_throw(cx, key).map(|()| true) } else { object.delete(cx, key) }?;
            return Ok(is_deleted.into());
        }
        // Without a stub, the bytecode performs the whole lookup.
        (Kind::FindValue | Kind::FindGetter | Kind::FindSetter, _) => {
            let Some(stub) = site.find_stub(cx, get_receiver_guard(receiver), key) else { return Ok(Value::UNDEFINED) };
            return run_stub(cx, &stub, receiver, key, operand).map(Option::unwrap_or_default);
        }
        (Kind::Define, Some(object)) => object.create_data_property(cx, key, operand),
        (Kind::DefinePrivate | Kind::DefinePrivateMethod, Some(object)) => {
            object.add_private(cx, key, Property::data(operand, get_added_attributes(site.kind)))
        }
        (Kind::SetPrivate, object) => store_private(cx, object, key, operand),
        (kind, _) if kind.is_store() => receiver.put(cx, key, operand, is_strict()),
        _ => return receiver.get(cx, key),
    };
    stored.map(|()| Value::UNDEFINED)
}

fn load_private(cx: &mut Context, object: Option<Obj>, key: PropertyKey) -> JsResult<Value> {
    match object.and_then(|object| Some((object, object.get_own_named(cx, key)?))) {
        Some((object, own)) if own.as_accessor().is_none_or(|pair| pair.getter.is_callable()) => {
            own.read(cx, object.into())
        }
        own => Err(throw_private_error(cx, key, own.is_some(), "read")),
    }
}

fn store_private(cx: &mut Context, object: Option<Obj>, key: PropertyKey, value: Value) -> JsResult<()> {
    let Some((object, own)) = object.and_then(|object| Some((object, object.get_own_named(cx, key)?))) else {
        return Err(throw_private_error(cx, key, false, "write"));
    };
    match own.value.downcast::<Accessor>() {
        Some(pair) if pair.setter.is_callable() => drop(pair.setter.call(cx, object.into(), &[value])?),
        None if own.is_writable() => object.write_named(cx, key, value),
        _ => return Err(throw_private_error(cx, key, true, "write")),
    }
    Ok(())
}

fn throw_private_error(cx: &mut Context, key: PropertyKey, is_declared: bool, verb: &str) -> Abrupt {
    let reason = if is_declared { "" } else { " on an object whose class did not declare it" };
    let message = format!("Cannot {verb} private member {}{reason}", key.to_display_string(cx));
    cx.throw_type_error(&message)
}

#[inline]
fn access_global(cx: &mut Context, site: &FeedbackSlot, operand: Value) -> JsResult<Value> {
    if let Some(stub) = site.first_stub.get().filter(|stub| stub.is_valid())
        && let Some(result) = run_stub(cx, &stub, Value::UNDEFINED, stub.key, operand)?
    {
        return Ok(result);
    }
    handle_global_miss(cx, site, operand)
}

#[inline(never)]
fn handle_global_miss(cx: &mut Context, site: &FeedbackSlot, operand: Value) -> JsResult<Value> {
    cx.count_runtime_call(|| RuntimeCall::CacheMiss(site.kind));
    let key = site.get_key();
    if site.kind == Kind::SetGlobal {
        cx.set_global(key, operand, site.code.is_strict_at(site.pc))?;
        site.get_global_stub(cx);
        return Ok(Value::UNDEFINED);
    }
    site.get_global_stub(cx);
    let value = cx.get_global(key)?.or((site.kind == Kind::TypeOfGlobal).then_some(Value::UNDEFINED));
    value.ok_or_else(|| cx.throw_not_defined(key))
}

impl FeedbackSlot {
    /// Returns a valid stub for the slot's global variable, which it generates if necessary. Runs no user code.
    pub fn get_global_stub(&self, cx: &mut Context) -> Option<Gc<CacheStub>> {
        if self.code.is_warm.get() && self.first_stub.get().is_none_or(|stub| !stub.is_valid()) {
            self.first_stub.set(StubGenerator::new(cx, self.kind, self.get_key()).generate_for_global());
        }
        self.first_stub.get().filter(|stub| stub.is_valid())
    }
}

impl Obj {
    pub(crate) fn add_private(self, cx: &mut Context, key: PropertyKey, property: Property) -> JsResult<()> {
        if self.get_named_attributes(key).is_some() || !self.can_grow() {
            return Err(throw_private_error(cx, key, true, "initialize"));
        }
        self.add_named(cx, key, property);
        Ok(())
    }
}
