// A heap large enough to be marked on two threads, with weak tables, maps and queues among its plain cells.
const notes = new WeakMap(), ring = new Array(3000).fill(null);
const tree = (depth) => (depth === 0 ? new Map([["leaf", [depth, 1]]]) : { left: tree(depth - 1), right: depth > 2 ? tree(depth - 1) : null });
const leaves = (node) => (node === null ? 0 : node instanceof Map ? node.get("leaf")[1] : leaves(node.left) + leaves(node.right));
let checksum = 0;
for (let i = 0; i < 20000; i++) {
  const old = ring[i % ring.length];
  if (old) checksum += leaves(old.root) + leaves(notes.get(notes.get(old))) + old.queue[0].at;
  const entry = { root: tree(6), queue: Array.from({ length: 20 }, (_, at) => ({ at })) }, link = {};
  for (let shifts = i % 3; shifts > 0; shifts--) entry.queue.shift();
  notes.set(link, tree(4)).set(entry, link);
  ring[i % ring.length] = entry;
}
console.log(checksum);
