// What the streams of <https://streams.spec.whatwg.org/> share. Each public object keeps its state under `kState`.
'use strict';
const { setCloneHook } = require('internal/native');
const { coded } = require('internal/errors');
const { checkFunction, checkObject, invalidThis } = require('internal/validate');

const kState = Symbol('kState');

const invalidState = message => coded(TypeError, 'ERR_INVALID_STATE', `Invalid state: ${message}`);
const illegalConstructor = () => coded(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');

// Returns a function that returns the state of its argument, or throws unless that is a `StateClass`.
const createStateGetter = (StateClass, className) => object => {
  if (object?.[kState] instanceof StateClass) return object[kState];
  throw invalidThis(className);
};

function attachState(object, state) {
  setCloneHook(object, null);
  return Object.defineProperty(object, kState, { value: state });
}

// A promise with its resolving functions. Its rejection is never reported as unhandled.
class Deferred {
  isPending = true;
  #resolvers = Promise.withResolvers();

  constructor() {
    this.promise = this.#resolvers.promise;
    this.promise.catch(() => {});
  }

  resolve(value) {
    this.isPending = false;
    this.#resolvers.resolve(value);
    return this;
  }

  // Returns a new object if this one has already settled.
  reject(error) {
    if (!this.isPending) return new Deferred().reject(error);
    this.isPending = false;
    this.#resolvers.reject(error);
    return this;
  }
}

class SizedQueue {
  entries = [];
  totalSize = 0;

  enqueue(value, size) {
    if (!(size >= 0 && size < Infinity))
      throw coded(RangeError, 'ERR_INVALID_ARG_VALUE', `The argument 'size' is invalid. Received ${size}`);
    this.entries.push({ value, size });
    this.totalSize += size;
  }

  dequeue() {
    const { value, size } = this.entries.shift();
    this.totalSize = Math.max(this.totalSize - size, 0);
    return value;
  }

  reset() {
    this.entries = [];
    this.totalSize = 0;
  }
}

function parseStrategy(strategy, defaultHighWaterMark) {
  const { highWaterMark = defaultHighWaterMark, size } = checkObject(strategy ?? {}, 'strategy');
  if (size !== undefined) checkFunction(size, 'strategy.size');
  if (!(+highWaterMark >= 0)) {
    throw coded(
      RangeError,
      'ERR_INVALID_ARG_VALUE',
      `The property 'strategy.highWaterMark' is invalid. Received ${highWaterMark}`,
    );
  }
  return {
    highWaterMark: +highWaterMark,
    getSize: size ? chunk => +size(chunk) : () => 1,
    hasSize: size !== undefined,
  };
}

// Returns the methods of a source, a sink or a transformer, bound. Each but `start` returns a promise.
function bindMethods(object, label, ...names) {
  if (typeof object !== 'function') checkObject(object, label);
  const bindMethod = name => {
    const method = object[name];
    if (method !== undefined) checkFunction(method, `${label}.${name}`);
    const call = (...args) => method?.apply(object, args);
    return [name, name === 'start' ? call : (...args) => Promise.try(call, ...args)];
  };
  return Object.fromEntries(names.map(bindMethod));
}

module.exports = {
  Deferred,
  SizedQueue,
  attachState,
  bindMethods,
  createStateGetter,
  illegalConstructor,
  invalidState,
  kState,
  parseStrategy,
};
