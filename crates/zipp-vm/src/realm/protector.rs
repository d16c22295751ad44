//! Protectors: watchpoints that hold while the builtins that a fast path bypasses are unmodified.

use crate::watchpoint::Watchpoint;
use crate::*;

/// A set of builtin properties that a fast path requires to be unmodified.
pub struct Protector {
    /// The index of this protector's watchpoint in each realm.
    pub slot: ProtectorSlot,
    /// The properties that must keep their original value, or stay absent.
    pub properties: &'static [(Intrinsic, KeySource)],
}

pub type KeySource = fn(&mut Context) -> PropertyKey;

#[derive(Clone, Copy)]
pub enum ProtectorSlot {
    ArrayIteration,
    ArraySpecies,
    PrimitiveTags,
    Promise,
    RegExp,
    TypedArray,
}

/// While this holds, iterating an array is equivalent to reading its elements by index.
pub static ARRAY_ITERATION: Protector = Protector {
    slot: ProtectorSlot::ArrayIteration,
    properties: &[
        (Intrinsic::ArrayPrototype, |cx| WellKnownSymbol::Iterator.into_key(cx)),
        (Intrinsic::ArrayIteratorPrototype, |cx| cx.keys.next),
        (Intrinsic::ArrayIteratorPrototype, |cx| cx.keys.return_),
    ],
};

/// While this holds, the methods of a plain array create plain arrays.
pub static ARRAY_SPECIES: Protector = Protector {
    slot: ProtectorSlot::ArraySpecies,
    properties: &[
        (Intrinsic::ArrayPrototype, |cx| cx.keys.constructor),
        (Intrinsic::Array, |cx| WellKnownSymbol::Species.into_key(cx)),
    ],
};

impl Context {
    /// Returns the watchpoint that is valid while `protector` is intact in the current realm.
    #[inline]
    pub fn get_protector_watchpoint(&mut self, protector: &Protector) -> Gc<Watchpoint> {
        self.realm.protectors[protector.slot as usize]
            .get()
            .filter(|known| known.is_valid() || known.value.get() == Value::FALSE)
            .unwrap_or_else(|| self.revalidate_protector(protector))
    }

    #[inline]
    pub fn is_protector_intact(&mut self, protector: &Protector) -> bool {
        self.get_protector_watchpoint(protector).is_valid()
    }

    /// Whether `protector` is intact without being revalidated.
    #[inline]
    pub fn is_protector_known_intact(&self, protector: &Protector) -> bool {
        self.realm.protectors[protector.slot as usize].get().is_some_and(|watchpoint| watchpoint.is_valid())
    }

    /// Rebuilds the watchpoint of `protector`. Its dependencies also fire for unrelated changes, so it is rechecked
    /// until a property really differs.
    #[cold]
    fn revalidate_protector(&mut self, protector: &Protector) -> Gc<Watchpoint> {
        let watchpoint = Watchpoint::new(self);
        let mut intact = true;
        self.realm.protectors[protector.slot as usize].set(Some(watchpoint));
        for &(holder, key) in protector.properties {
            let mut next = Some(self.get_intrinsic(holder));
            let key = key(self);
            while let Some(object) = next {
                object.watch(self);
                let field = object.get_property_cell(self, key);
                let dependency = field.unwrap_or_else(|| object.get_absence_watchpoint(self, key));
                self.subscribe(dependency, watchpoint);
                let is_own = self.realm.get_existing_intrinsic(holder) == Some(object);
                intact &= object.get_exotic_for_key(key).is_none()
                    && field.is_none_or(|_| is_own && object.has_original(key));
                next = object.get_stored_prototype().filter(|_| field.is_none());
            }
            // Only `return` and `Symbol.toStringTag` may be absent. Any other absent key has been deleted.
            let may_be_absent = key == self.keys.return_ || key == WellKnownSymbol::ToStringTag.into_key(self);
            intact &= may_be_absent || self.get_intrinsic(holder).has_original(key);
        }
        if !intact {
            watchpoint.value.set(watchpoint, Value::FALSE);
            self.fire_watchpoint(watchpoint);
        }
        watchpoint
    }
}
