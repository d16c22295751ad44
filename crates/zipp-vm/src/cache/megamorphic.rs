//! The stubs that all feedback slots share, by shape, key and kind of access.
//!
//! A megamorphic slot runs its stubs from here. Any other slot adopts a stub from here instead of generating it again.

use super::stub::get_receiver_guard;
use super::{CacheStub, FeedbackSlotKind, generator, interpreter};
use crate::*;

/// How many of the VM's own accesses go without a stub, so that a short program does not pay for the table.
const MAX_UNCACHED_ACCESSES: u16 = 2000;

/// A direct-mapped table of weak references.
#[derive(Default)]
#[repr(C)]
pub struct MegamorphicCache {
    /// Allocated when the first feedback slot needs it.
    pub entries: Option<Box<[Option<Gc<CacheStub>>; MegamorphicCache::CAPACITY]>>,
    uncached_access_count: u16,
}

impl MegamorphicCache {
    const CAPACITY: usize = 16384;
    pub const MULTIPLIER: u32 = 0x9e37_79b1;
    pub const SHIFT: u32 = 32 - MegamorphicCache::CAPACITY.trailing_zeros();

    #[inline(always)]
    fn compute_index(guard: u32, key: PropertyKey, kind: FeedbackSlotKind) -> usize {
        let sum = guard.wrapping_add((key.0.to_bits() as u32).wrapping_mul(5)).wrapping_add(kind as u32);
        (sum.wrapping_mul(MegamorphicCache::MULTIPLIER) >> MegamorphicCache::SHIFT) as usize
    }

    #[inline(always)]
    pub(super) fn find(&self, guard: u32, key: PropertyKey, kind: FeedbackSlotKind) -> Option<Gc<CacheStub>> {
        self.entries.as_ref()?[MegamorphicCache::compute_index(guard, key, kind)]
            .filter(|stub| stub.get_guard() == guard && stub.key == key && stub.has_kind(kind))
    }

    /// Counts an access by the runtime that has found no stub, and returns whether it should get one.
    pub(super) fn record_uncached_access(&mut self) -> bool {
        self.uncached_access_count = self.uncached_access_count.saturating_add(1);
        let is_warm = self.uncached_access_count > MAX_UNCACHED_ACCESSES;
        is_warm.then(|| self.allocate_entries()).is_some()
    }

    pub fn allocate_entries(&mut self) {
        self.entries.get_or_insert_with(|| {
            vec![None; MegamorphicCache::CAPACITY].try_into().expect("the vector has the array's length")
        });
    }

    /// Removes every stub for which `keeps_stub` is false.
    pub(crate) fn retain(&mut self, keeps_stub: impl Fn(Gc<CacheStub>) -> bool) {
        for entry in self.entries.iter_mut().flat_map(|entries| entries.iter_mut()) {
            entry.take_if(|stub| !keeps_stub(*stub));
        }
    }
}

impl Context {
    /// Adds `stub` to the megamorphic cache, if that exists and any slot of this `kind` could use the stub.
    pub(super) fn share_stub(&mut self, stub: Gc<CacheStub>, kind: FeedbackSlotKind) {
        // A primitive's prototype depends on the realm, which the cache does not know.
        let is_shareable = !stub.is_wildcard() && (stub.shape.is_some() || !self.has_many_realms);
        if is_shareable && let Some(entries) = &mut self.megamorphic.entries {
            entries[MegamorphicCache::compute_index(stub.get_guard(), stub.key, kind)] = Some(stub);
        }
    }
}

impl Value {
    /// Reads one of the few names that the language itself looks up, such as `next` and `then`.
    #[inline]
    pub fn get_cached(self, cx: &mut Context, key: impl IntoKey) -> JsResult<Value> {
        let key = key.into_key(cx);
        let Some(stub) = cx.megamorphic.find(get_receiver_guard(self), key, FeedbackSlotKind::Get) else {
            return self.get_uncached(cx, key);
        };
        match stub.try_load_directly() {
            Some(result) => Ok(result),
            None => {
                interpreter::run_stub(cx, &stub, self, key, Value::UNDEFINED)?.map_or_else(|| self.get(cx, key), Ok)
            }
        }
    }

    /// Whether [`Value::get_cached`] is known to find nothing. It runs no user code.
    #[inline]
    pub fn is_known_absent(self, cx: &Context, key: PropertyKey) -> bool {
        let stub = cx.megamorphic.find(get_receiver_guard(self), key, FeedbackSlotKind::Get);
        stub.and_then(|stub| stub.try_load_directly()) == Some(Value::UNDEFINED)
    }

    #[inline(never)]
    fn get_uncached(self, cx: &mut Context, key: PropertyKey) -> JsResult<Value> {
        if cx.megamorphic.record_uncached_access() {
            match self.as_object() {
                Some(object) => generator::find_stub_for_object(cx, FeedbackSlotKind::Get, key, object),
                None => generator::share_stub_for_primitive(cx, key, self),
            };
        }
        self.get(cx, key)
    }
}

impl Obj {
    /// Assigns a property as strict code does, through the megamorphic cache.
    #[inline]
    pub fn set_cached(self, cx: &mut Context, key: PropertyKey, value: Value) -> JsResult<()> {
        let shape = self.get_shape();
        let stub = cx.megamorphic.find(shape.get_id(), key, FeedbackSlotKind::Set);
        if let Some(stub) = stub
            && interpreter::run_stub(cx, &stub, self.into(), key, value.normalize())?.is_some()
        {
            return Ok(());
        }
        self.set(cx, key, value)?;
        if stub.is_none() && shape.record_megamorphic_miss() && cx.megamorphic.record_uncached_access() {
            generator::find_stub_for_shape(cx, FeedbackSlotKind::Set, key, shape);
        }
        Ok(())
    }
}
