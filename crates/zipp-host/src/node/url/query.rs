//! `URLSearchParams` and the `querystring` module.

use super::Url;
use crate::native::errors::throw_type_error;
use crate::native::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::cell::{Cell, RefCell};
use url::form_urlencoded;
use zipp_vm::Trace;

type Pair = (String, String);

#[derive(Trace)]
pub struct Parameters {
    pairs: RefCell<Vec<Pair>>,
    /// The size of `pairs`. An append adds to it, and any other change measures it again.
    byte_count: Cell<usize>,
    /// The URL whose query this is.
    url: Option<Gc<Instance<Url>>>,
}

impl Data for Parameters {
    const NAME: &'static str = "URLSearchParams";
}

impl Parameters {
    pub(super) fn from_value(url: Option<Gc<Instance<Url>>>) -> Parameters {
        Parameters { pairs: RefCell::default(), byte_count: Cell::new(0), url }
    }

    pub(super) fn get_byte_count(&self) -> usize {
        let pairs = self.pairs.borrow();
        self.byte_count.set(pairs.iter().map(|pair| size_of::<Pair>() + pair.0.len() + pair.1.len()).sum());
        self.byte_count.get()
    }

    pub(super) fn read_from(&self, query: &str) {
        let pairs = if query.bytes().any(|byte| matches!(byte, b'%' | b'+')) {
            form_urlencoded::parse(query.as_bytes()).into_owned().collect()
        } else {
            let pairs =
                query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
            pairs.map(|(name, value)| (name.into(), value.into())).collect()
        };
        self.pairs.replace(pairs);
    }

    pub(super) fn serialize(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(self.pairs.borrow().iter()).finish()
    }
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let (parameters, argument) = (Parameters::from_value(None), args.get(0));
    let add = |cx: &mut Context, name: Value, value: Value| {
        let pair = (name.coerce_to_string(cx)?, value.coerce_to_string(cx)?);
        parameters.pairs.borrow_mut().push(pair);
        Ok(())
    };
    match argument.as_object() {
        None if argument.is_undefined() => {}
        None => {
            argument.coerce_to_string(cx).map(|text| parameters.read_from(text.strip_prefix('?').unwrap_or(&text)))?
        }
        Some(_) if let Some(method) = argument.get(cx, WellKnownSymbol::Iterator)?.get_optional() => {
            if !method.is_callable() {
                return Err(throw_type_error(cx, "ERR_ARG_NOT_ITERABLE", "Query pairs must be iterable"));
            }
            cx.iterate(argument, |cx, pair| {
                let mut items = ValueList::new();
                if pair.is_object() && pair.get(cx, WellKnownSymbol::Iterator)?.is_callable() {
                    cx.iterate(pair, |cx, item| {
                        items.push(cx, item);
                        Ok(())
                    })?;
                }
                let message = "Each query pair must be an iterable [name, value] tuple";
                let &[name, value] = &items[..] else { return Err(throw_type_error(cx, "ERR_INVALID_TUPLE", message)) };
                add(cx, name, value)
            })?
        }
        Some(record) => {
            for &name in record.get_own_keys(cx)?.iter() {
                let key = name.to_property_key(cx)?;
                if record.get_own_property(cx, key)?.is_some_and(Property::is_enumerable) {
                    record.get(cx, key).and_then(|value| add(cx, name, value))?;
                }
            }
        }
    }
    let parameters = Class::construct(cx, args, parameters)?;
    account_owned_bytes(cx, parameters, parameters.get_byte_count());
    Ok(parameters.into())
}

fn require_parameters(cx: &mut Context, this: Value) -> JsResult<Gc<Instance<Parameters>>> {
    this.as_instance().ok_or_else(|| throw_invalid_this(cx, "URLSearchParams"))
}

fn throw_invalid_this(cx: &mut Context, class: &str) -> Abrupt {
    throw_type_error(cx, "ERR_INVALID_THIS", &format!("Value of \"this\" must be of type {class}"))
}

/// Calls `consume` with the pairs, the name argument and any value argument. `args` must have `required_count` values.
fn with_pairs<T>(
    cx: &mut Context,
    this: Value,
    args: Args,
    required_count: usize,
    consume: impl FnOnce(&mut Vec<Pair>, String, Option<String>) -> T,
) -> JsResult<T> {
    let parameters = require_parameters(cx, this)?;
    if args.len() < required_count {
        let names = if required_count == 1 { "\"name\" argument" } else { "\"name\" and \"value\" arguments" };
        return Err(throw_type_error(cx, "ERR_MISSING_ARGS", &format!("The {names} must be specified")));
    }
    let name = args.get(0).coerce_to_string(cx)?;
    let has_value = required_count == 2 || !args.get(1).is_undefined();
    let value = has_value.then(|| args.get(1).coerce_to_string(cx)).transpose()?;
    Ok(consume(&mut parameters.pairs.borrow_mut(), name, value))
}

