//! The shared implementation of the constructors that take locales and options.

use std::cell::RefCell;
use std::rc::Rc;
use zipp_vm::*;

pub trait Service: Sized + 'static {
    const NAME: &'static str;
    /// The constructor and the prototype.
    const INTRINSICS: [Intrinsic; 2];

    fn get_specs() -> &'static [IntrinsicSpec; 2];

    fn require_instance(cx: &mut Context, this: Value) -> JsResult<Gc<Instance<Slots<Self>>>> {
        this.require_instance(cx)
    }
}

pub struct Slots<T> {
    service: T,
    /// Its `format` or `compare`, once that has been read.
    bound: Slot<Value>,
}

impl<T> std::ops::Deref for Slots<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.service
    }
}

// SAFETY: the wrapped Rust value references no cell.
unsafe impl<T> Trace for Slots<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.bound.trace(tracer);
    }
}

impl<T: Service> Data for Slots<T> {
    const NAME: &'static str = T::NAME;
}

/// Runs a method. The object must outlive it, since what the service owns in Rust's heap dies with it.
pub fn with<T: Service>(
    cx: &mut Context,
    this: Value,
    run: impl FnOnce(&mut Context, &T) -> JsResult<Value>,
) -> JsResult<Value> {
    let object = T::require_instance(cx, this)?;
    let result = run(cx, &object);
    zipp_heap::keep_alive(object);
    result
}

/// Holds a realm's fallback symbol.
pub static STATE: IntrinsicSpec = IntrinsicSpec::object(&[&[Prop::lazy("value", |cx| {
    let description = cx.new_string("IntlLegacyConstructedSymbol");
    Symbol::new(cx, Some(description)).into()
})]]);

/// The behaviour of a call without `new`.
#[derive(PartialEq, Eq)]
pub enum Call {
    Throws,
    Constructs,
    /// <https://tc39.es/ecma402/#legacy-constructor>
    Chains,
}

fn get_fallback_key<T: Service>(cx: &mut Context, this: Value) -> JsResult<Option<PropertyKey>> {
    let constructor = cx.get_intrinsic(T::INTRINSICS[0]).into();
    if !this.ordinary_instance_of(cx, constructor)? {
        return Ok(None);
    }
    cx.get_intrinsic(Intrinsic::IntlState).get(cx, cx.keys.value)?.to_property_key(cx).map(Some)
}

/// The receiver, or what a call without `new` left in it.
pub fn unwrap_legacy_receiver<T: Service>(cx: &mut Context, this: Value) -> JsResult<Value> {
    if this.as_instance::<Slots<T>>().is_some() {
        return Ok(this);
    }
    get_fallback_key::<T>(cx, this)?.map_or(Ok(this), |key| this.get(cx, key))
}

pub type Create<T> = fn(&mut Context, Value, Value) -> JsResult<T>;

pub fn construct<T: Service>(
    cx: &mut Context,
    this: Value,
    args: Args,
    call: Call,
    create: Create<T>,
) -> JsResult<Value> {
    let target = if call == Call::Throws {
        args.require_new(cx, T::NAME)?
    } else {
        args.get_new_target().unwrap_or(args.get_callee())
    };
    let prototype = target.get_prototype_from_constructor(cx, T::INTRINSICS[1])?;
    let service = create(cx, args.get(0), args.get(1))?;
    let object = Instance::new(cx, prototype, Slots { service, bound: Slot::new(Value::UNDEFINED) });
    if let Some(receiver) = this.as_object().filter(|_| call == Call::Chains && args.get_new_target().is_none())
        && let Some(key) = get_fallback_key::<T>(cx, this)?
    {
        return receiver.define_or_throw(cx, key, Property::data(object, Attributes::empty()).into()).map(|()| this);
    }
    Ok(object.into())
}

/// The one function that captures this object.
pub fn get_bound_function<T: Service>(cx: &mut Context, this: Value, function: &'static NativeFn) -> JsResult<Value> {
    let object = T::require_instance(cx, this)?;
    if object.bound.get().is_undefined() {
        object.bound.set(object, function.instantiate(cx, [this, Value::UNDEFINED]).into());
    }
    Ok(object.bound.get())
}

