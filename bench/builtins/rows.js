// Times the common builtins, each at several sizes. Prints a row's name, its size and the nanoseconds a call takes.
// A row's function takes a size, prepares what it needs, and returns the operation to time.
"use strict";
const range = (n, f = (i) => i) => Array.from({ length: n }, (_, i) => f(i));
const scatter = (n) => range(n, (i) => (i * 7919 + 13) % (n * 3 + 1));
const words = (n) => scatter(n).map((i) => "word" + i);
const record = (n) => Object.fromEntries(words(n).map((word, i) => [word, i]));
const flatten = (text) => JSON.parse(JSON.stringify(text));
const add = (a, b) => a + b;
const rows = [];
// Two inputs alternate, so that no engine can constant-fold the result.
const sized = (prefix, make, table) => Object.entries(table).forEach(([name, f]) => rows.push([prefix + name, true, (n) => { const inputs = [make(n), make(n)]; let i = 0; return () => f(inputs[i ^= 1], n); }]));
const single = (prefix, table) => Object.entries(table).forEach(([name, f]) => rows.push([prefix + name, false, () => { let i = 0; return () => f((i = (i + 7919) & 0xfffff)); }]));

const strings = {
  indexOf: (s) => s.indexOf("end!"), "indexOf char": (s) => s.indexOf("!"), lastIndexOf: (s) => s.lastIndexOf("Start"), includes: (s) => s.includes("absent"),
  slice: (s) => s.slice(1, -1), split: (s) => s.split(" "), "split chars": (s) => s.split(""), "split regexp": (s) => s.split(/\s+/),
  replace: (s) => s.replace("end", "END").charCodeAt(3), replaceAll: (s) => s.replaceAll("o", "00").charCodeAt(3), "replace regexp": (s) => s.replace(/[aeiou]/g, "_").charCodeAt(3),
  "replace callback": (s) => s.replace(/\w+/g, (word) => word.length).charCodeAt(3), match: (s) => s.match(/\w+/g), matchAll: (s) => [...s.matchAll(/(o)(.)/g)],
  toUpperCase: (s) => s.toUpperCase(), toLowerCase: (s) => s.toLowerCase(), trim: (s) => s.trim(), normalize: (s) => s.normalize(), spread: (s) => [...s],
  repeat: (s) => s.repeat(3).charCodeAt(5), compare: (s) => (s + "a" < s + "b"), encodeURIComponent: (s) => decodeURIComponent(encodeURIComponent(s)),
  "append chars": (s) => { let out = ""; for (let i = 0; i < s.length; i++) out += s[i]; return out.charCodeAt(3); },
};
sized("String ", (n) => flatten(`Start ${"lorem dolor ".repeat(n / 4)}end! `), strings);
sized("String wide ", (n) => flatten(`Start ${"lorem дoлoр ".repeat(n / 4)}end! `), strings);
const sample = words(64);
single("String ", {
  startsWith: (i) => sample[i & 63].startsWith("word1"), endsWith: (i) => sample[i & 63].endsWith("7"), at: (i) => sample[i & 63].at(-1), substring: (i) => sample[i & 63].substring(2, 5),
  padStart: (i) => String(i).padStart(9, "0").charCodeAt(0), template: (i) => `${sample[i & 63]}: ${i} of ${i + 1}`.charCodeAt(0), concat: (i) => sample[i & 63].concat("-", "x"),
  fromCharCode: (i) => String.fromCharCode(97 + (i & 7), 98, 99), fromCodePoint: (i) => String.fromCodePoint(0x1f600 + (i & 15)), test: (i) => /^\w+\d$/.test(sample[i & 63]),
  exec: (i) => /(\D+)(\d+)/.exec(sample[i & 63]), "new RegExp": (i) => new RegExp(sample[i & 63], "g"),
});
single("Number ", {
  toString: (i) => i.toString(), "toString double": (i) => String(i / 7), "toString(16)": (i) => i.toString(16), toFixed: (i) => (i / 7).toFixed(2), toPrecision: (i) => (i / 7).toPrecision(5),
  parseInt: (i) => parseInt(sample[i & 63].slice(4), 10), parseFloat: (i) => parseFloat(i & 1 ? "3.14159" : "2.5e3"), Number: (i) => Number(i & 1 ? "12345" : "0.5"), isInteger: (i) => Number.isInteger(i / 4),
  "Math.pow": (i) => i ** 1.5, "Math.sin": (i) => Math.sin(i / 1000), "Math.exp, log": (i) => Math.exp(Math.log(i + 1) / 2), "Math.hypot": (i) => Math.hypot(i, 3), "Math.random": () => Math.random(),
});
sized("Array ", scatter, {
  push: (a, n) => { const out = []; for (let i = 0; i < n; i++) out.push(i); return out; }, "pop all": (a) => { const b = a.slice(); while (b.length) b.pop(); },
  "shift all": (a) => { const b = a.slice(); while (b.length) b.shift(); }, unshift: (a) => { a.unshift(1); a.pop(); }, splice: (a) => { a.splice(2, 0, 5); a.splice(1, 1); },
  slice: (a) => a.slice(1), concat: (a) => a.concat(a), spread: (a) => [...a, 1], indexOf: (a) => a.indexOf(-1), includes: (a) => a.includes(-1), join: (a) => a.join(), reverse: (a) => a.reverse(),
  fill: (a, n) => new Array(n).fill(0), from: (a) => Array.from(a), "from length": (a, n) => Array.from({ length: n }, (_, i) => i), map: (a) => a.map((x) => x + 1), filter: (a) => a.filter((x) => x & 1),
  reduce: (a) => a.reduce(add, 0), forEach: (a) => { let sum = 0; a.forEach((x) => { sum += x; }); return sum; }, find: (a) => a.find((x) => x < 0), flat: (a) => [a, a].flat(), flatMap: (a) => a.flatMap((x) => [x, x]),
  sort: (a) => a.slice().sort(), "sort comparator": (a) => a.slice().sort((x, y) => x - y), entries: (a) => { let sum = 0; for (const [i, x] of a.entries()) sum += i + x; return sum; }, "Math.max": (a) => Math.max(...a),
  sparse: (a, n) => { const out = []; for (let i = 0; i < n; i++) out[i * 5000] = i; return out[5000]; },
});
sized("Array of strings ", words, { sort: (a) => a.slice().sort(), join: (a) => a.join("\n"), indexOf: (a) => a.indexOf("absent") });
sized("Float64Array ", (n) => Float64Array.from(scatter(n)), {
  new: (a, n) => new Float64Array(n), from: (a) => new Int32Array(a), fill: (a) => a.slice().fill(1), set: (a) => a.set(a.subarray(1)), sort: (a) => a.slice().sort(),
  indexOf: (a) => a.indexOf(-1), map: (a) => a.map((x) => x * 2), reduce: (a) => a.reduce(add), "for of": (a) => { let sum = 0; for (const x of a) sum += x; return sum; },
});
sized("Object ", record, {
  keys: (o) => Object.keys(o), values: (o) => Object.values(o), entries: (o) => Object.entries(o), assign: (o) => Object.assign({}, o), spread: (o) => ({ ...o, extra: 1 }),
  fromEntries: (o) => Object.fromEntries(Object.entries(o)), "for in": (o) => { let sum = 0; for (const key in o) sum += o[key]; return sum; },
  "JSON round trip": (o) => JSON.parse(JSON.stringify(o)).word13,
});
sized("Object as dictionary ", words, {
  fill: (keys) => { const o = {}; for (const key of keys) o[key] = (o[key] || 0) + 1; return o; }, delete: (keys) => { const o = {}; for (const key of keys) o[key] = 1; for (const key of keys) delete o[key]; },
  groupBy: (keys) => Object.groupBy(keys, (key) => key.length),
});
const point = { x: 1, y: 2 }, proxy = new Proxy(point, { get: (target, key) => target[key], set: () => true });
single("Object ", {
  create: () => Object.create(point), freeze: (i) => Object.freeze({ i }), defineProperty: (i) => Object.defineProperty({}, "x", { value: i }), hasOwn: (i) => Object.hasOwn(point, i & 1 ? "x" : "z"),
  getPrototypeOf: (i) => Object.getPrototypeOf(i & 1 ? point : sample), toString: (i) => Object.prototype.toString.call(i & 1 ? point : sample), bind: (i) => add.bind(null, i)(1),
  "Proxy get": () => proxy.x, "Proxy set": (i) => { proxy.x = i; }, "Reflect.get": (i) => Reflect.get(point, i & 1 ? "x" : "y"), "Reflect.apply": (i) => Reflect.apply(add, null, [i, 1]), "Reflect.ownKeys": () => Reflect.ownKeys(point),
  "throw Error": (i) => { try { throw new Error("bad " + i); } catch (error) { return error.message; } }, "Error stack": () => new Error("bad").stack, Symbol: () => Symbol("tag"),
});
for (const [kind, make] of [["numbers", scatter], ["strings", words], ["objects", (n) => range(n, (i) => ({ i }))]]) {
  sized(`Map of ${kind} `, (n) => { const keys = make(n); return { keys, map: new Map(keys.map((key, i) => [key, i])) }; }, {
    set: ({ keys }) => { const map = new Map(); for (const key of keys) map.set(key, 1); return map; }, get: ({ keys, map }) => { let sum = 0; for (const key of keys) sum += map.get(key); return sum; },
    "new Set": ({ keys }) => new Set(keys),
  });
}
sized("Map ", (n) => new Map(scatter(n).entries()), {
  "for of": (map) => { let sum = 0; for (const [key, value] of map) sum += key + value; return sum; }, forEach: (map) => { let sum = 0; map.forEach((value) => { sum += value; }); return sum; },
  "spread keys": (map) => [...map.keys()], "copy, delete": (map, n) => { const copy = new Map(map); for (let i = 0; i < n; i++) copy.delete(i); },
});
sized("WeakMap ", (n) => range(n, (i) => ({ i })), { "set, get": (keys) => { const map = new WeakMap(); for (const key of keys) map.set(key, 1); for (const key of keys) map.get(key); } });
sized("BigInt ", (n) => 7n ** BigInt(n * 4), { add: (x) => x + x, multiply: (x) => x * (x + 1n), divide: (x) => x / 1000003n });
single("BigInt ", { "modular product": (i) => (BigInt(i) * 6364136223846793005n + 1n) % 1000000007n, toString: (i) => (BigInt(i) << 50n).toString() });
single("Date ", {
  now: () => Date.now(), new: (i) => new Date(2020, i & 7, i & 15).getTime(), fields: (i) => { const date = new Date(i * 1e7); return date.getFullYear() + date.getMonth() + date.getDate(); },
  toISOString: (i) => new Date(i * 1e7).toISOString(), parse: (i) => Date.parse(i & 1 ? "2027-01-02T10:20:30Z" : "2027-03-04"),
});
if (typeof Buffer === "function") {
  const fs = require("node:fs"), file = require("node:path").join(require("node:os").tmpdir(), `builtins-${process.pid}`);
  process.on("exit", () => fs.rmSync(file, { force: true }));
  const decoder = new TextDecoder(), encoder = new TextEncoder();
  sized("Buffer ", (n) => { const text = flatten("lorem dolör ".repeat(n / 4)); return { text, bytes: Buffer.from(text) }; }, {
    from: ({ text }) => Buffer.from(text), toString: ({ bytes }) => bytes.toString(), base64: ({ bytes }) => Buffer.from(bytes.toString("base64"), "base64"), hex: ({ bytes }) => bytes.toString("hex"),
    concat: ({ bytes }) => Buffer.concat([bytes, bytes]), TextDecoder: ({ bytes }) => decoder.decode(bytes), TextEncoder: ({ text }) => encoder.encode(text),
    "write, read file": ({ text }) => { fs.writeFileSync(file, text); return fs.readFileSync(file, "utf8"); },
  });
}
const waiting = [
  ["Promise await", async (count) => { for (let i = 0; i < count; i++) await i; }],
  ["Promise then", (count) => { let chain = Promise.resolve(0); for (let i = 0; i < count; i++) chain = chain.then((x) => x + 1); return chain; }],
  ["Promise all", (count) => Promise.all(range(count, (i) => Promise.resolve(i)))],
  ["Promise new", async (count) => { for (let i = 0; i < count; i++) await new Promise((resolve) => resolve(i)); }],
];

const now = () => (typeof performance === "object" ? performance.now() : Date.now());
const results = [];

// The best of several batches, each long enough for the clock and after the tiers have warmed up.
async function time(name, size, batch) {
  let count = 1, best = Infinity;
  for (let batches = 0; batches < 5;) {
    const start = now();
    await batch(count);
    const elapsed = now() - start;
    // One slow batch, or one in a lower tier, must not fix the count.
    if (elapsed < 4) [count, best, batches] = [count * 2, Infinity, 0];
    else { batches++; best = Math.min(best, elapsed / count); }
  }
  console.log(`${name}\t${size}\t${(best * 1e6).toFixed(1)}`);
}

(async () => {
  const name_filter = new RegExp(globalThis.process?.argv[2] ?? "");
  for (const [name, isSized, prepare] of rows.filter((row) => name_filter.test(row[0]))) {
    for (const size of isSized ? [12, 1000, 10000] : [1]) {
      const operation = prepare(size);
      await time(name, size, (count) => { for (let i = 0; i < count; i++) results[i & 1] = operation(); });
    }
  }
  for (const [name, batch] of waiting.filter((row) => name_filter.test(row[0]))) await time(name, 1, batch);
})();
