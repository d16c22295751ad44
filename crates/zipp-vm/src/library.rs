//! How the standard library describes itself: in static tables, from which objects and properties
//! are created on first touch.

use crate::function::{BuiltinId, NativeCode};
use crate::realm::RealmRef;
use crate::store::BackingStore;
use crate::*;
use zipp_syntax::ast::MethodKind;

/// The objects that one regular expression literal creates are alike: an open `lastIndex`, and this many pointers as their data.
pub const REGEXP_WORDS: usize = 3;

pub struct Library {
    pub intrinsic: fn(Intrinsic) -> Option<&'static IntrinsicSpec>,
    pub extensions: &'static [&'static Extension],
    /// What the default locale calls the local time zone at a time value. A library has it if it has Intl.
    pub zone_name: Option<fn(f64) -> String>,
    pub globals: &'static [&'static [Prop]],
    /// `JSON.parse`, for JSON modules.
    pub parse_json: NativeFn,
    /// What a `Map` or `Set` iterator has yet to give, and whether those are entries.
    pub preview_iterator: fn(&mut Context, Obj) -> Option<(ValueList, bool)>,
    /// Returns the name and the result promise of the call of `Promise.all` or the like whose state this is.
    pub describe_combinator: fn(Value) -> Option<(&'static str, Value)>,
    pub check_regexp: zipp_syntax::RegExpChecker,
    /// Evaluates a literal. The store holds its pattern and flags, and a third slot to cache in.
    pub new_regexp: fn(&mut Context, BackingStore) -> JsResult<Value>,
}

/// A part of the library that a build may leave out.
pub struct Extension {
    pub spec: fn(Intrinsic) -> Option<&'static IntrinsicSpec>,
    pub globals: &'static [Prop],
    /// Properties of other parts' intrinsics. Each replaces any of the same name.
    pub additions: &'static [(Intrinsic, &'static [Prop])],
}

impl Library {
    pub(crate) fn get_spec(&self, which: Intrinsic) -> &'static IntrinsicSpec {
        let found = (self.intrinsic)(which).or_else(|| self.extensions.iter().find_map(|part| (part.spec)(which)));
        found.expect("only a part of the library that is present names its intrinsics")
    }

    pub(crate) fn iter_additions(&self, which: Intrinsic) -> impl Iterator<Item = &'static Prop> + Clone {
        let all = self.extensions.iter().flat_map(|part| part.additions);
        all.filter(move |addition| addition.0 == which).flat_map(|addition| addition.1)
    }
}

pub enum Base {
    Object,
    Function(NativeFn),
    /// Makes the object, given its prototype.
    Custom(fn(&mut Context, Obj) -> Obj),
}

pub struct IntrinsicSpec {
    pub base: Base,
    pub parent: Option<Intrinsic>,
    pub properties: &'static [&'static [Prop]],
}

impl IntrinsicSpec {
    /// An ordinary object that inherits from `Object.prototype`.
    pub const fn object(properties: &'static [&'static [Prop]]) -> Self {
        IntrinsicSpec { base: Base::Object, parent: Some(Intrinsic::ObjectPrototype), properties }
    }

    pub const fn function(function: NativeFn, properties: &'static [&'static [Prop]]) -> Self {
        IntrinsicSpec { base: Base::Function(function), parent: Some(Intrinsic::FunctionPrototype), properties }
    }

    pub const fn with_parent(self, parent: Intrinsic) -> Self {
        IntrinsicSpec { parent: Some(parent), ..self }
    }
}

#[derive(Clone, Copy)]
enum Source {
    Method(NativeFn),
    Accessor(NativeFn, Option<NativeFn>),
    Number(f64),
    Text(&'static str),
    Intrinsic(Intrinsic),
    Lazy(fn(&mut Context) -> Value),
}

/// One property of a library object. A name such as `[Symbol.iterator]` stands for that symbol.
#[derive(Clone, Copy)]
pub struct Prop {
    name: &'static str,
    source: Source,
    attributes: Attributes,
}

impl Prop {
    const fn new_non_enumerable(name: &'static str, source: Source) -> Prop {
        Prop { name, source, attributes: Attributes::HIDDEN }
    }

