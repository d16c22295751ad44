//! Statements.

use super::Compiler;
use super::assignment::Mode;
use super::control::{Control, Exit};
use super::emit::Label;
use super::expression::as_exact_int32;
use super::literal::NameHint;
use super::using::collect_resource_declarations;
use crate::*;
use zipp_syntax::ast::{Block, DeclarationKind, Declarator, ExprKind, For, Stmt, StmtKind, Switch, Try};
use zipp_syntax::{Name, Parsed, Span};

const MIN_JUMP_TABLE_CASES: usize = 4;
const MAX_TABLE_ENTRIES_PER_CASE: usize = 32;

impl<'a> Compiler<'_, 'a> {
    pub(super) fn compile_statements(&mut self, body: &[Stmt<'a>]) -> Parsed<()> {
        self.with_disposal(&collect_resource_declarations(body), |c| {
            for statement in body.iter() {
                c.compile_statement(statement)?;
            }
            Ok(())
        })
    }

    fn compile_block(&mut self, block: Block<'a>) -> Parsed<()> {
        self.with_scope(block.scope, |c| c.compile_statements(block.body))
    }

    fn reset_completion(&mut self) {
        if let Some(completion) = self.completion {
            self.load_undefined(completion);
        }
    }

    pub(super) fn compile_statement(&mut self, statement: &Stmt<'a>) -> Parsed<()> {
        use StmtKind::*;
        self.set_position(statement.position).check_stack()?;
        if matches!(statement.kind, If(..) | For(_) | DoWhile(_) | ForEach(_) | Switch(_) | Try(_) | With(..)) {
            self.reset_completion();
        }
        let first_free = self.out.next_register;
        match statement.kind {
            Empty => {}
            Expr(expr) => match self.completion {
                Some(completion) => self.compile_value(expr).map(|value| self.emit_mov(completion, value))?,
                None => self.compile_for_effect(expr)?,
            },
            Declaration(kind, declarators) => {
                for d in declarators.iter() {
                    self.compile_declarator(kind, d)?;
                }
            }
            Function(name, id) => self.hoist_block_function(name, id),
            Class(class) => {
                let value = self.allocate_temp();
                self.compile_class(value, class, NameHint::None)?;
                if let Some(name) = class.name {
                    self.emit_initialize_variable(self.resolve_variable(name, u32::MAX), value);
                }
            }
            Block(block) => self.compile_block(block)?,
            If(..) => self.compile_if_statement(statement)?,
            For(node) => match node.scope {
                Some(scope) => self.with_scope(scope, |c| {
                    c.with_disposal(&collect_resource_declarations(node.init.as_slice()), |c| {
                        c.compile_for_statement(node)
                    })
                })?,
                None => self.compile_for_statement(node)?,
            },
            DoWhile(node) => self.compile_breakable_loop(|c, end| {
                c.emit_loop(node.suspends, |c| {
                    c.compile_loop_body(&node.body)?;
                    if let Some(test) = &node.test {
                        c.compile_branch(test, false, end)?;
                    }
                    Ok(())
                })
            })?,
            ForEach(node) => self.compile_for_each(node)?,
            Switch(node) => self.compile_switch_statement(node)?,
            Try(node) => self.try_statement(node)?,
            With(scope, object, body) => {
                let value = self.compile_value(object)?;
                let object = self.allocate_temp();
                self.emit_runtime(RuntimeOp::ToObject, object, [value], 0);
                self.with_scope(scope, |c| {
                    c.emit_initialize_variable(c.resolve_variable(Name::OBJECT, 0), object);
                    c.compile_statement(body)
                })?;
            }
            Labeled(name, body) => {
                let end = self.new_label();
                self.with_control(Control::Labeled { name, end }, |c| c.compile_statement(body))?;
                self.bind_label(end);
            }
            Break(label) => self.compile_break_statement(label),
            Continue(label) => self.compile_continue_statement(label),
            Return(operand) => {
                if let Some(operand) = operand {
                    self.find_tail_calls(operand);
                }
                let mut value = operand.map_or_else(|| None, |e| Some(self.compile_value(e))).transpose()?;
                let signature = self.function.info.signature;
                if let (Some(src), true) = (value, signature.is_async && signature.is_generator) {
                    let dst = *value.insert(self.allocate_temp());
                    self.emit_await(dst, src);
                }
                let value = value.unwrap_or_else(|| self.emit_special(Special::Undefined));
                self.emit_exit(Exit::Return, value);
            }
            Throw(operand) => {
                let value = self.compile_value(operand)?;
                self.set_position(statement.position).emit_runtime_effect(RuntimeOp::Throw, [value], 0);
            }
            Field(&key, value) => self.emit_define_property(Reg::THIS, key, |c, dst, hint| match value {
                Some(value) => c.compile_named_expression(dst, value, hint),
                None => {
                    c.load_undefined(dst);
                    Ok(())
                }
            })?,
            PrivateMethod { name, kind, variable } => {
                let key = self.emit_read_internal(name);
                let function = self.emit_read_internal(variable);
                match kind {
                    zipp_syntax::ast::MethodKind::Method => {
                        self.set_keyed(FeedbackSlotKind::DefinePrivateMethod, Reg::THIS, key, function)
                    }
                    _ => self.emit_runtime_effect(RuntimeOp::DefineMethod, [Reg::THIS, key, function], kind as u32),
                }
            }
            AddedInitializers(state) => {
                let state = self.emit_read_internal(state);
                self.emit_runtime_effect(RuntimeOp::RunInitializers, [state, Reg::THIS], 0);
            }
            StaticBlock(id) => {
                let function = self.allocate_temp();
                self.compile_closure(function, id, NameHint::None, Reg::NONE);
                self.compile_call(function, function, Reg::THIS, RegRange::EMPTY, Span::default());
            }
        }
        self.out.next_register = first_free;
        Ok(())
    }

    pub(super) fn compile_declarator(&mut self, kind: DeclarationKind, declarator: &Declarator<'a>) -> Parsed<()> {
        let mode = if kind == DeclarationKind::Var { Mode::Assign } else { Mode::Initialize };
        self.with_temp_scope(|c| match &declarator.value {
            Some(value) if kind.is_using() => {
                let dst = c.allocate_temp();
                c.compile_named_expression(dst, value, NameHint::from_target(&declarator.target))?;
                c.emit_add_resource(&declarator.target, dst)
            }
            Some(value) => c.compile_assignment(&declarator.target, mode, value).map(drop),
            None if mode == Mode::Initialize => {
                let value = c.emit_special(Special::Undefined);
                c.bind_value(&declarator.target, mode, value)
            }
            None => Ok(()),
        })
    }

    fn compile_if_statement(&mut self, mut statement: &Stmt<'a>) -> Parsed<()> {
        let end = self.new_label();
        while let StmtKind::If(test, then, fallback) = statement.kind {
            let next = self.new_label();
            self.compile_branch(test, false, next)?;
            self.compile_statement(then)?;
            if fallback.is_some() {
                self.emit_jump(end);
            }
            self.bind_label(next);
            statement = fallback.unwrap_or(&Stmt { kind: StmtKind::Empty, position: 0 });
        }
        self.compile_statement(statement).map(|()| self.bind_label(end))
    }

    /// Calls `compile` with the loop's `break` label.
    pub(super) fn compile_breakable_loop(
        &mut self,
        compile: impl FnOnce(&mut Self, Label) -> Parsed<()>,
    ) -> Parsed<()> {
        let end = self.new_label();
        self.with_control(Control::Loop { end }, |c| compile(c, end)).map(|()| self.bind_label(end))
    }

    /// Compiles the loop body `body`, and binds the `continue` label after it.
    pub(super) fn compile_loop_body(&mut self, body: &Stmt<'a>) -> Parsed<()> {
        let next = self.new_label();
        self.with_control(Control::Continue { next }, |c| c.compile_statement(body)).map(|()| self.bind_label(next))
    }

    fn compile_for_statement(&mut self, node: &For<'a>) -> Parsed<()> {
        let completion = self.completion.take();
        if let Some(init) = &node.init {
            self.compile_statement(init)?;
        }
        self.completion = completion;
        // Closures see a fresh copy of the loop's variables in each iteration.
        let captures =
            node.scope.is_some_and(|id| self.function.scopes[id].bindings.iter().any(|b| b.captured && b.reassigned));
        let scope = self.get_current_scope();
        let copy_variables = |c: &mut Self| {
            if captures {
                c.emit_runtime(RuntimeOp::CloneScope, scope, [scope], c.count_block_slots());
            }
        };
        copy_variables(self);
        self.compile_breakable_loop(|c, end| {
            c.emit_loop(node.suspends, |c| {
                if let Some(test) = &node.test {
                    c.compile_branch(test, false, end)?;
                }
                c.compile_loop_body(&node.body)?;
                copy_variables(c);
                if let Some(update) = &node.update {
                    c.compile_for_effect(update)?;
                }
                Ok(())
            })
        })
    }

    fn compile_switch_statement(&mut self, node: &Switch<'a>) -> Parsed<()> {
        let tests = || node.cases.iter().filter_map(|case| case.0.as_ref());
        let subject = self.compile_operand(&node.operand, tests().any(|test| test.assigns))?;
        let labels: Vec<Label> = node.cases.iter().map(|_| self.new_label()).collect();
        let end = self.new_label();
        let default = node.cases.iter().position(|case| case.0.is_none()).map_or(end, |index| labels[index]);
        let cases = || node.cases.iter().zip(&labels).filter_map(|(case, &label)| Some((case.0.as_ref()?, label)));
        let numbers: Option<Vec<(i32, Label)>> = cases()
            .map(
                |(test, label)| {
                    if let ExprKind::Number(n) = test.kind { Some((as_exact_int32(n)?, label)) } else { None }
                },
            )
            .collect();
        self.with_scope(node.scope, |c| {
            match numbers.and_then(|numbers| build_jump_table(&numbers, default)) {
                Some((low, targets)) => drop(c.emit_switch(subject, low, targets)),
                None => {
                    for (test, Label(target)) in cases() {
                        let rhs = c.with_temp_scope(|c| c.compile_value(test))?;
                        c.emit(Instr::JumpCompare { op: CompareOp::StrictEq, when: true, lhs: subject, rhs, target });
                        Parsed::Ok(())?;
                    }
                }
            }
            c.emit_jump(default);
            c.with_control(Control::Switch { end }, |c| {
                for (case, &label) in node.cases.iter().zip(&labels) {
                    c.bind_label(label);
                    c.compile_statements(case.1)?;
                }
                Ok(())
            })
        })?;
        self.bind_label(end);
        Ok(())
    }

    fn try_statement(&mut self, node: &Try<'a>) -> Parsed<()> {
        let Some(finally) = node.finally else { return self.try_catch(node) };
        self.with_cleanup(
            |c| c.try_catch(node),
            |c, _| {
                // The completion value of the `finally` block applies only if the block exits abruptly.
                let saved = c.completion.map(|completion| (completion, c.emit_copy(completion)));
                c.reset_completion();
                c.compile_block(finally)?;
                if let Some((completion, saved)) = saved {
                    c.emit_mov(completion, saved);
                }
                Ok(())
            },
        )
    }

    fn try_catch(&mut self, node: &Try<'a>) -> Parsed<()> {
        if self.get_pc() == 0 {
            // The VM relies on the first instruction having no handler.
            self.emit(Instr::Clear { registers: RegRange::EMPTY });
        }
        let start = self.get_pc();
        self.try_depth += 1;
        self.compile_block(node.block)?;
        self.try_depth -= 1;
        let Some(catch) = &node.catch else { return Ok(()) };
        let end = self.get_pc();
        let after = self.new_label();
        let exception = self.allocate_temp();
        self.emit_jump(after);
        self.emit_catch(start, end, exception);
        self.reset_completion();
        self.with_scope(catch.scope, |c| {
            if let Some(parameter) = &catch.parameter {
                c.bind_value(parameter, Mode::Initialize, exception)?;
            }
            c.compile_block(catch.block)
        })?;
        self.bind_label(after);
        Ok(())
    }
}

/// Returns the lowest case value and the jump targets from that value up, or `None` if `cases` is too sparse.
fn build_jump_table(cases: &[(i32, Label)], default: Label) -> Option<(i32, Vec<Label>)> {
    let low = cases.iter().map(|case| case.0).min()?;
    let high = cases.iter().map(|case| case.0).max()?;
    let span = high.abs_diff(low) as usize + 1;
    if cases.len() < MIN_JUMP_TABLE_CASES || span > MAX_TABLE_ENTRIES_PER_CASE * cases.len() {
        return None;
    }
    let mut targets = vec![default; span];
    for &(number, label) in cases.iter().rev() {
        targets[number.abs_diff(low) as usize] = label;
    }
    Some((low, targets))
}
