//! Machine code for the operations on cells.

use super::*;
use crate::emit::get_element_width;
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_vm::CellKind;
use zipp_vm::object::ElementsKind;
use zipp_vm::shape::{Location, Shape};

const MAX_INLINE_COPIED_SLOTS: u16 = 5;

pub(super) fn make_element_address(base: Reg, index: Src, shift: u8, offset: usize) -> Mem {
    match index {
        Src::Reg(index) => base.indexed(index, shift, offset),
        // An index that does not fit has failed its bounds check, so any address will do.
        Src::Imm(index) => base.at(offset + ((index as usize & lower::MAX_IMMEDIATE_INDEX as usize) << shift)),
        Src::Mem(_) => unreachable!("an index has a register"),
    }
}

impl Backend<'_> {
    pub(super) fn emit_store(&mut self, node: &Node, o: &Operands, slot: Mem) {
        let last = node.inputs.len() - 1;
        self.e.store(if self.graph[node.inputs[last]].repr == Repr::Int32 { W32 } else { W64 }, slot, o.inputs[last]);
        if lower::needs_barrier(self.graph, node) {
            self.e.emit_write_barrier(o.get_reg(0), slot, o.get_temp());
        }
    }
}

pub(super) fn emit_typed_access(e: &mut Emitter, access: TypedAccess, is_store: bool, o: &Operands) {
    // The address may use the assembler's scratch register, so it is computed just before its use.
    let get_address = |e: &mut Emitter| {
        let data = if let Src::Imm(address) = o.inputs[0] { e.temporary_base(address as usize) } else { o.get_reg(0) };
        make_element_address(data, o.inputs[1], if access.has_byte_index { 0 } else { access.kind.get_size_log2() }, 0)
    };
    let width = get_element_width(access.kind);
    let transfer = |e: &mut Emitter, address| match (is_store, access.is_float()) {
        (true, true) => e.float_store(width, address, o.get_float(2)),
        (true, false) => e.store(width, address, o.inputs[2]),
        (false, true) => e.load_float_element(access.kind, o.get_float_dst(), address),
        (false, false) => e.load(width, o.get_dst(), address),
    };
    if !access.is_big_endian {
        let address = get_address(e);
        return transfer(e, address);
    }
    let bits = o.get_temp();
    let reverse_bytes = |e: &mut Emitter| {
        e.swap_bytes(if width == W64 { W64 } else { W32 }, bits);
        if matches!(width, I16 | U16) {
            e.alu(if width == I16 { Alu::Sar } else { Alu::Shr }, W32, bits, bits, 16);
        }
    };
    // A float moves between the register classes through memory, which also converts its precision.
    let staging = Stub::First.get_slot();
    if is_store {
        if access.is_float() {
            transfer(e, staging);
            e.load(width, bits, staging);
        } else {
            e.mov(bits, o.inputs[2]);
        }
        reverse_bytes(e);
        let address = get_address(e);
        return e.store(width, address, bits);
    }
    let address = get_address(e);
    e.load(width, bits, address);
    reverse_bytes(e);
    if access.is_float() {
        e.store(width, staging, bits);
        transfer(e, staging);
    } else {
        e.mov(o.get_dst(), bits);
    }
}

pub(super) fn emit_widen_elements(e: &mut Emitter, ty: Type, o: &Operands) {
    let mode = o.get_reg(0).at(ELEMENTS_KIND);
    let value = o.get_reg(1);
    if !ty.intersects(Type::NUMBER) {
        return e.store(U8, mode, ElementsKind::Any as u8);
    }
    if ty != Type::INT32 {
        e.emit_block(|e, end| {
            e.branch(Eq, U8, mode, ElementsKind::Any as u8, end);
            e.branch_int(true, value, end);
            e.store(U8, mode, ElementsKind::Number as u8);
            e.branch_number(true, value, end);
            e.store(U8, mode, ElementsKind::Any as u8);
        });
    }
}

