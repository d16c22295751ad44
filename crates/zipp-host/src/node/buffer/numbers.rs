//! The methods of `Buffer` that read and write numbers. Each one's name says all that it does.
//!
//! Those for integers of up to 32 bits start in JavaScript, generated here, so that they inline.

use super::methods::get_bytes;
use crate::native::*;
use zipp_vm::object::typed::ElementType;

macro_rules! methods {
    ($($name:literal)*) => {
        pub(super) const METHODS: &[Prop] = &[$(
            value!(concat!("read", $name), |cx| create_method(cx, "read", $name)),
            value!(concat!("write", $name), |cx| create_method(cx, "write", $name)),
        )*];
    };
}

methods! {
    "UInt8" "Int8" "UInt16LE" "UInt16BE" "Int16LE" "Int16BE" "UInt32LE" "UInt32BE" "Int32LE" "Int32BE" "UIntLE"
    "UIntBE" "IntLE" "IntBE" "FloatLE" "FloatBE" "DoubleLE" "DoubleBE" "BigUInt64LE" "BigUInt64BE" "BigInt64LE"
    "BigInt64BE" "Uint8" "Uint16LE" "Uint16BE" "Uint32LE" "Uint32BE" "UintLE" "UintBE" "BigUint64LE" "BigUint64BE"
}

struct Format {
    /// `None` if an argument specifies it.
    size: Option<usize>,
    is_signed: bool,
    is_big_endian: bool,
    /// For those that are not small integers.
    element: Option<ElementType>,
}

impl Format {
    fn from_name(name: &str) -> Format {
        let is_signed = !name.contains('U');
        let element = match &name[..3] {
            "Flo" => Some(ElementType::Float32),
            "Dou" => Some(ElementType::Float64),
            "Big" => Some(if is_signed { ElementType::BigInt64 } else { ElementType::BigUint64 }),
            _ => None,
        };
        let bits = name.trim_matches(char::is_alphabetic).parse::<usize>().ok();
        Format {
            size: element.map(ElementType::get_size).or(bits.map(|bits| bits / 8)),
            is_signed,
            is_big_endian: name.ends_with("BE"),
            element,
        }
    }

