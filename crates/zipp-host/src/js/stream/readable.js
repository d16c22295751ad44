// `stream.Readable`.
'use strict';
const base = require('internal/stream/base');
const { destroyStream, finished } = require('internal/stream/finished');
const { invalidType, coded, outOfRange } = require('internal/errors');
const { Stream, State, fail, nextTick, streamError } = base;

const MAX_READ_SIZE = 2 ** 30;

class ReadableState extends State {
  buffer = [];
  pipes = [];
  // The destinations that have asked for a pause.
  blockedPipes = new Set();
  flowing = null;
  endEmitted = false;
  dataEmitted = false;
  reading = false;
  readingMore = false;
  needReadable = false;
  emittedReadable = false;
  readableListening = false;
  resumeScheduled = false;
  decoder = null;
  encoding = null;

  constructor(options, isDuplex) {
    super(options, 'readable', isDuplex);
  }

  // Node's field is a set only if there are several destinations.
  get awaitDrainWriters() {
    return this.pipes.length > 1 ? this.blockedPipes : (this.blockedPipes.values().next().value ?? null);
  }

  // How much of what is buffered a `read(size)` gets.
  available(size) {
    if (size <= 0 || this.length === 0) return 0;
    if (this.objectMode) return 1;
    if (size === undefined) return this.decoder && !this.flowing ? this.length : this.buffer[0].length;
    return size <= this.length ? size : this.ended ? this.length : 0;
  }

  take(size) {
    this.length -= size;
    if (this.objectMode || this.buffer[0].length === size) return this.buffer.shift();
    const parts = [];
    for (let left = size; left > 0; left -= parts.at(-1).length) {
      const first = this.buffer[0];
      if (first.length > left) this.buffer[0] = first.slice(left);
      parts.push(first.length > left ? first.slice(0, left) : this.buffer.shift());
    }
    return parts.length === 1 ? parts[0] : this.decoder ? parts.join('') : Buffer.concat(parts);
  }
}

function Readable(options) {
  if (!(this instanceof Readable)) return new Readable(options);
  startReadable(this, options);
  base.initializeStream(this, options, ['read'], () => readAhead(this));
}

function startReadable(stream, options, isDuplex) {
  stream._readableState = new ReadableState(options, isDuplex);
  if (options?.encoding) Readable.prototype.setEncoding.call(stream, options.encoding);
}

function flow(stream) {
  while (stream._readableState.flowing && stream.read() !== null);
}

function emitReadable(stream) {
  const state = stream._readableState;
  if (!state.destroyed && !state.errored && (state.length > 0 || state.ended)) {
    stream.emit('readable');
    state.emittedReadable = false;
  }
  state.needReadable = !state.flowing && !state.ended && state.length <= state.highWaterMark;
  flow(stream);
}

function scheduleReadable(stream) {
  const state = stream._readableState;
  state.needReadable = false;
  if (!state.emittedReadable) nextTick(emitReadable, stream);
  state.emittedReadable = true;
}

// Fills the buffer up to its mark, soon.
function readAhead(stream) {
  const state = stream._readableState;
  if (state.readingMore || !state.constructed || !(state.needReadable || state.length > 0 || state.flowing)) return;
  state.readingMore = true;
  nextTick(() => {
    const needsMore = () => state.length < state.highWaterMark || (state.flowing && state.length === 0);
    for (let before = -1; before !== state.length && !state.ended && !state.reading && needsMore(); stream.read(0)) {
      before = state.length;
    }
    state.readingMore = false;
  });
}

function emitEnd(stream) {
  const state = stream._readableState;
  if (state.errored || state.closeEmitted || state.endEmitted || state.length > 0) return;
  state.endEmitted = true;
  stream.emit('end');
  if (stream.allowHalfOpen === false && stream.writable)
    nextTick(() => stream.writable && !stream._writableState.ended && stream.end());
  else base.destroyIfDone(stream);
}

function addChunk(stream, state, chunk, atFront) {
  if (state.flowing && state.length === 0 && !state.sync && stream._events.data !== undefined) {
    state.dataEmitted = true;
    stream.emit('data', chunk);
  } else {
    state.length += state.objectMode ? 1 : chunk.length;
    if (atFront) state.buffer.unshift(chunk);
    else state.buffer.push(chunk);
    if (state.needReadable) scheduleReadable(stream);
  }
}

