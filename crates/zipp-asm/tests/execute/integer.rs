//! Moves, addresses and integer arithmetic.

use crate::*;
use zipp_asm::Width::{self, *};

const WIDTHS: [Width; 6] = [I8, U8, I16, U16, W32, W64];

pub fn extended(width: Width, value: u64) -> u64 {
    match width {
        I8 => (value as i8 as u32).into(),
        U8 => value & 0xff,
        I16 => (value as i16 as u32).into(),
        U16 => value & 0xffff,
        W32 => value & 0xffff_ffff,
        W64 => value,
    }
}

/// Returns `word` after a store of `value` with `width` to its first bytes.
fn stored(width: Width, word: u64, value: u64) -> u64 {
    let mask = u64::MAX >> [56, 56, 48, 48, 32, 0][width as usize];
    word & !mask | value & mask
}

fn model(op: Alu, width: Width, a: u64, b: u64) -> u64 {
    let (count, signed) = if width == W64 { (b & 63, a as i64) } else { (b & 31, (a as i32).into()) };
    let result = match op {
        Alu::Add => a.wrapping_add(b),
        Alu::Sub => a.wrapping_sub(b),
        Alu::Mul => a.wrapping_mul(b),
        Alu::And => a & b,
        Alu::Or => a | b,
        Alu::Xor => a ^ b,
        Alu::Shl => a << count,
        Alu::Sar => (signed >> count) as u64,
        Alu::Shr => extended(width, a) >> count,
    };
    extended(width, result)
}

/// Iterates over every register aliasing, and over memory and immediate sources with and without `dst == left`.
fn operands() -> impl Iterator<Item = (Reg, Reg, Src)> {
    let others = sources(RESULT).skip(1).flat_map(|src| [RESULT, TEMPS[3]].map(|dst| (dst, RESULT, src)));
    aliasings(REGISTERS).map(|[dst, left, right]| (dst, left, right.into())).chain(others)
}

#[test]
fn arithmetic() {
    use Alu::*;
    for (op, width) in pairs([Add, Sub, Mul, And, Or, Xor, Shl, Sar, Shr], [W32, W64]) {
        for (dst, left, right) in operands() {
            let emit = |masm: &mut Masm| masm.alu(op, width, dst, left, right);
            let model = |state: &State| model(op, width, state.get(left), state.get(right));
            check_result((op, width, dst, left, right), emit, states(left, right), dst, model);
        }
    }
}

#[test]
fn overflow() {
    type Model = fn(i32, i32) -> Option<i32>;
    let operations: [(Alu, Model); 3] =
        [(Alu::Add, i32::checked_add), (Alu::Sub, i32::checked_sub), (Alu::Mul, i32::checked_mul)];
    for (op, model) in operations {
        for (dst, left, right) in operands() {
            let emit = |masm: &mut Masm, overflow| masm.checked(op, dst, left, right, overflow);
            check((op, dst, left, right), emit, states(left, right), |state, actual| {
                let result = model(state.get(left) as i32, state.get(right) as i32);
                state.set(dst, result.map_or(actual.get(dst), |result| (result as u32).into()));
                result.is_none()
            });
        }
    }
}

#[test]
fn division() {
    for (remainder, [dst, left, right]) in pairs([false, true], aliasings(REGISTERS).collect::<Vec<_>>()) {
        let divide = if remainder { i32::checked_rem } else { i32::checked_div };
        let model = |state: &State| divide(state.get(left) as i32, state.get(right) as i32);
        let defined = states(left, right).filter(|state| model(state).is_some());
        let emit = |masm: &mut Masm| masm.divide(remainder, dst, left, right);
        check_result((remainder, dst, left, right), emit, defined, dst, |state| (model(state).unwrap() as u32).into());
    }
}

#[test]
fn unary_operations() {
    type Operation = (fn(&mut Masm, Reg, Reg), fn(u64) -> u64);
    let operations: [Operation; 2] = [
        (Masm::sign_extend, |value| value as i32 as u64),
        (Masm::leading_zeros, |value| (value as u32).leading_zeros().into()),
    ];
    for ((emit, model), (dst, src)) in pairs(operations, pairs(REGISTERS, REGISTERS)) {
        check_result((dst, src), |masm| emit(masm, dst, src), states(src, 0), dst, |state| model(state.get(src)));
    }
}

#[test]
fn byte_swaps() {
    for (reg, width) in pairs(REGISTERS, [W32, W64]) {
        let model = |value: u64| if width == W64 { value.swap_bytes() } else { (value as u32).swap_bytes().into() };
        check_result(
            (reg, width),
            |masm| masm.swap_bytes(width, reg),
            states(reg, 0),
            reg,
            |state| model(state.get(reg)),
        );
    }
}

