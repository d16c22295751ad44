// The `diagnostics_channel` module.
'use strict';
const { invalidType } = require('internal/errors');
const { checkFunction } = require('internal/validate');

// Every channel is held weakly by name, and strongly while it has a subscriber or a store.
const channelsByName = new Map();
const activeChannels = new Set();
const registry = new FinalizationRegistry(name => channelsByName.get(name)?.deref() || channelsByName.delete(name));

const throwLater = error =>
  process.nextTick(() => {
    throw error;
  });

// A disposable that calls `dispose` at most once.
class Scope {
  #dispose;

  constructor(dispose) {
    this.#dispose = dispose;
  }

  [Symbol.dispose]() {
    const dispose = this.#dispose;
    this.#dispose = undefined;
    dispose?.();
  }
}

const isAnyActive = prefix =>
  activeChannels.values().some(({ name }) => typeof name === 'string' && name.startsWith(prefix));

function publishConsoleCall(method, args) {
  channel(`console.${method}`).publish(args);
  return args;
}

function traceRequire(id, parent, isMain) {
  const Module = require('module');
  return new TracingChannel('module.require').traceSync(
    Module._load,
    { parentFilename: parent?.filename, id },
    Module,
    id,
    parent,
    isMain,
  );
}

// Native code publishes only while it has a function to do that with.
function connectNativePublisher(name) {
  const native = require('internal/native');
  if (name.startsWith('console.')) native.setConsolePublisher(isAnyActive('console.') && publishConsoleCall);
  if (name.startsWith('tracing:module.require:'))
    native.setRequireTracer(isAnyActive('tracing:module.require:') && traceRequire);
}

class Channel {
  // Replaced on each change, so that a `publish` in progress is not affected.
  #subscribers = [];
  #transformsByStore = new Map();

  constructor(name) {
    this.name = name;
    channelsByName.set(name, new WeakRef(this));
    registry.register(this, name);
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0 || this.#transformsByStore.size > 0;
  }

  #updateActivity() {
    if (this.hasSubscribers) activeChannels.add(this);
    else activeChannels.delete(this);
    if (typeof this.name === 'string') connectNativePublisher(this.name);
  }

  subscribe(subscriber) {
    this.#subscribers = [...this.#subscribers, checkFunction(subscriber, 'subscription')];
    this.#updateActivity();
  }

  unsubscribe(subscriber) {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    this.#updateActivity();
    return index >= 0;
  }

  bindStore(store, transform) {
    this.#transformsByStore.set(store, transform);
    this.#updateActivity();
  }

  unbindStore(store) {
    const wasBound = this.#transformsByStore.delete(store);
    this.#updateActivity();
    return wasBound;
  }

  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  withStoreScope(message) {
    const storeScopes = [];
    for (const [store, transform] of this.#transformsByStore) {
      try {
        storeScopes.unshift(store.withScope(transform ? transform(message) : message));
      } catch (error) {
        throwLater(error);
      }
    }
    this.publish(message);
    return new Scope(() => storeScopes.forEach(scope => scope[Symbol.dispose]()));
  }

  runStores(message, callback, receiver, ...args) {
    using _scope = this.withStoreScope(message);
    return Reflect.apply(callback, receiver, args);
  }
}

function channel(name) {
  const existing = channelsByName.get(name)?.deref();
  if (existing) return existing;
  if (typeof name !== 'string' && typeof name !== 'symbol')
    throw invalidType('channel', 'one of type string or symbol', name);
  return new Channel(name);
}

// One channel for each event of a traced operation.
class ChannelGroup {
  #eventNames;

  constructor(nameOrChannels, eventNames) {
    if (typeof nameOrChannels !== 'string' && typeof nameOrChannels !== 'object') {
      throw invalidType('nameOrChannels', 'of type string or an instance of TracingChannel or Object', nameOrChannels);
    }
    this.#eventNames = eventNames;
    for (const name of eventNames) {
      const value =
        typeof nameOrChannels === 'string' ? channel(`tracing:${nameOrChannels}:${name}`) : nameOrChannels[name];
      if (!Object.prototype.isPrototypeOf.call(Channel.prototype, value) && Object.getPrototypeOf(value)) {
        throw invalidType(`nameOrChannels.${name}`, 'an instance of Channel', value);
      }
      Object.defineProperty(this, name, { value });
    }
  }

