// `fs.watch`, over the operating system's notifications, and `fs.watchFile`, which polls `stat`.
'use strict';
const fs = require('fs');
const { basename, resolve } = require('path');
const EventEmitter = require('events');
const { toPathString, watchPath } = require('internal/native');
const { abortError, coded, invalidType, invalidValue } = require('internal/errors');
const validate = require('internal/validate');
const { checkAbortSignal, checkBoolean, checkFunction, checkInteger, checkObject, checkOneOf } = validate;

const DEFAULT_POLL_INTERVAL = 5007;
const DEFAULT_MAX_QUEUE = 2048;

function createIgnoreTest(ignore) {
  const tests = (Array.isArray(ignore) ? ignore : [ignore]).map((pattern, index) => {
    const name = Array.isArray(ignore) ? `options.ignore[${index}]` : 'options.ignore';
    if (typeof pattern === 'function') return pattern;
    if (pattern instanceof RegExp) return path => pattern.test(path);
    if (typeof pattern !== 'string')
      throw invalidType(name, 'of type string or function or an instance of RegExp', pattern);
    if (pattern === '') throw invalidValue(name, 'must be a non-empty string', pattern);
    return path => require('internal/glob').matchesGlob(pattern.includes('/') ? path : basename(path), pattern);
  });
  return path => tests.some(test => test(path));
}

class FSWatcher extends EventEmitter {
  #handle;
  #abortListener;

  constructor(path, options) {
    super();
    const { persistent = true, recursive, encoding, signal, ignore, throwIfNoEntry = true } = options;
    if (encoding && encoding !== 'buffer' && !Buffer.isEncoding(encoding)) {
      throw invalidValue('encoding', 'is invalid encoding', encoding);
    }
    if (recursive != null) checkBoolean(recursive, 'options.recursive');
    checkBoolean(persistent, 'options.persistent');
    checkAbortSignal(signal, 'options.signal');
    const isIgnored = createIgnoreTest(ignore ?? []);
    const onEvent = ({ error, type, name }) => {
      if (error) return void this.emit('error', error);
      if (isIgnored(name.toString())) return;
      this.emit('change', type, encoding === 'buffer' ? name : name.toString(encoding ?? undefined));
    };
    try {
      this.#handle = watchPath(path, recursive, onEvent);
    } catch (error) {
      if (error.code === 'ENOENT' && !throwIfNoEntry) return;
      throw error.syscall ? Object.assign(error, { filename: error.path }) : error;
    }
    this.#handle.waiter.describe('FSEventWrap', this);
    if (!persistent) this.unref();
    this.#abortListener = signal && EventEmitter.addAbortListener(signal, () => this.close());
  }

  close() {
    if (!this.#handle) return;
    this.#handle.waiter.close();
    this.#handle.watcher.close();
    this.#handle = undefined;
    this.#abortListener?.[Symbol.dispose]();
    process.nextTick(() => this.emit('close'));
  }

  ref() {
    this.#handle?.waiter.keepAlive(true);
    return this;
  }

  unref() {
    this.#handle?.waiter.keepAlive(false);
    return this;
  }
}

function watch(path, options, listener) {
  if (typeof options === 'function') [options, listener] = [undefined, options];
  options = typeof options === 'string' ? { encoding: options } : checkObject(options ?? {}, 'options');
  const watcher = new FSWatcher(path, options);
  return listener ? watcher.on('change', listener) : watcher;
}

async function* watchAsync(path, options = {}) {
  const { signal, maxQueue = DEFAULT_MAX_QUEUE, overflow = 'ignore' } = checkObject(options, 'options');
  checkInteger(maxQueue, 'options.maxQueue');
  checkOneOf(overflow, 'options.overflow', ['ignore', 'throw']);
  const watcher = new FSWatcher(path, options);
  const queue = [];
  let failure;
  let wake;
  watcher.on('error', error => wake?.((failure = error))).on('close', () => wake?.());
  watcher.on('change', (eventType, filename) => {
    const message = `fs.watch() queued more than ${maxQueue} events`;
    if (queue.length < maxQueue) queue.push({ __proto__: null, eventType, filename });
    else if (overflow === 'ignore') process.emitWarning(message);
    else failure = coded(Error, 'ERR_FS_WATCH_QUEUE_OVERFLOW', message);
    wake?.();
  });
  try {
    for (;;) {
      if (signal?.aborted) throw abortError(signal);
      if (failure) throw failure;
      if (queue.length > 0) yield queue.shift();
      else await new Promise(resolve => (wake = resolve));
    }
  } finally {
    watcher.close();
  }
}

// Returns stats whose fields are all zero if `path` cannot be read.
function getStatsOrZeros(path, bigint) {
  try {
    return fs.statSync(path, { bigint });
  } catch {
    const stats = fs.statSync('/', { bigint });
    for (const key of Object.keys(stats)) stats[key] = bigint ? 0n : 0;
    return stats;
  }
}

const getVersion = stats => `${stats.ino} ${stats.size} ${stats.mode} ${stats.mtimeMs} ${stats.ctimeMs}`;

class StatWatcher extends EventEmitter {
  #timer;

  constructor(path, { persistent = true, interval = DEFAULT_POLL_INTERVAL, bigint = false }) {
    super();
    let current = getStatsOrZeros(path, bigint);
    if (!current.mode) setImmediate(() => this.#timer && this.emit('change', current, current));
    const poll = () => {
      const previous = current;
      current = getStatsOrZeros(path, bigint);
      if (getVersion(previous) !== getVersion(current)) this.emit('change', current, previous);
    };
    this.#timer = setInterval(poll, checkInteger(interval, 'interval', 0, 2 ** 32 - 1));
    if (!persistent) this.unref();
  }

  stop() {
    if (this.#timer) process.nextTick(() => this.emit('stop'));
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  ref() {
    this.#timer?.ref();
    return this;
  }

  unref() {
    this.#timer?.unref();
    return this;
  }
}

const statWatchersByPath = new Map();

function watchFile(path, options, listener) {
  path = resolve(toPathString(path, 'filename'));
  if (typeof options !== 'object' || options === null) [options, listener] = [{}, options];
  checkFunction(listener, 'listener');
  if (!statWatchersByPath.has(path)) statWatchersByPath.set(path, new StatWatcher(path, options));
  return statWatchersByPath.get(path).on('change', listener);
}

function unwatchFile(path, listener) {
  path = resolve(toPathString(path, 'filename'));
  const watcher = statWatchersByPath.get(path);
  if (typeof listener === 'function') watcher?.off('change', listener);
  else watcher?.removeAllListeners('change');
  if (watcher?.listenerCount('change') !== 0) return;
  watcher.stop();
  statWatchersByPath.delete(path);
}

module.exports = { watch, watchAsync, watchFile, unwatchFile };
