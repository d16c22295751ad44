// The `assert` module.
'use strict';
const { format, inspect, types } = require('util');
const { AssertionError } = require('internal/assertion-error');
const { isDeepEqual, isDeepStrictEqual, isPartiallyEqual } = require('internal/compare');
const { checkFunction, coded, invalidType, invalidValue } = require('internal/errors');
const { checkOneOf, invalidReturnValue } = require('internal/validate');

// The options of an `Assert` instance, which its methods read from their receiver.
const kOptions = Symbol('options');

const isError = value => types.isNativeError(value) || value instanceof Error;

// `args` is the message argument and those after it. Returns the text, or `undefined` to use the default.
function formatMessage([message, ...args], actual, expected) {
  if (args.length > 0 && (isError(message) || typeof message === 'function')) {
    const kind = isError(message) ? `error object "${message.message}"` : `function "${message.name}"`;
    throw coded(
      TypeError,
      'ERR_AMBIGUOUS_ARGUMENT',
      `The "message" argument is ambiguous. The ${kind} is followed by format arguments.`,
    );
  }
  if (isError(message)) throw message;
  if (typeof message === 'string') return args.length > 0 ? format(message, ...args) : message;
  if (message == null) return undefined;
  if (typeof message !== 'function') throw invalidType('message', 'one of type string or function', message);
  try {
    const text = message(actual, expected);
    return typeof text === 'string' ? text : undefined;
  } catch {
    return undefined;
  }
}

// `fallback` is the message to use if the caller gave none.
function throwAssertionError(receiver, stackStartFn, operator, actual, expected, message, fallback) {
  const diff = receiver?.[kOptions]?.diff;
  const error = new AssertionError({ actual, expected, operator, stackStartFn, diff, message: message ?? fallback });
  error.generatedMessage = !message;
  throw error;
}

// The text of the call that the program is making.
function describeFailedCall() {
  const line = (require('internal/native').sourceLine() ?? '').replace(/^\./, '');
  let depth = 0;
  const last = [...line.matchAll(/(["'`])(?:\\.|.)*?\1|[()]/g)].find(([token]) =>
    token === ')' ? --depth === 0 : token === '(' && !++depth,
  );
  // oxlint-disable-next-line no-control-regex
  const call = (last ? line.slice(0, last.index + 1) : line).replace(/[\0-\b\v\f\x0e-\x1f]/g, character =>
    JSON.stringify(character).slice(1, -1),
  );
  return `The expression evaluated to a falsy value:\n\n  ${call}\n`;
}

function createOkFunction() {
  return function ok(...args) {
    if (args[0]) return;
    const fallback = args.length > 0 ? describeFailedCall() : 'No value argument passed to `assert.ok()`';
    throwAssertionError(this, ok, '==', args[0], true, formatMessage(args.slice(1), args[0], true), fallback);
  };
}

function createComparison(name, test, operator = name) {
  const { [name]: check } = {
    [name](actual, expected, ...message) {
      if (arguments.length < 2)
        throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
      if (test(actual, expected, this?.[kOptions]?.skipPrototype)) return;
      throwAssertionError(this, check, operator, actual, expected, formatMessage(message, actual, expected));
    },
  };
  return check;
}

function createMatcher(name, shouldMatch) {
  return function check(text, pattern, ...message) {
    if (!types.isRegExp(pattern)) throw invalidType('regexp', 'an instance of RegExp', pattern);
    if (typeof text === 'string' && (pattern.exec(text) !== null) === shouldMatch) return;
    const fallback =
      typeof message[0] === 'function'
        ? undefined
        : typeof text === 'string'
          ? `The input ${shouldMatch ? 'did not' : 'was expected to not'} match the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`
          : `The "string" argument must be of type string. Received type ${typeof text} (${inspect(text)})`;
    throwAssertionError(this, check, name, text, pattern, formatMessage(message, text, pattern), fallback);
  };
}

class Comparison {}

function describeClassMismatch(error, ErrorClass) {
  const heading = `The error is expected to be an instance of "${ErrorClass.name}". Received `;
  if (!isError(error)) return `${heading}"${inspect(error, { depth: -1 })}"`;
  const name = error.constructor?.name || error.name;
  const received = name === ErrorClass.name ? 'an error with identical name but a different prototype.' : `"${name}"`;
  return heading + received + (error.message && `\n\nError message:\n\n${error.message}`);
}

// Why an error is not the one expected, if it is not.
function describeMismatch(error, expected) {
  if (types.isRegExp(expected)) {
    const text = String(error);
    return (
      expected.exec(text) === null &&
      `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(text)}\n`
    );
  }
  if (typeof expected === 'function') {
    if (expected.prototype !== undefined && error instanceof expected) return false;
    if (expected === Error || expected.prototype instanceof Error) return describeClassMismatch(error, expected);
    const result = expected.call({}, error);
    const caught = isError(error) ? `\n\nCaught error:\n\n${error}` : '';
    const name = expected.name && `"${expected.name}" `;
    return (
      result !== true &&
      `The ${name}validation function is expected to return "true". Received ${inspect(result)}${caught}`
    );
  }
  const describeDifference = (actual, expectedFields) =>
    new AssertionError({ actual, expected: expectedFields, operator: 'deepStrictEqual' }).message;
  if (typeof error !== 'object' || error === null) return describeDifference(error, expected);
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])];
  if (keys.length === 0) throw invalidValue('error', 'may not be an empty object', expected);
  const actual = new Comparison();
  const expectedFields = new Comparison();
  for (const key of keys) {
    if (key in error) actual[key] = error[key];
    const isMatch =
      typeof error[key] === 'string' && types.isRegExp(expected[key]) && expected[key].exec(error[key]) !== null;
    expectedFields[key] = isMatch ? error[key] : expected[key];
  }
  return !isDeepStrictEqual(actual, expectedFields) && describeDifference(actual, expectedFields);
}

