// The web's events, signals and exceptions.
'use strict';
const { now } = require('internal/native');
const { coded, invalidType } = require('internal/errors');
const {
  checkAbortSignal,
  checkInteger,
  checkObject,
  invalidThis,
  missingArguments,
  unsupportedFeature,
} = require('internal/validate');

const inspecting = Symbol.for('nodejs.util.inspect.custom');

// Sets the `Symbol.toStringTag` of `type`, and makes `util.inspect` show the properties in `names`.
function describe(type, ...names) {
  Object.defineProperty(type.prototype, Symbol.toStringTag, { value: type.name, configurable: true });
  if (names.length === 0) return;
  const value = function (depth, options, inspect) {
    return depth < 0
      ? this
      : `${this.constructor.name} ${inspect(Object.fromEntries(names.map(name => [name, this[name]])), options)}`;
  };
  Object.defineProperty(type.prototype, inspecting, { value, configurable: true, writable: true });
}

const CODES = {
  __proto__: null,
  IndexSizeError: 1,
  HierarchyRequestError: 3,
  WrongDocumentError: 4,
  InvalidCharacterError: 5,
  NoModificationAllowedError: 7,
  NotFoundError: 8,
  NotSupportedError: 9,
  InUseAttributeError: 10,
  InvalidStateError: 11,
  SyntaxError: 12,
  InvalidModificationError: 13,
  NamespaceError: 14,
  InvalidAccessError: 15,
  TypeMismatchError: 17,
  SecurityError: 18,
  NetworkError: 19,
  AbortError: 20,
  URLMismatchError: 21,
  QuotaExceededError: 22,
  TimeoutError: 23,
  InvalidNodeTypeError: 24,
  DataCloneError: 25,
};

function cloneException() {
  return ['internal/web', 'DOMException', this.message, this.name];
}

class DOMException extends Error {
  #name;

  constructor(message = '', options = 'Error') {
    super(message, options);
    this.#name = String(typeof options === 'object' ? (options?.name ?? 'Error') : options);
    require('internal/native').setCloneHook(this, cloneException);
  }

  get name() {
    return #name in this ? this.#name : 'Error';
  }

  get code() {
    return CODES[this.name] ?? 0;
  }
}

let getEventState;

class Event {
  #state;

