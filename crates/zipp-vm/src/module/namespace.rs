//! <https://tc39.es/ecma262/#sec-module-namespace-exotic-objects>

use super::link::{Target, resolve_export};
use super::*;
use crate::shape::{Shape, ShapeFamily, ShapeFlags};
use crate::store::BackingStore;
use hashbrown::HashSet;

#[derive(Trace)]
struct Namespace {
    module: ModuleRef,
    is_deferred: bool,
    /// The shape that only this namespace has, so that an inline cache stub needs no other guard.
    unique_shape: Slot<Option<Gc<Shape>>>,
    /// The keys of `targets`, in order.
    keys: Slot<Option<BackingStore>>,
    // `keys` has the keys, and each target is a module that `module` reaches.
    #[trace(unsafe_skip)]
    targets: RefCell<HashMap<PropertyKey, Target>>,
}

impl Data for Namespace {
    const NAME: &'static str = "Module";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&Exports);
}

/// <https://tc39.es/ecma262/#sec-getexportednames>, and some that will not resolve, in the order of their code units.
fn get_exported_names(root: ModuleRef) -> Vec<Text> {
    let mut pending = vec![root];
    let mut seen = HashSet::new();
    let mut names = Vec::new();
    while let Some(module) = pending.pop() {
        match &module.record {
            Some(record) if seen.insert(module) => {
                names.extend(record.exports.keys().cloned());
                pending.extend(record.star_exports.iter().map(|&star| module.get_dependency(star)));
            }
            Some(_) => {}
            None => names.extend(
                module.hosted.as_ref().map_or_else(|| vec![b"default"[..].into()], |hosted| hosted.get_names()),
            ),
        }
    }
    names.sort_by_cached_key(|name| zipp_syntax::text::to_utf16(name));
    names.dedup();
    names
}

pub(super) fn get_namespace(cx: &mut Context, module: ModuleRef, phase: Phase) -> Obj {
    if let Some(source) = module.get_source_object().filter(|_| phase == Phase::Source) {
        return source;
    }
    let is_deferred = phase == Phase::Defer;
    let slot = &module.namespaces[usize::from(is_deferred)];
    slot.get().unwrap_or_else(|| {
        let family = Instance::<Namespace>::get_shape(cx, CellKind::Instance, None).get_family();
        let shape =
            Shape::new_unique_root(cx, ShapeFamily { flags: family.flags | ShapeFlags::NOT_EXTENSIBLE, ..family });
        let (unique_shape, keys, targets) = Default::default();
        let instance = Instance::with_shape(cx, shape, Namespace { module, is_deferred, unique_shape, keys, targets });
        let namespace = Obj::from(instance);
        populate_exports(cx, namespace);
        let tag = cx.new_string(if is_deferred { "Deferred Module" } else { "Module" });
        namespace.init(cx, WellKnownSymbol::ToStringTag, tag, Attributes::empty());
        instance.unique_shape.set(instance, Some(namespace.get_shape()));
        slot.set(Some(namespace));
        module.write_barrier();
        namespace
    })
}

/// Lists the exports. Those of a hosted module are listed again once it has run.
pub(super) fn populate_exports(cx: &mut Context, object: Obj) {
    let Some(namespace) = object.as_instance::<Namespace>() else { return };
    let mut keys = ValueList::new();
    let mut targets = HashMap::new();
    // Awaiting a deferred namespace must not run its module.
    for name in
        get_exported_names(namespace.module).into_iter().filter(|name| !namespace.is_deferred || **name != *b"then")
    {
        if let Ok(target) = resolve_export(namespace.module, &name) {
            let key = cx.intern_wtf8(&name).into_key(cx);
            keys.push(cx, key.to_compact_value());
            targets.insert(key, target);
        }
    }
    namespace.keys.set(namespace, Some(keys.into_store(cx)));
    namespace.targets.replace(targets);
}

/// The namespace, once a deferred module has run, unless `key` is one that does not make it run.
fn ensure_evaluated(cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Gc<Instance<Namespace>>> {
    let namespace = Value::from(object).require_instance::<Namespace>(cx)?;
    if namespace.is_deferred && key != cx.keys.then {
        evaluate::evaluate_now(cx, namespace.module)?;
    }
    Ok(namespace)
}

fn read_export(cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<Value>> {
    let target = ensure_evaluated(cx, object, key)?.targets.borrow().get(&key).copied();
    let value = target.map(|target| match target {
        Target::Slot(module, index) if let Some(hosted) = &module.hosted => hosted::read(cx, module, hosted, index),
        Target::Slot(module, slot) => {
            module.get_scope().get(slot).to_option().ok_or_else(|| cx.throw_not_initialized(key.to_compact_value()))
        }
        Target::Namespace(module, phase) => Ok(get_namespace(cx, module, phase).into()),
    });
    value.transpose()
}

/// Where the value of an export is.
pub(crate) enum ExportLocation {
    /// A slot of a scope, which has been initialized.
    Variable(Gc<Scope>, u32),
    Constant(Value),
}

/// Returns the location of the export `key`, if `object` is a namespace whose shape determines that location.
pub(crate) fn locate_export(cx: &mut Context, object: Obj, key: PropertyKey) -> Option<ExportLocation> {
    let namespace = object.as_instance::<Namespace>().filter(|namespace| !namespace.is_deferred)?;
    (namespace.unique_shape.get() == Some(object.get_shape())).then_some(())?;
    let target = namespace.targets.borrow().get(&key).copied()?;
    match target {
        Target::Slot(module, _) if module.hosted.is_some() => None,
        Target::Slot(module, slot) => {
            let scope = module.get_scope();
            (!scope.get(slot).is_empty()).then_some(ExportLocation::Variable(scope, slot))
        }
        Target::Namespace(module, phase) => Some(ExportLocation::Constant(get_namespace(cx, module, phase).into())),
    }
}

struct Exports;

impl Exotic for Exports {
    fn is_ordinary_key(&self, key: PropertyKey) -> bool {
        key.as_symbol().is_some()
    }

    fn get_own_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(read_export(cx, object, key)?
            .map(|value| Property::data(value, Attributes::WRITABLE | Attributes::ENUMERABLE)))
    }

    fn define_own_property(
        &self,
        cx: &mut Context,
        object: Obj,
        key: PropertyKey,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        let Some(own) = self.get_own_property(cx, object, key)? else { return Ok(false) };
        Ok(descriptor.is_compatible(cx, false, Some(own))
            && descriptor.writable != Some(false)
            && descriptor.value.is_none_or(|value| value.same_value(cx, own.value)))
    }

    fn has_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        Ok(ensure_evaluated(cx, object, key)?.targets.borrow().contains_key(&key))
    }

    fn get(&self, cx: &mut Context, object: Obj, key: PropertyKey, _: Value) -> JsResult<Value> {
        read_export(cx, object, key).map(Option::unwrap_or_default)
    }

    fn set(&self, _: &mut Context, _: Obj, _: PropertyKey, _: Value, _: Value) -> JsResult<bool> {
        Ok(false)
    }

    fn delete(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<bool> {
        self.has_property(cx, object, key).map(|has| !has)
    }

    fn get_own_keys(&self, cx: &mut Context, object: Obj) -> JsResult<ValueList> {
        let namespace = ensure_evaluated(cx, object, PropertyKey::NONE)?;
        let listed = namespace.keys.get().expect("it is filled");
        let count = namespace.targets.borrow().len();
        let mut keys = ValueList::from_range(cx, listed, 0..count);
        let tag = WellKnownSymbol::ToStringTag.into_key(cx);
        keys.push(cx, tag.to_compact_value());
        Ok(keys)
    }
}
