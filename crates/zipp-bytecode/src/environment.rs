//! Variable storage. Names are resolved entirely at compile time; `with` and sloppy `eval` only add dynamic objects
//! that are searched first.

use crate::instruction::Reg;
use std::rc::Rc;
use zipp_syntax::Name;
use zipp_syntax::scope::BindingKind;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Storage {
    Register(Reg),
    Slot(u32),
    /// The variable is in `slot` of the exporter's scope cell, which is stored in slot `cell` of this one.
    Import {
        cell: u32,
        slot: u32,
    },
    /// The variable has no storage and only shadows an outer one, like the initializer of a class without fields.
    Absent,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub name: Name,
    pub kind: BindingKind,
    pub storage: Storage,
    /// Whether the variable is assigned at most once.
    pub fixed: bool,
    /// For a variable with a temporal dead zone, the source position after which its own function needs no check.
    pub initialized_at: Option<u32>,
}

/// An object that is searched for a name after the environment's own variables.
#[derive(Clone, Copy)]
pub(crate) struct DynamicObject {
    pub slot: u32,
    /// Whether the object belongs to a `with` statement rather than a sloppy `eval`.
    pub is_with: bool,
}

/// The variables of one scope, kept for the functions inside it that are compiled later.
pub struct Environment {
    pub(crate) parent: Option<Rc<Environment>>,
    /// The variables, sorted by name.
    pub(crate) variables: Box<[Variable]>,
    pub(crate) dynamic: Option<DynamicObject>,
    /// The length of the scope cell chain, including this environment's cell.
    pub(crate) depth: u32,
    /// The function nesting depth.
    pub(crate) level: u32,
    /// The register that holds the innermost scope cell, valid in the environment's own function.
    pub(crate) register: Reg,
}

impl Environment {
    pub(crate) fn get_variable(&self, name: Name) -> Option<Variable> {
        self.variables.binary_search_by_key(&name, |variable| variable.name).ok().map(|index| self.variables[index])
    }
}

impl Drop for Environment {
    fn drop(&mut self) {
        // Nested evals create chains of unbounded length, so drop them iteratively.
        let mut next = self.parent.take();
        while let Some(mut parent) = next.and_then(Rc::into_inner) {
            next = parent.parent.take();
        }
    }
}

pub(crate) fn iter_chain(innermost: &Option<Rc<Environment>>) -> impl Iterator<Item = &Rc<Environment>> {
    std::iter::successors(innermost.as_ref(), |environment| environment.parent.as_ref())
}
