//! Operations on sixteen bytes. A state holds only the low half of each register, so the high half is tested through
//! [`Masm::vector_first`].

use crate::*;
use zipp_asm::VectorOp;
use zipp_asm::Width::{U8, U16};

const VECTORS: [FloatReg; 4] = [FloatReg(0), FloatReg(7), FloatReg(8), FloatReg(abi::FLOAT_COUNT - 1)];

fn bytes(state: &State, reg: FloatReg) -> [u8; 8] {
    state.float[usize::from(reg.0)].to_le_bytes()
}

#[test]
fn bytes_are_combined() {
    use VectorOp::*;
    for (op, [dst, left, right]) in pairs([And, Or, Equal, Lookup], aliasings(VECTORS).collect::<Vec<_>>()) {
        let states = pairs(EDGES, EDGES).into_iter().map(|(a, b)| {
            let mut state = State::new();
            state.float[usize::from(left.0)] = a as u64;
            state.float[usize::from(right.0)] = b as u64 & if op == Lookup { 0x0707_0707_0707_0707 } else { u64::MAX };
            state
        });
        check(
            (op, dst, left, right),
            |masm, _| masm.vector_alu(op, dst, left, right),
            states,
            |state, _| {
                let a = bytes(state, left);
                let b = bytes(state, right);
                state.float[usize::from(dst.0)] = u64::from_le_bytes(std::array::from_fn(|lane| match op {
                    And => a[lane] & b[lane],
                    Or => a[lane] | b[lane],
                    Equal => {
                        if a[lane] == b[lane] {
                            255
                        } else {
                            0
                        }
                    }
                    Lookup => a[usize::from(b[lane])],
                }));
                false
            },
        );
    }
}

#[test]
fn nibbles_are_shifted() {
    const LOW: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    for [dst, src, _] in aliasings(VECTORS) {
        check(
            (dst, src),
            |masm, _| masm.vector_shift_nibbles(dst, src),
            [State::new()],
            |state, actual| {
                let dst = usize::from(dst.0);
                let src = usize::from(src.0);
                state.float[dst] = (state.float[src] >> 4 & LOW) | (actual.float[dst] & !LOW);
                false
            },
        );
    }
}

#[test]
fn the_first_equal_unit_is_found() {
    let [units, needle, ..] = VECTORS;
    let [base, pattern, dst, _] = REGISTERS;
    for (width, first) in pairs([U8, U16], 0..=16) {
        // A code unit above 255 must not compare equal to its low byte.
        let wide: Vec<u16> = (0..17).map(|at| if at > first { 0x41 } else { 0x4141 * (at % 2) }).collect();
        let narrow: Vec<u8> = wide.iter().map(|&unit| if unit == 0x41 { 0x41 } else { 0xc1 }).collect();
        let (text, step) = if width == U8 { (narrow.as_ptr() as i64, 1) } else { (wide.as_ptr() as i64, 2) };
        let state = State::new().with(base, text).with(pattern, b"AAAAAAAAAAAAAAAA".as_ptr() as i64);
        let emit = |masm: &mut Masm, none| {
            masm.vector_load(width, units, base.at(step));
            masm.vector_load(U8, needle, pattern.at(0));
            masm.vector_alu(VectorOp::Equal, units, units, needle);
            masm.vector_first(dst, units, none);
        };
        check((width, first), emit, [state], |state, actual| {
            state.float = actual.float;
            state.set(dst, if first < 16 { first.into() } else { actual.get(dst) });
            first == 16
        });
    }
}
