//! Property keys and symbols.

use crate::cell::{CellKind, PrimitiveShape, cell_layout};
use crate::string::AtomTable;
use crate::{Context, Str, Trace, Units, Value};
use zipp_bytecode::TypeName;
use zipp_heap::{Gc, Header, Heap};

#[derive(Trace)]
#[repr(C)]
pub struct Symbol {
    header: Header,
    pub description: Option<Str>,
    /// Whether this is a class's private name, which programs never hold as a value.
    pub is_private: bool,
    /// Whether `Symbol.for` created the symbol.
    pub is_registered: bool,
}
cell_layout!(Symbol, Symbol);

impl Symbol {
    fn from_description(description: Option<Str>) -> Symbol {
        let header = CellKind::Symbol.create_header(PrimitiveShape::Symbol as u32);
        Symbol { header, description, is_private: false, is_registered: false }
    }

    pub fn new(cx: &mut Context, description: Option<Str>) -> Gc<Symbol> {
        cx.new_cell(Symbol::from_description(description))
    }

    pub fn new_private(cx: &mut Context, name: Option<Str>) -> Gc<Symbol> {
        cx.new_cell(Symbol { is_private: true, ..Symbol::from_description(name) })
    }

    pub fn new_registered(cx: &mut Context, name: Str) -> Gc<Symbol> {
        cx.new_cell(Symbol { is_registered: true, ..Symbol::from_description(Some(name)) })
    }
}

/// An array index, an atom that is not one, or a symbol. Equal keys have equal bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Trace)]
#[repr(transparent)]
pub struct PropertyKey(pub(crate) Value);

impl PropertyKey {
    /// The sentinel for an absent key.
    pub const NONE: PropertyKey = PropertyKey(Value::EMPTY);
    pub const MAX_INDEX: u32 = u32::MAX - 1;

    #[inline(always)]
    pub fn from_index(index: u32) -> PropertyKey {
        debug_assert!(index <= PropertyKey::MAX_INDEX);
        PropertyKey(Value::from_int32(index as i32))
    }

    #[inline(always)]
    pub fn as_index(self) -> Option<u32> {
        self.0.as_int().map(|index| index as u32)
    }

    pub fn as_atom(self) -> Option<Str> {
        self.0.as_string()
    }

    pub fn as_symbol(self) -> Option<Gc<Symbol>> {
        self.0.as_symbol()
    }

    #[inline]
    pub fn is_private(self) -> bool {
        self.as_symbol().is_some_and(|symbol| symbol.is_private)
    }

    /// Encodes the key as a value without allocating. [`Value::to_property_key`] is the inverse.
    pub fn to_compact_value(self) -> Value {
        self.as_index().map_or(self.0, Value::from)
    }

    /// Returns the key as a string or a symbol.
    pub fn to_value(self, cx: &mut Context) -> Value {
        self.as_index().map_or(self.0, |index| crate::number::to_string(cx, index.into()).into())
    }

    /// Cells do not move, so a key's address serves as its hash.
    #[inline(always)]
    pub fn get_hash(self) -> u32 {
        ((self.0.to_bits() ^ self.0.to_bits() >> 17).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }

    /// Returns the key as error messages show it.
    pub fn to_display_string(self, cx: &mut Context) -> String {
        match self.as_symbol().filter(|symbol| symbol.is_private).and_then(|symbol| symbol.description) {
            Some(name) => name.to_utf8(cx),
            None => self.to_compact_value().to_display_string(cx),
        }
    }
}

/// Parses `units` as a canonical array index.
#[inline]
fn parse_index(units: Units) -> Option<u32> {
    if !matches!((units.get(0)?, units.len()), (0x30, 1) | (0x31..=0x39, ..=10)) {
        return None;
    }
    let append = |value: u64, unit: u16| (0x30..=0x39).contains(&unit).then(|| value * 10 + u64::from(unit - 0x30));
    u32::try_from(units.iter().try_fold(0, append)?).ok().filter(|&index| index <= PropertyKey::MAX_INDEX)
}

/// Anything that names a property without running user code.
pub trait IntoKey {
    fn into_key(self, cx: &mut Context) -> PropertyKey;
}

impl IntoKey for PropertyKey {
    #[inline(always)]
    fn into_key(self, _: &mut Context) -> PropertyKey {
        self
    }
}

impl IntoKey for Str {
    #[inline(always)]
    fn into_key(self, cx: &mut Context) -> PropertyKey {
        let known = self.get_known_atom().and_then(|atom| Value::from(atom).as_existing_key());
        known.unwrap_or_else(|| self.parse_or_intern(cx))
    }
}

impl Str {
    #[inline(never)]
    fn parse_or_intern(self, cx: &mut Context) -> PropertyKey {
        let flat = self.to_flat(cx);
        let index = flat
            .as_units()
            .get(0)
            .filter(|first| (0x30..=0x39).contains(first))
            .and_then(|_| parse_index(flat.as_units()));
        index.map_or_else(|| PropertyKey(self.intern(cx).into()), PropertyKey::from_index)
    }
}

impl IntoKey for Units<'_> {
    fn into_key(self, cx: &mut Context) -> PropertyKey {
        parse_index(self).map_or_else(|| PropertyKey(cx.intern_atom(self).into()), PropertyKey::from_index)
    }
}

