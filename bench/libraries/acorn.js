// Parses and tokenizes the sources of two libraries.
import { parse, tokenizer } from "acorn";
import immutable from "immutable/dist/immutable.js" with { type: "text" };
import lodash from "lodash/lodash.js" with { type: "text" };
import { absorb, report } from "./support/checksum.js";

for (let round = 0; round < 8; round++) {
  for (const source of [lodash, immutable]) {
    const tree = parse(source, { ecmaVersion: 2022, locations: round % 2 === 1 });
    absorb(round === 0 ? tree : tree.end);
    absorb([...tokenizer(source, { ecmaVersion: 2022 })].length);
  }
}
report();
