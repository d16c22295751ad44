// Applies the same random operations to a parsed document and to a reference copy that a reviver built eagerly.
let seed = 2027;
const random = (n) => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 8) % n);
const pick = (list) => list[random(list.length)];

const KEYS = ["a", "b", "id", "name", "toJSON", "length", "__proto__", "a rather long key, with a comma", "é", "", "x y"];
const ODD_KEYS = ["0", "7", "a", "\\u0061", "q\\\"", "ключ"];
const SCALARS = ["0", "-1", "17", "2.5", "-0.125", "123456789012", "0.30000000000000004", "1e+21", "true", "false", "null",
  '""', '"text"', '"a\\nb\\\\"', '"[{,:}]"', '"é"', `"${"long ".repeat(20)}"`];
const ODD_SCALARS = ["-0", "1.0", "1.50", "1E2", "1e-2", "0.0000001", "12345678901234567890", "1e999", '"\\/"', '"\\u0041"',
  '"\\ud800"', '"\ud800"', '"😀"', '"\udc00x"'];

function text(depth, oddness) {
  const odd = () => oddness > 0 && random(oddness) === 0;
  const space = () => (odd() ? pick([" ", "\n\t", "\r\n          "]) : "");
  const kind = depth === 0 ? 2 : random(depth > 2 ? 2 : 3);
  if (kind === 2) return space() + pick(odd() ? ODD_SCALARS : SCALARS) + space();
  const start = random(KEYS.length);
  const members = Array.from({ length: random(depth === 1 && random(8) === 0 ? 40 : 6) }, (_, index) => {
    const key = odd() ? pick(ODD_KEYS) : index < KEYS.length ? KEYS[(start + index) % KEYS.length] : "k" + index;
    return (kind === 0 ? "" : `${space()}"${key}"${space()}:`) + text(depth - 1, oddness);
  });
  return space() + "[{"[kind] + members.join(",") + space() + "]}"[kind] + space();
}

const OPERATIONS = [
  (value) => JSON.stringify(value),
  (value) => JSON.stringify(value, null, 1),
  (value) => JSON.stringify(value, ["a", "id"]),
  (value) => Reflect.ownKeys(value).join(),
  (value, key) => typeof value[key] + (value[key] === value[key]),
  (value, key) => key in value,
  (value, key) => JSON.stringify(Object.getOwnPropertyDescriptor(value, key)),
  (value, key) => Reflect.set(value, key, 3),
  (value, key) => Reflect.set(value, key, { toJSON: () => Reflect.deleteProperty(value, 2) }),
  (value, key) => Reflect.deleteProperty(value, key),
  (value, key) => Reflect.defineProperty(value, key, { value: 1, enumerable: false }),
  (value, key) => JSON.stringify(Object.create(value)[key]),
  (value) => Object.isFrozen(Object.freeze(value)),
  (value) => Reflect.preventExtensions(value),
  (value) => Reflect.setPrototypeOf(value, { toJSON: undefined }),
  (value) => JSON.stringify({ ...value }),
  (value) => Object.keys(value).join(),
  (value) => { let keys = ""; for (const key in value) keys += key; return keys; },
  (value) => Array.prototype.push.call(value, [1]),
  (value) => JSON.stringify(Array.prototype.shift.call(value)),
  (value) => JSON.stringify(Array.prototype.slice.call(value, 1, 3)),
  (value) => Array.prototype.reverse.call(value) === value,
  (value) => JSON.stringify([...value]),
  (value) => JSON.stringify([].concat(value)),
  (value) => Stamp.has(value) || Stamp.has(new Stamp(value)),
];
class Stamp extends class { constructor(value) { return value; } } {
  #mark;
  static has(value) { return #mark in value; }
}

function attempt(action) {
  try { return action(); } catch (error) { return error.name + (error instanceof SyntaxError ? error.message : ""); }
}

let compared = 0, rejected = 0;
function same(source, left, right) {
  compared++;
  if (left !== right) throw new Error(`${source}\n${left}\n${right}`);
}

for (let round = 0; round < 150; round++) {
  const source = text(1 + random(4), pick([0, 0, 5, 100]));
  const roots = [JSON.parse(source), JSON.parse(source, (key, value) => value)];
  for (let step = 0; step < 8; step++) {
    const key = () => (random(2) ? random(5) : pick(KEYS.slice(0, 5)));
    let pair = roots;
    for (let tries = random(6); tries > 0; tries--) {
      const name = key();
      if (Object(pair[1]) === pair[1] && Object.hasOwn(pair[1], name) && Object(pair[1][name]) === pair[1][name]) {
        pair = pair.map((value) => value[name]);
      }
    }
    const operation = pick(OPERATIONS), name = key();
    same(source, ...pair.map((value) => attempt(() => operation(value, name))));
    if (random(3) === 0) same(source, ...roots.map((root) => attempt(() => JSON.stringify(root))));
  }
  for (let damage = 0; damage < 6; damage++) {
    const at = random(source.length);
    const broken = source.slice(0, at) + pick(["", ...'[]{},:"\\0-.e \n\0x']) + source.slice(at + random(2));
    const results = [undefined, (key, value) => value].map((reviver) => attempt(() => JSON.stringify(JSON.parse(broken, reviver))));
    same(broken, ...results);
    rejected += results[0].startsWith("SyntaxError");
  }
}
console.log(compared, rejected);
