//! Running a linked graph, with its cycles and top-level `await`s:
//! <https://tc39.es/proposal-defer-import-eval/#sec-moduleevaluation>

use super::*;
use crate::job::{Continuation, Outcome};
use crate::promise::{Promise, PromiseRef, from_stored_value};
use hashbrown::HashSet;

#[derive(Default, Trace)]
pub(super) struct Evaluation {
    error: Cell<Option<Value>>,
    promise: Cell<Option<PromiseRef>>,
    /// The lowest position on the search's stack that the module can reach.
    ancestor: Cell<usize>,
    cycle_root: Cell<Option<ModuleRef>>,
    /// Its turn, for as long as it waits for itself or a dependency.
    async_order: Cell<Option<u64>>,
    pending_dependencies: Cell<usize>,
    waiting_parents: RefCell<Vec<ModuleRef>>,
}

impl Evaluation {
    pub(super) fn clear_waiting_parents(&self) {
        self.waiting_parents.take();
    }
}

/// Marks `module` as evaluated with `outcome`, and settles its promise.
fn finish(cx: &mut Context, module: ModuleRef, outcome: Outcome) {
    cx.get_extension::<Registry>().active_modules.borrow_mut().push(module);
    module.status.set(Status::Evaluated);
    module.function.take();
    module.evaluation.async_order.set(None);
    module.evaluation.error.set(outcome.err());
    module.write_barrier();
    if let Some(promise) = module.evaluation.promise.get() {
        Promise::settle(cx, promise, outcome.map(|_| Value::UNDEFINED));
    }
}

fn get_cycle_root(module: ModuleRef) -> ModuleRef {
    module.evaluation.cycle_root.get().unwrap_or(module)
}

pub(super) fn evaluate(cx: &mut Context, module: ModuleRef) -> JsResult<PromiseRef> {
    let root = get_cycle_root(module);
    with_active_module(cx, root, |cx| evaluate_cycle_root(cx, root))
}

fn evaluate_cycle_root(cx: &mut Context, module: ModuleRef) -> JsResult<PromiseRef> {
    if let Some(promise) = module.evaluation.promise.get() {
        return Ok(promise);
    }
    let promise = Promise::create(cx, None);
    let mut stack = Vec::new();
    module.evaluation.promise.set(Some(promise));
    module.write_barrier();
    let result = visit(cx, module, &mut stack);
    match cx.catch_completion(result)? {
        Ok(()) if module.status.get() != Status::Evaluated => {}
        Ok(()) => Promise::settle(cx, promise, Ok(Value::UNDEFINED)),
        Err(error) => {
            for &other in stack.iter().filter(|&&other| other != module) {
                finish(cx, other, Err(error));
            }
            finish(cx, module, Err(error));
        }
    }
    Ok(promise)
}

/// Visits the graph in the order of its imports, without going below a module for which `enter` is false.
fn traverse_graph(root: ModuleRef, mut enter: impl FnMut(ModuleRef) -> bool) {
    let mut pending = vec![root];
    let mut seen = HashSet::new();
    while let Some(module) = pending.pop() {
        if seen.insert(module) && enter(module) {
            pending.extend(module.iter_imports().rev().map(|(dependency, _)| dependency));
        }
    }
}

/// Whether the module and the rest of its cycle have finished.
fn is_settled(module: ModuleRef) -> bool {
    get_cycle_root(module).status.get() == Status::Evaluated
}

/// The modules below a deferred import that cannot wait to be run on demand.
pub(super) fn gather_async_dependencies(root: ModuleRef) -> Vec<ModuleRef> {
    let mut found = Vec::new();
    traverse_graph(root, |module| {
        let is_pending = module.status.get() != Status::Evaluating && !is_settled(module);
        found.extend((is_pending && module.has_top_level_await).then_some(module));
        is_pending && !module.has_top_level_await
    });
    found
}

pub(super) fn can_run_now(root: ModuleRef) -> bool {
    let mut is_ready = true;
    traverse_graph(root, |module| {
        is_ready &= is_settled(module) || (module.status.get() == Status::Linked && !module.has_top_level_await);
        !is_settled(module)
    });
    is_ready
}

/// Runs a deferred module.
pub(super) fn evaluate_now(cx: &mut Context, root: ModuleRef) -> JsResult<()> {
    if !can_run_now(root) {
        return Err(cx.throw_type_error(&format!("The deferred module '{}' cannot run yet", root.name)));
    }
    let promise = cx.with_gc_deferred(|cx| evaluate(cx, root))?;
    promise.mark_handled();
    promise.get_outcome().and_then(Result::err).map_or(Ok(()), |error| Err(cx.throw(error)))
}

