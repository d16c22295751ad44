//! Tier-up and deoptimization. Each tier must produce the interpreter's result.
#![cfg(all(feature = "jit", any(target_arch = "x86_64", target_arch = "aarch64")))]

use zipp_syntax::{Goal, Source};
use zipp_vm::{JitMode, Options, Stats, Value};

/// The script's value as text.
fn run(script: &str, options: Options) -> (String, Stats) {
    let cx = &mut *zipp_engine::new_context(options).unwrap();
    let result = cx
        .compile_function(&Source::new("test.js", script.into()), Goal::Script)
        .and_then(|main| main.call(cx, Value::UNDEFINED, &[]));
    let text = match cx.catch_completion(result).unwrap() {
        Ok(value) => value.to_display_string(cx),
        Err(thrown) => panic!("{}", thrown.get(cx, "stack").unwrap().to_display_string(cx)),
    };
    (text, cx.stats)
}

fn get_warm_options() -> Options {
    Options { jit_threshold: Some(20), ..Options::default() }
}

fn get_tier_options() -> [Options; 4] {
    let eager = |jit| Options { jit, jit_eager: true, ..Options::default() };
    [eager(JitMode::Off), eager(JitMode::Baseline), eager(JitMode::Full), get_warm_options()]
}

/// Runs a script in every tier, and returns the statistics of the run that speculates.
fn assert_all_tiers(script: &str, expected: &str) -> Stats {
    get_tier_options().map(|options| {
        let (text, stats) = run(script, options.clone());
        assert_eq!(text, expected, "{options:?}");
        stats
    })[3]
}

#[test]
fn a_top_level_loop_enters_optimized_code_by_osr() {
    let stats = assert_all_tiers("let sum = 0; for (let i = 0; i < 100000; i++) sum += i % 7; sum", "299995");
    assert_eq!((stats.baseline_osr_entries, stats.optimized_osr_entries), (1, 1));
}

#[test]
fn the_background_compiler_delivers_a_loop() {
    let script = "{ let sum = 0; for (let i = 0; i < 2e8; i++) sum = (sum + i) | 0; sum }";
    let (text, stats) = run(script, Options::default());
    assert_eq!(text, ((2e8 as i64 * (2e8 as i64 - 1) / 2) as i32).to_string());
    assert!(stats.optimized_osr_entries >= 1);
}

#[test]
fn a_deopt_in_an_inlined_call_resumes_at_the_right_instruction() {
    // The counters show that no effect before the failing addition is lost or repeated.
    let script = "
        let before = 0, after = 0;
        function inner(a, b) { const twice = a * 2; before++; const sum = twice + b; after++; return sum; }
        function middle(a, b) { const kept = a + 0.5; return inner(a, b) + ':' + kept + ':' + arguments.length; }
        function outer(a, b) { const kept = a - 1; return middle(a, b, 0) + ':' + kept; }
        for (let i = 0; i < 200; i++) outer(i, 1);
        outer(21, 'x') + ' ' + before + ' ' + after";
    let stats = assert_all_tiers(script, "42x:21.5:3:20 201 201");
    assert!(stats.inlined_calls >= 2 && stats.inlined_deopts >= 1, "{stats:?}");
}

#[test]
fn a_fired_watchpoint_deoptimizes_active_frames() {
    let script = "
        function Point() {}
        Point.prototype.size = function () { return 1; };
        const change = eval('(function (now) { try { if (now) with ({}) Point.prototype.size = () => 100; } finally {} })');
        function measure(point, now) { const first = point.size(); change(now); return first + point.size(); }
        for (let i = 0; i < 200; i++) measure(new Point(), false);
        measure(new Point(), true)";
    assert!(assert_all_tiers(script, "101").invalidations >= 1);
}

#[test]
fn a_function_stops_assuming_layouts_that_keep_changing() {
    let script = "
        const row = { a: 1, b: 1, c: 1, d: 1, e: 1, f: 1 };
        const change = eval('(function (key) { try { if (key) with ({}) row[key] = 2; } finally {} })');
        function join(key) { change(key); return '' + row.a + row.b + row.c + row.d + row.e + row.f; }
        ['a', 'b', 'c', 'd', 'e', 'f'].map((key) => Array.from([...Array(400), key], join).pop()).join()";
    let stats = assert_all_tiers(script, "211111,221111,222111,222211,222221,222222");
    assert!((2..=4).contains(&stats.deopts), "{stats:?}");
}

