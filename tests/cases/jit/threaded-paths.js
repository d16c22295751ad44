// Tail duplication and jump threading: methods of several classes, inlined predicates, labels and instanceof.
class Circle { constructor(r) { this.r = r; } area(k) { return 3 * this.r * k; } }
class Square { constructor(s) { this.s = s; } area(k) { return this.s * this.s + k; } }
class Broken { area() { throw new Error("broken"); } }
const isSmall = (shape) => { if (shape instanceof Circle) return shape.r < 3; return shape.s > 4 ? false : true; };
function total(shapes, options) {
  let sum = 0;
  for (const shape of shapes) {
    let label = 0;
    try { sum += shape.area(options.scale + 1); label = isSmall(shape) ? 1 : 2; } catch { label = 3; }
    if (label === 1) sum += 100; else if (label === 3) sum -= 1000;
  }
  return sum;
}
const shapes = [new Circle(1), new Square(2), new Circle(5), new Square(7)];
let last;
for (let i = 0; i < 5000; i++) last = total(shapes, { scale: i & 3 });
console.log(last, total([...shapes, new Broken()], { scale: 1 }), total(shapes, { scale: "2" }));
let traps = 0;
console.log(total([new Proxy(new Square(1), { getPrototypeOf() { traps++; return Circle.prototype; } })], { scale: 0 }), traps);
console.log(total(shapes, { get scale() { Square.prototype.area = () => 0.5; return 1; } }));
