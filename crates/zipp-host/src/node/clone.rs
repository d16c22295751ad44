//! Structured cloning: a value is written as a [`Message`], which any thread may read back.

use super::port::{Endpoint, Port};
use crate::native::errors::throw_dom_exception;
use crate::native::*;
use std::cell::Cell;
use std::sync::Arc;
use zipp_vm::error::ErrorData;
use zipp_vm::object::Wrapper;
use zipp_vm::object::typed::{Buffer, ElementType, SharedMemory, TypedArray};

pub const GLOBALS: &[Prop] = &[function!("structuredClone", 1, |cx, args| {
    if args.is_empty() {
        return Err(errors::throw_type_error(cx, "ERR_MISSING_ARGS", "The \"value\" argument must be specified"));
    }
    let transfers = args.get(1).get_option(cx, "transfer")?;
    let (message, primitives) = Message::write_with(cx, args.get(0), transfers, Some(ValueList::new()))?;
    message.read_with(cx, primitives.unwrap_or_else(ValueList::new))?.0
})];

pub const INTERNAL: &[Prop] = &[
    // The hook returns a module's name, the name of a class that it exports, and the arguments that construct a copy.
    // An object whose hook is `null` cannot be cloned.
    function!("setCloneHook", 2, |cx, args| set_mark(cx, args.get(0), Mark::CloneHook, args.get(1))),
    // An object with this hook can be moved, but not cloned. With false, the hook returns what a clone hook does.
    // With true, it detaches the object.
    function!("setTransferHook", 2, |cx, args| set_mark(cx, args.get(0), Mark::TransferHook, args.get(1))),
    function!("markAsUntransferable", 1, |cx, args| set_mark(cx, args.get(0), Mark::Untransferable, Value::TRUE)),
    function!("isMarkedAsUntransferable", 1, |cx, args| get_mark(cx, args.get(0), Mark::Untransferable).is_some()),
];

#[derive(Clone, Copy)]
enum Mark {
    CloneHook,
    TransferHook,
    Untransferable,
}

/// The private name of each [`Mark`], once an object has it.
#[derive(Default, Trace)]
struct MarkKeys([Cell<Option<PropertyKey>>; 3]);

fn set_mark(cx: &mut Context, target: Value, mark: Mark, value: Value) {
    let Some(object) = target.as_object().filter(|_| get_mark(cx, target, mark).is_none()) else { return };
    let slot = &cx.get_extension::<MarkKeys>().0[mark as usize];
    let key = slot.get().unwrap_or_else(|| Symbol::new_private(cx, None).into_key(cx));
    slot.set(Some(key));
    object.add_named(cx, key, Property::data(value, Attributes::empty()));
}

fn get_mark(cx: &mut Context, target: Value, mark: Mark) -> Option<Value> {
    let key = cx.get_extension::<MarkKeys>().0[mark as usize].get()?;
    Some(target.as_object()?.materialize(cx).get_own_named(cx, key)?.value)
}

const ERRORS: [(&str, Intrinsic); 7] = [
    ("Error", Intrinsic::ErrorPrototype),
    ("EvalError", Intrinsic::EvalErrorPrototype),
    ("RangeError", Intrinsic::RangeErrorPrototype),
    ("ReferenceError", Intrinsic::ReferenceErrorPrototype),
    ("SyntaxError", Intrinsic::SyntaxErrorPrototype),
    ("TypeError", Intrinsic::TypeErrorPrototype),
    ("URIError", Intrinsic::UriErrorPrototype),
];

/// Objects are numbered in the order of their tokens. Each is followed by its entries or properties, and an `End`.
enum Token {
    /// A value that is not a cell.
    Immediate(Immediate),
    Narrow(Box<[u8]>),
    Wide(Box<[u16]>),
    BigInt(String),
    /// An index into the strings and BigInts of a copy within one engine, which shares them with the original.
    Primitive(usize),
    /// A property name that has not occurred before. Its text follows.
    NewKey,
    /// The number of an earlier `NewKey`.
    Key(usize),
    BackReference(usize),
    End,
    /// Holds the number of properties.
    Object(usize),
    Array(u32),
    /// A `Map` or a `Set`.
    Collection(Intrinsic),
    Error(Intrinsic),
    /// The result of this constructor for the values that follow.
    Constructed(Intrinsic),
    Bytes(Vec<u8>, Option<usize>),
    Shared(Arc<SharedMemory>, Option<usize>),
    /// An index into the message's ports.
    Port(usize),
    /// The result of a clone hook follows.
    PlatformObject,
}

