// Bound functions, proxies, descriptors and error objects.
function Point(x, y) { this.sum = x + y; }
const Bound = Point.bind(null, 1);
console.log(Bound.name, Bound.length, new Bound(2).sum, new Bound(2) instanceof Bound);
console.log(new Function("a", "b = 2", "return a * b")(4), String(Function("a", "return a")));

let seen = "";
const spy = new Proxy({}, { get: (_, trap) => (...args) => ((seen += trap + " "), Reflect[trap](...args)) });
const proxy = new Proxy({ a: 1 }, spy);
proxy.b = Object.assign({}, proxy).a;
console.log(Object.isFrozen(Object.freeze(proxy)), seen);
try {
  console.log(new Proxy(proxy, { get: () => 2 }).a);
} catch (error) {
  console.log(error.name);
}

console.log(JSON.stringify(Object.getOwnPropertyDescriptors(Object.seal({ 1: 0, get x() { return 1; } }))));
console.log(JSON.stringify(Object.groupBy([1, 2, 3], (n) => n % 2)), Symbol.keyFor(Symbol.for("k")));

class Custom extends RangeError {}
const error = new Custom("far", { cause: 5 });
console.log(String(error), error.cause, /new Custom/.test(error.stack), Object.prototype.toString.call(error));
