//! The guard matrix: every operation that needs a guard, times every way of establishing it, times every context.
//!
//! A program warms up on operands that the operation accepts, and then passes other types and bad indices. Its number
//! selects the cell of the matrix, and seeds the choice of operands. `guards.txt` has the tables.

use super::random::Random;
use std::collections::HashMap;
use std::fmt::Write;

const WARM_UP_CALLS: usize = 12;
/// Enough for the function to be optimized again after a deopt.
const REWARM_CALLS: usize = 8;
/// One program in this many warms up again after its hostile calls, and then makes more.
const REWARM_PERIOD: u32 = 6;
/// A prime above the number of cells. Multiplying by it makes any run of consecutive programs a sample of all cells.
const CELL_STRIDE: u128 = 1_000_000_007;

/// Lists of entries, by the keyword that starts their lines.
#[derive(Default)]
struct Table(HashMap<&'static str, Vec<&'static str>>);

impl std::ops::Index<&str> for Table {
    type Output = [&'static str];

    fn index(&self, keyword: &str) -> &[&'static str] {
        self.0.get(keyword).unwrap_or_else(|| panic!("guards.txt has no {keyword} entry"))
    }
}

/// A family of operands, with its values, tests, accesses, operations and mutations.
struct Kind {
    /// The result of `typeof` for its values, as a literal.
    type_name: &'static str,
    table: Table,
}

struct GuardedOperation {
    kind_index: usize,
    operation: &'static str,
    test: &'static str,
}

pub struct Matrix {
    common: Table,
    kinds: Vec<Kind>,
    operations: Vec<GuardedOperation>,
}

impl Matrix {
    pub fn new() -> Matrix {
        let mut common = Table::default();
        let mut kinds = Vec::<Kind>::new();
        for line in include_str!("guards.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            let (keyword, entry) = line.trim_start().split_once(' ').unwrap_or((line, ""));
            if keyword == "kind" {
                let (_, type_name) = entry.split_once(' ').expect("a kind has a name and a type name");
                kinds.push(Kind { type_name, table: Table::default() });
                continue;
            }
            let table = kinds.last_mut().map_or(&mut common, |kind| &mut kind.table);
            table.0.entry(keyword).or_default().push(entry);
        }
        let mut operations = Vec::new();
        for (kind_index, kind) in kinds.iter().enumerate() {
            for &operation in &kind.table["operation"] {
                operations.extend(kind.table["test"].iter().map(|&test| GuardedOperation {
                    kind_index,
                    operation,
                    test,
                }));
            }
        }
        Matrix { common, kinds, operations }
    }

    pub fn count_cells(&self) -> usize {
        self.operations.len() * self.common["guard"].len() * self.common["context"].len()
    }

    fn select_cell(&self, number: u64) -> usize {
        (u128::from(number) * CELL_STRIDE % self.count_cells() as u128) as usize
    }

