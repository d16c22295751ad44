// `MessagePort`, `MessageChannel` and `BroadcastChannel`, and the setup that a worker runs first.
'use strict';
const {
  CustomEvent,
  EventTarget,
  Event,
  MessageEvent,
  defineHandler,
  describe,
  callListener,
  getListenerEntries,
} = require('internal/web');
const { openBroadcastPort, portPair } = require('internal/native');
const { invalidThis, missingArguments } = require('internal/validate');
const { coded } = require('internal/errors');

const kConstructorKey = Symbol('kConstructorKey');
// The listener that `on` was given, as a property of the function that passes it an event's data.
const kDataListener = Symbol('kDataListener');

function parseTransferList(argument, sourcePort) {
  const isIterable = value => typeof value === 'object' && typeof value?.[Symbol.iterator] === 'function';
  const throwNotIterable = name => {
    throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', `Optional ${name} argument must be an iterable`);
  };
  if (typeof argument !== 'object') throwNotIterable('transferList');
  const { transfer = [] } = isIterable(argument) ? { transfer: argument } : argument;
  const iterator = isIterable(transfer) ? transfer[Symbol.iterator]() : undefined;
  const list = [];
  for (let step; !step?.done;) {
    step = typeof iterator?.next === 'function' ? iterator.next() : undefined;
    if (Object(step) !== step) throwNotIterable(transfer === argument ? 'transferList' : 'options.transfer');
    if (!step.done) list.push(step.value);
  }
  if (list.includes(sourcePort)) throw new DOMException('Transfer list contains source port', 'DataCloneError');
  return list;
}

// Unlike the constructor's option, the data may be `undefined`.
const createMessageEvent = (type, data, ports) => Object.assign(new MessageEvent(type, { ports }), { data });

// Has both the web's methods and those of an EventEmitter, whose listeners get the data, not the event.
class PortEventTarget extends EventTarget {
  #wrappers = new WeakMap();

  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options);
    if ((type !== 'message' && type !== 'close') || this.listenerCount(type) !== 1) return;
    if (type === 'message') this.ref();
    this.start();
  }

  removeEventListener(type, listener, options) {
    super.removeEventListener(type, listener, options);
    if (type === 'message' && this.listenerCount(type) === 0) this.unref();
  }

  on(type, listener, options) {
    const wrapper = this.#wrappers.getOrInsert(listener, event =>
      listener.call(this, event instanceof CustomEvent ? event.detail : event.data),
    );
    wrapper[kDataListener] = listener;
    this.addEventListener(type, wrapper, options);
    return this;
  }

  once(type, listener) {
    return this.on(type, listener, { once: true });
  }

  off(type, listener) {
    this.removeEventListener(type, this.#wrappers.get(listener));
    return this;
  }

  emit(type, data) {
    const hasListeners = this.listenerCount(type) > 0;
    this.dispatchEvent(
      type.startsWith('message') ? createMessageEvent(type, data) : new CustomEvent(type, { detail: data }),
    );
    return hasListeners;
  }

  removeAllListeners(type = 'message') {
    for (const entry of getListenerEntries(this, type)) this.removeEventListener(type, entry.listener, entry);
    return this;
  }

  listenerCount(type) {
    return getListenerEntries(this, type).length;
  }
}
Object.assign(PortEventTarget.prototype, {
  addListener: PortEventTarget.prototype.on,
  removeListener: PortEventTarget.prototype.off,
});

class MessagePort extends PortEventTarget {
  #waiter;
  #keepsAlive = false;
  #isClosed = false;
  #isDelivering = false;
  #undelivered = [];

  constructor(key, native) {
    if (key !== kConstructorKey) throw coded(TypeError, 'ERR_CONSTRUCT_CALL_INVALID', 'Constructor cannot be called');
    super();
    Object.defineProperty(this, '_port', { value: native });
  }

