// Operations around the edges of 64 and 128 bits, where the fast paths end.
const edges = [0n, 1n, 3n, 63n, 64n, 126n, 127n, 128n].flatMap((bits) => [-1n, 0n, 1n].map((offset) => 2n ** bits + offset));
const values = [...edges, ...edges.map((value) => -value)];
const operations = {
  add: (a, b) => a + b, sub: (a, b) => a - b, mul: (a, b) => a * b, div: (a, b) => a / b, mod: (a, b) => a % b,
  and: (a, b) => a & b, or: (a, b) => a | b, xor: (a, b) => a ^ b, shl: (a, b) => a << b % 131n, sar: (a, b) => a >> b % 131n,
};
for (const [name, operation] of Object.entries(operations)) {
  let hash = 0;
  for (const a of values) for (const b of values) {
    let text;
    try { text = String(operation(a, b)); } catch (error) { text = error.name; }
    for (const digit of text) hash = (hash * 31 + digit.charCodeAt(0)) | 0;
  }
  console.log(name, hash);
}
