// Reports over records, with array methods and small closures.
"use strict";
const regions = ["north", "south", "east", "west"];
const orders = Array.from({ length: 5000 }, (_, id) => ({
  id, region: regions[id % 4], paid: id % 7 !== 0, lines: Array.from({ length: 1 + (id % 5) }, (_, k) => ({ price: ((id * k) % 97) + 0.5, count: 1 + (k % 3) })),
}));
const total = (order) => order.lines.map((line) => line.price * line.count).reduce((a, b) => a + b, 0);
let checksum = 0;
for (let round = 0; round < 250; round++) {
  for (const region of regions) {
    const chosen = orders.filter((order) => order.paid && order.region === region);
    checksum += chosen.map(total).filter((sum) => sum > round).reduce((a, b) => Math.max(a, b), 0);
    checksum += chosen.some((order) => order.lines.every(({ price }) => price > round)) ? 1 : 0;
    checksum += chosen.flatMap((order) => order.lines).findIndex((line) => line.price > 90);
  }
}
console.log(checksum);
