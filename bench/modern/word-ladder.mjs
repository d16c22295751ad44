// Shortest chains between words that differ by a letter, and completions from a trie.
class Trie {
  children = {};
  isWord = false;
  add(word) { [...word].reduce((node, letter) => (node.children[letter] ??= new Trie()), this).isWord = true; }
  complete(prefix) { return [...prefix].reduce((node, letter) => node?.children[letter], this)?.#below(prefix) ?? []; }
  #below(prefix) {
    const longer = Object.entries(this.children).flatMap(([letter, child]) => child.#below(prefix + letter));
    return this.isWord ? [prefix, ...longer] : longer;
  }
}
const spell = (n) => Array.from({ length: 5 }, (_, index) => "aeinorstl"[Math.floor(n / 9 ** index) % 9]).join("");
const words = [...new Set(Array.from({ length: 12000 }, (_, i) => spell((i * i * 31 + i * 7) % 59023)))];
const patterns = (word) => Array.from(word, (_, i) => `${word.slice(0, i)}_${word.slice(i + 1)}`);
const buckets = Map.groupBy(words.flatMap((word) => patterns(word).map((pattern) => ({ pattern, word }))), ({ pattern }) => pattern);
function distance(from, to) {
  const steps = new Map([[from, 0]]);
  for (const [word, count] of steps) {
    if (word === to) return count;
    for (const pattern of patterns(word)) for (const { word: next } of buckets.get(pattern)) if (!steps.has(next)) steps.set(next, count + 1);
  }
  return -1;
}
const trie = new Trie();
words.forEach((word) => trie.add(word));
let checksum = 0;
for (let i = 0; i < 60; i++) checksum += distance(words[i * 13], words.at(-1 - i * 17));
for (const word of words.slice(0, 4000)) checksum += trie.complete(word.slice(0, 2)).length;
console.log(checksum);
