// Builtins and properties that compiled code inlines, first on typical values and then on edge cases.
const attempt = (f, ...args) => { try { return String(f(...args)); } catch (error) { return error.name; } };
function check(name, f, usual, odd) {
  let last;
  for (let i = 0; i < 200; i++) last = usual.map((value) => attempt(f, value));
  console.log(name, last.join(" "), "|", odd.map((value) => attempt(f, value)).join(" "));
}
const numbers = [0, -0, 1.5, -7, 2 ** 53, 1e300, -1e-300, NaN, Infinity, -Infinity];
const others = ["1", "x", "", null, undefined, true, 1n, Symbol(), [], { valueOf: () => 2 }];
check("tests", (x) => [isNaN(x), isFinite(x)].map(Number).join(""), numbers, others);
check("Number tests", (x) => [Number.isNaN(x), Number.isFinite(x), Number.isInteger(x)].map(Number).join(""), numbers, others);
check("unboxed tests", (x) => +Number.isInteger(x / 2) + 2 * isNaN(x * 0), numbers, others);
check("Boolean", (x) => Boolean(x) + ":" + typeof new Boolean(x), numbers, others);
check("pow", (x) => [x ** 0, x ** 3, 2 ** x, (-3) ** x, Object.is(x ** 5, -0)].join(), [0, -0, 1, 33, 52, 53, -2], [0.25, NaN, 1024]);

const offsets = [0, 2, 3, -1, -3, -4, 2 ** 31 - 1, -(2 ** 31)];
check("at", (i) => [1, 2, 3].at(i) + "/" + "a€c".at(i), offsets, [1.5, "1", NaN, undefined, 2 ** 32]);
check("last", (list) => list.at(-1), [[1], [0.5], ["a"], []], [[1, ,], Object.freeze([4]), "text", new Int8Array([5]), null]);
check("before the start", (list) => list[-1], [[1], "a"], [Object.assign([], { "-1": "set" }), { [-1]: "own" }]);

class Named { static other = 1; }
class Heir extends Named {}
const renamed = Object.defineProperties(function (a) {}, { name: { value: "new" }, length: { get: () => 9 } });
const nameless = (a, b) => {};
delete nameless.name;
check("functions", (f) => f.name + f.length, [check, (a) => a, Named, Heir], [attempt, renamed, nameless, Math.max, check.bind(0, 1)]);
Object.defineProperty(Named, "name", { value: "Changed" });
delete Heir.name;
check("renamed classes", (f) => f.name, [Named, Heir], []);

const fixed = () => Object.defineProperty([1, 2, 3], 1, { configurable: false });
check("length", (row) => { "use strict"; const list = row[0](), length = row[1]; list.length = length; return list.length + ":" + list.concat(0); },
  [0, 2, 3, 5].map((length) => [() => [1, 2, 3], length]),
  [[() => [1], -1], [() => [1, 2], "1"], [() => [1], 0.5], [() => Object.freeze([1]), 0], [fixed, 0], [() => Object.seal([1]), 0]]);

check("slice", (list) => JSON.stringify(Array.prototype.slice.call(list, 1)),
  [(function () { return arguments; })(1, 2, "c"), Object.freeze([1, 2])], [{ 0: 1, 2: 3, length: 3 }, { 0: 1, 1: 2, length: 4 }, "abc"]);

const describe = (object) => Object.values(Object.getOwnPropertyDescriptors(object)).map((own) => `${own.value}${+own.writable}${+own.configurable}`);
for (const restrict of [Object.freeze, Object.seal, Object.preventExtensions]) {
  check(restrict.name, (x) => { const object = restrict({ x, y: 2 }); object.x = "w"; object.z = 3; return describe(object) + (object.y + 1); }, [1, 2], [0.5, "s", null]);
}

class Secret extends (class { constructor(target) { return target; } }) {
  #step() { return 1; }
  static run(target) { return target.#step(); }
  static overwrite(target) { target.#step = 0; }
}
const stamped = new Secret({});
check("private methods", (make) => Secret.run(new Secret(make())), [() => ({}), () => ({ a: 1 })], [() => stamped, () => new Proxy({}, {}), () => []]);
check("private method writes", Secret.overwrite, [stamped], [{}]);

const rope = (text) => text + " that is long enough to be a rope".repeat(1);
check("is", ([a, b]) => Object.is(a, b), [[1, 1], [1, 2], [check, check], [{}, {}], [0, -0], [NaN, 0 / 0], [0.5 * 4, 2]], [[rope("a"), rope("a")], [1n, 1n], [null, undefined]]);
check("typeof", (x) => typeof x, numbers.slice(0, 3), [...others, check, rope("a")]);
check("hasOwn", ([object, key]) => Object.hasOwn(object, key) + "/" + Object.prototype.hasOwnProperty.call(object, key),
  [[{ a: 1 }, "a"], [{ a: 1 }, "toString"], [[1], "length"], [[1], "0"], [{ "": 1 }, ""], [{ [rope("a")]: 1 }, rope("a")]],
  [[[1], 0], ["ab", "length"], [new Proxy({ a: 1 }, {}), "a"], [new Int8Array(1), "-0"], [null, "a"], [check, "prototype"], [Math, Symbol.toStringTag]]);
check("added after asking", (key) => { const object = {}, before = Object.hasOwn(object, key); object.a = 1; return before + "/" + Object.hasOwn(object, key); }, ["a", "b"], []);
const tag = (x) => Object.prototype.toString.call(x);
check("tags", tag, [1, "a", true, null, undefined, [], {}, /a/, new Date(0), Error(), check, Object(1)], [1n, Symbol(), new Map()]);
Object.defineProperty(Number.prototype, Symbol.toStringTag, { get() { return "Tagged"; } });
check("tag getter", tag, [1], []);