#[test]
fn constants() {
    let parts = [0u64, 1, 0x8000, 0x5555, 0xffff];
    let patterns = pairs(pairs(parts, parts), pairs(parts, parts));
    let values = patterns.into_iter().map(|((a, b), (c, d))| a << 48 | b << 32 | c << 16 | d);
    for (value, width) in pairs(values.chain(EDGES.map(|edge| edge as u64)), [W32, W64]) {
        let emit = |masm: &mut Masm| masm.load(width, TEMPS[3], value);
        check_result((width, value), emit, [State::new()], TEMPS[3], |_| extended(width, value));
    }
}

#[test]
fn loads_and_stores() {
    for (width, reg) in pairs(WIDTHS, abi::general().collect::<Vec<_>>()) {
        for src in [reg.into(), ARGS[1].into(), Src::Mem(word())] {
            let emit = |masm: &mut Masm| masm.load(width, reg, src);
            check_result((width, reg, src), emit, states(src, 0), reg, |state| extended(width, state.get(src)));
        }
    }
    for (width, src) in pairs(WIDTHS, abi::general().map(Src::Reg).chain(sources(RESULT)).collect::<Vec<_>>()) {
        let model = |state: &State| stored(width, state.get(word()), state.get(src));
        check_result((width, src), |masm| masm.store(width, word(), src), states(src, 0), word(), model);
    }
}

#[test]
fn updates() {
    for (op, width) in pairs([Alu::Add, Alu::Sub, Alu::Or], [U8, W32, W64]) {
        for src in sources(ARGS[1]) {
            let emit = |masm: &mut Masm| masm.update(op, width, word(), src);
            let model =
                |state: &State| stored(width, state.get(word()), model(op, W64, state.get(word()), state.get(src)));
            check_result((op, width, src), emit, states(word(), src), word(), model);
        }
    }
}

#[test]
fn addresses() {
    let offsets =
        [0, 1, -8, 127, 128, 255, 257, -256, -257, 4095, 4096, 32_760, 32_768, -70_001, 0x100_0008, i32::MAX, i32::MIN];
    let base = TEMPS[2];
    let index = TEMPS[3];
    let large = 0x1234_5678_9abc_def0u64;
    for (offset, shift) in pairs(offsets, [None, Some(0), Some(1), Some(2), Some(3)]) {
        let mem = Mem { base, index: shift.map(|shift| (index, shift)), offset };
        let sum = |state: &State| (offset as u64).wrapping_add(shift.map_or(0, |shift| state.get(index) << shift));
        for dst in [base, index, RESULT] {
            let model = |state: &State| state.get(base).wrapping_add(sum(state));
            check_result(mem, |masm| masm.address(dst, mem), states(base, 0), dst, model);
        }
        // Points `mem` at the word while `emit` runs.
        let check_at = |emit: &dyn Fn(&mut Masm), dst: Src, model: &dyn Fn(&State) -> u64| {
            let emit = |masm: &mut Masm| {
                masm.address(base, word());
                masm.alu(Alu::Sub, W64, base, base, sum(&State::new()));
                emit(masm);
                masm.mov(base, State::new().get(base));
            };
            check_result(mem, emit, [State::new()], dst, model);
        };
        for width in [I8, U16, W32, W64] {
            check_at(&|masm| masm.load(width, RESULT, mem), RESULT.into(), &|state| extended(width, state.get(word())));
            check_at(&|masm| masm.store(width, mem, large), word().into(), &|state| {
                stored(width, state.get(word()), large)
            });
        }
        check_at(&|masm| masm.update(Alu::Add, W64, mem, large), word().into(), &|state| {
            state.get(word()).wrapping_add(large)
        });
        check_at(&|masm| masm.update(Alu::Sub, W64, mem, mem), word().into(), &|_| 0);
        check_at(&|masm| masm.alu(Alu::Sub, W64, index, RESULT, mem), index.into(), &|state| {
            state.get(RESULT).wrapping_sub(state.get(word()))
        });
    }
}

#[test]
fn loads_from_a_fixed_address() {
    static TABLE: [u64; 3] = [1, 0x8182_8384_8586_8788, 3];
    for (width, dst) in pairs(WIDTHS, REGISTERS) {
        let emit = |masm: &mut Masm| {
            masm.mov(dst, 1);
            let base = masm.temporary_base(TABLE.as_ptr() as usize);
            masm.load(width, dst, base.indexed(dst, 3, 0));
        };
        check_result((width, dst), emit, states(dst, 0), dst, |_| extended(width, TABLE[1]));
    }
}
