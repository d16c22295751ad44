//! Starts the REPL, which is `js/repl.js`, and reads its input for it.

use crate::native::*;
use crate::{builtin, program};
use zipp_syntax::ast::StmtKind;
use zipp_syntax::scope::BODY;
use zipp_syntax::{Arena, Goal, Source};

pub const EXPORTS: &[Prop] =
    &[function!("outline", 1, |cx, args| args.get(0).coerce_to_string(cx).and_then(|text| analyze_input(cx, text))?)];

pub fn start(cx: &mut Context) -> program::Started {
    program::prepare_for_text(cx, "<repl>")?;
    builtin::require(cx, "internal/repl").map(|_| None)
}

/// The names that code with a top-level `await` declares, and the text before and of any expression that it ends with.
fn analyze_input(cx: &mut Context, text: String) -> JsResult<Obj> {
    let (arena, source) = (Arena::new(), Source::new("REPL", text.clone()));
    let parsed = zipp_syntax::parse(&arena, &source, Goal::Module, cx.get_compile_options().parse);
    let function = parsed.map_err(|error| cx.throw_early_error(&error, &source))?.function;
    let declared = function.scopes[BODY].bindings.iter().filter(|binding| !binding.name.is_internal());
    let names: Vec<_> = declared
        .map(|binding| String::from_utf8_lossy(source.names.borrow().get_text(binding.name)).into_owned())
        .collect();
    let last = function.body.iter().rfind(|statement| !matches!(statement.kind, StmtKind::Empty));
    let start =
        last.filter(|last| matches!(last.kind, StmtKind::Expr(_))).map_or(text.len(), |last| last.position as usize);
    Ok(object!(cx, "names" => create_array(cx, names), "before" => &text[..start], "last" => &text[start..]))
}
