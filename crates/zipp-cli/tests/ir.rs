//! Snapshots of the optimizer's IR: for each pass, one function where it applies and one where it must not.
//!
//! A snapshot is the IR of `f` just after the pass. `INSTA_UPDATE=always` rewrites the snapshots.
#![cfg(all(feature = "jit", target_arch = "x86_64"))]

use std::process::Command;

/// Three calls keep a loop from being peeled, and leave no call in its IR.
const PREVENT_PEELING: &str = "Math.imul(1, Math.imul(1, Math.imul(1, 1)));";

/// The IR of one function before and after a pass.
struct Change {
    before: String,
    after: String,
}

fn run_zipp(flags: &[&str], source: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zipp"));
    let output = command.args(["--jit-threshold", "20"]).args(flags).args(["-e", source]).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    stderr
}

/// Optimizes the function `f` that `definition` declares, after it has been called with `arguments`, in which `i`
/// counts the calls.
fn observe_pass(pass: &str, flags: &[&str], definition: &str, arguments: &str) -> Change {
    let calls = format!("f({arguments}); i++;").repeat(50);
    let source = format!("{}\nlet i = 0;\n{calls}", definition.replace("PREVENT_PEELING", PREVENT_PEELING));
    let stderr = run_zipp(&[&["--print-ir-passes"], flags].concat(), &source);
    let listings = stderr.split("IR of ").filter_map(|listing| listing.strip_prefix("f after ")?.split_once('\n'));
    let mut before = "";
    for (name, listing) in listings {
        if name == pass {
            return Change { before: before.trim_end().into(), after: listing.trim_end().into() };
        }
        before = listing;
    }
    // Pruning is listed only if it removes an edge.
    assert!(pass == "prune" && !before.is_empty(), "f did not reach {pass}:\n{stderr}");
    Change { before: before.trim_end().into(), after: before.trim_end().into() }
}

/// Returns the label of each block that has a line with `pattern`, once per line.
fn locate_pattern<'l>(listing: &'l str, pattern: &str) -> Vec<&'l str> {
    let mut block = "";
    let locate_line = |line: &'l str| {
        if line.starts_with('b') {
            block = line.split(':').next().unwrap();
        }
        line.contains(pattern).then_some(block)
    };
    listing.lines().filter_map(locate_line).collect()
}

/// `applies` asserts that the pass adds, removes or moves a line with the pattern. `keeps` asserts that there are such
/// lines, and that they stay in their blocks.
macro_rules! pass_tests {
    ($($name:ident: $pass:literal $($flag:literal)* $relation:ident $pattern:literal, $definition:literal, $arguments:literal;)*) => {$(
        #[test]
        fn $name() {
            let Change { before, after } = observe_pass($pass, &[$($flag),*], $definition, $arguments);
            let locations = [&before, &after].map(|listing| locate_pattern(listing, $pattern));
            let is_kept = !locations[0].is_empty() && locations[0] == locations[1];
            let is_expected = if stringify!($relation) == "keeps" { is_kept } else { locations[0] != locations[1] };
            assert!(is_expected, "before:\n{before}\nafter:\n{after}");
            insta::assert_snapshot!(stringify!($name), after, $definition);
        }
    )*};
}

