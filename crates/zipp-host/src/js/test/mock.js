// Mock functions, methods and accessors.
'use strict';
const { invalidType, invalidValue } = require('internal/errors');
const { checkBoolean, checkFunction, checkInteger, checkObject, createUnsupported } = require('internal/validate');

let createMock;

// oxlint-disable-next-line no-unused-vars -- its static block defines `createMock`
class MockFunctionContext {
  #calls = [];
  #implementation;
  #implementationsByCall = new Map();
  #remainingCount;
  #restore;

  static {
    // `restore` undoes the installation of the mock.
    createMock = (original, implementation, times, restore) => {
      const context = new MockFunctionContext();
      context.#implementation = implementation;
      context.#remainingCount = times === Infinity ? times : checkInteger(times, 'options.times', 1);
      context.#restore = restore ?? (() => (context.#implementation = original));
      return new Proxy(original, {
        apply: (_, receiver, args) => context.#call(receiver, args),
        construct: (target, args, newTarget) => context.#call(undefined, args, target, newTarget),
        get: (target, key, receiver) => (key === 'mock' ? context : Reflect.get(target, key, receiver)),
      });
    };
  }

  #call(receiver, args, target, newTarget) {
    const implementation = this.#implementationsByCall.get(this.#calls.length) ?? this.#implementation;
    this.#implementationsByCall.delete(this.#calls.length);
    if (--this.#remainingCount === 0) this.restore();
    let result;
    let error;
    try {
      result = target
        ? Reflect.construct(implementation, args, newTarget)
        : Reflect.apply(implementation, receiver, args);
      return result;
    } catch (thrown) {
      error = thrown;
      throw thrown;
    } finally {
      const stack = new Error();
      this.#calls.push({
        __proto__: null,
        arguments: args,
        error,
        result,
        stack,
        target,
        this: target ? result : receiver,
      });
    }
  }

  get calls() {
    return [...this.#calls];
  }

  callCount() {
    return this.#calls.length;
  }

  mockImplementation(implementation) {
    this.#implementation = checkFunction(implementation, 'implementation');
  }

  mockImplementationOnce(implementation, onCall = this.#calls.length) {
    checkFunction(implementation, 'implementation');
    this.#implementationsByCall.set(checkInteger(onCall, 'onCall', this.#calls.length), implementation);
  }

  resetCalls() {
    this.#calls = [];
  }

  restore() {
    this.#restore();
  }
}

// Returns the own or inherited descriptor of `key`, and a function that undoes any later redefinition on `object`.
function saveProperty(object, key) {
  if (Object(object) !== object) throw invalidType('object', 'of type object', object);
  if (typeof key !== 'string' && typeof key !== 'symbol')
    throw invalidType('methodName', 'one of type string or symbol', key);
  let holder = object;
  while (holder && !Object.hasOwn(holder, key)) holder = Object.getPrototypeOf(holder);
  // A lazy property of a built-in module is an accessor until it is read.
  if (holder && require('internal/native').isLazyProperty(holder, key)) void holder[key];
  const descriptor = holder ? Object.getOwnPropertyDescriptor(holder, key) : undefined;
  const restore = () => void (holder === object ? Object.defineProperty(object, key, descriptor) : delete object[key]);
  return { descriptor, restore };
}

// Parses `([implementation][, options])`.
const parseArguments = (implementation, options) =>
  typeof implementation === 'object' && implementation !== null
    ? [undefined, implementation]
    : [implementation, checkObject(options ?? {}, 'options')];

class MockTracker {
  #contexts = [];

  fn(original, ...rest) {
    if (typeof original === 'object' && original !== null) return this.fn(undefined, original);
    original = checkFunction(original ?? function () {}, 'original');
    const [implementation = original, { times = Infinity }] = parseArguments(...rest);
    const mock = createMock(original, checkFunction(implementation, 'implementation'), times);
    this.#contexts.push(mock.mock);
    return mock;
  }

  method(object, key, ...rest) {
    const { descriptor, restore } = saveProperty(object, key);
    const [implementation, { getter = false, setter = false, times = Infinity }] = parseArguments(...rest);
    if (checkBoolean(getter, 'options.getter') && checkBoolean(setter, 'options.setter')) {
      throw invalidValue('options.setter', "cannot be used with 'options.getter'", setter);
    }
    const field = getter ? 'get' : setter ? 'set' : 'value';
    const original = descriptor?.[field];
    if (typeof original !== 'function') throw invalidValue('methodName', 'must be a method', original);
    const mock = createMock(original, checkFunction(implementation ?? original, 'implementation'), times, restore);
    Object.defineProperty(object, key, { ...descriptor, [field]: mock });
    this.#contexts.push(mock.mock);
    return mock;
  }

  getter(object, key, ...rest) {
    const [implementation, options] = parseArguments(...rest);
    return this.method(object, key, implementation, { ...options, getter: true });
  }

  setter(object, key, ...rest) {
    const [implementation, options] = parseArguments(...rest);
    return this.method(object, key, implementation, { ...options, setter: true });
  }

  restoreAll() {
    for (const context of this.#contexts.toReversed()) context.restore();
  }

  reset() {
    this.restoreAll();
    this.#contexts = [];
  }
}

Object.assign(MockTracker.prototype, {
  module: createUnsupported('mock.module'),
  property: createUnsupported('mock.property'),
  timers: { enable: createUnsupported('mock.timers') },
});

module.exports = { MockTracker };
