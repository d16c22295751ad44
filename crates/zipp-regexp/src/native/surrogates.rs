//! Code generation for characters that may be surrogate pairs, which a Unicode pattern meets in a UTF-16 subject.
//!
//! Invariant: in such a search, the position is never inside a pair between two instructions. A set without
//! surrogates and supplementary characters can therefore test single code units.

use super::compiler::{CHAR, Compiler, END, POSITION, SPILLED_CHAR, get_variable_slot};
use super::sets::Wide;
use crate::char_set::LAST_CODE_POINT;
use crate::program::{Members, WideMembers};
use zipp_asm::{Alu, Cond::*, Label, Width::*};

const FIRST_LEAD: u32 = 0xD800;
const FIRST_TRAIL: u32 = 0xDC00;
/// The number of bits of a code point that each surrogate holds.
const PAYLOAD_BITS: u32 = 10;
const FIRST_SUPPLEMENTARY: u32 = 0x10000;

impl<'p> Compiler<'p> {
    fn joins_pairs(&self) -> bool {
        self.is_wide && self.program.unicode
    }

    /// Returns whether testing a character against `members` must decode a surrogate pair.
    pub(super) fn may_match_pair(&self, members: &Members) -> bool {
        self.joins_pairs()
            && match &members.wide {
                WideMembers::Listed(set) => set.overlaps(FIRST_LEAD, 0xDFFF) || set.has_above(0xFFFF),
                WideMembers::Paged(_) => true,
            }
    }

    /// Consumes one character, or jumps to `alternative` with the position unchanged if it is not one of `members`.
    /// The position must not be at the edge of the subject.
    pub(super) fn emit_step(&mut self, members: &'p Members, alternative: Label) {
        let offset = self.get_offset(0);
        if self.may_match_pair(members) {
            let is_backward = self.is_backward();
            let accepted = self.masm.label();
            let wide = self.defer(move |c| {
                let [single_unit, pair_accepted] = [c.masm.label(), c.masm.label()];
                c.emit_decode_pair(is_backward, single_unit);
                c.emit_wide_test(&members.wide, FIRST_SUPPLEMENTARY..=LAST_CODE_POINT, pair_accepted, alternative);
                c.masm.bind(pair_accepted);
                c.masm.alu(Alu::Add, W32, POSITION, POSITION, offset | 1);
                c.masm.jump(accepted);
                c.masm.bind(single_unit);
                c.emit_wide_test(&members.wide, 0x100..=0xFFFF, accepted, alternative);
            });
            self.emit_load_char(offset);
            self.emit_char_test(&members.latin1, Wide::Tested(wide), alternative);
            self.masm.bind(accepted);
        } else {
            self.emit_require_member(members, offset, alternative);
        }
        self.emit_advance(POSITION, 1);
    }

    /// Loads and consumes the next character, forwards, and returns the greatest value that it can have. Unless
    /// `needs_pairs`, it reads a single code unit. The position must be before the end.
    pub(super) fn emit_read_char(&mut self, needs_pairs: bool) -> u32 {
        let is_decoded = needs_pairs && self.joins_pairs();
        self.emit_load_char(0);
        if is_decoded {
            let loaded = self.masm.label();
            let decode = self.defer(move |c| {
                c.emit_decode_pair(false, loaded);
                c.masm.alu(Alu::Add, W32, POSITION, POSITION, 1);
                c.masm.jump(loaded);
            });
            self.masm.branch(AboveEq, W32, CHAR, FIRST_LEAD, decode);
            self.masm.bind(loaded);
        }
        self.masm.alu(Alu::Add, W32, POSITION, POSITION, 1);
        match (is_decoded, self.is_wide) {
            (true, _) => LAST_CODE_POINT,
            (false, true) => 0xFFFF,
            (false, false) => 0xFF,
        }
    }

    /// If the loaded code unit and the one after it in the matching direction are a pair, replaces it with their code
    /// point. Otherwise jumps to `single_unit`.
    fn emit_decode_pair(&mut self, is_backward: bool, single_unit: Label) {
        let spilled = get_variable_slot(SPILLED_CHAR);
        let (offsets, bases) =
            if is_backward { ([-1, -2], [FIRST_TRAIL, FIRST_LEAD]) } else { ([0, 1], [FIRST_LEAD, FIRST_TRAIL]) };
        let unpaired = self.defer(move |c| {
            c.emit_load_char(offsets[0]);
            c.masm.jump(single_unit);
        });
        self.masm.branch(Below, W32, CHAR, bases[0], single_unit);
        self.emit_extract_payload(bases[0], unpaired);
        self.masm.alu(Alu::Add, W32, CHAR, CHAR, FIRST_SUPPLEMENTARY);
        self.masm.store(W32, spilled, CHAR);
        if is_backward {
            self.masm.branch(Le, W32, POSITION, 1, unpaired);
        } else {
            self.masm.alu(Alu::Add, W32, CHAR, POSITION, 1);
            self.masm.branch(Ge, W32, CHAR, END, unpaired);
        }
        self.emit_load_char(offsets[1]);
        self.emit_extract_payload(bases[1], unpaired);
        self.masm.alu(Alu::Add, W32, CHAR, CHAR, spilled);
    }

    /// Replaces the loaded code unit with its bits of the code point, if it is a surrogate of the kind that starts at
    /// `base`. Otherwise clobbers it and jumps to `alternative`.
    fn emit_extract_payload(&mut self, base: u32, alternative: Label) {
        self.emit_require_surrogate(base, alternative);
        if base == FIRST_LEAD {
            self.masm.alu(Alu::Shl, W32, CHAR, CHAR, PAYLOAD_BITS);
        }
    }

    /// Subtracts `base` from the loaded code unit, and jumps to `alternative` unless it was a surrogate of that kind.
    fn emit_require_surrogate(&mut self, base: u32, alternative: Label) {
        self.masm.alu(Alu::Sub, W32, CHAR, CHAR, base);
        self.masm.branch(AboveEq, W32, CHAR, 1 << PAYLOAD_BITS, alternative);
    }

    /// Jumps to `alternative` if the position is between the code units of a character.
    pub(super) fn emit_reject_inside_pair(&mut self, alternative: Label) {
        if !self.joins_pairs() {
            return;
        }
        let outside = self.masm.label();
        self.masm.branch(Ge, W32, POSITION, END, outside);
        self.emit_load_char(0);
        self.emit_require_surrogate(FIRST_TRAIL, outside);
        self.masm.branch(Eq, W32, POSITION, 0, outside);
        self.emit_load_char(-1);
        self.emit_require_surrogate(FIRST_LEAD, outside);
        self.masm.jump(alternative);
        self.masm.bind(outside);
    }
}
