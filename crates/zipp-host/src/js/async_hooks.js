// The `async_hooks` module. The engine carries one value through all asynchronous work: a map from each storage to
// its store, which is replaced, never changed.
'use strict';
const native = require('internal/native');
const { asyncContext, setAsyncContext, executionAsyncId, triggerAsyncId, getExecutionResource, setExecutionScope } =
  native;
const { coded } = require('internal/errors');
const { checkBoolean, checkFunction, checkObject, checkString } = require('internal/validate');

// The first four are in the order of the event numbers in `async_scope.rs`.
const EVENT_NAMES = ['init', 'before', 'after', 'destroy', 'promiseResolve'];

// Replaced, not changed, so that a dispatch in progress is not affected.
let enabledHooks = [];
let stopPromiseHooks;
const pendingDestroyIds = [];
const scopesByPromise = new WeakMap();
// The scope that each promise reaction in progress has replaced.
const outerScopes = [];
const topLevelResource = {};
const collectedResources = new FinalizationRegistry(queueDestroy);

const hasHook = name => enabledHooks.some(entry => entry.callbacks[name]);
const saveScope = () => [executionAsyncId(), triggerAsyncId(), getExecutionResource()];

// An exception in a hook is fatal, except a stack overflow, which is the program's.
function emit(name, ...args) {
  try {
    for (const { hook, callbacks } of enabledHooks) callbacks[name]?.apply(hook, args);
  } catch (error) {
    if (error instanceof RangeError && error.message === 'Maximum call stack size exceeded') throw error;
    enabledHooks = [];
    process._rawDebug(typeof error?.stack === 'string' ? error.stack : `Error: ${require('util').inspect(error)}`);
    process.exit(1);
  }
}

function queueDestroy(id) {
  if (!hasHook('destroy') || pendingDestroyIds.push(id) > 1) return;
  queueMicrotask(() => pendingDestroyIds.splice(0).forEach(pendingId => emit('destroy', pendingId)));
}

function handleHostEvent(event, id, type, triggerId, resource) {
  if (EVENT_NAMES[event] === 'init') emit('init', id, type, triggerId, resource);
  else if (EVENT_NAMES[event] === 'destroy') queueDestroy(id);
  else emit(EVENT_NAMES[event], id);
}

function getPromiseScope(promise, parent) {
  if (!scopesByPromise.has(promise)) {
    const triggerId = parent ? getPromiseScope(parent).id : executionAsyncId();
    scopesByPromise.set(promise, { id: native.allocateAsyncId(), triggerId });
  }
  return scopesByPromise.get(promise);
}

const promiseCallbacks = {
  init(promise, parent) {
    const { id, triggerId } = getPromiseScope(promise, parent);
    if (hasHook('destroy')) collectedResources.register(promise, id);
    emit('init', id, 'PROMISE', triggerId, promise);
  },
  before(promise) {
    const { id, triggerId } = getPromiseScope(promise);
    outerScopes.push(saveScope());
    setExecutionScope(id, triggerId, promise);
    emit('before', id);
  },
  after(promise) {
    emit('after', getPromiseScope(promise).id);
    if (outerScopes.length > 0) setExecutionScope(...outerScopes.pop());
  },
  settled(promise) {
    if (scopesByPromise.has(promise)) emit('promiseResolve', scopesByPromise.get(promise).id);
  },
};

function setEnabledHooks(hooks) {
  enabledHooks = hooks;
  native.setAsyncHook(hooks.length > 0 ? handleHostEvent : undefined);
  stopPromiseHooks?.();
  const tracksPromises = hooks.some(entry => entry.tracksPromises);
  stopPromiseHooks = tracksPromises ? require('internal/promise-hooks').createHook(promiseCallbacks) : undefined;
  if (!tracksPromises) outerScopes.length = 0;
}

class AsyncHook {
  #entry;

  constructor(options) {
    const callbacks = Object.fromEntries(EVENT_NAMES.map(name => [name, options[name]]));
    for (const [name, callback] of Object.entries(callbacks)) {
      if (callback !== undefined && typeof callback !== 'function') {
        throw coded(TypeError, 'ERR_ASYNC_CALLBACK', `hook.${name} must be a function`);
      }
    }
    const { trackPromises = true } = options;
    this.#entry = { hook: this, callbacks, tracksPromises: checkBoolean(trackPromises, 'trackPromises') };
  }