function handleEndOfInput(stream, state) {
  const rest = state.decoder?.end();
  if (rest) {
    state.buffer.push(rest);
    state.length += state.objectMode ? 1 : rest.length;
  }
  state.ended = true;
  if (state.sync) return scheduleReadable(stream);
  state.needReadable = false;
  state.emittedReadable = true;
  emitReadable(stream);
}

function add(stream, chunk, encoding, atFront) {
  const state = stream._readableState;
  if (!atFront) state.reading = false;
  if (chunk === null) {
    if (!state.ended) handleEndOfInput(stream, state);
    return false;
  }
  if (!state.objectMode && chunk !== undefined) {
    if (ArrayBuffer.isView(chunk)) chunk = base.asBuffer(chunk);
    else if (typeof chunk !== 'string') return Boolean(fail(stream, invalidType('chunk', base.CHUNK_TYPES, chunk)));
    else if ((encoding ||= state.defaultEncoding) !== state.encoding) chunk = Buffer.from(chunk, encoding);
  }
  if (state.objectMode || chunk?.length > 0) {
    if (atFront ? state.endEmitted : state.ended) {
      fail(stream, streamError(atFront ? 'ERR_STREAM_UNSHIFT_AFTER_END_EVENT' : 'ERR_STREAM_PUSH_AFTER_EOF'));
    }
    if (state.destroyed || state.errored) return false;
    if (state.decoder && chunk instanceof Buffer)
      chunk = atFront ? chunk.toString(state.encoding) : state.decoder.write(chunk);
    if (state.objectMode || chunk.length > 0) addChunk(stream, state, chunk, atFront);
  }
  state.needReadable ||= state.length === 0 && !state.ended;
  readAhead(stream);
  return !state.ended && (state.length < state.highWaterMark || state.length === 0);
}

function updateReadableListening(stream) {
  const state = stream._readableState;
  state.readableListening = stream.listenerCount('readable') > 0;
  if (state.readableListening) return;
  if (state.resumeScheduled && state.paused === false) state.flowing = true;
  else if (stream.listenerCount('data') > 0 && !state.paused) stream.resume();
  else state.flowing = null;
}

function createChunkIterator(stream, options) {
  if (typeof stream.read !== 'function') stream = Readable.wrap(stream, { objectMode: true });
  return Object.assign(readChunks(stream, options), { stream });
}

async function* readChunks(stream, options) {
  let wake, outcome;
  const notify = () => wake?.();
  stream.on('readable', notify);
  const stopWatching = finished(stream, { writable: false }, error => notify((outcome = { error })));
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (outcome?.error) throw outcome.error;
      else if (outcome) return;
      else await new Promise(resolve => (wake = resolve));
    }
  } finally {
    if ((outcome?.error || options?.destroyOnReturn !== false) && (!outcome || stream._readableState.autoDestroy)) {
      destroyStream(stream, null);
    } else {
      stream.off('readable', notify);
      stopWatching();
    }
  }
}

