//! `cargo xtask pgo`: see docs/benchmarks.md.

use crate::{Result, bench, workspace};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

#[derive(clap::Args)]
pub struct Options {
    /// It must be of the compiler's LLVM version [default: the one from `rustup component add llvm-tools`].
    #[arg(long, value_name = "PATH")]
    llvm_profdata: Option<PathBuf>,
}

fn query_rustc(query: &str) -> Result<String> {
    Ok(String::from_utf8(Command::new("rustc").args(["--print", query]).output()?.stdout)?.trim().into())
}

/// Naming the target keeps the flag away from build scripts.
fn build(directory: &Path, flag: &str) -> Result<PathBuf> {
    let (host, mut cargo) =
        (query_rustc("host-tuple")?, Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into())));
    cargo.current_dir(workspace::get_root()).env("CARGO_ENCODED_RUSTFLAGS", flag);
    cargo.args(["build", "--release", "--package", "zipp-cli", "--target", &host, "--target-dir"]).arg(directory);
    workspace::execute(&mut cargo).map(|()| directory.join(host).join("release/zipp"))
}

pub fn run(options: &Options) -> Result<bool> {
    let installed = Path::new(&query_rustc("target-libdir")?).with_file_name("bin").join("llvm-profdata");
    let merger = options.llvm_profdata.clone().unwrap_or(installed);
    merger.metadata().map_err(workspace::add_path_context(&merger))?;
    let directory = workspace::get_target_directory().join("pgo");
    let (counts, profile) = (directory.join("counts"), directory.join("zipp.profdata"));
    if counts.exists() {
        fs::remove_dir_all(&counts)?;
    }
    bench::train(&build(&directory, &format!("-Cprofile-generate={}", counts.display()))?)?;
    workspace::execute(Command::new(merger).args(["merge", "-o"]).args([&profile, &counts]))?;
    println!("{}", build(&directory, &format!("-Cprofile-use={}", profile.display()))?.display());
    Ok(true)
}
