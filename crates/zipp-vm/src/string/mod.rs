//! Strings: Latin-1 or UTF-16, and flat, slice or rope.
//!
//! ```text
//! flat   | header | length, hash | chars | the characters ...
//! slice  | header | length, hash | chars | owner |
//! rope   | header | length, hash | left  | right |
//! ```
//! A UTF-16 string may hold only Latin-1 characters; an atom never does.

mod atoms;
mod builder;
mod rope;
mod units;

pub use atoms::AtomTable;
pub use builder::StringBuilder;
pub use rope::MIN_ROPE_LENGTH;
pub use units::Units;

use crate::cell::{CellKind, PrimitiveShape, cell_layout};
use crate::{Context, Trace, Tracer, Value};
use std::cell::Cell;
use zipp_heap::{Gc, Header, keep_alive};

pub const MAX_LENGTH: usize = (1 << 29) - 24;
/// The minimum length of a slice. Shorter substrings are copied, so that they do not keep a large parent alive.
const MIN_SLICE_LENGTH: usize = 41;

/// The bits of a string header's `flags` byte.
pub mod flag {
    pub const WIDE: u8 = 1;
    pub const ROPE: u8 = 2;
    pub const SLICE: u8 = 4;
    pub const ATOM: u8 = 8;
    /// An equal atom exists, and `chars` points to its characters.
    pub const FORWARDED: u8 = 16;
}

#[repr(C)]
pub struct StringCell {
    header: Header,
    pub length: u32,
    /// The cached hash, or zero if it has not been computed.
    hash: Cell<u32>,
    /// The address of the characters, or a rope's left half.
    pub chars: Cell<usize>,
}
cell_layout!(StringCell, String);

/// A JavaScript string. `==` compares identity, and [`Str::equals`] compares contents.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
#[repr(transparent)]
pub struct Str(pub Gc<StringCell>);

/// A guard that keeps a string's code units alive. The stack scan must see it, so it must not be stored in Rust's heap.
pub struct Flat {
    owner: Gc<Header>,
    chars: usize,
    length: usize,
    wide: bool,
}

impl Flat {
    #[inline(always)]
    pub fn as_units(&self) -> Units<'_> {
        // SAFETY: the guard keeps `owner` alive.
        unsafe { self.as_unbounded_units() }
    }

    /// # Safety
    /// `owner` stays alive for `'a`.
    #[inline(always)]
    unsafe fn as_unbounded_units<'a>(&self) -> Units<'a> {
        // SAFETY: `owner` holds `length` code units at `chars`, and they never change.
        unsafe {
            match self.wide {
                true => Units::Utf16(std::slice::from_raw_parts(self.chars as *const u16, self.length)),
                false => Units::Latin1(std::slice::from_raw_parts(self.chars as *const u8, self.length)),
            }
        }
    }
}

impl Drop for Flat {
    #[inline(always)]
    fn drop(&mut self) {
        keep_alive(self.owner);
    }
}

impl Str {
    /// The offset of a flat string's characters, and of the second pointer of a slice or a rope.
    pub const TAIL_OFFSET: usize = size_of::<StringCell>();

    #[inline(always)]
    fn create_cell(flags: u8, length: usize, chars: usize) -> StringCell {
        let header = Header::new(PrimitiveShape::String as u32, CellKind::String as u8, 0, flags);
        StringCell { header, length: length as u32, hash: Cell::new(0), chars: Cell::new(chars) }
    }

    fn get_flat_size(length: usize, wide: bool) -> usize {
        Str::TAIL_OFFSET + (length << usize::from(wide))
    }

    /// # Safety
    /// `address` must be a new cell with space for `length` code units, which the caller initializes.
    #[inline(always)]
    unsafe fn init_flat(address: usize, length: usize, flags: u8) -> Str {
        // SAFETY: the caller allocated the cell.
        unsafe {
            (address as *mut StringCell).write(Str::create_cell(flags, length, address + Str::TAIL_OFFSET));
            Str(Gc::from_address(address))
        }
    }