    pub const fn method(name: &'static str, length: u8, code: NativeCode) -> Prop {
        Prop::new_non_enumerable(name, Source::Method(NativeFn::new(name, length, code)))
    }

    pub const fn getter(name: &'static str, get: NativeCode) -> Prop {
        Prop::from_accessors(name, get, None)
    }

    pub const fn accessor(name: &'static str, get: NativeCode, set: NativeCode) -> Prop {
        Prop::from_accessors(name, get, Some(NativeFn::new(name, 1, set).with_kind(MethodKind::Setter)))
    }

    const fn from_accessors(name: &'static str, get: NativeCode, setter: Option<NativeFn>) -> Prop {
        let getter = NativeFn::new(name, 0, get).with_kind(MethodKind::Getter);
        Prop::new_non_enumerable(name, Source::Accessor(getter, setter)).with_attributes(Attributes::CONFIGURABLE)
    }

    /// A number that cannot be changed.
    pub const fn constant(name: &'static str, value: f64) -> Prop {
        Prop::new_non_enumerable(name, Source::Number(value)).with_attributes(Attributes::empty())
    }

    pub const fn text(name: &'static str, text: &'static str) -> Prop {
        Prop::new_non_enumerable(name, Source::Text(text))
    }

    pub const fn tag(text: &'static str) -> Prop {
        Prop::text("[Symbol.toStringTag]", text).with_attributes(Attributes::CONFIGURABLE)
    }

    pub const fn intrinsic(name: &'static str, which: Intrinsic) -> Prop {
        Prop::new_non_enumerable(name, Source::Intrinsic(which))
    }

    pub const fn constructor(which: Intrinsic) -> Prop {
        Prop::intrinsic("constructor", which)
    }

    pub const fn prototype(which: Intrinsic) -> Prop {
        Prop::intrinsic("prototype", which).with_attributes(Attributes::empty())
    }

    /// `create` runs in the object's realm when the value is first read, and runs no user code.
    pub const fn lazy(name: &'static str, create: fn(&mut Context) -> Value) -> Prop {
        Prop::new_non_enumerable(name, Source::Lazy(create))
    }

    pub const fn with_attributes(self, attributes: Attributes) -> Prop {
        Prop { attributes, ..self }
    }

    /// Sets [`NativeFn::variants`] for a method or a getter.
    pub const fn with_variants(mut self, variants: &'static [TypedFunction]) -> Prop {
        if let Source::Method(function) | Source::Accessor(function, _) = &mut self.source {
            function.variants = variants;
        }
        self
    }

    pub fn as_method(&self) -> Option<&NativeFn> {
        if let Source::Method(function) = &self.source { Some(function) } else { None }
    }

    /// Tags a method or a getter.
    pub const fn with_builtin_id(mut self, builtin_id: BuiltinId) -> Prop {
        if let Source::Method(function) | Source::Accessor(function, _) = &mut self.source {
            function.builtin_id = Some(builtin_id);
        }
        self
    }

    /// Creates the value of a lazy property in `realm`.
    ///
    /// # Safety
    /// `stored` is the address of a `&'static Prop`, encoded as a number.
    pub(crate) unsafe fn create(cx: &mut Context, realm: RealmRef, stored: Value) -> Value {
        // SAFETY: the caller guarantees the address.
        let prop = unsafe { &*(stored.as_number().unwrap_or_default() as usize as *const Prop) };
        cx.with_realm(realm, |cx| match &prop.source {
            Source::Method(function) => function.instantiate(cx, Default::default()).into(),
            Source::Accessor(get, set) => {
                let mut half = |half: &'static NativeFn| half.instantiate(cx, Default::default()).into();
                let getter = half(get);
                let setter = set.as_ref().map_or(Value::UNDEFINED, half);
                Property::accessor(cx, getter, setter, prop.attributes).value
            }
            Source::Number(number) => Value::from_number(*number),
            Source::Text(text) => cx.intern_wtf8(text.as_bytes()).into(),
            Source::Intrinsic(which) => cx.get_intrinsic(*which).into(),
            Source::Lazy(create) => create(cx),
        })
    }
}

impl Context {
    pub fn get_library(&self) -> &'static Library {
        self.library
    }

