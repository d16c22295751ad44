//! The shared entries of the inline caches. Each finds the stub that applies, and jumps to its handler.

use super::handler::{HANDLER_REGISTERS, KEY, RECEIVER};
use super::{Offsets, elements};
use crate::emit::Emitter;
use crate::layout::*;
use crate::runtime;
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_asm::abi::{RESULT, TEMPS};
use zipp_asm::{Alu, Label, Mem, Reg, Src};
use zipp_bytecode::{Predicate, TypeName};
use zipp_vm::Context;
use zipp_vm::cache::{CacheStub, FeedbackSlot, MegamorphicCache, flag};
use zipp_vm::cell::PrimitiveShape;

const STUB: Reg = HANDLER_REGISTERS.stub;
const GUARD: Reg = TEMPS[1];
const CURSOR: Reg = TEMPS[2];

/// The inputs of a lookup in the megamorphic cache.
pub struct Probe {
    pub shape_id: Src,
    pub key: Src,
    pub kind: Src,
}

/// Loads the stub for `probe` from the megamorphic cache into `stub`, or jumps to `miss`. It clobbers `temp`.
pub fn emit_megamorphic_probe(e: &mut Emitter, probe: Probe, stub: Reg, temp: Reg, miss: Label) {
    match (probe.key, probe.kind) {
        (Src::Imm(key), Src::Imm(kind)) => e.mov(temp, (key as u32).wrapping_mul(5).wrapping_add(kind as u32)),
        (Src::Reg(key), kind) => {
            e.address(temp, key.indexed(key, 2, 0));
            e.alu(Alu::Add, W32, temp, temp, kind);
        }
        _ => unreachable!("the key is in a register unless both are constants"),
    }
    e.alu(Alu::Add, W32, temp, temp, probe.shape_id);
    e.alu(Alu::Mul, W32, temp, temp, MegamorphicCache::MULTIPLIER);
    e.alu(Alu::Shr, W32, temp, temp, MegamorphicCache::SHIFT);
    e.mov(stub, CX.at(offset_of!(Context, megamorphic.entries)));
    e.mov(stub, stub.indexed(temp, 3, 0));
    e.branch(Eq, W64, stub, 0, miss);
    e.load(W32, temp, probe.shape_id);
    e.branch(Ne, W32, temp, stub.at(SHAPE_ID_OR_LENGTH), miss);
    e.branch(Ne, W64, stub.at(offset_of!(CacheStub, key)), probe.key, miss);
    e.branch(Ne, U8, stub.at(CacheStub::KIND_OFFSET), probe.kind, miss);
}

fn get_slot_field(offset: usize) -> Mem {
    FEEDBACK_SLOT.at(offset)
}

/// Jumps to the handler of `STUB`, and compiles it first if necessary.
fn emit_handler_jump(e: &mut Emitter) {
    e.emit_block(|e, linked| {
        let link = e.emit_out_of_line(linked, |e| {
            e.enter_frame();
            e.call_preserving(runtime::link_stub, STUB, 0, Some(RESULT));
            e.leave_frame();
        });
        e.mov(RESULT, STUB.at(offset_of!(CacheStub, handler)));
        e.branch(Eq, W64, RESULT, 0, link);
    });
    e.jump_to(RESULT);
}

/// Runs `STUB` if it applies, and otherwise falls through.
fn emit_stub_test(e: &mut Emitter, is_keyed: bool) {
    e.emit_block(|e, next| {
        e.branch(Ne, W32, GUARD, STUB.at(SHAPE_ID_OR_LENGTH), next);
        if is_keyed {
            e.emit_block(|e, applies| {
                e.branch(Eq, W64, KEY, STUB.at(offset_of!(CacheStub, key)), applies);
                e.branch(Ne, W64, STUB.at(offset_of!(CacheStub, key)), 0, next);
            });
        }
        emit_handler_jump(e);
    });
}

