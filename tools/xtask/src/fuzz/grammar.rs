//! The grammar that programs are made from: see docs/fuzzing.md for its format.

use std::collections::HashMap;

macro_rules! themes {
    ($($name:literal)*) => { &[$(include_str!(concat!("grammar/", $name, ".txt"))),*] };
}

/// Every program uses the first, and a few of the others.
pub const THEMES: &[&str] = themes!("core" "numbers" "control" "objects" "arrays" "binary" "functions" "iteration" "strings" "collections" "environments");

pub type SymbolId = usize;

#[derive(Default)]
pub struct Symbol {
    pub name: &'static str,
    /// Its share of a production's size. A symbol whose share is zero cannot nest. A definition's is its size.
    pub share: u32,
    /// It declares the JavaScript name `name`, in the programs that mention that.
    pub is_definition: bool,
    /// The first is the simplest.
    pub productions: Vec<Production>,
}

pub struct Production {
    pub theme: usize,
    pub weight: u32,
    /// The text around the holes, so there is one more of these.
    pub texts: Vec<&'static str>,
    pub holes: Vec<SymbolId>,
    /// The definitions that the text names.
    pub mentions: Vec<SymbolId>,
}

pub struct Grammar {
    pub symbols: Vec<Symbol>,
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_word(character)).unwrap_or(text.len()))
}

/// The number after a leading `*`, or else one, and the rest of the text.
fn parse_repetition(text: &str) -> (u32, &str) {
    text.strip_prefix('*')
        .map(split_word)
        .and_then(|(count, rest)| Some((count.parse().ok()?, rest)))
        .unwrap_or((1, text))
}

impl Grammar {
    /// The symbol for a whole program.
    pub const ROOT: SymbolId = 0;

    pub fn new() -> Self {
        let mut symbols = Vec::<Symbol>::new();
        let mut ids = HashMap::new();
        let mut lines = Vec::new();
        for (theme, text) in THEMES.iter().enumerate() {
            let mut current = 0;
            for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
                if let Some(production) = line.strip_prefix("  ") {
                    lines.push((current, theme, production));
                    continue;
                }
                let is_definition = line.starts_with("define ");
                let (name, rest) = split_word(line.trim_start_matches("define "));
                current = *ids.entry((name, is_definition)).or_insert_with(|| {
                    symbols.push(Symbol { name, is_definition, ..Symbol::default() });
                    symbols.len() - 1
                });
                match rest.strip_prefix(" = ") {
                    Some(words) => lines.extend(words.split(' ').map(|word| (current, theme, word))),
                    None => symbols[current].share += rest.trim_matches([' ', ':']).parse().unwrap_or(0),
                }
            }
        }
        for (symbol, theme, line) in lines {
            let (weight, line) = parse_repetition(line);
            let mut texts = Vec::new();
            let mut holes = Vec::new();
            let mut rest = line.trim_start();
            while let Some((start, _)) = rest.match_indices('$').find(|&(at, _)| !rest[at..].starts_with("${")) {
                let (name, after) = split_word(&rest[start + 1..]);
                let (count, after) = parse_repetition(after);
                for index in 0..count {
                    texts.push(if index == 0 { &rest[..start] } else { " " });
                    holes.push(*ids.get(&(name, false)).unwrap_or_else(|| panic!("the grammar has no ${name}")));
                }
                rest = after;
            }
            texts.push(rest);
            let words = texts.iter().flat_map(|text| text.split(|character| !is_word(character)));
            let mentions = words.filter_map(|word| ids.get(&(word, true)).copied()).collect();
            symbols[symbol].productions.push(Production { theme, weight, texts, holes, mentions });
        }
        Grammar { symbols }
    }
}
