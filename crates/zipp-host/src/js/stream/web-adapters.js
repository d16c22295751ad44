// Conversions between Node's streams and the web's.
'use strict';
const { Duplex, Readable, Writable } = require('stream');
const { ReadableStream, WritableStream } = require('stream/web');
const {
  destroyStream,
  finished,
  hasReadableSide,
  hasWritableSide,
  isReadable,
  isWritable,
} = require('internal/stream/finished');
const { kState } = require('internal/webstreams/base');
const { abortError, invalidType } = require('internal/errors');
const { checkObject, checkOneOf } = require('internal/validate');

// A stream that was destroyed without an error has been aborted, as the web sees it.
const toWebError = error => (error?.code === 'ERR_STREAM_PREMATURE_CLOSE' ? abortError({ reason: error }) : error);

function readableToWeb(stream, options = {}) {
  if (typeof stream?._readableState !== 'object')
    throw invalidType('streamReadable', 'an instance of stream.Readable', stream);
  const { type, strategy } = checkObject(options, 'options');
  checkOneOf(type, 'options.type', ['bytes', undefined]);
  const { readableObjectMode: isObjectMode, readableHighWaterMark: highWaterMark } = stream;
  const start = controller => {
    const isOpen = () => controller[kState].canEnqueue;
    stream.pause().on('error', () => {});
    finished(stream, { writable: false }, error => {
      if (error) return controller.error(toWebError(error));
      if (!isOpen()) return;
      controller.close();
      controller.byobRequest?.respond(0);
    });
    if (!isReadable(stream)) return;
    stream.on('data', chunk => {
      if (isOpen()) controller.enqueue(Buffer.isBuffer(chunk) && !isObjectMode ? new Uint8Array(chunk) : chunk);
      if (controller.desiredSize <= 0) stream.pause();
    });
  };
  const source = { type, start, pull: () => void stream.resume(), cancel: reason => destroyStream(stream, reason) };
  const size = type || isObjectMode ? undefined : chunk => chunk.byteLength ?? chunk.length;
  return new ReadableStream(source, strategy ?? { highWaterMark, size });
}

function writableToWeb(stream) {
  if (typeof stream?.write !== 'function' || typeof stream.on !== 'function') {
    throw invalidType('streamWritable', 'an instance of stream.Writable', stream);
  }
  const completion = Promise.withResolvers();
  let drain;
  let isClosing = false;
  completion.promise.catch(() => {});
  const sink = {
    start(controller) {
      stream.on('drain', () => drain?.resolve()).on('error', () => {});
      finished(stream, { readable: false }, error => {
        if (!error && isClosing) return completion.resolve();
        const reason = toWebError(error) ?? abortError();
        for (const pending of [drain, completion]) pending?.reject(reason);
        controller.error(reason);
      });
    },
    write(chunk) {
      if (chunk instanceof ArrayBuffer && !stream.writableObjectMode) chunk = new Uint8Array(chunk);
      if (!stream.write(chunk) && stream.writableNeedDrain) return (drain = Promise.withResolvers()).promise;
    },
    close() {
      isClosing = true;
      if (isWritable(stream)) stream.end();
      return completion.promise;
    },
    abort: reason => destroyStream(stream, reason),
  };
  return new WritableStream(sink, { highWaterMark: stream.writableHighWaterMark });
}

let hasWarnedOfType = false;

function duplexToWeb(stream, options = {}) {
  if (!hasReadableSide(stream) && !hasWritableSide(stream))
    throw invalidType('duplex', 'an instance of stream.Duplex', stream);
  const { type, readableType = type } = checkObject(options, 'options');
  if (type !== undefined && !hasWarnedOfType) {
    hasWarnedOfType = true;
    const message = "Passing 'options.type' to Duplex.toWeb() is deprecated. Use 'options.readableType'.";
    process.emitWarning(message, 'DeprecationWarning', 'DEP0201');
  }
  return { writable: writableToWeb(stream), readable: readableToWeb(stream, { type: readableType }) };
}

// Calls `callback` outside any promise, so that its exception is an uncaught one.
function callBackWhenSettled(promise, callback) {
  promise.then(
    () => process.nextTick(callback),
    error => process.nextTick(callback, error ?? abortError()),
  );
}

// Returns a `StreamClass` over a web stream or a pair of them.
function createFromWeb(StreamClass, readable, writable, options = {}) {
  const {
    highWaterMark,
    encoding,
    objectMode = false,
    signal,
    decodeStrings,
    allowHalfOpen = false,
  } = checkObject(options, 'options');
  const reader = readable?.getReader();
  const writer = writable?.getWriter();
  const fail = error => destroyStream(stream, error ?? abortError());
  const stream = new StreamClass({
    highWaterMark,
    encoding,
    objectMode,
    signal,
    decodeStrings,
    allowHalfOpen,
    read: () => void reader.read().then(({ value, done }) => stream.push(done ? null : value), fail),
    write: (chunk, _, callback) =>
      callBackWhenSettled(
        writer.ready.then(() => writer.write(chunk)),
        callback,
      ),
    final: callback => callBackWhenSettled(writer.close(), callback),
    destroy(error, callback) {
      const pending = [];
      if (readable?.[kState].status === 'readable') pending.push(reader.cancel(error));
      if (writable?.[kState].status === 'writable') pending.push(error ? writer.abort(error) : writer.close());
      callBackWhenSettled(Promise.allSettled(pending), () => callback(error));
    },
  });
  reader?.closed.catch(fail);
  writer?.closed.catch(fail);
  return stream;
}

function checkInstance(value, name, WebClass) {
  if (value instanceof WebClass) return value;
  throw invalidType(name, `an instance of ${WebClass.name}`, value);
}

// Converts a web stream, or a `{ readable, writable }` pair of them.
function fromWeb(stream, options) {
  if (stream instanceof ReadableStream) return createFromWeb(Readable, stream, undefined, options);
  if (stream instanceof WritableStream) return createFromWeb(Writable, undefined, stream, options);
  return createFromWeb(Duplex, stream.readable, stream.writable, { ...options, allowHalfOpen: true });
}

module.exports = {
  fromWeb,
  Readable: {
    toWeb: readableToWeb,
    fromWeb: (stream, options) => fromWeb(checkInstance(stream, 'readableStream', ReadableStream), options),
  },
  Writable: {
    toWeb: writableToWeb,
    fromWeb: (stream, options) => fromWeb(checkInstance(stream, 'writableStream', WritableStream), options),
  },
  Duplex: {
    toWeb: duplexToWeb,
    fromWeb(pair, options) {
      const readable = checkInstance(checkObject(pair, 'pair').readable, 'pair.readable', ReadableStream);
      return createFromWeb(Duplex, readable, checkInstance(pair.writable, 'pair.writable', WritableStream), options);
    },
  },
};
