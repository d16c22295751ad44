//! The specification's type conversions.

use crate::number::MAX_SAFE_INTEGER;
use crate::object::Wrapper;
use crate::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

impl Value {
    #[inline]
    pub fn to_boolean(self) -> bool {
        if let Some(boolean) = self.as_bool() {
            return boolean;
        }
        match self.unpack() {
            Unpacked::Undefined | Unpacked::Null | Unpacked::Bool(_) => false,
            Unpacked::Number(number) => number.abs() > 0.0,
            Unpacked::String(string) => !string.is_empty(),
            Unpacked::Symbol(_) => true,
            Unpacked::BigInt(big) => !big.value.is_zero(),
            Unpacked::Object(object) => object.get_kind() != CellKind::Undetectable,
        }
    }

    #[inline]
    pub fn to_primitive(self, cx: &mut Context, hint: Hint) -> JsResult<Value> {
        self.as_object().map_or(Ok(self), |object| object.to_primitive(cx, hint))
    }

    #[inline]
    pub fn to_number(self, cx: &mut Context) -> JsResult<f64> {
        self.as_number().map_or_else(|| self.convert_to_number(cx), Ok)
    }

    fn convert_to_number(self, cx: &mut Context) -> JsResult<f64> {
        match self.try_parse_short_integer() {
            Some(int) => Ok(int.into()),
            None => self.convert_any_to_number(cx),
        }
    }

    /// Returns the value of a flat string of at most nine decimal digits.
    #[inline(always)]
    pub fn try_parse_short_integer(self) -> Option<i32> {
        number::parse_short_integer(self.as_string()?.try_get_flat()?.as_units())
    }

    #[inline(never)]
    fn convert_any_to_number(self, cx: &mut Context) -> JsResult<f64> {
        match self.unpack() {
            Unpacked::Undefined => Ok(f64::NAN),
            Unpacked::Null => Ok(0.0),
            Unpacked::Bool(boolean) => Ok(boolean.into()),
            Unpacked::Number(number) => Ok(number),
            Unpacked::String(string) => Ok(number::parse(string.to_flat(cx).as_units())),
            Unpacked::Symbol(_) => Err(cx.throw_type_error("Cannot convert a Symbol value to a number")),
            Unpacked::BigInt(_) => Err(cx.throw_type_error("Cannot convert a BigInt value to a number")),
            Unpacked::Object(object) => object.to_primitive(cx, Hint::Number)?.to_number(cx),
        }
    }

    pub fn to_numeric(self, cx: &mut Context) -> JsResult<Value> {
        let primitive = self.to_primitive(cx, Hint::Number)?;
        if primitive.as_bigint().is_some() { Ok(primitive) } else { primitive.to_number(cx).map(Value::from_number) }
    }

    /// <https://tc39.es/ecma262/#sec-tobigint>
    pub fn to_bigint(self, cx: &mut Context) -> JsResult<Gc<BigInt>> {
        let primitive = self.to_primitive(cx, Hint::Number)?;
        let converted = match primitive.unpack() {
            Unpacked::BigInt(big) => return Ok(big),
            Unpacked::Bool(boolean) => Some(boolean.into()),
            Unpacked::String(string) => bigint::parse(string.to_flat(cx).as_units()),
            _ => None,
        };
        let Some(converted) = converted else {
            let kind =
                if primitive.is_string() { Intrinsic::SyntaxErrorPrototype } else { Intrinsic::TypeErrorPrototype };
            let message = format!("Cannot convert {} to a BigInt", primitive.to_display_string(cx));
            return Err(cx.throw_new(kind, &message));
        };
        BigInt::create(cx, converted).to_bigint(cx)
    }

    #[inline]
    pub fn to_int32(self, cx: &mut Context) -> JsResult<i32> {
        self.as_int().map_or_else(|| self.to_number(cx).map(|n| number::to_int32(n)), Ok)
    }

    #[inline]
    pub fn to_uint32(self, cx: &mut Context) -> JsResult<u32> {
        self.to_int32(cx).map(|int| int as u32)
    }

    #[inline]
    pub fn to_integer_or_infinity(self, cx: &mut Context) -> JsResult<f64> {
        match self.as_int() {
            Some(int) => Ok(int.into()),
            None => self.to_number(cx).map(|number| if number.is_nan() { 0.0 } else { number.trunc() + 0.0 }),
        }
    }

    #[inline]
    pub fn to_length(self, cx: &mut Context) -> JsResult<u64> {
        if let Some(int) = self.as_int() {
            return Ok(int.max(0) as u64);
        }
        self.to_integer_or_infinity(cx).map(|length| length.min(MAX_SAFE_INTEGER) as u64)
    }

    /// <https://tc39.es/ecma262/#sec-toindex>. `message` is that of the RangeError.
    pub fn to_index(self, cx: &mut Context, message: &str) -> JsResult<u64> {
        let index = self.to_integer_or_infinity(cx)?;
        if (0.0..=MAX_SAFE_INTEGER).contains(&index) { Ok(index as u64) } else { Err(cx.throw_range_error(message)) }
    }

    /// An index argument that counts from the end if it is negative, clamped to `0..=length`.
    #[inline]
    pub fn to_relative_index(self, cx: &mut Context, length: u64, if_undefined: u64) -> JsResult<u64> {
        if self.is_undefined() {
            return Ok(if_undefined);
        }
        if let Some(int) = self.as_int() {
            return Ok(if int < 0 { length.saturating_add_signed(int.into()) } else { length.min(int as u64) });
        }
        let offset = self.to_integer_or_infinity(cx)?;
        Ok((if offset < 0.0 { length as f64 + offset } else { offset } as u64).min(length))
    }