pub struct Message {
    tokens: Vec<Token>,
    ports: Vec<Endpoint>,
    byte_count: usize,
}

struct Writer {
    tokens: Vec<Token>,
    numbers: hashbrown::HashMap<Value, usize>,
    /// Keeps the keys of `numbers` alive.
    seen: ValueList,
    /// The `MessagePort`s in the transfer list.
    ports: ValueList,
    /// The objects in the transfer list that have a transfer hook.
    moved_objects: ValueList,
    /// Set if the reader is the same engine.
    primitives: Option<ValueList>,
    /// The number of each property name that has been written.
    key_numbers: hashbrown::HashMap<Value, usize>,
    /// Keeps the keys of `key_numbers` alive.
    keys: ValueList,
}

/// Up to this many objects or names are searched in order, and have no entry in a hash table.
const MAX_UNINDEXED_COUNT: usize = 8;
const INITIAL_TOKEN_CAPACITY: usize = 24;

fn find_number(values: &[Value], numbers: &hashbrown::HashMap<Value, usize>, value: Value) -> Option<usize> {
    let position = values.iter().take(MAX_UNINDEXED_COUNT).position(|&known| known == value);
    position.or_else(|| numbers.get(&value).copied())
}

fn assign_number(
    cx: &mut Context,
    values: &mut ValueList,
    numbers: &mut hashbrown::HashMap<Value, usize>,
    value: Value,
) {
    if values.len() >= MAX_UNINDEXED_COUNT {
        numbers.insert(value, values.len());
    }
    values.push(cx, value);
}

const NOT_LISTED: &str = "Object that needs transfer was found in message but not listed in transferList";

fn throw_data_clone_error(cx: &mut Context, message: &str) -> Abrupt {
    throw_dom_exception(cx, "DataCloneError", message)
}

/// Whether `value` has internal slots, but is cloned as an ordinary object.
fn is_record(value: Value) -> bool {
    value.as_instance::<zipp_vm::object::Arguments>().is_some() || super::process::environment::is_environment(value)
}

fn get_array_constructor(element: ElementType) -> Intrinsic {
    Intrinsic::ALL[Intrinsic::Int8Array as usize + element as usize]
}

impl Writer {
    fn write_value(&mut self, cx: &mut Context, value: Value) -> JsResult<()> {
        let token = match value.unpack() {
            Unpacked::String(_) | Unpacked::BigInt(_) if let Some(primitives) = &mut self.primitives => {
                primitives.push(cx, value);
                Token::Primitive(primitives.len() - 1)
            }
            Unpacked::String(text) => match text.to_flat(cx).as_units() {
                Units::Latin1(units) => Token::Narrow(units.into()),
                Units::Utf16(units) => Token::Wide(units.into()),
            },
            Unpacked::BigInt(big) => Token::BigInt(format!("{:x}", big.value)),
            Unpacked::Object(_) if let Some(number) = find_number(&self.seen, &self.numbers, value) => {
                Token::BackReference(number)
            }
            Unpacked::Object(object) if !value.is_callable() => {
                return cx.poll().and_then(|()| self.write_object(cx, object));
            }
            Unpacked::Symbol(_) | Unpacked::Object(_) => {
                let text = if value.is_callable() { value.coerce_to_string(cx)? } else { value.to_display_string(cx) };
                return Err(throw_data_clone_error(cx, &format!("{text} could not be cloned.")));
            }
            _ => Token::Immediate(value.as_immediate().expect("the other arms cover every cell")),
        };
        self.tokens.push(token);
        Ok(())
    }

