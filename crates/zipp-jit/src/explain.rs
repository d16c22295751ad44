//! The report that `--explain` prints: what the compilers did with each hot function, by source line.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use zipp_bytecode::Instr;
use zipp_heap::Gc;
use zipp_vm::code::Code;

/// A source's name and a line in it.
type Line = (String, usize);

fn get_line(code: Gc<Code>, offset: u32) -> Line {
    let source = &code.shared.source;
    (source.name.clone(), source.get_location(offset).line as usize)
}

/// One line of the report, and the source line that it is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note(Line, String);

impl Note {
    pub fn new(code: Gc<Code>, pc: u32, text: String) -> Note {
        Note(get_line(code, code.get_linked().bytecode.positions[pc as usize]), text)
    }
}

pub fn get_function_name(code: Gc<Code>) -> String {
    if code.get_name().is_empty() { "(anonymous)".into() } else { code.get_name().into_owned() }
}

/// Describes the instruction at `pc` in terms of the source.
pub fn describe_instruction(code: Gc<Code>, pc: u32) -> String {
    let get_key = |site: u32| code.get_linked().feedback_slots[site as usize].get_key();
    let describe_named = |verb: &str, site: u32| match get_key(site).as_atom().and_then(|atom| atom.try_get_flat()) {
        Some(name) => {
            format!("{verb} of \"{}\"", String::from_utf16_lossy(&name.as_units().iter().collect::<Vec<u16>>()))
        }
        None => format!("{verb} of a symbol or a private name"),
    };
    match code.get_linked().bytecode.instructions[pc as usize] {
        Instr::Arith { op, .. } => format!("{op:?}"),
        Instr::Unary { op, .. } => format!("{op:?}"),
        Instr::Compare { .. } | Instr::JumpCompare { .. } => "comparison".into(),
        Instr::GetNamed { site, .. } => describe_named("load", site),
        Instr::SetNamed { site, .. } => describe_named("store", site),
        Instr::GetKeyed { .. } => "keyed load".into(),
        Instr::SetKeyed { .. } => "keyed store".into(),
        Instr::Jump { .. } => "loop entry".into(),
        Instr::Runtime { op, .. } => format!("{op:?}"),
        other => other.get_name().into(),
    }
}

#[derive(Default)]
struct Function {
    optimizations: u32,
    /// This and `notes` describe the latest optimization.
    unboxed_phi_count: usize,
    notes: Vec<Note>,
    deopts: Vec<Note>,
}

#[derive(Default)]
pub struct Report(RefCell<BTreeMap<(Line, String), Function>>);

impl Report {
    fn update_function(&self, code: Gc<Code>, change: impl FnOnce(&mut Function)) {
        change(
            self.0.borrow_mut().entry((get_line(code, code.shared.text.start), get_function_name(code))).or_default(),
        );
    }

    pub fn record_baseline(&self, code: Gc<Code>) {
        self.update_function(code, |_| {});
    }

    pub fn record_optimization(&self, code: Gc<Code>, unboxed_phi_count: usize, notes: Vec<Note>) {
        self.update_function(code, |function| {
            function.optimizations += 1;
            function.unboxed_phi_count = unboxed_phi_count;
            function.notes = notes;
        });
    }

    pub fn record_deopt(&self, code: Gc<Code>, note: Note) {
        self.update_function(code, |function| function.deopts.push(note));
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (((source, line), name), function) in self.0.borrow().iter() {
            match function.optimizations {
                0 => writeln!(f, "{name} ({source}:{line}): baseline")?,
                times => writeln!(
                    f,
                    "{name} ({source}:{line}): optimized, compilations: {times}, unboxed variables: {}",
                    function.unboxed_phi_count
                )?,
            }
            let mut counts = BTreeMap::<&Note, u32>::new();
            for note in function.notes.iter().chain(&function.deopts) {
                *counts.entry(note).or_default() += 1;
            }
            for (Note((other, line), text), count) in counts {
                let prefix = if other == source { "line " } else { &format!("{other}:") };
                let times = if count > 1 { format!(" (x{count})") } else { String::new() };
                writeln!(f, "  {prefix}{line}: {text}{times}")?;
            }
        }
        Ok(())
    }
}
