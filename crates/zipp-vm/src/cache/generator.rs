//! Generates the stub for an access, if it can have one. Nothing here runs user code.

use super::functions::{self, CacheFunction};
use super::stub::{StubGuard, get_receiver_guard};
use super::{CacheOp, CacheStub, FeedbackSlotKind as Kind};
use crate::cell::PrimitiveShape;
use crate::code::Code;
use crate::module::ExportLocation;
use crate::object::{Accessor, Dictionary};
use crate::shape::{Location, Shape, ShapeFlags};
use crate::watchpoint::{Representation, Watchpoint};
use crate::*;
use smallvec::SmallVec;
use std::mem::offset_of;

const MAX_CHAIN_LENGTH: usize = 32;

/// A property of a watched object.
#[derive(Clone, Copy)]
struct WatchedProperty {
    cell: Gc<Watchpoint>,
    attributes: Attributes,
}

impl WatchedProperty {
    fn as_accessor(self) -> Option<Gc<Accessor>> {
        self.cell.value.get().downcast()
    }
}

pub(super) struct StubGenerator<'c> {
    cx: &'c mut Context,
    kind: Kind,
    key: PropertyKey,
    /// The stub may speculate on more than the shape: on an own accessor's function, or on an entry's index.
    pub specializes: bool,
    pub is_strict: bool,
    is_wildcard: bool,
    /// It stays inline, where the collector scans it.
    ops: SmallVec<CacheOp, 4>,
    dependencies: ValueList,
}

/// Returns the attributes of a property that a store of this `kind` adds.
pub(super) fn get_added_attributes(kind: Kind) -> Attributes {
    if kind == Kind::DefinePrivateMethod { Attributes::CONFIGURABLE } else { Attributes::DEFAULT }
}

/// Returns a stub for an access to any object of `shape`, without needing one.
pub fn find_stub_for_shape(cx: &mut Context, kind: Kind, key: PropertyKey, shape: Gc<Shape>) -> Option<Gc<CacheStub>> {
    find_or_share_stub(cx, kind, key, shape, |generator| generator.generate_for_shape(shape, None))
}

/// Returns a stub for an access to `object`, unless that is exotic or an unwatched dictionary.
pub fn find_stub_for_object(cx: &mut Context, kind: Kind, key: PropertyKey, object: Obj) -> Option<Gc<CacheStub>> {
    let shape = object.get_shape();
    let is_described = !shape.has_flags(ShapeFlags::DICTIONARY) || shape.has_flags(ShapeFlags::WATCHED);
    is_described.then_some(())?;
    find_or_share_stub(cx, kind, key, shape, |generator| generator.generate_for_shape(shape, Some(object)))
}

/// Adds a stub for a load from the primitive `receiver` to the megamorphic cache.
pub(super) fn share_stub_for_primitive(cx: &mut Context, key: PropertyKey, receiver: Value) -> Option<Gc<CacheStub>> {
    (!cx.has_many_realms).then_some(())?;
    let stub = StubGenerator::new(cx, Kind::Get, key).generate_for_receiver(receiver, true)?;
    cx.share_stub(stub, Kind::Get);
    Some(stub)
}

fn find_or_share_stub(
    cx: &mut Context,
    kind: Kind,
    key: PropertyKey,
    shape: Gc<Shape>,
    generate: impl FnOnce(StubGenerator) -> Option<Gc<CacheStub>>,
) -> Option<Gc<CacheStub>> {
    cx.megamorphic.find(shape.get_id(), key, kind).or_else(|| {
        let stub = generate(StubGenerator::new(cx, kind, key))?;
        cx.share_stub(stub, kind);
        Some(stub)
    })
}

