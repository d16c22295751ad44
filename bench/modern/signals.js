// Reactive values: sources, and cached computations that find their own dependencies.
"use strict";
let observer = null;
class Signal {
  #value;
  watchers = new Set();
  constructor(value) { this.#value = value; }
  get value() { if (observer) this.watchers.add(observer); return this.#value; }
  set value(value) { if (!Object.is(value, this.#value)) { this.#value = value; this.notify(); } }
  notify() { const watchers = [...this.watchers]; this.watchers.clear(); watchers.forEach((watcher) => watcher.invalidate()); }
}
class Computed extends Signal {
  #compute;
  #isStale = true;
  constructor(compute) { super(); this.#compute = compute; }
  invalidate() { if (!this.#isStale) { this.#isStale = true; this.notify(); } }
  get value() {
    if (this.#isStale) {
      const outer = observer;
      observer = this;
      try { super.value = this.#compute(); } finally { observer = outer; this.#isStale = false; }
    }
    return super.value;
  }
}
const sources = Array.from({ length: 64 }, (_, i) => new Signal(i));
let layer = sources;
while (layer.length > 1) {
  const below = layer;
  layer = Array.from({ length: below.length / 2 }, (_, i) => new Computed(() => (below[2 * i].value * 3 + below[2 * i + 1].value) % 1009));
}
let checksum = 0;
for (let i = 0; i < 300000; i++) { sources[(i * 7) & 63].value = i; checksum += layer[0].value; }
console.log(checksum);
