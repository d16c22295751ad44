// Writes records as YAML and reads them back.
import { dump, load } from "js-yaml";
import { absorb, report } from "./support/checksum.js";
import { orders } from "./support/data.js";

for (let round = 0; round < 12; round++) {
  const text = dump(orders(500), { flowLevel: round % 3 === 0 ? 3 : -1 });
  absorb(text);
  absorb(load(text));
}
report();