const methods = {
  push(chunk, encoding) {
    return add(this, chunk, encoding, false);
  },
  unshift(chunk, encoding) {
    return add(this, chunk, encoding, true);
  },
  _read() {
    throw streamError('ERR_METHOD_NOT_IMPLEMENTED', '_read()');
  },
  read(size) {
    const state = this._readableState;
    size = Number.isNaN((size = Math.trunc(size ?? NaN))) ? undefined : size;
    if (size > MAX_READ_SIZE && size > state.highWaterMark) throw outOfRange('size', '<= 1GiB', size);
    if (size > state.highWaterMark) state.highWaterMark = 2 ** Math.ceil(Math.log2(size));
    if (size !== 0) state.emittedReadable = false;
    if (size === 0 && state.needReadable && state.length > 0 && (state.ended || state.length >= state.highWaterMark)) {
      scheduleReadable(this);
      return null;
    }
    const isLow =
      state.needReadable || state.length === 0 || state.length - state.available(size) < state.highWaterMark;
    const hadEnded = state.ended;
    if (isLow && !state.ended && !state.reading && !state.destroyed && !state.errored && state.constructed) {
      state.reading = state.sync = true;
      state.needReadable ||= state.length === 0;
      try {
        this._read(state.highWaterMark);
      } catch (error) {
        fail(this, error);
      }
      state.sync = false;
    }
    const count = state.available(size);
    const chunk = count > 0 ? state.take(count) : null;
    if (count === 0) state.needReadable = state.length <= state.highWaterMark;
    if (state.length === 0) {
      state.needReadable ||= !state.ended;
      if (state.ended && !state.endEmitted && (hadEnded || size !== 0)) nextTick(emitEnd, this);
    }
    if (count > 0 && !state.errorEmitted && !state.closeEmitted) {
      if (state.blockedPipes.size > 0) state.blockedPipes.clear();
      state.dataEmitted = true;
      this.emit('data', chunk);
    }
    return chunk;
  },
  setEncoding(encoding) {
    const state = this._readableState;
    state.decoder = new (require('string_decoder').StringDecoder)(encoding);
    state.encoding = state.decoder.encoding;
    if (state.objectMode) return this;
    const text =
      state.buffer.map(chunk => state.decoder.write(chunk)).join('') + (state.ended ? state.decoder.end() : '');
    state.buffer = text ? [text] : [];
    state.length = text.length;
    return this;
  },
  isPaused() {
    return this._readableState.paused === true || this._readableState.flowing === false;
  },
  pause() {
    const state = this._readableState,
      wasPaused = state.flowing === false;
    state.flowing = false;
    state.paused = true;
    if (!wasPaused) this.emit('pause');
    return this;
  },
  resume() {
    const state = this._readableState;
    state.paused = false;
    if (state.flowing) return this;
    state.flowing = !state.readableListening;
    if (state.resumeScheduled) return this;
    state.resumeScheduled = true;
    nextTick(() => {
      if (!state.reading) this.read(0);
      state.resumeScheduled = false;
      this.emit('resume');
      flow(this);
    });
    return this;
  },
  on(type, listener) {
    Stream.prototype.on.call(this, type, listener);
    const state = this._readableState;
    if (type === 'data' && state.flowing !== false) this.resume();
    if (type === 'readable' && !state.endEmitted && !state.readableListening) {
      state.readableListening = state.needReadable = true;
      state.flowing = state.emittedReadable = false;
      if (state.length > 0) scheduleReadable(this);
      else if (!state.reading) nextTick(() => this.read(0));
    }
    return this;
  },
  removeListener(type, listener) {
    Stream.prototype.removeListener.call(this, type, listener);
    if (type === 'readable') nextTick(updateReadableListening, this);
    return this;
  },
  removeAllListeners(...types) {
    Stream.prototype.removeAllListeners.apply(this, types);
    if (types[0] === 'readable' || !types.length) nextTick(updateReadableListening, this);
    return this;
  },
  pipe(target, options) {
    const state = this._readableState;
    const unpipe = () => this.unpipe(target);
    const block = () => {
      if (!listeners.some(entry => entry[1] === 'drain')) {
        listeners.push([target, 'drain', unblock]);
        target.on('drain', unblock);
      }
      state.blockedPipes.add(target);
      this.pause();
    };
    const unblock = () => state.blockedPipes.delete(target) && state.blockedPipes.size === 0 && this.resume();
    const end = () => (options?.end === false || target._isStdio ? unpipe() : target.end());
    // Each `unpipe` event undoes one call of `pipe`.
    const detach = (source, progress = {}) => {
      if (source !== this || progress.hasUnpiped) return;
      progress.hasUnpiped = true;
      for (const [emitter, type, listener] of listeners) emitter.removeListener(type, listener);
      if (state.pipes.length > 0 || this.listenerCount('data') > 0) unblock();
      state.blockedPipes.delete(target);
    };
    const onData = chunk => {
      try {
        if (target.write(chunk) === false && state.pipes.includes(target)) block();
      } catch (error) {
        target.destroy(error);
      }
    };
    const onError = error => {
      unpipe();
      if (target.listenerCount('error') > 0) return;
      if ((target._writableState ?? target._readableState)?.errorEmitted === false) fail(target, error);
      else target.emit('error', error);
    };
    const listeners = [
      [this, 'data', onData],
      [this, 'end', end],
      [target, 'unpipe', detach],
      [target, 'close', unpipe],
      [target, 'finish', unpipe],
      [target, 'error', onError],
    ];
    state.pipes.push(target);
    for (const [emitter, type, listener] of listeners) {
      if (type === 'error' && emitter.prependListener) emitter.prependListener(type, listener);
      else emitter.on(type, listener);
    }
    if (state.endEmitted) nextTick(end);
    target.emit('pipe', this);
    if (target.writableNeedDrain === true) block();
    else this.resume();
    return target;
  },
  unpipe(target) {
    const state = this._readableState;
    const index = state.pipes.indexOf(target);
    const removed = target ? state.pipes.splice(index, index < 0 ? 0 : 1) : state.pipes.splice(0);
    if (removed.length > 0 && state.pipes.length === 0) this.pause();
    for (const pipe of removed) pipe.emit('unpipe', this, { hasUnpiped: false });
    return this;
  },
  wrap(old) {
    old.on('data', chunk => this.push(chunk) || old.pause?.());
    old.on('end', () => this.push(null));
    old.on('error', error => fail(this, error));
    old.on('close', () => this.destroy());
    old.on('destroy', () => this.destroy());
    this._read = () => old.resume?.();
    for (const key of Object.keys(old)) {
      if (this[key] === undefined && typeof old[key] === 'function') this[key] = old[key].bind(old);
    }
    return this;
  },
  iterator(options) {
    if (options !== undefined) require('internal/validate').checkObject(options, 'options');
    return createChunkIterator(this, options);
  },
  [Symbol.asyncIterator]() {
    return createChunkIterator(this);
  },
  get readable() {
    const state = this._readableState;
    return Boolean(state) && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
  },
  set readable(value) {
    if (this._readableState) this._readableState.readable = Boolean(value);
  },
  get readableFlowing() {
    return this._readableState.flowing;
  },
  set readableFlowing(value) {
    this._readableState.flowing = value;
  },
  get readableAborted() {
    const state = this._readableState;
    return state.readable !== false && Boolean(state.destroyed || state.errored) && !state.endEmitted;
  },
};
Object.assign(methods, { addListener: methods.on, off: methods.removeListener });
for (const name of 'map filter flatMap drop take compose toArray forEach reduce some every find'.split(' ')) {
  const { [name]: value } = {
    [name](...args) {
      return require('internal/stream/operators')[name](this, ...args);
    },
  };
  Object.defineProperty(value, 'length', { value: name === 'toArray' ? 0 : 1 });
  Object.defineProperty(methods, name, { value, writable: true, configurable: true });
}

