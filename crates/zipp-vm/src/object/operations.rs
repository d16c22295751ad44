//! The specification's operations on objects: <https://tc39.es/ecma262/#sec-operations-on-objects>.

use super::{ElementsKind, Obj};
use crate::function::Closure;
use crate::shape::{Shape, ShapeFlags};
use crate::*;

/// The maximum number of arguments in a call from an array-like object.
pub(crate) const MAX_ARGUMENTS: u64 = 1 << 22;

impl Obj {
    #[inline]
    pub fn get(self, cx: &mut Context, key: impl IntoKey) -> JsResult<Value> {
        let key = key.into_key(cx);
        let found = match key.as_index() {
            Some(index) => self
                .get_dense_element(index as usize)
                .or_else(|| self.has_no_elements_in_chain(cx).then_some(Value::EMPTY)),
            None => self.try_get_plain(key),
        };
        found.map_or_else(
            || self.get_with_receiver(cx, key, self.into()),
            |value| Ok(value.to_option().unwrap_or_default()),
        )
    }

    /// Assigns `value` to `key`, and throws a TypeError if the assignment fails.
    pub fn set(self, cx: &mut Context, key: impl IntoKey, value: impl Into<Value>) -> JsResult<()> {
        let key = key.into_key(cx);
        Value::from(self).put(cx, key, value.into(), true)
    }

    pub fn has_own_property(self, cx: &mut Context, key: PropertyKey) -> JsResult<bool> {
        if key.as_index().is_none() && self.get_exotic_for_key(key).is_none() {
            return Ok(self.get_named_attributes(key).is_some());
        }
        self.get_own_property(cx, key).map(|property| property.is_some())
    }

    /// Adds the absent property `key` to a new, extensible, ordinary object.
    pub fn init(self, cx: &mut Context, key: impl IntoKey, value: impl Into<Value>, attributes: Attributes) {
        let value = value.into();
        let key = key.into_key(cx);
        match key.as_index() {
            Some(index) => self.put_element(cx, index, Property::data(value, attributes)),
            None => self.add_named(cx, key, Property::data(value, attributes)),
        }
    }

    pub fn try_create_data_property(self, cx: &mut Context, key: PropertyKey, value: Value) -> JsResult<bool> {
        if self.get_elements_kind().is_writable_array()
            && self.as_array().is_some_and(|array| key.as_index() == Some(array.len()) && array.len() < 1 << 26)
        {
            return self.push(cx, value).map(|()| true);
        }
        if key.as_index().is_none() && self.try_overwrite_plain(cx, key, value) {
            return Ok(true);
        }
        let is_plain = match key.as_index() {
            Some(_) => self.get_elements_kind().is_writable_array() || self.get_elements_kind() == ElementsKind::Dense,
            None => self.can_grow() && self.get_named_attributes(key).is_none(),
        };
        if is_plain && self.get_exotic_for_key(key).is_none() {
            self.init(cx, key, value, Attributes::DEFAULT);
            return Ok(true);
        }
        self.define_own_property(cx, key, Property::data(value, Attributes::DEFAULT).into())
    }

    /// <https://tc39.es/ecma262/#sec-createdatapropertyorthrow>
    pub fn create_data_property(self, cx: &mut Context, key: impl IntoKey, value: impl Into<Value>) -> JsResult<()> {
        let value = value.into();
        let key = key.into_key(cx);
        if self.try_create_data_property(cx, key, value)? { Ok(()) } else { Err(self.throw_cannot_define(cx, key)) }
    }

    pub fn define_or_throw(self, cx: &mut Context, key: PropertyKey, descriptor: Descriptor) -> JsResult<()> {
        if self.define_own_property(cx, key, descriptor)? { Ok(()) } else { Err(self.throw_cannot_define(cx, key)) }
    }

