//! Code generation for the scan that finds the next candidate start position.

use super::FAILED;
use super::compiler::{CHAR, Compiler, LAST_START, POSITION, SKIPPED_START, TABLES, TEMP, get_variable_slot};
use crate::prefilter::{Prefilter, Scanned, WIDE};
use zipp_asm::{Alu, Cond::*, FloatReg, Label, VectorOp, Width::*};

const LANES: i32 = 16;
/// The maximum estimated fraction of typical text that a filter may accept for a vector scan to be used.
const MAX_MATCH_FREQUENCY: f32 = 0.12;

const PASSED: FloatReg = FloatReg(0);
const UNITS: FloatReg = FloatReg(1);
const HIGH: FloatReg = FloatReg(2);
const FIRST_CONSTANT: u8 = 3;

/// A vector test of 16 characters that accepts a superset of a set. Its fields are the registers of its constants.
#[derive(Clone, Copy)]
enum ByteFilter {
    /// The members differ from each other only in the ignored bits.
    Masked { ignored: Option<FloatReg>, value: FloatReg },
    /// A nibble lookup. For each low nibble, `rows` has a bit for each high nibble, modulo 8, that forms a member.
    Nibbles { rows: FloatReg, columns: FloatReg, mask: FloatReg },
}

impl Compiler<'_> {
    /// Emits the search for the next position that `prefilter` accepts. The last start position keeps every scanned
    /// offset in bounds.
    pub(super) fn emit_scan(&mut self, prefilter: &Prefilter, attempt: Label) {
        let next = self.masm.label();
        let exhausted = self.masm.label();
        if let Some((allowed, offsets)) = prefilter.get_scanned_offsets() {
            let probed = &offsets[..offsets.len().min(2)];
            self.masm.load(W32, POSITION, get_variable_slot(SKIPPED_START));
            self.masm.load(W32, TEMP, get_variable_slot(LAST_START));
            if probed.iter().map(|offset| offset.1).product::<f32>() <= MAX_MATCH_FREQUENCY {
                let again = self.emit_vector_scan(allowed, probed, next);
                self.emit_candidate_check(allowed, &offsets, attempt, again);
            }
            self.masm.align_loop();
            self.masm.bind(next);
            self.masm.branch(Ge, W32, POSITION, TEMP, exhausted);
            self.emit_candidate_check(allowed, &offsets, attempt, next);
        }
        self.masm.bind(exhausted);
        self.finish(FAILED);
    }

    /// Advances by one character, and jumps to `attempt` if the characters at `offsets` are allowed.
    fn emit_candidate_check(
        &mut self,
        allowed: &[u8; WIDE + 1],
        offsets: &[Scanned],
        attempt: Label,
        alternative: Label,
    ) {
        self.masm.alu(Alu::Add, W32, POSITION, POSITION, 1);
        let table = self.intern_table(std::array::from_fn(|unit| allowed[unit]));
        for &(offset, _) in offsets {
            let admitted = self.masm.label();
            self.emit_load_char(offset.into());
            if self.is_wide {
                let target = if allowed[WIDE] >> offset & 1 != 0 { admitted } else { alternative };
                self.masm.branch(Above, W32, CHAR, 255, target);
            }
            self.masm.branch(NoBits, U8, TABLES.indexed(CHAR, 0, table), 1 << offset, alternative);
            self.masm.bind(admitted);
        }
        self.emit_reject_inside_pair(alternative);
        self.masm.jump(attempt);
    }

    /// Emits a vector loop that stops before a position that passes the filters, or jumps to `near_end`. Returns its
    /// resume label.
    fn emit_vector_scan(&mut self, allowed: &[u8; WIDE + 1], offsets: &[Scanned], near_end: Label) -> Label {
        let [advance, again, look] = std::array::from_fn(|_| self.masm.label());
        let mut constants = Vec::new();
        let filters: Vec<ByteFilter> =
            offsets.iter().map(|&(offset, _)| self.create_filter(allowed, offset, &mut constants)).collect();
        let require_capacity = |c: &mut Self| {
            c.masm.alu(Alu::Add, W32, CHAR, POSITION, LANES);
            c.masm.branch(Gt, W32, CHAR, TEMP, near_end);
        };
        require_capacity(self);
        let table = self.intern_table(std::array::from_fn(|at| constants.as_flattened().get(at).copied().unwrap_or(0)));
        for index in 0..constants.len() {
            self.masm.vector_load(U8, FloatReg(FIRST_CONSTANT + index as u8), TABLES.at(table + 16 * index));
        }
        self.masm.jump(look);
        self.masm.align_loop();
        self.masm.bind(advance);
        self.masm.alu(Alu::Add, W32, POSITION, POSITION, LANES);
        self.masm.bind(again);
        require_capacity(self);
        self.masm.bind(look);
        for ((filter, &(offset, _)), units) in filters.into_iter().zip(offsets).zip([PASSED, UNITS]) {
            let text = self.get_unit_address(POSITION, 1 + i32::from(offset));
            self.masm.vector_load(if self.is_wide { U16 } else { U8 }, units, text);
            self.emit_filter(filter, units);
        }
        if offsets.len() > 1 {
            self.masm.vector_alu(VectorOp::And, PASSED, PASSED, UNITS);
        }
        self.masm.vector_first(CHAR, PASSED, advance);
        self.masm.alu(Alu::Add, W32, POSITION, POSITION, CHAR);
        again
    }

    fn create_filter(&self, allowed: &[u8; WIDE + 1], offset: u8, constants: &mut Vec<[u8; 16]>) -> ByteFilter {
        let has = |unit: usize| allowed[unit] >> offset & 1 != 0;
        let stands_for_wide = |byte: u8| self.is_wide && has(WIDE) && (byte == 0 || byte == 255);
        let members: Vec<u8> = (0..=255).filter(|&byte| has(byte.into()) || stands_for_wide(byte)).collect();
        let mut constant = |bytes: [u8; 16]| {
            let index = constants.iter().position(|existing| *existing == bytes).unwrap_or(constants.len());
            constants.extend((index == constants.len()).then_some(bytes));
            FloatReg(FIRST_CONSTANT + index as u8)
        };
        let first = members.first().copied().unwrap_or(0);
        let ignored = members.iter().fold(0, |bits, member| bits | (member ^ first));
        if members.len() >= 1 << ignored.count_ones() {
            let value = constant([first | ignored; 16]);
            return ByteFilter::Masked { ignored: (ignored != 0).then(|| constant([ignored; 16])), value };
        }
        let mut rows = [0; 16];
        for member in members.iter() {
            rows[usize::from(member & 15)] |= 1 << (member >> 4 & 7);
        }
        ByteFilter::Nibbles {
            rows: constant(rows),
            columns: constant(std::array::from_fn(|high| 1 << (high & 7))),
            mask: constant([15; 16]),
        }
    }

    /// Replaces each byte of `units` with a mask of whether it passes the filter.
    fn emit_filter(&mut self, filter: ByteFilter, units: FloatReg) {
        match filter {
            ByteFilter::Masked { ignored, value } => {
                if let Some(ignored) = ignored {
                    self.masm.vector_alu(VectorOp::Or, units, units, ignored);
                }
                self.masm.vector_alu(VectorOp::Equal, units, units, value);
            }
            ByteFilter::Nibbles { rows, columns, mask } => {
                self.masm.vector_shift_nibbles(HIGH, units);
                for (half, table) in [(units, rows), (HIGH, columns)] {
                    self.masm.vector_alu(VectorOp::And, half, half, mask);
                    self.masm.vector_alu(VectorOp::Lookup, half, table, half);
                }
                self.masm.vector_alu(VectorOp::And, units, units, HIGH);
                self.masm.vector_alu(VectorOp::Equal, units, units, HIGH);
            }
        }
    }
}
