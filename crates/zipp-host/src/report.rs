//! What the host writes to stderr: uncaught errors and statistics.

use zipp_console::{InspectOptions, Stream};
use zipp_vm::error::{ErrorData, SourcePosition};
use zipp_vm::*;

/// How many characters of a long line are shown on each side of the caret.
const CONTEXT: usize = 80;

pub(crate) fn print(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = crate::output::write(Stream::Error, format!("{text}\n").as_bytes());
    crate::output::drain();
}

/// `origin` is where it was thrown.
pub(crate) fn print_uncaught(cx: &mut Context, thrown: Value, origin: Option<SourcePosition>) {
    if crate::node::worker::record_failure(cx, thrown) {
        return;
    }
    let created = || thrown.as_instance::<ErrorData>()?.iter_frames().find(|frame| !crate::stack::is_builtin(frame.0));
    let origin = origin.filter(|origin| !origin.source.name.starts_with("node:"));
    let origin = origin.or_else(|| created().map(|(code, pc)| SourcePosition::from_pc(code, pc)));
    let description = describe_error(cx, thrown);
    // An error from `vm` has its own excerpt.
    let origin = origin.filter(|origin| !description.starts_with(&format!("{}:", origin.source.name)));
    print(&(origin.map(|origin| excerpt(&origin)).unwrap_or_default() + &description));
}

/// Formats the source position, its line of text and a caret.
fn excerpt(SourcePosition { source, offset }: &SourcePosition) -> String {
    let at = source.get_location(*offset);
    let line: Vec<u16> = source.get_line_text(at.line).encode_utf16().collect();
    let column = (at.column as usize - 1).min(line.len());
    let (start, end) = (column.saturating_sub(CONTEXT), line.len().min(column + CONTEXT));
    let ellipsis = |is_cut| if is_cut { "..." } else { "" };
    let before = ellipsis(start > 0).to_owned() + &String::from_utf16_lossy(&line[start..column]);
    let after = String::from_utf16_lossy(&line[column..end]) + ellipsis(end < line.len());
    let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    format!("{}:{}:{}\n{before}{after}\n{indent}^\n\n", source.name, at.line, at.column)
}

/// A property that holds a string, unless reading it throws.
fn get_text(cx: &mut Context, object: Obj, key: PropertyKey) -> Option<String> {
    let result = object.get(cx, key);
    cx.catch_completion(result).ok()?.ok()?.as_string().map(|text| text.to_utf8(cx))
}

/// An error as `console` shows it, but never in brackets. Any other object is `Name: message`, then any trace that it has.
pub(crate) fn describe_error(cx: &mut Context, thrown: Value) -> String {
    let Some(error) = thrown.as_object() else { return format!("Uncaught {}", thrown.to_display_string(cx)) };
    let (is_error, message) = (thrown.as_instance::<ErrorData>().is_some(), get_text(cx, error, cx.keys.message));
    let colors = crate::output::has_colors(Stream::Error);
    if is_error || message.is_none() {
        let formatted = InspectOptions::get_current(cx)
            .and_then(|options| zipp_console::inspect(cx, thrown, InspectOptions { colors, ..options }));
        match cx.catch_completion(formatted) {
            Ok(Ok(text)) if !is_error => {
                return format!("{}: {text}", error.get_constructor_name(cx).as_deref().unwrap_or("Object"));
            }
            Ok(Ok(text)) => {
                let unwrapped =
                    |rest: &str| rest.strip_suffix(']').map_or_else(|| rest.replacen("] {", " {", 1), Into::into);
                return text.strip_prefix('[').map(unwrapped).unwrap_or(text);
            }
            _ => {}
        }
    }
    let name = get_text(cx, error, cx.keys.name).or_else(|| error.get_constructor_name(cx));
    let mut text = name.unwrap_or_else(|| "Object".into());
    let message = message.unwrap_or_default();
    if !message.is_empty() {
        text += &format!(": {message}");
    }
    let stack = get_text(cx, error, cx.keys.stack).unwrap_or_default();
    // A message may quote another trace.
    let after_message = stack.split_once(&message).filter(|_| message.contains('\n')).map_or(&*stack, |parts| parts.1);
    text + after_message.find("\n    at ").map_or("", |start| &after_message[start..])
}

pub(crate) fn print_stats(stats: &Stats) {
    // The derived form has each field on a line of its own, between two lines for the braces.
    let text = format!("{stats:#?}");
    text.lines().filter_map(|line| line.trim().strip_suffix(',')).for_each(print);
}
