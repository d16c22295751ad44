// Spread, rest and Object.assign copy elements in bulk where that cannot be observed.
const show = (object) =>
  console.log(Reflect.ownKeys(object).map((key) => {
    const { value, writable, configurable } = Object.getOwnPropertyDescriptor(object, key);
    return `${String(key)}=${value}${writable && configurable ? '' : '!'}`;
  }).join());
const sources = [
  { 0: 'a', 2: 'c' },
  { name: 'n', 1: 'b', [Symbol('s')]: 1, last: 2 },
  { 5: 'e', 1000000: 'far', 4294967294: 'end', 4294967295: 'name' },
  [1, , 2.5],
  [],
  Object.freeze([1, 2]),
  Object.freeze({ 0: 'frozen' }),
  Object.defineProperty({ 0: 'a' }, 1, { value: 'hidden' }),
  { 0: 'a', get 1() { delete this[2]; return 'getter'; }, 2: 'deleted' },
  { 0: 'a', get first() { this[0] = 'changed'; delete this.second; return 1; }, second: 2 },
  Object.assign(new String('ab'), { 5: 'x' }),
  new Uint8Array([7, 8]),
  (function (a) { a = 'mapped'; return arguments; })(1, 2),
  JSON.parse(JSON.stringify([{ 0: 'x'.repeat(3000) }.length, 2, ' '.repeat(3000)])).fill(3, 2),
];
for (const source of sources) {
  show({ ...source, 3: 'added' });
  show({ 1: 'before', key: 0, ...source });
  show(Object.assign({}, source));
  const { 0: zero, 1000000: far, 77: absent, name, ...rest } = source;
  show(rest);
  rest[2] = 'copy';
  console.log(source[2]);
}

const lazy = JSON.parse(JSON.stringify({ 0: 'kept', padding: ' '.repeat(3000) }));
console.log(Object.keys(Object.assign(lazy, { 1: 'added' })).join());
try { Object.assign(Object.preventExtensions({}), { 0: 1 }); } catch (error) { console.log(error.name); }
show(Object.assign(Object.create({ set 0(value) { console.log('setter', value); } }), { 0: 1, 1: 2 }));
show(Object.assign(Object.create(new Proxy({}, { set: (_, key) => (console.log('trap', key), true) })), { 0: 1 }));
