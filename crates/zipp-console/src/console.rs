//! The global `console`, and the `Console` class that makes others over a program's own streams.

use crate::format::{format_with, to_string};
use crate::layout::indent_lines;
use crate::{InspectOptions, inspect};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use zipp_os::Instant;
use zipp_vm::cell::Foreign;
use zipp_vm::*;

pub const GLOBALS: &[Prop] = &[Prop::lazy("console", |cx| create_console(cx).into())];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Error,
}

/// The output destination of the global console.
pub struct Sink {
    pub write: fn(&mut Context, Stream, &str) -> JsResult<()>,
    pub has_colors: fn(Stream) -> bool,
    pub warn: fn(&mut Context, &str) -> JsResult<()>,
}

#[derive(Default, Trace)]
struct State {
    /// The two streams and the options that the program has chosen. A stream that is `undefined` is the sink's.
    custom: [Cell<Value>; 3],
    indent: Cell<usize>,
    counts: RefCell<HashMap<String, u64>>,
    timers: RefCell<HashMap<String, Instant>>,
}

#[derive(Default, Trace)]
struct Global {
    sink: Cell<Option<&'static Sink>>,
    host: Cell<Option<Host>>,
    publisher: Cell<Option<Obj>>,
    object: Cell<Option<Obj>>,
    state: State,
}

/// Calls a function of a host that has streams. Without one, `Console` cannot be constructed.
///
/// - `parseOptions(...arguments)` validates those of `Console`, and returns the two streams and the options.
/// - `getInspectOptions(options, stream)` returns the overrides for a stream.
/// - `getStream(index)` returns a stream of the global console.
/// - `write(stream, text, options)`, `clear(stream)` and `checkColumns(columns)`.
pub type Host = fn(&mut Context, name: &str, arguments: &[Value]) -> JsResult<Value>;

pub fn set_host(cx: &mut Context, host: Host) {
    cx.get_extension::<Global>().host.set(Some(host));
}

/// `publisher` receives the name and the arguments of each call that prints values, and returns the values to print.
pub fn set_publisher(cx: &mut Context, publisher: Option<Obj>) {
    cx.get_extension::<Global>().publisher.set(publisher);
}

fn call_host(cx: &mut Context, name: &str, arguments: &[Value]) -> JsResult<Value> {
    cx.get_extension::<Global>().host.get().map_or(Ok(Value::UNDEFINED), |host| host(cx, name, arguments))
}

pub fn set_sink(cx: &mut Context, sink: &'static Sink) {
    cx.get_extension::<Global>().sink.set(Some(sink));
}

/// One call of a method.
struct Call<'a> {
    state: &'a State,
    sink: Option<&'static Sink>,
    args: Args<'a>,
}

