//! The list of expected failures; docs/conformance.md describes its format.

use super::execute::Outcome;
use crate::Result;
use std::collections::BTreeMap;

const HEADER: &str = "# Expected test262 failures. docs/conformance.md describes the format.\n";
const UNEXPLAINED: &str = "unexplained: ";

#[derive(Default)]
pub struct Expected {
    /// Reasons, by `PATH` or `PATH:MODE`.
    tests: BTreeMap<String, String>,
    groups: Vec<Group>,
}

/// A directory or a feature. It records a failure count instead of individual tests.
struct Group {
    selector: String,
    failures: usize,
    reason: String,
}

impl Group {
    fn covers(&self, outcome: &Outcome) -> bool {
        match self.selector.strip_prefix("feature:") {
            Some(feature) => outcome.features.iter().any(|used| used == feature),
            None => outcome.test.starts_with(&self.selector),
        }
    }
}

fn with_mode(outcome: &Outcome) -> String {
    format!("{}:{}", outcome.test, outcome.mode)
}

impl Expected {
    pub fn parse(text: &str) -> Result<Expected> {
        let mut expected = Expected::default();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (entry, reason) = line.split_once(" # ").ok_or_else(|| format!("missing reason in {line:?}"))?;
            let is_group = |selector: &str| selector.ends_with('/') || selector.starts_with("feature:");
            match entry.split_whitespace().collect::<Vec<_>>()[..] {
                [test] if !is_group(test) => drop(expected.tests.insert(test.into(), reason.into())),
                [selector, count]
                    if is_group(selector)
                        && let Ok(failures) = count.parse() =>
                {
                    expected.groups.push(Group { selector: selector.into(), failures, reason: reason.into() })
                }
                _ => return Err(format!("expected a test, or a directory or feature and a count, in {line:?}").into()),
            }
        }
        Ok(expected)
    }

    fn get_reason(&self, outcome: &Outcome) -> Option<&String> {
        self.tests.get(&with_mode(outcome)).or_else(|| self.tests.get(&outcome.test))
    }

    /// The group that accounts for an outcome: the first to cover it, unless it has its own entry.
    fn find_group(&self, outcome: &Outcome) -> Option<usize> {
        self.groups.iter().position(|group| group.covers(outcome)).filter(|_| self.get_reason(outcome).is_none())
    }

    fn get_failures_by_group(&self, outcomes: &[Outcome]) -> Vec<usize> {
        let mut counts = vec![0; self.groups.len()];
        let failures = outcomes.iter().filter(|outcome| outcome.failure.is_some());
        failures.filter_map(|outcome| self.find_group(outcome)).for_each(|group| counts[group] += 1);
        counts
    }

    /// One line for each way in which sorted `outcomes` depart from the list.
    pub fn get_differences(&self, outcomes: &[Outcome], whole_suite: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for outcome in outcomes.iter().filter(|outcome| self.find_group(outcome).is_none()) {
            match (&outcome.failure, self.get_reason(outcome)) {
                (Some(failure), None) => lines.push(format!("FAIL {}  {failure}", with_mode(outcome))),
                (None, Some(_)) => lines.push(format!("PASS {}  is listed as failing", with_mode(outcome))),
                _ => {}
            }
        }
        if whole_suite {
            for (group, count) in self.groups.iter().zip(self.get_failures_by_group(outcomes)) {
                if count != group.failures {
                    lines.push(format!("COUNT {}  has {count} failures, not {}", group.selector, group.failures));
                }
            }
            lines.extend(
                self.tests.keys().filter(|entry| !has_run(entry, outcomes)).map(|entry| format!("GONE {entry}")),
            );
        }
        lines
    }

    /// The list's text once it describes sorted `outcomes`. Entries for tests that did not run stay.
    pub fn format_updated(&self, outcomes: &[Outcome], whole_suite: bool) -> String {
        let mut tests = self.tests.clone();
        tests.retain(|entry, _| !whole_suite && !has_run(entry, outcomes));
        for modes in outcomes.chunk_by(|a, b| a.test == b.test) {
            let listed = modes.iter().filter(|outcome| self.find_group(outcome).is_none());
            let failed: Vec<_> = listed.filter_map(|outcome| Some((outcome, outcome.failure.as_ref()?))).collect();
            let known =
                modes.iter().find_map(|outcome| self.get_reason(outcome)).filter(|old| !old.starts_with(UNEXPLAINED));
            for (outcome, failure) in &failed {
                let entry = if failed.len() == modes.len() { outcome.test.clone() } else { with_mode(outcome) };
                tests.insert(entry, known.cloned().unwrap_or_else(|| format!("{UNEXPLAINED}{failure:.100}")));
            }
        }
        let groups = self.groups.iter().zip(self.get_failures_by_group(outcomes)).filter_map(|(group, counted)| {
            let count = if whole_suite { counted } else { group.failures };
            (!whole_suite || count > 0).then(|| format!("{} {count} # {}\n", group.selector, group.reason))
        });
        let tests = tests.iter().map(|(entry, reason)| format!("{entry} # {reason}\n"));
        [HEADER.to_owned()].into_iter().chain(groups).chain(tests).collect()
    }
}

fn has_run(entry: &str, outcomes: &[Outcome]) -> bool {
    let test = entry.split(':').next().unwrap_or(entry);
    outcomes.binary_search_by(|outcome| outcome.test.as_str().cmp(test)).is_ok()
}

#[test]
fn differences_count_both_ways_and_an_update_removes_them() {
    use super::metadata::Mode::{Sloppy, Strict};
    let runs = [("a.js", Sloppy, false), ("a.js", Strict, true), ("b.js", Sloppy, true), ("d/c.js", Sloppy, true)];
    let outcomes = runs.map(|(test, mode, fails)| Outcome {
        test: test.into(),
        mode,
        features: vec![],
        failure: fails.then(|| "oops".into()),
    });
    let expected = Expected::parse("d/ 2 # later\na.js # known\nz.js # old\n").unwrap();
    let kinds =
        |whole| expected.get_differences(&outcomes, whole).iter().map(|line| line[..4].to_owned()).collect::<Vec<_>>();
    assert_eq!(kinds(false), ["PASS", "FAIL"]);
    assert_eq!(kinds(true), ["PASS", "FAIL", "COUN", "GONE"]);
    let text = expected.format_updated(&outcomes, true);
    assert_eq!(text, format!("{HEADER}d/ 1 # later\na.js:strict # known\nb.js # unexplained: oops\n"));
    assert!(Expected::parse(&text).unwrap().get_differences(&outcomes, true).is_empty());
    assert!(expected.format_updated(&outcomes, false).contains("z.js # old"));
}
