// A cached load from a module namespace sees each later value of the binding, and no other namespace's.
import * as own from './namespace-loads.mjs';
import * as path from 'node:path';
export * as self from './namespace-loads.mjs';
export let count = 0;
export const sep = 'own';

function readEarly() {
  try {
    return own.late;
  } catch (error) {
    return error.name;
  }
}
const readSeparator = (namespace) => namespace.sep;
let total = 0;
let early;
for (let i = 0; i < 20000; i++) {
  total += own.count;
  count++;
  total += own.self.count + readSeparator(own).length;
  if (i % 100 === 0) early = readEarly();
}
export let late = 'initialized';
console.log(total, early, readEarly(), readSeparator(path), readSeparator({ sep: 1 }), own.absent);
console.log([own].map((object) => [Object.isExtensible(object), Reflect.set(object, 'count', 0), Reflect.set(object, Symbol(), 0)]));
