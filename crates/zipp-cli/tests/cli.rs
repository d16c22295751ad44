//! The `zipp` command, as a user runs it.

mod common;

use common::*;

#[test]
fn a_file_is_a_common_js_module() {
    let text =
        "\u{feff}#!/usr/bin/env zipp\r\nvar a; console.log(this === module.exports, 'a' in globalThis);\r\nreturn;";
    assert_prints("js a.txt", &[("a.txt", text)], "true false\n");
}

#[test]
fn includes_share_the_realm() {
    let files = [("a.js", "let a = 1"), ("b.js", "var b = a + 1"), ("c.js", "print(this.b, $262)")];
    assert_prints("js --script-goal --test262 --include a.js --include b.js c.js", &files, "2\n");
}

#[test]
fn check_runs_nothing() {
    assert_prints("js --check a.js", &[("a.js", "console.log(1)")], "");
    assert_prints("mjs --check a.js", &[("a.js", "import './missing.js'")], "");
    assert_fails(
        "js --check a.js",
        &[("a.js", "\nlet a = ;")],
        1,
        &["a.js:2:9\nlet a = ;\n        ^\n\nSyntaxError: "],
    );
}

#[test]
fn uncaught_errors_show_their_location() {
    let text = "function f() {\n  throw new RangeError('far');\n}\nf();";
    assert_fails("js a.js", &[("a.js", text)], 1, &["a.js:2:3\n", "\nRangeError: far\n    at f ("]);
    assert_fails("js a.js", &[("a.js", "throw new (class Odd { message = 'm' })")], 1, &["\nOdd: m"]);
    assert_fails("js a.js", &[("a.js", "Promise.reject(new TypeError('late'))")], 1, &["\nTypeError: late"]);
    assert_fails("js absent.js", &[], 1, &["Error: Cannot find module '", "/absent.js'"]);
    let minified = format!("{0}null.a;{0}", "0;".repeat(5000));
    assert!(run_zipp("js a.js", &[("a.js", &minified)]).2.len() < 1000);
}

#[test]
fn the_heap_limit_ends_the_program() {
    assert_fails(
        "js --max-heap-mb 16 a.js",
        &[("a.js", "for (let a; ; ) try { a = { a } } catch {}")],
        3,
        &["out of memory"],
    );
}

#[test]
fn stats_go_to_stderr() {
    assert_fails("js --stats a.js", &[("a.js", "")], 0, &["functions_compiled: 1\n"]);
}

#[test]
#[cfg(feature = "jit")]
fn explain_names_lines() {
    let source = "const pair = (a, b) => ({ a, b });
        function sum(n) { const p = pair(n, 1); return p.a + p.b }
        for (let i = 0; i < 50; i++) sum(i);
        sum('text');";
    let expected = ["a.js:2): optimized", "line 2: inlined pair", "line 1: removed an object", "line 1: deopt"];
    assert_fails("js --explain --jit-threshold 10 a.js", &[("a.js", source)], 0, &expected);
}

#[test]
fn a_profile_finds_the_busy_function() {
    let program = "function busy() { const end = Date.now() + 150; while (Date.now() < end); }
        function idle() {}
        function outer() { busy(); idle(); }
        outer();";
    let reader = "const { execFileSync } = require('child_process');
        execFileSync(process.execPath, ['--cpu-prof', '--cpu-prof-name', 'p.json', 'b.js']);
        const { nodes, samples, timeDeltas, startTime } = require('./p.json');
        const [busy, outer] = ['busy', 'outer'].map(name => nodes.find(node => node.callFrame.functionName === name));
        console.log(outer.children.includes(busy.id), outer.callFrame.lineNumber, outer.callFrame.url.startsWith('file:///'));
        console.log(samples.filter(id => id === busy.id).length > samples.length / 2, timeDeltas.length === samples.length, startTime > 0);";
    assert_prints("js a.js", &[("a.js", reader), ("b.js", program)], "true 2 true\ntrue true true\n");
}

#[test]
fn small_json_containers_release_their_documents() {
    let source = r#"const filler = JSON.stringify(Array.from({ length: 1e5 }, (_, i) => 'filler ' + i)), kept = [];
        for (let i = 0; i < 200; i++) {
          const parsed = JSON.parse(`{"small":[${Array(600).fill(i)}],"name":"${'n'.repeat(99)}","large":${filler}}`);
          kept.push(parsed.small, parsed.name);
        }
        console.log(kept[398][599], kept[1].length);"#;
    assert_prints("js --max-heap-mb 64 a.js", &[("a.js", source)], "199 99\n");
}