    /// Returns the token of `object`. The values that follow it go in `parts`, and an error's property names in `keys`.
    fn describe_object(
        &self,
        cx: &mut Context,
        object: Obj,
        parts: &mut ValueList,
        keys: &mut ValueList,
    ) -> JsResult<Token> {
        let value = Value::from(object);
        let mut add_properties = |cx: &mut Context, names: &[&str]| {
            names.iter().try_for_each(|&name| value.get(cx, name).map(|part| parts.push(cx, part)))
        };
        let throw_uncloneable = |cx: &mut Context| {
            let message = format!("{} could not be cloned.", value.to_display_string(cx));
            throw_data_clone_error(cx, &message)
        };
        Ok(match value {
            _ if let Some(hook) = get_mark(cx, value, Mark::CloneHook)
                && value.as_instance::<Buffer>().is_none() =>
            {
                let hook = hook.get_optional().ok_or_else(|| throw_uncloneable(cx))?;
                *parts = hook.call(cx, value, &[])?.to_list(cx)?;
                Token::PlatformObject
            }
            _ if let Some(hook) = get_mark(cx, value, Mark::TransferHook) => {
                if !self.moved_objects.contains(&value) {
                    return Err(throw_data_clone_error(cx, NOT_LISTED));
                }
                *parts = hook.call(cx, value, &[Value::FALSE])?.to_list(cx)?;
                Token::PlatformObject
            }
            _ if Port::from_value(cx, object).is_some() => Token::Port(
                self.ports
                    .iter()
                    .position(|&port| port == value)
                    .ok_or_else(|| throw_data_clone_error(cx, NOT_LISTED))?,
            ),
            _ if object.get_class().is_none() || is_record(value) => {
                object.as_array().map_or(Token::Object(0), |array| Token::Array(array.len()))
            }
            _ if zipp_builtins::is_map(value) || zipp_builtins::is_set(value) => {
                let is_map = zipp_builtins::is_map(value);
                let prototype = if is_map { Intrinsic::MapPrototype } else { Intrinsic::SetPrototype };
                let entries = cx.get_intrinsic(prototype).get(cx, "entries")?.call(cx, value, &[])?;
                cx.iterate(entries, |cx, entry| {
                    (0..1 + u64::from(is_map))
                        .try_for_each(|index| entry.get(cx, index).map(|part| parts.push(cx, part)))
                })?;
                Token::Collection(if is_map { Intrinsic::Map } else { Intrinsic::Set })
            }
            _ if value.as_instance::<ErrorData>().is_some() => {
                for key in [cx.keys.stack, cx.keys.message, cx.keys.cause] {
                    if object.has_own_property(cx, key)? {
                        keys.push(cx, key.to_compact_value());
                    }
                }
                let name = object.get(cx, "name")?.to_display_string(cx);
                Token::Error(ERRORS.iter().find(|known| known.0 == name).unwrap_or(&ERRORS[0]).1)
            }
            _ if let Some(time) = zipp_builtins::get_time_value(value) => {
                parts.push(cx, time);
                Token::Constructed(Intrinsic::Date)
            }
            _ if value.as_instance::<zipp_builtins::RegExp>().is_some() => {
                add_properties(cx, &["source", "flags"])?;
                Token::Constructed(Intrinsic::RegExp)
            }
            _ if value.as_instance::<zipp_vm::object::DataView>().is_some() => {
                add_properties(cx, &["buffer", "byteOffset", "byteLength"])?;
                Token::Constructed(Intrinsic::DataView)
            }
            _ if let Some(array) = value.as_instance::<TypedArray>() => {
                add_properties(cx, &["buffer", "byteOffset", "length"])?;
                Token::Constructed(get_array_constructor(array.element))
            }
            _ if let Some(wrapper) = value.as_instance::<Wrapper>() => {
                parts.push(cx, wrapper.value);
                Token::Constructed(Intrinsic::Object)
            }
            _ if let Some(buffer) = value.as_instance::<Buffer>() => match buffer.get_shared_memory() {
                Some(handle) => Token::Shared(handle.0.clone(), buffer.max_length),
                None if buffer.is_detached() => {
                    return Err(throw_data_clone_error(cx, "An ArrayBuffer is detached and could not be cloned."));
                }
                None => Token::Bytes(View::require(cx, value, "value")?.to_vec(), buffer.max_length),
            },
            _ => return Err(throw_uncloneable(cx)),
        })
    }

