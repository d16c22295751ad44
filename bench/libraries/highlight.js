// Highlights source code, with its language specified and auto-detected.
import hljs from "highlight.js/lib/common";
import { absorb, report } from "./support/checksum.js";
import { below, orders, words } from "./support/data.js";

const script = (i) => `/** ${words(6)} */\nexport async function f${i}(a, b = ${below(99)}) {\n  if (/x+/.test(a)) return \`${words(2)} \${b}\`;\n  return await g([1.5, "${words(2)}"], (c) => c * 2); // ${words(3)}\n}\n`;
for (let round = 0; round < 12; round++) {
  absorb(hljs.highlight(Array.from({ length: 300 }, (_, i) => script(i)).join(""), { language: "javascript" }).value);
  absorb(hljs.highlight(JSON.stringify(orders(100), null, 2), { language: "json" }).value);
  absorb(hljs.highlightAuto(script(round).repeat(3)).value);
}
report();
