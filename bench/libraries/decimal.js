// Arithmetic, roots and transcendental functions at 120 digits.
import Decimal from "decimal.js";
import { absorb, report } from "./support/checksum.js";

Decimal.set({ precision: 120 });
for (let i = 1; i <= 150; i++) {
  const x = new Decimal(i).div(7).plus("0.001");
  for (const y of [x.sqrt(), x.ln(), x.exp(), x.sin(), x.pow(17).mod(1000)]) absorb(y.toString());
}
report();
