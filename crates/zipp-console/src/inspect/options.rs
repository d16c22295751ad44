//! The options of `util.inspect`, and the function itself.

use crate::style;
use std::cell::Cell;
use zipp_vm::*;

#[derive(Clone, Copy)]
pub struct InspectOptions {
    pub show_hidden: bool,
    /// Infinite if there is no limit, like the other numbers.
    pub depth: f64,
    pub colors: bool,
    pub custom_inspect: bool,
    pub show_proxy: bool,
    pub max_array_length: f64,
    pub max_string_length: f64,
    pub break_length: f64,
    /// A number of inner levels to join on a line, or a boolean.
    pub compact: Value,
    /// A boolean or a comparator.
    pub sorted: Value,
    /// A boolean, `"get"` or `"set"`.
    pub getters: Value,
    pub numeric_separator: bool,
    /// The caller's options object. Its unknown keys are forwarded to custom inspectors.
    pub user_options: Value,
}

const DEFAULTS: InspectOptions = InspectOptions {
    show_hidden: false,
    depth: 2.0,
    colors: false,
    custom_inspect: true,
    show_proxy: false,
    max_array_length: 100.0,
    max_string_length: 10000.0,
    break_length: 80.0,
    compact: Value::from_int32(3),
    sorted: Value::FALSE,
    getters: Value::FALSE,
    numeric_separator: false,
    user_options: Value::UNDEFINED,
};

