// Deep equality, as `assert` defines it.
'use strict';
const types = require('util/types');
const { getNonIndexKeys } = require('internal/native');

const isObject = value => typeof value === 'object' && value !== null;
const getTag = value => Object.prototype.toString.call(value);
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const getBytes = value =>
  ArrayBuffer.isView(value) ? Buffer.from(value.buffer, value.byteOffset, value.byteLength) : Buffer.from(value);

// A `Symbol.toStringTag` can make objects of different kinds report the same tag.
const BRAND_TESTS = [
  'isDate',
  'isRegExp',
  'isMap',
  'isSet',
  'isBoxedPrimitive',
  'isTypedArray',
  'isArrayBuffer',
  'isSharedArrayBuffer',
  'isDataView',
].map(name => types[name]);

const getElementType = Object.getOwnPropertyDescriptor(
  Object.getPrototypeOf(Int8Array.prototype),
  Symbol.toStringTag,
).get;
const isError = value => types.isNativeError(value) || value instanceof Error;

// Returns the primitive in a wrapper object, whatever its prototype is.
function unbox(wrapper) {
  const type = [Number, String, Boolean, BigInt, Symbol].find(({ name }) => types[`is${name}Object`](wrapper));
  return type.prototype.valueOf.call(wrapper);
}

// Objects are of the same class if their prototypes are the same, or if they inherit the same constructor.
function haveSameClass(a, b) {
  if (Object.getPrototypeOf(a) === Object.getPrototypeOf(b)) return true;
  const { constructor } = a;
  return (
    constructor !== undefined &&
    constructor === b.constructor &&
    !Object.hasOwn(a, 'constructor') &&
    !Object.hasOwn(b, 'constructor')
  );
}

class Comparison {
  // Each object that is being compared, and what with.
  #open = new Map();
  #openExpected = new Set();

  // The mode is `loose`, `strict`, or `partial`, in which the first value may have more than the second.
  constructor(mode, skipsPrototypes) {
    this.isLoose = mode === 'loose';
    this.isPartial = mode === 'partial';
    this.checksPrototypes = mode === 'strict' && !skipsPrototypes;
  }

  equal(a, b) {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return this.isLoose && !isObject(a) && !isObject(b) && a == b;
    if (this.checksPrototypes && !haveSameClass(a, b)) return false;
    if (getTag(a) !== getTag(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    const partners = this.#open.get(a) ?? [];
    if (partners.includes(b)) return true;
    // A cycle must close at the same depth on both sides.
    const isExpectedOpen = this.#openExpected.has(b);
    if (partners.length > 0 !== isExpectedOpen) return false;
    this.#openExpected.add(b);
    this.#open.set(a, [...partners, b]);
    const isEqual = this.#contents(a, b) && this.#properties(a, b);
    if (partners.length > 0) this.#open.set(a, partners);
    else this.#open.delete(a);
    if (!isExpectedOpen) this.#openExpected.delete(b);
    return isEqual;
  }

  #contents(a, b) {
    if (BRAND_TESTS.some(test => test(a) !== test(b))) return false;
    if (getElementType.call(a) !== getElementType.call(b)) return false;
    if (Array.isArray(a) || types.isTypedArray(a)) return this.#elements(a, b);
    if (types.isDate(a)) return Object.is(Date.prototype.getTime.call(a), Date.prototype.getTime.call(b));
    if (types.isRegExp(a)) return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
    if (types.isAnyArrayBuffer(a) || types.isDataView(a)) return this.#elements(getBytes(a), getBytes(b));
    if (types.isBoxedPrimitive(a)) return Object.is(unbox(a), unbox(b));
    if (types.isSet(a) || types.isMap(a)) return this.#entries(a, b);
    if (isError(a) || isError(b)) return isError(a) && isError(b) && this.#compareErrors(a, b);
    if (getTag(a) === '[object URL]') return a.href === b.href;
    return !types.isWeakMap(a) && !types.isWeakSet(a) && !types.isPromise(a);
  }

  #compareErrors(a, b) {
    const isIgnored = key => this.isPartial && (key === 'message' ? !b.message : b[key] === undefined);
    const [hasCause, expectsCause] = [a, b].map(error => Object.hasOwn(error, 'cause'));
    if (this.isPartial ? expectsCause && !hasCause : expectsCause !== hasCause) return false;
    return ['name', 'message', 'cause', 'errors'].every(key => isIgnored(key) || this.equal(a[key], b[key]));
  }

  // Whether the elements of `b` are a subsequence of those of `a`, ignoring holes.
  #containsElements(a, b) {
    const [actual, expected] = [a, b].map(list =>
      Array.isArray(list)
        ? Object.keys(list)
            .filter(key => `${key >>> 0}` === key)
            .map(key => list[key])
        : list,
    );
    let foundCount = 0;
    for (let index = 0; index < actual.length && foundCount < expected.length; index++) {
      if (this.equal(actual[index], expected[foundCount])) foundCount++;
    }
    return foundCount === expected.length && a.length >= b.length;
  }

  #elements(a, b) {
    if (this.isPartial) return this.#containsElements(a, b);
    if (a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) {
      if (!this.equal(a[index], b[index]) || (a[index] == null && index in a !== index in b)) return false;
    }
    return true;
  }

  #entries(a, b) {
    if (this.isPartial ? a.size < b.size : a.size !== b.size) return false;
    const isMatched = ([key, value], other) =>
      other.has(key) && (!other.get || this.equal(...(other === b ? [value, b.get(key)] : [a.get(key), value])));
    const unmatched = [...a.entries()].filter(entry => !isMatched(entry, b));
    return [...b.entries()].every(entry => {
      if (isMatched(entry, a)) return true;
      const index = unmatched.findIndex(([key, value]) => this.equal(key, entry[0]) && this.equal(value, entry[1]));
      return index >= 0 && unmatched.splice(index, 1);
    });
  }

  #properties(a, b) {
    const [actualKeys, expectedKeys] = [a, b].map(object =>
      (Array.isArray(object) || types.isTypedArray(object) ? getNonIndexKeys(object) : Reflect.ownKeys(object)).filter(
        key => (typeof key === 'string' || !this.isLoose) && isEnumerable(object, key),
      ),
    );
    return (
      (this.isPartial || actualKeys.length === expectedKeys.length) &&
      expectedKeys.every(key => isEnumerable(a, key) && this.equal(a[key], b[key]))
    );
  }
}

module.exports = {
  isDeepEqual: (a, b) => new Comparison('loose').equal(a, b),
  isDeepStrictEqual: (a, b, skipsPrototypes) => new Comparison('strict', skipsPrototypes).equal(a, b),
  isPartiallyEqual: (a, b) => new Comparison('partial').equal(a, b),
};
