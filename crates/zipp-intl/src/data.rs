//! The CLDR data that tools/cldr generates.
//!
//! ```text
//! count: u32 | count × (name: [u8; 28], offset: u32), sorted | the tables, each deflated
//! ```
//!
//! A name is `section/locale`. A table is lines of `key<tab>value`, and holds only what differs from the parent
//! locale's; a key alone hides the parent's. A table is unpacked when it is first needed, and then kept.

use hashbrown::HashMap;
use icu_plurals::PluralCategory;
use std::sync::{LazyLock, Mutex, PoisonError};

static PACKED: &[u8] = include_bytes!("../data/cldr.bin");
const NAME_SIZE: usize = 28;

pub struct Table {
    entries: HashMap<&'static str, Option<&'static str>>,
    parent: Option<&'static Table>,
}

impl Table {
    fn unpack(name: &str, parent: Option<&'static Table>) -> Table {
        let number = |bytes: &[u8]| bytes.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize);
        let (index, expected) =
            (&PACKED[4..].as_chunks::<{ NAME_SIZE + 4 }>().0[..number(PACKED)], format!("{name:\0<NAME_SIZE$}"));
        let mut text = String::new();
        if let Ok(position) = index.binary_search_by(|record| record[..NAME_SIZE].cmp(expected.as_bytes())) {
            let start = number(&index[position][NAME_SIZE..]);
            let mut decoder = flate2::bufread::DeflateDecoder::new(&PACKED[start..]);
            std::io::Read::read_to_string(&mut decoder, &mut text).expect("each table is deflated UTF-8");
        }
        let text: &'static str = text.leak();
        let entry = |line: &'static str| line.split_once('\t').map_or((line, None), |(key, value)| (key, Some(value)));
        Table { entries: text.lines().map(entry).collect(), parent }
    }

    pub fn get(&self, key: &str) -> Option<&'static str> {
        self.entries.get(key).map_or_else(|| self.parent?.get(key), |&found| found)
    }

    /// The key is these parts, with a dot between each two.
    pub fn get_at(&self, parts: &[&str]) -> Option<&'static str> {
        self.get(&parts.join("."))
    }

    /// For a key that every locale has.
    pub fn get_text(&self, parts: &[&str]) -> &'static str {
        self.get_at(parts).unwrap_or_default()
    }

    pub fn get_plural(&self, key: &str, category: PluralCategory) -> Option<&'static str> {
        self.get_at(&[key, crate::plural::get_category_name(category)]).or_else(|| self.get_at(&[key, "other"]))
    }

    pub fn get_words(&self, key: &str) -> impl Iterator<Item = &'static str> + use<> {
        self.get(key).unwrap_or_default().split_whitespace()
    }

    /// The entries whose keys have a prefix, without it, in the order of their keys.
    pub fn iter_with_prefix(&'static self, prefix: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let keys = std::iter::successors(Some(self), |table| table.parent).flat_map(|table| table.entries.keys());
        let found: std::collections::BTreeMap<_, _> =
            keys.filter_map(|key| Some((key.strip_prefix(prefix)?, self.get(key)?))).collect();
        found.into_iter()
    }
}

fn get_parents() -> &'static Table {
    static PARENTS: LazyLock<Table> = LazyLock::new(|| Table::unpack("parents/und", None));
    &PARENTS
}

/// Returns the locale-independent table.
pub fn get_world_table() -> &'static Table {
    static WORLD: LazyLock<Table> = LazyLock::new(|| Table::unpack("world/und", None));
    &WORLD
}

/// The name of a locale that there is data for.
pub fn find_available(locale: &str) -> Option<&'static str> {
    get_parents().entries.get_key_value(locale).map(|entry| *entry.0)
}

pub fn get_languages() -> impl Iterator<Item = &'static str> {
    get_parents().entries.keys().copied().filter(|name| !name.contains('-'))
}

pub fn get_table(section: &'static str, locale: &'static str) -> &'static Table {
    static LOADED: LazyLock<Mutex<HashMap<[&str; 2], &Table>>> = LazyLock::new(Default::default);
    let loaded = || LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let cached = loaded().get(&[section, locale]).copied();
    cached.unwrap_or_else(|| {
        let parent = get_parents().get(locale).map(|parent| get_table(section, parent));
        let unpack = || &*Box::leak(Box::new(Table::unpack(&format!("{section}/{locale}"), parent)));
        *loaded().entry([section, locale]).or_insert_with(unpack)
    })
}

/// The ten digits of a numbering system that has them.
pub fn get_digits(system: &str) -> Option<[char; 10]> {
    if system == "latn" {
        return Some(std::array::from_fn(|digit| char::from(b'0' + digit as u8)));
    }
    get_world_table().get_at(&["digits", system])?.chars().collect::<Vec<_>>().try_into().ok()
}

/// A pattern cut at each `{0}` and the like: text, and the number of the placeholder that follows it.
pub fn split_pattern(pattern: &str) -> impl Iterator<Item = (&str, Option<usize>)> {
    pattern.split_inclusive('}').map(|piece| match piece.as_bytes() {
        [.., b'{', digit @ b'0'..=b'9', b'}'] => (&piece[..piece.len() - 3], Some(usize::from(digit - b'0'))),
        _ => (piece, None),
    })
}

pub fn fill_pattern(pattern: &str, values: &[&str]) -> String {
    split_pattern(pattern).flat_map(|(text, slot)| [text, slot.map_or("", |slot| values[slot])]).collect()
}
