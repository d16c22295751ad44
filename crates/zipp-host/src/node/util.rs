//! The `util` module and `util.types`. What is only a protocol between functions is in `js/util.js`.

use crate::builtin;
use crate::native::errors::{SYSTEM_ERRORS, describe_errno};
use crate::native::*;
use zipp_console::InspectOptions;
use zipp_vm::function::{Closure, NativeFunction};
use zipp_vm::object::Wrapper;
use zipp_vm::object::typed::{Buffer, ElementType, TypedArray};

pub const EXPORTS: &[Prop] = &[
    function!("format", 0, |cx, args| zipp_console::format(cx, &args)
        .and_then(|text| decode_utf8(cx, text.as_bytes()))?),
    function!("formatWithOptions", 1, |cx, args| {
        let text = zipp_console::format_with(cx, args.get_rest(1), &|cx| {
            InspectOptions::get_current(cx)?.with_overrides(cx, args.get(0))
        })?;
        decode_utf8(cx, text.as_bytes())?
    }),
    value!("inspect", |cx| zipp_console::get_inspect_function(cx)),
    value!("types", |cx| builtin::require(cx, "util/types").ok()),
    value!("TextEncoder", |cx| super::text::TEXT_ENCODER.get_constructor(cx)),
    value!("TextDecoder", |cx| super::text::TEXT_DECODER.get_constructor(cx)),
    function!("inherits", 2, |cx, args| inherits(cx, args.get(0), args.get(1))?),
    function!("isArray", 1, |cx, args| args.get(0).is_array(cx)?),
    function!("_extend", 2, |cx, args| Value::from(cx.get_intrinsic(Intrinsic::Object)).invoke(cx, "assign", &args)?),
    function!("toUSVString", 1, |cx, args| args.get(0).coerce_to_string(cx)?),
    function!("stripVTControlCharacters", 1, |cx, args| zipp_console::strip_escapes(
        &args.get(0).require_text(cx, "str")?
    )
    .into_owned()),
    function!("getSystemErrorName", 1, |cx, args| describe_errno(args.get(0).to_int32(cx)?.wrapping_neg()).0),
    function!("getSystemErrorMessage", 1, |cx, args| describe_errno(args.get(0).to_int32(cx)?.wrapping_neg()).1),
    function!("getSystemErrorMap", 0, |cx, _| {
        let map = Value::from(Value::from(cx.get_intrinsic(Intrinsic::Map)).construct(cx, &[], None)?);
        for &(number, name, description) in SYSTEM_ERRORS {
            let entry = [(-number).into(), create_array(cx, [name, description])];
            map.invoke(cx, "set", &entry)?;
        }
        map
    }),
    deferred!("aborted", "internal/util"),
    deferred!("callbackify", "internal/util"),
    deferred!("convertProcessSignalToExitCode", "internal/util"),
    deferred!("_errnoException", "internal/util"),
    deferred!("_exceptionWithHostPort", "internal/util"),
    deferred!("diff", "internal/diff"),
    deferred!("debug", "internal/util"),
    deferred!("debuglog", "internal/util"),
    deferred!("deprecate", "internal/util"),
    deferred!("getCallSites", "internal/util"),
    deferred!("parseEnv", "internal/util"),
    deferred!("promisify", "internal/util"),
    deferred!("styleText", "internal/util"),
    deferred!("parseArgs", "internal/parse-args"),
    deferred!("isDeepStrictEqual", "internal/compare"),
];

fn inherits(cx: &mut Context, child: Value, parent: Value) -> JsResult<()> {
    let (child, parent) = (
        child.require_function(cx, "ctor")?.to_object(cx)?,
        parent.get_optional().ok_or_else(|| throw_invalid_type(cx, "superCtor", "of type function", parent))?,
    );
    let (inherited, key) = (parent.get(cx, "prototype")?, "super_".into_key(cx));
    let inherited = inherited
        .as_object()
        .ok_or_else(|| throw_invalid_type(cx, "superCtor.prototype", "of type object", inherited))?;
    child.define_or_throw(cx, key, Property::data(parent, Attributes::HIDDEN).into())?;
    child.get(cx, "prototype")?.to_object(cx)?.set_prototype_of(cx, Some(inherited)).map(drop)
}

macro_rules! tests {
    ($($name:literal => $test:expr,)*) => {
        pub const TYPES: &[Prop] = &[$(function!($name, 1, |cx, args| ($test as fn(Value) -> bool)(args.get(0)))),*];
    };
}

fn is_wrapper(value: Value, prototype: Intrinsic) -> bool {
    value.as_instance::<Wrapper>().is_some_and(|wrapper| wrapper.value.get_primitive_prototype() == Some(prototype))
}

fn is_instance(value: Value, element: ElementType) -> bool {
    value.as_instance::<TypedArray>().is_some_and(|array| array.element == element)
}

