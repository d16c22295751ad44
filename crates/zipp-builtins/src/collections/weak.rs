//! WeakMap, WeakSet and WeakRef.

use super::{construct, finalization, instantiate};
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};

use zipp_vm::*;

macro_rules! constructor {
    ($name:literal, $length:literal, $prototype:ident, $code:expr) => {
        &const {
            IntrinsicSpec::function(
                NativeFn::new_constructor($name, $length, $code),
                &[&const { [Prop::prototype($prototype)] }],
            )
        }
    };
}

pub(super) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    use Intrinsic::*;
    Some(match intrinsic {
        WeakMap => constructor!("WeakMap", 0, WeakMapPrototype, |cx, _, args| construct::<WeakTable<true>>(
            cx,
            args,
            WeakMapPrototype,
            true
        )),
        WeakSet => constructor!("WeakSet", 0, WeakSetPrototype, |cx, _, args| construct::<WeakTable<false>>(
            cx,
            args,
            WeakSetPrototype,
            false
        )),
        WeakRef => constructor!("WeakRef", 1, WeakRefPrototype, new_reference),
        FinalizationRegistry => {
            constructor!("FinalizationRegistry", 1, FinalizationRegistryPrototype, finalization::construct)
        }
        WeakMapPrototype => &const { IntrinsicSpec::object(&[MAP_METHODS, WeakTable::<true>::METHODS]) },
        WeakSetPrototype => &const { IntrinsicSpec::object(&[WeakTable::<false>::METHODS]) },
        WeakRefPrototype => &const { IntrinsicSpec::object(&[REFERENCE_METHODS]) },
        FinalizationRegistryPrototype => &const { IntrinsicSpec::object(&[finalization::METHODS]) },
        _ => return None,
    })
}

/// <https://tc39.es/ecma262/#sec-canbeheldweakly>
pub(super) fn require_weak_key(cx: &mut Context, value: Value, role: &str) -> JsResult<Value> {
    let is_valid = value.is_object() || value.as_symbol().is_some_and(|symbol| !symbol.is_registered);
    is_valid.then_some(value).ok_or_else(|| cx.throw_type_error(&format!("Invalid value used {role}")))
}

#[derive(Default)]
struct WeakTable<const IS_MAP: bool> {
    entries: RefCell<HashMap<Value, Value>>,
    /// The keys written since the last collection, which are all that a minor one looks at.
    recent: RefCell<Vec<Value>>,
    sweeps_all: Cell<bool>,
}

// SAFETY: `sweep` removes each entry whose key was not marked, and the other values are ephemerons.
unsafe impl<const IS_MAP: bool> Trace for WeakTable<IS_MAP> {
    fn trace(&self, tracer: &mut Tracer) {
        let entries = self.entries.borrow();
        self.sweeps_all.set(tracer.is_major() || self.recent.borrow().len() > entries.len());
        if IS_MAP && self.sweeps_all.get() {
            for (&key, &value) in entries.iter() {
                tracer.trace_ephemeron(key, value);
            }
        } else if IS_MAP {
            let recent = self.recent.borrow();
            for (&key, &value) in recent.iter().filter_map(|key| entries.get_key_value(key)) {
                tracer.trace_ephemeron(key, value);
            }
        }
        tracer.register_weak_sweep();
    }

    fn sweep(&self, _: &mut Context) {
        let mut entries = self.entries.borrow_mut();
        let recent = self.recent.take();
        if self.sweeps_all.get() {
            entries.retain(|key, _| !key.is_dead());
        } else {
            for key in recent.iter().filter(|key| key.is_dead()) {
                _ = entries.remove(key);
            }
        }
    }
}

impl<const IS_MAP: bool> Data for WeakTable<IS_MAP> {
    const NAME: &'static str = if IS_MAP { "WeakMap" } else { "WeakSet" };
}

const READS_ENTRIES: function::Effects = function::Effects::NONE.with_reads(function::State::INTERNAL_SLOTS);

