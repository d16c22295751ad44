//! Comparisons, specialized for each instruction's type feedback.

use super::arithmetic::IntegerSource;
use super::control::OnFailure;
use super::*;
use zipp_asm::Cond;
use zipp_bytecode::{CompareOp, Predicate, TypeName};
use zipp_vm::code::type_feedback::*;

/// A test that passes when a comparison is true, and its inputs.
type Comparison = (Test, Inputs);

/// A value that is compared with this many string constants in a row is converted to an atom first.
const MIN_SWITCH_CASES: usize = 4;

fn convert_to_unsigned(cond: Cond) -> Cond {
    match cond {
        Cond::Lt => Cond::Below,
        Cond::Le => Cond::BelowEq,
        Cond::Gt => Cond::Above,
        Cond::Ge => Cond::AboveEq,
        _ => cond,
    }
}

impl Builder<'_> {
    pub(super) fn build_comparison(&mut self, op: CompareOp, lhs: NodeId, rhs: NodeId) -> Comparison {
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::StrictEq);
        if let Some(comparison) =
            is_equality.then(|| self.compare_type_name(lhs, rhs).or_else(|| self.compare_type_name(rhs, lhs))).flatten()
        {
            return comparison;
        }
        let (test, inputs) = match is_equality && self.is_known_atom(lhs) && self.is_known_atom(rhs) {
            true => (Test::Identical, [lhs, rhs]),
            false => self.compare_values(op, lhs, rhs),
        };
        (test, inputs[..].into())
    }

    /// Tests the operand of `typeof` itself, if `result` comes from that and `name` is a constant.
    fn compare_type_name(&self, result: NodeId, name: NodeId) -> Option<Comparison> {
        let type_of = Some(self.graph.get_root_node(result)).filter(|node| node.op == Op::TypeOf)?;
        let constant = self.as_constant(name)?.as_string()?;
        let index = self.cx.keys.type_names.iter().position(|&name| name == constant)?;
        Some((Test::Predicate(Predicate::TypeOf(TypeName::ALL[index])), type_of.inputs.clone()))
    }

    /// Whether the current instruction is one of a chain that compares `subject` with constants.
    fn is_switch_subject(&mut self, subject: NodeId) -> bool {
        let root = self.graph.get_root(subject);
        let frame = self.get_frame();
        let mut pc = frame.pc;
        let mut case_count = 0;
        while case_count < MIN_SWITCH_CASES {
            match frame.get_instructions()[pc as usize] {
                Instr::LoadConstant { .. } => pc += 1,
                Instr::JumpCompare { op: CompareOp::StrictEq, when, lhs, target, .. }
                    if self.get_register(lhs) == subject =>
                {
                    case_count += 1;
                    pc = if when { pc + 1 } else { target };
                }
                _ => return self.switch_subject == Some(root),
            }
        }
        self.switch_subject = Some(root);
        true
    }

    fn compare_values(&mut self, op: CompareOp, lhs: NodeId, rhs: NodeId) -> (Test, [NodeId; 2]) {
        let cond = crate::emit::get_condition(op);
        if let Some(comparison) = self.compare_known_integers(cond, lhs, rhs) {
            return comparison;
        }
        let feedback = self.predict_operands(&[lhs, rhs]);
        let is_double = |&id: &NodeId| self.graph[id].repr == Repr::Float64;
        let holds_double = |id: &NodeId| {
            is_double(id) || (self.graph[*id].op == Op::Phi && self.graph[*id].inputs.iter().any(is_double))
        };
        if feedback == INT32 && ![lhs, rhs].iter().any(holds_double) {
            return (Test::Int(cond), [lhs, rhs].map(|operand| self.convert_to_int32(operand)));
        }
        // An ordering converts oddballs to numbers, and equality does not.
        let numeric = INT32 | OVERFLOW | DOUBLE | if cond == Cond::Eq { 0 } else { ODDBALL };
        if feedback & !numeric == 0 {
            return (
                Test::Float(cond),
                [lhs, rhs].map(|operand| self.convert_to_float64(operand, feedback & ODDBALL != 0)),
            );
        }
        let operands = [lhs, rhs].map(|operand| self.box_value(operand));
        let has_never_failed = self.get_failure_count() == 0;
        let compares_by_identity =
            |&id: &NodeId| self.graph[id].ty.is_subtype_of(Type::OBJECT | Type::SYMBOL | Type::NULLISH | Type::BOOLEAN);
        match op {
            CompareOp::StrictEq if operands.iter().any(compares_by_identity) => (Test::Identical, operands),
            CompareOp::StrictEq if self.is_short_atom(rhs) && self.is_switch_subject(lhs) => {
                (Test::Identical, [self.find_atom(lhs), rhs])
            }
            CompareOp::StrictEq => self.select_strict_equality(operands),
            CompareOp::Lt | CompareOp::Le | CompareOp::Gt | CompareOp::Ge if feedback == STRING => {
                let strings = operands.map(|operand| self.guard_string(operand));
                (Test::Int(cond), [self.emit_int32(Op::CompareStrings, &strings), self.graph.make_int32(0)])
            }
            CompareOp::Eq if feedback == STRING => {
                let strings = operands.map(|operand| self.guard_string(operand));
                self.select_strict_equality(strings)
            }
            CompareOp::Eq if feedback == ODDBALL && has_never_failed => {
                let is_boolean = Test::Predicate(Predicate::TypeOf(TypeName::Boolean)).to_passing();
                (Test::Identical, operands.map(|operand| self.emit_guard(is_boolean, &[operand])))
            }
            // Loose equality converts a boolean to a number, but not `null` or `undefined`.
            CompareOp::Eq if feedback & !(numeric | ODDBALL) == 0 && has_never_failed => {
                for operand in operands {
                    self.emit_guard(Test::Predicate(Predicate::Nullish).to_failing(), &[operand]);
                }
                (Test::Float(cond), [lhs, rhs].map(|operand| self.convert_to_float64(operand, true)))
            }
            CompareOp::Eq
                if feedback & !ODDBALL == IDENTITY && has_never_failed && !self.graph.undetectable_objects =>
            {
                (
                    Test::Identical,
                    operands.map(|operand| self.guard_object_or_nullish(operand, feedback & ODDBALL != 0)),
                )
            }
            _ => {
                let mut on_failure = OnFailure::new(has_never_failed && feedback & IDENTITY == 0);
                let op = self.graph.make_int32(op as i32);
                let function = &zipp_vm::compare::COMPARE_WITHOUT_CONVERSION;
                let result = self.emit_typed_call(function, &[op, operands[0], operands[1]], &mut on_failure);
                let result = self.join_with_failures(result, on_failure, |b| b.emit_comparison_slow_path());
                (Test::Identical, [result, self.make_value(Value::TRUE)])
            }
        }
    }

    /// Returns whether the current instruction's operator holds.
    fn emit_comparison_slow_path(&mut self) -> NodeId {
        let result = self.emit_slow_path();
        // A `Compare` returns whether the outcome is its `when`.
        let when = !matches!(self.get_instruction(), Instr::Compare { when: false, .. });
        let expected = self.make_value(when.into());
        self.emit_test(Test::Identical.to_passing(), &[result, expected])
    }

    /// Compares two numbers that were converted from 32-bit integers, or two strings of one code unit each.
    fn compare_known_integers(&mut self, cond: Cond, lhs: NodeId, rhs: NodeId) -> Option<(Test, [NodeId; 2])> {
        if let Some((lhs, rhs)) = self.find_only_unit(lhs).zip(self.find_only_unit(rhs)) {
            return Some((Test::Int(cond), [lhs, rhs]));
        }
        let sources = [self.find_integer_source(lhs)?, self.find_integer_source(rhs)?];
        let inputs = sources.map(|source| source.bits);
        let is_unsigned = |source: &IntegerSource| !source.is_signed || self.graph.as_int32(source.bits) >= Some(0);
        if sources.iter().all(|source| source.is_signed) {
            Some((Test::Int(cond), inputs))
        } else {
            sources.iter().all(is_unsigned).then_some((Test::Int(convert_to_unsigned(cond)), inputs))
        }
    }

    /// Returns the code unit of a string that is known to have exactly one.
    fn find_only_unit(&mut self, string: NodeId) -> Option<NodeId> {
        if self.graph[string].op == Op::StringFromUnit {
            return Some(self.graph[string].inputs[0]);
        }
        let text = self.as_constant(string)?.as_string().filter(|text| text.len() == 1)?.try_get_flat()?;
        Some(self.graph.make_int32(text.as_units().at(0).into()))
    }

    /// A comparison with a Latin-1 literal needs no call to tell it from other strings of its length.
    pub(super) fn select_strict_equality(&self, [lhs, rhs]: [NodeId; 2]) -> (Test, [NodeId; 2]) {
        let compare_with_literal = |value: NodeId, literal: NodeId| {
            let text = self.as_constant(literal)?.as_string().filter(|text| text.is_atom())?.try_get_flat()?;
            let zipp_vm::Units::Latin1(bytes @ [_, ..]) = text.as_units() else { return None };
            let prefix = u64::from_le_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
            Some((Test::EqualsAtom { prefix, length: bytes.len() as u32 }, [value, literal]))
        };
        compare_with_literal(lhs, rhs)
            .or_else(|| compare_with_literal(rhs, lhs))
            .unwrap_or((Test::StrictEqual, [lhs, rhs]))
    }

    /// Guards for an object or, if `allow_nullish`, for `null` or `undefined`, which both become `null`.
    fn guard_object_or_nullish(&mut self, value: NodeId, allow_nullish: bool) -> NodeId {
        let guard_object = |b: &mut Self| b.emit_guard(Test::Predicate(Predicate::Object).to_passing(), &[value]);
        if !allow_nullish {
            return guard_object(self);
        }
        let is_nullish = Test::Predicate(Predicate::Nullish).to_passing();
        self.emit_if_else(is_nullish, &[value], |b, _| b.make_value(Value::NULL), guard_object)
    }
}
