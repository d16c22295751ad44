// Builtins that cache a result or skip a lookup notice each change.
const repeat = (run) => {
  let result;
  for (let i = 0; i < 300; i++) result = run(i);
  return result;
};

const date = new Date(Date.UTC(2024, 1, 29, 23, 59, 58, 999));
const readFields = (d) => [
  d.getUTCFullYear(), d.getUTCMonth(), d.getUTCDate(), d.getUTCDay(), d.getUTCHours(), d.getUTCMinutes(),
  d.getUTCSeconds(), d.getUTCMilliseconds(), d.getTime(),
].join();
console.log(repeat(() => readFields(date)));
console.log(repeat((i) => date.getUTCDate() + ' ' + date.setUTCDate(1 + (i % 28)) + ' ' + date.getUTCDate()));
for (const time of [NaN, -1, 8.64e15, -8.64e15]) {
  date.setTime(time);
  console.log(readFields(date));
}
try { readFields({ __proto__: Date.prototype }); } catch (error) { console.log(error.name); }

const classify = (value) => Object.prototype.toString.call(value).slice(8, -1);
const values = ['s', 1.5, true, null, 1n, Symbol(), [], () => {}, new Proxy([], {}), new Proxy(() => {}, {}), date, /x/,
  new Error(), Object(1), Object('s'), new Map(), (function () { return arguments; })(), { [Symbol.toStringTag]: 'é€' }];
console.log(repeat(() => values.map(classify).join()));
Object.defineProperty(Number.prototype, Symbol.toStringTag, { get() { return `Number${this}`; } });
console.log(values.map(classify).join());
Object.prototype[Symbol.toStringTag] = 'Inherited';
console.log(values.map(classify).join());
delete Object.prototype[Symbol.toStringTag];

// These numbers collide in the cache of their strings.
console.log(repeat((i) => [i, i + 1024, -i, i - 1024, i + 0.5, 2 ** 32 + i, i / 7, -0, NaN].map(String).join()));
console.log(['', '0', '007', '999999999', '4294967296', '1e3', ' 12 ', '1x', '/', ':'].map((text) => [Number(text), +text, parseInt(text)]).join(' '));
console.log(['abc', 'aBc', '@[`{', 'é', 'É', 'ÿ', 'я', 'x'.repeat(40) + 'Y'].map((text) => text.toLowerCase() + text.toUpperCase()).join());

// A comparator or a mapper may change the list that it works on.
console.log(repeat(() => [3, 1, 2].sort((a, b) => (a < b ? -0.5 : 0.5)).join()));
const shrinking = [{ v: 3 }, { v: 1 }, { v: 2 }];
console.log(shrinking.sort((a, b) => ((shrinking.length = 0), a.v - b.v)).map((item) => item.v).join());
const unsorted = [3, 1, 2];
try { unsorted.sort((a, b) => { if (a === 2) throw new Error(); return a - b; }); } catch { console.log(unsorted.join()); }
console.log([2, undefined, , 1].sort((a, b) => a - b).join(), ['b', 10, 'a', 9].sort().join());
const growing = { length: 4 };
console.log(Array.from(growing, (value, index) => ((growing[index + 2] = index), value)).join());
const inheriting = Array.from({ length: 3 }, (value, index) => ((Object.prototype[index + 1] = 'p'), value));
console.log(inheriting.join(), Array.from({ length: 2 }, function () { return this.v; }, { v: 1.5 }).join());
