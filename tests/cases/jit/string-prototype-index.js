// A read past the end of a string finds an element of String.prototype, though no object inherits from that.
const at = (text, index) => text[index];
let found = 0;
for (let i = 0; i < 30000; i++) if (at("abc", i & 7) !== undefined) found++;
String.prototype[6] = "inherited";
console.log(found, at("abc", 6), at("abc", 5));