    #[inline]
    pub fn to_string(self, cx: &mut Context) -> JsResult<Str> {
        self.as_string().map_or_else(|| self.convert_to_string(cx), Ok)
    }

    fn convert_to_string(self, cx: &mut Context) -> JsResult<Str> {
        match self.as_int() {
            Some(int) => Ok(number::to_string(cx, int.into())),
            None => self.convert_non_int32_to_string(cx),
        }
    }

    #[inline(never)]
    fn convert_non_int32_to_string(self, cx: &mut Context) -> JsResult<Str> {
        match self.unpack() {
            Unpacked::Undefined => Ok(cx.keys.type_names[zipp_bytecode::TypeName::Undefined as usize]),
            Unpacked::Null => Ok(cx.keys.literals[0]),
            Unpacked::Bool(boolean) => Ok(cx.keys.literals[1 + usize::from(boolean)]),
            Unpacked::Number(number) => Ok(number::to_string(cx, number)),
            Unpacked::String(string) => Ok(string),
            Unpacked::Symbol(_) => Err(cx.throw_type_error("Cannot convert a Symbol value to a string")),
            Unpacked::BigInt(big) => {
                crate::bigint::format_in_radix(cx, &big.value, 10).map(|text| cx.new_string(&text))
            }
            Unpacked::Object(object) => object.to_primitive(cx, Hint::String)?.to_string(cx),
        }
    }

    #[inline]
    pub fn to_property_key(self, cx: &mut Context) -> JsResult<PropertyKey> {
        if let Some(index @ 0..) = self.as_int() {
            return Ok(PropertyKey::from_index(index as u32));
        }
        match self.as_string() {
            Some(string) => Ok(string.into_key(cx)),
            None if self.as_symbol().is_some() => Ok(PropertyKey(self)),
            // Searches and scans often read just before an array's start.
            None if self == Value::from_int32(-1) => Ok(cx.keys.minus_one),
            None if self.is_undefined() => {
                Ok(PropertyKey(cx.keys.type_names[zipp_bytecode::TypeName::Undefined as usize].into()))
            }
            None => self.convert_to_key(cx),
        }
    }

    /// The key for a string that is one already, and that cannot be an index.
    #[inline]
    pub fn as_existing_key(self) -> Option<PropertyKey> {
        let first = self.as_string().filter(|text| text.is_atom())?.try_get_flat()?.as_units().get(0)?;
        (!(0x30..=0x39).contains(&first)).then_some(PropertyKey(self))
    }

    fn convert_to_key(self, cx: &mut Context) -> JsResult<PropertyKey> {
        let primitive = self.to_primitive(cx, Hint::String)?;
        match primitive.unpack() {
            Unpacked::Symbol(symbol) => Ok(symbol.into_key(cx)),
            Unpacked::Number(number) if f64::from(number as u32) == number => Ok((number as u64).into_key(cx)),
            _ => Ok(primitive.to_string(cx)?.into_key(cx)),
        }
    }

    /// The prototype that a primitive's properties come from.
    pub fn get_primitive_prototype(self) -> Option<Intrinsic> {
        match self.unpack() {
            Unpacked::Undefined | Unpacked::Null | Unpacked::Object(_) => None,
            Unpacked::Bool(_) => Some(Intrinsic::BooleanPrototype),
            Unpacked::Number(_) => Some(Intrinsic::NumberPrototype),
            Unpacked::String(_) => Some(Intrinsic::StringPrototype),
            Unpacked::Symbol(_) => Some(Intrinsic::SymbolPrototype),
            Unpacked::BigInt(_) => Some(Intrinsic::BigIntPrototype),
        }
    }

    #[inline]
    pub fn to_object(self, cx: &mut Context) -> JsResult<Obj> {
        if let Some(object) = self.as_object() {
            return Ok(object);
        }
        let Some(prototype) = self.get_primitive_prototype() else {
            return Err(cx.throw_type_error("Cannot convert undefined or null to object"));
        };
        let prototype = cx.get_intrinsic(prototype);
        Ok(Wrapper::wrap(cx, prototype, self))
    }

    /// The value as error messages show it. Runs no user code.
    pub fn to_display_string(self, cx: &mut Context) -> String {
        match self.unpack() {
            Unpacked::Symbol(symbol) => {
                format!("Symbol({})", symbol.description.map(|text| text.to_utf8(cx)).unwrap_or_default())
            }
            Unpacked::Object(object) => {
                format!("#<{}>", object.get_constructor_name(cx).as_deref().unwrap_or("Object"))
            }
            _ => self.to_string(cx).map(|string| string.to_utf8(cx)).unwrap_or_default(),
        }
    }
}

impl Obj {
    fn to_primitive(self, cx: &mut Context, hint: Hint) -> JsResult<Value> {
        let Some(method) = Value::from(self).get_method(cx, WellKnownSymbol::ToPrimitive)? else {
            return self.ordinary_to_primitive(cx, hint);
        };
        let name = cx.keys.hint_names[hint as usize];
        let result = method.call(cx, self.into(), &[name.into()])?;
        if result.is_object() {
            Err(cx.throw_type_error("Cannot convert object to primitive value"))
        } else {
            Ok(result)
        }
    }

    /// <https://tc39.es/ecma262/#sec-ordinarytoprimitive>
    pub fn ordinary_to_primitive(self, cx: &mut Context, hint: Hint) -> JsResult<Value> {
        let value_of = cx.keys.value_of;
        let to_string = cx.keys.to_string;
        for key in if hint == Hint::String { [to_string, value_of] } else { [value_of, to_string] } {
            let method = Value::from(self).get_cached(cx, key)?;
            if method.is_callable() {
                let result = method.call(cx, self.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(cx.throw_type_error("Cannot convert object to primitive value"))
    }
}