/// Returns a stub that adds the data property `key` to objects of `shape`, with the attributes that they have been
/// given before.
pub fn find_definition_stub(
    cx: &mut Context,
    key: PropertyKey,
    shape: Gc<Shape>,
) -> Option<(Gc<CacheStub>, Attributes)> {
    let mut candidates = (0..=Attributes::DEFAULT.bits()).rev().map(Attributes::from_bits_retain);
    let attributes = candidates.find(|&attributes| Shape::find_transition(cx, shape, key, attributes).is_some())?;
    let mut generator = StubGenerator::new(cx, Kind::Define, key);
    (shape.exotic.is_none()).then_some(())?;
    generator.emit_addition(shape, attributes)?;
    Some((generator.finish_stub(shape.get_id(), Some(shape)), attributes))
}

impl<'c> StubGenerator<'c> {
    pub fn new(cx: &'c mut Context, kind: Kind, key: PropertyKey) -> Self {
        StubGenerator {
            cx,
            kind,
            key,
            specializes: true,
            is_strict: false,
            is_wildcard: false,
            ops: SmallVec::new(),
            dependencies: ValueList::new(),
        }
    }

    /// Generates a stub for `receiver`. `has_fixed_key` says that the feedback slot sees no other key.
    pub fn generate_for_receiver(mut self, receiver: Value, has_fixed_key: bool) -> Option<Gc<CacheStub>> {
        let Some(object) = receiver.as_object() else {
            self.emit_primitive_load(receiver)?;
            return Some(self.finish_stub(get_receiver_guard(receiver), None));
        };
        let shape = object.get_shape();
        let is_table = !(has_fixed_key && shape.has_flags(ShapeFlags::WATCHED));
        match (object.get_exotic_for_key(self.key), object.get_dictionary()) {
            (Some(exotic), _) => self.emit_export_load(object).or_else(|| self.emit_helper_call(exotic))?,
            (None, Some(table)) if is_table && shape.exotic.is_none() => {
                self.emit_table_access(table, has_fixed_key)?
            }
            (None, Some(_)) if is_table => return None,
            (None, _) => return self.generate_for_shape(shape, Some(object)),
        }
        Some(self.finish_stub(shape.get_id(), Some(shape)))
    }

    /// Generates a stub for the objects of `shape`, of which `sample` is one. A watched dictionary needs that.
    pub fn generate_for_shape(mut self, shape: Gc<Shape>, sample: Option<Obj>) -> Option<Gc<CacheStub>> {
        let watched = sample.filter(|_| shape.has_flags(ShapeFlags::WATCHED));
        if self.key.as_index().is_some()
            || shape.get_exotic_for_key(self.key).is_some()
            || (shape.has_flags(ShapeFlags::DICTIONARY) && watched.is_none())
        {
            return None;
        }
        let receiver = Receiver { shape, sample, watched };
        match self.kind {
            Kind::Get | Kind::GetPrivate | Kind::IteratedLength => self.emit_load(receiver),
            Kind::Has | Kind::HasPrivate => self.emit_presence_test(receiver),
            Kind::Set | Kind::SetPrivate | Kind::Define | Kind::DefinePrivate | Kind::DefinePrivateMethod => {
                self.emit_store(receiver)
            }
            Kind::Delete => self.emit_deletion(receiver),
            Kind::InstanceOf => self.emit_instance_of(receiver),
            Kind::FindValue | Kind::FindGetter | Kind::FindSetter => self.emit_super_lookup(watched?),
            Kind::GetGlobal | Kind::TypeOfGlobal | Kind::SetGlobal | Kind::Call | Kind::Allocate => None,
        }?;
        Some(self.finish_stub(shape.get_id(), Some(shape)))
    }

    /// Generates a stub for a global variable. Its guard only shows that it is valid.
    pub fn generate_for_global(mut self) -> Option<Gc<CacheStub>> {
        let realm = self.cx.realm;
        let found = match self.search_watched(Some(realm.get_lexicals()), false)? {
            None => self.search_watched(Some(realm.get_global()), false)?,
            lexical => lexical,
        };
        let variable = found.filter(|found| !found.cell.value.get().is_empty() && found.as_accessor().is_none())?;
        match self.kind {
            Kind::SetGlobal => self.emit_property_cell_store(variable),
            _ => self.emit_ops([CacheOp::LoadPropertyCell { cell: variable.cell }]),
        }?;
        Some(self.finish_stub(PrimitiveShape::Boolean as u32, None))
    }

