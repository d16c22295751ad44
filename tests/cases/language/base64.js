let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const attempt = (run) => {
  try {
    return run();
  } catch (error) {
    return error.name;
  }
};
const bytes = Uint8Array.from({ length: 200 }, () => random(256));
const text = bytes.toBase64();
console.log(text, bytes.toBase64({ alphabet: "base64url", omitPadding: true }), bytes.toHex());
const lines = text.replace(/.{75}/g, "$&\r\n");
console.log(Uint8Array.fromBase64(lines).toHex() === bytes.toHex(), Uint8Array.fromHex(bytes.toHex()).join() === bytes.join());
for (const input of ["", " ", "Zg", "Zg=", "Zg==", "Zh==", "Zm8= ", "Zm9v Y", "Zm9vYg==Zg", "Zm9v*AAA", "=", "Zm9v\u0141AAA"]) {
  const modes = ["loose", "strict", "stop-before-partial"];
  const results = modes.map((lastChunkHandling) => attempt(() => Uint8Array.fromBase64(input, { lastChunkHandling }).toHex()));
  console.log(JSON.stringify(input), results.join("|"));
}
for (const size of [0, 1, 2, 3, 4, 100, 199, 200, 201]) {
  const target = new Uint8Array(size);
  console.log(target.setFromBase64(text), target.setFromHex("0a0B0c"), attempt(() => target.setFromHex("ffzz")), target[0]);
}
