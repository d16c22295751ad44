//! Builds a string piece by piece, in Latin-1 for as long as it can.

use super::{MAX_LENGTH, Str, Units};
use crate::{Context, JsResult};

#[derive(Default)]
pub struct StringBuilder {
    narrow: Vec<u8>,
    /// The UTF-16 buffer, which replaces `narrow` at the first code unit above 255.
    wide: Vec<u16>,
    too_long: bool,
}

impl StringBuilder {
    pub fn new() -> Self {
        StringBuilder::default()
    }

    pub fn with_capacity(capacity: usize) -> Self {
        StringBuilder { narrow: Vec::with_capacity(capacity.min(MAX_LENGTH)), ..StringBuilder::default() }
    }

    pub fn as_units(&self) -> Units<'_> {
        if self.wide.is_empty() { Units::Latin1(&self.narrow) } else { Units::Utf16(&self.wide) }
    }

    /// Appends `units`. If the result would exceed [`MAX_LENGTH`], they are dropped and `finish` fails.
    #[inline(always)]
    pub fn push(&mut self, units: Units) {
        match units {
            Units::Latin1(text)
                if self.wide.is_empty()
                    && text.len() <= self.narrow.capacity() - self.narrow.len()
                    && self.narrow.capacity() <= MAX_LENGTH =>
            {
                // SAFETY: the capacity was checked, and the bytes are written before the length is set.
                unsafe {
                    units.write_to(self.narrow.as_mut_ptr_range().end as usize, false);
                    self.narrow.set_len(self.narrow.len() + text.len());
                }
            }
            Units::Utf16(text) if !self.wide.is_empty() && self.wide.len() + text.len() <= MAX_LENGTH => {
                self.wide.extend_from_slice(text)
            }
            _ => self.push_slow(units),
        }
    }

    fn push_slow(&mut self, units: Units) {
        self.too_long |= self.as_units().len() + units.len() > MAX_LENGTH;
        match units {
            _ if self.too_long => {}
            Units::Latin1(units) if self.wide.is_empty() => {
                self.narrow.reserve(units.len().max(64));
                self.narrow.extend_from_slice(units)
            }
            Units::Latin1(units) => self.wide.extend(units.iter().map(|&unit| u16::from(unit))),
            Units::Utf16(wide) if self.wide.is_empty() && units.fits_latin1() => {
                self.narrow.extend(wide.iter().map(|&unit| unit as u8))
            }
            Units::Utf16(units) => {
                self.wide.extend(std::mem::take(&mut self.narrow).into_iter().map(u16::from));
                self.wide.extend_from_slice(units);
            }
        }
    }

    #[inline]
    pub fn push_unit(&mut self, unit: u16) {
        match u8::try_from(unit) {
            Ok(unit) => self.push(Units::Latin1(&[unit])),
            Err(_) => self.push(Units::Utf16(&[unit])),
        }
    }

    #[inline]
    pub fn push_code_point(&mut self, c: u32) {
        match char::from_u32(c).filter(|_| c > 0xffff) {
            Some(c) => self.push(Units::Utf16(c.encode_utf16(&mut [0; 2]))),
            None => self.push_unit(c as u16),
        }
    }

    pub fn push_text(&mut self, text: &str) {
        Units::with_wtf8(text.as_bytes(), |units| self.push(units));
    }

    #[inline]
    pub fn push_string(&mut self, cx: &mut Context, string: Str) {
        self.push(string.to_flat(cx).as_units());
    }

    /// Throws a RangeError if the text has exceeded [`MAX_LENGTH`], so that a loop can stop early.
    #[inline]
    pub fn check_length(&self, cx: &mut Context) -> JsResult<()> {
        if self.too_long { Err(cx.throw_string_too_long()) } else { Ok(()) }
    }

    pub fn finish(&self, cx: &mut Context) -> JsResult<Str> {
        self.check_length(cx).map(|()| Str::new(cx, self.as_units()))
    }
}
