//! Property accesses and calls. An access calls its inline cache, unless it is a read of an array's element. A call to
//! the function that its feedback slot has recorded is direct.

use super::Compiler;
use crate::compiled::CodeOrigin;
use crate::layout::*;
use std::mem::offset_of;
use zipp_asm::abi::{RESULT, TEMPS};
use zipp_asm::{Alu, Cond::*, Label, Width::*};
use zipp_bytecode::{FeedbackSlotKind, Instr, Reg};
use zipp_vm::cache::FeedbackSlot;
use zipp_vm::object::ElementsKind;
use zipp_vm::{CellKind, Value};

impl Compiler<'_> {
    pub(super) fn get_site_address(&self, site: u32) -> usize {
        std::ptr::from_ref(&self.linked.feedback_slots[site as usize]) as usize
    }

    /// Emits `instr` as a call to its shared stub, and returns whether it has one.
    pub(super) fn try_emit_stub_call(&mut self, instr: Instr) -> bool {
        let (stub, site, operands) = match instr {
            Instr::GetNamed { object, site, .. } => (Stub::NamedAccess, site, [Some(object), None, None]),
            Instr::SetNamed { object, src, site } | Instr::InstanceOf { constructor: object, value: src, site, .. } => {
                (Stub::NamedAccess, site, [Some(object), None, Some(src)])
            }
            Instr::SetGlobal { src, site } => (Stub::GlobalAccess, site, [None, None, Some(src)]),
            Instr::GetKeyed { object, key, site, .. } => (Stub::KeyedLoad, site, [Some(object), Some(key), None]),
            Instr::SetKeyed { object, key, src, site } => {
                (Stub::KeyedStore, site, [Some(object), Some(key), Some(src)])
            }
            Instr::Call { callee, this, args, site, .. } => {
                self.load_range(args, ARGV, ARGC);
                (Stub::Call, site, [Some(callee), Some(this), None])
            }
            _ => return false,
        };
        operands.into_iter().zip(OPERANDS).for_each(|(reg, dst)| {
            reg.map(|reg| self.load(dst, reg));
        });
        let address = self.get_site_address(site);
        self.e.mov(FEEDBACK_SLOT, address);
        self.call_stub(stub);
        true
    }

    pub(super) fn emit_access(&mut self, instr: Instr) {
        let linked = self.linked;
        match instr {
            Instr::GetKeyed { dst, object, key, site }
                if let Some(elements_kind) = get_array_kind(&linked.feedback_slots[site as usize]) =>
            {
                self.with_slow_path(|c, slow, _| c.emit_get_element(elements_kind, dst, [object, key], slow))
            }
            Instr::Call { dst, callee, this, args, site }
                if linked.feedback_slots[site as usize].key_or_target.get().get_kind() == Some(CellKind::Closure) =>
            {
                self.with_slow_path(|c, slow, _| {
                    let address = c.get_site_address(site);
                    c.load(CALLEE, callee);
                    c.e.mov(FEEDBACK_SLOT, address);
                    c.e.branch(Ne, W64, CALLEE, FEEDBACK_SLOT.at(offset_of!(FeedbackSlot, key_or_target)), slow);
                    c.e.branch(Eq, W64, CALLEE, UNDEFINED, slow);
                    c.e.update(Alu::Add, W32, FEEDBACK_SLOT.at(offset_of!(FeedbackSlot, kinds_or_call_count)), 1);
                    c.load(THIS, this);
                    c.load_range(args, ARGV, ARGC);
                    c.e.mov(NEW_TARGET, UNDEFINED);
                    c.e.mov(RESULT, CALLEE.at(CLOSURE_CODE));
                    c.call(RESULT.at(CODE_ENTRY), CodeOrigin::Pc(c.pc));
                    c.check_throw();
                    c.store(dst, RESULT);
                })
            }
            _ => drop(self.try_emit_stub_call(instr)),
        }
    }

    fn emit_get_element(&mut self, elements_kind: ElementsKind, dst: Reg, [array, index]: [Reg; 2], slow: Label) {
        let (array, index) = (self.load(TEMPS[0], array), self.load(TEMPS[1], index));
        self.e.branch_int(false, index, slow);
        self.e.branch_not_cell(array, slow);
        self.e.branch(Ne, U8, array.at(ELEMENTS_KIND), elements_kind as u8, slow);
        self.e.load(W32, index, index);
        self.e.branch(AboveEq, W32, index, array.at(ARRAY_LENGTH), slow);
        self.e.mov(array, array.at(ELEMENTS));
        self.e.mov(array, array.indexed(index, 3, VALUES));
        self.e.branch(Eq, W64, array, Value::EMPTY.to_bits(), slow);
        self.store(dst, array);
    }
}

/// Returns the most general elements kind that `site` has recorded for a read.
fn get_array_kind(site: &FeedbackSlot) -> Option<ElementsKind> {
    [ElementsKind::Any, ElementsKind::Number, ElementsKind::Int32].into_iter().find(|&elements_kind| {
        site.kind == FeedbackSlotKind::Get && site.kinds_or_call_count.get() >> elements_kind as u8 & 1 != 0
    })
}
