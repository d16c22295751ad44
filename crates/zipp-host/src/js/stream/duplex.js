// `stream.Duplex`, `stream.Transform` and `stream.PassThrough`.
'use strict';
const base = require('internal/stream/base');
const { Readable, startReadable, readAhead } = require('internal/stream/readable');
const { WritableState, members, resumeWrites } = require('internal/stream/writable');

function Duplex(options) {
  if (!(this instanceof Duplex)) return new Duplex(options);
  startReadable(this, options, true);
  this._writableState = new WritableState(options, true);
  this.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options?.readable === false)
    Object.assign(this._readableState, { readable: false, ended: true, endEmitted: true });
  if (options?.writable === false)
    Object.assign(this._writableState, { writable: false, ending: true, ended: true, finished: true });
  base.initializeStream(this, options, ['read', 'write', 'writev', 'final'], () => {
    readAhead(this);
    resumeWrites(this);
  });
}
base.inherit(Duplex, Readable, ...members);

// The callback of a write that waits for the reader.
const kPendingCallback = Symbol('pendingCallback');

function Transform(options) {
  if (!(this instanceof Transform)) return new Transform(options);
  Duplex.call(this, options);
  this._readableState.sync = false;
  this[kPendingCallback] = null;
  if (options?.transform) this._transform = options.transform;
  if (options?.flush) this._flush = options.flush;
  this.on('prefinish', () => this._final !== flushAndEnd && flushAndEnd.call(this));
}

function flushAndEnd(callback = error => error && this.destroy(error)) {
  const done = (error, chunk) => {
    if (!error && chunk != null) this.push(chunk);
    if (!error) this.push(null);
    callback(error);
  };
  if (typeof this._flush === 'function' && !this.destroyed) this._flush(done);
  else done();
}

base.inherit(Transform, Duplex, {
  _final: flushAndEnd,
  _transform() {
    throw base.streamError('ERR_METHOD_NOT_IMPLEMENTED', '_transform()');
  },
  _write(chunk, encoding, callback) {
    const state = this._readableState,
      before = state.length;
    this._transform(chunk, encoding, (error, result) => {
      if (error) return callback(error);
      if (result != null) this.push(result);
      // After the end of the output, a synchronous callback would keep the source flowing.
      if (state.ended) process.nextTick(callback);
      else if (this._writableState.ended || state.length === before || state.length < state.highWaterMark) callback();
      else this[kPendingCallback] = callback;
    });
  },
  _read() {
    const callback = this[kPendingCallback];
    this[kPendingCallback] = null;
    callback?.();
  },
});

function PassThrough(options) {
  if (!(this instanceof PassThrough)) return new PassThrough(options);
  Transform.call(this, options);
}

base.inherit(PassThrough, Transform, {
  _transform(chunk, encoding, callback) {
    callback(null, chunk);
  },
});

module.exports = { Duplex, Transform, PassThrough };
