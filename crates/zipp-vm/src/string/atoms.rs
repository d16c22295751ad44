//! Interned strings. The table is weak, and every atom is flat.

use super::{Str, Units, flag};
use crate::{Context, Trace};
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};
use zipp_heap::{Collection, Heap};

#[derive(Trace)]
#[repr(C)]
pub struct AtomTable {
    pub single_characters: [Str; 256],
    pub empty: Str,
    /// The strings for the integers below 256, created on first use.
    pub(crate) small_numbers: [Option<Str>; 256],
    // The table is weak: `remove_dead` sweeps it.
    #[trace(unsafe_skip)]
    table: HashTable<(Str, u32)>,
    /// The atoms made since the last collection.
    // The entries are also in `table`.
    #[trace(unsafe_skip)]
    young: Vec<(Str, u32)>,
    hasher: foldhash::fast::RandomState,
}

fn spread_hash(hash: u32) -> u64 {
    u64::from(hash) | u64::from(hash) << 32
}

/// Allocates an atom for `text` without collecting.
fn create_permanent_atom(heap: &mut Heap, text: &[u8]) -> Str {
    let address = heap.allocate(Str::get_flat_size(text.len(), false), false).expect("the heap is new");
    // SAFETY: the cell was just allocated with space for the text.
    unsafe {
        Units::Latin1(text).write_to(address + Str::TAIL_OFFSET, false);
        Str::init_flat(address, text.len(), flag::ATOM)
    }
}

impl AtomTable {
    pub(crate) fn new(heap: &mut Heap) -> Self {
        AtomTable {
            single_characters: std::array::from_fn(|unit| create_permanent_atom(heap, &[unit as u8])),
            empty: create_permanent_atom(heap, b""),
            small_numbers: [None; _],
            table: HashTable::with_capacity(400),
            young: Vec::new(),
            hasher: Default::default(),
        }
    }

    /// Interns `text`, which has at least two characters and is not in the table. The caller keeps the atom alive.
    pub(crate) fn add_permanent(&mut self, heap: &mut Heap, text: &str) -> Str {
        let atom = create_permanent_atom(heap, text.as_bytes());
        self.insert(atom, self.compute_hash(Units::Latin1(text.as_bytes())));
        atom
    }

    /// Returns a nonzero hash of `units` that does not depend on their width.
    #[inline(always)]
    fn compute_hash(&self, units: Units) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        match units {
            Units::Latin1(bytes) => hasher.write(bytes),
            Units::Utf16(wide) if units.fits_latin1() => {
                hasher.write(&wide.iter().map(|&unit| unit as u8).collect::<smallvec::SmallVec<u8, 64>>());
            }
            Units::Utf16(wide) => std::hash::Hash::hash_slice(wide, &mut hasher),
        }
        (hasher.finish() as u32).max(1)
    }

    #[inline(always)]
    fn find(&self, units: Units, hash: u32) -> Option<Str> {
        match (units.len(), units.get(0)) {
            (0, _) => return Some(self.empty),
            (1, Some(unit @ ..256)) => return Some(self.single_characters[usize::from(unit)]),
            _ => {}
        }
        let is_match =
            |&(atom, other): &(Str, u32)| other == hash && atom.try_get_flat().is_some_and(|f| f.as_units() == units);
        self.table.find(spread_hash(hash), is_match).map(|entry| entry.0)
    }

    fn insert(&mut self, atom: Str, hash: u32) {
        atom.0.header.flags.update(|flags| flags | flag::ATOM);
        atom.0.hash.set(hash);
        self.table.insert_unique(spread_hash(hash), (atom, hash), |entry| spread_hash(entry.1));
        self.young.push((atom, hash));
    }

    pub(crate) fn remove_dead(&mut self, kind: Collection) {
        if kind == Collection::Major {
            self.table.retain(|entry| entry.0.0.is_marked());
            self.young.clear();
        }
        for (atom, hash) in self.young.drain(..).filter(|entry| !entry.0.0.is_marked()) {
            self.table.find_entry(spread_hash(hash), |entry| entry.0 == atom).ok().expect("it was inserted").remove();
        }
    }
}