#[test]
fn a_failed_speculation_keeps_other_frames_running_until_a_watchpoint_fires() {
    let script = |change: &str| {
        format!(
            "var unit = () => 1;
            function sum(depth, last) {{ return depth ? sum(depth - 1, last) + unit() : (last * 2) | 0; }}
            for (let i = 0; i < 200; i++) sum(8, i);
            sum(100, {{ valueOf() {{ {change}; return 0; }} }})"
        )
    };
    assert!(assert_all_tiers(&script(""), "100").deopts < 5);
    assert!(assert_all_tiers(&script("unit = () => 2"), "200").deopts > 10);
}

#[test]
fn an_exception_reaches_a_handler_through_inlined_frames() {
    let script = "
        function fail(i) { if (i % 3 === 0) throw i; return 1; }
        function pass(i) { try { return fail(i); } finally { cleanups++; } }
        var cleanups = 0, total = 0;
        for (var i = 0; i < 3000; i++) try { total += pass(i); } catch (thrown) { total += thrown; }
        total + ' ' + cleanups";
    assert!(assert_all_tiers(script, "1500500 3000").inlined_calls >= 2);
}

#[test]
fn infinite_recursion_is_a_range_error_in_every_tier() {
    assert_all_tiers(
        "function f(n) { return f(n + 1) + 1; } let names = ''; for (let i = 0; i < 3; i++) try { f(0); } catch (e) { names += e.name; } names",
        &"RangeError".repeat(3),
    );
}

#[test]
fn stack_traces_show_inlined_frames() {
    let script = "
        function leaf(o) { return o.x; }
        function trunk(o) { return leaf(o); }
        for (let i = 0; i < 200; i++) trunk({ x: i });
        try { trunk(null); } catch (e) { e.stack }";
    assert_all_tiers(
        script,
        "TypeError: Cannot read properties of null (reading 'x')\n    at leaf (test.js:2:37)\n    at trunk (test.js:3:36)\n    at test.js:5:15",
    );
}

#[test]
fn integer_division_by_constants_is_exact() {
    let script = "
        const edges = [0, 1, -1, 6, -6, 7, -7, 1000, 2147483647, -2147483647, -2147483648, 123456789];
        let wrong = 0;
        for (const d of [1, 2, 3, 7, 10, 64, 641, 65535, 1 << 30, 2147483647]) {
            const f = eval(`(n) => ((n / ${d}) | 0) + ',' + ((n % ${d}) | 0)`);
            for (let i = 0; i < 100; i++) f(i + 1);
            for (const n of edges) if (f(n) !== (n - n % d) / d + ',' + n % d) wrong++;
        }
        wrong";
    assert!(assert_all_tiers(script, "0").optimized_compilations >= 10);
}

#[test]
fn the_argument_count_converts_like_any_int32() {
    let script = "
        const out = new Float64Array(1);
        function count() { out[0] = arguments.length; }
        for (let i = 0; i < 100; i++) Reflect.apply(count, null, [1, 2, 3]);
        out[0]";
    assert!(assert_all_tiers(script, "3").optimized_compilations >= 1);
}

#[test]
fn a_large_parse_does_not_keep_the_last_ones_result() {
    let script = "
        const text = JSON.stringify(Array.from({ length: 100000 }, (_, id) => ({ id, tags: [id] })));
        let total = 0;
        for (let round = 0; round < 12; round++) { const rows = JSON.parse(text); total += rows.length; }
        total";
    // The heap limit fits one result but not two. An optimized frame's unused slots are not cleared.
    for options in get_tier_options().into_iter().filter(|options| options.jit < JitMode::Full) {
        assert_eq!(run(script, Options { json: zipp_vm::JsonMode::Eager, max_heap: 15 << 20, ..options }).0, "1200000");
    }
}
