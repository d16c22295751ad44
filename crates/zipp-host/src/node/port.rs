//! Channels between threads, for `js/ports.js`.

use super::clone::Message;
use crate::builtin;
use crate::event_loop::waiters::{TaskSender, Waiter, WaiterRef};
use crate::lock;
use crate::native::*;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

/// The hidden property of a `MessagePort` that holds its [`Port`].
const HANDLE: &str = "_port";

#[derive(Default)]
struct Inbox {
    messages: VecDeque<Message>,
    /// The total size of `messages`.
    byte_count: usize,
    is_closed: bool,
    /// Receives one notification after each call of `await`.
    reader: Option<TaskSender>,
    is_notified: bool,
}

impl Inbox {
    /// The queue is outside the heap, and may be as large as the limit of the sender's heap.
    fn push(&mut self, cx: &mut Context, message: Message) -> JsResult<()> {
        self.byte_count += message.get_byte_count();
        self.messages.push_back(message);
        self.notify_reader();
        if self.byte_count > cx.options.max_heap { Err(cx.terminate(Termination::HeapLimit)) } else { Ok(()) }
    }

    fn pop(&mut self) -> Option<Message> {
        self.messages.pop_front().inspect(|message| self.byte_count -= message.get_byte_count())
    }

    fn notify_reader(&mut self) {
        if let Some(reader) =
            self.reader.as_ref().filter(|_| !self.is_notified && (self.is_closed || !self.messages.is_empty()))
        {
            reader.post_task(deliver_messages);
            self.is_notified = true;
        }
    }
}

/// Calls the port's callback, and then the microtasks, until it returns false or other events are due their turn.
fn deliver_messages(cx: &mut Context, waiter: WaiterRef) -> JsResult<()> {
    const MAX_BATCH_LENGTH: usize = 1000;
    let async_context = *cx.get_async_context();
    for _ in 0..MAX_BATCH_LENGTH {
        *cx.get_async_context() = async_context;
        match waiter.payload.call(cx, waiter.into(), &[]) {
            Ok(has_delivered) if !has_delivered.to_boolean() => return Ok(()),
            result => crate::event_loop::drain_microtasks(cx, result.map(drop))?,
        }
    }
    waiter.get_task_sender(cx).map(|sender| sender.post_task(deliver_messages))
}

/// One end of a channel: its own inbox and the other's. Dropping it closes the channel.
pub struct Endpoint([Arc<Mutex<Inbox>>; 2]);

impl Endpoint {
    fn create_pair() -> [Endpoint; 2] {
        let [one, other]: [Arc<Mutex<Inbox>>; 2] = Default::default();
        [Endpoint([one.clone(), other.clone()]), Endpoint([other, one])]
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        let mut other = lock(&self.0[1]);
        other.is_closed = true;
        other.notify_reader();
    }
}

#[derive(Trace)]
pub struct Port {
    /// `None` once it is closed or transferred.
    endpoint: RefCell<Option<Endpoint>>,
    waiter: Slot<Option<WaiterRef>>,
}

impl Data for Port {
    const NAME: &'static str = "MessagePort";
}

impl Port {
    /// A `MessagePort`.
    pub fn wrap(cx: &mut Context, end: Endpoint) -> JsResult<Obj> {
        let port = PORT.create_instance(cx, Port { endpoint: Some(end).into(), waiter: Slot::new(None) });
        builtin::get_export(cx, "internal/ports", "wrap")?.call(cx, Value::UNDEFINED, &[port.into()])?.to_object(cx)
    }

    pub fn from_value(cx: &mut Context, object: Obj) -> Option<Gc<Instance<Port>>> {
        let is_plain = object.get_stored_prototype() == cx.realm.get_existing_intrinsic(Intrinsic::ObjectPrototype);
        let key = (!is_plain && object.as_array().is_none()).then(|| HANDLE.into_key(cx))?;
        object.materialize(cx).get_own_named(cx, key)?.value.as_instance()
    }

    pub fn is_detached(&self) -> bool {
        self.endpoint.borrow().is_none()
    }

    pub fn take(&self, cx: &mut Context) -> Option<Endpoint> {
        self.waiter.get().inspect(|waiter| waiter.close(cx));
        self.endpoint.take().inspect(|end| lock(&end.0[0]).reader = None)
    }
}

