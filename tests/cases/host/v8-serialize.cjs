// v8.serialize writes Node's wire format, and v8.deserialize reads it back.
'use strict';
const { serialize, deserialize } = require('v8');
const { isDeepStrictEqual } = require('util');

const cycle = { name: 'cycle' };
cycle.self = cycle;
const sparse = Object.assign([], { 5: 'five', label: 'sparse' });
const values = [
  undefined, null, true, -1, -0, 2 ** 31, 0n, -(2n ** 70n), 'é', '€', { 1: 'one', key: ['€'] }, cycle, sparse, new Date(5),
  /a/dgimsy, /a/v, Object('text'), new Map([[[1], new Set([2])]]), Buffer.from('ab'), new Float64Array([0.5]), new ArrayBuffer(2),
];
for (const value of values) {
  const bytes = serialize(value);
  console.log(bytes.toString('hex'), isDeepStrictEqual(deserialize(bytes), value));
}
const error = deserialize(serialize(new RangeError('message', { cause: 1 })));
console.log(error instanceof RangeError, error.message, error.cause);
for (const operation of [() => serialize(Symbol('name')), () => deserialize(serialize('text').subarray(0, -1))]) {
  try {
    operation();
  } catch ({ message }) {
    console.log(message);
  }
}
