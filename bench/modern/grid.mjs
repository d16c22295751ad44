// A cellular automaton and a flood fill over a class that wraps a typed array.
class Grid {
  constructor(width, height) { Object.assign(this, { width, height, values: new Uint8Array(width * height) }); }
  get(x, y) { return x < 0 || y < 0 || x >= this.width || y >= this.height ? 0 : this.values[y * this.width + x]; }
  set(x, y, value) { this.values[y * this.width + x] = value; }
}
const AROUND = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];
let grid = new Grid(200, 200), checksum = 0;
grid.values.forEach((_, i) => { grid.values[i] = (Math.imul(i, i + 7) >>> 5) % 3 === 0; });
for (let step = 0; step < 150; step++) {
  const next = new Grid(grid.width, grid.height);
  for (let y = 0; y < grid.height; y++) for (let x = 0; x < grid.width; x++) {
    let count = 0;
    for (const [dx, dy] of AROUND) count += grid.get(x + dx, y + dy);
    next.set(x, y, count === 3 || (count === 2 && grid.get(x, y)) ? 1 : 0);
  }
  grid = next;
  const seen = new Set([0]), queue = [[0, 0]];
  while (queue.length && seen.size < 5000) {
    const [x, y] = queue.shift();
    for (const [nx, ny] of [[x + 1, y], [x, y + 1]]) if (!grid.get(nx, ny) && !seen.has(ny * 1000 + nx)) { seen.add(ny * 1000 + nx); queue.push([nx, ny]); }
  }
  checksum += queue.length + grid.values.reduce((a, b) => a + b);
}
console.log(checksum);
