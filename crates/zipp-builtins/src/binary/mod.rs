//! Buffers, typed arrays and DataView.

mod atomics;
mod buffer;
mod codec;
mod typed;
mod typed_methods;
mod view;

use zipp_vm::*;

pub(crate) const GLOBALS: &[Prop] = typed::GLOBALS;

pub(crate) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    Some(match intrinsic {
        Intrinsic::ArrayBuffer => &buffer::CONSTRUCTOR,
        Intrinsic::ArrayBufferPrototype => &buffer::PROTOTYPE,
        Intrinsic::SharedArrayBuffer => &buffer::SHARED_CONSTRUCTOR,
        Intrinsic::SharedArrayBufferPrototype => &buffer::SHARED_PROTOTYPE,
        Intrinsic::Atomics => &atomics::ATOMICS,
        Intrinsic::DataView => &view::CONSTRUCTOR,
        Intrinsic::DataViewPrototype => &view::PROTOTYPE,
        Intrinsic::TypedArray => &typed::CONSTRUCTOR,
        Intrinsic::TypedArrayPrototype => &typed_methods::PROTOTYPE,
        Intrinsic::TypedArrayValues => &typed_methods::VALUES,
        _ => return typed::get_spec(intrinsic),
    })
}
