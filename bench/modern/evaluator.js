// A tree-walking evaluator with a class for each kind of node.
class Node { evaluate() { throw new Error("abstract"); } }
class Literal extends Node { constructor(value) { super(); this.value = value; } evaluate() { return this.value; } }
class Name extends Node { constructor(name) { super(); this.name = name; } evaluate(scope) { return scope.get(this.name); } }
class Binary extends Node {
  static operators = { "+": (a, b) => a + b, "-": (a, b) => a - b, "<": (a, b) => a < b };
  constructor(operator, left, right) { super(); Object.assign(this, { operator, left, right }); }
  evaluate(scope) { return Binary.operators[this.operator](this.left.evaluate(scope), this.right.evaluate(scope)); }
}
class If extends Node {
  constructor(...parts) { super(); [this.test, this.yes, this.no] = parts; }
  evaluate(scope) { return (this.test.evaluate(scope) ? this.yes : this.no).evaluate(scope); }
}
class Lambda extends Node {
  constructor(names, body) { super(); this.names = names; this.body = body; }
  evaluate(scope) { return (...values) => this.body.evaluate(new Scope(scope, this.names, values)); }
}
class Call extends Node {
  constructor(callee, ...args) { super(); this.callee = callee; this.args = args; }
  evaluate(scope) { return this.callee.evaluate(scope)(...this.args.map((arg) => arg.evaluate(scope))); }
}
class Scope {
  values = new Map();
  constructor(parent, names = [], values = []) { this.parent = parent; names.forEach((name, i) => this.values.set(name, values[i])); }
  get(name) { return this.values.has(name) ? this.values.get(name) : this.parent?.get(name); }
}
const n = new Name("n"), again = (k) => new Call(new Name("fib"), new Binary("-", n, new Literal(k))), top = new Scope(null);
top.values.set("fib", new Lambda(["n"], new If(new Binary("<", n, new Literal(2)), n, new Binary("+", again(1), again(2)))).evaluate(top));
console.log(new Call(new Name("fib"), new Literal(30)).evaluate(top));
