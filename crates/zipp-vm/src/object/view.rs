//! The layout of a `DataView`.

use super::typed::Buffer;
use super::{Class, Data, Instance, Obj};
use crate::{Context, Trace};
use zipp_heap::Gc;

#[derive(Trace)]
#[repr(C)]
pub struct DataView {
    /// The bytes that compiled code may access while the buffer is attached. The range is empty for a resizable or
    /// immutable buffer.
    // It points into the bytes of `buffer`, and is not used after that is detached.
    #[trace(unsafe_skip)]
    data: *mut u8,
    fixed_length: u32,
    pub buffer: Gc<Instance<Buffer>>,
    pub offset: usize,
    /// The length in bytes, or `None` if the view tracks the buffer's length.
    pub length: Option<usize>,
}

impl Data for DataView {
    const NAME: &'static str = "DataView";
}

impl DataView {
    pub const DATA_OFFSET: usize = Instance::<DataView>::DATA_OFFSET + std::mem::offset_of!(DataView, data);
    pub const LENGTH_OFFSET: usize = Instance::<DataView>::DATA_OFFSET + std::mem::offset_of!(DataView, fixed_length);
    pub const BUFFER_OFFSET: usize = Instance::<DataView>::DATA_OFFSET + std::mem::offset_of!(DataView, buffer);

    pub fn new(buffer: Gc<Instance<Buffer>>, offset: usize, length: Option<usize>) -> DataView {
        DataView { data: std::ptr::null_mut(), fixed_length: 0, buffer, offset, length }
    }

    #[inline(never)]
    pub fn into_object(mut self, cx: &mut Context, prototype: Obj) -> Obj {
        let bytes = self
            .get_bytes()
            .filter(|_| self.buffer.max_length.is_none() && !self.buffer.is_immutable)
            .unwrap_or_default();
        (self.data, self.fixed_length) = (bytes.as_ptr().cast_mut().cast(), bytes.len().min(i32::MAX as usize) as u32);
        Instance::new(cx, prototype, self).into()
    }

    #[inline(never)]
    pub fn get_class() -> &'static Class {
        Instance::<DataView>::get_static_class()
    }

    #[inline]
    pub fn get_bytes(&self) -> Option<&[std::cell::Cell<u8>]> {
        let rest = self.buffer.get_contents().get(self.offset..).filter(|_| !self.buffer.is_detached())?;
        rest.get(..self.length.unwrap_or(rest.len()))
    }
}
