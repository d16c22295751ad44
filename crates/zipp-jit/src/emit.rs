//! Code sequences for values and cells, shared by the stubs and both compilers.

use crate::layout::*;
use crate::runtime;
use std::mem::offset_of;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_asm::{Alu, Cond, FloatReg, Label, Masm, Mem, Reg, Src};
use zipp_bytecode::{CompareOp, Predicate, TypeName};
use zipp_heap::{CellState, FreeInterval, Heap};
use zipp_vm::object::ElementsKind;
use zipp_vm::shape::Shape;
use zipp_vm::string::flag;
use zipp_vm::{CellKind, Context, Value};

type Deferred = Box<dyn FnOnce(&mut Emitter)>;

/// An assembler that can emit cold paths after the main code.
#[derive(Default)]
pub struct Emitter {
    masm: Masm,
    deferred: Vec<(Label, Deferred)>,
    /// Whether an undetectable object, such as `document.all`, may exist.
    pub undetectable_objects: bool,
    /// Whether floating-point registers may be live across operations.
    pub has_live_floats: bool,
    /// Whether to spend code on comparing the first characters of two strings inline.
    pub compares_prefixes: bool,
}

impl std::ops::Deref for Emitter {
    type Target = Masm;

    fn deref(&self) -> &Masm {
        &self.masm
    }
}

impl std::ops::DerefMut for Emitter {
    fn deref_mut(&mut self) -> &mut Masm {
        &mut self.masm
    }
}

pub fn get_condition(op: CompareOp) -> Cond {
    match op {
        CompareOp::Eq | CompareOp::StrictEq => Eq,
        CompareOp::Lt => Lt,
        CompareOp::Le => Le,
        CompareOp::Gt => Gt,
        CompareOp::Ge => Ge,
    }
}

/// Returns the load and store width of a typed array element of `elements_kind`.
pub fn get_element_width(elements_kind: ElementsKind) -> zipp_asm::Width {
    [I8, U8, U8, I16, U16, W32, W32, W32, W64][elements_kind as usize - ElementsKind::TypedInt8 as usize]
}

impl Emitter {
    pub fn new(undetectable_objects: bool) -> Self {
        Emitter { undetectable_objects, ..Emitter::default() }
    }

    /// Defers `emit` until after the main code, and returns its label. Its code continues at `resume` if it falls
    /// through.
    pub fn emit_out_of_line(&mut self, resume: Label, emit: impl FnOnce(&mut Emitter) + 'static) -> Label {
        let entry = self.label();
        self.deferred.push((
            entry,
            Box::new(move |e| {
                emit(e);
                e.jump(resume);
            }),
        ));
        entry
    }

