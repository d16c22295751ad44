// 100,000 calls of `Number.prototype.toLocaleString`, in the default locale and in a named one.
let checksum = 0;
for (let i = 0; i < 100_000; i++) {
  const text = i < 50_000 ? (i * 1013).toLocaleString() : (i * 10.13).toLocaleString("de-DE");
  checksum = (checksum * 31 + text.length + text.charCodeAt(text.length >> 1)) % 1_000_000_007;
}
console.log(checksum);