    fn throw_cannot_define(self, cx: &mut Context, key: PropertyKey) -> Abrupt {
        let name = key.to_display_string(cx);
        match self.can_grow() || self.ordinary_get_own_property(cx, key).is_some() {
            true => cx.throw_type_error(&format!("Cannot redefine property: {name}")),
            false => cx.throw_type_error(&format!("Cannot define property {name}, object is not extensible")),
        }
    }

    pub fn delete_or_throw(self, cx: &mut Context, key: impl IntoKey) -> JsResult<()> {
        let key = key.into_key(cx);
        if self.delete(cx, key)? {
            return Ok(());
        }
        let message = format!(
            "Cannot delete property '{}' of {}",
            key.to_display_string(cx),
            Value::from(self).to_display_string(cx)
        );
        Err(cx.throw_type_error(&message))
    }

    #[inline]
    pub fn get_array_like_length(self, cx: &mut Context) -> JsResult<u64> {
        match self.as_array() {
            Some(array) => Ok(array.len().into()),
            None => self.get(cx, cx.keys.length)?.to_length(cx),
        }
    }

    /// Returns the first stored property of this name on the prototype chain. Runs no user code.
    pub fn peek_property(self, cx: &mut Context, key: PropertyKey) -> Option<Property> {
        std::iter::successors(Some(self), |object| object.get_stored_prototype())
            .find_map(|object| object.ordinary_get_own_property(cx, key))
    }

    /// Returns the name of the object's constructor, if it can be found without running user code.
    pub fn get_constructor_name(self, cx: &mut Context) -> Option<String> {
        let constructor = self.peek_property(cx, cx.keys.constructor)?.value.as_object()?;
        constructor
            .peek_property(cx, cx.keys.name)?
            .value
            .as_string()
            .filter(|name| !name.is_empty())
            .map(|name| name.to_utf8(cx))
    }

    /// <https://tc39.es/ecma262/#sec-copydataproperties>
    pub fn copy_data_properties(self, cx: &mut Context, source: Value, excluded: &[Value]) -> JsResult<()> {
        if source.is_nullish() {
            return Ok(());
        }
        let source = source.to_object(cx)?;
        if self.try_copy_with_elements(cx, source, excluded)? {
            return Ok(());
        }
        let predicate = |key: PropertyKey| !excluded.contains(&key.to_compact_value());
        source.for_each_enumerable(cx, predicate, |cx, key, value| {
            // A shape has a child for a key only if it lacks that key.
            let shape = self.get_shape();
            match shape.is_record.then(|| Shape::find_transition(cx, shape, key, Attributes::DEFAULT)).flatten() {
                Some(child) => self.transition_to(cx, child, value),
                None => self.create_data_property(cx, key, value)?,
            }
            Ok(())
        })
    }

    /// If `source` is a large plain dictionary, copies its table to this empty plain object. Returns whether it did.
    fn try_copy_dictionary(self, cx: &mut Context, source: Obj) -> bool {
        let is_large = source.get_dictionary().is_some_and(|table| table.get_count() > super::MAX_RECORD_PROPERTIES);
        let Some(table) = is_large.then(|| source.get_plain_dictionary()).flatten() else { return false };
        self.convert_to_dictionary(cx, 0);
        self.0.store.set(self.0, Some(table.copy(cx).0));
        true
    }