    /// Any [`Matrix::count_cells`] consecutive numbers cover every cell once.
    pub fn generate_program(&self, number: u64) -> String {
        let guards = &self.common["guard"];
        let cell = self.select_cell(number);
        let guarded = &self.operations[cell % self.operations.len()];
        let guard = guards[cell / self.operations.len() % guards.len()];
        let context = self.common["context"][cell / self.operations.len() / guards.len()];
        let kind = &self.kinds[guarded.kind_index];
        let random = &mut Random::new(number);

        let [function, loop_head, last_statement] = context.splitn(3, " |").collect::<Vec<_>>()[..] else {
            panic!("a context has three parts: {context}")
        };
        let mutation = if random.is_one_in(2) { random.choose_item(&kind.table["mutation"]) } else { "" };
        let code = guard
            .replace("LOOP", loop_head.trim())
            .replace("OPERATION", &format!("({})", guarded.operation))
            .replace("TEST", guarded.test)
            .replace("TYPEOF", kind.type_name)
            .replace("ACCESS", random.choose_item(&kind.table["access"]))
            .replace("END", &format!("{mutation}{last_statement}"));

        // A module is recognized by its first line.
        let module_marker = if function.starts_with("import") { "export {};\n" } else { "" };
        let mut program = String::new();
        let first = *random.choose_item(&kind.table["value"]);
        let second = if random.is_one_in(3) { *random.choose_item(&kind.table["value"]) } else { first };
        let history = random.choose_item(&self.common["history"]);
        let lines = [
            format!("globalThis.t = 0;\nfunction prepare(o) {{ try {{ {history} }} catch {{}} return o; }}"),
            format!("const first = prepare({first}), second = prepare({second});\nvar hostile;"),
            function.replace("CODE", &format!("\n  {code}\n")),
        ];
        program += &(lines.join("\n") + "\n");
        let warm_up = |program: &mut String, random: &mut Random, call_count: usize| {
            for call in 0..call_count {
                let operand = ["first", "second"][call % 2];
                write_call(program, &format!("{operand}, {}, 3, {first}", random.choose_item(&self.common["index"])));
            }
        };
        warm_up(&mut program, random, WARM_UP_CALLS);
        self.write_hostile_calls(&mut program, random, kind, first);
        if random.is_one_in(REWARM_PERIOD) {
            warm_up(&mut program, random, REWARM_CALLS);
            self.write_hostile_calls(&mut program, random, kind, first);
        }
        for definition in self.common["prelude"].iter().rev() {
            let name = definition.split([' ', '(']).nth(1).expect("a definition has a keyword and a name");
            if program.split(|character: char| !character.is_alphanumeric()).any(|word| word == name) {
                program.insert_str(0, &format!("{definition}\n"));
            }
        }
        module_marker.to_owned() + &program
    }

    /// The first deopt discards the optimized code, so the calls go from the mildest violation to the harshest.
    fn write_hostile_calls(&self, program: &mut String, random: &mut Random, kind: &Kind, accepted: &str) {
        // Where both operands are one object, a mutation of the second must be seen through the first.
        write_call(
            program,
            &format!("hostile = {accepted}, {}, 3, hostile", random.choose_item(&self.common["index"])),
        );
        *program += "t++;\n";
        let other_kind = random.choose_item(&self.kinds);
        let calls = [
            ("first", "bad_index"),
            (*random.choose_item(&kind.table["value"]), "index"),
            (*random.choose_item(&other_kind.table["value"]), "index"),
            (*random.choose_item(&self.common["hostile"]), "index"),
            (*random.choose_item(&self.common["hostile"]), "bad_index"),
        ];
        // Each kind of violation must sometimes be the first.
        for (operand, indices) in &calls[random.generate_below(calls.len() as u32 - 1) as usize..] {
            let index = random.choose_item(&self.common[indices]);
            let trip_count = random.choose_item(&[0, 1, 3, 3]);
            let other = if random.is_one_in(3) { accepted } else { "hostile" };
            write_call(program, &format!("hostile = {operand}, {index}, {trip_count}, {other}"));
        }
    }
}

fn write_call(program: &mut String, arguments: &str) {
    let call = format_args!("try {{ console.log(run({arguments})); }} catch (e) {{ console.log(e); }}");
    writeln!(program, "{call}").expect("writing to a string cannot fail");
}

#[test]
fn consecutive_programs_cover_every_cell() {
    let matrix = Matrix::new();
    let numbers = 5000..5000 + matrix.count_cells() as u64;
    let cells: std::collections::HashSet<usize> = numbers.map(|number| matrix.select_cell(number)).collect();
    assert_eq!(cells.len(), matrix.count_cells());
}

#[test]
fn every_placeholder_is_replaced() {
    let matrix = Matrix::new();
    for program in (0..2000).map(|number| matrix.generate_program(number)) {
        let placeholders = ["LOOP", "OPERATION", "TEST", "TYPEOF", "ACCESS", "END", "CODE"];
        assert!(!placeholders.iter().any(|placeholder| program.contains(placeholder)), "{program}");
    }
}
