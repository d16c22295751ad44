// Lazy pipelines and a tree walk, made of generators.
function* range(end) { for (let i = 0; i < end; i++) yield i; }
function* map(items, f) { for (const item of items) yield f(item); }
function* filter(items, f) { for (const item of items) if (f(item)) yield item; }
function* pairs(items) { let last; for (const item of items) { if (last !== undefined) yield [last, item]; last = item; } }
const tree = (depth) => (depth ? { left: tree(depth - 1), value: depth, right: tree(depth - 1) } : null);
function* walk(node) { if (node) { yield* walk(node.left); yield node.value; yield* walk(node.right); } }
let checksum = 0;
for (let round = 0; round < 30; round++) {
  for (const [a, b] of pairs(filter(map(range(100000), (x) => (x * 31 + round) % 1000), (x) => x % 3))) checksum += a ^ b;
  for (const value of walk(tree(13))) checksum += value;
}
console.log(checksum);