pass_tests! {
    prune_removes_a_folded_branch: "prune" applies "Branch",
        "function f(s) { if (typeof s !== 'string') return 0; return typeof s === 'string' ? 1 : 2; }", "'a'";
    prune_keeps_an_undecided_branch: "prune" keeps "Branch",
        "function f(s) { return typeof s === 'string' ? 1 : 2; }", "i & 1 ? 'a' : i";

    trivial_phis_are_removed: "trivial-phis" applies "Phi",
        "function f(a, n) { while (n-- > 0) { PREVENT_PEELING const b = a; a = b; } return a; }", "i, 1";
    trivial_phis_exclude_a_counter: "trivial-phis" keeps "Phi",
        "function f(n) { while (n > 0) { PREVENT_PEELING n--; } return n; }", "1";

    representations_unbox_an_integer_phi: "representations" applies "Int32 = Phi",
        "function f(a) { return a & 1 ? a + 1 : a - 1; }", "i";
    representations_keep_a_mixed_phi_tagged: "representations" keeps "string = Phi",
        "function f(a) { return a & 1 ? a + 1 : 'even'; }", "i";

    truncated_phis_serve_a_uint32: "truncated-phis" applies "Int32 = Phi",
        "function f(a) { const u = a & 1 ? ~a >>> 0 : -a >>> 0; return u | 1; }", "i + 1";
    truncated_phis_exclude_a_fraction: "truncated-phis" keeps "= Phi",
        "function f(a) { const u = a & 1 ? a / 3 : ~a >>> 0; return u | 1; }", "i + 1";

    gvn_replaces_a_guard_with_the_branch_that_proves_it: "gvn" applies "Guard",
        "function f(s) { return typeof s === 'string' ? s + s : s; }", "'a'";
    gvn_keeps_a_load_after_an_aliasing_store: "gvn" keeps "LoadElement",
        "function f(a, b) { const x = a[0]; b[1] = 5; return x + a[0]; }", "[i, 1], [i, 2]";

    licm_hoists_an_invariant_guard_and_load: "licm" applies "Load string",
        "function f(s, n) { let r; while (n-- > 0) { PREVENT_PEELING r = s.length; } return r; }", "'a', 1";
    licm_keeps_concat_below_typeof_branch: "licm" keeps "Concat",
        "function f(s, n) { let r; while (n-- > 0) { PREVENT_PEELING if (typeof s !== 'string') return; r = s + ':'; } return r; }", "'a', 1";
    licm_keeps_a_data_view_load_below_its_bounds_guards: "licm" keeps "LoadTypedElement",
        "function f(v, k, n) { let r; while (n-- > 0) { PREVENT_PEELING if (k >>> 0 >= 4) return; r = v.getInt32((k + n) | 0, true); } return r; }", "new DataView(new ArrayBuffer(16)), 1, 1";
    licm_hoists_from_a_loop_inside_a_generator: "licm" applies "Load scope",
        "function make(x) { return [function* f(n) { let r; yield; while (n-- > 0) { PREVENT_PEELING r = x; } return r; }, () => x++]; } make(0); const [g] = make(1); const f = (n) => { [...g(n)]; }; Object.defineProperty(f, 'name', { value: 'h' });", "1";

    dce_removes_an_unused_product: "dce" applies "CheckedInt Mul",
        "function f(a) { a * a; return a; }", "i";
    dce_keeps_a_conversion_that_could_call_value_of: "dce" keeps "ToInt32",
        "function f(a) { a * a; return a; }", "i";

    escape_removes_a_local_object: "escape" applies "Allocate",
        "function f(a) { const o = { x: a }; return o.x + 1; }", "i";
    escape_keeps_a_returned_object: "escape" keeps "Allocate",
        "function f(a) { return { x: a }; }", "i";

    late_gvn_reuses_checked_arithmetic: "late-gvn" applies "= Int Add",
        "function f(a, b) { return (a + b) * ((a + b) | 0); }", "i, 1";
    late_gvn_keeps_a_check_after_wrapping_arithmetic: "late-gvn" keeps "CheckedInt Add",
        "function f(a, b) { return ((a + b) | 0) * (a + b); }", "i, 1";

    ranges_replace_a_bounds_guard_with_a_pi: "ranges" applies "Guard Int(Below)",
        "function f(a, k) { k &= 3; return k < a.length ? a[k] : 0; }", "[1, 2, 3, 4], i";
    ranges_keep_the_guard_on_an_index_that_may_be_negative: "ranges" keeps "Guard Int(Below)",
        "function f(a, k) { return k < a.length ? a[k] : 0; }", "[1, 2, 3, 4], i & 3";

    integer_comparisons_replace_float_ones: "integer-comparisons" applies "Branch Float",
        "function f(a) { return h(a & 1 ? a + 1 : a - 1); } function h(y) { return y < 7 ? 1 : 2; } h(0.5);", "i";
    integer_comparisons_exclude_a_fraction: "integer-comparisons" keeps "Branch Float",
        "function f(a) { return a / 3 < 7 ? 1 : 2; }", "i + 1";

    late_dce_removes_what_a_folded_branch_used: "late-dce" applies "Int And",
        "function f(a) { return (a & 3) < 4 ? 1 : 2; }", "i";
    late_dce_keeps_a_check_that_a_range_rests_on: "late-dce" keeps "CheckedInt Add",
        "function f(a) { return a + 1 <= 2147483647 ? 1 : 2; }", "i";

    sink_merges_initializing_stores: "sink" applies "Store",
        "function f(a) { return { x: a + 1, y: a + 2 }; }", "i";
    sink_stops_where_the_object_escapes: "sink" keeps "SetShape",
        "function f(a, list) { const o = {}; list[0] = o; o.x = a; }", "i, [null]";

    assertions_cover_an_indexed_load: "assertions" "--jit-checked" applies "AssertInBounds",
        "function f(a, k) { return a[k]; }", "[1, 2], i & 1";
    assertions_are_absent_by_default: "assertions" keeps "",
        "function f(a, k) { return a[k]; }", "[1, 2], i & 1";

    fuse_merges_a_hole_guard_with_a_cell_guard: "fuse" applies "Guard !Hole",
        "function f(a) { return a[0].x; }", "[{ x: i }]";
    fuse_keeps_a_division_by_three: "fuse" keeps "Float Div",
        "function f(a) { return a / 3; }", "i + 0.5";

    final_dce_removes_a_length_that_only_a_pi_used: "final-dce" applies "Load array",
        "function f(a, k) { a[k] = 1; }", "[], 0";
    final_dce_keeps_a_length_that_a_guard_uses: "final-dce" keeps "Load array",
        "function f(a, k) { a[k] = 1; }", "[0], 0";

    saving_calls_cover_a_conditional_call: "saving-calls" applies "saves registers",
        "function f(n) { while (n-- > 0) { PREVENT_PEELING if (n & 1) Date.now(); } }", "2";
    saving_calls_exclude_a_call_on_every_iteration: "saving-calls" keeps "",
        "function f(n) { while (n-- > 0) { PREVENT_PEELING Date.now(); } }", "1";
}