impl<const IS_MAP: bool> WeakTable<IS_MAP> {
    const METHODS: &[Prop] = &[
        Prop::constructor(if IS_MAP { Intrinsic::WeakMap } else { Intrinsic::WeakSet }),
        Prop::method(if IS_MAP { "set" } else { "add" }, 1 + IS_MAP as u8, |cx, this, args| {
            Self::insert(cx, this, args.get(0), if IS_MAP { args.get(1) } else { Value::TRUE }).map(|_| this)
        }),
        Prop::method("has", 1, |cx, this, args| Ok(Self::get(cx, this, args.get(0))?.is_some().into()))
            .with_variants(&const { [TypedFunction::new_method("weak_has", READS_ENTRIES, Self::has_key)] }),
        Prop::method("delete", 1, |cx, this, args| {
            Ok(this.require_instance::<Self>(cx)?.entries.borrow_mut().remove(&args.get(0)).is_some().into())
        }),
        Prop::tag(Self::NAME),
    ];

    fn get(cx: &mut Context, this: Value, key: Value) -> JsResult<Option<Value>> {
        Ok(this.require_instance::<Self>(cx)?.entries.borrow().get(&key).copied())
    }

    fn has_key(_: &mut Context, table: Gc<Instance<Self>>, key: Value) -> bool {
        table.entries.borrow().contains_key(&key)
    }

    fn get_value(_: &mut Context, table: Gc<Instance<Self>>, key: Value) -> Value {
        table.entries.borrow().get(&key).copied().unwrap_or_default()
    }

    fn insert(cx: &mut Context, this: Value, key: Value, value: Value) -> JsResult<Value> {
        let table = this.require_instance::<Self>(cx)?;
        let key = require_weak_key(cx, key, if IS_MAP { "as weak map key" } else { "in weak set" })?;
        let mut entries = table.entries.borrow_mut();
        let mut recent = table.recent.borrow_mut();
        // Small tables grow in large steps, since each step allocates and hashes every key.
        if let count @ ..256 = entries.len()
            && count == entries.capacity()
        {
            entries.reserve((3 * count).max(14));
            recent.reserve((3 * count).max(14));
        }
        entries.insert(key, value);
        // Once the list is longer than the table, it gives way to the table's own keys.
        if recent.len() > 2 * entries.len() + 64 {
            *recent = entries.keys().copied().collect();
        }
        recent.push(key);
        table.write_barrier();
        Ok(value)
    }
}

const MAP_METHODS: &[Prop] = &[
    Prop::method("get", 1, |cx, this, args| {
        WeakTable::<true>::get(cx, this, args.get(0)).map(Option::unwrap_or_default)
    })
    .with_variants(&[TypedFunction::new_method("weak_get", READS_ENTRIES, WeakTable::<true>::get_value)]),
    Prop::method("getOrInsert", 2, |cx, this, args| {
        WeakTable::<true>::get(cx, this, args.get(0))?
            .map_or_else(|| WeakTable::<true>::insert(cx, this, args.get(0), args.get(1)), Ok)
    }),
    Prop::method("getOrInsertComputed", 2, |cx, this, args| {
        let found = WeakTable::<true>::get(cx, this, args.get(0))?;
        let key = require_weak_key(cx, args.get(0), "as weak map key")?;
        let callback = args.get(1).require_callable(cx)?;
        found.map_or_else(
            || {
                callback
                    .call(cx, Value::UNDEFINED, &[key])
                    .and_then(|value| WeakTable::<true>::insert(cx, this, key, value))
            },
            Ok,
        )
    }),
];

struct WeakRef(Cell<Value>);

// SAFETY: `sweep` clears the target if it was not marked.
unsafe impl Trace for WeakRef {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.register_weak_sweep();
    }

    fn sweep(&self, _: &mut Context) {
        self.0.update(|target| if target.is_dead() { Value::UNDEFINED } else { target });
    }
}

impl Data for WeakRef {
    const NAME: &'static str = "WeakRef";
}

fn new_reference(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let target = require_weak_key(cx, args.get(0), "as a WeakRef's target")?;
    let reference = instantiate(cx, args, Intrinsic::WeakRefPrototype, WeakRef(target.into()))?;
    cx.add_kept_object(target);
    Ok(reference.into())
}

const REFERENCE_METHODS: &[Prop] = &[
    Prop::constructor(Intrinsic::WeakRef),
    Prop::method("deref", 0, |cx, this, _| {
        let target = this.require_instance::<WeakRef>(cx)?.0.get();
        cx.add_kept_object(target);
        Ok(target)
    }),
    Prop::tag("WeakRef"),
];
