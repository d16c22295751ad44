//! The shared implementation of the Temporal classes, and the conversion of temporal_rs results to values.

use crate::zones::Zones;
use std::cmp::Ordering;
use temporal_rs::error::ErrorKind;
use temporal_rs::unix_time::EpochNanoseconds;
use temporal_rs::{Calendar, MonthCode, TemporalResult, TimeZone, TinyAsciiStr};
use zipp_vm::*;

pub trait Class: Clone + 'static {
    const NAME: &'static str;
    /// The constructor and the prototype.
    const INTRINSICS: [Intrinsic; 2];

    fn get_specs() -> &'static [IntrinsicSpec; 2];

    /// Converts `item` with `options`, as the class's `from` method does.
    fn convert_with(cx: &mut Context, item: Value, options: Value) -> JsResult<Self>;

    fn convert(cx: &mut Context, item: Value) -> JsResult<Self> {
        Self::convert_with(cx, item, Value::UNDEFINED)
    }

    /// The contents of an object of this class.
    fn inside(value: Value) -> Option<Self> {
        value.as_instance::<Slots<Self>>().map(|object| object.0.clone())
    }

    fn require(cx: &mut Context, this: Value) -> JsResult<Self> {
        this.require_instance::<Slots<Self>>(cx).map(|object| object.0.clone())
    }
}

struct Slots<T>(T);

// SAFETY: the wrapped Rust value references no cell.
unsafe impl<T> Trace for Slots<T> {
    fn trace(&self, _: &mut Tracer) {}
}

impl<T: Class> Data for Slots<T> {
    const NAME: &'static str = T::NAME;
}

pub(crate) fn construct<T: Class>(
    cx: &mut Context,
    args: Args,
    read: fn(&mut Context, Args) -> JsResult<T>,
) -> JsResult<Value> {
    let (new_target, contents) = (args.require_new(cx, T::NAME)?, read(cx, args)?);
    let prototype = new_target.get_prototype_from_constructor(cx, T::INTRINSICS[1])?;
    Ok(Instance::new(cx, prototype, Slots(contents)).into())
}

pub trait Outcome<T> {
    fn or_throw(self, cx: &mut Context) -> JsResult<T>;
}

impl<T> Outcome<T> for TemporalResult<T> {
    fn or_throw(self, cx: &mut Context) -> JsResult<T> {
        self.map_err(|error| {
            let message =
                Some(error.into_message()).filter(|text| !text.is_empty()).unwrap_or("Invalid Temporal value");
            if error.kind() == ErrorKind::Type { cx.throw_type_error(message) } else { cx.throw_range_error(message) }
        })
    }
}

pub(crate) trait ReturnValue {
    fn into_return_value(self, cx: &mut Context) -> JsResult<Value>;
}

impl<T: ReturnValue> ReturnValue for TemporalResult<T> {
    fn into_return_value(self, cx: &mut Context) -> JsResult<Value> {
        self.or_throw(cx)?.into_return_value(cx)
    }
}

impl<T: ReturnValue> ReturnValue for Option<T> {
    fn into_return_value(self, cx: &mut Context) -> JsResult<Value> {
        self.map_or(Ok(Value::UNDEFINED), |value| value.into_return_value(cx))
    }
}

impl<T: Class> ReturnValue for T {
    fn into_return_value(self, cx: &mut Context) -> JsResult<Value> {
        let prototype = cx.get_intrinsic(T::INTRINSICS[1]);
        Ok(Instance::new(cx, prototype, Slots(self)).into())
    }
}

macro_rules! into_return_value {
    ($cx:ident $value:ident: $($($type:ty)|* => $result:expr,)*) => {$($(
        impl ReturnValue for $type {
            fn into_return_value(self, #[allow(unused_variables)] $cx: &mut Context) -> JsResult<Value> {
                let $value = self;
                $result
            }
        }
    )*)*};
}

into_return_value! { cx value:
    Value => Ok(value),
    bool => Ok(value.into()),
    u8 | u16 | i32 | Ordering => Ok(Value::from_int32(value as i32)),
    i64 | i128 => Ok(Value::from_number(value as f64)),
    f64 => Ok(Value::from_number(value)),
    String | TinyAsciiStr<16> | MonthCode => Ok(cx.new_string(value.as_str()).into()),
    &Calendar => Ok(cx.new_string(value.identifier()).into()),
    TimeZone | &TimeZone => value.identifier_with_provider(&Zones).into_return_value(cx),
    &EpochNanoseconds => Ok(BigInt::create(cx, value.as_i128())),
}

