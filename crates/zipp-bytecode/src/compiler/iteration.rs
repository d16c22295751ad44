//! `for…in`, `for…of` and array patterns.
//!
//! A plain array or typed array is iterated by index with no iterator object: `object` is then the array, and
//! `next` is an int32. The optimizer drops the path that has no type feedback.

use super::Compiler;
use super::assignment::Mode;
use super::emit::Label;
use crate::*;
use zipp_syntax::ast::{DeclarationKind, Expr, ExprKind, ForEach, Iteration};
use zipp_syntax::{Parsed, Span};

pub(super) const NOT_A_RESULT: &str = "Iterator result is not an object";

#[derive(Clone, Copy)]
pub(super) struct Iterator {
    pub object: Reg,
    pub next: Reg,
    pub is_async: bool,
}

impl<'a> Compiler<'_, 'a> {
    fn call_iterator_method(
        &mut self,
        dst: Reg,
        subject: Reg,
        symbol: SymbolConstant,
        text: Span,
        absent: Option<Label>,
    ) {
        let key = self.add_constant(Constant::Symbol(symbol));
        match absent {
            Some(absent) => {
                self.get_named(dst, subject, key);
                self.emit_jump_if(Predicate::Nullish, dst, absent);
            }
            None => {
                let missing = self.new_label();
                let found = self.new_label();
                self.emit_jump_if(Predicate::Nullish, subject, missing);
                self.get_named(dst, subject, key);
                self.emit_jump_unless(Predicate::Nullish, dst, found);
                self.bind_label(missing);
                let name = crate::abbreviate_source(self.shared_info.source.slice(text))
                    .unwrap_or_else(|| crate::VALUE_PLACEHOLDER.into());
                self.emit_throw_with_value(subject, &format!("{name} is not iterable"));
                self.bind_label(found);
            }
        }
        self.compile_call(dst, dst, subject, RegRange::EMPTY, Span::default());
        self.emit_require_object(dst, "Result of the iterator method is not an object");
    }

    /// Emits the full GetIterator protocol on `subject`. `text` is the source span for error messages.
    pub(super) fn emit_get_iterator(&mut self, iterator: Iterator, subject: Reg, text: Span) {
        let Iterator { object, next, is_async } = iterator;
        let ready = self.new_label();
        if is_async {
            let sync = self.new_label();
            self.call_iterator_method(object, subject, SymbolConstant::AsyncIterator, text, Some(sync));
            self.emit_jump(ready);
            self.bind_label(sync);
        }
        self.call_iterator_method(object, subject, SymbolConstant::Iterator, text, None);
        if is_async {
            self.emit_runtime(RuntimeOp::AsyncFromSyncIterator, object, [object], 0);
        }
        self.bind_label(ready);
        self.get_text(next, object, b"next");
    }

    fn emit_open_iterator(&mut self, subject: Reg, is_async: bool, text: Span) -> Iterator {
        let iterator = Iterator { object: self.allocate_temp(), next: self.allocate_temp(), is_async };
        let end = self.new_label();
        if !is_async {
            let by_index = self.new_label();
            let general = self.new_label();
            self.emit_jump_if(Predicate::PlainArray, subject, by_index);
            self.emit_jump_unless(Predicate::TypedArray, subject, general);
            self.emit_runtime(RuntimeOp::HasDefaultIterator, iterator.next, [subject], 0);
            self.emit_jump_unless(Predicate::Truthy, iterator.next, general);
            self.bind_label(by_index);
            self.emit_runtime_effect(RuntimeOp::MarkCold, [], 0);
            self.emit_mov(iterator.object, subject);
            self.emit(Instr::LoadInt { dst: iterator.next, value: 0 });
            self.emit_jump(end);
            self.bind_label(general);
        }
        self.emit_get_iterator(iterator, subject, text);
        // A numeric `next` would be taken for an array index. `undefined` fails in the same way when called.
        self.emit_if(Predicate::Int32, true, iterator.next, |c| c.load_undefined(iterator.next));
        self.bind_label(end);
        iterator
    }

    /// Emits one step of `iterator`, which stores the value in `dst` (unless that is `NONE`) or jumps to `done`.
    fn emit_iterator_step(&mut self, iterator: Iterator, dst: Reg, done: Label) {
        let Iterator { object, next, is_async } = iterator;
        let result = self.allocate_temp();
        let flag = self.allocate_temp();
        let end = self.new_label();
        if !is_async {
            self.emit_if(Predicate::Int32, true, next, |c| {
                let key = c.add_string_constant(b"length");
                let feedback_slot = c.add_feedback_slot(FeedbackSlotKind::IteratedLength, Some(key));
                c.emit(Instr::GetNamed { dst: result, object, site: feedback_slot });
                c.emit(Instr::JumpCompare { op: CompareOp::Lt, when: false, lhs: next, rhs: result, target: done.0 });
                c.get_keyed(FeedbackSlotKind::Get, if dst == Reg::NONE { result } else { dst }, object, next);
                c.emit(Instr::Unary { op: UnaryOp::Increment, dst: next, src: next });
                c.emit_jump(end);
            });
        }
        self.compile_call(result, next, object, RegRange::EMPTY, Span::default());
        if is_async {
            self.emit_await(result, result);
        }
        self.emit_require_object(result, NOT_A_RESULT);
        self.get_text(flag, result, b"done");
        self.emit_jump_if(Predicate::Truthy, flag, done);
        if dst != Reg::NONE {
            self.get_text(dst, result, b"value");
        }
        self.bind_label(end);
    }

    /// Emits IteratorClose. If `token` is zero, an exception is pending, and it suppresses any exception from `return`.
    pub(super) fn emit_close_iterator(&mut self, iterator: Iterator, token: Option<Reg>) {
        let Iterator { object, next, is_async } = iterator;
        let end = self.new_label();
        let scratch = self.allocate_temp();
        if is_async {
            let start = self.get_pc();
            self.get_text(scratch, object, b"return");
            self.emit_jump_if(Predicate::Nullish, scratch, end);
            self.compile_call(scratch, scratch, object, RegRange::EMPTY, Span::default());
            self.emit_await(scratch, scratch);
            self.emit_require_object(scratch, NOT_A_RESULT);
            if let Some(token) = token {
                self.emit_jump(end);
                self.emit_catch(start, self.get_pc(), scratch);
                self.emit_if(Predicate::Truthy, true, token, |c| c.emit_runtime_effect(RuntimeOp::Throw, [scratch], 0));
            }
        } else {
            self.emit_if(Predicate::Int32, true, next, |c| c.emit_jump_if(Predicate::PlainArray, object, end));
            if let Some(src) = token {
                self.emit(Instr::Test { test: Predicate::Truthy, when: false, dst: scratch, src });
            }
            self.emit_runtime_effect(RuntimeOp::IteratorClose, [object, next, token.map_or(Reg::NONE, |_| scratch)], 0);
        }
        self.bind_label(end);
    }

    /// Runs `body`, and then closes the iterator on every completion, unless `finished` is true.
    /// `finished` is true while the iterator itself runs, since its own errors do not close it.
    fn with_iterator_close(
        &mut self,
        iterator: Iterator,
        finished: Reg,
        body: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.with_cleanup(body, |c, token| {
            c.emit_if(Predicate::Is(Special::False), true, finished, |c| c.emit_close_iterator(iterator, Some(token)));
            Ok(())
        })
    }

    fn emit_tracked_step(&mut self, iterator: Iterator, finished: Reg, dst: Reg, done: Label) {
        self.emit(Instr::LoadSpecial { dst: finished, value: Special::True });
        self.with_temp_scope(|c| c.emit_iterator_step(iterator, dst, done));
        self.emit(Instr::LoadSpecial { dst: finished, value: Special::False });
    }

    pub(super) fn compile_for_each(&mut self, node: &ForEach<'a>) -> Parsed<()> {
        if node.head.value.is_some() {
            self.compile_declarator(DeclarationKind::Var, &node.head)?;
        }
        // The iterated expression is evaluated with the loop's variables in their temporal dead zone.
        let subject = self.allocate_temp();
        match node.scope.filter(|&id| self.function.scopes[id].bindings.iter().any(|b| b.read_early || b.captured)) {
            Some(scope) => self.with_scope(scope, |c| c.compile_expression(subject, &node.operand))?,
            None => self.compile_expression(subject, &node.operand)?,
        }
        let value = self.set_position(node.operand.span.start).allocate_temp();
        let iterate = |c: &mut Self| match node.scope {
            Some(scope) => c.with_scope(scope, |c| {
                let resource = node.declaration.filter(|kind| kind.is_using());
                c.with_disposal(resource.as_slice(), |c| {
                    match resource {
                        Some(_) => c.emit_add_resource(&node.head.target, value)?,
                        None => c.bind_value(&node.head.target, Mode::Initialize, value)?,
                    }
                    c.compile_loop_body(&node.body)
                })
            }),
            None => c.bind_value(&node.head.target, Mode::Assign, value).and_then(|()| c.compile_loop_body(&node.body)),
        };
        self.compile_breakable_loop(|c, end| {
            if node.iteration == Iteration::In {
                let enumeration = c.allocate_temp();
                let position = c.emit_int(0);
                c.emit_runtime(RuntimeOp::ForInStart, enumeration, [subject], 0);
                return c.emit_loop(node.suspends, |c| {
                    c.emit_runtime(RuntimeOp::ForInKey, value, [enumeration, position, subject], 0);
                    c.emit_jump_if(Predicate::Is(Special::Undefined), value, end);
                    c.emit(Instr::Unary { op: crate::UnaryOp::Increment, dst: position, src: position });
                    let next = c.new_label();
                    c.emit_jump_if(Predicate::Is(Special::Null), value, next);
                    iterate(c).map(|()| c.bind_label(next))
                });
            }
            let iterator = c.emit_open_iterator(subject, node.iteration == Iteration::AwaitOf, node.operand.span);
            let finished = c.emit_special(Special::True);
            c.with_iterator_close(iterator, finished, |c| {
                c.emit_loop(node.suspends, |c| {
                    c.emit_tracked_step(iterator, finished, value, end);
                    iterate(c)
                })
            })
        })
    }

    pub(super) fn compile_array_pattern(&mut self, items: &[Expr<'a>], mode: Mode, subject: Reg) -> Parsed<()> {
        let text = std::mem::take(&mut self.destructured);
        let iterator = self.emit_open_iterator(subject, false, text);
        let finished = self.emit_special(Special::False);
        let elements = |c: &mut Self| {
            for item in items.iter() {
                c.compile_pattern_element(item, mode, iterator, finished)?;
            }
            Ok(())
        };
        let cannot_throw = |item: &Expr| match item.kind {
            ExprKind::Variable(name) => {
                let resolved = self.resolve_static(name, item.span.start);
                mode == Mode::Initialize || resolved.is_some_and(|resolved| resolved.get_writable_register().is_some())
            }
            _ => matches!(item.kind, ExprKind::Hole),
        };
        if !items.iter().all(cannot_throw) {
            return self.with_iterator_close(iterator, finished, elements);
        }
        elements(self)?;
        self.emit_if(Predicate::Is(Special::False), true, finished, |c| c.emit_close_iterator(iterator, None));
        Ok(())
    }

    fn compile_pattern_element(
        &mut self,
        item: &Expr<'a>,
        mode: Mode,
        iterator: Iterator,
        finished: Reg,
    ) -> Parsed<()> {
        let done = self.new_label();
        let end = self.new_label();
        // The iterator is rarely exhausted before the pattern ends.
        let finish = |c: &mut Self| {
            c.emit_jump(end);
            c.bind_label(done);
            c.emit_runtime_effect(RuntimeOp::MarkCold, [], 0);
            c.bind_label(end);
        };
        let fetch = |c: &mut Self, dst| {
            c.emit_jump_if(Predicate::Is(Special::True), finished, done);
            c.emit_tracked_step(iterator, finished, dst, done);
        };
        match item.kind {
            ExprKind::Hole => {
                fetch(self, Reg::NONE);
                finish(self);
                Ok(())
            }
            ExprKind::Spread(target) => self.bind_element(target, mode, |c| {
                let rest = c.allocate_temp();
                let value = c.allocate_temp();
                c.emit_new_array(rest, RegRange::EMPTY);
                c.emit_loop(false, |c| {
                    fetch(c, value);
                    c.emit_runtime_effect(RuntimeOp::Append, [rest, value], 0);
                    Ok(())
                })?;
                c.bind_label(done);
                Ok(rest)
            }),
            _ => self.bind_element(item, mode, |c| {
                let value = c.emit_special(Special::Undefined);
                fetch(c, value);
                finish(c);
                Ok(value)
            }),
        }
    }
}
