const shared = new Int32Array(new SharedArrayBuffer(16));
for (const Type of [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array]) {
  const array = new Type(2);
  const results = [Atomics.store(array, 1, -3.5), Atomics.add(array, 1, 200), Atomics.sub(array, 1, 1000)];
  results.push(Atomics.compareExchange(array, 1, -803, 7), Atomics.xor(array, 1, 2), Atomics.load(array, 1), array[0]);
  console.log(Type.name, results.join());
}
const big = new BigInt64Array(1);
console.log(Atomics.sub(big, 0, 2n ** 63n + 1n), Atomics.exchange(big, 0, 1n));
console.log(Atomics.wait(shared, 0, 1), Atomics.wait(shared, 0, 0, 1), Atomics.waitAsync(shared, 0, 0, 0));

const waits = [0, 1, 0, 0].map((index) => Atomics.waitAsync(shared, index, 0).value);
waits.forEach((wait, order) => wait.then((outcome) => console.log(order, outcome)));
console.log(Atomics.notify(shared, 0, 2), Atomics.notify(shared, 2), Atomics.notify(shared, 0));
