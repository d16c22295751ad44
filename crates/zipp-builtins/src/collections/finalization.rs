//! <https://tc39.es/ecma262/#sec-finalization-registry-objects>
//!
//! A registration stays in its registry until its cleanup callback starts, so `unregister` can cancel it until then.

use super::instantiate;
use super::weak::require_weak_key;
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::*;

struct Registration {
    /// A weak reference.
    target: Value,
    held_value: Value,
}

/// The registrations that share an unregister token.
#[derive(Default)]
struct Registrations {
    live: Vec<Registration>,
    /// The number of leading `live` registrations that have survived a collection.
    old_count: usize,
    /// The held values of the targets that have been collected.
    pending: Vec<Value>,
}

struct FinalizationRegistry {
    callback: Value,
    /// The keys are weak references to the tokens. `undefined` is the key for an absent or collected token.
    registrations: RefCell<HashMap<Value, Registrations>>,
    /// The keys that have gained a registration since the last collection. A minor collection visits no others.
    recent_tokens: RefCell<Vec<Value>>,
    is_major_collection: Cell<bool>,
    /// A superset of the keys that have pending values.
    pending_tokens: RefCell<Vec<Value>>,
    is_scheduled: Cell<bool>,
    /// The instance that contains this value, for scheduling its cleanup job.
    owner: Cell<Value>,
}

// SAFETY: targets and tokens are weak, and `sweep` removes the dead ones. `owner` is the cell being traced.
unsafe impl Trace for FinalizationRegistry {
    fn trace(&self, tracer: &mut Tracer) {
        self.callback.trace(tracer);
        self.is_major_collection.set(tracer.is_major());
        let registrations = self.registrations.borrow();
        if tracer.is_major() {
            for group in registrations.values() {
                group.pending.trace(tracer);
                group.trace_held_values(0, tracer);
            }
        } else {
            for group in self.recent_tokens.borrow().iter().filter_map(|token| registrations.get(token)) {
                group.trace_held_values(group.old_count, tracer);
            }
        }
        tracer.register_weak_sweep();
    }

    fn sweep(&self, cx: &mut Context) {
        let mut registrations = self.registrations.borrow_mut();
        let mut pending_tokens = self.pending_tokens.borrow_mut();
        let recent_tokens = self.recent_tokens.take();
        let mut orphans = Registrations::default();
        if self.is_major_collection.get() {
            pending_tokens.clear();
            registrations.retain(|&token, group| {
                group.old_count = 0;
                let is_retained = group.sweep_group(token, &mut orphans);
                pending_tokens.extend((!group.pending.is_empty()).then_some(token));
                is_retained
            });
        } else {
            for token in recent_tokens {
                let Some(group) = registrations.get_mut(&token) else { continue };
                let was_pending = !group.pending.is_empty();
                if !group.sweep_group(token, &mut orphans) {
                    registrations.remove(&token);
                } else if !was_pending && !group.pending.is_empty() {
                    pending_tokens.push(token);
                }
            }
        }
        if !orphans.is_empty() {
            let group = registrations.entry(Value::UNDEFINED).or_default();
            if group.pending.is_empty() && !orphans.pending.is_empty() {
                pending_tokens.push(Value::UNDEFINED);
            }
            group.append(&mut orphans);
        }
        drop(pending_tokens);
        self.schedule_cleanup(cx);
    }
}

impl Data for FinalizationRegistry {
    const NAME: &'static str = "FinalizationRegistry";
}

impl Registrations {
    fn is_empty(&self) -> bool {
        self.live.is_empty() && self.pending.is_empty()
    }

    fn has_young(&self) -> bool {
        self.live.len() > self.old_count
    }

    fn trace_held_values(&self, start: usize, tracer: &mut Tracer) {
        for registration in &self.live[start..] {
            registration.held_value.trace(tracer);
        }
    }

    /// Moves the registrations of `other` to this group. Both must have been swept.
    fn append(&mut self, other: &mut Registrations) {
        self.live.append(&mut other.live);
        self.pending.append(&mut other.pending);
        self.old_count = self.live.len();
    }