    /// Allocates the flat concatenation of `parts`, whose total length must not exceed [`MAX_LENGTH`].
    #[inline(always)]
    pub fn from_parts(cx: &mut Context, parts: &[Units], wide: bool) -> Str {
        let length = parts.iter().map(|part| part.len()).sum();
        assert!(length <= MAX_LENGTH);
        // SAFETY: the cell has space for all the parts at this width.
        unsafe {
            let string = Str::init_flat(cx.allocate(Str::get_flat_size(length, wide)), length, wide.into());
            let mut at = string.0.chars.get();
            for part in parts {
                at = part.write_to(at, wide);
            }
            string
        }
    }

    /// Allocates a flat string of `length` code units, which `fill` writes in order. Returns `None` if it writes too
    /// few.
    pub fn from_writer(
        cx: &mut Context,
        length: usize,
        wide: bool,
        fill: impl FnOnce(&mut dyn FnMut(Units)),
    ) -> Option<Str> {
        assert!(length <= MAX_LENGTH);
        // SAFETY: the cell is large enough, and it is dropped unread unless it gets filled.
        let string = unsafe { Str::init_flat(cx.allocate(Str::get_flat_size(length, wide)), length, wide.into()) };
        let mut at = string.0.chars.get();
        let mut left = length;
        fill(&mut |part| {
            left = left.checked_sub(part.len()).expect("the parts fit");
            // SAFETY: there is space for the part, as was just checked.
            at = unsafe { part.write_to(at, wide) };
        });
        (left == 0).then_some(string)
    }

    #[inline(always)]
    pub fn new(cx: &mut Context, units: Units) -> Str {
        match units.len() {
            0 => cx.atoms.empty,
            1 => Str::from_unit(cx, units.at(0)),
            _ => Str::from_parts(cx, &[units], !units.fits_latin1()),
        }
    }

    #[inline(always)]
    pub fn from_unit(cx: &mut Context, unit: u16) -> Str {
        match cx.atoms.single_characters.get(usize::from(unit)) {
            Some(&string) => string,
            None => Str::from_parts(cx, &[Units::Utf16(&[unit])], true),
        }
    }

    pub fn from_wtf8(cx: &mut Context, text: &[u8]) -> Str {
        Units::with_wtf8(text, |units| Str::new(cx, units))
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.length as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    fn has_flags(self, flags: u8) -> bool {
        self.0.header.flags.get() & flags != 0
    }

    #[inline(always)]
    pub fn is_atom(self) -> bool {
        self.has_flags(flag::ATOM)
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.has_flags(flag::WIDE)
    }

    /// Returns the field that holds a slice's owner or a rope's right child.
    fn get_tail(&self) -> &Cell<Gc<Header>> {
        debug_assert!(self.has_flags(flag::ROPE | flag::SLICE));
        // SAFETY: ropes and slices have a pointer here.
        unsafe { &*((self.0.get_address() + Str::TAIL_OFFSET) as *const Cell<Gc<Header>>) }
    }

    /// Returns the cell that holds the characters of a string that is not a rope.
    #[inline(always)]
    fn get_owner(self) -> Gc<Header> {
        if self.has_flags(flag::SLICE) {
            return self.get_tail().get();
        }
        // SAFETY: the characters are the tail of this flat string, or of the atom that it forwards to.
        unsafe { Gc::from_address(self.0.chars.get() - Str::TAIL_OFFSET) }
    }

    /// Borrows the code units until the next allocation, or returns `None` for a rope. Unlike a [`Flat`], the result
    /// may be stored in Rust's heap.
    ///
    /// ```
    /// fn get_length(cx: &mut zipp_vm::Context, string: zipp_vm::Str) -> usize {
    ///     cx.new_string("allocates");
    ///     let units = string.try_borrow_units(cx).unwrap();
    ///     units.len()
    /// }
    /// ```
    ///
    /// A borrow across an allocation does not compile:
    ///
    /// ```compile_fail,E0502
    /// fn get_length(cx: &mut zipp_vm::Context, string: zipp_vm::Str) -> usize {
    ///     let units = string.try_borrow_units(cx).unwrap();
    ///     cx.new_string("allocates");
    ///     units.len()
    /// }
    /// ```
    #[inline]
    pub fn try_borrow_units(self, _cx: &Context) -> Option<Units<'_>> {
        // SAFETY: no collection runs while the context is borrowed.
        self.try_get_flat().map(|flat| unsafe { flat.as_unbounded_units() })
    }