    /// Implements `Object.assign` for one `source`.
    pub fn assign_from(self, cx: &mut Context, source: Obj) -> JsResult<()> {
        let shape = self.get_shape();
        let inherited = cx.get_intrinsic(Intrinsic::ObjectPrototype);
        let prototype_key = cx.keys.proto;
        let is_plain = |object: Obj| object.get_shape().is_record && object.get_stored_prototype() == Some(inherited);
        if is_plain(self)
            && shape.property_count == 0
            && !self.has_elements()
            && source.get_named_attributes(prototype_key).is_none()
            && inherited.has_no_store_interceptors(cx)
            && (self.try_copy_fields(cx, source) || self.try_copy_dictionary(cx, source))
        {
            return Ok(());
        }
        // With no named property in `source` and no inherited element, assigning is the same as defining.
        let has_only_elements = source.has_elements() && source.count_named() == 0;
        if has_only_elements && self.has_no_elements_in_chain(cx) && self.try_copy_elements(cx, source) {
            return Ok(());
        }
        source.for_each_enumerable(
            cx,
            |_| true,
            |cx, key, value| {
                // A shape has a child for a key only if it lacks that key.
                let is_new = |cx: &Context| Shape::find_transition(cx, self.get_shape(), key, Attributes::DEFAULT);
                if is_plain(self)
                    && key != prototype_key
                    && inherited.has_no_store_interceptors(cx)
                    && let Some(child) = is_new(cx)
                {
                    self.transition_to(cx, child, value);
                    return Ok(());
                }
                self.set_cached(cx, key, value)
            },
        )
    }

    /// Returns whether a prototype has no accessor or read-only property, apart from `__proto__`.
    #[inline]
    fn has_no_store_interceptors(self, cx: &Context) -> bool {
        let known = &self.get_shape().has_no_store_interceptors;
        if !known.get()
            && self.get_shape().has_flags(ShapeFlags::WATCHED)
            && let Some(table) = self.get_dictionary()
        {
            known.set(
                table
                    .iter_entries()
                    .all(|entry| table.get_key(entry) == cx.keys.proto || table.get(entry).is_writable()),
            );
        }
        known.get()
    }

    /// Allocates `{ ...source }`, with inline capacity for about `properties` properties.
    pub(crate) fn from_spread(cx: &mut Context, source: Value, properties: usize) -> JsResult<Obj> {
        let is_plain = |source: &Obj| {
            source.get_shape().is_record
                && !source.has_elements()
                && usize::from(source.get_shape().property_count) + 4 >= properties
                && source.get_stored_prototype() == cx.realm.get_existing_intrinsic(Intrinsic::ObjectPrototype)
        };
        if let Some(source) = source.as_object().filter(is_plain) {
            return Ok(source.copy_record(cx));
        }
        let copy = Obj::new_plain(cx, properties + 4);
        if source.as_object().is_some_and(|source| copy.try_copy_dictionary(cx, source)) {
            return Ok(copy);
        }
        let count = source.as_object().and_then(Obj::get_dictionary).map_or(0, |table| table.get_count());
        if count > super::MAX_RECORD_PROPERTIES {
            copy.convert_to_dictionary(cx, count + properties);
        }
        copy.copy_data_properties(cx, source, &[]).map(|()| copy)
    }

    /// <https://tc39.es/ecma262/#sec-speciesconstructor>
    pub fn get_species_constructor(self, cx: &mut Context, default: Intrinsic) -> JsResult<Obj> {
        let species = match Value::from(self).get_cached(cx, cx.keys.constructor)? {
            Value::UNDEFINED => Value::UNDEFINED,
            constructor if constructor.is_object() => constructor.get(cx, WellKnownSymbol::Species)?,
            _ => return Err(cx.throw_type_error("The .constructor property is not an object")),
        };
        match species.as_object() {
            _ if species.is_nullish() => Ok(cx.get_intrinsic(default)),
            Some(constructor) if species.is_constructor() => Ok(constructor),
            _ => Err(cx.throw_type_error("object.constructor[Symbol.species] is not a constructor")),
        }
    }

    /// One step of a walk along a prototype chain. Proxies can make a chain endless, so `exotic_count` limits them.
    #[inline]
    pub fn get_next_in_chain(self, cx: &mut Context, exotic_count: &mut u32) -> JsResult<Option<Obj>> {
        const MAX_EXOTIC_COUNT: u32 = 100 * 1024;
        *exotic_count += u32::from(self.get_exotic().is_some());
        if *exotic_count > MAX_EXOTIC_COUNT {
            return Err(cx.throw_range_error("Maximum call stack size exceeded"));
        }
        self.get_prototype_of(cx)
    }

