//! The typed array constructors, and the other ways to make a typed array.

use super::buffer::{self, BufferRef};
use super::codec;
use crate::collections::SPECIES;
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::object::typed::{Buffer, ElementType, TypedArray, copy_bytes};
use zipp_vm::*;

pub(super) type Typed = Gc<Instance<TypedArray>>;

macro_rules! kinds {
    ($($element:ident $name:ident $prototype:ident $size:literal $([$statics:path, $methods:path])?)*) => {
        pub(super) const GLOBALS: &[Prop] = &[
            Prop::intrinsic("ArrayBuffer", Intrinsic::ArrayBuffer),
            Prop::intrinsic("SharedArrayBuffer", Intrinsic::SharedArrayBuffer),
            Prop::intrinsic("DataView", Intrinsic::DataView),
            Prop::intrinsic("Atomics", Intrinsic::Atomics),
            $(Prop::intrinsic(stringify!($name), Intrinsic::$name)),*
        ];

        /// The name, constructor and prototype of the arrays of an element type.
        pub(super) fn get_kind_info(element: ElementType) -> (&'static str, Intrinsic, Intrinsic) {
            match element { $(ElementType::$element => (stringify!($name), Intrinsic::$name, Intrinsic::$prototype)),* }
        }

        /// Returns the element type of `constructor`, if it is one of the current realm's typed array constructors.
        fn find_element_type(cx: &Context, constructor: Obj) -> Option<ElementType> {
            $(if cx.realm.get_existing_intrinsic(Intrinsic::$name) == Some(constructor) {
                return Some(ElementType::$element);
            })*
            None
        }

        pub(super) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
            match intrinsic {
                $(Intrinsic::$name | Intrinsic::$prototype => {
                    const SIZE: Prop = Prop::constant("BYTES_PER_ELEMENT", $size as f64);
                    static SPECS: [IntrinsicSpec; 2] = [
                        IntrinsicSpec::function(
                            NativeFn::new_constructor(stringify!($name), 3, |cx, _, args| construct(cx, args, ElementType::$element)),
                            &[&[Prop::prototype(Intrinsic::$prototype), SIZE], $($statics)?],
                        )
                        .with_parent(Intrinsic::TypedArray),
                        IntrinsicSpec::object(&[&[Prop::constructor(Intrinsic::$name), SIZE], $($methods)?])
                            .with_parent(Intrinsic::TypedArrayPrototype),
                    ];
                    Some(&SPECS[usize::from(intrinsic == Intrinsic::$prototype)])
                })*
                _ => None,
            }
        }
    };
}

kinds! {
    Int8 Int8Array Int8ArrayPrototype 1
    Uint8 Uint8Array Uint8ArrayPrototype 1 [codec::STATICS, codec::METHODS]
    Uint8Clamped Uint8ClampedArray Uint8ClampedArrayPrototype 1
    Int16 Int16Array Int16ArrayPrototype 2
    Uint16 Uint16Array Uint16ArrayPrototype 2
    Int32 Int32Array Int32ArrayPrototype 4
    Uint32 Uint32Array Uint32ArrayPrototype 4
    Float16 Float16Array Float16ArrayPrototype 2
    Float32 Float32Array Float32ArrayPrototype 4
    Float64 Float64Array Float64ArrayPrototype 8
    BigInt64 BigInt64Array BigInt64ArrayPrototype 8
    BigUint64 BigUint64Array BigUint64ArrayPrototype 8
}

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("TypedArray", 0, |cx, _, _| {
        Err(cx.throw_type_error("Abstract class TypedArray not directly constructable"))
    }),
    &[&[
        Prop::prototype(Intrinsic::TypedArrayPrototype),
        Prop::method("of", 0, |cx, this, args| {
            let array = create_with(cx, this, &[args.len().into()])?;
            args.iter().enumerate().try_for_each(|(index, &value)| array.set(cx, index, value)).map(|()| array.into())
        }),
        Prop::method("from", 1, from),
        SPECIES,
    ]],
);

/// <https://tc39.es/ecma262/#sec-validatetypedarray>, which also returns the length.
#[inline]
pub(super) fn validate(cx: &mut Context, value: Value) -> JsResult<(Typed, usize)> {
    let array = value.as_instance::<TypedArray>().ok_or_else(|| cx.throw_type_error("this is not a typed array."))?;
    Ok((array, array.require_length(cx)?))
}

