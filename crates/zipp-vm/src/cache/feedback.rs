//! The feedback that one instruction keeps.

use super::CacheStub;
use crate::code::Code;
use crate::function::Closure;
use crate::object::ElementsKind;
use crate::object::typed::ElementType;
use crate::store::BackingStore;
use crate::*;
use smallvec::SmallVec;
use std::cell::Cell;
use zipp_bytecode::{FeedbackSlotInfo, FeedbackSlotKind};

/// Bits of [`FeedbackSlot::flags`].
pub mod flag {
    /// It has recorded too many shapes or keys. It keeps only its wildcard stubs, and uses the megamorphic cache.
    pub const MEGAMORPHIC: u8 = 1;
    /// It has recorded something that no stub or elements kind covers.
    pub const GENERIC: u8 = 2;
    /// It has read a hole or out of bounds, or stored there.
    pub const HOLES: u8 = 4;
    /// It has indexed a string.
    pub const STRING: u8 = 8;
    /// An index has been something other than an int32.
    pub const NON_INT32_INDEX: u8 = 16;
    /// A key has been a string that was not an atom.
    pub const UNINTERNED_KEY: u8 = 32;
}

/// A slot may have this many stubs of any kind. Beyond that, they must all have one key, and the next limits apply.
const MAX_UNRELATED_STUBS: usize = 4;
/// The limit for stores, which the megamorphic cache serves only through a call.
const MAX_STORE_STUBS: usize = 8;
/// The limit for stubs that have at most `MAX_DISTINCT_BODIES` bodies between them, so that the optimizer merges them.
const MAX_MERGED_STUBS: usize = 16;
const MAX_DISTINCT_BODIES: usize = 3;
const MAX_WILDCARD_STUBS: usize = 4;
/// The first bit of [`FeedbackSlot::kinds_or_call_count`] that stands for an [`ElementType`].
const FIRST_ELEMENT_TYPE_BIT: u8 = ElementsKind::TypedFloat64 as u8 + 1;

type StubList = SmallVec<Gc<CacheStub>, { MAX_MERGED_STUBS + MAX_WILDCARD_STUBS + 1 }>;

#[repr(C)]
pub struct FeedbackSlot {
    /// The oldest stub.
    pub first_stub: Cell<Option<Gc<CacheStub>>>,
    /// The later stubs, followed by at least one empty value.
    pub other_stubs: Cell<Option<BackingStore>>,
    /// The fixed key. At a call: the only recorded function, or the code that all its closures shared, or
    /// `undefined` if there were others; empty before the first.
    pub key_or_target: Cell<Value>,
    pub code: Gc<Code>,
    /// One bit for each [`ElementsKind`] recorded, and above those for each element type of a general typed array. At a
    /// call, how often it has run.
    pub kinds_or_call_count: Cell<u32>,
    pub pc: u32,
    pub kind: FeedbackSlotKind,
    pub flags: Cell<u8>,
}

// SAFETY: `code` owns the slot, and `clear_dead_target` clears a call target that was not marked.
unsafe impl Trace for FeedbackSlot {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        self.first_stub.trace(tracer);
        self.other_stubs.trace(tracer);
        // A call site must not keep a closure's variables alive.
        match self.key_or_target.get().downcast::<Closure>() {
            Some(closure) if tracer.is_major() => closure.code.trace(tracer),
            _ => self.key_or_target.trace(tracer),
        }
    }
}

impl FeedbackSlot {
    pub(crate) fn new(code: Gc<Code>, info: &FeedbackSlotInfo) -> FeedbackSlot {
        FeedbackSlot {
            first_stub: Cell::new(None),
            other_stubs: Cell::new(None),
            key_or_target: Cell::new(Value::EMPTY),
            code,
            kinds_or_call_count: Cell::new(0),
            pc: info.pc,
            kind: info.kind,
            flags: Cell::new(0),
        }
    }

    pub(crate) fn set_key(&self, key: PropertyKey) {
        self.key_or_target.set(key.0);
        self.code.write_barrier();
    }

    #[inline(always)]
    pub fn get_key(&self) -> PropertyKey {
        PropertyKey(self.key_or_target.get())
    }

    #[inline(always)]
    pub fn has_flags(&self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline(always)]
    pub(crate) fn record_flags(&self, flags: u8) {
        self.flags.update(|old| old | flags);
    }

    #[inline(always)]
    pub(crate) fn record_elements_kind(&self, elements_kind: ElementsKind) {
        self.kinds_or_call_count.update(|seen| seen | 1 << elements_kind as u8);
    }

    pub(super) fn record_general_element_type(&self, element: ElementType) {
        self.kinds_or_call_count.update(|seen| seen | 1 << (FIRST_ELEMENT_TYPE_BIT + element as u8));
    }

    /// Returns a bit for each [`ElementsKind`] that has been recorded.
    pub fn get_elements_kinds(&self) -> u32 {
        self.kinds_or_call_count.get() & ((1 << FIRST_ELEMENT_TYPE_BIT) - 1)
    }

    /// Returns the discriminant of the [`ElementType`] that all the recorded general typed arrays have had.
    pub fn get_general_element_type(&self) -> Option<usize> {
        let types = self.kinds_or_call_count.get() >> FIRST_ELEMENT_TYPE_BIT;
        types.is_power_of_two().then(|| types.ilog2() as usize)
    }

    #[inline(always)]
    pub fn get_fixed_key(&self) -> Option<PropertyKey> {
        self.key_or_target.get().to_option().map(PropertyKey)
    }