fn visit(cx: &mut Context, module: ModuleRef, stack: &mut Vec<ModuleRef>) -> JsResult<()> {
    let state = &module.evaluation;
    let position = stack.len();
    if module.status.get() > Status::Linked {
        return state.error.get().map_or(Ok(()), |error| Err(cx.throw(error)));
    }
    cx.poll()?;
    module.status.set(Status::Evaluating);
    state.ancestor.set(position);
    stack.push(module);
    let mut seen = HashSet::new();
    let needed = |(dependency, phase)| {
        if phase == Phase::Defer { gather_async_dependencies(dependency) } else { vec![dependency] }
    };
    let dependencies: Vec<ModuleRef> =
        module.iter_imports().flat_map(needed).filter(|&other| seen.insert(other)).collect();
    for mut dependency in dependencies {
        visit(cx, dependency, stack)?;
        if dependency.status.get() != Status::Evaluating {
            dependency = get_cycle_root(dependency);
            visit(cx, dependency, stack)?;
        } else {
            state.ancestor.update(|own| own.min(dependency.evaluation.ancestor.get()));
        }
        if dependency.evaluation.async_order.get().is_some() {
            state.pending_dependencies.update(|count| count + 1);
            dependency.evaluation.waiting_parents.borrow_mut().push(module);
            dependency.write_barrier();
        }
    }
    if module.has_top_level_await || state.pending_dependencies.get() > 0 {
        let count = &cx.get_extension::<Registry>().async_count;
        state.async_order.set(Some(count.replace(count.get() + 1)));
    }
    if state.pending_dependencies.get() == 0 {
        execute(cx, module)?;
    }
    if state.ancestor.get() == position {
        for member in stack.drain(position..) {
            let waits = member.evaluation.async_order.get().is_some();
            member.status.set(if waits { Status::EvaluatingAsync } else { Status::Evaluated });
            member.evaluation.cycle_root.set(Some(module));
            member.write_barrier();
        }
    }
    Ok(())
}

fn execute(cx: &mut Context, module: ModuleRef) -> JsResult<()> {
    if let Some(hosted) = &module.hosted {
        return hosted::run(cx, module, hosted);
    }
    let function = module.function.take();
    if module.record.as_ref().is_some_and(|record| record.exports.is_empty()) {
        module.scope.set(None);
    }
    let result = cx.with_roots(&function, |cx| function.call(cx, Value::UNDEFINED, &[]))?;
    if module.has_top_level_await {
        Promise::subscribe(cx, from_stored_value(result), Continuation::new(complete_async_body, &[module.into()]));
    }
    Ok(())
}

fn complete_async_body(cx: &mut Context, data: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let module: ModuleRef = data[0].downcast().expect("the continuation holds a module");
    with_active_module(cx, module, |cx| resume_ancestors(cx, module, outcome))
}

/// Finishes `module`, whose asynchronous body ended with `outcome`, and runs or rejects the modules that wait for it.
fn resume_ancestors(cx: &mut Context, module: ModuleRef, outcome: Outcome) -> JsResult<()> {
    match outcome {
        _ if module.status.get() == Status::Evaluated => return Ok(()),
        Err(error) => reject(cx, module, error),
        Ok(_) => {
            finish(cx, module, outcome);
            for parent in
                gather_available_ancestors(module).into_iter().filter(|parent| parent.status.get() != Status::Evaluated)
            {
                let result = execute(cx, parent);
                match cx.catch_completion(result)? {
                    Ok(()) if parent.has_top_level_await => {}
                    Ok(()) => finish(cx, parent, outcome),
                    Err(error) => reject(cx, parent, error),
                }
            }
        }
    }
    Ok(())
}

/// The modules that can run now that `finished` has, in their order.
fn gather_available_ancestors(finished: ModuleRef) -> Vec<ModuleRef> {
    let mut pending = vec![finished];
    let mut available = Vec::new();
    while let Some(module) = pending.pop() {
        for parent in module.evaluation.waiting_parents.borrow().iter().copied().filter(|&parent| !is_settled(parent)) {
            let count = &parent.evaluation.pending_dependencies;
            if count.replace(count.get() - 1) == 1 {
                available.push(parent);
                pending.extend((!parent.has_top_level_await).then_some(parent));
            }
        }
    }
    available.sort_unstable_by_key(|module| module.evaluation.async_order.get());
    available
}

fn reject(cx: &mut Context, failed: ModuleRef, error: Value) {
    let mut pending = vec![failed];
    while let Some(module) = pending.pop() {
        if module.status.get() != Status::Evaluated {
            finish(cx, module, Err(error));
            pending.extend(module.evaluation.waiting_parents.borrow().iter().rev());
        }
    }
}
