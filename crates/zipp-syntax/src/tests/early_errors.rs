//! The first parse reports every early error, at its position, including those in inner functions.

use super::check_syntax;
use crate::{ErrorKind, Goal};

/// Pairs of an invalid program and a similar valid one. `§` marks the position of the error.
const CASES: &[(&str, &str)] = &[
    ("let a; let §a", "var a; var a"),
    ("let a; { var §a }", "let a; { let a }"),
    ("try {} catch ([a]) { var §a }", "try {} catch (a) { var a }"),
    ("function f(a, §a) { 'use strict' }", "function f(a, a) {}"),
    ("'use strict'; §with (a);", "with (a);"),
    ("'use strict'; §010", "010"),
    ("a: §a: ;", "a: ; a: ;"),
    ("({ a §= 1 })", "({ a = 1 } = {})"),
    ("§a?.b = 1", "(a?.b).c = 1"),
    ("(class { a = §arguments })", "(class { a = function () { arguments } })"),
    ("({ method() { §super() } })", "(class extends A { constructor() { () => super() } })"),
    ("function* g() { var §yield }", "function g() { var yield }"),
    ("`§\\u`", "tag`\\u`"),
];

#[test]
fn errors_are_reported_at_every_function_depth() {
    for prefix in ["", "function outer() { ", "function outer() { () => { "] {
        let suffix = "}".repeat(prefix.matches('{').count());
        for (invalid, valid) in CASES {
            let marked = format!("{prefix}{invalid}\n{suffix}");
            let error = check_syntax(&marked.replace('§', ""), Goal::Script).expect_err(&marked);
            assert_eq!(error.kind, ErrorKind::Syntax, "{marked}");
            assert_eq!(Some(error.position as usize), marked.find('§'), "{marked}: {}", error.message);
            check_syntax(&format!("{prefix}{valid}\n{suffix}"), Goal::Script).expect(valid);
        }
    }
}

#[test]
fn the_goal_selects_the_grammar() {
    for text in ["import 'a'", "export default 1", "import.meta", "await 1"] {
        assert!(check_syntax(text, Goal::Module).is_ok(), "{text}");
        assert!(check_syntax(text, Goal::Script).is_err(), "{text}");
    }
    for text in ["var await", "<!-- comment", "function f() {} function f() {}"] {
        assert!(check_syntax(text, Goal::Script).is_ok(), "{text}");
        assert!(check_syntax(text, Goal::Module).is_err(), "{text}");
    }
    assert!(check_syntax("return new.target", Goal::FunctionBody(&[])).is_ok());
    assert!(check_syntax("let exports", Goal::FunctionBody(&["exports"])).is_err());
    assert!(check_syntax("export { missing }", Goal::Module).is_err());
}

#[test]
fn deep_nesting_is_a_limit_error() {
    for opener in ["(", "[", "{", "!", "new ", "a = ", "a => ", "({a:", "`${", "if (a) ", "function f() {", "a ** "] {
        let error = check_syntax(&opener.repeat(100_000), Goal::Script).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Limit, "{opener}: {}", error.message);
    }
}
