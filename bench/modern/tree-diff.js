// Builds trees of elements, and lists the edits from each to the next.
const element = (tag, props, ...children) => ({ tag, props: props ?? {}, children: children.flat() });
const view = ({ rows, selected }) => element("table", null, rows.map(({ id, label }) =>
  element("tr", { key: id, ...(id === selected && { class: "selected" }) }, element("td", null, `${id}`), element("td", { title: label }, label))));
function diff(old, next, path, edits) {
  if (typeof old === "string" || typeof next === "string" || old?.tag !== next?.tag) {
    if (old !== next) edits.push({ kind: "replace", path });
    return edits;
  }
  for (const [name, value] of Object.entries(next.props)) if (old.props[name] !== value) edits.push({ kind: "set", path, name });
  for (const name of Object.keys(old.props)) if (!(name in next.props)) edits.push({ kind: "remove", path, name });
  next.children.forEach((child, i) => diff(old.children[i], child, [...path, i], edits));
  return edits;
}
let state = { rows: Array.from({ length: 200 }, (_, id) => ({ id, label: `row ${id}` })), selected: 0 };
let tree = view(state), checksum = 0;
for (let turn = 0; turn < 1500; turn++) {
  state = { selected: turn % 200, rows: state.rows.map((row) => (row.id % 17 === turn % 17 ? { ...row, label: `row ${turn}` } : row)) };
  const next = view(state);
  for (const { kind, path } of diff(tree, next, [], [])) checksum += kind.length + path.at(0);
  tree = next;
}
console.log(checksum);