/// Runs the first of the feedback slot's stubs that applies, or else the one in the megamorphic cache.
fn emit_stub_search(e: &mut Emitter, is_keyed: bool, miss: Label) {
    e.emit_block(|e, ready| {
        let immediate = e.emit_out_of_line(ready, move |e| {
            e.mov(GUARD, PrimitiveShape::Number as u32);
            e.branch_number(true, RECEIVER, ready);
            e.mov(GUARD, PrimitiveShape::Boolean as u32);
            e.branch_predicate(Predicate::TypeOf(TypeName::Boolean), false, RECEIVER, CURSOR, miss);
        });
        e.branch_not_cell(RECEIVER, immediate);
        e.load(W32, GUARD, RECEIVER.at(SHAPE_ID_OR_LENGTH));
    });
    e.emit_block(|e, exhausted| {
        e.mov(STUB, get_slot_field(offset_of!(FeedbackSlot, first_stub)));
        e.branch(Eq, W64, STUB, 0, exhausted);
        emit_stub_test(e, is_keyed);
        e.mov(CURSOR, get_slot_field(offset_of!(FeedbackSlot, other_stubs)));
        e.branch(Eq, W64, CURSOR, 0, exhausted);
        let next = e.label();
        e.bind(next);
        e.mov(STUB, CURSOR.at(VALUES));
        e.branch(Eq, W64, STUB, 0, exhausted);
        emit_stub_test(e, is_keyed);
        e.alu(Alu::Add, W64, CURSOR, CURSOR, 8);
        e.jump(next);
    });
    e.branch(NoBits, U8, get_slot_field(offset_of!(FeedbackSlot, flags)), flag::MEGAMORPHIC, miss);
    e.load(U8, CURSOR, get_slot_field(offset_of!(FeedbackSlot, kind)));
    let probe = Probe { shape_id: GUARD.into(), key: KEY.into(), kind: CURSOR.into() };
    emit_megamorphic_probe(e, probe, STUB, RESULT, miss);
    emit_handler_jump(e);
}

pub(super) fn emit_entries(e: &mut Emitter, offsets: &mut Offsets, runtime_exit: Label) {
    let miss = e.label();
    offsets.start_stub(e, Stub::GenericAccess);
    e.bind(miss);
    e.mov(RESULT, runtime::access as *const () as usize);
    e.jump(runtime_exit);

    offsets.start_stub(e, Stub::NamedAccess);
    e.mov(KEY, get_slot_field(offset_of!(FeedbackSlot, key_or_target)));
    emit_stub_search(e, false, miss);

    offsets.start_stub(e, Stub::GlobalAccess);
    e.mov(STUB, get_slot_field(offset_of!(FeedbackSlot, first_stub)));
    e.branch(Eq, W64, STUB, 0, miss);
    e.branch(Eq, W32, STUB.at(SHAPE_ID_OR_LENGTH), 0, miss);
    emit_handler_jump(e);

    for (stub, emit_element_access) in
        [(Stub::KeyedLoad, elements::emit_get as fn(&mut Emitter, Label)), (Stub::KeyedStore, elements::emit_set)]
    {
        offsets.start_stub(e, stub);
        emit_element_access(e, miss);
        e.emit_block(|e, ready| {
            // The runtime records the first key that is not an atom.
            e.branch(NoBits, U8, get_slot_field(offset_of!(FeedbackSlot, flags)), flag::UNINTERNED_KEY, ready);
            e.branch_kind(false, KEY, Eq, zipp_vm::CellKind::String, ready);
            e.branch(NoBits, U8, KEY.at(HEADER_FLAGS), zipp_vm::string::flag::FORWARDED, ready);
            e.load_forwarded_atom(KEY, KEY);
        });
        e.emit_block(|e, ready| {
            e.branch(Ne, W64, KEY, UNDEFINED, ready);
            e.branch(NoBits, U8, get_slot_field(offset_of!(FeedbackSlot, flags)), flag::GENERIC, miss);
            e.mov(KEY, CX.at(offset_of!(Context, keys.type_names) + 8 * TypeName::Undefined as usize));
        });
        emit_stub_search(e, true, miss);
    }
}
