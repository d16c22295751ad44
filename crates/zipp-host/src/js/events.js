// The `events` module. An event's entry in `_events` is one listener, or an array that is replaced, never changed,
// when a listener is removed, so that an `emit` in progress is not disturbed.
'use strict';
const { checkFunction, coded, invalidType, abortError } = require('internal/errors');

// `process` loads this module, so the checks are loaded only when they are used.
const getValidators = () => require('internal/validate');
const defaults = { maxListeners: 10, captureRejections: false };

const errorMonitor = Symbol('events.errorMonitor');
const rejection = Symbol.for('nodejs.rejection');
const captures = Symbol('kCapture');

function EventEmitter(options) {
  if (!Object.hasOwn(this, '_events') || this._events === undefined) {
    this._events = { __proto__: null };
    this._eventsCount = 0;
  }
  this._maxListeners ||= undefined;
  if (options?.captureRejections) getValidators().checkBoolean(options.captureRejections, 'options.captureRejections');
  if (options?.captureRejections || defaults.captureRejections) this[captures] = true;
}

const getOriginalListener = listener => listener.listener ?? listener;

function getEntries(emitter, type) {
  const entry = emitter._events?.[type];
  return entry === undefined ? [] : typeof entry === 'function' ? [entry] : entry;
}

function add(emitter, type, listener, first) {
  checkFunction(listener, 'listener');
  if (emitter._events === undefined) EventEmitter.call(emitter);
  if (emitter._events.newListener !== undefined) emitter.emit('newListener', type, getOriginalListener(listener));
  const events = emitter._events;
  let entry = events[type];
  if (entry === undefined) {
    events[type] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  if (typeof entry === 'function') entry = events[type] = [entry];
  if (first) entry = events[type] = Object.assign([listener, ...entry], entry.warned && { warned: true });
  else entry.push(listener);
  const maxListeners = emitter._maxListeners ?? defaults.maxListeners;
  if (maxListeners > 0 && entry.length > maxListeners && !entry.warned) {
    entry.warned = true;
    const message =
      `Possible EventEmitter memory leak detected. ${entry.length} ${String(type)} listeners added to ` +
      `[${emitter.constructor.name}]. MaxListeners is ${maxListeners}. Use emitter.setMaxListeners() to increase limit`;
    const details = { name: 'MaxListenersExceededWarning', emitter, type, count: entry.length };
    require('process').emitWarning(Object.assign(new Error(message), details));
  }
  return emitter;
}

function wrapOnce(emitter, type, listener) {
  let hasFired = false;
  function wrapper(...args) {
    if (hasFired) return;
    hasFired = true;
    emitter.removeListener(type, wrapper);
    return listener.apply(emitter, args);
  }
  wrapper.listener = checkFunction(listener, 'listener');
  return wrapper;
}

function watchResult(emitter, result, type, args) {
  const report = error => {
    if (typeof emitter[rejection] === 'function') return emitter[rejection](error, type, ...args);
    // A rejection from an `error` listener is not captured again.
    emitter[captures] = false;
    try {
      emitter.emit('error', error);
    } finally {
      emitter[captures] = true;
    }
  };
  try {
    const then = result?.then;
    if (typeof then === 'function') then.call(result, undefined, error => require('process').nextTick(report, error));
  } catch (error) {
    emitter.emit('error', error);
  }
}

function createUnhandledError(error) {
  if (error instanceof Error) return error;
  let description;
  try {
    description = require('util').inspect(error);
  } catch {
    description = error;
  }
  const message = `Unhandled error. (${description})`;
  return Object.assign(coded(Error, 'ERR_UNHANDLED_ERROR', message), { context: error });
}

const { prototype } = EventEmitter;
Object.assign(prototype, {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  setMaxListeners(count) {
    if (typeof count !== 'number' || !(count >= 0)) getValidators().checkNumber(count, 'setMaxListeners', 0);
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
  emit(type, ...args) {
    if (type === 'error') {
      if (this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
      if (!this._events?.error) throw createUnhandledError(args[0]);
    }
    const entry = this._events?.[type];
    if (entry === undefined) return false;
    const isList = typeof entry !== 'function';
    for (let index = 0, count = isList ? entry.length : 1; index < count; index++) {
      const result = (isList ? entry[index] : entry).apply(this, args);
      if (result !== undefined && this[captures]) watchResult(this, result, type, args);
    }
    return true;
  },
  addListener(type, listener) {
    return add(this, type, listener, false);
  },
  prependListener(type, listener) {
    return add(this, type, listener, true);
  },
  once(type, listener) {
    this.on(type, wrapOnce(this, type, listener));
    return this;
  },
  prependOnceListener(type, listener) {
    this.prependListener(type, wrapOnce(this, type, listener));
    return this;
  },
  removeListener(type, listener) {
    checkFunction(listener, 'listener');
    const entries = getEntries(this, type);
    const index = entries.findLastIndex(entry => entry === listener || entry.listener === listener);
    if (index < 0) return this;
    if (entries.length > 1) {
      this._events[type] = entries.length === 2 ? entries[1 - index] : entries.toSpliced(index, 1);
    } else {
      delete this._events[type];
      this._eventsCount--;
    }
    if (this._events.removeListener) this.emit('removeListener', type, getOriginalListener(entries[index]));
    return this;
  },
  removeAllListeners(...types) {
    const isLast = type => type === 'removeListener';
    for (const type of types.length ? [types[0]] : this.eventNames().sort((a, b) => isLast(a) - isLast(b))) {
      for (const listener of getEntries(this, type).toReversed()) prototype.removeListener.call(this, type, listener);
    }
    return this;
  },
  listeners(type) {
    return getEntries(this, type).map(getOriginalListener);
  },
  rawListeners(type) {
    return [...getEntries(this, type)];
  },
  listenerCount(type, listener) {
    const entries = getEntries(this, type);
    return (listener ? entries.filter(entry => entry === listener || entry.listener === listener) : entries).length;
  },
  eventNames() {
    return this._events ? Reflect.ownKeys(this._events) : [];
  },
});
prototype.on = prototype.addListener;
prototype.off = prototype.removeListener;

// Listens to an emitter or an EventTarget, and returns a function that stops.
function listen(source, type, listener) {
  if (typeof source?.on !== 'function' && typeof source?.addEventListener !== 'function') {
    throw invalidType('emitter', 'an instance of EventEmitter', source);
  }
  const [start, stop] = source.on ? ['on', 'removeListener'] : ['addEventListener', 'removeEventListener'];
  source[start](type, listener);
  return () => source[stop](type, listener);
}

// Listens for an event and for whatever ends the wait for it.
function subscribe(source, type, options, onEvent, onFailure) {
  const { checkAbortSignal, checkObject } = getValidators();
  const signal = checkAbortSignal(
    options === undefined ? undefined : checkObject(options, 'options').signal,
    'options.signal',
  );
  if (signal?.aborted) throw abortError(signal);
  const stops = [listen(source, type, (...args) => onEvent(args))];
  if (type !== 'error' && source.on) stops.push(listen(source, 'error', onFailure));
  if (signal) stops.push(addAbortListener(signal, () => onFailure(abortError(signal)))[Symbol.dispose]);
  return () => stops.forEach(stop => stop());
}

function once(source, type, options) {
  return new Promise((resolve, reject) => {
    const createHandler = settle => value => {
      stop();
      settle(value);
    };
    const stop = subscribe(source, type, options, createHandler(resolve), createHandler(reject));
  });
}

// `select` picks what is yielded from an event's arguments.
function on(source, type, options, select = args => args) {
  let arrived = [],
    taken = [],
    failure,
    isOver = false,
    isPaused = false;
  const waiting = [];
  const finish = () => {
    isOver = true;
    stops.forEach(stop => stop());
    for (const { resolve } of waiting.splice(0)) resolve({ value: undefined, done: true });
  };
  const fail = error => {
    if (waiting.length) waiting.shift().reject(error);
    else failure = { error };
    finish();
  };
  const receive = args => {
    if (waiting.length) return waiting.shift().resolve({ value: select(args), done: false });
    if (arrived.push(select(args)) > options?.highWaterMark && !isPaused) {
      isPaused = true;
      source.pause();
    }
  };
  const stops = [subscribe(source, type, options, receive, fail)];
  for (const name of options?.close ?? []) stops.push(listen(source, name, finish));
  return {
    __proto__: Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype),
    next() {
      if (!taken.length && arrived.length) [taken, arrived] = [arrived.reverse(), taken];
      if (taken.length) return Promise.resolve({ value: taken.pop(), done: false });
      if (isPaused && !isOver) {
        isPaused = false;
        source.resume();
      }
      const unreported = failure;
      failure = undefined;
      if (unreported) return Promise.reject(unreported.error);
      if (isOver) return Promise.resolve({ value: undefined, done: true });
      return new Promise((resolve, reject) => waiting.push({ resolve, reject }));
    },
    async return() {
      finish();
      return { value: undefined, done: true };
    },
    throw(error) {
      if (!(error instanceof Error)) throw invalidType('EventEmitter.AsyncIterator', 'an instance of Error', error);
      fail(error);
    },
  };
}

// The listener runs even if an earlier one calls `stopImmediatePropagation`.
function addAbortListener(signal, listener) {
  getValidators().checkAbortSignal(signal ?? null, 'signal');
  checkFunction(listener, 'listener');
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener('abort', listener, { once: true, [require('internal/web').kIgnoresStop]: true });
  return { __proto__: null, [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
}

// Returns the internal state of an `EventTarget`, or throws.
function getTargetState(target, name) {
  const state = require('internal/web').getTargetState(target);
  if (!state) throw invalidType(name, 'an instance of EventEmitter or EventTarget', target);
  return state;
}

function getEventListeners(source, type) {
  if (typeof source?.listeners === 'function') return source.listeners(type);
  return (
    getTargetState(source, 'emitter')
      .entriesByType.get(type)
      ?.map(entry => entry.listener) ?? []
  );
}

function setMaxListeners(count = defaults.maxListeners, ...sources) {
  getValidators().checkNumber(count, 'setMaxListeners', 0);
  if (sources.length === 0) defaults.maxListeners = count;
  for (const source of sources) {
    if (typeof source?.setMaxListeners === 'function') source.setMaxListeners(count);
    else getTargetState(source, 'eventTargets').maxListeners = count;
  }
}

let asyncResourceClass;

Object.defineProperties(EventEmitter, {
  defaultMaxListeners: {
    get: () => defaults.maxListeners,
    set(count) {
      defaults.maxListeners = getValidators().checkNumber(count, 'defaultMaxListeners', 0);
    },
    enumerable: true,
  },
  captureRejections: {
    get: () => defaults.captureRejections,
    set(value) {
      defaults.captureRejections = getValidators().checkBoolean(value, 'EventEmitter.captureRejections');
    },
    enumerable: true,
  },
  EventEmitterAsyncResource: {
    get: () =>
      (asyncResourceClass ??= class EventEmitterAsyncResource extends EventEmitter {
        #resource = Object.assign(new (require('async_hooks').AsyncResource)(this.constructor.name), {
          eventEmitter: this,
        });

        get asyncResource() {
          return this.#resource;
        }

        get asyncId() {
          return this.#resource.asyncId();
        }

        get triggerAsyncId() {
          return this.#resource.triggerAsyncId();
        }

        emit(...args) {
          return this.#resource.runInAsyncScope(super.emit, this, ...args);
        }

        emitDestroy() {
          this.#resource.emitDestroy();
        }
      }),
    enumerable: true,
  },
});

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  once,
  on,
  addAbortListener,
  errorMonitor,
  captureRejectionSymbol: rejection,
  usingDomains: false,
  init: EventEmitter,
  listenerCount: (source, type) => source.listenerCount?.(type) ?? getEventListeners(source, type).length,
  getEventListeners,
  getMaxListeners: source => source?.getMaxListeners?.() ?? getTargetState(source, 'emitter').maxListeners,
  setMaxListeners,
});
