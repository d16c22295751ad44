// Usage: parse.cjs peek|read FILE [MEGABYTES]
// Parses a package's document until 100 million characters have gone by. With MEGABYTES, it parses
// one array of that size, made of copies of the document, three times.
"use strict";
const [how, file, megabytes] = process.argv.slice(2);
let text = require("node:fs").readFileSync(`node_modules/${file}`, "utf8");
let rounds = Math.ceil(1e8 / text.length);
if (megabytes) {
  text = `[${Array(Math.round((megabytes * 1e6) / text.length)).fill(text).join()}]`;
  rounds = 3;
}

const weigh = (leaf) => (typeof leaf === "string" ? leaf.length : typeof leaf === "number" ? leaf & 0xff : 1);
const isContainer = (value) => typeof value === "object" && value !== null;

// Follows one path from the root to a leaf.
function peek(value, round) {
  while (isContainer(value)) {
    const keys = Array.isArray(value) ? null : Object.keys(value);
    const index = (round * 7919 + 1) % (keys ?? value).length;
    value = value[keys ? keys[index] : index];
  }
  return weigh(value);
}

function read(value) {
  if (!isContainer(value)) return weigh(value);
  let total = 0;
  if (Array.isArray(value)) for (const item of value) total += read(item);
  else for (const key in value) total += key.length + read(value[key]);
  return total;
}

let checksum = 0;
for (let round = 0; round < rounds; round++) checksum += (how === "peek" ? peek : read)(JSON.parse(text), round);
console.log(checksum);
