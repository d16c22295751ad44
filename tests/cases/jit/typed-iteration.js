// `for…of` and patterns over typed arrays, while what their iterators would see changes.
function collect(list, during) {
  const seen = [];
  try { for (const x of list) { seen.push(x); if (during(list, seen.length)) break; } } catch (error) { seen.push(error.name); }
  return seen.join();
}
function firstTwo(list) { const [a, b] = list; return `${a},${b}`; }
const nothing = () => false, three = () => new Uint8Array([1, 2, 3]);
function report(label, make, during = nothing) {
  for (let i = 0; i < 100; i++) collect(three(), nothing), firstTwo(three());
  let pair;
  try { pair = firstTwo(make()); } catch (error) { pair = error.name; }
  console.log(label, collect(make(), during), pair);
}
report("bytes", three);
report("floats", () => new Float32Array([0.5, NaN]));
report("unsigned", () => new Uint32Array([2 ** 32 - 1]));
report("big", () => new BigInt64Array([5n]));
report("array", () => [7, 8]);
report("own length", () => Object.defineProperty(three(), "length", { value: 1 }));
report("length changed on the way", three, (list) => void Object.defineProperty(list, "length", { value: 0 }));
report("own iterator", () => Object.assign(three(), { *[Symbol.iterator]() { yield "own"; } }));
report("grown on the way", () => new Uint8Array(new ArrayBuffer(1, { maxByteLength: 3 })), (list) => list.buffer.resize(3));
report("detached on the way", three, (list, count) => void (count === 2 && list.buffer.transfer()));
report("detached at the end", three, (list, count) => void (count === 3 && list.buffer.transfer()));
report("detached before", () => { const list = three(); list.buffer.transfer(); return list; });
const gone = three();
gone.buffer.transfer();
try { [] = gone; } catch (error) { console.log("empty pattern", error.name); }
const arrayIterator = Object.getPrototypeOf([].values());
let closed = "";
report("left early", three, () => arrayIterator.return = function () { closed = this.next().value; return {}; });
console.log(closed);
arrayIterator.next = () => ({ done: true });
report("next replaced", three);
