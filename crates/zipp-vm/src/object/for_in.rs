//! The enumerator of a `for…in` loop. Objects of one shape share it, so most loops allocate nothing.

use super::Obj;
use super::enumerate::{EnumCache, Layout};
use crate::cell::Foreign;
use crate::shape::Shape;
use crate::store::BackingStore;
use crate::*;
use std::cell::Cell;
use std::mem::offset_of;

#[derive(Trace)]
#[repr(C)]
pub struct ForInEnumerator {
    /// The enumerated object, or `None` if the enumerator is cached on a shape or has no keys.
    object: Option<Obj>,
    keys: BackingStore,
    count: u32,
    /// The keys are valid while the object has this shape id and the word at `version_address` equals `version`.
    shape_id: u32,
    // It points to a constant or into `key_source`.
    #[trace(unsafe_skip)]
    version_address: *const u32,
    version: u32,
    layout: Layout,
    /// Whether the values can be read by position while the version matches.
    is_positional: u32,
    /// The shape or the dictionary that the keys came from.
    key_source: Value,
}

/// The offsets of the fields in an enumerator's cell, for compiled code.
pub mod offset {
    use super::*;

    const DATA: usize = size_of::<Foreign<()>>();
    pub const KEYS: usize = DATA + offset_of!(ForInEnumerator, keys);
    pub const COUNT: usize = DATA + offset_of!(ForInEnumerator, count);
    pub const SHAPE_ID: usize = DATA + offset_of!(ForInEnumerator, shape_id);
    pub const VERSION_ADDRESS: usize = DATA + offset_of!(ForInEnumerator, version_address);
    pub const VERSION: usize = DATA + offset_of!(ForInEnumerator, version);
    pub const INLINE: usize = DATA + offset_of!(ForInEnumerator, layout.inline);
    pub const FIRST: usize = DATA + offset_of!(ForInEnumerator, layout.first);
    pub const STRIDE: usize = DATA + offset_of!(ForInEnumerator, layout.stride);
    pub const IS_POSITIONAL: usize = DATA + offset_of!(ForInEnumerator, is_positional);
}

impl ForInEnumerator {
    /// Creates an enumerator whose version check always fails.
    fn from_enum_cache(object: Option<Obj>, EnumCache { keys, count, layout }: EnumCache) -> ForInEnumerator {
        ForInEnumerator {
            object,
            keys,
            count: count as u32,
            shape_id: 0,
            version_address: &1,
            version: 0,
            layout: layout.unwrap_or_default(),
            is_positional: layout.is_some().into(),
            key_source: Value::UNDEFINED,
        }
    }

    pub(super) fn cache_on_shape(cx: &mut Context, shape: Gc<Shape>, enum_cache: EnumCache) {
        let shared = ForInEnumerator {
            shape_id: shape.get_id(),
            version: 1,
            key_source: shape.into(),
            ..ForInEnumerator::from_enum_cache(None, enum_cache)
        };
        shape.cache.set(shape, Foreign::new(cx, shared).into());
    }

    #[inline(always)]
    pub(super) fn get_enum_cache(&self) -> EnumCache {
        EnumCache {
            keys: self.keys,
            count: self.count as usize,
            layout: (self.is_positional != 0).then_some(self.layout),
        }
    }

    #[inline(always)]
    pub(crate) fn create_enumerator(cx: &mut Context, receiver: Value) -> JsResult<Value> {
        let object = receiver.as_object();
        let only_own = object.is_some_and(inherits_no_keys);
        let Some((object, enum_cache)) =
            object.filter(|_| only_own).and_then(|object| Some((object, object.get_enum_cache(cx)?)))
        else {
            return ForInEnumerator::create_uncached_enumerator(cx, receiver);
        };
        let Some(table) = object.get_dictionary() else { return Ok(object.get_shape().cache.get()) };
        let version_address = table.get_version_address();
        // SAFETY: the word is in a live cell.
        let version = unsafe { *version_address };
        let enumerator = ForInEnumerator {
            shape_id: object.get_shape_id(),
            version_address,
            version,
            key_source: table.0.into(),
            ..ForInEnumerator::from_enum_cache(Some(object), enum_cache)
        };
        Ok(Foreign::new(cx, enumerator).into())
    }

    #[inline(never)]
    fn create_uncached_enumerator(cx: &mut Context, receiver: Value) -> JsResult<Value> {
        let object = if receiver.is_nullish() { None } else { Some(receiver.to_object(cx)?) };
        let only_own = object.is_none_or(inherits_no_keys);
        let keys = match object.filter(|object| only_own && object.get_exotic().is_none()) {
            Some(object) => object.get_enumerable_keys(cx)?,
            None => ForInEnumerator::collect_keys(cx, object, only_own)?,
        };
        let enum_cache = EnumCache { count: keys.len(), keys: keys.into_store(cx), layout: None };
        Ok(Foreign::new(cx, ForInEnumerator::from_enum_cache(object, enum_cache)).into())
    }

    fn collect_keys(cx: &mut Context, mut next: Option<Obj>, only_own: bool) -> JsResult<ValueList> {
        // The lists keep alive the keys that the set holds.
        let mut keys = ValueList::new();
        let mut hidden = ValueList::new();
        let mut seen = hashbrown::HashSet::new();
        let mut exotic_count = 0;
        while let Some(object) = next {
            cx.poll()?;
            let only_own = only_own && object.get_exotic().is_none();
            for &value in object.get_own_keys(cx)?.iter().filter(|key| key.as_symbol().is_none()) {
                let key = value.to_property_key(cx)?;
                let attributes = match key.as_index() {
                    None if object.get_exotic().is_none() => object.get_named_attributes(key),
                    _ => object.get_own_property(cx, key)?.map(|own| own.attributes),
                };
                if let Some(attributes) = attributes
                    && (only_own || seen.insert(key))
                {
                    if attributes.contains(Attributes::ENUMERABLE) { &mut keys } else { &mut hidden }.push(cx, value);
                }
            }
            next = if only_own { None } else { object.get_next_in_chain(cx, &mut exotic_count)? };
        }
        Ok(keys)
    }

    /// Implements [`zipp_bytecode::RuntimeOp::ForInKey`], and records a failed version check in `feedback`.
    #[inline]
    pub(crate) fn get_key(
        &self,
        cx: &mut Context,
        position: Value,
        receiver: Value,
        feedback: &Cell<u8>,
    ) -> JsResult<Value> {
        let position = position.to_uint32(cx)?;
        let Some(object) = self.object.or(receiver.as_object()).filter(|_| position < self.count) else {
            return Ok(Value::UNDEFINED);
        };
        let key = self.keys.get(position as usize);
        // SAFETY: `key_source` keeps the word's cell alive.
        if object.get_shape_id() == self.shape_id && unsafe { *self.version_address } == self.version {
            return Ok(key);
        }
        feedback.update(|seen| seen | code::type_feedback::IDENTITY);
        let key = key.to_property_key(cx)?;
        let is_own = key.as_index().map_or_else(
            || object.get_named_attributes(key).is_some(),
            |index| object.get_dense_element(index as usize).is_some(),
        );
        let is_present = is_own
            || object.get_exotic().is_some_and(Exotic::overrides_get_prototype_of)
            || object.has_property(cx, key)?;
        Ok(if is_present { key.to_value(cx) } else { Value::NULL })
    }
}

#[inline(always)]
fn inherits_no_keys(object: Obj) -> bool {
    std::iter::successors(object.get_stored_prototype(), |object| object.get_stored_prototype())
        .all(Obj::has_no_enumerable_keys)
}
