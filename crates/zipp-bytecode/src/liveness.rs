//! Register liveness analysis.

use crate::{Bytecode, Instr, Reg};

#[derive(Clone, Copy)]
pub struct RegSet<'a>(&'a [u64]);

impl RegSet<'_> {
    pub fn contains(self, reg: Reg) -> bool {
        self.0[reg.index() / 64] >> (reg.0 % 64) & 1 != 0
    }

    pub fn count(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let remaining =
                std::iter::successors((word != 0).then_some(word), |w| Some(w & (w - 1)).filter(|&w| w != 0));
            remaining.map(move |rest| Reg((index * 64) as u16 + rest.trailing_zeros() as u16))
        })
    }
}

/// The distance from a `SaveRegisters` to the instruction at which the call resumes with its registers restored.
const RESUMED: u32 = 3;

pub struct Liveness {
    words: usize,
    /// The live-in bit set of each instruction, followed by an empty one.
    rows: Vec<u64>,
}

impl Liveness {
    pub fn compute(bytecode: &Bytecode) -> Liveness {
        let words = usize::from(bytecode.register_count).div_ceil(64);
        let count = bytecode.instructions.len();
        let mut handlers = vec![None; count];
        for handler in bytecode.handlers.iter().rev() {
            handlers[handler.start as usize..handler.end as usize].fill(Some(handler.target));
        }
        let mut rows = vec![0; words * (count + 1)];
        let mut live = vec![0u64; words];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (pc, instr) in bytecode.instructions.iter().enumerate().rev() {
                let add_row = |live: &mut [u64], pc: u32| {
                    for (word, other) in live.iter_mut().zip(&rows[pc as usize * words..]) {
                        *word |= other;
                    }
                };
                live.fill(0);
                live[0] = u64::from(bytecode.is_inspectable) << Reg::CALLEE.0;
                if instr.falls_through() {
                    add_row(&mut live, pc as u32 + 1);
                }
                bytecode.for_each_target(pc, |target| add_row(&mut live, target));
                instr.for_each_def(|reg| live[reg.index() / 64] &= !(1 << (reg.0 % 64)));
                if let Instr::SaveRegisters { call, .. } = *instr {
                    add_row(&mut live, pc as u32 + RESUMED);
                    live[0] |= 1 << Reg::CALLEE.0 | 1 << call.0;
                } else {
                    instr.for_each_use(|reg| live[reg.index() / 64] |= 1 << (reg.0 % 64));
                }
                // An instruction that throws has not written its result.
                if let Some(target) = handlers[pc] {
                    add_row(&mut live, target);
                }
                let row = &mut rows[pc * words..][..words];
                changed |= *row != *live;
                row.copy_from_slice(&live);
            }
        }
        Liveness { words, rows }
    }

    /// Returns whether the `SaveRegisters` at `pc` must save `reg`.
    pub fn must_save(&self, pc: u32, reg: Reg) -> bool {
        reg == Reg::CALLEE || reg == Reg::NEW_TARGET || self.get_live_in(pc + RESUMED).contains(reg)
    }

    /// Returns the registers that are live on entry to the instruction at `pc`.
    pub fn get_live_in(&self, pc: u32) -> RegSet<'_> {
        RegSet(&self.rows[pc as usize * self.words..][..self.words])
    }
}
