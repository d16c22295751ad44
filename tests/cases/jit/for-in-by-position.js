// `object[key]` inside `for…in` reads by position, until the object changes.
function table(count) {
  const object = {};
  for (let i = 0; i < count; i++) object["k" + i] = i;
  return object;
}
function sum(object, change) {
  let total = "";
  for (const key in object) {
    change(object, key);
    if (object.hasOwnProperty(key)) total += object[key];
    else total += "?";
  }
  return total.slice(0, 40) + " " + total.length;
}
const nothing = () => {};
for (let i = 0; i < 3000; i++) sum(table(i % 7 === 0 ? 200 : i % 12), nothing);

const changes = {
  nothing,
  overwrite: (object, key) => { object[key] = "x"; },
  "delete this": (object, key) => { delete object[key]; },
  "delete next": (object) => { delete object.k2; },
  "delete last and add": (object, key) => { if (key === "k0") { delete object.k5; object.other = 9; } },
  grow: (object, key) => { if (key === "k1") Object.assign(object, table(900)); object.k3 = "y"; },
  accessor: (object) => { Object.defineProperty(object, "k4", { get: () => "g" }); },
  inherit: (object, key) => { if (key === "k1") { Object.setPrototypeOf(object, { k1: "p" }); delete object.k1; } },
  "become a prototype": (object) => Object.create(object).k3,
  freeze: Object.freeze,
};
for (const [name, change] of Object.entries(changes)) console.log(name, sum(table(6), change), "|", sum(table(200), change));

// A dictionary's enumeration cache is invalidated when its keys change.
const large = table(200);
const ends = () => [Object.keys(large).length, Object.keys(large).at(-1), Object.values(large).at(-1), Object.entries(large)[0]].join();
console.log(ends());
large.added = "new";
console.log(ends());
delete large.k0;
console.log(ends());
Object.defineProperty(large, "added", { enumerable: false });
console.log(ends());

// `Object.assign` caches the resulting shape, but not the field representations.
for (const value of [1, 2, 3, 0.5, "text", null]) console.log(JSON.stringify(Object.assign({}, { a: 1, b: 2, c: 3, d: 4, e: 5, f: value })));
