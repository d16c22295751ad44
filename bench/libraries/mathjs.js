// Evaluates and simplifies formulas, and multiplies matrices.
import { derivative, evaluate, matrix, multiply, simplify, sum, transpose } from "mathjs";
import { absorb, report } from "./support/checksum.js";
import { below } from "./support/data.js";

for (let i = 0; i < 8000; i++) absorb(evaluate(`max(x, ${below(50)}) * (y - ${below(9)}) + mod(x, 7) / 4`, { x: i, y: below(100) }));
for (let i = 0; i < 25; i++) absorb(simplify(derivative(`${2 + below(9)} x^3 + x * (x - ${below(20)})`, "x")).toString());
for (let i = 0; i < 20; i++) {
  const square = matrix(Array.from({ length: 60 }, () => Array.from({ length: 60 }, () => below(10))));
  absorb(sum(multiply(square, transpose(square))));
}
report();
