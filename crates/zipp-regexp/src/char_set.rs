//! Sets of characters, as ranges.

use smallvec::SmallVec;

pub(crate) const LAST_CODE_POINT: u32 = 0x10FFFF;

/// Invariant: the inclusive ranges are sorted, and neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CharSet(SmallVec<(u32, u32), 2>);

impl CharSet {
    pub fn from_range(first: u32, last: u32) -> CharSet {
        CharSet(SmallVec::from([(first, last)]))
    }

    pub fn all() -> CharSet {
        CharSet::from_range(0, LAST_CODE_POINT)
    }

    pub fn from_ranges(ranges: impl IntoIterator<Item = (u32, u32)>) -> CharSet {
        let mut ranges: SmallVec<(u32, u32), 2> = ranges.into_iter().collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1 + 1;
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        CharSet(ranges)
    }

    pub fn get_ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    /// Iterates over the ranges, clipped to end at `last`.
    pub fn get_ranges_up_to(&self, last: u32) -> impl Iterator<Item = (u32, u32)> {
        self.0.iter().take_while(move |range| range.0 <= last).map(move |range| (range.0, range.1.min(last)))
    }

    /// Returns the only member, if the set has exactly one.
    pub fn get_single(&self) -> Option<u32> {
        match self.0[..] {
            [(first, last)] if first == last => Some(first),
            _ => None,
        }
    }

    pub fn contains(&self, c: u32) -> bool {
        self.overlaps(c, c)
    }

    pub fn overlaps(&self, first: u32, last: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < first)).is_some_and(|range| range.0 <= last)
    }

    pub fn has_above(&self, c: u32) -> bool {
        self.0.last().is_some_and(|range| range.1 > c)
    }

    pub fn complement(&self) -> CharSet {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.1 + 1));
        let ends = self.0.iter().map(|range| range.0).chain([LAST_CODE_POINT + 1]);
        CharSet(starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)).collect())
    }

    pub fn union(&self, other: &CharSet) -> CharSet {
        CharSet::from_ranges(self.0.iter().chain(&other.0).copied())
    }

    pub fn difference(&self, other: &CharSet) -> CharSet {
        self.complement().union(other).complement()
    }

    pub(crate) fn digits() -> CharSet {
        CharSet::from_range(0x30, 0x39)
    }

    pub(crate) fn word() -> CharSet {
        CharSet::from_ranges([(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)])
    }

    pub(crate) fn line_terminators() -> CharSet {
        CharSet::from_ranges([(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)])
    }

    pub(crate) fn white_space() -> CharSet {
        let singles = [0x20, 0xA0, 0x1680, 0x202F, 0x205F, 0x3000, 0xFEFF].map(|c| (c, c));
        CharSet::from_ranges([(0x09, 0x0D), (0x2000, 0x200A), (0x2028, 0x2029)].into_iter().chain(singles))
    }
}
