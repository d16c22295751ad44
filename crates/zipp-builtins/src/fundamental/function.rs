//! <https://tc39.es/ecma262/#sec-function-objects>, and `eval`.

use zipp_syntax::ast::FunctionKind;
use zipp_vm::function::{Closure, NativeFunction};
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Function", 1, |cx, _, args| {
        create_dynamic_function(cx, args, "function", Intrinsic::FunctionPrototype)
    }),
    &[&[Prop::prototype(Intrinsic::FunctionPrototype)]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new("", 0, |_, _, _| Ok(Value::UNDEFINED)),
    &[&[
        create_restricted_property("arguments"),
        create_restricted_property("caller"),
        Prop::constructor(Intrinsic::Function),
        Prop::method("apply", 2, apply).with_builtin_id(BuiltinId::FunctionApply),
        Prop::method("bind", 1, bind).with_builtin_id(BuiltinId::FunctionBind),
        Prop::method("call", 1, |cx, this, args| cx.with_roots(&(), |cx| this.call(cx, args.get(0), args.get_rest(1))))
            .with_builtin_id(BuiltinId::FunctionCall),
        Prop::method("toString", 0, to_string),
        Prop::method("[Symbol.hasInstance]", 1, |cx, this, args| {
            args.get(0).ordinary_instance_of(cx, this).map(Value::from)
        })
        .with_builtin_id(BuiltinId::HasInstance)
        .with_attributes(Attributes::empty()),
    ]],
)
.with_parent(Intrinsic::ObjectPrototype);

pub(super) static EVAL: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new("eval", 1, |cx, _, args| cx.eval(args.get(0), None)).with_builtin_id(BuiltinId::Eval),
    &[],
);

pub(super) static THROW_TYPE_ERROR: IntrinsicSpec = IntrinsicSpec {
    base: Base::Custom(|cx, _| {
        let thrower = const { &NativeFn::new("", 0, throw_type_error) }.instantiate(cx, Default::default());
        thrower.restrict_attributes(cx, Attributes::HIDDEN);
        thrower
    }),
    ..IntrinsicSpec::object(&[])
};

const fn create_restricted_property(name: &'static str) -> Prop {
    Prop::lazy(name, |cx| {
        let thrower = cx.get_intrinsic(Intrinsic::ThrowTypeError).into();
        Property::accessor(cx, thrower, thrower, Attributes::empty()).value
    })
    .with_attributes(Attributes::CONFIGURABLE.union(Attributes::ACCESSOR))
}

/// Old programs read `caller` and `arguments` from sloppy functions, so those answer.
fn throw_type_error(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    if let Some(function) = this.downcast::<Closure>().filter(|closure| {
        closure.code.kind == FunctionKind::Plain && closure.code.is_constructor && !closure.code.shared.info.strict
    }) {
        return Ok(cx.get_legacy_property(function));
    }
    Err(cx.throw_type_error("'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions or the arguments objects for calls to them"))
}

/// <https://tc39.es/ecma262/#sec-createdynamicfunction>. `keyword` is, for one, `async function*`.
pub(crate) fn create_dynamic_function(
    cx: &mut Context,
    args: Args,
    keyword: &str,
    prototype: Intrinsic,
) -> JsResult<Value> {
    let (body, parameters) = args.split_last().map_or((None, &[][..]), |(body, parameters)| (Some(body), parameters));
    let mut text = StringBuilder::with_capacity(128);
    text.push_text(keyword);
    text.push_text(" anonymous(");
    for (index, parameter) in parameters.iter().enumerate() {
        text.push_text(if index > 0 { "," } else { "" });
        let parameter = parameter.to_string(cx)?;
        text.push_string(cx, parameter);
        text.check_length(cx)?;
    }
    text.push_text("\n)");
    let parameters_end = text.as_units().to_wtf8().len() as u32;
    text.push_text(" {\n");
    if let Some(body) = body {
        let body = body.to_string(cx)?;
        text.push_string(cx, body);
    }
    text.push_text("\n}");
    text.check_length(cx)?;
    let text = cx.intern_atom(text.as_units());
    let function = cx.create_dynamic_function(text, parameters_end)?;
    if let Some((target, object)) = args.get_new_target().zip(function.as_object()) {
        let prototype = target.get_prototype_from_constructor(cx, prototype)?;
        object.ordinary_set_prototype_of(cx, Some(prototype));
    }
    Ok(function)
}

fn apply(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    this.require_callable(cx)?;
    if args.get(1).is_nullish() {
        cx.with_roots(&(), |cx| this.call(cx, args.get(0), &[]))
    } else {
        this.apply(cx, args.get(0), args.get(1))
    }
}

/// <https://tc39.es/ecma262/#sec-function.prototype.tostring>
fn to_string(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let name = match this.downcast::<Closure>().map(|closure| closure.code) {
        Some(code) if !code.is_self_hosted() => {
            return Ok(Str::from_wtf8(cx, code.shared.source.slice(code.shared.text)).into());
        }
        Some(code) => code.get_name().into_owned(),
        None if this.is_callable() => {
            this.downcast::<NativeFunction>().map_or("", |native| native.definition.name).into()
        }
        None => return Err(cx.throw_type_error("Function.prototype.toString requires that 'this' be a Function")),
    };
    // Such names as RegExp's `$&` are not valid here.
    let is_valid = name.chars().all(|c| c.is_alphanumeric() || "_$[].".contains(c));
    Ok(cx.new_string(&format!("function {}() {{ [native code] }}", if is_valid { &name } else { "" })).into())
}

/// <https://tc39.es/ecma262/#sec-function.prototype.bind>
fn bind(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let Some(target) = this.as_object().filter(|_| this.is_callable()) else {
        return Err(cx.throw_type_error("Bind must be called on a function"));
    };
    let prototype = target.get_prototype_of(cx)?;
    let prefix = cx.keys.bound.as_atom().expect("it is a name");
    let fields = bound::BoundFunction::compute_length_and_name(cx, target, prefix, args.get_rest(1).len())?;
    Ok(bound::BoundFunction::create(cx, prototype, target, args.get(0), args.get_rest(1), fields).into())
}
