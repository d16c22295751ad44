//! The programs of each suite.

use super::{host, octane};
use crate::{Result, workspace};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
pub enum Suite {
    Octane,
    Startup,
    Heap,
    Json,
    Documents,
    Modern,
    Idioms,
    Regexp,
    Builtins,
    Intl,
    Limits,
    Libraries,
    Host,
    Tools,
    Training,
}

pub struct Program {
    pub name: String,
    /// The script, or the directory in which to run `shell_line`.
    pub file: PathBuf,
    pub shell_line: Option<String>,
}

impl Suite {
    pub fn get_name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn get_unit(self) -> &'static str {
        match self {
            Suite::Octane => "score",
            Suite::Builtins => "ns",
            _ => "ms",
        }
    }

    pub fn get_default_runs(self) -> u32 {
        if self == Suite::Startup { 101 } else { 3 }
    }

    /// The programs called one of `only`, or all of them if that is empty.
    pub fn get_programs(self, only: &[String]) -> Result<Vec<Program>> {
        let is_requested = |name: &String| only.is_empty() || only.contains(name);
        let sources = match self {
            Suite::Tools | Suite::Documents | Suite::Training => {
                return Ok(host::create_scenarios(&self.get_name())?
                    .into_iter()
                    .filter(|program| is_requested(&program.name))
                    .collect());
            }
            Suite::Octane => octane::prepare()?,
            Suite::Limits => workspace::get_root().join("tests/cases/limits"),
            _ => workspace::get_root().join("bench").join(self.get_name()),
        };
        let staging = workspace::get_target_directory().join("bench/programs").join(self.get_name());
        fs::create_dir_all(&staging)?;
        let mut programs = Vec::new();
        let is_module = |path: &Path| path.extension().is_some_and(|extension| extension == "mjs");
        for source in workspace::list_directory(&sources)?
            .into_iter()
            .filter(|path| workspace::is_script(path) || is_module(path))
        {
            let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if !is_requested(&name) {
                continue;
            }
            // Bun would run a `.js` file in strict mode.
            let file = staging.join(format!("{name}.{}", if is_module(&source) { "mjs" } else { "cjs" }));
            match self {
                Suite::Libraries => bundle(&sources, &source, &file)?,
                _ => fs::write(&file, fs::read(&source)?)?,
            }
            programs.push(Program { name, file, shell_line: None });
        }
        if self == Suite::Host && !programs.is_empty() {
            host::write_inputs(&staging)?;
        }
        Ok(programs)
    }
}

/// Joins a driver and its libraries into a script that needs only ECMAScript and `console.log`.
fn bundle(drivers: &Path, driver: &Path, script: &Path) -> Result<()> {
    let manifest = workspace::read_file(&drivers.join("package.json"))?;
    let modules = workspace::npm_install("bench/libraries", &manifest)?.join("node_modules");
    let mut esbuild = Command::new(modules.join(".bin/esbuild"));
    esbuild.arg(driver).args(["--bundle", "--platform=browser", "--format=iife", "--log-level=error"]);
    // Without Node's globals, every engine takes the same path through the libraries.
    esbuild.arg("--banner:js=((process, Buffer, require, module, exports) => {").arg("--footer:js=})();");
    workspace::execute(esbuild.arg(format!("--outfile={}", script.display())).env("NODE_PATH", modules))
}
