// The edges of the library's fast paths.
const log = (...values) => console.log(JSON.stringify(values));
for (const Kind of [Int8Array, Uint8ClampedArray, Uint16Array, Uint32Array, Float32Array, Float64Array]) {
  const array = Kind.from({ length: 70 }, (_, i) => (i === 40 ? -0 : i === 65 ? -1 : i === 66 ? 0.1 : i + 1));
  log([0, -0, -1, 255, 65535, 0.1, 70, 326, NaN, "3"].map((sought) => array.indexOf(sought)), array.includes(3, 3), array.indexOf(70, -1));
}
const bytes = new Uint8Array([1, 2, 3, 4]);
log([...bytes.subarray(1, -1)], bytes.subarray(3, 1).byteOffset, [...bytes.slice(-1)]);
Object.defineProperty(Uint8Array, Symbol.species, { value: Int8Array });
log(bytes.subarray(1).constructor.name, bytes.slice(1).constructor.name);

log(["ΟΔΟΣ ΣΑ", "İıſŉß", "Ёж ǅ ÿµ", "\u{10400}Ⴀ\ud800"].map((text) => [text.toLowerCase(), text.toUpperCase()]));
log(["й", "и\u0306", "\u0340", "\u037e"].map((text) => escape(text.normalize())));
log(encodeURI("a b/é?😀#~"), encodeURIComponent("plain"), decodeURI("%41%2F%C3%A9%25"), decodeURIComponent("%F0%9F%98%80x"));
log([1, 999.5, 9.995, 1000, 0.001, 0.00099999, 1.005, 2.5, 123456.5, 1e21, 0].map((number) => [1, 3, 17].map((count) => number.toPrecision(count))));
log([10, 9, 1, 100, 0, 2147483647, 214748364, 19, 1].sort(), parseInt(0), 1 / parseInt(-0));

const table = () => Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`k${i}`, i]));
const source = table(), copy = { ...source }, assigned = Object.assign({}, source);
delete copy.k1;
copy.added = assigned.k2 = "new";
log(Object.keys(source).length, source.k1, source.k2, "added" in source, Object.keys(copy).at(-1), assigned.k299);
let count = 0;
for (const key in source) { count++; if (key === "k10") { delete source.k20; source.late = 1; } }
const shrinking = table();
Object.assign({ set k5(_) { delete shrinking.k6; Object.defineProperty(shrinking, "k7", { get: () => log("read k7") }); }, set k6(_) { log("never"); } }, shrinking);
log(count, Object.assign({}, { a: 1, b: 2 }), Object.getPrototypeOf(Object.assign({}, JSON.parse('{"__proto__":null}'))));
Object.defineProperty(Object.prototype, "b", { set(value) { log("inherited setter", value); } });
log(Object.assign({}, { a: 1, b: 2 }), Object.keys(Object.assign({}, { ...table(), b: 3 })).length);