enum Field<'a> {
    Flag(&'a mut bool),
    Limit(&'a mut f64),
    Any(&'a mut Value),
}

#[derive(Default, Trace)]
struct Shared {
    function: Cell<Option<Obj>>,
    defaults: Cell<Option<Obj>>,
    symbol: Cell<Option<PropertyKey>>,
}

impl InspectOptions {
    /// `util.inspect.defaultOptions`.
    pub fn get_current(cx: &mut Context) -> JsResult<Self> {
        let changed = cx.get_extension::<Shared>().defaults.get();
        changed.map_or(Ok(DEFAULTS), |changed| DEFAULTS.with_overrides(cx, changed.into()))
    }

    fn get_fields_mut(&mut self) -> [(&'static str, Field<'_>); 12] {
        use Field::*;
        [
            ("showHidden", Flag(&mut self.show_hidden)),
            ("depth", Limit(&mut self.depth)),
            ("colors", Flag(&mut self.colors)),
            ("customInspect", Flag(&mut self.custom_inspect)),
            ("showProxy", Flag(&mut self.show_proxy)),
            ("maxArrayLength", Limit(&mut self.max_array_length)),
            ("maxStringLength", Limit(&mut self.max_string_length)),
            ("breakLength", Limit(&mut self.break_length)),
            ("compact", Any(&mut self.compact)),
            ("sorted", Any(&mut self.sorted)),
            ("getters", Any(&mut self.getters)),
            ("numericSeparator", Flag(&mut self.numeric_separator)),
        ]
    }

    /// With the options that `overrides` has, if it is an object.
    pub fn with_overrides(mut self, cx: &mut Context, overrides: Value) -> JsResult<Self> {
        let Some(object) = overrides.as_object() else { return Ok(self) };
        self.user_options = overrides;
        for (name, field) in self.get_fields_mut() {
            match (object.get(cx, name)?, field) {
                (Value::UNDEFINED, _) => {}
                (value, Field::Flag(flag)) => *flag = value.to_boolean(),
                (Value::NULL, Field::Limit(limit)) => *limit = f64::INFINITY,
                (value, Field::Limit(limit)) => *limit = value.to_number(cx)?,
                (value, Field::Any(any)) => *any = value,
            }
        }
        Ok(self)
    }

    fn write_to(mut self, cx: &mut Context, object: Obj) -> JsResult<()> {
        self.get_fields_mut().into_iter().try_for_each(|(name, field)| match field {
            Field::Flag(flag) => object.set(cx, name, *flag),
            Field::Limit(limit) => object.set(cx, name, *limit),
            Field::Any(value) => object.set(cx, name, *value),
        })
    }

    /// The second argument of a custom inspector.
    pub(crate) fn to_object(self, cx: &mut Context) -> JsResult<Obj> {
        static STYLIZE: NativeFn = NativeFn::new("stylize", 2, |cx, _, args| {
            if args.get_captured(0) == Value::FALSE {
                return Ok(args.get(0));
            }
            let (text, name) = (args.get(0).to_string(cx)?.to_utf8(cx), args.get(1).to_display_string(cx));
            style::apply_color(cx, text, &name).map(|text| cx.new_string(&text).into())
        });
        let (object, stylize) =
            (Obj::new_plain(cx, 14), STYLIZE.instantiate(cx, [self.colors.into(), Value::UNDEFINED]));
        object.copy_data_properties(cx, self.user_options, &[])?;
        object.set(cx, "stylize", stylize)?;
        self.write_to(cx, object).map(|()| object)
    }
}

/// `util.inspect.custom`.
pub fn get_custom_symbol(cx: &mut Context) -> PropertyKey {
    let shared = cx.get_extension::<Shared>();
    shared.symbol.get().unwrap_or_else(|| {
        let (symbols, name) =
            (Value::from(cx.get_intrinsic(Intrinsic::Symbol)), cx.new_string("nodejs.util.inspect.custom"));
        let created = symbols.invoke(cx, "for", &[name.into()]);
        let registered = cx.catch_completion(created).ok().and_then(|created| created.ok()?.as_symbol());
        shared.symbol.set(registered.map(|symbol| symbol.into_key(cx)));
        registered.unwrap_or_else(|| Symbol::new(cx, Some(name))).into_key(cx)
    })
}

fn get_default_options(cx: &mut Context) -> JsResult<Value> {
    let shared = cx.get_extension::<Shared>();
    if shared.defaults.get().is_none() {
        let object = Obj::new_plain(cx, 12);
        DEFAULTS.write_to(cx, object)?;
        shared.defaults.set(Some(object));
    }
    Ok(shared.defaults.get().map_or(Value::UNDEFINED, Value::from))
}

/// `util.inspect`.
pub fn get_inspect_function(cx: &mut Context) -> Obj {
    static INSPECT: NativeFn = NativeFn::new("inspect", 2, |cx, _, args| {
        let mut options = InspectOptions::get_current(cx)?;
        options.show_hidden = args.get(1).as_bool().unwrap_or(options.show_hidden);
        options.depth =
            if args.get(2).is_null() { f64::INFINITY } else { args.get(2).as_number().unwrap_or(options.depth) };
        options.colors = args.get(3).as_bool().unwrap_or(options.colors);
        let options = options.with_overrides(cx, args.get(1))?;
        super::inspect(cx, args.get(0), options).and_then(|text| crate::format::to_string(cx, &text))
    });
    const PROPERTIES: &[Prop] = &[
        Prop::lazy("custom", |cx| get_custom_symbol(cx).to_compact_value()).with_attributes(Attributes::DEFAULT),
        Prop::lazy("colors", style::create_colors).with_attributes(Attributes::DEFAULT),
        Prop::lazy("styles", style::create_styles).with_attributes(Attributes::DEFAULT),
        Prop::accessor(
            "defaultOptions",
            |cx, _, _| get_default_options(cx),
            |cx, _, args| {
                get_default_options(cx)?
                    .to_object(cx)?
                    .copy_data_properties(cx, args.get(0), &[])
                    .map(|()| Value::UNDEFINED)
            },
        ),
    ];
    let shared = cx.get_extension::<Shared>();
    shared.function.get().unwrap_or_else(|| {
        let function = INSPECT.instantiate(cx, Default::default());
        function.define_all(cx, &[PROPERTIES]);
        shared.function.set(Some(function));
        function
    })
}
