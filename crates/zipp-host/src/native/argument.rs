//! Reading a native function's arguments as Node does.

use super::*;

/// Checks of arguments, which fail with Node's errors. `name` is the argument's.
pub trait Argument: Copy {
    fn require_string(self, cx: &mut Context, name: &str) -> JsResult<Str>;
    fn require_text(self, cx: &mut Context, name: &str) -> JsResult<String>;
    fn require_boolean(self, cx: &mut Context, name: &str) -> JsResult<bool>;
    fn require_function(self, cx: &mut Context, name: &str) -> JsResult<Value>;
    fn require_integer(self, cx: &mut Context, name: &str, range: std::ops::RangeInclusive<i64>) -> JsResult<i64>;
    /// A property of an options object, which may itself be absent.
    fn get_option(self, cx: &mut Context, name: &str) -> JsResult<Value>;
    fn get_boolean_option(self, cx: &mut Context, name: &str) -> JsResult<bool>;
    /// `String(value)`, without the exception for symbols.
    fn coerce_to_string(self, cx: &mut Context) -> JsResult<String>;
    fn get_string_list(self, cx: &mut Context) -> JsResult<Vec<String>>;
    /// `None` for `undefined` and `null`.
    fn get_optional(self) -> Option<Value>;
}

pub const MAX_SAFE_INTEGER: i64 = number::MAX_SAFE_INTEGER as i64;

impl Argument for Value {
    fn require_string(self, cx: &mut Context, name: &str) -> JsResult<Str> {
        self.as_string().ok_or_else(|| throw_invalid_type(cx, name, "of type string", self))
    }

    fn require_text(self, cx: &mut Context, name: &str) -> JsResult<String> {
        self.require_string(cx, name).map(|text| text.to_utf8(cx))
    }

    fn require_boolean(self, cx: &mut Context, name: &str) -> JsResult<bool> {
        match self {
            Value::TRUE | Value::FALSE => Ok(self == Value::TRUE),
            _ => Err(throw_invalid_type(cx, name, "of type boolean", self)),
        }
    }

    fn require_function(self, cx: &mut Context, name: &str) -> JsResult<Value> {
        if self.is_callable() { Ok(self) } else { Err(throw_invalid_type(cx, name, "of type function", self)) }
    }

    fn require_integer(self, cx: &mut Context, name: &str, range: std::ops::RangeInclusive<i64>) -> JsResult<i64> {
        match self.as_number() {
            None => Err(throw_invalid_type(cx, name, "of type number", self)),
            Some(number) if number.fract() != 0.0 => Err(throw_out_of_range(cx, name, "an integer", self)),
            Some(number) if range.contains(&(number as i64)) => Ok(number as i64),
            Some(_) => Err(throw_out_of_range(cx, name, &format!(">= {} && <= {}", range.start(), range.end()), self)),
        }
    }

    fn get_option(self, cx: &mut Context, name: &str) -> JsResult<Value> {
        self.as_object().map_or(Ok(Value::UNDEFINED), |options| options.get(cx, name))
    }

    fn get_boolean_option(self, cx: &mut Context, name: &str) -> JsResult<bool> {
        self.get_option(cx, name).map(Value::to_boolean)
    }

    fn coerce_to_string(self, cx: &mut Context) -> JsResult<String> {
        self.to_string(cx).map(|text| text.to_utf8(cx))
    }

    fn get_string_list(self, cx: &mut Context) -> JsResult<Vec<String>> {
        self.get_optional()
            .map_or(Ok(Vec::new()), |list| list.to_list(cx)?.iter().map(|item| item.coerce_to_string(cx)).collect())
    }

    fn get_optional(self) -> Option<Value> {
        (!self.is_nullish()).then_some(self)
    }
}
