//! A function's code in one realm: its bytecode once it has run, its feedback, and its machine code.

use crate::cache::FeedbackSlot;
use crate::cell::cell_layout;
use crate::realm::RealmRef;
use crate::store::BackingStore;
use crate::watchpoint::Watchpoint;
use crate::*;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use zipp_bytecode::{Bytecode, Constant, SharedFunctionInfo, SymbolConstant};
use zipp_heap::Header;
use zipp_syntax::Source;
use zipp_syntax::ast::FunctionKind;

/// What an arithmetic or comparison instruction has recorded, as bits of its byte in [`Linked::type_feedback`].
pub mod type_feedback {
    pub const INT32: u8 = 1;
    /// The operands were int32s, but the result was not.
    pub const OVERFLOW: u8 = 2;
    pub const DOUBLE: u8 = 4;
    /// `undefined`, `null` or a boolean.
    pub const ODDBALL: u8 = 8;
    pub const STRING: u8 = 16;
    /// An object or a symbol.
    pub const IDENTITY: u8 = 32;
    pub const BIGINT: u8 = 64;
}

#[derive(Trace)]
pub struct Linked {
    pub bytecode: Rc<Bytecode>,
    pub constants: Box<[Slot<Value>]>,
    pub feedback_slots: Box<[FeedbackSlot]>,
    /// For each instruction. Those without other feedback set some bit once they have run.
    pub type_feedback: Box<[Cell<u8>]>,
    children: Box<[Slot<Option<Gc<Code>>>]>,
}

#[repr(C)]
pub struct Code {
    header: Header,
    /// Where compiled code calls; a stub that enters the interpreter, until there is machine code.
    pub entry: Cell<usize>,
    /// Calls and loop iterations count this down, and the JIT is asked for more when it is negative.
    pub budget: Cell<i32>,
    pub has_machine_code: Cell<bool>,
    /// It has been called twice or has looped, so that caching is worth its memory.
    pub(crate) is_warm: Cell<bool>,
    /// Stops counting at its maximum.
    pub interpreted_calls: Cell<u8>,
    pub kind: FunctionKind,
    /// Its closures have a `prototype` property.
    pub has_prototype: bool,
    pub is_constructor: bool,
    /// Whether the function is part of a self-hosted builtin. Inner functions inherit the flag.
    pub(crate) is_self_hosted: Cell<bool>,
    /// How many closures have been made of it, counting up to two.
    closure_count: Cell<u8>,
    sole_closure: Cell<Option<Gc<Watchpoint>>>,
    pub realm: RealmRef,
    pub shared: Rc<SharedFunctionInfo>,
    linked: OnceCell<Linked>,
    /// Its closures' `length`, and their `name` once that has been read.
    pub length: Value,
    pub name: Slot<Value>,
    /// The JIT's record of this function.
    pub tier_state: Slot<Value>,
    /// What the host knows of the script or module that this code is part of.
    pub referrer: Value,
    pub(crate) external_size: Cell<usize>,
}
cell_layout!(Code, Code);

// SAFETY: every field that references a cell is traced.
unsafe impl Trace for Code {
    fn trace(&self, tracer: &mut Tracer) {
        [self.realm.into(), self.name.get(), self.tier_state.get(), self.referrer].trace(tracer);
        self.sole_closure.trace(tracer);
        if let Some(linked) = self.linked.get() {
            linked.trace(tracer);
            if tracer.is_major() {
                tracer.register_weak_sweep();
            }
        }
    }
}

impl Code {
    pub fn new(cx: &mut Context, shared: Rc<SharedFunctionInfo>, realm: RealmRef, referrer: Value) -> Gc<Code> {
        let signature = shared.info.signature;
        let is_constructor = signature.kind.is_class_constructor()
            || (signature.kind == FunctionKind::Plain && !signature.is_resumable());
        cx.new_cell(Code {
            header: CellKind::Code.create_header(0),
            length: shared.info.length.into(),
            entry: Cell::new(cx.jit.interpreter_entry),
            budget: Cell::new(cx.jit.first_budget),
            has_machine_code: Cell::new(false),
            is_warm: Cell::new(cx.options.jit_threshold.is_some()),
            interpreted_calls: Cell::new(0),
            kind: signature.kind,
            has_prototype: is_constructor || signature.is_generator,
            is_constructor,
            is_self_hosted: Cell::new(false),
            closure_count: Cell::new(0),
            sole_closure: Cell::new(None),
            realm,
            shared,
            linked: OnceCell::new(),
            name: Slot::new(Value::EMPTY),
            tier_state: Slot::default(),
            referrer,
            external_size: Cell::new(0),
        })
    }

    /// `None` until the function first runs.
    #[inline(always)]
    pub fn try_get_linked(&self) -> Option<&Linked> {
        self.linked.get()
    }

    #[inline(always)]
    pub fn get_linked(&self) -> &Linked {
        self.linked.get().expect("the function has run")
    }

    pub fn get_constant(&self, index: u32) -> Value {
        self.get_linked().constants[index as usize].get()
    }