/// This hashes the text each time; hot code uses [`Context::keys`].
impl IntoKey for &str {
    fn into_key(self, cx: &mut Context) -> PropertyKey {
        Units::with_wtf8(self.as_bytes(), |units| units.into_key(cx))
    }
}

impl IntoKey for u64 {
    #[inline]
    fn into_key(self, cx: &mut Context) -> PropertyKey {
        match u32::try_from(self) {
            Ok(index @ ..=PropertyKey::MAX_INDEX) => PropertyKey::from_index(index),
            _ => crate::number::to_string(cx, self as f64).into_key(cx),
        }
    }
}

impl IntoKey for Gc<Symbol> {
    fn into_key(self, _: &mut Context) -> PropertyKey {
        PropertyKey(self.into())
    }
}

impl IntoKey for WellKnownSymbol {
    #[inline(always)]
    fn into_key(self, cx: &mut Context) -> PropertyKey {
        cx.keys.symbols[self as usize]
    }
}

macro_rules! common_keys {
    (symbols { $($symbol:ident $description:literal)* } names { $($field:ident $text:literal)* }) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum WellKnownSymbol { $($symbol),* }

        impl WellKnownSymbol {
            pub const ALL: &[WellKnownSymbol] = &[$(WellKnownSymbol::$symbol),*];

            pub fn get_description(self) -> &'static str {
                [$(concat!("Symbol.", $description)),*][self as usize]
            }
        }

        /// Keys that are interned once, at start-up.
        #[derive(Trace)]
        pub struct CommonKeys {
            symbols: [PropertyKey; WellKnownSymbol::ALL.len()],
            /// The results of `typeof`, indexed by `TypeName`.
            pub type_names: [Str; 8],
            /// The text of `null`, `false` and `true`.
            pub literals: [Str; 3],
            /// The arguments of `Symbol.toPrimitive` methods, indexed by `Hint`.
            pub hint_names: [Str; 3],
            $(pub $field: PropertyKey),*
        }

        impl CommonKeys {
            pub(crate) fn new(heap: &mut Heap, atoms: &mut AtomTable) -> Self {
                let type_names = TypeName::ALL.map(|name| atoms.add_permanent(heap, name.as_str()));
                let [number, string] = [TypeName::Number, TypeName::String].map(|name| type_names[name as usize]);
                CommonKeys {
                    symbols: [$(create_well_known_symbol(heap, atoms, WellKnownSymbol::$symbol)),*],
                    type_names,
                    hint_names: [atoms.add_permanent(heap, "default"), number, string],
                    literals: ["null", "false", "true"].map(|text| atoms.add_permanent(heap, text)),
                    $($field: PropertyKey(atoms.add_permanent(heap, $text).into())),*
                }
            }
        }
    };
}

fn create_well_known_symbol(heap: &mut Heap, atoms: &mut AtomTable, which: WellKnownSymbol) -> PropertyKey {
    let symbol = Symbol::from_description(Some(atoms.add_permanent(heap, which.get_description())));
    PropertyKey(crate::cell::new_bootstrap_cell(heap, symbol).into())
}

common_keys! {
    symbols {
        AsyncDispose "asyncDispose" AsyncIterator "asyncIterator" Dispose "dispose" HasInstance "hasInstance"
        IsConcatSpreadable "isConcatSpreadable" Iterator "iterator" Match "match" MatchAll "matchAll"
        Metadata "metadata" Replace "replace" Search "search" Species "species" Split "split" ToPrimitive "toPrimitive"
        ToStringTag "toStringTag" Unscopables "unscopables"
    }
    names {
        add "add" apply "apply" construct "construct" define_property "defineProperty" delete_property "deleteProperty"
        get_own_property_descriptor "getOwnPropertyDescriptor" get_prototype_of "getPrototypeOf" has "has" own_keys "ownKeys"
        is_extensible "isExtensible"
        bound "bound " callee "callee" cause "cause" configurable "configurable" constructor "constructor" done "done"
        enumerable "enumerable" exec "exec" flags "flags" get "get" groups "groups" index "index" input "input"
        join "join" last_index "lastIndex" length "length" message "message" minus_one "-1" name "name" next "next"
        proto "__proto__" prototype "prototype" raw "raw" resolve "resolve" return_ "return" set "set" stack "stack" then "then"
        throw "throw" to_json "toJSON" to_string "toString" value "value" value_of "valueOf" writable "writable"
    }
}
