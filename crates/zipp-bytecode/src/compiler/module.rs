//! Modules. The VM creates the scope cell that holds a module's shared variables, and the module's
//! function closes over it. That function is compiled after linking, so an import is a read from a
//! known slot of the exporter's cell.
//!
//! The function is called twice: with `this` true to create its function declarations, then to run.

use super::{CompileOptions, check_private_names};
use crate::environment::{Environment, Storage, Variable};
use crate::{Body, Reg, SharedFunctionInfo};
use std::rc::Rc;
use zipp_syntax::ast::FunctionInfo;
use zipp_syntax::module::ModuleRecord;
use zipp_syntax::scope::{Binding, BindingKind};
use zipp_syntax::{Arena, ContextFlags, Goal, Parsed, Source};

pub struct ParsedModule {
    pub source: Rc<Source>,
    pub info: Rc<FunctionInfo>,
    pub record: Rc<ModuleRecord>,
}

/// Returns whether `binding` has a temporal dead zone, so that its slot starts empty.
pub fn has_tdz(binding: &Binding) -> bool {
    matches!(binding.kind, BindingKind::Let | BindingKind::Const)
}

impl ParsedModule {
    pub fn parse(source: Rc<Source>, options: CompileOptions) -> Parsed<ParsedModule> {
        let (info, record) = {
            let arena = Arena::new();
            let program = zipp_syntax::parse(&arena, &source, Goal::Module, options.parse)?;
            (program.function.info, program.module)
        };
        check_private_names(&source, &info, &None)?;
        Ok(ParsedModule { source, info, record: Rc::new(record) })
    }

    /// Creates the module's function. For each imported variable, `targets` has the exporter's slot and binding.
    pub fn create_shared_function_info(&self, targets: &[Option<(u32, Binding)>]) -> Rc<SharedFunctionInfo> {
        let variables = self.record.shared.iter().zip(targets).zip(0..).map(|((own, target), slot)| {
            let holder = target.map_or(*own, |target| target.1);
            Variable {
                name: own.name,
                kind: own.kind,
                storage: target.map_or(Storage::Slot(slot), |target| Storage::Import { cell: slot, slot: target.0 }),
                fixed: !holder.reassigned || holder.kind == BindingKind::Const,
                initialized_at: has_tdz(&holder).then_some(u32::MAX),
            }
        });
        let environment = Environment {
            parent: None,
            variables: variables.collect(),
            dynamic: None,
            depth: 1,
            level: 1,
            register: Reg::NONE,
        };
        Rc::new(SharedFunctionInfo {
            source: self.source.clone(),
            info: self.info.clone(),
            name: Box::default(),
            class: None,
            text: self.info.span,
            environment: Some(Rc::new(environment)),
            context_flags: ContextFlags::default(),
            body: Body::Source,
        })
    }
}