    fn finish_stub(self, shape_id: u32, shape: Option<Gc<Shape>>) -> Gc<CacheStub> {
        let key = if self.is_wildcard { PropertyKey::NONE } else { self.key };
        CacheStub::new(self.cx, StubGuard { shape_id, shape, key, kind: self.kind }, &self.ops, &self.dependencies)
    }

    /// Always succeeds, so that it can end a function that may not.
    fn emit_ops<const N: usize>(&mut self, ops: [CacheOp; N]) -> Option<()> {
        self.ops.extend(ops);
        Some(())
    }

    fn emit_constant(&mut self, value: impl Into<Value>) -> Option<()> {
        self.emit_ops([CacheOp::LoadConstant { value: value.into() }])
    }

    fn depend_on(&mut self, watchpoint: Gc<Watchpoint>) {
        self.dependencies.push(self.cx, watchpoint);
    }

    /// Looks for the key in the watched object `next` and, if `inherits`, in its prototypes. The outer option is `None`
    /// if no stub can rely on the result.
    fn search_watched(&mut self, mut next: Option<Obj>, inherits: bool) -> Option<Option<WatchedProperty>> {
        while let Some(object) = next {
            if object.get_exotic_for_key(self.key).is_some() || self.dependencies.len() > MAX_CHAIN_LENGTH {
                return None;
            }
            if let Some(attributes) = object.get_named_attributes(self.key) {
                let cell = object.get_property_cell(self.cx, self.key)?;
                self.depend_on(cell);
                // A stub embeds an accessor's functions.
                let is_usable = cell.is_constant() || !attributes.contains(Attributes::ACCESSOR);
                return is_usable.then_some(Some(WatchedProperty { cell, attributes }));
            }
            let absence = object.get_absence_watchpoint(self.cx, self.key);
            self.depend_on(absence);
            next = object.get_stored_prototype().filter(|_| inherits);
        }
        Some(None)
    }

    /// Looks for a key that the shape of `receiver` does not describe.
    fn search_chain(&mut self, receiver: Receiver) -> Option<Option<WatchedProperty>> {
        let inherits = !self.key.is_private();
        self.search_watched(receiver.watched.or(receiver.shape.prototype.filter(|_| inherits)), inherits)
    }

    fn emit_primitive_load(&mut self, receiver: Value) -> Option<()> {
        (self.kind == Kind::Get).then_some(())?;
        if receiver.is_string() && self.key == self.cx.keys.length {
            return self.emit_ops([CacheOp::LoadStringLength]);
        }
        let prototype = self.cx.get_intrinsic(receiver.get_primitive_prototype()?);
        let found = self.search_watched(Some(prototype), true)?;
        self.emit_watched_load(found)
    }

    fn emit_load(&mut self, receiver: Receiver) -> Option<()> {
        let keys = &self.cx.keys;
        let own = Shape::find(receiver.shape, self.key);
        match receiver.shape.kind {
            CellKind::Array if self.key == keys.length => self.emit_ops([CacheOp::LoadArrayLength]),
            _ if self.kind == Kind::IteratedLength => self.emit_ops([CacheOp::LoadTypedArrayLength]),
            CellKind::Closure if self.key == keys.prototype && receiver.has_virtual_property(self.key) => {
                self.emit_ops([CacheOp::LoadClosurePrototype])
            }
            CellKind::Closure if own.is_some_and(|own| own.location == Location::Virtual) => {
                let offset = if self.key == keys.name { offset_of!(Code, name) } else { offset_of!(Code, length) };
                self.emit_ops([CacheOp::LoadCodeField { offset: offset as u32 }])
            }
            _ => match own {
                Some(own) if own.attributes.contains(Attributes::ACCESSOR) => {
                    self.emit_own_accessor_call(receiver, own)
                }
                Some(own) => self.emit_slot_load(own),
                None => {
                    let found = self.search_chain(receiver)?;
                    self.emit_watched_load(found)
                }
            },
        }
    }

