//! Function objects: closures over compiled code, and the operations on functions of every kind.

mod builtin_id;
mod native;
mod typed;

pub use builtin_id::{BuiltinId, Callee, NumberTest};
pub(crate) use native::Invocation;
pub use native::{Args, NativeCode, NativeFn, NativeFunction};
pub use typed::{Effects, State, TypedFunction, ValueType};

use crate::cell::cell_layout;
use crate::code::Code;
use crate::object::{ElementsKind, Object};
use crate::realm::RealmRef;
use crate::shape::Shape;
use crate::watchpoint::Watchpoint;
use crate::*;

/// A JavaScript function. If [`Code::has_prototype`] is set, a [`PrototypeState`] follows the struct.
#[repr(C)]
pub struct Closure {
    object: Object,
    pub code: Gc<Code>,
    pub scope: Value,
}
cell_layout!(Closure, Closure);

#[derive(Trace)]
#[repr(C)]
pub struct PrototypeState {
    /// The `prototype` property, which is empty until its first use.
    pub prototype: Slot<Value>,
    /// The property cell for the initial shape of the function's instances. It fires when `prototype` changes.
    initial_shape: Slot<Option<Gc<Watchpoint>>>,
}

// SAFETY: the code, the scope and the trailing `PrototypeState` are traced.
unsafe impl Trace for Closure {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        [self.code.into(), self.scope].trace(tracer);
        if let Some(state) = self.get_prototype_state() {
            state.trace(tracer);
        }
    }
}

impl Closure {
    #[inline]
    pub fn new(cx: &mut Context, code: Gc<Code>, scope: Value) -> Gc<Closure> {
        code.record_closure(cx);
        let object = Object::new(cx.get_closure_shape(code), ElementsKind::None);
        let extra = if code.has_prototype { size_of::<PrototypeState>() } else { 0 };
        let closure = cx.new_cell_with(extra, Closure { object, code, scope });
        // SAFETY: the cell is large enough, and zeros are an empty state.
        unsafe { ((closure.get_address() + size_of::<Closure>()) as *mut u8).write_bytes(0, extra) };
        closure
    }

    #[inline(always)]
    fn get_prototype_state(&self) -> Option<&PrototypeState> {
        let address = std::ptr::from_ref(self).expose_provenance() + size_of::<Closure>();
        // SAFETY: `new` allocated space for it.
        self.code.has_prototype.then(|| unsafe { &*(address as *const PrototypeState) })
    }

    #[inline]
    pub fn get_existing_prototype(&self) -> Option<Value> {
        self.get_prototype_state()?.prototype.get().to_option()
    }

    #[inline]
    pub fn get_existing_initial_shape(&self) -> Option<Gc<Shape>> {
        self.get_prototype_state()?.initial_shape.get()?.value.get().downcast()
    }

    pub(crate) fn get_virtual_property(cx: &mut Context, closure: Gc<Closure>, key: PropertyKey) -> Value {
        let code = closure.code;
        let signature = closure.code.shared.info.signature;
        if key != cx.keys.prototype {
            return if key == cx.keys.name {
                code.name.get().to_option().unwrap_or_else(|| {
                    code.name.set(code, cx.intern_wtf8(&code.shared.name).into());
                    code.name.get()
                })
            } else {
                code.length
            };
        }
        closure.get_existing_prototype().unwrap_or_else(|| {
            let parent = match (signature.is_generator, signature.is_async) {
                (true, true) => Intrinsic::AsyncGeneratorPrototype,
                (true, false) => Intrinsic::GeneratorPrototype,
                (false, _) => Intrinsic::ObjectPrototype,
            };
            let parent = cx.get_realm_intrinsic(code.realm, parent);
            let prototype = Obj::create(cx, Some(parent));
            if !signature.is_generator {
                prototype.init(cx, cx.keys.constructor, closure, Attributes::HIDDEN);
            }
            Closure::set_prototype(cx, closure, prototype.into());
            prototype.into()
        })
    }