    /// Makes the dead targets from `old_count` on pending. If `token` is dead, moves all registrations to `orphans`.
    /// Returns whether any remain.
    fn sweep_group(&mut self, token: Value, orphans: &mut Registrations) -> bool {
        let collected = self.live.extract_if(self.old_count.., |registration| registration.target.is_dead());
        self.pending.extend(collected.map(|registration| registration.held_value));
        self.old_count = self.live.len();
        if token.is_dead() {
            orphans.append(self);
        }
        !self.is_empty()
    }
}

impl FinalizationRegistry {
    fn schedule_cleanup(&self, cx: &mut Context) {
        if !self.pending_tokens.borrow().is_empty() && !self.is_scheduled.replace(true) {
            cx.enqueue_cleanup(Continuation::new(run_cleanup, &[self.owner.get()]));
        }
    }

    fn add_registration(&self, token: Value, registration: Registration) {
        let mut registrations = self.registrations.borrow_mut();
        let mut recent_tokens = self.recent_tokens.borrow_mut();
        // `unregister` leaves its token in the list.
        if recent_tokens.len() > 2 * registrations.capacity() + 64 {
            recent_tokens.clear();
            recent_tokens.extend(registrations.iter().filter(|(_, group)| group.has_young()).map(|(token, _)| token));
        }
        let group = registrations.entry(token).or_default();
        if !group.has_young() {
            recent_tokens.push(token);
        }
        // Most tokens have a single registration.
        if group.live.capacity() == 0 {
            group.live.reserve_exact(1);
        }
        group.live.push(registration);
    }

    /// Removes and returns the held value of one collected target.
    fn pop_pending(&self) -> Option<Value> {
        let mut registrations = self.registrations.borrow_mut();
        let mut tokens = self.pending_tokens.borrow_mut();
        loop {
            let token = *tokens.last()?;
            if let Some(group) = registrations.get_mut(&token)
                && let Some(held_value) = group.pending.pop()
            {
                if group.is_empty() {
                    registrations.remove(&token);
                }
                return Some(held_value);
            }
            tokens.pop();
        }
    }
}

/// <https://tc39.es/ecma262/#sec-cleanup-finalization-registry>
fn run_cleanup(cx: &mut Context, [registry, ..]: [Value; 3], _: Outcome) -> JsResult<()> {
    let registry = registry.require_instance::<FinalizationRegistry>(cx)?;
    let mut result = Ok(());
    while result.is_ok()
        && let Some(held_value) = registry.pop_pending()
    {
        result = cx.with_roots(&registry, |cx| registry.callback.call(cx, Value::UNDEFINED, &[held_value])).map(drop);
    }
    // If the callback threw, another job reports the remaining values.
    registry.is_scheduled.set(false);
    registry.schedule_cleanup(cx);
    result
}

pub(super) fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let registry = FinalizationRegistry {
        callback: args.get(0).require_callable(cx)?,
        registrations: RefCell::default(),
        recent_tokens: RefCell::default(),
        is_major_collection: Cell::new(false),
        pending_tokens: RefCell::default(),
        is_scheduled: Cell::new(false),
        owner: Cell::default(),
    };
    let registry = instantiate(cx, args, Intrinsic::FinalizationRegistryPrototype, registry)?;
    registry.owner.set(registry.into());
    Ok(registry.into())
}

/// <https://tc39.es/ecma262/#sec-finalization-registry.prototype.register>
fn register_target(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let registry = this.require_instance::<FinalizationRegistry>(cx)?;
    let target = require_weak_key(cx, args.get(0), "as a target")?;
    let held_value = args.get(1);
    if target == held_value {
        return Err(
            cx.throw_type_error("FinalizationRegistry.prototype.register: target and holdings must not be same")
        );
    }
    let token = args.get(2);
    if !token.is_undefined() {
        require_weak_key(cx, token, "as a token")?;
    }
    registry.add_registration(token, Registration { target, held_value });
    registry.write_barrier();
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-finalization-registry.prototype.unregister>
fn unregister_token(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let registry = this.require_instance::<FinalizationRegistry>(cx)?;
    let token = require_weak_key(cx, args.get(0), "as a token")?;
    Ok(registry.registrations.borrow_mut().remove(&token).is_some().into())
}

pub(super) const METHODS: &[Prop] = &[
    Prop::constructor(Intrinsic::FinalizationRegistry),
    Prop::method("register", 2, register_target),
    Prop::method("unregister", 1, unregister_token),
    Prop::tag("FinalizationRegistry"),
];
