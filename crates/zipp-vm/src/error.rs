//! Throwing, error objects and their stack traces.

use crate::code::Code;
use crate::store::BackingStore;
use crate::*;
use std::fmt::Write;
use std::rc::Rc;
use zipp_syntax::ast::{FunctionKind, MethodKind};
use zipp_syntax::{ErrorKind, Source, SyntaxError};

const DEFAULT_TRACE_LIMIT: usize = 10;

/// The internal slots of an error object.
#[derive(Trace)]
pub struct ErrorData {
    /// Empty until it is read.
    pub(crate) stack: Slot<Value>,
    /// Each frame's code and pc, and then optionally `null` and the async frames.
    trace: Slot<Option<BackingStore>>,
}

impl Data for ErrorData {
    const NAME: &'static str = "Error";
}

/// A position in a source.
#[derive(Clone, Trace)]
pub struct SourcePosition {
    pub source: Rc<Source>,
    pub offset: u32,
}

impl SourcePosition {
    pub fn from_pc(code: Gc<Code>, pc: u32) -> Self {
        SourcePosition { source: code.shared.source.clone(), offset: code.get_linked().bytecode.positions[pc as usize] }
    }
}

impl std::fmt::Display for SourcePosition {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let at = self.source.get_location(self.offset);
        write!(out, "{}:{}:{}", self.source.name, at.line, at.column)
    }
}

/// The last value that was thrown, and where. A rethrow does not change the position.
#[derive(Default, Trace)]
struct LastThrow(std::cell::RefCell<Option<ThrowRecord>>);

#[derive(Clone, Trace)]
struct ThrowRecord {
    /// The bits of the thrown value, which are only compared.
    value_bits: u64,
    position: SourcePosition,
}

impl ErrorData {
    /// An error with no message and no stack trace yet.
    pub fn create(cx: &mut Context, prototype: Obj) -> Gc<Instance<ErrorData>> {
        let root = Instance::<ErrorData>::get_shape(cx, CellKind::Instance, Some(prototype));
        let shape = shape::Shape::get_or_add_transition(
            cx,
            root,
            cx.keys.stack,
            Attributes::HIDDEN | Attributes::VIRTUAL,
            Value::UNDEFINED,
        );
        Instance::with_shape(cx, shape, ErrorData { stack: Slot::new(Value::EMPTY), trace: Slot::new(None) })
    }

    /// Records the running frames below the first that runs `skip_to`.
    pub fn capture_stack_trace(cx: &mut Context, error: Gc<Instance<ErrorData>>, skip_to: Option<Gc<Code>>) {
        let mut list = ValueList::new();
        let limit = cx.realm.get_existing_intrinsic(Intrinsic::Error).map_or(DEFAULT_TRACE_LIMIT, |constructor| {
            let key = "stackTraceLimit".into_key(cx);
            constructor.get_own_named(cx, key).and_then(|limit| limit.value.as_number()).unwrap_or(0.0) as usize
        });
        // The frames keep their code alive.
        let mut frames = smallvec::SmallVec::<_, DEFAULT_TRACE_LIMIT>::new();
        let mut skipping = skip_to;
        cx.walk_frames(&mut |code, pc| {
            if skipping.is_none() && frames.len() < limit && !code.is_self_hosted() {
                frames.push((code, pc));
            }
            skipping = skipping.filter(|&target| target != code);
            frames.len() < limit
        });
        for (code, pc) in frames {
            list.push(cx, code);
            list.push(cx, pc);
        }
        if skipping.is_none() && list.len() / 2 < limit && cx.jobs.resumed_promise.is_object() {
            let max_count = limit - list.len() / 2;
            list.push(cx, Value::NULL);
            crate::async_trace::append_frames(cx, &mut list, max_count);
        }
        error.trace.set(error, Some(list.into_store(cx)));
        error.stack.set(error, Value::EMPTY);
    }

    pub fn iter_frames(&self) -> impl Iterator<Item = (Gc<Code>, u32)> + use<> {
        let trace = self.trace.get();
        (0..)
            .step_by(2)
            .map_while(move |at| Some((trace?.try_get(at)?.downcast()?, trace?.get(at + 1).as_int()? as u32)))
    }

