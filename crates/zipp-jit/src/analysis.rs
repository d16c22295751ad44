//! The facts about a function's bytecode that the optimizer's graph builder needs.

use hashbrown::HashMap;
use zipp_bytecode::{Bytecode, Instr, Liveness, Reg, RegRange};

pub struct Analysis {
    pub liveness: Liveness,
    /// The pc of each loop's back edge, by the pc of its head.
    pub back_edges: HashMap<u32, u32>,
    /// The registers that are live across any suspension point, in order.
    pub saved_registers: Vec<Reg>,
    pub reads_arguments: bool,
}

impl Analysis {
    pub fn new(bytecode: &Bytecode) -> Analysis {
        let liveness = Liveness::compute(bytecode);
        let mut back_edges = HashMap::new();
        let mut saved_registers = Vec::new();
        let mut reads_arguments = bytecode.is_inspectable;
        for (&instr, pc) in bytecode.instructions.iter().zip(0..) {
            match instr {
                Instr::Loop { head } => drop(back_edges.insert(head, pc)),
                Instr::SaveRegisters { registers, .. } => {
                    saved_registers.extend(registers.iter().filter(|&register| liveness.must_save(pc, register)));
                }
                Instr::Call { args: RegRange::FORWARDED, .. }
                | Instr::Construct { args: RegRange::FORWARDED, .. }
                | Instr::ArgumentCount { .. }
                | Instr::GetArgument { .. }
                | Instr::CollectArguments { .. } => reads_arguments = true,
                _ => {}
            }
        }
        saved_registers.sort_unstable();
        saved_registers.dedup();
        Analysis { liveness, back_edges, saved_registers, reads_arguments }
    }
}
