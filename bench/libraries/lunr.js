// Builds a search index and queries it.
import lunr from "lunr";
import { absorb, report } from "./support/checksum.js";
import { below, words } from "./support/data.js";

const text = (count) => Array.from({ length: count }, () => words(1) + ["ing", "s", "ed", below(300)][below(4)]).join(" ");
const index = lunr(function () {
  this.ref("id");
  this.field("title");
  this.field("body");
  for (let id = 0; id < 2500; id++) this.add({ id, title: text(4), body: text(50) });
});
for (let i = 0; i < 40; i++) absorb(index.search(`${text(2)} ${words(1)}1*`).slice(0, 10).map((hit) => hit.ref));
report();
