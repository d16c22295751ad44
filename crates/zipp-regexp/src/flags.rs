//! Regular expression flags.

use crate::Error;
use std::fmt::{self, Write};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const HAS_INDICES = 1;
        const GLOBAL = 1 << 1;
        const IGNORE_CASE = 1 << 2;
        const MULTILINE = 1 << 3;
        const DOT_ALL = 1 << 4;
        const UNICODE = 1 << 5;
        const UNICODE_SETS = 1 << 6;
        const STICKY = 1 << 7;
    }
}

/// The letter of each bit, which is also the order of `RegExp.prototype.flags`.
const LETTERS: &str = "dgimsuvy";

impl Flags {
    /// Parses bytes, UTF-16 code units or `char`s.
    pub fn parse(letters: impl IntoIterator<Item = impl Into<u32>>) -> Result<Flags, Error> {
        let mut flags = Flags::empty();
        for letter in letters {
            let flag = Flags::from_letter(letter.into()).filter(|flag| !flags.contains(*flag));
            flags |= flag.ok_or(Error::InvalidFlags)?;
        }
        if flags.contains(Flags::UNICODE | Flags::UNICODE_SETS) { Err(Error::InvalidFlags) } else { Ok(flags) }
    }

    pub(crate) fn from_letter(letter: u32) -> Option<Flags> {
        LETTERS
            .bytes()
            .position(|candidate| u32::from(candidate) == letter)
            .map(|bit| Flags::from_bits_retain(1 << bit))
    }

    /// Iterates over the ASCII letters of the flags, in canonical order.
    pub fn iter_letters(self) -> impl Iterator<Item = u8> {
        LETTERS.bytes().enumerate().filter(move |(bit, _)| self.bits() >> bit & 1 != 0).map(|(_, letter)| letter)
    }

    /// Returns whether a surrogate pair is one character, which is the case with the `u` or `v` flag.
    pub fn is_unicode(self) -> bool {
        self.intersects(Flags::UNICODE | Flags::UNICODE_SETS)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for letter in self.iter_letters() {
            f.write_char(letter.into())?;
        }
        Ok(())
    }
}
