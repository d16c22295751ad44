//! Rust data to JavaScript values.

use super::{HANDLE, TRANSFERRED_HANDLE};
use crate::error::Caught;
use crate::scope::create_key;
use crate::{Error, Result};
use serde::ser::{self, Serialize};
use zipp_vm::object::Array;
use zipp_vm::object::typed::{Buffer, ElementType, TypedArray};
use zipp_vm::store::Bytes;
use zipp_vm::{BigInt, Context, Instance, Intrinsic, Obj, PropertyKey, Str, Value};

const MAX_SAFE_INTEGER: u64 = zipp_vm::number::MAX_SAFE_INTEGER as u64;

#[inline]
pub(crate) fn to_js<T: Serialize + ?Sized>(cx: &mut Context, data: &T) -> Result<Value> {
    let mut built = Built::default();
    data.serialize(Serializer { cx, built: &mut built })?;
    Ok(built.value)
}

pub(crate) fn new_string(cx: &mut Context, text: &str) -> Result<Str> {
    let is_too_long = |length| length > zipp_vm::string::MAX_LENGTH;
    let capacity = match is_too_long(text.len()) && is_too_long(text.encode_utf16().count()) {
        true => Err(cx.throw_string_too_long()),
        false => cx.reserve(text.len()),
    };
    capacity.catch_abrupt(cx).map(|()| cx.new_string(text))
}

#[derive(Default)]
struct Built {
    value: Value,
    /// What members are added to: the value, or the contents of its variant.
    container: Option<Obj>,
    /// The key of a map's next value.
    key: Option<PropertyKey>,
}

struct Serializer<'a> {
    cx: &'a mut Context,
    built: &'a mut Built,
}

impl Serializer<'_> {
    #[inline]
    fn set_result(self, value: impl Into<Value>) -> Result<()> {
        self.built.value = value.into();
        Ok(())
    }

    fn new_object(&mut self) -> Obj {
        let prototype = self.cx.get_intrinsic(Intrinsic::ObjectPrototype);
        Obj::create(self.cx, Some(prototype))
    }

    fn open(self, container: Obj) -> Result<Self> {
        (self.built.value, self.built.container) = (container.into(), Some(container));
        self.cx.poll().catch_abrupt(self.cx).map(|()| self)
    }

    /// Replaces the value with `{ [variant]: value }`.
    fn wrap_in_variant(mut self, variant: &str) -> Result<Self> {
        let (outer, key) = (self.new_object(), create_key(self.cx, variant)?);
        outer.create_data_property(self.cx, key, self.built.value).catch_abrupt(self.cx)?;
        self.built.value = outer.into();
        Ok(self)
    }

    fn get_container(&self) -> Obj {
        self.built.container.expect("it was opened")
    }

    fn push<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
        let item = to_js(self.cx, item)?;
        self.get_container().push(self.cx, item).catch_abrupt(self.cx)
    }

    fn define<T: Serialize + ?Sized>(&mut self, key: PropertyKey, value: &T) -> Result<()> {
        let value = to_js(self.cx, value)?;
        self.get_container().create_data_property(self.cx, key, value).catch_abrupt(self.cx)
    }

    fn add_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        create_key(self.cx, name).and_then(|key| self.define(key, value))
    }
}

macro_rules! always_numbers {
    ($($method:ident $type:ty => $wide:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            self.set_result(<$wide>::from(value))
        }
    )*};
}

impl ser::Serializer for Serializer<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    always_numbers!(
        serialize_i8 i8 => i32, serialize_i16 i16 => i32, serialize_i32 i32 => i32, serialize_f32 f32 => f64,
        serialize_u8 u8 => i32, serialize_u16 u16 => i32, serialize_u32 u32 => u32, serialize_f64 f64 => f64
    );

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.set_result(value)
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Result<()> {
        if value.unsigned_abs() <= MAX_SAFE_INTEGER {
            self.set_result(value)
        } else {
            self.serialize_i128(value.into())
        }
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Result<()> {
        if value <= MAX_SAFE_INTEGER { self.set_result(value) } else { self.serialize_i128(value.into()) }
    }

    fn serialize_i128(self, value: i128) -> Result<()> {
        let value = BigInt::create(self.cx, value);
        self.set_result(value)
    }

    fn serialize_u128(self, value: u128) -> Result<()> {
        let value = BigInt::create(self.cx, value);
        self.set_result(value)
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Result<()> {
        new_string(self.cx, text).and_then(|text| self.set_result(text))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        let cx = &mut *self.cx;
        cx.reserve(bytes.len()).catch_abrupt(cx)?;
        let [for_buffer, for_array] = [Intrinsic::ArrayBufferPrototype, Intrinsic::Uint8ArrayPrototype]
            .map(|intrinsic| cx.get_intrinsic(intrinsic));
        let buffer = Buffer::from_bytes(Bytes::new(cx, bytes.len(), false), bytes.len(), None);
        buffer.get_contents().iter().zip(bytes).for_each(|(to, &byte)| to.set(byte));
        let buffer = Instance::new(cx, for_buffer, buffer);
        let array = TypedArray::create(cx, for_array, ElementType::Uint8, buffer, 0, Some(bytes.len()));
        self.set_result(array)
    }

    fn serialize_none(self) -> Result<()> {
        self.set_result(Value::NULL)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.set_result(Value::UNDEFINED)
    }

    fn serialize_unit_struct(self, name: &'static str) -> Result<()> {
        let handle = (name == HANDLE).then(|| TRANSFERRED_HANDLE.take()).flatten();
        let value = handle.map_or(Ok(Value::UNDEFINED), |handle| handle.get_value(self.cx))?;
        self.set_result(value)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        self.serialize_map(None)?.add_field(variant, value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self> {
        let array = Array::from_values(self.cx, &[]);
        self.open(array)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Result<Self> {
        self.serialize_seq(None)?.wrap_in_variant(variant)
    }

    fn serialize_map(mut self, _: Option<usize>) -> Result<Self> {
        let object = self.new_object();
        self.open(object)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Result<Self> {
        self.serialize_map(None)?.wrap_in_variant(variant)
    }
}

/// Implements one of serde's traits for containers by one of the methods above.
macro_rules! containers {
    ($($trait:ident $method:ident($($name:ident)?) => $add:ident,)*) => {$(
        impl ser::$trait for Serializer<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<()> {
                self.$add($($name,)? value)
            }

            fn end(self) -> Result<()> {
                Ok(())
            }
        }
    )*};
}
containers! {
    SerializeSeq serialize_element() => push,
    SerializeTuple serialize_element() => push,
    SerializeTupleStruct serialize_field() => push,
    SerializeTupleVariant serialize_field() => push,
    SerializeStruct serialize_field(name) => add_field,
    SerializeStructVariant serialize_field(name) => add_field,
}

impl ser::SerializeMap for Serializer<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let key = to_js(self.cx, key)?;
        if key.is_object() {
            return Err(Error::from_conversion("a map's key must be a string, a number or a boolean"));
        }
        self.built.key = Some(key.to_property_key(self.cx).catch_abrupt(self.cx)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self.built.key.ok_or_else(|| Error::from_conversion("a map's value came before its key"))?;
        self.define(key, value)
    }

    fn end(self) -> Result<()> {
        Ok(())
    }
}
