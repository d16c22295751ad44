//! <https://tc39.es/ecma262/#sec-bigint-objects>

use zipp_vm::bigint::{IBig, MAX_BITS, WORD_BITS};
use zipp_vm::object::Wrapper;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("BigInt", 1, convert),
    &[&[
        Prop::prototype(Intrinsic::BigIntPrototype),
        Prop::method("asUintN", 2, |cx, _, args| truncate_to_bits(cx, args, false)),
        Prop::method("asIntN", 2, |cx, _, args| truncate_to_bits(cx, args, true)),
    ]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::BigInt),
    Prop::method("toLocaleString", 0, |cx, this, _| {
        let text = this_bigint(cx, this)?.value.to_string();
        Ok(cx.new_string(&super::digits::format_grouped(&text)).into())
    }),
    Prop::method("toString", 0, |cx, this, args| {
        let big = this_bigint(cx, this)?;
        let radix = super::get_radix(cx, args.get(0))?;
        if big.value.as_sign_words().1.len() * WORD_BITS / radix.ilog2() as usize > string::MAX_LENGTH {
            return Err(cx.throw_string_too_long());
        }
        zipp_vm::bigint::format_in_radix(cx, &big.value, radix as _).map(|text| cx.new_string(&text).into())
    }),
    Prop::method("valueOf", 0, |cx, this, _| this_bigint(cx, this).map(Value::from)),
    Prop::tag("BigInt"),
]]);

fn this_bigint(cx: &mut Context, this: Value) -> JsResult<Gc<BigInt>> {
    let value = this.as_instance::<Wrapper>().map_or(this, |wrapper| wrapper.value);
    value.as_bigint().ok_or_else(|| cx.throw_type_error("BigInt.prototype.valueOf requires that 'this' be a BigInt"))
}

/// <https://tc39.es/ecma262/#sec-bigint-constructor-number-value>
fn convert(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    if args.get_new_target().is_some() {
        return Err(cx.throw_type_error("BigInt is not a constructor"));
    }
    if let Some(int) = args.get(0).as_int() {
        return Ok(BigInt::create(cx, int));
    }
    let primitive = args.get(0).to_primitive(cx, Hint::Number)?;
    let Some(number) = primitive.as_number() else { return primitive.to_bigint(cx).map(Value::from) };
    let Some(whole) = IBig::try_from(number).ok().filter(|_| number.fract() == 0.0) else {
        let text = primitive.to_display_string(cx);
        let message = format!("The number {text} cannot be converted to a BigInt because it is not an integer");
        return Err(cx.throw_range_error(&message));
    };
    Ok(BigInt::create(cx, whole))
}

/// <https://tc39.es/ecma262/#sec-bigint.asintn>
fn truncate_to_bits(cx: &mut Context, args: Args, signed: bool) -> JsResult<Value> {
    let bits = args.get(0).to_index(cx, "Invalid value: not (convertible to) a safe integer")?;
    let big = args.get(1).to_bigint(cx)?;
    if let 1..=64 = bits {
        let unused_bits = 64 - bits;
        let top = big.get_low_bits() << (64 - bits);
        return Ok(if signed {
            BigInt::create(cx, top as i64 >> unused_bits)
        } else {
            BigInt::create(cx, top >> unused_bits)
        });
    }
    if bits > (WORD_BITS * big.value.as_sign_words().1.len()) as u64 && (signed || big.value >= IBig::ZERO) {
        return Ok(big.into());
    }
    if bits > MAX_BITS as u64 {
        return Err(cx.throw_range_error("Maximum BigInt size exceeded"));
    }
    let modulus = IBig::ONE << bits as usize;
    let low = &big.value & (&modulus - IBig::ONE);
    Ok(BigInt::create(cx, if signed && &low << 1 >= modulus { low - modulus } else { low }))
}
