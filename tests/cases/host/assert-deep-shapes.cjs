// Deep equality tells apart cycles of different lengths, and typed arrays that claim the same class.
'use strict';
const { isDeepStrictEqual } = require('util');

const [loop, otherLoop] = [{}, {}];
loop.next = loop;
otherLoop.next = otherLoop;
console.log(isDeepStrictEqual(loop, otherLoop), isDeepStrictEqual(otherLoop, { next: loop }));

const disguised = Object.setPrototypeOf(new Int8Array(2), Uint8Array.prototype);
Object.defineProperty(disguised, Symbol.toStringTag, { value: 'Uint8Array' });
console.log(isDeepStrictEqual(new Uint8Array(2), disguised));
