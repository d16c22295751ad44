// A context's global object and its sandbox see each other's changes at once.
'use strict';
const vm = require('vm');

const sandbox = vm.createContext({ read: name => sandbox[name], write: (name, value) => (sandbox[name] = value) });
const run = source => {
  try {
    return vm.runInContext(source, sandbox);
  } catch (error) {
    return error.name;
  }
};
console.log(run('Object.defineProperty(this, "fixed", { value: 1, configurable: false }); read("fixed")'));
console.log(run('let fixed'), run('write("added", 2); added'));
console.log(run('var declared = 3; [delete declared, declared].join()'), run('delete added; read("added")'));
console.log(run('typeof queueMicrotask'));
