// The loop always found `arguments` made already, until a call in which nothing before it needed the object.
function fill(a, b, c) {
  "use strict";
  const found = arguments[a];
  for (let i = 0; i < 4; i++) arguments[a & 1] = i;
  return `${found} ${arguments[a & 1]} ${b} ${c}`;
}
let last;
for (let i = 0; i < 20000; i++) last = fill(3 + (i & 1), 1, 2);
console.log(last, "|", fill(2, 5, 6), "|", fill(1, 5, 6));
