// A cache that evicts the least recently used key, in front of a memoized function.
"use strict";
class Cache {
  #entries = new Map();
  hits = 0;
  constructor(limit) { this.limit = limit; }
  fetch(key, compute) {
    let value = this.#entries.get(key);
    if (value === undefined) value = compute(key);
    else { this.hits++; this.#entries.delete(key); }
    this.#entries.set(key, value);
    if (this.#entries.size > this.limit) this.#entries.delete(this.#entries.keys().next().value);
    return value;
  }
}
const numbers = new Cache(500), names = new Cache(500);
let seed = 5, checksum = 0;
for (let i = 0; i < 1500000; i++) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  checksum += numbers.fetch((seed >>> 8) % 700, (key) => key * 3) + names.fetch(`${(seed >>> 12) % 30}:${(seed >>> 20) % 20}`, (key) => key.length);
}
console.log(checksum, numbers.hits, names.hits);