    fn emit_slot_load(&mut self, property: Gc<Shape>) -> Option<()> {
        let offset = property.location.get_offset() as u32;
        match property.location {
            Location::Inline(_) => self.emit_ops([CacheOp::LoadInlineSlot { offset, property }]),
            Location::OutOfLine(_) => self.emit_ops([CacheOp::LoadOutOfLineSlot { offset, property }]),
            Location::Virtual => None,
        }
    }

    fn emit_watched_load(&mut self, found: Option<WatchedProperty>) -> Option<()> {
        let has_no_getter =
            |found: &WatchedProperty| found.as_accessor().is_some_and(|pair| pair.getter.is_undefined());
        let Some(found) = found.filter(|found| !has_no_getter(found)) else {
            // Reading a private member that is missing or has no getter throws.
            return (!self.key.is_private()).then(|| self.emit_constant(Value::UNDEFINED))?;
        };
        match found.as_accessor().map(|pair| pair.getter) {
            None => self.emit_ops([CacheOp::LoadPropertyCell { cell: found.cell }]),
            Some(getter) if getter.get_builtin_id() == Some(BuiltinId::TypedArrayLength) => {
                self.emit_ops([CacheOp::LoadTypedArrayLength])
            }
            Some(getter) => self.emit_ops([CacheOp::LoadConstant { value: getter }, CacheOp::CallGetter]),
        }
    }

    /// Objects of one shape may have different accessors, so the function is loaded and then guarded.
    fn emit_own_accessor_call(&mut self, receiver: Receiver, property: Gc<Shape>) -> Option<()> {
        self.emit_slot_load(property)?;
        let pair = receiver.sample.and_then(|sample| sample.get_slot(property.location).downcast::<Accessor>());
        let (load, call, function) = match self.kind.is_store() {
            true => (CacheOp::LoadSetter, CacheOp::CallSetter, pair.map(|pair| pair.setter)),
            false => (CacheOp::LoadGetter, CacheOp::CallGetter, pair.map(|pair| pair.getter)),
        };
        let guard = match function.filter(|function| self.specializes && function.is_callable()) {
            Some(expected) => CacheOp::GuardResultEquals { expected },
            None => CacheOp::GuardResultIsCallable,
        };
        self.emit_ops([load, guard, call])
    }

    fn emit_presence_test(&mut self, receiver: Receiver) -> Option<()> {
        let is_present = Shape::find(receiver.shape, self.key).is_some() || self.search_chain(receiver)?.is_some();
        self.emit_constant(is_present)
    }

    /// For the feedback slots that find one part of a prototype's property.
    fn emit_super_lookup(&mut self, prototype: Obj) -> Option<()> {
        let found = self.search_watched(Some(prototype), true)?;
        match (self.kind, found, found.and_then(WatchedProperty::as_accessor)) {
            (Kind::FindValue, Some(found), None) => self.emit_ops([CacheOp::LoadPropertyCell { cell: found.cell }]),
            (Kind::FindGetter, _, Some(pair)) => self.emit_constant(pair.getter),
            (Kind::FindSetter, _, Some(pair)) => self.emit_constant(pair.setter),
            _ => self.emit_constant(Value::UNDEFINED),
        }
    }

    fn emit_operand_guard(&mut self, field: Gc<Watchpoint>) {
        self.ops.extend(match field.get_representation() {
            Representation::Int32 => Some(CacheOp::GuardOperandIsInt32),
            Representation::Number => Some(CacheOp::GuardOperandIsNumber),
            Representation::Cell => Some(CacheOp::GuardOperandIsCell),
            Representation::Any => None,
        });
    }

