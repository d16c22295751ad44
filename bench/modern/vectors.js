// Bodies under gravity, with an immutable vector class.
"use strict";
class Vector {
  constructor(x, y, z) { this.x = x; this.y = y; this.z = z; }
  plus({ x, y, z }) { return new Vector(this.x + x, this.y + y, this.z + z); }
  minus(other) { return this.plus(other.times(-1)); }
  times(k) { return new Vector(this.x * k, this.y * k, this.z * k); }
  get length() { return Math.sqrt(this.x ** 2 + this.y ** 2 + this.z ** 2); }
}
const bodies = Array.from({ length: 24 }, (_, i) => ({
  at: new Vector(Math.sqrt(i) * 3, (i * 7) % 11, (i * 5) % 13), speed: new Vector(0, 0, 0), mass: 1 + (i % 4),
}));
for (let step = 0; step < 25000; step++) {
  for (const body of bodies) {
    let pull = new Vector(0, 0, 0);
    for (const other of bodies) {
      if (other === body) continue;
      const gap = other.at.minus(body.at), distance = gap.length + 0.5;
      pull = pull.plus(gap.times(other.mass / (distance * distance * distance)));
    }
    body.speed = body.speed.plus(pull.times(0.0001));
  }
  bodies.forEach((body) => { body.at = body.at.plus(body.speed.times(0.001)); });
}
console.log(bodies.reduce((sum, { at }) => sum + at.length, 0).toFixed(3));
