// Renders a tree of elements as HTML.
const escapes = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };
const escape = (text) => String(text).replace(/[<>&]/g, (c) => escapes[c]);
const h = (tag, props, ...children) => ({ tag, props: props ?? {}, children: children.flat() });
function render(node) {
  if (typeof node !== "object") return escape(node);
  if (typeof node.tag === "function") return render(node.tag({ ...node.props, children: node.children }));
  const attributes = Object.entries(node.props).map(([key, value]) => ` ${key}="${escape(value)}"`).join("");
  return `<${node.tag}${attributes}>${node.children.map(render).join("")}</${node.tag}>`;
}
const Row = ({ id, name, price }) => h("tr", { id: `row-${id}`, class: id % 2 ? "odd" : "even" }, h("td", null, name.toUpperCase()), h("td", { align: "right" }, price.toFixed(2)));
const rows = Array.from({ length: 300 }, (_, id) => ({ id, name: id % 9 ? `item ${id}` : "salt & pepper", price: id * 1.37 }));
let checksum = 0;
for (let round = 0; round < 400; round++) checksum += render(h("table", { title: round }, rows.map((row) => h(Row, row)))).length;
console.log(checksum);
