//! The objects that wrap primitives.

use crate::*;

/// A Boolean, Number, String, Symbol or BigInt object.
#[derive(Trace)]
pub struct Wrapper {
    pub value: Value,
}

impl Data for Wrapper {
    const NAME: &'static str = "Wrapper";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&StringIndexes);
}

impl Wrapper {
    pub fn wrap(cx: &mut Context, prototype: Obj, value: Value) -> Obj {
        let object = Obj::from(Instance::new(cx, prototype, Wrapper { value }));
        if let Some(string) = value.as_string() {
            object.init(cx, cx.keys.length, string.len(), Attributes::empty());
        }
        object
    }
}

impl Str {
    pub(crate) fn get_own_property(self, cx: &mut Context, key: PropertyKey) -> Option<Property> {
        if key == cx.keys.length {
            return Some(Property::data(self.len(), Attributes::empty()));
        }
        let index = key.as_index()?;
        let unit = self.to_flat(cx).as_units().get(index as usize)?;
        Some(Property::data(Str::from_unit(cx, unit), Attributes::ENUMERABLE))
    }
}

struct StringIndexes;

fn get_wrapped_string(object: Obj) -> Option<Str> {
    object.as_instance::<Wrapper>()?.value.as_string()
}

impl Exotic for StringIndexes {
    fn is_ordinary_key(&self, key: PropertyKey) -> bool {
        key.as_index().is_none()
    }

    fn may_have_elements(&self, object: Obj) -> bool {
        get_wrapped_string(object).is_some_and(|string| !string.is_empty())
    }

    fn get_own_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(get_wrapped_string(object)
            .and_then(|string| string.get_own_property(cx, key))
            .or_else(|| object.ordinary_get_own_property(cx, key)))
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        object: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        match get_wrapped_string(object).and_then(|string| string.get_own_property(cx, key)) {
            Some(character) => Ok(descriptor.is_compatible(cx, false, Some(character))),
            None => object.ordinary_define_own_property(cx, key, descriptor),
        }
    }

    fn get_own_keys(&self, cx: &mut Context, object: Obj) -> JsResult<ValueList> {
        Ok(object.ordinary_own_keys(cx, get_wrapped_string(object).map_or(0, Str::len) as u32))
    }
}
