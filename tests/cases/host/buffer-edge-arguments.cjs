// Buffers over resizable memory, empty concatenations, and the bounds of the encoding-specific writers.
'use strict';

const memory = new ArrayBuffer(4, { maxByteLength: 16 });
const tracking = Buffer.from(memory, 1);
memory.resize(10);
console.log(tracking.length, Buffer.concat([], 5).length);
try {
  Buffer.alloc(1).latin1Write('ab', 0, 2);
} catch (error) {
  console.log(error.code);
}
console.log(Buffer.prototype.slice.call(Uint8Array.of(1, 2, 3), 1));
console.log(['-_8', '+/8=', ' -_ 8', '-_8=x'].map(text => Buffer.from(text, 'base64url').toString('hex')));
