// The `timers/promises` module.
'use strict';
const timers = require('timers');
const { addAbortListener } = require('events');
const { abortError, coded } = require('internal/errors');
const { checkAbortSignal, checkBoolean, checkNumber, checkObject, invalidThis } = require('internal/validate');

function parseOptions(delay, options = {}) {
  if (delay !== undefined) checkNumber(delay, 'delay');
  const { signal, ref = true } = checkObject(options, 'options');
  checkAbortSignal(signal, 'options.signal');
  checkBoolean(ref, 'options.ref');
  if (signal?.aborted) throw abortError(signal);
  return { signal, ref };
}

function waitForTimer(startTimer, delay, value, options) {
  return new Promise((resolve, reject) => {
    const { signal, ref } = parseOptions(delay, options);
    const timer = startTimer(() => {
      abortListener?.[Symbol.dispose]();
      resolve(value);
    }, delay);
    const abort = () => {
      timer[Symbol.dispose]();
      reject(abortError(signal));
    };
    const abortListener = signal && addAbortListener(signal, abort);
    if (!ref) timer.unref();
  });
}

const setTimeout = (delay, value, options) => waitForTimer(timers.setTimeout, delay, value, options);
const setImmediate = (value, options) => waitForTimer(timers.setImmediate, undefined, value, options);

async function* setInterval(delay, value, options) {
  const { signal, ref } = parseOptions(delay, options);
  let pendingCount = 0;
  let wake;
  using timer = timers.setInterval(() => wake?.(pendingCount++), delay);
  using _abortListener = signal && addAbortListener(signal, () => wake?.(timer.close()));
  if (!ref) timer.unref();
  while (pendingCount > 0 || !signal?.aborted) {
    if (pendingCount === 0) await new Promise(resolve => (wake = resolve));
    for (; pendingCount > 0; pendingCount--) yield value;
  }
  throw abortError(signal);
}

class Scheduler {
  constructor() {
    throw coded(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
  }

  wait(delay, options) {
    if (this !== scheduler) throw invalidThis('Scheduler');
    return setTimeout(delay, undefined, options);
  }

  yield() {
    if (this !== scheduler) throw invalidThis('Scheduler');
    return setImmediate();
  }
}
const scheduler = Object.create(Scheduler.prototype);

module.exports = { setTimeout, setImmediate, setInterval, scheduler };
