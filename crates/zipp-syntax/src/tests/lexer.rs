//! Token boundaries, literal values and name interning.

use crate::ast::{BinaryOp, LogicalOp};
use crate::lexer::Lexer;
use crate::text::to_utf16;
use crate::token::{Kind, Token};
use crate::{Name, Names, Parsed, Source};

fn tokenize(text: &str) -> Parsed<Vec<Token>> {
    let mut names = Names::default();
    let mut lexer = Lexer::new(text.as_bytes(), &mut names);
    let mut tokens = Vec::new();
    lexer.seek(0)?;
    while lexer.token.kind != Kind::End {
        tokens.push(lexer.token);
        lexer.advance()?;
    }
    Ok(tokens)
}

fn get_kinds(text: &str) -> Vec<Kind> {
    tokenize(text).unwrap().iter().map(|token| token.kind).collect()
}

#[test]
fn punctuators_use_the_longest_match() {
    assert_eq!(get_kinds(">>>=>>"), [Kind::BinaryAssign(BinaryOp::Shr), Kind::Binary(BinaryOp::Sar)]);
    assert_eq!(get_kinds("+++"), [Kind::Increment, Kind::Binary(BinaryOp::Add)]);
    assert_eq!(get_kinds("??=?.x"), [Kind::LogicalAssign(LogicalOp::Coalesce), Kind::QuestionDot, Kind::Word]);
    assert_eq!(get_kinds("?.5"), [Kind::Question, Kind::Number]);
}

#[test]
fn numbers_are_correctly_rounded() {
    for (text, expected) in [
        ("1_000.5e-1", 100.05),
        (".5", 0.5),
        ("0b101", 5.0),
        ("017", 15.0),
        ("019", 19.0),
        ("0x20000000000001", 9007199254740992.0),
        ("0x20000000000003", 9007199254740996.0),
        ("9007199254740993.0000000001", 9007199254740994.0),
        ("1e400", f64::INFINITY),
    ] {
        let tokens = tokenize(text).unwrap();
        assert_eq!(tokens.len(), 1, "{text}");
        assert_eq!(tokens[0].number, expected, "{text}");
        assert_eq!(tokens[0].legacy_octal, text.starts_with("01"), "{text}");
    }
}

#[test]
fn malformed_tokens_are_rejected() {
    for text in
        ["1__0", "1_", "0_1", "0x", "1e", "3in", "1.5n", "01n", "'a\nb'", "'\\x4'", "'\\u{110000}'", "/* open", "#"]
    {
        assert!(tokenize(text).is_err(), "{text}");
    }
}

#[test]
fn string_escapes_are_cooked_to_wtf8() {
    for (text, expected) in [
        (r"'\x41\101\u0041\u{41}'", &[0x41; 4][..]),
        ("'a\\\r\nb'", &[0x61, 0x62]),
        (r"'\ud83d\ude00'", &[0xd83d, 0xde00]),
        (r"'\ude00\ud83d'", &[0xde00, 0xd83d]),
    ] {
        let mut names = Names::default();
        let mut lexer = Lexer::new(text.as_bytes(), &mut names);
        lexer.seek(0).unwrap();
        assert_eq!(to_utf16(&lexer.cooked), expected, "{text}");
        assert_eq!(str::from_utf8(&lexer.cooked).is_ok(), String::from_utf16(expected).is_ok(), "{text}");
    }
}

#[test]
fn line_terminators_are_detected_inside_comments() {
    for (text, expected) in [("a /* */ b", false), ("a /*\n*/ b", true), ("a /*\u{2028}*/ b", true), ("a //\rb", true)]
    {
        assert_eq!(tokenize(text).unwrap()[1].newline_before, expected, "{text:?}");
    }
}

#[test]
fn an_escaped_word_has_the_same_name_but_is_not_a_keyword() {
    let tokens = tokenize(r"class cl\u0061ss").unwrap();
    assert_eq!(tokens[0].name, tokens[1].name);
    assert!(tokens[0].is_keyword(Name::CLASS));
    assert!(!tokens[1].is_keyword(Name::CLASS));
}

#[test]
fn peeking_preserves_the_lexer_state() {
    let mut names = Names::default();
    let mut lexer = Lexer::new(b"first second third", &mut names);
    lexer.seek(0).unwrap();
    lexer.advance().unwrap();
    assert_eq!(lexer.peek_token().unwrap().start, 13);
    assert_eq!((lexer.token.start, lexer.previous_end), (6, 5));
    lexer.advance().unwrap();
    assert_eq!(lexer.token.start, 13);
}

#[test]
fn a_regexp_extends_past_slashes_in_classes_and_escapes() {
    let mut names = Names::default();
    let mut lexer = Lexer::new(br"/=[/]\//gu;", &mut names);
    lexer.seek(0).unwrap();
    assert_eq!(lexer.scan_regexp().unwrap(), (&br"=[/]\/"[..], &b"gu"[..]));
}

#[test]
fn names_are_equal_only_if_their_text_is() {
    // The lengths straddle the 16-byte key of the cache of recent names, and the count exceeds its capacity.
    let words: Vec<String> = (0..5000).map(|index| format!("{}{index}", "x".repeat(1 + index % 20))).collect();
    let tokens = tokenize(&format!("{0} {0}", words.join(" "))).unwrap();
    let names: Vec<Name> = tokens.iter().map(|token| token.name).collect();
    let (first_pass, second_pass) = names.split_at(words.len());
    assert_eq!(first_pass, second_pass);
    assert_eq!(first_pass.iter().collect::<std::collections::HashSet<_>>().len(), words.len());
}

#[test]
fn locations_count_utf16_code_units() {
    let text = "a\r\nb\u{2028}'😀é' + target";
    let location = Source::new("test.js", text.into()).get_location(text.find("target").unwrap() as u32);
    assert_eq!((location.line, location.column), (3, 9));
}
