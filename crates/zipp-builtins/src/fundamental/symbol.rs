//! <https://tc39.es/ecma262/#sec-symbol-objects>

use std::cell::Cell;
use zipp_vm::object::Wrapper;
use zipp_vm::*;

macro_rules! well_known {
    ($($name:literal $symbol:ident)*) => {
        &[$(Prop::lazy($name, |cx| WellKnownSymbol::$symbol.into_key(cx).to_compact_value()).with_attributes(Attributes::empty())),*]
    };
}

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Symbol", 0, construct),
    &[
        &[
            Prop::prototype(Intrinsic::SymbolPrototype),
            Prop::method("for", 1, symbol_for),
            Prop::method("keyFor", 1, key_for),
        ],
        well_known! {
            "asyncIterator" AsyncIterator "hasInstance" HasInstance "isConcatSpreadable" IsConcatSpreadable
            "iterator" Iterator "match" Match "matchAll" MatchAll "replace" Replace "search" Search
            "species" Species "split" Split "toPrimitive" ToPrimitive "toStringTag" ToStringTag
            "unscopables" Unscopables "dispose" Dispose "asyncDispose" AsyncDispose "metadata" Metadata
        },
    ],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::Symbol),
    Prop::method("toString", 0, to_string),
    Prop::method("valueOf", 0, value_of),
    Prop::getter("description", |cx, this, _| {
        Ok(this_symbol(cx, this)?.description.map_or(Value::UNDEFINED, Value::from))
    }),
    Prop::tag("Symbol"),
    Prop::method("[Symbol.toPrimitive]", 1, value_of).with_attributes(Attributes::CONFIGURABLE),
]]);

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    if args.get_new_target().is_some() {
        return Err(cx.throw_type_error("Symbol is not a constructor"));
    }
    let description = (!args.get(0).is_undefined()).then(|| args.get(0).to_string(cx)).transpose()?;
    Ok(Symbol::new(cx, description).into())
}

/// An object whose properties are the symbols of `Symbol.for`, which all realms share.
#[derive(Default, Trace)]
struct Registry(Cell<Option<Obj>>);

fn symbol_for(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let name = args.get(0).to_string(cx)?;
    let registry = cx.get_extension::<Registry>();
    let table = registry.0.get().unwrap_or_else(|| Obj::create(cx, None));
    registry.0.set(Some(table));
    let key = name.into_key(cx);
    Ok(table.ordinary_get_own_property(cx, key).map(|own| own.value).unwrap_or_else(|| {
        let symbol = Symbol::new_registered(cx, name);
        table.init(cx, key, symbol, Attributes::DEFAULT);
        symbol.into()
    }))
}

fn key_for(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let symbol = args.get(0).as_symbol().ok_or_else(|| cx.throw_type_mismatch("symbol", args.get(0), None))?;
    Ok(symbol.description.filter(|_| symbol.is_registered).map_or(Value::UNDEFINED, Value::from))
}

fn this_symbol(cx: &mut Context, this: Value) -> JsResult<Gc<Symbol>> {
    let value = this.as_instance::<Wrapper>().map_or(this, |wrapper| wrapper.value);
    value.as_symbol().ok_or_else(|| cx.throw_type_mismatch("symbol", this, None))
}

fn value_of(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    this_symbol(cx, this).map(Value::from)
}

fn to_string(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let mut text = StringBuilder::new();
    text.push_text("Symbol(");
    if let Some(description) = this_symbol(cx, this)?.description {
        text.push_string(cx, description);
    }
    text.push_text(")");
    text.finish(cx).map(Value::from)
}
