//! `cargo xtask node-tests`: runs the eligible core tests of a Node checkout. See docs/node.md.

use crate::Result;
use crate::workspace;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, num::NonZero, thread};

const CORE_AREAS: &str = "assert async buffer child console diagnostics event events eventtarget fs module next os path \
    perf performance process promise promises querystring readline require stdin stdio stdout stream stream2 stream3 \
    string timers url util v8 vm whatwg worker";
const SUPPORTED_FLAGS: [&str; 2] = ["--expose-gc", "--no-warnings"];
const EXCLUDED_TEXT: [&str; 4] = ["internal/", "internalBinding", "process.binding", "common/internet"];
const EXCLUDED_MODULES: [&str; 5] = ["dns", "dgram", "cluster", "inspector", "domain"];
const MAX_REASON_LENGTH: usize = 110;

/// The shell stays as process 1 of the namespace, since that process ignores signals that have no handler.
const ISOLATION_SCRIPT: &str =
    r#"ip link set lo up && setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; exit $?"#;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the tests whose names, after `test-`, start with one of these [default: the core areas].
    prefixes: Vec<String>,
    /// A checkout of nodejs/node that the user `nobody` can read.
    #[arg(long, value_name = "DIR")]
    source: PathBuf,
    /// Use this binary instead of building the quick profile.
    #[arg(long, value_name = "PATH")]
    zipp: Option<PathBuf>,
    /// Processes at a time [default: one for each core].
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Seconds before a test counts as hung.
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u64,
    /// Print every failure, expected or not, with its line in the test.
    #[arg(long, short)]
    failures: bool,
    /// Rewrite the list of expected failures to match this run.
    #[arg(long)]
    update: bool,
}

struct Test {
    name: String,
    path: PathBuf,
    flags: Vec<String>,
}

struct Failure {
    reason: String,
    line_number: Option<u32>,
}

struct Runner<'a> {
    options: &'a Options,
    source: &'a Path,
    scratch_directory: &'a Path,
}

pub fn run(options: &Options) -> Result<bool> {
    let source = options.source.canonicalize().map_err(workspace::add_path_context(&options.source))?;
    let tests = find_tests(&source, &options.prefixes)?;
    let scratch_directory = env::temp_dir().join(format!("node-tests-{}", std::process::id()));
    fs::create_dir(&scratch_directory)?;
    let outcomes = Runner { options, source: &source, scratch_directory: &scratch_directory }.run_eligible(tests);
    fs::remove_dir_all(&scratch_directory)?;
    let outcomes = outcomes?;

    let list_path = workspace::get_root().join("tests/node-expected.txt");
    let mut expected_failures = read_table(&list_path);
    let mut difference_count = 0;
    for (name, failure) in &outcomes {
        let is_expected = expected_failures.contains_key(name);
        difference_count += usize::from(is_expected != failure.is_some());
        let Some(failure) = failure else {
            if expected_failures.remove(name).is_some() && !options.update {
                println!("PASS {name}");
            }
            continue;
        };
        if options.failures || !is_expected && !options.update {
            println!("FAIL {name}:{}  {}", failure.line_number.unwrap_or(0), failure.reason);
        }
        expected_failures.entry(name.clone()).or_insert_with(|| failure.reason.clone());
    }
    print_summary(&outcomes);
    println!("{difference_count} differences from {}", list_path.display());
    if options.update {
        write_table(&list_path, &expected_failures)?;
    }
    Ok(options.update || difference_count == 0)
}

fn get_area(test_name: &str) -> &str {
    test_name.split(['-', '.']).next().unwrap_or_default()
}

/// Returns the tests that are eligible by their source text.
fn find_tests(source: &Path, prefixes: &[String]) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for path in workspace::list_directory(&source.join("test/parallel"))? {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = file_name.strip_prefix("test-").filter(|name| name.ends_with("js")) else { continue };
        let is_selected = match prefixes {
            [] => CORE_AREAS.split_whitespace().any(|area| area == get_area(name)),
            _ => prefixes.iter().any(|prefix| name.starts_with(prefix)),
        };
        if !is_selected {
            continue;
        }
        let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        let flag_lines = text.lines().filter_map(|line| line.strip_prefix("// Flags:"));
        let flags: Vec<String> =
            flag_lines.flat_map(str::split_whitespace).map(|flag| flag.replace('_', "-")).collect();
        let uses_module = |module| text.contains(&format!("'{module}'")) || text.contains(&format!("'node:{module}"));
        if flags.iter().all(|flag| SUPPORTED_FLAGS.contains(&&**flag))
            && !EXCLUDED_TEXT.iter().any(|excluded| text.contains(excluded))
            && !EXCLUDED_MODULES.into_iter().any(uses_module)
        {
            tests.push(Test { name: name.into(), path: path.clone(), flags });
        }
    }
    Ok(tests)
}

/// Reads lines that consist of a key, a tab and a value. A missing file is an empty table.
fn read_table(path: &Path) -> BTreeMap<String, String> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines().filter_map(|line| line.split_once('\t')).map(|(key, value)| (key.into(), value.into())).collect()
}

fn write_table(path: &Path, table: &BTreeMap<String, String>) -> Result<()> {
    let text: String = table.iter().map(|(key, value)| format!("{key}\t{value}\n")).collect();
    fs::write(path, text).map_err(workspace::add_path_context(path))
}

