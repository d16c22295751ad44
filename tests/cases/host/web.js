// The web's globals, contexts, and call sites.
const vm = require('vm'), { log } = console;
const attempt = work => { try { log(work()); } catch (error) { log(error.name, error.code, error.message); } };
const bytes = new ArrayBuffer(4), original = { date: new Date(0), pattern: /a/g, map: new Map([[1, new Set([-5n])]]), views: [new Uint16Array(bytes, 2), new DataView(bytes)], holes: [1, , 3], boxed: Object('s') };
original.self = original;
const copy = structuredClone(original, { transfer: [bytes] }), error = structuredClone(new RangeError('far', { cause: 1 }));
log(copy, copy.views[0].buffer === copy.views[1].buffer, bytes.detached, error instanceof RangeError, error.message, error.cause);
[() => structuredClone(() => 1), () => structuredClone(Symbol('s')), () => structuredClone(new WeakMap()), () => AbortSignal.abort().throwIfAborted()].forEach(attempt);
const target = new EventTarget(), controller = new AbortController();
target.addEventListener('x', event => log(event.detail, event.target === target, event.preventDefault()), { once: true });
target.addEventListener('x', { handleEvent: () => log('handled') }, { signal: controller.signal });
AbortSignal.any([controller.signal]).onabort = event => log(event.type, event.target.reason);
log(target.dispatchEvent(new CustomEvent('x', { detail: 1, cancelable: true })), controller.abort('why'), target.dispatchEvent(new Event('x')), controller);
performance.mark('a', { startTime: 1 });
log(performance.measure('m', { start: 'a', end: 3 }).duration, performance.getEntriesByType('mark').length, performance.now() > 0);
const sandbox = vm.createContext({ count: 1, log });
log(vm.runInContext('var kept = count++; implicit = 5; function twice() { return kept * 2 } let hidden = 1; typeof process', sandbox), { ...sandbox, log: 0 }.count, Object.keys(sandbox).sort());
Object.assign(sandbox, { kept: 21, late: 'late' });
log(sandbox.twice(), new vm.Script('[late, hidden].join()').runInContext(sandbox), vm.runInNewContext('[]') instanceof Array, vm.isContext({}), vm.compileFunction('return a + b', ['a', 'b'])(1, 2));
[() => vm.runInThisContext('for (;;);', { timeout: 5 }), () => vm.runInNewContext('absent'), () => vm.runInThisContext('\n  new Error("x").stack.split("\\n")[1]', { filename: 'f.js', lineOffset: 2 })].forEach(attempt);
Error.prepareStackTrace = (_, sites) => sites;
const [site] = (function named() { const holder = {}; Error.captureStackTrace(holder); return holder.stack; })();
log(site.getFunctionName(), site.getFileName() === __filename, site.getLineNumber(), site.getColumnNumber(), site.isNative(), Array.isArray(new Error().stack));
Error.prepareStackTrace = undefined;
class Task { run() { return new Error().stack; } static start() { return new Task().run(); } }
log(({ f: () => ({ g() { return Task.start(); } }).g() }).f().split('\n', 4).map(line => line.split(' (')[0]), process.memoryUsage().heapUsed > 0);
log(Object.assign(new Error('early'), { name: 'Late' }).stack.split('\n')[0]);
[() => undefined.a, () => { null.a = 1; }, () => ({}).a.b(), () => log[0](), () => { const { a } = undefined; }, () => { const [a] = {}; }, () => [...1], () => { for (const a of undefined); },
  () => new log.name(), () => { const a = 1; a = 2; }, () => 'a' in 1, () => ({}) instanceof 1, () => 1n + 1, () => `${Symbol()}`, () => { 'use strict'; Object.freeze({ a: 1 }).a = 2; },
  () => { 'use strict'; Object.freeze([]).b = 2; }, () => { 'use strict'; ({ get a() {} }).a = 2; }, () => (class A {})(), () => [].reduce(log), () => [1].map(), () => Object.keys(null), () => (({ a }) => a)(),
  () => { const o = { f: () => ({}) }; o.f(1, ')')
    .g(); }, () => { const o = { p: null }; const { q } = o.p; }, () => { const k = 'key', o = {}; o[k](); }, () => { const o = {}; o?.a.b; }, () => new Map([1])].forEach(attempt);
