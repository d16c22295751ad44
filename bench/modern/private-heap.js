// Shortest paths with a binary heap whose state and methods are private.
class Heap {
  #items = [];
  #less;
  constructor(less) { this.#less = less; }
  get size() { return this.#items.length; }
  #swap(i, j) { [this.#items[i], this.#items[j]] = [this.#items[j], this.#items[i]]; }
  push(item) {
    let i = this.#items.push(item) - 1;
    while (i > 0 && this.#less(this.#items[i], this.#items[(i - 1) >> 1])) { this.#swap(i, (i - 1) >> 1); i = (i - 1) >> 1; }
  }
  pop() {
    const items = this.#items;
    this.#swap(0, items.length - 1);
    const top = items.pop();
    for (let i = 0; ;) {
      let best = i;
      for (const child of [2 * i + 1, 2 * i + 2]) if (child < items.length && this.#less(items[child], items[best])) best = child;
      if (best === i) return top;
      this.#swap(i, best);
      i = best;
    }
  }
}
const size = 40000;
const edges = Array.from({ length: size }, (_, from) => [1, 7, 131, 9973].map((k) => ({ to: (from * k + k) % size, cost: 1 + ((from + k) % 17) })));
let checksum = 0;
for (let start = 0; start < 16; start++) {
  const best = new Array(size).fill(Infinity), heap = new Heap(([a], [b]) => a < b);
  heap.push([(best[start] = 0), start]);
  while (heap.size) {
    const [cost, node] = heap.pop();
    if (cost > best[node]) continue;
    for (const { to, cost: step } of edges[node]) if (cost + step < best[to]) heap.push([(best[to] = cost + step), to]);
  }
  checksum += Math.max(...best);
}
console.log(checksum);
