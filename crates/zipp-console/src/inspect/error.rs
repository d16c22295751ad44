//! Errors, which are formatted as their stack traces.

use super::outline::Outline;
use super::{Inspector, get_class};
use crate::layout::indent_lines;
use zipp_vm::*;

const FRAME: &str = "\n    at ";

pub(super) fn is_error(cx: &mut Context, object: Obj) -> JsResult<bool> {
    let prototype = cx.get_intrinsic(Intrinsic::ErrorPrototype);
    Ok(get_class(object) == "Error" || object.inherits_from(cx, prototype)?)
}

/// A property that holds a string, unless reading it throws.
fn get_text(cx: &mut Context, object: Obj, key: PropertyKey) -> JsResult<Option<String>> {
    let result = object.get(cx, key);
    Ok(cx.catch_completion(result)?.ok().and_then(Value::as_string).map(|text| text.to_utf8(cx)))
}

/// Replaces the frames that an error shares with its cause by a count.
fn collapse_shared_frames(frames: &mut Vec<String>, cause: &str) {
    let others: Vec<&str> = cause.split('\n').collect();
    let run_at = |start: usize| {
        let at = others.iter().position(|other| *other == frames[start])?;
        Some((start, frames[start..].iter().zip(&others[at..]).take_while(|(own, other)| own == other).count()))
    };
    if let Some((start, count)) = (0..frames.len()).filter_map(run_at).find(|run| run.1 > 3) {
        frames.splice(
            start + 1..start + count - 1,
            [format!("    ... {} lines matching cause stack trace ...", count - 2)],
        );
    }
}

impl Inspector {
    pub(super) fn format_error_base(
        &mut self,
        cx: &mut Context,
        error: Obj,
        outline: &mut Outline,
    ) -> JsResult<String> {
        let stack = get_text(cx, error, cx.keys.stack)?.filter(|stack| !stack.is_empty());
        let mut stack = stack.map_or_else(|| zipp_vm::error::get_header(cx, error), Ok)?;
        let (name, message) = (get_text(cx, error, cx.keys.name)?, get_text(cx, error, cx.keys.message)?);
        for key in std::mem::take(&mut outline.keys).iter().copied() {
            let formatted =
                [(cx.keys.name, name.as_ref()), (cx.keys.message, message.as_ref()), (cx.keys.stack, Some(&stack))];
            let repeats = formatted
                .iter()
                .any(|(own, text)| own.to_compact_value() == key && text.is_some_and(|text| stack.contains(text)));
            if self.options.show_hidden || !repeats {
                outline.keys.push(cx, key);
            }
        }
        if error.has_property(cx, cx.keys.cause)? {
            outline.add_keys(cx, &["cause"]);
        }
        let key = "errors".into_key(cx);
        if error
            .peek_property(cx, key)
            .is_some_and(|errors| errors.value.as_object().is_some_and(|errors| errors.as_array().is_some()))
        {
            outline.add_keys(cx, &["errors"]);
        }
        let keys = ["error", "suppressed"].map(|name| name.into_key(cx));
        if keys.into_iter().all(|key| error.materialize(cx).get_named_attributes(key).is_some()) {
            outline.add_keys(cx, &["error", "suppressed"]);
        }

        // A subclass that has not set `name` is still printed under its class name.
        let name = name.unwrap_or_else(|| stack.split([':', '\n']).next().unwrap_or("Error").into());
        let is_usual = name.ends_with("Error")
            && stack.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '\n']));
        if is_usual {
            outline.name.fallback.clone_from(&name);
            let class = outline.name.describe(None);
            stack.replace_range(..name.len(), &if class.contains(&name) { class } else { format!("{class} [{name}]") });
        }

        let after_message = message.and_then(|message| Some(stack.find(&message)? + message.len())).unwrap_or(0);
        let Some(start) = stack[after_message..].find(FRAME).map(|at| after_message + at) else {
            return Ok(indent_lines(&format!("[{stack}]"), self.indent));
        };
        let mut frames: Vec<String> = stack[start + 1..].split('\n').map(Into::into).collect();
        if let Some(cause) = error.peek_property(cx, cx.keys.cause).and_then(|cause| cause.value.as_object())
            && is_error(cx, cause)?
        {
            collapse_shared_frames(&mut frames, &get_text(cx, cause, cx.keys.stack)?.unwrap_or_default());
        }
        stack.truncate(start);
        for frame in frames {
            let is_builtin = frame.contains("(node:") || frame.contains("at node:");
            stack = stack + "\n" + &if is_builtin { self.apply_style(cx, frame, "undefined")? } else { frame };
        }
        Ok(indent_lines(&stack, self.indent))
    }
}
