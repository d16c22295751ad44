//! Compares many characters at once. Each form gives the same answers, one bit for each character.

/// Sixty-four characters.
pub(crate) trait Block: Copy {
    fn load(bytes: &[u8; 64]) -> Self;

    /// Which are equal to `byte`, once the bits of `ignored` are set in both.
    fn mask_equal(self, byte: u8, ignored: u8) -> u64;

    /// Which are among the `count` characters from `first` on.
    fn mask_in_range(self, first: u8, count: u8) -> u64;

    /// Each bit becomes the parity of the bits up to it.
    #[inline(always)]
    fn running_parity(bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
    }
}

/// Work that can be done with any form of block. `run` must be inlined, to get the form's instructions.
pub(crate) trait Pass {
    type Output;
    fn run<B: Block>(self) -> Self::Output;
}

/// Runs a pass with the best form that the processor has.
pub(crate) fn run<P: Pass>(pass: P) -> P::Output {
    #[cfg(target_arch = "x86_64")]
    if x64::has_avx2() {
        // SAFETY: the processor has the features.
        return unsafe { if x64::has_avx512() { x64::run_avx512(pass) } else { x64::run_avx2(pass) } };
    }
    #[cfg(target_arch = "aarch64")]
    return pass.run::<neon::Neon>();
    #[cfg(not(target_arch = "aarch64"))]
    pass.run::<Portable>()
}

#[cfg(any(test, not(target_arch = "aarch64")))]
#[derive(Clone, Copy)]
pub(crate) struct Portable([u8; 64]);

#[cfg(any(test, not(target_arch = "aarch64")))]
impl Portable {
    #[inline(always)]
    fn select(self, test: impl Fn(u8) -> bool) -> u64 {
        // The product gathers the low bit of each of eight bytes into its top byte.
        let gather = |flags: &[u8; 8]| (u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let flags = self.0.map(|byte| u8::from(test(byte)));
        u64::from_le_bytes(std::array::from_fn(|group| gather(&flags.as_chunks().0[group])))
    }
}

#[cfg(any(test, not(target_arch = "aarch64")))]
impl Block for Portable {
    fn load(bytes: &[u8; 64]) -> Self {
        Portable(*bytes)
    }

    #[inline(always)]
    fn mask_equal(self, byte: u8, ignored: u8) -> u64 {
        self.select(|other| other | ignored == byte | ignored)
    }

    #[inline(always)]
    fn mask_in_range(self, first: u8, count: u8) -> u64 {
        self.select(|other| other.wrapping_sub(first) < count)
    }
}

#[cfg(target_arch = "x86_64")]
mod x64 {
    use super::{Block, Pass};
    use std::arch::x86_64::*;

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("pclmulqdq")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
    }

    /// VBMI2 marks the processors that do not slow down for wide vectors.
    pub fn has_avx512() -> bool {
        has_avx2() && is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi2")
    }

    #[target_feature(enable = "avx2,pclmulqdq,bmi1,bmi2,lzcnt,popcnt")]
    pub fn run_avx2<P: Pass>(pass: P) -> P::Output {
        pass.run::<Avx2>()
    }

    #[target_feature(enable = "avx512bw,pclmulqdq,bmi1,bmi2,lzcnt,popcnt")]
    pub fn run_avx512<P: Pass>(pass: P) -> P::Output {
        pass.run::<Avx512>()
    }

    /// Only `run_avx512` names this type, so the processor has its instructions.
    #[derive(Clone, Copy)]
    struct Avx512(__m512i);