    /// Returns whether `prototype` is on this object's chain.
    #[inline]
    pub fn inherits_from(mut self, cx: &mut Context, prototype: Obj) -> JsResult<bool> {
        let mut exotic_count = 0;
        while let Some(next) = self.get_next_in_chain(cx, &mut exotic_count)? {
            if next == prototype {
                return Ok(true);
            }
            self = next;
        }
        Ok(false)
    }
}

impl Value {
    /// <https://tc39.es/ecma262/#sec-getv>
    pub fn get(self, cx: &mut Context, key: impl IntoKey) -> JsResult<Value> {
        let key = key.into_key(cx);
        if let Some(object) = self.as_object() {
            return object.get(cx, key);
        }
        if let Some(property) = self.as_string().and_then(|string| string.get_own_property(cx, key)) {
            return Ok(property.value);
        }
        match self.get_primitive_prototype() {
            Some(prototype) => cx.get_intrinsic(prototype).get_with_receiver(cx, key, self),
            None => Err(self.throw_cannot_access(cx, key.to_compact_value(), false)),
        }
    }

    /// Throws the TypeError for reading or writing `key` of `null` or `undefined`.
    pub(crate) fn throw_cannot_access(self, cx: &mut Context, key: Value, writing: bool) -> Abrupt {
        let (verb, doing) = if writing { ("set", "setting") } else { ("read", "reading") };
        let message = format!(
            "Cannot {verb} properties of {} ({doing} '{}')",
            self.to_display_string(cx),
            key.to_display_string(cx)
        );
        cx.throw_type_error(&message)
    }

    /// <https://tc39.es/ecma262/#sec-putvalue>
    pub fn put(self, cx: &mut Context, key: PropertyKey, value: Value, strict: bool) -> JsResult<()> {
        if let Some(object) = self.as_object().filter(|_| key.as_index().is_none()) {
            if object.try_overwrite_plain(cx, key, value) {
                return Ok(());
            }
            if object.can_grow() && object.try_get_plain(key) == Some(Value::EMPTY) {
                object.add_named(cx, key, Property::data(value, Attributes::DEFAULT));
                return Ok(());
            }
        }
        if self.is_nullish() {
            return Err(self.throw_cannot_access(cx, key.to_compact_value(), true));
        }
        let object = self.to_object(cx)?;
        if object.set_with_receiver(cx, key, value, self)? || !strict {
            Ok(())
        } else {
            Err(self.throw_cannot_assign(cx, object, key))
        }
    }

    pub fn throw_cannot_assign(self, cx: &mut Context, object: Obj, key: PropertyKey) -> Abrupt {
        let name = key.to_display_string(cx);
        let target = self.to_display_string(cx);
        let kind = self.get_type_name().as_str();
        let message = match object.peek_property(cx, key) {
            Some(found) if found.as_accessor().is_some() => {
                format!("Cannot set property {name} of {target} which has only a getter")
            }
            None if !self.is_object() => format!("Cannot create property '{name}' on {kind} '{target}'"),
            None if !object.can_grow() => format!("Cannot add property {name}, object is not extensible"),
            _ => format!("Cannot assign to read only property '{name}' of {kind} '{target}'"),
        };
        cx.throw_type_error(&message)
    }

    /// <https://tc39.es/ecma262/#sec-getmethod>
    pub fn get_method(self, cx: &mut Context, key: impl IntoKey) -> JsResult<Option<Value>> {
        let method = self.get_cached(cx, key)?;
        if method.is_nullish() { Ok(None) } else { method.require_callable(cx).map(Some) }
    }

    pub fn invoke(self, cx: &mut Context, key: impl IntoKey, args: &[Value]) -> JsResult<Value> {
        self.get(cx, key)?.call(cx, self, args)
    }

