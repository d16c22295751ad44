//! Each operation is run on edge values, with its operands in the same and in different registers, with and
//! without the processor's extensions. It must do what a model does, and change nothing else.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

mod control;
mod float;
mod integer;
mod vector;

use std::mem::offset_of;
use std::rc::Rc;
use zipp_asm::Width::W64;
use zipp_asm::abi::{self, ARGS, FRAME, PINNED, RESULT, STACK, TEMPS};
use zipp_asm::{Alu, CodeMemory, FloatReg, Label, Masm, Mem, Reg, Src};

#[rustfmt::skip]
const EDGES: [i64; 24] = [
    0, 1, -1, 7, 31, 32, 65, 128, -128, 255, 4095, 4096, -4097, 0xff_f000, 46_341, 0x1234_5678,
    i32::MAX as i64, i32::MIN as i64, u32::MAX as i64, 1 << 32, -2 << 48, 0x1234_0000_9abc_def0, i64::MAX, i64::MIN,
];
/// Two of these have fixed roles in x86-64's shifts and division.
const REGISTERS: [Reg; 4] = [RESULT, ARGS[2], ARGS[3], TEMPS[3]];
/// Holds the address of the [`State`].
const STATE: Reg = PINNED[0];

#[derive(Clone, PartialEq, Debug)]
#[repr(C)]
struct State {
    memory: [u64; 3],
    general: [u64; abi::REG_LIMIT],
    float: [u64; abi::REG_LIMIT],
    jumped: u64,
}

impl State {
    fn new() -> Self {
        let noise = |seed: u64| move |index: usize| (seed + index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        use std::array::from_fn;
        State { memory: from_fn(noise(1)), general: from_fn(noise(100)), float: from_fn(noise(200)), jumped: 0 }
    }

    fn get(&self, src: impl Into<Src>) -> u64 {
        match src.into() {
            Src::Reg(reg) => self.general[usize::from(reg.0)],
            Src::Imm(value) => value as u64,
            Src::Mem(_) => self.memory[1],
        }
    }

    /// Sets `operand` to `value`. A memory operand refers to [`word`], and an immediate is unchanged.
    fn set(&mut self, operand: impl Into<Src>, value: u64) {
        match operand.into() {
            Src::Reg(reg) => self.general[usize::from(reg.0)] = value,
            Src::Imm(_) => {}
            Src::Mem(_) => self.memory[1] = value,
        }
    }

    fn with(mut self, operand: impl Into<Src>, value: i64) -> Self {
        self.set(operand, value as u64);
        self
    }
}

/// Returns the memory operand under test, which lies between two guard words.
fn word() -> Mem {
    STATE.at(offset_of!(State, memory) + 8)
}

/// Iterates over `reg`, a memory operand, and each edge value as an immediate.
fn sources(reg: Reg) -> impl Iterator<Item = Src> {
    [reg.into(), word().into()].into_iter().chain(EDGES.map(Src::Imm))
}

/// Iterates over the states with each edge value in `left` and, unless it is an immediate, in `right`.
fn states(left: impl Into<Src>, right: impl Into<Src>) -> impl Iterator<Item = State> {
    let left = left.into();
    let right = right.into();
    let rights = if let Src::Imm(_) = right { &EDGES[..1] } else { &EDGES[..] };
    rights.iter().flat_map(move |&b| EDGES.map(|a| State::new().with(right, b).with(left, a)))
}

fn pairs<A: Copy, B>(first: impl IntoIterator<Item = A>, second: impl IntoIterator<Item = B> + Clone) -> Vec<(A, B)> {
    first.into_iter().flat_map(|a| second.clone().into_iter().map(move |b| (a, b))).collect()
}

/// Iterates over every assignment of `registers` to a result and two operands, including all aliasings.
fn aliasings<R: Copy>(registers: [R; 4]) -> impl Iterator<Item = [R; 3]> {
    pairs(0..4, [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1], [0, 1, 2]])
        .into_iter()
        .map(move |(first, roles)| roles.map(|role| registers[(first + role) % 4]))
}

/// Assembles a function that loads all registers from a state, runs the code of `emit`, and stores them back.
fn assemble(mut masm: Masm, emit: &impl Fn(&mut Masm, Label)) -> Vec<u8> {
    let target = masm.label();
    let end = masm.label();
    let saved = || abi::CALLEE_SAVED.into_iter().zip((1..).map(|slot| FRAME.at(-8 * slot)));
    let general = || abi::general().map(|reg| (reg, STATE.at(offset_of!(State, general) + 8 * usize::from(reg.0))));
    let float =
        || (0..abi::FLOAT_COUNT).map(|reg| (FloatReg(reg), STATE.at(offset_of!(State, float) + 8 * usize::from(reg))));
    masm.enter_frame();
    masm.alu(Alu::Sub, W64, STACK, STACK, 128);
    for (reg, slot) in saved() {
        masm.store(W64, slot, reg);
    }
    masm.mov(STATE, ARGS[0]);
    for (reg, slot) in general() {
        masm.mov(reg, slot);
    }
    for (reg, slot) in float() {
        masm.float_load(W64, reg, slot);
    }
    emit(&mut masm, target);
    masm.jump(end);
    masm.bind(target);
    masm.store(W64, STATE.at(offset_of!(State, jumped)), 1);
    masm.bind(end);
    for (reg, slot) in general() {
        masm.store(W64, slot, reg);
    }
    for (reg, slot) in float() {
        masm.float_store(W64, slot, reg);
    }
    masm.mov(RESULT, STATE);
    for (reg, slot) in saved() {
        masm.mov(reg, slot);
    }
    masm.leave_frame();
    masm.ret_to_c();
    masm.finish()
}

/// Runs `emit`'s code on each state. `model` changes a state as the code should, and returns whether it should
/// jump to the label. It also receives the actual state, for undefined results.
#[track_caller]
fn check(
    case: impl std::fmt::Debug,
    emit: impl Fn(&mut Masm, Label),
    states: impl IntoIterator<Item = State>,
    model: impl Fn(&mut State, &State) -> bool,
) {
    thread_local!(static MEMORY: Rc<CodeMemory> = CodeMemory::new().unwrap());
    let mut versions = vec![assemble(Masm::default(), &emit), assemble(Masm::without_extensions(), &emit)];
    versions.dedup();
    let blocks: Vec<_> = versions.iter().map(|code| MEMORY.with(|memory| memory.install(code).unwrap())).collect();
    for before in states {
        for block in &blocks {
            // SAFETY: `assemble` made a function of this type.
            let function: extern "C" fn(*mut State) -> *mut State =
                unsafe { std::mem::transmute(block.get_range().start) };
            let mut actual = before.clone();
            let mut expected = before.clone();
            assert_eq!(function(&raw mut actual), &raw mut actual);
            expected.jumped = model(&mut expected, &actual).into();
            assert!(actual == expected, "{case:?}\nbefore   {before:x?}\nexpected {expected:x?}\nactual   {actual:x?}");
        }
    }
}

/// Like `check`, for an operation that has one result and does not jump.
#[track_caller]
fn check_result(
    case: impl std::fmt::Debug,
    emit: impl Fn(&mut Masm),
    states: impl IntoIterator<Item = State>,
    dst: impl Into<Src> + Copy,
    model: impl Fn(&State) -> u64,
) {
    check(
        case,
        |masm, _| emit(masm),
        states,
        |state, _| {
            state.set(dst, model(state));
            false
        },
    );
}