    pub(crate) fn set_prototype(cx: &mut Context, closure: Gc<Closure>, value: Value) {
        if let Some(state) = closure.get_prototype_state().filter(|state| state.prototype.get() != value) {
            state.prototype.set(closure, value);
            if let Some(instances) = state.initial_shape.get() {
                cx.fire_watchpoint(instances);
            }
            state.initial_shape.set(closure, None);
        }
    }

    /// Returns the property cell that holds the initial shape of the instances of `closure`.
    #[inline]
    pub fn get_initial_shape(cx: &mut Context, closure: Gc<Closure>) -> Option<Gc<Watchpoint>> {
        let state = closure.get_prototype_state()?;
        state.initial_shape.get().or_else(|| {
            let prototype = Closure::get_virtual_property(cx, closure, cx.keys.prototype).as_object()?;
            let shape = Shape::new_instance_root(cx, prototype);
            state.initial_shape.set(closure, Some(Watchpoint::new_property_cell(cx, shape.into())));
            state.initial_shape.get()
        })
    }
}

impl Value {
    #[inline]
    pub fn get_builtin_id(self) -> Option<BuiltinId> {
        self.downcast::<NativeFunction>()?.definition.builtin_id
    }

    #[inline]
    pub fn is_constructor(self) -> bool {
        if let Some(closure) = self.downcast::<Closure>() {
            return closure.code.is_constructor;
        }
        let exotic = || {
            self.as_object()
                .is_some_and(|object| object.get_exotic().is_some_and(|exotic| exotic.is_constructor(object)))
        };
        self.downcast::<NativeFunction>().map_or_else(exotic, |native| native.definition.is_constructor)
    }

    #[inline]
    pub fn require_callable(self, cx: &mut Context) -> JsResult<Value> {
        if self.is_callable() { Ok(self) } else { Err(cx.throw_type_mismatch("function", self, None)) }
    }
}

impl Obj {
    /// <https://tc39.es/ecma262/#sec-getfunctionrealm>
    pub fn get_function_realm(mut self, cx: &mut Context) -> JsResult<RealmRef> {
        while let Some(target) = self.get_exotic().map_or(Ok(None), |exotic| exotic.get_target(cx, self))? {
            self = target;
        }
        let native = Value::from(self).downcast::<NativeFunction>().map(|native| native.realm);
        Ok(native.or(Value::from(self).downcast::<Closure>().map(|closure| closure.code.realm)).unwrap_or(cx.realm))
    }

    /// <https://tc39.es/ecma262/#sec-getprototypefromconstructor>
    pub fn get_prototype_from_constructor(self, cx: &mut Context, default: Intrinsic) -> JsResult<Obj> {
        match Value::from(self).get_cached(cx, cx.keys.prototype)?.as_object() {
            Some(prototype) => Ok(prototype),
            None => self.get_function_realm(cx).map(|realm| cx.get_realm_intrinsic(realm, default)),
        }
    }

    /// <https://tc39.es/ecma262/#sec-setfunctionname>
    pub fn set_function_name(self, cx: &mut Context, key: PropertyKey, prefix: &str) -> JsResult<()> {
        let mut name = StringBuilder::new();
        name.push_text(prefix);
        match key.as_symbol().map(|symbol| (symbol.description, symbol.is_private)) {
            Some((Some(description), is_private)) => {
                name.push_text(if is_private { "" } else { "[" });
                name.push_string(cx, description);
                name.push_text(if is_private { "" } else { "]" });
            }
            Some((None, _)) => {}
            None => key.to_value(cx).to_string(cx).map(|text| name.push_string(cx, text))?,
        }
        let name = Property::data(name.finish(cx)?, Attributes::CONFIGURABLE);
        self.define_or_throw(cx, cx.keys.name, name.into())
    }
}
