//! Programs as trees of productions: making one from a seed, printing it, and shrinking it.

use super::grammar::{Grammar, Production, SymbolId, THEMES};
use super::random::Random;
use std::collections::BTreeMap;

#[derive(Clone)]
struct Node {
    symbol: SymbolId,
    production: usize,
    children: Vec<Node>,
}

#[derive(Clone)]
pub struct Program<'g> {
    grammar: &'g Grammar,
    /// The root, and the definitions.
    trees: BTreeMap<SymbolId, Node>,
}

impl Node {
    fn create_simplest(grammar: &Grammar, symbol: SymbolId) -> Node {
        let holes = &grammar.symbols[symbol].productions[0].holes;
        Node {
            symbol,
            production: 0,
            children: holes.iter().map(|&hole| Node::create_simplest(grammar, hole)).collect(),
        }
    }

    fn get_production<'g>(&self, grammar: &'g Grammar) -> &'g Production {
        &grammar.symbols[self.symbol].productions[self.production]
    }

    /// This node and all below it, parents first.
    fn list_nodes(&self) -> Vec<&Node> {
        let mut nodes = Vec::new();
        let mut stack = vec![self];
        while let Some(node) = stack.pop() {
            nodes.push(node);
            stack.extend(node.children.iter().rev());
        }
        nodes
    }

    /// The node at an index into [`Node::list_nodes`], which is counted down.
    fn find_nth(&mut self, index: &mut usize) -> Option<&mut Node> {
        let Some(later) = index.checked_sub(1) else { return Some(self) };
        *index = later;
        self.children.iter_mut().find_map(|child| child.find_nth(index))
    }

    fn list_mentions(&self, grammar: &Grammar) -> Vec<SymbolId> {
        self.list_nodes().iter().flat_map(|node| &node.get_production(grammar).mentions).copied().collect()
    }

    fn print(&self, grammar: &Grammar, out: &mut String) {
        let symbol = &grammar.symbols[self.symbol];
        let texts = &self.get_production(grammar).texts;
        // A statement starts a line, and an empty one is left out.
        if texts[..] == [";"] {
            return;
        } else if symbol.is_definition || texts.last().is_some_and(|text| text.ends_with(';') || text.ends_with('}')) {
            out.truncate(out.trim_end().len());
            out.push('\n');
        }
        for (index, text) in texts.iter().enumerate() {
            out.push_str(text);
            if let Some(child) = self.children.get(index) {
                child.print(grammar, out);
            }
        }
    }
}

struct Generator<'g> {
    grammar: &'g Grammar,
    random: Random,
    /// A bit for each theme in use.
    themes: u32,
    /// The tree being made. It may call only the functions with random bodies that come later in the grammar.
    tree: SymbolId,
}

impl Generator<'_> {
    fn expand(&mut self, symbol: SymbolId, size: u32) -> Node {
        let symbols = &self.grammar.symbols;
        let own = &symbols[symbol];
        let share = |&hole: &SymbolId| symbols[hole].share;
        let need = |production: &Production| production.holes.iter().map(share).sum::<u32>();
        let weight = |production: &Production| {
            // A symbol that another theme introduces comes whole.
            let is_in_use = self.themes >> production.theme & 1 != 0 || production.theme == own.productions[0].theme;
            let fits = own.is_definition
                || need(production) <= size + own.share / 2
                || production.holes.iter().all(|hole| share(hole) < own.share.min(4));
            let may_recurse =
                production.mentions.iter().any(|name| share(name) > 0 && *name <= self.tree && *name != symbol);
            // Prefer what can use up the size, and what the themes add.
            let factor =
                (1 + u32::from(2 * need(production) > size.min(2 * own.share))) * (1 + u32::from(production.theme > 0));
            if is_in_use && fits && !may_recurse { production.weight * factor } else { 0 }
        };
        let weights: Vec<u32> = own.productions.iter().map(weight).collect();
        let mut choice = self.random.generate_below(weights.iter().sum());
        let production = weights
            .iter()
            .position(|&weight| choice.checked_sub(weight).map(|rest| choice = rest).is_none())
            .unwrap_or(0);
        let chosen = &own.productions[production];
        let size = size.saturating_sub(1);
        let need = need(chosen).max(1);
        let children = chosen.holes.iter().map(|hole| {
            let rounding = self.random.generate_below(need);
            self.expand(*hole, (size * share(hole) + rounding) / need)
        });
        Node { symbol, production, children: children.collect() }
    }
}

