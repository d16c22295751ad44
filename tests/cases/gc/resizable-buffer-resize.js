// Growable buffers count by length, and bytes that a resize adds are zero.
const shared = Array.from({ length: 40 }, () => new SharedArrayBuffer(16, { maxByteLength: 2 ** 30 }));
shared[0].grow(1 << 20);
console.log(shared[0].byteLength, new Uint8Array(shared[0]).at(-1));
for (const maxByteLength of [100, 1 << 20]) {
  const buffer = new ArrayBuffer(maxByteLength, { maxByteLength });
  const bytes = new Uint8Array(buffer).fill(7);
  buffer.resize(3);
  buffer.resize(maxByteLength);
  console.log(bytes.lastIndexOf(7), bytes.length);
  const moved = buffer.transfer(5);
  console.log([...new Uint8Array(moved)].join(), moved.maxByteLength, bytes.length);
}
// The total exceeds the address space unless dead buffers release their reservations.
let total = 0;
for (let i = 0; i < 70000; i++) total += new ArrayBuffer(1, { maxByteLength: 2 ** 32 }).byteLength;
console.log(total);
