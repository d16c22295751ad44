//! <https://tc39.es/ecma262/#sec-properties-of-the-object-prototype-object>

use super::from_prototype;
use zipp_vm::cache::functions::LOOKUP_EFFECTS;
use zipp_vm::object::{Accessor, Wrapper};
use zipp_vm::realm::{Protector, ProtectorSlot};
use zipp_vm::*;

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec {
    base: Base::Object,
    parent: None,
    properties: &[&[
        Prop::constructor(Intrinsic::Object),
        Prop::method("__defineGetter__", 2, |cx, this, args| {
            define_half(cx, this, args, Descriptor { get: Some(args.get(1)), ..Descriptor::default() })
        }),
        Prop::method("__defineSetter__", 2, |cx, this, args| {
            define_half(cx, this, args, Descriptor { set: Some(args.get(1)), ..Descriptor::default() })
        }),
        Prop::method("hasOwnProperty", 1, |cx, this, args| {
            let key = args.get(0).to_property_key(cx)?;
            this.to_object(cx)?.has_own_property(cx, key).map(Value::from)
        })
        .with_builtin_id(BuiltinId::HasOwnProperty),
        Prop::method("__lookupGetter__", 1, |cx, this, args| lookup_accessor(cx, this, args, |pair| pair.getter)),
        Prop::method("__lookupSetter__", 1, |cx, this, args| lookup_accessor(cx, this, args, |pair| pair.setter)),
        Prop::method("isPrototypeOf", 1, |cx, this, args| {
            let Some(object) = args.get(0).as_object() else { return Ok(Value::FALSE) };
            let prototype = this.to_object(cx)?;
            object.inherits_from(cx, prototype).map(Value::from)
        }),
        Prop::method("propertyIsEnumerable", 1, |cx, this, args| {
            let key = args.get(0).to_property_key(cx)?;
            Ok(this.to_object(cx)?.get_own_property(cx, key)?.is_some_and(Property::is_enumerable).into())
        }),
        Prop::method("toString", 0, to_string).with_variants(&[TypedFunction::new_method(
            "find_builtin_tag",
            LOOKUP_EFFECTS,
            find_builtin_tag,
        )]),
        Prop::method("valueOf", 0, |cx, this, _| this.to_object(cx).map(Value::from))
            .with_builtin_id(BuiltinId::ObjectValueOf),
        Prop::accessor(
            "__proto__",
            |cx, this, _| this.to_object(cx)?.get_prototype_of(cx).map(from_prototype),
            set_proto,
        ),
        Prop::method("toLocaleString", 0, |cx, this, _| this.invoke(cx, cx.keys.to_string, &[])),
    ]],
};

fn define_half(cx: &mut Context, this: Value, args: Args, accessor_part: Descriptor) -> JsResult<Value> {
    let object = this.to_object(cx)?;
    args.get(1).require_callable(cx)?;
    let key = args.get(0).to_property_key(cx)?;
    object.define_or_throw(
        cx,
        key,
        Descriptor { enumerable: Some(true), configurable: Some(true), ..accessor_part },
    )?;
    Ok(Value::UNDEFINED)
}

fn lookup_accessor(
    cx: &mut Context,
    this: Value,
    args: Args,
    accessor_part: fn(Gc<Accessor>) -> Value,
) -> JsResult<Value> {
    let mut next = Some(this.to_object(cx)?);
    let key = args.get(0).to_property_key(cx)?;
    let mut exotic_count = 0;
    while let Some(object) = next {
        if let Some(own) = object.get_own_property(cx, key)? {
            return Ok(own.as_accessor().map_or(Value::UNDEFINED, accessor_part));
        }
        next = object.get_next_in_chain(cx, &mut exotic_count)?;
    }
    Ok(Value::UNDEFINED)
}

fn set_proto(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    if this.is_nullish() || args.get(0).is_object() || args.get(0).is_null() {
        super::object::set_prototype(cx, this, args.get(0))?;
    }
    Ok(Value::UNDEFINED)
}

#[derive(Clone, Copy, Debug)]
enum Tag {
    Arguments,
    Array,
    Boolean,
    Date,
    Error,
    Function,
    Null,
    Number,
    Object,
    RegExp,
    String,
    Undefined,
}

/// The text for each tag, once it has been requested.
#[derive(Default, Trace)]
struct TagTexts([std::cell::Cell<Option<Str>>; Tag::Undefined as usize + 1]);

