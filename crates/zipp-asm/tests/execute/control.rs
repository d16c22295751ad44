//! Branches, calls and frames.

use crate::integer::extended;
use crate::*;
use zipp_asm::Cond::{self, *};
use zipp_asm::Width::{self, U8, W32};

fn holds(cond: Cond, width: Width, a: u64, b: u64) -> bool {
    let signed = |value: u64| if width == W64 { value as i64 } else { (value as i32).into() };
    let a = extended(width, a);
    let b = extended(width, b);
    match cond {
        Eq => a == b,
        Lt => signed(a) < signed(b),
        Le => signed(a) <= signed(b),
        Below => a < b,
        BelowEq => a <= b,
        NoBits => a & b == 0,
        Ne | Ge | Gt | AboveEq | Above | AnyBits => !holds(cond.is(false), width, a, b),
    }
}

#[test]
fn branches() {
    for (cond, width) in
        pairs([Eq, Ne, Lt, Ge, Le, Gt, Below, AboveEq, BelowEq, Above, NoBits, AnyBits], [U8, W32, W64])
    {
        if width == U8 && matches!(cond, Lt | Ge | Le | Gt) {
            continue;
        }
        for (left, right) in pairs([Src::Reg(ARGS[1]), word().into()], sources(ARGS[0]).collect::<Vec<_>>()) {
            let emit = |masm: &mut Masm, target| masm.branch(cond, width, left, right, target);
            check((cond, width, left, right), emit, states(left, right), |state, _| {
                holds(cond, width, state.get(left), state.get(right))
            });
        }
    }
}

#[test]
fn counting_down() {
    for (amount, count) in pairs([1, 15, 70_001], [0, 1, 14, 15, -1, 70_001, i32::MAX]) {
        let before = State::new().with(word(), (count as u32).into());
        check(
            (amount, count),
            |masm, remaining| masm.decrement_and_branch(word(), amount, remaining),
            [before],
            |state, _| {
                state.set(word(), ((count - amount) as u32).into());
                count >= amount
            },
        );
    }
}

/// Emits `bytes` bytes of untaken branches to `target`, which is the worst case for an ARM64 island.
fn fill(masm: &mut Masm, bytes: u32, target: Label) {
    let end = masm.offset() + bytes;
    while masm.offset() < end {
        masm.branch(Eq, W64, STATE, 0, target);
    }
}

#[test]
fn far_branches() {
    for (bytes, right) in pairs([(1 << 20) - 600, 1 << 20, 5 << 19], [0, 7]) {
        // Forward over the gap unless the register is `right`, and then back over it if it is negative.
        let emit = |masm: &mut Masm, target| {
            let start = masm.label();
            let back = masm.label();
            let forward = masm.label();
            masm.jump(start);
            masm.bind(back);
            masm.jump(target);
            masm.bind(start);
            masm.branch(Ne, W64, RESULT, right, forward);
            masm.mov(ARGS[0], 1);
            fill(masm, bytes, target);
            masm.bind(forward);
            masm.branch(Lt, W64, RESULT, 0, back);
            masm.branch(Eq, W32, RESULT, 0, back);
        };
        check(bytes, emit, [0, 7, -1].map(|value| State::new().with(RESULT, value)), |state, _| {
            if state.get(RESULT) == right {
                state.set(ARGS[0], 1);
            }
            state.get(RESULT) as i64 <= 0
        });
    }
}

#[test]
fn jump_tables() {
    for length in [3u32, 300_000] {
        let emit = |masm: &mut Masm, target| {
            let other = masm.label();
            masm.branch(AboveEq, W64, RESULT, length, other);
            let targets: Vec<Label> = (0..length).map(|index| if index % 3 == 2 { target } else { other }).collect();
            masm.jump_table(RESULT, &targets);
            masm.trap();
            masm.align_loop();
            masm.bind(other);
        };
        let states = [0, 1, 2, length - 1, length].map(|index| State::new().with(RESULT, index.into()));
        check(length, emit, states, |state, actual| {
            let index = state.get(RESULT);
            state.set(RESULT, actual.get(RESULT));
            index % 3 == 2
        });
    }
}

#[test]
fn the_stack_pointer_is_an_operand() {
    for size in [16, 4096, 4112, 70_000] {
        let emit = |masm: &mut Masm, wrong| {
            masm.mov(ARGS[0], STACK);
            masm.alu(Alu::Sub, W64, STACK, STACK, size);
            masm.store(W64, word(), STACK);
            masm.branch(Ne, W64, STACK, word(), wrong);
            masm.branch(BelowEq, W64, ARGS[0], STACK, wrong);
            masm.mov(ARGS[1], 1);
            masm.store(W64, STACK.indexed(ARGS[1], 3, 0), ARGS[2]);
            masm.store(W64, word(), STACK.at(8));
            masm.alu(Alu::Add, W64, ARGS[1], STACK, size);
            masm.mov(STACK, ARGS[0]);
            masm.branch(Ne, W64, STACK, ARGS[1], wrong);
            for reg in [ARGS[0], ARGS[1]] {
                masm.mov(reg, State::new().get(reg));
            }
        };
        check(size, emit, [State::new()], |state, _| {
            state.set(word(), state.get(ARGS[2]));
            false
        });
    }
}

#[test]
fn calls() {
    extern "C" fn digits(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, x: f64, y: f64) -> u64 {
        [a, b, c, d, e, f, x as u64, y as u64].into_iter().fold(0, |number, digit| 10 * number + digit)
    }
    // The callee stores its return address, as its frame holds it.
    let mut callee = Masm::default();
    callee.enter_frame();
    callee.store(W64, PINNED[1].at(0), FRAME.at(8));
    for (reg, digit) in ARGS.into_iter().zip(1..) {
        callee.mov(reg, digit);
    }
    for (reg, digit) in abi::FLOAT_ARGS.into_iter().zip([7f64, 8.0]) {
        callee.float_from_bits(reg, digit.to_bits());
    }
    callee.call_c(digits as *const () as usize);
    callee.leave_frame();
    callee.ret();
    let memory = CodeMemory::new().unwrap();
    let callee = memory.install(&callee.finish()).unwrap();

    let mut caller = Masm::default();
    caller.enter_frame();
    caller.alu(Alu::Sub, W64, STACK, STACK, 16);
    caller.store(W64, STACK.at(0), PINNED[1]);
    caller.mov(PINNED[1], ARGS[0]);
    caller.call(ARGS[0].at(0));
    let offset = caller.offset() as usize;
    caller.mov(PINNED[1], STACK.at(0));
    caller.leave_frame();
    caller.ret_to_c();
    let caller = memory.install(&caller.finish()).unwrap();
    // SAFETY: the code has this type.
    let function: extern "C" fn(&mut usize) -> u64 = unsafe { std::mem::transmute(caller.get_range().start) };
    let mut address = callee.get_range().start;
    assert_eq!(function(&mut address), 12_345_678);
    assert_eq!(address, caller.get_range().start + offset);
}
