// Packs records into bytes, reads them back and hashes them.
"use strict";
class Writer {
  #view = new DataView(new ArrayBuffer(1 << 18));
  #at = 0;
  varint(n) { for (; n > 127; n >>>= 7) this.#view.setUint8(this.#at++, n | 128); this.#view.setUint8(this.#at++, n); return this; }
  float(x) { this.#view.setFloat64(this.#at, x, true); this.#at += 8; return this; }
  text(s) { this.varint(s.length); for (let i = 0; i < s.length; i++) this.#view.setUint8(this.#at++, s.codePointAt(i)); return this; }
  get bytes() { return new Uint8Array(this.#view.buffer, 0, this.#at); }
}
const CRC = Uint32Array.from({ length: 256 }, (_, n) => { for (let k = 0; k < 8; k++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1; return n; });
let checksum = 0n;
for (let round = 0; round < 250; round++) {
  const writer = new Writer();
  for (let i = 0; i < 6000; i++) writer.varint(i * round).float(i / 7).text("record number");
  const { bytes } = writer, view = new DataView(bytes.buffer);
  let crc = 0xffffffff, sum = 0;
  for (let i = 0; i < bytes.length; i++) crc = CRC[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  for (let i = 0; i + 4 <= bytes.length; i += 4) sum = (sum + view.getUint32(i)) % 1000000007;
  for (let i = 0; i < 2000; i++) checksum = BigInt.asUintN(64, (checksum ^ BigInt((crc >>> 0) + sum + i)) * 1099511628211n);
}
console.log(checksum.toString());
