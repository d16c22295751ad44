//! Stack traces as Node's programs expect them: `Error.prepareStackTrace` and its call sites, and source maps.

use crate::native::errors::CODED_TO_STRING;
use crate::native::*;
use crate::source_map;
use std::cell::Cell;
use zipp_vm::Trace;
use zipp_vm::async_trace::AsyncFrame;
use zipp_vm::code::Code;
use zipp_vm::error::{ErrorData, SourcePosition, describe_frame, get_header, get_type_name};
use zipp_vm::function::NativeFunction;

/// `Error.prepareStackTrace` is running, so it is not called again.
#[derive(Default, Trace)]
struct PrepareStackTraceGuard(Cell<bool>);

pub fn format(cx: &mut Context, trace: Gc<Instance<ErrorData>>, subject: Obj) -> JsResult<Value> {
    let (constructor, preparing) = (cx.get_intrinsic(Intrinsic::Error), cx.get_extension::<PrepareStackTraceGuard>());
    let prepare = constructor.get(cx, "prepareStackTrace")?;
    if prepare.is_callable() && !preparing.0.replace(true) {
        let mut sites = ValueList::new();
        let async_sites = trace.iter_async_frames().filter_map(|frame| match frame {
            AsyncFrame::Await(code, pc) => Some(CallSite { code, pc, is_async: true }),
            AsyncFrame::Combinator(..) => None,
        });
        for site in trace.iter_frames().map(|(code, pc)| CallSite { code, pc, is_async: false }).chain(async_sites) {
            let site = CALL_SITE.create_instance(cx, site);
            sites.push(cx, site);
        }
        let arguments = [subject.into(), sites.into_value(cx)];
        let result = prepare.call(cx, constructor.into(), &arguments);
        preparing.0.set(false);
        return result;
    }
    let own = subject
        .materialize(cx)
        .get_own_named(cx, cx.keys.to_string)
        .and_then(|own| own.value.downcast::<NativeFunction>());
    let has_code = own.is_some_and(|native| std::ptr::eq(native.definition, &CODED_TO_STRING));
    let mut text = if has_code { Value::from(subject).coerce_to_string(cx)? } else { get_header(cx, subject)? };
    for (code, pc) in trace.iter_frames() {
        text += "\n    at ";
        text += &format_frame(cx, code, pc);
    }
    for frame in trace.iter_async_frames() {
        text += "\n    at async ";
        text += &match frame {
            AsyncFrame::Await(code, pc) => format_frame(cx, code, pc),
            AsyncFrame::Combinator(name, index) => format!("{} (index {index})", name.to_utf8(cx)),
        };
    }
    decode_utf8(cx, text.as_bytes()).map(Value::from)
}

pub const INTERNAL: &[Prop] = &[
    // Returns the `file:line:column` to which a source map maps a call site.
    function!("getOriginalLocation", 1, |cx, args| {
        let position = args.get(0).require_instance::<CallSite>(cx)?.get_position();
        source_map::original(cx, &position)
    }),
];

fn format_frame(cx: &mut Context, code: Gc<Code>, pc: u32) -> String {
    let position = SourcePosition::from_pc(code, pc);
    describe_frame(code, &source_map::original(cx, &position).unwrap_or_else(|| position.to_string()))
}

pub fn is_builtin(code: Gc<Code>) -> bool {
    code.is_self_hosted() || code.shared.source.name.starts_with("node:")
}

/// Returns the position in the innermost frame of the program's own.
fn find_caller(cx: &mut Context) -> Option<SourcePosition> {
    let mut found = None;
    cx.walk_frames(&mut |code, pc| {
        found = (!is_builtin(code)).then(|| SourcePosition::from_pc(code, pc));
        found.is_none()
    });
    found
}

pub fn is_called_from_package(cx: &mut Context) -> bool {
    find_caller(cx).is_some_and(|caller| caller.source.name.split(['/', '\\']).any(|name| name == "node_modules"))
}

/// The text from the call that the program is making to the end of its line.
pub fn get_calling_line(cx: &mut Context) -> Option<String> {
    let SourcePosition { source, offset } = find_caller(cx)?;
    let text = source.text();
    let start = text[..offset as usize]
        .iter()
        .rposition(|&byte| !(byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._$".contains(&byte)))
        .map_or(0, |at| at + 1);
    let line = text[start..].split(|byte| b"\r\n".contains(byte)).next()?;
    Some(String::from_utf8_lossy(&line[..line.len().min(1000)]).into_owned())
}

#[derive(Trace)]
struct CallSite {
    code: Gc<Code>,
    pc: u32,
    is_async: bool,
}

impl Data for CallSite {
    const NAME: &'static str = "CallSite";
}

impl CallSite {
    fn get_position(&self) -> SourcePosition {
        SourcePosition::from_pc(self.code, self.pc)
    }

    fn get_location(&self) -> zipp_syntax::Location {
        self.code.shared.source.get_location(self.get_position().offset)
    }

    fn get_start_location(&self) -> zipp_syntax::Location {
        self.code.shared.source.get_location(self.code.shared.text.start)
    }

    fn is_eval(&self) -> bool {
        matches!(&*self.code.shared.source.name, "<eval>" | "<function>")
    }

    fn get_file_name(&self) -> Option<String> {
        (!self.is_eval()).then(|| self.code.shared.source.name.clone())
    }
}

macro_rules! call_site_methods {
    ($($name:literal => |$site:pat_param| $value:expr,)*) => {
        static CALL_SITE: Class = Class::without_constructor("CallSite", &[&[$(function!($name, 0, |cx, this, _| {
            let $site = this.require_instance::<CallSite>(cx)?;
            $value
        })),*]]);
    };
}

// A trace keeps neither receivers nor functions, so each frame withholds them, as V8's do in strict code.
call_site_methods! {
    "getFileName" => |site| site.get_file_name(),
    "getScriptNameOrSourceURL" => |site| site.get_file_name(),
    "getLineNumber" => |site| site.get_location().line,
    "getColumnNumber" => |site| site.get_location().column,
    "getEnclosingLineNumber" => |site| site.get_start_location().line,
    "getEnclosingColumnNumber" => |site| site.get_start_location().column,
    "getPosition" => |site| site.get_position().offset,
    "getFunctionName" => |site| NameOrNull(site.code.get_name().into_owned()),
    "getEvalOrigin" => |site| site.is_eval().then_some("eval at <anonymous>"),
    "getMethodName" => |site| NameOrNull(get_type_name(site.code).map(|_| site.code.get_name().into_owned()).unwrap_or_default()),
    "getTypeName" => |site| NameOrNull(get_type_name(site.code).unwrap_or_default()),
    "getPromiseIndex" => |_| Value::NULL,
    "getThis" => |_| (),
    "getFunction" => |_| (),
    "isEval" => |site| site.is_eval(),
    "isConstructor" => |site| site.code.kind.is_class_constructor(),
    "isToplevel" => |site| !site.code.kind.is_class_constructor() && get_type_name(site.code).is_none(),
    "isNative" => |_| false,
    "isAsync" => |site| site.is_async,
    "isPromiseAll" => |_| false,
    "toString" => |site| format!("{}{}", if site.is_async { "async " } else { "" }, describe_frame(site.code, &site.get_position().to_string())),
}

struct NameOrNull(String);

impl IntoValue for NameOrNull {
    fn into_value(self, cx: &mut Context) -> Value {
        if self.0.is_empty() { Value::NULL } else { self.0.into_value(cx) }
    }
}
