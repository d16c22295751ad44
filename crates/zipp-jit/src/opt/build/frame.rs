//! The abstract frame state: the node that each bytecode register holds, and the frame states recorded from it.

use super::loops::{OpenLoop, PeeledLoop};
use super::*;
use crate::analysis::Analysis;
use crate::exit::FrameLayout;
use std::collections::BTreeMap;
use std::rc::Rc;
use zipp_vm::cell::Foreign;

#[derive(Clone)]
pub enum Arguments {
    /// The outermost function's arguments, which are in its caller's frame.
    Passed {
        address: NodeId,
        count: NodeId,
    },
    Inlined(Vec<NodeId>),
}

/// The operands of a call, other than its arguments.
#[derive(Clone, Copy)]
pub struct CallHeader {
    pub callee: NodeId,
    pub this: NodeId,
    pub new_target: NodeId,
}

/// One function being built: the outermost, or one that is inlined.
pub struct Frame {
    pub code: Gc<Code>,
    pub tiering: Gc<Foreign<TieringState>>,
    pub analysis: Rc<Analysis>,
    /// The call count of the function's hottest call site.
    pub max_call_count: u32,
    /// The caller's frame state during the call.
    parent: Option<StateId>,
    pub arguments: Arguments,
    pub pc: u32,
    pub registers: Vec<NodeId>,
    /// The edges into code that has not been built yet, by target pc.
    pub pending_edges: BTreeMap<u32, Vec<Edge>>,
    /// By the pc of the loop's head.
    pub open_loops: HashMap<u32, OpenLoop>,
    pub peeled_loop: Option<PeeledLoop>,
    pub returns: Vec<Edge>,
}

impl Frame {
    pub fn get_instructions(&self) -> &[Instr] {
        &self.code.get_linked().bytecode.instructions
    }

    pub fn is_live_before(&self, pc: u32, register: Reg) -> bool {
        self.analysis.liveness.get_live_in(pc).contains(register)
    }
}

impl Builder<'_> {
    pub(super) fn get_frame(&self) -> &Frame {
        self.frames.last().expect("a function is being built")
    }

    pub(super) fn get_frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being built")
    }

    pub(super) fn push_frame(&mut self, code: Gc<Code>, parent: Option<StateId>, arguments: Arguments) {
        let bytecode = &code.get_linked().bytecode;
        self.add_root(code.into());
        let tiering = TieringState::get_or_create(self.cx, code);
        let analyze = || Rc::new(Analysis::new(bytecode));
        let call_sites =
            code.get_linked().feedback_slots.iter().filter(|site| site.kind == zipp_bytecode::FeedbackSlotKind::Call);
        let frame = Frame {
            code,
            tiering,
            // A function that is inlined once is likely to be inlined again.
            analysis: if parent.is_some() { tiering.analysis.get_or_init(analyze).clone() } else { analyze() },
            max_call_count: call_sites.map(|site| site.kinds_or_call_count.get()).max().unwrap_or(0),
            parent,
            arguments,
            pc: 0,
            registers: vec![self.make_undefined(); bytecode.register_count.into()],
            pending_edges: BTreeMap::new(),
            open_loops: HashMap::new(),
            peeled_loop: None,
            returns: Vec::new(),
        };
        self.frames.push(frame);
    }

    /// Sets the registers that a call initializes.
    pub(super) fn bind_call(&mut self, header: CallHeader) {
        self.set_register(Reg::CALLEE, header.callee);
        self.set_register(Reg::THIS, header.this);
        self.set_register(Reg::NEW_TARGET, header.new_target);
        let undefined = self.make_undefined();
        for index in 0..self.get_frame().code.get_linked().bytecode.parameter_count {
            let index_node = self.graph.make_int32(index.into());
            let value = self.load_argument(index_node, undefined);
            self.set_register(Reg(Reg::FIRST_PARAMETER.0 + index), value);
        }
    }

    pub(super) fn get_register(&self, register: Reg) -> NodeId {
        self.get_frame().registers[register.index()]
    }

    pub(super) fn get_optional_register(&mut self, register: Reg) -> NodeId {
        if register == Reg::NONE { self.make_undefined() } else { self.get_register(register) }
    }

    pub(super) fn set_register(&mut self, register: Reg, value: NodeId) {
        self.get_frame_mut().registers[register.index()] = value;
    }

    pub(super) fn get_instruction(&self) -> Instr {
        self.get_frame().get_instructions()[self.get_frame().pc as usize]
    }

    fn add_state(&mut self, registers: &[Reg]) -> StateId {
        let frame = self.get_frame();
        let mut values: Vec<NodeId> = registers.iter().map(|&register| self.get_register(register)).collect();
        match &frame.arguments {
            _ if !frame.analysis.reads_arguments => {}
            Arguments::Passed { address, count } => values.extend([address, count]),
            Arguments::Inlined(arguments) => values.extend(arguments),
        }
        self.graph.frames.push(FrameLayout {
            code: frame.code.get_address(),
            pc: frame.pc,
            parent: frame.parent,
            registers: registers.into(),
            arguments: (values.len() - registers.len()) as u32,
        });
        self.graph.state_values.push(values);
        self.graph.frames.len() as StateId - 1
    }

    /// Returns the frame state in which the current instruction has yet to run.
    pub(super) fn get_state(&mut self) -> StateId {
        if let Some(state) = self.state {
            return state;
        }
        let frame = self.get_frame();
        let registers: SmallVec<Reg, 64> = frame.analysis.liveness.get_live_in(frame.pc).iter().collect();
        let state = self.add_state(&registers);
        *self.state.insert(state)
    }

    /// Creates the frame state in which the current instruction is waiting for a call's result or exception.
    pub(super) fn add_call_state(&mut self) -> StateId {
        let frame = self.get_frame();
        let instr = self.get_instruction();
        let list_live = |pc: u32| frame.analysis.liveness.get_live_in(pc).iter();
        let successors = instr.falls_through().then_some(frame.pc + 1).into_iter().chain(instr.get_jump_target());
        let live_on_return =
            successors.flat_map(list_live).filter(|&register| Some(register) != instr.get_result_register());
        let live_on_throw = frame.code.get_linked().bytecode.find_handler(frame.pc).into_iter().flat_map(list_live);
        let mut registers: SmallVec<Reg, 64> = live_on_return.chain(live_on_throw).collect();
        registers.sort_unstable();
        registers.dedup();
        self.add_state(&registers)
    }
}
