//! Runs the parsing cases of nst/JSONTestSuite through `JSON.parse`, in each `--json` mode.

use crate::{Result, workspace};
use std::path::PathBuf;
use std::{fs, process::Command};

/// Prints each case that is wrongly accepted or rejected, or that a reviver's eager parse reads differently.
const DRIVER: &str = r#"
const outcome = (text, reviver) => {
  try { return JSON.stringify([JSON.parse(text, reviver)]); } catch (error) { return error.name; }
};
for (const [name, text] of cases) {
  const result = outcome(text), isRight = { y: result[0] === "[", n: result === "SyntaxError", i: true }[name[0]];
  if (!isRight || result !== outcome(text, (key, value) => value)) console.log(name, result);
}
"#;

#[derive(clap::Args)]
pub struct Options {
    /// A checkout or an archive of the suite
    #[arg(long, default_value = "../shared/data/json-test-suite.tar.xz")]
    suite: PathBuf,
    /// The binary to test, instead of building one
    #[arg(long)]
    zipp: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<bool> {
    let zipp = workspace::get_zipp_path(options.zipp.as_deref(), "quick")?;
    let top =
        if options.suite.is_dir() { options.suite.clone() } else { workspace::unpack("json-suite", &options.suite)? };
    let (mut pending, mut script, mut count) = (vec![top], String::from("const cases = [\n"), 0);
    while let Some(path) = pending.pop() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            pending.extend(workspace::list_directory(&path)?);
        } else if ["y_", "n_", "i_"].iter().any(|prefix| name.starts_with(prefix)) {
            let literal = |text: &str| text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
            script += &format!("['{}', '{}'],\n", literal(&name), literal(&String::from_utf8_lossy(&fs::read(&path)?)));
            count += 1;
        }
    }
    let file = workspace::get_target_directory().join("json-suite.js");
    fs::write(&file, script + "];" + DRIVER)?;
    let mut passed = count > 0;
    for mode in ["--json=auto", "--json=lazy", "--json=eager"] {
        let output = Command::new(&zipp).args(["js", mode]).arg(&file).output()?;
        let failures = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        println!("{failures}{mode}: {count} cases, {} failed", failures.lines().count());
        passed &= output.status.success() && failures.is_empty();
    }
    Ok(passed)
}
