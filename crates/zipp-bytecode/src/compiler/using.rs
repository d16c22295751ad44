//! `using` and `await using`. A block's resources are known from its text, so each has registers of its own.

use super::Compiler;
use super::assignment::Mode;
use super::control::THROWN;
use crate::*;
use zipp_syntax::ast::{DeclarationKind, Expr, Stmt, StmtKind};
use zipp_syntax::{Parsed, Span};

#[derive(Clone, Copy)]
pub(super) struct Resource {
    value: Reg,
    /// The dispose method. It is empty until the declaration runs, and `undefined` if the value is nullish.
    method: Reg,
    is_async: bool,
}

/// Returns the kind of each resource that `body` declares.
pub(super) fn collect_resource_declarations(body: &[Stmt]) -> Vec<DeclarationKind> {
    let declared = |statement: &Stmt| match statement.kind {
        StmtKind::Declaration(kind, declarators) if kind.is_using() => {
            Some(std::iter::repeat_n(kind, declarators.len()))
        }
        _ => None,
    };
    body.iter().filter_map(declared).flatten().collect()
}

impl<'a> Compiler<'_, 'a> {
    /// Compiles `body`, which acquires the resources in order, and disposes of them on every completion.
    pub(super) fn with_disposal(
        &mut self,
        kinds: &[DeclarationKind],
        body: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        if kinds.is_empty() {
            return body(self);
        }
        let last_first: Vec<Resource> = (kinds.iter().rev())
            .map(|&kind| Resource {
                value: self.emit_special(Special::Undefined),
                method: self.emit_special(Special::Empty),
                is_async: kind == DeclarationKind::AwaitUsing,
            })
            .collect();
        self.resources.extend(&last_first);
        self.with_cleanup(body, |c, token| {
            c.emit_dispose_resources(&last_first, token);
            Ok(())
        })
    }

    pub(super) fn emit_add_resource(&mut self, target: &Expr<'a>, value: Reg) -> Parsed<()> {
        let resource = self.resources.pop().expect("the block listed its resources");
        let method = self.allocate_temp();
        let found = self.new_label();
        if !resource.is_async {
            self.emit_if(Predicate::Object, true, value, |c| {
                let key = c.add_constant(Constant::Symbol(SymbolConstant::Dispose));
                c.get_named(method, value, key);
                c.emit_jump_if(Predicate::TypeOf(TypeName::Function), method, found);
                c.emit_runtime_effect(RuntimeOp::RequireCallable, [method], 0);
                c.emit_jump(found);
            });
        }
        self.emit_runtime(RuntimeOp::DisposeMethod, method, [value], resource.is_async.into());
        self.bind_label(found);
        self.emit_mov(resource.value, value);
        self.emit_mov(resource.method, method);
        self.bind_value(target, Mode::Initialize, value)
    }

    /// <https://tc39.es/proposal-explicit-resource-management/#sec-disposeresources>
    fn emit_dispose_resources(&mut self, resources: &[Resource], token: Reg) {
        let needs_await = self.emit_special(Special::False);
        let has_awaited = self.emit_special(Special::False);
        let result = self.allocate_temp();
        let may_await = resources.iter().any(|resource| resource.is_async);
        let settle = |c: &mut Self| {
            let end = c.new_label();
            c.emit_jump_unless(Predicate::Truthy, needs_await, end);
            c.emit_jump_if(Predicate::Truthy, has_awaited, end);
            c.load_undefined(needs_await);
            c.emit_await(needs_await, needs_await);
            c.bind_label(end);
        };
        for resource in resources {
            let next = self.new_label();
            self.emit_jump_if(Predicate::Is(Special::Empty), resource.method, next);
            self.emit_if(Predicate::Is(Special::Undefined), true, resource.method, |c| {
                if resource.is_async {
                    c.emit(Instr::LoadSpecial { dst: needs_await, value: Special::True });
                }
                c.emit_jump(next);
            });
            if may_await && !resource.is_async {
                settle(self);
            }
            let start = self.get_pc();
            self.compile_call(result, resource.method, resource.value, RegRange::EMPTY, Span::default());
            if resource.is_async {
                self.emit(Instr::LoadSpecial { dst: has_awaited, value: Special::True });
                self.emit_await(result, result);
            }
            self.emit_jump(next);
            self.emit_catch(start, self.get_pc(), result);
            let thrown = Reg(token.0 + 1);
            self.emit_if(Predicate::Truthy, false, token, |c| {
                c.emit_runtime(RuntimeOp::Suppress, result, [result, thrown], 0)
            });
            self.emit_mov(thrown, result);
            self.emit(Instr::LoadInt { dst: token, value: THROWN });
            self.bind_label(next);
        }
        if may_await {
            settle(self);
        }
    }
}
