//! The bytecode under construction: registers, labels, constants and feedback slots.

use super::Compiler;
use crate::*;
use hashbrown::HashMap;
use std::rc::Rc;
use zipp_syntax::{Name, Parsed, Span, raise_limit_error};

const MAX_REGISTERS: u32 = 60_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(pub u32);

#[derive(Default)]
pub(super) struct Output {
    pub instructions: Vec<Instr>,
    positions: Vec<u32>,
    /// The source position of the instructions being emitted.
    pub position: u32,
    /// Whether a class is being compiled. Class code is strict even in a sloppy function.
    pub in_class: bool,
    labels: Vec<u32>,
    /// The lowest free register.
    pub next_register: u32,
    pub register_count: u32,
    constants: Vec<Constant>,
    names: HashMap<Name, u32>,
    feedback_slots: Vec<FeedbackSlotInfo>,
    pub functions: Vec<Rc<SharedFunctionInfo>>,
    pub jump_tables: Vec<(i32, Vec<Label>)>,
    handlers: Vec<Handler>,
    pub eval_sites: Vec<EvalSite>,
    pub globals: Vec<(u32, GlobalKind)>,
    pub argument_slots: Vec<Option<u32>>,
    class_ranges: Vec<std::ops::Range<u32>>,
}

impl Output {
    /// Returns whether the code accesses a property named `arguments`.
    pub fn is_arguments_reference(&self) -> bool {
        let is_arguments =
            |key: u32| matches!(self.constants[key as usize], Constant::Name(zipp_syntax::Name::ARGUMENTS));
        self.feedback_slots.iter().any(|feedback_slot| feedback_slot.key.is_some_and(is_arguments))
    }

    pub fn finish_bytecode(mut self, parameter_count: u16, is_inspectable: bool) -> Parsed<Rc<Bytecode>> {
        if self.register_count > MAX_REGISTERS {
            return raise_limit_error(self.position, "Function needs too many registers");
        }
        let pc_of = |label: u32| self.labels[label as usize];
        for instr in self.instructions.iter_mut() {
            instr.with_target(|target| *target = pc_of(*target));
        }
        let table = |(low, labels): &(i32, Vec<Label>)| JumpTable {
            low: *low,
            targets: labels.iter().map(|label| pc_of(label.0)).collect(),
        };
        Ok(Rc::new(Bytecode {
            instructions: self.instructions.into(),
            positions: self.positions.into(),
            register_count: self.register_count as u16,
            parameter_count,
            constants: self.constants.into(),
            feedback_slots: self.feedback_slots.into(),
            functions: self.functions.into(),
            jump_tables: self.jump_tables.iter().map(table).collect(),
            handlers: self.handlers.into(),
            eval_sites: self.eval_sites.into(),
            globals: self.globals.into(),
            argument_slots: self.argument_slots.into(),
            class_ranges: self.class_ranges.into(),
            is_inspectable,
        }))
    }
}

impl Compiler<'_, '_> {
    pub(super) fn get_pc(&self) -> u32 {
        self.out.instructions.len() as u32
    }

    pub(super) fn emit(&mut self, instr: Instr) {
        if self.options.samples && matches!(instr, Instr::Return { .. } | Instr::Loop { .. }) {
            self.emit_runtime_effect(RuntimeOp::Sample, [], 0);
        }
        self.out.instructions.push(instr);
        self.out.positions.push(self.out.position);
    }

    pub(super) fn set_position(&mut self, position: u32) -> &mut Self {
        self.out.position = position;
        self
    }

