//! The string methods that need Unicode's tables, or look at surrogates.

use super::coerce_receiver;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use smallvec::SmallVec;
use std::cmp::Ordering;
use std::sync::OnceLock;
use zipp_vm::function::Effects;
use zipp_vm::*;

pub(super) const METHODS: &[Prop] = &[
    Prop::method("isWellFormed", 0, |cx, this, args| {
        Ok(is_well_formed(coerce_receiver(cx, this, args)?.to_flat(cx).as_units()).into())
    }),
    Prop::method("localeCompare", 1, locale_compare),
    Prop::method("normalize", 0, normalize),
    Prop::method("toLocaleLowerCase", 0, convert_case::<false>),
    Prop::method("toLocaleUpperCase", 0, convert_case::<true>),
    Prop::method("toLowerCase", 0, convert_case::<false>).with_variants(&[TypedFunction::new_method(
        "convert_case",
        Effects::ALLOCATES,
        try_convert_case::<false>,
    )]),
    Prop::method("toUpperCase", 0, convert_case::<true>).with_variants(&[TypedFunction::new_method(
        "convert_case",
        Effects::ALLOCATES,
        try_convert_case::<true>,
    )]),
    Prop::method("toWellFormed", 0, to_well_formed),
];

fn is_well_formed(text: Units) -> bool {
    matches!(text, Units::Latin1(_)) || char::decode_utf16(text.iter()).all(|c| c.is_ok())
}

fn to_well_formed(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let flat = text.to_flat(cx);
    Ok(if is_well_formed(flat.as_units()) { text } else { cx.new_string(&flat.as_units().to_utf8()) }.into())
}

/// Converts each run between lone surrogates, which stay as they are.
pub fn convert_runs(cx: &mut Context, text: Units, convert_run: impl Fn(&str) -> String) -> JsResult<Value> {
    let mut out = StringBuilder::new();
    let mut run = String::new();
    for c in char::decode_utf16(text.iter()) {
        match c {
            Ok(c) => run.push(c),
            Err(lone) => {
                out.push_text(&convert_run(&std::mem::take(&mut run)));
                out.push_unit(lone.unpaired_surrogate());
            }
        }
    }
    out.push_text(&convert_run(&run));
    out.finish(cx).map(Value::from)
}

/// The maximum length of an ASCII string whose case is converted in a buffer on the stack.
const SHORT_LENGTH: usize = 32;

/// The Latin, Greek and Cyrillic letters lie below this, and are worth tables of our own.
const TABLE_SIZE: usize = 0x530;

/// A unit's other case, or `None` if that takes more than one unit or depends on its neighbours.
fn get_other_case<const UPPER: bool>(unit: u16) -> Option<u16> {
    fn get_single_unit(mut characters: impl ExactSizeIterator<Item = char>) -> Option<u16> {
        (characters.len() == 1).then(|| u16::try_from(characters.next()?).ok())?
    }
    let c = char::from_u32(unit.into())?;
    if UPPER { get_single_unit(c.to_uppercase()) } else { get_single_unit(c.to_lowercase()).filter(|_| c != 'Σ') }
}

fn convert_case_units<const UPPER: bool>(text: Units) -> Option<SmallVec<u16, 128>> {
    static TABLES: [OnceLock<[Option<u16>; TABLE_SIZE]>; 2] = [const { OnceLock::new() }; 2];
    let table =
        TABLES[usize::from(UPPER)].get_or_init(|| std::array::from_fn(|unit| get_other_case::<UPPER>(unit as u16)));
    let mut units: SmallVec<_, _> = match text {
        Units::Latin1(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
        Units::Utf16(units) => SmallVec::from(units),
    };
    for unit in &mut units {
        *unit = table.get(usize::from(*unit)).copied().unwrap_or_else(|| get_other_case::<UPPER>(*unit))?;
    }
    Some(units)
}

pub fn convert_case<const UPPER: bool>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    convert_text_case::<UPPER>(cx, text)
}

/// Bails out if the result could exceed the maximum string length. A code unit converts to at most three.
fn try_convert_case<const UPPER: bool>(cx: &mut Context, text: Str) -> Option<Str> {
    (text.len() <= string::MAX_LENGTH / 3).then(|| convert_text_case::<UPPER>(cx, text).ok()?.as_string())?
}

#[inline(always)]
fn convert_text_case<const UPPER: bool>(cx: &mut Context, text: Str) -> JsResult<Value> {
    let flat = text.to_flat(cx);
    let may_change = |&byte: &u8| byte >= 0x80 || byte.wrapping_sub(if UPPER { b'a' } else { b'A' }) < 26;
    match flat.as_units() {
        // A longer string is tested faster without an early exit.
        Units::Latin1(bytes) if bytes.len() <= SHORT_LENGTH && !bytes.iter().any(may_change) => Ok(text.into()),
        units => convert_units::<UPPER>(cx, text, units),
    }
}

