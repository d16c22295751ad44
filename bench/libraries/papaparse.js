// Writes and reads CSV, with quoting, headers and typed values.
import Papa from "papaparse";
import { absorb, report } from "./support/checksum.js";
import { orders } from "./support/data.js";

const rows = orders(20000).flatMap(({ id, customer, note, lines }) => lines.map((line) => ({ id, ...customer, note, ...line })));
for (let round = 0; round < 3; round++) {
  const text = Papa.unparse(rows), { data } = Papa.parse(text, { header: true, dynamicTyping: true });
  absorb([text.length, data.reduce((sum, row) => sum + row.count * row.cents, 0), data[round]]);
}
report();