    pub fn flush(&mut self) {
        while let Some((entry, emit)) = self.deferred.pop() {
            self.bind(entry);
            emit(self);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.flush();
        self.masm.finish()
    }

    /// Calls `emit` with a label that is bound after the emitted code.
    pub fn emit_block(&mut self, emit: impl FnOnce(&mut Emitter, Label)) {
        let end = self.label();
        emit(self, end);
        self.bind(end);
    }

    pub fn branch_int(&mut self, when: bool, value: Reg, target: Label) {
        self.branch(AboveEq.is(when), W64, value, TAG, target);
    }

    pub fn branch_number(&mut self, when: bool, value: Reg, target: Label) {
        self.branch(AnyBits.is(when), W64, value, TAG, target);
    }

    /// Jumps to `target` if `value`, which must not be empty, is not a cell.
    pub fn branch_not_cell(&mut self, value: Reg, target: Label) {
        self.branch(AnyBits, W64, Stub::NotCell.get_slot(), value, target);
    }

    /// Jumps to `target` if the test "`value` is a cell and its kind is `cond` `kind`" equals `when`.
    pub fn branch_kind(&mut self, when: bool, value: Reg, cond: Cond, kind: CellKind, target: Label) {
        self.emit_block(|e, end| {
            e.branch_not_cell(value, if when { end } else { target });
            e.branch(cond.is(when), U8, value.at(KIND), kind as u8, target);
        });
    }

    /// Boxes the int32 in `src`, whose upper 32 bits must be zero.
    pub fn box_int(&mut self, dst: Reg, src: Reg) {
        self.alu(Alu::Add, W64, dst, src, TAG);
    }

    /// Boxes the double in `src`. A NaN that was loaded from memory must be canonicalized first.
    pub fn box_double(&mut self, dst: Reg, src: FloatReg) {
        self.float_to_bits(dst, src);
        self.alu(Alu::Sub, W64, dst, dst, TAG);
    }

    /// Boxes `src` as an int32 if it is exactly one, and as a double otherwise.
    pub fn box_number(&mut self, dst: Reg, src: FloatReg) {
        self.emit_block(|e, end| {
            e.emit_block(|e, double| {
                e.float_to_int(dst, src, double);
                e.box_int(dst, dst);
                e.jump(end);
            });
            e.box_double(dst, src);
        });
    }

    /// Unboxes the number `value` to a double, or jumps to `not_number`. If that is `None`, `value` must be a number.
    pub fn unbox_number(&mut self, dst: FloatReg, value: Reg, not_number: Option<Label>) {
        self.emit_block(|e, end| {
            let other = e.emit_out_of_line(end, move |e| {
                if let Some(label) = not_number {
                    e.branch_int(false, value, label);
                }
                e.float_from_int(W32, dst, value);
            });
            e.unbox_double(dst, value, other);
        });
    }

    fn unbox_double(&mut self, dst: FloatReg, value: Reg, otherwise: Label) {
        self.float_from_sum(dst, [value, TAG], Stub::DoubleLimit.get_slot(), otherwise);
    }

    /// Calls a runtime function that runs no JavaScript, and preserves every register except `result`.
    pub fn call_preserving(
        &mut self,
        function: runtime::Preserving,
        first: impl Into<Src>,
        second: impl Into<Src>,
        result: Option<Reg>,
    ) {
        self.store(W64, Stub::First.get_slot(), first);
        self.store(W64, Stub::Second.get_slot(), second);
        // Without `black_box`, LLVM folds the address and its range test into a relocation that overflows.
        self.store(W64, Stub::Function.get_slot(), std::hint::black_box(function as usize));
        let stub = if self.has_live_floats { Stub::Preserving } else { Stub::PreservingGeneral };
        self.call(stub.get_slot());
        if let Some(result) = result {
            self.mov(result, Stub::First.get_slot());
        }
    }

    /// Emits the write barrier for a store to `slot` in `cell`. It clobbers `temp`.
    pub fn emit_write_barrier(&mut self, cell: Reg, slot: Mem, temp: Reg) {
        self.emit_block(|e, end| {
            let slow = e.emit_out_of_line(end, move |e| {
                e.mov(temp, slot);
                e.branch_not_cell(temp, end);
                e.branch(Eq, W64, temp, 0, end);
                e.branch(Ne, U8, temp.at(STATE), CellState::Young as u8, end);
                e.address(temp, slot);
                e.call_preserving(runtime::remember_slot, cell, temp, None);
            });
            e.branch(AnyBits, U8, cell.at(STATE), CellState::BARRIER_BIT, slow);
        });
    }

    /// Allocates an uninitialized cell of `size` bytes, at most [`zipp_heap::MAX_SMALL_CELL`], into `dst`. It clobbers
    /// `temp`.
    pub fn allocate(&mut self, dst: Reg, size: usize, temp: Reg) {
        let interval = offset_of!(Context, heap) + Heap::get_interval_offset(size);
        let cursor = CX.at(interval + offset_of!(FreeInterval, cursor));
        let limit = CX.at(interval + offset_of!(FreeInterval, limit));
        self.emit_block(|e, end| {
            let slow = e.emit_out_of_line(end, move |e| e.call_preserving(runtime::allocate, size, 0, Some(dst)));
            e.mov(dst, cursor);
            e.branch(AboveEq, W64, dst, limit, slow);
            e.alu(Alu::Add, W64, temp, dst, zipp_heap::round_to_size_class(size));
            e.store(W64, cursor, temp);
        });
    }

    /// Loads the code unit of `string` at `index`, which must be in bounds. `dst` must differ from both operands.
    pub fn emit_char_code_at(&mut self, dst: Reg, string: Reg, index: Reg) {
        self.emit_block(|e, end| {
            let retry = e.label();
            let unusual = e.emit_out_of_line(retry, move |e| {
                e.emit_block(|e, rope| {
                    e.branch(AnyBits, U8, string.at(HEADER_FLAGS), flag::ROPE, rope);
                    e.load(U16, dst, dst.indexed(index, 1, 0));
                    e.jump(end);
                });
                e.call_preserving(runtime::flatten, string, 0, None);
            });
            e.bind(retry);
            e.mov(dst, string.at(CHARS));
            e.branch(AnyBits, U8, string.at(HEADER_FLAGS), flag::ROPE | flag::WIDE, unusual);
            e.load(U8, dst, dst.indexed(index, 0, 0));
        });
    }

    /// Jumps to `target` if `left === right` equals `when`.
    pub fn branch_strict_equal(&mut self, when: bool, left: Reg, right: Reg, temp: Reg, target: Label) {
        self.emit_block(|e, end| {
            let (same, different) = if when { (target, end) } else { (end, target) };
            let slow = e.emit_out_of_line(different, move |e| {
                e.call_preserving(runtime::strictly_equal, left, right, Some(temp));
                e.branch(Ne, W32, temp, 0, same);
            });
            let contents = e.emit_out_of_line(slow, move |e| {
                e.branch(Ne, U8, left.at(KIND), CellKind::String as u8, slow);
                e.load(W32, temp, left.at(STRING_LENGTH));
                e.branch(Ne, W32, temp, right.at(STRING_LENGTH), different);
                if e.compares_prefixes {
                    e.compare_prefixes([left, right], temp, [same, different], slow);
                }
            });
            // If neither operand is a double, equal bits imply equal values. Otherwise the contents must be compared.
            let number = e.emit_out_of_line(different, move |e| {
                for side in [left, right] {
                    e.emit_block(|e, next| {
                        e.branch_int(true, side, next);
                        e.branch_number(true, side, slow);
                    });
                }
                e.branch(Eq, W64, left, right, same);
            });
            e.alu(Alu::Or, W64, temp, left, right);
            e.branch_number(true, temp, number);
            e.branch(Eq, W64, left, right, same);
            e.branch(AnyBits, U8, temp, Value::OTHER_TAG, different);
            e.load(U8, temp, left.at(KIND));
            e.branch(Above, W32, temp, CellKind::BigInt as u8, different);
            e.branch(Ne, U8, right.at(KIND), temp, different);
            e.load(U8, temp, left.at(HEADER_FLAGS));
            e.alu(Alu::And, W32, temp, temp, flag::ATOM);
            e.branch(NoBits, U8, right.at(HEADER_FLAGS), temp, contents);
            if !when {
                e.jump(different);
            }
        });
    }

    /// Compares the first eight characters of two strings of equal length. Falls through or jumps to `undecided` if that
    /// does not settle their equality.
    fn compare_prefixes(
        &mut self,
        [left, right]: [Reg; 2],
        temp: Reg,
        [same, different]: [Label; 2],
        undecided: Label,
    ) {
        let differences = Stub::First.get_slot();
        for side in [left, right] {
            self.branch(AnyBits, U8, side.at(HEADER_FLAGS), flag::ROPE | flag::WIDE, undecided);
        }
        self.mov(temp, left.at(CHARS));
        self.store(W64, differences, temp.at(0));
        self.mov(temp, right.at(CHARS));
        self.mov(temp, temp.at(0));
        self.alu(Alu::Xor, W64, temp, temp, differences);
        self.emit_block(|e, is_long| {
            e.branch(Above, W32, left.at(STRING_LENGTH), 8, is_long);
            e.store(W64, differences, temp);
            e.load(W32, temp, left.at(STRING_LENGTH));
            e.mov(temp, CX.indexed(temp, 3, offset_of!(Context, jit.prefix_masks)));
            e.branch(AnyBits, W64, differences, temp, different);
            e.jump(same);
        });
        self.branch(Ne, W64, temp, 0, different);
    }

    /// Loads the atom that the forwarded `string` equals.
    pub fn load_forwarded_atom(&mut self, dst: Reg, string: Reg) {
        self.mov(dst, string.at(CHARS));
        self.alu(Alu::Sub, W64, dst, dst, zipp_vm::Str::TAIL_OFFSET);
    }

    /// Loads the result of `typeof value` into `dst`, which must differ from `value`.
    pub fn emit_type_of(&mut self, dst: Reg, value: Reg) {
        let get_offset = |name: TypeName| offset_of!(Context, keys.type_names) + 8 * name as usize;
        self.emit_block(|e, end| {
            let select_if = move |e: &mut Emitter, name, cond, width, left: Src, right: u64| {
                e.mov(dst, CX.at(get_offset(name)));
                e.branch(cond, width, left, right, end);
            };
            let oddball = e.emit_out_of_line(end, move |e| {
                select_if(e, TypeName::Undefined, Eq, W64, value.into(), UNDEFINED);
                select_if(e, TypeName::Object, Eq, W64, value.into(), Value::NULL.to_bits());
                e.mov(dst, CX.at(get_offset(TypeName::Boolean)));
            });
            e.mov(dst, CX.at(get_offset(TypeName::Number)));
            e.branch_number(true, value, end);
            e.branch_not_cell(value, oddball);
            e.emit_block(|e, object| {
                // The primitive cell kinds are in the order of their type names.
                e.load(U8, dst, value.at(KIND));
                e.branch(Above, W32, dst, CellKind::BigInt as u8, object);
                e.mov(dst, CX.indexed(dst, 3, get_offset(TypeName::String)));
                e.jump(end);
            });
            select_if(e, TypeName::Object, Below, U8, value.at(KIND).into(), CellKind::FIRST_CALLABLE as u64);
            select_if(e, TypeName::Function, Below, U8, value.at(KIND).into(), CellKind::Undetectable as u64);
            e.mov(dst, CX.at(get_offset(TypeName::Undefined)));
        });
    }

    /// Loads the address of the shape of `object`.
    pub fn load_shape(&mut self, dst: Reg, object: Reg) {
        self.load(W32, dst, object.at(SHAPE_ID_OR_LENGTH));
        self.alu(Alu::Shl, W64, dst, dst, 3);
        self.alu(Alu::Add, W64, dst, dst, Stub::HeapBase.get_slot());
    }

    /// Jumps to `target` if `when` equals whether `prototype` is in the chain of `value`, and to `exotic` if the search
    /// ends at an exotic object.
    pub fn branch_inherits(
        &mut self,
        when: bool,
        value: Reg,
        prototype: Src,
        [object, shape]: [Reg; 2],
        target: Label,
        exotic: Label,
    ) {
        self.emit_block(|e, end| {
            let (yes, no) = if when { (target, end) } else { (end, target) };
            let next = e.label();
            e.branch_kind(false, value, AboveEq, CellKind::FIRST_OBJECT, no);
            e.mov(object, value);
            e.bind(next);
            e.load_shape(shape, object);
            e.mov(object, shape.at(offset_of!(Shape, prototype)));
            e.branch(Eq, W64, object, prototype, yes);
            e.branch(Ne, W64, object, 0, next);
            e.branch(Ne, W64, shape.at(offset_of!(Shape, exotic)), 0, exotic);
            if !when {
                e.jump(no);
            }
        });
    }

    /// Like `branch_strict_equal`, against a Latin-1 atom with a known length and first eight bytes, padded with zeros.
    pub fn branch_text(
        &mut self,
        when: bool,
        [value, atom]: [Reg; 2],
        (start, length): (u64, u32),
        temp: Reg,
        target: Label,
    ) {
        self.emit_block(|e, end| {
            let (same, different) = if when { (target, end) } else { (end, target) };
            let slow = e.emit_out_of_line(different, move |e| {
                e.call_preserving(runtime::strictly_equal, value, atom, Some(temp));
                e.branch(Ne, W32, temp, 0, same);
            });
            let contents = e.emit_out_of_line(if length <= 8 { same } else { slow }, move |e| {
                e.branch(AnyBits, U8, value.at(HEADER_FLAGS), flag::ROPE | flag::WIDE, slow);
                // A string cell has capacity for at least eight characters.
                let padding_bits = 64 - 8 * length.min(8);
                e.mov(temp, value.at(CHARS));
                e.mov(temp, temp.at(0));
                e.alu(Alu::Shl, W64, temp, temp, padding_bits as usize);
                e.branch(Ne, W64, temp, start << padding_bits, different);
            });
            e.branch(Eq, W64, value, atom, same);
            e.branch_kind(false, value, Eq, CellKind::String, different);
            e.branch(AnyBits, U8, value.at(HEADER_FLAGS), flag::ATOM, different);
            e.branch(Eq, W32, value.at(STRING_LENGTH), length as usize, contents);
            if !when {
                e.jump(different);
            }
        });
    }

    /// Jumps to `target` if `test(value)` equals `when`. `test` must not depend on the realm.
    pub fn branch_predicate(&mut self, test: Predicate, when: bool, value: Reg, temp: Reg, target: Label) {
        let kind = |e: &mut Emitter, cond, kind| e.branch_kind(when, value, cond, kind, target);
        let masked = |e: &mut Emitter, ignored: u64, expected: Value, when, target| {
            e.alu(Alu::And, W64, temp, value, !ignored);
            e.branch(Eq.is(when), W64, temp, expected.to_bits(), target);
        };
        match test {
            Predicate::Truthy => self.branch_truthy(when, value, temp, target),
            Predicate::Is(special) => self.branch(Eq.is(when), W64, value, Value::from(special).to_bits(), target),
            Predicate::Int32 => self.branch_int(when, value, target),
            Predicate::Object => kind(self, AboveEq, CellKind::FIRST_OBJECT),
            Predicate::LooselyNull | Predicate::TypeOf(_) if self.undetectable_objects => {
                self.call_predicate(test, when, value, temp, target)
            }
            Predicate::Nullish | Predicate::LooselyNull => {
                masked(self, Value::UNDEFINED_BIT, Value::NULL, when, target)
            }
            Predicate::TypeOf(TypeName::Undefined) => self.branch(Eq.is(when), W64, value, UNDEFINED, target),
            Predicate::TypeOf(TypeName::Boolean) => masked(self, 1, Value::FALSE, when, target),
            Predicate::TypeOf(TypeName::Number) => self.branch_number(when, value, target),
            Predicate::TypeOf(TypeName::String) => kind(self, Eq, CellKind::String),
            Predicate::TypeOf(TypeName::Symbol) => kind(self, Eq, CellKind::Symbol),
            Predicate::TypeOf(TypeName::BigInt) => kind(self, Eq, CellKind::BigInt),
            Predicate::TypeOf(TypeName::Function) => kind(self, AboveEq, CellKind::FIRST_CALLABLE),
            Predicate::TypeOf(TypeName::Object) => self.emit_block(|e, end| {
                let (yes, no) = if when { (target, end) } else { (end, target) };
                e.branch(Eq, W64, value, Value::NULL.to_bits(), yes);
                e.branch_kind(false, value, AboveEq, CellKind::FIRST_OBJECT, no);
                e.branch(Below.is(when), U8, value.at(KIND), CellKind::FIRST_CALLABLE as u8, target);
            }),
            Predicate::TypedArray => self.emit_block(|e, end| {
                e.branch_kind(false, value, Eq, CellKind::Instance, if when { end } else { target });
                e.branch(Above.is(when), U8, value.at(ELEMENTS_KIND), ElementsKind::TypedGeneral as u8, target);
            }),
            Predicate::PlainArray | Predicate::FunctionApply => self.call_predicate(test, when, value, temp, target),
        }
    }

    fn call_predicate(&mut self, test: Predicate, when: bool, value: Reg, temp: Reg, target: Label) {
        self.call_preserving(runtime::test_predicate, value, runtime::get_predicate_number(test), Some(temp));
        self.branch(Ne.is(when), W32, temp, 0, target);
    }

    fn branch_truthy(&mut self, when: bool, value: Reg, temp: Reg, target: Label) {
        self.emit_block(|e, end| {
            let (yes, no) = if when { (target, end) } else { (end, target) };
            let slow = e.emit_out_of_line(no, move |e| e.call_predicate(Predicate::Truthy, true, value, temp, yes));
            let double = e.emit_out_of_line(no, move |e| {
                // Without its sign, a double that is neither zero nor NaN is at most infinity.
                e.alu(Alu::Add, W64, temp, value, TAG);
                e.alu(Alu::Add, W64, temp, temp, temp);
                e.alu(Alu::Sub, W64, temp, temp, 1);
                e.branch(Below, W64, temp, f64::INFINITY.to_bits() << 1, yes);
            });
            let number = e.emit_out_of_line(no, move |e| {
                e.branch_int(false, value, double);
                e.branch(Ne, W32, value, 0, yes);
            });
            let primitive = e.emit_out_of_line(no, move |e| {
                e.branch(Ne, U8, value.at(KIND), CellKind::String as u8, slow);
                e.branch(Ne, W32, value.at(STRING_LENGTH), 0, yes);
            });
            e.branch(Eq, W64, value, Value::TRUE.to_bits(), yes);
            e.branch(BelowEq, W64, value, UNDEFINED, no);
            e.branch_number(true, value, number);
            if e.undetectable_objects {
                e.branch(Eq, U8, value.at(KIND), CellKind::Undetectable as u8, no);
            }
            e.branch(Below, U8, value.at(KIND), CellKind::FIRST_OBJECT as u8, primitive);
            if when {
                e.jump(yes);
            }
        });
    }

    /// Jumps to `targets[index - low]`, or falls through if the int32 `index` is out of range.
    pub fn emit_switch(&mut self, index: Reg, low: i32, targets: &[Label], temp: Reg) {
        self.emit_block(|e, end| {
            e.alu(Alu::Sub, W32, temp, index, low);
            e.branch(AboveEq, W32, temp, targets.len(), end);
            e.jump_table(temp, targets);
        });
    }

    /// Converts `value` to an exact int32, or jumps to `otherwise`. `any_zero` accepts negative zero. `dst` must differ
    /// from `value`.
    pub fn unbox_int(&mut self, dst: Reg, value: Reg, any_zero: bool, float: FloatReg, otherwise: Label) {
        self.emit_block(|e, end| {
            let double = e.emit_out_of_line(end, move |e| {
                e.unbox_double(float, value, otherwise);
                if any_zero {
                    e.mov(dst, 0);
                    e.branch(Eq, W64, value, Value::from_double(-0.0).to_bits(), end);
                }

                e.float_to_int(dst, float, otherwise);
            });
            e.branch_int(false, value, double);
            e.load(W32, dst, value);
        });
    }

    /// Loads the floating-point `element` of a typed array, and canonicalizes NaN so that it can be boxed.
    pub fn load_float_element(&mut self, elements_kind: ElementsKind, dst: FloatReg, element: Mem) {
        self.float_load(get_element_width(elements_kind), dst, element);
        self.emit_block(|e, end| {
            let nan = e.emit_out_of_line(end, move |e| e.float_from_bits(dst, f64::NAN.to_bits()));
            e.float_branch(Ge, false, dst, dst, nan);
        });
    }
}
