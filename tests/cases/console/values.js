const cycle = { a: [1, , 3], m: new Map([[1, { b: "x" }]]), s: new Set([-0, 2n]) };
cycle.self = cycle;
console.log(cycle, class A {}, new Date(0), new Uint8Array([3, 1, 2]).sort());
console.log("%s=%d%%", "n", 4, (2.5).toFixed(0), Date.parse("March 7, 2021 3:04 PM EST"));
console.log(Array.from({ length: 30 }, (_, i) => i * 7).filter((n) => n % 3));
