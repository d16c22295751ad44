// How values are shown.
const util = require('util'), { log } = console;
const bare = error => Object.assign(error, { stack: error.stack.split('\n')[0] });
class A { get x() { return 1; } m() {} }
class E extends Error {}
class FooError extends Error {}
log(bare(new E('a')), bare(new FooError('a')), Object.assign(bare(new Error('a')), { name: 'X', code: 1 }));
log(bare(new AggregateError([1], 'x', { cause: 2 })), { nested: [bare(new TypeError('two\nlines'))] });
log(class extends A {}, Object.assign(class B { static a = 1; }, { b: 2 }), async function* g() {}, () => {}, log.bind(), A.prototype);
log(Object.setPrototypeOf(function f() {}, null), Object.setPrototypeOf([1], null), Object.setPrototypeOf(new Map([[1, 2]]), null));
log(Object.assign(new String('ab'), { x: 1 }), new (class X extends Number {})(-0), Object(1n), Object(Symbol('a')));
log(new (class R extends RegExp {})('a'), new (class D extends Date {})(0), new Date(NaN), new WeakSet(), (function* () {})(), Math);
log({ [Symbol.toStringTag]: 'x' }, new (class T { get [Symbol.toStringTag]() { return 'Q'; } })(), new (class M extends Map {})());
log(new ArrayBuffer(2), new SharedArrayBuffer(1), new DataView(new ArrayBuffer(1)), new Float64Array(3), Buffer.alloc(52));
log(new Map([[1, 2]]).entries(), new Set([1]).values(), new Map([[{ a: 1 }, new Set([[]])]]), (function () { return arguments; })(1));
log(Promise.resolve({ a: { b: { c: 1 } } }), new Promise(() => {}), new Proxy({ a: 1 }, {}), Object.create(Object.create(null)));
log({ a: { b: { c: new A(), d: [1], e: new Map(), f: [], g: { __proto__: null, a: 1 }, i() {} } } });
log({ get a() { return 1; }, set b(v) {}, [Symbol('s')]: 1, 'a-b': 2, $: 3, 1: 4, ['__proto__']: 5 }, [, , 1, , ], Object.assign([1], { k: 2 }));
const cycle = { list: [] };
cycle.list.push(cycle, { cycle });
log(cycle, ["it's", 'a "b" \'c\'', '\0\x7f\n\ud800é'], { long: `${'x'.repeat(70)}\n${'y'.repeat(20)}` });
log(Array.from({ length: 120 }, (_, i) => i * i), [...'abcdefghijklmnopqrstuvwxyz'], Array(8).fill({ a: 1 }), Array(9).fill('漢字'));
const sample = { b: [1234567.1234, { c: 'text', d: null }], a: new Map([[1, { a: 1n }]]), get g() { return 2; } };
for (const options of [{ depth: 0 }, { depth: null, compact: false }, { compact: true, breakLength: 10 }, { compact: 1 }, { sorted: true, getters: true },
  { colors: true }, { breakLength: Infinity, numericSeparator: true }, { maxArrayLength: 1, maxStringLength: 1 }]) log(util.inspect(sample, options));
log(util.inspect([new A(), new Uint8Array(1)], { showHidden: true }));
log({ own: { [util.inspect.custom]: (depth, options, inspect) => `<${depth} ${options.stylize('s', 'string')} ${inspect([1])}\n>` } });
log('%s %s %s %d %i %f %j %o %O %c|%% %x', { a: { b: 1 } }, new A(), -0, '0x10', 1.5, '1.5x', cycle, [1], { a: 1 }, 'css', Symbol('a'));
console.table([{ a: 1, b: 'x' }, { b: [1, 2, 3, 4], c: { a: 1, b: 2, c: 3 } }, 2]);
console.table(new Map([['漢', { x: 1 }]]));
console.table({ r: { a: 1, b: 2 } }, ['b']);
console.group('group');
console.count();
console.count();
console.dir({ a: { b: {} }, text: 'a\nb' }, { depth: 0 });
log('two\nlines');
console.groupEnd();
new console.Console(new (require('stream').Writable)({ write: chunk => log([`${chunk}`]) })).error('%d', 1, [2]);
const { write } = process.stdout;
process.stdout.write = text => write.call(process.stdout, text.toUpperCase());
log('captured');
