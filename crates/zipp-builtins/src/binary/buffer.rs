//! ArrayBuffer and SharedArrayBuffer.

use crate::collections::SPECIES;
use zipp_vm::object::typed::{Buffer, TypedArray, copy_bytes};
use zipp_vm::*;

pub(super) type BufferRef = Gc<Instance<Buffer>>;

const MAX_BYTES: u64 = if usize::BITS < 64 { i32::MAX as u64 } else { 1 << 32 };
const INVALID_LENGTH: &str = "Array buffer allocation failed";

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("ArrayBuffer", 1, construct::<false>),
    &[&[
        Prop::prototype(Intrinsic::ArrayBufferPrototype),
        Prop::method("isView", 1, |_, _, args| {
            Ok((args.get(0).as_instance::<TypedArray>().is_some()
                || args.get(0).as_instance::<object::DataView>().is_some())
            .into())
        }),
        SPECIES,
    ]],
);

pub(super) static SHARED_CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("SharedArrayBuffer", 1, construct::<true>),
    &[&[Prop::prototype(Intrinsic::SharedArrayBufferPrototype), SPECIES]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[
    Kind::<false>::METHODS,
    &[
        Prop::getter("detached", |cx, this, _| Ok(require_receiver(cx, this, false)?.is_detached().into())),
        Prop::getter("immutable", |cx, this, _| Ok(require_receiver(cx, this, false)?.is_immutable.into())),
        Prop::method("transfer", 0, |cx, this, args| transfer(cx, this, args, true, false)),
        Prop::method("transferToFixedLength", 0, |cx, this, args| transfer(cx, this, args, false, false)),
        Prop::method("transferToImmutable", 0, |cx, this, args| transfer(cx, this, args, false, true)),
        Prop::method("sliceToImmutable", 2, slice_to_immutable),
    ],
]);

pub(super) static SHARED_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[Kind::<true>::METHODS]);

struct Kind<const SHARED: bool>;

impl<const SHARED: bool> Kind<SHARED> {
    const NAME: &str = if SHARED { "SharedArrayBuffer" } else { "ArrayBuffer" };
    const CONSTRUCTOR: Intrinsic = if SHARED { Intrinsic::SharedArrayBuffer } else { Intrinsic::ArrayBuffer };
    const METHODS: &[Prop] = &[
        Prop::constructor(Self::CONSTRUCTOR),
        Prop::getter("byteLength", |cx, this, _| Ok(require_receiver(cx, this, SHARED)?.get_byte_length().into())),
        Prop::getter("maxByteLength", |cx, this, _| {
            let buffer = require_receiver(cx, this, SHARED)?;
            Ok(buffer.max_length.filter(|_| !buffer.is_detached()).unwrap_or(buffer.get_byte_length()).into())
        }),
        Prop::getter(if SHARED { "growable" } else { "resizable" }, |cx, this, _| {
            Ok(require_receiver(cx, this, SHARED)?.max_length.is_some().into())
        }),
        Prop::method(if SHARED { "grow" } else { "resize" }, 1, resize::<SHARED>),
        Prop::method("slice", 2, slice::<SHARED>),
        Prop::tag(Self::NAME),
    ];
}

fn require_receiver(cx: &mut Context, this: Value, shared: bool) -> JsResult<BufferRef> {
    let buffer = this.as_instance::<Buffer>().filter(|buffer| buffer.get_shared_memory().is_some() == shared);
    buffer.ok_or_else(|| {
        cx.throw_type_mismatch(if shared { "SharedArrayBuffer" } else { "non-shared ArrayBuffer" }, this, None)
    })
}

pub(super) fn require_attached(cx: &mut Context, buffer: BufferRef) -> JsResult<BufferRef> {
    if buffer.is_detached() {
        Err(cx.throw_type_error("Cannot perform this operation on a detached ArrayBuffer"))
    } else {
        Ok(buffer)
    }
}

pub(super) fn require_mutable(cx: &mut Context, buffer: BufferRef) -> JsResult<()> {
    if buffer.is_immutable { Err(cx.throw_type_error("Cannot change an immutable ArrayBuffer")) } else { Ok(()) }
}

/// Throws a RangeError unless a buffer can have this `length` and `max_length`.
#[inline]
fn check_lengths(cx: &mut Context, length: u64, max_length: Option<u64>) -> JsResult<(usize, Option<usize>)> {
    let capacity = max_length.unwrap_or(length);
    if length > capacity || capacity > MAX_BYTES {
        return Err(cx.throw_range_error(INVALID_LENGTH));
    }
    Ok((length as usize, max_length.map(|max_length| max_length as usize)))
}

#[inline(always)]
fn allocate_storage(cx: &mut Context, length: u64, max_length: Option<u64>) -> JsResult<Buffer> {
    let (length, max_length) = check_lengths(cx, length, max_length)?;
    Buffer::new(cx, length, max_length)
}

#[inline(always)]
fn wrap_storage(cx: &mut Context, buffer: Buffer) -> BufferRef {
    let prototype = cx.get_intrinsic(Intrinsic::ArrayBufferPrototype);
    Instance::new(cx, prototype, buffer)
}

