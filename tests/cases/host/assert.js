// What passes an assertion, and the messages of what does not.
const assert = require('assert'), util = require('util'), { log } = console;
const cycle = () => { const a = { list: [] }; a.list.push(a); return a; };
for (const [a, b] of [[[1], ['1']], [NaN, NaN], [0, -0], [cycle(), cycle()], [new Set([{}, 1]), new Set([1, {}])], [new Map([[{ a: 1 }, 1]]), new Map([[{ a: 1 }, 2]])], [[, 1], [undefined, 1]],
  [{ __proto__: null }, {}], [new Error('a'), new Error('b')], [new Date(1), new Date(1)], [/a/g, /a/], [Buffer.of(1), Uint8Array.of(1)], [{ a: 1, b: 2 }, { b: 2 }]]) {
  log([assert.deepEqual, assert.deepStrictEqual, assert.partialDeepStrictEqual].map(check => { try { return !check(a, b); } catch { return false; } }));
}
const thrower = () => { throw Object.assign(new TypeError('bad'), { code: 1 }); }, long = n => ({ list: [1, 2, 3, 4, 5, 6, 7, 8, 9, n] });
for (const work of [
  () => assert(1 > 2), () => assert.ok(0, 'own'), () => assert.equal(1, 2), () => assert.strictEqual(1, '1'), () => assert.strictEqual('hello world', 'hello there'),
  () => assert.strictEqual({}, {}), () => assert.strictEqual(1, 2, 'own'), () => assert.notStrictEqual(1, 1), () => assert.deepEqual([1], [2]), () => assert.notDeepStrictEqual({ a: 1 }, { a: 1 }),
  () => assert.deepStrictEqual({ a: 1, b: [1, 2] }, { a: 2, b: [1, 2, 3] }), () => assert.deepStrictEqual(long(1), long(2)), () => assert.strict.equal('a\nb', 'a\nc'), () => assert.deepStrictEqual([], {}),
  () => assert.throws(() => {}, TypeError), () => assert.throws(thrower, RangeError), () => assert.throws(thrower, /good/), () => assert.throws(thrower, { message: /bad/, code: 2 }),
  () => assert.doesNotThrow(thrower), () => assert.match('a', /b/), () => assert.fail(), () => assert.ifError(new Error('x')), () => assert.throws(thrower, { name: 'TypeError' }),
]) try { log(work()); } catch (error) { log(error.name, error.code, error.operator, error.generatedMessage, error.message); }
assert.rejects(async () => {}).catch(error => log(error.message));
const options = { verbose: { type: 'boolean', short: 'v' }, name: { type: 'string', short: 'n', multiple: true }, level: { type: 'string', default: '1' } };
for (const args of [['-vnx', '--name=y', '--no-verbose', 'file', '--', '-z'], ['--what'], ['--name'], ['--verbose=1']]) {
  try { log(util.parseArgs({ args, options, allowPositionals: true, allowNegative: true })); } catch (error) { log(error.code, error.message); }
}
log([util.styleText(['bold', 'red'], 'x', { validateStream: false }), util.styleText('red', 'x'), util.stripVTControlCharacters('\x1b[1mx\x1b[0m')], { ...util.parseEnv('A=1 # c\nexport B="x\\ny"') });
util.promisify((a, callback) => callback(null, a + 1))(1).then(log);
util.callbackify(async () => 3)(log);
