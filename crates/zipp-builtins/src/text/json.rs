//! <https://tc39.es/ecma262/#sec-json-object>

use zipp_json::RawJson;
use zipp_vm::*;

pub(super) static NAMESPACE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("parse", 2, parse),
    Prop::method("stringify", 3, stringify),
    Prop::method("rawJSON", 1, raw_json),
    Prop::method("isRawJSON", 1, |_, _, args| Ok(args.get(0).as_instance::<RawJson>().is_some().into())),
    Prop::tag("JSON"),
]]);

pub(crate) fn parse(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let text = args.get(0).to_string(cx)?;
    let reviver = args.get(1);
    if reviver.is_callable() { zipp_json::parse_and_revive(cx, text, reviver) } else { zipp_json::parse(cx, text) }
}

fn stringify(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    Ok(zipp_json::stringify(cx, args.get(0), args.get(1), args.get(2))?.map_or(Value::UNDEFINED, Value::from))
}

/// <https://tc39.es/ecma262/#sec-json.rawjson>
fn raw_json(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let text = args.get(0).to_string(cx)?;
    if zipp_json::parse(cx, text)?.is_object()
        || text.to_flat(cx).as_units().get_trimmed_range(true, true).len() != text.len()
    {
        return Err(cx.throw_syntax_error("Invalid value for JSON.rawJSON"));
    }
    let shape = Instance::<RawJson>::get_shape(cx, CellKind::Instance, None);
    let raw = Obj::from(Instance::with_shape(cx, shape, RawJson { text }));
    raw.init(cx, "rawJSON", text, Attributes::ENUMERABLE);
    raw.prevent_extensions(cx).map(|_| raw.into())
}