// `thrown` is an array that holds the error, if there was one. `args` is the expected error and the message.
function expectError(receiver, check, noun, thrown, args) {
  let [expected, message] = args;
  const [error] = thrown;
  if (typeof expected === 'string' ? args.length > 1 : expected != null && Object(expected) !== expected) {
    throw invalidType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  }
  if (typeof expected === 'string') {
    if (expected === (Object(error) === error ? error.message : error)) {
      const subject = error === expected ? 'error' : 'error message';
      const text = `The "error/message" argument is ambiguous. The ${subject} "${expected}" is identical to the message.`;
      throw coded(TypeError, 'ERR_AMBIGUOUS_ARGUMENT', text);
    }
    [expected, message] = [undefined, expected];
  }
  if (thrown.length === 0) {
    const detail = `${expected?.name ? ` (${expected.name})` : ''}${message ? `: ${message}` : '.'}`;
    throwAssertionError(receiver, check, check.name, undefined, expected, `Missing expected ${noun}${detail}`);
  }
  const mismatch = expected && describeMismatch(error, expected);
  if (!mismatch) return;
  let text = formatMessage([message]);
  // The caller's message replaces only the heading of a comparison of a primitive with an object.
  if (text && Object(error) !== error && typeof expected === 'object' && !types.isRegExp(expected))
    text += mismatch.slice(mismatch.indexOf('\n'));
  throwAssertionError(receiver, check, check.name, error, expected, text, mismatch);
}

function expectNoError(receiver, check, noun, thrown, [expected, message]) {
  if (thrown.length === 0) return;
  const [error] = thrown;
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (expected && typeof expected !== 'function' && !types.isRegExp(expected)) {
    throw invalidType('expected', 'of type function or an instance of RegExp', expected);
  }
  if (expected && describeMismatch(error, expected)) throw error;
  const text = `Got unwanted ${noun}${message ? `: ${message}` : '.'}\nActual message: "${error?.message}"`;
  throwAssertionError(receiver, check, check.name, error, expected, text);
}