    fn get_limits(&self, size: usize) -> (i64, i64) {
        let span = 1i64 << (8 * size);
        if self.is_signed { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
    }

    /// The bytes that the offset and size in `args` choose.
    fn get_byte_range(&self, cx: &mut Context, length: usize, args: &[Value]) -> JsResult<std::ops::Range<usize>> {
        let size = self.size.map_or_else(
            || match args.get(1).copied().unwrap_or_default() {
                size if size.as_number().is_some_and(|size| size.floor() == size && !(1.0..=6.0).contains(&size)) => {
                    Err(throw_out_of_range(cx, "byteLength", ">= 1 and <= 6", size))
                }
                size => size.require_integer(cx, "byteLength", 1..=6).map(|size| size as usize),
            },
            Ok,
        )?;
        let offset = args.first().copied().unwrap_or_default();
        let offset = if offset.is_undefined() && self.size.is_some() { Value::from_int32(0) } else { offset };
        if !offset.is_number() {
            return Err(throw_invalid_type(cx, "offset", "of type number", offset));
        }
        let last = length.checked_sub(size).ok_or_else(|| super::throw_out_of_bounds(cx, None))?;
        match offset.as_number() {
            Some(at) if at.floor() == at && !(0.0..=last as f64).contains(&at) => {
                Err(throw_out_of_range(cx, "offset", &format!(">= 0 and <= {last}"), offset))
            }
            _ => offset.require_integer(cx, "offset", 0..=last as i64).map(|at| at as usize..at as usize + size),
        }
    }

    fn read(&self, cx: &mut Context, this: Value, args: &[Value]) -> JsResult<Value> {
        let view = get_bytes(cx, this)?;
        let (source, mut word) = (&view[self.get_byte_range(cx, view.len(), args)?], [0; 8]);
        word[..source.len()].copy_from_slice(source);
        let unused = 64 - 8 * source.len();
        let bits = if self.is_big_endian { u64::from_be_bytes(word) >> unused } else { u64::from_le_bytes(word) };
        Ok(match self.element {
            Some(element) => element.decode(cx, bits),
            None if self.is_signed => ((bits << unused) as i64 >> unused).into(),
            None => bits.into(),
        })
    }

    fn write(&self, cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
        let (value, mut view) = (args.get(0), get_bytes(cx, this)?);
        let byte_range = self.get_byte_range(cx, view.len(), args.get_rest(1))?;
        let bits = match self.element {
            Some(element) => {
                if element.is_bigint() && value.as_bigint().is_none() {
                    return Err(throw_invalid_type(cx, "value", "of type bigint", value));
                }
                let bits = element.encode(cx, value)?;
                if element.is_bigint() && !element.decode(cx, bits).same_value(cx, value) {
                    let range =
                        if self.is_signed { ">= -(2n ** 63n) and < 2n ** 63n" } else { ">= 0n and < 2n ** 64n" };
                    return Err(throw_out_of_range(cx, "value", range, value));
                }
                bits
            }
            None => {
                let (number, (minimum, maximum)) = (value.to_number(cx)?, self.get_limits(byte_range.len()));
                if number < minimum as f64 || number > maximum as f64 {
                    let range = match (8 * byte_range.len(), self.is_signed) {
                        (..=32, _) => format!(">= {minimum} and <= {maximum}"),
                        (bits, true) => format!(">= -(2 ** {0}) and < 2 ** {0}", bits - 1),
                        (bits, false) => format!(">= 0 and < 2 ** {bits}"),
                    };
                    return Err(throw_out_of_range(cx, "value", &range, number.into()));
                }
                number as i64 as u64
            }
        };
        let target = &mut view[byte_range.clone()];
        target.copy_from_slice(&bits.to_le_bytes()[..byte_range.len()]);
        if self.is_big_endian {
            target.reverse();
        }
        Ok(byte_range.end.into())
    }

    /// The usual case of a small integer, as the body of a function that falls back on `checked`.
    fn generate_fast_path(&self, verb: &str, size: usize) -> String {
        let shift = |index: usize| 8 * if self.is_big_endian { size - 1 - index } else { index };
        let in_bounds = format!("(offset | 0) === offset && offset >= 0 && offset + {size} <= this.length");
        if verb == "read" {
            let parts: Vec<_> = (0..size).map(|index| format!("this[offset + {index}] << {}", shift(index))).collect();
            let (unused, extend) = (32 - 8 * size, if self.is_signed { ">>" } else { ">>>" });
            return format!(
                "(offset = 0) {{ return {in_bounds} ? ({}) << {unused} {extend} {unused} : checked.call(this, offset)",
                parts.join(" | ")
            );
        }
        let (stores, (minimum, maximum)) = (
            (0..size).map(|index| format!("this[offset + {index}] = value >> {};", shift(index))),
            self.get_limits(size),
        );
        format!(
            "(value, offset = 0) {{
                if (!(typeof value === 'number' && value >= {minimum} && value <= {maximum} && {in_bounds})) return checked.call(this, value, offset);
                {} return offset + {size}",
            stores.collect::<String>()
        )
    }
}

fn create_method(cx: &mut Context, verb: &str, name: &str) -> Value {
    if name.contains("Uint") {
        let key = (&*format!("{verb}{}", name.replace("Uint", "UInt"))).into_key(cx);
        if let Some(original) = super::CLASS.get_prototype(cx).peek_property(cx, key) {
            return original.value;
        }
    }
    static CHECKED: NativeFn = NativeFn::new("", 1, |cx, this, args| {
        let format = Format::from_name(&args.get_captured(0).to_display_string(cx));
        if args.get_captured(1) == Value::TRUE { format.read(cx, this, &args) } else { format.write(cx, this, args) }
    });
    let (format, captured) = (Format::from_name(name), [name.into_value(cx), (verb == "read").into()]);
    let checked = CHECKED.instantiate(cx, captured).into();
    let Some(size) = format.size.filter(|_| format.element.is_none()) else { return checked };
    let body = format!("return checked => function {verb}{name}{} }}", format.generate_fast_path(verb, size));
    let created = cx.compile_self_hosted(&body, std::iter::empty()).call(cx, Value::UNDEFINED, &[checked]);
    cx.catch_completion(created).ok().and_then(Result::ok).unwrap_or(checked)
}
