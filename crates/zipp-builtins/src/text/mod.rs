//! Strings, regular expressions and JSON.

mod json;
mod regexp;
mod search;
mod string;
mod substitution;
mod uri;

pub(crate) use json::parse as parse_json;
pub use regexp::RegExp;
pub(crate) use regexp::{check_regexp, new_regexp};
pub use string::{convert_case, convert_runs};

use zipp_vm::*;

pub(crate) const GLOBALS: &[Prop] = &[
    Prop::intrinsic("String", Intrinsic::String),
    Prop::intrinsic("RegExp", Intrinsic::RegExp),
    Prop::intrinsic("JSON", Intrinsic::Json),
    Prop::method("decodeURI", 1, |cx, _, args| uri::decode(cx, args.get(0), uri::RESERVED)),
    Prop::method("decodeURIComponent", 1, |cx, _, args| uri::decode(cx, args.get(0), b"")),
    Prop::method("encodeURI", 1, |cx, _, args| uri::encode(cx, args.get(0), uri::RESERVED)),
    Prop::method("encodeURIComponent", 1, |cx, _, args| uri::encode(cx, args.get(0), b"")),
    Prop::method("escape", 1, uri::escape),
    Prop::method("unescape", 1, uri::unescape),
];

pub(crate) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    Some(match intrinsic {
        Intrinsic::String => &string::CONSTRUCTOR,
        Intrinsic::StringPrototype => &string::PROTOTYPE,
        Intrinsic::StringIteratorPrototype => &string::ITERATOR_PROTOTYPE,
        Intrinsic::StringTrimStart => &string::TRIM_START,
        Intrinsic::StringTrimEnd => &string::TRIM_END,
        Intrinsic::RegExp => &regexp::CONSTRUCTOR,
        Intrinsic::RegExpPrototype => &regexp::PROTOTYPE,
        Intrinsic::RegExpStringIteratorPrototype => &regexp::ITERATOR_PROTOTYPE,
        Intrinsic::Json => &json::NAMESPACE,
        _ => return None,
    })
}

/// The code point at `index`, which is in range, and how many units it takes.
#[inline]
fn code_point_at(text: Units, index: usize) -> (u32, usize) {
    match (u32::from(text.at(index)), text.get(index + 1).map(u32::from)) {
        (lead @ 0xd800..0xdc00, Some(trail @ 0xdc00..0xe000)) => {
            (0x10000 + ((lead - 0xd800) << 10) + trail - 0xdc00, 2)
        }
        (unit, _) => (unit, 1),
    }
}
