// Searches records with misspelt queries.
import Fuse from "fuse.js";
import { absorb, report } from "./support/checksum.js";
import { below, orders, words } from "./support/data.js";

const fuse = new Fuse(orders(4000), { keys: ["customer.name", "note", "lines.item"], threshold: 0.3, shouldSort: false });
for (let i = 0; i < 30; i++) {
  const query = words(2), at = below(query.length);
  absorb(fuse.search(query.slice(0, at) + query.slice(at + 1)).map((hit) => hit.refIndex));
}
report();
