// Once the spread array is removed, the index is a constant that is no int32, behind a check that always fails.
const table = [1, 2, 3, 4, 5, 6];
function pick(a, b, c) {
  let x = 0, y = b, z = b;
  if (x >= 0 && x < table.length) { [x, y] = [y, 0]; y = table[x]; }
  return [x, y, z, a, c];
}
const call = (x) => pick(...[...table.slice(0, 4), x]);
let last;
for (let i = 0; i < 20000; i++) last = call(i);
console.log(last.join());
