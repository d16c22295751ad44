// Seeded input, the same in every engine.
const WORDS = "alpha bridge café delta ember forest granite harbour island jasper kernel lantern meadow".split(" ");
let state = 1;

export function below(bound) {
  state = (Math.imul(state, 1103515245) + 12345) >>> 0;
  return (state >>> 8) % bound;
}

export function words(count) {
  return Array.from({ length: count }, () => WORDS[below(WORDS.length)]).join(" ");
}

export function orders(count) {
  return Array.from({ length: count }, (_, id) => ({
    id,
    customer: { name: words(2), city: words(1), member: below(3) === 0 },
    note: below(4) === 0 ? `<${words(5)}> & "${words(2)}"` : null,
    lines: Array.from({ length: 1 + below(4) }, () => ({ item: words(1), count: 1 + below(9), cents: below(9000) })),
  }));
}
