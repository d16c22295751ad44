// Numbers are written in their shortest form, and read back as they were.
let seed = 7, hash = 0;
const random = (n) => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 4) % n);
for (let round = 0; round < 3000; round++) {
  const number = (random(2) ? 1 : -1) * random(10 ** (1 + random(9))) * (1 + random(3) * 7919) / 10 ** random(10);
  const text = JSON.stringify(number);
  if (JSON.parse(text) !== number) console.log("lost", text);
  for (let at = 0; at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) | 0;
}
console.log(hash);
console.log(JSON.stringify([0, -0, 1e-6, 1e-7, -0.5, 99999999, 1e8, 2 ** 31 - 1, -(2 ** 31), 2 ** 31, 999999999.999999, 1e9 + 0.5]));