/// Methods, each written as a function of the receiver's contents.
macro_rules! methods {
    ($type:ty, |$cx:ident, $this:ident, $args:ident| $($name:literal $length:literal => $body:expr,)*) => {
        &[$(Prop::method($name, $length, |$cx, this, #[allow(unused_variables)] $args| {
            let $this = <$type>::require($cx, this)?;
            let result = $body;
            result.into_return_value($cx)
        })),*]
    };
}

macro_rules! getters {
    ($type:ty: $($name:literal $method:ident)*) => {
        &[$(Prop::getter($name, |cx, this, _| <$type>::require(cx, this)?.$method().into_return_value(cx))),*]
    };
}

macro_rules! year_month_getters {
    ($type:ty) => {
        getters!($type: "calendarId" calendar "era" era "eraYear" era_year "year" year "month" month
            "monthCode" month_code "daysInMonth" days_in_month "daysInYear" days_in_year
            "monthsInYear" months_in_year "inLeapYear" in_leap_year)
    };
}

macro_rules! day_getters {
    ($type:ty) => {
        getters!($type: "day" day "dayOfWeek" day_of_week "dayOfYear" day_of_year "weekOfYear" week_of_year
            "yearOfWeek" year_of_week "daysInWeek" days_in_week)
    };
}

macro_rules! time_getters {
    ($type:ty) => {
        getters!($type: "hour" hour "minute" minute "second" second "millisecond" millisecond
            "microsecond" microsecond "nanosecond" nanosecond)
    };
}

/// Defines a class. `show` implements its `toString` for an options bag.
macro_rules! class {
    ($type:ident $prototype:ident $length:literal {
        new: $new:expr, convert: $convert:expr, show: $show:expr, statics: $statics:expr, members: [$($members:expr),* $(,)?] $(,)?
    }) => {
        impl Class for $type {
            const NAME: &'static str = concat!("Temporal.", stringify!($type));
            const INTRINSICS: [Intrinsic; 2] = [Intrinsic::$type, Intrinsic::$prototype];

            fn get_specs() -> &'static [IntrinsicSpec; 2] {
                const SHOW: fn(&mut Context, $type, OptionBag) -> JsResult<TemporalResult<String>> = $show;
                static SPECS: [IntrinsicSpec; 2] = [
                    IntrinsicSpec::function(
                        NativeFn::new_constructor(stringify!($type), $length, |cx, _, args| construct::<$type>(cx, args, $new)),
                        &[
                            &[
                                Prop::prototype(Intrinsic::$prototype),
                                Prop::method("from", 1, |cx, _, args| {
                                    $type::convert_with(cx, args.get(0), args.get(1))?.into_return_value(cx)
                                }),
                            ],
                            $statics,
                        ],
                    ),
                    IntrinsicSpec::object(&[
                        &[Prop::constructor(Intrinsic::$type), Prop::tag($type::NAME), VALUE_OF],
                        $($members,)*
                        methods!($type, |cx, this, args|
                            "toString" 0 => OptionBag::new(cx, args.get(0)).and_then(|options| SHOW(cx, this, options))?,
                            "toJSON" 0 => SHOW(cx, this, OptionBag(None))?,
                            "toLocaleString" 0 => SHOW(cx, this, OptionBag(None))?,
                        ),
                    ]),
                ];
                &SPECS
            }

            fn convert_with(cx: &mut Context, item: Value, options: Value) -> JsResult<Self> {
                const CONVERT: fn(&mut Context, Value, Value) -> JsResult<$type> = $convert;
                CONVERT(cx, item, options)
            }
        }
    };
}

macro_rules! compare {
    ($type:ident $order:expr) => {
        Prop::method("compare", 2, |cx, _, args| {
            let (left, right) = ($type::convert(cx, args.get(0))?, $type::convert(cx, args.get(1))?);
            $order(&left, &right).into_return_value(cx)
        })
    };
}

pub(crate) const VALUE_OF: Prop = Prop::method("valueOf", 0, |cx, _, _| {
    Err(cx.throw_type_error("Do not use a Temporal object as a number; use compare() or equals()"))
});

pub(crate) use {class, compare, day_getters, getters, methods, time_getters, year_month_getters};
