//! Values and errors, between host and guest.
//!
//! Data is copied. What cannot be copied out (a function, a promise or a symbol) becomes a [`Handle`], and a function
//! that is copied in calls the host's. The guest never gets an object of the host's.

use crate::access::ScopeBorrow;
use js_sys::{Array, ArrayBuffer, Function, Object, Reflect, Uint8Array};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;
use zipp_engine::{Error, Handle as Guest, Result, Scope};

const MAX_DEPTH: u32 = 200;
/// The maximum number of values in one copy. Shared objects are copied once per reference, so a copy can be
/// exponentially larger.
const MAX_VALUES: u32 = 1 << 24;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Object, js_name = entries)]
    fn get_entries(object: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Array, js_name = from)]
    fn get_items(iterable: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Array, js_name = isArray)]
    fn is_array(value: &JsValue) -> Result<bool, JsValue>;
    #[wasm_bindgen(catch, js_name = String)]
    fn get_text(value: &JsValue) -> Result<String, JsValue>;
}

/// Keeps a value of the guest's alive until `free` is called or the host collects the handle.
#[wasm_bindgen]
pub struct Handle(pub(crate) Guest);

#[wasm_bindgen]
impl Handle {
    /// Returns the result of `typeof` for the value.
    #[wasm_bindgen(getter, js_name = typeOf)]
    pub fn type_of(&self) -> String {
        self.0.type_of().into()
    }

    /// Another handle to the same value.
    #[wasm_bindgen(js_name = duplicateHandle)]
    pub fn duplicate(&self) -> Handle {
        Handle(self.0.clone())
    }
}

pub fn to_host_error(error: Error) -> JsValue {
    let (name, message) = match &error {
        Error::Thrown(exception) if exception.name.is_empty() => ("Error", exception.message.clone()),
        Error::Thrown(exception) => (&*exception.name, exception.message.clone()),
        Error::HeapLimit => ("HeapLimit", error.to_string()),
        Error::InstructionLimit => ("InstructionLimit", error.to_string()),
        Error::EvalLimit => ("EvalLimit", error.to_string()),
        Error::Pending => ("Pending", error.to_string()),
        Error::Conversion(_) | Error::WrongEngine => ("TypeError", error.to_string()),
        _ => ("Error", error.to_string()),
    };
    let thrown = js_sys::Error::new(&message);
    thrown.set_name(name);
    let stack = error.exception().map_or_else(|| format!("{name}: {message}"), |exception| format!("{exception:#}"));
    let _ = Reflect::set(&thrown, &"stack".into(), &stack.into());
    thrown.into()
}

pub fn to_guest_error(thrown: JsValue) -> Error {
    let text = |key: &str| Reflect::get(&thrown, &key.into()).ok()?.as_string();
    let message = text("message").or_else(|| get_text(&thrown).ok());
    Error::new(&text("name").unwrap_or_default(), message.unwrap_or_default())
}

/// One copy, in either direction.
struct Copier<'a, 'b> {
    scope: &'a mut Scope<'b>,
    values: u32,
}

pub fn copy_in(scope: &mut Scope<'_>, borrow: &ScopeBorrow, value: &JsValue) -> Result<Guest> {
    Copier { scope, values: 0 }.copy_in(borrow, value, 0)
}

pub fn copy_out(scope: &mut Scope<'_>, value: Guest) -> Result<JsValue> {
    Copier { scope, values: 0 }.copy_out(value, 0)
}

impl Copier<'_, '_> {
    fn count_value(&mut self, depth: u32) -> Result<()> {
        self.values += 1;
        match depth > MAX_DEPTH || self.values > MAX_VALUES {
            true => Err(Error::new("RangeError", "the value contains itself, or is too deep or too large to copy")),
            false => Ok(()),
        }
    }

    fn copy_in(&mut self, borrow: &ScopeBorrow, value: &JsValue, depth: u32) -> Result<Guest> {
        self.count_value(depth)?;
        if let Some(function) = value.dyn_ref::<Function>() {
            return create_host_function(self.scope, borrow.clone(), function.clone());
        }
        if !value.is_object() {
            return import_primitive(self.scope, value);
        }
        let call = |name: &str| {
            let method = Reflect::get(value, &name.into())?.dyn_into::<Function>().ok();
            method.map(|method| method.call0(value)).transpose()
        };
        if let Some(Ok(Handle(guest))) = call("duplicateHandle").map_err(to_guest_error)?.map(Handle::try_from_js_value)
        {
            return self.scope.read(&guest);
        }
        if value.is_instance_of::<Uint8Array>() || value.is_instance_of::<ArrayBuffer>() {
            return self.scope.create(Level::Bytes(Uint8Array::new(value).to_vec()));
        }
        if let Some(json) = call("toJSON").map_err(to_guest_error)? {
            return self.copy_in(borrow, &json, depth + 1);
        }
        let is_list = is_array(value).map_err(to_guest_error)? || ArrayBuffer::is_view(value);
        let is_list = is_list || value.is_instance_of::<js_sys::Set>();
        let is_map = value.is_instance_of::<js_sys::Map>();
        let members = if is_list || is_map { get_items(value) } else { get_entries(value) }.map_err(to_guest_error)?;
        let mut copy = |member: JsValue| self.copy_in(borrow, &member, depth + 1);
        if is_list {
            let items = members.iter().map(copy).collect::<Result<_>>()?;
            return self.scope.create(Level::Items(items));
        }
        let pairs = members.iter().map(Array::unchecked_from_js);
        let entries: Vec<_> =
            pairs.map(|pair: Array| Ok((copy(pair.get(0))?, copy(pair.get(1))?))).collect::<Result<_>>()?;
        if is_map { self.scope.create_map(entries) } else { self.scope.create(Level::Entries(entries)) }
    }

