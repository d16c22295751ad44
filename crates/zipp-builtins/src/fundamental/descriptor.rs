//! Property descriptors as programs see them.

use zipp_vm::*;

/// <https://tc39.es/ecma262/#sec-topropertydescriptor>
pub(super) fn to_descriptor(cx: &mut Context, value: Value) -> JsResult<Descriptor> {
    let Some(object) = value.as_object() else {
        let message = format!("Property description must be an object: {}", value.to_display_string(cx));
        return Err(cx.throw_type_error(&message));
    };
    let field = |cx: &mut Context, key: PropertyKey| match object.try_get_plain(key) {
        Some(found) => Ok(found.to_option()),
        None => object.has_property(cx, key)?.then(|| object.get(cx, key)).transpose(),
    };
    let accessor_part = |cx: &mut Context, key, description| match field(cx, key)? {
        Some(function) if !function.is_undefined() && !function.is_callable() => {
            let message = format!("{description} must be a function: {}", function.to_display_string(cx));
            Err(cx.throw_type_error(&message))
        }
        function => Ok(function),
    };
    let descriptor = Descriptor {
        enumerable: field(cx, cx.keys.enumerable)?.map(Value::to_boolean),
        configurable: field(cx, cx.keys.configurable)?.map(Value::to_boolean),
        value: field(cx, cx.keys.value)?,
        writable: field(cx, cx.keys.writable)?.map(Value::to_boolean),
        get: accessor_part(cx, cx.keys.get, "Getter")?,
        set: accessor_part(cx, cx.keys.set, "Setter")?,
    };
    if descriptor.is_accessor() && descriptor.is_data() {
        return Err(cx.throw_type_error(
            "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute",
        ));
    }
    Ok(descriptor)
}

/// <https://tc39.es/ecma262/#sec-frompropertydescriptor>
pub(super) fn from_descriptor(cx: &mut Context, descriptor: Descriptor) -> Value {
    let object = Obj::new_plain(cx, 4);
    for (key, value) in [
        (cx.keys.value, descriptor.value),
        (cx.keys.writable, descriptor.writable.map(Value::from)),
        (cx.keys.get, descriptor.get),
        (cx.keys.set, descriptor.set),
        (cx.keys.enumerable, descriptor.enumerable.map(Value::from)),
        (cx.keys.configurable, descriptor.configurable.map(Value::from)),
    ] {
        if let Some(value) = value {
            object.init(cx, key, value, Attributes::DEFAULT);
        }
    }
    object.into()
}

/// The descriptor of an own property, or `undefined`.
pub(super) fn create_descriptor_object(cx: &mut Context, object: Obj, key: Value) -> JsResult<Value> {
    let key = key.to_property_key(cx)?;
    Ok(object.get_own_property(cx, key)?.map_or(Value::UNDEFINED, |own| from_descriptor(cx, own.into())))
}
