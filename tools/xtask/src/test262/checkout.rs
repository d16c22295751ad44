//! Finds a copy of the suite, and the tests in it.

use crate::{Result, workspace};
use std::path::{Path, PathBuf};
use std::process::Command;

const REPOSITORY: &str = "https://github.com/tc39/test262";
const COMMIT: &str = "be13516fb6441b950ba8a3df97eb34062c186972";

/// The directory that holds `harness/` and `test/`.
pub fn locate(explicit_path: Option<&Path>) -> Result<PathBuf> {
    let shared = workspace::get_root().join("../shared/data/test262.tar.xz");
    let directory = match explicit_path.or(shared.exists().then_some(&shared)) {
        Some(directory) if directory.is_dir() => directory.canonicalize()?,
        Some(archive) => workspace::unpack("test262/archive", archive)?,
        None => clone()?,
    };
    let mut candidates = [directory.clone()].into_iter().chain(workspace::list_directory(&directory)?);
    let found = candidates.find(|candidate| candidate.join("harness/sta.js").exists());
    found.ok_or_else(|| format!("{} holds no test262", directory.display()).into())
}

fn clone() -> Result<PathBuf> {
    workspace::get_or_create_cached("test262/clone", COMMIT, |directory| {
        let steps: [&[&str]; 3] =
            [&["init", "-q"], &["fetch", "--depth=1", REPOSITORY, COMMIT], &["checkout", "-q", COMMIT]];
        steps.iter().try_for_each(|step| workspace::execute(Command::new("git").args(*step).current_dir(directory)))
    })
}

/// The tests at or under `paths`, or all of them, as sorted paths relative to `test/`.
pub fn list_tests(suite: &Path, paths: &[PathBuf]) -> Result<Vec<String>> {
    let top = suite.join("test");
    let resolve = |path: &PathBuf| top.join(path.strip_prefix("test").unwrap_or(path));
    let mut pending: Vec<_> = if paths.is_empty() { vec![top.clone()] } else { paths.iter().map(resolve).collect() };
    let mut tests = Vec::new();
    while let Some(path) = pending.pop() {
        if path.metadata().map_err(workspace::add_path_context(&path))?.is_dir() {
            pending.extend(workspace::list_directory(&path)?);
        } else if workspace::is_script(&path) {
            let name = path.strip_prefix(&top).map_err(|_| format!("{} is outside the suite", path.display()))?;
            tests.push(name.to_string_lossy().into_owned());
        }
    }
    tests.retain(|test| !test.contains("_FIXTURE"));
    tests.sort();
    tests.dedup();
    if tests.is_empty() { Err("no tests were selected".into()) } else { Ok(tests) }
}
