// `v8.promiseHooks`, on which `async_hooks` also builds.
'use strict';
const { setPromiseHook } = require('internal/native');
const { invalidType } = require('internal/errors');
const { isAsyncFunction } = require('util/types');

// In the order of the engine's event numbers.
const EVENT_NAMES = ['init', 'before', 'after', 'settled'];
// Each list is replaced, not changed, so that a dispatch in progress is not affected.
const listenersByEvent = EVENT_NAMES.map(() => []);

function dispatch(event, promise, parent) {
  for (const { listener } of listenersByEvent[event]) {
    try {
      if (event === 0) listener(promise, parent);
      else listener(promise);
    } catch (error) {
      // A stack overflow belongs to the program's own recursion, which may catch it.
      if (error instanceof RangeError && error.message === 'Maximum call stack size exceeded') return;
      if (!process._fatalException(error)) {
        process.nextTick(() => {
          throw error;
        });
      }
    }
  }
}

function addListener(name, listener) {
  if (typeof listener !== 'function' || isAsyncFunction(listener))
    throw invalidType(`${name}Hook`, 'of type function', listener);
  const event = EVENT_NAMES.indexOf(name);
  const entry = { listener };
  listenersByEvent[event] = [...listenersByEvent[event], entry];
  setPromiseHook(dispatch);
  return () => {
    listenersByEvent[event] = listenersByEvent[event].filter(other => other !== entry);
    if (listenersByEvent.every(list => list.length === 0)) setPromiseHook(undefined);
  };
}

module.exports = {
  createHook(callbacks = {}) {
    const stops = EVENT_NAMES.filter(name => callbacks[name]).map(name => addListener(name, callbacks[name]));
    return () => stops.forEach(stop => stop());
  },
  onInit: listener => addListener('init', listener),
  onBefore: listener => addListener('before', listener),
  onAfter: listener => addListener('after', listener),
  onSettled: listener => addListener('settled', listener),
};