    /// Calls this function with the elements of an array-like object.
    ///
    /// The caller must not hold unrooted values across this call; see [`Context::with_roots`].
    pub fn apply(self, cx: &mut Context, this: Value, list: Value) -> JsResult<Value> {
        const FEW: usize = 8;
        let few = list.downcast::<super::Array>().map(|array| array.len() as usize).filter(|&length| length <= FEW);
        if let Some((length, store)) =
            few.and_then(|length| Some((length, list.as_object()?.get_packed_elements(length)?)))
        {
            let args: [Value; FEW] = std::array::from_fn(|index| store.try_get(index).unwrap_or_default());
            return cx.with_roots(&(), |cx| self.call(cx, this, &args[..length]));
        }
        list.to_list(cx).and_then(|args| cx.with_roots(&args, |cx| self.call(cx, this, &args)))
    }

    /// <https://tc39.es/ecma262/#sec-isarray>
    pub fn is_array(self, cx: &mut Context) -> JsResult<bool> {
        let mut next = self.as_object();
        while let Some((object, exotic)) = next.and_then(|object| Some((object, object.get_exotic()?))) {
            next = exotic.get_target(cx, object)?;
        }
        Ok(next.is_some_and(|object| object.as_array().is_some()))
    }

    /// <https://tc39.es/ecma262/#sec-createlistfromarraylike>
    pub fn to_list(self, cx: &mut Context) -> JsResult<ValueList> {
        let Some(object) = self.as_object() else {
            return Err(cx.throw_type_error("CreateListFromArrayLike called on non-object"));
        };
        let length = object.get_array_like_length(cx)?;
        if length > MAX_ARGUMENTS {
            return Err(cx.throw_range_error("Too many arguments"));
        }
        if let Some(store) = object.get_packed_elements(length as usize) {
            return Ok(ValueList::from_range(cx, store, 0..length as usize));
        }
        let mut list = ValueList::with_capacity(cx, length as usize)?;
        for index in 0..length {
            object.get(cx, index).map(|value| list.push(cx, value))?;
        }
        Ok(list)
    }

    /// <https://tc39.es/ecma262/#sec-instanceofoperator>
    pub fn instance_of(self, cx: &mut Context, constructor: Value) -> JsResult<bool> {
        let method = if constructor.is_object() {
            constructor.get_cached(cx, WellKnownSymbol::HasInstance)?
        } else {
            Value::UNDEFINED
        };
        match () {
            () if method.get_builtin_id() == Some(BuiltinId::HasInstance) => self.ordinary_instance_of(cx, constructor),
            () if !method.is_nullish() => method.call(cx, constructor, &[self]).map(Value::to_boolean),
            () if constructor.is_callable() => self.ordinary_instance_of(cx, constructor),
            () if constructor.is_object() => {
                Err(cx.throw_type_error("Right-hand side of 'instanceof' is not callable"))
            }
            () => Err(cx.throw_type_error("Right-hand side of 'instanceof' is not an object")),
        }
    }

    /// <https://tc39.es/ecma262/#sec-ordinaryhasinstance>
    pub fn ordinary_instance_of(self, cx: &mut Context, constructor: Value) -> JsResult<bool> {
        let Some(function) = constructor.as_object().filter(|_| constructor.is_callable()) else { return Ok(false) };
        if let Some(exotic) = function.get_exotic().filter(|exotic| !exotic.overrides_get_prototype_of())
            && let Some(bound) = exotic.get_target(cx, function)?
        {
            return cx.poll().and_then(|()| self.instance_of(cx, bound.into()));
        }
        let Some(object) = self.as_object() else { return Ok(false) };
        let prototype = match constructor.downcast::<Closure>().and_then(|closure| closure.get_existing_prototype()) {
            Some(prototype) => prototype,
            None => function.get(cx, cx.keys.prototype)?,
        };
        match prototype.as_object() {
            Some(prototype) => object.inherits_from(cx, prototype),
            None => Err(cx.throw_type_error("Function has non-object prototype in instanceof check")),
        }
    }
}