/// Describes a service, which has the functions `new` and `describe`.
macro_rules! service {
    ($type:ident $prototype:ident $length:literal $call:ident [$($member:expr),* $(,)?]) => {
        impl Service for $type {
            const NAME: &'static str = concat!("Intl.", stringify!($type));
            const INTRINSICS: [Intrinsic; 2] = [Intrinsic::$type, Intrinsic::$prototype];

            fn get_specs() -> &'static [IntrinsicSpec; 2] {
                static SPECS: [IntrinsicSpec; 2] = [
                    IntrinsicSpec::function(
                        NativeFn::new_constructor(stringify!($type), $length, |cx, this, args| {
                            construct(cx, this, args, Call::$call, $type::new)
                        }),
                        &[&[Prop::prototype(Intrinsic::$prototype), crate::locale::SUPPORTED_LOCALES_OF]],
                    ),
                    IntrinsicSpec::object(&[&[
                        Prop::constructor(Intrinsic::$type),
                        Prop::method("resolvedOptions", 0, |cx, this, _| {
                            let this = if Call::$call == Call::Chains { unwrap_legacy_receiver::<$type>(cx, this)? } else { this };
                            with(cx, this, |cx, service: &$type| Ok(service.get_resolved_options(ObjectBuilder::new(cx)).finish()))
                        }),
                        $($member,)*
                        Prop::tag($type::NAME),
                    ]]),
                ];
                &SPECS
            }
        }
    };
}
pub(crate) use service;

/// A cache of the services that the `toLocale…` methods created most recently, each with its locale and variant.
struct Recent<T>(RefCell<Vec<(Value, u8, Rc<T>)>>);

const RECENT_LIMIT: usize = 16;

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Recent(RefCell::default())
    }
}

// SAFETY: the cached services reference no cell.
unsafe impl<T> Trace for Recent<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.borrow().iter().for_each(|entry| entry.0.trace(tracer));
    }
}

/// Makes a service, or finds one if reading the arguments can run no user code.
#[inline]
pub fn cached<T: 'static>(
    cx: &mut Context,
    [locales, options]: [Value; 2],
    variant: u8,
    create: impl FnOnce(&mut Context, Value, Value) -> JsResult<T>,
) -> JsResult<Rc<T>> {
    if !options.is_undefined() || !(locales.is_undefined() || locales.is_string()) {
        return create(cx, locales, options).map(Rc::new);
    }
    let (key, recent) =
        (locales.as_string().map_or(locales, |tag| tag.intern(cx).into()), cx.get_extension::<Recent<T>>());
    if let Some(found) = recent.0.borrow().iter().find(|entry| (entry.0, entry.1) == (key, variant)) {
        return Ok(found.2.clone());
    }
    let (service, mut recent) = (Rc::new(create(cx, locales, options)?), recent.0.borrow_mut());
    recent.truncate(RECENT_LIMIT - 1);
    recent.insert(0, (key, variant, service.clone()));
    Ok(service)
}

/// A property's value, or nothing to leave the property out.
pub trait Field {
    fn into_field_value(self, cx: &mut Context) -> Option<Value>;
}

impl Field for &str {
    fn into_field_value(self, cx: &mut Context) -> Option<Value> {
        Some(cx.new_string(self).into())
    }
}

impl<T: Field> Field for Option<T> {
    fn into_field_value(self, cx: &mut Context) -> Option<Value> {
        self?.into_field_value(cx)
    }
}

macro_rules! plain_fields {
    ($($type:ty)*) => {$(
        impl Field for $type {
            fn into_field_value(self, _: &mut Context) -> Option<Value> {
                Some(self.into())
            }
        }
    )*};
}
plain_fields!(Value bool i32 usize);

/// Builds a plain object.
pub struct ObjectBuilder<'a> {
    pub cx: &'a mut Context,
    object: Obj,
}

impl<'a> ObjectBuilder<'a> {
    pub fn new(cx: &'a mut Context) -> Self {
        ObjectBuilder { object: Obj::new_plain(cx, 4), cx }
    }

    pub fn set(self, name: &str, field: impl Field) -> Self {
        field.into_field_value(self.cx).inspect(|&value| self.object.init(self.cx, name, value, Attributes::DEFAULT));
        self
    }

    pub fn finish(self) -> Value {
        self.object.into()
    }
}

pub fn create_string_array(cx: &mut Context, texts: impl IntoIterator<Item: AsRef<str>>) -> Value {
    let mut list = ValueList::new();
    for text in texts {
        let text = cx.new_string(text.as_ref());
        list.push(cx, text);
    }
    object::Array::from_list(cx, list).into()
}

pub const WIDTHS: &[&str] = &["long", "short", "narrow"];

pub fn throw_missing_data(cx: &mut Context) -> Abrupt {
    cx.throw_range_error("There is no data for this locale")
}

/// The receiver of a method of strings.
#[inline]
pub fn this_string(cx: &mut Context, this: Value) -> JsResult<Str> {
    if this.is_nullish() {
        Err(cx.throw_type_error("A method of String called on null or undefined"))
    } else {
        this.to_string(cx)
    }
}
