//! Source excerpts for error messages.

/// The placeholder for a run-time value in a message that is generated at compile time.
pub const VALUE_PLACEHOLDER: &str = "\0";

const MAX_LENGTH: usize = 200;

/// Returns the expression `text` on one line, with `...` for call arguments, as in V8's messages.
pub fn abbreviate_source(text: &[u8]) -> Option<String> {
    let mut kept = Vec::new();
    let mut depth = 0usize;
    let mut at = 0;
    while let Some(&byte) = text.get(at).filter(|_| kept.len() <= MAX_LENGTH) {
        let rest = &text[at..];
        let length = match rest {
            [b'"' | b'\'' | b'`', ..] => {
                (1..rest.len()).find(|&end| rest[end] == byte && rest[end - 1] != b'\\').map_or(1, |end| end + 1)
            }
            [b'/', b'/', ..] => rest.iter().take_while(|&&byte| byte != b'\n').count(),
            _ => rest.iter().take_while(|byte| byte.is_ascii_whitespace()).count().max(1),
        };
        let follows_operand =
            kept.last().is_some_and(|last: &u8| last.is_ascii_alphanumeric() || b"_$)].".contains(last));
        match byte {
            b'(' if depth > 0 || follows_operand => depth += 1,
            b')' if depth > 0 => {
                depth -= 1;
                kept.extend(if depth == 0 { &b"(...)"[..] } else { b"" });
            }
            _ if depth > 0 || rest.starts_with(b"//") => {}
            _ if byte.is_ascii_whitespace() => {
                kept.extend((length == 1 && byte == b' ' && !rest[1..].starts_with(b"//")).then_some(b' '))
            }
            _ => kept.extend(&rest[..length]),
        }
        at += length;
    }
    (depth == 0 && (1..=MAX_LENGTH).contains(&kept.len())).then(|| String::from_utf8_lossy(&kept).into_owned())
}
