// A short script that touches the commonest globals once each.
class Tally {
  counts = new Map();
  add(word) {
    this.counts.set(word, (this.counts.get(word) ?? 0) + 1);
  }
}

const tally = new Tally();
for (const word of "the quick fox saw the slow fox".split(/\s+/)) tally.add(word.toUpperCase());
const rows = [...tally.counts].sort((a, b) => b[1] - a[1]);
Promise.resolve(JSON.stringify(Object.fromEntries(rows))).then((text) => console.log(text, Math.max(rows.length, 1)));