fn update_pairs(
    cx: &mut Context,
    this: Value,
    args: Args,
    required_count: usize,
    change: impl FnOnce(&mut Vec<Pair>, String, Option<String>),
) -> JsResult<()> {
    let parameters = require_parameters(cx, this)?;
    let appended_size = with_pairs(cx, this, args, required_count, |pairs, name, value| {
        let size = size_of::<Pair>() + name.len() + value.as_ref().map_or(0, String::len);
        let previous_count = pairs.len();
        change(pairs, name, value);
        (pairs.len() > previous_count).then_some(size)
    })?;
    parameters
        .byte_count
        .set(appended_size.map_or_else(|| parameters.get_byte_count(), |size| parameters.byte_count.get() + size));
    account_owned_bytes(cx, parameters, parameters.byte_count.get());
    if let Some(url) = parameters.url {
        url.is_query_stale.set(true);
    }
    // A loop of appends may allocate no cell, which is where the heap limit is otherwise checked.
    cx.reserve(0)
}

fn matches(pair: &Pair, name: &str, value: &Option<String>) -> bool {
    pair.0 == name && value.as_ref().is_none_or(|value| *value == pair.1)
}

/// An iterator that sees changes to the pairs.
#[derive(Trace)]
struct PairIterator {
    parameters: Gc<Instance<Parameters>>,
    index: Cell<usize>,
    select: fn(&mut Context, Pair) -> Value,
}

impl Data for PairIterator {
    const NAME: &'static str = "URLSearchParams Iterator";
}

static ITERATOR: Class = Class::without_constructor(
    "URLSearchParams Iterator",
    &[&[
        function!("next", 0, |cx, this, _| {
            let iterator =
                this.as_instance::<PairIterator>().ok_or_else(|| throw_invalid_this(cx, "URLSearchParamsIterator"))?;
            let pair = iterator.parameters.pairs.borrow().get(iterator.index.get()).cloned();
            iterator.index.update(|index| index + usize::from(pair.is_some()));
            let value = pair.map(|pair| (iterator.select)(cx, pair));
            cx.create_iterator_result(value.unwrap_or_default(), value.is_none())
        }),
        Prop::tag("URLSearchParams Iterator"),
    ]],
)
.with_parent(|cx| cx.get_intrinsic(Intrinsic::Iterator))
.with_inspect(code!(|cx, this, args| {
    let iterator =
        this.as_instance::<PairIterator>().ok_or_else(|| throw_invalid_this(cx, "URLSearchParamsIterator"))?;
    let options = zipp_console::InspectOptions::get_current(cx)?.with_overrides(cx, args.get(1))?;
    let pairs: Vec<_> = iterator.parameters.pairs.borrow().iter().skip(iterator.index.get()).cloned().collect();
    let mut items = Vec::new();
    for pair in pairs {
        let item = (iterator.select)(cx, pair);
        items.push(zipp_console::inspect(cx, item, options)?);
    }
    format!("URLSearchParams Iterator {}", join_items(&items, options.break_length))
}));

fn join_items(items: &[String], break_length: f64) -> String {
    match items.join(", ") {
        line if zipp_console::get_display_width(&line) as f64 <= break_length => format!("{{ {line} }}"),
        _ => format!("{{\n  {} }}", items.join(",\n  ")),
    }
}

fn iterate(cx: &mut Context, this: Value, select: fn(&mut Context, Pair) -> Value) -> JsResult<Value> {
    let parameters = require_parameters(cx, this)?;
    Ok(ITERATOR.create_instance(cx, PairIterator { parameters, index: Cell::new(0), select }).into())
}

fn entries(cx: &mut Context, this: Value) -> JsResult<Value> {
    iterate(cx, this, |cx, (name, value)| create_array(cx, [name, value]))
}

fn inspect(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (pairs, options) = (
        require_parameters(cx, this)?.pairs.borrow().clone(),
        zipp_console::InspectOptions::get_current(cx)?.with_overrides(cx, args.get(1))?,
    );
    if options.depth < 0.0 {
        return Ok("[Object]".into_value(cx));
    }
    let mut show = |text: String| {
        let text = text.into_value(cx);
        zipp_console::inspect(cx, text, options)
    };
    let items = pairs
        .into_iter()
        .map(|(name, value)| Ok(format!("{} => {}", show(name)?, show(value)?)))
        .collect::<JsResult<Vec<_>>>()?;
    let text = if items.is_empty() { "{}".into() } else { join_items(&items, options.break_length) };
    Ok(format!("URLSearchParams {text}").into_value(cx))
}

