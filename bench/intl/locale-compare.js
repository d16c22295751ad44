// Sorts 100,000 names, some with accents, with `localeCompare`.
let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const syllables = "an be cor da el fi go han is jo ka li mar no os pe qui ro sa tu ul ve wy xa yo zé ña ül çe".split(" ");
const word = () => Array.from({ length: 2 + random(3) }, () => syllables[random(syllables.length)]).join("");
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const names = Array.from({ length: 100_000 }, () => (random(4) ? `${capital(word())} ${capital(word())}` : word()));
names.sort((a, b) => a.localeCompare(b));
console.log(names.reduce((sum, name) => (sum * 31 + name.length + name.charCodeAt(1)) % 1_000_000_007, 0));
