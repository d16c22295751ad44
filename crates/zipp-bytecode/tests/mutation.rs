//! Mutates the project's test programs. The parser may reject them, but nothing may panic, and an inner
//! function that passed the first parse must compile. `MUTATIONS` sets how many are tried for each program.

use std::path::Path;
use zipp_bytecode::{CompileOptions, Liveness, ParsedModule, SharedFunctionInfo, compile_function, compile_source};
use zipp_syntax::{Goal, ParseOptions, Source};

const FRAGMENTS: &str = "( ) [ ] { } , ; : => ... ?. ?? = ** ++ ` ${ / \\ ' \" \n # #a @ * 0 1n é \u{2028} /* <!-- async await \
    yield let var const using of in static get new super this class function eval eval(a) arguments break continue return \
    with(a) try finally import export default a: delete for(;;) 'use\\x20strict';";

struct Random(u64);

impl Random {
    fn next_below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

fn mutate_source(text: &str, random: &mut Random) -> String {
    let mut pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let fragments: Vec<&str> = FRAGMENTS.split(' ').collect();
    for _ in 0..=random.next_below(2) {
        let at = random.next_below(pieces.len());
        let other = random.next_below(pieces.len());
        match random.next_below(4) {
            0 => pieces[at] = "",
            1 => pieces.swap(at, other),
            2 => pieces.insert(at, pieces[other]),
            _ => drop(pieces.splice(at..at, [fragments[random.next_below(fragments.len())], " "])),
        }
    }
    pieces.concat()
}

fn compile_all(shared_info: &SharedFunctionInfo, options: CompileOptions) {
    let bytecode = compile_function(shared_info, options).expect("the first parse accepted it");
    Liveness::compute(&bytecode);
    for inner in bytecode.functions.iter() {
        compile_all(inner, options);
    }
}

/// Compiles `text` and all of its inner functions, and returns whether it is valid.
fn check_source(text: &str, as_module: bool) -> bool {
    let parse = ParseOptions { stack_limit: zipp_syntax::get_stack_pointer() - (1 << 20), check_regexp: |_, _| Ok(()) };
    let source = Source::new("mutant", text.into());
    let options = CompileOptions { parse, tail_calls: as_module, samples: false, reads_caller: false };
    let shared_info = match as_module {
        true => ParsedModule::parse(source, options)
            .map(|module| module.create_shared_function_info(&vec![None; module.record.shared.len()])),
        false => compile_source(&source, Goal::Script, None, options),
    };
    shared_info.inspect(|shared_info| compile_all(shared_info, options)).is_ok()
}

#[test]
fn mutants_compile_or_are_rejected() {
    let list = |path: &Path| std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let areas = list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases"));
    let programs = areas.iter().filter(|area| area.is_dir()).flat_map(|area| list(area));
    let count = std::env::var("MUTATIONS").map_or(200, |count| count.parse().unwrap());
    let mut valid = 0;
    for path in programs.filter(|path| path.extension().is_some_and(|extension| extension == "js")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let mut random = Random(text.len() as u64);
        for round in 0..count {
            let mutant = mutate_source(&text, &mut random);
            let outcome = std::panic::catch_unwind(|| check_source(&mutant, round % 2 == 1));
            valid += usize::from(outcome.unwrap_or_else(|_| panic!("a mutant of {}:\n{mutant}", path.display())));
        }
    }
    assert!(valid > count, "too few mutants reached the compiler");
}
