//! The objects of options that Temporal and Intl take.

use zipp_vm::*;

/// Reads as `undefined` throughout if no object was passed.
#[derive(Clone, Copy, Default)]
pub struct OptionBag(pub Option<Obj>);

impl OptionBag {
    /// <https://tc39.es/ecma402/#sec-getoptionsobject>
    pub fn new(cx: &mut Context, value: Value) -> JsResult<OptionBag> {
        let is_valid = value.is_undefined() || value.is_object();
        is_valid
            .then(|| OptionBag(value.as_object()))
            .ok_or_else(|| cx.throw_type_error("The options must be an object"))
    }

    /// <https://tc39.es/ecma402/#sec-coerceoptionstoobject>
    pub fn coerce(cx: &mut Context, value: Value) -> JsResult<OptionBag> {
        (!value.is_undefined()).then(|| value.to_object(cx)).transpose().map(OptionBag)
    }

    pub fn get(self, cx: &mut Context, name: &str) -> JsResult<Option<Value>> {
        Ok(self.0.map(|object| object.get(cx, name)).transpose()?.filter(|value| !value.is_undefined()))
    }

    pub fn get_boolean(self, cx: &mut Context, name: &str) -> JsResult<Option<bool>> {
        Ok(self.get(cx, name)?.map(Value::to_boolean))
    }

    /// Reads a string, which is a `RangeError` unless `parse` takes it.
    pub fn get_string<T>(
        self,
        cx: &mut Context,
        name: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> JsResult<Option<T>> {
        let Some(value) = self.get(cx, name)? else { return Ok(None) };
        let text = value.to_string(cx)?.to_utf8(cx);
        parse(&text).map(Some).ok_or_else(|| throw_out_of_range(cx, name, &text))
    }

    pub fn get_enum(self, cx: &mut Context, name: &str, choices: &[&'static str]) -> JsResult<Option<&'static str>> {
        self.get_string(cx, name, |text| choices.iter().copied().find(|&choice| choice == text))
    }

    /// The first choice is the default.
    pub fn get_enum_or_default(self, cx: &mut Context, name: &str, choices: &[&'static str]) -> JsResult<&'static str> {
        Ok(self.get_enum(cx, name, choices)?.unwrap_or(choices[0]))
    }
}

pub fn throw_out_of_range(cx: &mut Context, name: &str, value: &str) -> Abrupt {
    cx.throw_range_error(&format!("Value {value} out of range for {name}"))
}
