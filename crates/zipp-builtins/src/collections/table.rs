//! The insertion-ordered hash table of a Map or a Set.
//!
//! Entries are appended to a store, and a removed one leaves an empty key. Each entry has a serial
//! number, by which a [`Cursor`] finds its index again after the entries have been moved together.
//! The index is three runs of words: each bucket's first entry, each entry's next, and each entry's hash.

use std::cell::Cell;
use zipp_vm::store::{BackingStore, Bytes};
use zipp_vm::*;

const MAX_SIZE: usize = 1 << 24;
/// An upper bound on what rebuilding a table allocates.
const GROWTH_BYTES_PER_ENTRY: usize = 64;

/// `WIDTH` is the number of values in an entry: a key, and for a Map its value.
#[derive(Default, Trace)]
pub(super) struct Table<const WIDTH: usize> {
    parts: Cell<Option<(BackingStore, Gc<Bytes>)>>,
    /// The live entries are within `first..end`.
    first: Cell<u32>,
    end: Cell<u32>,
    pub size: Cell<u32>,
    capacity: Cell<u32>,
    /// The serial numbers of the entries that were last moved, two words each, if a cursor may need them.
    serials: Cell<Option<Gc<Bytes>>>,
    /// That of the first entry after those. The rest count up from it.
    base: Cell<u64>,
    has_had_cursor: Cell<bool>,
}

pub(super) type Handle<const WIDTH: usize> = Gc<Instance<Table<WIDTH>>>;

impl<const WIDTH: usize> Data for Table<WIDTH> {
    const NAME: &'static str = if WIDTH == 2 { "Map" } else { "Set" };
}

/// The one form of each number, in which equal numbers have equal bits.
#[inline]
pub(super) fn normalize_key(key: Value) -> Value {
    match key.as_number().filter(|_| !key.is_int()) {
        Some(number) if number.is_nan() => Value::NAN,
        Some(number) => Value::from_number(number + 0.0),
        None => key,
    }
}

