//! The input files of the suites that use Node's APIs.

use super::suite::Program;
use crate::{Result, workspace};
use std::{fmt::Write, fs, path::Path, process::Command};

const TEXT_SIZE: usize = 100 << 20;
const SMALL_FILE_COUNT: usize = 100;
const INPUTS: [(&str, &[&str]); 2] = [
    ("ascii.txt", &["the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog,", "again."]),
    ("mixed.txt", &["the", "quick", "café", "fox", "прыгает", "over", "a", "lazy", "犬,", "again.", "😀"]),
];

/// Writes the files that `bench/host` reads.
pub fn write_inputs(directory: &Path) -> Result<()> {
    for (name, words) in INPUTS.into_iter().filter(|(name, _)| !directory.join(name).exists()) {
        let mut text = String::new();
        while text.len() < TEXT_SIZE {
            let seed = text.len();
            (0..3 + seed % 17)
                .try_for_each(|index| write!(text, "{} ", words[(seed / 7 + index * index) % words.len()]))?;
            writeln!(text, "{seed}")?;
        }
        fs::write(directory.join(name), text)?;
    }
    let small_files = directory.join("small-files");
    fs::create_dir_all(&small_files)?;
    for index in 0..SMALL_FILE_COUNT {
        fs::write(small_files.join(format!("{index}.txt")), "a line of text\n".repeat(index + 1))?;
    }
    Ok(())
}

/// Installs the project in a suite's directory, and returns its scenarios.
pub fn create_scenarios(suite: &str) -> Result<Vec<Program>> {
    let directory = format!("bench/{suite}");
    let sources = workspace::get_root().join(&directory);
    let project = workspace::npm_install(&directory, &workspace::read_file(&sources.join("package.json"))?)?;
    workspace::execute(Command::new("cp").arg("-R").arg(sources.join(".")).arg(&project))?;
    let list = workspace::read_file(&sources.join("scenarios.txt"))?;
    let scenarios = list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    Ok(scenarios
        .map(|(name, line)| Program { name: name.into(), file: project.clone(), shell_line: Some(line.into()) })
        .collect())
}
