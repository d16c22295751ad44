// A collection just before a large parse drops the callers' dead values, and only those.
const text = JSON.stringify(Array.from({ length: 9000 }, (_, id) => ({ id, name: "é€" + id, tags: [id % 7] })));
const sum = (rows) => rows.reduce((total, row) => total + row.id + row.name.length + row.tags[0], 0);
const load = (source) => JSON.parse(source);

function keptForTheHandler(round) {
  let rows = load(text);
  try {
    rows = load(round % 2 ? text : text + "x");
  } catch {
    return sum(rows) + 1;
  }
  return sum(rows);
}

function* keptAcrossYields() {
  let previous = load(text);
  for (;;) {
    const next = load(text);
    yield sum(previous) + sum(next);
    previous = next;
  }
}

function keptAsArguments() {
  return [sum(load(text)), { first: "a" }, sum(load(text)), arguments[0].kept];
}

const pairs = keptAcrossYields();
for (let round = 0; round < 3; round++) {
  console.log(keptForTheHandler(round), pairs.next().value, JSON.stringify(keptAsArguments({ kept: round })));
}
