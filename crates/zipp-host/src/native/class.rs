//! Classes written in Rust. Each is created once for the engine, when it is first needed.

use super::*;
use zipp_vm::function::NativeCode;

pub struct Class {
    constructor: NativeFn,
    methods: &'static [&'static [Prop]],
    statics: &'static [Prop],
    /// The constructor that it extends.
    parent: Option<fn(&mut Context) -> Obj>,
    inspect: Option<NativeFn>,
}

impl Class {
    pub const fn new(
        name: &'static str,
        length: u8,
        construct: NativeCode,
        methods: &'static [&'static [Prop]],
    ) -> Class {
        Class {
            constructor: NativeFn::new_constructor(name, length, construct),
            methods,
            statics: &[],
            parent: None,
            inspect: None,
        }
    }

    /// A class whose instances only Rust makes.
    pub const fn without_constructor(name: &'static str, methods: &'static [&'static [Prop]]) -> Class {
        Class::new(
            name,
            0,
            |cx, _, _| {
                Err(throw_coded(cx, Intrinsic::TypeErrorPrototype, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor"))
            },
            methods,
        )
    }

    pub const fn with_statics(self, statics: &'static [Prop]) -> Class {
        Class { statics, ..self }
    }

    pub const fn with_parent(self, parent: fn(&mut Context) -> Obj) -> Class {
        Class { parent: Some(parent), ..self }
    }

    /// Adds a `util.inspect.custom` method.
    pub const fn with_inspect(self, code: NativeCode) -> Class {
        Class { inspect: Some(NativeFn::new("[nodejs.util.inspect.custom]", 2, code)), ..self }
    }

    pub fn get_constructor(&'static self, cx: &mut Context) -> Obj {
        self.get_prototype(cx);
        get_singleton(cx, &self.constructor.code).and_then(Value::as_object).expect("it is made with the prototype")
    }

    pub fn get_prototype(&'static self, cx: &mut Context) -> Obj {
        get_singleton(cx, &self.methods).and_then(Value::as_object).unwrap_or_else(|| {
            let (constructor, prototype) =
                (self.constructor.instantiate(cx, Default::default()), Obj::new_plain(cx, 0));
            if let Some(parent) = self.parent.map(|parent| parent(cx)) {
                let inherited = parent.peek_property(cx, cx.keys.prototype).and_then(|own| own.value.as_object());
                constructor.ordinary_set_prototype_of(cx, Some(parent));
                prototype.ordinary_set_prototype_of(cx, inherited);
            }
            constructor.init(cx, cx.keys.prototype, prototype, Attributes::WRITABLE);
            constructor.define_all(cx, &[self.statics]);
            prototype.define_all(cx, self.methods);
            prototype.init(cx, cx.keys.constructor, constructor, Attributes::HIDDEN);
            if let Some(inspect) = &self.inspect {
                let (key, method) = (zipp_console::get_custom_symbol(cx), inspect.instantiate(cx, Default::default()));
                prototype.init(cx, key, method, Attributes::HIDDEN);
            }
            set_singleton(cx, &self.constructor.code, constructor.into());
            set_singleton(cx, &self.methods, prototype.into());
            prototype
        })
    }

    pub fn create_instance<T: Data>(&'static self, cx: &mut Context, data: T) -> Gc<Instance<T>> {
        let prototype = self.get_prototype(cx);
        Instance::new(cx, prototype, data)
    }

    pub fn create_plain_instance(&'static self, cx: &mut Context) -> Obj {
        let prototype = self.get_prototype(cx);
        Obj::create(cx, Some(prototype))
    }

    /// The instance that a constructor's `new.target` asks for.
    pub fn construct<T: Data>(cx: &mut Context, args: Args, data: T) -> JsResult<Gc<Instance<T>>> {
        let prototype =
            args.require_new(cx, T::NAME)?.get_prototype_from_constructor(cx, Intrinsic::ObjectPrototype)?;
        Ok(Instance::new(cx, prototype, data))
    }

    /// For a constructor of ordinary objects, which old subclasses call with their own `this`.
    pub fn require_receiver(cx: &mut Context, this: Value, args: Args) -> JsResult<Obj> {
        match args.get_new_target() {
            Some(target) => target
                .get_prototype_from_constructor(cx, Intrinsic::ObjectPrototype)
                .map(|parent| Obj::create(cx, Some(parent))),
            None => this.to_object(cx),
        }
    }

    /// What a custom inspector returns to be shown as `Name { ... }` with these properties of `this`.
    pub fn format_instance(cx: &mut Context, this: Value, args: Args, names: &[&str]) -> JsResult<String> {
        let (formatted, options) = (Obj::new_plain(cx, names.len()), zipp_console::InspectOptions::get_current(cx)?);
        let constructor = this.get(cx, cx.keys.constructor)?;
        let placeholder =
            Value::from(cx.get_intrinsic(Intrinsic::Function)).call(cx, Value::UNDEFINED, &[])?.to_object(cx)?;
        let name = Property::data(constructor.get(cx, cx.keys.name)?, Attributes::CONFIGURABLE);
        placeholder.define_or_throw(cx, cx.keys.name, name.into())?;
        let prototype = placeholder.get(cx, cx.keys.prototype)?.as_object();
        formatted.ordinary_set_prototype_of(cx, prototype);
        names.iter().try_for_each(|&name| this.get(cx, name).and_then(|value| formatted.set(cx, name, value)))?;
        options.with_overrides(cx, args.get(1)).and_then(|options| zipp_console::inspect(cx, formatted.into(), options))
    }
}