impl Context {
    #[inline(always)]
    pub fn intern_atom(&mut self, units: Units) -> Str {
        // A slice is passed in registers, and `Units` in memory.
        match units {
            Units::Latin1(bytes) => self.intern_latin1(bytes),
            Units::Utf16(units) => self.intern_utf16(units),
        }
    }

    fn intern_latin1(&mut self, bytes: &[u8]) -> Str {
        self.intern_units(Units::Latin1(bytes))
    }

    fn intern_utf16(&mut self, units: &[u16]) -> Str {
        let mut bytes = [0; 64];
        let wide = Units::Utf16(units);
        let Some(bytes) = bytes.get_mut(..units.len()).filter(|_| wide.fits_latin1()) else {
            return self.intern_units(wide);
        };
        // SAFETY: there is a byte for each unit.
        unsafe { wide.write_to(bytes.as_mut_ptr() as usize, false) };
        self.intern_latin1(bytes)
    }

    #[inline(always)]
    fn intern_units(&mut self, units: Units) -> Str {
        let hash = self.atoms.compute_hash(units);
        self.atoms.find(units, hash).unwrap_or_else(|| self.new_atom(units, hash))
    }

    fn new_atom(&mut self, units: Units, hash: u32) -> Str {
        let atom = Str::from_parts(self, &[units], !units.fits_latin1());
        self.atoms.insert(atom, hash);
        atom
    }

    pub fn intern_wtf8(&mut self, text: &[u8]) -> Str {
        Units::with_wtf8(text, |units| self.intern_atom(units))
    }
}

impl Str {
    /// Returns the hash of the contents, which is cached.
    #[inline]
    pub fn get_hash(self, cx: &mut Context) -> u32 {
        if self.0.hash.get() == 0 {
            self.compute_hash(cx);
        }
        self.0.hash.get()
    }

    fn compute_hash(self, cx: &mut Context) {
        let flat = self.to_flat(cx);
        self.0.hash.set(cx.atoms.compute_hash(flat.as_units()));
    }

    /// Returns the atom that equals this string, if that needs no lookup.
    #[inline(always)]
    pub(crate) fn get_known_atom(self) -> Option<Str> {
        // SAFETY: an atom is its own owner, and a forwarded string's owner is its atom.
        self.has_flags(flag::ATOM | flag::FORWARDED).then(|| Str(unsafe { self.get_owner().cast() }))
    }

    #[inline]
    pub fn intern(self, cx: &mut Context) -> Str {
        self.get_known_atom().unwrap_or_else(|| self.intern_slow(cx))
    }

    fn intern_slow(self, cx: &mut Context) -> Str {
        let hash = self.get_hash(cx);
        let flat = self.to_flat(cx);
        let atom = match cx.atoms.find(flat.as_units(), hash) {
            Some(atom) => atom,
            None if self.has_flags(flag::SLICE) || (self.is_wide() && flat.as_units().fits_latin1()) => {
                cx.new_atom(flat.as_units(), hash)
            }
            None => {
                cx.atoms.insert(self, hash);
                return self;
            }
        };
        self.forward_to(atom);
        atom
    }

    /// Returns the atom that equals this string, if there is one, without creating it.
    pub fn find_atom(self, cx: &mut Context) -> Option<Str> {
        if let Some(atom) = self.get_known_atom() {
            return Some(atom);
        }
        let hash = self.get_hash(cx);
        let flat = self.to_flat(cx);
        let atom = cx.atoms.find(flat.as_units(), hash)?;
        self.forward_to(atom);
        Some(atom)
    }

    fn forward_to(self, atom: Str) {
        self.0.header.flags.set(flag::FORWARDED | u8::from(atom.is_wide()));
        self.0.chars.set(atom.0.chars.get());
        self.0.write_barrier();
    }
}
