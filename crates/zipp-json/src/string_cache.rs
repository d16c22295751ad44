//! Shares the short strings that a document repeats, such as codes and the names of states.

use crate::text::{Unit, get_bytes_at};
use std::cell::Cell;
use std::ops::Range;
use zipp_vm::*;

const BITS: u32 = 9;
const MAX_LENGTH: usize = 7;

/// Strings by their characters. Every collection empties it.
pub(crate) struct StringCache([Cell<(u64, Value)>; 1 << BITS]);

impl Default for StringCache {
    fn default() -> StringCache {
        StringCache([const { Cell::new((0, Value::EMPTY)) }; _])
    }
}

// SAFETY: every collection clears the cache.
unsafe impl Trace for StringCache {
    fn trace(&self, _: &mut Tracer) {
        for entry in self.0.iter() {
            entry.set((0, Value::EMPTY));
        }
    }
}

impl StringCache {
    /// The string for a span that has no escapes or control characters.
    #[inline(always)]
    pub fn get_or_create<U: Unit>(&self, cx: &mut Context, text: &[U], span: Range<usize>) -> Value {
        let create = |cx: &mut Context| Value::from(Str::new(cx, U::as_units(&text[span.clone()])));
        let is_short = (2..=MAX_LENGTH).contains(&span.len());
        let word =
            if is_short { u64::from_le_bytes(get_bytes_at(text, span.start)) << (64 - 8 * span.len()) } else { !0 };
        // Every wide character reads as the same byte.
        if word & 0x8080_8080_8080_8080 != 0 {
            return create(cx);
        }
        let entry = &self.0[(word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BITS)) as usize];
        if entry.get().0 != word {
            entry.set((word, create(cx)));
        }
        entry.get().1
    }
}
