// Counts words and their neighbours in Maps and Sets.
let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const vocabulary = Array.from({ length: 20000 }, () => Array.from({ length: 2 + random(7) }, () => String.fromCharCode(97 + random(26))).join(""));
const text = Array.from({ length: 400000 }, () => vocabulary[random(1 + random(vocabulary.length))]).join(" ");
let checksum = 0;
for (let round = 0; round < 4; round++) {
  const counts = new Map(), followers = new Map();
  let last = "";
  for (const word of text.split(" ")) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
    if (!followers.has(last)) followers.set(last, new Set());
    followers.get(last).add(word);
    last = word;
  }
  const top = [...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1)).slice(0, 100);
  for (const [word, count] of top) checksum += count * followers.get(word).size;
}
console.log(checksum);
