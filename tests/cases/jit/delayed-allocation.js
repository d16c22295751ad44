// A deoptimization before a sunk allocation materializes the partially initialized object.
function Pair(head, tail) { this.head = head; this.size = tail ? tail.size + 1 : 1; this.tail = tail; }
let hook = (n) => n;
const wrap = (n) => ({ first: n, inner: { twice: n * 2 }, late: hook(n), half: n / 4 });
let list = null, wrapped;
for (let i = 0; i < 20000; i++) { list = new Pair(i, i % 100 ? list : null); wrapped = wrap(i); }
console.log(list.size, JSON.stringify(wrapped));
console.log(JSON.stringify([new Pair("a", { size: 2 ** 31 - 1 }), new Pair(1.5, { size: "s" })]));
hook = () => { Object.defineProperty(Object.prototype, "half", { set() { console.log("never"); }, configurable: true }); return "changed"; };
console.log(JSON.stringify([wrap(2 ** 30), wrap(3)]));
