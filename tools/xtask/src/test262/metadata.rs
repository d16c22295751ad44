//! The few keys that the runner needs from a test's YAML front matter.

use std::fmt;

#[derive(Debug, Default, PartialEq)]
pub struct Metadata {
    flags: Vec<String>,
    includes: Vec<String>,
    pub features: Vec<String>,
    pub negative: Option<Negative>,
}

#[derive(Debug, PartialEq)]
pub struct Negative {
    pub while_parsing: bool,
    pub error: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Sloppy,
    Strict,
    Module,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Metadata {
    pub fn parse(source: &str) -> Metadata {
        let yaml = source.split_once("/*---").and_then(|(_, rest)| rest.split_once("---*/")).unwrap_or_default().0;
        let lines: Vec<_> = yaml.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).collect();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let top = lines.first().map_or(0, |line| indent(line));
        let mut metadata = Metadata::default();
        for entry in lines.chunk_by(|_, next| indent(next) > top || next.trim_start().starts_with('-')) {
            let uncommented = entry.iter().filter_map(|line| line.split('#').next());
            let words = uncommented.flat_map(|line| line.split([' ', '\t', '[', ']', ',', ':']));
            let mut words = words.filter(|word| !matches!(*word, "" | "-")).map(String::from);
            match words.next().as_deref() {
                Some("flags") => metadata.flags = words.collect(),
                Some("includes") => metadata.includes = words.collect(),
                Some("features") => metadata.features = words.collect(),
                Some("negative") => {
                    let value = |key: &str| words.clone().skip_while(|word| word != key).nth(1).unwrap_or_default();
                    metadata.negative =
                        Some(Negative { while_parsing: value("phase") == "parse", error: value("type") });
                }
                _ => {}
            }
        }
        metadata
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|present| present == flag)
    }

    pub fn get_modes(&self) -> &'static [Mode] {
        if self.has_flag("module") {
            &[Mode::Module]
        } else if self.has_flag("onlyStrict") {
            &[Mode::Strict]
        } else if self.has_flag("noStrict") || self.has_flag("raw") {
            &[Mode::Sloppy]
        } else {
            &[Mode::Sloppy, Mode::Strict]
        }
    }

    /// The harness files to run first, in order.
    pub fn get_harness_files(&self) -> impl Iterator<Item = &str> {
        let standard =
            ["assert.js", "sta.js"].into_iter().chain(self.has_flag("async").then_some("doneprintHandle.js"));
        standard.chain(self.includes.iter().map(String::as_str)).filter(|_| !self.has_flag("raw"))
    }
}

#[test]
fn reads_both_list_styles_and_ignores_prose() {
    let metadata = Metadata::parse(
        "/*---\rinfo: |\r  flags: [raw]\rflags:\r  - async # why\r  - noStrict\rincludes: [a.js, b.js]\r\
         negative:\r  type: SyntaxError\r  phase: parse\r---*/",
    );
    assert_eq!(metadata.get_modes(), [Mode::Sloppy]);
    assert_eq!(
        metadata.get_harness_files().collect::<Vec<_>>(),
        ["assert.js", "sta.js", "doneprintHandle.js", "a.js", "b.js"]
    );
    assert_eq!(metadata.negative, Some(Negative { while_parsing: true, error: "SyntaxError".into() }));
}
