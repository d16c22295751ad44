//! Realms: a global object, its intrinsics, and what is cached about them.

mod protector;
mod shapes;

pub use protector::{ARRAY_ITERATION, ARRAY_SPECIES, KeySource, Protector, ProtectorSlot};

use crate::cell::Foreign;
use crate::shape::MAX_INLINE_SLOTS;
use crate::watchpoint::Watchpoint;
use crate::*;
use shapes::{COMMON_SHAPES, CachedShape};
use std::cell::Cell;

pub type RealmRef = Gc<Foreign<Realm>>;

#[derive(Trace)]
pub struct Realm {
    intrinsics: [Slot<Option<Obj>>; Intrinsic::ALL.len()],
    global: Slot<Option<Obj>>,
    /// Holds the global `let`, `const` and `class` declarations. One in its dead zone is empty.
    lexicals: Slot<Option<Obj>>,
    protectors: [Cell<Option<Gc<Watchpoint>>>; 8],
    array_shape: CachedShape,
    iterator_result_shape: CachedShape,
    literal_shapes: [CachedShape; MAX_INLINE_SLOTS as usize / 2 + 1],
    /// The cached shapes of closures, native functions, promises, `arguments` objects and bound functions.
    common_shapes: [CachedShape; COMMON_SHAPES],
    pub(crate) modules: crate::module::ModuleMap,
    /// The per-realm state of the library and the host.
    pub extension: Slot<Value>,
}

impl Default for Realm {
    fn default() -> Self {
        let (
            global,
            lexicals,
            protectors,
            array_shape,
            iterator_result_shape,
            literal_shapes,
            common_shapes,
            extension,
        ) = Default::default();
        let intrinsics = [const { Slot::new(None) }; _];
        Realm {
            intrinsics,
            global,
            lexicals,
            protectors,
            array_shape,
            iterator_result_shape,
            literal_shapes,
            common_shapes,
            modules: Default::default(),
            extension,
        }
    }
}

impl Realm {
    pub fn get_global(&self) -> Obj {
        self.global.get().expect("the realm is populated")
    }

    pub(crate) fn get_lexicals(&self) -> Obj {
        self.lexicals.get().expect("the realm is populated")
    }

    /// Returns the intrinsic `which` if it has been created.
    #[inline]
    pub fn get_existing_intrinsic(&self, which: Intrinsic) -> Option<Obj> {
        self.intrinsics[which as usize].get()
    }
}

impl Context {
    pub fn new_realm(&mut self) -> RealmRef {
        self.new_realm_with_global(|cx, prototype| Obj::create(cx, Some(prototype)))
    }

    /// `create_global` receives the realm's `Object.prototype`, and returns an object without properties.
    pub fn new_realm_with_global(&mut self, create_global: fn(&mut Context, Obj) -> Obj) -> RealmRef {
        self.has_many_realms = true;
        self.megamorphic.retain(|stub| stub.shape.is_some());
        let realm = Foreign::new(self, Realm::default());
        self.with_realm(realm, |cx| cx.populate_realm_with(create_global));
        realm
    }

    #[inline(always)]
    pub fn with_realm<T>(&mut self, realm: RealmRef, run: impl FnOnce(&mut Context) -> T) -> T {
        let outer = std::mem::replace(&mut self.realm, realm);
        let result = run(self);
        self.realm = outer;
        result
    }

    pub(crate) fn populate_realm(&mut self) {
        self.populate_realm_with(|cx, prototype| Obj::create(cx, Some(prototype)));
    }

    fn populate_realm_with(&mut self, create_global: fn(&mut Context, Obj) -> Obj) {
        let realm = self.realm;
        let prototype = self.get_intrinsic(Intrinsic::ObjectPrototype);
        let global = create_global(self, prototype);
        let lexicals = Obj::create(self, None);
        realm.global.set(realm, Some(global));
        realm.lexicals.set(realm, Some(lexicals));
        let added = self.library.extensions.iter().map(|part| part.globals);
        let tables: smallvec::SmallVec<_, 12> = self.library.globals.iter().copied().chain(added).collect();
        global.define_all(self, &tables);
        lexicals.watch(self);
    }

    #[inline]
    pub fn get_intrinsic(&mut self, which: Intrinsic) -> Obj {
        self.get_realm_intrinsic(self.realm, which)
    }

    #[inline]
    pub fn get_realm_intrinsic(&mut self, realm: RealmRef, which: Intrinsic) -> Obj {
        realm.get_existing_intrinsic(which).unwrap_or_else(|| self.with_realm(realm, |cx| cx.create_intrinsic(which)))
    }

    #[cold]
    fn create_intrinsic(&mut self, which: Intrinsic) -> Obj {
        let realm = self.realm;
        let spec = self.library.get_spec(which);
        let object = match (&spec.base, spec.parent.map(|parent| self.get_intrinsic(parent))) {
            (Base::Function(function), Some(parent)) => function.instantiate_as(self, parent, Default::default()),
            (Base::Custom(create), Some(parent)) => create(self, parent),
            (_, parent) => Obj::create(self, parent),
        };
        realm.intrinsics[which as usize].set(realm, Some(object));
        object.define_intrinsic(self, which, spec.properties);
        object
    }
}

/// Callbacks through which a host customizes the current realm.
pub struct RealmHooks {
    /// <https://tc39.es/ecma262/#sec-hostensurecancompilestrings>
    pub before_dynamic_code: fn(&mut Context) -> JsResult<()>,
}

#[derive(Default, Trace)]
struct InstalledHooks(Cell<Option<&'static RealmHooks>>);

impl Context {
    pub fn set_realm_hooks(&mut self, hooks: &'static RealmHooks) {
        self.get_extension::<InstalledHooks>().0.set(Some(hooks));
    }

    pub(crate) fn get_realm_hooks(&mut self) -> Option<&'static RealmHooks> {
        self.get_extension::<InstalledHooks>().0.get()
    }
}
