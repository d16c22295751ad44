// Compares texts by line and by word, and makes and applies patches.
import { applyPatch, createPatch, diffWords } from "diff";
import { absorb, report } from "./support/checksum.js";
import { below, words } from "./support/data.js";

for (let round = 0; round < 30; round++) {
  const before = Array.from({ length: 2000 }, () => words(2 + below(8)));
  const after = before.flatMap((line) => [[line], [], [line, words(4)], [words(1) + line]][below(10) ? 0 : below(4)]);
  const patch = createPatch("notes.txt", before.join("\n"), after.join("\n"));
  absorb(patch);
  absorb(applyPatch(before.join("\n"), patch));
  absorb(diffWords(before.slice(0, 400).join(" "), after.slice(0, 400).join(" ")));
}
report();