tests! {
    "isAnyArrayBuffer" => |value| get_class_name(value) == "ArrayBuffer",
    "isArgumentsObject" => |value| get_class_name(value) == "Arguments",
    "isArrayBuffer" => |value| value.as_instance::<Buffer>().is_some_and(|buffer| buffer.get_shared_memory().is_none()),
    "isArrayBufferView" => |value| matches!(get_class_name(value), "TypedArray" | "DataView"),
    "isAsyncFunction" => |value| value.downcast::<Closure>().is_some_and(|closure| closure.code.shared.info.signature.is_async),
    "isBigInt64Array" => |value| is_instance(value, ElementType::BigInt64),
    "isBigIntObject" => |value| is_wrapper(value, Intrinsic::BigIntPrototype),
    "isBigUint64Array" => |value| is_instance(value, ElementType::BigUint64),
    "isBooleanObject" => |value| is_wrapper(value, Intrinsic::BooleanPrototype),
    "isBoxedPrimitive" => |value| get_class_name(value) == "Wrapper",
    "isCryptoKey" => |value| get_class_name(value) == "CryptoKey",
    "isDataView" => |value| get_class_name(value) == "DataView",
    "isDate" => |value| get_class_name(value) == "Date",
    "isExternal" => |value| get_class_name(value) == "External",
    "isFloat16Array" => |value| is_instance(value, ElementType::Float16),
    "isFloat32Array" => |value| is_instance(value, ElementType::Float32),
    "isFloat64Array" => |value| is_instance(value, ElementType::Float64),
    "isGeneratorFunction" => |value| value.downcast::<Closure>().is_some_and(|closure| closure.code.shared.info.signature.is_generator),
    "isGeneratorObject" => |value| matches!(get_class_name(value), "Generator" | "AsyncGenerator"),
    "isInt16Array" => |value| is_instance(value, ElementType::Int16),
    "isInt32Array" => |value| is_instance(value, ElementType::Int32),
    "isInt8Array" => |value| is_instance(value, ElementType::Int8),
    "isKeyObject" => |value| get_class_name(value) == "KeyObject",
    "isMap" => |value| get_class_name(value) == "Map",
    "isMapIterator" => |value| get_class_name(value) == "Map Iterator",
    "isModuleNamespaceObject" => |value| get_class_name(value) == "Module",
    "isNativeError" => |value| get_class_name(value) == "Error",
    "isNumberObject" => |value| is_wrapper(value, Intrinsic::NumberPrototype),
    "isPromise" => |value| get_class_name(value) == "Promise",
    "isProxy" => |value| get_class_name(value) == "Proxy",
    "isRegExp" => |value| get_class_name(value) == "RegExp",
    "isSet" => |value| get_class_name(value) == "Set",
    "isSetIterator" => |value| get_class_name(value) == "Set Iterator",
    "isSharedArrayBuffer" => |value| value.as_instance::<Buffer>().is_some_and(|buffer| buffer.get_shared_memory().is_some()),
    "isStringObject" => |value| is_wrapper(value, Intrinsic::StringPrototype),
    "isSymbolObject" => |value| is_wrapper(value, Intrinsic::SymbolPrototype),
    "isTypedArray" => |value| get_class_name(value) == "TypedArray",
    "isUint16Array" => |value| is_instance(value, ElementType::Uint16),
    "isUint32Array" => |value| is_instance(value, ElementType::Uint32),
    "isUint8Array" => |value| is_instance(value, ElementType::Uint8),
    "isUint8ClampedArray" => |value| is_instance(value, ElementType::Uint8Clamped),
    "isWeakMap" => |value| get_class_name(value) == "WeakMap",
    "isWeakSet" => |value| get_class_name(value) == "WeakSet",
}

/// What the modules in JavaScript need of the engine.
pub const INTERNAL: &[Prop] = &[
    function!("isOneByteString", 1, |cx, args| matches!(
        args.get(0).require_string(cx, "content")?.to_flat(cx).as_units(),
        Units::Latin1(_)
    )),
    // Whether an own property is an accessor whose getter is native, as that of a lazily loaded export is.
    function!("isLazyProperty", 2, |cx, args| {
        let key = args.get(1).to_property_key(cx)?;
        let accessor = args.get(0).to_object(cx)?.get_own_property(cx, key)?.and_then(|own| own.as_accessor());
        accessor.is_some_and(|pair| {
            [pair.getter, pair.setter].iter().all(|half| half.downcast::<NativeFunction>().is_some())
        })
    }),
    function!("getNonIndexKeys", 1, |cx, args| {
        let object = args.get(0).to_object(cx)?;
        let mut names = ValueList::new();
        // An exotic array is a proxy, whose keys come from its handler.
        let is_proxy = get_class_name(args.get(0)) == "Proxy";
        let keys = if is_proxy { object.get_own_keys(cx)? } else { object.ordinary_own_keys(cx, 0) };
        for &key in keys.iter() {
            if key.to_property_key(cx)?.as_index().is_none() {
                names.push(cx, key);
            }
        }
        names
    }),
    function!("heapLimit", 0, |cx, _| cx.options.max_heap),
    function!("displayWidth", 1, |cx, args| zipp_console::get_display_width(&args.get(0).coerce_to_string(cx)?)),
    function!("sourceLine", 1, |cx, _| crate::stack::get_calling_line(cx)),
];
