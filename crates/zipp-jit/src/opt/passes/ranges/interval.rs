//! Interval arithmetic for int32 values. Bounds are 64 bits wide, so that a result can show that it overflows.

use zipp_asm::{Alu, Cond};

/// The integers from `min` to `max`, inclusive.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interval {
    pub min: i64,
    pub max: i64,
}

impl Interval {
    pub const INT32: Interval = Interval::new(i32::MIN as i64, i32::MAX as i64);

    pub const fn new(min: i64, max: i64) -> Interval {
        Interval { min, max }
    }

    pub fn from_constant(value: i32) -> Interval {
        Interval::new(value.into(), value.into())
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_subset_of(self, other: Interval) -> bool {
        self.min >= other.min && self.max <= other.max
    }

    pub fn compute_union(self, other: Interval) -> Interval {
        Interval::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn clamp_to_int32(self) -> Interval {
        let clamp = |bound: i64| bound.clamp(Interval::INT32.min, Interval::INT32.max);
        Interval::new(clamp(self.min), clamp(self.max))
    }

    /// Bounds the mathematical result of `alu`, before it wraps to 32 bits. That of `Shr` is unsigned.
    pub fn apply_alu(alu: Alu, lhs: Interval, rhs: Interval) -> Interval {
        let shift = rhs.as_constant().map(|count| count & 31);
        match (alu, shift) {
            (Alu::Add, _) => Interval::new(lhs.min + rhs.min, lhs.max + rhs.max),
            (Alu::Sub, _) => Interval::new(lhs.min - rhs.max, lhs.max - rhs.min),
            (Alu::Mul, _) => {
                let mut products = [lhs.min * rhs.min, lhs.min * rhs.max, lhs.max * rhs.min, lhs.max * rhs.max];
                products.sort_unstable();
                Interval::new(products[0], products[3])
            }
            (Alu::And, _) => {
                let masks = [lhs, rhs].into_iter().filter(|operand| operand.min >= 0);
                masks.map(|mask| mask.max).min().map_or(Interval::INT32, |max| Interval::new(0, max))
            }
            (Alu::Or | Alu::Xor, _) if lhs.min >= 0 && rhs.min >= 0 => {
                Interval::new(0, (lhs.max.max(rhs.max) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            (Alu::Shl, Some(shift)) => Interval::new(lhs.min << shift, lhs.max << shift),
            (Alu::Sar, Some(shift)) => Interval::new(lhs.min >> shift, lhs.max >> shift),
            (Alu::Shr, Some(shift)) if lhs.min >= 0 => Interval::new(lhs.min >> shift, lhs.max >> shift),
            (Alu::Shr, Some(shift)) => Interval::new(0, i64::from(u32::MAX) >> shift),
            (Alu::Shr, None) if lhs.min < 0 => Interval::new(0, u32::MAX.into()),
            (Alu::Sar | Alu::Shr, None) => Interval::new(lhs.min.min(0), lhs.max.max(0)),
            (Alu::Or | Alu::Xor | Alu::Shl, _) => Interval::INT32,
        }
    }

    /// Bounds the result of `alu` after it wraps to an int32.
    pub fn apply_wrapping_alu(alu: Alu, lhs: Interval, rhs: Interval) -> Interval {
        let exact = Interval::apply_alu(alu, lhs, rhs);
        if exact.is_subset_of(Interval::INT32) { exact } else { Interval::INT32 }
    }

    /// Returns the values of `self` for which `value cond other` can hold. The result may be empty.
    pub fn constrain(self, cond: Cond, other: Interval) -> Interval {
        let Interval { min, max } = self;
        match cond {
            Cond::Lt => Interval::new(min, max.min(other.max - 1)),
            Cond::Le => Interval::new(min, max.min(other.max)),
            Cond::Gt => Interval::new(min.max(other.min + 1), max),
            Cond::Ge => Interval::new(min.max(other.min), max),
            Cond::Below if other.min >= 0 => Interval::new(min.max(0), max.min(other.max - 1)),
            _ => self,
        }
    }

    /// Returns the result of a signed comparison, if it is the same for all values of `lhs` and `rhs`.
    pub fn fold_comparison(cond: Cond, lhs: Interval, rhs: Interval) -> Option<bool> {
        let always_holds = |cond| match cond {
            Cond::Lt => lhs.max < rhs.min,
            Cond::Le => lhs.max <= rhs.min,
            Cond::Gt => lhs.min > rhs.max,
            Cond::Ge => lhs.min >= rhs.max,
            Cond::Ne => lhs.max < rhs.min || lhs.min > rhs.max,
            _ => false,
        };
        [true, false].into_iter().find(|&result| always_holds(cond.is(result)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::super::simplify::{compare_int32, evaluate_alu};
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Generates an interval and a value in it, with a bias toward the bounds at which overflow begins.
    fn generate_sample() -> impl Strategy<Value = (Interval, i32)> {
        let generate_bound = || {
            let edges = [i32::MIN, -65536, -1, 0, 1, 31, 32, 255, 46341, 1 << 30, i32::MAX];
            prop_oneof![prop::sample::select(edges.to_vec()), -40..40, any::<i32>()]
        };
        ([generate_bound(), generate_bound(), generate_bound()], 0..3usize, any::<bool>()).prop_map(
            |(mut points, index, is_constant)| {
                points.sort_unstable();
                let interval = Interval::new(points[0].into(), points[2].into());
                (if is_constant { Interval::from_constant(points[index]) } else { interval }, points[index])
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4096, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn results_stay_in_their_interval((lhs, left) in generate_sample(), (rhs, right) in generate_sample()) {
            use Alu::*;
            for alu in [Add, Sub, Mul, And, Or, Xor, Shl, Sar, Shr] {
                let result = Interval::from_constant(evaluate_alu(alu, left, right));
                prop_assert!(result.is_subset_of(Interval::apply_wrapping_alu(alu, lhs, rhs)), "{alu:?}");
            }
        }

        #[test]
        fn comparisons_agree_with_their_operands((lhs, left) in generate_sample(), (rhs, right) in generate_sample()) {
            use Cond::*;
            for cond in [Eq, Ne, Lt, Ge, Le, Gt, Below, AboveEq, BelowEq, Above] {
                let holds = compare_int32(cond, left, right);
                prop_assert_ne!(Interval::fold_comparison(cond, lhs, rhs), Some(!holds), "{:?}", cond);
                let constrained = lhs.constrain(cond.is(holds), rhs);
                prop_assert!(Interval::from_constant(left).is_subset_of(constrained), "{cond:?}");
            }
        }
    }
}
