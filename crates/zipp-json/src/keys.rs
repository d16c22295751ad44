//! Remembers which key followed which, so that the parser can confirm a key without hashing it, and can
//! make an object straight in its final shape. All of it is forgotten at a major collection.

use crate::text::{Unit, get_byte_at, get_bytes_at, is_plain};
use std::cell::Cell;
use std::ops::Range;
use zipp_heap::{Gc, Slot};
use zipp_vm::cell::Foreign;
use zipp_vm::object::{Boilerplate, MAX_RECORD_PROPERTIES};
use zipp_vm::realm::RealmRef;
use zipp_vm::store::BackingStore;
use zipp_vm::{Context, JsResult, Obj, PropertyKey, Trace, Tracer, Value};

const TABLE_SIZE: usize = 4095;

pub(crate) type Path = Gc<Foreign<Keys>>;

/// The keys that an object starts with.
#[derive(Trace)]
pub(crate) struct Keys {
    pub last: PropertyKey,
    before: Option<Path>,
    count: usize,
    /// The last key and its closing quote, if they are short and plain ASCII, and a mask of as many bytes.
    text: [u64; 2],
    mask: [u64; 2],
    /// Of the last key; zero if it cannot be compared with raw text.
    length: usize,
    /// What came next the last time, and what the first key was of an object inside the last key's value.
    pub next: Slot<Option<Path>>,
    pub inner: Slot<Option<Path>>,
    boilerplate: Slot<Option<Boilerplate>>,
    has_ended_here: Cell<bool>,
}

impl Keys {
    fn create_path(cx: &mut Context, before: Option<Path>, last: PropertyKey) -> Path {
        let flat = last.as_atom().map(|atom| atom.to_flat(cx));
        let units = flat.as_ref().map(|flat| flat.as_units()).filter(|units| units.iter().all(is_plain));
        let mut text = [0; 16];
        let mut mask = [0; 16];
        if let Some(units) = units.filter(|units| units.len() < 16 && units.iter().all(|unit| unit < 0x80)) {
            for (at, unit) in units.iter().chain([0x22]).enumerate() {
                (text[at], mask[at]) = (unit as u8, 0xff);
            }
        }
        let (next, inner, boilerplate, has_ended_here) = Default::default();
        let count = before.map_or(0, |before| before.count + 1);
        let length = units.map_or(0, |units| units.len());
        Foreign::new(
            cx,
            Keys {
                last,
                before,
                count,
                text: halves(text),
                mask: halves(mask),
                length,
                next,
                inner,
                boilerplate,
                has_ended_here,
            },
        )
    }

    /// Where the last key ends, if it comes just after the opening quote at `quote`.
    #[inline(always)]
    pub fn match_key<U: Unit>(&self, text: &[U], quote: usize) -> Option<usize> {
        let start = quote + 1;
        let end = quote + 1 + self.length;
        let matches = if self.mask[0] != 0 {
            let found = halves(get_bytes_at(text, start));
            ((found[0] ^ self.text[0]) & self.mask[0]) | ((found[1] ^ self.text[1]) & self.mask[1]) == 0
        } else {
            let is_same = |flat: zipp_vm::string::Flat| flat.as_units() == U::as_units(&text[start..end]);
            self.length > 0
                && get_byte_at(text, end) == b'"'
                && self.last.as_atom().and_then(|atom| atom.try_get_flat()).is_some_and(is_same)
        };
        matches.then_some(end + 1)
    }

    /// The object with these entries, whose keys are those of `path`.
    #[inline(always)]
    pub fn object(cx: &mut Context, path: Path, entries: &[[Value; 2]]) -> JsResult<Obj> {
        if let Some(object) = path.boilerplate.get().and_then(|boilerplate| boilerplate.instantiate(cx, entries)) {
            return Ok(object);
        }
        let object = Obj::from_entries(cx, entries)?;
        if path.before.is_some() && path.has_ended_here.replace(true) && path.boilerplate.get().is_none() {
            path.boilerplate.set(path, Boilerplate::from_sample(cx, object, entries.len()));
        }
        Ok(object)
    }
}

#[inline(always)]
fn halves(bytes: [u8; 16]) -> [u64; 2] {
    let packed = u128::from_le_bytes(bytes);
    [packed as u64, (packed >> 64) as u64]
}

#[derive(Clone, Copy, Trace)]
pub(crate) struct Predictions {
    realm: RealmRef,
    /// Before any key.
    pub empty: Path,
    /// After too many keys to follow.
    pub unpredicted: Path,
    /// Paths, by a hash of their last step.
    table: BackingStore,
}

#[derive(Default)]
struct Current(Cell<Option<Predictions>>);

// SAFETY: the predictions are traced or cleared.
unsafe impl Trace for Current {
    fn trace(&self, tracer: &mut Tracer) {
        if tracer.is_major() { self.0.set(None) } else { self.0.trace(tracer) }
    }
}

impl Predictions {
    pub fn for_realm(cx: &mut Context) -> Predictions {
        let current = cx.get_extension::<Current>();
        current.0.get().filter(|existing| existing.realm == cx.realm).unwrap_or_else(|| {
            let empty = Keys::create_path(cx, None, PropertyKey::NONE);
            let lost = Keys::create_path(cx, None, PropertyKey::NONE);
            let new =
                Predictions { realm: cx.realm, empty, unpredicted: lost, table: BackingStore::new(cx, TABLE_SIZE) };
            current.0.set(Some(new));
            new
        })
    }

    /// Where the path is kept that follows `before` with the key in this span, which has no escapes.
    #[inline(always)]
    pub fn get_slot_index<U: Unit>(before: Path, text: &[U], key: Range<usize>) -> usize {
        let first = get_bytes_at(text, key.start);
        let last = get_bytes_at(text, key.start.max(key.end.saturating_sub(8)));
        let word = |bytes| u64::from_le_bytes(bytes) << (64 - 8 * key.len().clamp(1, 8));
        let ends = word(first) ^ word(last).rotate_left(29);
        let hash = (ends ^ ends >> 32)
            .wrapping_add((before.get_address() + key.len()) as u64)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (((hash >> 32) * TABLE_SIZE as u64) >> 32) as usize
    }

    /// The path in a slot, if it follows `before`.
    #[inline(always)]
    pub fn find_path(&self, before: Path, slot: usize) -> Option<Path> {
        // SAFETY: the table holds only paths.
        let path = self.table.get(slot).to_option().map(|path| unsafe { Path::from_address(path.to_bits() as usize) });
        path.filter(|path| path.before == Some(before))
    }

    pub fn extend_path(&self, cx: &mut Context, before: Path, slot: usize, key: PropertyKey) -> Path {
        if before == self.unpredicted || before.count == MAX_RECORD_PROPERTIES || key.as_index().is_some() {
            return self.unpredicted;
        }
        let existing = self.find_path(before, slot).filter(|path| path.last == key);
        existing.unwrap_or_else(|| {
            let path = Keys::create_path(cx, Some(before), key);
            self.table.set(slot, path.into());
            path
        })
    }
}