function collectErrors(callback) {
  checkFunction(callback, 'fn');
  try {
    callback();
    return [];
  } catch (error) {
    return [error];
  }
}

async function collectRejections(callback) {
  const promise = typeof callback === 'function' ? callback() : callback;
  if (typeof promise !== 'object' || typeof promise?.then !== 'function' || typeof promise.catch !== 'function') {
    if (typeof callback === 'function') throw invalidReturnValue('instance of Promise', 'promiseFn', promise);
    throw invalidType('promiseFn', 'of type function or an instance of Promise', promise);
  }
  try {
    await promise;
    return [];
  } catch (error) {
    return [error];
  }
}

const looselyEqual = (a, b) => a == b || Object.is(a, b);
const not =
  test =>
  (...args) =>
    !test(...args);

const methods = {
  equal: createComparison('equal', looselyEqual, '=='),
  notEqual: createComparison('notEqual', not(looselyEqual), '!='),
  deepEqual: createComparison('deepEqual', isDeepEqual),
  notDeepEqual: createComparison('notDeepEqual', not(isDeepEqual)),
  deepStrictEqual: createComparison('deepStrictEqual', isDeepStrictEqual),
  notDeepStrictEqual: createComparison('notDeepStrictEqual', not(isDeepStrictEqual)),
  strictEqual: createComparison('strictEqual', Object.is),
  notStrictEqual: createComparison('notStrictEqual', not(Object.is)),
  partialDeepStrictEqual: createComparison('partialDeepStrictEqual', isPartiallyEqual),
  match: createMatcher('match', true),
  doesNotMatch: createMatcher('doesNotMatch', false),
  fail: function fail(message) {
    if (isError(message)) throw message;
    throwAssertionError(this, fail, 'fail', undefined, undefined, message, 'Failed');
  },
  throws: function throws(callback, ...args) {
    expectError(this, throws, 'exception', collectErrors(callback), args);
  },
  rejects: async function rejects(callback, ...args) {
    expectError(this, rejects, 'rejection', await collectRejections(callback), args);
  },
  doesNotThrow: function doesNotThrow(callback, ...args) {
    expectNoError(this, doesNotThrow, 'exception', collectErrors(callback), args);
  },
  doesNotReject: async function doesNotReject(callback, ...args) {
    expectNoError(this, doesNotReject, 'rejection', await collectRejections(callback), args);
  },
  ifError: function ifError(value) {
    if (value == null) return;
    const text = typeof value.message === 'string' ? value.message || (value.constructor?.name ?? '') : inspect(value);
    throwAssertionError(this, ifError, 'ifError', value, null, `ifError got unwanted exception: ${text}`);
  },
};

const strictAliases = {
  equal: methods.strictEqual,
  notEqual: methods.notStrictEqual,
  deepEqual: methods.deepStrictEqual,
  notDeepEqual: methods.notDeepStrictEqual,
};

function Assert(options) {
  if (!new.target)
    throw coded(TypeError, 'ERR_CONSTRUCT_CALL_REQUIRED', 'Class constructor Assert cannot be invoked without `new`');
  const { diff = 'simple', strict = true, skipPrototype = false } = options ?? {};
  Object.defineProperty(this, kOptions, {
    value: { diff: checkOneOf(diff, 'options.diff', ['simple', 'full']), skipPrototype },
  });
  if (strict) Object.assign(this, strictAliases);
}
Object.assign(Assert.prototype, methods, { AssertionError, ok: createOkFunction() });

const assert = createOkFunction();
Object.assign(assert, methods, { Assert, AssertionError, ok: assert });
assert.strict = Object.assign(createOkFunction(), assert, strictAliases);
assert.strict.strict = assert.strict;

module.exports = assert;