  get hasSubscribers() {
    return this.#eventNames.some(name => this[name].hasSubscribers);
  }

  subscribe(subscribers) {
    for (const name of this.#eventNames) if (subscribers[name]) this[name].subscribe(subscribers[name]);
  }

  unsubscribe(subscribers) {
    const results = this.#eventNames.map(name => !subscribers[name] || this[name].unsubscribe(subscribers[name]));
    return !results.includes(false);
  }
}

// Publishes to `start` now and to `end` on disposal, with the stores of `start` entered in between.
function enterWindow(start, end, context) {
  const storeScope = start.withStoreScope(context);
  return new Scope(() => {
    end.publish(context);
    storeScope[Symbol.dispose]();
  });
}

class BoundedChannel extends ChannelGroup {
  constructor(nameOrChannels) {
    super(nameOrChannels, ['start', 'end']);
  }

  withScope(context = {}) {
    return this.hasSubscribers ? enterWindow(this.start, this.end, context) : new Scope();
  }

  run(context, callback, receiver, ...args) {
    using _scope = this.withScope(context ?? {});
    return Reflect.apply(callback, receiver, args);
  }
}

class TracingChannel extends ChannelGroup {
  constructor(nameOrChannels) {
    super(nameOrChannels, ['start', 'end', 'asyncStart', 'asyncEnd', 'error']);
  }

  #publishError(context, error) {
    context.error = error;
    this.error.publish(context);
  }

  #traceCall(context, call) {
    using _scope = enterWindow(this.start, this.end, context);
    try {
      return call();
    } catch (error) {
      this.#publishError(context, error);
      throw error;
    }
  }

  traceSync(traced, context = {}, receiver = undefined, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(traced, receiver, args);
    return this.#traceCall(context, () => (context.result = Reflect.apply(traced, receiver, args)));
  }

  tracePromise(traced, context = {}, receiver = undefined, ...args) {
    const warnUnlessThenable = result => {
      if (typeof result?.then === 'function') return true;
      const name = traced.name || '<anonymous>';
      process.emitWarning(`tracePromise was called with the function '${name}', which returned a non-thenable.`);
      return false;
    };
    if (!this.hasSubscribers) {
      const result = Reflect.apply(traced, receiver, args);
      warnUnlessThenable(result);
      return result;
    }
    const publishSettled = () => enterWindow(this.asyncStart, this.asyncEnd, context)[Symbol.dispose]();
    const onFulfilled = value => {
      context.result = value;
      publishSettled();
      return value;
    };
    const onRejected = error => {
      this.#publishError(context, error);
      publishSettled();
    };
    return this.#traceCall(context, () => {
      const result = Reflect.apply(traced, receiver, args);
      if (!warnUnlessThenable(result)) return (context.result = result);
      if (Object.getPrototypeOf(result) !== Promise.prototype) {
        result.then(onFulfilled, onRejected);
        return result;
      }
      return result.then(onFulfilled, error => {
        onRejected(error);
        throw error;
      });
    });
  }

  traceCallback(traced, position = -1, context = {}, receiver = undefined, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(traced, receiver, args);
    const callback = checkFunction(args.at(position), 'callback');
    const tracer = this;
    args.splice(position, 1, function (...results) {
      if (results[0]) tracer.#publishError(context, results[0]);
      else context.result = results[1];
      using _scope = enterWindow(tracer.asyncStart, tracer.asyncEnd, context);
      return Reflect.apply(callback, this, results);
    });
    return this.#traceCall(context, () => Reflect.apply(traced, receiver, args));
  }
}

module.exports = {
  Channel,
  BoundedChannel,
  channel,
  boundedChannel: nameOrChannels => new BoundedChannel(nameOrChannels),
  tracingChannel: nameOrChannels => new TracingChannel(nameOrChannels),
  hasSubscribers: name => channelsByName.get(name)?.deref()?.hasSubscribers ?? false,
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
};
