// Splits source text with sticky patterns, tried in turn.
const rules = [/\s+/y, /\/\/.*|\/\*[^]*?\*\//y, /(?:function|return|const|if|else)\b/y, /[A-Za-z_$][\w$]*/y, /\d+(?:\.\d+)?(?:e[+-]?\d+)?/y,
  /"(?:[^"\\\n]|\\.)*"/y, /===?|=>|&&|\|\||[-+*/<>=!?:;,.(){}[\]]/y];
const source = `/* Finds the area. */ function area(shape, scale) {
  const factor = scale === undefined ? 1.5e3 : scale; // the default
  if (shape.kind === "circle \\"round\\"" && factor > 0) return 3.14159 * shape.radius * factor; else return items[12].map((x) => x + 1);
}\n`.repeat(500);
let checksum = 0;
for (let round = 0; round < 40; round++) {
  for (let at = 0; at < source.length;) {
    for (let kind = 0; ; kind++) {
      rules[kind].lastIndex = at;
      const found = rules[kind].exec(source);
      if (found) { at += found[0].length; checksum += kind; break; }
    }
  }
}
console.log(checksum);
