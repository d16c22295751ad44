//! Builds `zipp-wasm`, its JavaScript bindings and the playground into `target/wasm`.

use crate::Result;
use crate::workspace::{execute, get_or_create_cached, get_root, get_target_directory, list_directory, read_file};
use std::path::PathBuf;
use std::{fs, process::Command};

#[derive(clap::Args)]
pub struct Options {
    /// The Cargo profile.
    #[arg(long, default_value = "release")]
    profile: String,
}

pub fn run(options: &Options) -> Result<bool> {
    let mut cargo = Command::new(get_root().join(".ci/wasm"));
    execute(cargo.current_dir(get_root()).args([
        "build",
        "--locked",
        "-p",
        "zipp-wasm",
        "--profile",
        &options.profile,
    ]))?;
    let module =
        get_target_directory().join("wasm32/wasm32-unknown-unknown").join(&options.profile).join("zipp_wasm.wasm");
    let output = get_target_directory().join("wasm");
    execute(Command::new(install_bindgen()?).args(["--target", "web", "--out-dir"]).arg(&output).arg(module))?;
    fs::write(output.join("package.json"), "{ \"type\": \"module\" }\n")?;
    for file in list_directory(&get_root().join("crates/zipp-wasm/playground"))? {
        fs::copy(&file, output.join(file.file_name().unwrap_or_default()))?;
    }
    println!("{}", output.display());
    Ok(true)
}

/// The command must be of the library's own version. It is installed unless that one is on the path.
fn install_bindgen() -> Result<PathBuf> {
    let manifest = read_file(&get_root().join("Cargo.toml"))?;
    let version = manifest.lines().find_map(|line| line.strip_prefix("wasm-bindgen = \"=")?.strip_suffix('"'));
    let version = version.ok_or("Cargo.toml does not pin wasm-bindgen")?;
    let found = Command::new("wasm-bindgen").arg("--version").output();
    if found.is_ok_and(|found| String::from_utf8_lossy(&found.stdout).split_whitespace().any(|word| word == version)) {
        return Ok("wasm-bindgen".into());
    }
    let install = |directory: &std::path::Path| {
        let arguments = ["install", "--locked", "--debug", "--bin", "wasm-bindgen", "wasm-bindgen-cli", "--version"];
        execute(Command::new("cargo").args(arguments).arg(version).arg("--root").arg(directory))
    };
    Ok(get_or_create_cached("wasm-bindgen", version, install)?.join("bin/wasm-bindgen"))
}
