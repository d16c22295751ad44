// `stream.Writable`.
'use strict';
const base = require('internal/stream/base');
const { invalidType, coded } = require('internal/errors');
const { Stream, State, checkEncoding, fail, nextTick, streamError } = base;

class WritableState extends State {
  // The writes that wait their turn, each `{ chunk, encoding, callback, size }`.
  buffered = [];
  // The callbacks of writes that finished at once, which run in the next tick.
  completed = [];
  // The callbacks of `end`.
  endCallbacks = [];
  // How many callbacks are yet to be called before the stream may finish.
  pendingcb = 0;
  corked = 0;
  writing = false;
  isFlushing = false;
  needDrain = false;
  ending = false;
  finalCalled = false;
  prefinished = false;
  finished = false;

  constructor(options, isDuplex) {
    super(options, 'writable', isDuplex);
    this.decodeStrings = options?.decodeStrings !== false;
  }

  get bufferedRequestCount() {
    return this.buffered.length;
  }

  getBuffer() {
    return [...this.buffered];
  }

  // Fails the writes that will never start.
  abandon() {
    if (this.writing || this.buffered.length + this.endCallbacks.length === 0) return;
    nextTick(() => {
      for (const { callback, size } of this.buffered.splice(0)) {
        this.length -= size;
        callback?.(this.errored ?? streamError('ERR_STREAM_DESTROYED', 'write'));
      }
      for (const callback of this.endCallbacks.splice(0))
        callback(this.errored ?? streamError('ERR_STREAM_DESTROYED', 'end'));
    });
  }
}

function Writable(options) {
  if (!(this instanceof Writable)) return new Writable(options);
  this._writableState = new WritableState(options);
  base.initializeStream(this, options, ['write', 'writev', 'final'], () => resumeWrites(this));
}

function resumeWrites(stream) {
  flush(stream);
  finishIfDone(stream);
}

// Calls `_write`, or `_writev` if there is no encoding.
function start(stream, state, chunk, encoding, callback, size) {
  let isCalled = false;
  const done = error => {
    if (isCalled) return fail(stream, streamError('ERR_MULTIPLE_CALLBACK'));
    isCalled = true;
    state.writing = false;
    state.length -= size;
    if (error) {
      state.errored ??= error;
      if (stream._readableState) stream._readableState.errored ??= error;
      return state.sync ? nextTick(failWrite, stream, callback, error) : failWrite(stream, callback, error);
    }
    const isSync = state.sync;
    flush(stream);
    if (state.completed.push(callback) > 1) return;
    if (isSync) nextTick(afterWrites, stream);
    else afterWrites(stream);
  };
  state.writing = state.sync = true;
  if (encoding === null) stream._writev(chunk, done);
  else stream._write(chunk, encoding, done);
  state.sync = false;
}

function failWrite(stream, callback, error) {
  stream._writableState.pendingcb--;
  callback?.(error);
  stream._writableState.abandon();
  fail(stream, error);
}

function afterWrites(stream) {
  const state = stream._writableState,
    callbacks = state.completed;
  state.completed = [];
  if (state.needDrain && state.length === 0 && !state.ending && !state.destroyed) {
    state.needDrain = false;
    stream.emit('drain');
  }
  for (const callback of callbacks) {
    state.pendingcb--;
    callback?.(null);
  }
  if (state.destroyed) state.abandon();
  finishIfDone(stream);
}

function flush(stream) {
  const state = stream._writableState;
  if (state.isFlushing) return;
  state.isFlushing = true;
  while (
    state.buffered.length > 0 &&
    !state.writing &&
    !state.corked &&
    !state.destroyed &&
    !state.errored &&
    state.constructed
  ) {
    if (state.buffered.length > 1 && stream._writev) {
      const batch = state.buffered.splice(0);
      batch.allBuffers = batch.every(write => write.encoding === 'buffer');
      state.pendingcb -= batch.length - 1;
      const callback = error => batch.forEach(write => write.callback?.(error));
      start(
        stream,
        state,
        batch,
        null,
        callback,
        batch.reduce((sum, write) => sum + write.size, 0),
      );
    } else {
      const { chunk, encoding, callback, size } = state.buffered.shift();
      start(stream, state, chunk, encoding, callback, size);
    }
  }
  state.isFlushing = false;
}

function finishIfDone(stream) {
  const state = stream._writableState;
  const isDone = () =>
    state.ending && state.constructed && !state.destroyed && !state.errored && state.length === 0 && !state.writing;
  if (!isDone()) return;
  if (!state.finalCalled) {
    state.finalCalled = true;
    state.pendingcb++;
    base.callWithCallback(
      callback => (stream._final ? stream._final(callback) : callback()),
      error => {
        state.pendingcb--;
        if (error) {
          for (const callback of state.endCallbacks.splice(0)) callback(error);
          return fail(stream, error, true);
        }
        if (state.destroyed) return;
        state.prefinished = true;
        stream.emit('prefinish');
        finishIfDone(stream);
      },
      () => fail(stream, streamError('ERR_MULTIPLE_CALLBACK')),
    );
  } else if (state.prefinished && state.pendingcb === 0) {
    state.pendingcb++;
    nextTick(() => {
      if (!stream._final && !isDone()) return;
      state.finished = true;
      for (const callback of state.endCallbacks.splice(0)) callback(null);
      stream.emit('finish');
      base.destroyIfDone(stream);
    });
  }
}