    /// Whether the slot has recorded any access.
    pub fn has_run(&self) -> bool {
        self.first_stub.get().is_some() || self.flags.get() != 0 || self.kinds_or_call_count.get() != 0
    }

    /// Iterates over the stubs, oldest first, including those that have been invalidated.
    #[inline(always)]
    pub fn iter_stubs(&self) -> impl Iterator<Item = Gc<CacheStub>> {
        let get_other = |index| self.other_stubs.get()?.try_get(index)?.downcast();
        self.first_stub.get().into_iter().chain((0..).map_while(get_other))
    }

    #[inline(always)]
    pub(super) fn find_stub(&self, cx: &Context, guard: u32, key: PropertyKey) -> Option<Gc<CacheStub>> {
        let applies = |stub: &Gc<CacheStub>| stub.get_guard() == guard && (stub.key == key || stub.is_wildcard());
        let shared = || cx.megamorphic.find(guard, key, self.kind).filter(|_| self.has_flags(flag::MEGAMORPHIC));
        self.iter_stubs().find(applies).or_else(shared)
    }

    pub(super) fn accepts_wildcard_stub(&self) -> bool {
        self.iter_stubs().filter(|stub| stub.is_valid() && stub.is_wildcard()).count() < MAX_WILDCARD_STUBS
    }

    /// Adds `stub` in place of those that it supersedes. The slot may become megamorphic.
    pub(super) fn add_stub(&self, cx: &mut Context, stub: Gc<CacheStub>) {
        if stub.is_wildcard() && !self.accepts_wildcard_stub() {
            return self.record_flags(flag::GENERIC);
        }
        let is_superseded =
            |old: &Gc<CacheStub>| old.get_guard() == stub.get_guard() && (old.key == stub.key || stub.is_wildcard());
        if stub.is_wildcard() || !self.has_flags(flag::MEGAMORPHIC) {
            let kept = self.iter_stubs().filter(|old| old.is_valid() && !is_superseded(old));
            let stubs: StubList = kept.chain([stub]).collect();
            self.set_stubs(cx, &stubs);
            if stubs.len() > MAX_UNRELATED_STUBS {
                cx.megamorphic.allocate_entries();
            }
            if self.exceeds_limits(&stubs) {
                self.make_megamorphic(cx);
            }
        }
        cx.share_stub(stub, self.kind);
    }

    fn exceeds_limits(&self, stubs: &[Gc<CacheStub>]) -> bool {
        let specific: StubList = stubs.iter().copied().filter(|stub| !stub.is_wildcard()).collect();
        let has_new_body =
            |&index: &usize| specific[..index].iter().all(|earlier| !earlier.has_same_body(&specific[index]));
        match specific.len() {
            ..=MAX_UNRELATED_STUBS => false,
            _ if specific.iter().any(|stub| stub.key != specific[0].key) => true,
            ..=MAX_STORE_STUBS if self.kind.is_store() => false,
            count => count > MAX_MERGED_STUBS || (0..count).filter(has_new_body).count() > MAX_DISTINCT_BODIES,
        }
    }

    /// Moves the stubs that are not wildcards to the megamorphic cache.
    pub fn make_megamorphic(&self, cx: &mut Context) {
        self.record_flags(flag::MEGAMORPHIC);
        cx.megamorphic.allocate_entries();
        let mut stubs: StubList = self.iter_stubs().filter(|stub| stub.is_valid()).collect();
        for &stub in &stubs {
            cx.share_stub(stub, self.kind);
        }
        stubs.retain(|stub| stub.is_wildcard());
        self.set_stubs(cx, &stubs);
    }

    fn set_stubs(&self, cx: &mut Context, stubs: &[Gc<CacheStub>]) {
        let others = (stubs.len() > 1).then(|| {
            let reusable = self.other_stubs.get().filter(|store| store.get_capacity() >= stubs.len());
            let store = reusable.unwrap_or_else(|| BackingStore::new(cx, stubs.len()));
            store.fill(0..store.get_capacity(), Value::EMPTY);
            store.fill_from(0, stubs[1..].iter().map(|&stub| stub.into()));
            self.code.write_barrier();
            store
        });
        self.first_stub.set(stubs.first().copied());
        self.other_stubs.set(others);
    }

    #[inline]
    pub fn record_call(&self, callee: Value) {
        self.kinds_or_call_count.update(|count| count.wrapping_add(1));
        let known = self.key_or_target.get();
        if known != callee && !known.is_undefined() {
            let code_of = |value: Value| value.downcast::<Closure>().map_or(value, |closure| closure.code.into());
            let shares_code = code_of(known) == code_of(callee);
            let new = if known.is_empty() && callee.is_callable() {
                callee
            } else if shares_code {
                code_of(callee)
            } else {
                Value::UNDEFINED
            };
            if self.key_or_target.replace(new) != new {
                self.code.write_barrier();
            }
        }
    }

    pub(crate) fn clear_dead_target(&self) {
        if let Some(closure) = self.key_or_target.get().downcast::<Closure>().filter(|closure| !closure.is_marked()) {
            self.key_or_target.set(closure.code.into());
        }
    }

    /// The source text of what a call site calls, if it is short enough to quote.
    pub(crate) fn get_callee_text(&self) -> Option<String> {
        let info = self.code.get_linked().bytecode.feedback_slots.iter().find(|info| info.pc == self.pc)?;
        let text = self.code.shared.source.slice(info.source_excerpt);
        zipp_bytecode::abbreviate_source(text).filter(|_| !self.code.is_self_hosted())
    }
}
