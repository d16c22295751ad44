//! Modules, promises and jobs.

use crate::{create_stressed_engine, get_error_message};
use zipp_engine::{Engine, Error, Handle, resolve_path};

fn load_library(name: &str) -> zipp_engine::Result<String> {
    Ok(match name {
        "lib/a.js" => "import data from '../data.json' with { type: 'json' }; export const n = await data.n",
        "lib/b.js" => "export default import.meta.url",
        "data.json" => "\u{feff}{ \"n\": 4 }",
        _ => return Err(Error::new("Error", format!("no {name}"))),
    }
    .into())
}

#[test]
fn modules_come_from_the_loader() {
    let mut engine = create_stressed_engine();
    assert_eq!(get_error_message(engine.import("lib/a.js")), "Error: Cannot find module 'lib/a.js'");
    engine.set_module_loader(load_library);
    let source = "import { n } from './a.js'; export const all = [n, (await import('./b.js')).default]";
    let main = engine.eval_module("lib/main.js", source).unwrap();
    assert_eq!(engine.get::<(u8, String)>(&main, "all").unwrap(), (4, "lib/b.js".into()));
    assert_eq!(
        get_error_message(engine.eval_module("lib/main.js", "")),
        "Error: There is already a module called 'lib/main.js'"
    );
    assert_eq!(get_error_message(engine.eval_module("other.js", "import './c.js'")), "Error: no c.js");
    assert_eq!(
        get_error_message(engine.eval_module("late.js", "await 0; throw new URIError('late')")),
        "URIError: late"
    );
    engine.run_jobs().unwrap();
}

#[test]
fn a_program_is_a_module_if_it_must_be() {
    let mut engine = create_stressed_engine();
    assert_eq!(engine.eval_program::<u8>("a.js", "with ({ x: 1 }) x").unwrap(), 1);
    let namespace: Handle = engine.eval_program("b.js", "export const x = await 2").unwrap();
    assert_eq!(engine.get::<u8>(&namespace, "x").unwrap(), 2);
}

#[test]
fn paths_resolve() {
    for (specifier, referrer, name) in [
        ("./a.js", None, "a.js"),
        ("./a.js", Some("./main.js"), "a.js"),
        ("../../a.js", Some("src/main.js"), "../a.js"),
        ("../../a.js", Some("/src/main.js"), "/a.js"),
        ("./x/../a.js", Some("../main.js"), "../a.js"),
    ] {
        assert_eq!(resolve_path(specifier, referrer), name);
    }
}

#[test]
fn jobs_wait_to_be_run() {
    let mut engine = create_stressed_engine();
    engine
        .eval::<()>(
            "var log = ''; queueMicrotask(() => log += 'b'); (async () => { log += 'a'; await 0; log += 'c' })()",
        )
        .unwrap();
    assert_eq!(engine.global::<String>("log").unwrap(), "a");
    engine.run_jobs().unwrap();
    assert_eq!(engine.global::<String>("log").unwrap(), "abc");

    engine.eval::<()>("Promise.reject(new Error('lost')); Promise.reject(1).catch(() => {})").unwrap();
    assert_eq!(get_error_message(engine.run_jobs()), "Error: lost");
    engine.run_jobs().unwrap();
}

#[test]
fn a_module_waits_for_the_host() {
    let mut engine = create_stressed_engine();
    let (promise, deferred) = engine.promise().unwrap();
    engine.set_global("reply", promise).unwrap();
    let source = "export default await reply.catch(error => error instanceof RangeError && error.message)";
    assert!(matches!(engine.eval_module("main.js", source), Err(Error::Pending)));
    engine.settle(deferred, Err::<(), _>(Error::new("RangeError", "rejected"))).unwrap();
    let main = engine.import("main.js").unwrap();
    assert_eq!(engine.get::<String>(&main, "default").unwrap(), "rejected");
}

/// Module source that allocates 800 KB and captures it in a top-level function.
const LARGE_MODULE: &str = "const table = new Array(100_000).fill(0); function read() { return table.length }";

/// Calls `run` 100 times in an engine whose heap fits only ten copies of [`LARGE_MODULE`].
fn assert_modules_are_freed(mut run: impl FnMut(&mut Engine, u32)) {
    let mut engine = Engine::builder().max_heap(8 << 20).build().unwrap();
    engine.set_module_loader(|_: &str| Ok(format!("{LARGE_MODULE} export {{ read }}; await 0")));
    for index in 0..100 {
        run(&mut engine, index);
    }
    assert!(engine.collect_garbage() < 4 << 20);
}

#[test]
fn a_module_without_exports_is_freed_after_evaluation() {
    assert_modules_are_freed(|engine, index| {
        engine.eval_module(&format!("{index}.js"), &format!("import 'library'; {LARGE_MODULE} await read()")).unwrap();
    });
}

#[test]
fn an_unloaded_module_is_freed() {
    for suffix in ["export { read }", "export { read }; throw read", "export default await new Promise(() => {})"] {
        assert_modules_are_freed(|engine, _| {
            let result = engine.eval_module("plugin.js", &format!("import 'library'; {LARGE_MODULE} {suffix}"));
            assert_eq!(result.is_ok(), suffix == "export { read }");
            assert!(engine.unload_module("plugin.js"));
        });
    }
}

#[test]
fn the_modules_of_a_dead_realm_are_freed() {
    assert_modules_are_freed(|engine, _| {
        let promise: Handle =
            engine.eval("new ShadowRealm().importValue('library', 'read').then(read => read())").unwrap();
        assert_eq!(engine.wait::<u32>(&promise).unwrap(), 100_000);
    });
}

#[test]
fn a_loaded_module_runs_once_and_keeps_its_state() {
    let mut engine = create_stressed_engine();
    engine.eval_module("effect.js", "globalThis.runs = (globalThis.runs ?? 0) + 1").unwrap();
    engine.eval_module("counter.js", "let count = 0; export const next = () => ++count; next()").unwrap();
    engine.collect_garbage();
    let source = "import 'effect.js'; import { next } from 'counter.js'; export default [runs, next()]";
    let main = engine.eval_module("main.js", source).unwrap();
    assert_eq!(engine.get::<(u8, u8)>(&main, "default").unwrap(), (1, 2));
    assert!(!engine.unload_module("missing.js"));
}

#[test]
fn modules_that_are_unloaded_during_evaluation_finish() {
    let mut engine = create_stressed_engine();
    engine
        .define("unload", |scope, ()| {
            for name in ["main.js", "first.js", "second.js", "leaf.js"] {
                scope.unload_module(name);
            }
            Ok(scope.collect_garbage())
        })
        .unwrap();
    engine.set_module_loader(|name: &str| {
        Ok(match name {
            "leaf.js" => "unload(); await 0; unload(); export default [1]",
            _ => "import leaf from 'leaf.js'; unload(); export default [leaf, import.meta.url]",
        }
        .into())
    });
    let source = "import first from 'first.js'; import * as second from 'second.js';
        export default JSON.stringify([first, second.default])";
    let main = engine.eval_module("main.js", source).unwrap();
    assert_eq!(engine.get::<String>(&main, "default").unwrap(), r#"[[[1],"first.js"],[[1],"second.js"]]"#);
}
