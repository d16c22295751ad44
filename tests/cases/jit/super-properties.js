// Reads and writes through `super`, while the prototypes change under compiled code.
class Base {
  get size() { return this.n; }
  set size(value) { this.n = value; }
  get onlyGetter() { return this.n + 1; }
  set onlySetter(value) { this.n = -value; }
  method(x) { return this.n + x; }
  static make() { return this.name; }
}
Base.prototype.data = 5;
class Middle extends Base {}
class Derived extends Middle {
  n = 1;
  read() { return [super.size, super.onlyGetter, super.onlySetter, super.data, super.missing, super["0"]].join(); }
  call(x) { return super.method(x); }
  bump() { super.size += 2; super.onlySetter = super.size; super.size++; return this.n; }
  shadow(x) { super.data = x; const own = this.data; delete this.data; return own + ":" + super.data; }
  writeReadOnly() { super.onlyGetter = 1; }
  static make() { return super.make() + "/" + super.name; }
}
const attempt = (f) => { try { return f(); } catch (error) { return error.name; } };
function report(label) {
  let line;
  for (let i = 0; i < 300; i++) {
    const d = new Derived();
    line = [() => d.read(), () => d.call(i), () => d.bump(), () => d.shadow(i), () => d.writeReadOnly(), () => Derived.make()].map(attempt);
  }
  console.log(label, line.join(" | "));
}
report("start");
Base.prototype.data = undefined;
Base.prototype[0] = "zero";
report("undefined data");
Middle.prototype.method = function (x) { return this.n - x; };
Middle.prototype.missing = "found";
report("shadowed");
Object.defineProperty(Middle.prototype, "data", { get() { return this.n * 10; }, set(value) { this.n = value; }, configurable: true });
Object.defineProperty(Base.prototype, "size", { value: 40, writable: true });
report("kinds swapped");
Object.defineProperty(Base.prototype, "onlyGetter", { set(value) { this.n = value; } });
report("setter added");
const traps = { get: (_, key, self) => key === "method" ? () => self.n : key.length, set: (_, key, value, self) => (self.n = key.length, true) };
Object.setPrototypeOf(Middle.prototype, new Proxy({}, traps));
report("proxy above");
Object.setPrototypeOf(Derived.prototype, null);
report("no prototype");

// One body with many home objects.
const mixin = (Parent) => class extends Parent {
  f(x) { return super.f(x) + 1; }
  get g() { return super.g * 2; }
};
let Mixed = class { f(x) { return x; } get g() { return this.start; } };
for (let i = 0; i < 7; i++) Mixed = mixin(Mixed);
let total = 0;
for (let i = 0; i < 300; i++) total += new Mixed().f(i) + Object.assign(new Mixed(), { start: i }).g;
console.log(total);
