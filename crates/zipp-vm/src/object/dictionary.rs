//! An insertion-ordered hash table of properties, laid out in a [`BackingStore`].
//!
//! ```text
//! | elements | realm | index | count | used | keys | version | key, value, attributes | key, value, attributes ...
//! ```
//! A removed entry remains as a tombstone, with an empty key, until the table is rebuilt.

use crate::realm::RealmRef;
use crate::store::{BackingStore, Bytes};
use crate::{Attributes, Context, Property, PropertyKey, Value};

/// The realm that lazy properties are created in.
const REALM: usize = 1;
/// The open-addressing index of one-based entry numbers. Small tables have none.
const INDEX: usize = 2;
const COUNT: usize = 3;
const USED: usize = 4;
/// The enumeration cache: the enumerable string keys, or the empty value after a change.
const KEYS: usize = 5;
/// The enumeration cache version, which increases on each invalidation. It is odd while the cache covers every entry
/// and all have default attributes.
const VERSION: usize = 6;
pub(super) const ENTRIES: usize = 7;
/// The number of values in an entry: the key, the value and the attributes.
pub(super) const ENTRY_SIZE: usize = 3;
/// The largest capacity that is searched linearly, without a hash index.
const MAX_UNINDEXED: usize = 6;

/// Returns the index in the backing store of the key of `entry`.
#[inline(always)]
fn get_entry_start(entry: usize) -> usize {
    ENTRIES + ENTRY_SIZE * entry
}

#[derive(Clone, Copy)]
pub struct Dictionary(pub(crate) BackingStore);

impl Dictionary {
    /// The distances from an entry's key to its value and to its attributes.
    pub const VALUE_OFFSET: usize = 1;
    pub const ATTRIBUTES_OFFSET: usize = 2;
    /// The stored form of the default attributes.
    pub const PLAIN_ATTRIBUTES: Value = Value::from_int32(Attributes::DEFAULT.bits() as i32);

    pub(crate) fn new(cx: &mut Context, capacity: usize) -> Dictionary {
        let table = Dictionary(BackingStore::new(cx, get_entry_start(capacity)));
        for slot in [COUNT, USED, VERSION] {
            table.0.set(slot, Value::from_int32(0));
        }
        if table.get_capacity() > MAX_UNINDEXED {
            let index = Bytes::new(cx, 4 * (table.get_capacity() * 3 / 2).next_power_of_two(), true);
            table.0.set(INDEX, index.into());
        }
        table
    }

    #[inline]
    fn get_index(self) -> Option<zipp_heap::Gc<Bytes>> {
        // SAFETY: the slot holds the index or nothing.
        self.0.get(INDEX).to_option().map(|index| unsafe { zipp_heap::Gc::from_address(index.to_bits() as usize) })
    }

    fn get_capacity(self) -> usize {
        (self.0.get_capacity() - ENTRIES) / ENTRY_SIZE
    }

    #[inline]
    fn read_count(self, slot: usize) -> usize {
        self.0.get(slot).to_bits() as u32 as usize
    }

    pub fn get_count(self) -> usize {
        self.read_count(COUNT)
    }

    /// Returns the cached keys, and whether they cover every entry and all have default attributes.
    #[inline]
    pub(super) fn get_cached_keys(self) -> Option<(BackingStore, bool)> {
        Some((self.0.get(KEYS).as_backing_store()?, self.read_count(VERSION) % 2 == 1))
    }

    pub(super) fn set_cached_keys(self, keys: BackingStore, count: usize) {
        let is_plain = count == self.read_count(USED)
            && self.iter_entries().all(|entry| self.get(entry).attributes == Attributes::DEFAULT);
        self.0.set(KEYS, keys.into());
        self.0.set(VERSION, Value::from_int32(self.read_count(VERSION) as i32 | i32::from(is_plain)));
    }

    /// Returns the address of the enumeration cache version.
    pub(super) fn get_version_address(self) -> *const u32 {
        self.0.as_ptr().wrapping_add(VERSION).cast()
    }

    #[inline]
    fn invalidate_cached_keys(self) {
        if !self.0.get(KEYS).is_empty() {
            self.0.set(KEYS, Value::EMPTY);
            self.0.set(VERSION, Value::from_int32((self.read_count(VERSION) as i32 | 1).wrapping_add(1)));
        }
    }

    /// Returns a copy of the table, without the elements slot.
    pub(crate) fn copy(self, cx: &mut Context) -> Dictionary {
        let copy = self.0.copy_with_capacity(cx, self.0.get_capacity(), 0);
        copy.set(0, Value::EMPTY);
        if let Some(index) = self.get_index() {
            let new = Bytes::new(cx, index.get_length(), false);
            for (to, from) in Bytes::as_words(&new).iter().zip(Bytes::as_words(&index)) {
                to.set(from.get());
            }
            copy.set(INDEX, new.into());
        }
        Dictionary(copy)
    }

