//! Loading a module's graph, and binding each import to a variable.

use super::*;
use crate::code::Code;
use crate::function::Closure;
use hashbrown::HashSet;
use zipp_syntax::module::{Export, Imported};
use zipp_syntax::scope::Binding;
use zipp_syntax::{ErrorKind, SyntaxError};

/// What an exported name leads to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Slot(ModuleRef, u32),
    Namespace(ModuleRef, Phase),
}

pub(super) enum Unresolved {
    Missing,
    Ambiguous,
}

/// <https://tc39.es/ecma262/#sec-resolveexport>, as a search for every target that the name can reach.
pub(super) fn resolve_export(root: ModuleRef, name: &[u8]) -> Result<Target, Unresolved> {
    let mut pending = vec![(root, Text::from(name))];
    let mut seen = HashSet::new();
    let mut found = None;
    while let Some((module, name)) = pending.pop() {
        if !seen.insert((module, name.clone())) {
            continue;
        }
        let is_default = *name == *b"default";
        let target = match module.record.as_ref().map(|record| (record, record.exports.get(&name))) {
            None if let Some(index) = module.hosted.as_ref().and_then(|hosted| hosted.find_index(&name)) => {
                Target::Slot(module, index)
            }
            None if is_default => Target::Slot(module, 0),
            None => continue,
            Some((record, Some(&Export::Local(local, _)))) => Target::Slot(module, record.get_slot(local)),
            Some((record, Some(Export::Indirect(Imported { request, name: None, .. })))) => {
                Target::Namespace(module.get_dependency(*request), record.requests[*request].phase)
            }
            Some((_, Some(Export::Indirect(Imported { request, name: Some(inner), .. })))) => {
                pending.push((module.get_dependency(*request), inner.clone()));
                continue;
            }
            Some((record, None)) => {
                pending.extend(
                    record
                        .star_exports
                        .iter()
                        .filter(|_| !is_default)
                        .map(|&star| (module.get_dependency(star), name.clone())),
                );
                continue;
            }
        };
        if *found.get_or_insert(target) != target {
            return Err(Unresolved::Ambiguous);
        }
    }
    found.ok_or(Unresolved::Missing)
}

fn throw_link_error(cx: &mut Context, parsed: &ParsedModule, position: u32, message: String) -> Abrupt {
    cx.throw_early_error(&SyntaxError { kind: ErrorKind::Syntax, message, position }, &parsed.source)
}

fn resolve_import(cx: &mut Context, module: ModuleRef, parsed: &ParsedModule, imported: &Imported) -> JsResult<Target> {
    let request = &parsed.record.requests[imported.request];
    let exporter = module.get_dependency(imported.request);
    let message = match (&imported.name, request.phase) {
        (_, Phase::Source) if exporter.get_source_object().is_none() => format_missing_source_error(exporter),
        (None, phase) => return Ok(Target::Namespace(exporter, phase)),
        (Some(name), _) => {
            let fault = match resolve_export(exporter, name) {
                Ok(target) => return Ok(target),
                Err(Unresolved::Missing) => "does not provide an export named",
                Err(Unresolved::Ambiguous) => "contains conflicting star exports for name",
            };
            format!("The requested module '{}' {fault} '{}'", decode_lossy(&request.specifier), decode_lossy(name))
        }
    };
    Err(throw_link_error(cx, parsed, imported.position, message))
}

/// Loads all that `root` needs, and returns the modules that are not linked yet.
fn load_graph(cx: &mut Context, root: ModuleRef) -> JsResult<Vec<ModuleRef>> {
    let mut pending = vec![root];
    let mut seen = HashSet::new();
    let mut unlinked = Vec::new();
    while let Some(module) = pending.pop() {
        let is_new = module.status.get() == Status::Unlinked && seen.insert(module);
        let Some(parsed) = module.parsed.borrow().clone().filter(|_| is_new) else { continue };
        let load = |request: &Request| match find_unsupported_attribute(&request.attributes) {
            Some(message) => Err(throw_link_error(cx, &parsed, request.position, message)),
            None => fetch(cx, &decode_lossy(&request.specifier), &request.attributes, Some(&module.name)),
        };
        if module.dependencies.get().is_none() {
            let dependencies = module.get_requests().iter().map(load).collect::<JsResult<_>>()?;
            module.dependencies.get_or_init(|| dependencies);
            module.write_barrier();
        }
        pending.extend(module.iter_imports().rev().map(|(dependency, _)| dependency));
        unlinked.push(module);
    }
    let mut hosted_stars: Vec<_> = unlinked.iter().flat_map(|&module| get_pending_hosted_stars(module)).collect();
    if !hosted_stars.is_empty() {
        run_up_to_hosted_stars(cx, &mut vec![root], &mut hosted_stars, &mut HashSet::from_iter([root]))?;
    }
    // Those behind a deferred import have not run yet.
    for star in hosted_stars.into_iter().filter(|star| star.status.get() == Status::Linked) {
        evaluate::evaluate_now(cx, star)?;
    }
    unlinked.retain(|module| module.status.get() == Status::Unlinked);
    Ok(unlinked)
}

