//! `import()` and `import.meta`.

use super::*;
use crate::job::{Continuation, Outcome};
use crate::object::Array;
use crate::promise::{Promise, PromiseRef, from_stored_value};

pub(crate) fn get_import_meta(cx: &mut Context, referrer: Value) -> Value {
    let module: ModuleRef = referrer.downcast().expect("only a module has import.meta");
    let meta = module.meta.get().unwrap_or_else(|| {
        let meta = Obj::create(cx, None);
        if let Some(loader) = cx.get_extension::<Registry>().loader.get() {
            (loader.describe)(cx, &module.name, meta);
        }
        meta
    });
    module.meta.set(Some(meta));
    module.write_barrier();
    meta.into()
}

/// The name of the innermost running script or module. A script's referrer is its name.
fn get_active_name(cx: &mut Context) -> Option<String> {
    let mut referrer = Value::UNDEFINED;
    cx.walk_frames(&mut |code, _| {
        referrer = code.referrer;
        referrer.is_undefined()
    });
    let module = referrer.downcast::<Foreign<Module>>();
    module.map(|module| module.name.clone()).or_else(|| Some(referrer.as_string()?.to_utf8(cx)))
}

fn parse_attributes(cx: &mut Context, options: Value) -> JsResult<Vec<(Text, Text)>> {
    let optional_object = |cx: &mut Context, value: Value| match value.as_object() {
        None if !value.is_undefined() => {
            Err(cx.throw_type_error("The options and attributes of import() must be objects"))
        }
        object => Ok(object),
    };
    let with = optional_object(cx, options)?.map_or(Ok(Value::UNDEFINED), |options| options.get(cx, "with"))?;
    let Some(with) = optional_object(cx, with)? else { return Ok(Vec::new()) };
    let mut attributes = Vec::new();
    for key in with.get_own_keys(cx)?.iter().filter(|key| key.as_symbol().is_none()) {
        let name = key.to_string(cx)?;
        let key = key.to_property_key(cx)?;
        if with.get_own_property(cx, key)?.is_some_and(Property::is_enumerable) {
            let value = with
                .get(cx, key)?
                .as_string()
                .ok_or_else(|| cx.throw_type_error("Import attribute value must be a string"))?;
            attributes.push((name.to_wtf8(cx).into(), value.to_wtf8(cx).into()));
        }
    }
    find_unsupported_attribute(&attributes).map_or(Ok(attributes), |message| Err(cx.throw_type_error(&message)))
}

/// `import(specifier)`, in the current realm.
pub fn import(cx: &mut Context, specifier: Str) -> JsResult<PromiseRef> {
    dynamic_import(cx, specifier.into(), Value::UNDEFINED, Phase::Evaluation).map(from_stored_value)
}

/// <https://tc39.es/ecma262/#sec-evaluate-import-call>
pub(crate) fn dynamic_import(cx: &mut Context, specifier: Value, options: Value, phase: Phase) -> JsResult<Value> {
    let promise = Promise::create(cx, None);
    let result = specifier.to_string(cx).and_then(|specifier| {
        let specifier = specifier.to_utf8(cx);
        let attributes = parse_attributes(cx, options)?;
        let referrer = get_active_name(cx);
        let module = fetch(cx, &specifier, &attributes, referrer.as_deref())?;
        let is_missing = phase == Phase::Source && module.get_source_object().is_none();
        if is_missing { Err(cx.throw_syntax_error(&format_missing_source_error(module))) } else { Ok(module) }
    });
    match cx.catch_completion(result)? {
        Ok(module) if phase == Phase::Source => {
            let source = namespace::get_namespace(cx, module, phase);
            Promise::resolve(cx, promise, Ok(source.into()))?
        }
        Ok(module) => cx.enqueue(
            Continuation::new(start_evaluation, &[promise.into(), module.into()]),
            Ok((phase == Phase::Defer).into()),
        ),
        Err(error) => Promise::settle(cx, promise, Err(error)),
    }
    Ok(promise.into())
}

fn start_evaluation(cx: &mut Context, [promise, module, _]: [Value; 3], is_deferred: Outcome) -> JsResult<()> {
    let (module, is_deferred): (ModuleRef, _) =
        (module.downcast().expect("the job holds a module"), is_deferred == Ok(Value::TRUE));
    let linked = cx.with_realm(module.realm, |cx| link::link(cx, module));
    if let Err(error) = cx.catch_completion(linked)? {
        return Promise::resolve(cx, from_stored_value(promise), Err(error));
    }
    let namespace = namespace::get_namespace(cx, module, if is_deferred { Phase::Defer } else { Phase::Evaluation });
    let needed = if is_deferred { evaluate::gather_async_dependencies(module) } else { vec![module] };
    if needed.is_empty() {
        return Promise::resolve(cx, from_stored_value(promise), Ok(namespace.into()));
    }
    // It has an element for each evaluation that has yet to end, until one fails.
    let unfinished = Array::from_values(cx, &vec![Value::TRUE; needed.len()]);
    let then = Continuation::new(complete_import, &[promise, namespace.into(), unfinished.into()]);
    for module in needed {
        // A module's body lets itself collect, so this only has to keep the values.
        let evaluation = cx.with_roots(&then, |cx| cx.with_gc_deferred(|cx| evaluate::evaluate(cx, module)))?;
        Promise::subscribe(cx, evaluation, then);
    }
    Ok(())
}

fn complete_import(cx: &mut Context, [promise, namespace, unfinished]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let unfinished = unfinished.as_object().expect("the job holds an array");
    let count = unfinished.get_array_like_length(cx)? as u32;
    let left = if outcome.is_ok() { count.saturating_sub(1) } else { 0 };
    unfinished.resize(cx, left);
    if count > 0 && left == 0 {
        Promise::resolve(cx, from_stored_value(promise), outcome.map(|_| namespace))
    } else {
        Ok(())
    }
}
