//! Modules that the host runs itself, such as CommonJS ones. The default export is a value, and the
//! other exports are its properties. They are known only once it has run, so until then any name
//! resolves, and is checked and bound afterwards.

use super::*;

#[derive(Default, Trace)]
pub(super) struct Hosted {
    /// What the index of a [`link::Target::Slot`] stands for, less one. Zero is the value itself.
    names: RefCell<Vec<Text>>,
    indexes: RefCell<HashMap<Text, u32>>,
    has_run: Cell<bool>,
    /// Whether it is a CommonJS module, as opposed to a built-in one.
    is_commonjs: bool,
    /// The imports to bind after the module has run.
    pending_imports: RefCell<Vec<PendingImport>>,
}

#[derive(Clone, Trace)]
struct PendingImport {
    /// The scope of the importing module.
    scope: Gc<Scope>,
    slot: u32,
    export_index: u32,
}

const WHOLE_VALUE: [&[u8]; 2] = [b"default", b"module.exports"];

impl Hosted {
    pub(super) fn new(is_commonjs: bool) -> Hosted {
        Hosted { is_commonjs, ..Hosted::default() }
    }

    pub(super) fn find_index(&self, name: &[u8]) -> Option<u32> {
        let known = WHOLE_VALUE.contains(&name).then_some(0).or_else(|| self.indexes.borrow().get(name).copied());
        known.or_else(|| {
            (!self.has_run.get()).then(|| {
                self.names.borrow_mut().push(name.into());
                let index = self.names.borrow().len() as u32;
                self.indexes.borrow_mut().insert(name.into(), index);
                index
            })
        })
    }

    pub(super) fn get_names(&self) -> Vec<Text> {
        let whole_value_names = WHOLE_VALUE[..1 + usize::from(self.is_commonjs)].iter().map(|&name| name.into());
        self.indexes.borrow().keys().cloned().chain(whole_value_names).collect()
    }
}

fn get_key(cx: &mut Context, hosted: &Hosted, index: u32) -> PropertyKey {
    cx.intern_wtf8(&hosted.names.borrow()[index as usize - 1]).into_key(cx)
}

pub(super) fn read(cx: &mut Context, module: ModuleRef, hosted: &Hosted, index: u32) -> JsResult<Value> {
    let value = module.get_scope().get(0);
    if index == 0 || value.is_nullish() {
        return Ok(if index == 0 { value } else { Value::UNDEFINED });
    }
    let key = get_key(cx, hosted, index);
    value.get(cx, key)
}

/// Fills an importer's slot, now or once the module has run.
pub(super) fn bind(
    cx: &mut Context,
    module: ModuleRef,
    hosted: &Hosted,
    to: (Gc<Scope>, u32),
    index: u32,
) -> JsResult<()> {
    if hosted.has_run.get() {
        Scope::set(to.0, to.1, read(cx, module, hosted, index)?);
    } else {
        hosted.pending_imports.borrow_mut().push(PendingImport { scope: to.0, slot: to.1, export_index: index });
        module.write_barrier();
    }
    Ok(())
}

pub(super) fn run(cx: &mut Context, module: ModuleRef, hosted: &Hosted) -> JsResult<()> {
    let value = (get_loader(cx)?.run)(cx, &module.name)?;
    Scope::set(module.get_scope(), 0, value);
    for index in 1..=hosted.names.borrow().len() as u32 {
        let key = get_key(cx, hosted, index);
        if !value.as_object().map_or(Ok(false), |object| object.has_property(cx, key))? {
            let name = key.to_display_string(cx);
            let module = &module.name;
            return Err(
                cx.throw_syntax_error(&format!("Named export '{name}' not found in the CommonJS module '{module}'"))
            );
        }
    }
    if let Some(object) = value.as_object() {
        for key in object.get_own_keys(cx)?.iter() {
            let Some(name) = key.as_string() else { continue };
            let key = name.into_key(cx);
            let name = name.to_wtf8(cx);
            // The attributes alone, so that nothing lazy is created.
            let is_hidden = object.get_named_attributes(key).is_some_and(|own| !own.contains(Attributes::ENUMERABLE));
            let is_builtin_name = [&b"length"[..], b"name", b"prototype", b"stack", b"message"].contains(&&*name);
            if !is_hidden || hosted.is_commonjs && !is_builtin_name {
                hosted.find_index(&name);
            }
        }
    }
    hosted.has_run.set(true);
    for namespace in module.namespaces.iter().filter_map(Cell::get) {
        namespace::populate_exports(cx, namespace);
    }
    // The list stays in `hosted`, which roots the scopes, while the getters of the exports run.
    let pending_imports = hosted.pending_imports.borrow().clone();
    for PendingImport { scope, slot, export_index } in pending_imports {
        bind(cx, module, hosted, (scope, slot), export_index)?;
    }
    hosted.pending_imports.take();
    Ok(())
}
