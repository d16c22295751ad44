// Collections with hand-written iterators.
class Range {
  constructor(from, to) { this.from = from; this.to = to; }
  [Symbol.iterator]() { let at = this.from; const { to } = this; return { next: () => (at < to ? { value: at++, done: false } : { value: undefined, done: true }) }; }
}
class ListIterator {
  constructor(node) { this.node = node; }
  next() { const { node } = this; if (!node) return { value: undefined, done: true }; this.node = node.next; return { value: node.value, done: false }; }
}
class List {
  head = null;
  add(value) { this.head = { value, next: this.head }; }
  [Symbol.iterator]() { return new ListIterator(this.head); }
}
let checksum = 0;
const table = new Map([...new Range(0, 200)].map((key) => [key, key * 2])), bytes = new Uint8Array(new Range(0, 200));
for (const round of new Range(0, 40000)) {
  const list = new List();
  for (const value of new Range(round, round + 200)) list.add(value);
  for (const value of list) checksum += value & 7;
  for (const [key, value] of table) checksum += (key + value) & 1;
  for (const byte of bytes) checksum += byte & 1;
  for (const letter of "the quick brown fox") checksum += letter === "o";
}
console.log(checksum);
