//! The limits that DOC.md states, each at its boundary where reaching that is cheap. `cli.rs` tests source nesting.

mod common;

use common::*;

/// Each case is an expression, and `ok` or the name of the error that it throws.
#[track_caller]
fn assert_outcomes(cases: &[(&str, &str)]) {
    let statements = cases.iter().map(|(expression, _)| {
        format!("try {{ {expression}; console.log('ok') }} catch (error) {{ console.log(error.name) }}\n")
    });
    let expected: String = cases.iter().map(|(_, outcome)| format!("{outcome}\n")).collect();
    assert_prints("a.js", &[("a.js", &statements.collect::<String>())], &expected);
}

#[test]
fn call_depth_is_limited() {
    assert_outcomes(&[
        ("(function recurse(n) { return n && recurse(n - 1) + 1 })(1e4)", "ok"),
        ("(function recurse() { return recurse() + 1 })()", "RangeError"),
        ("(function recurse() { [0].forEach(recurse) })()", "RangeError"),
    ]);
}

#[test]
fn function_size_is_limited() {
    assert_outcomes(&[
        ("Function(Array.from({ length: 32767 }, (_, i) => `a${i}`).join(), '')()", "ok"),
        ("Function(Array.from({ length: 32768 }, (_, i) => `a${i}`).join(), '')()", "RangeError"),
    ]);
}

#[test]
fn string_length_is_limited() {
    let define = "const half = () => { let text = 'x'.repeat(2 ** 10); while (text.length < 2 ** 28) text += text; return text }";
    assert_outcomes(&[
        (&format!("{define}; half()"), "ok"),
        (&format!("{define}; half() + half()"), "RangeError"),
        ("'x'.repeat(2 ** 29 - 23)", "RangeError"),
    ]);
}

#[test]
fn array_and_buffer_lengths_are_limited() {
    assert_outcomes(&[
        ("new Array(2 ** 32 - 1)", "ok"),
        ("new Array(2 ** 32)", "RangeError"),
        ("new ArrayBuffer(2 ** 32)", "ok"),
        ("new ArrayBuffer(2 ** 32 + 1)", "RangeError"),
        ("Array.of.apply(null, { length: 2 ** 22 + 1 })", "RangeError"),
    ]);
}

#[test]
fn collection_size_is_limited() {
    assert_outcomes(&[
        ("globalThis.set = new Set(); for (let i = 0; i < 2 ** 24; i++) set.add(i)", "ok"),
        ("set.add(-1)", "RangeError"),
    ]);
}

#[test]
fn big_int_size_is_limited() {
    assert_outcomes(&[("1n << (2n ** 30n - 1n)", "ok"), ("1n << (2n ** 30n)", "RangeError")]);
}

#[test]
fn json_nesting_is_limited() {
    assert_outcomes(&[
        ("JSON.parse('['.repeat(2 ** 21) + 0 + ']'.repeat(2 ** 21))", "ok"),
        ("JSON.parse('['.repeat(2 ** 21 + 1) + 0 + ']'.repeat(2 ** 21 + 1))", "RangeError"),
        ("JSON.parse('{\"a\":'.repeat(2 ** 21 + 1) + 0 + '}'.repeat(2 ** 21 + 1))", "RangeError"),
    ]);
}

#[test]
fn regular_expressions_are_limited() {
    assert_outcomes(&[
        ("RegExp('()'.repeat(32767))", "ok"),
        ("RegExp('()'.repeat(32768))", "SyntaxError"),
        ("RegExp('('.repeat(256) + ')'.repeat(256))", "ok"),
        ("RegExp('('.repeat(257) + ')'.repeat(257))", "SyntaxError"),
        ("RegExp('.'.repeat(2 ** 21 + 1))", "SyntaxError"),
        (r"/^(a|ab)*\1c/.test('a'.repeat(4e7) + 'bc')", "RangeError"),
    ]);
}

#[test]
fn the_heap_limit_counts_host_data_and_flattened_ropes() {
    for program in [
        "const kept = [], path = 'x'.repeat(1e5); for (let i = 0; i < 5e3; i++) kept.push(new URL(`a:${path}`))",
        "const list = new URLSearchParams(), text = 'x'.repeat(1e5); for (let i = 0; i < 5e3; i++) list.append('a', text)",
        "const ports = new MessageChannel(), text = 'x'.repeat(1e5); for (let i = 0; i < 5e3; i++) ports.port1.postMessage(text)",
        "const kept = [], text = 'x'.repeat(1e6); for (let i = 0; i < 500; i++) { kept.push(text + i); /y/.test(kept[i]) }",
    ] {
        assert_fails("--max-heap-mb 32 a.js", &[("a.js", program)], 3, &["out of memory"]);
    }
}

#[test]
fn a_timeout_interrupts_a_big_int_operation() {
    let program = "const start = Date.now();
        try { require('vm').runInThisContext('(7n ** 300000000n).toString()', { timeout: 50 }) }
        catch (error) { console.log(error.code, Date.now() - start < 5000) }";
    assert_prints("a.js", &[("a.js", program)], "ERR_SCRIPT_EXECUTION_TIMEOUT true\n");
}

const HOT_LOOP: &str = "let sum = 0; for (let i = 0; i < 3e6; i++) sum += /^\\d*7$/.test(i & 15); console.log(sum)";

#[cfg(target_os = "linux")]
#[test]
fn a_program_runs_with_limited_address_space() {
    let script = "(ulimit -v 4194304; \"$0\" a.js); (ulimit -d 4194304; \"$0\" a.js)";
    assert_eq!(run_shell(script, &[("a.js", HOT_LOOP)]), "187500\n187500\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_program_runs_without_executable_memory() {
    use std::os::unix::process::CommandExt;
    let mut command = create_command(&[("a.js", HOT_LOOP)]);
    let deny_execution = || {
        // SAFETY: this option takes no pointer.
        let status = unsafe {
            libc::prctl(libc::PR_SET_MDWE, libc::PR_MDWE_REFUSE_EXEC_GAIN as libc::c_ulong, 0usize, 0usize, 0usize)
        };
        if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    };
    // SAFETY: the closure makes one system call, and allocates nothing.
    match unsafe { command.arg("a.js").pre_exec(deny_execution) }.output() {
        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {
            eprintln!("skipped: this kernel has no PR_SET_MDWE")
        }
        result => assert_eq!(String::from_utf8_lossy(&result.unwrap().stdout), "187500\n"),
    }
}
