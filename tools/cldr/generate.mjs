// Writes the CLDR data that ICU4X lacks, in the format that crates/zipp-intl/src/data.rs describes.

import { copyFileSync, writeFileSync } from "node:fs";
import { deflateRawSync } from "node:zlib";
import { sections } from "./locale.mjs";
import { packagePath, read } from "./read.mjs";
import { parents, world } from "./world.mjs";

const NAME_SIZE = 28;
const tables = new Map();

function add(name, entries, inherited = new Map()) {
  const changed = [...entries].filter(([key, value]) => inherited.get(key) !== value);
  const removed = [...inherited.keys()].filter((key) => !entries.has(key));
  const lines = [...changed.map((entry) => entry.join("\t")), ...removed];
  if (lines.length > 0) tables.set(name, deflateRawSync(lines.join("\n"), { level: 9 }));
}

const locales = read("cldr-core/availableLocales.json").availableLocales.full;
const parentOf = parents(locales);
add("parents/und", parentOf);
add("world/und", world());
for (const [section, extract] of Object.entries(sections)) {
  const all = new Map(locales.map((locale) => [locale, extract(locale)]));
  for (const [locale, entries] of all) add(`${section}/${locale}`, entries, all.get(parentOf.get(locale)));
}

const names = [...tables.keys()].sort();
const index = Buffer.alloc(4 + (NAME_SIZE + 4) * names.length);
let offset = index.length;
index.writeUInt32LE(names.length);
names.forEach((name, position) => {
  if (name.length > NAME_SIZE) throw new Error(`${name} is too long`);
  const record = 4 + (NAME_SIZE + 4) * position;
  index.write(name, record);
  index.writeUInt32LE(offset, record + NAME_SIZE);
  offset += tables.get(name).length;
});

const output = new URL("../../crates/zipp-intl/data/", import.meta.url);
writeFileSync(new URL("cldr.bin", output), Buffer.concat([index, ...names.map((name) => tables.get(name))]));
copyFileSync(packagePath("cldr-core/LICENSE"), new URL("LICENSE", output));
console.log(`${names.length} tables, ${offset} bytes`);
