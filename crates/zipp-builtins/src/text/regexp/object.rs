//! RegExp objects, the compiled patterns that they share, and what the engine remembers about them.

use super::legacy::LastMatch;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use zipp_regexp::{Captures, Flags, Regex};
use zipp_vm::cell::Foreign;
use zipp_vm::realm::{Protector, ProtectorSlot, RealmRef};
use zipp_vm::shape::Shape;
use zipp_vm::store::BackingStore;
use zipp_vm::*;

const MAX_CACHED_PATTERNS: usize = 512;
/// The limit on the sum of the cached patterns' `external_size`.
const MAX_CACHED_BYTES: usize = 32 << 20;
const SEARCHES_BEFORE_COMPILING: usize = 150;
/// A literal's store holds its source, its flags and then its pattern.
const LITERAL_PATTERN: usize = 2;

static ORIGINALS: Protector = Protector {
    slot: ProtectorSlot::RegExp,
    properties: &[
        (Intrinsic::RegExp, |cx| WellKnownSymbol::Species.into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| cx.keys.constructor),
        (Intrinsic::RegExpPrototype, |cx| cx.keys.exec),
        (Intrinsic::RegExpPrototype, |cx| cx.keys.flags),
        (Intrinsic::RegExpPrototype, |cx| "dotAll".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| "global".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| "hasIndices".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| "ignoreCase".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| "multiline".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| "sticky".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| "unicode".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| "unicodeSets".into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| WellKnownSymbol::Match.into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| WellKnownSymbol::MatchAll.into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| WellKnownSymbol::Replace.into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| WellKnownSymbol::Search.into_key(cx)),
        (Intrinsic::RegExpPrototype, |cx| WellKnownSymbol::Split.into_key(cx)),
    ],
};

#[derive(Clone, Copy, Trace)]
pub(super) struct Shapes {
    realm: RealmRef,
    pub instance: Gc<Shape>,
    /// An array with `index`, `input` and `groups`.
    pub result: Gc<Shape>,
}

#[derive(Default)]
pub(super) struct State {
    patterns: RefCell<BoundedCache<(Value, Flags), PatternRef, MAX_CACHED_PATTERNS, MAX_CACHED_BYTES>>,
    /// The external bytes of patterns that have died since the heap was last told.
    freed: Cell<usize>,
    /// For the realm that last asked.
    shapes: Cell<Option<Shapes>>,
    /// Lent to each search, so that it need not allocate.
    pub captures: Cell<Option<Box<Captures>>>,
    pub last_match: Cell<Option<LastMatch>>,
}

// SAFETY: each key of `patterns` is the source of its pattern, and the other references are traced.
unsafe impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        for (_, pattern) in self.patterns.borrow().iter() {
            pattern.trace(tracer);
        }
        self.shapes.trace(tracer);
        self.last_match.trace(tracer);
    }
}

fn get_instance_shape(cx: &mut Context, prototype: Obj) -> Gc<Shape> {
    let root = Instance::<RegExp>::get_shape(cx, CellKind::Instance, Some(prototype));
    Shape::with_open_field(cx, root, cx.keys.last_index, Attributes::WRITABLE)
}

impl State {
    #[inline]
    pub fn get_shapes(&self, cx: &mut Context) -> Shapes {
        self.shapes.get().filter(|shapes| shapes.realm == cx.realm).unwrap_or_else(|| self.create_shapes(cx))
    }

    #[cold]
    fn create_shapes(&self, cx: &mut Context) -> Shapes {
        let result = [cx.keys.index, cx.keys.input, cx.keys.groups]
            .into_iter()
            .fold(cx.get_array_shape(), |shape, key| Shape::with_open_field(cx, shape, key, Attributes::DEFAULT));
        let prototype = cx.get_intrinsic(Intrinsic::RegExpPrototype);
        let shapes = Shapes { realm: cx.realm, instance: get_instance_shape(cx, prototype), result };
        self.shapes.set(Some(shapes));
        shapes
    }
}

pub(super) type PatternRef = Gc<Foreign<Pattern>>;

#[derive(Trace)]
pub(super) struct Pattern {
    pub source: Str,
    // The matcher does not depend on the heap.
    #[trace(unsafe_skip)]
    pub regex: Regex,
    // The state is a root.
    #[trace(unsafe_skip)]
    pub state: Rc<State>,
    /// An estimate of what its syntax tree and program take outside the heap.
    external_size: usize,
}

impl Drop for Pattern {
    fn drop(&mut self) {
        self.state.freed.update(|freed| freed + self.external_size);
    }
}

impl Pattern {
    fn compile(cx: &mut Context, source: Str, flags: Flags) -> JsResult<PatternRef> {
        let source = source.intern(cx);
        let state = cx.get_extension::<State>();
        if let Some(&pattern) = state.patterns.borrow().get(&(source.into(), flags)) {
            return Ok(pattern);
        }
        let units: Vec<u16> = source.to_flat(cx).as_units().iter().collect();
        let regex =
            Regex::new(&units, flags).map_err(|error| cx.throw_syntax_error(&describe_error(&units, flags, error)))?;
        let budget = if cx.options.jit_eager {
            0
        } else {
            cx.options.jit_threshold.map_or(SEARCHES_BEFORE_COMPILING, |count| count as usize)
        };
        let regex = regex.with_tier_up_threshold((cx.options.jit != JitMode::Off).then_some(budget));
        let external_size = 1024 + 64 * units.len().min(zipp_regexp::MAX_TERMS);
        let pattern = Foreign::new(cx, Pattern { source, regex, state: state.clone(), external_size });
        cx.heap.add_external_bytes(external_size);
        cx.heap.remove_external_bytes(state.freed.take());
        // Even the largest pattern is cached, since it is the slowest to compile again.
        let cached_size = external_size.min(MAX_CACHED_BYTES / 2);
        state.patterns.borrow_mut().insert((source.into(), flags), pattern, cached_size);
        Ok(pattern)
    }

