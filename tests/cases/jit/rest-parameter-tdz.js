// A rest parameter is uninitialized while the defaults before it run.
const functions = [
  (a, b = c, ...c) => b,
  (a, b = c % 7, ...c) => b,
  (a, b = (c = 1), ...c) => b,
  (a, b = c, ...[c]) => b,
  (a, b = c, ...{ length: c }) => b,
  ({ b = c }, ...c) => b,
  ([b = c, ...c]) => b,
  ({ b = c, ...c }) => b,
  function (a, b = () => c, d = b(), ...c) { return d; },
  function (a, b = () => c, ...c) { return b().length; },
  (a, ...[b = 1, c = b]) => c,
];
for (const f of functions) {
  const results = new Set();
  for (let i = 0; i < 50; i++) try { results.add(f([])); } catch (error) { results.add(error.name); }
  console.log(...results);
}
