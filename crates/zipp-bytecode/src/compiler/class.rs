//! Class definitions. Private methods are installed on each instance, as fields that cannot be written.

use super::Compiler;
use super::literal::NameHint;
use super::variable::Resolved;
use crate::environment::{Storage, Variable};
use crate::*;
use std::rc::Rc;
use zipp_syntax::ast::{Class, ClassMember, ElementKind, FunctionInfo, FunctionKind, Key, Signature};
use zipp_syntax::{Name, Parsed, Span};

impl<'a> Compiler<'_, 'a> {
    pub(super) fn compile_class(&mut self, dst: Reg, class: &Class<'a>, hint: NameHint) -> Parsed<()> {
        let hint = class.name.map_or(hint, NameHint::Variable);
        let state = (!class.decorators.is_empty()).then(|| self.compile_decorators(class.decorators)).transpose()?;
        self.with_class_context(|c| {
            c.with_scope(class.scope, |c| {
                let heritage = match &class.heritage {
                    Some(heritage) => c.compile_operand(heritage, true)?,
                    None => c.emit_special(Special::Empty),
                };
                c.with_scope(class.body_scope, |c| c.compile_class_body(dst, class, hint, heritage, state))
            })
        })
    }

    fn compile_class_body(
        &mut self,
        dst: Reg,
        class: &Class<'a>,
        hint: NameHint,
        heritage: Reg,
        state: Option<Reg>,
    ) -> Parsed<()> {
        let prototype = self.allocate_temp();
        let value = self.allocate_temp();
        for binding in &self.function.scopes[class.body_scope].bindings {
            if self.get_name_text(binding.name)[0] == b'#' {
                let description = self.add_name(binding.name);
                self.emit_runtime(RuntimeOp::NewPrivateName, value, [], description);
                self.emit_initialize_variable(self.resolve_variable(binding.name, 0), value);
            }
        }
        self.set_position(class.span.start).emit_runtime(RuntimeOp::NewClassPrototype, prototype, [heritage], 0);
        self.compile_constructor(dst, class, hint, prototype)?;
        self.emit_runtime_effect(RuntimeOp::InitClass, [dst, prototype, heritage], 0);

        let home = |is_static| if is_static { dst } else { prototype };
        let outer =
            std::mem::replace(&mut self.class, if let NameHint::Variable(name) = hint { Some(name) } else { None });
        for member in class.members {
            self.with_temp_scope(|c| match *member {
                ClassMember::Method { key, kind, function, is_static } => {
                    c.define_method(home(is_static), key, kind, function, 0)
                }
                ClassMember::PrivateMethod { name, kind, function, is_static, variable } => {
                    c.compile_closure(value, function, NameHint::Text(kind, &c.get_name_text(name)), home(is_static));
                    c.emit_initialize_variable(c.resolve_variable(variable, 0), value);
                    Ok(())
                }
                ClassMember::Decorators(decorators, state) => c
                    .compile_decorators(decorators)
                    .map(|list| c.emit_initialize_variable(c.resolve_variable(state, 0), list)),
                ClassMember::AutoAccessor { key, storage, is_static, variables } => {
                    let storage = c.emit_read_internal(storage);
                    c.compile_auto_accessor(home(is_static), key, storage, variables)
                }
                ClassMember::FieldKey { key, variable } => c
                    .compile_key(Key::Computed(key))
                    .map(|key| c.emit_initialize_variable(c.resolve_variable(variable, 0), key)),
            })?;
        }
        self.class = outer;
        let metadata = (state.is_some() || !class.decorated.is_empty()).then(|| self.allocate_temp());
        if let Some(metadata) = metadata {
            self.emit_runtime(RuntimeOp::Metadata, metadata, [dst], 0);
            self.emit_decorate_elements(class.decorated, dst, prototype, metadata)?;
            if let Some(state) = state {
                self.emit_runtime_effect(RuntimeOp::Append, [state, metadata], 0);
            }
        }
        let original = state.map_or(dst, |state| {
            let original = self.emit_copy(dst);
            self.get_text(value, dst, b"name");
            self.emit_runtime(RuntimeOp::Decorate, dst, [state, value, dst], ElementKind::Class as u32);
            original
        });
        if let Some(metadata) = metadata {
            self.emit_runtime_effect(RuntimeOp::Metadata, [dst, metadata], 0);
        }
        if let Some(name) = class.name {
            self.emit_initialize_variable(self.resolve_variable(name, u32::MAX), dst);
        }
        if let Some(index) = class.static_initializer {
            self.with_home(Some(original), None, |c| c.compile_initializer(value, index))?;
            self.compile_call(value, value, dst, RegRange::EMPTY, Span::default());
        }
        if let Some(state) = state {
            self.emit_runtime_effect(RuntimeOp::RunInitializers, [state, dst], 0);
        }
        Ok(())
    }

    fn compile_constructor(&mut self, dst: Reg, class: &Class<'a>, hint: NameHint, prototype: Reg) -> Parsed<()> {
        let (info, body) = match class.constructor {
            Some(id) => (self.program.function.info.inner[id.0 as usize].clone(), Body::Source),
            None => (compile_default_constructor(class), Body::DefaultConstructor),
        };
        let fields = if class.instance_initializer.is_some() { Storage::Slot(1) } else { Storage::Absent };
        self.with_home(Some(prototype), Some(fields), |c| {
            if let Some(index) = class.instance_initializer {
                c.compile_initializer(dst, index)?;
                c.emit_initialize_variable(c.resolve_variable(Name::FIELDS, 0), dst);
            }
            let shared_info = c.create_shared_info(class.span, info, hint, body);
            c.emit_new_closure(dst, shared_info, hint);
            Ok(())
        })
    }

    /// Compiles the initializer at `index` eagerly, because it has no source text that could be parsed lazily.
    fn compile_initializer(&mut self, dst: Reg, index: usize) -> Parsed<()> {
        let function = &self.program.initializers[index];
        let mut shared_info =
            self.create_shared_info(function.info.span, function.info.clone(), NameHint::None, Body::Source);
        shared_info.body =
            Body::Compiled(Compiler::new(&shared_info, self.program, function, self.options).compile_function()?);
        self.emit_new_closure(dst, shared_info, NameHint::None);
        Ok(())
    }

    pub(super) fn emit_field_initialization(&mut self, this: Reg) {
        let resolved = self.resolve_variable(Name::FIELDS, 0);
        if let Resolved::Local { variable: Variable { storage: Storage::Slot(_), .. }, .. } = resolved {
            self.with_temp_scope(|c| {
                let initializer = c.emit_read_variable(resolved);
                c.compile_call(initializer, initializer, this, RegRange::EMPTY, Span::default());
            });
        }
    }
}

fn compile_default_constructor(class: &Class) -> Rc<FunctionInfo> {
    let kind = if class.heritage.is_some() { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor };
    Rc::new(FunctionInfo {
        signature: Signature::from_kind(kind),
        strict: true,
        span: class.span,
        parameters_start: class.span.start,
        length: 0,
        contains_eval: false,
        uses_home_object: false,
        free_names: [].into(),
        inner: [].into(),
    })
}
