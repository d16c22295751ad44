// Values stay in registers across a cold call in a loop, even if it throws, collects or invalidates the loop.
let scale = 2;
const actions = [() => 0, () => { throw 7; }, () => Array.from({ length: 1e5 }, (_, i) => [i]).length, () => (scale = 2.5)];
function mix(count, at, action) {
  let a = 1, b = 0.5, c = 3, d = 1.25, kept = { n: 0 };
  for (let i = 0; i < count; i++) {
    a = (a * 3 + i) | 0; b += d * scale; c ^= a; d = Math.min(d + 0.25, 9);
    if (i === at) {
      try { c += Reflect.get(actions, action)(); } catch (thrown) { c -= thrown; }
    }
    kept.n++;
  }
  return [a, b, c, d, kept.n].join();
}
for (let i = 0; i < 2000; i++) mix(50, 20, i & 1);
for (const action of [0, 1, 2, 3]) console.log(mix(50, 20, action));

const edges = [0, -0, 1.5, -1.5, NaN, Infinity, -Infinity, 1.7e308];
const extremes = (a, b) => [Math.min(a, b), Math.max(a, b)].map((n) => (Object.is(n, -0) ? "-0" : n)).join();
for (let i = 0; i < 20000; i++) extremes(i + 0.5, 100.5);
for (const a of edges) console.log(edges.map((b) => extremes(a, b)).join(" "));

const loosely = (a, b) => a == b;
for (let i = 0; i < 20000; i++) loosely(i & 1, i > 5);
console.log([[1, true], [0, false], [2, true], [0, null], [null, false], [undefined, null], [NaN, undefined]].map(([a, b]) => loosely(a, b)).join());

function add(a, b) { return this.base + a + b; }
function bound(i, shows) {
  const f = add.bind({ base: 10 }, i);
  return shows ? [f(1), f.name, f.length, typeof f].join() : f(1);
}
for (let i = 0; i < 20000; i++) bound(i, false);
console.log(bound(5, true));
Object.defineProperty(add, "name", { value: "plus" });
console.log(bound(5, true));

const word = /(\w)\w*/g;
function scan(text, shows) {
  let count = 0;
  while (word.exec(text)) count++;
  const found = text.match(/b(.)/);
  return found ? (shows ? found[1] + RegExp.$1 : count) : -count;
}
for (let i = 0; i < 20000; i++) scan(i & 1 ? "ab cd" : "x y", false);
console.log(scan("a bc", true), scan("x y z", true), word.lastIndex);
