// Cells with formulas, recomputed in dependency order after each edit.
class Sheet {
  cells = new Map();
  define(name, inputs, formula) {
    this.cells.set(name, { name, inputs, formula, value: 0, readers: new Set() });
    inputs.forEach((input) => this.cells.get(input).readers.add(name));
  }
  affected(name, seen = new Set(), order = []) {
    seen.add(name);
    for (const reader of this.cells.get(name).readers) if (!seen.has(reader)) this.affected(reader, seen, order);
    order.push(name);
    return order;
  }
  edit(name, value) {
    this.cells.get(name).formula = () => value;
    for (const cell of this.affected(name).toReversed().map((name) => this.cells.get(name))) {
      cell.value = cell.formula(...cell.inputs.map((input) => this.cells.get(input).value));
    }
  }
}
const formulas = [(...all) => all.reduce((a, b) => a + b) % 997, Math.max, (a, b) => Math.round((a + b) / 2), (a, b, c) => (a > b ? c : a)];
const at = (column, row) => `${String.fromCharCode(65 + column)}${row + 1}`;
const sheet = new Sheet();
for (let column = 0; column < 12; column++) {
  for (let row = 0; row < 200; row++) {
    sheet.define(at(column, row), column ? [0, 1, 2].map((down) => at(column - 1, (row + down) % 200)) : [], formulas[(row + column) & 3]);
  }
}
let checksum = 0;
for (let i = 0; i < 15000; i++) { sheet.edit(at(0, (i * 37) % 200), i % 1000); checksum += sheet.cells.get(at(11, (i * 37) % 200)).value; }
console.log(checksum);
