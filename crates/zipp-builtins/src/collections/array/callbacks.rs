//! The methods that call back for each element, of arrays and typed arrays alike.
//!
//! They are JavaScript, so that the optimizer can inline them and their callbacks. Each is compiled
//! when it is first touched, and refers to no global: all it needs is passed in as natives.

use zipp_vm::function::BuiltinId;
use zipp_vm::object::Array;
use zipp_vm::*;

/// What differs between arrays and typed arrays.
pub(crate) struct Variant {
    /// Declares `list` and `length`.
    pub prologue: &'static str,
    /// Whether `list` has an element at `index`.
    pub is_present: &'static str,
    pub map: &'static str,
    pub filter: &'static str,
    pub natives: &'static [NativeFn],
}

macro_rules! callback_method {
    ($flavor:expr, $name:literal) => {
        Prop::lazy($name, |cx| $flavor.compile(cx, $name))
    };
}
pub(crate) use callback_method;

/// Where no script has seen `result` and arrays inherit no elements, assigning is the same as defining.
pub(super) static ARRAY: Variant = Variant {
    prologue: "let list = this;
        if (typeof list !== 'object' || list === null) list = toObject(list, 'NAME');
        let length = list.length;
        if (typeof length !== 'number' || (length | 0) !== length || length < 0) length = toLength(length);",
    is_present: "index in list",
    map: "const custom = species(list), result = create(custom, length);
        UPWARD if (PRESENT) {
            const value = list[index], mapped = CALL;
            if (custom === void 0 && inheritsNothing()) result[index] = mapped; else define(result, index, mapped);
        }
        return result;",
    filter: "const custom = species(list), result = custom === void 0 ? [] : create(custom, 0);
        let count = 0;
        UPWARD if (PRESENT) {
            const value = list[index];
            if (!CALL) continue;
            if (custom === void 0 && inheritsNothing()) result[count] = value; else define(result, count, value);
            count++;
        }
        return result;",
    natives: &[
        NativeFn::new("toObject", 2, |cx, _, args| {
            let method = args.get(1).to_display_string(cx);
            super::box_receiver(cx, args.get(0), &method).map(Value::from)
        }),
        NativeFn::new("toLength", 1, |cx, _, args| args.get(0).to_length(cx).map(Value::from)),
        NativeFn::new("species", 1, |cx, _, args| {
            args.get(0).to_object(cx).and_then(|list| super::get_species(cx, list)).map(Option::unwrap_or_default)
        })
        .with_builtin_id(BuiltinId::ArraySpecies),
        NativeFn::new("create", 2, |cx, _, args| {
            let length = args.get(1).to_length(cx)?;
            super::create(cx, Some(args.get(0)).filter(|custom| custom.is_object()), length).map(Value::from)
        })
        .with_builtin_id(BuiltinId::ArrayCreate),
        NativeFn::new("inheritsNothing", 0, |cx, _, _| Ok(cx.no_elements.arrays.is_valid().into()))
            .with_builtin_id(BuiltinId::ArrayPrototypesHaveNoElements),
        NativeFn::new("define", 3, |cx, _, args| {
            let key = args.get(1).to_property_key(cx)?;
            args.get(0).to_object(cx)?.create_data_property(cx, key, args.get(2)).map(|()| Value::UNDEFINED)
        }),
    ],
};

static COMMON: [NativeFn; 4] = [
    NativeFn::new("requireCallable", 1, |cx, _, args| args.get(0).require_callable(cx)),
    NativeFn::new("call", 2, |cx, _, args| args.get(0).call(cx, args.get(1), args.get_rest(2))),
    NativeFn::new("emptyReduce", 0, |cx, _, _| Err(cx.throw_type_error("Reduce of empty array with no initial value"))),
    NativeFn::new("append", 2, |cx, _, args| {
        let list = args.get(0).as_object().unwrap_or_else(|| Array::from_values(cx, &[]));
        list.push(cx, args.get(1)).map(|()| list.into())
    }),
];

impl Variant {
    pub fn compile(&self, cx: &mut Context, name: &str) -> Value {
        let walk = if name.contains("Last") || name.contains("Right") { "DOWNWARD" } else { "UPWARD" };
        let body = match name {
            "forEach" => "UPWARD if (PRESENT) { const value = list[index]; CALL; }",
            "some" => "UPWARD if (PRESENT) { const value = list[index]; if (CALL) return true; } return false;",
            "every" => "UPWARD if (PRESENT) { const value = list[index]; if (!CALL) return false; } return true;",
            "find" | "findLast" => "WALK { const value = list[index]; if (CALL) return value; }",
            "findIndex" | "findLastIndex" => "WALK { const value = list[index]; if (CALL) return index; } return -1;",
            "map" => self.map,
            "filter" => self.filter,
            _ => {
                "let total = second, started = second !== void 0 || arguments.length > 1;
                WALK if (PRESENT) {
                    total = started ? callback(total, list[index], index, list) : list[index];
                    started = true;
                }
                return started ? total : emptyReduce();"
            }
        };
        let template = format!(
            "return {{ NAME(callback, second = void 0) {{
                {}
                if (typeof callback !== 'function') requireCallable(callback);
                {body}
            }} }}.NAME;",
            self.prologue
        );
        let expansions = [
            ("NAME", name),
            ("WALK", walk),
            ("UPWARD", "for (let index = 0; index < length; index++)"),
            ("DOWNWARD", "for (let index = length - 1; index >= 0; index--)"),
            ("PRESENT", self.is_present),
            ("CALL", "(second === void 0 ? callback(value, index, list) : call(callback, second, value, index, list))"),
        ];
        let text = expansions.iter().fold(template, |text, (word, expansion)| text.replace(word, expansion));
        cx.compile_self_hosted(&text, COMMON.iter().chain(self.natives))
    }
}
