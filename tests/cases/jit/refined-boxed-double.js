// A conversion that relies on an int32 guard of a boxed double must not look through to the double itself.
function getRatio(a, b) {
  let ratio = 0;
  let other = 0;
  [ratio, other] = [a / b, 0];
  return ratio >= 0 && ratio < 4 ? ratio - other : -1;
}
let total = 0;
for (let i = 0; i < 100000; i++) total += getRatio(0.5 * (1 + (i & 3)), 0.5);
console.log(total, getRatio(1, 3), getRatio(-0, 1));
