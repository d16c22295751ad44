//! Scope analysis. The parser records declarations and references during parsing; at the end of a
//! function, [`Scopes::resolve_references`] computes how each variable is used and which names are free.
//!
//! Every function starts with three scopes: [`OUTER`], [`PARAMETERS`] and [`BODY`].

use crate::Name;
use crate::ast::{FunctionId, FunctionKind, Signature};
use hashbrown::HashMap;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ScopeId(pub u32);

/// The scope of `this`, the other implicit bindings, and a function expression's own name.
pub const OUTER: ScopeId = ScopeId(0);
/// Holds the parameters and `arguments`.
pub const PARAMETERS: ScopeId = ScopeId(1);
/// Holds `var`s and the body's own declarations.
pub const BODY: ScopeId = ScopeId(2);

/// Scopes with more bindings than this get a hash table.
const LINEAR_SEARCH_LIMIT: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ScopeKind {
    Block,
    /// Control can jump past a declaration.
    Switch,
    CatchParameter,
    /// Its one binding, [`Name::OBJECT`], holds the object.
    With,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BindingKind {
    Var,
    Parameter,
    Let,
    Const,
    /// A function declared in a block.
    BlockFunction,
    /// A catch parameter that is a plain name, which a `var` may repeat.
    CatchName,
    /// Assignments to it are ignored, or throw in strict code.
    OwnName,
    Arguments,
    /// An internal variable or a private name.
    Internal,
    /// Not a binding: a `var` of this name was hoisted through the scope.
    HoistedVar,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Read,
    Write,
    /// Reads `arguments.length` or `arguments[i]`, which does not let the object escape.
    Peek,
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub name: Name,
    pub kind: BindingKind,
    /// Whether an inner function or an `eval` can access the binding.
    pub captured: bool,
    /// Whether the binding may change after its initialization.
    pub reassigned: bool,
    pub referenced: bool,
    /// Whether any reference is not an [`Access::Peek`].
    pub escapes: bool,
    /// Whether a declaration initializes the binding.
    pub has_initializer: bool,
    /// References before this position may find it uninitialized.
    pub initialized_at: u32,
    /// Whether a reference may find the binding uninitialized.
    pub read_early: bool,
}

pub struct Scope {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind,
    pub bindings: Vec<Binding>,
    index: Option<Box<HashMap<Name, u32>>>,
    /// Declarations to create on entry.
    pub functions: Vec<(Name, FunctionId)>,
}

impl Scope {
    /// The position in `bindings` of a name, which may be a [`BindingKind::HoistedVar`].
    #[inline]
    pub fn find_index(&self, name: Name) -> Option<usize> {
        match &self.index {
            Some(index) => index.get(&name).map(|&position| position as usize),
            None => self.bindings.iter().position(|binding| binding.name == name),
        }
    }

    pub fn get_binding(&self, name: Name) -> Option<&Binding> {
        self.find_index(name).map(|position| &self.bindings[position])
    }

    pub(crate) fn get_mut(&mut self, name: Name) -> Option<&mut Binding> {
        self.find_index(name).map(|position| &mut self.bindings[position])
    }

    pub(crate) fn add_binding(&mut self, name: Name, kind: BindingKind) -> &mut Binding {
        if self.bindings.len() == LINEAR_SEARCH_LIMIT {
            self.index = Some(Box::new(self.bindings.iter().map(|binding| binding.name).zip(0..).collect()));
        }
        if let Some(index) = &mut self.index {
            index.insert(name, self.bindings.len() as u32);
        }
        self.bindings.push_mut(Binding {
            name,
            kind,
            captured: false,
            reassigned: false,
            referenced: false,
            escapes: false,
            has_initializer: false,
            initialized_at: 0,
            read_early: false,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FreeName {
    pub name: Name,
    pub written: bool,
    /// The position of the first reference.
    pub position: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Reference {
    pub name: Name,
    pub scope: ScopeId,
    pub position: u32,
    pub access: Access,
    pub from_inner_function: bool,
}

#[derive(Default)]
pub struct Scopes {
    pub list: Vec<Scope>,
    pub(crate) references: Vec<Reference>,
    /// Scopes that hold a direct `eval`, or a function that does.
    pub(crate) eval_scopes: Vec<(ScopeId, bool)>,
    /// Block functions that Annex B also assigns to a `var`.
    pub hoisted_functions: Vec<(Name, ScopeId, FunctionId)>,
    /// The function itself calls `eval` directly, from its parameters and from its body.
    pub calls_eval: [bool; 2],
}

impl std::ops::Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.list[id.0 as usize]
    }
}

impl std::ops::IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.list[id.0 as usize]
    }
}

impl Scopes {
    pub(crate) fn for_function() -> Self {
        let mut scopes =
            Scopes { list: Vec::with_capacity(6), references: Vec::with_capacity(32), ..Scopes::default() };
        for parent in [None, Some(OUTER), Some(PARAMETERS)] {
            scopes.push_scope(parent, ScopeKind::Block);
        }
        scopes
    }

    pub fn for_default_constructor() -> Self {
        let mut scopes = Scopes::for_function();
        for name in [Name::THIS, Name::NEW_TARGET, Name::CALLEE] {
            scopes[OUTER].add_binding(name, BindingKind::Internal);
        }
        scopes
    }

    pub(crate) fn push_scope(&mut self, parent: Option<ScopeId>, kind: ScopeKind) -> ScopeId {
        self.list.push(Scope { parent, kind, bindings: Vec::new(), index: None, functions: Vec::new() });
        ScopeId(self.list.len() as u32 - 1)
    }

    pub fn iter_chain(&self, from: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(from), |&id| self[id].parent)
    }

    fn lookup_binding(&self, from: ScopeId, name: Name) -> Option<(ScopeId, usize)> {
        self.iter_chain(from).find_map(|id| {
            let position = self[id].find_index(name)?;
            (self[id].bindings[position].kind != BindingKind::HoistedVar).then_some((id, position))
        })
    }

    /// Declares a `var`, unless a plain parameter already is that variable.
    pub(crate) fn declare_var(&mut self, name: Name, simple_parameters: bool) -> &mut Binding {
        let is_parameter = simple_parameters && self[PARAMETERS].find_index(name).is_some();
        let scope = &mut self[if is_parameter { PARAMETERS } else { BODY }];
        match scope.find_index(name) {
            Some(position) => &mut scope.bindings[position],
            None => scope.add_binding(name, BindingKind::Var),
        }
    }

    /// Keeps the Annex B candidates whose `var` conflicts with no lexical declaration.
    pub(crate) fn hoist_block_functions(&mut self, top_level: bool) {
        let mut candidates = std::mem::take(&mut self.hoisted_functions);
        candidates.retain(|&(name, scope, _)| {
            use BindingKind::*;
            let clashes =
                |id| self[id].get_binding(name).is_some_and(|b| !matches!(b.kind, Var | HoistedVar | CatchName));
            !self.iter_chain(scope).skip(1).any(clashes)
        });
        for &(name, ..) in &candidates {
            // At the top level, whether the `var` exists depends on the scopes outside.
            if !top_level {
                self.declare_var(name, false).reassigned = true;
            }
        }
        self.hoisted_functions = candidates;
    }

    /// Declares `name` if it is one that the function provides without a declaration.
    fn declare_implicit(&mut self, name: Name, signature: Signature) -> Option<(ScopeId, usize)> {
        let has_arguments =
            !signature.kind.inherits_this() && !matches!(signature.kind, FunctionKind::Script | FunctionKind::Module);
        let (scope, kind) = match name {
            Name::THIS | Name::NEW_TARGET | Name::CALLEE if !signature.kind.inherits_this() => {
                (OUTER, BindingKind::Internal)
            }
            Name::ARGUMENTS if has_arguments => (PARAMETERS, BindingKind::Arguments),
            _ if signature.own_name == Some(name) => (OUTER, BindingKind::OwnName),
            _ => return None,
        };
        if self[scope].find_index(name).is_none() {
            self[scope].add_binding(name, kind);
        }
        self[scope].find_index(name).map(|position| (scope, position))
    }

    /// Records how each binding is used, and returns the names that belong to outer code.
    pub(crate) fn resolve_references(&mut self, signature: Signature) -> Vec<FreeName> {
        // `var arguments` starts out as the arguments object.
        if self[BODY].get_binding(Name::ARGUMENTS).is_some_and(|binding| binding.kind == BindingKind::Var)
            && let Some((scope, position)) = self.declare_implicit(Name::ARGUMENTS, signature)
        {
            self[scope].bindings[position].escapes = true;
        }
        let mut free = Vec::with_capacity(self.references.len().min(32));
        for Reference { name, scope, position, access, from_inner_function } in std::mem::take(&mut self.references) {
            let written = access == Access::Write;
            let Some((id, index)) = self.lookup_binding(scope, name).or_else(|| self.declare_implicit(name, signature))
            else {
                free.push(FreeName { name, written, position });
                continue;
            };
            let skippable = self[id].kind == ScopeKind::Switch;
            let binding = &mut self[id].bindings[index];
            binding.referenced = true;
            binding.captured |= from_inner_function;
            binding.reassigned |= written;
            binding.escapes |= access != Access::Peek;
            binding.read_early |= skippable || position < binding.initialized_at;
        }
        self.expose_to_eval(signature);
        free.sort_unstable_by_key(|free| (free.name, free.position));
        free.dedup_by(|later, first| {
            first.written |= later.name == first.name && later.written;
            later.name == first.name
        });
        free
    }

    fn expose_to_eval(&mut self, signature: Signature) {
        if self.eval_scopes.is_empty() {
            return;
        }
        if self.eval_scopes.iter().any(|&(_, sees_this)| sees_this) {
            for name in [Name::THIS, Name::NEW_TARGET, Name::CALLEE, Name::ARGUMENTS] {
                self.declare_implicit(name, signature);
            }
        }
        signature.own_name.and_then(|name| self.declare_implicit(name, signature));
        let mut exposed = vec![false; self.list.len()];
        for &(scope, _) in &self.eval_scopes {
            let mut next = Some(scope);
            while let Some(id) = next.filter(|id| !std::mem::replace(&mut exposed[id.0 as usize], true)) {
                let scope = &mut self.list[id.0 as usize];
                for binding in &mut scope.bindings {
                    (binding.captured, binding.referenced, binding.escapes) = (true, true, true);
                    binding.reassigned |= !matches!(binding.kind, BindingKind::Const | BindingKind::Internal);
                }
                next = scope.parent;
            }
        }
    }
}