/// Returns the hosted modules that `module` re-exports with `export *`, and that have not run.
fn get_pending_hosted_stars(module: ModuleRef) -> Vec<ModuleRef> {
    let stars = module.record.iter().flat_map(|record| &record.star_exports).map(|&star| module.get_dependency(star));
    stars.filter(|star| star.hosted.is_some() && star.status.get() == Status::Linked).collect()
}

/// Whether every unlinked module that `root` reaches is outside `ancestors`, so that it can be linked alone.
fn is_self_contained(root: ModuleRef, ancestors: &[ModuleRef]) -> bool {
    let mut pending = vec![root];
    let mut seen = HashSet::new();
    while let Some(module) = pending.pop() {
        if module.status.get() == Status::Unlinked && seen.insert(module) {
            if ancestors.contains(&module) {
                return false;
            }
            pending.extend(module.iter_imports().map(|(dependency, _)| dependency));
        }
    }
    true
}

/// Linking `export *` needs the names of a hosted module, which are known once it has run. This runs the dependencies
/// of the last of `ancestors` in evaluation order until `stars` is empty, except those that await or import an ancestor.
fn run_up_to_hosted_stars(
    cx: &mut Context,
    ancestors: &mut Vec<ModuleRef>,
    stars: &mut Vec<ModuleRef>,
    visited: &mut HashSet<ModuleRef>,
) -> JsResult<()> {
    cx.poll()?;
    let Some(&module) = ancestors.last() else { return Ok(()) };
    for (dependency, _) in module.iter_imports().filter(|&(_, phase)| phase == Phase::Evaluation) {
        if !stars.is_empty() && dependency.status.get() == Status::Unlinked && visited.insert(dependency) {
            ancestors.push(dependency);
            run_up_to_hosted_stars(cx, ancestors, stars, visited)?;
            ancestors.pop();
        }
        if !stars.is_empty() && is_self_contained(dependency, ancestors) {
            cx.run_module_now(dependency)?;
            stars.retain(|star| star.status.get() == Status::Linked);
        }
    }
    Ok(())
}

/// The target of each shared variable that is an import.
fn resolve_imports(cx: &mut Context, module: ModuleRef, parsed: &ParsedModule) -> JsResult<Vec<Option<Target>>> {
    let record = &parsed.record;
    let mut forwarded: Vec<&Imported> = record
        .exports
        .values()
        .filter_map(|export| if let Export::Indirect(imported) = export { Some(imported) } else { None })
        .collect();
    forwarded.sort_unstable_by_key(|imported| imported.position);
    for imported in forwarded {
        resolve_import(cx, module, parsed, imported).map(drop)?;
    }
    let resolve = |binding: &Binding| {
        record.imports.get(&binding.name).map(|imported| resolve_import(cx, module, parsed, imported)).transpose()
    };
    record.shared.iter().map(resolve).collect()
}

/// Fills the slot of an import, and returns the exporter's variable if the slot holds its scope.
fn bind(cx: &mut Context, scope: Gc<Scope>, slot: u32, target: Target) -> JsResult<Option<(u32, Binding)>> {
    let (value, variable) = match target {
        Target::Namespace(exporter, phase) => (namespace::get_namespace(cx, exporter, phase).into(), None),
        Target::Slot(exporter, at) => match &exporter.record {
            Some(record) => (exporter.get_scope().into(), Some((at, record.shared[at as usize]))),
            None if let Some(hosted) = &exporter.hosted => {
                return hosted::bind(cx, exporter, hosted, (scope, slot), at).map(|()| None);
            }
            None => (exporter.get_scope().get(at), None),
        },
    };
    Scope::set(scope, slot, value);
    Ok(variable)
}

/// Loads and links a graph. A module is changed only once all the graph's imports are known to resolve.
pub(super) fn link(cx: &mut Context, root: ModuleRef) -> JsResult<()> {
    with_active_module(cx, root, |cx| link_graph(cx, root))
}

fn link_graph(cx: &mut Context, root: ModuleRef) -> JsResult<()> {
    let unlinked = load_graph(cx, root)?;
    let mut resolved = Vec::with_capacity(unlinked.len());
    for &module in unlinked.iter().rev() {
        let parsed = module.parsed.borrow().clone().expect("an unlinked module has its source");
        let targets = resolve_imports(cx, module, &parsed)?;
        resolved.push((module, parsed, targets));
    }
    // Binding an export of a hosted module can call a getter, which may link and run any of these modules.
    let is_unlinked = |module: ModuleRef| module.status.get() == Status::Unlinked;
    for (module, parsed, targets) in resolved {
        if !is_unlinked(module) {
            continue;
        }
        let scope = module.get_scope();
        let mut variables = Vec::with_capacity(targets.len());
        for (target, slot) in targets.into_iter().zip(0..) {
            variables.push(target.map_or(Ok(None), |target| bind(cx, scope, slot, target))?);
        }
        if is_unlinked(module) {
            let code = Code::new(cx, parsed.create_shared_function_info(&variables), module.realm, module.into());
            module.function.set(Closure::new(cx, code, scope.into()).into());
            module.write_barrier();
            module.function.get().call(cx, Value::TRUE, &[])?;
        }
    }
    for module in unlinked.into_iter().filter(|&module| is_unlinked(module)) {
        module.status.set(Status::Linked);
        module.parsed.take();
    }
    Ok(())
}
