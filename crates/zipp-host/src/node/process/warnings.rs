//! Warnings that native code emits. `js/process.js` prints them.

use super::State;
use crate::builtin;
use crate::native::*;
use std::cell::RefCell;
use zipp_vm::Trace;

/// The codes of the deprecations that have been reported.
#[derive(Default, Trace)]
struct ReportedCodes(RefCell<Vec<String>>);

pub fn emit_warning(cx: &mut Context, message: &str, warning_type: &str) -> JsResult<()> {
    let arguments = [message.into_value(cx), warning_type.into_value(cx)];
    builtin::require(cx, "process")?.invoke(cx, "emitWarning", &arguments).map(drop)
}

fn is_reported(cx: &mut Context, code: &str) -> bool {
    cx.get_extension::<ReportedCodes>().0.borrow().iter().any(|reported| reported == code)
}

/// Emits a `DeprecationWarning`, once for each `code`.
pub fn emit_deprecation(cx: &mut Context, code: &str, message: &str) -> JsResult<()> {
    if is_reported(cx, code) {
        return Ok(());
    }
    cx.get_extension::<ReportedCodes>().0.borrow_mut().push(code.into());
    let arguments = [message, "DeprecationWarning", code].map(|text| text.into_value(cx));
    builtin::require(cx, "process")?.invoke(cx, "emitWarning", &arguments).map(drop)
}

/// Like [`emit_deprecation`], but a caller under `node_modules` gets it only with `--pending-deprecation`.
pub fn emit_application_deprecation(cx: &mut Context, code: &str, message: &str) -> JsResult<()> {
    let is_silent = is_reported(cx, code)
        || crate::stack::is_called_from_package(cx)
            && !cx.get_extension::<State>().warnings.borrow().pending_deprecation;
    if is_silent { Ok(()) } else { emit_deprecation(cx, code, message) }
}

pub const INTERNAL: &[Prop] = &[
    function!("isWarningDisabled", 2, |cx, args| {
        let names = [args.get(0), args.get(1)].map(|name| name.to_display_string(cx));
        let state = cx.get_extension::<State>();
        let warnings = state.warnings.borrow();
        warnings.is_silent || names.iter().any(|name| warnings.disabled.contains(name))
    }),
    function!("getWarningFile", 0, |cx, _| {
        let file = cx.get_extension::<State>().warnings.borrow().output_file.clone();
        file.into_value(cx)
    }),
    // The arguments are the code, the message, and whether callers under `node_modules` are exempt.
    function!("emitDeprecation", 3, |cx, args| {
        let code = args.get(0).coerce_to_string(cx)?;
        let message = args.get(1).coerce_to_string(cx)?;
        let emit = if args.get(2).to_boolean() { emit_application_deprecation } else { emit_deprecation };
        emit(cx, &code, &message)?
    }),
];
