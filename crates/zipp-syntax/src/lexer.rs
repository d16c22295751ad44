//! Scans one token at a time. The parser specifies where a regular expression or template text begins.

use crate::ast::{BinaryOp as B, LogicalOp as L};
use crate::name::{Name, Names};
use crate::text::{self, is_identifier_part, is_identifier_start, is_line_terminator};
use crate::token::{Kind, Token};
use crate::{Parsed, Span, raise_syntax_error};

const INVALID_TOKEN: &str = "Invalid or unexpected token";

static IS_ASCII_IDENTIFIER_PART: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'$' || byte == b'_';
        byte += 1;
    }
    table
};

pub(crate) struct Lexer<'s> {
    pub text: &'s [u8],
    pub names: &'s mut Names,
    position: usize,
    pub token: Token,
    pub previous_end: u32,
    /// The value of the last escaped string, or the last template text.
    pub cooked: Vec<u8>,
    pub html_comments: bool,
}

/// The text of a template between two substitutions.
pub(crate) struct TemplateText {
    pub raw: Span,
    /// The position of the first escape that only a tagged template allows.
    pub invalid_escape: Option<u32>,
    pub is_last: bool,
}

impl<'s> Lexer<'s> {
    pub fn new(text: &'s [u8], names: &'s mut Names) -> Self {
        let kind = Kind::End;
        let name = Name::OBJECT;
        let token = Token {
            kind,
            newline_before: false,
            escaped: false,
            legacy_octal: false,
            start: 0,
            end: 0,
            name,
            number: 0.0,
        };
        Lexer { text, names, position: 0, token, previous_end: 0, cooked: Vec::new(), html_comments: true }
    }

    /// Resumes scanning at the first token at or after `position`.
    pub fn seek(&mut self, position: u32) -> Parsed<()> {
        self.position = position as usize;
        self.advance()
    }

    /// The token after the current one, which must not be a string.
    pub fn peek_token(&mut self) -> Parsed<Token> {
        let saved = (self.position, self.token, self.previous_end);
        let next = self.advance().map(|()| self.token);
        (self.position, self.token, self.previous_end) = saved;
        next
    }

    #[inline(always)]
    fn peek_byte(&self, ahead: usize) -> u8 {
        self.text.get(self.position + ahead).copied().unwrap_or(0)
    }