pub(super) fn allocate(cx: &mut Context, length: u64) -> JsResult<BufferRef> {
    allocate_storage(cx, length, None).map(|buffer| wrap_storage(cx, buffer))
}

fn construct<const SHARED: bool>(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let new_target = args.require_new(cx, Kind::<SHARED>::NAME)?;
    let length = args.get(0).to_index(cx, INVALID_LENGTH)?;
    let max = args.get(1).as_object().map(|options| options.get(cx, "maxByteLength")).transpose()?;
    let max = max.filter(|max| !max.is_undefined()).map(|max| max.to_index(cx, INVALID_LENGTH)).transpose()?;
    if max.is_some_and(|max| length > max) {
        return Err(cx.throw_range_error("Invalid array buffer max length"));
    }
    let default = if SHARED { Intrinsic::SharedArrayBufferPrototype } else { Intrinsic::ArrayBufferPrototype };
    let prototype = new_target.get_prototype_from_constructor(cx, default)?;
    let buffer = if SHARED {
        let (length, max_length) = check_lengths(cx, length, max)?;
        Buffer::new_shared(cx, length, max_length)?
    } else {
        allocate_storage(cx, length, max)?
    };
    Ok(Instance::new(cx, prototype, buffer).into())
}

fn resize<const SHARED: bool>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let buffer = require_receiver(cx, this, SHARED)?;
    if buffer.max_length.is_none() {
        return Err(cx.throw_type_error("The buffer has a fixed length"));
    }
    let length = number::saturate_to_usize(args.get(0).to_index(cx, "Invalid length parameter")?);
    if !require_attached(cx, buffer)?.resize(cx, length)? {
        return Err(cx.throw_range_error("Invalid length parameter"));
    }
    Ok(Value::UNDEFINED)
}

/// The start and the length that a method's first two arguments select.
pub(super) fn resolve_slice_range(cx: &mut Context, length: usize, args: &[Value]) -> JsResult<(usize, usize)> {
    let [start, end] = [0, 1].map(|index| args.get(index).copied().unwrap_or_default());
    let start = start.to_relative_index(cx, length as u64, 0)?;
    Ok((start as usize, end.to_relative_index(cx, length as u64, length as u64)?.saturating_sub(start) as usize))
}

fn slice<const SHARED: bool>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let buffer = require_receiver(cx, this, SHARED).and_then(|buffer| require_attached(cx, buffer))?;
    let (start, count) = resolve_slice_range(cx, buffer.get_byte_length(), &args)?;
    let constructor = Value::from(Obj::from(buffer).get_species_constructor(cx, Kind::<SHARED>::CONSTRUCTOR)?);
    let result = constructor.construct(cx, &[count.into()], None)?.into();
    let target = require_receiver(cx, result, SHARED).and_then(|target| require_attached(cx, target))?;
    if result == this || target.get_byte_length() < count || target.is_immutable {
        return Err(cx.throw_type_error("The species constructor returned an unsuitable buffer"));
    }
    copy_bytes(
        &target.get_contents()[..count],
        require_attached(cx, buffer)?.get_contents().get(start..).unwrap_or_default(),
    );
    Ok(result)
}

fn slice_to_immutable(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let buffer = require_receiver(cx, this, false).and_then(|buffer| require_attached(cx, buffer))?;
    let (start, count) = resolve_slice_range(cx, buffer.get_byte_length(), &args)?;
    if require_attached(cx, buffer)?.get_byte_length() < start + count {
        return Err(cx.throw_range_error("The buffer has shrunk"));
    }
    let mut copy = allocate_storage(cx, count as u64, None)?;
    copy.is_immutable = true;
    copy_bytes(copy.get_contents(), &buffer.get_contents()[start..]);
    Ok(wrap_storage(cx, copy).into())
}

/// <https://tc39.es/ecma262/#sec-arraybuffercopyanddetach>
fn transfer(cx: &mut Context, this: Value, args: Args, stays_resizable: bool, immutable: bool) -> JsResult<Value> {
    let buffer = require_receiver(cx, this, false)?;
    let length = if args.get(0).is_undefined() {
        buffer.get_byte_length() as u64
    } else {
        args.get(0).to_index(cx, INVALID_LENGTH)?
    };
    require_attached(cx, buffer).and_then(|buffer| require_mutable(cx, buffer))?;
    let max_length = buffer.max_length.filter(|_| stays_resizable);
    let (length, max_length) = check_lengths(cx, length, max_length.map(|max| max as u64))?;
    let mut storage = match buffer.try_move(cx, length, stays_resizable)? {
        Some(moved) => moved,
        None => {
            let copy = Buffer::new(cx, length, max_length)?;
            copy_bytes(copy.get_contents(), buffer.get_contents());
            copy
        }
    };
    storage.is_immutable = immutable;
    let copy = wrap_storage(cx, storage);
    Buffer::detach(cx, buffer);
    Ok(copy.into())
}
