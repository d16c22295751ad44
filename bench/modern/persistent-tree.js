// A balanced tree that is never changed in place, with its old versions kept for a while.
"use strict";
const height = (tree) => tree?.height ?? 0;
const join = (left, entry, right) => ({ left, entry, right, height: 1 + Math.max(height(left), height(right)) });
const rotateRight = ({ left, entry, right }) => join(left.left, left.entry, join(left.right, entry, right));
const rotateLeft = ({ left, entry, right }) => join(join(left, entry, right.left), right.entry, right.right);
const lean = ({ left, right }) => height(left) - height(right);
function balance(tree) {
  if (lean(tree) > 1) return rotateRight(lean(tree.left) < 0 ? { ...tree, left: rotateLeft(tree.left) } : tree);
  if (lean(tree) < -1) return rotateLeft(lean(tree.right) > 0 ? { ...tree, right: rotateRight(tree.right) } : tree);
  return tree;
}
function insert(tree, key, value) {
  if (!tree) return join(null, [key, value], null);
  const { left, entry, right } = tree, [own] = entry;
  if (key === own) return { ...tree, entry: [key, value] };
  return balance(key < own ? join(insert(left, key, value), entry, right) : join(left, entry, insert(right, key, value)));
}
function* between(tree, low, high) {
  if (!tree) return;
  const [key] = tree.entry;
  if (low < key) yield* between(tree.left, low, high);
  if (low <= key && key <= high) yield tree.entry;
  if (key < high) yield* between(tree.right, low, high);
}
const versions = [null];
let checksum = 0;
for (let i = 0; i < 400000; i++) {
  const key = (i * 7919) % 50021;
  versions.push(insert(versions.at(-1), key, i));
  if (versions.length > 100) versions.shift();
  if (i % 16 === 0) for (const [, value] of between(versions[0], key, key + 40)) checksum = (checksum + value) % 1000003;
}
console.log(checksum);