#[test]
fn peeling_leaves_no_invariant_guard_in_the_loop() {
    let definition = "function f(o, n) { let r; while (n-- > 0) r = o.x; return r; }";
    let Change { before, after } = observe_pass("gvn", &[], definition, "{ x: i }, 2");
    assert_eq!([&before, &after].map(|listing| locate_pattern(listing, "Guard Shape").len()), [2, 1], "{after}");
    insta::assert_snapshot!("peeling_leaves_no_invariant_guard_in_the_loop", after, definition);
}

#[test]
fn peeling_excludes_a_loop_that_suspends() {
    let definition = "async function f(o, n) { while (n-- > 0) await o.x; }";
    let Change { after, .. } = observe_pass("build", &[], definition, "{ x: i }, 2");
    assert_eq!(locate_pattern(&after, "Guard Shape").len(), 1, "{after}");
    insta::assert_snapshot!("peeling_excludes_a_loop_that_suspends", after, definition);
}

#[test]
fn a_deopt_drops_only_the_speculation_that_failed() {
    let call_with = |argument: &str| format!("f({argument});").repeat(80);
    let source = format!("function f(x) {{ return Math.floor(x); }} {}{}", call_with("1.5"), call_with("1e10"));
    let stderr = run_zipp(&["--explain", "--print-ir"], &source);
    assert!(stderr.contains("deopt: int32 overflow, fraction or -0 on Call"), "{stderr}");
    let recompiled = stderr.rsplit("IR of f\n").next().unwrap();
    assert!(recompiled.contains("FloatUnary Floor") && !recompiled.contains("ToInt32"), "{recompiled}");
}

#[test]
fn explain_names_the_guard_and_the_property() {
    let source = format!("function f(o) {{ return o.x; }} {} f({{ y: 1, x: 2 }});", "f({ x: 1 });".repeat(50));
    let stderr = run_zipp(&["--explain"], &source);
    assert!(stderr.contains("deopt: shape guard failed on load of \"x\""), "{stderr}");
}

#[test]
fn detaching_a_buffer_leaves_other_typed_arrays_optimized() {
    let calls = "f(array);".repeat(50);
    let source = format!(
        "const array = new Int32Array(4); function f(a) {{ return a[1] + array[2]; }} {calls} new Int32Array(4).buffer.transfer(); {calls}"
    );
    let stderr = run_zipp(&["--print-ir"], &source);
    assert_eq!(stderr.matches("IR of f\n").count(), 1, "{stderr}");
    assert_eq!(stderr.matches("LoadTypedElement").count(), 2, "{stderr}");
}