    pub fn is_strict_at(&self, pc: u32) -> bool {
        self.shared.info.strict || self.get_linked().bytecode.class_ranges.iter().any(|range| range.contains(&pc))
    }

    pub fn is_self_hosted(&self) -> bool {
        self.is_self_hosted.get()
    }

    pub fn get_name(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.shared.name)
    }

    /// Counts memory outside the heap that lives as long as this code.
    pub fn add_external_bytes(&self, cx: &mut Context, bytes: usize) {
        self.external_size.update(|size| size + bytes);
        cx.heap.add_external_bytes(bytes);
    }

    /// Compiles the function's bytecode, and creates its constants and feedback.
    #[inline(never)]
    pub(crate) fn link(cx: &mut Context, code: Gc<Code>) -> JsResult<()> {
        let source = &code.shared.source;
        let bytecode = zipp_bytecode::compile_function(&code.shared, cx.get_compile_options())
            .map_err(|error| cx.throw_early_error(&error, source))?;
        if cx.options.print_bytecode {
            eprintln!(
                "bytecode of {} ({}:{})\n{bytecode}",
                code.get_name(),
                source.name,
                source.get_location(code.shared.text.start).line
            );
        }
        cx.stats.functions_compiled += 1;
        code.add_external_bytes(
            cx,
            21 * bytecode.instructions.len()
                + 64 * bytecode.feedback_slots.len()
                + 32 * bytecode.constants.len()
                + 256 * bytecode.functions.len(),
        );
        let linked = code.linked.get_or_init(|| Linked {
            constants: bytecode.constants.iter().map(|_| Slot::default()).collect(),
            feedback_slots: bytecode.feedback_slots.iter().map(|info| FeedbackSlot::new(code, info)).collect(),
            type_feedback: vec![Cell::new(0); bytecode.instructions.len()].into(),
            children: bytecode.functions.iter().map(|_| Slot::default()).collect(),
            bytecode: bytecode.clone(),
        });
        for (slot, constant) in linked.constants.iter().zip(&bytecode.constants) {
            slot.set(code, create_constant(cx, source, constant));
        }
        for (site, info) in linked.feedback_slots.iter().zip(&bytecode.feedback_slots) {
            if let Some(key) = info.key.map(|key| code.get_constant(key).to_property_key(cx)).transpose()? {
                site.set_key(key);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn get_child(cx: &mut Context, code: Gc<Code>, index: u32) -> Gc<Code> {
        let slot = &code.get_linked().children[index as usize];
        slot.get().unwrap_or_else(|| {
            let child =
                Code::new(cx, code.get_linked().bytecode.functions[index as usize].clone(), code.realm, code.referrer);
            child.is_self_hosted.set(code.is_self_hosted());
            slot.set(code, Some(child));
            child
        })
    }

    /// Counts a new closure. Compiled code makes closures itself only once there are many.
    #[inline]
    pub fn record_closure(&self, cx: &mut Context) {
        if self.closure_count.get() < 2 {
            self.closure_count.update(|count| count + 1);
            if let Some(sole) = self.sole_closure.take() {
                cx.fire_watchpoint(sole);
            }
        }
    }

    pub fn has_many_closures(&self) -> bool {
        self.closure_count.get() > 1
    }

    /// The watchpoint for the function having a single closure, or `None` if it has had another number.
    pub fn get_sole_closure(&self, cx: &mut Context) -> Option<Gc<Watchpoint>> {
        if self.closure_count.get() == 1 && self.sole_closure.get().is_none() {
            self.sole_closure.set(Some(Watchpoint::new(cx)));
        }
        self.sole_closure.get()
    }

    pub(crate) fn clear_dead_targets(&self) {
        self.get_linked().feedback_slots.iter().for_each(FeedbackSlot::clear_dead_target);
    }
}

fn create_constant(cx: &mut Context, source: &Source, constant: &Constant) -> Value {
    match constant {
        Constant::Number(number) => Value::from_number(*number),
        Constant::Name(name) => cx.intern_wtf8(source.names.borrow().get_text(*name)).into(),
        Constant::String(text) => cx.intern_wtf8(text).into(),
        Constant::BigInt(text) => {
            let digits: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'_').collect();
            BigInt::create(cx, bigint::parse(Units::Latin1(&digits)).expect("the lexer checked it"))
        }
        Constant::Symbol(SymbolConstant::Iterator) => WellKnownSymbol::Iterator.into_key(cx).0,
        Constant::Symbol(SymbolConstant::AsyncIterator) => WellKnownSymbol::AsyncIterator.into_key(cx).0,
        Constant::Symbol(SymbolConstant::HasInstance) => WellKnownSymbol::HasInstance.into_key(cx).0,
        Constant::Symbol(SymbolConstant::Dispose) => WellKnownSymbol::Dispose.into_key(cx).0,
        Constant::Special(special) => (*special).into(),
        // One extra slot at the end lets the list's user cache what it makes from it.
        Constant::List(items) => {
            let store = BackingStore::new(cx, items.len() + 1);
            for (index, item) in items.iter().enumerate() {
                store.set(index, create_constant(cx, source, item));
            }
            store.into()
        }
    }
}
