// A game's entities, with components in maps and systems that query them.
class World {
  #next = 0;
  #stores = new Map();
  spawn(...components) {
    const id = this.#next++;
    for (const component of components) this.#store(component.constructor).set(id, component);
    return id;
  }
  #store(type) { return this.#stores.get(type) ?? this.#stores.set(type, new Map()).get(type); }
  remove(id) { for (const store of this.#stores.values()) store.delete(id); }
  *query(first, ...others) {
    const stores = others.map((type) => this.#store(type));
    for (const [id, component] of this.#store(first)) {
      if (stores.every((store) => store.has(id))) yield [id, component, ...stores.map((store) => store.get(id))];
    }
  }
}
class Position { constructor(x, y) { Object.assign(this, { x, y }); } }
class Velocity { constructor(x, y) { this.x = x; this.y = y; } }
class Lifetime { constructor(left) { this.left = left; } }

const world = new World();
let checksum = 0;
for (let frame = 0; frame < 1500; frame++) {
  for (let i = 0; i < 30; i++) world.spawn(new Position(i, frame), new Lifetime(20 + ((i * frame) % 90)), ...(i % 3 ? [new Velocity(i / 4, -1)] : []));
  for (const [, position, { x, y }] of world.query(Position, Velocity)) { position.x += x; position.y += y; }
  for (const [id, lifetime, { x, y }] of world.query(Lifetime, Position)) {
    if (--lifetime.left === 0) { checksum = (checksum + x * 4 + y) % 1000003; world.remove(id); }
  }
}
console.log(checksum);
