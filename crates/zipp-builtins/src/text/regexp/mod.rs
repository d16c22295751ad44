//! <https://tc39.es/ecma262/#sec-regexp-regular-expression-objects>
//!
//! An *untouched* regular expression has no properties but an integer `lastIndex`, and inherits only
//! originals. Nothing can observe how it is searched, so its methods skip `exec` and its result arrays.

mod escape;
mod iterator;
mod legacy;
mod matcher;
mod object;
mod protocol;
mod replace;

pub(super) use iterator::{ITERATOR_PROTOTYPE, match_all};
pub use object::RegExp;
pub(crate) use object::{check_regexp, new_regexp};
pub(super) use object::{create, is_untouched};
pub(super) use protocol::{get_observed_flags, get_split_limit, match_, search, split};
pub(super) use replace::replace;

use object::Pattern;
use zipp_regexp::Flags;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("RegExp", 2, construct),
    &[
        &[Prop::prototype(Intrinsic::RegExpPrototype)],
        legacy::PROPERTIES,
        &[Prop::method("escape", 1, escape::escape), Prop::getter("[Symbol.species]", |_, this, _| Ok(this))],
    ],
);

/// A method that works on any object, and first converts its argument to a string.
macro_rules! generic_method {
    ($name:literal, $length:literal, $code:path) => {
        Prop::method($name, $length, |cx, this, args| {
            let regexp = require_receiver(cx, this)?;
            let text = args.get(0).to_string(cx)?;
            $code(cx, regexp, text, args.get(1))
        })
    };
}

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::RegExp),
    Prop::method("exec", 1, matcher::exec_method::<false>)
        .with_builtin_id(BuiltinId::Match(function::Callee(matcher::exec_method::<true>))),
    Prop::getter("dotAll", |cx, this, _| get_flag(cx, this, Flags::DOT_ALL)),
    Prop::getter("flags", flags),
    Prop::getter("global", |cx, this, _| get_flag(cx, this, Flags::GLOBAL)),
    Prop::getter("hasIndices", |cx, this, _| get_flag(cx, this, Flags::HAS_INDICES)),
    Prop::getter("ignoreCase", |cx, this, _| get_flag(cx, this, Flags::IGNORE_CASE)),
    Prop::getter("multiline", |cx, this, _| get_flag(cx, this, Flags::MULTILINE)),
    Prop::getter("source", source),
    Prop::getter("sticky", |cx, this, _| get_flag(cx, this, Flags::STICKY)),
    Prop::getter("unicode", |cx, this, _| get_flag(cx, this, Flags::UNICODE)),
    Prop::getter("unicodeSets", |cx, this, _| get_flag(cx, this, Flags::UNICODE_SETS)),
    Prop::method("compile", 2, compile),
    Prop::method("toString", 0, to_string),
    generic_method!("test", 1, protocol::test).with_variants(&[matcher::TEST_VARIANT]),
    generic_method!("[Symbol.match]", 1, match_::<false>),
    generic_method!("[Symbol.matchAll]", 1, match_all),
    generic_method!("[Symbol.replace]", 2, replace),
    generic_method!("[Symbol.search]", 1, search),
    generic_method!("[Symbol.split]", 2, split),
]]);

fn require_receiver(cx: &mut Context, this: Value) -> JsResult<Obj> {
    this.as_object().map_or_else(|| this.require_instance::<RegExp>(cx).map(Obj::from), Ok)
}

/// <https://tc39.es/ecma262/#sec-isregexp>
#[inline]
pub(super) fn is_regexp(cx: &mut Context, value: Value) -> JsResult<bool> {
    let Some(object) = value.as_object() else { return Ok(false) };
    let matcher = object.get(cx, WellKnownSymbol::Match)?;
    Ok(if matcher.is_undefined() { object.as_instance::<RegExp>().is_some() } else { matcher.to_boolean() })
}

