//! Packs the commands for this machine, with their manual and licences, into `target/dist`.

use crate::Result;
use crate::workspace::{add_path_context, execute, get_root, get_target_directory, list_directory, read_file};
use std::path::Path;
use std::{env, fs, process::Command};

const FILES: [&str; 7] =
    ["README.md", "DOC.md", "SECURITY.md", "CHANGELOG.md", "PERF_ROADMAP.md", "LICENSE-MIT", "LICENSE-APACHE"];

#[derive(clap::Args)]
pub struct Options {
    /// The Cargo profile.
    #[arg(long, default_value = "release")]
    profile: String,
}

pub fn run(options: &Options) -> Result<bool> {
    let name = format!("zipp-{}-{}-{}", env!("CARGO_PKG_VERSION"), env::consts::ARCH, env::consts::OS);
    let (dist, built) = (get_target_directory().join("dist"), get_target_directory().join(&options.profile));
    let directory = dist.join(&name);
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    fs::create_dir_all(directory.join("docs"))?;
    let copy = |file: &Path, to: &Path| {
        fs::copy(file, to.join(file.file_name().unwrap_or_default())).map_err(add_path_context(file))
    };

    // Each is built alone, since one build of both would link the JIT into the sandbox.
    let commands = [("zipp-cli", "zipp"), ("zipp-sandbox", "zipp-sandbox")];
    for (package, command) in &commands[..if cfg!(target_os = "linux") { 2 } else { 1 }] {
        execute(create_cargo_command().args([
            "build",
            "--locked",
            "--package",
            package,
            "--profile",
            &options.profile,
        ]))?;
        copy(&built.join(command), &directory)?;
    }
    FILES.iter().try_for_each(|file| copy(&get_root().join(file), &directory).map(drop))?;
    list_directory(&get_root().join("docs"))?
        .iter()
        .try_for_each(|file| copy(file, &directory.join("docs")).map(drop))?;
    fs::write(directory.join("THIRD-PARTY.txt"), generate_notices(&commands.map(|command| command.0))?)?;

    let archive = dist.join(format!("{name}.tar.gz"));
    execute(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(&dist).arg(&name))?;
    fs::remove_dir_all(&directory)?;
    println!("{}", archive.display());
    Ok(true)
}

fn create_cargo_command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(get_root());
    cargo
}

fn capture_output(command: &mut Command) -> Result<String> {
    let output = command.stderr(std::process::Stdio::inherit()).output()?;
    if output.status.success() {
        Ok(String::from_utf8(output.stdout)?)
    } else {
        Err(format!("{command:?} failed").into())
    }
}

/// The licence files of the libraries that are linked in, which a binary release must carry.
fn generate_notices(packages: &[&str]) -> Result<String> {
    let mut tree = create_cargo_command();
    tree.args(["tree", "--locked", "--edges", "normal,no-proc-macro", "--prefix", "none", "--format", "{p}"]);
    let linked = capture_output(tree.args(packages.iter().flat_map(|package| ["--package", package])))?;
    let metadata = capture_output(create_cargo_command().args(["metadata", "--locked", "--format-version", "1"]))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut text = String::from("zipp contains these libraries.\n");
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        if field("source").is_empty() || !linked.lines().any(|line| line.trim_end_matches(" (*)") == title) {
            continue;
        }
        text += &format!("\n{:=<80}\n{title}: {}\n{}\n", "", field("license"), field("repository"));
        for file in list_directory(Path::new(field("manifest_path")).parent().unwrap_or(get_root()))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if file.is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
                text += &format!("\n{}", String::from_utf8_lossy(&fs::read(file)?));
            }
        }
    }
    let cldr = read_file(&get_root().join("crates/zipp-intl/data/LICENSE"))?;
    Ok(text + &format!("\n{:=<80}\nData from the Unicode Consortium's CLDR\n\n{cldr}", ""))
}
