//! <https://tc39.es/ecma262/#sec-dataview-objects>

use super::buffer::{require_attached, require_mutable};
use std::cell::Cell;
use zipp_vm::function::BuiltinId;
use zipp_vm::object::DataView;
use zipp_vm::object::typed::{Buffer, ElementType};
use zipp_vm::object::typed::{load_bits, store_bits};
use zipp_vm::*;

const OUT_OF_BOUNDS: &str = "Offset is outside the bounds of the DataView";

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("DataView", 1, construct),
    &[&[Prop::prototype(Intrinsic::DataViewPrototype)]],
);

macro_rules! accessors {
    ($($element:ident)*) => {
        &[$(
            Prop::method(concat!("get", stringify!($element)), 1, |cx, this, args| get(cx, this, args, ElementType::$element))
                .with_builtin_id(BuiltinId::ViewGet(ElementType::$element)),
            Prop::method(concat!("set", stringify!($element)), 2, |cx, this, args| set(cx, this, args, ElementType::$element))
                .with_builtin_id(BuiltinId::ViewSet(ElementType::$element)),
        )*]
    };
}

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[
    &[
        Prop::constructor(Intrinsic::DataView),
        Prop::getter("buffer", |cx, this, _| Ok(this.require_instance::<DataView>(cx)?.buffer.into())),
        Prop::getter("byteLength", |cx, this, _| {
            Ok(this.require_instance::<DataView>(cx).and_then(|view| get_contents(&view, cx).map(<[_]>::len))?.into())
        }),
        Prop::getter("byteOffset", |cx, this, _| {
            this.require_instance::<DataView>(cx).and_then(|view| get_contents(&view, cx).map(|_| view.offset.into()))
        }),
        Prop::tag("DataView"),
    ],
    accessors!(Int8 Uint8 Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64),
]);

fn get_contents<'v>(view: &'v DataView, cx: &mut Context) -> JsResult<&'v [Cell<u8>]> {
    view.get_bytes().ok_or_else(|| cx.throw_type_error("The DataView is detached or out of bounds"))
}

#[inline]
fn get_element_bytes<'v>(
    view: &'v DataView,
    cx: &mut Context,
    index: u64,
    element: ElementType,
) -> JsResult<&'v [Cell<u8>]> {
    let index = number::saturate_to_usize(index);
    get_contents(view, cx)?.get(index..index + element.get_size()).ok_or_else(|| cx.throw_range_error(OUT_OF_BOUNDS))
}

fn check_bounds(view: &DataView, cx: &mut Context) -> JsResult<()> {
    require_attached(cx, view.buffer)?;
    view.get_bytes().map(drop).ok_or_else(|| cx.throw_range_error("The DataView is outside the bounds of the buffer"))
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let new_target = args.require_new(cx, "DataView")?;
    let buffer = args.get(0).require_instance::<Buffer>(cx)?;
    let mut view = DataView::new(buffer, number::saturate_to_usize(args.get(1).to_index(cx, OUT_OF_BOUNDS)?), None);
    check_bounds(&view, cx)?;
    if !args.get(2).is_undefined() {
        let available = buffer.get_byte_length() - view.offset;
        if *view.length.insert(number::saturate_to_usize(args.get(2).to_index(cx, "Invalid DataView length")?))
            > available
        {
            return Err(cx.throw_range_error("Invalid DataView length"));
        }
    }
    let prototype = new_target.get_prototype_from_constructor(cx, Intrinsic::DataViewPrototype)?;
    check_bounds(&view, cx).map(|()| view.into_object(cx, prototype).into())
}

#[inline(always)]
fn apply_endianness(bits: u64, element: ElementType, little_endian: Value) -> u64 {
    if little_endian.to_boolean() { bits } else { bits.swap_bytes() >> (64 - 8 * element.get_size()) }
}

#[inline(always)]
fn get(cx: &mut Context, this: Value, args: Args, element: ElementType) -> JsResult<Value> {
    let view = this.require_instance::<DataView>(cx)?;
    let index = args.get(0).to_index(cx, OUT_OF_BOUNDS)?;
    let bits = load_bits(get_element_bytes(&view, cx, index, element)?);
    Ok(element.decode(cx, apply_endianness(bits, element, args.get(1))))
}

#[inline(always)]
fn set(cx: &mut Context, this: Value, args: Args, element: ElementType) -> JsResult<Value> {
    let view = this.require_instance::<DataView>(cx)?;
    require_mutable(cx, view.buffer)?;
    let index = args.get(0).to_index(cx, OUT_OF_BOUNDS)?;
    let bits = element.encode(cx, args.get(1))?;
    store_bits(get_element_bytes(&view, cx, index, element)?, apply_endianness(bits, element, args.get(2)));
    Ok(Value::UNDEFINED)
}
