//! The ways of starting a program, and how its modules are found.

mod common;

use common::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn code_comes_from_flags_or_stdin() {
    assert_prints("-p 6*7", &[], "42\n");
    assert_prints("-pe path.sep+process.argv.slice(1) a -b", &[], "/a,-b\n");
    assert_prints("-e console.log(await(3),import.meta.main)", &[], "3 true\n");
    assert_prints("-p ((a:number)=>a)(1)", &[], "1\n");
    assert_eq!(run_shell("echo 'console.log(process.argv.slice(1))' | \"$0\" - x", &[]), "[ '-', 'x' ]\n");
    assert_eq!(run_shell("echo 'console.log(require(`os`).EOL.length)' | \"$0\"", &[]), "1\n");
    assert!(run_zipp("--help", &[]).1.contains("Start the REPL") && run_zipp("-v", &[]).1.starts_with("zipp "));
}

#[test]
fn arguments_after_the_file_are_its_own() {
    let files = [("a.js", "console.log(process.argv.slice(2).join(' '), process.execArgv.join())")];
    assert_prints("a --help -- -e", &files, "--help -- -e \n");
    assert_prints("js --jit=off a.js --stats -- x", &files, "--stats -- x --jit=off\n");
    assert_eq!(run_shell("sed -i.old \"1s|^|#!$0\\n|\" a.js; chmod +x a.js; ./a.js 'b c'", &files), "b c \n");
}