/// Converts the case of `text`, whose code units are `units`. Returns `text` itself if none changes.
#[inline(never)]
fn convert_units<const UPPER: bool>(cx: &mut Context, text: Str, units: Units) -> JsResult<Value> {
    let mut create = |changed: Units| Ok(if changed == units { text } else { Str::new(cx, changed) }.into());
    let change = |byte: &u8| if UPPER { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
    match units {
        Units::Latin1(bytes) if bytes.len() <= SHORT_LENGTH && bytes.is_ascii() => {
            let mut buffer = [0; SHORT_LENGTH];
            for (slot, byte) in buffer.iter_mut().zip(bytes) {
                *slot = change(byte);
            }
            Ok(Str::new(cx, Units::Latin1(&buffer[..bytes.len()])).into())
        }
        Units::Latin1(bytes) if bytes.is_ascii() => create(Units::Latin1(&Vec::from_iter(bytes.iter().map(change)))),
        _ if let Some(changed) = convert_case_units::<UPPER>(units) => create(Units::Utf16(&changed)),
        _ => convert_runs(cx, units, if UPPER { str::to_uppercase } else { str::to_lowercase }),
    }
}

/// <https://tc39.es/ecma262/#sec-string.prototype.normalize>
fn normalize(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let text = coerce_receiver(cx, this, args)?;
    let form: std::borrow::Cow<str> =
        if args.get(0).is_undefined() { "NFC".into() } else { args.get(0).to_string(cx)?.to_utf8(cx).into() };
    let normalize_run: fn(&str) -> String = match &*form {
        "NFC" => |run| ComposingNormalizer::new_nfc().normalize(run).into_owned(),
        "NFD" => |run| DecomposingNormalizer::new_nfd().normalize(run).into_owned(),
        "NFKC" => |run| ComposingNormalizer::new_nfkc().normalize(run).into_owned(),
        "NFKD" => |run| DecomposingNormalizer::new_nfkd().normalize(run).into_owned(),
        _ => return Err(cx.throw_range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    match text.to_flat(cx).as_units() {
        Units::Latin1(bytes) if bytes.is_ascii() || form == "NFC" => Ok(text.into()),
        Units::Utf16(units) if form == "NFC" && ComposingNormalizer::new_nfc().is_normalized_utf16(units) => {
            Ok(text.into())
        }
        units => convert_runs(cx, units, normalize_run),
    }
}

fn is_combining_mark(character: char) -> bool {
    GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(character))
}

/// ASCII's spaces and signs, in the order of Unicode's root collation. All sort before digits and letters.
const SIGNS: &str = "\t\n\x0b\x0c\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

fn fold_case(c: char) -> char {
    if c.is_ascii() { c.to_ascii_lowercase() } else { c.to_lowercase().next().unwrap_or(c) }
}

/// Orders decomposed text by its base characters, then by accents, then with lower case first.
fn collate<I: Iterator<Item = char> + Clone>(left: I, right: I) -> Ordering {
    let weight = |c: char| match c.is_alphanumeric() {
        true => (true, fold_case(c) as usize),
        false => (false, SIGNS.find(c).unwrap_or(SIGNS.len() + c as usize)),
    };
    let bases = |text: &I| text.clone().filter(|&c| c.is_ascii() || !is_combining_mark(c)).map(weight);
    bases(&left)
        .cmp(bases(&right))
        .then_with(|| left.clone().map(fold_case).cmp(right.clone().map(fold_case)))
        .then_with(|| left.map(char::is_uppercase).cmp(right.map(char::is_uppercase)))
}

/// <https://tc39.es/ecma262/#sec-string.prototype.localecompare>, without locales or options.
fn locale_compare(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let left = coerce_receiver(cx, this, args)?;
    let right = args.get(0).to_string(cx)?;
    let left = left.to_flat(cx);
    let right = right.to_flat(cx);
    let order = match (left.as_units(), right.as_units()) {
        (Units::Latin1(left), Units::Latin1(right)) if left.is_ascii() && right.is_ascii() => {
            collate(left.iter().copied().map(char::from), right.iter().copied().map(char::from))
        }
        (left, right) => {
            let normalizer = DecomposingNormalizer::new_nfd();
            collate(normalizer.normalize(&left.to_utf8()).chars(), normalizer.normalize(&right.to_utf8()).chars())
        }
    };
    Ok(Value::from_int32(order as i32))
}