    fn emit_store(&mut self, receiver: Receiver) -> Option<()> {
        let is_assignment = matches!(self.kind, Kind::Set | Kind::SetPrivate);
        if let Some(own) = Shape::find(receiver.shape, self.key) {
            return match own.attributes {
                attributes if is_assignment && attributes.contains(Attributes::ACCESSOR) => {
                    self.emit_own_accessor_call(receiver, own)
                }
                _ if is_assignment && receiver.shape.kind == CellKind::Array && self.key == self.cx.keys.length => {
                    self.emit_runtime_call(&functions::SET_ARRAY_LENGTH)
                }
                attributes if is_assignment && attributes.contains(Attributes::WRITABLE) => self.emit_slot_store(own),
                Attributes::DEFAULT if self.kind == Kind::Define => self.emit_slot_store(own),
                _ => None,
            };
        }
        let found = if self.kind == Kind::Set { self.search_chain(receiver)? } else { None };
        if let Some(setter) = found.and_then(WatchedProperty::as_accessor).map(|pair| pair.setter) {
            return setter
                .is_callable()
                .then(|| self.emit_ops([CacheOp::LoadConstant { value: setter }, CacheOp::CallSetter]))?;
        }
        if let Some(object) = receiver.watched {
            return self.emit_property_cell_store(found.filter(|_| object.get_named_attributes(self.key).is_some())?);
        }
        if self.kind == Kind::SetPrivate || found.is_some_and(|found| !found.attributes.contains(Attributes::WRITABLE))
        {
            return None;
        }
        self.emit_addition(receiver.shape, get_added_attributes(self.kind))
    }

    /// A field that has never been overwritten gets no stub, since the first store must fire its watchpoint.
    fn emit_slot_store(&mut self, property: Gc<Shape>) -> Option<()> {
        let field = property.field.filter(|field| !field.is_constant())?;
        let offset = property.location.get_offset() as u32;
        self.depend_on(field);
        self.emit_operand_guard(field);
        match property.location {
            Location::Inline(_) => self.emit_ops([CacheOp::StoreInlineSlot { offset, property }]),
            _ => self.emit_ops([CacheOp::StoreOutOfLineSlot { offset, property }]),
        }
    }

    fn emit_property_cell_store(&mut self, WatchedProperty { cell, attributes }: WatchedProperty) -> Option<()> {
        (attributes.contains(Attributes::WRITABLE) && !cell.is_constant()).then_some(())?;
        self.emit_operand_guard(cell);
        self.emit_ops([CacheOp::StorePropertyCell { cell }])
    }

    /// A stub only repeats a transition that some object has made, so it has no watchpoint to fire.
    fn emit_addition(&mut self, shape: Gc<Shape>, attributes: Attributes) -> Option<()> {
        (shape.has_transitioned() && !shape.has_flags(ShapeFlags::NOT_EXTENSIBLE)).then_some(())?;
        let property = Shape::find_transition(self.cx, shape, self.key, attributes)?;
        let field = property.field?;
        let offset = property.location.get_offset() as u32;
        self.depend_on(field);
        self.emit_operand_guard(field);
        if let Some(capacity) = property.location.get_grown_capacity() {
            self.ops.push(CacheOp::GrowPropertyStore { capacity: capacity as u32 });
        }
        match property.location {
            Location::Inline(_) => self.emit_ops([CacheOp::AddInlineSlot { offset, property }]),
            _ => self.emit_ops([CacheOp::AddOutOfLineSlot { offset, property }]),
        }
    }

    fn emit_deletion(&mut self, receiver: Receiver) -> Option<()> {
        receiver.watched.is_none().then_some(())?;
        if let Some(property) = Shape::find(receiver.shape, self.key) {
            let target = Shape::find_removal_target(self.cx, receiver.shape, property)?;
            // The fields of `target` accept the values of these only until one of these widens.
            for moved in Shape::get_properties(receiver.shape).iter().skip(property.property_count.into()) {
                self.depend_on(moved.field?);
            }
            self.ops.push(CacheOp::RemoveSlot { property, target });
        }
        self.emit_constant(true)
    }

