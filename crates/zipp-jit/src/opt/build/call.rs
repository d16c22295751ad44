//! Calls: inlined, direct, or through the dispatch stub.

use super::inlining::MAX_INLINED_ARGUMENTS;
use super::*;
use crate::layout::OPERANDS;
use zipp_asm::Cond;
use zipp_bytecode::RegRange;
use zipp_vm::bound::BoundFunction;
use zipp_vm::cache::FeedbackSlot;
use zipp_vm::{BuiltinId, CellKind};

const MAX_POLYMORPHIC_TARGETS: usize = 4;

/// The values for a call's operand registers. `None` leaves a register unset.
pub type CallOperands = [Option<NodeId>; OPERANDS.len()];

/// The contents of a bound function.
pub struct BoundParts {
    pub target: NodeId,
    pub this: NodeId,
    pub arguments: Vec<NodeId>,
}

impl Builder<'_> {
    pub(super) fn collect_call_arguments(&self, range: RegRange) -> Arguments {
        if range == RegRange::FORWARDED {
            self.get_frame().arguments.clone()
        } else {
            Arguments::Inlined(range.iter().map(|register| self.get_register(register)).collect())
        }
    }

    /// Returns the current function's argument at the int32 `index`, or `default` if there is none.
    pub(super) fn load_argument(&mut self, index: NodeId, default: NodeId) -> NodeId {
        match (self.get_frame().arguments.clone(), self.graph.as_int32(index)) {
            (Arguments::Passed { address, count }, _) => {
                self.emit_tagged(Op::Argument, &[address, count, index, default], Type::VALUE | self.graph[default].ty)
            }
            (Arguments::Inlined(arguments), Some(index)) => arguments.get(index as usize).copied().unwrap_or(default),
            (Arguments::Inlined(arguments), None) => {
                let mut matches = Vec::new();
                for (&argument, candidate) in arguments.iter().zip(0..) {
                    let inputs = [index, self.graph.make_int32(candidate)];
                    matches.extend(self.emit_branch(Test::Int(Cond::Eq).to_failing(), &inputs, vec![argument]));
                }
                self.join_paths(matches, default)
            }
        }
    }

    /// Emits a call node, and the edge to the innermost handler in this frame or in one that it is inlined in.
    pub(super) fn emit_call(
        &mut self,
        target: CallTarget,
        operands: CallOperands,
        arguments: Option<&[NodeId]>,
        writes: AliasSet,
        ty: Type,
    ) -> NodeId {
        let registers = operands.iter().rev().fold(0, |mask, operand| mask << 1 | u8::from(operand.is_some()));
        let mut inputs = Vec::new();
        for operand in operands.into_iter().flatten() {
            // The count that follows the arguments' address is the only operand that stays unboxed.
            let follows_address = matches!(self.frames[0].arguments, Arguments::Passed { address, .. } if inputs.last() == Some(&address));
            inputs.push(if follows_address { operand } else { self.box_value(operand) });
        }
        inputs.extend(arguments.unwrap_or_default().iter().map(|&argument| self.box_value(argument)));
        let find_handler =
            |(depth, frame): (usize, &Frame)| Some((depth, frame.code.get_linked().bytecode.find_handler(frame.pc)?));
        let handler = self.frames.iter().enumerate().rev().find_map(find_handler);
        let is_caught = handler.is_some();
        let op = Op::Call { target, registers, has_arguments: arguments.is_some(), writes, is_caught };
        let call = self.emit_tagged(op, &inputs, if is_caught { ty | Type::EMPTY } else { ty });
        self.graph[call].state = Some(self.add_call_state());
        if writes == alias::ALL {
            self.forget_unstable_shapes();
        }
        let Some((depth, pc)) = handler else { return call };
        let has_returned = Test::IS_EMPTY.to_failing();
        let thrown = self.emit_branch(has_returned, &[call], self.frames[depth].registers.clone());
        self.add_pending_edge(depth, pc, thrown);
        self.emit_pi(has_returned, &[call])
    }

    /// Calls the runtime function at `address` with `operands` in the first operand registers.
    pub(super) fn emit_runtime_call(
        &mut self,
        address: usize,
        operands: &[NodeId],
        writes: AliasSet,
        ty: Type,
    ) -> NodeId {
        let operands = std::array::from_fn(|index| operands.get(index).copied());
        self.emit_call(CallTarget::Runtime(address), operands, None, writes, ty)
    }

    /// Returns the header of a call that is not a construction.
    pub(super) fn make_call_header(&mut self, callee: NodeId, this: NodeId) -> CallHeader {
        CallHeader { callee, this, new_target: self.make_undefined() }
    }

    pub(super) fn build_call_instruction(
        &mut self,
        callee: Reg,
        this: Reg,
        args: RegRange,
        site: &FeedbackSlot,
    ) -> NodeId {
        let this = self.get_optional_register(this);
        let mut header = self.make_call_header(self.get_register(callee), this);
        let arguments = self.collect_call_arguments(args);
        let observed = site.key_or_target.get();
        if observed.is_empty() && self.prune_unreached_path() {
            return NO_NODE;
        }
        if let Some(targets) = self.list_constant_targets(header.callee) {
            return self.build_polymorphic_call(&targets, header, arguments, site);
        }
        let is_unknown = self.find_code(header.callee).is_none()
            && self.find_bound_allocation(header.callee).is_none()
            && self.as_constant(header.callee).is_none();
        if is_unknown && self.may_speculate_on(&[DeoptReason::Identity, DeoptReason::Type]) && !self.is_specialized() {
            if observed.is_callable() {
                header.callee = self.guard_value(header.callee, observed);
            } else if let Some(code) = observed.downcast::<Code>() {
                header.callee = self.guard_code(header.callee, code);
            }
        }
        self.build_call(header, arguments, Some(site))
    }

    /// Returns `callee`, guarded to be a closure of `code`.
    pub(super) fn guard_code(&mut self, callee: NodeId, code: Gc<Code>) -> NodeId {
        let closure = self.guard_kind(callee, CellKind::Closure);
        let inputs = [self.emit_load(Field::CLOSURE_CODE, closure, Type::CODE), self.make_value(code.into())];
        let code_guard = self.emit_guard(Test::Identical.to_passing(), &inputs);
        // The layout of the closure's scope follows from its code.
        let proven = self.emit_proof(closure, code_guard);
        self.guarded_closures.insert(proven, code);
        proven
    }

    /// A method that was loaded from objects of several shapes is a phi of a few constants.
    fn list_constant_targets(&self, callee: NodeId) -> Option<Inputs> {
        let phi = &self.graph[callee];
        // A loop phi, whose inputs are incomplete, has the widest type.
        let is_complete_phi = phi.op == Op::Phi && phi.ty.is_subtype_of(Type::OBJECT);
        let mut targets = is_complete_phi.then(|| phi.inputs.clone())?;
        targets.sort_unstable();
        targets.dedup();
        let are_constant = targets.iter().all(|&target| self.as_constant(target).is_some());
        (are_constant && targets.len() <= MAX_POLYMORPHIC_TARGETS).then_some(targets)
    }

    fn build_polymorphic_call(
        &mut self,
        targets: &[NodeId],
        header: CallHeader,
        arguments: Arguments,
        site: &FeedbackSlot,
    ) -> NodeId {
        let (&last, others) = targets.split_last().expect("a phi has inputs");
        let mut paths = Vec::new();
        for &callee in others {
            let miss = self.emit_branch(Test::Identical.to_passing(), &[header.callee, callee], Vec::new());
            let result = self.build_call(CallHeader { callee, ..header }, arguments.clone(), Some(site));
            paths.extend(self.take_edge(vec![result]));
            self.resume_edge(miss);
        }
        let result = self.build_call(CallHeader { callee: last, ..header }, arguments, Some(site));
        self.join_paths(paths, result)
    }

    /// Returns the code of a closure that is a constant, has been guarded or was allocated in this graph.
    pub(super) fn find_code(&self, callee: NodeId) -> Option<Gc<Code>> {
        let node = &self.graph[callee];
        match node.op {
            Op::Allocate { .. } if node.ty == Type::CLOSURE => {
                self.as_constant(node.inputs[Field::CLOSURE_CODE.get_word_index()?])?.downcast()
            }
            Op::Proof if let Some(&code) = self.guarded_closures.get(&callee) => Some(code),
            _ => self.as_constant(callee)?.downcast::<Closure>().map(|closure| closure.code),
        }
    }

    fn find_bound_constant(&mut self, callee: NodeId) -> Option<BoundParts> {
        let bound = self.as_constant(callee)?.as_object()?.as_instance::<BoundFunction>()?;
        (bound.get_bound_arguments().len() <= MAX_INLINED_ARGUMENTS).then(|| BoundParts {
            target: self.make_value(bound.target.into()),
            this: self.make_value(bound.this),
            arguments: bound.get_bound_arguments().iter().map(|&argument| self.make_value(argument)).collect(),
        })
    }

    pub(super) fn build_call(
        &mut self,
        header: CallHeader,
        arguments: Arguments,
        site: Option<&FeedbackSlot>,
    ) -> NodeId {
        if let Some(code) = self.find_code(header.callee) {
            return self.build_direct_call(code, header, arguments, site);
        }
        let constant = self.as_constant(header.callee);
        if let Arguments::Inlined(values) = &arguments {
            if let Some(builtin) = constant.and_then(Value::get_builtin_id)
                && (self.count_builtin_failures() < 2 || matches!(builtin, BuiltinId::IteratorNext(..)))
                && let Some(result) = self.build_builtin(builtin, header, values, site)
            {
                return result;
            }
            let is_construction = self.as_constant(header.new_target) != Some(Value::UNDEFINED);
            if !is_construction && let Some(result) = self.call_typed_variant(header, values) {
                return result;
            }
            if !is_construction
                && self.cx.has_stack_space()
                && let Some(mut bound) =
                    self.find_bound_allocation(header.callee).or_else(|| self.find_bound_constant(header.callee))
            {
                bound.arguments.extend(values);
                let header = CallHeader { callee: bound.target, this: bound.this, ..header };
                return self.build_call(header, Arguments::Inlined(bound.arguments), site);
            }
        }
        if constant.is_some_and(|callee| callee.get_kind() == Some(CellKind::NativeFunction)) {
            return self.emit_native_call(header, arguments);
        }
        self.emit_function_call(CallTarget::Value, header, arguments)
    }

    pub(super) fn emit_native_call(&mut self, header: CallHeader, arguments: Arguments) -> NodeId {
        self.emit_function_call(
            CallTarget::Runtime(crate::runtime::call_native as *const () as usize),
            header,
            arguments,
        )
    }

    /// Calls `target` by the JavaScript calling convention.
    pub(super) fn emit_function_call(
        &mut self,
        target: CallTarget,
        header: CallHeader,
        arguments: Arguments,
    ) -> NodeId {
        let (address, count, values) = match &arguments {
            Arguments::Passed { address, count } => (Some(*address), Some(*count), None),
            Arguments::Inlined(values) => (None, None, Some(&values[..])),
        };
        let operands = [Some(header.callee), Some(header.this), address, count, Some(header.new_target)];
        self.emit_call(target, operands, values, alias::ALL, Type::VALUE)
    }

    fn build_direct_call(
        &mut self,
        code: Gc<Code>,
        header: CallHeader,
        arguments: Arguments,
        site: Option<&FeedbackSlot>,
    ) -> NodeId {
        if matches!(&arguments, Arguments::Inlined(values) if self.should_inline(code, values, site)) {
            return self.inline_call(code, header, arguments);
        }
        self.add_root(code.into());
        self.emit_function_call(CallTarget::Code(code.get_address()), header, arguments)
    }
}
