//! The `buffer` module: making `Buffer`s.

mod methods;
mod numbers;

use super::encoding::{Encoding, with_data};
use crate::native::*;
use zipp_vm::object::typed::{Buffer, ElementType, TypedArray};

pub static CLASS: Class = Class::new("Buffer", 3, construct, &[methods::METHODS, methods::CODECS, numbers::METHODS])
    .with_statics(STATICS)
    .with_parent(|cx| cx.get_intrinsic(Intrinsic::Uint8Array))
    .with_inspect(methods::inspect);

pub const EXPORTS: &[Prop] = &[
    value!("Buffer", |cx| CLASS.get_constructor(cx)),
    value!("kMaxLength", |cx| MAX_BYTES),
    value!("kStringMaxLength", |cx| string::MAX_LENGTH),
    Prop::accessor(
        "INSPECT_MAX_BYTES",
        code!(|cx, _, _| methods::get_max_inspected_count(cx)),
        code!(|cx, _, args| methods::set_max_inspected_count(cx, args.get(0))?),
    )
    .with_attributes(ACCESSOR),
    deferred!("resolveObjectURL", "internal/blob"),
    value!("constants", |cx| object!(cx, "MAX_LENGTH" => MAX_BYTES, "MAX_STRING_LENGTH" => string::MAX_LENGTH)),
    function!("isUtf8", 1, |cx, args| std::str::from_utf8(&View::require(cx, args.get(0), "input")?).is_ok()),
    function!("isAscii", 1, |cx, args| View::require(cx, args.get(0), "input")?.is_ascii()),
    deferred!("Blob", "internal/blob"),
    deferred!("File", "internal/blob"),
];

const STATICS: &[Prop] = &[
    value!("poolSize", |cx| 8192),
    // The methods that a Buffer inherits from Uint8Array must not cause the constructor's deprecation warning.
    Prop::getter("[Symbol.species]", |cx, this, _| {
        static SPECIES: NativeFn = NativeFn::new_constructor("Buffer", 3, construct_silently);
        Ok(if this == CLASS.get_constructor(cx).into() { get_shared_function(cx, &SPECIES) } else { this })
    }),
    function!("from", 3, |cx, args| from(cx, args.get(0), args.get(1), args.get(2))?),
    function!("of", 0, |cx, args| Value::from(Array::from_values(cx, &args))
        .to_object(cx)
        .and_then(|list| from_elements(cx, list))?),
    function!("alloc", 3, |cx, args| {
        let buffer = allocate_sized(cx, args.get(0))?;
        if args.get(1).to_boolean() {
            View::require(cx, buffer, "buffer")
                .and_then(|mut view| methods::fill_with(cx, &mut view, args.get(1), args.get(2)))?;
        }
        buffer
    }),
    function!("allocUnsafe", 1, |cx, args| allocate_sized(cx, args.get(0))?),
    function!("allocUnsafeSlow", 1, |cx, args| allocate_sized(cx, args.get(0))?),
    function!("isBuffer", 1, |cx, args| {
        let prototype = CLASS.get_prototype(cx);
        args.get(0).as_object().map_or(Ok(false), |object| object.inherits_from(cx, prototype))?
    }),
    function!("compare", 2, |cx, args| {
        let first = methods::require_byte_array(cx, args.get(0), "buf1")?;
        first[..].cmp(&methods::require_byte_array(cx, args.get(1), "buf2")?) as i32
    }),
    function!("copyBytesFrom", 3, |cx, args| {
        let array = args.get(0).as_instance::<TypedArray>();
        let element_size = array
            .ok_or_else(|| throw_invalid_type(cx, "view", "an instance of TypedArray", args.get(0)))?
            .element
            .get_size();
        let mut get_byte_count = |index, name, default| match args.get(index) {
            Value::UNDEFINED => Ok(default),
            count => count.require_integer(cx, name, 0..=MAX_SAFE_INTEGER).map(|count| count as usize * element_size),
        };
        let start = get_byte_count(1, "offset", 0)?;
        let length = get_byte_count(2, "length", usize::MAX)?;
        let view = View::require(cx, args.get(0), "view")?;
        let rest = view.get(start..).unwrap_or_default();
        from_bytes(cx, &rest[..length.min(rest.len())])?
    }),
    function!("isEncoding", 1, |cx, args| Encoding::from_name(cx, args.get(0)).is_some()),
    function!("concat", 2, |cx, args| concat(cx, args.get(0), args.get(1))?),
    function!("byteLength", 2, |cx, args| {
        let encoding = Encoding::from_name(cx, args.get(1)).map_or(Value::UNDEFINED, |_| args.get(1));
        if !args.get(0).is_string() && View::from_value(args.get(0)).is_none() {
            return Err(throw_invalid_type(
                cx,
                "string",
                "of type string or an instance of Buffer or ArrayBuffer",
                args.get(0),
            ));
        }
        with_data(cx, args.get(0), encoding, "string", |_, bytes| Ok(bytes.len()))?
    }),
];

/// Of zeros.
pub fn allocate(cx: &mut Context, length: usize) -> JsResult<(Value, View)> {
    let prototype = CLASS.get_prototype(cx);
    new_bytes(cx, prototype, length)
}

pub fn from_bytes(cx: &mut Context, bytes: &[u8]) -> JsResult<Value> {
    let prototype = CLASS.get_prototype(cx);
    copy_to_array(cx, prototype, bytes)
}

fn create_over_buffer(cx: &mut Context, memory: Gc<Instance<Buffer>>, offset: usize, length: usize) -> Value {
    let prototype = CLASS.get_prototype(cx);
    TypedArray::create(cx, prototype, ElementType::Uint8, memory, offset, Some(length)).into()
}

