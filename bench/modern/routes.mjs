// Shortest paths over a road network, with a Map of neighbours and a generator of visits.
class Frontier {
  #items = [];
  get isEmpty() { return this.#items.length === 0; }
  add(item) {
    const items = this.#items;
    let at = items.push(item) - 1;
    for (let up; at > 0 && items[(up = (at - 1) >> 1)].cost > item.cost; at = up) [items[at], items[up]] = [items[up], items[at]];
  }
  take() {
    const items = this.#items, [first] = items, last = items.pop();
    if (items.length === 0) return first;
    let at = 0;
    for (let child; (child = 2 * at + 1) < items.length; at = child) {
      if (items[child + 1]?.cost < items[child].cost) child++;
      if (items[child].cost >= last.cost) break;
      items[at] = items[child];
    }
    items[at] = last;
    return first;
  }
}
function* visits(roads, start) {
  const frontier = new Frontier(), seen = new Set();
  frontier.add({ town: start, cost: 0 });
  while (!frontier.isEmpty) {
    const { town, cost } = frontier.take();
    if (seen.has(town)) continue;
    seen.add(town);
    yield [town, cost];
    for (const [next, length] of roads.get(town)) if (!seen.has(next)) frontier.add({ town: next, cost: cost + length });
  }
}
const count = 4000, name = (i) => `town-${i % count}`;
const roads = new Map(Array.from({ length: count }, (_, i) => [name(i), new Map([1, 7, 61, 997].map((step) => [name(i * 3 + step), ((i * step) % 23) + 1]))]));
let checksum = 0;
for (let start = 0; start < 150; start++) for (const [town, cost] of visits(roads, name(start))) checksum += cost + town.length;
console.log(checksum);
