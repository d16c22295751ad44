//! Turns TypeScript into JavaScript by blanking its types, so that every line and column stays where it was.
//!
//! This is a pass of its own over the lexer's tokens, so it costs nothing for JavaScript sources. It follows the
//! grammar only far enough to tell types from values, and leaves the checking of the JavaScript to the parser.

mod declaration;
mod expression;
mod statement;
mod types;

use crate::lexer::Lexer;
use crate::token::{Kind, Token};
use crate::{ErrorKind, Names, Parsed, Span, raise_syntax_error};

/// The start of the message for syntax that would need code to be generated.
pub const UNSUPPORTED: &str = "TypeScript syntax that cannot be erased: ";

struct Eraser<'s> {
    lexer: Lexer<'s>,
    stack_limit: usize,
    /// The spans to erase, sorted and disjoint.
    erased_spans: Vec<Span>,
    /// Punctuation that is written over a blank, so that the code around it keeps its meaning.
    replacements: Vec<(u32, char)>,
    /// The first syntax that cannot be erased. It is not an error inside a `declare`.
    unsupported: Option<(u32, &'static str)>,
    /// The positions at which a speculative parse has already failed.
    failed_speculations: hashbrown::HashSet<(u32, Speculation)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Speculation {
    Arrow,
    TypeArguments,
    Parameters,
}

pub fn erase_types(text: &str, stack_limit: usize) -> Parsed<String> {
    if i32::try_from(text.len()).is_err() {
        return crate::raise_limit_error(0, "Source text is too long");
    }
    let mut names = Names::default();
    let mut eraser = Eraser {
        lexer: Lexer::new(text.as_bytes(), &mut names),
        stack_limit,
        erased_spans: Vec::new(),
        replacements: Vec::new(),
        unsupported: None,
        failed_speculations: Default::default(),
    };
    eraser.lexer.html_comments = false;
    eraser.lexer.seek(0)?;
    while eraser.get_kind() != Kind::End {
        eraser.scan_statement()?;
    }
    if let Some((position, feature)) = eraser.unsupported {
        return raise_syntax_error(position, format!("{UNSUPPORTED}{feature}"));
    }
    let marks = hashbrown::HashMap::<_, _>::from_iter(eraser.replacements);
    let mut erased = String::with_capacity(text.len());
    let mut copied = 0;
    for Span { start, end } in eraser.erased_spans {
        erased += &text[copied..start as usize];
        copied = end as usize;
        for (offset, c) in text[start as usize..copied].char_indices() {
            let mark = (0..c.len_utf8()).find_map(|byte| marks.get(&(start + (offset + byte) as u32)));
            erased.push(if crate::text::is_line_terminator(c.into()) { c } else { mark.copied().unwrap_or(' ') });
            erased.extend((c.len_utf16() == 2).then_some(' '));
        }
    }
    Ok(erased + &text[copied..])
}

impl<'s> Eraser<'s> {
    fn get_token(&self) -> &Token {
        &self.lexer.token
    }

    fn get_kind(&self) -> Kind {
        self.lexer.token.kind
    }

    fn get_position(&self) -> u32 {
        self.get_token().start
    }

    fn get_token_text(&self, token: &Token) -> &'s [u8] {
        &self.lexer.text[token.start as usize..token.end as usize]
    }

    fn get_current_text(&self) -> &'s [u8] {
        self.get_token_text(self.get_token())
    }

    fn is_at(&self, text: &str) -> bool {
        self.get_current_text() == text.as_bytes()
    }

    fn is_at_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is_at(text))
    }

    fn advance(&mut self) -> Parsed<()> {
        if self.get_kind() == Kind::End { self.raise_unexpected_token() } else { self.lexer.advance() }
    }

    fn eat(&mut self, text: &str) -> Parsed<bool> {
        if self.is_at(text) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.is_at(text) { self.advance() } else { self.raise_unexpected_token() }
    }

    fn expect_word(&mut self) -> Parsed<()> {
        if matches!(self.get_kind(), Kind::Word | Kind::PrivateName) {
            self.advance()
        } else {
            self.raise_unexpected_token()
        }
    }

    /// Whether the next token is on this line and passes the test.
    fn is_followed_by(&mut self, test: impl FnOnce(Kind, &[u8]) -> bool) -> bool {
        self.lexer.peek_token().is_ok_and(|next| !next.newline_before && test(next.kind, self.get_token_text(&next)))
    }

    fn is_followed_by_name(&mut self) -> bool {
        self.is_followed_by(|kind, text| kind == Kind::Word && !matches!(text, b"in" | b"instanceof" | b"of"))
    }

    fn raise_unexpected_token<T>(&self) -> Parsed<T> {
        match self.get_current_text() {
            [] => raise_syntax_error(self.get_position(), "Unexpected end of input"),
            text => raise_syntax_error(
                self.get_position(),
                format!("Unexpected token '{:.40}'", String::from_utf8_lossy(text)),
            ),
        }
    }

    fn check_stack(&self) -> Parsed<()> {
        crate::check_stack(self.stack_limit, self.get_position())
    }

    fn reject_unsupported(&mut self, feature: &'static str) {
        self.unsupported = self.unsupported.or(Some((self.get_position(), feature)));
    }

    /// Blanks from `start` to the end of the last token.
    fn blank_from(&mut self, start: u32) {
        self.erased_spans.truncate(self.erased_spans.partition_point(|blank| blank.start < start));
        self.replacements.truncate(self.replacements.partition_point(|mark| mark.0 < start));
        self.erased_spans.push(Span { start, end: self.lexer.previous_end });
    }

    fn with_blanking(&mut self, skip: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let start = self.get_position();
        skip(self).map(|()| self.blank_from(start))
    }

    /// Erases from `start` and leaves a semicolon, so that the adjacent statements do not merge.
    fn erase_from(&mut self, start: u32) {
        self.blank_from(start);
        self.replacements.push((start, ';'));
    }

    fn spans_lines(&self, start: u32) -> bool {
        self.lexer.text[start as usize..self.lexer.previous_end as usize]
            .iter()
            .any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    /// Calls `parse` speculatively, and backtracks unless it returns true.
    fn try_speculation(
        &mut self,
        speculation: Speculation,
        parse: impl FnOnce(&mut Self) -> Parsed<bool>,
    ) -> Parsed<bool> {
        let token = *self.get_token();
        let previous_end = self.lexer.previous_end;
        let counts = (self.erased_spans.len(), self.replacements.len());
        let unsupported = self.unsupported;
        if self.failed_speculations.contains(&(token.start, speculation)) {
            return Ok(false);
        }
        match parse(self) {
            Err(error) if error.kind == ErrorKind::Limit => return Err(error),
            Ok(true) => return Ok(true),
            _ => self.failed_speculations.insert((token.start, speculation)),
        };
        self.lexer.seek(token.start)?;
        (self.lexer.token, self.lexer.previous_end, self.unsupported) = (token, previous_end, unsupported);
        self.erased_spans.truncate(counts.0);
        self.replacements.truncate(counts.1);
        Ok(false)
    }

    /// Items and commas, from the current opening bracket to its `close`.
    fn scan_list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.check_stack().and_then(|()| self.advance())?;
        while !self.is_at(close) {
            if !self.eat(",")? {
                item(self)?;
                if !self.is_at_any(&[",", close]) {
                    return self.raise_unexpected_token();
                }
            }
        }
        self.advance()
    }

    fn scan_template(&mut self, substitution: fn(&mut Self) -> Parsed<()>) -> Parsed<()> {
        while !self.lexer.scan_template_text()?.is_last {
            self.lexer.advance().and_then(|()| substitution(self))?;
            if !self.is_at("}") {
                return self.raise_unexpected_token();
            }
        }
        self.lexer.advance()
    }

    fn expect_semicolon(&mut self) -> Parsed<()> {
        if self.eat(";")? {
            return Ok(());
        }
        if !self.get_token().newline_before && !matches!(self.get_kind(), Kind::RightBrace | Kind::End) {
            return self.raise_unexpected_token();
        }
        // Without the type that ended it, the statement might run on.
        let last = self.erased_spans.last().filter(|blank| {
            blank.end == self.lexer.previous_end && self.replacements.last().is_none_or(|mark| mark.0 < blank.start)
        });
        self.replacements.extend(last.map(|blank| (blank.start, ';')));
        Ok(())
    }
}