pub static PARAMETERS: Class = Class::new("URLSearchParams", 0, construct, &[METHODS]).with_inspect(inspect);

static ENTRIES: NativeFn = NativeFn::new("entries", 0, |cx, this, _| entries(cx, this));

const METHODS: &[Prop] = &[
    getter!("size", |cx, this| require_parameters(cx, this)?.pairs.borrow().len()),
    function!("append", 2, |cx, this, args| update_pairs(cx, this, args, 2, |pairs, name, value| pairs
        .push((name, value.unwrap_or_default())))?),
    function!("delete", 1, |cx, this, args| update_pairs(cx, this, args, 1, |pairs, name, value| pairs
        .retain(|pair| !matches(pair, &name, &value)))?),
    function!("get", 1, |cx, this, args| with_pairs(cx, this, args, 1, |pairs, name, _| pairs
        .iter()
        .find(|pair| pair.0 == name)
        .cloned())?
    .map_or(Value::NULL, |pair| pair.1.into_value(cx))),
    function!("getAll", 1, |cx, this, args| {
        let values: Vec<_> = with_pairs(cx, this, args, 1, |pairs, name, _| {
            pairs.iter().filter(|pair| pair.0 == name).map(|pair| pair.1.clone()).collect()
        })?;
        create_array(cx, values)
    }),
    function!("has", 1, |cx, this, args| with_pairs(cx, this, args, 1, |pairs, name, value| pairs
        .iter()
        .any(|pair| matches(pair, &name, &value)))?),
    function!("set", 2, |cx, this, args| update_pairs(cx, this, args, 2, |pairs, name, value| {
        let at = pairs.iter().position(|pair| pair.0 == name).unwrap_or(pairs.len());
        pairs.retain(|pair| pair.0 != name);
        pairs.insert(at, (name, value.unwrap_or_default()));
    })?),
    function!("sort", 0, |cx, this, args| update_pairs(cx, this, args, 0, |pairs, _, _| pairs
        .sort_by(|one, other| one.0.encode_utf16().cmp(other.0.encode_utf16())))?),
    value!("entries", |cx| get_shared_function(cx, &ENTRIES)),
    function!("keys", 0, |cx, this, _| iterate(cx, this, |cx, pair| pair.0.into_value(cx))?),
    function!("values", 0, |cx, this, _| iterate(cx, this, |cx, pair| pair.1.into_value(cx))?),
    function!("forEach", 1, |cx, this, args| {
        let (callback, pairs) = (args.get(0), entries(cx, this)?);
        callback.require_function(cx, "callback")?;
        cx.iterate(pairs, |cx, pair| {
            let arguments = [pair.get(cx, 1)?, pair.get(cx, 0)?, this];
            callback.call(cx, args.get(1), &arguments).map(drop)
        })?
    }),
    function!("toString", 0, |cx, this, _| require_parameters(cx, this)?.serialize()),
    value!("[Symbol.iterator]", |cx| get_shared_function(cx, &ENTRIES)).with_attributes(Attributes::HIDDEN),
    Prop::tag("URLSearchParams"),
];

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