  constructor(type, options) {
    if (arguments.length === 0) throw missingArguments('type');
    if (options != null && typeof options !== 'function') checkObject(options, 'options');

    this.#state = {
      type: `${type}`,
      bubbles: Boolean(options?.bubbles),
      cancelable: Boolean(options?.cancelable),
      composed: Boolean(options?.composed),
      defaultPrevented: false,
      isTrusted: false,
      target: null,
      currentTarget: null,
      timeStamp: now(),
    };
  }

  static {
    getEventState = event => event.#state;
    for (const [value, name] of ['NONE', 'CAPTURING_PHASE', 'AT_TARGET', 'BUBBLING_PHASE'].entries()) {
      Object.defineProperty(this, name, { value, enumerable: true });
    }
    for (const name of Object.keys(new Event('').#state)) {
      Object.defineProperty(this.prototype, name, {
        get() {
          return this.#state[name];
        },
        enumerable: true,
        configurable: true,
      });
    }
  }

  get eventPhase() {
    return this.#state.currentTarget ? Event.AT_TARGET : Event.NONE;
  }

  get srcElement() {
    return this.#state.target;
  }

  get returnValue() {
    return !this.#state.defaultPrevented;
  }

  get cancelBubble() {
    return Boolean(this.#state.cancelBubble);
  }

  set cancelBubble(value) {
    this.#state.cancelBubble ||= value;
  }

  initEvent(type, bubbles = false, cancelable = false) {
    if (arguments.length === 0) throw missingArguments('type');
    if (this.#state.currentTarget) return;
    Object.assign(this.#state, { type: `${type}`, bubbles: Boolean(bubbles), cancelable: Boolean(cancelable) });
  }

  composedPath() {
    return this.#state.currentTarget ? [this.#state.currentTarget] : [];
  }

  preventDefault() {
    this.#state.defaultPrevented ||= this.#state.cancelable && !this.#state.isInPassiveListener;
  }

  stopPropagation() {
    this.#state.cancelBubble = true;
  }

  stopImmediatePropagation() {
    this.#state.cancelBubble = this.#state.isStopped = true;
  }
}

class CustomEvent extends Event {
  #detail;

  constructor(...args) {
    super(...args);
    this.#detail = args[1]?.detail ?? null;
  }

  get detail() {
    return this.#detail;
  }
}

function checkPort(port, name) {
  if (port instanceof require('internal/ports').MessagePort) return port;
  const received = require('util').inspect(port);
  throw new TypeError(
    `MessageEvent constructor: Expected eventInitDict.${name} ("${received}") to be an instance of MessagePort.`,
  );
}

class MessageEvent extends Event {
  constructor(type, options) {
    super(type, options);
    const { data = null, origin = '', lastEventId = '', source = null, ports = [] } = options ?? {};
    if (typeof ports?.[Symbol.iterator] !== 'function') {
      throw new TypeError(
        `MessageEvent constructor: eventInitDict.ports (${require('util').inspect(ports)}) is not iterable.`,
      );
    }
    this.data = data;
    this.origin = `${origin}`;
    this.lastEventId = `${lastEventId}`;
    this.source = source === null ? null : checkPort(source, 'source');
    this.ports = Array.from(ports, (port, index) => checkPort(port, `ports[${index}]`));
  }
}

const captures = options => Boolean(typeof options === 'object' ? options?.capture : options);
const throwLater = error =>
  process.nextTick(() => {
    throw error;
  });
// An option of `addEventListener`: the listener runs even after `stopImmediatePropagation`.
const kIgnoresStop = Symbol('ignoresStop');
let getTargetState;

function checkListener(listener) {
  if (listener == null || typeof listener === 'function' || typeof listener === 'object') return listener;
  throw invalidType('listener', 'an instance of EventListener', listener);
}

function callListener(listener, target, argument) {
  try {
    const result = typeof listener === 'function' ? listener.call(target, argument) : listener.handleEvent?.(argument);
    if (typeof result?.then === 'function') result.then(undefined, throwLater);
  } catch (error) {
    throwLater(error);
  }
}

class EventTarget {
  // An array of entries is replaced when one is removed, so that a dispatch in progress is not affected.
  #state = { entriesByType: new Map(), maxListeners: require('events').defaultMaxListeners };

  static {
    getTargetState = target => (#state in Object(target) ? target.#state : undefined);
  }

  addEventListener(type, listener, options) {
    const { entriesByType, maxListeners } = requireTargetState(this);
    if (arguments.length < 2) throw missingArguments('type', 'listener');
    const { once, passive, signal, [kIgnoresStop]: ignoresStop } = typeof options === 'object' ? (options ?? {}) : {};
    const capture = captures(options);
    checkAbortSignal(signal, 'options.signal');
    type = `${type}`;
    const entries = entriesByType.get(type) ?? [];
    if (!checkListener(listener) || signal?.aborted || findEntry(entries, listener, capture)) return;
    const remove = () => this.removeEventListener(type, listener, capture);
    const abortListener = signal && require('events').addAbortListener(signal, remove);
    entries.push({ listener, capture, once, passive, ignoresStop, abortListener, isRemoved: false });
    entriesByType.set(type, entries);
    if (maxListeners === 0 || entries.length !== maxListeners + 1) return;
    const message =
      `Possible EventTarget memory leak detected. ${entries.length} ${type} listeners added to ` +
      `${require('util').inspect(this, { depth: -1 })}. MaxListeners is ${maxListeners}. ` +
      'Use events.setMaxListeners() to increase limit';
    const details = { name: 'MaxListenersExceededWarning', target: this, type, count: entries.length };
    process.emitWarning(Object.assign(new Error(message), details));
  }

  removeEventListener(type, listener, options) {
    const { entriesByType } = requireTargetState(this);
    if (arguments.length < 2) throw missingArguments('type', 'listener');
    const entries = entriesByType.get(`${type}`) ?? [];
    const entry = findEntry(entries, checkListener(listener), captures(options));
    if (!entry) return;
    entry.isRemoved = true;
    entry.abortListener?.[Symbol.dispose]();
    if (entries.length === 1) entriesByType.delete(`${type}`);
    else entriesByType.set(`${type}`, entries.toSpliced(entries.indexOf(entry), 1));
  }

  dispatchEvent(event) {
    const { entriesByType } = requireTargetState(this);
    if (arguments.length === 0) throw missingArguments('event');
    if (!(event instanceof Event)) throw invalidType('event', 'an instance of Event', event);
    const state = getEventState(event);
    if (state.currentTarget)
      throw coded(Error, 'ERR_EVENT_RECURSION', `The event "${event.type}" is already being dispatched`);
    state.target = state.currentTarget = this;
    for (const entry of entriesByType.get(event.type)?.slice() ?? []) {
      const { listener } = entry;
      if (entry.isRemoved || (state.isStopped && !entry.ignoresStop)) continue;
      if (entry.once) this.removeEventListener(event.type, listener, entry);
      state.isInPassiveListener = entry.passive;
      callListener(listener, this, event);
    }
    state.currentTarget = null;
    state.isInPassiveListener = false;
    return !event.defaultPrevented;
  }
}

const findEntry = (entries, listener, capture) =>
  entries.find(entry => entry.listener === listener && entry.capture === capture);
const getListenerEntries = (target, type) => requireTargetState(target).entriesByType.get(type) ?? [];

function requireTargetState(target) {
  const state = getTargetState(target);
  if (!state) throw invalidThis('EventTarget');
  return state;
}

// Defines a property such as `onabort`.
function defineHandler(type, name) {
  const handlers = new WeakMap();
  const callHandler = function (event) {
    return handlers.get(this).call(this, event);
  };
  Object.defineProperty(type.prototype, `on${name}`, {
    get() {
      return handlers.get(this) ?? null;
    },
    set(handler) {
      const hadHandler = typeof handlers.get(this) === 'function';
      handlers.set(this, handler);
      if (typeof handler !== 'function') this.removeEventListener(name, callHandler);
      else if (!hadHandler) this.addEventListener(name, callHandler);
    },
    enumerable: true,
    configurable: true,
  });
}

const kConstructorKey = Symbol('kConstructorKey');
let abort;

class AbortSignal extends EventTarget {
  #isAborted = false;
  #reason;

  constructor(key) {
    if (key !== kConstructorKey) throw coded(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
    super();
    getTargetState(this).maxListeners = 0;
  }

  static {
    abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')) => {
      if (signal.#isAborted) return signal;
      [signal.#isAborted, signal.#reason] = [true, reason];
      const event = new Event('abort');
      getEventState(event).isTrusted = true;
      signal.dispatchEvent(event);
      return signal;
    };
  }

  get aborted() {
    return this.#isAborted;
  }

  get reason() {
    return this.#reason;
  }

  throwIfAborted() {
    if (this.#isAborted) throw this.#reason;
  }

  static abort(reason) {
    return abort(new AbortSignal(kConstructorKey), reason);
  }

  static timeout(delay) {
    checkInteger(delay, 'delay', 0, 2 ** 32 - 1);
    const signal = new AbortSignal(kConstructorKey);
    setTimeout(
      () => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
      delay,
    ).unref();
    return signal;
  }

  static any(sources) {
    const signal = new AbortSignal(kConstructorKey);
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener('abort', () => abort(signal, source.reason), { signal, [kIgnoresStop]: true });
    }
    return signal;
  }
}

class AbortController {
  #signal = new AbortSignal(kConstructorKey);

  get signal() {
    return this.#signal;
  }

  abort(reason) {
    abort(this.#signal, reason);
  }
}

defineHandler(AbortSignal, 'abort');
[DOMException, EventTarget, CustomEvent, MessageEvent].forEach(type => describe(type));
describe(Event, 'type', 'defaultPrevented', 'cancelable', 'timeStamp');
describe(AbortSignal, 'aborted');
describe(AbortController, 'signal');

const navigator = {
  get hardwareConcurrency() {
    return require('os').availableParallelism();
  },
  get platform() {
    return `${require('os').type()} ${require('os').machine()}`;
  },
  get userAgent() {
    return `zipp/${process.versions.zipp}`;
  },
  language: 'en-US',
  languages: ['en-US'],
};

module.exports = {
  DOMException,
  Event,
  CustomEvent,
  MessageEvent,
  EventTarget,
  AbortSignal,
  AbortController,
  navigator,
  async fetch() {
    throw unsupportedFeature('fetch');
  },
  defineHandler,
  describe,
  getTargetState,
  kIgnoresStop,
  callListener,
  getListenerEntries,
};
