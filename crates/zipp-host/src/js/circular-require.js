// Warns of a read of an export that a module in a `require` cycle has not defined yet.
'use strict';
const { isProxy } = require('util/types');

const warningPrototype = new Proxy(
  {},
  {
    get(target, key, receiver) {
      // Transpiled imports probe for `__esModule`.
      if (key in target || key === '__esModule') return Reflect.get(target, key, receiver);
      const message = `Accessing non-existent property '${String(key)}' of module exports inside circular dependency`;
      process.emitWarning(message);
      return undefined;
    },
    getPrototypeOf: () => Object.prototype,
  },
);

const watchedExportsByModule = new Map();

function watchExports(loadingModule) {
  const object = loadingModule.exports;
  if (!object || isProxy(object) || Object.getPrototypeOf(object) !== Object.prototype || object.__esModule) return;
  if (!Reflect.setPrototypeOf(object, warningPrototype)) return;
  watchedExportsByModule.getOrInsert(loadingModule, []).push(object);
}

function unwatchExports(loadedModule) {
  for (const object of watchedExportsByModule.get(loadedModule) ?? []) {
    if (Object.getPrototypeOf(object) === warningPrototype) Reflect.setPrototypeOf(object, Object.prototype);
  }
  watchedExportsByModule.delete(loadedModule);
}

module.exports = { watchExports, unwatchExports };
