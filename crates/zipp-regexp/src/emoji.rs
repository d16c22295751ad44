//! Matches the Unicode properties of strings, all of which are sets of emoji sequences.
//!
//! regress tests a sequence by trying each member in turn, so its answers are cached. The key is the longest text
//! that the grammar of <https://unicode.org/reports/tr51/#Definitions> could join into one sequence.

use crate::ast::{Class, Property};
use crate::property::{PropertySet, encode, with_program};
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// An upper bound on the code points in a sequence.
const MAX_LENGTH: usize = 16;
/// The number of answers at which a cache is emptied. It exceeds the number of emoji.
const MAX_CACHED_TEXTS: usize = 8192;

const ZERO_WIDTH_JOINER: u32 = 0x200D;
const REGIONAL_INDICATORS: RangeInclusive<u32> = 0x1F1E6..=0x1F1FF;

/// The Latin-1 characters that can start a sequence: the bases of keycaps, and the copyright and registered signs.
pub(crate) const LATIN1_STARTS: [(u32, u32); 5] =
    [(0x23, 0x23), (0x2A, 0x2A), (0x30, 0x39), (0xA9, 0xA9), (0xAE, 0xAE)];

/// The answers for one property and one direction.
struct Cache {
    name: String,
    backward: bool,
    lengths: HashMap<Box<[u32]>, u32>,
}

thread_local! {
    static CACHES: RefCell<Vec<Cache>> = const { RefCell::new(Vec::new()) };
    static COMPONENTS: Rc<PropertySet> = {
        let property = Property { name: "Emoji_Component".into(), negated: false, of_strings: false };
        PropertySet::get_shared(Class::Property(property), false)
    };
}

fn may_be_adjacent(first: u32, second: u32) -> bool {
    first == ZERO_WIDTH_JOINER || (second > 0xFF && COMPONENTS.with(|components| components.contains(second)))
}

/// Returns a bit for the length of each member of the property `name` that `text` starts with, except length 1. With
/// `backward`, `text` comes in reverse.
pub(crate) fn match_sequences(name: &str, mut text: impl Iterator<Item = u32>, backward: bool) -> u32 {
    let Some(mut previous) = text.next() else { return 0 };
    let max_length = if REGIONAL_INDICATORS.contains(&previous) { 2 } else { MAX_LENGTH };
    let mut joined = SmallVec::<u32, MAX_LENGTH>::from([previous]);
    for c in text.take(max_length - 1) {
        if !(if backward { may_be_adjacent(c, previous) } else { may_be_adjacent(previous, c) }) {
            break;
        }
        joined.push(c);
        previous = c;
    }
    if joined.len() == 1 {
        return 0;
    }
    CACHES.with_borrow_mut(|caches| {
        let index = caches.iter().position(|cache| cache.name == name && cache.backward == backward);
        let index = index.unwrap_or_else(|| {
            caches.push(Cache { name: name.into(), backward, lengths: HashMap::new() });
            caches.len() - 1
        });
        let cache = &mut caches[index].lengths;
        if let Some(&lengths) = cache.get(&joined[..]) {
            return lengths;
        }
        if cache.len() == MAX_CACHED_TEXTS {
            cache.clear();
        }
        let lengths = compute_lengths(name, &joined, backward);
        cache.insert(joined[..].into(), lengths);
        lengths
    })
}

#[cold]
fn compute_lengths(name: &str, text: &[u32], backward: bool) -> u32 {
    with_program(format!("^[\\p{{{name}}}]$"), "v", |program| {
        let mut lengths = 0;
        for length in 2..=text.len() {
            let prefix = text[..length].iter().copied();
            let units = if backward { encode(prefix.rev()) } else { encode(prefix) };
            lengths |= u32::from(program.find_from_utf16(&units, 0).next().is_some()) << length;
        }
        lengths
    })
}
