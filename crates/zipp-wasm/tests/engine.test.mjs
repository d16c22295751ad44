// The module under Node. Build it first, with `cargo xtask wasm`.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import test from 'node:test';
import { pathToFileURL } from 'node:url';
import { built, root } from './paths.mjs';

process.env.TZ = 'Asia/Tokyo';
const { initSync, Engine } = await import(pathToFileURL(join(built, 'zipp_wasm.js')));
const { memory } = initSync({ module: readFileSync(join(built, 'zipp_wasm_bg.wasm')) });
const MB = 2 ** 20;

/** A test with an engine of its own. */
function check(name, options, body) {
  test(name, () => {
    let printed = '';
    const engine = new Engine({ console: (text, stream) => (printed += stream === 'out' ? text : ''), ...options });
    try {
      body(engine, () => printed);
    } finally {
      engine.free();
    }
  });
}

const cases = join(root, 'tests/cases/json');
for (const name of readdirSync(cases).filter(name => name.endsWith('.js'))) {
  check(`json/${name}`, {}, (engine, printed) => {
    engine.run(readFileSync(join(cases, name), 'utf8'), name);
    assert.equal(printed(), readFileSync(join(cases, `${basename(name, '.js')}.out`), 'utf8'));
  });
}

// Each call context in which the collector must run. WORK allocates garbage and verifies the values that it retains.
const CALL_CONTEXTS = [
  '[0].forEach(() => { WORK })',
  'Int8Array.of(0).forEach(() => { WORK })',
  'new Map([[{}, {}]]).forEach(() => { WORK })',
  'new Set([{}]).forEach(() => { WORK })',
  '(function () { WORK }).call({})',
  '(function () { WORK }).apply({}, Array(20))',
  '(function () { WORK }).bind({}, {})()',
  '(() => { WORK })(...[{}])',
  'for (const _ of (function* () { yield; WORK })());',
  'new Promise(() => { WORK })',
  'Promise.resolve({}).then(() => { WORK }).then(() => {})',
  'queueMicrotask(() => { WORK })',
  '(async () => { await {}; WORK })()',
  'export {}; WORK',
  'globalThis.work = () => { WORK }; import("work").then(module => module.default.length)',
  'viaHost(() => { WORK })',
];
const load = () => 'work(); export default []';
for (const context of CALL_CONTEXTS) {
  const work = (rounds, size) => `const kept = [];
    for (let i = 0; i < ${rounds}; i++) kept[i % 10] = { i, garbage: Array(${size}).fill('s' + i) };
    console.log(kept.every(({ i, garbage }) => garbage.at(-1) === 's' + i));`;
  const run = (rounds, size) => (engine, printed) => {
    engine.setGlobal('viaHost', callback => engine.call(callback));
    engine.run(context.replace('WORK', work(rounds, size)), 'main.js');
    assert.equal(printed(), 'true\n');
  };
  check(`400 MB of garbage fit in 4 MB: ${context}`, { maxHeap: 4 * MB, load }, run(5000, 10000));
  check(`nothing live is freed: ${context}`, { stressCollector: true, load }, run(500, 5));
}

check('garbage in a callback that cannot collect reaches the limit', { maxHeap: 4 * MB }, engine => {
  assert.throws(() => engine.eval('[1, 2].sort(() => { for (;;) Array(1000).fill(0) })'), { name: 'HeapLimit' });
  assert.equal(engine.eval('Array(1000).fill(1).length'), 1000);
});

check('limits', { maxHeap: 8 * MB, maxInstructions: 1e8, maxEvalBytes: 10 }, engine => {
  assert.throws(() => engine.eval('for (const all = []; ; ) all.push({ all })'), { name: 'HeapLimit' });
  assert.throws(() => engine.eval('new ArrayBuffer(1e9)'), { name: 'HeapLimit' });
  assert.throws(() => engine.eval('for (;;) eval("1")'), { name: 'EvalLimit' });
  assert.throws(() => engine.eval(`for (let x; ; ) if (x) { ${'x++;'.repeat(999)} }`), { name: 'InstructionLimit' });
  engine.renewQuotas();
  assert.equal(engine.eval('1 + 1'), 2);
});

test('the memory has a maximum, and is used again', () => {
  assert.throws(() => memory.grow(2 ** 15), RangeError);
  const engines = [];
  assert.throws(() => {
    for (;;) engines.push(new Engine());
  }, /out of memory/);
  assert.deepEqual(engines.map((engine, i) => engine.eval(`${i}`)).slice(0, 3), [0, 1, 2]);
  engines.forEach(engine => engine.free());
  const size = memory.buffer.byteLength;
  for (let i = 0; i < 100; i++) {
    const engine = new Engine();
    assert.ok(engine.eval('const bytes = new Uint8Array(1e5), clean = !bytes.includes(1); bytes.fill(1); clean'));
    engine.free();
  }
  assert.equal(memory.buffer.byteLength, size);
});

check('endless recursion is an error of the guest', {}, engine => {
  engine.setGlobal('viaHost', callback => engine.call(callback));
  for (const script of [
    '(function f() { f() })()',
    '(function f() { [1, 2].sort(f) })()',
    '({ get x() { return this.x } }).x',
    '(function f() { viaHost(f) })()',
    '(function* f() { yield* f() })().next()',
    'eval("(".repeat(1e5))',
    'eval("{".repeat(1e5))',
    'eval("!".repeat(1e5) + 0)',
    'let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x',
    'let f = () => {}; for (let i = 0; i < 1e4; i++) f = Object.defineProperty(f.bind(), "name", { value: "" }); f()',
    'let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a.flat(Infinity)',
    'let a = []; for (let i = 0; i < 1e5; i++) a = [a]; String(a)',
    'JSON.parse("[".repeat(1e5) + "]".repeat(1e5), (_, value) => value)',
  ]) {
    assert.equal(engine.eval(`try { ${script} } catch (error) { error.name }`), 'RangeError', script);
  }
});

