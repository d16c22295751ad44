// An event emitter, with rest arguments, bound listeners and wrappers that forward `arguments`.
class Emitter {
  listeners = Object.create(null);
  on(name, listener) { (this.listeners[name] ??= []).push(listener); return this; }
  emit(name, ...args) { for (const listener of this.listeners[name] ?? []) listener.apply(this, args); }
}
function counted(f) { return function () { counted.calls++; return f.apply(this, arguments); }; }
counted.calls = 0;
class Player extends Emitter {
  x = 0; y = 0; score = 0;
  constructor() { super(); this.on("move", this.move.bind(this)).on("move", counted((dx) => dx > 1 && this.emit("score", dx))).on("score", this.add.bind(this, 2)); }
  move(dx, dy) { this.x += dx; this.y += dy; }
  add(factor, points) { this.score += factor * points; }
}
const players = Array.from({ length: 50 }, () => new Player());
for (let i = 0; i < 120000; i++) for (const [k, player] of players.entries()) player.emit((i + k) % 9 ? "move" : "idle", (i + k) % 3, 1);
console.log(players.reduce((sum, { x, y, score }) => sum + x + y + score, counted.calls));