    /// Calls `compile` with strict mode enabled, for the parts of a class.
    pub(super) fn with_class_context<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.get_pc();
        let outer = std::mem::replace(&mut self.out.in_class, true);
        let result = compile(self);
        self.out.in_class = outer;
        self.out.class_ranges.push(start..self.get_pc());
        result
    }

    pub(super) fn allocate_temps(&mut self, count: usize) -> RegRange {
        let first = self.out.next_register;
        self.out.next_register += count as u32;
        self.out.register_count = self.out.register_count.max(self.out.next_register);
        // Beyond `MAX_REGISTERS` the indexes are invalid, and `finish_bytecode` returns an error.
        RegRange {
            first: Reg(if self.out.next_register > MAX_REGISTERS { 0 } else { first as u16 }),
            count: count as u16,
        }
    }

    pub(super) fn allocate_temp(&mut self) -> Reg {
        self.allocate_temps(1).first
    }

    /// Calls `compile`, then frees the registers that it allocated.
    #[inline]
    pub(super) fn with_temp_scope<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let first_free = self.out.next_register;
        let result = compile(self);
        self.out.next_register = first_free;
        result
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.out.labels.push(u32::MAX);
        Label(self.out.labels.len() as u32 - 1)
    }

    pub(super) fn bind_label(&mut self, label: Label) {
        self.out.labels[label.0 as usize] = self.get_pc();
    }

    pub(super) fn emit_jump(&mut self, label: Label) {
        self.emit(Instr::Jump { target: label.0 });
    }

    pub(super) fn emit_jump_if(&mut self, test: Predicate, src: Reg, label: Label) {
        self.emit(Instr::JumpTest { test, when: true, src, target: label.0 });
    }

    pub(super) fn emit_jump_unless(&mut self, test: Predicate, src: Reg, label: Label) {
        self.emit(Instr::JumpTest { test, when: false, src, target: label.0 });
    }

    /// Emits the code of `compile`, guarded by `test(src) == when`.
    pub(super) fn emit_if<T>(
        &mut self,
        test: Predicate,
        when: bool,
        src: Reg,
        compile: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let skip = self.new_label();
        self.emit(Instr::JumpTest { test, when: !when, src, target: skip.0 });
        let result = compile(self);
        self.bind_label(skip);
        result
    }

    pub(super) fn emit_switch(&mut self, src: Reg, low: i32, targets: Vec<Label>) -> usize {
        let table = self.out.jump_tables.len();
        self.out.jump_tables.push((low, targets));
        self.emit(Instr::Switch { src, table: table as u32 });
        table
    }

    /// Begins the exception handler for the instructions `start..end`. It stores the exception in `dst`.
    pub(super) fn emit_catch(&mut self, start: u32, end: u32, dst: Reg) {
        self.out.handlers.push(Handler { start, end, target: self.get_pc() });
        self.emit_runtime(RuntimeOp::Catch, dst, [], 0);
    }

    pub(super) fn emit_mov(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Instr::Move { dst, src });
        }
    }

    pub(super) fn emit_copy(&mut self, src: Reg) -> Reg {
        let dst = self.allocate_temp();
        self.emit_mov(dst, src);
        dst
    }

    pub(super) fn emit_special(&mut self, value: Special) -> Reg {
        let dst = self.allocate_temp();
        self.emit(Instr::LoadSpecial { dst, value });
        dst
    }

    pub(super) fn load_undefined(&mut self, dst: Reg) {
        self.emit(Instr::LoadSpecial { dst, value: Special::Undefined });
    }

    pub(super) fn emit_int(&mut self, value: i32) -> Reg {
        let dst = self.allocate_temp();
        self.emit(Instr::LoadInt { dst, value });
        dst
    }

    pub(super) fn add_constant(&mut self, constant: Constant) -> u32 {
        self.out.constants.push(constant);
        self.out.constants.len() as u32 - 1
    }

    pub(super) fn load_constant(&mut self, dst: Reg, constant: Constant) {
        let index = self.add_constant(constant);
        self.emit(Instr::LoadConstant { dst, index });
    }

    pub(super) fn add_name(&mut self, name: Name) -> u32 {
        *self.out.names.entry(name).or_insert_with(|| {
            self.out.constants.push(Constant::Name(name));
            self.out.constants.len() as u32 - 1
        })
    }

    pub(super) fn add_string_constant(&mut self, text: &[u8]) -> u32 {
        self.add_constant(Constant::String(text.into()))
    }

    pub(super) fn get_name_text(&self, name: Name) -> Box<[u8]> {
        self.shared_info.source.names.borrow().get_text(name).into()
    }

    /// Adds a feedback slot for the next instruction, and returns its index.
    pub(super) fn add_feedback_slot(&mut self, kind: FeedbackSlotKind, key: Option<u32>) -> u32 {
        self.add_feedback_slot_with_source(kind, key, Span::default())
    }

    pub(super) fn add_feedback_slot_with_source(
        &mut self,
        kind: FeedbackSlotKind,
        key: Option<u32>,
        subject: Span,
    ) -> u32 {
        self.out.feedback_slots.push(FeedbackSlotInfo { kind, pc: self.get_pc(), key, source_excerpt: subject });
        self.out.feedback_slots.len() as u32 - 1
    }

    pub(super) fn get_named(&mut self, dst: Reg, object: Reg, key: u32) {
        let feedback_slot = self.add_feedback_slot(FeedbackSlotKind::Get, Some(key));
        self.emit(Instr::GetNamed { dst, object, site: feedback_slot });
    }

    pub(super) fn get_text(&mut self, dst: Reg, object: Reg, key: &[u8]) {
        let key = self.add_string_constant(key);
        self.get_named(dst, object, key);
    }

    pub(super) fn set_named(&mut self, kind: FeedbackSlotKind, object: Reg, key: u32, src: Reg) {
        let feedback_slot = self.add_feedback_slot(kind, Some(key));
        self.emit(Instr::SetNamed { object, src, site: feedback_slot });
    }

    pub(super) fn get_keyed(&mut self, kind: FeedbackSlotKind, dst: Reg, object: Reg, key: Reg) {
        let feedback_slot = self.add_feedback_slot(kind, None);
        self.emit(Instr::GetKeyed { dst, object, key, site: feedback_slot });
    }

    pub(super) fn set_keyed(&mut self, kind: FeedbackSlotKind, object: Reg, key: Reg, src: Reg) {
        let feedback_slot = self.add_feedback_slot(kind, None);
        self.emit(Instr::SetKeyed { object, key, src, site: feedback_slot });
    }

    pub(super) fn emit_new_array(&mut self, dst: Reg, items: RegRange) {
        let feedback_slot = self.add_feedback_slot(FeedbackSlotKind::Allocate, None);
        self.emit(Instr::NewArray { dst, items, site: feedback_slot });
    }

    pub(super) fn emit_runtime<const N: usize>(&mut self, op: RuntimeOp, dst: Reg, operands: [Reg; N], n: u32) {
        let [a, b, c] = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Reg::NONE));
        self.emit(Instr::Runtime { op, dst, a, b, c, n });
    }

    /// Emits the runtime operation `op` and discards its result.
    pub(super) fn emit_runtime_effect<const N: usize>(&mut self, op: RuntimeOp, operands: [Reg; N], n: u32) {
        self.emit_runtime(op, Reg::NONE, operands, n);
    }

    pub(super) fn throw_error(&mut self, error: ErrorType, message: &str) {
        self.with_temp_scope(|c| {
            let error = c.emit_int(error as i32);
            let message = c.add_string_constant(message.as_bytes());
            c.emit_runtime_effect(RuntimeOp::ThrowError, [error], message);
        });
    }

    /// Emits a throw of a `TypeError` in whose `message` each [`crate::VALUE_PLACEHOLDER`] is replaced by `value`.
    pub(super) fn emit_throw_with_value(&mut self, value: Reg, message: &str) {
        self.with_temp_scope(|c| {
            let error = c.emit_int(ErrorType::Type as i32);
            let message = c.add_string_constant(message.as_bytes());
            c.emit_runtime_effect(RuntimeOp::ThrowError, [error, value], message);
        });
    }

    pub(super) fn emit_require_object(&mut self, value: Reg, message: &str) {
        self.emit_if(Predicate::Object, false, value, |c| c.throw_error(ErrorType::Type, message));
    }
}
