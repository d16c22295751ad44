//! The text that a pattern is matched against.

#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

/// A code unit of either kind of subject.
pub(crate) trait Unit: Copy + Into<u32> {
    fn to_subject(text: &[Self]) -> Subject<'_>;
}

impl Unit for u8 {
    fn to_subject(text: &[u8]) -> Subject<'_> {
        Subject::Latin1(text)
    }
}

impl Unit for u16 {
    fn to_subject(text: &[u16]) -> Subject<'_> {
        Subject::Utf16(text)
    }
}

/// Returns the code point that `lead` and `trail` encode, if they are a surrogate pair.
pub(crate) fn join_surrogates(lead: u32, trail: u32) -> Option<u32> {
    ((0xD800..0xDC00).contains(&lead) && (0xDC00..0xE000).contains(&trail))
        .then(|| 0x10000 + ((lead - 0xD800) << 10) + (trail - 0xDC00))
}

/// Returns whether `index` is between the code units of a surrogate pair.
pub(crate) fn is_inside_surrogate_pair<U: Unit>(text: &[U], index: usize) -> bool {
    index > 0 && index < text.len() && join_surrogates(text[index - 1].into(), text[index].into()).is_some()
}