impl<'g> Program<'g> {
    pub fn generate(grammar: &'g Grammar, seed: u64) -> Self {
        let mut generator = Generator { grammar, random: Random::new(seed), themes: 1, tree: Grammar::ROOT };
        for _ in 0..=generator.random.generate_below(3) {
            generator.themes |= 2 << generator.random.generate_below(THEMES.len() as u32 - 1);
        }
        let mut trees = BTreeMap::new();
        let mut worklist = vec![Grammar::ROOT];
        while let Some(symbol) = worklist.pop() {
            trees.entry(symbol).or_insert_with(|| {
                let size = grammar.symbols[symbol].share;
                generator.tree = symbol;
                // Most are small, since compiling them is nearly all that the fuzzer spends its time on.
                let spread = generator.random.generate_below(size + size / 2);
                let size = size / 3 + generator.random.generate_below(spread);
                let tree = generator.expand(symbol, size);
                worklist.extend(tree.list_mentions(grammar));
                tree
            });
        }
        Program { grammar, trees }
    }

    /// Prints the definitions that a tree needs and that are not in `seen`, and then gives its own text.
    fn print(&self, symbol: SymbolId, seen: &mut Vec<SymbolId>, definitions: &mut String) -> String {
        let tree = self.trees.get(&symbol).cloned().unwrap_or_else(|| Node::create_simplest(self.grammar, symbol));
        for name in tree.list_mentions(self.grammar) {
            if !seen.contains(&name) {
                seen.push(name);
                let text = self.print(name, seen, definitions);
                definitions.push_str(&text);
            }
        }
        let mut text = String::new();
        tree.print(self.grammar, &mut text);
        text
    }

    pub fn format_text(&self) -> String {
        let mut seen = Vec::new();
        let mut definitions = String::new();
        let root = self.print(Grammar::ROOT, &mut seen, &mut definitions);
        let names: Vec<&str> = seen.iter().map(|&symbol| self.grammar.symbols[symbol].name).collect();
        root.replace("DEFINITIONS", &definitions).replace("NAMES", &names.join(", ")).trim().to_owned() + "\n"
    }

    /// Replaces nodes by their symbol's simplest form, or by a node within them, while `still_fails`.
    pub fn shrink(&mut self, mut still_fails: impl FnMut(&str) -> bool) {
        let mut length = usize::MAX;
        while std::mem::replace(&mut length, self.format_text().len()) > length {
            for tree in self.trees.keys().copied().collect::<Vec<_>>() {
                let mut index = 0;
                while let Some(&node) = self.trees[&tree].list_nodes().get(index) {
                    let inner =
                        node.list_nodes().into_iter().skip(1).filter(|inner| inner.symbol == node.symbol).cloned();
                    let length = self.format_text().len();
                    let mut candidates = [Node::create_simplest(self.grammar, node.symbol)]
                        .into_iter()
                        .chain(inner)
                        .map(|replacement| {
                            let mut candidate = self.clone();
                            let node = candidate.trees.get_mut(&tree).and_then(|tree| tree.find_nth(&mut { index }));
                            *node.expect("a copy has the same nodes") = replacement;
                            candidate
                        });
                    match candidates.find(|candidate| {
                        Some(candidate.format_text()).is_some_and(|text| text.len() < length && still_fails(&text))
                    }) {
                        Some(smaller) => *self = smaller,
                        None => index += 1,
                    }
                }
            }
        }
    }
}

#[test]
fn every_production_is_used() {
    let grammar = Grammar::new();
    let mut used = std::collections::HashSet::new();
    for seed in 0..20_000 {
        let trees = Program::generate(&grammar, seed).trees;
        used.extend(trees.values().flat_map(Node::list_nodes).map(|node| (node.symbol, node.production)));
    }
    let all = grammar.symbols.iter().enumerate().flat_map(|(id, symbol)| {
        symbol.productions.iter().enumerate().map(move |(index, production)| ((id, index), production))
    });
    let unused: Vec<_> = all
        .filter(|(key, production)| production.weight > 0 && !used.contains(key))
        .map(|(_, production)| production.texts.join("$"))
        .collect();
    assert!(unused.is_empty(), "{unused:#?}");
}

#[test]
fn shrinking_keeps_only_what_fails() {
    let grammar = Grammar::new();
    let fails = |text: &str| text.contains(">>>");
    let mut program =
        (0..).map(|seed| Program::generate(&grammar, seed)).find(|program| fails(&program.format_text())).unwrap();
    let before = program.format_text().len();
    program.shrink(fails);
    assert!(fails(&program.format_text()) && program.format_text().len() < before / 3, "{}", program.format_text());
}