static PORT: Class = Class::without_constructor(
    "Port",
    &[&[
        function!("post", 2, |cx, this, args| {
            let (port, message) = (this.require_instance::<Port>(cx)?, Message::write(cx, args.get(0), args.get(1))?);
            // Returns false if the message was dropped because it transfers its own target.
            let target = port.endpoint.borrow().as_ref().map(|end| end.0[1].clone());
            let is_lost = target
                .as_ref()
                .is_some_and(|inbox| message.get_ports().iter().any(|end| Arc::ptr_eq(&end.0[0], inbox)));
            if let Some(inbox) =
                target.filter(|inbox| !is_lost && !lock(inbox).is_closed && Arc::strong_count(inbox) > 2)
            {
                lock(&inbox).push(cx, message)?;
            }
            !is_lost
        }),
        function!("isDetached", 0, |cx, this, _| this.require_instance::<Port>(cx)?.is_detached()),
        function!("broadcast", 2, |cx, this, args| {
            let port = this.require_instance::<Port>(cx)?;
            let name = args.get(0).coerce_to_string(cx)?;
            broadcast(cx, &port, &name, args.get(1))?
        }),
        function!("isPeerClosed", 0, |cx, this, _| {
            let port = this.require_instance::<Port>(cx)?;
            port.endpoint
                .borrow()
                .as_ref()
                .map(|endpoint| lock(&endpoint.0[0]))
                .is_some_and(|inbox| inbox.is_closed && inbox.messages.is_empty())
        }),
        // Returns `{ message, ports }`, or else whether the channel has closed.
        function!("receive", 0, |cx, this, _| {
            let next = this.require_instance::<Port>(cx)?.endpoint.borrow().as_ref().map_or(Err(true), |end| {
                let mut inbox = lock(&end.0[0]);
                inbox.pop().ok_or(inbox.is_closed)
            });
            match next {
                Ok(message) => {
                    let (value, ports) = message.read_with_ports(cx)?;
                    object!(cx, "message" => value, "ports" => (!ports.is_empty()).then_some(ports)).into()
                }
                Err(is_closed) => Value::from(is_closed),
            }
        }),
        // Calls back once, when there is something to receive. The first callback serves each time.
        function!("await", 1, |cx, this, args| {
            let port = this.require_instance::<Port>(cx)?;
            let waiter = port.waiter.get().unwrap_or_else(|| Waiter::open(cx, args.get(0)));
            port.waiter.set(port, Some(waiter));
            let address = waiter.get_task_sender(cx)?;
            match port.endpoint.borrow().as_ref().map(|end| lock(&end.0[0])) {
                Some(mut inbox) => {
                    (inbox.reader, inbox.is_notified) = (Some(address), false);
                    inbox.notify_reader();
                }
                None => waiter.close(cx),
            }
            waiter
        }),
        function!("close", 0, |cx, this, _| drop(this.require_instance::<Port>(cx)?.take(cx))),
    ]],
);

/// The inboxes of the open `BroadcastChannel`s of all threads, with their names.
static BROADCAST_INBOXES: Mutex<Vec<(String, Weak<Mutex<Inbox>>)>> = Mutex::new(Vec::new());

fn open_broadcast_port(cx: &mut Context, name: String) -> JsResult<Obj> {
    let endpoint = Endpoint(Default::default());
    let mut inboxes = lock(&BROADCAST_INBOXES);
    inboxes.retain(|entry| entry.1.strong_count() > 0);
    inboxes.push((name, Arc::downgrade(&endpoint.0[0])));
    drop(inboxes);
    Port::wrap(cx, endpoint)
}

/// Posts `value` to every channel called `name`, except that of `sender`.
fn broadcast(cx: &mut Context, sender: &Port, name: &str, value: Value) -> JsResult<()> {
    let own_inbox = sender.endpoint.borrow().as_ref().map(|endpoint| Arc::as_ptr(&endpoint.0[0]));
    let is_receiver = |entry: &&(String, Weak<_>)| entry.0 == name && Some(entry.1.as_ptr()) != own_inbox;
    let inboxes: Vec<_> =
        lock(&BROADCAST_INBOXES).iter().filter(is_receiver).filter_map(|entry| entry.1.upgrade()).collect();
    for inbox in inboxes {
        let message = Message::write(cx, value, Value::UNDEFINED)?;
        lock(&inbox).push(cx, message)?;
    }
    Ok(())
}

pub const EXPORTS: &[Prop] = &[
    // Posts a value and a transfer list to the one broadcast port with this name. Returns whether it exists.
    function!("postToNamedPort", 3, |cx, args| {
        let name = args.get(0).coerce_to_string(cx)?;
        let inbox = lock(&BROADCAST_INBOXES).iter().filter(|entry| entry.0 == name).find_map(|entry| entry.1.upgrade());
        if let Some(inbox) = &inbox {
            let message = Message::write(cx, args.get(1), args.get(2))?;
            lock(inbox).push(cx, message)?;
        }
        inbox.is_some()
    }),
    function!("portPair", 0, |cx, _| {
        let [first, second] = Endpoint::create_pair().map(|endpoint| Port::wrap(cx, endpoint));
        create_array(cx, [first?, second?])
    }),
    function!("openBroadcastPort", 1, |cx, args| args
        .get(0)
        .coerce_to_string(cx)
        .and_then(|name| open_broadcast_port(cx, name))?),
];
