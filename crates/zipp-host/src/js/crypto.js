// The `crypto` module: hashes, HMAC and random values.
'use strict';
const { hasher, getHashes, fillRandomly, areEqual } = require('internal/native');
const { coded, outOfRange, invalidType } = require('internal/errors');
const { Transform } = require('stream');

const state = Symbol('state');

// A hash is also a stream. Few are used as one, so that part is set up when it is first looked at.
function Hash(native) {
  this[state] = native;
}

const methods = {
  update(data, encoding) {
    this[state].update(data, encoding);
    return this;
  },
  digest(encoding) {
    return this[state].digest(encoding);
  },
  copy() {
    return new Hash(this[state].copy());
  },
  _transform(chunk, encoding, callback) {
    callback(void this.update(chunk, encoding));
  },
  _flush(callback) {
    callback(null, this[state].copy().digest());
  },
};
Object.setPrototypeOf(Object.assign(Hash.prototype, methods), Transform.prototype);
for (const name of ['_readableState', '_writableState']) {
  Object.defineProperty(Hash.prototype, name, {
    get() {
      if (!this[state]) return undefined;
      Transform.call(this);
      return this[name];
    },
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, configurable: true });
    },
  });
}

class Hmac extends Hash {}

function answer(value, callback) {
  if (typeof callback !== 'function') return value;
  setImmediate(callback, null, value);
}

function randomFillSync(buffer, offset = 0, size = undefined) {
  const bytes = ArrayBuffer.isView(buffer)
    ? new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength)
    : new Uint8Array(buffer);
  const unit = buffer.BYTES_PER_ELEMENT ?? 1;
  fillRandomly(bytes.subarray(offset * unit, size === undefined ? undefined : (offset + size) * unit));
  return buffer;
}

// Small requests share a system call.
const pool = { bytes: Buffer.alloc(0), used: 0 };

function draw(count) {
  if (pool.used + count > pool.bytes.length) Object.assign(pool, { bytes: fillRandomly(Buffer.alloc(2048)), used: 0 });
  return (pool.used += count) - count;
}

function randomInt(...args) {
  const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
  const [min, max] = args.length < 2 ? [0, args[0]] : args,
    span = max - min;
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max)) throw invalidType('max', 'a safe integer', max);
  if (span <= 0) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  if (span >= 2 ** 48) throw outOfRange('max - min', '<= 281474976710655', span);
  for (;;) {
    const at = draw(6),
      drawn = pool.bytes.readUIntLE(at, 6);
    if (drawn < 2 ** 48 - (2 ** 48 % span)) return answer(min + (drawn % span), callback);
  }
}

function randomUUID() {
  const at = draw(16),
    { bytes } = pool;
  bytes[at + 6] = (bytes[at + 6] & 0x0f) | 0x40;
  bytes[at + 8] = (bytes[at + 8] & 0x3f) | 0x80;
  const hex = bytes.toString('hex', at, at + 16);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

function getRandomValues(array) {
  if (!/Int|Uint/.test(array?.[Symbol.toStringTag]))
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  if (array.byteLength > 65536)
    throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  return fillRandomly(array);
}

function hash(algorithm, data, encoding = 'hex') {
  return new Hash(hasher(algorithm)).update(data).digest(encoding.outputEncoding ?? encoding);
}

const subtle = { digest: async (algorithm, data) => hash(algorithm.name ?? algorithm, data, 'buffer').buffer };

module.exports = {
  Hash,
  Hmac,
  getHashes,
  hash,
  randomFillSync,
  randomInt,
  randomUUID,
  getRandomValues,
  subtle,
  webcrypto: { getRandomValues, randomUUID, subtle },
  createHash: algorithm => new Hash(hasher(algorithm)),
  createHmac: (algorithm, key) => new Hmac(hasher(algorithm, key)),
  randomBytes: (size, callback) => answer(fillRandomly(Buffer.alloc(size)), callback),
  randomFill: (...args) => answer(randomFillSync(...args.slice(0, -1)), args.at(-1)),
  timingSafeEqual(a, b) {
    if (a?.byteLength === b?.byteLength) return areEqual(a, b);
    throw coded(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length');
  },
};
