//! `$262.agent`. Each agent is an engine on a thread of its own.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use zipp_syntax::Source;
use zipp_vm::object::typed::{Buffer, SharedMemory};
use zipp_vm::*;

pub(crate) const METHODS: &[Prop] = &[
    Prop::method("start", 1, start),
    Prop::method("broadcast", 2, broadcast),
    Prop::method("receiveBroadcast", 1, receive_broadcast),
    Prop::method("report", 1, |cx, _, args| {
        let text = args.get(0).to_string(cx)?.to_wtf8(cx);
        lock_reports().push_back(text);
        Ok(Value::UNDEFINED)
    }),
    Prop::method("getReport", 0, |cx, _, _| {
        Ok(lock_reports().pop_front().map_or(Value::NULL, |text| Str::from_wtf8(cx, &text).into()))
    }),
    Prop::method("sleep", 1, |cx, _, args| {
        std::thread::sleep(Duration::from_millis(args.get(0).to_number(cx)? as u64));
        Ok(Value::UNDEFINED)
    }),
    Prop::method("monotonicNow", 0, |_, _, _| {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        Ok(Value::from_number(ORIGIN.elapsed().as_secs_f64() * 1000.0))
    }),
    // An agent ends by itself, once it has nothing left to do.
    Prop::method("leaving", 0, |_, _, _| Ok(Value::UNDEFINED)),
];

#[derive(Clone)]
struct Message {
    memory: Arc<SharedMemory>,
    max_length: Option<usize>,
    /// An int32, or a BigInt.
    number: Result<i32, i64>,
}

/// The channels hold nothing, so a broadcast waits until each agent has taken it.
#[derive(Default, Trace)]
struct Channels {
    children: RefCell<Vec<SyncSender<Message>>>,
    parent: RefCell<Option<Receiver<Message>>>,
}

fn lock_reports() -> MutexGuard<'static, VecDeque<Vec<u8>>> {
    static REPORTS: Mutex<VecDeque<Vec<u8>>> = Mutex::new(VecDeque::new());
    crate::lock(&REPORTS)
}

fn start(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let (text, options, (sender, receiver)) =
        (args.get(0).to_string(cx)?.to_wtf8(cx), Options { can_block: true, ..cx.options.clone() }, sync_channel(0));
    let agent = move || {
        let Some(cx) = crate::new_engine(options, true).map(Box::leak) else { return };
        cx.get_extension::<Channels>().parent.replace(Some(receiver));
        let started = crate::loader::source::run_script(cx, &Source::from_wtf8("<agent>", text, Default::default()));
        let result = crate::program::run_to_completion(cx, started.map(|_| None));
        cx.get_extension::<Channels>().parent.take();
        crate::shut_down(cx, result);
    };
    let spawned = std::thread::Builder::new().stack_size(crate::THREAD_STACK_SIZE).spawn(agent);
    spawned.map_err(|error| cx.throw_range_error(&format!("Cannot start an agent: {error}")))?;
    cx.get_extension::<Channels>().children.borrow_mut().push(sender);
    Ok(Value::UNDEFINED)
}

fn broadcast(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let buffer = args.get(0).require_instance::<Buffer>(cx)?;
    let handle =
        buffer.get_shared_memory().ok_or_else(|| cx.throw_type_mismatch("SharedArrayBuffer", args.get(0), None))?;
    let number = match args.get(1).downcast::<BigInt>() {
        Some(big) => Err(big.get_low_bits() as i64),
        None => Ok(args.get(1).to_int32(cx)?),
    };
    let message = Message { memory: handle.0.clone(), max_length: buffer.max_length, number };
    cx.get_extension::<Channels>().children.borrow_mut().retain(|child| child.send(message.clone()).is_ok());
    Ok(Value::UNDEFINED)
}

fn receive_broadcast(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let message = cx.get_extension::<Channels>().parent.borrow().as_ref().and_then(|parent| parent.recv().ok());
    let Message { memory, max_length, number } =
        message.ok_or_else(|| cx.throw_type_error("There is no agent to receive from"))?;
    let (prototype, buffer) =
        (cx.get_intrinsic(Intrinsic::SharedArrayBufferPrototype), Buffer::from_shared_memory(cx, memory, max_length));
    let buffer = Instance::new(cx, prototype, buffer);
    let number = number.map_or_else(|big| BigInt::create(cx, big), Value::from);
    args.get(0).call(cx, Value::UNDEFINED, &[buffer.into(), number])
}
