//! Interned identifiers.

use hashbrown::HashTable;
use std::hash::BuildHasher;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Name(u32);

macro_rules! fixed_names {
    ($($id:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Fixed { $($id),* }

        impl Name { $(pub const $id: Name = Name(Fixed::$id as u32);)* }

        const PREDEFINED: &[&[u8]] = &[$($text),*];

        fn find_predefined(text: &[u8]) -> Option<Name> {
            match text { $($text => Some(Name::$id),)* _ => None }
        }
    };
}

fixed_names! {
    // Reserved everywhere.
    BREAK b"break" CASE b"case" CATCH b"catch" CLASS b"class" CONST b"const" CONTINUE b"continue"
    DEBUGGER b"debugger" DEFAULT b"default" DELETE b"delete" DO b"do" ELSE b"else" ENUM b"enum" EXPORT b"export"
    EXTENDS b"extends" FALSE b"false" FINALLY b"finally" FOR b"for" FUNCTION b"function" IF b"if" IMPORT b"import"
    IN b"in" INSTANCEOF b"instanceof" NEW b"new" NULL b"null" RETURN b"return" SUPER b"super" SWITCH b"switch"
    THIS b"this" THROW b"throw" TRUE b"true" TRY b"try" TYPEOF b"typeof" VAR b"var" VOID b"void" WHILE b"while"
    WITH b"with"
    // Reserved in strict code.
    IMPLEMENTS b"implements" INTERFACE b"interface" LET b"let" PACKAGE b"package" PRIVATE b"private"
    PROTECTED b"protected" PUBLIC b"public" STATIC b"static" YIELD b"yield"
    // Contextual keywords, and other names that the parser recognizes.
    APPLY b"apply" ARGUMENTS b"arguments" ASYNC b"async" AWAIT b"await" EVAL b"eval" GET b"get" LENGTH b"length"
    ACCESSOR b"accessor" AS b"as" DEFER b"defer" FROM b"from" META b"meta" SOURCE b"source" USING b"using"
    OF b"of" SET b"set" TARGET b"target" UNDEFINED b"undefined" CALLER b"caller" PRIVATE_CONSTRUCTOR b"#constructor"
    // Internal variables, whose names are not valid identifiers. `THIS` is also one.
    NEW_TARGET b"%new.target" CALLEE b"%callee" HOME b"%home" FIELDS b"%fields" OBJECT b"%object"
}

impl Name {
    pub fn is_reserved(self) -> bool {
        self <= Name::WITH
    }

    pub fn is_reserved_in_strict_code(self) -> bool {
        self <= Name::YIELD
    }

    /// Returns whether this is an internal variable, which `with` and `eval` cannot shadow.
    pub fn is_internal(self) -> bool {
        self == Name::THIS || (Name::NEW_TARGET..=Name::OBJECT).contains(&self)
    }
}

const RECENT_BITS: u32 = 8;

#[derive(Default)]
pub struct Names {
    bytes: Vec<u8>,
    ranges: Vec<(u32, u32)>,
    table: HashTable<(u32, u32, Name)>,
    hasher: foldhash::fast::RandomState,
    /// A cache of recently interned short names, indexed by a hash of their zero-padded text.
    recent: Vec<([u64; 2], Name)>,
}

impl Names {
    /// The name that is the first `length` bytes of `source`, of which none is zero.
    #[inline(always)]
    pub(crate) fn intern_prefix(&mut self, source: &[u8], length: usize) -> Name {
        let Some(bytes) = source.first_chunk::<16>().filter(|_| (1..=16).contains(&length)) else {
            return self.intern(&source[..length]);
        };
        let padded = u128::from_le_bytes(*bytes) & u128::MAX >> (128 - 8 * length);
        let words = [padded as u64, (padded >> 64) as u64];
        let slot =
            ((words[0] ^ words[1].rotate_left(7)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS)) as usize;
        match self.recent.get(slot) {
            Some(&(cached_words, name)) if cached_words == words => name,
            _ => self.remember(&source[..length], words, slot),
        }
    }

    #[inline(never)]
    fn remember(&mut self, text: &[u8], words: [u64; 2], slot: usize) -> Name {
        let name = self.intern(text);
        // Allocate the cache only for a source with many names.
        if self.ranges.len() > 8 {
            self.recent.resize(1 << RECENT_BITS, ([0; 2], name));
            self.recent[slot] = (words, name);
        }
        name
    }

    pub fn intern(&mut self, text: &[u8]) -> Name {
        if let Some(name) = find_predefined(text) {
            return name;
        }
        let bytes = &self.bytes;
        let hasher = &self.hasher;
        let text_of = |&(start, end, _): &(u32, u32, Name)| &bytes[start as usize..end as usize];
        let hash = hasher.hash_one(text);
        if let Some(entry) = self.table.find(hash, |entry| text_of(entry) == text) {
            return entry.2;
        }
        let name = Name((PREDEFINED.len() + self.ranges.len()) as u32);
        let start = bytes.len() as u32;
        let end = (bytes.len() + text.len()) as u32;
        self.table.insert_unique(hash, (start, end, name), |entry| hasher.hash_one(text_of(entry)));
        self.ranges.push((start, end));
        self.bytes.extend_from_slice(text);
        name
    }

    pub fn get_text(&self, name: Name) -> &[u8] {
        PREDEFINED.get(name.0 as usize).copied().unwrap_or_else(|| {
            let (start, end) = self.ranges[name.0 as usize - PREDEFINED.len()];
            &self.bytes[start as usize..end as usize]
        })
    }

    pub fn display(&self, name: Name) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.get_text(name))
    }
}
