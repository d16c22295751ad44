//! Template literals, and chains of `+` that are known to produce a string. Both concatenate all their parts at once.

use super::Compiler;
use crate::*;
use zipp_syntax::Parsed;
use zipp_syntax::ast::{self, Expr, ExprKind};

/// The most parts of one instruction. A longer concatenation continues with the result as its first part.
const MAX_PARTS: usize = 32;

#[derive(Clone, Copy)]
enum Part<'p, 'a> {
    Text(&'p [u8]),
    Expression(&'p Expr<'a>),
    /// The register holds a value that has been evaluated, but not converted.
    Evaluated(Reg),
}

/// Whether `expr` always evaluates to a string.
pub(super) fn is_string_literal(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::String(_) | ExprKind::Template(_))
}

impl<'a> Compiler<'_, 'a> {
    pub(super) fn compile_template_literal(&mut self, dst: Reg, template: &ast::Template<'a>) -> Parsed<()> {
        let mut parts = Vec::new();
        for (index, text) in template.cooked.iter().enumerate() {
            let text = text.expect("only a tagged template has bad escapes");
            if !text.is_empty() || template.substitutions.is_empty() {
                parts.push(Part::Text(text));
            }
            parts.extend(template.substitutions.get(index).map(Part::Expression));
        }
        match parts[..] {
            [Part::Text(text)] => self.load_constant(dst, Constant::String(text.into())),
            _ => self.emit_concatenation(dst, &parts, UnaryOp::ToTemplatePart)?,
        }
        Ok(())
    }

    /// Adds each of `operands` in turn to the value in `first`. Either that value is a string, or the first operand is
    /// a string constant, whose evaluation may therefore follow the conversion of `first`.
    pub(super) fn compile_string_additions(&mut self, dst: Reg, first: Reg, operands: &[&Expr<'a>]) -> Parsed<()> {
        let others = operands.iter().map(|&operand| Part::Expression(operand));
        let parts: Vec<Part> = [Part::Evaluated(first)].into_iter().chain(others).collect();
        self.emit_concatenation(dst, &parts, UnaryOp::ToAdditionPart)
    }

    /// Evaluates `parts` and applies `conversion` to each, in order.
    fn emit_concatenation(&mut self, dst: Reg, parts: &[Part<'_, 'a>], conversion: UnaryOp) -> Parsed<()> {
        let registers = self.allocate_temps(parts.len().min(MAX_PARTS));
        let mut count = 0;
        for &part in parts {
            if count == registers.count {
                self.emit(Instr::Concat { dst: registers.first, parts: registers });
                count = 1;
            }
            let register = Reg(registers.first.0 + count);
            count += 1;
            match part {
                Part::Text(text) => self.load_constant(register, Constant::String(text.into())),
                Part::Expression(expr) if is_string_literal(expr) => self.compile_expression(register, expr)?,
                Part::Expression(expr) => {
                    let src = self.with_temp_scope(|c| c.compile_value(expr))?;
                    self.set_position(expr.span.start).emit(Instr::Unary { op: conversion, dst: register, src });
                }
                Part::Evaluated(src) => self.emit(Instr::Unary { op: conversion, dst: register, src }),
            }
        }
        self.emit(Instr::Concat { dst, parts: RegRange { count, ..registers } });
        Ok(())
    }
}