impl Call<'_> {
    fn with(cx: &mut Context, args: Args, run: fn(&mut Context, &Call) -> JsResult<()>) -> JsResult<Value> {
        let (global, own) = (cx.get_extension::<Global>(), args.get_captured(0).downcast::<Foreign<State>>());
        let state = own.as_ref().map_or(&global.state, |own| own);
        run(cx, &Call { state, sink: global.sink.get(), args }).map(|()| Value::UNDEFINED)
    }

    fn get_custom_stream(&self, stream: Stream) -> Option<Value> {
        Some(self.state.custom[stream as usize].get()).filter(|stream| stream.is_object())
    }

    fn get_options(&self, cx: &mut Context, stream: Stream) -> JsResult<InspectOptions> {
        let mut options = InspectOptions::get_current(cx)?;
        let Some(custom) = self.get_custom_stream(stream) else {
            options.colors |= self.sink.is_some_and(|sink| (sink.has_colors)(stream));
            return Ok(options);
        };
        let overrides = call_host(cx, "getInspectOptions", &[self.state.custom[2].get(), custom])?;
        options.with_overrides(cx, overrides)
    }

    fn write(&self, cx: &mut Context, stream: Stream, text: &str) -> JsResult<()> {
        let Some(custom) = self.get_custom_stream(stream) else {
            return self.sink.map_or(Ok(()), |sink| (sink.write)(cx, stream, text));
        };
        let text = to_string(cx, text)?;
        call_host(cx, "write", &[custom, text, self.state.custom[2].get()]).map(drop)
    }

    /// Like [`Call::print`], but the publisher sees the arguments first.
    fn publish(&self, cx: &mut Context, name: &str, stream: Stream) -> JsResult<()> {
        let Some(publisher) = cx.get_extension::<Global>().publisher.get() else { return self.print(cx, stream) };
        let arguments = [cx.new_string(name).into(), object::Array::from_values(cx, &self.args).into()];
        let values = Value::from(publisher).call(cx, Value::UNDEFINED, &arguments)?.to_list(cx)?;
        self.format(cx, stream, &values).and_then(|text| self.write_line(cx, stream, text))
    }

    fn write_line(&self, cx: &mut Context, stream: Stream, mut text: String) -> JsResult<()> {
        if let indent @ 1.. = self.state.indent.get() {
            text = " ".repeat(indent) + &indent_lines(&text, indent);
        }
        text.push('\n');
        self.write(cx, stream, &text)
    }

    fn format(&self, cx: &mut Context, stream: Stream, values: &[Value]) -> JsResult<String> {
        format_with(cx, values, &|cx| self.get_options(cx, stream))
    }

    fn print(&self, cx: &mut Context, stream: Stream) -> JsResult<()> {
        self.format(cx, stream, &self.args).and_then(|text| self.write_line(cx, stream, text))
    }

    fn get_label(&self, cx: &mut Context) -> JsResult<String> {
        Ok(if self.args.get(0).is_undefined() { "default".into() } else { self.args.get(0).to_string(cx)?.to_utf8(cx) })
    }

    fn warn(&self, cx: &mut Context, message: String) -> JsResult<()> {
        self.sink.map_or(Ok(()), |sink| (sink.warn)(cx, &message))
    }

    fn get_group_width(&self, cx: &mut Context) -> JsResult<usize> {
        let width =
            self.state.custom[2].get().as_object().map(|options| options.get(cx, "groupIndentation")).transpose()?;
        Ok(width.and_then(Value::as_int).map_or(2, |width| width.clamp(0, 1000) as usize))
    }
}

fn group(cx: &mut Context, call: &Call) -> JsResult<()> {
    if !call.args.is_empty() {
        call.print(cx, Stream::Out)?;
    }
    call.get_group_width(cx).map(|width| call.state.indent.update(|indent| indent + width))
}

fn report_time(cx: &mut Context, call: &Call, method: &str, extra: &[Value]) -> JsResult<()> {
    let label = call.get_label(cx)?;
    let Some(seconds) = call.state.timers.borrow().get(&label).map(|start| start.elapsed().as_secs_f64()) else {
        return call.warn(cx, format!("No such label '{label}' for console.{method}()"));
    };
    let (minutes, rest) = ((seconds / 60.0) as u64, seconds % 60.0);
    let time = match minutes {
        0 if seconds < 1.0 => format!("{}ms", (seconds * 1e6).round() / 1e3),
        0 => format!("{seconds:.3}s"),
        1..60 => format!("{minutes}:{rest:06.3} (m:ss.mmm)"),
        _ => format!("{}:{:02}:{rest:06.3} (h:mm:ss.mmm)", minutes / 60, minutes % 60),
    };
    let extra = call.format(cx, Stream::Out, extra)?;
    call.write_line(cx, Stream::Out, format!("{label}: {time}{}{extra}", if extra.is_empty() { "" } else { " " }))
}

macro_rules! methods {
    ($($name:literal => $run:expr,)*) => {
        const METHODS: &[Prop] = &[$(Prop::method($name, 0, |cx, _, args| Call::with(cx, args, $run)).with_attributes(Attributes::DEFAULT)),*];
    };
}

