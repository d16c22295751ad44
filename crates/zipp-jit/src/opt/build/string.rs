//! Concatenation, atoms, and the string methods that are lowered to loads.

use super::control::OnFailure;
use super::transpiler::IS_NUMBER;
use super::*;
use crate::runtime;
use zipp_asm::{Alu, Cond};
use zipp_vm::code::type_feedback::*;

const SURROGATE_MASK: i32 = 0xfc00;
const HIGH_SURROGATE_BITS: i32 = 0xd800;
const LOW_SURROGATE_BITS: i32 = 0xdc00;
/// A pair stands for the code point `(high << 10) + low + SURROGATE_PAIR_BIAS`.
const SURROGATE_PAIR_BIAS: i32 = 0x10000 - (HIGH_SURROGATE_BITS << 10) - LOW_SURROGATE_BITS;
/// `startsWith` and `endsWith` compare a constant of up to this many code units inline.
const MAX_INLINE_AFFIX_LENGTH: usize = 8;

impl Builder<'_> {
    pub(super) fn load_string_length(&mut self, string: NodeId) -> NodeId {
        match self.as_constant(string).and_then(Value::as_string) {
            Some(constant) => self.graph.make_int32(constant.len() as i32),
            None => self.emit_int32_load(Field::STRING_LENGTH, string),
        }
    }

    /// Returns `value`, tagged, or the atom that equals it. See [`Op::FindAtom`].
    pub(super) fn find_atom(&mut self, value: NodeId) -> NodeId {
        let value = self.declare_initialized(value);
        if self.is_known_atom(value) { value } else { self.emit_tagged(Op::FindAtom, &[value], self.graph[value].ty) }
    }

    pub(super) fn is_known_atom(&self, value: NodeId) -> bool {
        self.graph.get_root_node(value).op == Op::TypeOf
            || self.as_constant(value).and_then(Value::as_string).is_some_and(|text| text.is_atom())
    }

    /// Whether `value` is a constant atom that [`Op::FindAtom`] finds.
    pub(super) fn is_short_atom(&self, value: NodeId) -> bool {
        let text = self.as_constant(value).and_then(Value::as_string);
        text.is_some_and(|text| text.is_atom() && text.len() <= runtime::MAX_FOUND_ATOM_LENGTH)
    }

    /// Builds the conversion of a concatenation's part, which leaves a string or a number as it is.
    pub(super) fn build_part_conversion(&mut self, part: NodeId) -> NodeId {
        const NUMERIC: u8 = INT32 | OVERFLOW | DOUBLE;
        let feedback = self.get_type_feedback();
        if self.graph[part].ty.is_subtype_of(Type::STRING | Type::NUMBER) {
            return part;
        }
        let has_failed = self.get_failure_count() > 0;
        if feedback == STRING && !has_failed {
            return self.guard_string(part);
        }
        let tagged = self.box_value(part);
        let convert_other = |b: &mut Self| {
            let mut on_failure =
                OnFailure::new(feedback & !(STRING | NUMERIC) == 0 && b.may_speculate_on(&[DeoptReason::Type]));
            let string = b.require_type(tagged, zipp_vm::function::ValueType::String, &mut on_failure);
            b.join_with_failures(string, on_failure, |b| b.emit_slow_call(alias::ALL, Type::STRING))
        };
        self.emit_if_else(IS_NUMBER, &[tagged], |_, number| number, convert_other)
    }

    /// Concatenates `parts`, each of which is a string or a number.
    pub(super) fn build_concatenation(&mut self, parts: &[NodeId]) -> NodeId {
        let are_strings = parts.iter().all(|&part| self.graph[part].ty == Type::STRING);
        match *parts {
            [part] if are_strings => part,
            [_, _] if are_strings && !self.has_failed(DeoptReason::StringLength) => {
                self.emit_tagged(Op::Concat, parts, Type::STRING)
            }
            _ => {
                let operands = [Some(self.make_word(self.get_frame().code.get_address())), None, None, None, None];
                let target = CallTarget::Runtime(runtime::concat_parts as *const () as usize);
                self.emit_call(target, operands, Some(parts), alias::IMMUTABLE, Type::STRING)
            }
        }
    }

    /// Guards that the code unit `unit` does not start a surrogate pair.
    pub(super) fn guard_whole_code_point(&mut self, unit: NodeId) {
        let inputs =
            [self.emit_alu_immediate(Alu::And, unit, SURROGATE_MASK), self.graph.make_int32(HIGH_SURROGATE_BITS)];
        self.emit_guard(Test::Int(Cond::Ne).to_passing(), &inputs);
    }

    /// Builds `codePointAt`. It deoptimizes for an index that is out of bounds.
    pub(super) fn build_code_point_at(&mut self, string: NodeId, index: NodeId) -> NodeId {
        let string = self.guard_string(string);
        let (index, length) = (self.convert_to_int32(index), self.load_string_length(string));
        let index = self.guard_bounds(index, length);
        let mut unpaired = Vec::new();
        let load_surrogate = |b: &mut Self, index, bits, misses: &mut Vec<Edge>| {
            let unit = b.emit_int32(Op::CharCodeAt, &[string, index]);
            let inputs = [b.emit_alu_immediate(Alu::And, unit, SURROGATE_MASK), b.graph.make_int32(bits)];
            b.branch_to_misses(Test::Int(Cond::Eq).to_passing(), &inputs, misses);
            unit
        };
        let high = load_surrogate(self, index, HIGH_SURROGATE_BITS, &mut unpaired);
        let next_index = self.emit_alu_immediate(Alu::Add, index, 1);
        let next_index = self.branch_to_misses(Test::IN_BOUNDS.to_passing(), &[next_index, length], &mut unpaired);
        let low = load_surrogate(self, next_index, LOW_SURROGATE_BITS, &mut unpaired);
        let parts =
            [self.emit_alu_immediate(Alu::Shl, high, 10), self.emit_alu_immediate(Alu::Add, low, SURROGATE_PAIR_BIAS)];
        let code_point = self.emit_int32(Op::Int(Alu::Add), &parts);
        self.join_with_fallback(code_point, unpaired, |_| high)
    }

    /// Builds `startsWith`, or `endsWith` if `is_suffix`, for a short constant `affix`.
    pub(super) fn build_affix_test(&mut self, string: NodeId, affix: NodeId, is_suffix: bool) -> Option<NodeId> {
        let affix = self.as_constant(affix)?.as_string().filter(|text| text.len() <= MAX_INLINE_AFFIX_LENGTH)?;
        let units: SmallVec<u16, MAX_INLINE_AFFIX_LENGTH> = affix.try_get_flat()?.as_units().iter().collect();
        let string = self.guard_string(string);
        let length = self.load_string_length(string);
        let mut mismatches = Vec::new();
        for (position, &unit) in (0..).zip(&units) {
            let index = match is_suffix {
                true => self.emit_alu_immediate(Alu::Add, length, position - units.len() as i32),
                false => self.graph.make_int32(position),
            };
            let index = self.branch_to_misses(Test::IN_BOUNDS.to_passing(), &[index, length], &mut mismatches);
            let inputs = [self.emit_int32(Op::CharCodeAt, &[string, index]), self.graph.make_int32(unit.into())];
            self.branch_to_misses(Test::Int(Cond::Eq).to_passing(), &inputs, &mut mismatches);
        }
        let matched = self.make_value(Value::TRUE);
        Some(self.join_with_fallback(matched, mismatches, |b| b.make_value(Value::FALSE)))
    }
}
