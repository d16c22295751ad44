//! Double-precision arithmetic and conversions.

use crate::*;
use zipp_asm::Width::W32;
use zipp_asm::{Cond, FloatOp, FloatUnary};

#[rustfmt::skip]
const NUMBERS: [f64; 24] = [
    0.0, -0.0, 1.0, -1.0, 0.1, 0.5, -0.5, 1.5, 2.5, -2.7, 5e-324, 1e39, f64::MAX, f64::NAN, f64::INFINITY, f64::NEG_INFINITY,
    2147483647.0, 2147483648.0, -2147483648.0, -2147483649.0, 4294967301.5, 9007199254740991.0,
    9223372036854775808.0, -1.2345e22,
];
const FLOATS: [FloatReg; 4] = [FloatReg(0), FloatReg(7), FloatReg(8), FloatReg(abi::FLOAT_COUNT - 1)];

impl State {
    fn number(&self, reg: FloatReg) -> f64 {
        f64::from_bits(self.float[usize::from(reg.0)])
    }

    fn with_number(mut self, reg: FloatReg, number: f64) -> Self {
        self.float[usize::from(reg.0)] = number.to_bits();
        self
    }
}

fn numbers(left: FloatReg, right: FloatReg) -> impl Iterator<Item = State> {
    pairs(NUMBERS, NUMBERS).into_iter().map(move |(a, b)| State::new().with_number(left, a).with_number(right, b))
}

/// Checks a floating-point result. All NaNs compare equal.
#[track_caller]
fn check_number(
    case: impl std::fmt::Debug,
    emit: impl Fn(&mut Masm),
    states: impl IntoIterator<Item = State>,
    dst: FloatReg,
    model: impl Fn(&State) -> f64,
) {
    check(
        case,
        |masm, _| emit(masm),
        states,
        |state, actual| {
            let expected = model(state);
            let actual = actual.number(dst);
            *state =
                state.clone().with_number(dst, if expected.is_nan() && actual.is_nan() { actual } else { expected });
            false
        },
    );
}

#[test]
fn arithmetic() {
    type Model = fn(f64, f64) -> f64;
    let operations: [(FloatOp, Model); 4] = [
        (FloatOp::Add, |a, b| a + b),
        (FloatOp::Sub, |a, b| a - b),
        (FloatOp::Mul, |a, b| a * b),
        (FloatOp::Div, |a, b| a / b),
    ];
    for ((op, model), [dst, left, right]) in pairs(operations, aliasings(FLOATS).collect::<Vec<_>>()) {
        let emit = |masm: &mut Masm| masm.float_alu(op, dst, left, right);
        check_number((op, dst, left, right), emit, numbers(left, right), dst, |state| {
            model(state.number(left), state.number(right))
        });
    }
}

#[test]
fn unary_operations() {
    use FloatUnary::*;
    for (op, (dst, src)) in pairs([Abs, Negate, Sqrt, Floor, Ceil, Trunc, RoundToEven, Single], pairs(FLOATS, FLOATS)) {
        let model = match op {
            Abs => f64::abs,
            Negate => |number: f64| -number,
            Sqrt => f64::sqrt,
            Floor => f64::floor,
            Ceil => f64::ceil,
            Trunc => f64::trunc,
            RoundToEven => f64::round_ties_even,
            Single => |number| (number as f32).into(),
        };
        let states = NUMBERS.map(|number| State::new().with_number(src, number));
        check_number(
            (op, dst, src),
            |masm| masm.float_unary(op, dst, src),
            states,
            dst,
            |state| model(state.number(src)),
        );
    }
}

#[test]
fn comparisons_are_false_of_nan() {
    type Model = fn(&f64, &f64) -> bool;
    let conditions: [(Cond, Model); 5] =
        [(Cond::Eq, f64::eq), (Cond::Lt, f64::lt), (Cond::Le, f64::le), (Cond::Gt, f64::gt), (Cond::Ge, f64::ge)];
    for ((cond, model), (when, right)) in pairs(conditions, pairs([false, true], [FLOATS[0], FLOATS[3]])) {
        let emit = |masm: &mut Masm, target| masm.float_branch(cond, when, FLOATS[0], right, target);
        check((cond, when), emit, numbers(FLOATS[0], right), |state, _| {
            model(&state.number(FLOATS[0]), &state.number(right)) == when
        });
    }
}

#[test]
fn moves_and_conversions_from_integers() {
    for (dst, src) in pairs(FLOATS, REGISTERS) {
        let convert = |emit: &dyn Fn(&mut Masm), model: &dyn Fn(&State) -> f64| {
            check_number((dst, src), emit, states(src, word()), dst, model)
        };
        convert(&|masm| masm.float_from_int(W32, dst, src), &|state| (state.get(src) as i32).into());
        convert(&|masm| masm.float_from_int(W64, dst, src), &|state| state.get(src) as i64 as f64);
        convert(&|masm| masm.float_mov(dst, FLOATS[2]), &|state| state.number(FLOATS[2]));
        convert(&|masm| masm.float_load(W32, dst, word()), &|state| f32::from_bits(state.get(word()) as u32).into());
        for src in [src.into(), word().into(), Src::Imm(0), f64::MAX.to_bits().into()] {
            convert(&|masm| masm.float_from_bits(dst, src), &|state| f64::from_bits(state.get(src)));
        }
    }
}

#[test]
fn conversions_to_integers() {
    for (dst, src) in pairs(REGISTERS, FLOATS) {
        let states = || NUMBERS.map(|number| State::new().with_number(src, number));
        check_result(src, |masm| masm.float_to_bits(dst, src), states(), dst, |state| state.number(src).to_bits());
        let single = |state: &State| state.get(word()) >> 32 << 32 | u64::from((state.number(src) as f32).to_bits());
        check_result(src, |masm| masm.float_store(W32, word(), src), states(), word(), single);
        check(
            (dst, src),
            |masm, inexact| masm.float_to_int(dst, src, inexact),
            states(),
            |state, actual| {
                let int = state.number(src) as i32;
                let is_exact = f64::from(int).to_bits() == state.number(src).to_bits();
                state.set(dst, if is_exact { (int as u32).into() } else { actual.get(dst) });
                !is_exact
            },
        );
        check(
            (dst, src),
            |masm, large| masm.float_truncate(dst, src, large),
            states(),
            |state, actual| {
                let number = state.number(src);
                let jumps = actual.jumped == 1 && (number.is_nan() || number.abs() >= 2f64.powi(63));
                state.set(dst, if jumps { actual.get(dst) } else { ((number % 2f64.powi(32)) as i64 as u32).into() });
                jumps
            },
        );
    }
}

#[test]
fn a_sum_is_taken_only_below_its_limit() {
    for (dst, src) in pairs(FLOATS, REGISTERS) {
        let emit = |masm: &mut Masm, target| masm.float_from_sum(dst, [src, ARGS[0]], word(), target);
        check((dst, src), emit, states(src, word()), |state, _| {
            let sum = state.get(src).wrapping_add(state.get(ARGS[0]));
            let is_too_large = sum >= state.get(word());
            if !is_too_large {
                state.float[usize::from(dst.0)] = sum;
            }
            is_too_large
        });
    }
}
