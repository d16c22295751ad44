//! Dropping an engine frees everything. This is the only test in its process, whose memory it measures.

#![cfg(target_os = "linux")]

use zipp_engine::{Engine, Handle};

/// A line of /proc/self/status: kilobytes, or a count.
fn read_process_status(name: &str) -> u64 {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap()
}

/// Every hundredth engine runs long enough to compile machine code.
fn use_engine(index: u32) {
    let mut engine = Engine::new().unwrap();
    let kept: Handle = engine.eval("new Map([[1n << 200n, new SharedArrayBuffer(64)]])").unwrap();
    engine.define("kept", move |_, ()| Ok(kept.clone())).unwrap();
    engine.set_console(|_, _| Ok(())).unwrap();
    engine.set_global("rounds", if index.is_multiple_of(100) { 20_000 } else { 1 }).unwrap();
    let source = "for (let i = 0; i < rounds; i++) /a+(b)/.test([i].map(x => x + 'ab')[0]);
        console.log(kept(), JSON.parse('{\"a\":1}')); await 0; throw new Error('end')";
    assert_eq!(engine.eval_module("main.js", source).unwrap_err().to_string(), "Error: end");
    engine.interrupter().interrupt();
}

#[test]
fn ten_thousand_engines_leave_memory_flat() {
    (0..1000).for_each(use_engine);
    let measure = || ["VmRSS:", "VmSize:", "Threads:"].map(read_process_status);
    let before = measure();
    (0..10_000).for_each(use_engine);
    let after = measure();
    println!("resident KB, mapped KB and threads: {before:?}, then {after:?}");
    assert!(after[0] < before[0] + 1024 && after[1] < before[1] + (256 << 10) && after[2] <= before[2] + 2);
}
