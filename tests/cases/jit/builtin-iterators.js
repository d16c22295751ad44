// Optimized steps of the built-in iterators, as their collections change and as other kinds appear.
function pairs(source, visit) { const seen = []; for (const [key, value] of source) { seen.push(`${key}=${value}`); visit(key); } return seen.join(); }
function items(source, visit) { const seen = []; for (const item of source) { seen.push(item); visit(item); } return seen.join("|"); }
const nothing = () => {}, table = () => new Map([[1, "a"], [2, "b"], [3, "c"]]);
for (let i = 0; i < 4000; i++) { pairs(table(), nothing); items(new Uint8Array([1, 2, i]), nothing); }
let map = table();
console.log(pairs(map, (key) => { map.delete(key + 1); if (key < 20) map.set(key + 10, key); }));
console.log(pairs(["x", , "z"].entries(), nothing), pairs(new Map([[0, "pq"]]).values(), nothing), pairs(new Set([4]).entries(), nothing));
console.log(items(table(), nothing), items("é😀a", nothing), items(new BigInt64Array([5n]), nothing), items(new Float32Array([0.5, NaN]).keys(), nothing));
const bytes = new Uint8Array(4);
try { items(bytes, () => { if (!bytes.buffer.detached) bytes.buffer.transfer(); }); } catch (error) { console.log(error.name); }
const list = [1, 2];
console.log(pairs(list.entries(), (index) => index < 3 && list.push(index)));
const self = function () { return this; }, bound = [1, 2, 3, 4, 5].map((n) => self.bind([n]).bind(null));
let sum = 0;
for (let i = 0; i < 20000; i++) sum += bound[i % 5]()[0];
console.log(sum, bound[0].name, new bound[0]() instanceof self);
