// Evaluations of one source share compiled code, and nothing else.
const indirect = eval;
const twice = (create) => [create(), create()];

const [first, second] = twice(() => new Function('a', 'return a + 1'));
first.extra = 1;
console.log(first === second, first.prototype === second.prototype, second.extra, second(1), `${second}`);

// Each evaluation has its own template objects, private names, literals and variables.
globalThis.identity = (strings) => strings;
const [tagA, tagB] = twice(() => Function('return identity`x`'));
console.log(tagA() === tagA(), tagA() === tagB());
console.log(new Set(twice(() => eval('identity`x`'))).size, new Set(twice(() => indirect('/a/g'))).size);
const [ClassA, ClassB] = twice(() => indirect('(class { #p; static has(o) { return #p in o; } })'));
console.log(ClassA.has(new ClassA()), ClassA.has(new ClassB()));
let total = 0;
for (let round = 0; round < 4; round++) {
  globalThis.seed = round;
  const read = indirect('const value = seed; () => value');
  for (let i = 0; i < 300; i++) total += read();
}
console.log(total);

// The same text means something else at another site, in another mode, or split differently.
const x = 'outer';
const shadowed = (x) => eval('x');
function sloppy() { return eval('(function () { return this })()') === undefined; }
function strict() { 'use strict'; return eval('(function () { return this })()') === undefined; }
console.log(shadowed(1), shadowed(2), eval('x'), sloppy(), strict());
function declare(value) { eval('var local = value'); return local; }
console.log(declare(1), declare(2));
const attempt = (create) => { try { return typeof create(); } catch (error) { return error.name; } };
console.log(attempt(() => Function('/*\n) {\n*/', '')), attempt(() => Function('/*', '*/\n) {\n')));
console.log(attempt(() => Function('é', 'return é')), ...twice(() => attempt(() => indirect('1 +'))));
const AsyncFunction = (async () => {}).constructor;
console.log(Function('return 1')(), AsyncFunction('return 1')() instanceof Promise);
class Derived extends Function {}
console.log(new Derived('return 1') instanceof Derived, new Function('return 1') instanceof Derived);

// More sources than the cache holds.
total = 0;
for (let i = 0; i < 600; i++) total += indirect(`${i % 300} * 2`);
console.log(total);
