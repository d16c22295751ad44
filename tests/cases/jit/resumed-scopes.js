// A scope that a loop saves when it suspends is not there yet when the loop starts.
function* copies() {
  yield 5;
  for (let i = 0; i < 1; i++) yield (() => i)();
}
function* constants(n) {
  yield 5;
  for (let i = 0; i < n; i++) {
    const k = i * 2, f = () => k;
    yield f();
    sum += k;
  }
}
let sum = 0;
for (let round = 0; round < 3000; round++) for (const n of [...copies(), ...constants(2)]) sum += n;
console.log(sum);
