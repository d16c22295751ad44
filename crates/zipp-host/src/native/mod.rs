//! What every module written in Rust is made with: tables, conversions, classes and checked arguments.

mod argument;
mod bytes;
mod class;
pub mod errors;
#[cfg(target_arch = "x86_64")]
mod latin1;
mod singleton;

pub use argument::{Argument, MAX_SAFE_INTEGER};
pub use bytes::{MAX_BYTES, View, copy_to_array, decode_utf8, encode_utf8, new_bytes};
pub use class::Class;
pub use errors::{throw_coded, throw_invalid_type, throw_invalid_value, throw_out_of_range};
pub use singleton::{get_shared_function, get_singleton, set_singleton};
pub use zipp_vm::object::Array;
pub use zipp_vm::*;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// What a native function may give back.
pub trait IntoValue {
    fn into_value(self, cx: &mut Context) -> Value;
}

macro_rules! into_value {
    ($($($type:ty),+ => |$this:ident, $cx:pat_param| $value:expr;)*) => {$($(
        impl IntoValue for $type {
            #[inline]
            fn into_value(self, $cx: &mut Context) -> Value {
                let $this = self;
                $value
            }
        }
    )+)*};
}

into_value! {
    Value => |value, _| value;
    Obj, Str, bool, i32, u32, i64, u64, usize, f64 => |value, _| value.into();
    () => |_nothing, _| Value::UNDEFINED;
    &str, String, &String => |text, cx| cx.new_string(AsRef::<str>::as_ref(&text)).into();
    &Path, PathBuf => |path, cx| cx.new_string(&String::from_utf8_lossy(path.as_os_str().as_bytes())).into();
    ValueList => |list, cx| Array::from_list(cx, list).into();
}

impl<T> IntoValue for Gc<T> {
    fn into_value(self, _: &mut Context) -> Value {
        self.into()
    }
}

/// `None` is `undefined`.
impl<T: IntoValue> IntoValue for Option<T> {
    fn into_value(self, cx: &mut Context) -> Value {
        self.map_or(Value::UNDEFINED, |value| value.into_value(cx))
    }
}

/// An array. The items must not be cells, unless something else holds them.
pub fn create_array<T: IntoValue>(cx: &mut Context, items: impl IntoIterator<Item = T>) -> Value {
    let mut list = ValueList::new();
    for item in items {
        let item = item.into_value(cx);
        list.push(cx, item);
    }
    list.into_value(cx)
}

/// An enumerable function, whose body returns any [`IntoValue`] and may use `?`.
macro_rules! function {
    ($name:expr, $length:expr, |$cx:ident, $args:pat_param| $body:expr) => {
        function!($name, $length, |$cx, _, $args| $body)
    };
    ($name:expr, $length:expr, |$cx:ident, $this:pat_param, $args:pat_param| $body:expr) => {
        Prop::method($name, $length, code!(|$cx, $this, $args| $body)).with_attributes(Attributes::DEFAULT)
    };
}

macro_rules! code {
    (|$cx:ident, $this:pat_param, $args:pat_param| $body:expr) => {
        |$cx: &mut Context, $this: Value, $args: Args| {
            let result = $body;
            Ok(IntoValue::into_value(result, $cx))
        }
    };
}

macro_rules! getter {
    ($name:expr, |$cx:ident, $this:pat_param| $body:expr) => {
        Prop::getter($name, code!(|$cx, $this, _| $body)).with_attributes(ACCESSOR)
    };
}

/// An enumerable property whose value is made when it is first read, without running any JavaScript.
macro_rules! value {
    ($name:expr, |$cx:ident| $body:expr) => {
        Prop::lazy($name, |$cx| {
            let result = $body;
            IntoValue::into_value(result, $cx)
        })
        .with_attributes(Attributes::DEFAULT)
    };
}

/// A property whose value may take JavaScript to make, so it is an accessor until it is first used.
/// With a module's name, it is that module's export of the same name.
macro_rules! deferred {
    ($name:expr, |$cx:ident| $body:expr) => {
        Prop::accessor(
            $name,
            |$cx, this, _| {
                let result = $body;
                let value = IntoValue::into_value(result, $cx);
                $crate::native::cache_lazy_property($cx, this, $name, value)
            },
            |cx, this, args| $crate::native::cache_lazy_property(cx, this, $name, args.get(0)),
        )
        .with_attributes(ACCESSOR)
    };
    ($name:expr, $module:expr) => {
        deferred!($name, |cx| $crate::builtin::get_export(cx, $module, $name)?)
    };
}

macro_rules! object {
    ($cx:ident, $($key:expr => $value:expr),* $(,)?) => {{
        let object = Obj::new_plain($cx, [$($key),*].len());
        fill!($cx, object, $($key => $value),*);
        object
    }};
}

/// Adds properties to an object that lacks them.
macro_rules! fill {
    ($cx:ident, $object:expr, $($key:expr => $value:expr),* $(,)?) => {{$(
        let value = $value;
        let value = IntoValue::into_value(value, $cx);
        $object.init($cx, $key, value, Attributes::DEFAULT);
    )*}};
}

pub(crate) use {code, deferred, fill, function, getter, object, value};

pub const ACCESSOR: Attributes = Attributes::CONFIGURABLE.union(Attributes::ENUMERABLE);

pub fn cache_lazy_property(cx: &mut Context, holder: Value, name: &str, value: Value) -> JsResult<Value> {
    let (holder, key) = (holder.as_object().unwrap_or(cx.realm.get_global()), name.into_key(cx));
    let enumerable = holder.materialize(cx).get_named_attributes(key).is_none().then_some(true);
    let descriptor = Descriptor { enumerable, ..Property::data(value, Attributes::DEFAULT).into() };
    holder.define_own_property(cx, key, descriptor).map(|_| value)
}

pub fn create_object_with(cx: &mut Context, tables: &[&'static [Prop]]) -> Obj {
    let object = Obj::new_plain(cx, 0);
    object.define_all(cx, tables);
    object
}

/// Counts memory that `owner` holds outside the heap toward the heap's limit, in place of any earlier count.
/// A small amount is not recorded, since it is within a constant factor of the cell's own size.
#[inline]
pub fn account_owned_bytes<T>(cx: &mut Context, owner: Gc<T>, byte_count: usize) {
    const MIN_BYTE_COUNT: usize = 256;
    if byte_count >= MIN_BYTE_COUNT {
        let address = owner.get_address();
        cx.heap.set_external_range(owner, address..address, byte_count);
    }
}

pub fn get_class_name(value: Value) -> &'static str {
    value.as_object().and_then(Obj::get_class).map_or("", |class| class.name)
}

/// Returns the text of `units`, with lone surrogates replaced. ASCII is not copied.
pub fn borrow_text(units: Units<'_>) -> std::borrow::Cow<'_, str> {
    match units {
        Units::Latin1(units) => encoding_rs::mem::decode_latin1(units),
        Units::Utf16(units) => String::from_utf16_lossy(units).into(),
    }
}

/// `Object.keys`.
pub fn get_keys(cx: &mut Context, object: Obj) -> JsResult<ValueList> {
    let mut keys = ValueList::new();
    for key in object.get_own_keys(cx)?.iter().filter(|key| key.as_symbol().is_none()) {
        let key = key.to_property_key(cx)?;
        if object.get_own_property(cx, key)?.is_some_and(Property::is_enumerable) {
            let name = key.to_value(cx);
            keys.push(cx, name);
        }
    }
    Ok(keys)
}