pub(super) fn allocate(cx: &mut Context, prototype: Option<Obj>, element: ElementType, length: u64) -> JsResult<Typed> {
    let prototype = prototype.unwrap_or_else(|| cx.get_intrinsic(get_kind_info(element).2));
    let buffer = buffer::allocate(cx, length * element.get_size() as u64)?;
    Ok(TypedArray::create(cx, prototype, element, buffer, 0, Some(length as usize)))
}

/// <https://tc39.es/ecma262/#sec-typedarraycreatefromctor>. A lone argument is a length to be written.
fn create_with(cx: &mut Context, constructor: Value, args: &[Value]) -> JsResult<Typed> {
    let (array, length) = constructor.construct(cx, args, None).and_then(|array| validate(cx, array.into()))?;
    if let [requested] = args
        && (array.buffer.is_immutable || requested.as_number() > Some(length as f64))
    {
        return Err(
            cx.throw_type_error("Derived TypedArray constructor created an array which was too small or immutable")
        );
    }
    Ok(array)
}

pub(super) fn require_same_content(cx: &mut Context, a: Typed, b: Typed) -> JsResult<()> {
    let is_same = a.element.is_bigint() == b.element.is_bigint();
    is_same
        .then_some(())
        .ok_or_else(|| cx.throw_type_error("Cannot mix BigInt and other types, use explicit conversions"))
}

/// <https://tc39.es/ecma262/#typedarray-species-create>
/// Whether the array's methods make arrays of its own kind, and no script can watch them find that out.
pub(super) fn has_original_species(cx: &mut Context, array: Typed) -> bool {
    let (_, constructor, prototype) = get_kind_info(array.element);
    let [constructor, prototype, parent] =
        [constructor, prototype, Intrinsic::TypedArray].map(|intrinsic| cx.get_intrinsic(intrinsic));
    let shape = Obj::from(array).get_shape();
    let species = WellKnownSymbol::Species.into_key(cx);
    (shape.prototype, shape.property_count) == (Some(prototype), 0)
        && !shape.has_flags(shape::ShapeFlags::DICTIONARY)
        && prototype.has_original(cx.keys.constructor)
        && constructor.get_stored_prototype() == Some(parent)
        && constructor.materialize(cx).get_named_attributes(species).is_none()
        && parent.has_original(species)
}

pub(super) fn species_create(cx: &mut Context, original: Typed, args: &[Value]) -> JsResult<Typed> {
    if let [length] = args
        && let Some(length @ 0..) = length.as_int()
        && has_original_species(cx, original)
    {
        return allocate(cx, None, original.element, length as u64);
    }
    let constructor = Obj::from(original).get_species_constructor(cx, get_kind_info(original.element).1)?;
    let array = create_with(cx, constructor.into(), args)?;
    require_same_content(cx, array, original).map(|()| array)
}

/// A copy of an array, with any element type of the same content.
pub(super) fn copy_converted(
    cx: &mut Context,
    source: Value,
    prototype: Option<Obj>,
    element: ElementType,
) -> JsResult<Typed> {
    let (source, length) = validate(cx, source)?;
    let array = allocate(cx, prototype, element, length as u64)?;
    require_same_content(cx, array, source)?;
    if element == source.element || element.is_bigint() {
        copy_bytes(array.get_contents(), source.get_contents());
    } else {
        array.convert_from(0, &source);
    }
    Ok(array)
}

/// Everything that `source` iterates, or else `source` itself, and its length.
fn as_list(cx: &mut Context, source: Value) -> JsResult<(Obj, u64)> {
    let mut values = ValueList::new();
    if cx.as_iterable_array(source).is_some() {
        let copy = object::Array::from_values(cx, &[]);
        copy.push_all(cx, source)?;
        return copy.get_array_like_length(cx).map(|length| (copy, length));
    } else if let Some(method) = source.get_method(cx, WellKnownSymbol::Iterator)? {
        let iterator = IteratorRecord::from_method(cx, source, method)?;
        while let Some(value) = iterator.step_value(cx)? {
            values.push(cx, value);
        }
    } else {
        let list = source.to_object(cx)?;
        return Ok((list, list.get_array_like_length(cx)?));
    }
    let length = values.len() as u64;
    Ok((object::Array::from_list(cx, values), length))
}

