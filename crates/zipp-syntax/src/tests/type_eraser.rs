//! Erasure removes only types, and preserves every line and column.

use super::{check_syntax, get_stack_limit};
use crate::typescript::{UNSUPPORTED, erase_types};
use crate::{ErrorKind, Goal};

/// Erases `text`, and asserts that the result is valid JavaScript with the same line lengths.
fn erase(text: &str) -> String {
    let erased = erase_types(text, get_stack_limit()).expect(text);
    let get_line_lengths = |text: &str| text.lines().map(|line| line.encode_utf16().count()).collect::<Vec<_>>();
    assert_eq!(get_line_lengths(&erased), get_line_lengths(text), "{text}");
    check_syntax(&erased, Goal::Module).expect(&erased);
    erased
}

fn remove_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn types_are_erased() {
    for (text, expected) in [
        ("let a: Map<string, Set<'😀é'>>= b!;", "let a = b;"),
        ("function f<T>(a?: T, ...b: T[]): a is T {}", "function f(a, ...b) {}"),
        ("f<A, B>(c) satisfies D as E", "f(c);"),
        ("a ? (b): c => d : e", "a ? (b) => d : e"),
        ("class A<T> extends B<T> implements C { private readonly x?: T = 1 }", "class A extends B {; x = 1 }"),
        ("import { type A, b } from 'm'", "import { b } from 'm'"),
        ("`${a as B}`", "`${a}`"),
        ("let f = (a):\nB => a", "let f = (a) => a"),
    ] {
        assert_eq!(remove_whitespace(&erase(text)), remove_whitespace(expected), "{text}");
    }
}

#[test]
fn javascript_that_resembles_types_is_unchanged() {
    for text in ["a < b > c", "a ? (b) : c => d", "let type, as; type\nas", "x = /a: b<c>/g", "a != b", "({ as: 1 })"] {
        assert_eq!(erase(text), text);
    }
}

#[test]
fn an_erased_statement_still_separates_its_neighbours() {
    assert_eq!(remove_whitespace(&erase("a\ntype B = C;\n(d)")), "a;(d)");
    assert_eq!(remove_whitespace(&erase("a\ninterface B {}\n[d]")), "a;[d]");
}

#[test]
fn syntax_that_needs_generated_code_is_rejected() {
    for text in ["enum A { B }", "namespace A { export let b }", "class A { constructor(private b) {} }", "export = a"]
    {
        let error = erase_types(text, get_stack_limit()).unwrap_err();
        assert!(error.message.starts_with(UNSUPPORTED), "{text}: {}", error.message);
    }
    assert_eq!(erase("declare enum A { B }").trim(), ";");
}

#[test]
fn deep_nesting_is_a_limit_error() {
    for text in ["[".repeat(100_000), "{".repeat(100_000), format!("let a: {}", "() => ".repeat(100_000))] {
        assert_eq!(erase_types(&text, get_stack_limit()).unwrap_err().kind, ErrorKind::Limit, "{}", &text[..20]);
    }
}
