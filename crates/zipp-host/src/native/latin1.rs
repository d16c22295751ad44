//! Between Latin-1 and UTF-8, sixteen bytes at a time. encoding_rs is as quick only on ASCII.

use std::arch::x86_64::*;

/// For each set of eight bits, the numbers of the bytes to keep. Each bit stands for `STEP` bytes, and drops the first
/// of them if it is `DROPS`.
const fn build_shuffle_table<const STEP: usize, const DROPS: bool>() -> [[u8; 16]; 256] {
    let (mut table, mut bits) = ([[0; 16]; 256], 0);
    while bits < 256 {
        let (mut from, mut to) = (0, 0);
        while from < 8 * STEP {
            if from % STEP > 0 || (bits >> (from / STEP) & 1 != 0) != DROPS {
                table[bits][to] = from as u8;
                to += 1;
            }
            from += 1;
        }
        bits += 1;
    }
    table
}

static DECODE_SHUFFLES: [[u8; 16]; 256] = build_shuffle_table::<1, true>();
static ENCODE_SHUFFLES: [[u8; 16]; 256] = build_shuffle_table::<2, false>();

fn is_supported() -> bool {
    is_x86_feature_detected!("ssse3") && is_x86_feature_detected!("popcnt")
}

/// The text, unless it is invalid or not all Latin-1, or the processor is too old.
pub fn from_utf8(bytes: &[u8]) -> Option<Vec<u8>> {
    // SAFETY: the processor has the features.
    is_supported().then(|| unsafe { decode(bytes) })?
}

/// `None` if the processor is too old.
pub fn to_utf8(text: &[u8]) -> Option<Vec<u8>> {
    // SAFETY: as above.
    is_supported().then(|| unsafe { encode(text) })
}

fn vector(bytes: [u8; 16]) -> __m128i {
    // SAFETY: any sixteen bytes make a vector.
    unsafe { std::mem::transmute(bytes) }
}

/// Visits each sixteen bytes, the last padded with zeros, and joins the first so many bytes of the two vectors that each
/// returns. The padding must come out as it went in.
#[inline(always)]
fn convert(
    bytes: &[u8],
    growth: usize,
    mut visit: impl FnMut(__m128i) -> Option<[(__m128i, u32); 2]>,
) -> Option<Vec<u8>> {
    let (blocks, rest) = bytes.as_chunks::<16>();
    let (mut out, mut last, mut length) = (Vec::<u8>::with_capacity(growth * (bytes.len() + 16) + 16), [0; 16], 0);
    last[..rest.len()].copy_from_slice(rest);
    let start = out.as_mut_ptr();
    for blocks in [blocks, &[last]] {
        for &block in blocks {
            for (part, count) in visit(vector(block))? {
                // SAFETY: a block grows by no more than `growth`, and the output has one vector of extra capacity.
                unsafe { start.add(length).cast::<__m128i>().write_unaligned(part) };
                length += count as usize;
            }
        }
    }
    // SAFETY: those bytes have been written.
    unsafe { out.set_len(length - (16 - rest.len())) };
    Some(out)
}

#[target_feature(enable = "ssse3,popcnt")]
fn decode(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut previous, mut carry, each) = (_mm_setzero_si128(), 0, |byte: u8| _mm_set1_epi8(byte as i8));
    convert(bytes, 1, |block| {
        let before = _mm_alignr_epi8::<15>(block, std::mem::replace(&mut previous, block));
        let leads = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_or_si128(block, each(1)), each(0xc3))) as u32;
        let trails = _mm_movemask_epi8(_mm_cmplt_epi8(block, each(0xc0))) as u32;
        let expected = leads << 1 | std::mem::replace(&mut carry, leads >> 15);
        if trails != expected & 0xffff || leads | trails != _mm_movemask_epi8(block) as u32 {
            return None;
        }
        let units = _mm_or_si128(block, _mm_and_si128(_mm_cmpeq_epi8(before, each(0xc3)), each(0x40)));
        let half = |units, leads: u8| {
            (_mm_shuffle_epi8(units, vector(DECODE_SHUFFLES[usize::from(leads)])), leads.count_zeros())
        };
        Some([half(units, leads as u8), half(_mm_srli_si128::<8>(units), (leads >> 8) as u8)])
    })
}

#[target_feature(enable = "ssse3,popcnt")]
fn encode(text: &[u8]) -> Vec<u8> {
    let each = |byte: u8| _mm_set1_epi8(byte as i8);
    let encoded = convert(text, 2, |block| {
        let (is_high, high) = (_mm_cmplt_epi8(block, each(0)), _mm_movemask_epi8(block));
        let leads = _mm_or_si128(_mm_and_si128(_mm_srli_epi16::<6>(block), each(1)), each(0xc2));
        let trails = _mm_andnot_si128(_mm_and_si128(is_high, each(0x40)), block);
        let half = |pairs, high: u8| {
            (_mm_shuffle_epi8(pairs, vector(ENCODE_SHUFFLES[usize::from(high)])), 8 + high.count_ones())
        };
        Some([
            half(_mm_unpacklo_epi8(leads, trails), high as u8),
            half(_mm_unpackhi_epi8(leads, trails), (high >> 8) as u8),
        ])
    });
    encoded.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_of_bytes_converts_as_std_says_at_every_edge_of_a_block() {
        for (at, [first, second]) in
            [0, 7, 14, 15].into_iter().flat_map(|at| (0..=u16::MAX).map(move |pair| (at, pair.to_le_bytes())))
        {
            let bytes = [&[b'a'; 15][..at], &[first, second]].concat();
            let narrowed = |text: &str| text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<u8>>>();
            assert_eq!(from_utf8(&bytes), str::from_utf8(&bytes).ok().and_then(narrowed), "{bytes:x?}");
            assert_eq!(
                to_utf8(&bytes),
                Some(bytes.iter().map(|&byte| char::from(byte)).collect::<String>().into_bytes())
            );
        }
    }
}
