//! Quoting, measuring and arranging text.

use std::borrow::Cow;
use std::fmt::Write;
use unicode_width::UnicodeWidthChar;
use zipp_vm::Units;

/// The length of the terminal escape sequence that `text` starts with, after its introducer.
fn get_escape_length(text: &[u8]) -> usize {
    let until = |is_last: fn(&u8) -> bool| text[1..].iter().position(is_last).map(|at| at + 2);
    match text.first() {
        Some(b'[') => until(|byte| !(0x20..0x40).contains(byte)).filter(|&end| text[end - 1].is_ascii()),
        Some(b']') => (1..text.len()).find_map(|index| match text[index..] {
            [0x1b, b'\\', ..] | [0xc2, 0x9c, ..] => Some(index + 2),
            [7 | 0x1b, ..] => Some(index + 1),
            _ => None,
        }),
        Some(b'(' | b')' | b'#') => text.get(1).filter(|byte| byte.is_ascii()).map(|_| 2),
        Some(byte) => byte.is_ascii_graphic().then_some(1),
        None => None,
    }
    .unwrap_or(0)
}

/// Removes terminal escape sequences.
pub fn strip_escapes(mut text: &str) -> Cow<'_, str> {
    let mut kept = String::new();
    while let Some((before, after)) = text.split_once('\x1b') {
        kept += before;
        text = &after[get_escape_length(after.as_bytes())..];
    }
    if kept.is_empty() { text.into() } else { (kept + text).into() }
}

/// Returns the width of `text` in terminal columns.
pub fn get_display_width(text: &str) -> usize {
    strip_escapes(text).chars().map(|c| c.width().unwrap_or(0)).sum()
}

/// The `length` of the text without its colours.
pub(crate) fn get_utf16_length(text: &str) -> usize {
    let text = strip_escapes(text);
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

pub(crate) fn escape(units: Units, mark: char, out: &mut String) {
    for point in units.iter_code_points() {
        let _ = match char::from_u32(point) {
            Some(c) if c == mark || c == '\\' => write!(out, "\\{c}"),
            Some(c) if !c.is_control() => out.write_char(c),
            Some(c) if let Some(index) = "\u{8}\t\n\u{c}\r".find(c) => write!(out, "\\{}", &"btnfr"[index..=index]),
            Some(_) => write!(out, "\\x{point:02X}"),
            None => write!(out, "\\u{point:x}"),
        };
    }
}

pub(crate) fn quote(units: Units) -> String {
    let has = |c: char| units.iter().any(|unit| u32::from(unit) == c.into());
    let has_placeholder = || units.iter().zip(units.iter().skip(1)).any(|pair| pair == (b'$'.into(), b'{'.into()));
    let mark = ['\'', '"', '`'].into_iter().find(|&mark| !has(mark) && (mark != '`' || !has_placeholder()));
    let (mark, mut text) = (mark.unwrap_or('\''), String::with_capacity(units.len() + 2));
    text.push(mark);
    escape(units, mark, &mut text);
    text.push(mark);
    text
}

/// Puts `_` between each three digits, counting outwards from the point.
pub(crate) fn separate_digits(number: &str) -> String {
    if number.contains(['e', 'I', 'N']) {
        return number.into();
    }
    let (point, first) = (number.find('.').unwrap_or(number.len()), usize::from(number.starts_with('-')));
    let starts_group = |at: usize| {
        if at < point { at > first && (point - at).is_multiple_of(3) } else { at > point + 1 && (at - point) % 3 == 1 }
    };
    number.char_indices().flat_map(|(at, c)| starts_group(at).then_some('_').into_iter().chain([c])).collect()
}

/// Arranges the first `count` items in at most `maximum` columns, if they are short enough for `available_width`.
pub(crate) fn group_in_columns(
    items: &mut Vec<String>,
    count: usize,
    available_width: usize,
    maximum: usize,
    align_right: bool,
) {
    let widths: Vec<usize> = items[..count].iter().map(|item| get_display_width(item) + 2).collect();
    let (total, widest) = (widths.iter().sum::<usize>() as f64, widths.iter().copied().max().unwrap_or(2));
    let biased = (widest as f64 - 3.0 - (widest as f64 - total / items.len() as f64).sqrt()).max(1.0);
    let columns =
        (((2.5 * biased * count as f64).sqrt() / biased).round() as usize).min(available_width / widest).min(maximum);
    if widest * 3 >= available_width || (total / widest as f64 <= 5.0 && widest > 8) || columns <= 1 {
        return;
    }
    let capacities: Vec<usize> =
        (0..columns).map(|column| widths.iter().skip(column).step_by(columns).copied().max().unwrap_or(2)).collect();
    let row = |(cells, widths): (&[String], &[usize])| {
        let mut row = String::new();
        for (column, cell) in cells.iter().enumerate() {
            let (padding, is_last) = (" ".repeat(capacities[column] - widths[column]), column + 1 == cells.len());
            let comma = if is_last { "" } else { ", " };
            row.extend(if align_right {
                [padding.as_str(), cell, comma]
            } else {
                [cell.as_str(), comma, if is_last { "" } else { &padding }]
            });
        }
        row
    };
    let rows: Vec<String> = items[..count].chunks(columns).zip(widths.chunks(columns)).map(row).collect();
    items.splice(..count, rows);
}

/// Indents each line but the first.
pub(crate) fn indent_lines(text: &str, indent: usize) -> String {
    text.replace('\n', &format!("\n{:indent$}", ""))
}

pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