  // Delivers one message, and returns whether there was one.
  #receive = () => {
    const entries = getListenerEntries(this, 'message');
    if (entries.length === 0) return void (this._port.isPeerClosed() && this.close());
    const received = this._port.receive();
    if (received === true) return this.close();
    if (!received) return this.start();
    this.#isDelivering = true;
    // No event is created if no listener would see it.
    const dataListener = entries.length === 1 && !entries[0].once && entries[0].listener[kDataListener];
    if (dataListener) callListener(dataListener, this, received.message);
    else this.dispatchEvent(createMessageEvent('message', received.message, received.ports));
    this.#isDelivering = false;
    // As in Node, a listener that closes the port still gets the messages that had arrived.
    while (this.#undelivered.length > 0) {
      const { message, ports } = this.#undelivered.shift();
      this.dispatchEvent(createMessageEvent('message', message, ports));
    }
    return true;
  };

  start() {
    const isFirst = !this.#waiter;
    this.#waiter = this._port.await(this.#receive);
    this.#waiter.keepAlive(this.#keepsAlive);
    if (isFirst) this.#waiter.describe('MessagePort', this);
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    const active = !this._port.isDetached();
    return depth < 0 ? this : `MessagePort ${inspect({ active, ...(active && { refed: this.#keepsAlive }) }, options)}`;
  }

  postMessage(value, transfer) {
    if (arguments.length === 0)
      throw coded(TypeError, 'ERR_MISSING_ARGS', 'Not enough arguments to MessagePort.postMessage');
    if (this._port.post(value, transfer == null ? undefined : parseTransferList(transfer, this))) return;
    process.emitWarning('The target port was posted to itself, and the communication channel was lost');
  }

  close(callback) {
    if (callback) this.once('close', callback);
    for (let received; this.#isDelivering && typeof (received = this._port.receive()) === 'object';)
      this.#undelivered.push(received);
    if (!this.#isClosed) setImmediate(() => this.dispatchEvent(new Event('close')));
    this.#isClosed = true;
    this.#keepsAlive = false;
    this._port.close();
  }

  ref() {
    this.#keepsAlive = true;
    this.#waiter?.keepAlive(true);
  }

  unref() {
    this.#keepsAlive = false;
    this.#waiter?.keepAlive(false);
  }

  hasRef() {
    return this.#keepsAlive;
  }
}
defineHandler(MessagePort, 'message');
defineHandler(MessagePort, 'messageerror');
describe(MessagePort);

function MessageChannel() {
  if (!new.target) throw coded(TypeError, 'ERR_CONSTRUCT_CALL_REQUIRED', 'Cannot call constructor without `new`');
  [this.port1, this.port2] = portPair();
}

class BroadcastChannel extends EventTarget {
  #name;
  // Null once the channel is closed.
  #port;

  constructor(name) {
    if (arguments.length === 0) throw missingArguments('name');
    super();
    this.#name = `${name}`;
    this.#port = openBroadcastPort(this.#name);
    this.#port.on('message', data => this.dispatchEvent(new MessageEvent('message', { data })));
    Object.defineProperty(this, '_port', { value: this.#port._port });
  }

  static #check(channel) {
    if (#name in Object(channel)) return channel;
    throw invalidThis('BroadcastChannel');
  }

  get name() {
    return BroadcastChannel.#check(this).#name;
  }

  postMessage(value) {
    const port = BroadcastChannel.#check(this).#port;
    if (arguments.length === 0) throw missingArguments('message');
    if (!port) throw new DOMException('BroadcastChannel is closed', 'InvalidStateError');
    // The copy has no getters, so every receiver gets the same data.
    port._port.broadcast(this.#name, structuredClone(value));
  }

  close() {
    BroadcastChannel.#check(this).#port?.removeAllListeners().close();
    this.#port = null;
  }

  ref() {
    BroadcastChannel.#check(this).#port?.ref();
    return this;
  }

  unref() {
    BroadcastChannel.#check(this).#port?.unref();
    return this;
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    const active = BroadcastChannel.#check(this).#port !== null;
    return depth < 0 ? 'BroadcastChannel' : `BroadcastChannel ${inspect({ name: this.#name, active }, options)}`;
  }
}
defineHandler(BroadcastChannel, 'message');
defineHandler(BroadcastChannel, 'messageerror');
describe(BroadcastChannel);

// In a worker, `becomeWorker` replaces these with the values from the parent.
const threadSetup = {
  parentPort: null,
  workerData: null,
  threadName: '',
  resourceLimits: {},
  environmentData: new Map(),
};

function createWorkerStdin(port) {
  const stream = new (require('stream').PassThrough)();
  if (port) port.on('message', chunk => stream.write(chunk)).on('close', () => stream.end());
  else stream.end();
  return stream;
}

// Makes the methods that affect the whole process throw.
function disableProcessMethods() {
  const createThrower = description => {
    const thrower = () => {
      throw coded(TypeError, 'ERR_WORKER_UNSUPPORTED_OPERATION', `${description} is not supported in workers`);
    };
    return Object.assign(thrower, { disabled: true });
  };
  const { umask } = process;
  process.umask = mask => (mask === undefined ? umask() : createThrower('Setting process.umask()')());
  const names = 'abort chdir execve initgroups setegid seteuid setgid setgroups setuid'.split(' ');
  const hasChannel = Boolean(process.env.NODE_CHANNEL_FD);
  if (hasChannel) names.push('send', 'disconnect');
  for (const name of names) process[name] = createThrower(`process.${name}()`);
  for (const name of hasChannel ? ['channel', 'connected'] : []) {
    Object.defineProperty(process, name, { get: createThrower(`process.${name}`) });
  }
}

function becomeWorker(setup) {
  const { stdin: stdinPort, ...outputPorts } = setup.stdioPorts;
  let stdin;
  Object.assign(threadSetup, setup);
  Object.assign(process.env, setup.env);
  Object.assign(process, { argv: setup.argv, execArgv: setup.execArgv });
  Object.defineProperty(process, 'stdin', { get: () => (stdin ??= createWorkerStdin(stdinPort)), set: undefined });
  disableProcessMethods();
  require('internal/thread-messaging').serveRequests(setup.threadPort);
  for (const [name, port] of Object.entries(outputPorts)) {
    process[name].write = (chunk, ...rest) => {
      port.postMessage(typeof chunk === 'string' && typeof rest[0] === 'string' ? Buffer.from(chunk, rest[0]) : chunk);
      rest.filter(item => typeof item === 'function').forEach(callback => process.nextTick(callback));
      return true;
    };
  }
}

// Cloning would drop an error's own properties.
function describeFailure(error) {
  const canClone = ([, value]) => {
    try {
      return Boolean(structuredClone([value]));
    } catch {
      return false;
    }
  };
  if (typeof error === 'symbol') return { symbolKey: Symbol.keyFor(error) ?? error.description };
  if (error instanceof Error) {
    try {
      void error.stack;
    } catch {
      Object.defineProperty(error, 'stack', { value: undefined });
    }
  }
  const properties = error instanceof Error ? Object.entries(error).filter(canClone) : [];
  return { error: canClone([0, error]) ? error : new Error(require('util').inspect(error)), properties };
}

module.exports = {
  MessagePort,
  MessageChannel,
  BroadcastChannel,
  threadSetup,
  closePort: port => MessagePort.prototype.close.call(port),
  becomeWorker,
  describeFailure,
  wrap: native => new MessagePort(kConstructorKey, native),
};
