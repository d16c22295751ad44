//! Indexed accesses. They have no stubs: the feedback slot records the elements kinds, which are not part of a shape.

use super::access::{Access, perform_generically};
use super::{FeedbackSlot, FeedbackSlotKind as Kind, flag};
use crate::object::ElementsKind;
use crate::object::typed::TypedArray;
use crate::watchpoint::Watchpoint;
use crate::*;

#[inline]
pub(super) fn access_element(cx: &mut Context, access: Access, index: u32) -> JsResult<Value> {
    match (access.site.kind, access.receiver.as_object()) {
        (Kind::Get, Some(object)) => load_element(cx, access, object, index),
        (Kind::Set, Some(object)) => store_element(cx, access, object, index),
        (Kind::Has, Some(object)) => test_element(cx, access, object, index),
        (Kind::Get, None) if let Some(string) = access.receiver.as_string() => {
            let is_present = (index as usize) < string.len();
            access.site.record_flags(if is_present { flag::STRING } else { flag::STRING | flag::HOLES });
            perform_generically(cx, access)
        }
        _ => {
            access.site.record_flags(flag::GENERIC);
            perform_generically(cx, access)
        }
    }
}

/// Whether the access reads a negative index of an array, a typed array or a string, and so finds nothing. That is
/// recorded as a read out of bounds.
#[inline]
pub(super) fn is_missing_negative_index(cx: &mut Context, site: &FeedbackSlot, receiver: Value, key: Value) -> bool {
    if site.kind != Kind::Get || key.as_int().is_none_or(|index| index >= 0) {
        return false;
    }
    let is_protected =
        |cx: &Context, chain: Gc<Watchpoint>| chain.is_valid() && cx.no_elements.negative_indexes.is_valid();
    match receiver.as_object().map(Obj::get_elements_kind) {
        Some(kind) if kind > ElementsKind::TypedGeneral => site.record_elements_kind(kind),
        Some(kind) if kind.is_writable_array() && is_protected(cx, cx.no_elements.arrays) => {
            site.record_elements_kind(kind)
        }
        None if receiver.is_string()
            && let chain = cx.get_string_elements_protector()
            && is_protected(cx, chain) =>
        {
            site.record_flags(flag::STRING)
        }
        _ => return false,
    }
    site.record_flags(flag::HOLES);
    true
}

fn record_receiver(site: &FeedbackSlot, object: Obj) {
    site.record_elements_kind(object.get_elements_kind());
    if object.get_elements_kind() == ElementsKind::TypedGeneral
        && let Some(array) = object.as_instance::<TypedArray>()
    {
        site.record_general_element_type(array.element);
    }
}

fn test_element(cx: &mut Context, access: Access, object: Obj, index: u32) -> JsResult<Value> {
    let is_array = (ElementsKind::Int32..=ElementsKind::Frozen).contains(&object.get_elements_kind());
    if is_array {
        record_receiver(access.site, object)
    } else {
        access.site.record_flags(flag::GENERIC)
    }
    match object.get_dense_element(index as usize) {
        None if !(is_array && object.inherits_no_elements(cx)) => perform_generically(cx, access),
        found => Ok(found.is_some().into()),
    }
}

#[inline]
fn load_element(cx: &mut Context, access: Access, object: Obj, index: u32) -> JsResult<Value> {
    record_receiver(access.site, object);
    object.materialize_element(cx, index);
    let index = index as usize;
    if let Some(element) =
        object.get_dense_element(index).or_else(|| object.as_instance::<TypedArray>()?.get(cx, index))
    {
        return Ok(element);
    }
    access.site.record_flags(flag::HOLES);
    if object.get_elements_kind().is_writable_array() && object.inherits_no_elements(cx) {
        return Ok(Value::UNDEFINED);
    }
    perform_generically(cx, access)
}

fn store_element(cx: &mut Context, access: Access, object: Obj, index: u32) -> JsResult<Value> {
    let Access { site, operand, .. } = access;
    let elements_kind = object.get_elements_kind();
    record_receiver(site, object);
    if let Some(array) = object.as_instance::<TypedArray>().filter(|array| !array.buffer.is_immutable) {
        if array.get_length() <= Some(index as usize) {
            site.record_flags(flag::HOLES);
        }
        return array.set(cx, index as usize, operand).map(|()| Value::UNDEFINED);
    }
    let is_present = object.get_dense_element(index as usize).is_some();
    if !is_present {
        site.record_flags(flag::HOLES);
    }
    let is_writable = elements_kind.is_writable_array() || elements_kind == ElementsKind::Dense;
    if !is_writable || !(is_present || object.inherits_no_elements(cx)) {
        return perform_generically(cx, access);
    }
    object.put_element(cx, index, Property::data(operand, Attributes::DEFAULT));
    site.record_elements_kind(object.get_elements_kind());
    Ok(Value::UNDEFINED)
}
