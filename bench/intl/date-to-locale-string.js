// 100,000 calls of `Date.prototype.toLocaleString`, in two locales.
let checksum = 0;
for (let i = 0; i < 100_000; i++) {
  const text = new Date(1.5e12 + i * 3_456_789).toLocaleString(i < 50_000 ? "en-GB" : "de-DE");
  checksum = (checksum * 31 + text.length + text.charCodeAt(text.length >> 1)) % 1_000_000_007;
}
console.log(checksum);
