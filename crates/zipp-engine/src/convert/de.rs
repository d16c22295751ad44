//! JavaScript values to Rust data.

use super::{HANDLE, TRANSFERRED_HANDLE};
use crate::error::Caught;
use crate::{Error, Handle, Result};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, Unexpected, Visitor};
use std::marker::PhantomData;
use zipp_vm::object::typed::{Buffer, ElementType, TypedArray, read_bytes};
use zipp_vm::{BigInt, Context, Obj, Unpacked, Value, ValueList};

#[inline]
pub(crate) fn from_js<T: DeserializeOwned>(cx: &mut Context, value: Value) -> Result<T> {
    read(cx, value, false, PhantomData)
}

#[inline]
fn read<'de, S: DeserializeSeed<'de>>(cx: &mut Context, value: Value, is_key: bool, seed: S) -> Result<S::Value> {
    with_deserializer(cx, value, is_key, |deserializer| seed.deserialize(deserializer))
}

#[inline]
fn with_deserializer<T>(cx: &mut Context, value: Value, is_key: bool, run: impl FnOnce(Deserializer) -> T) -> T {
    let result = run(Deserializer { cx, value, is_key });
    value.as_cell().into_iter().for_each(zipp_heap::keep_alive);
    result
}

struct Deserializer<'a> {
    cx: &'a mut Context,
    value: Value,
    /// The value is a property's name, which may spell a number.
    is_key: bool,
}

fn visit_number<'de, V: Visitor<'de>>(number: f64, visitor: V) -> Result<V::Value> {
    let integer = number as i64;
    let is_exact = (integer as f64).to_bits() == number.to_bits() && integer.unsigned_abs() < 1 << 53;
    if is_exact { visitor.visit_i64(integer) } else { visitor.visit_f64(number) }
}

fn visit_bigint<'de, V: Visitor<'de>>(BigInt { value, .. }: &BigInt, visitor: V) -> Result<V::Value> {
    match (i64::try_from(value), u64::try_from(value), i128::try_from(value), u128::try_from(value)) {
        (Ok(value), ..) => visitor.visit_i64(value),
        (_, Ok(value), ..) => visitor.visit_u64(value),
        (.., Ok(value), _) => visitor.visit_i128(value),
        (.., Ok(value)) => visitor.visit_u128(value),
        _ => Err(Error::invalid_value(Unexpected::Other("a BigInt of over 128 bits"), &visitor)),
    }
}

fn get_bytes(value: Value) -> Option<Vec<u8>> {
    let array = value.as_instance::<TypedArray>().filter(|array| array.element == ElementType::Uint8);
    let of_array = array.map(|array| read_bytes(array.get_contents(), <[u8]>::to_vec));
    of_array.or_else(|| value.as_instance::<Buffer>().map(|buffer| read_bytes(buffer.get_contents(), <[u8]>::to_vec)))
}

pub(crate) fn is_map(value: Value) -> bool {
    value.as_object().and_then(|object| object.get_class()).is_some_and(|class| class.name == "Map")
}

fn visit_object<'de, V: Visitor<'de>>(cx: &mut Context, object: Obj, visitor: V) -> Result<V::Value> {
    let (value, class) = (Value::from(object), object.get_class().map_or("", |class| class.name));
    cx.poll().catch_abrupt(cx)?;
    if value.is_callable() {
        return Err(Error::invalid_type(Unexpected::Other("function"), &visitor));
    }
    if let Some(array) = value.as_instance::<TypedArray>() {
        return visit_items(cx, object, array.get_length().unwrap_or(0) as u64, visitor);
    }
    if value.is_array(cx).catch_abrupt(cx)? {
        let length = object.get_array_like_length(cx).catch_abrupt(cx)?;
        return visit_items(cx, object, length, visitor);
    }
    if let Some(bytes) = get_bytes(value) {
        return visitor.visit_byte_buf(bytes);
    }
    if class == "Set" {
        let items = zipp_vm::object::Array::from_values(cx, &[]);
        items.push_all(cx, value).catch_abrupt(cx)?;
        return visit_object(cx, items, visitor);
    }
    let mut entries = Entries::from_object(cx, object, is_map(value))?;
    visitor.visit_map(&mut entries)
}

fn visit_items<'de, V: Visitor<'de>>(cx: &mut Context, list: Obj, length: u64, visitor: V) -> Result<V::Value> {
    // A sparse array can be far longer than the heap, and its copy would not be sparse.
    if length > cx.options.max_heap as u64 || length > 1 << 28 && list.as_array().is_some() {
        return Err(Error::invalid_length(length as usize, &"an array that fits in memory"));
    }
    let mut items = Items { cx, list, indexes: 0..length };
    let result = visitor.visit_seq(&mut items)?;
    if items.indexes.is_empty() { Ok(result) } else { Err(Error::invalid_length(length as usize, &"fewer elements")) }
}