    /// Returns a guard for the code units, or `None` for a rope.
    #[inline(always)]
    pub fn try_get_flat(self) -> Option<Flat> {
        (!self.has_flags(flag::ROPE)).then(|| self.get_leaf())
    }

    #[inline(always)]
    fn get_leaf(self) -> Flat {
        Flat { owner: self.get_owner(), chars: self.0.chars.get(), length: self.len(), wide: self.is_wide() }
    }

    #[inline(always)]
    pub fn to_flat(self, cx: &mut Context) -> Flat {
        // With a single construction site, the guard stays in registers.
        if self.has_flags(flag::ROPE) {
            self.flatten(cx);
        }
        self.get_leaf()
    }

    /// Allocates a slice or a rope, with the pointers `first` and `second`.
    #[inline]
    fn new_indirect(cx: &mut Context, flags: u8, length: usize, first: usize, second: Gc<Header>) -> Str {
        let string = Str(cx.new_cell_with(8, Str::create_cell(flags, length, first)));
        string.get_tail().set(second);
        string
    }

    #[inline]
    pub fn substring(self, cx: &mut Context, range: std::ops::Range<usize>) -> Str {
        if range.len() == self.len() {
            return self;
        }
        let flat = self.to_flat(cx);
        self.slice_flat(cx, &flat, range)
    }

    /// Returns the substring at `range`, given `flat`, the code units of this string.
    #[inline(always)]
    pub fn slice_flat(self, cx: &mut Context, flat: &Flat, range: std::ops::Range<usize>) -> Str {
        if range.len() == self.len() {
            return self;
        }
        let units = flat.as_units().slice(range.clone());
        if units.len() < MIN_SLICE_LENGTH {
            return Str::new(cx, units);
        }
        let flags = flag::SLICE | u8::from(flat.wide);
        let chars = flat.chars + (range.start << usize::from(flat.wide));
        Str::new_indirect(cx, flags, units.len(), chars, flat.owner)
    }

    #[inline]
    pub fn equals(self, cx: &mut Context, other: Str) -> bool {
        let may_be_equal = self.len() == other.len() && !(self.is_atom() && other.is_atom());
        self == other || (may_be_equal && self.to_flat(cx).as_units() == other.to_flat(cx).as_units())
    }

    /// Returns the text, with lone surrogates replaced.
    pub fn to_utf8(self, cx: &mut Context) -> String {
        self.to_flat(cx).as_units().to_utf8()
    }

    pub fn to_wtf8(self, cx: &mut Context) -> Vec<u8> {
        self.to_flat(cx).as_units().to_wtf8()
    }

    #[inline(always)]
    pub(crate) fn trace_parts(self, tracer: &mut Tracer) {
        if self.has_flags(flag::ROPE) {
            self.get_children().trace(tracer);
        } else if self.has_flags(flag::SLICE | flag::FORWARDED) {
            self.get_owner().trace(tracer);
        }
    }
}

impl From<Str> for Value {
    #[inline(always)]
    fn from(string: Str) -> Value {
        string.0.into()
    }
}

impl Context {
    pub fn new_string(&mut self, text: &str) -> Str {
        Str::from_wtf8(self, text.as_bytes())
    }

    pub fn throw_string_too_long(&mut self) -> crate::Abrupt {
        self.throw_range_error("Invalid string length")
    }
}
