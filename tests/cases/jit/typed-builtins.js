// A builtin that compiled code calls with unboxed arguments still converts, throws and observes writes as it must.
function check(label, call, warmArguments, ...laterArguments) {
  for (let i = 0; i < 20000; i++) call(...warmArguments);
  const results = [warmArguments, ...laterArguments].map((values) => {
    try {
      return call(...values);
    } catch (error) {
      return error.name;
    }
  });
  console.log(label, JSON.stringify(results, (_, value) => (typeof value === 'bigint' ? `${value}n` : value)));
}
const two = { valueOf: () => 2 };

check('slice', (text, start) => [text.slice(start), text.substring(start, 1), text.substr(start, 2)], ['abcdef', 2],
  ['abcdef', -2], ['abcdef', 1.5], ['abcdef', two], [new String('xyz'), 1], ['abc', 2 ** 40]);
check('search', (text, needle) => [text.indexOf(needle), text.lastIndexOf(needle), text.startsWith(needle)], ['abab', 'ab'],
  ['a1', 1], ['abab', ''], ['\u1234ab', 'b'], ['abab', /a/]);
check('case', (text) => [text.toLowerCase(), text.toUpperCase()], ['aB'], ['\xdf'], ['A\u03a3'], [new String('Q')]);
check('parse', (text, radix) => [parseInt(text), parseInt(text, radix), parseFloat(text)], ['12.5px', 10],
  ['0x1f', 16], ['', 10], ['11', two], ['11', -1], [1e21, 10]);
check('code point', (text, index) => text.codePointAt(index), ['a\u{1f600}', 1],
  ['a\u{1f600}', 2], ['a\ud83d', 1], ['\ud83da', 0], ['a', 1], ['a', -1], ['ab', 1.5]);
check('regexp test', (pattern, text) => [pattern.test(text), RegExp.$1, pattern.lastIndex], [/(b)/, 'ab'],
  [/^(x)/, 'ab'], [/(a)/g, 'ba'], [/(a)/y, 'ba'], [/(1)/, 1], [Object.assign(/a/, { exec: () => null }), 'a']);
class Derived extends Array {}
check('array slice', (array, start) => [array.slice(), array.slice(start), array.slice(1, start) instanceof Derived], [[1, 2, 3], 2],
  [[1, 2, 3], -1], [[1, 2, 3], -9], [[1, 2, 3], 9], [[1, 2], undefined], [Derived.of(1, 2), 1], ['ab', 1]);
check('array iterator', (array, limit) => {
  const iterator = array.entries(), seen = [];
  for (const [index, value] of iterator) {
    if (index === limit) break;
    if (value === 'grow') array.push('added');
    seen.push(index, value);
  }
  array[array.length * (limit < 0)] = array[0];
  return [seen, iterator.next()];
}, [[1, 2, 3], 5], [[1, 2, 3], 1], [['grow'], 5], [[1], -1], [Object.assign([], { 1: 'after a hole' }), 5], [Uint8Array.of(7), 5]);
check('keys', (object) => Object.keys(object), [{ a: 1 }], [{ b: 1, 2: 1 }], ['ab'], [new Proxy({ c: 1 }, {})], [null]);
check('assign', (create, source) => Object.assign(create(), source), [() => new Derived(), { a: 1 }],
  [() => Object.create({ set a(value) { this.b = value; } }), { a: 2 }], [() => Object.freeze({ a: 0 }), { a: 2 }]);
check('map', (map, key) => [map.get(key), map.set(key, 1).get(key), map.delete(key), map.has(key)], [new Map(), 1],
  [new Map([[0, 'zero']]), -0], [new Map([[NaN, 'nan']]), NaN], [new Map([['ab', 2]]), ['a', 'b'].join('')], [new WeakMap(), 1]);
check('date', (date) => [date.getTime(), date.setTime(86400000 * 400), date.getUTCFullYear(), date.setTime(0)], [new Date(0)],
  [new Date(NaN)], [Object.create(Date.prototype)]);
check('data view', (view, isLittleEndian) => [view.getUint16(0, isLittleEndian), view.getInt32(0), view.getFloat64(0, isLittleEndian)],
  [new DataView(Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 64).buffer), true],
  [new DataView(Uint8Array.of(192, 2, 3, 4, 5, 6, 7, 8).buffer), false], [new DataView(new ArrayBuffer(4)), true]);
const resizable = new ArrayBuffer(16, { maxByteLength: 32 });
check('resizable', (array, size) => (resizable.resize(size), [array[1], array.length]), [new BigInt64Array(resizable), 16],
  [new BigInt64Array(resizable), 8], [new Float16Array(resizable), 32]);
check('template', (left, right) => `${left}:${right}` + left, ['a', 1],
  [two, null], [Symbol(), 1], ['\u1234', undefined], [1n, -0]);
check('switch', (text) => { switch (text) { case 'one': return 1; case 'two': return 2; case 'three': return 3; case 'four': return 4; default: return 0; } },
  ['two'], [['th', 'ree'].join('')], [new String('one')], [1]);
check('spread', (callee, ...rest) => callee(0, ...rest), [Array.of, 1, 2], [Array.of], [Math.max, 1, 5, 2]);
check('reflect', (object, key) => [Reflect.get(object, key), Reflect.has(object, key), Object.getPrototypeOf(object) === null], [{ p: 1 }, 'p'],
  [Object.create(null), 'p'], [new Proxy({}, { get: () => 2, getPrototypeOf: () => null }), 'p'], [1, 'p']);