impl Deserializer<'_> {
    #[inline]
    fn deserialize_integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Some(int) = self.value.as_int() {
            return visitor.visit_i64(int.into());
        }
        let name = self.value.as_string().filter(|_| self.is_key).map(|name| name.to_utf8(self.cx));
        let integer = self.value.as_number().filter(|number| number.fract() == 0.0 && number.abs() < i128::MAX as f64);
        match integer.map(|number| number as i128).or_else(|| name?.parse().ok()) {
            Some(integer) if let Ok(small) = integer.try_into() => visitor.visit_i64(small),
            Some(integer) if let Ok(small) = integer.try_into() => visitor.visit_u64(small),
            Some(integer) => visitor.visit_i128(integer),
            None => de::Deserializer::deserialize_any(self, visitor),
        }
    }

    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.unpack() {
            Unpacked::Undefined => visitor.visit_unit(),
            Unpacked::Null => visitor.visit_unit(),
            Unpacked::Bool(value) => visitor.visit_bool(value),
            Unpacked::Number(number) => visit_number(number, visitor),
            Unpacked::String(text) => visitor.visit_string(text.to_utf8(self.cx)),
            Unpacked::BigInt(big) => visit_bigint(&big, visitor),
            Unpacked::Symbol(_) => Err(Error::invalid_type(Unexpected::Other("symbol"), &visitor)),
            Unpacked::Object(object) => visit_object(self.cx, object, visitor),
        }
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.deserialize_integer(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Deserializer { cx, mut value, .. } = self;
        if let Some(object) = value.as_object() {
            let method = object.get(cx, "toJSON").catch_abrupt(cx)?;
            if method.is_callable() {
                value = method.call(cx, value, &[]).catch_abrupt(cx)?;
            }
        }
        with_deserializer(cx, value, false, |deserializer| deserializer.visit(visitor))
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.as_number() {
            Some(number) => visitor.visit_f64(number),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let name = self.value.as_string().filter(|_| self.is_key).map(|name| name.to_utf8(self.cx));
        match self.value.as_bool().or_else(|| name?.parse().ok()) {
            Some(value) => visitor.visit_bool(value),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match get_bytes(self.value) {
            Some(bytes) => visitor.visit_byte_buf(bytes),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value.is_nullish() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name == HANDLE {
            TRANSFERRED_HANDLE.set(Some(Handle::new(self.cx, self.value)));
        }
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &'static [&'static str], visitor: V) -> Result<V::Value> {
        if let Some(name) = self.value.as_string() {
            return visitor.visit_enum(name.to_utf8(self.cx).into_deserializer());
        }
        let Some(object) = self.value.as_object() else { return self.visit(visitor) };
        self.cx.poll().catch_abrupt(self.cx)?;
        let mut entries = Entries::from_object(self.cx, object, false)?;
        match entries.list.len() {
            1 => visitor.visit_enum(de::value::MapAccessDeserializer::new(&mut entries)),
            count => Err(Error::invalid_length(count, &"an object with one property, the variant")),
        }
    }

    serde::forward_to_deserialize_any! { f32 char str string seq tuple tuple_struct map struct identifier }
}

struct Items<'a> {
    cx: &'a mut Context,
    list: Obj,
    indexes: std::ops::Range<u64>,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(index) = self.indexes.next() else { return Ok(None) };
        let item = self.cx.poll().and_then(|()| self.list.get(self.cx, index)).catch_abrupt(self.cx)?;
        read(self.cx, item, false, seed).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        self.indexes.size_hint().1
    }
}

struct Entries<'a> {
    cx: &'a mut Context,
    /// `None` for a `Map`.
    object: Option<Obj>,
    /// The object's keys, or the map's keys and values in turn.
    list: ValueList,
    next: usize,
}

impl<'a> Entries<'a> {
    fn from_object(cx: &'a mut Context, object: Obj, is_map: bool) -> Result<Self> {
        let mut list = if is_map { ValueList::new() } else { object.get_enumerable_keys(cx).catch_abrupt(cx)? };
        if is_map {
            let mut add = |cx: &mut Context, entry: Value, index: u64| entry.get(cx, index).map(|v| list.push(cx, v));
            cx.iterate(object.into(), |cx, entry| add(cx, entry, 0).and_then(|()| add(cx, entry, 1)))
                .catch_abrupt(cx)?;
        }
        Ok(Entries { cx, object: (!is_map).then_some(object), list, next: 0 })
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(&key) = self.list.get(self.next) else { return Ok(None) };
        self.next += if self.object.is_some() { 1 } else { 2 };
        let key = if self.object.is_some() { key.to_string(self.cx).catch_abrupt(self.cx)?.into() } else { key };
        read(self.cx, key, self.object.is_some(), seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let last = self.list.get(self.next.wrapping_sub(1)).copied();
        let (cx, last) = (&mut *self.cx, last.ok_or_else(|| Error::custom("a map's value was read before its key"))?);
        let Some(object) = self.object else { return read(cx, last, false, seed) };
        let value = last.to_property_key(cx).and_then(|key| object.get(cx, key)).catch_abrupt(cx)?;
        read(cx, value, false, seed)
    }
}