pub(super) fn write_list(cx: &mut Context, array: Typed, at: usize, list: Obj, length: u64) -> JsResult<()> {
    let has_numbers = list.get_elements_kind() <= object::ElementsKind::Number && !array.element.is_bigint();
    if let Some(store) = list.get_packed_elements(length as usize).filter(|_| has_numbers) {
        array.write_numbers(at, store.iter(0..length as usize).filter_map(Value::as_number));
        return Ok(());
    }
    for index in 0..length {
        list.get(cx, index).and_then(|value| array.set(cx, at + index as usize, value))?;
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-typedarray>
fn construct(cx: &mut Context, args: Args, element: ElementType) -> JsResult<Value> {
    let new_target = args.require_new(cx, get_kind_info(element).0)?;
    let source = args.get(0);
    // The `prototype` of the constructor itself is not writable.
    if let Some(length @ 0..) = source.as_int()
        && new_target == args.get_callee()
    {
        return allocate(cx, None, element, length as u64).map(Value::from);
    }
    let length = if source.is_object() { None } else { Some(source.to_index(cx, "Invalid typed array length")?) };
    let prototype = new_target.get_prototype_from_constructor(cx, get_kind_info(element).2)?;
    let array = if let Some(length) = length {
        allocate(cx, Some(prototype), element, length)?
    } else if let Some(buffer) = source.as_instance::<Buffer>() {
        let (offset, length) = resolve_offset_and_length(cx, buffer, element, args)?;
        TypedArray::create(cx, prototype, element, buffer, offset, length)
    } else if source.as_instance::<TypedArray>().is_some() {
        copy_converted(cx, source, Some(prototype), element)?
    } else {
        create_from_list(cx, Some(prototype), element, source)?
    };
    Ok(array.into())
}

/// Creates a typed array of the values of the iterable or array-like `source`.
fn create_from_list(cx: &mut Context, prototype: Option<Obj>, element: ElementType, source: Value) -> JsResult<Typed> {
    // Converting numbers runs no user code, so an array of them need not be copied first.
    let numbers = cx.as_iterable_array(source).zip(source.as_object()).filter(|(array, list)| {
        list.get_elements_kind() <= object::ElementsKind::Number
            && list.get_packed_elements(array.len() as usize).is_some()
    });
    let (list, length) = match numbers {
        Some((array, list)) => (list, array.len().into()),
        None => as_list(cx, source)?,
    };
    let array = allocate(cx, prototype, element, length)?;
    write_list(cx, array, 0, list, length).map(|()| array)
}

/// <https://tc39.es/ecma262/#sec-initializetypedarrayfromarraybuffer>
fn resolve_offset_and_length(
    cx: &mut Context,
    buffer: BufferRef,
    element: ElementType,
    args: Args,
) -> JsResult<(usize, Option<usize>)> {
    let size = element.get_size();
    let offset = number::saturate_to_usize(args.get(1).to_index(cx, "Invalid typed array offset")?);
    if !offset.is_multiple_of(size) {
        return Err(cx.throw_range_error(&format!(
            "start offset of {} should be a multiple of {size}",
            get_kind_info(element).0
        )));
    }
    let length = if args.get(2).is_undefined() {
        None
    } else {
        Some(number::saturate_to_usize(args.get(2).to_index(cx, "Invalid typed array length")?))
    };
    match (buffer::require_attached(cx, buffer)?.get_byte_length().checked_sub(offset), length) {
        (Some(capacity), Some(length)) if length <= capacity / size => Ok((offset, Some(length))),
        (Some(_), None) if buffer.max_length.is_some() => Ok((offset, None)),
        (Some(capacity), None) if capacity.is_multiple_of(size) => Ok((offset, Some(capacity / size))),
        _ => Err(cx.throw_range_error("Invalid typed array length")),
    }
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.from>
fn from(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    if !this.is_constructor() {
        return Err(cx.throw_type_mismatch("constructor", this, None));
    }
    let mapper = if args.get(1).is_undefined() { None } else { Some(args.get(1).require_callable(cx)?) };
    if mapper.is_none()
        && let Some(element) = this.as_object().and_then(|constructor| find_element_type(cx, constructor))
    {
        return create_from_list(cx, None, element, args.get(0)).map(Value::from);
    }
    let (list, length) = as_list(cx, args.get(0))?;
    let array = create_with(cx, this, &[length.into()])?;
    for index in 0..length {
        let value = list.get(cx, index)?;
        let value = mapper.map_or(Ok(value), |mapper| mapper.call(cx, args.get(2), &[value, index.into()]))?;
        array.set(cx, index as usize, value)?;
    }
    Ok(array.into())
}