    fn copy_out(&mut self, value: Guest, depth: u32) -> Result<JsValue> {
        self.count_value(depth)?;
        let level = match value.type_of() {
            "undefined" => return Ok(JsValue::UNDEFINED),
            "bigint" => return self.scope.read::<i128>(&value).map(JsValue::from),
            "function" | "symbol" => return Ok(Handle(value).into()),
            "object" if self.is_thenable(&value)? => return Ok(Handle(value).into()),
            _ => self.scope.read(&value)?,
        };
        let is_map = self.scope.is_map(&value)?;
        let mut copy = |member| self.copy_out(member, depth + 1);
        match level {
            Level::Primitive(value) => Ok(value),
            Level::Bytes(bytes) => Ok(Uint8Array::from(&bytes[..]).into()),
            Level::Items(items) => items.into_iter().map(copy).collect::<Result<Array>>().map(JsValue::from),
            Level::Entries(entries) if is_map => {
                let map = js_sys::Map::new();
                for (key, value) in entries {
                    map.set(&copy(key)?, &copy(value)?);
                }
                Ok(map.into())
            }
            Level::Entries(entries) => {
                let pairs = entries.into_iter().map(|(key, value)| Ok(Array::of2(&copy(key)?, &copy(value)?)));
                Object::from_entries(&pairs.collect::<Result<Array>>()?.into())
                    .map(JsValue::from)
                    .map_err(to_guest_error)
            }
        }
    }

    fn is_thenable(&mut self, value: &Guest) -> Result<bool> {
        let is_null = self.scope.read::<Option<()>>(value)?.is_none();
        Ok(!is_null && self.scope.get::<Guest>(value, "then")?.type_of() == "function")
    }
}

fn import_primitive(scope: &mut Scope<'_>, value: &JsValue) -> Result<Guest> {
    match (value.as_f64(), value.as_string(), value.as_bool()) {
        (Some(number), ..) => scope.create(number),
        (_, Some(text), _) => scope.create(text),
        (.., Some(boolean)) => scope.create(boolean),
        _ if value.is_undefined() => scope.create(()),
        _ if value.is_null() => scope.create(None::<()>),
        _ if value.is_bigint()
            && let Ok(big) = i128::try_from(value.clone()) =>
        {
            scope.create(big)
        }
        _ => Err(Error::new("TypeError", "a symbol, or a BigInt of over 128 bits, cannot be copied")),
    }
}

fn create_host_function(scope: &mut Scope<'_>, borrow: ScopeBorrow, function: Function) -> Result<Guest> {
    let name = Reflect::get(&function, &"name".into()).ok().and_then(|name| name.as_string()).unwrap_or_default();
    scope.function(&name, move |scope, values: Vec<Guest>| {
        // This accounts for the host's frames, which take none of the stack that the engine measures.
        let padding = std::mem::MaybeUninit::<[u8; 1024]>::uninit();
        std::hint::black_box(&padding);
        let values = values.into_iter().map(|value| copy_out(scope, value)).collect::<Result<Array>>()?;
        let result = borrow.with_scope(scope, || Reflect::apply(&function, &JsValue::UNDEFINED, &values));
        copy_in(scope, &borrow, &result.map_err(to_guest_error)?)
    })
}

/// The outermost level of a value.
enum Level {
    Primitive(JsValue),
    Bytes(Vec<u8>),
    Items(Vec<Guest>),
    Entries(Vec<(Guest, Guest)>),
}

impl Serialize for Level {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Level::Primitive(_) => unreachable!("a primitive is copied in directly"),
            Level::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Level::Items(items) => serializer.collect_seq(items),
            Level::Entries(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Level, D::Error> {
        deserializer.deserialize_byte_buf(LevelVisitor)
    }
}

struct LevelVisitor;

impl<'de> Visitor<'de> for LevelVisitor {
    type Value = Level;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("data")
    }

    fn visit_unit<E>(self) -> Result<Level, E> {
        Ok(Level::Primitive(JsValue::NULL))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Level, E> {
        Ok(Level::Primitive(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Level, E> {
        Ok(Level::Primitive((value as f64).into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Level, E> {
        Ok(Level::Primitive(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Level, E> {
        Ok(Level::Primitive(value.into()))
    }

    fn visit_byte_buf<E>(self, bytes: Vec<u8>) -> Result<Level, E> {
        Ok(Level::Bytes(bytes))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Level, A::Error> {
        if items.size_hint() > Some(MAX_VALUES as usize) {
            return Err(serde::de::Error::custom("the array is too long to copy"));
        }
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Level::Items)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Level, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Level::Entries)
    }
}
