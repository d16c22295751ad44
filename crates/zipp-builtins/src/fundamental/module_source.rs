//! <https://tc39.es/proposal-source-phase-imports/#sec-module-source-objects>

use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("AbstractModuleSource", 0, |cx, _, _| {
        Err(cx.throw_type_error("AbstractModuleSource is abstract"))
    }),
    &[&[Prop::prototype(Intrinsic::AbstractModuleSourcePrototype)]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::constructor(Intrinsic::AbstractModuleSource),
    Prop::getter("[Symbol.toStringTag]", |cx, this, _| {
        Ok(this.as_instance::<module::ModuleSource>().map_or(Value::UNDEFINED, |source| cx.new_string(source.0).into()))
    }),
]]);
