//! Concatenation, and flattening the ropes that it makes.

use super::{MAX_LENGTH, Str, Units, flag};
use crate::store::Bytes;
use crate::{Context, JsResult, Value};
use smallvec::SmallVec;
use std::mem::MaybeUninit;
use zipp_heap::Gc;

/// The minimum length of a rope. Shorter results are copied, which takes little more memory than a rope node.
pub const MIN_ROPE_LENGTH: usize = 25;

/// The capacity of a [`ShortRun`].
const MAX_RUN_LENGTH: usize = 96;

/// Adjacent short Latin-1 parts of a concatenation, which become one flat string.
struct ShortRun {
    /// Its first `length` bytes are initialized. An integer is written as a whole `u128`, so it may exceed the limit.
    bytes: [MaybeUninit<u8>; MAX_RUN_LENGTH + size_of::<u128>()],
    length: usize,
}

impl ShortRun {
    /// Appends `units`, and returns whether they fit.
    #[inline(always)]
    fn try_append(&mut self, units: Units) -> bool {
        let fits = matches!(units, Units::Latin1(bytes) if self.length + bytes.len() <= MAX_RUN_LENGTH);
        if fits {
            // SAFETY: the rest of the array has space for the units.
            unsafe { units.write_to(self.bytes.as_mut_ptr().add(self.length) as usize, false) };
            self.length += units.len();
        }
        fits
    }

    #[inline(always)]
    fn try_append_int32(&mut self, int: i32) -> bool {
        let (text, length) = crate::number::format_int32(int);
        let Some(space) = self.bytes[self.length..].first_chunk_mut() else { return false };
        *space = text.to_le_bytes().map(MaybeUninit::new);
        self.length += length;
        true
    }

    #[inline(never)]
    fn try_append_double(&mut self, number: f64) -> bool {
        crate::number::with_text(number, |digits| self.try_append(Units::Latin1(digits)))
    }

    #[inline(always)]
    fn take_string(&mut self, cx: &mut Context) -> Str {
        // SAFETY: the appends have initialized these bytes.
        Str::new(cx, Units::Latin1(unsafe { self.bytes[..std::mem::take(&mut self.length)].assume_init_ref() }))
    }
}

impl Str {
    /// Concatenates `parts`, each of which is a string or a number.
    pub fn concat_parts(cx: &mut Context, parts: &[Value]) -> JsResult<Str> {
        let mut prefix = cx.atoms.empty;
        let mut run = ShortRun { bytes: [MaybeUninit::uninit(); _], length: 0 };
        for &part in parts {
            let is_appended = match (part.as_string(), part.as_int()) {
                (Some(text), _) => text.try_get_flat().is_some_and(|flat| run.try_append(flat.as_units())),
                (_, Some(int)) => run.try_append_int32(int),
                _ => part.as_number().is_some_and(|number| run.try_append_double(number)),
            };
            if !is_appended {
                let pending = run.take_string(cx);
                let part = part.to_string(cx)?;
                prefix = prefix.concat(cx, pending)?.concat(cx, part)?;
            }
        }
        let pending = run.take_string(cx);
        if prefix.is_empty() { Ok(pending) } else { prefix.concat(cx, pending) }
    }

    #[inline]
    pub fn concat(self, cx: &mut Context, other: Str) -> JsResult<Str> {
        if self.is_empty() || other.is_empty() {
            return Ok(if self.is_empty() { other } else { self });
        }
        let length = self.len() + other.len();
        let wide = self.is_wide() || other.is_wide();
        if length < MIN_ROPE_LENGTH {
            let left = self.to_flat(cx);
            let right = other.to_flat(cx);
            return Ok(Str::from_parts(cx, &[left.as_units(), right.as_units()], wide));
        }
        if length > MAX_LENGTH {
            return Err(cx.throw_string_too_long());
        }
        Ok(Str::new_indirect(cx, flag::ROPE | u8::from(wide), length, self.0.get_address(), other.0.erase_type()))
    }

    /// Appends the decimal form of `number`. A short result takes a single allocation.
    pub fn concat_number(self, cx: &mut Context, number: f64) -> JsResult<Str> {
        crate::number::with_text(number, |digits| {
            match self
                .try_get_flat()
                .filter(|_| (1..MIN_ROPE_LENGTH.saturating_sub(digits.len())).contains(&self.len()))
            {
                Some(flat) => Ok(Str::from_parts(cx, &[flat.as_units(), Units::Latin1(digits)], self.is_wide())),
                None => {
                    let digits = Str::new(cx, Units::Latin1(digits));
                    self.concat(cx, digits)
                }
            }
        })
    }

    #[inline(always)]
    pub(super) fn get_children(self) -> [Str; 2] {
        // SAFETY: both of a rope's pointers are strings.
        unsafe { [Str(Gc::from_address(self.0.chars.get())), Str(self.get_tail().get().cast())] }
    }

    /// Turns a rope into a slice of a buffer.
    ///
    /// If the rope's first leaf is an earlier flattened result with free capacity, that buffer is extended in place. A
    /// loop that appends to a string and reads it therefore takes linear time.
    #[inline(never)]
    pub(super) fn flatten(self, cx: &mut Context) {
        let shift = usize::from(self.is_wide());
        let size = self.len() << shift;
        // Beyond this depth, copying everything costs little more than visiting the nodes.
        let first =
            std::iter::successors(Some(self), |node| node.has_flags(flag::ROPE).then(|| node.get_children()[0]))
                .take(8 + size / 64)
                .find(|node| !node.has_flags(flag::ROPE));
        let first = first.unwrap_or(cx.atoms.empty);
        let extensible = Value::from(first.get_owner()).downcast::<Bytes>().filter(|&buffer| {
            let is_whole = first.0.chars.get() == Bytes::as_ptr(buffer) as usize;
            is_whole
                && first.is_wide() == self.is_wide()
                && buffer.get_used_count().get() as usize == first.len() << shift
        });
        let (buffer, kept) = match extensible {
            Some(buffer) if buffer.get_length() >= size => (buffer, first.len() << shift),
            Some(_) => (Bytes::new(cx, size + size / 2, false), 0),
            None => (Bytes::new(cx, size, false), 0),
        };
        buffer.get_used_count().set(size as u32);

        // Fill from the end, so that the usual left-leaning rope needs no stack. Nothing here collects.
        let start = Bytes::as_ptr(buffer) as usize;
        let mut end = start + size;
        let mut node = self;
        let mut pending = SmallVec::<Str, 16>::new();
        while end > start + kept {
            let (left, right) = if node.has_flags(flag::ROPE) {
                (Some(node.get_children()[0]), node.get_children()[1])
            } else {
                (None, node)
            };
            let Some(leaf) = right.try_get_flat() else {
                pending.extend(left);
                node = right;
                continue;
            };
            end -= leaf.length << shift;
            // SAFETY: the leaves' lengths add up to the rope's.
            unsafe { leaf.as_units().write_to(end, self.is_wide()) };
            node = left.or_else(|| pending.pop()).unwrap_or(node);
        }
        self.0.header.flags.set(flag::SLICE | u8::from(self.is_wide()));
        self.0.chars.set(start);
        self.get_tail().set(buffer.erase_type());
        self.0.write_barrier();
    }
}
