// What readable and writable streams share: construction and destruction.
//
// The state objects keep the field names that packages are known to read.
'use strict';
const EventEmitter = require('events');
const { addAbortSignal, finished } = require('internal/stream/finished');
const { coded, abortError, invalidValue } = require('internal/errors');

const nextTick = (...args) => process.nextTick(...args);

const MESSAGES = {
  ERR_MULTIPLE_CALLBACK: () => 'Callback called multiple times',
  ERR_METHOD_NOT_IMPLEMENTED: name => `The ${name} method is not implemented`,
  ERR_STREAM_ALREADY_FINISHED: name => `Cannot call ${name} after a stream was finished`,
  ERR_STREAM_CANNOT_PIPE: () => 'Cannot pipe, not readable',
  ERR_STREAM_DESTROYED: name => `Cannot call ${name} after a stream was destroyed`,
  ERR_STREAM_PUSH_AFTER_EOF: () => 'stream.push() after EOF',
  ERR_STREAM_UNSHIFT_AFTER_END_EVENT: () => 'stream.unshift() after end event',
  ERR_STREAM_WRITE_AFTER_END: () => 'write after end',
};
const streamError = (code, name) => coded(Error, code, MESSAGES[code](name));

// For bytes, and for objects.
const highWaterMarks = [65536, 16];

function Stream(options) {
  EventEmitter.call(this, options);
}

function inherit(child, parent, ...members) {
  Object.setPrototypeOf(child, parent);
  Object.setPrototypeOf(child.prototype, parent.prototype);
  for (const table of members) Object.defineProperties(child.prototype, Object.getOwnPropertyDescriptors(table));
}

inherit(Stream, EventEmitter, {
  // For old streams, which only emit `data` and `end`.
  pipe(target, options) {
    const listeners = [
      [this, 'data', chunk => target.writable && target.write(chunk) === false && this.pause?.()],
      [target, 'drain', () => this.readable && this.resume?.()],
      [this, 'end', () => stop(options?.end !== false && !target._isStdio && target.end())],
      [this, 'close', () => stop(options?.end !== false && !target._isStdio && target.destroy?.())],
      [target, 'close', () => stop()],
    ];
    const stop = () => listeners.forEach(([source, type, listener]) => source.removeListener(type, listener));
    for (const [source, type, listener] of listeners) source.on(type, listener);
    target.emit('pipe', this);
    return target;
  },
});

function checkEncoding(encoding) {
  if (encoding === 'utf8' || Buffer.isEncoding(encoding)) return encoding;
  const name = typeof encoding === 'string' ? encoding : require('util').inspect(encoding);
  throw coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
}

class State {
  length = 0;
  ended = false;
  sync = true;
  constructed = true;
  destroyed = false;
  closed = false;
  closeEmitted = false;
  errored = null;
  errorEmitted = false;

  // `side` is `readable` or `writable`.
  constructor(options, side, isDuplex) {
    this.objectMode = Boolean(options?.objectMode || (isDuplex && options?.[`${side}ObjectMode`]));
    const optionName = options?.highWaterMark != null || !isDuplex ? 'highWaterMark' : `${side}HighWaterMark`;
    const mark = options?.[optionName] ?? highWaterMarks[+this.objectMode];
    if (!Number.isInteger(mark) || mark < 0) throw invalidValue(`options.${optionName}`, 'is invalid', mark);
    this.highWaterMark = mark;
    this.emitClose = options?.emitClose !== false;
    this.autoDestroy = options?.autoDestroy !== false;
    this.defaultEncoding = checkEncoding(options?.defaultEncoding ?? 'utf8');
  }
}

const getState = stream => stream._writableState ?? stream._readableState;

function update(stream, fields) {
  if (stream._readableState) Object.assign(stream._readableState, fields);
  if (stream._writableState) Object.assign(stream._writableState, fields);
}

// Calls `operation` with a callback that counts once, and that a throw also reaches.
function callWithCallback(operation, done, onRepeatedCall) {
  let isCalled = false;
  const callback = error => {
    if (isCalled) return onRepeatedCall?.();
    isCalled = true;
    done(error);
  };
  try {
    operation(callback);
  } catch (error) {
    if (isCalled) throw error;
    callback(error);
  }
}

const constructed = Symbol('constructed');