methods! {
    "log" => |cx, call| call.publish(cx, "log", Stream::Out),
    "info" => |cx, call| call.publish(cx, "info", Stream::Out),
    "debug" => |cx, call| call.publish(cx, "debug", Stream::Out),
    "warn" => |cx, call| call.publish(cx, "warn", Stream::Error),
    "error" => |cx, call| call.publish(cx, "error", Stream::Error),
    "dir" => dir,
    "time" => time,
    "timeEnd" => time_end,
    "timeLog" => |cx, call| report_time(cx, call, "timeLog", call.args.get_rest(1)),
    "trace" => trace,
    "assert" => assert,
    "clear" => clear,
    "count" => count,
    "countReset" => count_reset,
    "group" => group,
    "groupEnd" => group_end,
    "table" => table,
    "dirxml" => |cx, call| call.print(cx, Stream::Out),
    "groupCollapsed" => group,
    // These three speak only to an attached inspector.
    "profile" => |_, _| Ok(()),
    "profileEnd" => |_, _| Ok(()),
    "timeStamp" => |_, _| Ok(()),
}

fn dir(cx: &mut Context, call: &Call) -> JsResult<()> {
    let options = InspectOptions { custom_inspect: false, ..call.get_options(cx, Stream::Out)? }
        .with_overrides(cx, call.args.get(1))?;
    inspect(cx, call.args.get(0), options).and_then(|text| call.write_line(cx, Stream::Out, text))
}

fn time(cx: &mut Context, call: &Call) -> JsResult<()> {
    let label = call.get_label(cx)?;
    if call.state.timers.borrow().contains_key(&label) {
        return call.warn(cx, format!("Label '{label}' already exists for console.time()"));
    }
    call.state.timers.borrow_mut().insert(label, Instant::now());
    Ok(())
}

fn time_end(cx: &mut Context, call: &Call) -> JsResult<()> {
    report_time(cx, call, "timeEnd", &[])?;
    call.get_label(cx).map(|label| _ = call.state.timers.borrow_mut().remove(&label))
}

fn trace(cx: &mut Context, call: &Call) -> JsResult<()> {
    let message = call.format(cx, Stream::Error, &call.args)?;
    let (error, name) = (cx.new_error(Intrinsic::ErrorPrototype, &message), cx.new_string("Trace"));
    error.init(cx, cx.keys.name, name, Attributes::HIDDEN);
    let stack = error.get(cx, cx.keys.stack)?.to_display_string(cx);
    call.write_line(cx, Stream::Error, stack)
}

fn assert(cx: &mut Context, call: &Call) -> JsResult<()> {
    if call.args.get(0).to_boolean() {
        return Ok(());
    }
    let gap = if call.args.get(1).is_string() {
        ": "
    } else if call.args.len() > 1 {
        " "
    } else {
        ""
    };
    let message = call.format(cx, Stream::Error, call.args.get_rest(1))?;
    call.write_line(cx, Stream::Error, format!("Assertion failed{gap}{message}"))
}

fn clear(cx: &mut Context, call: &Call) -> JsResult<()> {
    call_host(cx, "clear", &[call.state.custom[Stream::Out as usize].get()]).map(drop)
}

fn count(cx: &mut Context, call: &Call) -> JsResult<()> {
    let label = call.get_label(cx)?;
    let count = *call.state.counts.borrow_mut().entry(label.clone()).and_modify(|count| *count += 1).or_insert(1);
    call.write_line(cx, Stream::Out, format!("{label}: {count}"))
}

fn count_reset(cx: &mut Context, call: &Call) -> JsResult<()> {
    let label = call.get_label(cx)?;
    let existed = call.state.counts.borrow_mut().remove(&label).is_some();
    if existed { Ok(()) } else { call.warn(cx, format!("Count for '{label}' does not exist")) }
}

fn group_end(cx: &mut Context, call: &Call) -> JsResult<()> {
    call.get_group_width(cx).map(|width| call.state.indent.update(|indent| indent.saturating_sub(width)))
}