// Returns whether there is space for more, or the error if the stream accepts no writes.
function write(stream, chunk, encoding, callback) {
  const state = stream._writableState;
  if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
  if (typeof callback !== 'function') callback = undefined;
  encoding = !encoding
    ? state.objectMode && ArrayBuffer.isView(chunk)
      ? undefined
      : state.defaultEncoding
    : encoding === 'buffer' && typeof chunk !== 'string'
      ? encoding
      : checkEncoding(encoding);
  if (chunk === null) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
  if (!state.objectMode && (typeof chunk !== 'string' || state.decodeStrings)) {
    if (typeof chunk !== 'string' && !ArrayBuffer.isView(chunk)) throw invalidType('chunk', base.CHUNK_TYPES, chunk);
    chunk = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : base.asBuffer(chunk);
    encoding = 'buffer';
  }
  if (state.ending || state.destroyed) {
    const error = state.ending
      ? streamError('ERR_STREAM_WRITE_AFTER_END')
      : streamError('ERR_STREAM_DESTROYED', 'write');
    if (callback) nextTick(callback, error);
    fail(stream, error, true);
    return error;
  }
  const size = state.objectMode ? 1 : chunk.length;
  state.pendingcb++;
  state.length += size;
  if (state.writing || state.corked || state.errored || !state.constructed)
    state.buffered.push({ chunk, encoding, callback, size });
  else start(stream, state, chunk, encoding, callback, size);
  const hasRoom = state.length < state.highWaterMark || state.length === 0;
  state.needDrain ||= !hasRoom;
  return hasRoom && !state.errored && !state.destroyed;
}

const methods = {
  write(chunk, encoding, callback) {
    return write(this, chunk, encoding, callback) === true;
  },
  _write(chunk, encoding, callback) {
    if (!this._writev) throw streamError('ERR_METHOD_NOT_IMPLEMENTED', '_write()');
    this._writev([{ chunk, encoding }], callback);
  },
  _writev: null,
  cork() {
    this._writableState.corked++;
  },
  uncork() {
    if (this._writableState.corked > 0) this._writableState.corked--;
    flush(this);
  },
  setDefaultEncoding(encoding) {
    this._writableState.defaultEncoding = checkEncoding(
      typeof encoding === 'string' ? encoding.toLowerCase() : encoding,
    );
    return this;
  },
  end(...args) {
    const state = this._writableState;
    const callback = args.find(argument => typeof argument === 'function');
    const hasChunk = args[0] != null && args[0] !== callback;
    const writeResult = hasChunk && write(this, args[0], args[1] === callback ? undefined : args[1]);
    state.corked = 0;
    flush(this);
    const error = state.finished
      ? streamError('ERR_STREAM_ALREADY_FINISHED', 'end')
      : state.destroyed
        ? streamError('ERR_STREAM_DESTROYED', 'end')
        : state.errored;
    if (callback && error) nextTick(callback, writeResult instanceof Error ? writeResult : error);
    else if (callback) state.endCallbacks.push(callback);
    if (!state.ending && !state.errored) {
      state.ending = state.ended = true;
      finishIfDone(this);
    }
    return this;
  },
  get writable() {
    const state = this._writableState;
    return Boolean(state) && state.writable !== false && !state.destroyed && !state.errored && !state.ending;
  },
  set writable(value) {
    if (this._writableState) this._writableState.writable = Boolean(value);
  },
  get writableNeedDrain() {
    const state = this._writableState;
    return Boolean(state) && state.needDrain && !state.destroyed && !state.ending;
  },
  get writableAborted() {
    const state = this._writableState;
    return Boolean(state.destroyed || state.errored) && !state.finished;
  },
};
const fields = base.createStateGetters('_writableState', {
  writableLength: 'length',
  writableHighWaterMark: 'highWaterMark',
  writableObjectMode: 'objectMode',
  writableCorked: 'corked',
  writableEnded: 'ending',
  writableFinished: 'finished',
  writableBuffer: 'buffered',
});

base.inherit(Writable, Stream, base.lifecycle, methods, fields, {
  pipe() {
    fail(this, streamError('ERR_STREAM_CANNOT_PIPE'));
  },
});

// A Duplex inherits only from Readable.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(object) {
    return (
      Object.prototype.isPrototypeOf.call(this.prototype, object) ||
      (this === Writable && object?._writableState instanceof WritableState)
    );
  },
});
Writable.WritableState = WritableState;

module.exports = { Writable, WritableState, members: [methods, fields], resumeWrites };