#[inline]
fn mix_hash(bits: u64) -> u64 {
    (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A key in its canonical form, its hash, and whether another cell may be equal to it.
#[inline(always)]
fn prepare_key(cx: &mut Context, key: Value) -> (Value, u32, bool) {
    let (key, bits, by_content) = match key.get_kind() {
        Some(CellKind::String) => return (key, key.as_string().map_or(0, |text| text.get_hash(cx)), true),
        Some(CellKind::BigInt) => (
            key,
            key.as_bigint().map_or(0, |big| {
                big.value.as_sign_words().1.iter().fold(0, |bits, &word| mix_hash(bits) ^ bigint::widen(word))
            }),
            true,
        ),
        Some(_) => (key, key.to_bits(), false),
        None => (normalize_key(key), normalize_key(key).to_bits(), false),
    };
    (key, (mix_hash(bits) >> 32) as u32, by_content)
}

/// A small table grows by larger steps, since each costs two allocations.
fn get_capacity_for(size: usize) -> usize {
    if size < 3 { 4 } else { (size * 3 / 2).next_power_of_two().max(16) }
}

/// A position in a table that survives any change to it.
#[derive(Clone, Default)]
pub(super) struct Cursor {
    /// The least serial number that it has not passed.
    serial: Cell<u64>,
    /// That entry's position, for as long as the table has this base.
    entry: Cell<usize>,
    base: Cell<u64>,
}

impl Cursor {
    pub fn is_at_start(&self) -> bool {
        self.serial.get() == 0
    }
}

/// The top bits of a product spread evenly spaced keys best.
#[inline(always)]
fn get_bucket(hash: u32, capacity: usize) -> usize {
    ((u64::from(hash) * capacity as u64) >> 32) as usize
}

impl<const WIDTH: usize> Table<WIDTH> {
    /// The word of the index that links to the key's entry, and that entry. Links count from one.
    #[inline(always)]
    fn find(
        &self,
        cx: &mut Context,
        (key, hash, by_content): (Value, u32, bool),
    ) -> Option<(BackingStore, usize, usize)> {
        let (entries, index) = self.parts.get()?;
        let words = Bytes::as_words(&index);
        let capacity = self.get_capacity();
        let mut link = get_bucket(hash, capacity);
        loop {
            let entry = (words[link].get() as usize).checked_sub(1)?;
            let other = entries.get(entry * WIDTH);
            if other == key
                || (by_content && words[2 * capacity + entry].get() == hash && key.strictly_equals(cx, other))
            {
                return Some((entries, link, entry));
            }
            link = capacity + entry;
        }
    }

    /// A Map's value for the key, or a Set's copy of it.
    #[inline(always)]
    pub fn get(&self, cx: &mut Context, key: Value) -> Option<Value> {
        let key = prepare_key(cx, key);
        self.find(cx, key).map(|(entries, _, entry)| entries.get((entry + 1) * WIDTH - 1))
    }

    #[inline]
    pub fn insert(table: Handle<WIDTH>, cx: &mut Context, key: Value, value: Value) -> JsResult<()> {
        let prepared @ (key, hash, _) = prepare_key(cx, key);
        if let Some((entries, _, entry)) = table.find(cx, prepared) {
            if WIDTH == 2 {
                entries.set(1 + entry * 2, value);
            }
            return Ok(());
        }
        if table.size.get() as usize == MAX_SIZE {
            return Err(cx.throw_range_error(&format!("{} maximum size exceeded", Self::NAME)));
        }
        if table.end.get() as usize == table.get_capacity() {
            cx.reserve(GROWTH_BYTES_PER_ENTRY * table.size.get() as usize)?;
            Self::rebuild(table, cx);
        }
        table.append(&[key, value][..WIDTH], hash);
        table.size.update(|size| size + 1);
        Ok(())
    }

    /// Whether [`Table::insert`] cannot fail.
    #[inline(always)]
    pub fn has_capacity_to_grow(&self, cx: &Context) -> bool {
        let size = self.size.get() as usize;
        size < MAX_SIZE && (self.end < self.capacity || !cx.heap.is_over_limit(GROWTH_BYTES_PER_ENTRY * size))
    }

    fn get_capacity(&self) -> usize {
        self.capacity.get() as usize
    }

    #[inline(always)]
    fn append(&self, values: &[Value], hash: u32) {
        let (entries, index) = self.parts.get().expect("the table has capacity");
        let words = Bytes::as_words(&index);
        let capacity = self.get_capacity();
        let entry = self.end.get() as usize;
        entries.set(entry * WIDTH, values[0]);
        if WIDTH == 2 {
            entries.set(entry * WIDTH + 1, values[1]);
        }
        words[capacity + entry].set(words[get_bucket(hash, capacity)].replace(entry as u32 + 1));
        words[2 * capacity + entry].set(hash);
        self.end.set(entry as u32 + 1);
    }

    /// Moves the live entries to a store of a size that suits them.
    #[cold]
    fn rebuild(table: Handle<WIDTH>, cx: &mut Context) {
        let old_capacity = table.get_capacity();
        let capacity = get_capacity_for(table.size.get() as usize);
        let parts = (BackingStore::new(cx, capacity * WIDTH), Bytes::new(cx, 12 * capacity, true));
        let serials = table.has_had_cursor.get().then(|| Bytes::new(cx, 8 * table.size.get() as usize, true));
        let base = table.get_serial(table.end.get() as usize) + 1;
        let old = table.parts.replace(Some(parts));
        let range = table.first.take() as usize..table.end.take() as usize;
        table.capacity.set(capacity as u32);
        table.write_barrier();
        let Some((entries, index)) = old else { return };
        for entry in range.filter(|entry| !entries.get(entry * WIDTH).is_empty()) {
            if let Some(serials) = &serials {
                let serial = table.get_serial(entry);
                let at = 2 * table.end.get() as usize;
                for (word, half) in
                    Bytes::as_words(serials)[at..at + 2].iter().zip([serial as u32, (serial >> 32) as u32])
                {
                    word.set(half);
                }
            }
            table.append(
                &[entries.get(entry * WIDTH), entries.get((entry + 1) * WIDTH - 1)],
                Bytes::as_words(&index)[2 * old_capacity + entry].get(),
            );
        }
        table.serials.set(serials);
        table.base.set(base);
    }

    #[inline(always)]
    fn get_serial(&self, entry: usize) -> u64 {
        let serials = self.serials.get();
        let words = serials.as_ref().map_or(&[][..], Bytes::as_words);
        match words.get(2 * entry..2 * entry + 2) {
            Some([low, high]) => u64::from(low.get()) | u64::from(high.get()) << 32,
            _ => self.base.get() + (entry - words.len() / 2) as u64,
        }
    }

    /// The position of the first entry whose serial number is at least this.
    #[cold]
    fn get_position(&self, serial: u64) -> usize {
        let mut low = 0;
        let mut high = self.end.get() as usize;
        while low < high {
            let middle = low.midpoint(high);
            if self.get_serial(middle) < serial { low = middle + 1 } else { high = middle }
        }
        low
    }

    pub fn remove(table: Handle<WIDTH>, cx: &mut Context, key: Value) -> bool {
        let key = prepare_key(cx, key);
        let capacity = table.get_capacity();
        let Some(((entries, link, entry), (_, index))) = table.find(cx, key).zip(table.parts.get()) else {
            return false;
        };
        Bytes::as_words(&index)[link].set(Bytes::as_words(&index)[capacity + entry].get());
        entries.fill(entry * WIDTH..(entry + 1) * WIDTH, Value::EMPTY);
        table.size.update(|size| size - 1);
        while table.first < table.end && entries.get(table.first.get() as usize * WIDTH).is_empty() {
            table.first.update(|first| first + 1);
        }
        if capacity > 32 && (table.size.get() as usize) < capacity / 8 {
            Self::rebuild(table, cx);
        }
        true
    }

    pub fn clear(table: Handle<WIDTH>, cx: &mut Context) {
        if let Some((entries, _)) = table.parts.get().filter(|_| table.size.take() > 0) {
            entries.fill(0..table.end.get() as usize * WIDTH, Value::EMPTY);
            Self::rebuild(table, cx);
        }
    }

    /// Does the same as [`Table::next`] if the entry at the cursor is live and has never been moved.
    #[inline(always)]
    pub fn try_next_adjacent(&self, cursor: &Cursor) -> Option<[Value; 2]> {
        let entry = cursor.entry.get();
        let is_adjacent = cursor.base == self.base && entry < self.end.get() as usize && self.serials.get().is_none();
        let (entries, _) = self.parts.get().filter(|_| is_adjacent)?;
        let pair = [entries.get(entry * WIDTH).to_option()?, entries.get((entry + 1) * WIDTH - 1)];
        self.has_had_cursor.set(true);
        cursor.serial.set(self.base.get() + entry as u64 + 1);
        cursor.entry.set(entry + 1);
        Some(pair)
    }

    /// The next key and value. A Set's values are its keys.
    #[inline(always)]
    pub fn next(&self, cursor: &Cursor) -> Option<[Value; 2]> {
        let (entries, _) = self.parts.get()?;
        self.has_had_cursor.set(true);
        let start = if cursor.base == self.base || cursor.serial.get() == 0 {
            cursor.entry.get()
        } else {
            self.get_position(cursor.serial.get())
        };
        let entry = (start.max(self.first.get() as usize)..self.end.get() as usize)
            .find(|entry| !entries.get(entry * WIDTH).is_empty())?;
        cursor.serial.set(self.get_serial(entry) + 1);
        cursor.entry.set(entry + 1);
        cursor.base.set(self.base.get());
        Some([entries.get(entry * WIDTH), entries.get((entry + 1) * WIDTH - 1)])
    }

    /// Returns the entries' store and the range of it that is in use. A removed entry is empty.
    #[inline]
    pub fn get_used_entries(&self) -> Option<(BackingStore, std::ops::Range<usize>)> {
        let (entries, _) = self.parts.get()?;
        Some((entries, self.first.get() as usize * WIDTH..self.end.get() as usize * WIDTH))
    }

    /// The keys and values, including any that are added on the way.
    pub fn iter_entries(table: Handle<WIDTH>) -> impl Iterator<Item = [Value; 2]> {
        let cursor = Cursor::default();
        std::iter::from_fn(move || table.next(&cursor))
    }
}