fn table(cx: &mut Context, call: &Call) -> JsResult<()> {
    if !call.args.get(1).is_undefined() {
        call_host(cx, "checkColumns", &[call.args.get(1)])?;
    }
    let Some(data) = call.args.get(0).as_object().filter(|_| !call.args.get(0).is_callable()) else {
        return call
            .format(cx, Stream::Out, &[call.args.get(0)])
            .and_then(|text| call.write_line(cx, Stream::Out, text));
    };
    let options = call.get_options(cx, Stream::Out)?;
    crate::table::render(cx, data, call.args.get(1), options).and_then(|text| call.write_line(cx, Stream::Out, text))
}

/// The global console.
pub fn create_console(cx: &mut Context) -> Obj {
    macro_rules! stream_accessor {
        ($name:literal, $stream:expr) => {
            Prop::accessor(
                $name,
                |cx, _, _| match cx.get_extension::<Global>().state.custom[$stream as usize].get() {
                    Value::UNDEFINED => call_host(cx, "getStream", &[($stream as i32).into()]),
                    stream => Ok(stream),
                },
                |cx, _, args| {
                    cx.get_extension::<Global>().state.custom[$stream as usize].set(args.get(0));
                    Ok(Value::UNDEFINED)
                },
            )
        };
    }
    const PROPERTIES: &[Prop] = &[
        Prop::lazy("Console", create_console_class).with_attributes(Attributes::DEFAULT),
        stream_accessor!("_stdout", Stream::Out),
        stream_accessor!("_stderr", Stream::Error),
        Prop::tag("console"),
    ];
    let global = cx.get_extension::<Global>();
    global.object.get().unwrap_or_else(|| {
        let object = Obj::new_plain(cx, 0);
        object.define_all(cx, &[METHODS, PROPERTIES]);
        global.object.set(Some(object));
        object
    })
}

fn create_console_class(cx: &mut Context) -> Value {
    static CONSOLE: NativeFn = NativeFn::new_constructor("Console", 1, construct);
    let (class, prototype) = (CONSOLE.instantiate(cx, Default::default()), Obj::new_plain(cx, 2));
    class.init(cx, cx.keys.prototype, prototype, Attributes::WRITABLE);
    const STATICS: &[Prop] = &[Prop::method("[Symbol.hasInstance]", 1, |cx, class, args| {
        let Some(object) = args.get(0).as_object() else { return Ok(Value::FALSE) };
        let global = create_console(cx);
        let prototype = class.get(cx, cx.keys.prototype)?.to_object(cx)?;
        Ok((object == global && global.get(cx, "Console")? == class || object.inherits_from(cx, prototype)?).into())
    })];
    class.define_all(cx, &[STATICS]);
    prototype.init(cx, cx.keys.constructor, class, Attributes::HIDDEN);
    class.into()
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let parsed = call_host(cx, "parseOptions", &args)?;
    let parsed = parsed.as_object().ok_or_else(|| cx.throw_type_error("Console needs a host that has streams"))?;
    let [out, errors, options] = [parsed.get(cx, 0)?, parsed.get(cx, 1)?, parsed.get(cx, 2)?];
    let custom = [out, errors, options].map(Cell::new);
    let prototype = args
        .get_new_target()
        .unwrap_or(args.get_callee())
        .get_prototype_from_constructor(cx, Intrinsic::ObjectPrototype)?;
    let (state, object) = (Foreign::new(cx, State { custom, ..State::default() }), Obj::create(cx, Some(prototype)));
    object.init(cx, "_stdout", out, Attributes::HIDDEN);
    object.init(cx, "_stderr", errors, Attributes::HIDDEN);
    for definition in METHODS.iter().filter_map(Prop::as_method) {
        let (method, key) =
            (definition.instantiate(cx, [state.into(), Value::UNDEFINED]), definition.name.into_key(cx));
        if prototype.has_property(cx, key)? {
            // A subclass's own method is bound to the instance, as the others are.
            let bound = prototype.get(cx, key)?.invoke(cx, "bind", &[object.into()])?;
            object.init(cx, key, bound, Attributes::DEFAULT);
        } else {
            object.init(cx, key, method, Attributes::DEFAULT);
        }
    }
    Ok(object.into())
}
