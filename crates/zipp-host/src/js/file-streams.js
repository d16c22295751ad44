// `fs.ReadStream` and `fs.WriteStream`. They are plain functions, because old packages extend them with `apply`.
'use strict';
const { Readable, Writable, finished } = require('stream');
const { fail, inherit, streamError } = require('internal/stream/base');
const { toPathString } = require('internal/native');
const { coded, invalidType, invalidValue, outOfRange } = require('internal/errors');
const {
  MAX_INT32,
  checkAbortSignal,
  checkBoolean,
  checkFunction,
  checkInteger,
  invalidThis,
} = require('internal/validate');
const fs = require('fs');

const MAX_WRITE_RETRIES = 5;
const kOperations = Symbol('fs');
const kHandle = Symbol('handle');
const kIsBusy = Symbol('isBusy');
const kIdle = Symbol('idle');

function parseOptions(options) {
  if (options != null && !['string', 'object', 'function'].includes(typeof options)) {
    throw invalidType('options', 'one of type string or object', options);
  }
  const copy = typeof options === 'string' ? { encoding: options } : {};
  if (typeof options === 'object') for (const key in options) copy[key] = options[key];
  if (copy.encoding && copy.encoding !== 'buffer' && !Buffer.isEncoding(copy.encoding)) {
    throw invalidValue('encoding', 'is invalid encoding', copy.encoding);
  }
  return copy;
}

// Returns the operations of a stream that goes through the methods of `handle`.
function createHandleOperations(handle) {
  const adapt =
    (name, countName) =>
    (_, ...args) => {
      const callback = args.pop();
      handle[name](...args).then(
        result => process.nextTick(callback, null, result[countName]),
        error => process.nextTick(callback, error),
      );
    };
  return {
    read: adapt('read', 'bytesRead'),
    write: adapt('write', 'bytesWritten'),
    writev: adapt('writev', 'bytesWritten'),
    fsync: fs.fsync,
  };
}

function initializeStream(stream, path, options, defaultFlags) {
  const { fd, start } = options;
  const operations = (stream[kOperations] = options.fs || fs);
  checkAbortSignal(options.signal, 'options.signal');
  if (fd == null) {
    checkFunction(operations.open, 'options.fs.open');
    if (!ArrayBuffer.isView(path)) path = toPathString(path, 'path');
    Object.assign(stream, { fd: null, path, flags: options.flags ?? defaultFlags, mode: options.mode ?? 0o666 });
  } else if (typeof fd === 'number') {
    stream.fd = checkInteger(fd, 'fd', 0, MAX_INT32);
  } else if (fd instanceof require('internal/files').FileHandle) {
    if (options.fs)
      throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'The FileHandle with fs method is not implemented');
    stream[kHandle] = fd;
    stream[kOperations] = createHandleOperations(fd);
    fd[require('internal/files').kStreamCount]++;
    stream.fd = checkInteger(fd.fd, 'fd', 0, MAX_INT32);
    // The descriptor number may be reused once the handle is closed.
    const onHandleClose = () => stream.destroy();
    fd.once('close', onHandleClose);
    stream.once('close', () => fd.off('close', onHandleClose)[require('internal/files').kStreamCount]--);
  } else throw invalidType('options.fd', 'of type number or an instance of FileHandle', fd);
  options.autoDestroy = options.autoClose ?? true;
  if (options.autoDestroy) checkFunction(operations.close, 'options.fs.close');
  stream.start = stream.pos = start === undefined ? undefined : checkInteger(start, 'start', 0);
  stream[kIsBusy] = false;
}

// Ends a read or a write. Returns whether the stream was destroyed during it.
function finishOperation(stream, error) {
  stream[kIsBusy] = false;
  if (stream.destroyed) stream.emit(kIdle, error);
  return stream.destroyed;
}

function closeFile(stream, error, callback) {
  const { fd, [kOperations]: operations, [kHandle]: handle } = stream;
  if (fd === null) return callback(error);
  const close = syncError => {
    const done = closeError => callback(closeError || syncError || error);
    if (handle) handle.close().then(() => done(), done);
    else operations.close(fd, done);
    stream.fd = null;
  };
  if (stream.flush && handle?.fd !== -1) operations.fsync(fd, close);
  else close();
}