#[test]
fn a_small_heap_stays_small_in_a_long_run() {
    let source = "const ring = [];
        let peak = 0;
        for (let i = 0; i < 3e5; i++) {
          ring[i & 3] = new Array(1000).fill(i);
          if (i % 1000 === 0) peak = Math.max(peak, process.memoryUsage().heapUsed);
        }
        console.log(peak < 12e6);";
    assert_prints("js a.js", &[("a.js", source)], "true\n");
}

#[test]
fn modules_have_live_bindings_and_await() {
    let main = "import { n, bump } from './b%20c.js'; import * as b from './b c.js';
        import data from './d.json' with { type: 'json' };
        export function early() { return 5 }
        for (let i = 0; i < 1e5; i++) bump();
        console.log(n, data.k, b.n === n);";
    let other = "import { early } from './a.js'; export let n = await early(); export const bump = () => n++;";
    let files = [("a.js", main), ("b c.js", other), ("d.json", "{\"k\":7}")];
    assert_prints("mjs a.js", &files, "100005 7 true\n");
    assert_prints(
        "js e.js",
        &[("e.js", "import('./f.js').then(f => console.log(f.default))"), ("f.js", "export default 4")],
        "4\n",
    );
    assert_fails("mjs a.js", &[("a.js", "await new Promise(() => {})")], 13, &["unsettled top-level await"]);
}

#[test]
fn an_invalid_import_reports_its_location() {
    let files = [("a.js", "import { x } from './b.js'"), ("b.js", "export {}")];
    assert_fails("mjs a.js", &files, 1, &["a.js:1:10", "SyntaxError: The requested module './b.js' does not provide"]);
    assert_fails("mjs a.js", &[("a.js", "import './c.js'")], 1, &["/c.js' imported from ", "ERR_MODULE_NOT_FOUND"]);
}

#[test]
fn tail_calls_are_optional() {
    let files = [("a.js", "'use strict'; const f = n => n ? f(n - 1) : 'done'; console.log(f(5e5))")];
    assert_prints("js --tail-calls a.js", &files, "done\n");
    assert_fails("js a.js", &files, 1, &["RangeError: Maximum call stack"]);
}

#[test]
fn deep_nesting_is_an_error_or_works() {
    let shapes = [
        ("(", "0", ")"),
        ("[", "", "]"),
        ("{", "", "}"),
        ("!", "0", ""),
        ("x={a:", "0", "}"),
        ("x=>", "0", ""),
        ("function f(){", "", "}"),
        ("new ", "X", ""),
        ("`${", "0", "}`"),
        ("0?0:", "0", ""),
        ("if(0);else ", ";", ""),
        ("class A extends ", "B", "{}"),
        ("", "x", ".a"),
        ("", "x", "()"),
        ("", "x", "?.a"),
        ("", "0", "+x"),
        ("", "0", "&&x"),
        ("2**", "0", ""),
        ("x=", "0", ""),
        ("for(;0;)", ";", ""),
        ("import(", "0", ")"),
    ];
    let patterns = [("let ", "[", "]"), ("", "[", "]"), ("let ", "{a:", "}")];
    let nest = |open: &str, core: &str, close: &str| open.repeat(100_000) + core + &close.repeat(100_000);
    let texts = shapes.iter().map(|(open, core, close)| nest(open, core, close));
    for text in
        texts.chain(patterns.iter().map(|(start, open, close)| format!("{start}{} = 0", nest(open, "a", close))))
    {
        let (status, _, stderr) = run_zipp("js --check a.js", &[("a.js", &text)]);
        assert!(status == 0 || stderr.contains("\nRangeError: "), "{text:.40}: {stderr:.500}");
    }
}

/// Node has no decorators to record from.
#[test]
fn decorators_replace_and_initialize() {
    let text = "const twice = (f, { name, addInitializer }) => {
            addInitializer(() => console.log('added', name));
            return function () { return 2 * f.call(this) };
        };
        const plus = n => () => value => value + n;
        const scaled = ({ get }) => ({ get() { return 10 * get.call(this) }, init: value => value + 1 });
        const extend = (C, { name }) => class extends C { label = name };
        @extend class A {
            @plus('a') @plus('b') field = '';
            @scaled accessor #x = 1;
            accessor ['y'] = 3;
            @twice #m() { return this.#x }
            @twice static s() { return 4 }
            run() { this.y++; return this.#m() }
        }
        const a = new A;
        console.log(a.field, a.run(), a.y, A.s(), a.label);";
    assert_prints("js --gc-stress a.js", &[("a.js", text)], "added s\nadded #m\nab 40 4 8 A\n");
}
