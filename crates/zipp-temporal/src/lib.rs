//! <https://tc39.es/proposal-temporal/>. temporal_rs does the arithmetic; this crate reads arguments in the
//! order that a program can see.

mod class;
mod duration;
mod fields;
mod instant;
mod now;
mod options;
mod plain;
mod zoned;
pub mod zones;

pub use class::{Class, Outcome};
pub use duration::{DURATION_FIELDS, get_duration_fields};

use zipp_vm::*;

pub static EXTENSION: Extension = Extension {
    spec: get_spec,
    globals: &[Prop::intrinsic("Temporal", Intrinsic::Temporal)],
    additions: &[(Intrinsic::DatePrototype, &[instant::FROM_DATE])],
};

static TEMPORAL: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::intrinsic("Now", Intrinsic::TemporalNow),
    Prop::intrinsic("PlainDate", Intrinsic::PlainDate),
    Prop::intrinsic("PlainTime", Intrinsic::PlainTime),
    Prop::intrinsic("PlainDateTime", Intrinsic::PlainDateTime),
    Prop::intrinsic("ZonedDateTime", Intrinsic::ZonedDateTime),
    Prop::intrinsic("Duration", Intrinsic::Duration),
    Prop::intrinsic("Instant", Intrinsic::Instant),
    Prop::intrinsic("PlainYearMonth", Intrinsic::PlainYearMonth),
    Prop::intrinsic("PlainMonthDay", Intrinsic::PlainMonthDay),
    Prop::tag("Temporal"),
]]);

fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    use temporal_rs::*;
    fn get_spec_by_index<T: Class>(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
        T::INTRINSICS.iter().position(|&own| own == intrinsic).map(|index| &T::get_specs()[index])
    }
    match intrinsic {
        Intrinsic::Temporal => Some(&TEMPORAL),
        Intrinsic::TemporalNow => Some(&crate::now::NOW),
        _ => [
            get_spec_by_index::<PlainDate>,
            get_spec_by_index::<PlainTime>,
            get_spec_by_index::<PlainDateTime>,
            get_spec_by_index::<PlainYearMonth>,
            get_spec_by_index::<PlainMonthDay>,
            get_spec_by_index::<ZonedDateTime>,
            get_spec_by_index::<Duration>,
            get_spec_by_index::<Instant>,
        ]
        .iter()
        .find_map(|of| of(intrinsic)),
    }
}