// Installs the methods in `options`, and calls `ready` once any `_construct` has finished.
function initializeStream(stream, options, names, ready) {
  Stream.call(stream, options);
  for (const name of options ? [...names, 'destroy', 'construct'] : []) {
    if (typeof options[name] === 'function') stream[`_${name}`] = options[name];
  }
  if (options?.signal) addAbortSignal(options.signal, stream);
  if (!stream._construct) return;
  update(stream, { constructed: false });
  const finish = error => {
    update(stream, { constructed: true });
    if (stream.destroyed) stream.emit(constructed, error);
    else if (error) fail(stream, error, true);
    else ready();
  };
  nextTick(
    callWithCallback,
    callback => stream._construct(callback),
    error => nextTick(finish, error),
    () => nextTick(fail, stream, streamError('ERR_MULTIPLE_CALLBACK')),
  );
}

function emitError(stream, error) {
  if (getState(stream).errorEmitted) return;
  update(stream, { errorEmitted: true });
  stream.emit('error', error);
}

function fail(stream, error, isDeferred = false) {
  const state = getState(stream);
  if (state.destroyed) return;
  if (state.autoDestroy) return void stream.destroy(error);
  update(stream, { errored: state.errored ?? error });
  if (isDeferred) nextTick(emitError, stream, error);
  else emitError(stream, error);
}

const lifecycle = {
  destroy(cause, callback) {
    const state = getState(this);
    if (state.destroyed) {
      callback?.();
      return this;
    }
    update(this, { destroyed: true, errored: state.errored ?? (cause || null) });
    this._writableState?.abandon?.();
    const close = error => {
      update(this, { closed: true, errored: state.errored ?? (error || null) });
      callback?.(error);
      nextTick(() => {
        if (error) emitError(this, error);
        update(this, { closeEmitted: true });
        if (state.emitClose) this.emit('close');
      });
    };
    const release = error => callWithCallback(done => this._destroy(cause || error || null, done), close);
    if (state.constructed) release();
    else this.once(constructed, release);
    return this;
  },
  _destroy(error, callback) {
    callback(error);
  },
  // Makes a destroyed stream usable again.
  _undestroy() {
    const { _readableState: readState, _writableState: writeState } = this;
    const isWriteless = writeState?.writable === false;
    update(this, { destroyed: false, closed: false, closeEmitted: false, errored: null, errorEmitted: false });
    if (readState) readState.reading = readState.ended = readState.endEmitted = false;
    if (!writeState) return;
    Object.assign(writeState, { finalCalled: false, prefinished: false, pendingcb: 0 });
    writeState.ending = writeState.ended = writeState.finished = isWriteless;
  },
  get destroyed() {
    return getState(this)?.destroyed ?? false;
  },
  set destroyed(destroyed) {
    update(this, { destroyed });
  },
  get closed() {
    return getState(this)?.closed ?? false;
  },
  get errored() {
    return getState(this)?.errored ?? null;
  },
  [EventEmitter.captureRejectionSymbol](error) {
    this.destroy(error);
  },
  [Symbol.asyncDispose]() {
    const done = new Promise(resolve => finished(this, () => resolve()));
    this.destroy(this.readableEnded || this.writableFinished ? null : abortError());
    return done;
  },
};

// Destroys a stream once both of its sides are done.
function destroyIfDone(stream) {
  const { _readableState: reading, _writableState: writing } = stream;
  if (getState(stream).autoDestroy && (reading?.endEmitted ?? true) && (writing?.finished ?? true)) stream.destroy();
}

// A view of any kind becomes a Buffer over the same bytes.
const asBuffer = view => (view instanceof Buffer ? view : Buffer.from(view.buffer, view.byteOffset, view.byteLength));
const CHUNK_TYPES = 'of type string or an instance of Buffer, TypedArray, or DataView';

// Getters for fields of a state object, such as `readableLength`.
function createStateGetters(stateName, fields) {
  const getter = ([name, field]) => [
    name,
    {
      get() {
        return this[stateName]?.[field];
      },
      configurable: true,
    },
  ];
  return Object.defineProperties({}, Object.fromEntries(Object.entries(fields).map(getter)));
}

module.exports = {
  Stream,
  State,
  CHUNK_TYPES,
  asBuffer,
  callWithCallback,
  checkEncoding,
  destroyIfDone,
  createStateGetters,
  fail,
  highWaterMarks,
  inherit,
  lifecycle,
  nextTick,
  initializeStream,
  streamError,
};
