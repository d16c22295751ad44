// A parser made of closures.
const literal = (text) => (input, at) => (input.startsWith(text, at) ? { value: text, at: at + text.length } : null);
const satisfy = (test) => (input, at) => (at < input.length && test(input[at]) ? { value: input[at], at: at + 1 } : null);
const map = (parser, f) => (input, at) => { const result = parser(input, at); return result && { value: f(result.value), at: result.at }; };
const either = (...parsers) => (input, at) => { for (const parser of parsers) { const result = parser(input, at); if (result) return result; } return null; };
const sequence = (...parsers) => (input, at) => {
  const value = [];
  for (const parser of parsers) { const result = parser(input, at); if (!result) return null; value.push(result.value); ({ at } = result); }
  return { value, at };
};
const many = (parser, least = 0) => (input, at) => {
  const value = [];
  for (let result; (result = parser(input, at)); at = result.at) value.push(result.value);
  return value.length >= least ? { value, at } : null;
};
const chain = (item, sign, f) => map(sequence(item, many(sequence(literal(sign), item))), ([first, rest]) => rest.reduce((a, [, b]) => f(a, b), first));
const number = map(many(satisfy((c) => c >= "0" && c <= "9"), 1), (digits) => Number(digits.join("")));
const atom = either(number, map(sequence(literal("("), (input, at) => sum(input, at), literal(")")), ([, value]) => value));
const sum = chain(chain(atom, "*", (a, b) => (a * b) % 10007), "+", (a, b) => a + b);
const source = (depth) => (depth ? `(${source(depth - 1)}+${depth * 131})*${source(depth - 1)}` : "42");
const text = source(9);
let checksum = 0;
for (let round = 0; round < 700; round++) checksum += sum(text, 0).value;
console.log(checksum);
