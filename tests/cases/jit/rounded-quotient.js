// Quotients that have always been integers, rounded and then truncated.
const round = (a) => Math.round(a / 3) | 0, floor = (a) => Math.floor(a / 3) | 0, ceil = (a) => Math.ceil(a / 3) >> 0;
const all = (a) => round(a) * 10000 + floor(a) * 100 + ceil(a);
let sum = 0;
for (let i = 1; i < 30000; i++) sum += all(3 * (1 + (i & 7)));
console.log(sum, all(20), all(-20));
