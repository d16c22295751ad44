//! Labels and unresolved branches.
//!
//! A conditional branch has a range of 1 MB. Before a pending branch goes out of range, an island is emitted: a jump
//! over one unconditional jump for each pending branch. An island preserves the registers and flags, so it may precede
//! any instruction.

use super::Masm;
use crate::Label;
use dynasmrt::components::LabelRegistry;
use dynasmrt::{AssemblyOffset, DynasmApi};

const JUMP: u32 = 0x1400_0000;
/// The range of a conditional branch, less a margin for one `emit!`.
const BRANCH_RANGE: u32 = (1 << 20) - 256;

#[derive(Default)]
pub(super) struct Labels {
    registry: LabelRegistry,
    /// The offset and target of each unconditional jump.
    jumps: Vec<(u32, Label)>,
    /// The offset and target of each conditional branch since the last island, which is at `island`.
    branches: Vec<(u32, Label)>,
    island: u32,
}

impl Masm {
    pub fn label(&mut self) -> Label {
        self.labels.registry.new_dynamic_label()
    }

    pub fn bind(&mut self, label: Label) {
        let offset = AssemblyOffset(self.offset() as usize);
        self.labels.registry.define_dynamic(label, offset).expect("a label is bound once");
    }

    fn get_label_offset(&self, label: Label) -> Option<u32> {
        self.labels.registry.resolve_dynamic(label).ok().map(|offset| offset.0 as u32)
    }

    /// Resolves the jumps and returns the code. Code that exceeds the jump range also exceeds the size that can be
    /// installed.
    pub fn finish(mut self) -> Vec<u8> {
        for (at, target) in std::mem::take(&mut self.labels.branches) {
            self.patch_branch(at, self.get_label_offset(target).expect("every label is bound"));
        }
        for (at, target) in std::mem::take(&mut self.labels.jumps) {
            self.add_bits(
                at,
                self.get_label_offset(target).expect("every label is bound").wrapping_sub(at) >> 2 & 0x3ff_ffff,
            );
        }
        self.out.finalize()
    }

    fn add_bits(&mut self, at: u32, bits: u32) {
        for (byte, bits) in self.out.ops[at as usize..].iter_mut().zip(bits.to_le_bytes()) {
            *byte |= bits;
        }
    }

    fn patch_branch(&mut self, at: u32, target: u32) {
        self.add_bits(at, (target.wrapping_sub(at) >> 2 & 0x7_ffff) << 5);
    }

    /// Emits a jump to `target` without checking whether an island is needed.
    pub(super) fn emit_jump_without_island(&mut self, target: Label) {
        self.labels.jumps.push((self.offset(), target));
        self.out.push_u32(JUMP);
    }

    /// Emits a conditional branch to `target`. `opcode` is a `b.cond`, `cbz` or `cbnz`, and the bit `inversion` inverts
    /// it.
    pub(super) fn emit_conditional_branch(&mut self, opcode: u32, inversion: u32, target: Label) {
        self.keep_branches_in_range(8);
        if self.get_label_offset(target).is_some_and(|position| self.offset() - position > BRANCH_RANGE) {
            self.out.push_u32(opcode ^ inversion | 2 << 5);
            return self.emit_jump_without_island(target);
        }
        self.labels.branches.push((self.offset(), target));
        self.out.push_u32(opcode);
    }

    /// Emits an island now if one would be needed within the next `bytes` bytes.
    #[inline]
    pub(super) fn keep_branches_in_range(&mut self, bytes: u32) {
        if self.offset() + bytes - self.labels.island > BRANCH_RANGE {
            self.emit_island();
        }
    }

    /// Emits an island. Its jumps are in the order of their branches, so all are in range if the first one is.
    #[cold]
    fn emit_island(&mut self) {
        let end = self.label();
        self.emit_jump_without_island(end);
        for (at, target) in std::mem::take(&mut self.labels.branches) {
            let position = self.get_label_offset(target);
            self.patch_branch(at, position.unwrap_or(self.offset()));
            if position.is_none() {
                self.emit_jump_without_island(target);
            }
        }
        self.bind(end);
        self.labels.island = self.offset();
    }
}
