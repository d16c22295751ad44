//! Interrupts, limits and threads.

use std::time::Duration;
use zipp_engine::{Engine, Error, Handle};

const INFINITE_LOOPS: [&str; 4] = [
    "for (;;) try { for (;;) {} } finally { continue }",
    "(function split(n) { return n && split(n - 1) + split(n - 1) })(99)",
    "(function again() { Promise.resolve().then(again) })()",
    "for (;;) ignore(() => { for (;;) {} })",
];

fn run_endless(engine: &mut Engine, source: &str) -> Error {
    engine.define("ignore", |scope, (f,): (Handle,)| Ok(scope.call::<()>(&f, ()).is_ok())).unwrap();
    engine.eval::<()>(source).and_then(|()| engine.run_jobs()).unwrap_err()
}

#[test]
fn an_interrupt_ends_anything() {
    for (source, jit) in INFINITE_LOOPS.into_iter().flat_map(|source| [(source, false), (source, true)]) {
        let mut engine = Engine::builder().jit(jit).build().unwrap();
        let (interrupter, (started, wait)) = (engine.interrupter(), std::sync::mpsc::channel());
        engine.define("started", move |_, ()| Ok(started.send(()).is_ok())).unwrap();
        std::thread::spawn(move || {
            wait.recv().unwrap();
            std::thread::sleep(Duration::from_millis(20));
            interrupter.interrupt();
        });
        assert!(matches!(run_endless(&mut engine, &format!("started(); {source}")), Error::Interrupted), "{source}");
        assert_eq!(engine.eval::<u8>("1 + 1").unwrap(), 2);
    }
}

#[test]
fn an_interrupt_between_calls() {
    let mut engine = Engine::new().unwrap();
    let interrupter = engine.interrupter();
    interrupter.interrupt();
    assert!(matches!(engine.eval::<u8>("1"), Err(Error::Interrupted)));
    interrupter.interrupt();
    engine.clear_interrupt();
    assert_eq!(engine.eval::<u8>("1").unwrap(), 1);
    drop(engine);
    interrupter.interrupt();
}

#[test]
fn the_instruction_limit_ends_anything() {
    for source in INFINITE_LOOPS {
        let mut engine = Engine::builder().max_instructions(100_000).build().unwrap();
        assert!(matches!(run_endless(&mut engine, source), Error::InstructionLimit), "{source}");
        assert!(matches!(engine.eval::<()>("1"), Err(Error::InstructionLimit)));
        engine.renew_quotas();
        assert_eq!(engine.eval::<u32>("var n = 0; while (n < 1000) n++; n").unwrap(), 1000);
    }
}

#[test]
fn limits_leave_no_builtin_partially_initialized() {
    for limit in 1..40 {
        let mut engine = Engine::builder().max_instructions(limit + 20).build().unwrap();
        let _ = engine.eval::<()>("for (let i = 0; i < 5; i++); [].map; [].filter");
        engine.renew_quotas();
        assert_eq!(engine.eval::<String>("typeof [].map + typeof [].filter").unwrap(), "functionfunction");
    }
}

#[test]
fn the_heap_limit_covers_every_kind_of_memory() {
    for source in [
        "{ const all = []; for (;;) all.push({ all }) }",
        "(function tree(n) { return n && [tree(n - 1), tree(n - 1)] })(60)",
        "{ const all = []; for (;;) all.push(new ArrayBuffer(1e6)) }",
        "{ const all = []; for (;;) all.push(new SharedArrayBuffer(1e6)) }",
        "for (;;) queueMicrotask(Object)",
        "{ const all = []; for (let i = 0n; ; i++) all.push(i << 100000n) }",
    ] {
        for jit in [false, true] {
            let mut engine = Engine::builder().max_heap(8 << 20).jit(jit).build().unwrap();
            assert!(matches!(engine.eval::<()>(source), Err(Error::HeapLimit)), "{source}");
            assert_eq!(engine.eval::<u8>("1 + 1").unwrap(), 2);
        }
    }
    let mut engine = Engine::builder().max_heap(8 << 20).build().unwrap();
    engine.eval::<()>("for (let i = 0; i < 100; i++) new SharedArrayBuffer(1e6)").unwrap();
    assert!(matches!(engine.create("x".repeat(9 << 20)), Err(Error::HeapLimit)));
}

#[test]
fn run_time_compilation_is_limited() {
    for source in ["for (;;) eval('1')", "for (;;) Function('')", "for (;;) (async () => {}).constructor('')"] {
        let mut engine = Engine::builder().max_eval_bytes(100).build().unwrap();
        assert_eq!(engine.eval::<u8>("eval('1 + 1') + [1].map(x => x)[0]").unwrap(), 3);
        assert!(matches!(engine.eval::<()>(source), Err(Error::EvalLimit)), "{source}");
    }
}

#[test]
fn engines_run_side_by_side() {
    let count = |id: u64| {
        let mut engine = Engine::new().unwrap();
        engine.set_global("id", id).unwrap();
        engine.eval::<u64>("Array.from({ length: 200000 }, () => ({ id })).reduce((sum, o) => sum + o.id, 0)").unwrap()
    };
    let threads: Vec<_> = (0..8).map(|id| std::thread::spawn(move || count(id))).collect();
    let totals: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    assert_eq!(totals, (0..8).map(|id| id * 200_000).collect::<Vec<_>>());
}