    /// What a strict function body returns, given each native under its name. This makes a builtin
    /// that is written in JavaScript, for [`Prop::lazy`], so it borrows from the stack's reserve.
    pub fn compile_self_hosted(&mut self, body: &str, natives: impl Iterator<Item = &'static NativeFn>) -> Value {
        let mut names = Vec::new();
        let mut values = ValueList::new();
        for native in natives {
            let function = native.instantiate(self, Default::default());
            values.push(self, function);
            names.push(native.name);
        }
        let source = zipp_syntax::Source::new("<library>", format!("'use strict'; {body}"));
        let limit = self.stack_limit;
        let real_limit = self.real_stack_limit;
        self.real_stack_limit = real_limit - (128 << 10);
        self.stack_limit = self.real_stack_limit;
        // The engine may run again after a termination, so none may leave a builtin unmade.
        let quota = self.options.max_instructions.take();
        let mut deferred_termination = None;
        let result = loop {
            let result = self
                .compile(&source, zipp_syntax::Goal::FunctionBody(&names), None, Value::UNDEFINED)
                .and_then(|code| {
                    code.is_self_hosted.set(true);
                    let closure = function::Closure::new(self, code, Value::UNDEFINED);
                    Value::from(closure).call(self, Value::UNDEFINED, &values)
                });
            match self.termination.take_if(|_| result.is_err()) {
                None => break result,
                reason => deferred_termination = reason,
            }
        };
        self.options.max_instructions = quota;
        (self.stack_limit, self.real_stack_limit) = (limit.max(self.stack_limit), real_limit);
        if let Some(reason) = deferred_termination {
            self.request_termination(reason);
        }
        result.unwrap_or_default()
    }
}

impl Obj {
    /// Adds properties that the object lacks. Their values are created in the current realm when first read.
    pub fn define_all(self, cx: &mut Context, tables: &[&'static [Prop]]) {
        if !tables.is_empty() {
            self.define_each(cx, tables.iter().map(|table| table.len()).sum(), &mut tables.iter().copied().flatten());
        }
    }

    pub(crate) fn define_intrinsic(self, cx: &mut Context, which: Intrinsic, tables: &[&'static [Prop]]) {
        let own = tables.iter().copied().flatten();
        let added = cx.library.iter_additions(which);
        if added.clone().next().is_none() {
            return self.define_all(cx, tables);
        }
        let new = added.clone().filter(|new| own.clone().all(|old| old.name != new.name));
        let mut all = own.clone().map(|old| added.clone().find(|new| new.name == old.name).unwrap_or(old)).chain(new);
        self.define_each(cx, own.clone().count() + 1, &mut all);
    }

    fn define_each(self, cx: &mut Context, count: usize, props: &mut dyn Iterator<Item = &'static Prop>) {
        self.convert_to_dictionary(cx, count).set_realm(cx.realm);
        self.watch(cx);
        for prop in props {
            let symbol = prop.name.strip_prefix('[').and_then(|name| {
                WellKnownSymbol::ALL.iter().find(|symbol| name.strip_suffix(']') == Some(symbol.get_description()))
            });
            let key = symbol
                .map_or_else(|| None, |symbol| Some(symbol.into_key(cx)))
                .unwrap_or_else(|| prop.name.into_key(cx));
            let mut attributes = prop.attributes | Attributes::LAZY | Attributes::ORIGINAL;
            if matches!(prop.source, Source::Accessor(..)) {
                attributes |= Attributes::ACCESSOR;
            }
            self.add_named(
                cx,
                key,
                Property::data(Value::from_double(std::ptr::from_ref(prop).expose_provenance() as f64), attributes),
            );
        }
    }
}