    fn write_property(&mut self, cx: &mut Context, key: PropertyKey, value: Value) -> JsResult<()> {
        let name = key.to_compact_value();
        if !name.is_string() || self.primitives.is_some() {
            self.write_value(cx, name)?;
        } else if let Some(number) = find_number(&self.keys, &self.key_numbers, name) {
            self.tokens.push(Token::Key(number));
        } else {
            assign_number(cx, &mut self.keys, &mut self.key_numbers, name);
            self.tokens.push(Token::NewKey);
            self.write_value(cx, name)?;
        }
        self.write_value(cx, value)
    }

    fn write_object(&mut self, cx: &mut Context, object: Obj) -> JsResult<()> {
        let mut parts = ValueList::new();
        let mut keys = ValueList::new();
        assign_number(cx, &mut self.seen, &mut self.numbers, object.into());
        let token = self.describe_object(cx, object, &mut parts, &mut keys)?;
        let (token_index, has_properties) = (self.tokens.len(), matches!(token, Token::Object(_) | Token::Array(_)));
        self.tokens.push(token);
        parts.iter().try_for_each(|&part| self.write_value(cx, part))?;
        for key in keys.iter() {
            let key = key.to_property_key(cx)?;
            object.get(cx, key).and_then(|value| self.write_property(cx, key, value))?;
        }
        if has_properties {
            let mut named_count = 0;
            let is_name = |key: PropertyKey| key.to_compact_value().as_symbol().is_none();
            object.for_each_enumerable(cx, is_name, |cx, key, value| {
                named_count += usize::from(key.as_index().is_none());
                self.write_property(cx, key, value)
            })?;
            if let Token::Object(count) = &mut self.tokens[token_index] {
                *count = named_count;
            }
        }
        self.tokens.push(Token::End);
        Ok(())
    }
}

struct Reader {
    tokens: std::vec::IntoIter<Token>,
    objects: ValueList,
    ports: ValueList,
    primitives: ValueList,
    keys: ValueList,
}

impl Reader {
    /// Returns `None` at an `End`.
    fn read_value(&mut self, cx: &mut Context) -> JsResult<Option<Value>> {
        Ok(Some(match self.tokens.next() {
            None | Some(Token::End) => return Ok(None),
            Some(Token::Immediate(value)) => value.into(),
            Some(Token::Narrow(units)) => Str::new(cx, Units::Latin1(&units)).into(),
            Some(Token::Wide(units)) => Str::new(cx, Units::Utf16(&units)).into(),
            Some(Token::BigInt(digits)) => {
                let magnitude =
                    bigint::parse(Units::Latin1(format!("0x{}", digits.trim_start_matches('-')).as_bytes()))
                        .unwrap_or_default();
                BigInt::create(cx, if digits.starts_with('-') { -magnitude } else { magnitude })
            }
            Some(Token::Primitive(index)) => self.primitives[index],
            Some(Token::NewKey) => {
                let name = self.read_value(cx)?.unwrap_or_default().to_property_key(cx)?.to_compact_value();
                self.keys.push(cx, name);
                name
            }
            Some(Token::Key(number)) => self.keys[number],
            Some(Token::BackReference(number)) => self.objects[number],
            Some(token) => cx.poll().and_then(|()| self.read_object(cx, token))?.into(),
        }))
    }

