//! Jump threading and tail duplication. They keep paths separate where a merge would lose what each one knows: the
//! direction of a later jump, or the target of a later call.

use super::*;
use zipp_bytecode::Predicate;
use zipp_vm::compare;

/// How many instructions a path may be threaded through, or may have duplicated for it.
const MAX_STEPS: u32 = 10;

/// Assignments to registers, in order.
type Writes = SmallVec<(Reg, NodeId), 4>;

/// Where a path arrives after the jumps that its values determine, and what it assigns on the way.
struct ThreadedPath {
    pc: u32,
    writes: Writes,
}

/// Whether `instr` is one of the simple instructions that compute a call's arguments.
fn is_argument_instruction(instr: Instr) -> bool {
    use Instr::*;
    matches!(
        instr,
        Move { .. }
            | LoadInt { .. }
            | LoadSpecial { .. }
            | LoadConstant { .. }
            | Arith { .. }
            | GetScoped { .. }
            | CheckInitialized { .. }
            | GetGlobal { .. }
            | GetNamed { .. }
            | GetKeyed { .. }
    )
}

impl Builder<'_> {
    /// Returns the instruction at `pc`, unless it is a loop's head, which no path may skip.
    fn peek_instruction(&self, pc: u32) -> Option<Instr> {
        let frame = self.get_frame();
        (!frame.analysis.back_edges.contains_key(&pc)).then(|| frame.get_instructions()[pc as usize])
    }

    fn fold_predicate(&mut self, predicate: Predicate, node: NodeId) -> Option<bool> {
        match (predicate, self.as_constant(node)) {
            (Predicate::PlainArray | Predicate::FunctionApply, _) => None,
            (_, Some(constant)) if !constant.is_empty() => Some(compare::test_predicate(self.cx, predicate, constant)),
            _ => Partition::from_predicate(predicate).fold_test(self.graph[node].ty),
        }
    }

    /// Follows a path from `pc`, with `writes` applied to `registers`, to just after the last jump that folds.
    fn follow_path(&mut self, mut pc: u32, registers: &[NodeId], mut writes: Writes) -> Option<ThreadedPath> {
        let mut reached = None;
        for _ in 0..MAX_STEPS {
            let read = |register: Reg| {
                let latest = writes.iter().rfind(|&&(written, _)| written == register);
                latest.map_or(registers[register.index()], |&(_, value)| value)
            };
            let Some(instr) = self.peek_instruction(pc) else { break };
            pc += 1;
            let mut is_taken = None;
            match instr {
                Instr::Move { dst, src } => writes.push((dst, read(src))),
                Instr::LoadInt { dst, value } => writes.push((dst, self.make_value(value.into()))),
                Instr::LoadSpecial { dst, value } => writes.push((dst, self.make_value(value.into()))),
                Instr::Test { test, when, dst, src } if let Some(result) = self.fold_predicate(test, read(src)) => {
                    writes.push((dst, self.make_value((result == when).into())));
                }
                Instr::Jump { target } => pc = target,
                Instr::JumpTest { test, when, src, .. } if let Some(result) = self.fold_predicate(test, read(src)) => {
                    is_taken = Some(result == when);
                }
                Instr::JumpCompare { op, when, lhs, rhs, .. }
                    if let Some((lhs, rhs)) = self.graph.as_number(read(lhs)).zip(self.graph.as_number(read(rhs))) =>
                {
                    is_taken = Some(compare::satisfies_operator(op, lhs.partial_cmp(&rhs)) == when);
                }
                _ => break,
            }
            if let Some(is_taken) = is_taken {
                pc = instr.get_jump_target().filter(|_| is_taken).unwrap_or(pc);
                reached = Some(ThreadedPath { pc, writes: writes.clone() });
            }
        }
        reached
    }

    /// Queues `edge` for a later instruction if it can skip the one at `pc`, and otherwise returns it.
    pub(super) fn thread_jump(&mut self, pc: u32, mut edge: Edge) -> Option<Edge> {
        let Some(path) = self.follow_path(pc, &edge.values, Writes::new()) else { return Some(edge) };
        for (register, value) in path.writes {
            edge.values[register.index()] = value;
        }
        self.add_local_edge(path.pc, Some(edge));
        None
    }

    /// Returns the pc of a call of the register `function`, if only its arguments are computed from `pc` up to it.
    fn find_following_call(&self, pc: u32, function: Reg) -> Option<u32> {
        let end = (pc..pc + MAX_STEPS).find(|&pc| !self.peek_instruction(pc).is_some_and(is_argument_instruction))?;
        matches!(self.peek_instruction(end)?, Instr::Call { callee, .. } if callee == function).then_some(end)
    }

    /// Returns the pc of a property read from the new `object` in `register`, if only folded jumps precede it.
    fn find_following_read(&mut self, pc: u32, registers: &[NodeId], register: Reg, object: NodeId) -> Option<u32> {
        let path = self.follow_path(pc, registers, [(register, object)][..].into())?;
        let is_read = matches!(self.peek_instruction(path.pc)?, Instr::GetNamed { object, .. } if object == register);
        (is_read && path.writes.len() == 1 && self.graph.is_allocation(object)).then_some(path.pc)
    }

    /// Undoes the join that ended the current instruction, if its paths fold a following jump or call separately.
    pub(super) fn duplicate_tail(&mut self) {
        let instr = self.get_instruction();
        let Some(dst) = instr.get_result_register().filter(|_| instr.falls_through()) else { return };
        let Some(join) = self.last_join.take_if(|join| Some(join.block) == self.block) else { return };
        let join_block = self.graph.get_block(join.block);
        if !join_block.nodes.is_empty() || join_block.phis != [self.get_register(dst)] {
            return;
        }
        let next = self.get_frame().pc + 1;
        let registers = self.get_frame().registers.clone();
        let has_method = join.paths.iter().any(|path| self.as_constant(path.values[0]).is_some_and(Value::is_callable));
        let call = self.find_following_call(next, dst).filter(|_| has_method);
        let folds_jump = |path: &Edge| self.follow_path(next, &registers, [(dst, path.values[0])][..].into()).is_some();
        if call.is_none() && !join.paths.iter().any(folds_jump) {
            // The result may yet be returned to a caller that tests it.
            self.last_join = Some(join);
            return;
        }
        self.finished_blocks.truncate(self.finished_blocks.len() - join.paths.len());
        for path in &join.paths {
            let block = self.graph.get_block_mut(path.block);
            block.nodes.pop();
            block.successors.clear();
        }
        for path in join.paths {
            let result = self.resume_edge(Some(path))[0];
            self.get_frame_mut().registers.clone_from(&registers);
            self.set_register(dst, result);
            // Each result object of an iterator has a constant `done`.
            let read = self.find_following_read(next, &registers, dst, result).map(|pc| pc..pc + 1);
            let duplicated = read.or(call.map(|call| next..call + 1)).unwrap_or(next..next);
            for pc in duplicated.clone() {
                if self.block.is_some() {
                    self.build_instruction_at(pc);
                }
            }
            if call.is_some() {
                self.duplicate_tail();
            }
            self.emit_jump(duplicated.end);
        }
    }
}
