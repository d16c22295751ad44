// The last operand of a conditional is a whole assignment expression, also in a chain.
const sources = [
  '0 ? 1 : 0 ? 2 : 3', '0 ? 1 : 1 ? 0 ? 2 : 3 : 4', 'let a; 0 ? 1 : a = 0 ? 2 : 3; a', 'let a; 0 ? 1 : 0 ? 2 : [a] = [5]; a',
  '(0 ? 1 : a => a ? 2 : 3)(0)', '0 ? 1 : (() => {}) ? 2 : 3', '0 ? 1 : { a = 1 } ? 2 : 3',
  '[...(function* () { 0 ? 1 : yield 0 ? 2 : 3; })()]', '(function* () { 0 ? 1 : yield ? 2 : 3; })',
];
for (const source of sources) {
  try {
    console.log(eval(source));
  } catch (error) {
    console.log(error.name);
  }
}
