// The `stream` module.
'use strict';
const { Stream, highWaterMarks } = require('internal/stream/base');
const predicates = require('internal/stream/finished');
const { addAbortSignal, destroyStream, finished, isDestroyed, isReadable, isStream, isWritable } = predicates;
const { Readable } = require('internal/stream/readable');
const { Writable } = require('internal/stream/writable');
const { Duplex, Transform, PassThrough } = require('internal/stream/duplex');
const { checkBoolean, checkFunction, checkInteger } = require('internal/validate');

const runPipeline = (...args) => require('internal/stream/pipeline').runPipeline(...args);
const isOptions = value =>
  typeof value === 'object' &&
  value !== null &&
  !isStream(value) &&
  !predicates.isWebStream(value) &&
  !value[Symbol.iterator] &&
  !value[Symbol.asyncIterator];

const promises = {
  finished(stream, options) {
    const removesListeners = options?.cleanup && checkBoolean(options.cleanup, 'cleanup');
    return new Promise((resolve, reject) => {
      const cleanup = finished(stream, options, error => {
        if (removesListeners) cleanup();
        if (error) reject(error);
        else resolve();
      });
    });
  },
  pipeline: (...stages) =>
    new Promise((resolve, reject) => {
      const options = isOptions(stages.at(-1)) ? stages.pop() : undefined;
      runPipeline(stages, (error, value) => (error ? reject(error) : resolve(value)), options);
    }),
};

function pipeline(...stages) {
  return runPipeline(stages, checkFunction(stages.pop(), 'streams[stream.length - 1]'));
}

function duplexPair(options) {
  // The callback of each side's write that waits for the other side to read.
  const writeCallbacks = [];
  const createSide = index =>
    new Duplex({
      ...options,
      read() {
        const callback = writeCallbacks[1 - index];
        writeCallbacks[1 - index] = undefined;
        callback?.();
      },
      write(chunk, encoding, callback) {
        if (chunk.length === 0) return process.nextTick(callback);
        writeCallbacks[index] = callback;
        pair[1 - index].push(chunk);
      },
      final(callback) {
        pair[1 - index].on('end', callback).push(null);
      },
      destroy(error, callback) {
        process.nextTick(() => (error ? pair[1 - index].destroy() : pair[1 - index].push(null)));
        callback(error);
      },
    });
  const pair = [createSide(0), createSide(1)];
  return pair;
}

const promisifyCustom = Symbol.for('nodejs.util.promisify.custom');
pipeline[promisifyCustom] = promises.pipeline;
finished[promisifyCustom] = promises.finished;
Duplex.from = body => require('internal/stream/compose').toDuplex(body);
for (const type of [Readable, Writable, Duplex]) {
  for (const name of ['fromWeb', 'toWeb'])
    type[name] = (...args) => require('internal/stream/web-adapters')[type.name][name](...args);
}

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  finished,
  pipeline,
  promises,
  addAbortSignal,
  duplexPair,
  compose: (...stages) => require('internal/stream/compose').compose(...stages),
  destroy: destroyStream,
  isReadable,
  isWritable,
  isDestroyed,
  isErrored: stream => Boolean(stream?.errored || predicates.getWebState(stream)?.status === 'errored'),
  isDisturbed: stream =>
    Boolean(stream?.readableDidRead || stream?.readableAborted || predicates.getWebState(stream)?.isDisturbed),
  getDefaultHighWaterMark: objectMode => highWaterMarks[+Boolean(objectMode)],
  setDefaultHighWaterMark(objectMode, value) {
    highWaterMarks[+Boolean(objectMode)] = checkInteger(value, 'value', 0);
  },
});
Readable.isDisturbed = Stream.isDisturbed;