    /// The receiver is the right side of `instanceof`, and the key is `Symbol.hasInstance`.
    fn emit_instance_of(&mut self, receiver: Receiver) -> Option<()> {
        Shape::find(receiver.shape, self.key).is_none().then_some(())?;
        let method = self.search_chain(receiver)??.cell;
        (method.is_constant() && method.value.get().get_builtin_id() == Some(BuiltinId::HasInstance)).then_some(())?;
        let key = self.cx.keys.prototype;
        match receiver.shape.kind {
            CellKind::Closure if receiver.has_virtual_property(key) => {
                self.emit_ops([CacheOp::LoadClosurePrototype, CacheOp::GuardResultIsObject, CacheOp::TestInherits])
            }
            CellKind::NativeFunction => {
                let Property { value, attributes } = receiver.watched?.get_own_named(self.cx, key)?;
                (attributes.is_empty() && value.is_object()).then_some(())?;
                self.emit_ops([CacheOp::LoadConstant { value }, CacheOp::TestInherits])
            }
            _ => None,
        }
    }

    fn emit_runtime_call(&mut self, function: &'static CacheFunction) -> Option<()> {
        self.emit_ops([CacheOp::CallRuntime { function }])
    }

    /// For a dictionary whose shape says nothing about the key.
    fn emit_table_access(&mut self, table: Dictionary, has_fixed_key: bool) -> Option<()> {
        let key = self.key;
        let index = table.find_plain_entry_start(key).filter(|_| self.specializes && has_fixed_key);
        match (self.kind, index.map(|index| index as u32)) {
            (Kind::Get, Some(index)) => return self.emit_ops([CacheOp::LoadDictionaryEntry { index, key }]),
            (Kind::Set, Some(index)) => return self.emit_ops([CacheOp::StoreDictionaryEntry { index, key }]),
            _ => self.is_wildcard = true,
        }
        self.emit_runtime_call(match self.kind {
            Kind::Get => &functions::LOAD_PROPERTY,
            Kind::Has => &functions::TEST_PROPERTY,
            Kind::Set | Kind::Define => &functions::STORE_ENTRY,
            Kind::Delete => &functions::DELETE_ENTRY,
            _ => return None,
        })
    }

    fn emit_export_load(&mut self, namespace: Obj) -> Option<()> {
        (self.kind == Kind::Get).then_some(())?;
        match module::locate_export(self.cx, namespace, self.key)? {
            ExportLocation::Variable(scope, slot) => {
                self.emit_ops([CacheOp::LoadConstant { value: scope.into() }, CacheOp::LoadVariable { slot }])
            }
            ExportLocation::Constant(value) => self.emit_constant(value),
        }
    }

    fn emit_helper_call(&mut self, exotic: &dyn Exotic) -> Option<()> {
        let helper = self.cx.get_intrinsic(exotic.get_cache_helper(self.kind, self.is_strict)?);
        self.is_wildcard = true;
        self.emit_ops([CacheOp::LoadConstant { value: helper.into() }, CacheOp::CallHelper])
    }
}

/// What is known about the receivers of a stub whose shape describes the key.
#[derive(Clone, Copy)]
struct Receiver {
    shape: Gc<Shape>,
    /// An object that has the shape.
    sample: Option<Obj>,
    /// The only object that has the shape, if it is a watched dictionary.
    watched: Option<Obj>,
}

impl Receiver {
    fn has_virtual_property(self, key: PropertyKey) -> bool {
        let attributes = match self.watched {
            Some(object) => object.get_named_attributes(key),
            None => Shape::find(self.shape, key).map(|own| own.attributes),
        };
        attributes.is_some_and(|attributes| attributes.contains(Attributes::VIRTUAL))
    }
}
