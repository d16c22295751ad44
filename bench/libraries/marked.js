// Renders Markdown, which is mostly regular-expression work.
import { marked } from "marked";
import { absorb, report } from "./support/checksum.js";
import { words } from "./support/data.js";

const section = (n) => `## ${words(3)}

${words(20)} **${words(2)}** and _${words(3)}_, see [${words(2)}](https://example.com/${n} "${words(1)}").
${words(12)} \`${words(1)} < ${n}\` ~~${words(2)}~~ <kbd>${n}</kbd> www.example.org.

- ${words(5)}
  1. ${words(4)}
  2. *${words(4)}*
- [x] ${words(3)}

> ${words(15)}

| Name | Count |
|:--|--:|
| ${words(2)} | ${n} |

~~~js
let value = ${n};
~~~
`;
for (let page = 0; page < 100; page++) absorb(marked.parse(Array.from({ length: 40 }, (_, n) => section(n)).join("\n")));
report();