    fn read_object(&mut self, cx: &mut Context, token: Token) -> JsResult<Obj> {
        let construct = |cx: &mut Context, intrinsic, arguments: &[Value]| {
            Value::from(cx.get_intrinsic(intrinsic)).construct(cx, arguments, None)
        };
        let (number, mut collection, mut attributes) = (self.objects.len(), None, Attributes::DEFAULT);
        self.objects.push(cx, Value::UNDEFINED);
        let object = match token {
            Token::Constructed(_) | Token::PlatformObject => {
                let mut parts = ValueList::new();
                while let Some(part) = self.read_value(cx)? {
                    parts.push(cx, part);
                }
                let object = match (token, &parts[..]) {
                    (Token::Constructed(intrinsic), arguments) => construct(cx, intrinsic, arguments)?,
                    (_, [module, class, arguments @ ..]) => {
                        let [module, class] = [module, class].map(|name| name.to_display_string(cx));
                        crate::builtin::get_export(cx, &module, &class)?.construct(cx, arguments, None)?
                    }
                    _ => return Err(throw_data_clone_error(cx, "Unable to deserialize cloned data.")),
                };
                self.objects.set(number, object.into());
                return Ok(object);
            }
            Token::Array(length) => Array::with_length(cx, length.into(), None)?,
            Token::Collection(intrinsic) => construct(cx, *collection.insert(intrinsic), &[])?,
            Token::Error(intrinsic) => {
                attributes = Attributes::HIDDEN;
                let prototype = cx.get_intrinsic(intrinsic);
                ErrorData::create(cx, prototype).into()
            }
            Token::Bytes(bytes, max_length) => {
                let options = object!(cx, "maxByteLength" => max_length);
                let buffer = construct(cx, Intrinsic::ArrayBuffer, &[bytes.len().into(), options.into()])?;
                View::require(cx, buffer.into(), "value")?.copy_from_slice(&bytes);
                buffer
            }
            Token::Shared(memory, max_length) => {
                let (prototype, buffer) = (
                    cx.get_intrinsic(Intrinsic::SharedArrayBufferPrototype),
                    Buffer::from_shared_memory(cx, memory, max_length),
                );
                Instance::new(cx, prototype, buffer).into()
            }
            Token::Port(index) => self.ports.get(index).copied().unwrap_or_default().to_object(cx)?,
            Token::Object(property_count) => Obj::new_plain(cx, property_count),
            _ => unreachable!("`read_value` handles the other tokens"),
        };
        self.objects.set(number, object.into());
        while let Some(first) = self.read_value(cx)? {
            let second =
                if collection == Some(Intrinsic::Set) { first } else { self.read_value(cx)?.unwrap_or_default() };
            match collection {
                Some(intrinsic) => {
                    _ = Value::from(object).invoke(
                        cx,
                        if intrinsic == Intrinsic::Set { "add" } else { "set" },
                        &[first, second],
                    )?
                }
                None if attributes == Attributes::DEFAULT => {
                    first.to_property_key(cx).and_then(|key| object.create_data_property(cx, key, second))?
                }
                None => first
                    .to_property_key(cx)
                    .and_then(|key| object.define_or_throw(cx, key, Property::data(second, attributes).into()))?,
            }
        }
        Ok(object)
    }
}

/// Throws unless `item` is a port or a buffer that can be transferred.
fn check_transferable(cx: &mut Context, item: Value, is_duplicate: bool) -> JsResult<()> {
    let port = item.as_object().and_then(|object| Port::from_value(cx, object));
    let buffer = item.as_instance::<Buffer>().filter(|buffer| buffer.get_shared_memory().is_none());
    let message = match (port, buffer) {
        (None, None) if get_mark(cx, item, Mark::TransferHook).is_some() && !is_duplicate => return Ok(()),
        (None, None) => "Found invalid object in transferList.",
        _ if get_mark(cx, item, Mark::Untransferable).is_some() => "Cannot transfer object of unsupported type.",
        (Some(_), _) if is_duplicate => "Transfer list contains duplicate MessagePort",
        (Some(port), _) if port.is_detached() => "MessagePort in transfer list is already detached",
        _ if is_duplicate => "Transfer list contains duplicate ArrayBuffer",
        (_, Some(buffer)) if buffer.is_detached() || buffer.is_immutable => {
            "Cannot transfer object of unsupported type."
        }
        _ => return Ok(()),
    };
    Err(throw_data_clone_error(cx, message))
}

