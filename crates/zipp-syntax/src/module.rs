//! What a module imports and exports. Text is WTF-8.

use crate::Name;
use crate::scope::Binding;

/// The phase of an import, which determines whether the module is evaluated.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Phase {
    Evaluation,
    Defer,
    Source,
}

impl Phase {
    pub const ALL: [Phase; 3] = [Phase::Evaluation, Phase::Defer, Phase::Source];
}

pub type Text = Box<[u8]>;

pub struct Request {
    pub specifier: Text,
    pub attributes: Vec<(Text, Text)>,
    pub phase: Phase,
    pub position: u32,
}

/// An export of a requested module, or with no name, the module itself.
#[derive(Clone)]
pub struct Imported {
    /// An index into [`ModuleRecord::requests`].
    pub request: usize,
    pub name: Option<Text>,
    pub position: u32,
}

pub enum Export {
    Local(Name, u32),
    Indirect(Imported),
}

#[derive(Default)]
pub struct ModuleRecord {
    pub requests: Vec<Request>,
    pub imports: hashbrown::HashMap<Name, Imported>,
    pub exports: hashbrown::HashMap<Text, Export>,
    /// The requests of `export * from`.
    pub star_exports: Vec<usize>,
    /// The variables in the module's scope cell, sorted by name: its imports, its exports and the variables that
    /// functions capture.
    pub shared: Vec<Binding>,
}

impl ModuleRecord {
    /// The slot of an imported or exported variable.
    pub fn get_slot(&self, name: Name) -> u32 {
        self.shared.partition_point(|binding| binding.name < name) as u32
    }
}