    pub fn iter_async_frames(&self) -> impl Iterator<Item = crate::async_trace::AsyncFrame> + use<> {
        let trace = self.trace.get();
        (2 * self.iter_frames().count() + 1..).step_by(2).map_while(move |index| {
            let store = trace.filter(|store| index + 1 < store.get_capacity())?;
            crate::async_trace::AsyncFrame::from_values(store.get(index), store.get(index + 1))
        })
    }

    /// The value of `stack`, without running user code.
    pub fn get_stack(cx: &mut Context, error: Gc<Instance<ErrorData>>) -> Value {
        if error.is_unformatted() {
            let [name, message] = [cx.keys.name, cx.keys.message]
                .map(|key| Some(Obj::from(error).peek_property(cx, key)?.value.as_string()?.to_utf8(cx)));
            let text = error.format_trace(cx, format_header(name, message));
            error.stack.set(error, text.into());
        }
        error.stack.get().to_option().unwrap_or_default()
    }

    fn is_unformatted(&self) -> bool {
        self.stack.get().is_empty() && self.trace.get().is_some()
    }

    pub fn set_stack(error: Gc<Instance<ErrorData>>, stack: Value) {
        error.stack.set(error, stack);
    }

    /// The value of `stack` as a script reads it. The first read formats the trace for `receiver`.
    pub fn read_stack(cx: &mut Context, error: Gc<Instance<ErrorData>>, receiver: Obj) -> JsResult<Value> {
        if error.is_unformatted() {
            // The value that a reentrant read returns.
            error.stack.set(error, Value::UNDEFINED);
            let formatter = cx.get_extension::<Formatter>().0.get();
            let stack = match formatter {
                Some(format) => format(cx, error, receiver),
                None => get_header(cx, receiver).map(|heading| error.format_trace(cx, heading).into()),
            };
            error.stack.set(error, stack.inspect_err(|_| error.stack.set(error, Value::EMPTY))?);
        }
        Ok(error.stack.get().to_option().unwrap_or_default())
    }

    /// The trace in V8's format.
    pub fn format_trace(&self, cx: &mut Context, mut text: String) -> Str {
        for (code, pc) in self.iter_frames() {
            let _ = write!(text, "\n    at {}", describe_frame(code, &SourcePosition::from_pc(code, pc).to_string()));
        }
        cx.new_string(&text[..text.floor_char_boundary(string::MAX_LENGTH)])
    }
}

/// Makes the value of `stack` from a trace and the object that it belongs to.
pub type StackFormatter = fn(&mut Context, Gc<Instance<ErrorData>>, Obj) -> JsResult<Value>;

#[derive(Default, Trace)]
struct Formatter(std::cell::Cell<Option<StackFormatter>>);

/// What V8 would call the receiver of a method, as far as the position of its definition tells.
pub fn get_type_name(code: Gc<Code>) -> Option<String> {
    let is_module_body = code.kind == FunctionKind::Plain && code.shared.info.parameters_start == 0;
    let class = code
        .shared
        .class
        .map(|name| String::from_utf8_lossy(code.shared.source.names.borrow().get_text(name)).into_owned());
    (is_module_body || code.kind == FunctionKind::Method(MethodKind::Method))
        .then(|| class.unwrap_or_else(|| "Object".into()))
}

/// A line of a trace, after its `at`.
pub fn describe_frame(code: Gc<Code>, location: &str) -> String {
    let name = code.get_name();
    let new = if code.kind.is_class_constructor() { "new " } else { "" };
    match get_type_name(code).filter(|_| !name.starts_with('#')) {
        Some(class) => format!("{class}.{} ({location})", if name.is_empty() { "<anonymous>" } else { &name }),
        None if name.is_empty() => location.into(),
        None => format!("{new}{name} ({location})"),
    }
}

fn format_header(name: Option<String>, message: Option<String>) -> String {
    let name = name.unwrap_or_else(|| "Error".into());
    let message = message.unwrap_or_default();
    if name.is_empty() || message.is_empty() { name + &message } else { format!("{name}: {message}") }
}

/// The first line of a trace.
pub fn get_header(cx: &mut Context, receiver: Obj) -> JsResult<String> {
    let mut text = |key| match receiver.get(cx, key)? {
        Value::UNDEFINED => Ok(None),
        value => value.to_string(cx).map(|text| Some(text.to_utf8(cx))),
    };
    Ok(format_header(text("name")?, text("message")?))
}

