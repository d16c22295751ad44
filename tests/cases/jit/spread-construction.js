// Spread arguments in `new` and `super`, and `...arguments` passed on, before and after iteration is changed.
class Base {
  constructor(a, b) { this.text = `${new.target.name}(${a},${b})${arguments.length}`; if (a === "other") return { text: "replaced" }; }
  method(a, b) { return `${a}-${b}`; }
}
class Rest extends Base { constructor(...args) { super(...args); } method(...args) { return super.method(...args); } }
class Passed extends Base { constructor() { super(...arguments); } method() { return super.method(...arguments); } }
class Edited extends Base { constructor() { if (arguments[1] === 2) arguments[0] = "edited"; super(...arguments); } }
class Mixed extends Base { constructor(...args) { super(0, ...args); } }
class Primitive extends Base { constructor(...args) { super(...args); return args[1]; } }
function sloppy(a) { a = "mapped"; return new Base(...arguments); }
function Plain(a) { this.text = a; return 1; }
const attempt = (f) => { try { return f(); } catch (error) { return error.name; } };
function report(label, ...inputs) {
  for (const [a, b] of inputs) {
    let line;
    for (let i = 0; i < 150; i++) {
      line = [
        () => new Rest(a, b).text, () => new Passed(a, b).text, () => new Passed().text, () => new Edited(a, b).text,
        () => new Mixed(a, b).text, () => new Primitive(...[a, b]).text, () => sloppy(a, b).text, () => new Plain(...[a]).text,
        () => new Rest().method(a, b), () => new Passed().method(a, b), () => new Array(...[3]).length, () => new Math.abs(...[a]),
        () => new Base(...[, b]).text, () => new Base(...b).text,
      ].map(attempt);
    }
    console.log(label, line.join(" "));
  }
}
report("usual", [1, undefined], [1, 2], ["other", "xy"]);
const arrayIterator = Object.getPrototypeOf([][Symbol.iterator]()), { next } = arrayIterator;
arrayIterator.next = function () { const step = next.call(this); return step.value === 1 ? { value: "one" } : step; };
report("changed", [1, undefined]);
