//! `$262` and `print`: <https://github.com/tc39/test262/blob/main/INTERPRETING.md#host-defined-functions>

use crate::loader::esm::LOADER as FILES;
use crate::native::create_object_with;
use zipp_syntax::Source;
use zipp_vm::module::{Loaded, Loader, ModuleSource};
use zipp_vm::object::typed::Buffer;
use zipp_vm::*;

pub(crate) const GLOBALS: &[Prop] = &[
    Prop::method("print", 1, |cx, _, args| {
        let text = args.get(0).to_string(cx)?.to_utf8(cx);
        crate::output::print(cx, zipp_console::Stream::Out, format!("{text}\n").as_bytes()).map(|_| Value::UNDEFINED)
    }),
    Prop::lazy("$262", |cx| create_object_with(cx, &[HOST]).into()),
];

/// The suite asks for a module with a source phase under this name.
const SOURCE_MODULE: &str = "<module source>";

pub(crate) static LOADER: Loader = Loader {
    resolve: |cx, specifier, referrer| match specifier {
        SOURCE_MODULE => Ok(specifier.into()),
        _ => (FILES.resolve)(cx, specifier, referrer),
    },
    load: |cx, name, kind| {
        if name != SOURCE_MODULE {
            // No file of the suite is CommonJS.
            if kind.is_none() && name.ends_with(".js") {
                return crate::loader::source::read(cx, &crate::loader::esm::get_path(name), name).map(Loaded::Source);
            }
            return (FILES.load)(cx, name, kind);
        }
        let parent = cx.get_intrinsic(Intrinsic::AbstractModuleSourcePrototype);
        let prototype = Obj::create(cx, Some(parent));
        Ok(Loaded::Value(Instance::new(cx, prototype, ModuleSource("ModuleSource")).into()))
    },
    ..FILES
};

const HOST: &[Prop] = &[
    Prop::intrinsic("AbstractModuleSource", Intrinsic::AbstractModuleSource),
    Prop::lazy("agent", |cx| create_object_with(cx, &[crate::agent::METHODS]).into()),
    Prop::method("createRealm", 0, create_realm),
    Prop::method("detachArrayBuffer", 1, |cx, _, args| {
        let buffer = args.get(0).require_instance::<Buffer>(cx)?;
        Buffer::detach(cx, buffer);
        Ok(Value::NULL)
    }),
    Prop::method("evalScript", 1, |cx, _, args| {
        let text = args.get(0).to_string(cx)?.to_wtf8(cx);
        crate::loader::source::run_script(cx, &Source::from_wtf8("<script>", text, Default::default()))
    }),
    Prop::method("gc", 0, |cx, _, _| {
        cx.collect(Collection::Major);
        Ok(Value::UNDEFINED)
    }),
    Prop::lazy("global", |cx| cx.realm.get_global().into()),
    Prop::lazy("IsHTMLDDA", |cx| {
        let prototype = cx.get_intrinsic(Intrinsic::FunctionPrototype);
        let shape = Instance::<DocumentAll>::get_shape(cx, CellKind::Undetectable, Some(prototype));
        Instance::with_shape(cx, shape, DocumentAll).into()
    }),
];

fn create_realm(cx: &mut Context, _: Value, _: Args) -> JsResult<Value> {
    let realm = cx.new_realm();
    cx.with_realm(realm, |cx| realm.get_global().define_all(cx, &[GLOBALS]));
    realm.get_global().get(cx, "$262")
}

/// Passes for `undefined`, and returns `null` when it is called.
#[derive(Trace)]
struct DocumentAll;

impl Data for DocumentAll {
    const NAME: &'static str = "HTMLAllCollection";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&DocumentAll);
}

impl Exotic for DocumentAll {
    fn call(&self, _: &mut Context, _: Value, _: Args) -> JsResult<Value> {
        Ok(Value::NULL)
    }
}