#[inline(always)]
fn get_builtin_tag(cx: &mut Context, tag: Tag) -> Str {
    let cached = cx.get_extension::<TagTexts>().0[tag as usize].get();
    cached.unwrap_or_else(|| create_builtin_tag(cx, tag))
}

#[cold]
fn create_builtin_tag(cx: &mut Context, tag: Tag) -> Str {
    let text = cx.intern_wtf8(format!("[object {tag:?}]").as_bytes());
    cx.get_extension::<TagTexts>().0[tag as usize].set(Some(text));
    text
}

/// While this holds, no string, number or boolean inherits a `Symbol.toStringTag`.
static UNTAGGED_PRIMITIVES: Protector = Protector {
    slot: ProtectorSlot::PrimitiveTags,
    properties: &[
        (Intrinsic::StringPrototype, |cx| WellKnownSymbol::ToStringTag.into_key(cx)),
        (Intrinsic::NumberPrototype, |cx| WellKnownSymbol::ToStringTag.into_key(cx)),
        (Intrinsic::BooleanPrototype, |cx| WellKnownSymbol::ToStringTag.into_key(cx)),
    ],
};

/// Returns the builtin tag of a string, a number or a boolean.
#[inline(always)]
fn classify_primitive(value: Value) -> Option<Tag> {
    match value.unpack() {
        Unpacked::String(_) => Some(Tag::String),
        Unpacked::Number(_) => Some(Tag::Number),
        Unpacked::Bool(_) => Some(Tag::Boolean),
        _ => None,
    }
}

#[inline(always)]
fn classify_object(cx: &mut Context, object: Obj) -> JsResult<Tag> {
    let value = Value::from(object);
    Ok(match object.get_class().map(|class| class.name) {
        None if object.as_array().is_some() => Tag::Array,
        None if value.is_callable() => Tag::Function,
        None => Tag::Object,
        Some("Arguments") => Tag::Arguments,
        Some("Error") => Tag::Error,
        Some("Date") => Tag::Date,
        Some("RegExp") => Tag::RegExp,
        // This throws for a revoked proxy, even a callable one.
        Some(_) if value.is_array(cx)? => Tag::Array,
        Some(_) if value.is_callable() => Tag::Function,
        Some(_) => {
            let primitive = value.as_instance::<Wrapper>().map(|wrapper| wrapper.value);
            primitive.and_then(classify_primitive).unwrap_or(Tag::Object)
        }
    })
}

/// Returns the result of `toString` for a value that is known to have no `Symbol.toStringTag`.
fn find_builtin_tag(cx: &mut Context, value: Value) -> Option<Str> {
    let key = WellKnownSymbol::ToStringTag.into_key(cx);
    let tag = match value.as_object() {
        // A proxy, for which the classification could throw, has no such stub.
        Some(object) => value.is_known_absent(cx, key).then(|| classify_object(cx, object).ok())??,
        None if value.is_null() => Tag::Null,
        None if value.is_undefined() => Tag::Undefined,
        // A typed function does not enter its builtin's realm.
        None if cx.has_many_realms() => return None,
        None => classify_primitive(value).filter(|_| cx.is_protector_known_intact(&UNTAGGED_PRIMITIVES))?,
    };
    Some(get_builtin_tag(cx, tag))
}

/// <https://tc39.es/ecma262/#sec-object.prototype.tostring>
pub(crate) fn to_string(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let object = match this.as_object() {
        Some(object) => object,
        None if this.is_nullish() => {
            return Ok(get_builtin_tag(cx, if this.is_null() { Tag::Null } else { Tag::Undefined }).into());
        }
        None => match classify_primitive(this) {
            Some(tag) if cx.is_protector_intact(&UNTAGGED_PRIMITIVES) => return Ok(get_builtin_tag(cx, tag).into()),
            _ => this.to_object(cx)?,
        },
    };
    let builtin_tag = classify_object(cx, object)?;
    match Value::from(object).get_cached(cx, WellKnownSymbol::ToStringTag)?.as_string() {
        Some(tag) => format_custom_tag(cx, tag),
        None => Ok(get_builtin_tag(cx, builtin_tag).into()),
    }
}

#[inline(never)]
fn format_custom_tag(cx: &mut Context, tag: Str) -> JsResult<Value> {
    let parts = [Units::Latin1(b"[object "), Units::Latin1(b"]")];
    if tag.len() + parts[0].len() + parts[1].len() > string::MAX_LENGTH {
        return Err(cx.throw_string_too_long());
    }
    let flat = tag.to_flat(cx);
    Ok(Str::from_parts(cx, &[parts[0], flat.as_units(), parts[1]], tag.is_wide()).into())
}