    pub(crate) fn get_realm(self) -> Option<RealmRef> {
        self.0.get(REALM).downcast()
    }

    pub(crate) fn set_realm(self, realm: RealmRef) {
        self.0.set(REALM, realm.into());
    }

    #[inline]
    pub(crate) fn get_key(self, entry: usize) -> PropertyKey {
        PropertyKey(self.0.get(get_entry_start(entry)))
    }

    /// Returns the raw stored form of `entry`, whose attributes say how to decode its value.
    #[inline]
    pub(crate) fn get(self, entry: usize) -> Property {
        let attributes =
            Attributes::from_bits_retain(self.read_count(get_entry_start(entry) + Dictionary::ATTRIBUTES_OFFSET) as u8);
        Property { value: self.0.get(get_entry_start(entry) + Dictionary::VALUE_OFFSET), attributes }
    }

    #[inline]
    pub(crate) fn set(self, entry: usize, property: Property) {
        self.set_value(entry, property.value);
        let slot = get_entry_start(entry) + Dictionary::ATTRIBUTES_OFFSET;
        let attributes = Value::from_int32(property.attributes.bits().into());
        if self.0.get(slot) != attributes {
            self.0.set(slot, attributes);
            self.invalidate_cached_keys();
        }
    }

    #[inline]
    pub(crate) fn set_value(self, entry: usize, value: Value) {
        self.0.set(get_entry_start(entry) + Dictionary::VALUE_OFFSET, value);
    }

    pub(crate) fn iter_entries(self) -> impl Iterator<Item = usize> {
        (0..self.read_count(USED)).filter(move |&entry| self.get_key(entry) != PropertyKey::NONE)
    }

    #[inline(always)]
    pub(crate) fn find(self, key: PropertyKey) -> Option<usize> {
        let Some(index) = self.get_index() else {
            return (0..self.read_count(USED)).find(|&entry| self.get_key(entry) == key);
        };
        let buckets = Bytes::as_words(&index);
        let mut bucket = key.get_hash() as usize;
        loop {
            let entry = (buckets[bucket & (buckets.len() - 1)].get() as usize).checked_sub(1)?;
            if self.get_key(entry) == key {
                return Some(entry);
            }
            bucket += 1;
        }
    }

    /// Returns the index in the backing store of `key`, if that has the default attributes.
    pub(crate) fn find_plain_entry_start(self, key: PropertyKey) -> Option<usize> {
        self.find(key).filter(|&entry| self.get(entry).attributes == Attributes::DEFAULT).map(get_entry_start)
    }

    /// Returns the entry that starts at `start` in the backing store, if it is `key` with the default attributes.
    #[inline]
    pub(crate) fn find_plain_entry_at(self, start: usize, key: PropertyKey) -> Option<usize> {
        let is_plain = self.0.try_get(start + Dictionary::ATTRIBUTES_OFFSET)? == Dictionary::PLAIN_ATTRIBUTES;
        (is_plain && self.0.get(start) == key.0).then(|| (start - ENTRIES) / ENTRY_SIZE)
    }

    /// Adds the absent `key`, and returns the table, which may have been reallocated.
    #[must_use]
    pub(crate) fn insert(mut self, cx: &mut Context, key: PropertyKey, property: Property) -> Dictionary {
        if self.read_count(USED) == self.get_capacity() {
            let table = Dictionary::new(cx, self.get_count() * 2 + 2);
            self.invalidate_cached_keys();
            table.0.copy_from(0, self.0, 0..INDEX);
            for entry in self.iter_entries() {
                table.append(self.get_key(entry), self.get(entry));
            }
            self = table;
        }
        self.append(key, property);
        self
    }

    fn append(self, key: PropertyKey, property: Property) {
        let entry = self.read_count(USED);
        self.0.set(get_entry_start(entry), key.0);
        self.set(entry, property);
        self.0.set(USED, (entry + 1).into());
        self.0.set(COUNT, (self.get_count() + 1).into());
        if let Some(index) = self.get_index() {
            let buckets = Bytes::as_words(&index);
            let mut probes = (key.get_hash() as usize..).map(|bucket| &buckets[bucket & (buckets.len() - 1)]);
            // Reusing a removed entry's bucket keeps the probe sequence short when one key is removed and added often.
            let is_free = |stored: u32| stored == 0 || self.get_key(stored as usize - 1) == PropertyKey::NONE;
            probes.find(|bucket| is_free(bucket.get())).expect("the index is never full").set(entry as u32 + 1);
        }
    }

    pub(crate) fn remove(self, entry: usize) {
        self.invalidate_cached_keys();
        self.0.fill(get_entry_start(entry)..get_entry_start(entry + 1), Value::EMPTY);
        self.0.set(COUNT, (self.get_count() - 1).into());
    }
}