check('64-bit quantities are not cut to the size of an address', {}, engine => {
  for (const script of [
    'new Uint8Array(new ArrayBuffer(8), 2 ** 32)',
    'new Float64Array(new ArrayBuffer(8), 0, 2 ** 29)',
    'new DataView(new ArrayBuffer(8)).getInt8(2 ** 32)',
    'new DataView(new ArrayBuffer(8), 0, 2 ** 32)',
    'new ArrayBuffer(0, { maxByteLength: 8 }).resize(2 ** 32)',
    'new ArrayBuffer(2 ** 32)',
    'Atomics.load(new Int8Array(1), 2 ** 32)',
    'Array(2 ** 12).fill("x".repeat(2 ** 20 + 1).toUpperCase()).join("")',
  ]) {
    assert.throws(() => engine.eval(script), { name: /RangeError|HeapLimit/ }, script);
  }
  const script = `[BigInt64Array.of(2n ** 40n + 1n)[0], BigInt.asUintN(100, 2n ** 110n + 1n), -(2n ** 90n) >> 80n]`;
  assert.deepEqual(engine.eval(script), [2n ** 40n + 1n, 1n, -1024n]);
  assert.equal(engine.eval('Math.sumPrecise([1e20, 0.1, -1e20])'), 0.1);
});

check('data is copied both ways', { stressCollector: true }, engine => {
  const data = { list: [1.5, -0, 'é😀', null, undefined, true, 7n], bytes: Uint8Array.of(1), ['__proto__']: {} };
  engine.setGlobal('data', data);
  assert.deepEqual(engine.global('data'), data);
  engine.setGlobal('others', [new Date(0), new Set([1]), new Map([['a', 1]])]);
  assert.deepEqual(engine.global('others'), ['1970-01-01T00:00:00.000Z', [1], new Map([['a', 1]])]);
  assert.throws(() => engine.eval('const cycle = []; cycle.push(cycle); cycle'), { name: 'RangeError' });
  assert.throws(() => engine.setGlobal('x', { get y() { throw new URIError('no'); } }), { name: 'URIError' });
});

check('a Map keeps its keys in both directions', { stressCollector: true }, engine => {
  const map = new Map([[1, 'number'], ['1', 'string'], [{ id: 1 }, new Map([[null, 2n]])], [NaN, undefined]]);
  engine.eval('Map.prototype.set = () => { throw new Error("the copy ran script code") }');
  engine.setGlobal('map', map);
  assert.deepEqual(engine.eval('[map instanceof Map, map.size, map.get(1), map.get("1")]'), [true, 4, 'number', 'string']);
  assert.deepEqual(engine.global('map'), map);
});

check('unloaded modules are freed', { maxHeap: 8 * MB }, engine => {
  for (let index = 0; index < 100; index++) {
    engine.evalModule('export default new Array(100_000).fill(0)', 'plugin.js').free();
    assert.equal(engine.unloadModule('plugin.js'), true);
  }
  assert.equal(engine.unloadModule('plugin.js'), false);
});

check('handles, functions and errors', { stressCollector: true }, engine => {
  const counter = engine.hold('({ n: 1, add(by) { return this.n += by } })');
  engine.set(counter, 'n', 5);
  assert.equal(engine.invoke(counter, 'add', [2]), 7);
  assert.equal(engine.call(engine.eval('(a, b) => a === b[0]'), [counter, [counter]]), true);
  assert.equal(engine.read(counter).add.typeOf, 'function');

  engine.setGlobal('host', { twice: (f, x) => engine.call(f, [engine.call(f, [x])]), fail: () => null.x });
  assert.equal(engine.eval('host.twice(x => x * 3, 2)'), 18);
  assert.equal(engine.eval('try { host.fail() } catch (error) { error instanceof TypeError }'), true);
  assert.equal(engine.eval('host.twice.constructor("return typeof process")()'), 'undefined');
  const stack = 'RangeError: far\n    at a.js:1:7';
  assert.throws(() => engine.eval('throw new RangeError("far")', 'a.js'), { name: 'RangeError', message: 'far', stack });

  const other = new Engine({ maxHeap: MB });
  assert.throws(() => other.read(counter), /another engine/);
  other.free();
});

check('modules and promises', { load: name => `export default ${JSON.stringify(name)}` }, engine => {
  const main = engine.evalModule('export { default as name } from "./b.js"', 'lib/a.js');
  assert.equal(engine.get(main, 'name'), 'lib/b.js');
  const [promise, resolve] = engine.eval('var later = Promise.withResolvers(); [later.promise, later.resolve]');
  assert.throws(() => engine.wait(promise), { name: 'Pending' });
  engine.call(resolve, ['done']);
  assert.equal(engine.wait(promise), 'done');
});

check('the clock, the time zone and randomness come from the host', {}, (engine, printed) => {
  const [before, now, after] = [Date.now(), engine.eval('Date.now()'), Date.now()];
  assert.ok(before <= now && now <= after);
  assert.equal(engine.eval('new Date(0).getHours()'), 9);
  engine.eval('console.time("t"); console.timeEnd("t")');
  assert.match(printed(), /^t: [\d.]+m?s\n$/);
  const other = new Engine({ maxHeap: MB });
  assert.notEqual(other.eval('Math.random()'), engine.eval('Math.random()'));
  other.free();
});
