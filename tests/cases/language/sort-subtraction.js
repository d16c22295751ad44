// A comparator that only subtracts may be skipped, but never where a call could be observed.
const createItems = (keys) => keys.map((key, id) => ({ key, 0: key, other: -id, id }));
const comparators = [
  (a, b) => a.key - b.key,
  (a, b) => b.key - a.key,
  (a, b) => a[0] - b[0],
  function (a, b) { return b[0] - a[0]; },
  (a, b) => a.key - a.key,
  (a, b) => a.missing - b.missing,
  (a, b) => a[-1] - b[-1],
  (a, b) => (0 in a) - (0 in b),
  (a, b) => (a = a.key) - (b = b.key),
  (a, b) => { const x = a.key, y = b.key; return y - x; },
  (_, a, b = a) => a.key - b.key,
  async (a, b) => a.key - b.key,
];
const keyLists = [
  [3, 1, 2, 1, 3],
  [0, -0, 0, -1.5, 5e-324, -1.7e308, 1.7e308, -0],
  [2, '10', null, true, 1],
  [Infinity, 1, -Infinity],
  Array.from({ length: 40 }, (_, index) => (index * 7) % 11),
];
for (const keys of keyLists) {
  for (const comparator of comparators) console.log(createItems(keys).sort(comparator).map((item) => item.id).join());
}
console.log([1.5, -0, 0, -2, 0].sort((a, b) => b - a).map((number) => 1 / number).join());
console.log(new Float64Array([2.5, -1, 0]).sort((a, b) => b - a).join(), ['ccc', 'a', 'bb'].sort((a, b) => a.length - b.length).join());
console.log([[1, 2, 3], [], [1]].toSorted((a, b) => a.length - b.length).join('|'));

let readCount = 0;
const observers = [
  { get key() { readCount++; return 0; }, get 0() { readCount++; return 0; } },
  new Proxy({ key: 0, 0: 0 }, { get: (target, key) => (readCount++, target[key]) }),
  { key: { valueOf: () => (readCount++, 0) }, 0: { valueOf: () => (readCount++, 0) } },
];
for (const observer of observers) {
  for (const comparator of comparators.slice(0, 4)) {
    readCount = 0;
    console.log([...createItems([1, -1]), observer].sort(comparator).indexOf(observer), readCount > 0);
  }
}
for (const run of [() => [{ key: 1 }, null, { key: 0 }].sort(comparators[0]), () => [3, 2, 1].sort(class { constructor(a, b) { return a - b; } })]) {
  try { console.log(run()); } catch (error) { console.log(error.name); }
}
