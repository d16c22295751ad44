//! The binding flags and free names on which the bytecode compiler relies.

use super::{get_options, get_stack_limit};
use crate::ast::FunctionInfo;
use crate::scope::{BODY, Binding, PARAMETERS};
use crate::{Arena, Goal, Source, parse, reparse};

/// Parses `body` as a function body, and returns its top-level binding `name`.
fn get_binding(body: &str, name: &str) -> Binding {
    let arena = Arena::new();
    let source = Source::new("test.js", body.into());
    let program = parse(&arena, &source, Goal::FunctionBody(&[]), get_options()).unwrap();
    let name = source.names.borrow_mut().intern(name.as_bytes());
    let scopes = &program.function.scopes;
    *scopes[BODY].get_binding(name).or(scopes[PARAMETERS].get_binding(name)).expect(body)
}

/// Asserts that `get_flag` holds for the binding `name` in each of `set`, and in none of `clear`.
fn assert_flag(name: &str, get_flag: fn(Binding) -> bool, set: &[&str], clear: &[&str]) {
    for body in set {
        assert!(get_flag(get_binding(body, name)), "the flag must be set in: {body}");
    }
    for body in clear {
        assert!(!get_flag(get_binding(body, name)), "the flag must be clear in: {body}");
    }
}

/// Returns the sorted free names of `info`, with `=` after those that it assigns.
fn format_free_names(source: &Source, info: &FunctionInfo) -> String {
    let names = source.names.borrow();
    let mut texts = Vec::new();
    for free in info.free_names.iter().filter(|free| !free.name.is_internal()) {
        texts.push(format!("{}{}", names.display(free.name), if free.written { "=" } else { "" }));
    }
    texts.sort();
    texts.join(" ")
}

#[test]
fn a_binding_is_captured_by_inner_functions_and_direct_eval() {
    let set = ["let x; () => () => x", "let x; eval('')", "let x; () => eval('')", "let x; (class { field = x })"];
    let clear = ["let x; { x }", "let x; (x) => x", "let x; () => { x; var x }", "let x; (0, eval)('')"];
    assert_flag("x", |binding| binding.captured, &set, &clear);
}

#[test]
fn every_form_of_assignment_marks_a_binding_as_reassigned() {
    let set = [
        "let x = 0; x++",
        "let x = 0; x ??= 1",
        "let x = 0; ({ a: [...x] } = {})",
        "let x = 0; for (x of []);",
        "let x = 0; () => { x = 1 }",
        "let x = 0; eval('')",
        "var x = 0; var x = 1",
        "while (1) { var x = 0 }",
    ];
    let clear = ["let x = 0; x.y = 1", "let x = 0; { let x; x = 1 }", "let x = 0; (x = 1) => x"];
    assert_flag("x", |binding| binding.reassigned, &set, &clear);
}

#[test]
fn a_read_before_initialization_is_recorded() {
    assert_flag("x", |binding| binding.read_early, &["x; let x", "let x = x"], &["let x; x", "let x = 1, y = x"]);
}

#[test]
fn arguments_escapes_unless_it_is_only_indexed() {
    let set = ["f(arguments)", "arguments[0] = 1", "arguments[0]()", "delete arguments[0]"];
    assert_flag("arguments", |binding| binding.escapes, &set, &["arguments[arguments.length - 1]"]);
}

#[test]
fn lookup_works_above_the_linear_search_limit() {
    let declarations: String = (0..40).map(|index| format!("let v{index} = 0;")).collect();
    for index in 0..40 {
        let body = format!("{declarations} () => v{index}");
        assert!(get_binding(&body, &format!("v{index}")).captured);
        assert!(!get_binding(&body, &format!("v{}", (index + 1) % 40)).captured);
    }
}

#[test]
fn reparsing_reproduces_the_preparse_data() {
    let text = "function outer(a, b = c) { d = a; { let e; e } return (f) => { g++; return a + f + e } }";
    let arena = Arena::new();
    let source = Source::new("test.js", text.into());
    let script = parse(&arena, &source, Goal::Script, get_options()).unwrap();
    let preparsed = &script.function.info.inner[0];
    assert_eq!(format_free_names(&source, preparsed), "c d= e g=");
    assert_eq!(format_free_names(&source, &preparsed.inner[0]), "a e g=");

    let reparsed = reparse(&arena, &source, preparsed, get_stack_limit()).unwrap().function.info;
    assert_eq!(format_free_names(&source, &reparsed), "c d= e g=");
    assert_eq!(reparsed.length, 1);
    assert!(std::rc::Rc::ptr_eq(&reparsed.inner[0], &preparsed.inner[0]), "inner functions must be skipped");
}