base.inherit(
  Readable,
  Stream,
  base.lifecycle,
  methods,
  base.createStateGetters('_readableState', {
    readableLength: 'length',
    readableHighWaterMark: 'highWaterMark',
    readableObjectMode: 'objectMode',
    readableEncoding: 'encoding',
    readableEnded: 'endEmitted',
    readableDidRead: 'dataEmitted',
    readableBuffer: 'buffer',
  }),
);

Readable.ReadableState = ReadableState;
Readable.from = (source, options) => createFromIterable(Readable, source, options);
Readable.wrap = (source, options) =>
  new Readable({
    objectMode: source.readableObjectMode ?? source.objectMode ?? true,
    ...options,
    destroy: (error, callback) => callback(error, destroyStream(source, error)),
  }).wrap(source);

// `StreamClass` is `Readable` or `Duplex`.
function createFromIterable(StreamClass, source, options) {
  if (typeof source === 'string' || source instanceof Buffer) source = [source];
  const isAsync = source?.[Symbol.asyncIterator] !== undefined;
  const iterator = source?.[isAsync ? Symbol.asyncIterator : Symbol.iterator]?.();
  if (!iterator) throw invalidType('iterable', 'an instance of Iterable', source);
  let isPulling = false;
  const pull = async stream => {
    isPulling = true;
    for (let needsMore = true; needsMore;) {
      const { done, value } = isAsync ? await iterator.next() : iterator.next();
      const chunk = done ? null : !isAsync && typeof value?.then === 'function' ? await value : value;
      if (chunk === null && !done)
        throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
      needsMore = stream.push(chunk);
    }
    isPulling = false;
  };
  return new StreamClass({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    read() {
      if (!isPulling) pull(this).catch(error => this.destroy(error));
    },
    destroy(error, callback) {
      const close = async () => (error && iterator.throw ? iterator.throw(error) : iterator.return?.());
      options?.destroy?.(error, () => {});
      close().then(
        () => nextTick(callback, error),
        thrown => nextTick(callback, thrown ?? error),
      );
    },
  });
}

module.exports = { Readable, createFromIterable, startReadable, readAhead };
