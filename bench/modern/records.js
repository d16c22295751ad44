// Deep copies, comparisons and grouping of plain objects, by their keys.
const clone = (value) => {
  if (Array.isArray(value)) return value.map(clone);
  if (value === null || typeof value !== "object") return value;
  const copy = {};
  for (const key in value) if (Object.prototype.hasOwnProperty.call(value, key)) copy[key] = clone(value[key]);
  return copy;
};
const equal = (a, b) => a === b || (a instanceof Object && b instanceof Object && Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => equal(a[key], b[key])));
const people = Array.from({ length: 2000 }, (_, id) => ({ id, name: "n" + id, tags: [id % 3, id % 5], home: { city: "c" + (id % 300), zip: id }, ...(id % 4 ? {} : { note: null }) }));
let checksum = 0;
for (let round = 0; round < 150; round++) {
  const copy = clone(people), cities = {};
  for (const { home } of copy) cities[home.city] = (cities[home.city] || 0) + home.zip;
  checksum += equal(copy, people) + Math.max(...Object.values(cities));
}
console.log(checksum);