fn allocate_sized(cx: &mut Context, size: Value) -> JsResult<Value> {
    let truncated = size.as_number().map_or(size, |size| size.trunc().into());
    // The message for a negative size names the same bound as Node's.
    let max_size = if size.as_number().is_some_and(|size| size > 0.0) { MAX_BYTES as i64 } else { MAX_SAFE_INTEGER };
    truncated
        .require_integer(cx, "size", 0..=max_size)
        .and_then(|size| allocate(cx, size as usize))
        .map(|created| created.0)
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    const DEPRECATION: &str = "Buffer() is deprecated due to security and usability issues. Please use the \
        Buffer.alloc(), Buffer.allocUnsafe(), or Buffer.from() methods instead.";
    super::process::warnings::emit_application_deprecation(cx, "DEP0005", DEPRECATION)?;
    construct_silently(cx, Value::UNDEFINED, args)
}

fn construct_silently(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let buffer = if args.get(0).is_number() {
        if args.get(1).is_string() {
            return Err(throw_invalid_type(cx, "string", "of type string", args.get(0)));
        }
        allocate_sized(cx, args.get(0))
    } else {
        from(cx, args.get(0), args.get(1), args.get(2))
    }?;
    if let Some(subclass) = args.get_new_target().filter(|&target| target != args.get_callee()) {
        let prototype = subclass.get_prototype_from_constructor(cx, Intrinsic::Uint8ArrayPrototype)?;
        buffer.to_object(cx)?.ordinary_set_prototype_of(cx, Some(prototype));
    }
    Ok(buffer)
}

fn throw_out_of_bounds(cx: &mut Context, name: Option<&str>) -> Abrupt {
    let message = name.map_or("Attempt to access memory outside buffer bounds".into(), |name| {
        format!("\"{name}\" is outside of buffer bounds")
    });
    throw_coded(cx, Intrinsic::RangeErrorPrototype, "ERR_BUFFER_OUT_OF_BOUNDS", &message)
}

fn from(cx: &mut Context, mut value: Value, second: Value, length: Value) -> JsResult<Value> {
    if let Some(memory) = value.as_instance::<Buffer>() {
        let (offset, length) =
            (second.to_integer_or_infinity(cx)?, (!length.is_undefined()).then(|| length.to_length(cx)).transpose()?);
        let capacity = memory
            .get_byte_length()
            .checked_sub(offset as usize)
            .filter(|_| offset >= 0.0)
            .ok_or_else(|| throw_out_of_bounds(cx, Some("offset")))?;
        if length.is_none() && memory.max_length.is_some() {
            let prototype = CLASS.get_prototype(cx);
            return Ok(TypedArray::create(cx, prototype, ElementType::Uint8, memory, offset as usize, None).into());
        }
        let length = length.map_or(Some(capacity), |length| (length as usize <= capacity).then_some(length as usize));
        return length
            .ok_or_else(|| throw_out_of_bounds(cx, Some("length")))
            .map(|length| create_over_buffer(cx, memory, offset as usize, length));
    }
    match value.as_object() {
        Some(_) if value.as_instance::<TypedArray>().is_some_and(|array| array.element.get_size() == 1) => {}
        Some(_)
            if let Some(wrapper) =
                value.as_instance::<zipp_vm::object::Wrapper>().filter(|wrapper| wrapper.value.is_string()) =>
        {
            value = wrapper.value
        }
        Some(list) if !value.is_callable() && !list.get(cx, "length")?.is_undefined() => {
            return from_elements(cx, list);
        }
        Some(list) if list.get(cx, "buffer")?.as_instance::<Buffer>().is_some() => return from_elements(cx, list),
        Some(json)
            if json.get(cx, "type")?.to_display_string(cx) == "Buffer"
                && let Some(list) = json.get(cx, "data")?.as_object() =>
        {
            return from_elements(cx, list);
        }
        Some(_)
            if let Some(method) = value.get_method(cx, WellKnownSymbol::ToPrimitive)?
                && let hint = "string".into_value(cx)
                && let Some(text) = method.call(cx, value, &[hint])?.as_string() =>
        {
            value = text.into()
        }
        None if value.is_string() => {}
        _ => {
            return Err(throw_invalid_type(
                cx,
                "first argument",
                "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object",
                value,
            ));
        }
    }
    with_data(cx, value, second, "value", from_bytes)
}

fn from_elements(cx: &mut Context, list: Obj) -> JsResult<Value> {
    let (buffer, mut view) = list.get_array_like_length(cx).and_then(|length| allocate(cx, length as usize))?;
    for index in 0..view.len() {
        cx.poll()?;
        view[index] = list.get(cx, index as u64)?.to_int32(cx)? as u8;
    }
    Ok(buffer)
}

fn concat(cx: &mut Context, list: Value, length: Value) -> JsResult<Value> {
    if !list.is_array(cx)? {
        return Err(throw_invalid_type(cx, "list", "an instance of Array", list));
    }
    let (parts, mut total) = (list.to_list(cx)?, 0);
    for (index, &part) in parts.iter().enumerate() {
        total += View::from_value(part)
            .ok_or_else(|| {
                throw_invalid_type(cx, &format!("list[{index}]"), "an instance of Buffer or Uint8Array", part)
            })?
            .len();
    }
    let length = if length.is_undefined() || parts.is_empty() {
        total
    } else {
        length.require_integer(cx, "length", 0..=MAX_BYTES as i64)? as usize
    };
    let (buffer, mut view) = allocate(cx, length)?;
    let mut rest = &mut view[..];
    // What does not fit is left out.
    parts
        .iter()
        .filter_map(|&part| View::from_value(part))
        .for_each(|part| _ = std::io::Write::write(&mut rest, &part));
    Ok(buffer)
}
