//! The project's directories, and the things that tasks build or fetch into `target/`.

use crate::Result;
use std::path::{Path, PathBuf};
use std::{env, fs, io, process::Command};

pub fn get_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is tools/xtask")
}

pub fn get_target_directory() -> PathBuf {
    get_root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Returns `explicit_path`, or else builds `zipp` with `profile` and returns its path.
pub fn get_zipp_path(explicit_path: Option<&Path>, profile: &str) -> Result<PathBuf> {
    Ok(Binary::new(explicit_path, "zipp", profile, false)?.path)
}

/// A binary for this machine, or for ARM64 under qemu.
pub struct Binary {
    pub path: PathBuf,
    is_arm64: bool,
}

fn create_arm64_script_command() -> Command {
    Command::new(get_root().join(".ci/arm64"))
}

impl Binary {
    /// Uses `explicit_path`, or else builds the binary `name` with `profile`.
    pub fn new(explicit_path: Option<&Path>, name: &str, profile: &str, is_arm64: bool) -> Result<Binary> {
        if let Some(path) = explicit_path {
            return Ok(Binary { path: path.canonicalize().map_err(add_path_context(path))?, is_arm64 });
        }
        let (mut cargo, directory) = if is_arm64 {
            (create_arm64_script_command(), get_target_directory().join("arm64/aarch64-unknown-linux-gnu"))
        } else {
            (Command::new(env::var_os("CARGO").unwrap_or("cargo".into())), get_target_directory())
        };
        cargo.current_dir(get_root()).args(["build", "--bin", name, "--profile", profile, "--package"]);
        execute(cargo.arg(if name == "zipp" { "zipp-cli" } else { name }))?;
        Ok(Binary { path: directory.join(profile).join(name), is_arm64 })
    }

    pub fn create_command(&self) -> Command {
        let mut command = if self.is_arm64 { create_arm64_script_command() } else { Command::new(&self.path) };
        if self.is_arm64 {
            command.arg("exec").arg(&self.path);
        }
        command
    }
}

/// Runs a command that must succeed, keeping its output off our stdout.
pub fn execute(command: &mut Command) -> Result<()> {
    let status = command.stdout(io::stderr()).status().map_err(add_path_context(command.get_program().as_ref()))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed ({status})").into()) }
}

/// Fills the empty directory `target/NAME`, unless it was last filled for the same `key`.
pub fn get_or_create_cached(name: &str, key: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let directory = get_target_directory().join(name);
    let marker_file = directory.join(".filled");
    if !fs::read_to_string(&marker_file).is_ok_and(|filled| filled == key) {
        eprintln!("Preparing {}", directory.display());
        if directory.exists() {
            fs::remove_dir_all(&directory)?;
        }
        fs::create_dir_all(&directory)?;
        fill(&directory)?;
        fs::write(marker_file, key)?;
    }
    Ok(directory)
}

/// Unpacks a tar archive in `target/NAME`.
pub fn unpack(name: &str, archive: &Path) -> Result<PathBuf> {
    let metadata = archive.metadata().map_err(add_path_context(archive))?;
    get_or_create_cached(name, &format!("{} {:?}", metadata.len(), metadata.modified()?), |directory| {
        execute(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(directory))
    })
}

/// Installs the dependencies of a `package.json` in `target/NAME`.
pub fn npm_install(name: &str, manifest: &str) -> Result<PathBuf> {
    get_or_create_cached(name, manifest, |directory| {
        fs::write(directory.join("package.json"), manifest)?;
        execute(
            Command::new("npm").args(["install", "--no-audit", "--no-fund", "--loglevel=error"]).current_dir(directory),
        )
    })
}

pub fn read_file(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(add_path_context(path))
}

/// A directory's entries, sorted.
pub fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory).map_err(add_path_context(directory))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "js")
}

/// Adds a path to an I/O error.
pub fn add_path_context(path: &Path) -> impl FnOnce(io::Error) -> Box<dyn std::error::Error + Send + Sync> {
    move |error| format!("{}: {error}", path.display()).into()
}
