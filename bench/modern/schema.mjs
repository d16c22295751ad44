// Validators composed from closures, run over records of which some are wrong.
const fail = (path, expected) => [`${path.join(".")}: expected ${expected}`];
const typed = (type) => (value, path) => (typeof value === type ? [] : fail(path, type));
const refined = (check, name, test) => (value, path) => { const errors = check(value, path); return errors.length > 0 || test(value) ? errors : fail(path, name); };
const optional = (check) => (value, path) => (value === undefined ? [] : check(value, path));
const list = (check) => (value, path) => (Array.isArray(value) ? value.flatMap((item, i) => check(item, [...path, i])) : fail(path, "a list"));
const record = (fields) => (value, path = []) => Object.entries(fields).flatMap(([key, check]) => check(value?.[key], [...path, key]));
const text = typed("string"), integer = refined(typed("number"), "a whole number", Number.isInteger);
const order = record({
  id: integer,
  email: refined(text, "an address", (value) => /^[^@]+@\w+\.\w+$/.test(value)),
  note: optional(text),
  lines: list(record({ code: refined(text, "a code", (value) => value.startsWith("P-")), count: integer })),
});
let checksum = 0;
for (let id = 0; id < 150000; id++) {
  const lines = Array.from({ length: id % 4 }, (_, i) => ({ code: id % 50 ? `P-${i}` : i, count: id % 31 ? i : 0.5 }));
  for (const error of order({ id, email: id % 20 ? `user${id}@example.org` : "none", lines })) checksum += error.length;
}
console.log(checksum);