    impl Block for Avx512 {
        #[inline(always)]
        fn load(bytes: &[u8; 64]) -> Self {
            // SAFETY: it reads the array and no more.
            Avx512(unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) })
        }

        #[inline(always)]
        fn mask_equal(self, byte: u8, ignored: u8) -> u64 {
            // SAFETY: see `Avx512`.
            unsafe {
                let text = _mm512_or_si512(self.0, _mm512_set1_epi8(ignored as i8));
                _mm512_cmpeq_epi8_mask(text, _mm512_set1_epi8((byte | ignored) as i8))
            }
        }

        #[inline(always)]
        fn mask_in_range(self, first: u8, count: u8) -> u64 {
            // SAFETY: see `Avx512`.
            unsafe {
                _mm512_cmplt_epu8_mask(
                    _mm512_sub_epi8(self.0, _mm512_set1_epi8(first as i8)),
                    _mm512_set1_epi8(count as i8),
                )
            }
        }

        #[inline(always)]
        fn running_parity(bits: u64) -> u64 {
            Avx2::running_parity(bits)
        }
    }

    /// Only `run_avx2` names this type, so the processor has its instructions.
    #[derive(Clone, Copy)]
    struct Avx2(__m256i, __m256i);

    #[inline(always)]
    fn bits(low: __m256i, high: __m256i) -> u64 {
        // SAFETY: see `Avx2`.
        unsafe { u64::from(_mm256_movemask_epi8(low) as u32) | (_mm256_movemask_epi8(high) as u64) << 32 }
    }

    impl Block for Avx2 {
        #[inline(always)]
        fn load(bytes: &[u8; 64]) -> Self {
            // SAFETY: both halves are inside the array.
            unsafe { Avx2(_mm256_loadu_si256(bytes.as_ptr().cast()), _mm256_loadu_si256(bytes[32..].as_ptr().cast())) }
        }

        #[inline(always)]
        fn mask_equal(self, byte: u8, ignored: u8) -> u64 {
            // SAFETY: see `Avx2`.
            unsafe {
                let byte = _mm256_set1_epi8((byte | ignored) as i8);
                let ignored = _mm256_set1_epi8(ignored as i8);
                bits(
                    _mm256_cmpeq_epi8(_mm256_or_si256(self.0, ignored), byte),
                    _mm256_cmpeq_epi8(_mm256_or_si256(self.1, ignored), byte),
                )
            }
        }

        #[inline(always)]
        fn mask_in_range(self, first: u8, count: u8) -> u64 {
            // SAFETY: see `Avx2`.
            unsafe {
                // Comparisons are signed, so the range is moved to the lowest numbers.
                let bias = _mm256_set1_epi8(0x80u8.wrapping_sub(first) as i8);
                let limit = _mm256_set1_epi8((0x80 + count) as i8);
                bits(
                    _mm256_cmpgt_epi8(limit, _mm256_add_epi8(self.0, bias)),
                    _mm256_cmpgt_epi8(limit, _mm256_add_epi8(self.1, bias)),
                )
            }
        }

        #[inline(always)]
        fn running_parity(bits: u64) -> u64 {
            // SAFETY: see `Avx2`.
            unsafe {
                _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1), 0)) as u64
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    /// Lane `i` of vector `j` holds character `4 * i + j`.
    #[derive(Clone, Copy)]
    pub struct Neon(uint8x16x4_t);

    impl Neon {
        #[inline(always)]
        fn select(self, test: impl Fn(uint8x16_t) -> uint8x16_t) -> u64 {
            let uint8x16x4_t(a, b, c, d) = self.0;
            // SAFETY: every ARM64 processor has NEON.
            unsafe {
                let nibbles = vsriq_n_u8(vsriq_n_u8(test(d), test(c), 1), vsriq_n_u8(test(b), test(a), 1), 2);
                let doubled = vreinterpretq_u16_u8(vsriq_n_u8(nibbles, nibbles, 4));
                vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(doubled, 4)), 0)
            }
        }
    }

    impl super::Block for Neon {
        #[inline(always)]
        fn load(bytes: &[u8; 64]) -> Self {
            // SAFETY: it reads the array and no more.
            Neon(unsafe { vld4q_u8(bytes.as_ptr()) })
        }

        #[inline(always)]
        fn mask_equal(self, byte: u8, ignored: u8) -> u64 {
            // SAFETY: every ARM64 processor has NEON.
            self.select(|part| unsafe { vceqq_u8(vorrq_u8(part, vdupq_n_u8(ignored)), vdupq_n_u8(byte | ignored)) })
        }

        #[inline(always)]
        fn mask_in_range(self, first: u8, count: u8) -> u64 {
            // SAFETY: every ARM64 processor has NEON.
            self.select(|part| unsafe { vcltq_u8(vsubq_u8(part, vdupq_n_u8(first)), vdupq_n_u8(count)) })
        }
    }
}

/// How many of sixteen characters come before the first quote, backslash or control character.
#[inline(always)]
pub(crate) fn plain_prefix(bytes: [u8; 16]) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the load reads the array and no more.
    unsafe {
        use std::arch::x86_64::*;
        let text = _mm_loadu_si128(bytes.as_ptr().cast());
        let marks = _mm_or_si128(_mm_cmpeq_epi8(text, _mm_set1_epi8(0x22)), _mm_cmpeq_epi8(text, _mm_set1_epi8(0x5c)));
        let controls = _mm_cmpeq_epi8(_mm_min_epu8(text, _mm_set1_epi8(0x1f)), text);
        (_mm_movemask_epi8(_mm_or_si128(marks, controls)) | 1 << 16).trailing_zeros() as usize
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        let flags = bytes.map(|byte| u8::from((byte < 0x20) | (byte == 0x22) | (byte == 0x5c)));
        u128::from_le_bytes(flags).trailing_zeros() as usize / 8
    }
}

/// Returns the number of spaces that `bytes` starts with.
#[inline(always)]
pub(crate) fn count_leading_spaces(bytes: [u8; 16]) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the load reads the array and no more.
    unsafe {
        use std::arch::x86_64::*;
        let spaces = _mm_cmpeq_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(0x20));
        _mm_movemask_epi8(spaces).trailing_ones() as usize
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        (u128::from_le_bytes(bytes) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize / 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Probe([u8; 64]);

    impl Pass for Probe {
        type Output = Vec<u64>;

        #[inline(always)]
        fn run<B: Block>(self) -> Vec<u64> {
            let block = B::load(&self.0);
            let mut answers = Vec::new();
            for byte in 0..=255 {
                let range = block.mask_in_range(byte, 1 + byte % 40);
                answers.extend([
                    block.mask_equal(byte, 0),
                    block.mask_equal(byte, 0x20),
                    range,
                    B::running_parity(range),
                ]);
            }
            answers
        }
    }

    #[test]
    fn the_processors_form_agrees_with_the_portable_one() {
        let mut state = 1u64;
        for _ in 0..200 {
            let bytes: [u8; 64] = std::array::from_fn(|_| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                (state >> 56) as u8
            });
            assert_eq!(run(Probe(bytes)), Probe(bytes).run::<Portable>());
            #[cfg(target_arch = "x86_64")]
            if x64::has_avx512() {
                // SAFETY: the processor has the features.
                assert_eq!(unsafe { x64::run_avx2(Probe(bytes)) }, run(Probe(bytes)));
            }
            let zeros = bytes.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(byte == 0));
            assert_eq!(Portable::load(&bytes).mask_equal(0, 0), zeros);
            let plain = bytes[..16].iter().take_while(|&&byte| crate::text::is_plain(byte.into())).count();
            assert_eq!(plain_prefix(bytes.as_chunks().0[0]), plain);
        }
    }
}
