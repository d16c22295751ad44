//! Calls that save the live registers themselves, in slots after the register allocator's.

use super::lower::Lowered;
use hashbrown::HashMap;
use regalloc2::{self as ra, Allocation, Function, InstOrEdit, OperandKind, PReg, PRegSet, SpillSlot};

/// The registers that one call saves.
#[derive(Clone, Copy)]
pub struct Saved {
    /// The registers that the call and its exit read, and those in `kept`.
    all: PRegSet,
    /// The registers that are live after the call.
    kept: PRegSet,
    first_slot: usize,
}

impl Saved {
    /// Returns the location of the value in `allocation` during the call.
    pub fn get_location(&self, allocation: Allocation) -> Allocation {
        let rank = allocation.as_reg().and_then(|reg| self.all.into_iter().position(|other| other == reg));
        rank.map_or(allocation, |rank| Allocation::stack(SpillSlot::new(self.first_slot + rank)))
    }

    pub fn iterate_saved(&self) -> impl Iterator<Item = Allocation> {
        self.all.into_iter().map(Allocation::reg)
    }

    pub fn iterate_restored(&self) -> impl Iterator<Item = Allocation> {
        self.kept.into_iter().map(Allocation::reg)
    }
}

/// Returns the registers of each saving call, and the total number of slots that the frame needs.
pub fn find_saved_registers(lowered: &Lowered, allocated: &ra::Output) -> (HashMap<ra::Inst, Saved>, usize) {
    let mut found = HashMap::new();
    let mut changed = !lowered.saving_calls.is_empty();
    let mut live_at_start = vec![PRegSet::empty(); lowered.num_blocks()];
    let mut items = Vec::new();
    while std::mem::take(&mut changed) {
        for block in (0..lowered.num_blocks()).rev().map(ra::Block::new) {
            let successors = lowered.block_succs(block).iter();
            let mut live = successors.fold(PRegSet::empty(), |live, next| live | live_at_start[next.index()]);
            items.extend(allocated.block_insts_and_edits(lowered, block));
            while let Some(item) = items.pop() {
                match item {
                    InstOrEdit::Edit(&ra::Edit::Move { from, to }) => {
                        if let Some(reg) = to.as_reg() {
                            live.remove(reg);
                        }
                        if let Some(reg) = from.as_reg() {
                            live.add(reg);
                        }
                    }
                    InstOrEdit::Inst(inst) => {
                        let registers = |kind: OperandKind| {
                            let operands = lowered.inst_operands(inst).iter().zip(allocated.inst_allocs(inst));
                            operands.filter_map(move |(operand, location)| {
                                location.as_reg().filter(|_| operand.kind() == kind)
                            })
                        };
                        registers(OperandKind::Def).for_each(|reg: PReg| live.remove(reg));
                        let kept = live;
                        for reg in registers(OperandKind::Use) {
                            live.add(reg);
                        }
                        if lowered.saving_calls.contains(&inst) {
                            found.insert(inst, Saved { all: live, kept, first_slot: allocated.num_spillslots });
                        }
                    }
                }
            }
            changed |= std::mem::replace(&mut live_at_start[block.index()], live) != live;
        }
    }
    let most = found.values().map(|saved| saved.iterate_saved().count()).max();
    (found, allocated.num_spillslots + most.unwrap_or(0))
}
