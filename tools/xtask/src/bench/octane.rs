//! Octane 2, from npm, as self-contained scripts that check their own results and print `Name: score`.
//!
//! Some of the programs are GPL, so they are only ever written under `target/`.

use crate::{Result, workspace};
use std::{fs, path::PathBuf};

const MANIFEST: &str = r#"{ "dependencies": { "benchmark-octane": "1.0.1" } }"#;
const SINGLE_FILES: &str =
    "richards deltablue crypto raytrace earley-boyer regexp splay navier-stokes pdfjs mandreel code-load box2d";
const SPLIT: [(&str, &str); 3] = [
    ("gbemu", "gbemu-part1 gbemu-part2"),
    ("zlib", "zlib zlib-data"),
    ("typescript", "typescript typescript-input typescript-compiler"),
];
const PROLOGUE: &str = "var print = function () {}, read = function () {};\n";
const EPILOGUE: &str = r#"
BenchmarkSuite.RunSuites({
  NotifyResult: function (name, score) { console.log(name + ": " + score); },
  NotifyError: function (name, error) { throw error; },
});
"#;

/// Writes the scripts, and returns their directory.
pub fn prepare() -> Result<PathBuf> {
    let directory = workspace::npm_install("bench/octane", MANIFEST)?;
    let sources = directory.join("node_modules/benchmark-octane/lib/octane");
    for (name, parts) in SINGLE_FILES.split(' ').map(|name| (name, name)).chain(SPLIT) {
        let parts = ["base"].into_iter().chain(parts.split(' '));
        let texts =
            parts.map(|part| workspace::read_file(&sources.join(format!("{part}.js")))).collect::<Result<Vec<_>>>()?;
        // Octane expects the global scope, which an indirect eval provides in every engine.
        let literal = quote(&[PROLOGUE, &texts.join("\n;").replace("\r\n", "\n"), EPILOGUE].concat());
        fs::write(directory.join(format!("{name}.js")), format!("(0, eval)({literal});\n"))?;
    }
    Ok(directory)
}

/// An ASCII string literal.
fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(b'\n') => literal += "\\n",
            Ok(byte @ (b'"' | b'\\')) => literal.extend(['\\', byte.into()]),
            Ok(byte @ b' '..=b'~') => literal.push(byte.into()),
            _ => literal += &format!("\\u{unit:04x}"),
        }
    }
    literal + "\""
}

/// The scores that a program printed. Anything else in its output is an error.
pub fn parse_scores(output: &str) -> Result<Vec<(&str, f64)>> {
    let scores = output.lines().map(|line| {
        let (name, score) = line.split_once(": ")?;
        Some((name, score.parse().ok().filter(|score: &f64| score.is_finite() && *score > 0.0)?))
    });
    let scores = scores.collect::<Option<Vec<_>>>().filter(|scores| !scores.is_empty());
    scores.ok_or_else(|| format!("expected scores, but the output was {output:?}").into())
}

pub fn is_throughput(score: &str) -> bool {
    !score.ends_with("Latency")
}

#[test]
fn only_positive_scores_count_as_a_result() {
    assert_eq!(parse_scores("Splay: 12.5\nSplayLatency: 3\n").unwrap(), [("Splay", 12.5), ("SplayLatency", 3.0)]);
    for output in ["", "Splay: NaN\n", "Splay: 1\noops\n"] {
        assert!(parse_scores(output).is_err(), "{output}");
    }
}