impl Runner<'_> {
    /// Runs zipp on the tests that pass in Node. Node's results are cached in the target directory.
    fn run_eligible(&self, mut tests: Vec<Test>) -> Result<BTreeMap<String, Option<Failure>>> {
        workspace::execute(Self::create_isolated_command().arg("true"))?;
        let node_version = String::from_utf8(Command::new("node").arg("--version").output()?.stdout)?;
        let cache_key = format!("{node_version}{}", self.source.display());
        let cache_path =
            workspace::get_or_create_cached("node-tests", &cache_key, |_| Ok(()))?.join("node-results.txt");
        let mut node_results = read_table(&cache_path);
        let uncached_tests: Vec<_> = tests.iter().filter(|test| !node_results.contains_key(&test.name)).collect();
        for (name, failure) in self.run_all(Path::new("node"), &uncached_tests)? {
            node_results.insert(name, if failure.is_none() { "pass" } else { "fail" }.into());
        }
        write_table(&cache_path, &node_results)?;
        tests.retain(|test| node_results[&test.name] == "pass");

        // The build directory may be unreadable for `nobody`.
        let zipp = self.scratch_directory.join("zipp");
        fs::copy(workspace::get_zipp_path(self.options.zipp.as_deref(), "quick")?, &zipp)?;
        self.run_all(&zipp, &tests.iter().collect::<Vec<_>>())
    }

    fn run_all(&self, executable: &Path, tests: &[&Test]) -> Result<BTreeMap<String, Option<Failure>>> {
        let job_count = self.options.jobs.map_or_else(thread::available_parallelism, Ok)?;
        let next_index = AtomicUsize::new(0);
        let outcomes = Mutex::new(Vec::new());
        thread::scope(|scope| {
            for _ in 0..job_count.get() {
                scope.spawn(|| {
                    while let index = next_index.fetch_add(1, Ordering::Relaxed)
                        && let Some(test) = tests.get(index)
                    {
                        let outcome =
                            self.run_test(executable, test, index).map(|failure| (test.name.clone(), failure));
                        outcomes.lock().expect("no holder panics").push(outcome);
                    }
                });
            }
        });
        outcomes.into_inner().expect("no holder panics").into_iter().collect()
    }

    /// Runs its arguments as `nobody`, with only a loopback interface, in a process namespace that dies with it.
    fn create_isolated_command() -> Command {
        let mut command = Command::new("unshare");
        command.args(["--net", "--pid", "--kill-child", "--mount-proc", "setsid", "sh", "-c", ISOLATION_SCRIPT, "sh"]);
        command
    }

    fn run_test(&self, executable: &Path, test: &Test, serial_id: usize) -> Result<Option<Failure>> {
        let directory = self.scratch_directory.join(serial_id.to_string());
        fs::create_dir(&directory)?;
        fs::set_permissions(&directory, fs::Permissions::from_mode(0o777))?;
        let log_path = directory.join("output");
        let log = fs::File::create(&log_path)?;
        let mut command = Self::create_isolated_command();
        command.arg(executable).args(&test.flags).arg(&test.path).current_dir(self.source);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("NODE_TEST_KNOWN_GLOBALS", "0").env("NODE_SKIP_FLAG_CHECK", "1");
        command.env("TEST_SERIAL_ID", serial_id.to_string()).env("NODE_TEST_DIR", &directory).env("HOME", &directory);
        let mut child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
        let deadline = Instant::now() + Duration::from_secs(self.options.timeout);
        while child.try_wait()?.is_none() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        let status = child.try_wait()?;
        child.kill()?;
        child.wait()?;
        let output = String::from_utf8_lossy(&fs::read(&log_path)?).into_owned();
        fs::remove_dir_all(&directory)?;

        let skip_line = output.lines().find(|line| line.starts_with("1..0 # Skipped"));
        let reason = match (status, skip_line) {
            (None, _) => "timeout".into(),
            (_, Some(line)) => line.into(),
            (Some(status), None) if status.success() => return Ok(None),
            (Some(status), None) => {
                output.lines().find(|line| is_error_line(line)).map_or(status.to_string(), Into::into)
            }
        };
        let reason = reason.replace(&*directory.to_string_lossy(), "").replace(&*self.source.to_string_lossy(), "");
        let reason = reason.replace(&*self.scratch_directory.to_string_lossy(), "");
        let after_path = output.split_once(&format!("test-{}:", test.name)).map_or("", |parts| parts.1);
        let line_number = after_path.split(|character: char| !character.is_ascii_digit()).next();
        Ok(Some(Failure {
            reason: reason.chars().filter(|character| !character.is_control()).take(MAX_REASON_LENGTH).collect(),
            line_number: line_number.and_then(|digits| digits.parse().ok()),
        }))
    }
}

fn is_error_line(line: &str) -> bool {
    let first_word = line.split([':', ' ']).next().unwrap_or_default();
    first_word.ends_with("Error") || first_word == "Mismatched" || line.contains("panicked at")
}

fn print_summary(outcomes: &BTreeMap<String, Option<Failure>>) {
    let mut counts_by_area = BTreeMap::<&str, (usize, usize)>::new();
    for (name, failure) in outcomes {
        for area in [get_area(name), "(all)"] {
            let (pass_count, total_count) = counts_by_area.entry(area).or_default();
            *pass_count += usize::from(failure.is_none());
            *total_count += 1;
        }
    }
    for (area, (pass_count, total_count)) in counts_by_area {
        println!("{area:<16}{pass_count:>5} /{total_count:>5}{:>5}%", pass_count * 100 / total_count);
    }
}