    /// <https://tc39.es/ecma262/#sec-regexpinitialize>
    pub fn from_values(cx: &mut Context, source: Value, flags: Value) -> JsResult<PatternRef> {
        let source = to_string_or_empty(cx, source)?;
        let letters = to_string_or_empty(cx, flags)?;
        let flags = Flags::parse(letters.to_flat(cx).as_units().iter()).map_err(|_| {
            let message = format!("Invalid flags supplied to RegExp constructor '{}'", letters.to_utf8(cx));
            cx.throw_syntax_error(&message)
        })?;
        Pattern::compile(cx, source, flags)
    }
}

fn to_string_or_empty(cx: &mut Context, value: Value) -> JsResult<Str> {
    if value.is_undefined() { Ok(cx.atoms.empty) } else { value.to_string(cx) }
}

fn describe_error(source: &[u16], flags: Flags, error: zipp_regexp::Error) -> String {
    format!("Invalid regular expression: /{}/{flags}: {error}", String::from_utf16_lossy(source))
}

/// The internal slots of a RegExp object.
#[derive(Trace)]
pub struct RegExp {
    pub(super) pattern: Slot<PatternRef>,
    /// The realm in which the legacy features work on it. A subclass's instance has none.
    pub(super) legacy_realm: Option<RealmRef>,
    /// The one that it was made with, in which `lastIndex` is the only property and an open field.
    pub(super) first_shape: Gc<Shape>,
}
const _: () = assert!(size_of::<RegExp>() == size_of::<[usize; REGEXP_WORDS]>());

impl Data for RegExp {
    const NAME: &'static str = "RegExp";
}

impl RegExp {
    /// `prototype` is passed only for a subclass.
    #[inline]
    pub(super) fn create(cx: &mut Context, pattern: PatternRef, prototype: Option<Obj>) -> Obj {
        let shape = match prototype {
            Some(prototype) => get_instance_shape(cx, prototype),
            None => pattern.state.get_shapes(cx).instance,
        };
        let data = RegExp {
            pattern: Slot::new(pattern),
            legacy_realm: prototype.is_none().then_some(cx.realm),
            first_shape: shape,
        };
        let object = Obj::from(Instance::with_shape(cx, shape, data));
        object.init_open_fields(cx, [Value::from_int32(0)]);
        object
    }

    pub fn get_flags(&self) -> Flags {
        self.pattern.get().regex.get_flags()
    }

    /// The text between the slashes of an equivalent literal.
    pub fn get_source(&self, cx: &mut Context) -> JsResult<Str> {
        super::escape::escape_pattern(cx, self.pattern.get().source)
    }
}

#[inline(always)]
fn has_initial_state(cx: &Context, regexp: Gc<Instance<RegExp>>) -> bool {
    let object = Obj::from(regexp);
    object.get_shape() == regexp.first_shape
        && regexp.legacy_realm == Some(cx.realm)
        && object.get_open_field(0).is_int()
}

#[inline(always)]
pub(super) fn as_unmodified(cx: &mut Context, object: Obj) -> Option<Gc<Instance<RegExp>>> {
    object.as_instance::<RegExp>().filter(|&regexp| has_initial_state(cx, regexp) && cx.is_protector_intact(&ORIGINALS))
}

/// Unlike [`as_unmodified`], it does not revalidate the protector, which could fire a watchpoint.
#[inline(always)]
pub(super) fn is_known_unmodified(cx: &Context, regexp: Gc<Instance<RegExp>>) -> bool {
    has_initial_state(cx, regexp) && cx.is_protector_known_intact(&ORIGINALS)
}

#[inline(always)]
pub(in crate::text) fn is_untouched(cx: &mut Context, object: Obj) -> bool {
    as_unmodified(cx, object).is_some()
}

/// <https://tc39.es/ecma262/#sec-regexpcreate>
pub(in crate::text) fn create(cx: &mut Context, source: Value, flags: Flags) -> JsResult<Value> {
    let pattern = to_string_or_empty(cx, source).and_then(|source| Pattern::compile(cx, source, flags))?;
    Ok(RegExp::create(cx, pattern, None).into())
}

pub(crate) fn check_regexp(source: &[u8], flags: &[u8]) -> Result<(), String> {
    let flags = Flags::parse(flags.iter().copied()).map_err(|error| error.to_string())?;
    let source = zipp_syntax::text::to_utf16(source);
    zipp_regexp::check_syntax(&source, flags).map_err(|error| describe_error(&source, flags, error))
}

pub(crate) fn new_regexp(cx: &mut Context, literal: BackingStore) -> JsResult<Value> {
    let pattern = match literal.get(LITERAL_PATTERN).downcast() {
        Some(pattern) => pattern,
        None => Pattern::from_values(cx, literal.get(0), literal.get(1))
            .inspect(|&pattern| literal.set(LITERAL_PATTERN, pattern.into()))?,
    };
    Ok(RegExp::create(cx, pattern, None).into())
}
