// Compresses and expands a few megabytes of text.
import { gunzipSync, gzipSync } from "fflate/browser";
import { absorb, report } from "./support/checksum.js";
import { orders } from "./support/data.js";

const bytes = Uint8Array.from(JSON.stringify(orders(12000)), (character) => character.charCodeAt(0));
for (const level of [1, 6, 9]) {
  const packed = gzipSync(bytes, { level, mtime: 1 }), unpacked = gunzipSync(packed);
  absorb([packed.length, unpacked.every((byte, index) => byte === bytes[index])]);
}
report();