/// <https://tc39.es/ecma262/#sec-regexp-pattern-flags>
fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let mut source = args.get(0);
    let mut flags = args.get(1);
    let is_like_regexp = is_regexp(cx, source)?;
    let callee = args.get_callee();
    if args.get_new_target().is_none()
        && is_like_regexp
        && flags.is_undefined()
        && source.get(cx, cx.keys.constructor)? == callee.into()
    {
        return Ok(source);
    }
    if let Some(pattern) = source.as_instance::<RegExp>().map(|regexp| regexp.pattern.get()) {
        source = pattern.source.into();
        if flags.is_undefined() {
            flags = format_flags(cx, pattern.regex.get_flags());
        }
    } else if is_like_regexp {
        source = args.get(0).get(cx, "source")?;
        if flags.is_undefined() {
            flags = args.get(0).get(cx, cx.keys.flags)?;
        }
    }
    let subclass = args.get_new_target().filter(|&target| target != callee);
    let prototype =
        subclass.map(|target| target.get_prototype_from_constructor(cx, Intrinsic::RegExpPrototype)).transpose()?;
    let pattern = Pattern::from_values(cx, source, flags)?;
    Ok(RegExp::create(cx, pattern, prototype).into())
}

/// <https://github.com/tc39/proposal-regexp-legacy-features>
fn compile(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let regexp = this.require_instance::<RegExp>(cx)?;
    if regexp.legacy_realm != Some(cx.realm) {
        return Err(
            cx.throw_type_error("RegExp.prototype.compile cannot change a subclass's or another realm's RegExp")
        );
    }
    let pattern = match args.get(0).as_instance::<RegExp>() {
        Some(other) if args.get(1).is_undefined() => other.pattern.get(),
        Some(_) => return Err(cx.throw_type_error("Cannot supply flags when constructing one RegExp from another")),
        None => Pattern::from_values(cx, args.get(0), args.get(1))?,
    };
    regexp.pattern.set(regexp, pattern);
    Obj::from(regexp).set(cx, cx.keys.last_index, 0).map(|()| this)
}

/// The receiver of a getter. `None` for `RegExp.prototype` itself.
fn require_getter_receiver(cx: &mut Context, this: Value) -> JsResult<Option<Gc<Instance<RegExp>>>> {
    if this == cx.get_intrinsic(Intrinsic::RegExpPrototype).into() {
        Ok(None)
    } else {
        this.require_instance(cx).map(Some)
    }
}

fn get_flag(cx: &mut Context, this: Value, flag: Flags) -> JsResult<Value> {
    Ok(require_getter_receiver(cx, this)?.map_or(Value::UNDEFINED, |regexp| regexp.get_flags().contains(flag).into()))
}

/// <https://tc39.es/ecma262/#sec-get-regexp.prototype.flags>
fn flags(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    const NAMES: [&str; 8] =
        ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];
    let regexp = require_receiver(cx, this)?;
    let mut flags = Flags::empty();
    match object::as_unmodified(cx, regexp) {
        Some(regexp) => flags = regexp.get_flags(),
        None => {
            for (flag, name) in Flags::all().iter().zip(NAMES) {
                flags.set(flag, regexp.get(cx, name)?.to_boolean());
            }
        }
    }
    Ok(format_flags(cx, flags))
}

fn format_flags(cx: &mut Context, flags: Flags) -> Value {
    let letters: smallvec::SmallVec<u8, 8> = flags.iter_letters().collect();
    Str::new(cx, Units::Latin1(&letters)).into()
}

fn source(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let source = require_getter_receiver(cx, this)?.map_or(cx.atoms.empty, |regexp| regexp.pattern.get().source);
    escape::escape_pattern(cx, source).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype.tostring>
fn to_string(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let regexp = require_receiver(cx, this)?;
    let mut out = StringBuilder::new();
    for name in ["source", "flags"] {
        let part = regexp.get(cx, name)?.to_string(cx)?;
        out.push_text("/");
        out.push_string(cx, part);
    }
    out.finish(cx).map(Value::from)
}
