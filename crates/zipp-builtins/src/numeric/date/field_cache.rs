//! The calendar fields of a `Date`, which are computed when one is first read.

use super::calendar::{get_offset_at, split_time_to_integers};
use crate::zone;
use std::cell::Cell;

/// The values of [`FieldCache::zone_tag`]. Each version of the local zone has its own, from `FIRST_LOCAL` on.
const INVALID: u32 = 0;
const UTC: u32 = 1;
const FIRST_LOCAL: u32 = 2;

const YEAR: usize = 0;
const MILLISECOND: usize = 6;
const WEEKDAY: usize = 7;

#[derive(Default)]
pub(super) struct FieldCache {
    /// The time zone that the fields are for.
    zone_tag: Cell<u32>,
    year: Cell<i32>,
    millisecond: Cell<u16>,
    weekday: Cell<u8>,
    month_to_second: [Cell<u8>; 5],
}

impl FieldCache {
    pub fn invalidate(&self) {
        self.zone_tag.set(INVALID);
    }

    /// Returns the field of `time` at index `field` of [`Fields`](super::Fields), or `None` if `time` is NaN. `time`
    /// must be the same in every call between two invalidations.
    #[inline(always)]
    pub fn get_field(&self, time: f64, field: usize, is_local: bool) -> Option<i32> {
        let zone_tag = if is_local { zone::get_local_zone_version().saturating_add(FIRST_LOCAL) } else { UTC };
        if self.zone_tag.get() != zone_tag {
            if time.is_nan() {
                return None;
            }
            self.compute_fields(time, zone_tag);
        }
        Some(match field {
            YEAR => self.year.get(),
            MILLISECOND => self.millisecond.get().into(),
            WEEKDAY => self.weekday.get().into(),
            _ => self.month_to_second[field - 1].get().into(),
        })
    }

    #[inline(never)]
    fn compute_fields(&self, time: f64, zone_tag: u32) {
        let fields = split_time_to_integers(if zone_tag == UTC { time } else { time + get_offset_at(time) });
        self.zone_tag.set(zone_tag);
        self.year.set(fields[YEAR]);
        self.millisecond.set(fields[MILLISECOND] as u16);
        self.weekday.set(fields[WEEKDAY] as u8);
        for (slot, &field) in self.month_to_second.iter().zip(&fields[1..]) {
            slot.set(field as u8);
        }
    }
}