pub(super) fn emit_extend_array(e: &mut Emitter, o: &Operands) {
    let array = o.get_reg(0);
    let index = o.get_reg(1);
    let temp = o.get_temp();
    let exit = o.get_exit();
    e.emit_block(|e, end| {
        e.branch(Below, W32, index, array.at(ARRAY_LENGTH), end);
        e.emit_block(|e, has_capacity| {
            let full = e.emit_out_of_line(has_capacity, move |e| {
                e.call_preserving(runtime::grow_elements, array, index, Some(temp));
                e.branch(Eq, W32, temp, 0, exit);
            });
            e.mov(temp, array.at(ELEMENTS));
            e.branch(AboveEq, W32, index, temp.at(SHAPE_ID_OR_LENGTH), full);
        });
        e.alu(Alu::Add, W32, temp, index, 1);
        e.store(W32, array.at(ARRAY_LENGTH), temp);
    });
}

/// A small store is allocated inline, and takes over the slots that are in use.
pub(super) fn emit_grow_property_store(e: &mut Emitter, capacity: u32, o: &Operands) {
    let object = o.get_reg(0);
    let [new_store, old_store, temp] = [0, 1, 2].map(|index| Reg(o.temps[index]));
    let used_count = (1..=MAX_INLINE_COPIED_SLOTS)
        .find(|&index| Location::OutOfLine(index).get_grown_capacity() == Some(capacity as usize));
    let Some(used_count) = used_count else { return e.call_preserving(runtime::grow_store, object, capacity, None) };
    let get_slot = |store: Reg, index: u32| store.at(VALUES + 8 * index as usize);
    e.allocate(new_store, VALUES + 8 * capacity as usize, temp);
    e.store(W64, new_store.at(0), CellKind::BackingStore.create_header(capacity).to_bits());
    for index in 0..capacity {
        e.store(W64, get_slot(new_store, index), 0);
    }
    e.emit_block(|e, copied| {
        e.mov(old_store, object.at(STORE));
        e.branch(Eq, W64, old_store, 0, copied);
        for index in 0..used_count.into() {
            e.store(W64, get_slot(new_store, index), get_slot(old_store, index));
        }
    });
    e.store(W64, object.at(STORE), new_store);
    e.emit_write_barrier(object, object.at(STORE), temp);
}

pub(super) fn emit_allocation(e: &mut Emitter, size: usize, header: u64, o: &Operands) {
    e.allocate(o.get_dst(), size, o.get_temp());
    let words = [header.into()].into_iter().chain(o.inputs.iter().copied()).chain(std::iter::repeat(0.into()));
    words.zip((0..size).step_by(8)).for_each(|(word, offset): (Src, _)| e.store(W64, o.get_dst().at(offset), word));
}

pub(super) fn emit_string_from_unit(e: &mut Emitter, o: &Operands) {
    let dst = o.get_dst();
    let unit = o.get_reg(0);
    e.emit_block(|e, end| {
        let wide = e.emit_out_of_line(end, move |e| e.call_preserving(runtime::string_from_unit, unit, 0, Some(dst)));
        e.branch(Above, W32, unit, 255, wide);
        e.mov(dst, CX.indexed(unit, 3, SINGLE_CHARACTERS));
    });
}

pub(super) fn emit_prototype_load(e: &mut Emitter, rejects_exotic: bool, o: &Operands) {
    let dst = o.get_dst();
    e.load_shape(dst, o.get_reg(0));
    e.emit_block(|e, end| {
        if rejects_exotic {
            let exotic = e.emit_out_of_line(end, move |e| e.mov(dst, zipp_vm::Value::EMPTY.to_bits()));
            e.branch(Ne, W64, dst.at(offset_of!(Shape, exotic)), 0, exotic);
        }
        e.mov(dst, dst.at(offset_of!(Shape, prototype)));
        e.branch(Ne, W64, dst, 0, end);
        e.mov(dst, zipp_vm::Value::NULL.to_bits());
    });
}
