// An update of a large table takes amortized constant time, so this does not run for minutes.
const counts = {};
for (let i = 0; i < 65536; i++) counts[i * 10007] = 0;
for (let i = 0; i < 200000; i++) {
  counts[(i & 65535) * 10007]++;
  delete counts[10007];
  counts[10007] = i;
}
console.log(counts[0], counts[10007]);

let buffer = new ArrayBuffer(2 ** 26);
new Uint8Array(buffer)[5] = 7;
for (let i = 0; i < 20000; i++) buffer = buffer.transfer();
console.log(buffer.byteLength, new Uint8Array(buffer)[5]);

const words = Array.from({ length: 20000 }, (_, index) => (index * 7919 + 1e6).toString(36));
const text = words.join(' ').repeat(20);
console.log(text.match(new RegExp(words.map((word) => `\\b${word}\\b`).join('|'), 'gi')).length);
