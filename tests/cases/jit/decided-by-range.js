// A comparison that range analysis folds still needs the guard that established the range.
const functions = [
  (a) => Math.min((a >>> 0) | 0, 0),
  (a) => (a >>> 0 >= 0 ? (a >>> 0 <= 2147483647 ? 1 : 2) : 3),
  (a) => (a + 1 <= 2147483647 ? 1 : 2),
  (a) => (a * 0.5 * 2 <= 2147483647 ? 1 : 2),
  (a) => (7 % (a & 3) < 3 ? 1 : 2),
  (a) => { const n = Math.sqrt(a) ** 2; return n === n; },
  (a) => { const n = a / 1; return (n | 0) === n; },
];
for (const f of functions) {
  for (let i = 0; i < 20000; i++) f(1);
  console.log([-1, 2147483647, 4, 4294967296, 0.5].map((a) => f(a)).join());
}