    fn get_remaining(&self) -> &'s [u8] {
        &self.text[self.position..]
    }

    fn peek_code_point(&self) -> Option<(u32, usize)> {
        (self.position < self.text.len()).then(|| text::decode_code_point(self.get_remaining()))
    }

    fn raise_error<T>(&self, message: &str) -> Parsed<T> {
        raise_syntax_error(self.token.start, message)
    }

    pub fn advance(&mut self) -> Parsed<()> {
        self.previous_end = self.position as u32;
        (self.token.escaped, self.token.legacy_octal) = (false, false);
        self.token.newline_before = self.skip_trivia()?;
        self.token.start = self.position as u32;
        self.token.kind = match self.peek_byte(0) {
            b'a'..=b'z' | b'A'..=b'Z' | b'$' | b'_' | b'\\' | 0x80.. => self.scan_identifier(Kind::Word)?,
            b'0'..=b'9' => self.scan_number()?,
            b'.' if self.peek_byte(1).is_ascii_digit() => self.scan_number()?,
            quote @ (b'"' | b'\'') => self.scan_string(quote)?,
            b'#' => {
                self.position += 1;
                self.scan_identifier(Kind::PrivateName)?
            }
            _ => self.scan_punctuator()?,
        };
        self.token.end = self.position as u32;
        Ok(())
    }

    /// Skips white space and comments, and returns whether they contained a line break.
    #[inline(always)]
    fn skip_trivia(&mut self) -> Parsed<bool> {
        let mut newline = self.position == 0;
        loop {
            match self.peek_byte(0) {
                b' ' | b'\t' | 0x0b | 0x0c => self.position += 1,
                b'\n' | b'\r' => (newline, self.position) = (true, self.position + 1),
                b'/' if self.peek_byte(1) == b'/' => self.skip_line(),
                b'/' if self.peek_byte(1) == b'*' => newline |= self.skip_block_comment()?,
                b'#' if self.position == 0 && self.peek_byte(1) == b'!' => self.skip_line(),
                b'<' if self.html_comments && self.get_remaining().starts_with(b"<!--") => self.skip_line(),
                b'-' if newline && self.html_comments && self.get_remaining().starts_with(b"-->") => self.skip_line(),
                0x80.. => {
                    let (c, length) = text::decode_code_point(self.get_remaining());
                    if !is_line_terminator(c) && !text::is_white_space(c) {
                        return Ok(newline);
                    }
                    newline |= is_line_terminator(c);
                    self.position += length;
                }
                _ => return Ok(newline),
            }
        }
    }

    fn skip_line(&mut self) {
        self.position += find_line_terminator(self.get_remaining()).unwrap_or(self.get_remaining().len());
    }

    fn skip_block_comment(&mut self) -> Parsed<bool> {
        let body = &self.get_remaining()[2..];
        let Some(slash) = memchr::memchr_iter(b'/', body).find(|&at| at > 0 && body[at - 1] == b'*') else {
            return raise_syntax_error(self.position as u32, "Unterminated comment");
        };
        self.position += slash + 3;
        Ok(find_line_terminator(&body[..slash]).is_some())
    }

    #[inline(always)]
    fn scan_punctuator(&mut self) -> Parsed<Kind> {
        use Kind::*;
        let (kind, length) = match self.get_remaining() {
            [] => (End, 0),
            [b'(', ..] => (LeftParen, 1),
            [b')', ..] => (RightParen, 1),
            [b'{', ..] => (LeftBrace, 1),
            [b'}', ..] => (RightBrace, 1),
            [b'[', ..] => (LeftBracket, 1),
            [b']', ..] => (RightBracket, 1),
            [b';', ..] => (Semicolon, 1),
            [b',', ..] => (Comma, 1),
            [b':', ..] => (Colon, 1),
            [b'~', ..] => (Tilde, 1),
            [b'`', ..] => (Backtick, 1),
            [b'@', ..] => (At, 1),
            [b'.', b'.', b'.', ..] => (Ellipsis, 3),
            [b'.', ..] => (Dot, 1),
            [b'=', b'=', b'=', ..] => (Binary(B::StrictEq), 3),
            [b'=', b'=', ..] => (Binary(B::Eq), 2),
            [b'=', b'>', ..] => (Arrow, 2),
            [b'=', ..] => (Assign, 1),
            [b'!', b'=', b'=', ..] => (Binary(B::StrictNe), 3),
            [b'!', b'=', ..] => (Binary(B::Ne), 2),
            [b'!', ..] => (Bang, 1),
            [b'+', b'+', ..] => (Increment, 2),
            [b'-', b'-', ..] => (Decrement, 2),
            [b'?', b'?', ..] => (Logical(L::Coalesce), 2),
            [b'?', b'.', ..] if !self.peek_byte(2).is_ascii_digit() => (QuestionDot, 2),
            [b'?', ..] => (Question, 1),
            [b'&', b'&', ..] => (Logical(L::And), 2),
            [b'|', b'|', ..] => (Logical(L::Or), 2),
            [b'<', b'<', ..] => (Binary(B::Shl), 2),
            [b'<', b'=', ..] => (Binary(B::Le), 2),
            [b'<', ..] => (Binary(B::Lt), 1),
            [b'>', b'>', b'>', ..] => (Binary(B::Shr), 3),
            [b'>', b'>', ..] => (Binary(B::Sar), 2),
            [b'>', b'=', ..] => (Binary(B::Ge), 2),
            [b'>', ..] => (Binary(B::Gt), 1),
            [b'*', b'*', ..] => (Binary(B::Pow), 2),
            [b'*', ..] => (Binary(B::Mul), 1),
            [b'+', ..] => (Binary(B::Add), 1),
            [b'-', ..] => (Binary(B::Sub), 1),
            [b'/', ..] => (Binary(B::Div), 1),
            [b'%', ..] => (Binary(B::Mod), 1),
            [b'&', ..] => (Binary(B::BitAnd), 1),
            [b'|', ..] => (Binary(B::BitOr), 1),
            [b'^', ..] => (Binary(B::BitXor), 1),
            _ => return self.raise_error(INVALID_TOKEN),
        };
        self.position += length;
        let compound = match kind {
            Binary(op) if self.peek_byte(0) == b'=' && !op.is_comparison() => BinaryAssign(op),
            Logical(op) if self.peek_byte(0) == b'=' => LogicalAssign(op),
            _ => return Ok(kind),
        };
        self.position += 1;
        Ok(compound)
    }

    #[inline(always)]
    fn scan_identifier(&mut self, kind: Kind) -> Parsed<Kind> {
        let first = self.position;
        self.position +=
            self.get_remaining().iter().take_while(|&&byte| IS_ASCII_IDENTIFIER_PART[byte as usize]).count();
        if matches!(self.peek_byte(0), b'\\' | 0x80..) {
            self.scan_identifier_slow(first)?;
        } else {
            self.token.name = self
                .names
                .intern_prefix(&self.text[self.token.start as usize..], self.position - self.token.start as usize);
        }
        if self.position == first || self.text[first].is_ascii_digit() {
            self.raise_error(INVALID_TOKEN)
        } else {
            Ok(kind)
        }
    }

    #[cold]
    fn scan_identifier_slow(&mut self, first: usize) -> Parsed<()> {
        let mut word = self.text[self.token.start as usize..self.position].to_vec();
        while let Some((mut c, length)) = self.peek_code_point() {
            let allowed = if self.position == first { is_identifier_start } else { is_identifier_part };
            if c == u32::from(b'\\') {
                self.token.escaped = true;
                self.position += 2;
                let escape =
                    if self.text.get(self.position - 1) == Some(&b'u') { self.scan_unicode_escape() } else { None };
                let Some(escape) = escape.filter(|&c| allowed(c)) else {
                    return self.raise_error("Invalid Unicode escape sequence");
                };
                c = escape;
            } else if allowed(c) {
                self.position += length;
            } else {
                break;
            }
            text::push_code_point(&mut word, c);
        }
        self.token.name = self.names.intern(&word);
        Ok(())
    }

    /// Skips digits with single separators between them, and returns whether there were any.
    fn scan_digits(&mut self, radix: u32) -> Parsed<bool> {
        let start = self.position;
        let is_digit = |byte: u8| char::from(byte).is_digit(radix);
        while is_digit(self.peek_byte(0))
            || (self.peek_byte(0) == b'_' && self.position > start && is_digit(self.peek_byte(1)))
        {
            self.position += 1;
        }
        if self.peek_byte(0) == b'_' {
            self.raise_error("Numeric separators are not allowed here")
        } else {
            Ok(self.position > start)
        }
    }

    fn scan_number(&mut self) -> Parsed<Kind> {
        let start = self.position;
        let mut radix = match self.get_remaining() {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 10,
        };
        self.position += if radix == 10 { 0 } else { 2 };
        let first_digit = self.position;
        if !self.scan_digits(radix)? && radix != 10 {
            return self.raise_error(INVALID_TOKEN);
        }
        if let (10, integer_part @ [b'0', _, ..]) = (radix, &self.text[start..self.position]) {
            if integer_part.contains(&b'_') {
                return self.raise_error("Numeric separators are not allowed here");
            }
            self.token.legacy_octal = true;
            radix = if integer_part.iter().all(|&digit| digit < b'8') { 8 } else { 10 };
        }
        let mut kind = Kind::Number;
        if self.peek_byte(0) == b'n' && !self.token.legacy_octal {
            (kind, self.position) = (Kind::BigInt, self.position + 1);
        } else if radix == 10 {
            self.token.number = self.finish_decimal(start)?;
        } else {
            let digits = self.text[first_digit..self.position].iter().filter_map(|&d| char::from(d).to_digit(radix));
            self.token.number = text::binary_digits_to_f64(digits, radix);
        }
        match self.peek_code_point() {
            Some((c, _)) if matches!(c, 0x30..=0x39 | 0x5c) || is_identifier_start(c) => {
                self.raise_error(INVALID_TOKEN)
            }
            _ => Ok(kind),
        }
    }

    fn finish_decimal(&mut self, start: usize) -> Parsed<f64> {
        if self.peek_byte(0) == b'.' {
            self.position += 1;
            self.scan_digits(10)?;
        }
        if self.peek_byte(0) | 0x20 == b'e' {
            self.position += 1 + usize::from(matches!(self.peek_byte(1), b'+' | b'-'));
            if !self.scan_digits(10)? {
                return self.raise_error(INVALID_TOKEN);
            }
        }
        let written = &self.text[start..self.position];
        if written.len() < 10 && written.iter().all(u8::is_ascii_digit) {
            return Ok(written.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0')).into());
        }
        let digits = written.iter().copied().filter(|&byte| byte != b'_');
        fast_float2::parse(digits.collect::<smallvec::SmallVec<u8, 32>>()).or_else(|_| self.raise_error(INVALID_TOKEN))
    }

    fn scan_string(&mut self, quote: u8) -> Parsed<Kind> {
        self.position += 1;
        self.cooked.clear();
        loop {
            let is_plain = |&&byte: &&u8| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r');
            let plain = &self.get_remaining()[..self.get_remaining().iter().take_while(is_plain).count()];
            self.position += plain.len();
            self.token.escaped |= self.peek_byte(0) == b'\\';
            if self.token.escaped {
                self.cooked.extend_from_slice(plain);
            }
            match self.peek_byte(0) {
                b'\\' if self.scan_escape() => {}
                b'\\' => return self.raise_error("Invalid escape sequence"),
                byte if byte == quote => break,
                _ => return self.raise_error(INVALID_TOKEN),
            }
        }
        self.position += 1;
        Ok(Kind::String)
    }

    /// Appends the value of the escape at the cursor to `cooked`, and returns whether it is well formed.
    fn scan_escape(&mut self) -> bool {
        self.position += 1;
        let Some((c, length)) = self.peek_code_point() else { return false };
        self.position += length;
        let value = match u8::try_from(c) {
            _ if is_line_terminator(c) => {
                self.position += usize::from(c == 0x0d && self.peek_byte(0) == b'\n');
                return true;
            }
            Ok(b'b') => Some(8),
            Ok(b't') => Some(9),
            Ok(b'n') => Some(10),
            Ok(b'v') => Some(11),
            Ok(b'f') => Some(12),
            Ok(b'r') => Some(13),
            Ok(b'x') => self.scan_hex_digits(2),
            Ok(b'u') => self.scan_unicode_escape(),
            Ok(b'0') if !self.peek_byte(0).is_ascii_digit() => Some(0),
            Ok(digit @ b'0'..=b'9') => {
                self.token.legacy_octal = true;
                Some(if digit < b'8' { self.scan_octal_escape(digit) } else { c })
            }
            _ => Some(c),
        };
        value.map(|c| text::push_code_point(&mut self.cooked, c)).is_some()
    }

    fn scan_octal_escape(&mut self, first: u8) -> u32 {
        let mut value = u32::from(first - b'0');
        for _ in 0..if first < b'4' { 2 } else { 1 } {
            let Some(digit) = char::from(self.peek_byte(0)).to_digit(8) else { break };
            (value, self.position) = (value * 8 + digit, self.position + 1);
        }
        value
    }

    fn scan_hex_digits(&mut self, count: usize) -> Option<u32> {
        let mut value = 0;
        for _ in 0..count {
            value = value * 16 + char::from(self.peek_byte(0)).to_digit(16)?;
            self.position += 1;
        }
        Some(value)
    }

    fn scan_unicode_escape(&mut self) -> Option<u32> {
        if self.peek_byte(0) != b'{' {
            return self.scan_hex_digits(4);
        }
        self.position += 1;
        let mut value = self.scan_hex_digits(1)?;
        while self.peek_byte(0) != b'}' && value <= 0x10ffff {
            value = value * 16 + self.scan_hex_digits(1)?;
        }
        (value <= 0x10ffff).then(|| self.position += 1).map(|()| value)
    }

    /// Scans on from the current backtick or closing brace, leaving the text's value in `cooked`.
    pub fn scan_template_text(&mut self) -> Parsed<TemplateText> {
        let start = self.token.end;
        let mut bad_escape = None;
        self.cooked.clear();
        loop {
            let at = self.position as u32;
            match self.get_remaining() {
                [] => return self.raise_error("Unterminated template literal"),
                [delimiter @ b'`', ..] | [delimiter @ b'$', b'{', ..] => {
                    let is_last = *delimiter == b'`';
                    self.position += if is_last { 1 } else { 2 };
                    return Ok(TemplateText { raw: Span { start, end: at }, invalid_escape: bad_escape, is_last });
                }
                [b'\\', ..] => {
                    if !self.scan_escape() || self.token.legacy_octal {
                        bad_escape.get_or_insert(at);
                    }
                }
                [b'\r', b'\n', ..] => self.position += 1,
                &[byte, ..] => {
                    self.cooked.push(if byte == b'\r' { b'\n' } else { byte });
                    self.position += 1;
                }
            }
        }
    }

    /// Scans the current slash again as a regular expression, and returns its pattern and flags.
    pub fn scan_regexp(&mut self) -> Parsed<(&'s [u8], &'s [u8])> {
        let start = self.token.start as usize + 1;
        self.position = start;
        let mut in_class = false;
        let mut escaped = false;
        loop {
            let Some((c, length)) = self.peek_code_point().filter(|&(c, _)| !is_line_terminator(c)) else {
                return self.raise_error("Invalid regular expression: missing /");
            };
            self.position += length;
            match u8::try_from(c) {
                _ if escaped => escaped = false,
                Ok(b'\\') => escaped = true,
                Ok(b'[') => in_class = true,
                Ok(b']') => in_class = false,
                Ok(b'/') if !in_class => break,
                _ => {}
            }
        }
        let flags = self.position;
        while let Some((_, length)) = self.peek_code_point().filter(|&(c, _)| c == 0x5c || is_identifier_part(c)) {
            self.position += length;
        }
        Ok((&self.text[start..flags - 1], &self.text[flags..self.position]))
    }
}

fn find_line_terminator(text: &[u8]) -> Option<usize> {
    memchr::memchr3_iter(b'\n', b'\r', 0xe2, text)
        .find(|&at| is_line_terminator(text::decode_code_point(&text[at..]).0))
}