const commonMembers = {
  _construct(callback) {
    if (typeof this.fd === 'number') return callback();
    if (this.open !== commonMembers.open) {
      // A subclass opens the file, and reports the result by an event.
      const { emit } = this;
      this.emit = function (type, ...args) {
        if (type === 'open' || type === 'error') this.emit = emit;
        if (type === 'error') return callback(args[0]);
        if (type === 'open') callback();
        return emit.call(this, type, ...args);
      };
      return void this.open();
    }
    this[kOperations].open(this.path, this.flags, this.mode, (error, fd) => {
      if (error) return callback(error);
      this.fd = fd;
      callback();
      this.emit('open', fd);
      this.emit('ready');
    });
  },
  // Subclasses may override it. `_construct` opens the file otherwise.
  open() {},
  _destroy(error, callback) {
    if (this[kIsBusy]) this.once(kIdle, operationError => closeFile(this, error || operationError, callback));
    else closeFile(this, error, callback);
  },
  get pending() {
    return this.fd === null;
  },
  get autoClose() {
    const state = this._readableState ?? this._writableState;
    if (!state) throw invalidThis(this.constructor.name);
    return state.autoDestroy;
  },
  set autoClose(value) {
    (this._readableState ?? this._writableState).autoDestroy = value;
  },
};

function ReadStream(path, options) {
  if (!(this instanceof ReadStream)) return new ReadStream(path, options);
  options = parseOptions(options);
  initializeStream(this, path, options, 'r');
  checkFunction(this[kOperations].read, 'options.fs.read');
  const { end = Infinity } = options;
  this.end = end === Infinity ? end : checkInteger(end, 'end', 0);
  if (this.start > end) throw outOfRange('start', `<= "end" (here: ${end})`, this.start);
  this.bytesRead = 0;
  Readable.call(this, { highWaterMark: 64 * 1024, ...options });
}

inherit(ReadStream, Readable, commonMembers, {
  _read(size) {
    const length = Math.min(size, this.end - (this.pos ?? this.bytesRead) + 1);
    if (length <= 0) return void this.push(null);
    const buffer = Buffer.allocUnsafe(length);
    this[kIsBusy] = true;
    this[kOperations].read(this.fd, buffer, 0, length, this.pos, (error, count) => {
      if (finishOperation(this, error)) return;
      if (error) return fail(this, error);
      if (this.pos !== undefined) this.pos += count;
      this.bytesRead += count;
      this.push(count === 0 ? null : count === length ? buffer : Buffer.from(buffer.subarray(0, count)));
    });
  },
  close(callback) {
    if (typeof callback === 'function') finished(this, callback);
    this.destroy();
  },
});

function WriteStream(path, options) {
  if (!(this instanceof WriteStream)) return new WriteStream(path, options);
  options = parseOptions(options);
  initializeStream(this, path, options, 'w');
  const { write, writev, fsync } = this[kOperations];
  if (write || !writev) checkFunction(write, 'options.fs.write');
  if (writev) checkFunction(writev, 'options.fs.writev');
  else this._writev = null;
  if (!write) this._write = Writable.prototype._write;
  this.flush = checkBoolean(options.flush ?? false, 'options.flush');
  if (this.flush) checkFunction(fsync, 'options.fs.fsync');
  this.bytesWritten = 0;
  Writable.call(this, { ...options, decodeStrings: true, defaultEncoding: options.encoding || undefined });
}

// Writes all of `buffers`, continuing after a partial write.
function writeBuffers(stream, buffers, usesWritev, callback, retryCount = 0) {
  const onWritten = (error, count = 0) => {
    if (error?.code === 'EAGAIN') error = null;
    if (finishOperation(stream, error)) return callback(error || streamError('ERR_STREAM_DESTROYED', 'write'));
    if (error) return callback(error);
    if (stream.pos !== undefined) stream.pos += count;
    stream.bytesWritten += count;
    if (count >= buffers.reduce((sum, buffer) => sum + buffer.length, 0)) return callback();
    if (count === 0 && retryCount === MAX_WRITE_RETRIES)
      return callback(coded(Error, 'ERR_SYSTEM_ERROR', 'write failed'));
    writeBuffers(
      stream,
      [Buffer.concat(buffers).subarray(count)],
      usesWritev,
      callback,
      count > 0 ? 0 : retryCount + 1,
    );
  };
  stream[kIsBusy] = true;
  if (usesWritev) stream[kOperations].writev(stream.fd, buffers, stream.pos, onWritten);
  else stream[kOperations].write(stream.fd, buffers[0], 0, buffers[0].length, stream.pos, onWritten);
}

inherit(WriteStream, Writable, commonMembers, {
  _write(chunk, encoding, callback) {
    writeBuffers(this, [chunk], false, callback);
  },
  _writev(writes, callback) {
    const buffers = writes.map(write => write.chunk);
    writeBuffers(this, buffers, true, callback);
  },
  close(callback) {
    if (callback && this.closed) return void process.nextTick(callback);
    if (callback) this.once('close', callback);
    if (!this.autoClose) this.on('finish', this.destroy);
    this.end();
  },
  destroySoon: Writable.prototype.end,
});

module.exports = {
  ReadStream,
  WriteStream,
  // These are also called with `new`.
  createReadStream: function (path, options) {
    return new fs.ReadStream(path, options);
  },
  createWriteStream: function (path, options) {
    return new fs.WriteStream(path, options);
  },
};