#[test]
fn the_goal_is_chosen_as_node_does() {
    let kind = "console.log(typeof require)";
    let files = [
        ("a.js", kind),
        ("a.mjs", kind),
        ("m/package.json", r#"{"type":"module"}"#),
        ("m/d/a.js", kind),
        ("m/a.cjs", kind),
        ("b.js", "export {}; console.log(typeof require)"),
    ];
    for (arguments, expected) in [
        ("a.js", "function"),
        ("a.mjs", "undefined"),
        ("m/d/a.js", "undefined"),
        ("m/a.cjs", "function"),
        ("b.js", "undefined"),
        ("js b.js", "undefined"),
        ("js --script-goal a.js", "function"),
    ] {
        assert_prints(arguments, &files, &format!("{expected}\n"));
    }
    assert_fails("c.js", &[("c.js", "import 'fs';\nlet a = ;")], 1, &["c.js:2:9"]);
}

const PACKAGES: &[(&str, &str)] = &[
    ("package.json", r##"{"imports":{"#own":"./lib/index.js"}}"##),
    ("lib/index.js", "console.log('lib'); exports.named = 1; exports.other = require('./data').k;"),
    ("lib/data.json", "\u{feff}{\"k\":2}"),
    ("first.mjs", "console.log('first'); export default 3; export const named = 4;"),
    ("star.mjs", "export * from './lib/index.js';"),
    ("waits.mjs", "await 0;"),
    (
        "node_modules/dual/package.json",
        r#"{"exports":{".":{"import":"./i.mjs","require":"./r.js"},"./x/*":"./r*.js"}}"#,
    ),
    ("node_modules/dual/i.mjs", "export default 'import';"),
    ("node_modules/dual/r.js", "module.exports = 'require';"),
];

#[test]
fn modules_import_common_js() {
    let main = "import './first.mjs'; import whole, { named } from '#own'; import * as all from './lib/index.js'; import dual from 'dual';
        import { createRequire } from 'module'; import { readFile } from 'node:fs/promises';
        console.log(named, whole.other, all.other, (await import('./star.mjs')).named, dual, createRequire(import.meta.url)('dual'), typeof readFile,
            import.meta.resolve('./x y').slice(-5), (await new Function('return import(`./first.mjs`)')()).default);";
    assert_prints(
        "a.mjs",
        &[PACKAGES, &[("a.mjs", main)]].concat(),
        "first\nlib\n1 2 2 1 import require function x%20y 3\n",
    );
    assert_fails(
        "b.mjs",
        &[("b.mjs", "import { absent } from '#own'")],
        1,
        &["SyntaxError: Named export 'absent' not found"],
    );
}

#[test]
fn common_js_requires_anything() {
    let main = "const code = name => { try { require(name) } catch (error) { return error.code } }, first = require('./first.mjs');
        console.log(first.default, first.named, first.__esModule, require('./lib') === require('#own'), require.main === module);
        console.log(...['./waits.mjs', 'dual/r.js', './absent', './made', 'node:http', 'node:internal/native'].map(code));
        fs = require('fs'), fs.writeFileSync('made.js', ''), console.log(code('./made')), fs.rmSync('made.js');
        delete require.cache[require.resolve('./lib')], require('./lib');";
    let codes = "ERR_REQUIRE_ASYNC_MODULE ERR_PACKAGE_PATH_NOT_EXPORTED MODULE_NOT_FOUND MODULE_NOT_FOUND undefined ERR_UNKNOWN_BUILTIN_MODULE";
    assert_prints(
        "a.js",
        &[PACKAGES, &[("a.js", main)]].concat(),
        &format!("first\nlib\n3 4 true true true\n{codes}\nundefined\nlib\n"),
    );
    assert_fails("-e require('tls').connect()", &[], 1, &["zipp does not support the built-in module node:tls"]);
    let package = ("node_modules/p/index.mjs", "import { get } from 'https'; console.error('loaded'); get();");
    assert_fails("node_modules/p/index.mjs", &[package], 1, &["loaded\n", "node:https, whose get was called"]);
    let hook = "require.extensions['.txt'] = (module, name) => module._compile('console.log(1)', name)";
    assert_prints("-r ./hook a.txt", &[("hook.js", hook), ("a.txt", "not code")], "1\n");
}

#[test]
fn odd_files_work_like_clean_ones() {
    let script = r#"mkdir -p 'é #?%'; cd 'é #?%'
        printf '\357\273\277// \377\r\nmodule.exports = `a\r\n\351`' > 'b c.js'
        printf '\357\273\277import text from "./b c.js";\r\nconsole.log(escape(text), import.meta.dirname.slice(-5))' > à.mjs
        "$0" à.mjs; "$0" -p 'require("./b c").length'"#;
    assert_eq!(run_shell(script, &[]), "a%0A%uFFFD é #?%\n3\n");
}

#[test]
fn failures_and_exits_set_the_status() {
    assert_fails("-e setTimeout(()=>{throw(Error('late'))})", &[], 1, &["Error: late\n    at "]);
    assert_fails("-e Promise.reject(5)", &[], 1, &["ERR_UNHANDLED_REJECTION"]);
    assert_fails(
        "-e fs.readFileSync('no')",
        &[],
        1,
        &["ENOENT: no such file or directory, open 'no'", "code: 'ENOENT'"],
    );
    assert_fails("-e process.exitCode=4", &[], 4, &[]);
    assert_eq!(
        run_zipp("-e process.on('exit',console.log);try{process.exit(5)}finally{console.log(0)}", &[]),
        (5, "5\n".into(), String::new())
    );
}

#[test]
fn output_is_neither_lost_nor_held_back() {
    let files = [
        (
            "a.js",
            "for (let i = 0; i < 5e4; i++) console.log(i); process.stdout.write('x'); console.error('y'); process.exit()",
        ),
        ("b.js", "setInterval(() => console.log(1)); process.stdout.on('error', () => process.exit())"),
    ];
    assert_eq!(run_shell("\"$0\" a.js 2>&1 | tail -n 2; \"$0\" b.js | head -n 1", &files), "49999\nxy\n1\n");
    let mut busy = create_command(&[])
        .args(["-e", "for (let i = 0; i < 500; i++) console.log(i); for (;;);"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let last = BufReader::new(busy.stdout.take().unwrap()).lines().nth(499);
    busy.kill().and(busy.wait()).unwrap();
    assert_eq!(last.unwrap().unwrap(), "499");
}

#[test]
fn stdin_is_a_stream() {
    let files = [(
        "a.mjs",
        "import { createInterface } from 'readline/promises'; const lines = createInterface(process.stdin, process.stdout); console.log(await lines.question('? ')); lines.close()",
    )];
    assert_eq!(
        run_shell(
            "echo one | \"$0\" a.mjs; echo two | \"$0\" -e 'process.stdin.pipe(process.stdout)'; \"$0\" -p 'fs.readFileSync(0).length' < /dev/null",
            &files
        ),
        "? one\ntwo\n0\n"
    );
}

#[test]
fn type_script_runs_or_says_why_not() {
    let files = [
        ("a.ts", "import { n } from './b.cts';\nconst f = (a: number): never => { throw new Error(`${a}`) }; f(n);"),
        ("b.cts", "exports.n = 1 as const;"),
    ];
    assert_fails("a.ts", &files, 1, &["Error: 1\n    at f (", "a.ts:2:41)"]);
    for (text, part) in [
        ("enum A {}", "an enum"),
        ("class A { constructor(private a) {} }", "a parameter property"),
        ("namespace A { f() }", "a namespace"),
        ("import a = require('a')", "`import"),
    ] {
        assert_fails(
            "c.ts",
            &[("c.ts", text)],
            1,
            &[&format!("cannot be erased: {part}"), "c.ts:1:", "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX"],
        );
    }
    for (open, close) in [("(", ")"), ("x as A<", ">"), ("(a = ", ")"), ("{", "}")] {
        assert_fails("c.ts", &[("c.ts", &(open.repeat(200_000) + "x" + &close.repeat(200_000)))], 1, &["Error: "]);
    }
}

#[test]
fn source_maps_move_stack_traces() {
    let files = [
        ("out/a.js", "throw new Error('x')\n//# sourceMappingURL=a.map"),
        ("out/a.map", r#"{"version":3,"sources":["../src/a.ts"],"names":[],"mappings":"AAAA,MAIE"}"#),
    ];
    assert_fails("--enable-source-maps out/a.js", &files, 1, &["/src/a.ts:5:3)"]);
    assert_fails("out/a.js", &files, 1, &["/out/a.js:1:7)", "at Object.<anonymous> ("]);
}