impl Context {
    pub fn set_stack_formatter(&mut self, formatter: StackFormatter) {
        self.get_extension::<Formatter>().0.set(Some(formatter));
    }

    pub fn throw(&mut self, value: impl Into<Value>) -> Abrupt {
        self.exception = value.into();
        Abrupt(())
    }

    /// Takes the value that was thrown. Fails if execution is terminating instead.
    pub fn catch(&mut self, abrupt: Abrupt) -> JsResult<Value> {
        if self.termination.is_some() { Err(abrupt) } else { Ok(std::mem::replace(&mut self.exception, Value::EMPTY)) }
    }

    /// Turns a throw into the inner `Err`, and lets a termination through.
    pub fn catch_completion<T>(&mut self, result: JsResult<T>) -> JsResult<Result<T, Value>> {
        result.map(Ok).or_else(|abrupt| self.catch(abrupt).map(Err))
    }

    pub(crate) fn record_throw(&mut self, value: Value, position: impl FnOnce() -> SourcePosition) {
        let last = self.get_extension::<LastThrow>();
        if last.0.borrow().as_ref().is_none_or(|last| last.value_bits != value.to_bits()) {
            last.0.replace(Some(ThrowRecord { value_bits: value.to_bits(), position: position() }));
        }
    }

    /// Where a value that has just been caught came from.
    pub fn get_throw_position(&mut self, thrown: Value) -> Option<SourcePosition> {
        let noted = self
            .get_extension::<LastThrow>()
            .0
            .borrow()
            .clone()
            .filter(|last| last.value_bits == thrown.to_bits())
            .map(|last| last.position);
        let created = thrown
            .as_instance::<ErrorData>()
            .and_then(|error| error.iter_frames().next())
            .map(|(code, pc)| SourcePosition::from_pc(code, pc));
        noted.or(created)
    }

    pub fn new_error(&mut self, prototype: Intrinsic, message: &str) -> Obj {
        let prototype = self.get_intrinsic(prototype);
        let message = self.new_string(&message[..message.floor_char_boundary(1 << 20)]);
        let error = ErrorData::create(self, prototype);
        Obj::from(error).init(self, self.keys.message, message, Attributes::HIDDEN);
        ErrorData::capture_stack_trace(self, error, None);
        error.into()
    }

    #[cold]
    pub fn throw_new(&mut self, prototype: Intrinsic, message: &str) -> Abrupt {
        let error = self.new_error(prototype, message);
        self.throw(error)
    }

    pub fn throw_type_error(&mut self, message: &str) -> Abrupt {
        self.throw_new(Intrinsic::TypeErrorPrototype, message)
    }

    pub fn throw_range_error(&mut self, message: &str) -> Abrupt {
        self.throw_new(Intrinsic::RangeErrorPrototype, message)
    }

    pub fn throw_reference_error(&mut self, message: &str) -> Abrupt {
        self.throw_new(Intrinsic::ReferenceErrorPrototype, message)
    }

    pub fn throw_syntax_error(&mut self, message: &str) -> Abrupt {
        self.throw_new(Intrinsic::SyntaxErrorPrototype, message)
    }

    /// "x is not a function", quoting the source if a site is passed.
    #[cold]
    pub fn throw_type_mismatch(&mut self, expected: &str, value: Value, site: Option<&cache::FeedbackSlot>) -> Abrupt {
        let shown = site.and_then(cache::FeedbackSlot::get_callee_text).unwrap_or_else(|| {
            if value.is_string() {
                format!("\"{}\"", value.to_display_string(self))
            } else {
                value.to_display_string(self)
            }
        });
        self.throw_type_error(&format!("{shown} is not a {expected}"))
    }

    pub fn throw_early_error(&mut self, error: &SyntaxError, source: &Rc<Source>) -> Abrupt {
        let abrupt = if error.kind == ErrorKind::Limit {
            self.throw_range_error(&error.message)
        } else {
            self.throw_syntax_error(&error.message)
        };
        let position = SourcePosition { source: source.clone(), offset: error.position };
        let record = ThrowRecord { value_bits: self.exception.to_bits(), position };
        self.get_extension::<LastThrow>().0.replace(Some(record));
        abrupt
    }
}
