// Argument checks that throw Node's coded errors. Each returns `value`; `name` is the argument's name in the message.
'use strict';
const { checkFunction, checkString, coded, invalidType, invalidValue, outOfRange } = require('internal/errors');

const MAX_INT32 = 2 ** 31 - 1;

function checkBoolean(value, name) {
  if (typeof value !== 'boolean') throw invalidType(name, 'of type boolean', value);
  return value;
}

function checkNumber(value, name, min = undefined) {
  if (typeof value !== 'number') throw invalidType(name, 'of type number', value);
  if (min !== undefined && !(value >= min)) throw outOfRange(name, `>= ${min}`, value);
  return value;
}

function checkInteger(value, name, min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(checkNumber(value, name))) throw outOfRange(name, 'an integer', value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} && <= ${max}`, value);
  return value;
}

function checkObject(value, name) {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalidType(name, 'of type object', value);
  }
  return value;
}

function checkArray(value, name) {
  if (!Array.isArray(value)) throw invalidType(name, 'an instance of Array', value);
  return value;
}

function checkOneOf(value, name, choices) {
  if (choices.includes(value)) return value;
  const list = choices.map(choice => (typeof choice === 'string' ? `'${choice}'` : String(choice))).join(', ');
  throw invalidValue(name, `must be one of: ${list}`, value);
}

// Accepts `undefined`.
function checkAbortSignal(value, name) {
  if (value !== undefined && (typeof value !== 'object' || value === null || !('aborted' in value))) {
    throw invalidType(name, 'an instance of AbortSignal', value);
  }
  return value;
}

function missingArguments(...names) {
  const quoted = names.map(name => `"${name}"`);
  const list = names.length > 2 ? `${quoted.slice(0, -1).join(', ')}, and ${quoted.at(-1)}` : quoted.join(' and ');
  return coded(TypeError, 'ERR_MISSING_ARGS', `The ${list} argument${names.length > 1 ? 's' : ''} must be specified`);
}

const invalidThis = className => coded(TypeError, 'ERR_INVALID_THIS', `Value of "this" must be of type ${className}`);

function invalidReturnValue(expected, functionName, value) {
  const received = invalidType('', '', value).message.split('Received ')[1];
  const message = `Expected ${expected} to be returned from the "${functionName}" function but got ${received}.`;
  return coded(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
}

const unsupportedFeature = name => coded(Error, 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', `zipp does not support ${name}`);

// Returns a function that throws an error that names the missing member.
const createUnsupported = name =>
  function () {
    throw unsupportedFeature(name);
  };

module.exports = {
  MAX_INT32,
  checkAbortSignal,
  checkArray,
  checkBoolean,
  checkFunction,
  checkInteger,
  checkNumber,
  checkObject,
  checkOneOf,
  checkString,
  createUnsupported,
  invalidReturnValue,
  invalidThis,
  missingArguments,
  unsupportedFeature,
};