  enable() {
    if (!enabledHooks.includes(this.#entry)) setEnabledHooks([...enabledHooks, this.#entry]);
    return this;
  }

  disable() {
    setEnabledHooks(enabledHooks.filter(entry => entry !== this.#entry));
    return this;
  }
}

class AsyncResource {
  #context = asyncContext();
  #id = native.allocateAsyncId();
  #triggerId;

  constructor(type, options = {}) {
    checkString(type, 'type');
    const triggerId = typeof options === 'number' ? options : (options.triggerAsyncId ?? executionAsyncId());
    if (!Number.isSafeInteger(triggerId) || triggerId < -1) {
      throw coded(RangeError, 'ERR_INVALID_ASYNC_ID', `Invalid triggerAsyncId value: ${triggerId}`);
    }
    this.#triggerId = triggerId;
    if (enabledHooks.length === 0) return;
    if (type === '') throw coded(TypeError, 'ERR_ASYNC_TYPE', 'Invalid name for async "type": ');
    emit('init', this.#id, type, triggerId, this);
    if (!options.requireManualDestroy && hasHook('destroy')) collectedResources.register(this, this.#id, this);
  }

  runInAsyncScope(callback, receiver, ...args) {
    const outerScope = saveScope();
    const outerContext = setAsyncContext(this.#context);
    setExecutionScope(this.#id, this.#triggerId, this);
    try {
      if (enabledHooks.length > 0) emit('before', this.#id);
      return Reflect.apply(callback, receiver, args);
    } finally {
      if (enabledHooks.length > 0) emit('after', this.#id);
      setExecutionScope(...outerScope);
      setAsyncContext(outerContext);
    }
  }

  bind(callback, receiver) {
    checkFunction(callback, 'fn');
    const run = (...args) => this.runInAsyncScope(callback, ...args);
    const bound = function (...args) {
      return run(receiver === undefined ? this : receiver, ...args);
    };
    return Object.defineProperty(bound, 'length', { value: callback.length });
  }

  emitDestroy() {
    collectedResources.unregister(this);
    queueDestroy(this.#id);
    return this;
  }

  asyncId() {
    return this.#id;
  }

  triggerAsyncId() {
    return this.#triggerId;
  }

  static bind(callback, type, receiver) {
    return new AsyncResource(type || callback?.name || 'bound-anonymous-fn').bind(callback, receiver);
  }
}

class AsyncLocalStorage {
  #defaultValue;

  constructor(options = {}) {
    this.#defaultValue = checkObject(options, 'options').defaultValue;
    this.name = `${options.name ?? ''}`;
  }

  getStore() {
    const context = asyncContext();
    return context?.has(this) ? context.get(this) : this.#defaultValue;
  }

  run(store, callback, ...args) {
    const outerContext = asyncContext();
    const previousStore = this.getStore();
    const context = new Map(outerContext).set(this, store);
    setAsyncContext(context);
    try {
      return Reflect.apply(callback, null, args);
    } finally {
      // What the callback has entered for other storages stays.
      if (asyncContext() === context) setAsyncContext(outerContext);
      else this.enterWith(previousStore);
    }
  }

  exit(callback, ...args) {
    return this.run(undefined, callback, ...args);
  }

  enterWith(store) {
    setAsyncContext(new Map(asyncContext()).set(this, store));
  }

  withScope(store) {
    const previousStore = this.getStore();
    let isDisposed = false;
    const dispose = () => {
      if (!isDisposed) this.enterWith(previousStore);
      isDisposed = true;
    };
    this.enterWith(store);
    return { dispose, [Symbol.dispose]: dispose };
  }

  disable() {
    const context = asyncContext();
    // Removing the store in place also reaches the callbacks that are already scheduled.
    if (context?.delete(this)) setAsyncContext(new Map(context));
  }

  static bind(callback) {
    return AsyncResource.bind(callback);
  }

  static snapshot() {
    return AsyncResource.bind((callback, ...args) => callback(...args));
  }
}

module.exports = {
  AsyncLocalStorage,
  AsyncResource,
  executionAsyncId,
  triggerAsyncId,
  createHook: options => new AsyncHook(options),
  executionAsyncResource: () => getExecutionResource() ?? topLevelResource,
};