impl Message {
    /// Nothing in the iterable `transfer_list` is detached unless all of `value` can be written.
    pub fn write(cx: &mut Context, value: Value, transfer_list: Value) -> JsResult<Message> {
        Message::write_with(cx, value, transfer_list, None).map(|(message, _)| message)
    }

    /// Strings and BigInts are appended to `primitives`, if that is given, instead of being copied.
    fn write_with(
        cx: &mut Context,
        value: Value,
        transfer_list: Value,
        primitives: Option<ValueList>,
    ) -> JsResult<(Message, Option<ValueList>)> {
        let mut writer = Writer {
            tokens: Vec::with_capacity(INITIAL_TOKEN_CAPACITY),
            primitives,
            key_numbers: Default::default(),
            keys: ValueList::new(),
            numbers: Default::default(),
            seen: ValueList::new(),
            ports: ValueList::new(),
            moved_objects: ValueList::new(),
        };
        let mut transfers = ValueList::new();
        if !transfer_list.is_nullish() {
            let mut unique_items = hashbrown::HashSet::new();
            cx.iterate(transfer_list, |cx, item| {
                check_transferable(cx, item, !unique_items.insert(item))?;
                transfers.push(cx, item);
                if get_mark(cx, item, Mark::TransferHook).is_some() {
                    writer.moved_objects.push(cx, item);
                } else if item.as_instance::<Buffer>().is_none() {
                    writer.ports.push(cx, item);
                }
                Ok(())
            })?;
        }
        writer.write_value(cx, value)?;
        // A getter may have closed a port.
        transfers.iter().try_for_each(|&item| check_transferable(cx, item, false))?;
        let mut ports = Vec::new();
        for &item in transfers.iter() {
            if let Some(buffer) = item.as_instance::<Buffer>() {
                Buffer::detach(cx, buffer);
            } else if let Some(port) = item.as_object().and_then(|object| Port::from_value(cx, object)) {
                ports.extend(port.take(cx));
            }
        }
        for &port in writer.ports.iter() {
            crate::builtin::get_export(cx, "internal/ports", "closePort")?.call(cx, Value::UNDEFINED, &[port])?;
        }
        for &object in writer.moved_objects.iter() {
            get_mark(cx, object, Mark::TransferHook).unwrap_or_default().call(cx, object, &[Value::TRUE])?;
        }
        let get_payload_size = |token: &Token| match token {
            Token::Narrow(units) => units.len(),
            Token::Wide(units) => 2 * units.len(),
            Token::BigInt(digits) => digits.len(),
            Token::Bytes(bytes, _) => bytes.len(),
            _ => 0,
        };
        let payload_size: usize = writer.tokens.iter().map(get_payload_size).sum();
        let byte_count = size_of::<Message>() + size_of::<Token>() * writer.tokens.capacity() + payload_size;
        Ok((Message { tokens: writer.tokens, ports, byte_count }, writer.primitives))
    }

    pub fn get_byte_count(&self) -> usize {
        self.byte_count
    }

    pub fn get_ports(&self) -> &[Endpoint] {
        &self.ports
    }

    /// Returns the value, and the `MessagePort`s that were transferred with it.
    pub fn read_with_ports(self, cx: &mut Context) -> JsResult<(Value, ValueList)> {
        self.read_with(cx, ValueList::new())
    }

    fn read_with(self, cx: &mut Context, primitives: ValueList) -> JsResult<(Value, ValueList)> {
        let mut reader = Reader {
            tokens: self.tokens.into_iter(),
            objects: ValueList::new(),
            ports: ValueList::new(),
            primitives,
            keys: ValueList::new(),
        };
        for endpoint in self.ports {
            let port = Port::wrap(cx, endpoint)?;
            reader.ports.push(cx, port);
        }
        Ok((reader.read_value(cx)?.unwrap_or_default(), reader.ports))
    }

    pub fn read(self, cx: &mut Context) -> JsResult<Value> {
        self.read_with_ports(cx).map(|(value, _)| value)
    }
}
