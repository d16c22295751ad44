//! Decorators and auto-accessors.
//!
//! Each decorated element has a state array of receiver and decorator pairs, followed by the metadata object.
//! [`RuntimeOp::Decorate`] replaces its contents with the initializers that the decorators return or add.

use super::Compiler;
use crate::*;
use zipp_syntax::Parsed;
use zipp_syntax::ast::{Decorated, ElementKind, Expr, Key, MethodKind};

impl<'a> Compiler<'_, 'a> {
    pub(super) fn compile_decorators(&mut self, decorators: &[Expr<'a>]) -> Parsed<Reg> {
        let state = self.allocate_temp();
        self.emit_new_array(state, RegRange::EMPTY);
        for decorator in decorators {
            self.with_temp_scope(|c| {
                let (function, receiver) = c.compile_callee(decorator, false)?;
                for item in [receiver, function] {
                    c.emit_runtime_effect(RuntimeOp::Append, [state, item], 0);
                }
                Parsed::Ok(())
            })?;
        }
        Ok(state)
    }

    /// Defines the getter and setter of an auto-accessor, whose value is stored under the private name `storage`.
    pub(super) fn compile_auto_accessor(
        &mut self,
        home: Reg,
        key: Key<'a>,
        storage: Reg,
        variables: Option<[zipp_syntax::Name; 2]>,
    ) -> Parsed<()> {
        let key = self.compile_key(key)?;
        let function = self.allocate_temp();
        for (index, kind) in [MethodKind::Getter, MethodKind::Setter].into_iter().enumerate() {
            self.emit_runtime(RuntimeOp::AutoAccessor, function, [storage], kind as u32);
            self.emit_runtime_effect(RuntimeOp::SetFunctionName, [function, key], kind as u32);
            match variables {
                Some(variables) => self.emit_initialize_variable(self.resolve_variable(variables[index], 0), function),
                None => self.emit_runtime_effect(RuntimeOp::DefineMethod, [home, key, function], kind as u32),
            }
        }
        Ok(())
    }

    /// Applies the decorators of methods before those of fields, and static ones first.
    pub(super) fn emit_decorate_elements(
        &mut self,
        elements: &[Decorated<'a>],
        class: Reg,
        prototype: Reg,
        metadata: Reg,
    ) -> Parsed<()> {
        let mut elements = elements.to_vec();
        elements.sort_by_key(|element| (element.kind == ElementKind::Field, !element.is_static));
        for element in elements.iter() {
            self.with_temp_scope(|c| {
                c.emit_decorate(element, if element.is_static { class } else { prototype }, metadata)
            })?;
        }
        Ok(())
    }

    fn emit_decorate(&mut self, element: &Decorated<'a>, home: Reg, metadata: Reg) -> Parsed<()> {
        let state = self.emit_read_internal(element.state);
        let key = self.compile_key(element.key)?;
        let subject = self.allocate_temp();
        self.emit_runtime_effect(RuntimeOp::Append, [state, metadata], 0);
        if let Key::Private(_) = element.key {
            let functions = self.allocate_temps(element.functions.len());
            for (dst, &variable) in functions.iter().zip(element.functions) {
                self.emit_load_variable(dst, self.resolve_variable(variable, 0));
            }
            self.emit_new_array(subject, functions);
        } else {
            self.emit_mov(subject, home);
        }
        self.emit_runtime_effect(
            RuntimeOp::Decorate,
            [state, key, subject],
            element.kind as u32 | if element.is_static { STATIC } else { 0 },
        );
        for (&variable, index) in element.functions.iter().zip(0..) {
            let index = self.emit_int(index);
            let function = self.allocate_temp();
            self.get_keyed(FeedbackSlotKind::Get, function, subject, index);
            self.emit_initialize_variable(self.resolve_variable(variable, 0), function);
        }
        Ok(())
    }
}
