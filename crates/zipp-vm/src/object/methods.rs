//! The internal methods, and the trait through which exotic objects replace them.

use super::Obj;
use crate::*;

/// The internal methods of an exotic object. Each defaults to the ordinary behaviour, and none receives a private name.
pub trait Exotic: Sync {
    /// Returns whether the object treats this key like an ordinary object does, so that lookups may be cached.
    fn is_ordinary_key(&self, _key: PropertyKey) -> bool {
        false
    }

    /// Returns whether any index may be found here, other than among the stored elements.
    fn may_have_elements(&self, _object: Obj) -> bool {
        true
    }

    /// Returns a self-hosted function that performs an access of this `kind`, given the object, the unconverted key and
    /// the value to store. Inline caches call it, so that the optimizer can inline the access.
    fn get_cache_helper(&self, _kind: cache::FeedbackSlotKind, _is_strict: bool) -> Option<Intrinsic> {
        None
    }

    /// Returns the object to which `object` is known to forward, unobservably, the reads and definitions of its own
    /// properties.
    fn find_forwarding_target(&self, _cx: &Context, _object: Obj) -> Option<Obj> {
        None
    }

    /// Returns whether [`Exotic::get_prototype_of`] is replaced.
    fn overrides_get_prototype_of(&self) -> bool {
        false
    }

    fn get_prototype_of(&self, _cx: &mut Context, object: Obj) -> JsResult<Option<Obj>> {
        Ok(object.get_stored_prototype())
    }

    fn set_prototype_of(&self, cx: &mut Context, object: Obj, prototype: Option<Obj>) -> JsResult<bool> {
        Ok(object.ordinary_set_prototype_of(cx, prototype))
    }

    fn is_extensible(&self, _cx: &mut Context, object: Obj) -> JsResult<bool> {
        Ok(object.can_grow())
    }

    fn prevent_extensions(&self, cx: &mut Context, object: Obj) -> JsResult<bool> {
        Ok(object.ordinary_prevent_extensions(cx))
    }

    fn get_own_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(object.ordinary_get_own_property(cx, key))
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        object: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        object.ordinary_define_own_property(cx, key, descriptor)
    }

    fn has_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        object.ordinary_has_property(cx, key)
    }

    fn get(&self, cx: &mut Context, object: Obj, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        object.ordinary_get(cx, key, receiver)
    }

    fn set(&self, cx: &mut Context, object: Obj, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        object.ordinary_set(cx, key, value, receiver)
    }

    fn delete(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        object.ordinary_delete(cx, key)
    }

    /// Returns the keys, as [`PropertyKey::to_compact_value`] returns them.
    fn get_own_keys(&self, cx: &mut Context, object: Obj) -> JsResult<ValueList> {
        Ok(object.ordinary_own_keys(cx, 0))
    }

    /// Calls a callable instance, or constructs it if `args` has a `new.target`.
    fn call(&self, cx: &mut Context, _this: Value, _args: Args) -> JsResult<Value> {
        Err(cx.throw_type_error("object is not a function"))
    }

    fn is_constructor(&self, _object: Obj) -> bool {
        false
    }

    /// Returns the target of a proxy or a bound function. It throws for a revoked proxy.
    fn get_target(&self, _cx: &mut Context, _object: Obj) -> JsResult<Option<Obj>> {
        Ok(None)
    }
}

/// Calls the exotic method, after checking the stack, or else the ordinary one.
macro_rules! dispatch {
    ($exotic:expr, $cx:ident, $object:ident.$method:ident($($argument:expr),*), $ordinary:expr) => {
        match $exotic {
            Some(exotic) => $cx.poll().and_then(|()| exotic.$method($cx, $object $(, $argument)*)),
            None => $ordinary,
        }
    };
}

impl Obj {
    #[inline(always)]
    pub fn get_exotic(self) -> Option<&'static dyn Exotic> {
        self.get_shape().exotic.copied()
    }

    #[inline(always)]
    pub fn get_exotic_for_key(self, key: PropertyKey) -> Option<&'static dyn Exotic> {
        self.get_shape().get_exotic_for_key(key)
    }

    #[inline]
    pub fn get_prototype_of(self, cx: &mut Context) -> JsResult<Option<Obj>> {
        dispatch!(self.get_exotic(), cx, self.get_prototype_of(), Ok(self.get_stored_prototype()))
    }

    pub fn set_prototype_of(self, cx: &mut Context, prototype: Option<Obj>) -> JsResult<bool> {
        dispatch!(
            self.get_exotic(),
            cx,
            self.set_prototype_of(prototype),
            Ok(self.ordinary_set_prototype_of(cx, prototype))
        )
    }

    pub fn is_extensible(self, cx: &mut Context) -> JsResult<bool> {
        dispatch!(self.get_exotic(), cx, self.is_extensible(), Ok(self.can_grow()))
    }

    pub fn prevent_extensions(self, cx: &mut Context) -> JsResult<bool> {
        dispatch!(self.get_exotic(), cx, self.prevent_extensions(), Ok(self.ordinary_prevent_extensions(cx)))
    }

    #[inline]
    pub fn get_own_property(self, cx: &mut Context, key: PropertyKey) -> JsResult<Option<Property>> {
        dispatch!(
            self.get_exotic_for_key(key),
            cx,
            self.get_own_property(key),
            Ok(self.ordinary_get_own_property(cx, key))
        )
    }

    pub fn define_own_property(self, cx: &mut Context, key: PropertyKey, descriptor: Descriptor) -> JsResult<bool> {
        dispatch!(
            self.get_exotic_for_key(key),
            cx,
            self.define_own_property(key, descriptor),
            self.ordinary_define_own_property(cx, key, descriptor)
        )
    }

    pub fn has_property(self, cx: &mut Context, key: impl IntoKey) -> JsResult<bool> {
        let key = key.into_key(cx);
        dispatch!(self.get_exotic_for_key(key), cx, self.has_property(key), self.ordinary_has_property(cx, key))
    }

    /// `[[Get]]`
    #[inline]
    pub fn get_with_receiver(self, cx: &mut Context, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        dispatch!(self.get_exotic_for_key(key), cx, self.get(key, receiver), self.ordinary_get(cx, key, receiver))
    }

    /// `[[Set]]`
    pub fn set_with_receiver(
        self,
        cx: &mut Context,
        key: PropertyKey,
        value: Value,
        receiver: Value,
    ) -> JsResult<bool> {
        dispatch!(
            self.get_exotic_for_key(key),
            cx,
            self.set(key, value, receiver),
            self.ordinary_set(cx, key, value, receiver)
        )
    }

    pub fn delete(self, cx: &mut Context, key: PropertyKey) -> JsResult<bool> {
        dispatch!(self.get_exotic_for_key(key), cx, self.delete(key), self.ordinary_delete(cx, key))
    }

    /// Returns the keys, as [`PropertyKey::to_compact_value`] returns them.
    pub fn get_own_keys(self, cx: &mut Context) -> JsResult<ValueList> {
        dispatch!(self.get_exotic(), cx, self.get_own_keys(), Ok(self.ordinary_own_keys(cx, 0)))
    }
}