/// As in Node, any surrogate combines with the code unit after it, and one at the end is an error.
fn escape(cx: &mut Context, value: Value) -> JsResult<String> {
    let flat = value.to_string(cx)?.to_flat(cx);
    let mut units = flat.as_units().iter().map(u32::from);
    let mut text = String::new();
    while let Some(unit) = units.next() {
        let combine = |low: u32| char::from_u32(0x10000 + ((unit & 0x3ff) << 10 | low & 0x3ff));
        let Some(character) = char::from_u32(unit).or_else(|| units.next().and_then(combine)) else {
            return Err(throw_coded(cx, Intrinsic::UriErrorPrototype, "ERR_INVALID_URI", "URI malformed"));
        };
        text.push(character);
    }
    Ok(utf8_percent_encode(&text, RESERVED).collect())
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub const QUERYSTRING: &[Prop] = &[
    value!("escape", |cx| get_shared_function(cx, &ESCAPE)),
    value!("unescape", |cx| get_shared_function(cx, &UNESCAPE)),
    function!("unescapeBuffer", 2, |cx, args| {
        let text = args.get(0).coerce_to_string(cx)?;
        let text = if args.get(1).to_boolean() { text.replace('+', " ") } else { text };
        crate::node::buffer::from_bytes(cx, &percent_decode_str(&text).collect::<Vec<_>>())?
    }),
    function!("parse", 4, |cx, args| parse(cx, args.get(0), args.get(1), args.get(2), args.get(3))?),
    function!("decode", 4, |cx, args| parse(cx, args.get(0), args.get(1), args.get(2), args.get(3))?),
    function!("stringify", 4, |cx, args| stringify(cx, args.get(0), args.get(1), args.get(2), args.get(3))?),
    function!("encode", 4, |cx, args| stringify(cx, args.get(0), args.get(1), args.get(2), args.get(3))?),
];

static ESCAPE: NativeFn = NativeFn::new("escape", 1, code!(|cx, _, args| escape(cx, args.get(0))?));
static UNESCAPE: NativeFn =
    NativeFn::new("unescape", 1, code!(|cx, _, args| unescape(&args.get(0).coerce_to_string(cx)?)));

/// Returns the function that replaces `default`: the option called `option_name`, or a changed export of the module.
fn get_codec(
    cx: &mut Context,
    options: Value,
    option_name: &str,
    default: &'static NativeFn,
) -> JsResult<Option<Value>> {
    let option = options.get_option(cx, option_name)?;
    let codec =
        if option.is_callable() { option } else { crate::builtin::get_export(cx, "querystring", default.name)? };
    Ok((codec != get_shared_function(cx, default)).then_some(codec))
}

/// If `decoder` throws, the default decoding applies.
fn decode_component(cx: &mut Context, text: &str, decoder: Option<Value>) -> JsResult<Value> {
    if let Some(decoder) = decoder.filter(|_| !text.is_empty()) {
        let argument = text.replace('+', "%20").into_value(cx);
        let result = decoder.call(cx, Value::UNDEFINED, &[argument]);
        if let Ok(decoded) = cx.catch_completion(result)? {
            return Ok(decoded);
        }
    }
    Ok(unescape(&text.replace('+', " ")).into_value(cx))
}

fn encode_component(cx: &mut Context, value: Value, encoder: Option<Value>) -> JsResult<String> {
    let is_blank = value.is_nullish()
        || value.is_object()
        || value.as_symbol().is_some()
        || value.as_number().is_some_and(|number| !number.is_finite());
    let argument = if is_blank { cx.atoms.empty } else { value.to_string(cx)? }.into();
    let Some(encoder) = encoder else { return escape(cx, argument) };
    encoder.call(cx, Value::UNDEFINED, &[argument])?.coerce_to_string(cx)
}

fn to_string_or(cx: &mut Context, value: Value, default: &str) -> JsResult<String> {
    if value.to_boolean() { value.coerce_to_string(cx) } else { Ok(default.into()) }
}

fn parse(cx: &mut Context, text: Value, separator: Value, equals: Value, options: Value) -> JsResult<Obj> {
    let (text, separator, equals) =
        (to_string_or(cx, text, "")?, to_string_or(cx, separator, "&")?, to_string_or(cx, equals, "=")?);
    let record = Obj::create(cx, None);
    let max_keys = options.get_option(cx, "maxKeys")?.as_number().unwrap_or(1000.0);
    let max_keys = if max_keys > 0.0 { max_keys as usize } else { usize::MAX };
    let decoder = get_codec(cx, options, "decodeURIComponent", &UNESCAPE)?;
    for pair in text.split(&separator).take(max_keys).filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once(&equals).unwrap_or((pair, ""));
        let name = decode_component(cx, name, decoder)?.to_property_key(cx)?;
        let value = decode_component(cx, value, decoder)?;
        match record.get(cx, name)? {
            Value::UNDEFINED => record.set(cx, name, value)?,
            earlier if let Some(list) = earlier.as_object() => list.push(cx, value)?,
            earlier => {
                let list = Array::from_values(cx, &[earlier, value]);
                record.set(cx, name, list)?;
            }
        }
    }
    Ok(record)
}

fn stringify(cx: &mut Context, record: Value, separator: Value, equals: Value, options: Value) -> JsResult<String> {
    let (Some(record), equals, mut pairs) = (record.as_object(), to_string_or(cx, equals, "=")?, Vec::new()) else {
        return Ok(String::new());
    };
    let encoder = get_codec(cx, options, "encodeURIComponent", &ESCAPE)?;
    for &name in get_keys(cx, record)?.iter() {
        let argument = name.to_property_key(cx).and_then(|key| record.get(cx, key))?;
        for &value in
            if argument.is_array(cx)? { argument.to_list(cx)? } else { ValueList::from_slice(cx, &[argument]) }.iter()
        {
            pairs.push(format!(
                "{}{equals}{}",
                encode_component(cx, name, encoder)?,
                encode_component(cx, value, encoder)?
            ));
        }
    }
    Ok(pairs.join(&to_string_or(cx, separator, "&")?))
}
